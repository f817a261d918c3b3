#ifndef BINDING_OPERATIONS_H
#define BINDING_OPERATIONS_H

#include "frontend.h"

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define TRY(step)                                                                                  \
    do {                                                                                           \
        const smx_status step_status = (step);                                                     \
        if (step_status != SMX_OK)                                                                 \
            return step_status;                                                                    \
    } while (0)

/* TRY without the interpreter lock, for a slow library call. */
#define TRY_UNLOCKED(self, step)                                                                   \
    do {                                                                                           \
        frontend_release_lock((self)->frontend);                                                   \
        const smx_status step_status = (step);                                                     \
        frontend_acquire_lock((self)->frontend);                                                   \
        if (step_status != SMX_OK)                                                                 \
            return step_status;                                                                    \
    } while (0)

#define FAIL(self, ...)                                                                            \
    (snprintf((self)->error.message, sizeof(self)->error.message, __VA_ARGS__), SMX_BAD_ARGUMENT)

/* These add a vector to the reply, whose entry `i` is `entry`. */
#define PUT_VECTOR(self, name, kind, type, count, entry)                                           \
    do {                                                                                           \
        typeof(type) *elements = frontend_put_array((self)->frontend, name, kind, count, 0);       \
        for (size_t i = 0; elements && i < (count); i++)                                           \
            elements[i] = (type)(entry);                                                           \
    } while (0)
#define PUT_DOUBLES(self, name, count, entry)                                                      \
    PUT_VECTOR(self, name, VALUE_DOUBLES, double, count, entry)
#define PUT_INTEGERS(self, name, count, entry)                                                     \
    PUT_VECTOR(self, name, VALUE_INTEGERS, int, count, entry)
#define PUT_STRINGS(self, name, count, entry)                                                      \
    do {                                                                                           \
        const char **elements = frontend_allocate((self)->frontend, (count) * sizeof *elements);   \
        for (size_t i = 0; elements && i < (count); i++)                                           \
            elements[i] = (entry);                                                                 \
        if (elements)                                                                              \
            frontend_put_strings((self)->frontend, name, elements, count);                         \
    } while (0)

/* settings.c: these look a field up under its parameter name. An absent setting changes nothing. */
value get_setting(const call *self, const char *field);
bool is_keyword(value argument, const char *keyword);
smx_status get_count(call *self, const char *field, size_t minimum, size_t *count);
smx_status get_number(call *self, const char *field, double *number);
smx_status get_flag(call *self, const char *field, bool *flag);
smx_status get_seed(call *self, uint64_t *seed);
smx_status get_thread_count(call *self, size_t *thread_count);
smx_status get_options(call *self, smx_options *options);
smx_status get_any_model(call *self, model_handle **handle);
smx_status get_model(call *self, model_handle **handle); /* fails if the model has terms */

/* messages.c */
const char *get_parameter_name(const char *field);
smx_setting_speller spell_setting;
void translate_message(smx_error *error);

/* rows.c: these fill `self->data` and `self->row_count`. */
smx_status get_training_rows(call *self, const smx_options *options);
smx_status get_model_rows(call *self, const smx_model *model);

/* bootstrap.c: get_training_rows, which must give the inputs and levels of `model`. */
smx_status get_fitted_rows(call *self, const smx_model *model, const smx_options *options);

/* rows.c: writes the rows of `self->data` to `cells`, as doubles. */
void copy_rows(const call *self, double *cells);

/* names.c: the index of `name` in `candidates`, or -1. Without an exact match, true matches 1 and
 * false matches 0. */
int find_name(const char *name, smx_levels candidates);

/* names.c: respells the Booleans of `column` as the model input with `model_levels` has them. */
smx_status match_booleans(call *self, smx_levels model_levels, size_t row_count,
                          smx_column *column);

/* summary.c: adds the summary of `self->model`, and the label of each class in it. */
smx_status put_fit_summary(call *self, const smx_options *options);

/* call.c */
smx_status put_model(call *self); /* moves `self->model` to the reply */
smx_status put_matrix(call *self, const char *name, size_t row_count, size_t column_count,
                      gsl_matrix *view);
gsl_matrix view_matrix(double *cells, size_t row_count, size_t column_count);
smx_status fail_out_of_memory(call *self);
[[gnu::format(printf, 2, 3)]] bool poll_cancellation(call *self, const char *format, ...);

/* predict.c: sets `self->predictor`, and returns it to the handle's cache. */
smx_status acquire_predictor(call *self, model_handle *handle, size_t thread_count);
void release_predictor(call *self, model_handle *handle);

/* apply.c: adds `x`, the rows with missing cells imputed, and `sd` unless that is null. */
smx_status put_imputed_rows(call *self, model_handle *handle, size_t thread_count, gsl_matrix *x,
                            gsl_matrix *sd);
smx_status get_model_and_rows(call *self, model_handle **handle, size_t *thread_count);

typedef smx_status operation(call *self);
operation normalise_names;                        /* rows.c */
operation match_names;                            /* names.c */
operation fit_rows, update_model, run_experiment; /* fit.c */
operation run_bootstrap;                          /* bootstrap.c */
operation infer_parameters;                       /* inference.c */
operation summarise_model;                        /* summary.c */
operation describe_model, load_model, save_model; /* model.c */
operation serialise_model, deserialise_model;     /* model.c */
operation predict_rows;                           /* predict.c */
operation impute_rows, sample_rows, review_rows;  /* apply.c */
operation find_outliers, measure_importance;      /* apply.c */
operation decide_rows, estimate_priors;           /* decide.c */
operation select_rows;                            /* decide.c */
operation prepare_plot;                           /* plot.c */

#endif
