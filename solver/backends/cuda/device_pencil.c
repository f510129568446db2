#include "solver/backends/cuda/device_pencil.h"

#include "solver/backends/cuda/reduction.h"
#include "solver/backends/cuda/transfer.h"

#include <math.h>
#include <string.h>

_Static_assert((int)DEVICE_TERMS_MAX == (int)PENCIL_TERMS_MAX &&
		       (int)DEVICE_SUMS_MAX == (int)PENCIL_SUMS_MAX &&
		       (int)DEVICE_DOTS_MAX == (int)PENCIL_DOTS_MAX,
	       "device.h repeats these limits");

struct device_pencil {
	const struct gpu *gpu;
	const struct device_methods *on; /* the GPU's methods and device, for short */
	struct device *device;
	const struct layout *layout;
	size_t vector_bytes;
	double shift;
	struct core_pin pin;

	/* On the host. */
	unsigned char *held;
	struct device_tile *staging;
	struct block last_pivot;

	/* On the device. */
	struct device_energy energy;
	struct reduction reduction;
	struct device_strip *vectors[VECTOR_COUNT], *halfway;
	struct device_complex *partials;
	unsigned char *device_held;
	int *failed;
};

struct holding {
	const struct device_pencil *pencil;
	int element;
};

static void hold_unknown(void *context, int node, int index)
{
	const struct holding *holding = context;
	int offset = layout_node(holding->pencil->layout, holding->element, node).offset;
	holding->pencil->held[offset + index / TILE] |= 1 << index % TILE;
}

static void send_held(const struct device_pencil *pencil)
{
	const struct layout *layout = pencil->layout;
	memset(pencil->held, 0, layout->length);
	for (int element = 0; element < layout->mesh.count; element++) {
		struct holding holding = {pencil, element};
		layout_each_held(layout, pencil->pin, element, hold_unknown, &holding);
	}
	pencil->on->upload(pencil->device, pencil->device_held, pencil->held, layout->length);
}

/* Waits for the eliminations so far. FACTOR_DONE is the proof, so it needs the device's own word
 * that no pivot failed. */
static enum factor_status outcome(const struct device_pencil *pencil,
				  const struct deadline *deadline)
{
	enum factor_status status = gpu_wait(pencil->gpu, deadline);
	if (status != FACTOR_DONE) {
		return status;
	}
	int failed = 1;
	pencil->on->download(pencil->device, &failed, pencil->failed, sizeof failed);
	if (gpu_error(pencil->gpu)) {
		return FACTOR_FAILED;
	}
	return failed ? FACTOR_INDEFINITE : FACTOR_DONE;
}

static enum factor_status factor(void *self, const struct factoring_request *request)
{
	struct device_pencil *pencil = self;
	const struct reduction *reduction = &pencil->reduction;
	const struct device_level *last = &reduction->levels[reduction->level_count - 1];
	pencil->shift = request->shift;
	send_held(pencil);
	pencil->on->clear(pencil->device, pencil->failed, sizeof *pencil->failed);
	pencil->on->assemble(pencil->device, &pencil->energy, request->shift);
	for (const struct device_level *level = reduction->levels; level < last; level++) {
		pencil->on->eliminate(pencil->device, level, pencil->failed);
		if (level == reduction->levels && request->cut_every > 0) {
			pencil->on->cut(pencil->device, &pencil->energy, request->cut_every);
		}
	}
	if (request->last_pivot) {
		enum factor_status status = outcome(pencil, request->deadline);
		if (status != FACTOR_DONE) {
			return status;
		}
		gpu_get_block(pencil->gpu, reduction->last, pencil->staging, pencil->last_pivot);
		block_to_dense(pencil->last_pivot, TILE * reduction->last.rows,
			       request->last_pivot);
		*request->reached_last_pivot = true;
	}
	pencil->on->eliminate(pencil->device, last, pencil->failed);
	return outcome(pencil, request->deadline);
}

static void solve(void *self, enum vector from, enum vector to)
{
	const struct device_pencil *pencil = self;
	const struct reduction *reduction = &pencil->reduction;
	struct device_strip *x = pencil->vectors[to];
	pencil->on->copy(pencil->device, x, pencil->vectors[from], pencil->vector_bytes);
	for (int level = 0; level < reduction->level_count; level++) {
		pencil->on->forward(pencil->device, &reduction->levels[level], x, pencil->halfway);
	}
	for (int level = reduction->level_count - 1; level >= 0; level--) {
		pencil->on->backward(pencil->device, &reduction->levels[level], x, pencil->halfway);
	}
}

static void apply_a(void *self, enum vector from, enum vector to)
{
	const struct device_pencil *pencil = self;
	pencil->on->clear(pencil->device, pencil->vectors[to], pencil->vector_bytes);
	pencil->on->multiply(pencil->device, &pencil->energy, pencil->shift, pencil->vectors[from],
			     pencil->vectors[to]);
}

static void apply_b(void *self, enum vector from, enum vector to)
{
	const struct device_pencil *pencil = self;
	pencil->on->clear(pencil->device, pencil->vectors[to], pencil->vector_bytes);
	pencil->on->weigh(pencil->device, &pencil->energy, pencil->vectors[from],
			  pencil->vectors[to]);
}

static void combine(void *self, int count, const struct vector_sum *sums)
{
	const struct device_pencil *pencil = self;
	struct device_sums work = {.length = pencil->layout->length, .count = count};
	for (int s = 0; s < count; s++) {
		struct device_sum *sum = &work.sums[s];
		*sum = (struct device_sum){.to = pencil->vectors[sums[s].to],
					   .count = sums[s].count};
		for (int t = 0; t < sum->count; t++) {
			sum->terms[t] = pencil->vectors[sums[s].terms[t]];
			sum->factors[t] = (struct device_complex){creal(sums[s].factors[t]),
								  cimag(sums[s].factors[t])};
		}
	}
	pencil->on->combine(pencil->device, &work);
}

static void dot(void *self, int count, const struct vector_pair *pairs, double complex *products)
{
	const struct device_pencil *pencil = self;
	struct device_dots work = {
		.length = pencil->layout->length, .count = count, .partials = pencil->partials};
	for (int p = 0; p < count; p++) {
		work.left[p] = pencil->vectors[pairs[p].left];
		work.right[p] = pencil->vectors[pairs[p].right];
	}
	pencil->on->dot(pencil->device, &work);
	double complex partials[PENCIL_DOTS_MAX][DEVICE_DOT_CHUNKS];
	pencil->on->download(pencil->device, partials, pencil->partials, count * sizeof *partials);
	bool failed = gpu_error(pencil->gpu);
	for (int p = 0; p < count; p++) {
		products[p] = failed ? NAN : 0;
		for (int chunk = 0; chunk < DEVICE_DOT_CHUNKS && !failed; chunk++) {
			products[p] += partials[p][chunk];
		}
	}
}

static void write_vector(void *self, const struct strip *values, enum vector to)
{
	const struct device_pencil *pencil = self;
	pencil->on->upload(pencil->device, pencil->vectors[to], values, pencil->vector_bytes);
}

static void read_vector(void *self, enum vector from, struct strip *values)
{
	const struct device_pencil *pencil = self;
	pencil->on->download(pencil->device, values, pencil->vectors[from], pencil->vector_bytes);
}

static const struct pencil_methods METHODS = {
	.factor = factor,
	.solve = solve,
	.apply_a = apply_a,
	.apply_b = apply_b,
	.combine = combine,
	.dot = dot,
	.write = write_vector,
	.read = read_vector,
};

static bool take_memory(struct device_pencil *pencil, struct arena *on_device, struct arena *arena)
{
	const struct layout *layout = pencil->layout;
	pencil->last_pivot = block_take_lower(arena, layout->nodes[layout->mesh.count + 1].size);
	pencil->staging = arena_take(arena, block_bytes(pencil->last_pivot));
	pencil->held = arena_take(arena, layout->length);
	for (int v = 0; v < VECTOR_COUNT; v++) {
		pencil->vectors[v] = arena_take(on_device, pencil->vector_bytes);
	}
	pencil->halfway = arena_take(on_device, pencil->vector_bytes);
	pencil->partials =
		ARENA_ARRAY(on_device, struct device_complex, DEVICE_DOTS_MAX * DEVICE_DOT_CHUNKS);
	pencil->device_held = arena_take(on_device, layout->length);
	pencil->failed = ARENA_ARRAY(on_device, int, 1);
	return !arena->exhausted && !on_device->exhausted;
}

/* The density is queued last, since an upload would wait for it. */
static enum factor_status load(struct device_pencil *pencil, struct gpu *gpu,
			       const struct backend_problem *problem, struct team *team,
			       struct arena *arena)
{
	struct device_energy *energy = &pencil->energy;
	if (!take_memory(pencil, &gpu->memory, arena) ||
	    !transfer_stations(energy, problem->layout, gpu, team, *arena) ||
	    !transfer_elements(energy, problem, gpu, *arena) ||
	    !reduction_plan(&pencil->reduction, problem->layout, gpu, *arena)) {
		return FACTOR_FAILED;
	}
	energy->element_steps = pencil->reduction.element_steps;
	energy->held = pencil->device_held;
	send_held(pencil);
	pencil->on->clear(pencil->device, pencil->failed, sizeof *pencil->failed);
	pencil->on->couple(pencil->device, energy);
	pencil->on->eliminate(pencil->device, &energy->station_steps, pencil->failed);
	enum factor_status status = outcome(pencil, problem->deadline);
	return status == FACTOR_INDEFINITE ? FACTOR_FAILED : status;
}

enum factor_status device_pencil_make(struct gpu *gpu, const struct backend_problem *problem,
				      struct team *team, struct arena *arena, struct pencil *pencil)
{
	const struct layout *layout = problem->layout;
	gpu->memory = (struct arena){.base = gpu->memory.base, .size = gpu->memory.size};
	struct device_pencil *self = arena_take(arena, sizeof *self);
	if (!self) {
		return FACTOR_FAILED;
	}
	*self = (struct device_pencil){.gpu = gpu,
				       .on = gpu->methods,
				       .device = gpu->device,
				       .layout = layout,
				       .vector_bytes = layout->length * sizeof(struct strip)};
	*pencil = (struct pencil){&METHODS, self, layout->mesh.count + 1, layout->length};
	/* A solve that ran out of time may have left work in the queue. */
	enum factor_status status = gpu_wait(gpu, problem->deadline);
	return status == FACTOR_DONE ? load(self, gpu, problem, team, arena) : status;
}

void device_pencil_pin(const struct pencil *pencil, struct core_pin pin)
{
	((struct device_pencil *)pencil->self)->pin = pin;
}
