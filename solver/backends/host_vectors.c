#include "solver/backends/host_vectors.h"

#include "solver/support/quad.h"

/* A short vector is one chunk: handing it to another core would take longer than the work. */
enum { CHUNK_STRIPS_MIN = 512, CHUNKS_MAX = 64 };

struct vector_work {
	const struct host_vectors *vectors;
	int chunks, count;
	const struct vector_sum *sums;
	const struct vector_pair *pairs;
	double complex (*products)[PENCIL_DOTS_MAX];
};

struct host_vectors host_vectors_take(struct arena *arena, int length, int capacity,
				      struct team *team)
{
	struct host_vectors vectors = {.length = length, .team = team};
	for (int v = 0; v < VECTOR_COUNT; v++) {
		vectors.at[v] = ARENA_ARRAY(arena, struct strip, capacity);
	}
	return vectors;
}

static struct vector_work divide_work(const struct host_vectors *vectors, int count)
{
	int chunks = int_clamp(vectors->length / CHUNK_STRIPS_MIN, 1, CHUNKS_MAX);
	return (struct vector_work){.vectors = vectors, .chunks = chunks, .count = count};
}

static int chunk_start(const struct vector_work *work, int chunk)
{
	return (int)((int64_t)work->vectors->length * chunk / work->chunks);
}

VECTORISED static void combine_chunk(void *context, int chunk, int member)
{
	(void)member;
	const struct vector_work *work = context;
	struct strip *const *at = work->vectors->at;
	int start = chunk_start(work, chunk), end = chunk_start(work, chunk + 1);
	for (const struct vector_sum *sum = work->sums; sum < work->sums + work->count; sum++) {
		for (int s = start; s < end; s++) {
			for (int i = 0; i < TILE; i += 4) {
				quad total_re = {0}, total_im = {0};
				for (int t = 0; t < sum->count; t++) {
					const struct strip *term = &at[sum->terms[t]][s];
					double re = creal(sum->factors[t]),
					       im = cimag(sum->factors[t]);
					total_re += re * QUAD_AT(term->re + i) -
						    im * QUAD_AT(term->im + i);
					total_im += re * QUAD_AT(term->im + i) +
						    im * QUAD_AT(term->re + i);
				}
				QUAD_AT(at[sum->to][s].re + i) = total_re;
				QUAD_AT(at[sum->to][s].im + i) = total_im;
			}
		}
	}
}

void host_vectors_combine(const struct host_vectors *vectors, int count,
			  const struct vector_sum *sums)
{
	struct vector_work work = divide_work(vectors, count);
	work.sums = sums;
	team_run(vectors->team, work.chunks, combine_chunk, &work);
}

VECTORISED static void dot_chunk(void *context, int chunk, int member)
{
	(void)member;
	const struct vector_work *work = context;
	int start = chunk_start(work, chunk), end = chunk_start(work, chunk + 1);
	for (int p = 0; p < work->count; p++) {
		const struct strip *left = work->vectors->at[work->pairs[p].left];
		const struct strip *right = work->vectors->at[work->pairs[p].right];
		struct strip total = {0};
		for (int s = start; s < end; s++) {
			const struct strip *a = &left[s], *b = &right[s];
#pragma omp simd
			for (int i = 0; i < TILE; i++) {
				total.re[i] += a->re[i] * b->re[i] + a->im[i] * b->im[i];
				total.im[i] += a->re[i] * b->im[i] - a->im[i] * b->re[i];
			}
		}
		work->products[chunk][p] = 0;
		for (int i = 0; i < TILE; i++) {
			work->products[chunk][p] += strips_get(&total, i);
		}
	}
}

void host_vectors_dot(const struct host_vectors *vectors, int count,
		      const struct vector_pair *pairs, double complex *products)
{
	double complex partial[CHUNKS_MAX][PENCIL_DOTS_MAX];
	struct vector_work work = divide_work(vectors, count);
	work.pairs = pairs;
	work.products = partial;
	team_run(vectors->team, work.chunks, dot_chunk, &work);
	for (int p = 0; p < count; p++) {
		products[p] = 0;
		for (int chunk = 0; chunk < work.chunks; chunk++) {
			products[p] += partial[chunk][p];
		}
	}
}
