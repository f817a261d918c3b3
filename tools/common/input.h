/* The input options, as argp children. All take the same zeroed smx_read_options as their argp
 * input, for smx_table_load() or smx_reader_open(). */
#ifndef TOOLS_INPUT_H
#define TOOLS_INPUT_H

#include <argp.h>
#include <semimix/fit.h>
#include <semimix/table.h>

/* --encoding, --separator, --decimal, --header, --no-header, --skip, --header-rows, --missing */
extern const struct argp file_argp;

/* --label, --labels-from, --unlabelled, --label-case, --many-classes */
extern const struct argp label_argp;

/* The subset that smx_reader_open() accepts: --label, --unlabelled, --label-case */
extern const struct argp label_column_argp;

/* --label-sets, --soft-labels */
extern const struct argp soft_label_argp;

/* --columns, --categories, --ignore, --weight, --group, --memory */
extern const struct argp feature_argp;

/* --columns and --threads, for the commands that apply a model */
extern const struct argp model_input_argp;

/* Calls smx_table_load() and prints the table's notes. It also installs a SIGBUS handler. */
smx_status load_table(const char *const *paths, size_t count, const smx_read_options *options,
                      smx_table **table, smx_error *error);

/* Says how to use `table->free_text`, if that is set. */
void print_free_text_note(const smx_table *table);

/* False if `options` ask for something that only Gaussians have. */
bool allows_documents(const smx_options *options);

#endif
