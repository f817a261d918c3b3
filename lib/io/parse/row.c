#include "io/parse/row.h"

#include "io/bytes/output.h"
#include "io/csv/cell.h"
#include "io/sniff/arff.h"
#include "io/sniff/libsvm.h"

static smx_status report_ragged_row(const smx_row *row, size_t field_count, smx_error *error)
{
    const smx_file *file = row->file;
    const size_t column_count = file->schema.column_count;
    const char *remedy = "quote any cell that contains the separator, or check " SMX_SETTING(
        "separator") " and " SMX_SETTING("skip");
    if (field_count < column_count)
        remedy = "complete the row, or delete it if it is not data";
    else if (file->schema.format == SMX_ARFF)
        remedy = "quote any cell that contains a comma or a space";
    return SMX_FAIL_WITH_SETTINGS(
        error, SMX_BAD_DATA,
        "%s: line %zu, column %zu: the row has %zu fields but the table has %zu; %s", file->name,
        smx_file_get_line(file, row->index), smx_min(field_count, column_count) + 1, field_count,
        column_count, remedy);
}

static smx_status parse_delimited(const smx_row *row, smx_record record, smx_error *error)
{
    const smx_file *file = row->file;
    const smx_binding *binding = row->binding;
    const size_t column_count = file->schema.column_count;
    const char separator = file->schema.separator;
    /* If the decimal mark is also the separator, it can occur only in a quoted field. */
    const char decimal = (char)(file->schema.decimal == separator ? '\0' : file->schema.decimal);
    double *const x = row->output->x + row->index * binding->features.count;
    smx_span *const cells =
        row->output->cells ? row->output->cells + row->index * column_count : nullptr;

    char *position = record.start;
    smx_field field;
    size_t j = 0;
    for (; j < column_count && position; j++) {
        const smx_role role = binding->roles[j];
        const char *const number_end =
            role < SMX_ROLE_FEATURE
                ? nullptr
                : smx_scan_number(position, record.end, decimal,
                                  role == SMX_ROLE_FEATURE ? x + binding->indices[j]
                                                           : smx_get_number_destination(row, j));
        if (number_end && (number_end == record.end || *number_end == separator)) {
            if (cells)
                cells[j] = (smx_span){position, (size_t)(number_end - position)};
            position = number_end == record.end ? nullptr : (char *)number_end + 1;
            continue;
        }
        position = smx_read_field(position, record.end, separator, &field);
        if (field.is_malformed)
            return smx_report_cell_error(
                file, row->index, j, error,
                "text follows a closing quote; double any quotes within quotes");
        const smx_span text = smx_unescape_formula(smx_unquote(&field));
        const bool is_null =
            file->schema.is_quoted[j] && !field.is_quoted && smx_is_missing_marker(text);
        SMX_TRY(smx_parse_cell(row, j, is_null ? smx_span_of("") : text, error));
        if (cells)
            cells[j] = text;
    }

    bool has_expected_width = j == column_count;
    for (; position; j++) {
        position = smx_read_field(position, record.end, separator, &field);
        has_expected_width &= file->schema.allows_trailing_separators && field.text.length == 0;
    }
    return has_expected_width ? SMX_OK : report_ragged_row(row, j, error);
}

/* Stores default values in the columns from `*next` to before `end`, which a sparse row omits. */
static smx_status fill_absent(const smx_row *row, size_t *next, size_t end, smx_error *error)
{
    const smx_schema *schema = &row->file->schema;
    for (size_t j = *next; j < end; j++) {
        if (row->binding->roles[j] == SMX_ROLE_FEATURE && schema->types[j] == SMX_NUMBERS &&
            !row->output->cells)
            *smx_get_number_destination(row, j) = 0;
        else
            SMX_TRY(smx_parse_cell(
                row, j, smx_span_of(schema->defaults ? schema->defaults[j] : "0"), error));
    }
    *next = end + 1;
    return SMX_OK;
}

static smx_status report_unexpected_token(const smx_row *row, smx_span text, const char *remedy,
                                          smx_error *error)
{
    return SMX_FAIL(error, SMX_BAD_DATA, "%s: line %zu: unexpected '%s'; %s", row->file->name,
                    smx_file_get_line(row->file, row->index), SMX_ESCAPE_SPAN(text), remedy);
}

static smx_status parse_libsvm(const smx_row *row, smx_record rest, smx_error *error)
{
    const smx_schema *schema = &row->file->schema;
    SMX_TRY(smx_parse_cell(row, 0, smx_libsvm_read_label(&rest), error));
    if (schema->is_sparse)
        return smx_parse_cell(row, 1, (smx_span){rest.start, (size_t)(rest.end - rest.start)},
                              error);
    size_t next = 1, index;
    smx_span value;
    for (const char *start = rest.start; smx_libsvm_read_pair(&rest, &index, &value);
         start = rest.start) {
        const size_t column = index + 1 - schema->first_index;
        if (index == SIZE_MAX || column < next || column >= schema->column_count)
            return report_unexpected_token(
                row, smx_trim((smx_span){start, (size_t)(rest.start - start)}),
                "after the label, write INDEX:VALUE with increasing indices", error);
        SMX_TRY(fill_absent(row, &next, column, error));
        SMX_TRY(smx_parse_cell(row, column, value, error));
    }
    return fill_absent(row, &next, schema->column_count, error);
}

/* Consumes one value and any comma after it. */
static smx_status parse_arff_cell(const smx_row *row, size_t column, smx_record *rest,
                                  const char *delimiters, smx_error *error)
{
    smx_span text;
    const bool is_closed = smx_arff_read_token(rest, delimiters, &text);
    rest->start += smx_arff_peek(rest) == ',';
    if (column >= row->file->schema.column_count)
        return SMX_OK;
    if (!is_closed)
        return smx_report_cell_error(row->file, row->index, column, error,
                                     "a quote is never closed; close or remove it");
    return smx_parse_cell(row, column, text, error);
}

static smx_status parse_sparse_arff(const smx_row *row, smx_record rest, smx_error *error)
{
    static const char remedy[] =
        "write {INDEX VALUE, ...} with increasing indices of attributes, from 0, and no weight";
    const size_t column_count = row->file->schema.column_count;
    size_t next = 0;
    for (rest.start++; smx_arff_peek(&rest) != '}';) {
        smx_span text;
        double index;
        smx_arff_read_token(&rest, " \t,}", &text);
        if (!smx_is_integer(text) || !smx_parse_number(text.start, text.length, '.', &index) ||
            index < (double)next || index >= (double)column_count)
            return report_unexpected_token(row, text, remedy, error);
        SMX_TRY(fill_absent(row, &next, (size_t)index, error));
        SMX_TRY(parse_arff_cell(row, (size_t)index, &rest, ",}", error));
    }
    rest.start++;
    if (smx_arff_peek(&rest))
        return report_unexpected_token(row, (smx_span){rest.start, (size_t)(rest.end - rest.start)},
                                       remedy, error);
    return fill_absent(row, &next, column_count, error);
}

/* Weka splits values at commas or blanks. In a row that has all its commas, unquoted spaces are
 * kept within values, as many published files require. */
static smx_status parse_arff(const smx_row *row, smx_record rest, smx_error *error)
{
    const size_t column_count = row->file->schema.column_count;
    if (smx_arff_peek(&rest) == '{')
        return parse_sparse_arff(row, rest, error);
    size_t comma_count = 0, j = 0;
    for (const char *position = rest.start; position < rest.end; position++)
        comma_count += *position == ',';
    const bool ends_with_comma = rest.end[-1] == ',';
    for (; smx_arff_peek(&rest) || (ends_with_comma && j + 1 == column_count); j++) {
        if (smx_arff_peek(&rest) == '{')
            return report_unexpected_token(
                row, (smx_span){rest.start, (size_t)(rest.end - rest.start)},
                "instance weights are not read, so move them to an attribute", error);
        SMX_TRY(parse_arff_cell(row, j, &rest, comma_count + 1 >= column_count ? ",{" : ",{ \t",
                                error));
    }
    return j == column_count ? SMX_OK : report_ragged_row(row, j, error);
}

static smx_status parse_frame(const smx_row *row, smx_error *error)
{
    const smx_file *file = row->file;
    for (size_t j = 0; j < file->schema.column_count; j++) {
        const smx_column *column = &file->frame[j];
        const double value =
            column->values[(file->first_row + row->index) * smx_max(column->stride, 1)];
        double *const number = smx_get_number_destination(row, j);
        if (column->levels.count > 0 && !isnan(value)) {
            if (!(value >= 0 && value < (double)column->levels.count && value == floor(value)))
                return smx_report_cell_error(
                    file, row->index, j, error,
                    "the level code is %g; expected an integer from 0 to %zu", value,
                    column->levels.count - 1);
            SMX_TRY(
                smx_parse_cell(row, j, smx_span_of(column->levels.names[(size_t)value]), error));
            continue;
        }
        if (number)
            *number = isnan(value) ? NAN : value;
        if (j == row->binding->label) {
            row->output->labels[row->index] = (smx_span){};
            row->output->label_numbers[row->index] = value;
        }
        if (row->output->cells) {
            row->output->cells[row->index * file->schema.column_count + j] = (smx_span){};
            row->output->cell_numbers[row->index * file->schema.column_count + j] = value;
        }
    }
    return SMX_OK;
}

smx_status smx_parse_row(const smx_row *row, smx_error *error)
{
    const smx_schema *schema = &row->file->schema;
    if (schema->format == SMX_FRAME)
        return parse_frame(row, error);
    const smx_record record = row->file->records[row->index];
    for (size_t j = 0; !record.start && j < schema->column_count; j++)
        SMX_TRY(smx_parse_cell(row, j, smx_span_of(""), error));
    if (!record.start)
        return SMX_OK;
    if (schema->format == SMX_DELIMITED)
        return parse_delimited(row, record, error);
    return (schema->format == SMX_ARFF ? parse_arff : parse_libsvm)(row, record, error);
}
