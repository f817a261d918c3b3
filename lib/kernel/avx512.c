#include <immintrin.h>

#define REAL_BYTES 8
#define VECTOR_BYTES 64
#define NATIVE(operation) _mm512_##operation##_pd
#include "kernel/simd/kernels.h"

const smx_kernels smx_avx512_kernels = KERNELS(avx512);
