/* A clustering's estimates, with their standard errors. */
#include "operations.h"

static const char *get_input_name(const smx_model *model, const smx_parameter *parameter)
{
    const bool has_input = parameter->kind != SMX_PROPORTION && parameter->kind != SMX_INTERCEPT;
    return has_input ? model->input_names[parameter->input] : nullptr;
}

static const char *get_level_name(const smx_model *model, const smx_parameter *parameter)
{
    const smx_levels levels = model->input_levels[parameter->input];
    return get_input_name(model, parameter) && levels.count ? levels.names[parameter->level]
                                                            : nullptr;
}

/* With `has_rows`, the request is that of the fit. Otherwise the model alone is used. */
smx_status infer_parameters(call *self)
{
    static const char *const kinds[] = {
        [SMX_PROPORTION] = "share",    [SMX_MEAN] = "mean",
        [SMX_DEVIATION] = "sd",        [SMX_PROBABILITY] = "probability",
        [SMX_INTERCEPT] = "intercept", [SMX_COEFFICIENT] = "coefficient"};
    model_handle *handle;
    smx_options options;
    bool has_rows = false;
    TRY(get_model(self, &handle));
    const smx_model *model = handle->model;
    TRY(get_options(self, &options));
    TRY(get_flag(self, "has_rows", &has_rows));
    if (has_rows)
        TRY(get_fitted_rows(self, model, &options));
    TRY_UNLOCKED(self, smx_infer_parameters(model, has_rows ? &self->data : nullptr, &options,
                                            &self->inference, &self->error));
    const smx_parameter *parameters = self->inference->parameters;
    const size_t count = self->inference->count;
    PUT_STRINGS(self, "estimates.kind", count, kinds[parameters[i].kind]);
    PUT_INTEGERS(self, "estimates.cluster", count, parameters[i].class_index);
    PUT_STRINGS(self, "estimates.column", count, get_input_name(model, &parameters[i]));
    PUT_STRINGS(self, "estimates.level", count, get_level_name(model, &parameters[i]));
    PUT_DOUBLES(self, "estimates.value", count, parameters[i].value);
    PUT_DOUBLES(self, "estimates.standard_error", count, parameters[i].standard_error);
    PUT_DOUBLES(self, "estimates.lower", count, parameters[i].interval.lower);
    PUT_DOUBLES(self, "estimates.upper", count, parameters[i].interval.upper);
    PUT_DOUBLES(self, "covariance", count * count, self->inference->covariance[i]);
    return SMX_OK;
}
