/* The interface between the binding and a front end: the Python or the R package. An operation
 * reads named values from a request, calls the library, and adds named values to a reply. A front
 * end only converts those values.
 *
 * Matrices are row-major, and indices count from 0. */
#ifndef BINDING_FRONTEND_H
#define BINDING_FRONTEND_H

#include <semimix/semimix.h>

typedef enum value_kind {
    VALUE_ABSENT,
    VALUE_DOUBLES,
    VALUE_FLOATS, /* only for the matrix `x` */
    VALUE_INTEGERS,
    VALUE_STRINGS, /* const char *, in UTF-8 */
    VALUE_BYTES,
    VALUE_HANDLE,
    VALUE_INVALID
} value_kind;

typedef struct value {
    value_kind kind;
    const void *items;
    size_t count;
    size_t column_count; /* 0 unless the value is a matrix */
} value;

/* A model that a Python or R object owns. Several threads may use it at once. */
typedef struct model_handle {
    smx_model *model;
    _Atomic(smx_predictor *) cached_predictor;
} model_handle;

void free_handle(model_handle *handle);

/* One call of an operation. It owns everything that the operation allocates, so that a front end
 * can still free it after a longjmp, which is how R raises errors. */
typedef struct call {
    struct frontend *frontend;
    size_t max_default_threads; /* 0 means no limit */
    smx_error error;
    double last_poll_time, last_output_time;
    bool verbose;
    bool adds_levels;         /* see smx_read_options */
    bool uses_all_categories; /* even with no labels */

    gsl_matrix x;
    gsl_matrix_float x_float;
    smx_sparse sparse;
    smx_data data;
    size_t row_count;
    smx_table *table, *group_table;
    smx_model *model;
    smx_report *report;
    smx_predictor *predictor;
    smx_sampler *sampler;
    smx_review *review;
    smx_experiment *experiment;
    smx_plane *plane;
    smx_outlier_test *outlier_test;
    smx_evaluation *evaluation;
    smx_bootstrap *bootstrap;
    smx_inference *inference;
    smx_profile *profile;
    char *bytes;
} call;

/* On failure, `self->error` has a message that uses the front end's parameter names. */
smx_status run_operation(call *self, const char *name);
void free_call(call *self);

/* Each front end defines the declarations below. */

typedef struct spelling {
    const char *setting;
    const char *text;
} spelling;

/* The parameters whose names differ from the library's fields. An empty entry ends the list. */
extern const spelling frontend_parameter_names[];

/* The text for whole settings of a message, such as "families=auto", in the same form. */
extern const spelling frontend_setting_phrases[];

/* A value of the request, valid until the call ends. */
value frontend_get_value(struct frontend *frontend, const char *name);

/* Memory that is freed when the call ends. */
void *frontend_allocate(struct frontend *frontend, size_t byte_count);

/* These add a value to the reply. frontend_put_array returns uninitialised storage, and takes a
 * `column_count` of 0 for a vector. frontend_put_handle takes ownership of `handle`. When out of
 * memory, a front end returns null and raises the error itself. */
void *frontend_put_array(struct frontend *frontend, const char *name, value_kind kind,
                         size_t row_count, size_t column_count);
void frontend_put_number(struct frontend *frontend, const char *name, double number);
void frontend_put_strings(struct frontend *frontend, const char *name, const char *const *strings,
                          size_t count);
void frontend_put_handle(struct frontend *frontend, const char *name, model_handle *handle);

/* The interpreter lock. While it is released, only frontend_poll may be called. */
void frontend_release_lock(struct frontend *frontend);
void frontend_acquire_lock(struct frontend *frontend);

/* Prints `line` unless it is null. Returns false if the user has interrupted the call. */
bool frontend_poll(struct frontend *frontend, const char *line);

#endif
