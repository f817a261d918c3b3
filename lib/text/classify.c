/* EM on documents first improves a classifier and later, if classes are not topics, drifts from the
 * labels. So the number of steps is cross-validated, along with the other settings. */
#include "ensemble/calibrate.h"
#include "ensemble/risk.h"
#include "text/refine.h"
#include "text/settings.h"
#include "text/text.h"

#include <string.h>

constexpr double SMOOTHING = 0.1;
/* The labelled rows need several steps only with soft labels, or several components in a class. */
constexpr size_t SUPERVISED_STEPS = 8;
constexpr size_t REFINEMENT_STEPS = 16;
/* Refinement ignores the unlabelled rows, so it is tried only up to this many for each label. */
constexpr double MAX_UNLABELLED_RATIO = 10;
/* Another candidate replaces the default only if it makes the labels e³ ≈ 20 times as likely. */
constexpr double MIN_LOSS_REDUCTION = 3;

/* The first two use only the labelled rows. A candidate that differs from the one before it only by
 * more steps continues its run. */
enum {
    SUPERVISED,
    REFINED,
    FIRST_SEMI_SUPERVISED
};
static const smx_text_setting SETTINGS[] = {{0, SMOOTHING, SUPERVISED_STEPS},
                                            {0, SMOOTHING, SUPERVISED_STEPS},
                                            {0.03, SMOOTHING / 4, 2},
                                            {0.2, SMOOTHING, 1},
                                            {0.2, SMOOTHING, 2},
                                            {0.2, SMOOTHING, 4},
                                            {0.2, SMOOTHING, 8},
                                            {0.2, SMOOTHING, 16}};
constexpr size_t CANDIDATE_COUNT = sizeof SETTINGS / sizeof *SETTINGS;

typedef struct search_state {
    const smx_context *context;
    const smx_dataset *dataset;
    const smx_model *initial;
    smx_text_setting settings[CANDIDATE_COUNT];
    size_t end; /* the candidates from this index on are not tried */
    bool tries_refinement;
    smx_folds folds;
    smx_out_of_fold predictions[CANDIDATE_COUNT];
    smx_calibration calibrations[CANDIDATE_COUNT];
} search_state;

static smx_status run_setting(const search_state *state, const smx_rows *rows,
                              const smx_model *initial, smx_text_setting setting,
                              smx_engine **engine, smx_error *error)
{
    const smx_em_config em = smx_make_text_config(state->context->config, state->dataset, setting);
    if (*engine)
        SMX_TRY(smx_engine_restart(*engine, initial, &em, error));
    const smx_em_run run = {.rows = rows,
                            .initial = *engine ? nullptr : initial,
                            .config = *engine ? nullptr : &em,
                            .steps = setting.step_count};
    return smx_run_em(state->context, state->dataset, &run, engine, error);
}

static smx_status fit_labelled_rows(const search_state *state, const smx_rows *rows,
                                    smx_engine **engine, smx_error *error)
{
    smx_text_setting setting = state->settings[SUPERVISED];
    if (state->initial->components == state->initial->classes && !state->dataset->soft_row_count)
        setting.step_count = 1;
    return run_setting(state, rows, state->initial, setting, engine, error);
}

static smx_status refine_model(smx_pool *pool, const smx_engine *engine, smx_term_refiner *refiner,
                               smx_error *error)
{
    SMX_TRY(smx_term_refiner_start(pool, engine, refiner, error));
    return smx_term_refiner_run(refiner, REFINEMENT_STEPS, error);
}

static smx_status predict_candidates(search_state *state, size_t fold, smx_pool *pool,
                                     smx_engine **engine, smx_error *error)
{
    const smx_folds *folds = &state->folds;
    const smx_rows *rows = &folds->folds[fold].training;
    SMX_TRY(fit_labelled_rows(state, rows, engine, error));
    SMX_TRY(smx_predict_fold(folds, fold, (*engine)->model, &(*engine)->density,
                             &state->predictions[SUPERVISED], error));
    if (state->tries_refinement) {
        smx_term_refiner refiner;
        SMX_TRY(refine_model(pool, *engine, &refiner, error));
        SMX_TRY(smx_predict_fold(folds, fold, refiner.model, &refiner.density,
                                 &state->predictions[REFINED], error));
    }
    const smx_model *supervised = smx_mixture_clone(pool, (*engine)->model, SMX_EII);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t c = FIRST_SEMI_SUPERVISED; c < state->end; c++) {
        const smx_text_setting setting = state->settings[c], previous = state->settings[c - 1];
        if (setting.unlabelled_weight == previous.unlabelled_weight &&
            setting.smoothing == previous.smoothing)
            SMX_TRY(smx_run_em(state->context, state->dataset,
                               &(smx_em_run){.steps = setting.step_count - previous.step_count},
                               engine, error));
        else
            SMX_TRY(run_setting(state, rows, supervised, setting, engine, error));
        SMX_TRY(smx_predict_fold(folds, fold, (*engine)->model, &(*engine)->density,
                                 &state->predictions[c], error));
    }
    return SMX_OK;
}

static smx_status learn_fold(void *argument, size_t fold, size_t thread, smx_error *error)
{
    search_state *state = argument;
    smx_pool pool = {};
    smx_engine *engine = nullptr;
    const smx_status status = predict_candidates(state, fold, &pool, &engine, error);
    smx_engine_free(engine);
    smx_pool_free(&pool);
    smx_report_progress(state->context, thread);
    return status;
}

static smx_status score_candidates(search_state *state, size_t fold_count, smx_error *error)
{
    const smx_context *context = state->context;
    smx_folds *folds = &state->folds;
    SMX_TRY(smx_create_folds(context->pool, context->config, state->dataset, fold_count, nullptr,
                             folds, error));
    for (size_t fold = 0; fold < folds->count; fold++)
        folds->folds[fold].held_out.documents = state->dataset->rows.local.documents;
    for (size_t c = 0; c < state->end; c++)
        state->predictions[c] = smx_create_out_of_fold(context->pool, folds);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    context->monitor->planned_count += folds->count;
    SMX_TRY(smx_cross_validate(state->dataset, 0, folds->count, learn_fold, state, error));
    for (size_t c = 0; c < state->end; c++) {
        state->calibrations[c].loss = INFINITY;
        if (!memchr(state->predictions[c].is_predicted, false, folds->count))
            state->calibrations[c] = smx_calibrate_single(folds, &state->predictions[c], false);
    }
    return SMX_OK;
}

static size_t find_best_candidate(const search_state *state, size_t first, size_t end)
{
    size_t best = first;
    for (size_t c = first; c < end; c++)
        best = state->calibrations[c].loss < state->calibrations[best].loss ? c : best;
    return best;
}

/* Returns the index of the candidate. An unlabelled weight that the caller gave is always used. */
static size_t choose_candidate(const search_state *state, size_t default_index,
                               smx_solution *solution)
{
    const smx_calibration *calibrations = state->calibrations;
    const bool has_unlabelled = state->end > FIRST_SEMI_SUPERVISED;
    const bool is_weight_given = state->context->config->options.unlabelled_weight > 0;
    size_t chosen = find_best_candidate(
        state, has_unlabelled && is_weight_given ? FIRST_SEMI_SUPERVISED : 0, state->end);
    if (!(calibrations[chosen].loss < calibrations[default_index].loss - MIN_LOSS_REDUCTION))
        chosen = default_index;
    if (isinf(calibrations[chosen].loss))
        return chosen;
    solution->ensemble.classifier.exponents[0] = calibrations[chosen].inverse_temperatures[0];
    solution->error = calibrations[chosen].error;
    solution->error_sample_size = state->folds.effective_size;
    solution->log.averaged_count = 1;
    solution->log.error_without_unlabelled =
        calibrations[find_best_candidate(state, 0, FIRST_SEMI_SUPERVISED)].error;
    if (has_unlabelled)
        solution->log.error_with_unlabelled =
            calibrations[chosen >= FIRST_SEMI_SUPERVISED
                             ? chosen
                             : find_best_candidate(state, FIRST_SEMI_SUPERVISED, state->end)]
                .error;
    return chosen;
}

static smx_status plan_final_run(const search_state *state, size_t chosen, smx_engine **engine,
                                 smx_solution *solution, smx_error *error)
{
    const smx_context *context = state->context;
    const smx_dataset *dataset = state->dataset;
    const smx_options *options = &context->config->options;
    SMX_TRY(fit_labelled_rows(state, &dataset->sample.rows, engine, error));
    smx_classifier *classifier = &solution->ensemble.classifier;
    if (chosen == REFINED) {
        smx_term_refiner refiner;
        SMX_TRY(refine_model(context->pool, *engine, &refiner, error));
        classifier->mixtures[0] = refiner.model;
    }
    classifier->members = !options->plain && !options->uncalibrated && dataset->class_count > 1;
    classifier->shares = smx_compute_label_priors(context->pool, dataset);
    solution->model = smx_mixture_clone(context->pool, (*engine)->model, SMX_EII);
    solution->em = smx_make_text_config(context->config, dataset, state->settings[chosen]);
    return SMX_POOL_STATUS(context->pool, error);
}

static void list_candidates(const smx_config *config, search_state *state)
{
    const smx_dataset *dataset = state->dataset;
    const double weight = config->options.unlabelled_weight;
    for (size_t c = 0; c < CANDIDATE_COUNT; c++) {
        state->settings[c] = SETTINGS[c];
        if (c >= FIRST_SEMI_SUPERVISED && (weight != SMX_CHOOSE_WEIGHT || config->options.plain))
            state->settings[c].unlabelled_weight = weight == SMX_CHOOSE_WEIGHT ? 1 : weight;
    }
    state->end =
        dataset->unlabelled_row_count > 0 && weight != 0 ? CANDIDATE_COUNT : FIRST_SEMI_SUPERVISED;
    state->tries_refinement =
        smx_is_enabled(config, SMX_REFINEMENT) &&
        (state->end == FIRST_SEMI_SUPERVISED ||
         dataset->unlabelled_weight <= MAX_UNLABELLED_RATIO * dataset->labelled_weight);
}

smx_status smx_select_document_classifier(const smx_context *context, const smx_dataset *dataset,
                                          smx_solution *solution, smx_error *error)
{
    const smx_config *config = context->config;
    const size_t class_count = dataset->class_count;
    search_state state = {
        .context = context,
        .dataset = dataset,
        .initial = smx_create_text_model(context->pool, config, dataset, class_count,
                                         class_count * smx_max(config->options.per_class, 1), 0)};
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    list_candidates(config, &state);
    size_t chosen = state.end == CANDIDATE_COUNT ? CANDIDATE_COUNT - 1 : SUPERVISED;
    solution->ensemble.classifier.exponents[0] = smx_get_default_inverse_temperature(1);
    const size_t testable_count = smx_count_testable_rows(&dataset->sample);
    if (!config->options.plain && class_count > 1 && testable_count >= SMX_TUNABLES.fold_count) {
        SMX_TRY(score_candidates(
            &state,
            testable_count >= SMX_TUNABLES.min_two_fold_labels ? 2 : SMX_TUNABLES.fold_count,
            error));
        chosen = choose_candidate(&state, chosen, solution);
    }
    smx_engine *engine = nullptr;
    const smx_status status = plan_final_run(&state, chosen, &engine, solution, error);
    smx_engine_free(engine);
    if (status != SMX_OK || solution->error_sample_size == 0)
        return status;
    const smx_out_of_fold *const member = &state.predictions[chosen];
    return smx_measure_risks(context->pool, &state.folds, &member, &solution->ensemble, error);
}
