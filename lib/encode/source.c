#include "encode/source.h"

#include "base/threads.h"
#include "encode/encoder.h"

#include <math.h>
#include <string.h>

constexpr size_t MAX_CACHED_CELLS = (size_t)1 << 20;

/* The projection of an in-memory table is cached if it is at least this many times smaller. */
constexpr size_t MIN_COMPRESSION_RATIO = 4;

constexpr size_t BATCH_CELLS = 1 << 15;
constexpr size_t CHUNK_ROWS = 16 * SMX_ENCODER_ROWS;

/* Destinations for a range of encoded rows. Any may be NULL. */
typedef struct output_buffers {
    double *x;
    int *labels;
    double *weights;
    double *log_factors; /* sums over the labelled rows, then over the unlabelled rows */
} output_buffers;

static smx_status add_log_factors(const smx_batch *block, size_t column_count,
                                  const double *factors, size_t first_row, double *sums,
                                  smx_error *error)
{
    for (size_t i = 0; i < block->count; i++) {
        if (smx_get_weight(block, i) == 0)
            continue;
        if (!isfinite(factors[i]))
            return smx_report_extreme_cell(block->x + i * block->stride, column_count,
                                           first_row + i, error);
        sums[smx_get_label(block, i) == SMX_UNLABELLED] += smx_get_weight(block, i) * factors[i];
    }
    return SMX_OK;
}

static smx_status encode_batches(smx_pool *pool, const smx_encoded_rows *encoded, size_t first_row,
                                 size_t row_count, output_buffers output, smx_error *error)
{
    const size_t width = encoded->source.features;
    const size_t tile_count =
        smx_max(BATCH_CELLS / encoded->raw->feature_count / SMX_ENCODER_ROWS, 1);
    const size_t batch_size = smx_min(row_count, tile_count * SMX_ENCODER_ROWS);
    const smx_batch_buffer buffer = smx_batch_buffer_create(pool, encoded->raw, batch_size);
    double *factors = output.log_factors ? SMX_ALLOCATE(pool, double, batch_size) : nullptr;
    double *discarded =
        output.x ? nullptr : SMX_ALLOCATE(pool, double, smx_multiply_sizes(batch_size, width));
    smx_encoder encoder;
    smx_encoder_create(pool, encoded->encoding, &encoder);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t offset = 0; offset < row_count; offset += batch_size) {
        smx_batch block;
        SMX_TRY(smx_rows_fetch(encoded->raw, first_row + offset,
                               smx_min(row_count - offset, batch_size), &buffer, &block, error));
        smx_encoder_run(&encoder, block.x, block.stride, block.count,
                        output.x ? output.x + offset * width : discarded, width, factors);
        if (output.labels && block.labels)
            memcpy(output.labels + offset, block.labels, block.count * sizeof *output.labels);
        if (output.weights && block.weights)
            memcpy(output.weights + offset, block.weights, block.count * sizeof *output.weights);
        if (factors)
            SMX_TRY(add_log_factors(&block, encoded->raw->feature_count, factors,
                                    first_row + offset, output.log_factors, error));
    }
    return SMX_OK;
}

/* Called concurrently, so each call allocates its own workspace. */
static smx_status encode_range(const smx_encoded_rows *encoded, size_t first_row, size_t row_count,
                               output_buffers output, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = encode_batches(&pool, encoded, first_row, row_count, output, error);
    smx_pool_free(&pool);
    return status;
}

static smx_status read_rows(void *context, size_t first_row, size_t row_count, double *x,
                            int *labels, double *weights, smx_error *error)
{
    return encode_range(context, first_row, row_count,
                        (output_buffers){x, labels, weights, nullptr}, error);
}

typedef struct chunk_result {
    double log_factors[2];
    smx_status status;
    smx_error error;
} chunk_result;

typedef struct encoding_pass {
    const smx_encoded_rows *encoded;
    output_buffers cache;
    chunk_result *thread_results; /* the latest chunk of each thread */
    chunk_result total;
} encoding_pass;

static void encode_chunk(void *context, size_t chunk, size_t thread)
{
    const encoding_pass *pass = context;
    const smx_source *source = &pass->encoded->source;
    const output_buffers *cache = &pass->cache;
    const size_t first_row = chunk * CHUNK_ROWS;
    chunk_result *result = &pass->thread_results[thread];
    result->log_factors[0] = result->log_factors[1] = 0;
    result->status =
        encode_range(pass->encoded, first_row, smx_min(source->rows - first_row, CHUNK_ROWS),
                     (output_buffers){cache->x ? cache->x + first_row * source->features : nullptr,
                                      cache->labels ? cache->labels + first_row : nullptr,
                                      cache->weights ? cache->weights + first_row : nullptr,
                                      result->log_factors},
                     &result->error);
}

static void add_chunk(void *context, size_t, size_t thread)
{
    encoding_pass *pass = context;
    const chunk_result *result = &pass->thread_results[thread];
    if (pass->total.status == SMX_OK && result->status != SMX_OK)
        pass->total = *result;
    pass->total.log_factors[0] += result->log_factors[0];
    pass->total.log_factors[1] += result->log_factors[1];
}

static bool should_cache(const smx_rows *raw, const smx_source *source)
{
    return smx_multiply_sizes(source->rows, source->features) <= MAX_CACHED_CELLS ||
           (!raw->source && source->features * MIN_COMPRESSION_RATIO <= raw->feature_count);
}

smx_status smx_encode_rows(smx_pool *pool, const smx_rows *raw, const smx_encoding *encoding,
                           size_t thread_count, smx_encoded_rows *encoded, smx_data *data,
                           smx_error *error)
{
    const size_t n = raw->local.count, width = smx_encoded_width(encoding);
    const smx_source source = {
        .rows = n,
        .features = width,
        .has_labels = raw->source ? raw->source->has_labels : raw->local.labels != nullptr,
        .has_weights = raw->source ? raw->source->has_weights : raw->local.weights != nullptr,
        .read = read_rows,
        .context = encoded};
    *encoded = (smx_encoded_rows){.raw = raw, .encoding = encoding, .source = source};
    encoding_pass pass = {.encoded = encoded,
                          .thread_results = SMX_ALLOCATE(pool, chunk_result, thread_count)};
    if (should_cache(raw, &source))
        pass.cache = (output_buffers){
            .x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(n, width)),
            .labels = source.has_labels ? SMX_ALLOCATE(pool, int, n) : nullptr,
            .weights = source.has_weights ? SMX_ALLOCATE(pool, double, n) : nullptr};
    SMX_TRY(SMX_GROUP_POOL_STATUS(raw->group, pool, error));

    smx_parallel_for((n + CHUNK_ROWS - 1) / CHUNK_ROWS, thread_count, encode_chunk, add_chunk,
                     &pass);
    const smx_status status = pass.total.status;
    SMX_TRY(smx_allreduce_status(
        raw->group, status == SMX_OK ? status : smx_forward_error(error, status, &pass.total.error),
        error));
    smx_group_sum(raw->group, pass.total.log_factors, 2);
    encoded->labelled_log_factor = pass.total.log_factors[0];
    encoded->unlabelled_log_factor = pass.total.log_factors[1];

    encoded->matrix = (gsl_matrix){.size1 = n, .size2 = width, .tda = width, .data = pass.cache.x};
    data->x = pass.cache.x ? &encoded->matrix : nullptr;
    data->x_float = nullptr;
    data->source = pass.cache.x ? nullptr : &encoded->source;
    data->labels = pass.cache.labels;
    data->weights = pass.cache.weights;
    data->levels = nullptr;
    return SMX_OK;
}
