/* Which matrices a GPU solves faster than the CPU, and in what time. The figures are an H100's. */
#ifndef SOLVER_PLANNING_GPU_MODEL_H
#define SOLVER_PLANNING_GPU_MODEL_H

#include "solver/planning/timing_model.h"

/* About the number of tile products in a factorisation. */
double gpu_model_work(const struct matrix_size *size);

bool gpu_model_is_faster(const struct matrix_size *size, int threads);

struct matrix_times gpu_model_times(const struct matrix_size *size);

#endif
