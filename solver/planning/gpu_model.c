#include "solver/planning/gpu_model.h"

#include "solver/support/numeric.h"

/* The work that one thread does in the device's fixed cost of about 1 ms. On matrices so small,
 * more threads gain only as their square root. */
static const double WORK_MIN = 3000;

static const double PRODUCT_NS = 0.52, MEMORY_GB_S = 2500;

double gpu_model_work(const struct matrix_size *size)
{
	return size->elements * pow(size->tiles, 3) * (pow(size->order + 1, 3) - 1) / 6;
}

bool gpu_model_is_faster(const struct matrix_size *size, int threads)
{
	return gpu_model_work(size) > WORK_MIN * sqrt(threads);
}

/* Each level of the reduction has a latency, however few steps are in it. */
struct matrix_times gpu_model_times(const struct matrix_size *size)
{
	double t = size->tiles, levels = log2(size->elements) + 2;
	double factor_tiles = size->elements * square(t) * size->order * (size->order + 4) / 2;
	return (struct matrix_times){
		.density_ns = 150e3 + 4e3 * t + 2 * PRODUCT_NS * size->stations * pow(t, 3),
		.factor_ns = levels * (12e3 + 5.5e3 * t) + PRODUCT_NS * gpu_model_work(size),
		.solve_ns =
			30e3 + 14e3 * levels + 2 * factor_tiles * sizeof(struct tile) / MEMORY_GB_S,
	};
}
