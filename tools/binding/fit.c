/* The operations that fit models: a single fit, an update, and an experiment. */
#include "operations.h"
#include "report/report.h"

#include <math.h>
#include <string.h>

static bool report_fit_progress(const smx_progress *progress, void *context)
{
    if (!progress->step)
        return poll_cancellation(context, "searching: %zu of %zu", progress->searched,
                                 progress->planned);
    return poll_cancellation(context, "iteration %zu: log-likelihood %.2f",
                             progress->step->iteration, progress->step->log_likelihood);
}

static void put_candidates(call *self)
{
    const smx_report *report = self->report;
    const smx_candidate *candidates = report->candidates;
    size_t count = 0;
    while (count < report->candidate_count && !candidates[count].failure)
        count++;
    if (count < 2)
        return;
    PUT_STRINGS(self, "candidates.family", count,
                get_family_name(self->model, candidates[i].family));
    PUT_INTEGERS(self, "candidates.components", count, candidates[i].components);
    PUT_DOUBLES(self, "candidates.parameters", count, candidates[i].parameters);
    PUT_DOUBLES(self, "candidates.log_likelihood", count, candidates[i].log_likelihood);
    PUT_DOUBLES(self, "candidates.bic", count, candidates[i].criteria[SMX_BIC]);
    PUT_DOUBLES(self, "candidates.icl", count, candidates[i].criteria[SMX_ICL]);
    PUT_DOUBLES(self, "candidates.aic", count, candidates[i].criteria[SMX_AIC]);
    PUT_DOUBLES(self, "candidates.entropy", count, candidates[i].entropy);
    PUT_DOUBLES(self, "candidates.sabic", count, candidates[i].sabic);
    PUT_DOUBLES(self, "candidates.smallest_class", count, candidates[i].smallest_class);
    PUT_DOUBLES(self, "candidates.replications", count,
                candidates[i].starts ? (double)candidates[i].replications : NAN);
    PUT_DOUBLES(self, "candidates.g_squared", count, candidates[i].g_squared);
    PUT_DOUBLES(self, "candidates.lrt", count, candidates[i].lrt);
    PUT_DOUBLES(self, "candidates.lrt_p", count, candidates[i].lrt_p);
}

static smx_status check_initial_model(call *self, const smx_options *options)
{
    const smx_model *initial = options->init;
    const smx_range range = options->clusters;
    if (!initial || range.most == 0)
        return SMX_OK;
    const size_t cluster_count = initial->classes - (initial->noise_weight > 0);
    if (cluster_count < range.least || cluster_count > range.most)
        return FAIL(self, "`init` has %zu clusters; expected %zu to %zu (`%s`)", cluster_count,
                    range.least, range.most, get_parameter_name("clusters"));
    return SMX_OK;
}

/* Removes the classes whose rows all have weight 0, as resampling by weights produces, and adds
 * `class_indices`: the request's index of each class that remains. */
static smx_status remove_weightless_classes(call *self)
{
    smx_data *data = &self->data;
    const size_t request_class_count = data->classes;
    int *request_indices = frontend_allocate(self->frontend, data->classes * sizeof(int));
    int *new_indices = frontend_allocate(self->frontend, data->classes * sizeof(int));
    const char **names = frontend_allocate(self->frontend, data->classes * sizeof *names);
    if (!request_indices || !new_indices || !names)
        return SMX_NO_MEMORY;
    for (size_t c = 0; c < request_class_count; c++)
        new_indices[c] = data->weights ? SMX_UNLABELLED : 0;
    for (size_t i = 0; data->labels && data->weights && i < self->row_count; i++)
        if (data->labels[i] >= 0 && data->weights[i] != 0)
            new_indices[data->labels[i]] = 0;
    data->classes = 0;
    for (size_t c = 0; c < request_class_count; c++) {
        if (new_indices[c] == SMX_UNLABELLED)
            continue;
        names[data->classes] = data->class_names[c];
        request_indices[data->classes] = (int)c;
        new_indices[c] = (int)data->classes++;
    }
    PUT_INTEGERS(self, "class_indices", data->classes, request_indices[i]);
    if (data->classes == request_class_count)
        return SMX_OK;
    if (data->classes == 0)
        return FAIL(self, "every labelled row has weight 0");

    int *labels = frontend_allocate(self->frontend, self->row_count * sizeof *labels);
    if (!labels)
        return SMX_NO_MEMORY;
    for (size_t i = 0; i < self->row_count; i++)
        labels[i] = data->labels[i] < 0 ? SMX_UNLABELLED : new_indices[data->labels[i]];
    data->labels = labels;
    data->class_names = names;
    return SMX_OK;
}

/* Respells the classes as `initial` has them, since the library matches them by exact name. */
static smx_status match_initial_classes(call *self, const smx_model *initial)
{
    smx_data *data = &self->data;
    const smx_levels known = {initial->classes, (const char *const *)initial->class_names};
    const char **names = frontend_allocate(self->frontend, data->classes * sizeof *names);
    if (!names)
        return SMX_NO_MEMORY;
    for (size_t c = 0; c < data->classes; c++) {
        const int index = find_name(data->class_names[c], known);
        names[c] = index < 0 ? data->class_names[c] : known.names[index];
    }
    data->class_names = data->classes ? names : nullptr;
    return SMX_OK;
}

smx_status fit_rows(call *self)
{
    smx_options options;
    TRY(get_options(self, &options));
    TRY(check_initial_model(self, &options));
    TRY(get_training_rows(self, &options));
    TRY(remove_weightless_classes(self));
    if (options.init)
        TRY(match_initial_classes(self, options.init));
    options.progress = report_fit_progress;
    options.progress_context = self;
    TRY_UNLOCKED(self, smx_fit(&self->data, &options, &self->model, &self->report, &self->error));

    const smx_model *model = self->model;
    if (self->table)
        frontend_put_strings(self->frontend, "inputs", (const char *const *)model->input_names,
                             model->inputs);
    frontend_put_number(self->frontend, "thread_count", (double)options.threads);
    frontend_put_number(self->frontend, "iteration_count", (double)model->fit.iterations);
    frontend_put_number(self->frontend, "reached_max_iterations",
                        !model->fit.converged && options.tolerance != 0);
    put_candidates(self);
    TRY(put_fit_summary(self, &options));
    return put_model(self);
}

smx_status update_model(call *self)
{
    smx_options options;
    model_handle *handle;
    TRY(get_options(self, &options));
    TRY(get_number(self, "decay", &options.decay));
    TRY(get_model(self, &handle));
    self->adds_levels = true;
    TRY(get_model_rows(self, handle->model));
    if (!self->data.labels)
        self->data.classes = 0;
    options.progress = report_fit_progress;
    options.progress_context = self;
    TRY_UNLOCKED(self,
                 smx_update(handle->model, &self->data, &options, &self->model, &self->error));
    return put_model(self);
}

static bool report_experiment_progress(size_t repeat, smx_method method, void *context)
{
    return poll_cancellation(context, "split %zu: %s", repeat + 1, smx_method_name(method));
}

static void put_experiment(call *self, const smx_design *design)
{
    const smx_trial_result *trials = self->experiment->trials;
    size_t count = self->experiment->trial_count;
    PUT_DOUBLES(self, "trials.labels", count, design->budgets[trials[i].budget]);
    PUT_INTEGERS(self, "trials.split", count, trials[i].repeat);
    PUT_STRINGS(self, "trials.method", count, smx_method_name(trials[i].method));
    PUT_DOUBLES(self, "trials.error", count, trials[i].error);
    PUT_DOUBLES(self, "trials.log_loss", count, trials[i].log_loss);
    PUT_DOUBLES(self, "trials.brier", count, trials[i].brier);
    PUT_DOUBLES(self, "trials.seconds", count, trials[i].seconds);
    PUT_STRINGS(self, "trials.failure", count, trials[i].failure);

    const smx_method_result *methods = self->experiment->methods;
    count = self->experiment->method_count;
    PUT_DOUBLES(self, "methods.labels", count, design->budgets[methods[i].budget]);
    PUT_STRINGS(self, "methods.method", count, smx_method_name(methods[i].method));
    PUT_DOUBLES(self, "methods.error", count, methods[i].error.mean);
    PUT_DOUBLES(self, "methods.margin", count, methods[i].error.margin);
    PUT_DOUBLES(self, "methods.change", count, methods[i].change.mean);
    PUT_DOUBLES(self, "methods.change_margin", count, methods[i].change.margin);
    PUT_INTEGERS(self, "methods.lost", count, methods[i].lost);
    PUT_INTEGERS(self, "methods.failed", count, design->repeats - methods[i].error.count);
}

static smx_status get_methods(call *self, unsigned *methods)
{
    const value argument = frontend_get_value(self->frontend, "methods");
    bool is_valid =
        argument.kind == VALUE_ABSENT || (argument.kind == VALUE_STRINGS && argument.count > 0);
    for (size_t i = 0; is_valid && i < argument.count; i++) {
        is_valid = false;
        for (smx_method method = 0; method < SMX_METHOD_COUNT; method++) {
            if (strcmp(((const char *const *)argument.items)[i], smx_method_name(method)) == 0) {
                *methods |= SMX_METHOD(method);
                is_valid = true;
            }
        }
    }
    if (is_valid)
        return SMX_OK;
    return FAIL(self, "`methods` must be one or more of \"supervised\", \"textbook\", \"semi\", "
                      "\"cluster\" and \"ceiling\"");
}

smx_status run_experiment(call *self)
{
    smx_options options;
    smx_design design = smx_default_design();
    TRY(get_options(self, &options));
    TRY(get_flag(self, "percentages", &design.percentages));
    TRY(get_flag(self, "at_random", &design.at_random));
    TRY(get_methods(self, &design.methods));
    TRY(get_count(self, "repeats", 1, &design.repeats));
    TRY(get_number(self, "test_share", &design.test_share));
    const value budgets = frontend_get_value(self->frontend, "budgets");
    if (budgets.kind == VALUE_DOUBLES) {
        design.budgets = budgets.items;
        design.budget_count = budgets.count;
    }
    TRY(get_training_rows(self, &options));
    options.progress = report_fit_progress;
    design.progress = report_experiment_progress;
    options.progress_context = design.progress_context = self;
    TRY_UNLOCKED(
        self, smx_run_experiment(&self->data, &design, &options, &self->experiment, &self->error));
    put_experiment(self, &design);
    return SMX_OK;
}
