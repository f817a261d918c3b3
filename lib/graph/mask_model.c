#include "graph/mask_model.h"

#include "ensemble/risk.h"
#include "select/init/kmeans.h"

/* Limits on the components together, which bound the cost of predicting a row. */
constexpr size_t MAX_COMPONENTS = 100;
constexpr size_t MAX_COVARIANCE_ENTRIES = 200000;

/* A component needs this many rows for each feature, and for this many features more. */
constexpr size_t ROWS_PER_FEATURE = 4;
constexpr size_t EXTRA_FEATURES = 2;

/* The mask fixes the classes, so later steps only polish the components within them. */
constexpr size_t MASKED_STEPS = 3;

/* Per row. Where the final run has no mask, it must end before the classes drift from it. */
constexpr double FINAL_TOLERANCE = 0.3;

/* The bisection on the log of the inverse temperature. */
constexpr size_t CALIBRATION_ROWS = 500;
constexpr size_t CALIBRATION_STEPS = 8;
constexpr double MIN_LOG_INVERSE_TEMPERATURE = -7;

/* Fits `sizes[c]` components to class c, and keeps them if their AIC is below `*min_criterion`. */
static smx_status try_sizes(smx_pool *pool, const smx_context *context, const smx_dataset *dataset,
                            const smx_kmeans_request *request, double *min_criterion,
                            smx_solution *solution, smx_error *error)
{
    smx_model *initial;
    SMX_TRY(smx_run_kmeans(pool, context, dataset, request, &initial, error));
    const bool is_affordable = smx_count_parameters(dataset, SMX_FULL, initial->components,
                                                    false) <= SMX_TUNABLES.max_parameters;
    smx_em_config em =
        smx_make_default_config(context->config, dataset, is_affordable ? SMX_FULL : SMX_DIAG);
    em.shrinkage.pooling += (double)initial->features;
    em.thread_count = dataset->thread_count;
    em.accelerate = false;
    const smx_em_run run = {.rows = request->rows,
                            .initial = initial,
                            .config = &em,
                            .steps = MASKED_STEPS,
                            .tolerance = SMX_TUNABLES.coarse_tolerance};
    smx_engine *engine = nullptr;
    const smx_status status = smx_run_em(context, dataset, &run, &engine, error);
    if (status == SMX_OK) {
        const double criterion = smx_compute_criterion(
            dataset, SMX_AIC, engine->step.log_likelihood,
            smx_count_parameters(dataset, em.family, initial->components, false), 0);
        if (criterion < *min_criterion) {
            *min_criterion = criterion;
            solution->model = smx_mixture_clone(context->pool, engine->model, em.family);
            solution->em = em;
        }
    }
    smx_engine_free(engine);
    SMX_TRY(status);
    return SMX_POOL_STATUS(context->pool, error);
}

static smx_status fit_model(smx_pool *pool, const smx_context *context, const smx_dataset *dataset,
                            const smx_row_graph *graph, const smx_rows *masked,
                            smx_solution *solution, smx_error *error)
{
    const size_t class_count = masked->mask.class_count, n = masked->local.count;
    const size_t d = smx_max(smx_count_gaussian_features(dataset), 1);
    size_t *sizes = SMX_ALLOCATE(pool, size_t, class_count);
    size_t *row_counts = SMX_ALLOCATE(pool, size_t, class_count);
    const smx_points points =
        smx_standardise_rows(pool, masked, dataset->units->means, graph->scales);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < n; i++)
        if ((size_t)masked->local.labels[i] < class_count)
            row_counts[masked->local.labels[i]]++;
    for (size_t c = 0; c < class_count; c++)
        sizes[c] = 1;
    smx_kmeans_request request = {&points, masked, sizes, context->config->options.seed, 1};
    double min_criterion = INFINITY;
    SMX_TRY(try_sizes(pool, context, dataset, &request, &min_criterion, solution, error));

    const size_t max_count = smx_min(MAX_COMPONENTS, MAX_COVARIANCE_ENTRIES / (d * d));
    const size_t component_rows =
        smx_max(ROWS_PER_FEATURE * (d + EXTRA_FEATURES), n / smx_max(max_count, 1));
    bool has_several = false;
    for (size_t c = 0; c < class_count; c++) {
        sizes[c] = smx_max(row_counts[c] / smx_max(component_rows, 1), 1);
        has_several |= sizes[c] > 1;
    }
    request.steps = MASKED_STEPS;
    return has_several ? smx_ignore_degeneracy(try_sizes(pool, context, dataset, &request,
                                                         &min_criterion, solution, error))
                       : SMX_OK;
}

smx_status smx_fit_mask_model(const smx_context *context, const smx_dataset *dataset,
                              const smx_row_graph *graph, const smx_rows *masked,
                              smx_solution *solution, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = fit_model(&pool, context, dataset, graph, masked, solution, error);
    smx_pool_free(&pool);
    solution->tolerance = FINAL_TOLERANCE;
    return status;
}

smx_status smx_calibrate_mask_model(smx_pool *pool, const smx_rows *rows, double error_rate,
                                    smx_solution *solution, smx_error *error)
{
    smx_rows thinned = *rows;
    const size_t count = thinned.local.count = smx_min(rows->local.count, CALIBRATION_ROWS);
    thinned.local.stride *= rows->local.count / count;
    smx_model model = *solution->model;
    double *probabilities = SMX_ALLOCATE(pool, double, count);
    double *shares = SMX_ALLOCATE(pool, double, model.classes);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    /* The export tempers the class weights toward these. Untempered, they would outvote the
     * flattened likelihoods, and small classes would lose their rows. */
    for (size_t c = 0; c < model.classes; c++)
        shares[c] = 1 / (double)model.classes;
    model.classifier = (smx_classifier){.members = 1, .shares = shares};
    double lower = MIN_LOG_INVERSE_TEMPERATURE, upper = 0;
    for (size_t step = 0; step < CALIBRATION_STEPS; step++) {
        const double middle = (lower + upper) / 2;
        model.classifier.exponents[0] = exp(middle);
        SMX_TRY(smx_predict_rows(&model, &thinned, 0,
                                 &(smx_predictions){.probabilities = probabilities}, error));
        if (smx_sum(probabilities, count) < (1 - error_rate) * (double)count)
            lower = middle;
        else
            upper = middle;
    }
    solution->ensemble.classifier = model.classifier;
    return SMX_OK;
}

smx_status smx_measure_mask_risks(const smx_context *context, const smx_rows *masked,
                                  const smx_mask_error *estimate, smx_solution *solution,
                                  smx_error *error)
{
    const smx_folds *folds = &estimate->folds;
    const size_t n = masked->local.count;
    if (folds->count == 0)
        return SMX_OK;
    smx_pool pool = {};
    smx_out_of_fold predictions = smx_create_out_of_fold(&pool, folds);
    smx_rows rows = *masked;
    int *labels = SMX_ALLOCATE(&pool, int, n);
    rows.local.labels = labels;
    const smx_em_run run = {&rows, solution->model, &solution->em, .steps = 1};
    smx_status status = SMX_POOL_STATUS(&pool, error);
    for (size_t fold = 0; status == SMX_OK && fold < folds->count; fold++) {
        const uint32_t *classes = estimate->fold_classes + fold * n;
        for (size_t i = 0; i < n; i++)
            labels[i] = classes[i] < folds->class_count ? (int)classes[i] : SMX_UNLABELLED;
        smx_engine *engine = nullptr;
        status = smx_run_em(context, folds->dataset, &run, &engine, error);
        if (status == SMX_OK)
            status =
                smx_predict_fold(folds, fold, engine->model, &engine->density, &predictions, error);
        smx_engine_free(engine);
    }
    if (status == SMX_OK)
        status = smx_measure_risks(context->pool, folds, &(const smx_out_of_fold *){&predictions},
                                   &solution->ensemble, error);
    smx_pool_free(&pool);
    return smx_ignore_degeneracy(status);
}
