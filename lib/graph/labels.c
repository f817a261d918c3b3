/* A few labels are weak evidence, and one for each class is none. So the unlabelled rows count
 * too: by whether they lie in shapes, and by where each model's boundaries run. */
#include "ensemble/calibrate.h"
#include "ensemble/risk.h"
#include "graph/overcomplete.h"
#include "graph/shapes.h"
#include "graph/spreading.h"
#include "graph/stages.h"

/* Where no label can be held out, a cut that is this many times lower replaces the test for shapes.
 */
constexpr double MIN_CUT_RATIO = 3;

typedef struct comparison {
    const smx_context *context;
    const smx_dataset *dataset;
    smx_pool pool;
    smx_rows rows;
    smx_component_graph graph;
    smx_folds folds;
    smx_out_of_fold predictions;
    smx_engine *baseline;
} comparison;

static smx_status predict_fold(comparison *state, smx_pool *pool, size_t fold, smx_error *error)
{
    const smx_rows *rows = &state->folds.folds[fold].training;
    smx_model *model;
    smx_estep estep;
    SMX_TRY(smx_spread_labels(pool, &state->graph, rows, state->dataset->sample.labelled_row_count,
                              state->dataset->row_weight, &model, nullptr, error));
    SMX_TRY(smx_begin_unmasked_estep(pool, rows, model, &estep, error));
    return smx_predict_fold(&state->folds, fold, model, estep.density, &state->predictions, error);
}

static smx_status learn_spreading(void *state, size_t fold, size_t, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = predict_fold(state, &pool, fold, error);
    smx_pool_free(&pool);
    return status;
}

static smx_status score_spreading(comparison *state, smx_error *error)
{
    const size_t count =
        smx_min(smx_count_testable_rows(&state->dataset->sample), SMX_TUNABLES.fold_count);
    SMX_TRY(smx_create_folds(&state->pool, state->context->config, state->dataset, count, nullptr,
                             &state->folds, error));
    state->predictions = smx_create_out_of_fold(&state->pool, &state->folds);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(smx_cross_validate(state->dataset, 0, count, learn_spreading, state, error));
    smx_score_folds(&state->folds, count, &state->predictions);
    return isfinite(state->predictions.brier.total) ? SMX_OK : SMX_DEGENERATE;
}

smx_status smx_fit_solution_to_sample(const smx_context *context, const smx_dataset *dataset,
                                      const smx_solution *solution, smx_engine **engine,
                                      smx_error *error)
{
    smx_em_config em = solution->em;
    em.thread_count = dataset->thread_count;
    const smx_em_run run = {.rows = &dataset->sample.rows,
                            .initial = solution->model,
                            .config = &em,
                            .steps = SMX_TUNABLES.validation_steps,
                            .tolerance = SMX_OVERCOMPLETE_TOLERANCE};
    return smx_run_em(context, dataset, &run, engine, error);
}

/* Twice the log of how many times cleaner the spread model's cut is, which counts as that many
 * mistaken labels. It is −∞ unless the classes are shapes and the cut is cleaner. */
static smx_status compute_cut_evidence(comparison *state, const smx_solution *solution,
                                       const smx_model *spread, const size_t *classes,
                                       double *evidence, smx_error *error)
{
    const smx_dataset *dataset = state->dataset;
    bool are_shapes;
    *evidence = -INFINITY;
    SMX_TRY(smx_are_shapes(dataset, &state->graph, classes, &are_shapes, error));
    if (!are_shapes && solution->error_sample_size > 0)
        return SMX_OK;
    SMX_TRY(smx_fit_solution_to_sample(state->context, dataset, solution, &state->baseline, error));
    double candidate, baseline;
    SMX_TRY(smx_compute_normalised_cut(&state->graph, spread, &candidate, error));
    SMX_TRY(smx_compute_normalised_cut(&state->graph, state->baseline->model, &baseline, error));
    *evidence = candidate * (are_shapes ? 1 : MIN_CUT_RATIO) < baseline
                    ? 2 * log(baseline / candidate)
                    : -INFINITY;
    return SMX_OK;
}

static smx_status compare_with_solution(comparison *state, smx_solution *solution, smx_error *error)
{
    const smx_dataset *dataset = state->dataset;
    const smx_model *overcomplete;
    SMX_TRY(
        smx_draw_graph_rows(&state->pool, state->context->config, dataset, &state->rows, error));
    SMX_TRY(smx_fit_overcomplete_mixture(&state->pool, state->context, dataset, &state->rows,
                                         &overcomplete, error));
    if (!overcomplete || overcomplete->components < dataset->class_count)
        return SMX_OK;
    SMX_TRY(smx_build_component_graph(&state->pool, dataset, &state->rows, overcomplete,
                                      &state->graph, error));
    smx_model *spread;
    double evidence;
    size_t *classes = SMX_ALLOCATE(&state->pool, size_t, overcomplete->components);
    SMX_TRY(smx_spread_labels(&state->pool, &state->graph, &dataset->sample.rows,
                              dataset->sample.labelled_row_count, dataset->row_weight, &spread,
                              classes, error));
    SMX_TRY(compute_cut_evidence(state, solution, spread, classes, &evidence, error));
    if (solution->error_sample_size > 0)
        SMX_TRY(score_spreading(state, error));

    const double candidate = state->predictions.error * state->folds.effective_size;
    const double baseline = solution->labelled_error * state->folds.effective_size;
    if (candidate - baseline >
        fmax(evidence, -SMX_TUNABLES.significant_z * sqrt(candidate + baseline + 1)))
        return SMX_OK;
    const smx_classifier *planned = &solution->ensemble.classifier;
    smx_classifier classifier = {.members = planned->members > 0,
                                 .shares = smx_compute_label_priors(state->context->pool, dataset),
                                 .exponents = {planned->exponents[0]}};
    if (solution->error_sample_size > 0) {
        classifier.exponents[0] =
            smx_calibrate_single(&state->folds, &state->predictions, true).inverse_temperatures[0];
        solution->error = solution->log.error_with_unlabelled = state->predictions.error;
        solution->error_sample_size = state->folds.effective_size;
    }
    solution->ensemble = (smx_ensemble_plan){.classifier = classifier};
    if (solution->error_sample_size > 0)
        SMX_TRY(smx_measure_risks(state->context->pool, &state->folds,
                                  &(const smx_out_of_fold *){&state->predictions},
                                  &solution->ensemble, error));
    solution->log.averaged_count = 1;
    return smx_adopt_grouped_model(state->context, dataset, spread, solution, error);
}

/* Spreading chooses the components and uses every unlabelled row, so no option may set those. */
smx_status smx_propagate_labels(const smx_context *context, const smx_dataset *dataset,
                                smx_solution *solution, smx_error *error)
{
    const smx_options *options = &context->config->options;
    if (!smx_allows_shapes(context->config, dataset) || dataset->class_count < 2 ||
        dataset->unlabelled_row_count == 0 || options->per_class > 0 ||
        options->unlabelled_weight != SMX_CHOOSE_WEIGHT)
        return SMX_OK;
    comparison state = {.context = context, .dataset = dataset};
    const smx_status status = compare_with_solution(&state, solution, error);
    smx_engine_free(state.baseline);
    smx_pool_free(&state.pool);
    return smx_ignore_degeneracy(status);
}
