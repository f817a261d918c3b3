/* Inference of a text file's format, column types and decimal mark. */
#include "base/number.h"
#include "io/bytes/limits.h"
#include "io/bytes/output.h"
#include "io/sniff/arff.h"
#include "io/sniff/column_profile.h"
#include "io/sniff/libsvm.h"
#include "io/sniff/sample.h"

#include <stdlib.h>

typedef struct sniffer {
    smx_window *window;
    const char *name;
    smx_pool *pool;
    smx_schema *schema;
} sniffer;

static bool is_blank(const smx_column_profile *column)
{
    return smx_infer_column_type(column) == SMX_EMPTY &&
           column->empty_count == column->kind_counts[SMX_CELL_MISSING];
}

static bool may_hold_row_names(const smx_column_profile *column)
{
    return smx_infer_column_type(column) != SMX_NUMBERS ||
           column->mark_counts[0] + column->mark_counts[1] == 0;
}

static smx_status choose_decimal(const sniffer *file, const smx_column_profile *columns,
                                 smx_error *error)
{
    size_t mark_counts[2] = {}, ambiguous_counts[2] = {};
    const smx_column_profile *ambiguous_columns[2] = {nullptr, nullptr};
    for (const smx_column_profile *column = columns; column < columns + file->schema->column_count;
         column++) {
        for (size_t m = 0; m < 2 && smx_infer_column_type(column) == SMX_NUMBERS; m++) {
            mark_counts[m] += column->mark_counts[m] + column->grouped_counts[m];
            ambiguous_counts[m] += column->ambiguous_counts[m];
            /* A point is ambiguous only beside integers in a semicolon-separated file, where
             * decimal commas are usual. */
            if (column->mark_counts[m] &&
                (m == 1 || (file->schema->separator == ';' && column->integer_count)))
                ambiguous_columns[m] = column;
        }
    }
    const size_t m = mark_counts[1] - ambiguous_counts[1] > mark_counts[0] - ambiguous_counts[0] ||
                     (mark_counts[0] == 0 && mark_counts[1] > 0);
    file->schema->decimal = SMX_DECIMAL_MARKS[m];
    if (ambiguous_counts[m] < mark_counts[m] || !ambiguous_columns[m])
        return SMX_OK;
    return SMX_FAIL_WITH_SETTINGS(
        error, SMX_BAD_DATA,
        "%s: line %zu, column %zu: the '%c' in %s may be a decimal mark or a thousands "
        "separator; give " SMX_SETTING("decimal=%c") " if it is decimal, and otherwise remove it",
        file->name, ambiguous_columns[m]->example_line[m],
        (size_t)(ambiguous_columns[m] - columns) + 1, SMX_DECIMAL_MARKS[m],
        SMX_ESCAPE_SPAN(ambiguous_columns[m]->example[m]), SMX_DECIMAL_MARKS[m]);
}

/* Once the decimal mark is known, the other mark is a thousands separator. In a column of
 * fractions, though, a single 1,234 is more probably a typing error. */
static void find_grouped_columns(smx_schema *schema, const smx_column_profile *columns,
                                 bool is_decimal_known)
{
    const size_t m = schema->decimal == ',';
    for (size_t j = 0; j < schema->column_count; j++)
        is_decimal_known |= schema->types[j] == SMX_NUMBERS &&
                            columns[j].mark_counts[m] + columns[j].grouped_counts[m] >
                                columns[j].ambiguous_counts[m];

    for (size_t j = 0; j < schema->column_count; j++)
        schema->has_thousands[j] =
            is_decimal_known && columns[j].mark_counts[!m] == columns[j].ambiguous_counts[!m] &&
            (columns[j].mark_counts[m] == 0 || columns[j].grouped_counts[m] > 0);
}

static int compare_integers(const void *a, const void *b)
{
    const long long x = *(const long long *)a, y = *(const long long *)b;
    return (x > y) - (x < y);
}

/* Whether the sampled integers of `column` have a duplicate. */
static bool has_repeats(const smx_record_sample *sample, size_t first_row, size_t column)
{
    long long values[SMX_MAX_SAMPLE_ROWS];
    size_t count = 0;
    for (size_t i = first_row; i < sample->row_count; i++)
        for (auto iterator = smx_iterate_fields(&sample->rows[i].record, sample->separator);
             smx_next_field(&iterator);)
            if (iterator.column == column && smx_is_integer(iterator.field.text))
                values[count++] = strtoll(iterator.field.text.start, nullptr, 10);
    qsort(values, count, sizeof *values, compare_integers);
    for (size_t i = 1; i < count; i++)
        if (values[i] == values[i - 1])
            return true;
    return false;
}

/* Reads `header` into the schema's `header_cells`, after `unnamed_count` empty names. */
static smx_status read_header_cells(const sniffer *file, const smx_record *header,
                                    size_t unnamed_count, smx_error *error)
{
    file->schema->header_cells = SMX_ALLOCATE(file->pool, const char *, file->schema->column_count);
    SMX_TRY(SMX_POOL_STATUS(file->pool, error));
    file->schema->header_cells[0] = "";
    for (smx_field_iterator iterator = smx_iterate_fields(header, file->schema->separator);
         smx_next_field(&iterator) &&
         iterator.column + unnamed_count < file->schema->column_count;) {
        if (iterator.field.is_malformed || !smx_is_utf8(iterator.field.text))
            return SMX_FAIL_WITH_SETTINGS(
                error, SMX_BAD_DATA, "%s: line %zu, column %zu: the name '%s' %s", file->name,
                header->line, iterator.column + 1, SMX_ESCAPE_SPAN(iterator.field.text),
                iterator.field.is_malformed
                    ? "has text after its closing quote; double any inner quotes"
                    : "is not UTF-8; give the file's " SMX_SETTING("encoding") ", such as CP1252");
        file->schema->header_cells[iterator.column + unnamed_count] =
            smx_normalise(file->pool, smx_unescape_formula(smx_unquote(&iterator.field)), false);
    }
    return SMX_POOL_STATUS(file->pool, error);
}

/* Sets the schema's column count. Returns the number of leading columns that have no header cell.
 */
static size_t align_header(const sniffer *file, const smx_record_sample *sample,
                           const smx_record *header, const smx_column_profile *columns)
{
    size_t field_count = 0, used_width = 0;
    for (smx_field_iterator iterator = smx_iterate_fields(header, file->schema->separator);
         smx_next_field(&iterator); field_count++)
        if (iterator.field.text.length > 0)
            used_width = iterator.column + 1;
    size_t width = sample->width;
    while (width > smx_max(used_width, 1) && is_blank(&columns[width - 1]))
        width--;
    /* R writes no header cell for its column of row names. */
    const bool is_one_field_short =
        field_count + 1 == width && may_hold_row_names(columns) && !columns->is_unordered;
    file->schema->column_count =
        is_one_field_short ? width : smx_max(used_width, smx_min(field_count, width));
    file->schema->allows_trailing_separators = field_count > file->schema->column_count;
    return is_one_field_short;
}

/* Uses the column names to retype numeric columns that hold row names, dates or identifiers. */
static void apply_column_names(smx_schema *schema, const smx_record_sample *sample,
                               size_t first_row, const smx_column_profile *columns)
{
    for (size_t j = 0; j < schema->column_count; j++) {
        const char *const name = schema->header_cells[j];
        const bool is_unnamed = (j == 0 && !*name) || strncmp(name, "Unnamed: 0", 10) == 0;
        if (is_unnamed && may_hold_row_names(&columns[j]))
            schema->types[j] = SMX_ROW_NAMES;
        else if (smx_holds_integer_dates(&columns[j], name))
            schema->types[j] = SMX_DATES;
        else if (schema->column_count > 1 && smx_holds_phone_numbers(&columns[j], name))
            schema->types[j] = SMX_IDENTIFIERS;
        else if (schema->column_count > 1 &&
                 smx_may_hold_serial_numbers(&columns[j], name, j == 0) &&
                 !has_repeats(sample, first_row, j))
            schema->types[j] = smx_is_counter_name(name) || strcmp(name, "X") == 0
                                   ? SMX_ROW_NUMBERS
                                   : SMX_IDENTIFIERS;
    }
}

static smx_status describe_columns(const sniffer *file, const smx_record_sample *sample,
                                   const smx_header_position *position, smx_pool *scratch,
                                   smx_error *error)
{
    const smx_record *header = position->header.start ? &position->header : nullptr;
    const size_t max_width =
        smx_max(sample->width, header ? smx_count_fields(header, file->schema->separator) : 0);
    smx_column_profile *columns = SMX_ALLOCATE(scratch, smx_column_profile, max_width);
    file->schema->types = SMX_ALLOCATE(file->pool, smx_column_type, max_width);
    file->schema->has_fraction = SMX_ALLOCATE(file->pool, bool, max_width);
    file->schema->has_thousands = SMX_ALLOCATE(file->pool, bool, max_width);
    file->schema->is_quoted = SMX_ALLOCATE(file->pool, bool, max_width);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    SMX_TRY(SMX_POOL_STATUS(file->pool, error));
    for (size_t i = position->first_row; i < sample->row_count; i++)
        for (smx_field_iterator iterator =
                 smx_iterate_fields(&sample->rows[i].record, file->schema->separator);
             smx_next_field(&iterator) && iterator.column < max_width;)
            if (smx_is_listed_marker(sample->missing_markers, iterator.field.text))
                columns[iterator.column].kind_counts[SMX_CELL_MISSING]++;
            else
                smx_profile_cell(&columns[iterator.column], &iterator.field,
                                 sample->rows[i].record.line);

    file->schema->column_count = sample->width;
    const size_t unnamed_count = header ? align_header(file, sample, header, columns) : 0;
    size_t trailing_separator_count = 0;
    for (size_t i = position->first_row; i < sample->row_count; i++)
        trailing_separator_count += sample->rows[i].field_count > file->schema->column_count &&
                                    sample->rows[i].used_width <= file->schema->column_count;
    file->schema->allows_trailing_separators |=
        trailing_separator_count > 1 || sample->width > file->schema->column_count;

    smx_schema *schema = file->schema;
    for (size_t j = 0; j < schema->column_count; j++) {
        schema->types[j] = smx_infer_column_type(&columns[j]);
        schema->has_fraction[j] = columns[j].has_fraction;
        schema->is_quoted[j] = columns[j].last_text.start && !columns[j].has_unquoted_text;
    }
    const bool is_decimal_given = schema->decimal;
    if (!is_decimal_given && schema->separator != ',')
        SMX_TRY(choose_decimal(file, columns, error));
    find_grouped_columns(schema, columns, is_decimal_given);
    if (!header)
        return SMX_OK;
    SMX_TRY(read_header_cells(file, header, unnamed_count, error));
    apply_column_names(schema, sample, position->first_row, columns);
    return SMX_OK;
}

static smx_status sniff_format(const sniffer *file, const smx_read_options *options,
                               smx_pool *scratch, smx_error *error)
{
    smx_record_sample *sample = SMX_ALLOCATE(scratch, smx_record_sample, 1);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    SMX_TRY(smx_buffer_sample(file->window, options, sample, error));
    if (!options->separator && smx_is_arff(file->window->cursor))
        return smx_read_arff_header(file->window, file->pool, file->schema, error);
    if (!options->separator && smx_is_libsvm(file->window->cursor))
        return smx_scan_libsvm_schema(file->window, options, file->pool, file->schema, error);
    SMX_TRY(smx_read_sample(file->window, options, sample, error));
    smx_header_position position;
    SMX_TRY(smx_find_header(sample, file->name, options, &position, error));
    file->schema->separator = sample->separator;
    file->schema->is_anonymous = !position.header.start || position.is_numbered;

    /* Unquoting modifies the header in place, so the cursor must move past it first. */
    const bool follows_header =
        position.header.start && position.first_row > 0 &&
        position.header.start == sample->rows[position.first_row - 1].record.start;
    const smx_record *first = &sample->rows[position.first_row - follows_header].record;
    smx_cursor *cursor = &file->window->cursor;
    cursor->position = first->start;
    cursor->line = first->line;
    smx_record record;
    for (size_t remaining = smx_max(options->header_rows, follows_header);
         remaining > 0 && smx_read_record(cursor, sample->separator, &record);)
        remaining -= smx_classify_record(&record, sample->separator) != SMX_RECORD_BLANK;
    while (position.first_row < sample->row_count &&
           sample->rows[position.first_row].record.start < cursor->position)
        position.first_row++;
    return describe_columns(file, sample, &position, scratch, error);
}

smx_status smx_sniff_schema(smx_window *window, const smx_read_options *options, smx_pool *pool,
                            smx_schema *schema, smx_error *error)
{
    const sniffer *file = &(sniffer){window, window->stream.name, pool, schema};
    smx_pool scratch = {};
    file->schema->decimal = options->decimal;
    const smx_status status = sniff_format(file, options, &scratch, error);
    if (!file->schema->decimal)
        file->schema->decimal = '.';
    smx_pool_free(&scratch);
    return status;
}

bool smx_read_number(const smx_schema *schema, size_t column, smx_span cell, double *value)
{
    if (smx_parse_number(cell.start, cell.length, schema->decimal, value))
        return true;
    const bool is_ambiguous =
        smx_may_have_thousands_separator(cell, SMX_DECIMAL_MARKS[schema->decimal == '.']);
    return schema->has_thousands && (!is_ambiguous || schema->has_thousands[column]) &&
           smx_parse_grouped(cell, schema->decimal, value);
}

/* The # is part of the first cell if that cell is plausible in its column: #N/A or #DIV/0! among
 * numbers, and #tag or "# 7" among text. A line with text in the numeric columns is a comment. */
smx_hash_line smx_classify_hash_line(const smx_schema *schema, const smx_record *record)
{
    smx_record rest = *record;
    rest.start += strspn(rest.start, " \t");
    if (*rest.start++ != '#')
        return SMX_HASH_COMMENT;
    if (smx_count_fields(record, schema->separator) != schema->column_count)
        return smx_count_fields(&rest, schema->separator) == schema->column_count
                   ? SMX_HASH_COMMENTED_ROW
                   : SMX_HASH_COMMENT;
    bool has_numbers = false, has_words = false, has_marker = false;
    for (auto iterator = smx_iterate_fields(record, schema->separator);
         smx_next_field(&iterator);) {
        const smx_cell_kind kind = smx_classify_cell(iterator.field.text);
        has_marker |= iterator.column == 0 && kind == SMX_CELL_MISSING;
        has_numbers |= kind == SMX_CELL_NUMBER;
        has_words |= iterator.column > 0 && kind >= SMX_CELL_DATE &&
                     schema->types[iterator.column] == SMX_NUMBERS;
    }
    const char next = *rest.start;
    const smx_column_type first_type = schema->types[0];
    const bool is_valid_cell =
        first_type == SMX_NUMBERS || first_type >= SMX_ROW_NUMBERS || first_type == SMX_DATES
            ? has_marker || next == '#' || (next >= 'A' && next <= 'Z')
            : next != ' ' || (schema->separator != ' ' && smx_is_digit(rest.start[1]));
    const bool is_one_token =
        schema->column_count > 1 ||
        (rest.start < rest.end && !memchr(rest.start, ' ', (size_t)(rest.end - rest.start)));
    return is_valid_cell && is_one_token && (has_numbers || !has_words) ? SMX_HASH_ROW
                                                                        : SMX_HASH_COMMENTED_ROW;
}
