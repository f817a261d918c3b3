/* The merge tree of a finished model. With no rows to ask, a saddle is the least density at some
 * points on the line between two means. */
#include "graph/components.h"

constexpr size_t LINE_STEPS = 32;

typedef struct tree {
    const smx_model *model;
    double *saddles;    /* between the groups that components name; a peak is on the diagonal */
    size_t *node_count; /* of each group in the tree, or SIZE_MAX once it has been joined */
} tree;

/* Measures the lines from component `a` to itself and to each one before it. */
static smx_status measure_lines(smx_pool *pool, const tree *state, size_t a, smx_error *error)
{
    const smx_model *model = state->model;
    const size_t d = model->features, count = model->components;
    const size_t points = (a + 1) * (LINE_STEPS + 1);
    double *x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(points, d));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < points; i++) {
        const double fraction = (double)(i % (LINE_STEPS + 1)) / LINE_STEPS;
        smx_scale(x + i * d, model->means + a * d, 1 - fraction, d);
        smx_add_scaled(x + i * d, model->means + i / (LINE_STEPS + 1) * d, fraction, d);
    }
    const smx_rows rows = {.local = {.count = points, .x = x, .stride = d}, .feature_count = d};
    smx_estep estep;
    SMX_TRY(smx_begin_unmasked_estep(pool, &rows, model, &estep, error));
    for (size_t b = 0; b <= a; b++)
        state->saddles[a * count + b] = INFINITY;
    while (smx_estep_next(&estep))
        for (size_t i = 0; i < estep.tile.count; i++) {
            const size_t b = estep.row_indices[i] / (LINE_STEPS + 1);
            state->saddles[a * count + b] = state->saddles[b * count + a] =
                fmin(state->saddles[a * count + b], estep.tile.log_densities[i]);
        }
    return SMX_OK;
}

/* Joins the two groups with the shallowest valley, taking those of one class before any others. */
static smx_merge join_next(const tree *state, size_t node)
{
    const size_t count = state->model->components, *classes = state->model->component_class;
    double *saddles = state->saddles, min_depth = INFINITY;
    size_t into = 0, from = 0;
    bool is_within_class = false;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; state->node_count[a] != SIZE_MAX && b < a; b++) {
            const double peak = fmin(saddles[a * count + a], saddles[b * count + b]);
            const double depth = fmax(peak - saddles[a * count + b], 0);
            const bool is_same_class = classes[a] == classes[b];
            if (state->node_count[b] != SIZE_MAX &&
                (from == 0 ||
                 (is_same_class == is_within_class ? depth < min_depth : is_same_class))) {
                min_depth = depth;
                is_within_class = is_same_class;
                into = b;
                from = a;
            }
        }
    const smx_merge merge = {{state->node_count[into], state->node_count[from]}, min_depth};
    const double peak = fmax(saddles[into * count + into], saddles[from * count + from]);
    for (size_t k = 0; k < count; k++)
        saddles[into * count + k] = saddles[k * count + into] =
            fmax(saddles[into * count + k], saddles[from * count + k]);
    saddles[into * count + into] = peak;
    state->node_count[into] = node;
    state->node_count[from] = SIZE_MAX;
    return merge;
}

smx_status smx_model_merge_tree(const smx_model *model, smx_merge *merges, smx_error *error)
{
    SMX_REQUIRE(error, model && merges);
    const size_t count = model->components;
    smx_pool pool = {};
    const tree state = {model, SMX_ALLOCATE(&pool, double, smx_multiply_sizes(count, count)),
                        SMX_ALLOCATE(&pool, size_t, count)};
    smx_status status = SMX_POOL_STATUS(&pool, error);
    for (size_t k = 0; status == SMX_OK && k < count; k++) {
        smx_pool scratch = {};
        state.node_count[k] = k;
        status = measure_lines(&scratch, &state, k, error);
        smx_pool_free(&scratch);
    }
    for (size_t i = 0; status == SMX_OK && i + 1 < count; i++)
        merges[i] = join_next(&state, count + i);
    smx_pool_free(&pool);
    return status;
}
