#include "solver/blocks/kernels.h"

const struct kernels *kernels_supported(int rank)
{
	const struct kernels *builds[3];
	int count = 0;
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512f")) {
		builds[count++] = &kernels_avx512;
	}
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
		builds[count++] = &kernels_avx2;
	}
#endif
	builds[count++] = &kernels_portable;
	return rank < count ? builds[rank] : NULL;
}
