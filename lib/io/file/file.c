#include "io/file/file.h"

#include "base/number.h"
#include "io/bytes/limits.h"
#include "io/csv/cell.h"
#include "io/sniff/libsvm.h"

#include <stdarg.h>
#include <stdlib.h>

constexpr size_t BLOCK_ROWS = 1 << 15;
constexpr size_t BLOCK_CELLS = 1 << 19;
constexpr size_t NAME_BUFFER_SIZE = 32;

const char *smx_make_display_name(smx_pool *pool, const char *path)
{
    return smx_copy_span(
        pool, smx_span_of(strcmp(path, "-") == 0 ? "standard input" : SMX_PRINTABLE(path)));
}

smx_status smx_report_cell_error(const smx_file *file, size_t row, size_t column, smx_error *error,
                                 const char *format, ...)
{
    char detail[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    return SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_DATA, "%s: %s %zu, column %zu (%s): %s",
                                  file->name, smx_file_is_text(file) ? "line" : "row",
                                  smx_file_get_line(file, row), column + 1,
                                  SMX_ESCAPE_NAME(file->names[column]), detail);
}

void smx_format_commented_rows_note(const char *name, size_t count, size_t line, smx_error *note)
{
    if (count == 1)
        smx_format_error(note, "%s: skipped line %zu, a row that is commented out with #", name,
                         line);
    else
        smx_format_error(note,
                         "%s: skipped line %zu and %zu more, which are rows commented out with #",
                         name, line, count - 1);
}

static const char *make_column_name(smx_file *file, size_t column)
{
    const char *const header_cell =
        file->schema.header_cells ? file->schema.header_cells[column] : "";
    const size_t has_index = file->schema.types[0] == SMX_ROW_NAMES;
    const bool is_numbered = file->schema.is_anonymous && column >= has_index &&
                             (!*header_cell || smx_is_integer(smx_span_of(header_cell)));
    if (*header_cell && !is_numbered)
        return header_cell;
    char *name = SMX_ALLOCATE(&file->pool, char, NAME_BUFFER_SIZE);
    if (name)
        snprintf(name, NAME_BUFFER_SIZE, is_numbered ? "x%zu" : "column %zu",
                 column + 1 - (is_numbered ? has_index : 0));
    return name;
}

static smx_status set_up_columns(smx_file *file, smx_error *error)
{
    file->block_capacity = smx_min(BLOCK_ROWS, BLOCK_CELLS / file->schema.column_count + 1);
    file->block_capacity = smx_min(file->block_capacity, smx_max(file->end_offset, 1));
    file->records = SMX_ALLOCATE(&file->pool, smx_record, file->block_capacity);
    file->names = SMX_ALLOCATE(&file->pool, const char *, file->schema.column_count);
    SMX_TRY(SMX_POOL_STATUS(&file->pool, error));
    for (size_t j = 0, index; j < file->schema.column_count; j++) {
        const char *const name = file->names[j] = make_column_name(file, j);
        const char *const folded =
            name ? smx_normalise(&file->pool, smx_span_of(name), true) : nullptr;
        if (!folded)
            return SMX_OUT_OF_MEMORY(error, file->pool.failed_bytes);
        SMX_TRY(smx_dictionary_add(&file->exact_names, smx_span_of(name), 1, &index, error));
        if (index != j)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "%s: columns %zu and %zu have the duplicate name '%s'; rename one",
                            file->name, index + 1, j + 1, SMX_ESCAPE_NAME(name));
        SMX_TRY(smx_dictionary_add(&file->folded_names, smx_span_of(folded), 0, &index, error));
        smx_entry *entry = smx_dictionary_get_entry(&file->folded_names, index);
        entry->count = entry->count ? SIZE_MAX : j + 1;
    }
    return SMX_OK;
}

static smx_status set_missing_markers(smx_file *file, const char *markers, smx_error *error)
{
    file->missing_markers = markers;
    file->missing_codes = SMX_ALLOCATE(&file->pool, double, markers ? strlen(markers) : 0);
    SMX_TRY(SMX_POOL_STATUS(&file->pool, error));
    double code;
    for (smx_span marker; smx_next_item(&markers, ",", &marker);)
        if (smx_parse_number(marker.start, marker.length, '.', &code))
            file->missing_codes[file->missing_code_count++] = code;
    return SMX_OK;
}

static smx_status open_npy(smx_file *file, smx_error *error)
{
    SMX_TRY(smx_npy_open(&file->npy, &file->window.stream, error));
    if (smx_npy_has_text(&file->npy))
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA,
            "%s has a string dtype; expected numbers, or pass it as labels with " SMX_SETTING(
                "labels_from"),
            file->name);
    file->schema.format = SMX_NPY;
    file->schema.column_count = file->npy.column_count;
    file->end_offset = file->npy.row_count;
    file->schema.is_anonymous = true;
    file->schema.types = SMX_ALLOCATE(&file->pool, smx_column_type, file->schema.column_count);
    return SMX_POOL_STATUS(&file->pool, error);
}

smx_status smx_file_open(smx_file *file, const char *path, const smx_read_options *options,
                         smx_error *error)
{
    file->name = smx_make_display_name(&file->pool, path);
    file->end_offset = SIZE_MAX;
    SMX_TRY(set_missing_markers(file, options->missing, error));
    SMX_TRY(smx_stream_open(&file->window.stream, path, file->name, options->encoding, error));
    SMX_TRY(file->window.stream.is_npy
                ? open_npy(file, error)
                : smx_sniff_schema(&file->window, options, &file->pool, &file->schema, error));
    file->has_content = file->schema.header_cells;
    return set_up_columns(file, error);
}

static bool is_valid_column(const smx_column *column, size_t row_count)
{
    const smx_levels *levels = &column->levels;
    for (size_t i = 0; i < levels->count; i++)
        if (!levels->names || !levels->names[i])
            return false;
    return column->values || row_count == 0;
}

static bool is_numeric(const smx_column *column, const char *missing_markers)
{
    bool has_numbers = column->levels.count == 0;
    for (size_t i = 0; column->may_be_numbers && i < column->levels.count; i++) {
        const smx_span level = smx_trim(smx_span_of(column->levels.names[i]));
        const smx_cell_kind kind = smx_classify_cell(level);
        if (kind > SMX_CELL_NUMBER && !smx_is_listed_marker(missing_markers, level))
            return false;
        has_numbers |= kind == SMX_CELL_NUMBER;
    }
    return has_numbers;
}

smx_status smx_file_open_frame(smx_file *file, const smx_column *columns, size_t count,
                               size_t row_count, const smx_read_options *options, smx_error *error)
{
    if (count == 0 || count > SMX_MAX_COLUMNS)
        return SMX_FAIL(error, SMX_BAD_DATA, "the table has %zu columns; expected 1 to %zu", count,
                        SMX_MAX_COLUMNS);
    *file = (smx_file){.name = "the table", .frame = columns, .end_offset = row_count};
    smx_schema *schema = &file->schema;
    *schema = (smx_schema){.format = SMX_FRAME,
                           .decimal = '.',
                           .column_count = count,
                           .is_anonymous = true,
                           .types = SMX_ALLOCATE(&file->pool, smx_column_type, count),
                           .is_declared = SMX_ALLOCATE(&file->pool, bool, count),
                           .header_cells = SMX_ALLOCATE(&file->pool, const char *, count)};
    SMX_TRY(set_missing_markers(file, options->missing, error));
    for (size_t j = 0; j < count; j++) {
        if (!is_valid_column(&columns[j], row_count))
            return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                            "columns[%zu] has a NULL `values` or level name", j);
        schema->types[j] = is_numeric(&columns[j], options->missing) ? SMX_NUMBERS : SMX_TEXT;
        schema->is_declared[j] = columns[j].has_declared_levels;
        schema->header_cells[j] =
            smx_normalise(&file->pool, smx_span_of(columns[j].name ? columns[j].name : ""), false);
        schema->is_anonymous &= !columns[j].name;
    }
    SMX_TRY(SMX_POOL_STATUS(&file->pool, error));
    return set_up_columns(file, error);
}

static smx_status reset_libsvm_columns(smx_file *file, bool is_sparse, size_t first, size_t last,
                                       smx_error *error)
{
    file->schema.is_sparse = is_sparse;
    SMX_TRY(smx_set_libsvm_columns(&file->schema, first, last, &file->pool, error));
    smx_dictionary_free(&file->exact_names);
    smx_dictionary_free(&file->folded_names);
    return set_up_columns(file, error);
}

smx_status smx_file_make_sparse(smx_file *file, smx_error *error)
{
    const smx_schema *schema = &file->schema;
    if (schema->format != SMX_LIBSVM || schema->is_sparse)
        return SMX_OK;
    return reset_libsvm_columns(file, true, schema->first_index, schema->last_index, error);
}

smx_status smx_file_add_sparse_columns(smx_file *file, const char *const *names, size_t count,
                                       smx_error *error)
{
    smx_schema *schema = &file->schema;
    if (schema->format != SMX_LIBSVM)
        return SMX_OK;
    size_t first = schema->first_index, last = schema->last_index;
    for (size_t i = 0; i < count; i++) {
        const bool has_index = *names[i] == 'x' && smx_is_integer(smx_span_of(names[i] + 1));
        const size_t index = has_index ? strtoul(names[i] + 1, nullptr, 10) : SIZE_MAX;
        first = smx_min(first, index);
        last = index < SMX_MAX_COLUMNS ? smx_max(last, index) : last;
    }
    if (!schema->is_sparse && last + 2 - first == schema->column_count)
        return SMX_OK;
    return reset_libsvm_columns(file, false, first, last, error);
}

/* Whether `record` is a data row. It also counts separator-only lines and commented-out rows. */
static bool is_row(smx_file *file, const smx_record *record)
{
    if (file->schema.format != SMX_DELIMITED) {
        const char *const first = record->start + strspn(record->start, " \t");
        return first < record->end && *first != (file->schema.format == SMX_ARFF ? '%' : '#');
    }
    const smx_record_kind kind = smx_classify_record(record, file->schema.separator);
    file->pending_gap_count += kind == SMX_RECORD_SEPARATORS && file->has_content;
    if (kind != SMX_RECORD_COMMENT)
        return kind == SMX_RECORD_DATA;
    const smx_hash_line hash_kind = smx_classify_hash_line(&file->schema, record);
    if (hash_kind == SMX_HASH_COMMENTED_ROW && file->commented_row_count++ == 0)
        file->first_commented_line = record->line;
    return hash_kind == SMX_HASH_ROW;
}

static bool starts_with_total(const smx_file *file, const smx_record *record, size_t *column)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum", nullptr};
    smx_field_iterator iterator = smx_iterate_fields(record, file->schema.separator);
    while (smx_next_field(&iterator) && iterator.field.text.length == 0)
        continue;
    *column = iterator.column;
    return iterator.column < file->schema.column_count &&
           smx_is_any_word(iterator.field.text, words);
}

static smx_status reject_totals_row(const smx_file *file, smx_error *error)
{
    size_t column;
    for (size_t i = 0; i < file->row_count; i++) {
        if (!starts_with_total(file, &file->records[i], &column))
            continue;
        if (i + 1 < file->row_count || file->first_row + i == 0)
            break;
        return smx_report_cell_error(
            file, i, column, error,
            "the last row looks like totals; delete it, or move it up if it is data");
    }
    return SMX_OK;
}

static void add_gaps(smx_file *file, size_t max_rows)
{
    for (; file->pending_gap_count > 0 && file->row_count < max_rows; file->pending_gap_count--)
        file->records[file->row_count++] = (smx_record){};
}

/* An incremental stream's end may still be on its way, which matters only after a row of totals. */
static bool is_at_end(const smx_file *file)
{
    const smx_cursor *cursor = &file->window.cursor;
    if (cursor->position < cursor->end || cursor->is_final || !cursor->is_incremental)
        return cursor->position == cursor->end && cursor->is_final;
    return file->row_count > 0 &&
           starts_with_total(file, &file->records[file->row_count - 1], &(size_t){}) &&
           smx_stream_poll(&file->window.stream, SMX_LOOKAHEAD_TIMEOUT_MS) == POLLHUP;
}

/* The window is refilled only while the block is empty, because the records point into it. */
static smx_status read_text_block(smx_file *file, size_t max_rows, smx_error *error)
{
    smx_window *window = &file->window;
    while (file->row_count < max_rows && smx_window_tell(window) < file->end_offset) {
        smx_record record;
        if (!smx_read_record(&window->cursor, file->schema.separator, &record)) {
            /* A writer that pauses after a separator-only line awaits the answer to that row. */
            if (file->row_count == 0 && file->pending_gap_count > 0 &&
                window->cursor.is_incremental &&
                !smx_stream_poll(&window->stream, SMX_LOOKAHEAD_TIMEOUT_MS))
                add_gaps(file, max_rows);
            if (file->row_count > 0)
                break;
            SMX_TRY(smx_window_read_record(window, file->schema.separator, &record, error));
            if (!record.start)
                break;
        }
        if (!is_row(file, &record))
            continue;
        add_gaps(file, max_rows);
        if (file->row_count < max_rows) {
            file->records[file->row_count++] = record;
        } else {
            window->cursor.position = record.start;
            window->cursor.line = record.line;
        }
        file->has_content = true;
    }
    /* Gaps at the end of this rank's byte range are followed by the next rank's rows. */
    if (smx_window_tell(window) >= file->end_offset && file->end_offset < window->stream.size)
        add_gaps(file, max_rows);
    return file->schema.format == SMX_DELIMITED && is_at_end(file) ? reject_totals_row(file, error)
                                                                   : SMX_OK;
}

smx_status smx_file_next_block(smx_file *file, size_t max_rows, smx_error *error)
{
    max_rows = smx_min(max_rows, file->block_capacity);
    file->first_row += file->row_count;
    file->row_count = 0;
    if (smx_file_is_text(file))
        return read_text_block(file, max_rows, error);
    file->row_count = smx_min(max_rows, file->end_offset - file->first_row);
    return SMX_OK;
}

void smx_file_close(smx_file *file)
{
    smx_window_close(&file->window);
    smx_npy_close(&file->npy);
    smx_dictionary_free(&file->exact_names);
    smx_dictionary_free(&file->folded_names);
    smx_pool_free(&file->pool);
    *file = (smx_file){};
}
