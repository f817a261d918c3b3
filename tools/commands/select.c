/* semimix select */
#include "common/input.h"
#include "common/paths.h"
#include "common/stream.h"

#include <stdlib.h>

enum {
    KEY_KEEP = 0x400,
    KEY_THREADS
};

constexpr size_t DEFAULT_ROW_COUNT = 20;

typedef struct select_context {
    const char *path;
    const char *output_path;
    smx_read_options read_options;
    size_t count; /* 0 selects the default */

    smx_table *table;
    size_t *rows;
} select_context;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    select_context *command = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->child_inputs[1] = &command->read_options;
    else if (key == 'n')
        command->count = parse_count(state, "-n", text, 1, SIZE_MAX);
    else if (key == KEY_KEEP)
        command->read_options.keep = text;
    else if (key == KEY_THREADS)
        command->read_options.threads = parse_count(state, "--threads", text, 1, MAX_THREADS);
    else if (key == 'o')
        command->output_path = text;
    else if (key == ARGP_KEY_ARG && !command->path)
        command->path = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "expected a DATA file");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    (const struct argp_option[]){
        {"rows", 'n', "N", 0, "List N rows (default: 20)", 0},
        {"keep", KEY_KEEP, "LIST", 0, "Copy these columns of DATA to the front", 0},
        {"output", 'o', "FILE", 0, "Write to FILE (default: standard output)", 0},
        {"threads", KEY_THREADS, "N", 0, "Use N threads (default: all processors)", 0},
        {},
    },
    parse_option,
    "DATA",
    "List the first rows to label in a table that has no labels, as CSV. Rows count from 1.\v"
    "Each is typical of a different part of the table. Ask for 2 to 5 rows for each class that you "
    "expect, fit them with 'semimix semi', and go on with 'semimix review'.\n\n"
    "Example:\n  semimix select wine.csv --ignore class -n 9",
    .children = (const struct argp_child[]){{&feature_argp, 0, "Columns:", 1},
                                            {&file_argp, 0, "File format:", 2},
                                            {.argp = &csv_argp},
                                            {0}},
};

/* A line of separators alone counts as a row, as it does in the output of predict. */
static size_t get_row_number(const smx_table *table, size_t row)
{
    size_t gap_count = 0;
    while (gap_count < table->gap_count && table->gaps[gap_count] <= row)
        gap_count++;
    return row + gap_count + 1;
}

static smx_status select_rows(select_context *command, smx_error *error)
{
    TRY(check_no_overwrite(command->output_path, &command->path, 1, error));
    TRY(load_table(&command->path, 1, &command->read_options, &command->table, error));
    const smx_table *table = command->table;
    const size_t count = command->count ? command->count : MIN(DEFAULT_ROW_COUNT, table->rows);
    command->rows = calloc(table->rows + 1, sizeof *command->rows);
    if (!command->rows)
        return OUT_OF_MEMORY(error);
    TRY(smx_select_rows(&table->data, count,
                        &(smx_analysis_options){.threads = command->read_options.threads},
                        command->rows, error));
    smx_output *output;
    TRY(open_csv(command->output_path, &output, error));
    const smx_status status = put_csv_header(output, table, "row", error);
    for (size_t i = 0; i < count; i++) {
        put_kept_cells(output, table, command->rows[i]);
        smx_put_number(output, (double)get_row_number(table, command->rows[i]));
        smx_end_row(output);
    }
    return smx_output_close(output, status, error);
}

smx_status select_main(int argc, char **argv, smx_error *error)
{
    select_context command = {
        .read_options = {.category_use = SMX_CATEGORIES_ALL, .allow_documents = true}};
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = select_rows(&command, error);
    free(command.rows);
    smx_table_free(command.table);
    return status;
}
