/* Type inference for a column, from its sampled cells and its name. */
#ifndef SMX_IO_SNIFF_COLUMN_PROFILE_H
#define SMX_IO_SNIFF_COLUMN_PROFILE_H

#include "io/csv/cell.h"
#include "io/sniff/column_names.h"
#include "io/sniff/schema.h"

/* The decimal marks. Each two-element array of a profile is indexed in this order. */
constexpr char SMX_DECIMAL_MARKS[] = ".,";

/* Statistics of one column's sampled cells. A zeroed profile is empty. */
typedef struct smx_column_profile {
    size_t kind_counts[SMX_CELL_KIND_COUNT];
    size_t empty_count;
    size_t hash_prefixed_count; /* cells like #7, which no other count includes */
    size_t integer_count;
    size_t mark_counts[2];      /* numbers that contain each mark */
    size_t ambiguous_counts[2]; /* numbers in which that mark may be a thousands separator */
    size_t grouped_counts[2];   /* numbers like 1,234.5, in which only that mark can be decimal */
    smx_span example[2];
    size_t example_line[2];
    smx_span last_text;
    bool has_distinct_texts;
    bool has_unquoted_text;
    size_t long_code_count;   /* cells like a phone number */
    bool has_dialling_prefix; /* one of those cells starts with 0 or + */
    bool is_unordered;        /* its unquoted numbers are not strictly increasing */
    bool has_decrease;
    bool has_fraction;
    double previous_value, min, max;
    size_t day_serial_count; /* integers that may be spreadsheet dates */
    size_t yyyymmdd_count;
} smx_column_profile;

void smx_profile_cell(smx_column_profile *column, const smx_field *field, size_t line);

/* Infers the type from the cells, without the column's name. */
smx_column_type smx_infer_column_type(const smx_column_profile *column);

/* Whether the column holds dates that are encoded as integers. */
bool smx_holds_integer_dates(const smx_column_profile *column, const char *name);

/* Whether the column holds serial numbers, in any order, provided that the caller finds no
 * duplicates. */
bool smx_may_hold_serial_numbers(const smx_column_profile *column, const char *name, bool is_first);

/* Whether a column holds phone numbers, or similar long codes. */
bool smx_holds_phone_numbers(const smx_column_profile *column, const char *name);

#endif
