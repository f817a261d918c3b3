#include "io/parse/block.h"

#include "base/threads.h"

#include "io/csv/cell.h"
#include "io/parse/row.h"

#include <math.h>
#include <stdlib.h>

constexpr size_t CELLS_PER_TASK = 1 << 13;
/* A smaller mapped file is validated in less time than a thread takes to start. */
constexpr size_t MIN_PARALLEL_MAPPED_CELLS = 1 << 20;

typedef struct task_result {
    size_t task_index;
    smx_status status;
    smx_error error;
} task_result;

typedef struct parse_job {
    const smx_file *file;
    const smx_binding *binding;
    const smx_parsed_block *output;
    size_t rows_per_task;
    task_result *results; /* one for each thread */
} parse_job;

smx_status smx_allocate_parsed_block(smx_file *file, const smx_binding *binding, bool keep_cells,
                                     smx_parsed_block *parsed, smx_error *error)
{
    smx_pool *pool = &file->pool;
    const size_t rows = file->block_capacity, columns = file->schema.column_count;
    *parsed = (smx_parsed_block){.extras = SMX_ALLOCATE(pool, double, rows * binding->extras.count),
                                 .labels = SMX_ALLOCATE(pool, smx_span, rows),
                                 .label_numbers = SMX_ALLOCATE(pool, double, rows),
                                 .label_spellings = SMX_ALLOCATE(pool, size_t, rows),
                                 .all_columns = SMX_ALLOCATE(pool, size_t, columns),
                                 .text_columns.columns = SMX_ALLOCATE(pool, size_t, columns),
                                 .text_indices = SMX_ALLOCATE(pool, size_t, columns)};
    if (keep_cells)
        parsed->cells = SMX_ALLOCATE(pool, smx_span, rows * columns);
    if (keep_cells && !smx_file_is_text(file))
        parsed->cell_numbers = SMX_ALLOCATE(pool, double, rows *columns);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t j = 0; j < columns; j++) {
        parsed->all_columns[j] = j;
        parsed->text_indices[j] = parsed->text_columns.count;
        if (binding->roles[j] == SMX_ROLE_CATEGORY ||
            binding->roles[j] == SMX_ROLE_POSSIBLE_FEATURE)
            parsed->text_columns.columns[parsed->text_columns.count++] = j;
    }
    parsed->text_cells = SMX_ALLOCATE(pool, smx_span, rows * parsed->text_columns.count);
    return SMX_POOL_STATUS(pool, error);
}

static smx_status parse_each_row(const parse_job *job, size_t first, size_t count, smx_error *error)
{
    const smx_column_list *features = &job->binding->features;
    const size_t text_column_count = job->output->text_columns.count;
    bool has_absent_column = false;
    for (size_t j = 0; j < features->count; j++)
        has_absent_column |= features->columns[j] == SMX_NO_COLUMN;
    for (size_t i = 0; has_absent_column && i < count * features->count; i++)
        job->output->x[first * features->count + i] = NAN;
    memset(job->output->text_cells + first * text_column_count, 0,
           count * text_column_count * sizeof(smx_span));
    for (smx_row row = {job->file, job->binding, job->output, first}; row.index < first + count;
         row.index++)
        SMX_TRY(smx_parse_row(&row, error));
    return SMX_OK;
}

/* Whether any of `cells` from `first` to before `end` is infinite. The loops have no early exit, so
 * that they vectorise. */
static bool has_infinity(const void *cells, bool is_float, size_t first, size_t end)
{
    float float_count = 0;
    double double_count = 0;
#pragma omp simd reduction(+ : float_count)
    for (size_t i = first; i < (is_float ? end : first); i++)
        float_count += fabsf(((const float *)cells)[i]) == INFINITY ? 1.0F : 0.0F;
#pragma omp simd reduction(+ : double_count)
    for (size_t i = first; i < (is_float ? first : end); i++)
        double_count += fabs(((const double *)cells)[i]) == INFINITY ? 1.0 : 0.0;
    return float_count + double_count > 0;
}

static smx_status reject_infinity(const parse_job *job, size_t first, size_t count,
                                  smx_error *error)
{
    const smx_column_list *features = &job->binding->features;
    const void *const cells =
        job->output->mapped_cells ? job->output->mapped_cells : job->output->x;
    const bool is_float = job->output->mapped_cells && job->file->npy.cell_size == sizeof(float);
    size_t cell = first * features->count;
    if (!has_infinity(cells, is_float, cell, cell + count * features->count))
        return SMX_OK;
    while (cell + 1 < (first + count) * features->count &&
           !has_infinity(cells, is_float, cell, cell + 1))
        cell++;
    return smx_report_cell_error(job->file, cell / features->count,
                                 features->columns[cell % features->count], error,
                                 "the value is infinite; replace it by NaN if it is missing");
}

static smx_status parse_npy(const parse_job *job, size_t first, size_t count, smx_error *error)
{
    const smx_binding *binding = job->binding;
    const smx_parsed_block *output = job->output;
    const smx_npy *npy = &job->file->npy;
    const struct {
        const size_t *columns;
        size_t width;
        double *numbers;
    } parts[] = {
        {binding->features.columns, output->mapped_cells ? 0 : binding->features.count, output->x},
        {binding->extras.columns, binding->extras.count, output->extras},
        {&binding->label, binding->label != SMX_NO_COLUMN, output->label_numbers},
        {output->all_columns, output->cell_numbers ? npy->column_count : 0, output->cell_numbers}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (parts[i].width > 0)
            SMX_TRY(smx_npy_read(npy, job->file->first_row + first, count, parts[i].columns,
                                 parts[i].width, parts[i].numbers + first * parts[i].width, error));
    return SMX_OK;
}

/* Looks labels up in parallel, so that the serial interning step has only new ones to hash. */
static void find_spellings(const parse_job *job, size_t first, size_t count)
{
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    for (size_t row = first; job->output->spellings && row < first + count; row++)
        job->output->label_spellings[row] = smx_dictionary_find(
            job->output->spellings,
            smx_get_parsed_label(job->file, job->binding, job->output, row, buffer));
}

/* A code also matches after rounding to float, as it is stored in float32 data. */
static void replace_missing_codes(const smx_file *file, double *values, size_t count)
{
    for (size_t k = 0; k < file->missing_code_count; k++) {
        const double code = file->missing_codes[k],
                     rounded_code = smx_file_is_text(file) ? code : (float)code;
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == code || values[i] == rounded_code ? NAN : values[i];
    }
}

static smx_status parse_rows(const parse_job *job, size_t index, smx_error *error)
{
    const size_t first = index * job->rows_per_task,
                 count = smx_min(job->rows_per_task, job->file->row_count - first);
    SMX_TRY((smx_file_is_npy(job->file) ? parse_npy : parse_each_row)(job, first, count, error));
    if (!smx_file_is_text(job->file))
        SMX_TRY(reject_infinity(job, first, count, error));
    const size_t width = job->binding->features.count;
    if (!job->output->mapped_cells)
        replace_missing_codes(job->file, job->output->x + first * width, count * width);
    find_spellings(job, first, count);
    return SMX_OK;
}

/* Each thread runs its tasks in increasing order, so its first failure is its earliest row. */
static void run_task(void *context, size_t index, size_t thread)
{
    const parse_job *job = context;
    task_result *result = &job->results[thread];
    if (result->status == SMX_OK) {
        result->task_index = index;
        result->status = parse_rows(job, index, &result->error);
    }
}

/* Interns the text cells of one column in row order. For a column of unknown type, it also records
 * whether numbers and text occur. */
static smx_status intern_column_spellings(const parse_job *job, size_t text_index, smx_error *error)
{
    const smx_parsed_block *output = job->output;
    const size_t column = output->text_columns.columns[text_index],
                 feature = job->binding->indices[column];
    const bool is_untyped = job->binding->roles[column] == SMX_ROLE_POSSIBLE_FEATURE;
    smx_column_spellings *spellings = &output->vocabulary->columns[feature];
    spellings->is_declared |= smx_has_declared_levels(&job->file->schema, column);
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    for (size_t row = 0; row < job->file->row_count; row++) {
        const size_t index = row * job->binding->features.count + feature;
        double *const cell = &output->x[index];
        smx_span text = output->text_cells[row * output->text_columns.count + text_index];
        if (!text.start && isnan(*cell))
            *cell =
                spellings->missing_value; /* also clears a NaN payload that looks like a spelling */
        else if (!text.start && is_untyped)
            spellings->number_count++;
        else if (!text.start)
            text = (smx_span){buffer, smx_format_number(*cell, buffer)};
        const size_t previous_unseen = spellings->unseen_count;
        if (text.start)
            SMX_TRY(smx_intern_spelling(output->vocabulary, feature, text, cell, error));
        if (output->unseen)
            output->unseen[index] = spellings->unseen_count > previous_unseen;
        if (is_untyped && text.start && !spellings->first_file && !smx_is_placeholder(text) &&
            !smx_is_missing_marker(text)) {
            spellings->first_file = smx_pool_copy_text(&output->vocabulary->pool, job->file->name);
            spellings->first_line = smx_file_get_line(job->file, row);
        }
    }
    return SMX_POOL_STATUS(&output->vocabulary->pool, error);
}

smx_status smx_parse_block(const smx_file *file, const smx_binding *binding,
                           const smx_parsed_block *parsed, size_t threads, smx_error *error)
{
    const size_t rows_per_task = file->npy.is_fortran_order
                                     ? file->row_count / 8 + 1
                                     : CELLS_PER_TASK / file->schema.column_count + 1;
    const bool is_small = parsed->mapped_cells &&
                          file->end_offset * file->schema.column_count < MIN_PARALLEL_MAPPED_CELLS;
    const size_t thread_count =
        is_small ? 1 : smx_max(1, smx_min(threads, file->row_count / rows_per_task));
    parse_job job = {file, binding, parsed, rows_per_task,
                     calloc(thread_count, sizeof(task_result))};
    if (!job.results)
        return SMX_OUT_OF_MEMORY(error, thread_count * sizeof(task_result));
    smx_parallel_for((file->row_count + rows_per_task - 1) / rows_per_task, thread_count, run_task,
                     nullptr, &job);
    smx_status status = SMX_OK;
    for (size_t t = 0, earliest_task = SIZE_MAX; t < thread_count; t++) {
        const task_result *result = &job.results[t];
        if (result->status != SMX_OK && result->task_index < earliest_task) {
            earliest_task = result->task_index;
            status = smx_forward_error(error, result->status, &result->error);
        }
    }
    free(job.results);
    for (size_t text_index = 0; status == SMX_OK && text_index < parsed->text_columns.count;
         text_index++)
        status = intern_column_spellings(&job, text_index, error);
    return status;
}

smx_span smx_get_parsed_label(const smx_file *file, const smx_binding *binding,
                              const smx_parsed_block *parsed, size_t row,
                              char buffer[SMX_NUMBER_BUFFER_SIZE])
{
    if (binding->label == SMX_NO_COLUMN)
        return smx_span_of("");
    const smx_span text = parsed->labels[row];
    if (!text.start)
        return (smx_span){buffer, smx_format_number(parsed->label_numbers[row], buffer)};
    const char *const comma =
        file->schema.decimal == ',' ? memchr(text.start, ',', text.length) : nullptr;
    double number;
    if (!comma || text.length > SMX_NUMBER_BUFFER_SIZE ||
        !smx_parse_number(text.start, text.length, ',', &number))
        return text;
    memcpy(buffer, text.start, text.length);
    buffer[comma - text.start] = '.';
    return (smx_span){buffer, text.length};
}

smx_span smx_get_parsed_cell(const smx_file *file, const smx_parsed_block *parsed, size_t row,
                             size_t column, char buffer[SMX_NUMBER_BUFFER_SIZE])
{
    const smx_schema *schema = &file->schema;
    const size_t index = row * schema->column_count + column;
    const smx_span cell = parsed->cells[index];
    double number = cell.start ? NAN : parsed->cell_numbers[index];
    const bool needs_reformatting =
        !cell.start || (schema->types[column] <= SMX_EMPTY &&
                        (memchr(cell.start, ',', cell.length) ||
                         (schema->decimal == ',' && memchr(cell.start, '.', cell.length))) &&
                        smx_read_number(schema, column, smx_trim(cell), &number));
    return needs_reformatting ? (smx_span){buffer, smx_format_number(number, buffer)} : cell;
}
