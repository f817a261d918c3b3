#include "predict/predictor.h"
#include "select/criterion/trial.h"
#include "select/init/split_merge.h"
#include "select/select.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* The rows with the lowest density. */
typedef struct worst_rows {
    size_t feature_count;
    smx_predictor *predictor;
    double *log_densities; /* of a batch */
    double *entries;       /* each is −ln p and then the row; −∞ marks an empty one */
    size_t min_index;
} worst_rows;

static void insert_if_worse(worst_rows *worst, double loss, const double *row)
{
    const size_t stride = worst->feature_count + 1;
    double *entry = worst->entries + worst->min_index * stride;
    if (!(loss > *entry))
        return;
    *entry = loss;
    memcpy(entry + 1, row, worst->feature_count * sizeof *row);
    worst->min_index =
        gsl_stats_min_index(worst->entries, stride, SMX_TUNABLES.insertion_candidates);
}

static smx_status scan_batch(void *argument, const smx_batch *batch, size_t, smx_error *error)
{
    worst_rows *worst = argument;
    const gsl_matrix x = {.size1 = batch->count,
                          .size2 = worst->feature_count,
                          .tda = batch->stride,
                          .data = (double *)batch->x};
    SMX_TRY(smx_predict(worst->predictor, &x,
                        &(smx_predictions){.log_densities = worst->log_densities}, error));
    for (size_t i = 0; i < batch->count; i++)
        if (smx_get_weight(batch, i) > 0)
            insert_if_worse(worst, -worst->log_densities[i], batch->x + i * batch->stride);
    return SMX_OK;
}

/* Collective. */
static smx_status find_worst_rows(smx_pool *pool, const smx_dataset *dataset,
                                  const smx_model *model, worst_rows *worst, smx_error *error)
{
    const smx_rows *rows = &dataset->rows;
    const size_t stride = rows->feature_count + 1,
                 size = SMX_TUNABLES.insertion_candidates * stride;
    const size_t rank_count = smx_group_size(rows->group);
    double *gathered = SMX_ALLOCATE(pool, double, smx_multiply_sizes(rank_count, size));
    *worst = (worst_rows){.feature_count = rows->feature_count,
                          .log_densities = SMX_ALLOCATE(pool, double, smx_choose_batch_size(rows))};
    smx_status status = SMX_POOL_STATUS(pool, error);
    if (status == SMX_OK) {
        worst->entries = gathered + smx_group_rank(rows->group) * size;
        for (size_t i = 0; i < SMX_TUNABLES.insertion_candidates; i++)
            worst->entries[i * stride] = -INFINITY;
        status = smx_predictor_create(model, nullptr, rows->has_missing, dataset->thread_count,
                                      &worst->predictor, error);
    }
    if (status == SMX_OK)
        status = smx_rows_visit(rows, 0, rows->local.count, scan_batch, worst, error);
    smx_predictor_free(worst->predictor);
    SMX_TRY(smx_allreduce_status(rows->group, status, error));
    smx_group_sum(rows->group, gathered, rank_count * size);
    worst->entries = gathered;
    worst->min_index = gsl_stats_min_index(gathered, stride, SMX_TUNABLES.insertion_candidates);
    for (size_t i = SMX_TUNABLES.insertion_candidates;
         i < rank_count * SMX_TUNABLES.insertion_candidates; i++)
        insert_if_worse(worst, gathered[i * stride], gathered + i * stride + 1);
    return SMX_OK;
}

/* Inserts a cluster where those rows are densest. An isolated outlier has no close neighbours. */
static smx_status insert_among_worst(smx_pool *pool, const smx_dataset *dataset,
                                     const worst_rows *worst, const smx_model *base,
                                     smx_model **model, smx_error *error)
{
    const size_t d = worst->feature_count, count = SMX_TUNABLES.insertion_candidates;
    for (size_t i = 0; i < count; i++)
        memmove(worst->entries + i * d, worst->entries + i * (d + 1) + 1, d * sizeof(double));
    const smx_rows rows = {.local = {.count = count, .x = worst->entries, .stride = d},
                           .feature_count = d,
                           .has_missing = dataset->rows.has_missing};
    const smx_points points =
        smx_standardise_rows(pool, &rows, dataset->units->means, dataset->units->robust_scales);
    const smx_insertion_sites sites = smx_find_insertion_sites(pool, &points);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    return smx_insert_cluster(pool, base, &sites, dataset->row_count, model, error);
}

/* A short run on all rows. */
typedef struct refit {
    smx_engine *engine;
    smx_candidate candidate;
} refit;

static smx_status run_refit(const smx_context *context, const smx_dataset *dataset,
                            const smx_model *initial, refit *result, smx_error *error)
{
    smx_em_config em = smx_make_search_config(context->config, dataset, initial->family);
    em.thread_count = dataset->thread_count;
    em.accelerate = false;
    const smx_em_run run = {.rows = &dataset->rows,
                            .initial = initial,
                            .config = &em,
                            .steps = SMX_TUNABLES.first_round_steps};
    SMX_TRY(smx_run_em(context, dataset, &run, &result->engine, error));
    result->candidate = smx_score_candidate(context->config, dataset, result->engine);
    return SMX_OK;
}

/* Fits `larger`, with one more cluster than `current`, and says whether it is the better fit. */
static smx_status try_insertion(smx_pool *pool, const smx_context *context,
                                const smx_dataset *dataset, const refit *current, refit *larger,
                                bool *is_better, smx_error *error)
{
    const smx_model *model = current->engine->model;
    worst_rows worst;
    SMX_TRY(find_worst_rows(pool, dataset, model, &worst, error));
    smx_model *initial;
    SMX_TRY(smx_allreduce_status(dataset->rows.group,
                                 insert_among_worst(pool, dataset, &worst, model, &initial, error),
                                 error));
    SMX_TRY(run_refit(context, dataset, initial, larger, error));
    const smx_criterion criterion = context->config->options.criterion;
    const double score = larger->candidate.criteria[criterion];
    if (larger->candidate.failure || score >= current->candidate.criteria[criterion])
        return SMX_OK;

    /* The other components have had more steps too, so the smaller mixture gets as many. */
    refit smaller = {};
    const smx_status status = run_refit(context, dataset, model, &smaller, error);
    const double row_count = larger->engine->moments->counts[model->components];
    *is_better = status == SMX_OK && score < smaller.candidate.criteria[criterion] &&
                 larger->engine->log_confidence - smaller.engine->log_confidence >
                     SMX_TUNABLES.min_rare_log_confidence * row_count;
    smx_engine_free(smaller.engine);
    return status;
}

static size_t get_max_components(const smx_options *options, const smx_dataset *dataset,
                                 const smx_model *model)
{
    const size_t grouped_count = model->components - smx_count_gaussian_classes(model);
    const size_t limit =
        options->clusters.most ? options->clusters.most + grouped_count : SMX_MOST_CLUSTERS;
    return smx_min(smx_min(limit, options->components.most ? dataset->components.most : SIZE_MAX),
                   model->components + SMX_TUNABLES.exhaustive_cluster_count);
}

smx_status smx_add_rare_clusters(const smx_context *context, const smx_dataset *dataset,
                                 smx_solution *solution, smx_error *error)
{
    const size_t max_components =
        get_max_components(&context->config->options, dataset, solution->model);
    if (!smx_is_enabled(context->config, SMX_RARE_CLUSTERS) || dataset->class_count > 0 ||
        dataset->sampled_row_count == dataset->row_count ||
        solution->model->components >= max_components || solution->reached_limit)
        return SMX_OK;
    refit current = {};
    smx_status status = run_refit(context, dataset, solution->model, &current, error);
    for (bool is_better = true;
         status == SMX_OK && is_better && current.engine->model->components < max_components;) {
        smx_pool pool = {};
        refit larger = {};
        is_better = false;
        status = smx_ignore_degeneracy(
            try_insertion(&pool, context, dataset, &current, &larger, &is_better, error));
        smx_pool_free(&pool);
        smx_engine_free(is_better ? current.engine : larger.engine);
        current = is_better ? larger : current;
    }
    if (status == SMX_OK) {
        const smx_model *model = current.engine->model;
        solution->model = smx_mixture_clone(context->pool, model, model->family);
        status = SMX_POOL_STATUS(context->pool, error);
    }
    smx_engine_free(current.engine);
    return smx_ignore_degeneracy(status);
}
