#include "common/stream.h"

#include "common/input.h"
#include "common/paths.h"

#include <stdlib.h>
#include <string.h>

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    stream_job *job = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->child_inputs[1] = &job->read_options;
    else if (key == 'o')
        job->output_path = text;
    else if (key == ARGP_KEY_ARG && state->arg_num < COUNT_OF(job->paths))
        job->paths[state->arg_num] = text;
    else if (key == ARGP_KEY_END && !job->paths[1])
        argp_error(state, "expected a MODEL file and a DATA file");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "Write to FILE (default: standard output)", 0}, {0}};
static const struct argp_child children[] = {
    {.argp = &model_input_argp}, {&file_argp, 0, "File format:", 1}, {.argp = &csv_argp}, {0}};
const struct argp stream_argp = {options, parse_option, .children = children};

smx_status open_stream_job(stream_job *job, unsigned flags, smx_error *error)
{
    TRY(check_no_overwrite(job->output_path, job->paths, COUNT_OF(job->paths), error));
    TRY(smx_model_load(job->paths[0], &job->model, error));
    job->read_options.model = job->model;
    if (job->read_options.threads == 0) /* resolved here, to avoid system calls for each block */
        job->read_options.threads = smx_thread_limit();
    TRY(smx_reader_open(job->paths[1], &job->read_options, flags | SMX_INCREMENTAL, &job->reader,
                        error));
    job->layout = smx_reader_layout(job->reader);
    return open_csv(job->output_path, &job->output, error);
}

smx_status close_stream_job(stream_job *job, smx_status status, smx_error *error)
{
    size_t count = 0;
    const smx_error *notes = status == SMX_OK ? smx_reader_notes(job->reader, &count) : nullptr;
    print_messages(notes, count);
    smx_reader_close(job->reader);
    smx_model_free(job->model);
    return smx_output_close(job->output, status, error);
}

void put_cell(smx_output *output, const smx_model *model, size_t input, double value)
{
    const smx_levels *levels = &model->input_levels[input];
    if (value >= 0 && value < (double)levels->count)
        smx_put_text(output, levels->names[(size_t)value]);
    else
        smx_put_number(output, value);
}

smx_status put_concatenated(smx_output *output, const char *prefix, const char *suffix,
                            smx_error *error)
{
    char *name;
    if (asprintf(&name, "%s%s", prefix, suffix) < 0)
        return OUT_OF_MEMORY(error);
    smx_put_text(output, name);
    free(name);
    return SMX_OK;
}

static bool is_listed(const char *name, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (strlen(name) == length && strncmp(name, list, length) == 0)
            return true;
    }
    return false;
}

static smx_status put_kept_names(smx_output *output, const smx_table *table,
                                 const char *output_columns, smx_error *error)
{
    for (size_t i = 0; i < table->kept_count; i++)
        TRY(put_concatenated(output,
                             is_listed(table->kept_names[i], output_columns) ? "input_" : "",
                             table->kept_names[i], error));
    return SMX_OK;
}

void put_kept_cells(smx_output *output, const smx_table *table, size_t row)
{
    for (size_t i = 0; i < table->kept_count; i++) {
        const char *text = smx_table_kept(table, row, i);
        smx_put_text(output, text ? text : "");
    }
}

smx_status put_csv_header(smx_output *output, const smx_table *table, const char *output_columns,
                          smx_error *error)
{
    TRY(put_kept_names(output, table, output_columns, error));
    for (size_t length; *output_columns;
         output_columns += length + (output_columns[length] == ',')) {
        char name[32];
        length = strcspn(output_columns, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, output_columns);
        smx_put_text(output, name);
    }
    smx_end_row(output);
    return SMX_OK;
}
