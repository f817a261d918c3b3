#include <immintrin.h>

#define REAL_BYTES 4
#define VECTOR_BYTES 64
#define NATIVE(operation) _mm512_##operation##_ps
#include "kernel/simd/graph.h"
#include "kernel/simd/tiles.h"

const smx_tile_kernels smx_avx512_singles = TILE_KERNELS;
const smx_graph_kernels smx_avx512_graph_kernels = GRAPH_KERNELS;
