/* Table input: delimited text, ARFF, LIBSVM and NumPy .npy, optionally gzipped, or in-memory
 * columns. */
#ifndef SEMIMIX_TABLE_H
#define SEMIMIX_TABLE_H

#include <semimix/data.h>
#include <semimix/model.h>

SMX_BEGIN_DECLS

/* A tri-state option. SMX_DETECT infers the value from the file. */
typedef enum smx_choice {
    SMX_DETECT,
    SMX_YES,
    SMX_NO
} smx_choice;

/* When text and Boolean columns become categories. Names, free text, identifiers and copies of the
 * label column never do, unless an option lists them. */
typedef enum smx_category_use {
    SMX_CATEGORIES_NONE,
    /* For clustering: if they outnumber the numeric features, or `columns` lists them. */
    SMX_CATEGORIES_IF_NEEDED,
    SMX_CATEGORIES_ALL
} smx_category_use;

/* Options for reading a table. Zero is every field's default. A column is given by name or by
 * number from 1, and lists are comma-separated. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): fields are only added at the end */
typedef struct smx_read_options {
    /* The file format. */
    const char *encoding; /* an iconv encoding name; NULL means UTF-8 */
    char separator;       /* ' ' means runs of spaces and tabs */
    char decimal;         /* '.' or ',' */
    smx_choice header;
    size_t skip; /* the number of lines to skip above the table */

    /* The feature columns. The default is every numeric column that has no other role. */
    const char *columns;
    const char *ignore;
    const smx_model *model; /* if set, the features are exactly this model's inputs and levels */

    /* The labels. Set at most one of the first three fields. */
    const char *label;       /* the label column */
    const char *labels_from; /* the path of a file with one label for each row */
    const char *soft_labels; /* a list of probability columns, one for each class */
    const char *label_sets;  /* the separator within a label that lists candidate classes */
    const char *unlabelled; /* the markers of unlabelled rows; NULL means "?,NA,NULL" and similar */
    smx_choice fold_case;   /* whether "a" and "A" are one class or level */
    bool many_classes;      /* accepts labels that look like identifiers or measurements */

    const char *weight; /* the column of row weights */

    size_t memory;          /* the limit in bytes for the table and its fit; 0 means automatic */
    size_t threads;         /* 0 means all processors */
    const smx_group *group; /* makes loading collective: each rank gets a partition of the rows */

    smx_category_use category_use;
    const char *categories; /* columns to read as categories, such as numeric codes */
    const char *keep;       /* columns whose text smx_table_kept() returns, whatever their role */

    /* If every input is a .npy file whose dtype converts to float exactly, the table has `x_float`
     * instead of `x`, which halves its memory. */
    bool allow_floats;

    /* The missing-value markers, such as "NA,-99". A number matches by value. The list replaces the
     * default markers ("?,NA,NULL" and similar) in categories, and extends them in numeric columns.
     */
    const char *missing;
    size_t header_rows; /* the first header row has the names and the rest are skipped; 0 detects */
    /* The column whose equal cells mark replicates of one specimen, for smx_data.row_groups. NULL
     * selects an identifier column whose values repeat, and "" selects none. */
    const char *group_column;

    /* Reads a wide, sparse LIBSVM file, or the free text of a file that has no other feature, into
     * smx_data.sparse. The one feature is then each row's index in that. `text`, and a `model` that
     * has terms, imply this. */
    bool allow_documents;
    const char *text; /* the columns of free text, which are then the only features */
    /* With `model`, smx_table_load() appends other levels to the model's, as smx_update() needs,
     * instead of reading them as missing. It is ignored with `group`. */
    bool adds_levels;
} smx_read_options;

/* A column that was excluded from the features automatically. */
typedef struct smx_left_out {
    const char *name;
    /* "text", "dates", "labels", "row numbers", "row names", "identifiers", "empty", "the label
     * again" or, beside documents, "numbers" */
    const char *reason;
    bool is_category; /* text that may be a category, but SMX_CATEGORIES_IF_NEEDED excluded it */
} smx_left_out;

/* A loaded table. It owns all the memory that it points to. */
typedef struct smx_table {
    smx_data data; /* has `source` instead of `x` if the rows exceed the memory limit */
    size_t rows;   /* the row count on this rank */
    size_t features;

    const smx_left_out *left_out;
    size_t left_out_count;

    /* Separator-only lines are not rows. For each one that precedes a row, this array has the
     * number of rows before it, so that output can be aligned with the file. */
    const size_t *gaps;
    size_t gap_count;

    /* Warnings for the user, such as about skipped lines. Pass a copy of one to smx_error_spell().
     */
    const smx_error *notes;
    size_t note_count;

    const char *const *kept_names; /* the names of the `keep` columns */
    size_t kept_count;

    /* With `allow_documents`, on rank 0: NULL, or the free text that was left out because the table
     * has other features, as a list for smx_read_options.text. */
    const char *free_text;
} smx_table;

/* Reads `paths` as one table; "-" is standard input. Columns are matched by name. The classes are
 * the labels that occur, even with `options->model`, sorted (numerically if all are numbers).
 * `options` may be NULL. */
smx_status smx_table_load(const char *const *paths, size_t path_count,
                          const smx_read_options *options, smx_table **table, smx_error *error);

/* A column of a data frame. Text and Booleans are given as codes of `levels`, in any order. */
typedef struct smx_column {
    const char *name;     /* NULL in every column means x1, x2, ... */
    const double *values; /* NaN where missing */
    size_t stride;        /* the distance between rows, in doubles; 0 means 1 */
    smx_levels levels;
    bool may_be_numbers; /* it is numeric if every level is a number or a missing-value marker */
    /* The levels are declared, as a factor's are: each is taken as it is, so none is a default
     * missing-value marker or is case-folded. */
    bool has_declared_levels;
} smx_column;

/* smx_table_load() for in-memory `columns`, which it copies. In a group, each rank passes its own
 * rows. */
smx_status smx_table_from_columns(const smx_column *columns, size_t count, size_t rows,
                                  const smx_read_options *options, smx_table **table,
                                  smx_error *error);

/* Returns the text of `row` in column `kept_column` of `kept_names`, or NULL if either is out of
 * range. */
const char *smx_table_kept(const smx_table *table, size_t row, size_t kept_column);

/* Copies `count` rows from row `first` on, from memory or disk. Any of `x`, `labels` and `weights`
 * may be NULL; the last two are filled only if the table has them. */
smx_status smx_table_rows(const smx_table *table, size_t first, size_t count, double *x,
                          int *labels, double *weights, smx_error *error);

/* Returns the line number at which `row` starts, or its row number in a .npy file, from 1. Sets
 * `*path` to its file's name. */
size_t smx_table_line(const smx_table *table, size_t row, const char **path);

/* Frees a table, or does nothing given NULL. */
void smx_table_free(smx_table *table);

/* A streaming reader, which parses a file in blocks, in constant memory, for a model to be applied.
 */
typedef struct smx_reader smx_reader;

/* The column index of a feature that is absent from the file. */
#define SMX_NO_COLUMN SIZE_MAX

/* The file's columns. */
typedef struct smx_layout {
    size_t columns;
    const char *const *names;
    const char *const *header;     /* the header's cells, or NULL if there is no header */
    const size_t *feature_columns; /* the column index of each of the model's inputs */
    size_t most_rows;              /* the maximum row count of a block */
} smx_layout;

/* A block of rows, valid until the next read. A separator-only line between two rows is a row. */
typedef struct smx_block {
    size_t rows; /* 0 at the end of the file */
    gsl_matrix x;
    const int *labels; /* the model's class indices; NULL unless `label` is set */
    /* NULL, or per cell of `x`: it is NaN because its level is not in the model. */
    const bool *unseen;
    const smx_sparse *sparse; /* NULL, or the rows that `x` indexes, for smx_predict_sparse */
} smx_block;

/* Flags for smx_reader_open. */
enum {
    SMX_KEEP_CELLS = 1,   /* required for smx_reader_copy() */
    SMX_ALLOW_ABSENT = 2, /* a feature that is absent from the file is NaN in every row */
    SMX_INCREMENTAL =
        4 /* on a pipe of plain text, a block ends with the last row that has arrived */
};

/* Opens `path` to read the inputs of `options->model`. `options` must outlive the reader. */
smx_status smx_reader_open(const char *path, const smx_read_options *options, unsigned flags,
                           smx_reader **reader, smx_error *error);

/* Returns the file's columns, which are valid until the reader is closed. */
smx_layout smx_reader_layout(const smx_reader *reader);

/* Resolves `list` to column indices, which the reader owns. `option` is the list's name in
 * messages. */
smx_status smx_reader_find(smx_reader *reader, const char *option, const char *list,
                           const size_t **columns, size_t *count, smx_error *error);

/* Parses the next block, in parallel. */
smx_status smx_reader_next(smx_reader *reader, smx_block *block, smx_error *error);

/* Calls `visit` for each remaining block, ending with an empty one, and stops at the first error.
 * It is faster than a loop, because the reader and the functions that `visit` calls share a thread
 * pool. */
typedef smx_status smx_block_reader(const smx_block *block, void *context, smx_error *error);
smx_status smx_reader_visit(smx_reader *reader, smx_block_reader *visit, void *context,
                            smx_error *error);

/* Returns the notes on the rows read so far, like smx_table.notes. The next call invalidates them.
 */
const smx_error *smx_reader_notes(smx_reader *reader, size_t *count);

struct smx_output;

/* Writes the original text of a cell of the current block to `output`. It is thread-safe. */
void smx_reader_copy(const smx_reader *reader, size_t row, size_t column,
                     struct smx_output *output);

/* Closes a reader, or does nothing given NULL. */
void smx_reader_close(smx_reader *reader);

SMX_END_DECLS

#endif
