/* The schema of an input file, which is inferred from its first rows. */
#ifndef SMX_IO_SNIFF_SCHEMA_H
#define SMX_IO_SNIFF_SCHEMA_H

#include "io/csv/record.h"

#include <semimix/table.h>

typedef enum smx_format {
    SMX_DELIMITED,
    SMX_ARFF,
    SMX_LIBSVM,
    SMX_NPY,
    SMX_FRAME /* columns in memory */
} smx_format;

/* A column's inferred type. Those from SMX_DATES to SMX_LABEL_COPY are never features. */
typedef enum smx_column_type {
    SMX_NUMBERS,
    SMX_EMPTY,
    SMX_TEXT,
    SMX_CATEGORY, /* required by an option or a model, or confirmed after loading */
    SMX_DATES,
    SMX_LABELS, /* LIBSVM's first field */
    SMX_ROW_NAMES,
    SMX_ROW_NUMBERS,
    SMX_IDENTIFIERS,
    SMX_LABEL_COPY,
    SMX_DOCUMENTS, /* the one feature of a table of sparse rows; see io/text/corpus.h */
    SMX_COLUMN_TYPE_COUNT
} smx_column_type;

/* The column that holds all the pairs of a LIBSVM line, if the schema `is_sparse`. */
#define SMX_SPARSE_COLUMN "features"

typedef struct smx_schema {
    smx_format format;
    char separator;
    char decimal;

    bool allows_trailing_separators; /* rows may end with extra empty fields */

    size_t column_count;
    smx_column_type *types;
    bool *has_fraction;  /* per column, or NULL: it has a non-integer, so it is a numeric feature */
    bool *has_thousands; /* per column, or NULL: 1,234 is an integer in it */
    bool *is_quoted; /* per column, or NULL: all its text is quoted, so an unquoted NA is missing */
    bool *is_declared;         /* per column, or NULL: the format declares its levels */
    const char **header_cells; /* NULL if there is no header */
    bool is_anonymous;         /* the file has no column names, so they are x1, x2, ... */

    const char **defaults; /* ARFF: per column, the value that a sparse row omits */
    size_t first_index;    /* LIBSVM: the index of the first feature, 0 or 1 */
    size_t last_index;     /* LIBSVM: the largest index */
    size_t row_count;      /* LIBSVM: the number of lines */
    bool is_sparse;        /* LIBSVM: the columns are only the label and SMX_SPARSE_COLUMN */
} smx_schema;

static inline bool smx_has_declared_levels(const smx_schema *schema, size_t column)
{
    return schema->is_declared && column < schema->column_count && schema->is_declared[column];
}

/* Fills in a zeroed `schema`, allocating from `pool`, and leaves `window` at the first data row. */
smx_status smx_sniff_schema(smx_window *window, const smx_read_options *options, smx_pool *pool,
                            smx_schema *schema, smx_error *error);

/* The kinds of line that start with # below the header of delimited text. */
typedef enum smx_hash_line {
    SMX_HASH_COMMENT,
    SMX_HASH_COMMENTED_ROW,
    SMX_HASH_ROW
} smx_hash_line;

smx_hash_line smx_classify_hash_line(const smx_schema *schema, const smx_record *record);

/* Parses a trimmed `cell` with the decimal mark and thousands separators of `column`. */
bool smx_read_number(const smx_schema *schema, size_t column, smx_span cell, double *value);

#endif
