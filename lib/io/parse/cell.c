/* Conversion of one cell according to its column's role, for any file format. */
#include "io/csv/cell.h"
#include "io/parse/row.h"

static smx_status report_non_number(const smx_row *row, size_t column, smx_span cell,
                                    smx_error *error)
{
    const smx_file *file = row->file;
    const smx_cell_kind kind = smx_classify_cell(cell);
    const char *const printable = SMX_ESCAPE_SPAN(cell), *const ignore = SMX_SETTING("ignore");
    const char *const categories_hint =
        row->binding->suggests_categories
            ? "; if it holds levels, list it in " SMX_SETTING("categories")
            : "";
    if (kind == SMX_CELL_NUMBER && file->schema.decimal == '.')
        return smx_report_cell_error(
            file, row->index, column, error,
            "'%s' is not a number; remove a thousands separator, or give %s for decimal commas",
            printable, SMX_SETTING("decimal=,"));
    if (kind == SMX_CELL_NUMBER)
        return smx_report_cell_error(file, row->index, column, error,
                                     "'%s' is not a number; decimal commas are in use, so remove a "
                                     "thousands separator, or give %s for decimal points",
                                     printable, SMX_SETTING("decimal=."));
    if (kind == SMX_CELL_QUANTITY)
        return smx_report_cell_error(
            file, row->index, column, error,
            "'%s' is not a number; write it as plain digits, with no unit, "
            "thousands separator or infinity, or %s the column%s",
            printable, ignore, categories_hint);
    if (file->first_row + row->index == 0 && file->schema.header_cells &&
        file->schema.format == SMX_DELIMITED)
        return smx_report_cell_error(
            file, row->index, column, error,
            "'%s' is not a number; correct it or %s the column; if this row is "
            "part of the header, give the header's row count in %s",
            printable, ignore, SMX_SETTING("header_rows"));
    return smx_report_cell_error(
        file, row->index, column, error,
        "'%s' is not a number; correct it, list it in %s if it marks a missing "
        "value, or %s the column%s",
        printable, SMX_SETTING("missing"), ignore, categories_hint);
}

/* Looks `text` up in parallel, so that the serial interning step has only new spellings to hash. */
static void store_text_cell(const smx_row *row, size_t column, smx_span text, double *number)
{
    const smx_parsed_block *output = row->output;
    const smx_column_spellings *spellings =
        &output->vocabulary->columns[row->binding->indices[column]];
    const bool needs_lookup = !spellings->has_overflowed || spellings->levels[0].size > 0;
    const size_t spelling =
        needs_lookup ? smx_dictionary_find(&spellings->spellings, text) : SMX_NOT_FOUND;
    *number = spelling == SMX_NOT_FOUND ? NAN : smx_box_spelling(spelling);
    output->text_cells[row->index * output->text_columns.count + output->text_indices[column]] =
        text;
}

smx_status smx_parse_cell(const smx_row *row, size_t column, smx_span text, smx_error *error)
{
    const smx_file *file = row->file;
    const smx_role role = row->binding->roles[column];
    if (row->output->cells)
        row->output->cells[row->index * file->schema.column_count + column] = text;
    if (file->schema.format == SMX_ARFF && smx_is_text(text, "?"))
        text.length = 0;
    if (role == SMX_ROLE_LABEL)
        row->output->labels[row->index] = text;
    if (!smx_is_utf8(text))
        return smx_report_cell_error(file, row->index, column, error,
                                     "'%s' is not UTF-8; give the file's %s, such as CP1252",
                                     SMX_ESCAPE_SPAN(text), SMX_SETTING("encoding"));
    double *const number = smx_get_number_destination(row, column);
    if (!number)
        return SMX_OK;
    const smx_span cell = smx_trim(text);
    if (role != SMX_ROLE_CATEGORY && smx_read_number(&file->schema, column, cell, number))
        return SMX_OK;
    *number = NAN;
    if (cell.length == 0 || smx_is_listed_marker(file->missing_markers, cell))
        return SMX_OK;
    /* In a category, whether a marker such as NA is a level depends on the other levels. */
    const bool is_marker =
        role != SMX_ROLE_CATEGORY &&
        (smx_is_missing_marker(cell) || smx_is_placeholder(cell) || smx_is_text(cell, "'?'"));
    if (role == SMX_ROLE_CATEGORY || (role == SMX_ROLE_POSSIBLE_FEATURE &&
                                      (is_marker || smx_classify_cell(cell) >= SMX_CELL_DATE)))
        store_text_cell(row, column, smx_has_declared_levels(&file->schema, column) ? text : cell,
                        number);
    else if (!is_marker)
        return report_non_number(row, column, cell, error);
    return SMX_OK;
}
