/* Prediction, with low latency for one row and high throughput for millions. */
#include "operations.h"

#include <stdatomic.h>

/* Up to this many rows, the handle's cached predictor is used. It has one thread, so that an idle
 * model holds no thread pool. */
constexpr size_t MAX_CACHED_PREDICTOR_ROWS = 4096;

/* Rows per thread in a transposed block, few enough to stay in the cache. */
constexpr size_t BLOCK_ROWS = 1536;

/* Leaves `*priors` null if the request has none. */
static smx_status get_priors(call *self, size_t class_count, const double **priors)
{
    const value argument = get_setting(self, "priors");
    *priors = argument.items;
    if (argument.kind == VALUE_ABSENT ||
        (argument.kind == VALUE_DOUBLES && argument.count == class_count))
        return SMX_OK;
    if (!is_keyword(argument, "equal"))
        return FAIL(self, "`priors` must be \"equal\" or a number for each of the %zu class_count",
                    class_count);
    double *ones = frontend_allocate(self->frontend, class_count * sizeof *ones);
    if (!ones)
        return SMX_NO_MEMORY;
    for (size_t c = 0; c < class_count; c++)
        ones[c] = 1;
    *priors = ones;
    return SMX_OK;
}

static bool uses_cached_predictor(const call *self)
{
    return self->row_count <= MAX_CACHED_PREDICTOR_ROWS &&
           get_setting(self, "priors").kind == VALUE_ABSENT;
}

smx_status acquire_predictor(call *self, model_handle *handle, size_t thread_count)
{
    const double *priors;
    TRY(get_priors(self, handle->model->classes, &priors));
    if (uses_cached_predictor(self)) {
        thread_count = 1;
        self->predictor = atomic_exchange(&handle->cached_predictor, nullptr);
    }
    if (!self->predictor)
        TRY_UNLOCKED(self, smx_predictor_alloc(handle->model, priors, thread_count,
                                               &self->predictor, &self->error));
    return SMX_OK;
}

void release_predictor(call *self, model_handle *handle)
{
    if (uses_cached_predictor(self))
        self->predictor = atomic_exchange(&handle->cached_predictor, self->predictor);
}

/* Adds the one result that the request names as `output`. Posteriors get the shape of `posteriors`.
 */
static smx_status put_result(call *self, size_t row_count, gsl_matrix *posteriors,
                             smx_predictions *out)
{
    const value output = frontend_get_value(self->frontend, "output");
    *out = (smx_predictions){};
    if (is_keyword(output, "posteriors")) {
        out->posteriors = posteriors;
        return put_matrix(self, "result", posteriors->size1, posteriors->size2, posteriors);
    }
    if (is_keyword(output, "log_densities"))
        out->log_densities =
            frontend_put_array(self->frontend, "result", VALUE_DOUBLES, row_count, 0);
    else
        out->classes = frontend_put_array(self->frontend, "result", VALUE_INTEGERS, row_count, 0);
    return out->log_densities || out->classes ? SMX_OK : SMX_NO_MEMORY;
}

/* `cells` and any posteriors in `out` have a column for each row of the table. */
static smx_status predict_blocks(call *self, value cells, const smx_predictions *out,
                                 size_t block_size)
{
    const size_t row_count = cells.column_count, column_count = cells.count / row_count;
    const size_t class_count = out->posteriors ? out->posteriors->size1 : 0;
    double *buffer = frontend_allocate(self->frontend,
                                       block_size * (column_count + class_count) * sizeof *buffer);
    if (!buffer)
        return SMX_NO_MEMORY;
    for (size_t first = 0; first < row_count; first += block_size) {
        const size_t count = row_count - first < block_size ? row_count - first : block_size;
        const double *source = (const double *)cells.items + first;
        const gsl_matrix x = view_matrix(buffer, count, column_count);
        gsl_matrix posteriors = view_matrix(buffer + block_size * column_count, count, class_count);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < column_count; j++)
                x.data[i * column_count + j] = source[j * row_count + i];
        const smx_predictions block = {
            .classes = out->classes ? out->classes + first : nullptr,
            .log_densities = out->log_densities ? out->log_densities + first : nullptr,
            .posteriors = class_count ? &posteriors : nullptr};
        TRY_UNLOCKED(self, smx_predict(self->predictor, &x, &block, &self->error));
        for (size_t c = 0; c < class_count; c++)
            for (size_t i = 0; i < count; i++)
                out->posteriors->data[c * row_count + first + i] =
                    posteriors.data[i * class_count + c];
    }
    return SMX_OK;
}

/* A column-major matrix, such as R's, needs no transposed copy. */
static smx_status predict_column_major(call *self, model_handle *handle, value cells,
                                       size_t thread_count)
{
    const size_t row_count = cells.column_count;
    self->row_count = row_count;
    const size_t block_size =
        row_count / thread_count < BLOCK_ROWS ? row_count : BLOCK_ROWS * thread_count;
    gsl_matrix posteriors = {.size1 = handle->model->classes, .size2 = row_count};
    smx_predictions out;
    TRY(put_result(self, row_count, &posteriors, &out));
    TRY(acquire_predictor(self, handle, thread_count));
    smx_status status = predict_blocks(self, cells, &out, block_size);
    if (status == SMX_BAD_DATA) /* retry as one block, so that the message has the right row */
        status = predict_blocks(self, cells, &out, row_count);
    release_predictor(self, handle);
    return status;
}

smx_status predict_rows(call *self)
{
    model_handle *handle;
    size_t thread_count;
    TRY(get_any_model(self, &handle));
    TRY(get_thread_count(self, &thread_count));
    const value column_major = frontend_get_value(self->frontend, "column_major");
    if (column_major.kind == VALUE_DOUBLES && column_major.column_count > 0)
        return predict_column_major(self, handle, column_major, thread_count);

    TRY(get_model_rows(self, handle->model));
    const gsl_matrix *x = self->data.x;
    const size_t row_count = self->row_count;
    gsl_matrix posteriors = {.size1 = row_count, .size2 = handle->model->classes};
    smx_predictions out;
    TRY(put_result(self, row_count, &posteriors, &out));
    TRY(acquire_predictor(self, handle, thread_count));
    TRY_UNLOCKED(
        self, self->data.x_float
                  ? smx_predict_float(self->predictor, self->data.x_float, &out, &self->error)
                  : smx_predict_sparse(self->predictor, self->data.sparse, x, &out, &self->error));
    release_predictor(self, handle);
    return SMX_OK;
}
