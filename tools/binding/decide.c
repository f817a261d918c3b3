/* The operations that act on class probabilities, and that choose the first rows to label. */
#include "operations.h"

static smx_status get_rule(call *self, const smx_model *model, smx_decision_rule *rule)
{
    const value costs = get_setting(self, "costs");
    *rule = (smx_decision_rule){.costs = costs.kind == VALUE_ABSENT ? nullptr : costs.items};
    if (costs.kind != VALUE_ABSENT &&
        (costs.kind != VALUE_DOUBLES || costs.count != model->classes * model->classes))
        return FAIL(self, "`costs` must have a row and a column for each of %zu classes",
                    model->classes);
    TRY(get_number(self, "coverage", &rule->coverage));
    TRY(get_number(self, "max_error", &rule->max_error));
    if ((rule->coverage > 0 || rule->max_error > 0) &&
        get_setting(self, "priors").kind != VALUE_ABSENT)
        return FAIL(self, "`coverage` and `max_error` hold only for the fitted `priors`");
    return SMX_OK;
}

/* Adds `classes`, with -1 for abstention, and their `probabilities`. For each row, `sets` has a
 * flag for each class, and `explanations` has `explain` input indices, padded with -1. */
smx_status decide_rows(call *self)
{
    model_handle *handle;
    size_t thread_count, length = 0;
    smx_decision_rule rule;
    TRY(get_model_and_rows(self, &handle, &thread_count));
    TRY(get_rule(self, handle->model, &rule));
    TRY(get_count(self, "explain", 1, &length));
    const smx_model *model = handle->model;
    const size_t row_count = self->row_count, class_count = model->classes;
    length = length < model->inputs ? length : model->inputs;
    struct frontend *frontend = self->frontend;
    double *cells =
        frontend_allocate(frontend, row_count * (model->inputs + class_count) * sizeof *cells);
    bool *sets = frontend_allocate(frontend, row_count * class_count * sizeof *sets);
    int *classes = frontend_allocate(frontend, row_count * sizeof *classes);
    double *probabilities = frontend_allocate(frontend, row_count * sizeof *probabilities);
    smx_attribution *attributions =
        frontend_allocate(frontend, (row_count * length + 1) * sizeof *attributions);
    if (!cells || !sets || !classes || !probabilities || !attributions)
        return SMX_NO_MEMORY;
    copy_rows(self, cells);
    const gsl_matrix x = view_matrix(cells, row_count, model->inputs);
    gsl_matrix posteriors = view_matrix(cells + row_count * model->inputs, row_count, class_count);
    const smx_predictions out = {.probabilities = probabilities, .posteriors = &posteriors};
    TRY(acquire_predictor(self, handle, thread_count));
    TRY_UNLOCKED(self, smx_predict(self->predictor, &x, &out, &self->error));
    TRY(smx_decide(model, &rule, &posteriors, classes, sets, &self->error));
    if (length > 0)
        TRY_UNLOCKED(self, smx_explain(model, self->predictor, &x, classes, length, attributions,
                                       &self->error));
    release_predictor(self, handle);
    PUT_INTEGERS(self, "classes", row_count, classes[i]);
    PUT_DOUBLES(self, "probabilities", row_count,
                classes[i] < 0 ? probabilities[i]
                               : posteriors.data[i * class_count + (size_t)classes[i]]);
    PUT_INTEGERS(self, "sets", row_count * class_count, sets[i]);
    PUT_INTEGERS(self, "explanations", row_count * length,
                 attributions[i].log_odds > 0 ? (int)attributions[i].input : -1);
    return SMX_OK;
}

smx_status estimate_priors(call *self)
{
    model_handle *handle;
    smx_analysis_options options = {};
    TRY(get_model_and_rows(self, &handle, &options.threads));
    double *priors =
        frontend_put_array(self->frontend, "priors", VALUE_DOUBLES, handle->model->classes, 0);
    if (!priors)
        return SMX_NO_MEMORY;
    TRY_UNLOCKED(self, smx_estimate_class_priors(handle->model, &self->data, &options, priors,
                                                 &self->error));
    return SMX_OK;
}

smx_status select_rows(call *self)
{
    smx_options options;
    size_t count = 0;
    TRY(get_options(self, &options));
    TRY(get_count(self, "n", 1, &count));
    self->uses_all_categories = true;
    TRY(get_training_rows(self, &options));
    size_t *rows = frontend_allocate(self->frontend, self->row_count * sizeof *rows);
    if (!rows)
        return SMX_NO_MEMORY;
    TRY_UNLOCKED(self, smx_select_rows(&self->data, count,
                                       &(smx_analysis_options){.threads = options.threads}, rows,
                                       &self->error));
    PUT_DOUBLES(self, "rows", count, rows[i]);
    return SMX_OK;
}
