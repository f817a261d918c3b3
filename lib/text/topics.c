/* Clusters of documents. An information criterion would charge a parameter for every term and so
 * find one cluster; held-out likelihood accounts for the smoothing. */
#include "text/settings.h"
#include "text/text.h"

static const smx_text_setting SEARCH = {.unlabelled_weight = 1, .smoothing = 0.1, .step_count = 20};
constexpr size_t FINAL_STEPS = 20;
constexpr size_t MAX_STARTS = 10;
/* Starts are added until they have read this many non-zero cells in each step. */
constexpr size_t START_CELLS = 2000000;
/* The number of clusters grows by this fraction, until it twice fails to improve. */
constexpr double GROWTH = 0.4;
/* An improvement is a gain of this much log-likelihood for each held-out document. */
constexpr double MIN_GAIN = 0.01;
/* Below this geometric mean of the rows' largest responsibilities, clusters have not separated. */
constexpr double MIN_CONFIDENCE = 0.7;

/* The caller frees `*engine`, even after a failure. */
static smx_status run_start(const smx_context *context, const smx_dataset *dataset,
                            const smx_rows *rows, size_t cluster_count, size_t start,
                            smx_engine **engine, smx_error *error)
{
    smx_pool pool = {};
    const smx_em_config em = smx_make_text_config(context->config, dataset, SEARCH);
    const smx_em_run run = {.rows = rows,
                            .initial = smx_create_text_model(&pool, context->config, dataset,
                                                             cluster_count, cluster_count, start),
                            .config = &em,
                            .steps = SEARCH.step_count};
    context->monitor->planned_count++;
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = smx_run_em(context, dataset, &run, engine, error);
    smx_pool_free(&pool);
    smx_report_progress(context, 0);
    return status;
}

smx_status smx_test_topic_separation(const smx_context *context, const smx_dataset *dataset,
                                     bool *is_separated, smx_error *error)
{
    const size_t count = smx_max(context->config->options.clusters.least, 2);
    smx_engine *engine = nullptr;
    const smx_status status =
        run_start(context, dataset, &dataset->sample.rows, count, 0, &engine, error);
    *is_separated = status == SMX_OK &&
                    engine->log_confidence > log(MIN_CONFIDENCE) * smx_get_total_weight(dataset);
    smx_engine_free(engine);
    return status;
}

/* Fits one random start to `training`, and scores it on `test`. If its log-likelihood is above
 * `*score`, it replaces that and, unless NULL, `fitted`. */
static smx_status try_start(const smx_context *context, const smx_dataset *dataset,
                            const smx_rows *training, const smx_rows *test, size_t cluster_count,
                            size_t start, double *score, smx_model *fitted, smx_error *error)
{
    smx_engine *engine = nullptr;
    smx_status status = run_start(context, dataset, training, cluster_count, start, &engine, error);
    double log_likelihood = -INFINITY;
    if (status == SMX_OK)
        status = smx_compute_log_likelihood(test, engine->model, 1, dataset->thread_count,
                                            &log_likelihood, error);
    if (status == SMX_OK && log_likelihood > *score) {
        *score = log_likelihood;
        if (fitted)
            smx_mixture_copy(fitted, engine->model);
    }
    smx_engine_free(engine);
    return status;
}

static size_t count_starts(const smx_context *context, const smx_dataset *dataset)
{
    const smx_sparse *documents = dataset->rows.local.documents;
    const size_t requested = context->config->options.starts;
    return requested
               ? requested
               : smx_min(1 + START_CELLS / documents->starts[documents->row_count], MAX_STARTS);
}

static smx_status choose_cluster_count(const smx_context *context, const smx_dataset *dataset,
                                       size_t *best_count, smx_error *error)
{
    const smx_range range = context->config->options.clusters;
    const smx_batch *batch = &dataset->sample.rows.local;
    const size_t max_count =
        smx_min(range.most ? range.most : SMX_MOST_CLUSTERS, dataset->row_count / 2);
    *best_count = smx_max(range.least, 1);
    if (max_count <= *best_count || batch->count < SMX_TUNABLES.fold_count)
        return SMX_OK;
    double *weights = SMX_ALLOCATE(context->pool, double, 2 * batch->count);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    smx_rows training = dataset->sample.rows, test = training;
    training.local.weights = weights;
    test.local.weights = weights + batch->count;
    for (size_t i = 0; i < batch->count; i++)
        weights[i % SMX_TUNABLES.fold_count ? i : batch->count + i] = smx_get_weight(batch, i);
    double best_score = -INFINITY;
    for (size_t count = *best_count, failure_count = 0; count <= max_count && failure_count < 2;
         count += smx_max((size_t)(GROWTH * (double)count), 1)) {
        double score = -INFINITY;
        for (size_t start = 0; start <= count_starts(context, dataset) / 4; start++)
            SMX_TRY(try_start(context, dataset, &training, &test, count, start, &score, nullptr,
                              error));
        failure_count++;
        if (score > best_score + MIN_GAIN * smx_sum(test.local.weights, batch->count)) {
            best_score = score;
            *best_count = count;
            failure_count = 0;
        }
    }
    return SMX_OK;
}

smx_status smx_select_topics(const smx_context *context, const smx_dataset *dataset,
                             smx_solution *solution, smx_error *error)
{
    const smx_rows *rows = &dataset->sample.rows;
    size_t count;
    SMX_TRY(choose_cluster_count(context, dataset, &count, error));
    smx_model *model =
        smx_create_text_model(context->pool, context->config, dataset, count, count, 0);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    double best_score = -INFINITY;
    for (size_t start = 0; start < count_starts(context, dataset); start++)
        SMX_TRY(try_start(context, dataset, rows, rows, count, start, &best_score, model, error));
    solution->model = model;
    solution->em = smx_make_text_config(context->config, dataset,
                                        (smx_text_setting){1, SEARCH.smoothing, FINAL_STEPS});
    return SMX_OK;
}
