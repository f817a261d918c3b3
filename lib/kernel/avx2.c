#include <immintrin.h>

#define REAL_BYTES 8
#define VECTOR_BYTES 32
#define NATIVE(operation) _mm256_##operation##_pd
#include "kernel/simd/kernels.h"

const smx_kernels smx_avx2_kernels = KERNELS(avx2);
