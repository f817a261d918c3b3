#define REAL_BYTES 8
#define VECTOR_BYTES 16
#include "kernel/simd/kernels.h"

const smx_kernels smx_baseline_kernels = KERNELS(baseline);
