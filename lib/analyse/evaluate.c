/* Scoring a model against a table's labels. */
#include "analyse/blocks.h"

#include <math.h>
#include <semimix/decide.h>

typedef struct evaluation_state {
    const smx_model *model;
    smx_decision_rule rule; /* already checked */
    bool *set;
    smx_evaluation *result;
} evaluation_state;

static void count_set(const evaluation_state *state, double *posteriors, size_t label)
{
    const size_t classes = state->model->classes;
    const gsl_matrix row = smx_view_matrix(posteriors, 1, classes);
    (void)smx_decide(state->model, &state->rule, &row, &(int){0}, state->set, nullptr);
    state->result->set_coverage += label < classes && state->set[label];
    for (size_t c = 0; c < classes; c++)
        state->result->mean_set_size += state->set[c];
}

/* The result holds sums until compute_means converts them. */
static void count_block(smx_scored_block *block, void *context)
{
    const evaluation_state *state = context;
    smx_evaluation *result = state->result;
    const size_t classes = block->posteriors.size2;
    if (!result->clusters)
        smx_map_labels(result->classes, block);
    smx_tally_add(result->tally, block->labels, &block->posteriors);
    for (size_t i = 0; i < block->x.size1; i++) {
        if (block->labels[i] == SMX_UNLABELLED)
            continue;
        double *p = block->posteriors.data + i * classes;
        if (state->rule.coverage > 0)
            count_set(state, p, (size_t)block->labels[i]);
        const size_t best = smx_find_argmax(p, classes);
        smx_reliability_bin *bin = &result->reliability[smx_min(
            (size_t)(p[best] * SMX_RELIABILITY_BINS), SMX_RELIABILITY_BINS - 1)];
        bin->rows++;
        bin->probability += p[best];
        bin->accuracy += best == (size_t)block->labels[i];
    }
}

static void compute_means(smx_evaluation *result)
{
    double absolute_error = 0;
    for (size_t b = 0; b < SMX_RELIABILITY_BINS; b++) {
        smx_reliability_bin *bin = &result->reliability[b];
        absolute_error += fabs(bin->probability - bin->accuracy);
        bin->probability /= bin->rows ? (double)bin->rows : NAN;
        bin->accuracy /= bin->rows ? (double)bin->rows : NAN;
    }
    result->set_coverage /= (double)smx_max(result->tally->rows, 1);
    result->mean_set_size /= (double)smx_max(result->tally->rows, 1);
    result->calibration_error =
        result->tally->rows ? absolute_error / (double)result->tally->rows : NAN;
}

static void sum_counts(const smx_group *group, size_t *counts, size_t length)
{
    constexpr size_t batch = 1024;
    double values[batch];
    for (size_t first = 0; first < length; first += batch) {
        const size_t count = smx_min(batch, length - first);
        for (size_t i = 0; i < count; i++)
            values[i] = (double)counts[first + i];
        group->sum(group->context, values, count);
        for (size_t i = 0; i < count; i++)
            counts[first + i] = (size_t)values[i];
    }
}

static void sum_over_group(const smx_group *group, smx_evaluation *result)
{
    for (size_t b = 0; b < SMX_RELIABILITY_BINS; b++) {
        sum_counts(group, &result->reliability[b].rows, 1);
        group->sum(group->context, &result->reliability[b].probability, 1);
        group->sum(group->context, &result->reliability[b].accuracy, 1);
    }
    group->sum(group->context, &result->set_coverage, 1);
    group->sum(group->context, &result->mean_set_size, 1);
    smx_tally *tally = result->tally;
    sum_counts(group, &tally->rows, 1);
    sum_counts(group, tally->counts, tally->true_classes * tally->predicted_classes);
    sum_counts(group, tally->true_rows, tally->true_classes);
    sum_counts(group, tally->predicted_rows, tally->predicted_classes);
    group->sum(group->context, &tally->log_loss_sum, 1);
    group->sum(group->context, &tally->brier_sum, 1);
}

/* Clusters are cross-tabulated against the data's classes, in the data's order. */
static smx_status name_labels(const smx_data *data, smx_evaluation *result, smx_error *error)
{
    const smx_class_map *map = result->classes;
    smx_pool *pool = smx_result_pool(result);
    const char **names = SMX_ALLOCATE(pool, const char *, data->classes);
    SMX_TRY(SMX_POOL_STATUS(pool, error));

    for (size_t label = 0; label < data->classes; label++)
        names[label] = data->class_names ? smx_pool_copy_text(pool, data->class_names[label])
                                         : map->names[map->of_label[label]];
    result->labels = result->clusters ? names : map->names;
    return SMX_POOL_STATUS(pool, error);
}

static smx_status evaluate_local_rows(const smx_model *model, const smx_data *data,
                                      const smx_analysis_options *options, smx_evaluation *result,
                                      smx_error *error)
{
    SMX_TRY(smx_check_inputs(model, data, error));
    if (!data->classes)
        return SMX_FAIL(error, SMX_BAD_DATA, "no row has a label (`data->classes` is 0)");
    SMX_TRY(smx_match_classes(model, data, options->exact_labels, &result->classes, error));
    result->clusters =
        smx_model_has_clusters(model) || (!model->fit.labelled_rows && !result->classes->matched);
    if (!result->clusters)
        SMX_TRY(smx_check_match(model, result->classes, error));
    SMX_TRY(name_labels(data, result, error));
    SMX_TRY(smx_tally_alloc(result->clusters ? data->classes : result->classes->count,
                            model->classes, &result->tally, error));
    evaluation_state state = {model,
                              {.coverage = options->coverage},
                              SMX_ALLOCATE(smx_result_pool(result), bool, model->classes),
                              result};
    SMX_TRY(SMX_POOL_STATUS(smx_result_pool(result), error));
    const gsl_matrix no_rows = smx_view_matrix(nullptr, 0, model->classes);
    SMX_TRY(smx_decide(model, &state.rule, &no_rows, &(int){0}, nullptr, error));
    return smx_visit_predictions(model, data, options->threads, count_block, &state, error);
}

smx_status smx_evaluate(const smx_model *model, const smx_data *data,
                        const smx_analysis_options *options, smx_evaluation **evaluation,
                        smx_error *error)
{
    SMX_REQUIRE_RESULT(error, evaluation);
    SMX_REQUIRE(error, model && data);
    const smx_analysis_options resolved_options = options ? *options : (smx_analysis_options){};
    smx_evaluation *result = smx_result_alloc(sizeof *result, error);
    const smx_status local_status =
        result ? evaluate_local_rows(model, data, &resolved_options, result, error) : SMX_NO_MEMORY;
    const smx_status status = smx_group_agree(data->group, local_status, error);
    if (local_status == SMX_OK && status == SMX_OK && data->group)
        sum_over_group(data->group, result);
    if (local_status == SMX_OK && status == SMX_OK)
        compute_means(result);
    if (status != SMX_OK)
        smx_evaluation_free(result);
    *evaluation = status == SMX_OK ? result : nullptr;
    return status;
}

void smx_evaluation_free(smx_evaluation *evaluation)
{
    if (!evaluation)
        return;
    smx_tally_free(evaluation->tally);
    smx_class_map_free(evaluation->classes);
    smx_result_free(evaluation);
}
