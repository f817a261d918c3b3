/* Exact one-against-rest ROC curves in two passes, with no rows × classes array. The first pass
 * sorts each class's positives by probability, and the second counts the negatives between them. */
#include "analyse/blocks.h"

#include <math.h>
#include <stdlib.h>

/* One positive row of a class. Each class's list ends with a sentinel of probability −1. */
typedef struct threshold {
    size_t class_index;
    double probability;
    size_t negatives_above; /* between the previous threshold and this one */
    size_t negatives_tied;  /* stored in the first of equal thresholds */
} threshold;

typedef struct roc_state {
    const smx_class_map *map;
    threshold *thresholds; /* sorted by class, then by descending probability */
    size_t count;
    size_t *starts; /* classes + 1 offsets into `thresholds` */
    size_t labelled_count;
} roc_state;

static int compare_thresholds(const void *left, const void *right)
{
    const threshold *a = left, *b = right;
    if (a->class_index != b->class_index)
        return a->class_index < b->class_index ? -1 : 1;
    return (a->probability < b->probability) - (a->probability > b->probability);
}

static void collect_positives(smx_scored_block *block, void *context)
{
    roc_state *state = context;
    const size_t classes = block->posteriors.size2;
    smx_map_labels(state->map, block);
    for (size_t i = 0; i < block->x.size1; i++) {
        const size_t label = (size_t)block->labels[i];
        state->labelled_count += block->labels[i] != SMX_UNLABELLED;
        if (label < classes)
            state->thresholds[state->count++] =
                (threshold){label, block->posteriors.data[i * classes + label], 0, 0};
    }
}

static void count_negative(const roc_state *state, size_t c, double probability)
{
    size_t low = state->starts[c], high = state->starts[c + 1] - 1;
    if (high > low && state->thresholds[high - 1].probability > probability)
        low = high; /* fast path for most rows */
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (state->thresholds[middle].probability > probability)
            low = middle + 1;
        else
            high = middle;
    }
    threshold *next = &state->thresholds[low];
    ++*(next->probability < probability ? &next->negatives_above : &next->negatives_tied);
}

static void count_negatives(smx_scored_block *block, void *context)
{
    const roc_state *state = context;
    const size_t classes = block->posteriors.size2;
    smx_map_labels(state->map, block);
    for (size_t i = 0; i < block->x.size1; i++)
        for (size_t c = 0; block->labels[i] != SMX_UNLABELLED && c < classes; c++)
            if (c != (size_t)block->labels[i])
                count_negative(state, c, block->posteriors.data[i * classes + c]);
}

static void add_point(smx_roc_curve *curve, double false_rate, double true_rate)
{
    const smx_roc_point last = curve->points[curve->count - 1];
    curve->area += (false_rate - last.false_rate) * (true_rate + last.true_rate) / 2;
    if (false_rate > last.false_rate || true_rate > last.true_rate)
        curve->points[curve->count++] = (smx_roc_point){false_rate, true_rate};
}

static smx_roc_curve trace_curve(const roc_state *state, size_t c, smx_pool *pool,
                                 double *average_precision)
{
    const threshold *positives = state->thresholds + state->starts[c];
    const size_t positive_count = state->starts[c + 1] - state->starts[c] - 1,
                 negative_count = state->labelled_count - positive_count;
    smx_roc_curve curve = {
        SMX_ALLOCATE(pool, smx_roc_point, smx_multiply_sizes(2, positive_count + 1)), 1, 0};
    *average_precision = NAN;
    if (!curve.points || positive_count == 0 || negative_count == 0)
        return (smx_roc_curve){.area = NAN};
    *average_precision = 0;
    for (size_t i = 0, false_positives = 0; i <= positive_count; i++) {
        false_positives += positives[i].negatives_above;
        add_point(&curve, (double)false_positives / (double)negative_count,
                  (double)i / (double)positive_count);
        false_positives += positives[i].negatives_tied;
        const size_t first = i;
        while (i < positive_count && positives[i + 1].probability == positives[i].probability)
            i++;
        if (i < positive_count)
            *average_precision += (double)(i + 1 - first) / (double)positive_count *
                                  (double)(i + 1) / (double)(i + 1 + false_positives);
        add_point(&curve, (double)false_positives / (double)negative_count,
                  (double)smx_min(i + 1, positive_count) / (double)positive_count);
    }
    return curve;
}

static smx_status rank_rows(const smx_model *model, const smx_data *data, size_t threads,
                            roc_state *state, smx_error *error)
{
    for (; state->count < model->classes; state->count++)
        state->thresholds[state->count] = (threshold){state->count, -1, 0, 0};
    SMX_TRY(smx_visit_predictions(model, data, threads, collect_positives, state, error));
    qsort(state->thresholds, state->count, sizeof *state->thresholds, compare_thresholds);
    for (size_t i = 0; i < state->count; i++)
        state->starts[state->thresholds[i].class_index + 1] = i + 1;
    return smx_visit_predictions(model, data, threads, count_negatives, state, error);
}

static smx_status compute_curves(const smx_model *model, const smx_data *data, size_t threads,
                                 const smx_class_map *map, smx_pool *scratch, smx_roc *roc,
                                 smx_error *error)
{
    SMX_TRY(smx_check_inputs(model, data, error));
    if (smx_model_has_clusters(model))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "ROC curves need a classifier, but the model has %zu clusters",
                        model->classes);
    SMX_TRY(smx_check_match(model, map, error));
    smx_pool *pool = smx_result_pool(roc);
    roc_state state = {
        .map = map,
        .thresholds = SMX_ALLOCATE(scratch, threshold, smx_get_row_count(data) + model->classes),
        .starts = SMX_ALLOCATE(scratch, size_t, model->classes + 1)};
    roc->curves = SMX_ALLOCATE(pool, smx_roc_curve, model->classes);
    roc->average_precisions = SMX_ALLOCATE(pool, double, model->classes);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(rank_rows(model, data, threads, &state, error));

    double sum = 0, defined_count = 0;
    for (size_t c = 0; c < model->classes; c++) {
        roc->curves[c] = trace_curve(&state, c, pool, &roc->average_precisions[c]);
        sum += roc->curves[c].count ? roc->curves[c].area : 0;
        defined_count += roc->curves[c].count > 0;
    }
    roc->mean_area = defined_count > 0 ? sum / defined_count : NAN;
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_measure_roc(const smx_model *model, const smx_data *data,
                           const smx_analysis_options *options, smx_roc **roc, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, roc);
    SMX_REQUIRE(error, model && data);
    const smx_analysis_options resolved_options = options ? *options : (smx_analysis_options){};
    smx_class_map *map;
    SMX_TRY(smx_match_classes(model, data, resolved_options.exact_labels, &map, error));
    smx_pool scratch = {};
    smx_roc *result = smx_result_alloc(sizeof *result, error);
    const smx_status status =
        result ? compute_curves(model, data, resolved_options.threads, map, &scratch, result, error)
               : SMX_NO_MEMORY;
    smx_pool_free(&scratch);
    smx_class_map_free(map);
    if (status == SMX_OK)
        *roc = result;
    else
        smx_roc_free(result);
    return status;
}

void smx_roc_free(smx_roc *roc)
{
    smx_result_free(roc);
}
