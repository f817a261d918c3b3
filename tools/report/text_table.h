/* A summary's tables: aligned columns in the text, and an array of row objects in the JSON. */
#ifndef TOOLS_REPORT_TEXT_TABLE_H
#define TOOLS_REPORT_TEXT_TABLE_H

#include "summary.h"

/* Initialise `summary` and, optionally, `is_json_only`. Leave the other fields zero. */
typedef struct text_table {
    summary_builder *summary;
    bool is_json_only;
    size_t column_count; /* set by table_end_header */
    size_t cell_count;
    size_t capacity;
    char **cells; /* row-major, including the header */
    json_t *rows;
} text_table;

/* Adds a cell, and records its values in the current row. summary.h explains `keys`. */
[[gnu::format(printf, 3, 4)]] void table_add_cell(text_table *table, const char *keys,
                                                  const char *format, ...);

/* Add a fraction as a percentage, or to four decimal places. NaN is printed as a dash. */
void table_add_percent(text_table *table, const char *key, double fraction);
void table_add_number(text_table *table, const char *key, double fraction);

/* Adds a cell for each item of a list separated by '|'. */
void table_add_cells(text_table *table, const char *cells);

void table_end_header(text_table *table);

/* The JSON object of the row that holds the last cell added. */
json_t *table_get_row(const text_table *table);

/* Sets a field of that object, taking ownership of `value`. */
void table_set_field(text_table *table, const char *key, json_t *value);

/* Adds the table to its summary and frees it. The rows go under `key`, unless that is NULL. A table
 * with no rows has no text. Columns beyond the page width wrap, repeating the first column. */
void table_close(text_table *table, const char *key);

#endif
