/* Every kernel, for doubles. Include once per instruction set. */
#include "kernel/simd/condition.h"
#include "kernel/simd/distances.h"
#include "kernel/simd/encode.h"
#include "kernel/simd/factor.h"
#include "kernel/simd/rotate.h"
#include "kernel/simd/sparse.h"
#include "kernel/simd/tiles.h"

#define KERNELS(isa)                                                                               \
    {.name = #isa,                                                                                 \
     .doubles = TILE_KERNELS,                                                                      \
     .singles = &smx_##isa##_singles,                                                              \
     .logarithms = compute_logarithms,                                                             \
     .condition = condition,                                                                       \
     .factor = factorise_cholesky,                                                                 \
     .gram = compute_gram,                                                                         \
     .multiply = multiply_transposed,                                                              \
     .dots = compute_dot_products,                                                                 \
     .distances = compute_distances,                                                               \
     .rotate = rotate_pairs,                                                                       \
     .product = compute_product,                                                                   \
     .gather_sparse = gather_sparse,                                                               \
     .scatter_sparse = scatter_sparse,                                                             \
     .inverse_sinh = compute_asinh}
