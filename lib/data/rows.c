#include "data/rows.h"

#include "base/arrays.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static smx_status convert_soft_labels(smx_pool *pool, const gsl_matrix *soft, smx_mask *mask,
                                      smx_error *error)
{
    if (soft->size2 != mask->class_count)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`soft_labels` has %zu columns; expected %zu (`classes`)", soft->size2,
                        mask->class_count);
    double *logs = SMX_ALLOCATE(pool, double, smx_multiply_sizes(soft->size1, soft->size2));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < soft->size1; i++) {
        double total = 0;
        for (size_t c = 0; c < soft->size2; c++) {
            const double probability = soft->data[i * soft->tda + c];
            if (!(probability >= 0 && probability <= 1))
                return SMX_FAIL(error, SMX_BAD_DATA,
                                "`soft_labels` has %g in row %zu, column %zu; expected 0 to 1",
                                probability, i + 1, c + 1);
            logs[i * soft->size2 + c] = log(probability);
            total += probability;
        }
        if (total == 0)
            return SMX_FAIL(error, SMX_BAD_DATA, "row %zu of `soft_labels` is 0 for every class",
                            i + 1);
    }
    mask->soft_pattern_count = soft->size1;
    mask->log_soft = logs;
    return SMX_OK;
}

smx_status smx_check_row_form(const smx_data *data, smx_error *error)
{
    const int count = data ? !!data->x + !!data->x_float + !!data->source : 0;
    if (count != 1 && !(count == 0 && data && data->sparse))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`data` sets %d of `x`, `x_float` and `source`; expected 1", count);
    return SMX_OK;
}

void smx_copy_rows(const smx_data *data, size_t first, size_t count, double *to)
{
    const gsl_matrix_float *floats = data->x_float;
    if (!floats && !data->x) {
        for (size_t i = 0; i < count; i++)
            to[i] = (double)(first + i);
        return;
    }
    const size_t d = floats ? floats->size2 : data->x->size2;
    const size_t stride = floats ? floats->tda : data->x->tda;
    const size_t contiguous_rows = stride == d ? count : 1; /* rows per copy */
    for (size_t i = 0; i < count; i += contiguous_rows) {
        if (floats)
            smx_widen(to + i * d, floats->data + (first + i) * stride, contiguous_rows * d);
        else
            memcpy(to + i * d, data->x->data + (first + i) * stride,
                   contiguous_rows * d * sizeof *to);
    }
}

smx_status smx_rows_view(smx_pool *pool, const smx_data *data, smx_rows *rows, smx_error *error)
{
    SMX_TRY(smx_check_row_form(data, error));
    *rows = (smx_rows){.local.count = smx_get_row_count(data),
                       .floats = data->x_float,
                       .source = data->source,
                       .feature_count = smx_get_column_count(data),
                       .group = data->group,
                       .row_groups = data->row_groups,
                       .mask.class_count = data->classes,
                       .feature_names = data->feature_names,
                       .class_names = data->class_names};
    if (!data->source)
        rows->local = (smx_batch){rows->local.count,
                                  data->x ? data->x->data : nullptr,
                                  data->x ? data->x->tda : 0,
                                  data->labels,
                                  data->weights,
                                  nullptr};
    if (rows->feature_count == 0 || rows->feature_count > INT_MAX || data->classes > INT_MAX)
        return SMX_FAIL(
            error, SMX_BAD_ARGUMENT,
            "`data` has %zu columns and %zu classes; expected 1 to %d columns and 0 to %d classes",
            rows->feature_count, data->classes, INT_MAX, INT_MAX);
    return data->soft_labels ? convert_soft_labels(pool, data->soft_labels, &rows->mask, error)
                             : SMX_OK;
}

size_t smx_choose_batch_size(const smx_rows *rows)
{
    const size_t max_cells = (size_t)1 << 19;
    return smx_max(max_cells / rows->feature_count, 48);
}

smx_batch_buffer smx_batch_buffer_create(smx_pool *pool, const smx_rows *rows, size_t count)
{
    smx_batch_buffer buffer = {};
    if (rows->source) {
        buffer.x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, rows->source->features));
        buffer.labels = rows->source->has_labels ? SMX_ALLOCATE(pool, int, count) : nullptr;
        buffer.weights = rows->source->has_weights ? SMX_ALLOCATE(pool, double, count) : nullptr;
    } else if (rows->floats) {
        buffer.x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, rows->floats->size2));
    } else if (rows->columns || rows->lower) {
        buffer.x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, rows->feature_count));
    }
    return buffer;
}

/* `selected` may alias `block->x`: column indices ascend, so no cell is overwritten before it is
 * read. */
static void select_cells(const smx_rows *rows, smx_batch *block, double *selected)
{
    const size_t d = rows->feature_count;
    for (size_t i = 0; i < block->count; i++)
        for (size_t j = 0; j < d; j++) {
            const double cell =
                block->x[i * block->stride + (rows->columns ? rows->columns[j] : j)];
            const bool is_outlier = rows->lower && (cell < rows->lower[j] || cell > rows->upper[j]);
            selected[i * d + j] = is_outlier ? NAN : cell;
        }
    block->x = selected;
    block->stride = d;
}

smx_status smx_rows_fetch(const smx_rows *rows, size_t first, size_t count,
                          const smx_batch_buffer *buffer, smx_batch *block, smx_error *error)
{
    const smx_source *source = rows->source;
    const smx_batch *local = &rows->local;
    count = smx_min(count, local->count - first);
    if (source) {
        SMX_TRY(source->read(source->context, first, count, buffer->x, buffer->labels,
                             buffer->weights, error));
        *block = (smx_batch){count,          buffer->x,       source->features,
                             buffer->labels, buffer->weights, nullptr};
    } else {
        if (rows->floats)
            smx_copy_rows(&(smx_data){.x_float = rows->floats}, first, count, buffer->x);
        *block = (smx_batch){count,
                             rows->floats ? buffer->x : local->x + first * local->stride,
                             rows->floats ? rows->floats->size2 : local->stride,
                             local->labels ? local->labels + first : nullptr,
                             local->weights ? local->weights + first : nullptr,
                             local->documents};
    }
    if (rows->columns || rows->lower)
        select_cells(rows, block, buffer->x);
    return SMX_OK;
}

smx_status smx_rows_visit(const smx_rows *rows, size_t first, size_t end, smx_visitor *visit,
                          void *context, smx_error *error)
{
    return smx_rows_visit_by(rows, first, end, smx_choose_batch_size(rows), visit, context, error);
}

smx_status smx_rows_visit_by(const smx_rows *rows, size_t first, size_t end, size_t max_rows,
                             smx_visitor *visit, void *context, smx_error *error)
{
    smx_pool pool = {};
    const size_t batch = smx_min(max_rows, end - first);
    const smx_batch_buffer buffer = smx_batch_buffer_create(&pool, rows, batch);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    for (; status == SMX_OK && first < end; first += batch) {
        smx_batch block;
        status = smx_rows_fetch(rows, first, smx_min(batch, end - first), &buffer, &block, error);
        if (status == SMX_OK)
            status = visit(context, &block, first, error);
    }
    smx_pool_free(&pool);
    return status;
}
