#include "protocol/files/geqdsk_layout.h"
#include "protocol/geqdsk.h"
#include "solver/geometry/lagrange.h"

#include <inttypes.h>
#include <math.h>

enum { VALUES_PER_LINE = 5, LABEL_SIZE = 49, CUBIC = 4 /* points */ };

struct record {
	FILE *stream;
	int count;
};

static void put(struct record *record, double value)
{
	/* An exponent of three digits would overrun the field. */
	value = fabs(value) < 1e-99 ? 0 : value;
	fprintf(record->stream, fabs(value) < 9e99 ? "%16.9E" : "%16.8E", value);
	if (++record->count % VALUES_PER_LINE == 0) {
		fputc('\n', record->stream);
	}
}

static void finish(struct record *record)
{
	if (record->count % VALUES_PER_LINE != 0) {
		fputc('\n', record->stream);
	}
	record->count = 0;
}

static double or_else(double value, double fallback)
{
	return isnan(value) ? fallback : value;
}

/* The cubic through the four samples nearest to the index x. */
static double sample(const double *values, int count, double x)
{
	int points = int_min(count, CUBIC);
	int first = (int)fmax(0, fmin(floor(x) - 1, count - points));
	double weights[CUBIC], sum = 0;
	lagrange_stencil(points, x - first, weights);
	for (int i = 0; i < points; i++) {
		sum += weights[i] * values[first + i];
	}
	return sum;
}

/* The format has as many points in a profile as along R. */
static void put_profile(struct record *record, const struct margin_snapshot *snapshot,
			const double *values)
{
	int given = snapshot->profile_count, count = snapshot->r_count;
	for (int i = 0; i < count; i++) {
		if (!values) {
			put(record, 0);
		} else if (given == count) {
			put(record, values[i]);
		} else {
			put(record, sample(values, given, i * (given - 1.0) / (count - 1)));
		}
	}
	finish(record);
}

static void put_outline(struct record *record, struct margin_outline outline)
{
	for (int i = 0; i < outline.count; i++) {
		put(record, outline.r_m[i]);
		put(record, outline.z_m[i]);
	}
	finish(record);
}

static void put_scalars(struct record *record, const struct margin_snapshot *snapshot)
{
	double r_centre = (snapshot->r_min_m + snapshot->r_max_m) / 2;
	const double scalars[GEQDSK_SCALARS] = {
		[GEQDSK_RDIM] = snapshot->r_max_m - snapshot->r_min_m,
		[GEQDSK_ZDIM] = snapshot->z_max_m - snapshot->z_min_m,
		[GEQDSK_RCENTR] = r_centre,
		[GEQDSK_RLEFT] = snapshot->r_min_m,
		[GEQDSK_ZMID] = (snapshot->z_min_m + snapshot->z_max_m) / 2,
		[GEQDSK_RMAXIS] = snapshot->axis_r_m,
		[GEQDSK_ZMAXIS] = snapshot->axis_z_m,
		[GEQDSK_SIMAG] = snapshot->psi_axis,
		[GEQDSK_SIBRY] = snapshot->psi_boundary,
		[GEQDSK_BCENTR] = snapshot->f_tm[snapshot->profile_count - 1] / r_centre,
		[GEQDSK_CURRENT] = snapshot->ip_a,
		[GEQDSK_SIMAG_REPEATED] = or_else(snapshot->psi_axis_repeated, snapshot->psi_axis),
		[GEQDSK_RMAXIS_REPEATED] = snapshot->axis_r_m,
		[GEQDSK_ZMAXIS_REPEATED] = snapshot->axis_z_m,
		[GEQDSK_SIBRY_REPEATED] =
			or_else(snapshot->psi_boundary_repeated, snapshot->psi_boundary),
	};
	for (int i = 0; i < GEQDSK_SCALARS; i++) {
		put(record, or_else(scalars[i], 0));
	}
	finish(record);
}

bool geqdsk_write(FILE *stream, const struct margin_snapshot *snapshot, int64_t shot, double time_s)
{
	char label[LABEL_SIZE];
	int length = snprintf(label, sizeof label, GEQDSK_OWN_TITLE "%" PRId64, shot);
	if (isfinite(time_s)) {
		snprintf(label + length, sizeof label - length, "  %.10gms", time_s * 1e3);
	}
	/* As 3i4, but a size of four digits keeps its space: most readers split at spaces. */
	fprintf(stream, "%-48s%4d %3d %3d\n", label, 3, snapshot->r_count, snapshot->z_count);

	struct record record = {.stream = stream};
	put_scalars(&record, snapshot);
	put_profile(&record, snapshot, snapshot->f_tm);
	put_profile(&record, snapshot, snapshot->pressure_pa);
	put_profile(&record, snapshot, snapshot->ff_prime);
	put_profile(&record, snapshot, snapshot->p_prime);
	for (int i = 0; i < snapshot->r_count * snapshot->z_count; i++) {
		put(&record, snapshot->psi[i]);
	}
	finish(&record);
	put_profile(&record, snapshot, snapshot->q);
	fprintf(stream, "%5d%5d\n", snapshot->boundary.count, snapshot->limiter.count);
	put_outline(&record, snapshot->boundary);
	put_outline(&record, snapshot->limiter);
	return fflush(stream) == 0 && !ferror(stream);
}
