/* The kernels that work on tiles. Include once per instruction set and precision. */
#include "kernel/simd/diagonal.h"
#include "kernel/simd/load.h"
#include "kernel/simd/normalise.h"
#include "kernel/simd/scatter.h"
#include "kernel/simd/score.h"

#define TILE_KERNELS                                                                               \
    {.lanes = LANES,                                                                               \
     .panel_rows = PANEL,                                                                          \
     .tile_rows = TILE_ROWS,                                                                       \
     .load = load_tile,                                                                            \
     .set_weights = set_weights,                                                                   \
     .score = score_tile,                                                                          \
     .normalise = normalise_scores,                                                                \
     .count = accumulate_counts,                                                                   \
     .accumulate_diagonal = accumulate_diagonal,                                                   \
     .scatter = accumulate_scatter,                                                                \
     .transfer = flush_sums,                                                                       \
     .convert = convert_rows}
