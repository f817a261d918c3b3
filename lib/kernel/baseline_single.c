#define REAL_BYTES 4
#define VECTOR_BYTES 16
#include "kernel/simd/graph.h"
#include "kernel/simd/tiles.h"

const smx_tile_kernels smx_baseline_singles = TILE_KERNELS;
const smx_graph_kernels smx_baseline_graph_kernels = GRAPH_KERNELS;
