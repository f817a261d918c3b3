#include "analyse/methods.h"
#include "analyse/blocks.h"
#include "base/arrays.h"
#include "predict/predictor.h"

#include <math.h>
#include <string.h>
#include <time.h>

void smx_method_runner_create(smx_pool *pool, const smx_data *data, const smx_options *options,
                              smx_method_runner *runner)
{
    const size_t n = smx_get_row_count(data), classes = data->classes;
    *runner = (smx_method_runner){
        .data = data,
        .options = options,
        .x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(n, smx_get_column_count(data))),
        .weights = SMX_ALLOCATE(pool, double, n),
        .labels = SMX_ALLOCATE(pool, int, n),
        .class_indices = SMX_ALLOCATE(pool, int, classes),
        .names = SMX_ALLOCATE(pool, const char *, classes),
        .posteriors = SMX_ALLOCATE(pool, double, smx_multiply_sizes(n, classes)),
        .votes = SMX_ALLOCATE(pool, double, smx_multiply_sizes(classes, classes)),
        .class_posteriors = SMX_ALLOCATE(pool, double, smx_multiply_sizes(n, classes)),
    };
    for (smx_method method = 0; method < SMX_METHOD_COUNT; method++)
        runner->fits[method].classes = SMX_ALLOCATE(pool, size_t, classes);
}

void smx_method_runner_clear(smx_method_runner *runner)
{
    for (smx_method method = 0; method < SMX_METHOD_COUNT; method++)
        smx_model_free(runner->fits[method].model);
}

static bool is_fitted(uint8_t role)
{
    return role == SMX_SPLIT_LABELLED || role == SMX_SPLIT_UNLABELLED;
}

/* Whether a method depends only on the set of training rows, and not on which labels are hidden. */
static bool ignores_budget(smx_method method)
{
    return method == SMX_METHOD_CLUSTER || method == SMX_METHOD_CEILING;
}

static bool have_same_rows(const uint8_t *first_roles, const uint8_t *second_roles, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        if (is_fitted(first_roles[i]) != is_fitted(second_roles[i]))
            return false;
    return true;
}

/* Copies the training rows, and returns their number. */
static size_t gather_rows(const smx_method_runner *runner, const uint8_t *roles, bool all_labels)
{
    const smx_data *data = runner->data;
    const size_t d = smx_get_column_count(data);
    size_t count = 0;
    for (size_t i = 0; i < smx_get_row_count(data); i++) {
        if (!is_fitted(roles[i]))
            continue;
        smx_copy_rows(data, i, 1, runner->x + count * d);
        runner->weights[count] = data->weights ? data->weights[i] : 1;
        runner->labels[count++] =
            all_labels || roles[i] == SMX_SPLIT_LABELLED ? data->labels[i] : SMX_UNLABELLED;
    }
    return count;
}

/* Renumbers the classes that have a labelled training row, as a method cannot see the others. */
static size_t renumber_classes(const smx_method_runner *runner, size_t rows, size_t *classes)
{
    const smx_data *data = runner->data;
    memset(runner->class_indices, 0, data->classes * sizeof *runner->class_indices);
    for (size_t i = 0; i < rows; i++)
        if (runner->labels[i] != SMX_UNLABELLED)
            runner->class_indices[runner->labels[i]] = 1;
    size_t count = 0;
    for (size_t c = 0; c < data->classes; c++)
        if (runner->class_indices[c]) {
            runner->class_indices[c] = (int)count;
            runner->names[count] = data->class_names ? data->class_names[c] : nullptr;
            classes[count++] = c;
        }
    for (size_t i = 0; i < rows; i++)
        if (runner->labels[i] != SMX_UNLABELLED)
            runner->labels[i] = runner->class_indices[runner->labels[i]];
    return count;
}

static double get_monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static smx_status fit_method(const smx_method_runner *runner, smx_method method,
                             smx_method_fit *fit)
{
    const smx_data *full_data = runner->data;
    const size_t rows = gather_rows(runner, fit->roles, ignores_budget(method));
    const size_t classes = renumber_classes(runner, rows, fit->classes);
    if (classes == 0)
        return SMX_FAIL(&fit->error, SMX_BAD_DATA,
                        "none of the split's %zu training rows has a label", rows);
    const gsl_matrix x = smx_view_matrix(runner->x, rows, smx_get_column_count(full_data));
    smx_data data = {.x = &x,
                     .weights = full_data->weights ? runner->weights : nullptr,
                     .feature_names = full_data->feature_names,
                     .levels = full_data->levels,
                     .sparse = full_data->sparse};
    smx_options options = *runner->options;
    options.plain = method == SMX_METHOD_TEXTBOOK;
    options.labelled_only = method == SMX_METHOD_SUPERVISED || method == SMX_METHOD_CEILING;
    options.noise = false; /* noise, new_classes and init could add classes */
    options.new_classes = (smx_range){};
    options.init = nullptr;
    if (method == SMX_METHOD_CLUSTER) {
        options.clusters = (smx_range){classes, classes};
    } else {
        data.labels = runner->labels;
        data.classes = classes;
        data.class_names = full_data->class_names ? runner->names : nullptr;
    }
    return smx_fit(&data, &options, &fit->model, nullptr, &fit->error);
}

/* Converts cluster posteriors to class posteriors. P(class | cluster) is estimated from the
 * labelled rows' posteriors, with one pseudo-count spread uniformly over the classes. */
static void map_clusters_to_classes(const smx_method_runner *runner, const uint8_t *roles,
                                    size_t clusters)
{
    const size_t n = smx_get_row_count(runner->data), classes = runner->data->classes;
    const int *labels = runner->data->labels;
    for (size_t k = 0; k < clusters; k++) {
        double *votes = runner->votes + k * classes;
        for (size_t c = 0; c < classes; c++)
            votes[c] = 1 / (double)classes;
        for (size_t i = 0; i < n; i++)
            if (roles[i] == SMX_SPLIT_LABELLED && labels[i] != SMX_UNLABELLED)
                votes[labels[i]] += runner->posteriors[i * clusters + k];
        smx_scale(votes, votes, 1 / smx_sum(votes, classes), classes);
    }
    for (size_t cell = 0; cell < n * clusters; cell++)
        smx_add_scaled(runner->class_posteriors + cell / clusters * classes,
                       runner->votes + cell % clusters * classes, runner->posteriors[cell],
                       classes);
}

/* Fills `class_posteriors` with every row's probability of each of the data's classes. */
static smx_status predict_classes(const smx_method_runner *runner, const uint8_t *roles,
                                  smx_method method, smx_method_fit *fit)
{
    const size_t n = smx_get_row_count(runner->data), classes = runner->data->classes,
                 model_classes = fit->model->classes;
    gsl_matrix posteriors = smx_view_matrix(runner->posteriors, n, model_classes);
    smx_predictor *predictor;
    SMX_TRY(smx_predictor_alloc(fit->model, nullptr, runner->options->threads, &predictor,
                                &fit->error));
    const smx_status status = smx_predict_data(
        predictor, runner->data, &(smx_predictions){.posteriors = &posteriors}, &fit->error);
    smx_predictor_free(predictor);
    SMX_TRY(status);
    memset(runner->class_posteriors, 0, n * classes * sizeof *runner->class_posteriors);
    if (method == SMX_METHOD_CLUSTER)
        map_clusters_to_classes(runner, roles, model_classes);
    else
        for (size_t cell = 0; cell < n * model_classes; cell++)
            runner->class_posteriors[cell / model_classes * classes +
                                     fit->classes[cell % model_classes]] = posteriors.data[cell];
    return SMX_OK;
}

static smx_status score_trial(const smx_method_runner *runner, const uint8_t *roles,
                              smx_method_fit *fit, smx_trial_result *result)
{
    const size_t n = smx_get_row_count(runner->data), classes = runner->data->classes;
    SMX_TRY(predict_classes(runner, roles, result->method, fit));
    const uint8_t scored_role =
        memchr(roles, SMX_SPLIT_TEST, n) ? SMX_SPLIT_TEST : SMX_SPLIT_UNLABELLED;
    for (size_t i = 0; i < n; i++)
        runner->labels[i] = roles[i] == scored_role ? runner->data->labels[i] : SMX_UNLABELLED;

    smx_tally *tally;
    SMX_TRY(smx_tally_alloc(classes, classes, &tally, &fit->error));
    const gsl_matrix class_posteriors = smx_view_matrix(runner->class_posteriors, n, classes);
    smx_tally_add(tally, runner->labels, &class_posteriors);
    const smx_scores scores = smx_tally_scores(tally);
    smx_tally_free(tally);
    result->error = scores.error;
    result->log_loss = scores.log_loss;
    result->brier = scores.brier;
    if (isnan(scores.error))
        return SMX_FAIL(&fit->error, SMX_BAD_DATA,
                        "the split has no %s row of known class to score",
                        scored_role == SMX_SPLIT_TEST ? "test" : "unlabelled");
    return SMX_OK;
}

const char *smx_run_method(smx_method_runner *runner, const uint8_t *roles,
                           smx_trial_result *result)
{
    smx_method_fit *fit = &runner->fits[result->method];
    if (!ignores_budget(result->method) || !fit->roles ||
        !have_same_rows(fit->roles, roles, smx_get_row_count(runner->data))) {
        smx_model_free(fit->model);
        *fit = (smx_method_fit){.roles = roles, .classes = fit->classes};
        const double start = get_monotonic_seconds();
        if (fit_method(runner, result->method, fit) != SMX_OK) {
            smx_model_free(fit->model); /* a cancelled fit returns a partial model */
            fit->model = nullptr;
        }
        fit->seconds = get_monotonic_seconds() - start;
    }
    result->seconds = fit->seconds;
    return fit->model && score_trial(runner, roles, fit, result) == SMX_OK ? nullptr
                                                                           : fit->error.message;
}
