/* Per-column statistics of the sampled data rows, against which a candidate header is compared. */
#ifndef SMX_IO_SNIFF_TABLE_PROFILE_H
#define SMX_IO_SNIFF_TABLE_PROFILE_H

#include "io/sniff/sample.h"

typedef struct smx_column_statistics {
    size_t number_count;
    size_t word_count;
    size_t integer_count;
    size_t quantity_count;
    size_t space_count;
    double min;
    double max;
    bool has_recurred; /* scratch for smx_count_recurring_cells() */
} smx_column_statistics;

typedef struct smx_table_profile {
    const smx_record_sample *sample;
    smx_column_statistics *columns;
    size_t numeric_column_count;
    size_t used_width; /* the largest `used_width` of the profiled rows */
} smx_table_profile;

/* The result of comparing one record with a smx_table_profile. */
typedef struct smx_row_match {
    size_t filled_count;   /* cells that are not empty */
    size_t text_count;     /* cells that are neither missing nor numeric */
    size_t word_count;     /* text cells in numeric columns */
    size_t number_count;   /* numbers in numeric columns */
    size_t dash_count;     /* dashes in numeric columns */
    size_t outlier_count;  /* numbers far outside their column's range */
    size_t year_count;     /* integers from 1800 to 2200 */
    bool is_increasing;    /* the numbers increase from left to right */
    bool is_evenly_spaced; /* they differ by a constant step of at most 10 */
} smx_row_match;

/* Profiles the second half of `profile->sample`, into an allocated element of `columns` for each
 * column. */
void smx_fill_table_profile(smx_table_profile *profile);

/* Counts the runs of spaces between the words of a trimmed `text`. */
size_t smx_count_spaces(smx_span text);

bool smx_is_numeric_column(const smx_table_profile *profile, size_t j);

smx_row_match smx_match_row(const smx_table_profile *profile, const smx_record *record);

/* Counts the cells of row `i` that occur again lower in their columns. */
size_t smx_count_recurring_cells(const smx_table_profile *profile, size_t i);

#endif
