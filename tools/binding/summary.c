/* The command's summaries, as text in the reply. */
#include "operations.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

static bool is_integer(const char *name)
{
    name += *name == '-';
    return *name && name[strspn(name, "0123456789")] == '\0';
}

/* Adds `class_labels`, which are the model's class names unless the request has
 * `first_class_number`. Clusters and new classes are then numbered from it, and noise is -1. */
static smx_status put_class_labels(call *self, const smx_model *model, const char ***result)
{
    size_t number = SIZE_MAX;
    TRY(get_count(self, "first_class_number", 0, &number));
    const char **labels = frontend_allocate(self->frontend, model->classes * sizeof *labels);
    char (*buffers)[24] = frontend_allocate(self->frontend, model->classes * sizeof *buffers);
    if (!labels || !buffers)
        return SMX_NO_MEMORY;
    const bool has_clusters = smx_model_has_clusters(model);
    for (size_t c = 0; c < model->classes; c++) {
        labels[c] = model->class_names[c];
        if (number == SIZE_MAX || c < self->data.classes ||
            (!has_clusters && is_integer(labels[c])))
            continue;
        const bool is_noise = model->noise_weight > 0 && c + 1 == model->classes;
        snprintf(buffers[c], sizeof *buffers, "%zu", number++);
        labels[c] = is_noise ? "-1" : buffers[c];
    }
    frontend_put_strings(self->frontend, "class_labels", labels, model->classes);
    *result = labels;
    return SMX_OK;
}

/* Summarises `fit`, or the model alone if that is null. */
static smx_status put_summary(call *self, const smx_model *model, const completed_fit *fit)
{
    const char **labels;
    TRY(put_class_labels(self, model, &labels));
    size_t size;
    const summary_output output = {.stream = open_memstream(&self->bytes, &size),
                                   .spell = spell_setting,
                                   .class_names = labels};
    if (!output.stream)
        return fail_out_of_memory(self);
    frontend_release_lock(self->frontend);
    const smx_status status = fit ? write_fit_summary(fit, &output, &self->error)
                                  : write_model_summary(model, &output, &self->error);
    frontend_acquire_lock(self->frontend);
    const bool has_write_error = ferror(output.stream);
    if (fclose(output.stream) != 0 || has_write_error)
        return fail_out_of_memory(self);
    TRY(status);
    PUT_STRINGS(self, "summary", 1, self->bytes);
    return SMX_OK;
}

smx_status put_fit_summary(call *self, const smx_options *options)
{
    const completed_fit fit = {.data = &self->data,
                               .options = options,
                               .model = self->model,
                               .report = self->report,
                               .is_clustering = !self->data.labels,
                               .table = self->table,
                               .init_name = options->init ? "`init`" : nullptr};
    return put_summary(self, self->model, &fit);
}

smx_status summarise_model(call *self)
{
    model_handle *handle;
    TRY(get_any_model(self, &handle));
    return put_summary(self, handle->model, nullptr);
}
