#include <immintrin.h>

#define REAL_BYTES 4
#define VECTOR_BYTES 32
#define NATIVE(operation) _mm256_##operation##_ps
#include "kernel/simd/graph.h"
#include "kernel/simd/tiles.h"

const smx_tile_kernels smx_avx2_singles = TILE_KERNELS;
const smx_graph_kernels smx_avx2_graph_kernels = GRAPH_KERNELS;
