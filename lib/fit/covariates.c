/* A latent class regression. The items alone are preprocessed, and their rows then get the
 * covariates as em/logit.h describes. The exported model has every column as an input. A covariate
 * has the same distribution in all components, so that it acts only through the logit. */
#include "base/threads.h"
#include "em/logit.h"
#include "encode/encoding.h"
#include "fit/export.h"
#include "infer/latent.h"
#include "model/logit.h"
#include "preprocess/preprocess.h"
#include "select/compare.h"

#include <semimix/inference.h>
#include <stdlib.h>
#include <string.h>

/* Each M-step inverts a matrix of (terms × classes)² entries. */
constexpr size_t MAX_TERMS = 100;

typedef struct regression {
    smx_pool pool;
    smx_config config;
    smx_monitor monitor;
    smx_context context;
    const bool *is_covariate;

    /* The rows that have a positive weight and every covariate. */
    gsl_matrix x;
    smx_data complete;
    smx_model *marginals; /* one component, with every column */

    smx_logit logit;
    double *centres; /* of each term, which is standardised for the fit */
    double *scales;
    gsl_matrix item_cells;
    smx_dataset items;
    smx_batch patterns;
    smx_solution solution;
} regression;

static smx_status copy_complete_rows(void *argument, const smx_batch *batch, size_t, smx_error *)
{
    regression *state = argument;
    const size_t d = state->x.size2;
    for (size_t i = 0; i < batch->count; i++) {
        const double *row = batch->x + i * batch->stride;
        bool is_complete = smx_get_weight(batch, i) != 0;
        for (size_t j = 0; j < d; j++)
            is_complete &= !state->is_covariate[j] || !isnan(row[j]);
        if (!is_complete)
            continue;
        ((double *)state->complete.weights)[state->x.size1] = smx_get_weight(batch, i);
        memcpy(state->x.data + state->x.size1++ * d, row, d * sizeof *row);
    }
    return SMX_OK;
}

/* Fitting the marginals also checks the cells, and refuses a constant covariate by name. */
static smx_status read_rows(regression *state, const smx_data *data, smx_error *error)
{
    smx_rows rows;
    SMX_TRY(smx_rows_view(&state->pool, data, &rows, error));
    const size_t n = rows.local.count, d = rows.feature_count;
    state->x =
        (gsl_matrix){0, d, d, .data = SMX_ALLOCATE(&state->pool, double, smx_multiply_sizes(n, d))};
    state->complete = (smx_data){.x = &state->x,
                                 .weights = SMX_ALLOCATE(&state->pool, double, n),
                                 .feature_names = data->feature_names,
                                 .levels = data->levels};
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(smx_rows_visit(&rows, 0, n, copy_complete_rows, state, error));
    if (state->x.size1 == 0)
        return SMX_FAIL(error, SMX_BAD_DATA, "none of the %zu rows has every covariate", n);
    smx_options options = smx_default_options();
    options.plain = true;
    options.families = SMX_FAMILY(SMX_DIAG);
    options.clusters = (smx_range){1, 1};
    options.threads = state->config.options.threads;
    return smx_fit(&state->complete, &options, &state->marginals, nullptr, error);
}

/* A category has a term for each level that occurs, except the first, which is the reference. */
static smx_status list_terms(regression *state, smx_error *error)
{
    const smx_model *marginals = state->marginals;
    smx_logit *logit = &state->logit;
    logit->terms = SMX_ALLOCATE(&state->pool, smx_logit_term, MAX_TERMS);
    state->centres = SMX_ALLOCATE(&state->pool, double, MAX_TERMS);
    state->scales = SMX_ALLOCATE(&state->pool, double, MAX_TERMS);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    for (size_t j = 0; j < marginals->inputs; j++) {
        const size_t level_count = marginals->input_levels[j].count, first = logit->term_count;
        for (size_t l = 0, seen_count = 0; state->is_covariate[j] && l < smx_max(level_count, 1);
             l++) {
            double mean = smx_input_share(marginals, 0, j, l), deviation = sqrt(mean * (1 - mean));
            if (level_count == 0)
                smx_input_moments(marginals, 0, j, &mean, &deviation);
            else if (mean == 0 || seen_count++ == 0)
                continue;
            if (logit->term_count == MAX_TERMS)
                return SMX_FAIL(error, SMX_BAD_DATA,
                                "the covariates have more than %zu numbers and levels", MAX_TERMS);
            state->centres[logit->term_count] = mean;
            state->scales[logit->term_count] = deviation;
            logit->terms[logit->term_count++] =
                (smx_logit_term){j, level_count > 0 ? l : SMX_NO_LEVEL};
        }
        if (state->is_covariate[j] && logit->term_count == first)
            return SMX_FAIL(error, SMX_BAD_DATA, "the covariate '%s' is constant",
                            marginals->input_names[j]);
    }
    return SMX_OK;
}

static smx_status preprocess_items(regression *state, smx_error *error)
{
    const smx_model *marginals = state->marginals;
    const size_t n = state->x.size1, d = state->x.size2;
    const char **names = SMX_ALLOCATE(&state->pool, const char *, d);
    smx_levels *levels = SMX_ALLOCATE(&state->pool, smx_levels, d);
    gsl_matrix *cells = &state->item_cells;
    *cells = (gsl_matrix){n, 0, d, .data = SMX_ALLOCATE(&state->pool, double, n *d)};
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    for (size_t j = 0; j < d; j++) {
        if (state->is_covariate[j])
            continue;
        for (size_t i = 0; i < n; i++)
            cells->data[i * d + cells->size2] = state->x.data[i * d + j];
        names[cells->size2] = marginals->input_names[j];
        levels[cells->size2++] = marginals->input_levels[j];
    }
    if (cells->size2 == 0 || cells->size2 == d)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "%zu of the %zu columns are covariates; expected some but not all",
                        d - cells->size2, d);
    const smx_data data = {
        .x = cells, .weights = state->complete.weights, .feature_names = names, .levels = levels};
    return smx_preprocess(&state->context, &data, nullptr, &state->items, error);
}

static smx_status copy_encoded_rows(void *argument, const smx_batch *batch, size_t first,
                                    smx_error *)
{
    const regression *state = argument;
    const smx_batch *rows = &state->items.sample.rows.local;
    const size_t width = rows->stride - state->logit.term_count;
    for (size_t i = first; i < first + batch->count; i++) {
        double *row = (double *)rows->x + i * rows->stride;
        double *pattern = (double *)state->patterns.x + i * state->patterns.stride;
        memcpy(row, batch->x + (i - first) * batch->stride, width * sizeof *row);
        pattern[0] = state->complete.weights[i];
        for (size_t t = 0; t < state->logit.term_count; t++)
            pattern[t + 1] = row[width + t] =
                (smx_get_term(&state->logit, t, state->x.data + i * state->x.tda) -
                 state->centres[t]) /
                state->scales[t];
    }
    return SMX_OK;
}

static int compare_patterns(const void *left, const void *right, void *width)
{
    return memcmp((const double *)left + 1, (const double *)right + 1,
                  (*(size_t *)width - 1) * sizeof(double));
}

/* Merges equal patterns. While they are sorted, each has its weight in place of the intercept. */
static smx_status merge_patterns(regression *state, smx_error *error)
{
    smx_batch *patterns = &state->patterns;
    size_t width = patterns->stride, count = 0;
    double *x = (double *)patterns->x,
           *weights = SMX_ALLOCATE(&state->pool, double, patterns->count);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    qsort_r(x, patterns->count, width * sizeof *x, compare_patterns, &width);
    for (const double *row = x; row < x + patterns->count * width; row += width) {
        if (count == 0 || compare_patterns(row, x + (count - 1) * width, &width) != 0)
            memmove(x + count++ * width, row, width * sizeof *x);
        weights[count - 1] += row[0];
        x[(count - 1) * width] = 1;
    }
    *patterns = (smx_batch){count, x, width, .weights = weights};
    return SMX_OK;
}

/* Replaces the items' sample by all of their rows, with the covariates as one more category. */
static smx_status append_covariates(regression *state, smx_error *error)
{
    smx_dataset *items = &state->items;
    smx_multinomials *multinomials = &items->multinomials;
    const size_t n = state->x.size1, term_count = state->logit.term_count;
    const size_t width = items->rows.feature_count + term_count;
    smx_rows *rows = &items->sample.rows;
    rows->local = (smx_batch){n, SMX_ALLOCATE(&state->pool, double, smx_multiply_sizes(n, width)),
                              width, .weights = state->complete.weights};
    state->patterns = (smx_batch){n, SMX_ALLOCATE(&state->pool, double, n *(term_count + 1)),
                                  term_count + 1, .weights = state->complete.weights};
    size_t *starts = SMX_ALLOCATE(&state->pool, size_t, multinomials->categories + 2);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(smx_rows_visit(&items->rows, 0, n, copy_encoded_rows, state, error));
    SMX_TRY(merge_patterns(state, error));
    for (size_t c = 1; c <= multinomials->categories; c++)
        starts[c] = multinomials->starts[c];
    starts[++multinomials->categories] = multinomials->levels += term_count;
    multinomials->starts = starts;
    rows->feature_count = width;
    rows->has_missing = items->rows.has_missing;
    rows->covariates = &state->patterns;
    items->rows = *rows;
    items->sample.unlabelled_weight = items->unlabelled_weight;
    items->sampled_row_count = n;
    return SMX_OK;
}

/* Converts the coefficients to the table's units, and returns the classes by falling mean prior in
 * `order`. `priors` has two entries per class, and starts with those means. */
static void export_logit(regression *state, const smx_model *fitted, size_t *order, double *priors)
{
    const size_t count = fitted->components, term_count = state->logit.term_count,
                 width = term_count + 1;
    double *unsorted = state->logit.coefficients + count * width, *scratch = priors + count;
    for (size_t k = 0; k < count; k++) {
        double *row = unsorted + k * width;
        for (size_t t = 0; t < term_count; t++)
            row[t + 1] = log(smx_get_odds_ratios(fitted, k, term_count)[t]) / state->scales[t];
        row[0] = log(fitted->weights[k]) - smx_dot(row + 1, state->centres, term_count);
        order[k] = k;
    }
    const smx_logit logit = {term_count, state->logit.terms, unsorted};
    for (size_t i = 0; i < state->x.size1; i++) {
        smx_compute_log_priors(&logit, count, state->x.data + i * state->x.tda, scratch);
        for (size_t k = 0; k < count; k++)
            priors[k] +=
                state->complete.weights[i] * exp(scratch[k]) / state->items.unlabelled_weight;
    }
    smx_scale(scratch, priors, -1, count);
    smx_sort_by_score(order, count, scratch);
    for (size_t i = 0; i < count * width; i++)
        state->logit.coefficients[i] =
            unsorted[order[i / width] * width + i % width] - unsorted[order[0] * width + i % width];
}

/* Fills component k from component `source` of `fitted` for the items, and from the marginals for
 * the covariates. `features` has an entry per feature of `model`. */
static void export_component(const regression *state, const smx_model *fitted, size_t source,
                             size_t k, size_t *features, smx_model *model)
{
    const smx_model *marginals = state->marginals;
    const smx_storage storage = smx_model_storage(model), from = smx_model_storage(fitted);
    const double *item_levels = smx_get_level_probabilities(fitted, source);
    for (size_t j = 0, feature = 0, item_feature = 0, level = 0; j < model->inputs; j++) {
        if (model->input_levels[j].count == 0)
            features[feature++] = state->is_covariate[j] ? SIZE_MAX : item_feature++;
        for (size_t g = 0; model->input_levels[j].count > 0 && g < model->encoding->inputs[j].width;
             g++, level++)
            smx_get_level_probabilities(model, k)[level] =
                state->is_covariate[j] ? marginals->multinomials.shares[level] : *item_levels++;
    }
    double *covariance = model->covariances + k * storage.size;
    smx_covariance_select(&storage, covariance, &from, fitted->covariances + source * from.size,
                          features);
    for (size_t j = 0; j < model->features; j++) {
        const bool is_item = features[j] != SIZE_MAX;
        model->means[k * model->features + j] =
            is_item ? fitted->means[source * fitted->features + features[j]] : marginals->means[j];
        covariance[j * storage.step] += is_item ? 0 : marginals->covariances[j];
    }
}

static smx_status export_model(regression *state, smx_model **model, smx_error *error)
{
    const smx_model *fitted = state->solution.model, *marginals = state->marginals;
    const size_t count = fitted->components;
    size_t *order = SMX_ALLOCATE(&state->pool, size_t, count);
    size_t *features = SMX_ALLOCATE(&state->pool, size_t, marginals->features);
    double *priors = SMX_ALLOCATE(&state->pool, double, 2 * count);
    state->logit.coefficients =
        SMX_ALLOCATE(&state->pool, double, 2 * count * (state->logit.term_count + 1));
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(marginals->encoding
                ? smx_model_alloc_encoded(
                      marginals->encoding, (const char *const *)marginals->input_names,
                      marginals->input_levels, count, count, fitted->family, model, error)
                : smx_model_alloc(marginals->features, count, count, fitted->family, model, error));
    SMX_TRY(
        smx_model_set_names(*model, (const char *const *)marginals->feature_names, nullptr, error));
    export_logit(state, fitted, order, priors);
    for (size_t k = 0; k < count; k++) {
        (*model)->weights[k] = priors[order[k]];
        export_component(state, fitted, order[k], k, features, *model);
    }
    (*model)->fit = smx_export_record(&state->items, &state->solution, *model,
                                      state->solution.log.candidates->log_likelihood);
    (*model)->fit.converged =
        state->solution.log.candidates->iterations < state->config.options.max_iterations;
    (*model)->fit.iterations = state->solution.log.candidates->iterations;
    return smx_model_set_logit(*model, &state->logit, error);
}

static smx_status resolve_options(regression *state, const smx_data *data, smx_options options,
                                  smx_error *error)
{
    if (data->classes > 0 || data->group || data->sparse || options.noise || options.init ||
        options.components.most > 0 || options.transform == SMX_TRANSFORM_ASINH ||
        (options.dimensions > 0 && options.dimensions != SMX_ALL_DIMENSIONS) ||
        __builtin_popcount(options.families) > 1)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "covariates are for a clustering in one process with one family, and "
                        "without `noise`, `init`, `components`, a transform or a projection");
    if (data->row_groups && options.lrt_replicates > 0)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the likelihood-ratio test needs independent rows, but these have groups "
                        "of replicates");
    options.plain = true;
    if (options.clusters.most == 0)
        options.clusters = (smx_range){1, SMX_TUNABLES.exhaustive_cluster_count};
    state->monitor.callback = options.progress;
    state->monitor.callback_context = options.progress_context;
    state->context = (smx_context){&state->config, &state->pool, &state->monitor};
    return smx_resolve_config(&options, 0, &state->config, error);
}

static smx_status fit_regression(regression *state, const smx_data *data, smx_model **model,
                                 smx_report **report, smx_error *error)
{
    SMX_TRY(read_rows(state, data, error));
    SMX_TRY(list_terms(state, error));
    SMX_TRY(preprocess_items(state, error));
    SMX_TRY(append_covariates(state, error));
    SMX_TRY(smx_select_latent_classes(&state->context, &state->items, &state->solution, error));
    SMX_TRY(export_model(state, model, error));
    if (!report)
        return SMX_OK;
    state->items.inputs.count = state->x.size2;
    state->items.inputs.uses = SMX_ALLOCATE(&state->pool, smx_column_use, state->x.size2);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(smx_export_report(&state->items, &state->solution, report, error));
    (*report)->searched_rows = (*report)->unlabelled_rows = (*report)->rows =
        smx_get_row_count(data);
    (*report)->graph =
        (smx_graph_report){.cut = NAN, .error = NAN, .other_cut = NAN, .other_error = NAN};
    return SMX_OK;
}

smx_status smx_fit_with_covariates(const smx_data *data, const bool *is_covariate,
                                   const smx_options *options, smx_model **model,
                                   smx_report **report, smx_error *error)
{
    if (report)
        *report = nullptr;
    SMX_REQUIRE_RESULT(error, model);
    SMX_REQUIRE(error, data && is_covariate);
    regression state = {.is_covariate = is_covariate};
    smx_thread_pool threads = {};
    smx_thread_pool_enter(&threads);
    smx_status status =
        resolve_options(&state, data, options ? *options : smx_default_options(), error);
    if (status == SMX_OK)
        status = fit_regression(&state, data, model, report, error);
    if (status != SMX_OK) {
        smx_model_free(*model);
        *model = nullptr;
    }
    smx_thread_pool_free(&threads);
    smx_model_free(state.marginals);
    smx_pool_free(&state.items.pool);
    smx_pool_free(&state.pool);
    return status;
}
