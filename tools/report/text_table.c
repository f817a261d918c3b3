#include "text_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t PAGE_WIDTH = 100;
constexpr size_t COLUMN_GAP = 2;

json_t *table_get_row(const text_table *table)
{
    return json_array_get(table->rows, json_array_size(table->rows) - 1);
}

void table_set_field(text_table *table, const char *key, json_t *value)
{
    set_field(table->summary, table_get_row(table), key, value);
}

void table_add_cell(text_table *table, const char *keys, const char *format, ...)
{
    if (table->column_count && table->cell_count % table->column_count == 0)
        append_item(table->summary, table->rows, json_object());
    char text[TEXT_BUFFER_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_values(table->summary, table_get_row(table), keys, text, format, arguments);
    va_end(arguments);
    if (table->cell_count == table->capacity) {
        const size_t capacity = 2 * table->capacity + 64;
        char **cells = reallocarray(table->cells, capacity, sizeof *cells);
        if (!check_allocation(table->summary, cells))
            return;
        table->cells = cells;
        table->capacity = capacity;
    }
    table->cells[table->cell_count++] =
        check_allocation(table->summary, strdup(SMX_PRINTABLE(text)));
}

void table_add_percent(text_table *table, const char *key, double fraction)
{
    table_add_cell(table, "", isnan(fraction) ? "-" : "%.1f%%", 100 * fraction);
    record_value(table->summary, table_get_row(table), key, create_json_number(fraction));
}

void table_add_number(text_table *table, const char *key, double fraction)
{
    table_add_cell(table, "", isnan(fraction) ? "-" : "%.4f", fraction);
    record_value(table->summary, table_get_row(table), key, create_json_number(fraction));
}

void table_add_cells(text_table *table, const char *cells)
{
    while (*cells) {
        const size_t length = strcspn(cells, "|");
        table_add_cell(table, "", "%.*s", (int)length, cells);
        cells += length + (cells[length] == '|');
    }
}

void table_end_header(text_table *table)
{
    table->column_count = table->cell_count;
    table->rows = json_array();
}

typedef struct column_style {
    size_t width;
    bool left_aligned; /* true for text, false for numbers */
} column_style;

static bool is_text_column(const text_table *table, size_t column)
{
    for (size_t cell = table->column_count + column; cell < table->cell_count;
         cell += table->column_count)
        if (!strchr("+-0123456789", *table->cells[cell]))
            return true;
    return false;
}

static void print_columns(const text_table *table, const column_style *styles, size_t first,
                          size_t end, FILE *stream)
{
    fputc('\n', stream);
    for (char **row = table->cells; row < table->cells + table->cell_count;
         row += table->column_count) {
        fputs(row[0], stream);
        size_t padding = styles[0].width - smx_text_width(row[0]);
        for (size_t column = first; column < end; column++) {
            const size_t column_padding = styles[column].width - smx_text_width(row[column]);
            padding += COLUMN_GAP + (styles[column].left_aligned ? 0 : column_padding);
            if (*row[column]) { /* padding is deferred, to avoid trailing spaces */
                fprintf(stream, "%*s%s", (int)padding, "", row[column]);
                padding = 0;
            }
            padding += styles[column].left_aligned ? column_padding : 0;
        }
        fputc('\n', stream);
    }
}

static void print_table(const text_table *table, FILE *stream)
{
    column_style *styles =
        check_allocation(table->summary, calloc(table->column_count, sizeof *styles));
    if (!styles)
        return;
    for (size_t column = 0; column < table->column_count; column++) {
        styles[column].left_aligned = is_text_column(table, column);
        for (size_t cell = column; cell < table->cell_count; cell += table->column_count)
            styles[column].width = MAX(styles[column].width, smx_text_width(table->cells[cell]));
    }

    for (size_t first = 1, end; first < table->column_count; first = end) {
        size_t line_width = styles[0].width + COLUMN_GAP + styles[first].width;
        for (end = first + 1; end < table->column_count; end++) {
            line_width += COLUMN_GAP + styles[end].width;
            if (line_width > PAGE_WIDTH)
                break;
        }
        print_columns(table, styles, first, end, stream);
    }
    free(styles);
}

void table_close(text_table *table, const char *key)
{
    summary_builder *const summary = table->summary;
    if (key)
        set_root_field(summary, key, json_incref(table->rows));
    if (!summary->out_of_memory && !table->is_json_only && table->cell_count > table->column_count)
        print_table(table, summary->tables.stream);
    for (size_t cell = 0; cell < table->cell_count; cell++)
        free(table->cells[cell]);
    free(table->cells);
    json_decref(table->rows);
    *table = (text_table){};
}
