/* The operations that describe, save and load a model. */
#include "operations.h"

#include <math.h>
#include <string.h>

static void put_inputs(call *self, const smx_model *model)
{
    const smx_levels *levels = model->input_levels;
    frontend_put_strings(self->frontend, "inputs", (const char *const *)model->input_names,
                         model->inputs);
    PUT_INTEGERS(self, "level_counts", model->inputs, levels[i].count);
    size_t total = 0;
    for (size_t j = 0; j < model->inputs; j++)
        total += levels[j].count;
    const char **names = frontend_allocate(self->frontend, total * sizeof *names);
    if (!names)
        return;
    for (size_t j = 0, index = 0; j < model->inputs; j++)
        for (size_t level = 0; level < levels[j].count; level++)
            names[index++] = levels[j].names[level];
    frontend_put_strings(self->frontend, "levels", names, total);
    double *probabilities = frontend_put_array(self->frontend, "level_probabilities", VALUE_DOUBLES,
                                               model->components * total, 0);
    for (size_t k = 0; probabilities && k < model->components; k++)
        for (size_t j = 0; j < model->inputs; j++)
            for (size_t level = 0; level < levels[j].count; level++)
                *probabilities++ = smx_input_share(model, k, j, level);
}

static void put_classes(call *self, const smx_model *model)
{
    frontend_put_strings(self->frontend, "classes", (const char *const *)model->class_names,
                         model->classes);
    frontend_put_number(self->frontend, "has_clusters", smx_model_has_clusters(model));
    frontend_put_number(self->frontend, "noise_weight", model->noise_weight);
    PUT_DOUBLES(self, "class_priors", model->classes, smx_class_share(model, i));
    PUT_INTEGERS(self, "class_component_counts", model->classes, smx_class_components(model, i));
    PUT_DOUBLES(self, "class_means", model->classes * model->inputs,
                model->terms ? NAN
                             : smx_class_mean(model, i / model->inputs, i % model->inputs, 0));
}

static void put_components(call *self, const smx_model *model)
{
    const size_t count = model->components, feature_count = model->features;
    const bool is_diagonal = smx_family_is_diagonal(model->family);
    frontend_put_strings(self->frontend, "coordinates", (const char *const *)model->feature_names,
                         feature_count);
    PUT_STRINGS(self, "family", 1, smx_family_code(model->family));
    frontend_put_number(self->frontend, "is_diagonal", is_diagonal);
    PUT_INTEGERS(self, "component_classes", count, model->component_class[i]);
    PUT_DOUBLES(self, "weights", count, model->weights[i]);
    PUT_DOUBLES(self, "means", count * feature_count, model->means[i]);
    PUT_DOUBLES(self, "covariances", count * feature_count * (is_diagonal ? 1 : feature_count),
                model->covariances[i]);
}

static void put_fit_record(call *self, const smx_model *model)
{
    const smx_fit_record *fit = &model->fit;
    const bool is_known = fit->rows > 0;
    const double parameter_count =
        (double)(is_known ? fit->parameters : smx_model_parameters(model));
    const double bic = is_known ? fit->bic : NAN;
    frontend_put_number(self->frontend, "row_count", (double)fit->rows);
    frontend_put_number(self->frontend, "labelled_row_count", (double)fit->labelled_rows);
    frontend_put_number(self->frontend, "log_likelihood", is_known ? fit->log_likelihood : NAN);
    frontend_put_number(self->frontend, "parameter_count", parameter_count);
    frontend_put_number(self->frontend, "bic", bic);
    frontend_put_number(self->frontend, "iteration_count", (double)fit->iterations);
    frontend_put_number(self->frontend, "converged", fit->converged);

    /* The two terms of the BIC, which count weighted and repeated rows at their effective size. */
    const double effective_size = fmax(fit->evidence > 0 ? fit->evidence : (double)fit->rows, 1);
    frontend_put_number(self->frontend, "effective_size", effective_size);
    frontend_put_number(self->frontend, "effective_log_likelihood",
                        (parameter_count * log(effective_size) - bic) / 2);

    const bool is_validated = fit->error > 0 || fit->error_interval[1] > 0;
    frontend_put_number(self->frontend, "error", is_validated ? fit->error : NAN);
    PUT_DOUBLES(self, "error_interval", 2, is_validated ? fit->error_interval[i] : NAN);
}

smx_status describe_model(call *self)
{
    model_handle *handle;
    TRY(get_any_model(self, &handle));
    put_inputs(self, handle->model);
    put_classes(self, handle->model);
    put_components(self, handle->model);
    put_fit_record(self, handle->model);
    return SMX_OK;
}

static smx_status get_path(call *self, const char **path)
{
    const value argument =
        frontend_get_value(self->frontend, "path"); /* bytes, as it need not be UTF-8 */
    if (argument.kind != VALUE_BYTES || memchr(argument.items, '\0', argument.count))
        return FAIL(self, "the path must not contain a null byte");
    char *copy = frontend_allocate(self->frontend, argument.count + 1);
    if (!copy)
        return SMX_NO_MEMORY;
    copy[argument.count] = '\0';
    *path = memcpy(copy, argument.items, argument.count);
    return SMX_OK;
}

smx_status load_model(call *self)
{
    const char *path;
    TRY(get_path(self, &path));
    TRY_UNLOCKED(self, smx_model_load(path, &self->model, &self->error));
    return put_model(self);
}

smx_status save_model(call *self)
{
    model_handle *handle;
    const char *path;
    TRY(get_any_model(self, &handle));
    TRY(get_path(self, &path));
    TRY_UNLOCKED(self, smx_model_save(handle->model, path, &self->error));
    return SMX_OK;
}

smx_status serialise_model(call *self)
{
    model_handle *handle;
    size_t size;
    TRY(get_any_model(self, &handle));
    TRY_UNLOCKED(self, smx_model_to_bytes(handle->model, &self->bytes, &size, &self->error));
    void *destination = frontend_put_array(self->frontend, "bytes", VALUE_BYTES, size, 0);
    if (destination)
        memcpy(destination, self->bytes, size);
    return SMX_OK;
}

smx_status deserialise_model(call *self)
{
    const value argument = frontend_get_value(self->frontend, "bytes");
    if (argument.kind != VALUE_BYTES)
        return FAIL(self, "a serialised model must be a sequence of bytes");
    TRY_UNLOCKED(self,
                 smx_model_from_bytes(argument.items, argument.count, &self->model, &self->error));
    return put_model(self);
}
