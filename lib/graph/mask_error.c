#include "graph/mask_error.h"

#include "base/random.h"
#include "select/validation/folds.h"

/* Enough to tell a stable answer from an unstable one. */
constexpr size_t REDRAW_COUNT = 4;

typedef struct estimation {
    const smx_labelled_graph *problem;
    const uint32_t *classes;
    uint64_t seed;
    smx_folds folds;  /* none if labels are redrawn */
    uint32_t *labels; /* [replicate][node] */
    double rates[SMX_MAX_FOLDS];
} estimation;

/* Diffuses a replicate's labels, and replaces them by the classes. */
static smx_status diffuse_replicate(const estimation *state, uint32_t *labels, smx_error *error)
{
    smx_labelled_graph problem = *state->problem;
    problem.labels = labels;
    return smx_diffuse_labels(&problem, labels, error);
}

static smx_status learn_fold(void *context, size_t index, size_t, smx_error *error)
{
    estimation *state = context;
    const smx_folds *folds = &state->folds;
    const smx_fold *fold = &folds->folds[index];
    const size_t n = state->problem->graph->node_count;
    uint32_t *labels =
        memcpy(state->labels + index * n, state->problem->labels, n * sizeof *labels);
    const size_t end = fold->first_case + fold->held_out.count;
    for (size_t i = fold->first_case; i < end; i++)
        labels[folds->row_indices[i]] = (uint32_t)folds->class_count;
    SMX_TRY(diffuse_replicate(state, labels, error));
    for (size_t i = fold->first_case; i < end; i++)
        if ((int)labels[folds->row_indices[i]] != folds->true_labels[i])
            state->rates[index] += folds->cases.weights[i] / folds->effective_size;
    return SMX_OK;
}

static smx_status learn_redrawn(void *context, size_t index, size_t, smx_error *error)
{
    estimation *state = context;
    const size_t n = state->problem->graph->node_count, class_count = state->problem->class_count;
    uint32_t *labels = state->labels + index * n;
    for (size_t node = 0; node < n; node++)
        labels[node] = (uint32_t)class_count;
    for (uint32_t c = 0; c < class_count; c++) {
        size_t drawn = 0; /* reservoir sampling */
        for (size_t node = 0, count = 0; node < n; node++)
            if (state->classes[node] == c && smx_mix_seed(state->seed + index, node) % ++count == 0)
                drawn = node;
        labels[drawn] = state->classes[drawn];
    }
    SMX_TRY(diffuse_replicate(state, labels, error));
    for (size_t node = 0; node < n; node++)
        state->rates[index] += (labels[node] != state->classes[node]) / (double)(REDRAW_COUNT * n);
    return SMX_OK;
}

smx_status smx_estimate_mask_error(smx_pool *pool, const smx_context *context,
                                   const smx_dataset *dataset, const smx_row_graph *graph,
                                   const smx_labelled_graph *problem, const uint32_t *classes,
                                   smx_mask_error *estimate, smx_error *error)
{
    smx_dataset *nodes = smx_pool_copy(pool, dataset, 1, sizeof *dataset);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    nodes->sample = graph->nodes;
    const size_t fold_count =
        smx_min(smx_count_testable_rows(&nodes->sample), SMX_TUNABLES.fold_count);
    const size_t count = fold_count > 0 ? fold_count : REDRAW_COUNT;
    estimation state = {.problem = problem,
                        .classes = classes,
                        .seed = context->config->options.seed,
                        .labels = SMX_ALLOCATE(pool, uint32_t, count * problem->graph->node_count)};
    smx_status status = SMX_POOL_STATUS(pool, error);
    if (status == SMX_OK && fold_count > 0)
        status =
            smx_create_folds(pool, context->config, nodes, count, nullptr, &state.folds, error);
    if (status == SMX_OK)
        status = smx_cross_validate(dataset, 0, count, fold_count > 0 ? learn_fold : learn_redrawn,
                                    &state, error);
    *estimate = (smx_mask_error){smx_sum(state.rates, count), state.folds.effective_size,
                                 state.folds, state.labels};
    /* Redrawn labels always agree with the solution, and the real ones can be wrong as often again.
     */
    if (fold_count == 0)
        estimate->rate *= 2 - estimate->rate;
    return status;
}
