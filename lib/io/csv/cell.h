/* Lexical classification of cells. Every function expects a trimmed cell. */
#ifndef SMX_IO_CSV_CELL_H
#define SMX_IO_CSV_CELL_H

#include "base/text.h"

typedef enum smx_cell_kind {
    SMX_CELL_MISSING,
    SMX_CELL_PLACEHOLDER, /* such as None or -: missing in a numeric column, text in any other */
    SMX_CELL_NUMBER,      /* a number with either decimal mark */
    SMX_CELL_QUANTITY,    /* numeric but not parsable: 12 kg, $5, 1,234.5, inf */
    SMX_CELL_DATE,
    SMX_CELL_RANGE, /* an interval: 101 - 500, 3+ */
    SMX_CELL_CODE,  /* starts with a letter and has digits: PC 17599 */
    SMX_CELL_WORD,
    SMX_CELL_KIND_COUNT
} smx_cell_kind;

smx_cell_kind smx_classify_cell(smx_span cell);

/* Whether `cell` is empty or a default missing-value marker, such as NA, ? or Stata's .a. */
bool smx_is_missing_marker(smx_span cell);

/* Whether the cell is None, a dash or a full stop. */
bool smx_is_placeholder(smx_span cell);

/* Whether the cell is in the comma-separated list `markers`, which may be NULL. Numbers match by
 * value. */
bool smx_is_listed_marker(const char *markers, smx_span cell);

/* Whether the cell is a short upper-case code such as EU or APAC, among which NA may be one too. */
bool smx_is_abbreviation(smx_span cell);

static inline bool smx_are_spans_equal(smx_span a, smx_span b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* Parses a number whose decimal mark is a point or a comma. */
bool smx_parse_any_decimal(smx_span cell, double *value);

/* Parses a number with thousands separators, such as 1,234.5. They may be spaces, apostrophes or
 * the mark that is not `decimal`. */
bool smx_parse_grouped(smx_span cell, char decimal, double *value);

/* Whether `cell` is like 12,345, in which `mark` may be a decimal mark or a thousands separator. */
bool smx_may_have_thousands_separator(smx_span cell, char mark);

#endif
