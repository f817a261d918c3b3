/* Dispatches an operation by name, and has the helpers that all operations share. */
#include "operations.h"

#include <gsl/gsl_cblas.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A poll may have to wait for the interpreter lock, so polls are rate-limited. */
constexpr double POLL_INTERVAL_SECONDS = 0.05;
constexpr double OUTPUT_INTERVAL_SECONDS = 1;

static double get_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

bool poll_cancellation(call *self, const char *format, ...)
{
    const double time = get_time();
    const bool should_print =
        self->verbose && time >= self->last_output_time + OUTPUT_INTERVAL_SECONDS;
    if (!should_print && time < self->last_poll_time + POLL_INTERVAL_SECONDS)
        return true;
    self->last_poll_time = time;
    if (!should_print)
        return frontend_poll(self->frontend, nullptr);
    self->last_output_time = time;
    char line[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return frontend_poll(self->frontend, line);
}

smx_status fail_out_of_memory(call *self)
{
    self->error = (smx_error){.message = "out of memory"};
    return SMX_NO_MEMORY;
}

gsl_matrix view_matrix(double *cells, size_t row_count, size_t column_count)
{
    return (gsl_matrix){
        .size1 = row_count, .size2 = column_count, .tda = column_count, .data = cells};
}

smx_status put_model(call *self)
{
    model_handle *handle = malloc(sizeof *handle);
    if (!handle)
        return fail_out_of_memory(self);
    *handle = (model_handle){.model = self->model};
    self->model = nullptr;
    frontend_put_handle(self->frontend, "model", handle);
    return SMX_OK;
}

smx_status put_matrix(call *self, const char *name, size_t row_count, size_t column_count,
                      gsl_matrix *view)
{
    double *cells =
        frontend_put_array(self->frontend, name, VALUE_DOUBLES, row_count, column_count);
    *view = view_matrix(cells, row_count, column_count);
    return cells ? SMX_OK : SMX_NO_MEMORY;
}

void free_handle(model_handle *handle)
{
    if (handle) {
        smx_predictor_free(handle->cached_predictor);
        smx_model_free(handle->model);
        free(handle);
    }
}

smx_status run_operation(call *self, const char *name)
{
    static const struct {
        const char *name;
        operation *run;
    } operations[] = {
        {"predict", predict_rows},
        {"fit", fit_rows},
        {"update", update_model},
        {"describe", describe_model},
        {"summarise", summarise_model},
        {"impute", impute_rows},
        {"sample", sample_rows},
        {"review", review_rows},
        {"decide", decide_rows},
        {"estimate_priors", estimate_priors},
        {"select", select_rows},
        {"outliers", find_outliers},
        {"importance", measure_importance},
        {"plot", prepare_plot},
        {"load", load_model},
        {"save", save_model},
        {"serialise", serialise_model},
        {"deserialise", deserialise_model},
        {"experiment", run_experiment},
        {"bootstrap", run_bootstrap},
        {"infer", infer_parameters},
        {"normalise_names", normalise_names},
        {"match_names", match_names},
    };
    self->last_poll_time = get_time();
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (strcmp(name, operations[i].name) != 0)
            continue;
        const smx_status status = operations[i].run(self);
        if (status != SMX_OK)
            translate_message(&self->error);
        return status;
    }
    return FAIL(self, "there is no operation '%s'", name);
}

void free_call(call *self)
{
    free(self->bytes);
    smx_profile_free(self->profile);
    smx_bootstrap_free(self->bootstrap);
    smx_inference_free(self->inference);
    smx_evaluation_free(self->evaluation);
    smx_outlier_test_free(self->outlier_test);
    smx_plane_free(self->plane);
    smx_experiment_free(self->experiment);
    smx_review_free(self->review);
    smx_sampler_free(self->sampler);
    smx_predictor_free(self->predictor);
    smx_report_free(self->report);
    smx_model_free(self->model);
    smx_table_free(self->group_table);
    smx_table_free(self->table);
}

/* These replace the handlers in GSL's archives, which would abort the interpreter and cannot be
 * linked into a shared object. The library gives GSL only checked arguments. */
void gsl_error(const char *, const char *, int, int)
{
}

void cblas_xerbla(int, const char *, const char *, ...)
{
}
