/* Loading tables in tests, and comparing them as text. */
#ifndef TESTS_IO_TABLES_H
#define TESTS_IO_TABLES_H

#include "tools/harness.h"

/* A file's text and read options. `expected` is the output of render_table() or, after a '!', a
 * substring of the error message. */
typedef struct read_case {
    const char *text;
    const char *expected;
    smx_read_options options;
} read_case;

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* A table that awk generates from the expression `cells` for each row i. `expected_prefix` starts
 * the output of render_table() or, after a '!', is a substring of the error message. */
typedef struct generated_table {
    const char *header;
    int row_count;
    const char *cells;
    const char *expected_prefix;
    smx_read_options options;
} generated_table;

void check_generated_table(const generated_table *test);

/* Returns "names;row;row", with " -name(reason)" for each excluded column and " [note]" for each
 * note. A row has its numbers or "code=level", then ":class", ":[probabilities]" or ":?" if there
 * are labels, then any "*weight" and "@group key". The caller frees the text. */
char *render_table(const smx_table *table, bool with_columns);

/* Loads the files and compares the result with `expected`, as in a read_case. */
void check_files(const char *const *paths, size_t count, const smx_read_options *options,
                 const char *expected);

/* Writes `test->text` to t.csv, and checks the loaded table. */
void check_read_case(const read_case *test);

/* Writes a .npy file of version 1. */
void write_npy(const char *path, const char *type, bool is_fortran_order, const char *shape,
               const void *cells, size_t size);

#endif
