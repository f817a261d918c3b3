#include "common/predictions.h"
#include "common/stream.h"

#include <math.h>
#include <stdlib.h>

constexpr size_t BLOCK_CELLS = 1 << 18;

smx_status init_prediction_block(const smx_model *model, size_t max_rows, bool with_posteriors,
                                 size_t threads, prediction_block *block, smx_error *error)
{
    const size_t posterior_count = with_posteriors ? model->classes : 0;
    *block = (prediction_block){
        .model = model,
        .results = {calloc(max_rows, sizeof(int)), calloc(max_rows, sizeof(double)),
                    calloc(max_rows, sizeof(double)),
                    with_posteriors ? &block->posteriors : nullptr},
        .posteriors = create_matrix_view(calloc(max_rows * posterior_count + 1, sizeof(double)), 0,
                                         posterior_count)};
    if (!block->results.classes || !block->results.probabilities || !block->results.log_densities ||
        !block->posteriors.data)
        return OUT_OF_MEMORY(error);
    return smx_predictor_alloc(model, nullptr, threads, &block->predictor, error);
}

smx_status predict_block(prediction_block *block, const smx_sparse *sparse, const gsl_matrix *x,
                         smx_error *error)
{
    block->posteriors.size1 = x->size1;
    return smx_predict_sparse(block->predictor, sparse, x, &block->results, error);
}

void free_prediction_block(prediction_block *block)
{
    smx_predictor_free(block->predictor);
    free(block->results.classes);
    free(block->results.probabilities);
    free(block->results.log_densities);
    free(block->posteriors.data);
}

smx_status put_prediction_header(smx_output *output, const prediction_block *block,
                                 smx_error *error)
{
    smx_put_text(output, "class");
    smx_put_text(output, "probability");
    smx_put_text(output, "log_density");
    for (size_t k = 0; block->writes_posteriors && k < block->posteriors.size2; k++)
        TRY(put_concatenated(output, "p_", block->model->class_names[k], error));
    return SMX_OK;
}

void put_prediction(smx_output *output, size_t row, const void *context)
{
    const prediction_block *block = context;
    const int index = block->results.classes[row];
    smx_put_text(output, index == SMX_UNLABELLED ? "" : block->model->class_names[index]);
    smx_put_number(output, block->results.probabilities[row]);
    smx_put_number(output, block->results.log_densities[row]);
    for (size_t k = 0; block->writes_posteriors && k < block->posteriors.size2; k++)
        smx_put_number(output, block->posteriors.data[row * block->posteriors.tda + k]);
}

/* Iterates over a table in blocks, restoring its blank lines (gaps) as all-missing rows. */
typedef struct table_cursor {
    const smx_table *table;
    size_t row, gap;
    size_t max_rows;
    double *cells;
    size_t *source_rows; /* the table's row for each of the block's, or SIZE_MAX for a gap */
    prediction_block block;
} table_cursor;

static smx_status predict_next_block(table_cursor *cursor, size_t *row_count, smx_error *error)
{
    const smx_table *table = cursor->table;
    for (*row_count = 0; *row_count < cursor->max_rows &&
                         cursor->row + cursor->gap < table->rows + table->gap_count;) {
        double *const x = cursor->cells + *row_count * table->features;
        const size_t end_row =
            cursor->gap < table->gap_count ? table->gaps[cursor->gap] : table->rows;
        const size_t count = MIN(end_row - cursor->row, cursor->max_rows - *row_count);
        TRY(smx_table_rows(table, cursor->row, count, x, nullptr, nullptr, error));
        for (size_t j = 0; count == 0 && j < table->features; j++)
            x[j] = NAN;
        for (size_t i = 0; i < MAX(count, 1); i++)
            cursor->source_rows[*row_count + i] = count ? cursor->row + i : SIZE_MAX;
        cursor->row += count;
        cursor->gap += count == 0;
        *row_count += MAX(count, 1);
    }
    const gsl_matrix x = create_matrix_view(cursor->cells, *row_count, table->features);
    return *row_count > 0 ? predict_block(&cursor->block, table->data.sparse, &x, error) : SMX_OK;
}

/* Broadcasts the sender's block as a sum to which the other ranks contribute zeros. */
static void broadcast_block(const smx_group *group, bool is_sender, table_cursor *cursor,
                            size_t *row_count)
{
    const smx_predictions *results = &cursor->block.results;
    double count = is_sender ? (double)*row_count : 0, *const classes = cursor->cells;
    group->sum(group->context, &count, 1);
    *row_count = (size_t)count;
    for (size_t i = 0; i < *row_count; i++) {
        classes[i] = is_sender ? results->classes[i] : 0;
        if (!is_sender)
            results->probabilities[i] = results->log_densities[i] = 0;
    }
    group->sum(group->context, classes, *row_count);
    group->sum(group->context, results->probabilities, *row_count);
    group->sum(group->context, results->log_densities, *row_count);
    for (size_t i = 0; i < *row_count; i++)
        results->classes[i] = (int)classes[i];
}

static void put_table_row(smx_output *output, size_t row, const void *context)
{
    const table_cursor *cursor = context;
    put_kept_cells(output, cursor->table, cursor->source_rows[row]);
    put_prediction(output, row, &cursor->block);
}

static smx_status write_table(table_cursor *cursor, size_t threads, smx_output *output,
                              smx_error *error)
{
    const smx_group *group = cursor->table->data.group;
    smx_status status = SMX_OK;
    if (output)
        status = put_csv_header(output, cursor->table, "class,probability,log_density", error);
    for (size_t rank = 0, row_count = 0; rank < (group ? group->size : 1); rank += row_count == 0) {
        const bool is_sender = !group || group->rank == rank;
        if (is_sender && status == SMX_OK)
            status = predict_next_block(cursor, &row_count, error);
        TRY(smx_group_agree(group, status, error));
        if (group)
            broadcast_block(group, is_sender, cursor, &row_count);
        if (output)
            status = smx_put_rows(output, row_count, put_table_row, cursor, threads, error);
    }
    return smx_group_agree(group, status, error);
}

smx_status write_predictions(const smx_model *model, const smx_table *table, size_t threads,
                             smx_output *output, smx_error *error)
{
    table_cursor cursor = {.table = table, .max_rows = BLOCK_CELLS / (table->features + 4) + 1};
    cursor.cells = calloc(cursor.max_rows, table->features * sizeof *cursor.cells);
    cursor.source_rows = calloc(cursor.max_rows, sizeof *cursor.source_rows);
    smx_status status =
        init_prediction_block(model, cursor.max_rows, false, threads, &cursor.block, error);
    if (!cursor.cells || !cursor.source_rows)
        status = OUT_OF_MEMORY(error);
    const smx_status group_status = smx_group_agree(table->data.group, status, error);
    status = status == SMX_OK && group_status == SMX_OK
                 ? write_table(&cursor, threads, output, error)
                 : group_status;
    free_prediction_block(&cursor.block);
    free(cursor.cells);
    free(cursor.source_rows);
    return status;
}
