/* semimix impute */
#include "common/input.h"
#include "common/stream.h"

#include <stdlib.h>

enum {
    KEY_SD = 0x7090
};

typedef struct impute_context {
    stream_job job;
    bool with_sd;

    smx_predictor *predictor;
    size_t *column_inputs; /* each column's model input, or SMX_NO_COLUMN */
    smx_block block;
    bool *missing; /* rows × inputs, like `sd` */
    gsl_matrix sd;
} impute_context;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    impute_context *command = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &command->job;
        state->child_inputs[1] = &command->job.read_options;
    } else if (key == KEY_SD) {
        command->with_sd = true;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option options[] = {
    {"sd", KEY_SD, nullptr, 0,
     "Add a column NAME_sd with each filled cell's standard deviation, or for a category the "
     "probability that its level is wrong",
     0},
    {0}};

static const struct argp argp = {
    options, parse_option, "MODEL DATA",
    "Write DATA as CSV, with each missing feature replaced by its mean, or its likeliest level, "
    "given the rest of its row.\v"
    "Other cells stay as they were. A feature that DATA lacks is added as a column, which makes "
    "this a regression. With --label, rows of known class are filled from that class.\n\n"
    "Example:\n  semimix impute penguins.json penguins.csv --label species -o filled.csv",
    .children =
        (const struct argp_child[]){{.argp = &stream_argp}, {.argp = &label_column_argp}, {0}}};

static smx_status prepare_imputation(impute_context *command, smx_error *error)
{
    stream_job *job = &command->job;
    TRY(open_stream_job(job, SMX_KEEP_CELLS | SMX_ALLOW_ABSENT, error));
    if (job->model->terms)
        return FAIL(error, SMX_BAD_ARGUMENT,
                    "%s is a model of text or sparse rows, which cannot impute", job->paths[0]);
    const size_t input_count = job->model->inputs, cell_count = job->layout.most_rows * input_count;
    command->column_inputs = calloc(job->layout.columns, sizeof *command->column_inputs);
    command->missing = calloc(cell_count, sizeof *command->missing);
    command->sd = create_matrix_view(calloc(cell_count, sizeof(double)), 0,
                                     command->with_sd ? input_count : 0);
    if (!command->column_inputs || !command->missing || !command->sd.data)
        return OUT_OF_MEMORY(error);
    for (size_t column = 0; column < job->layout.columns; column++)
        command->column_inputs[column] = SMX_NO_COLUMN;
    for (size_t j = 0; j < input_count; j++) {
        if (job->layout.feature_columns[j] != SMX_NO_COLUMN)
            command->column_inputs[job->layout.feature_columns[j]] = j;
        else
            print_note("the table has no column '%s', so it is added", job->model->input_names[j]);
    }
    return smx_predictor_alloc(job->model, nullptr, job->read_options.threads, &command->predictor,
                               error);
}

static smx_status put_header(const impute_context *command, smx_error *error)
{
    const smx_layout *layout = &command->job.layout;
    const smx_model *model = command->job.model;
    smx_output *output = command->job.output;
    for (size_t column = 0; column < layout->columns; column++) {
        const size_t j = command->column_inputs[column];
        const char *const default_name =
            j == SMX_NO_COLUMN ? layout->names[column] : model->input_names[j];
        smx_put_text(output, layout->header ? layout->header[column] : default_name);
    }
    for (size_t j = 0; j < model->inputs; j++)
        if (layout->feature_columns[j] == SMX_NO_COLUMN)
            smx_put_text(output, model->input_names[j]);
    for (size_t j = 0; j < command->sd.size2; j++)
        TRY(put_concatenated(output, model->input_names[j], "_sd", error));
    smx_end_row(output);
    return SMX_OK;
}

static void put_row(smx_output *output, size_t row, const void *context)
{
    const impute_context *command = context;
    const smx_layout *layout = &command->job.layout;
    const size_t input_count = command->block.x.size2, offset = row * input_count;
    for (size_t column = 0; column < layout->columns; column++) {
        const size_t j = command->column_inputs[column];
        if (j != SMX_NO_COLUMN && command->missing[offset + j])
            put_cell(output, command->job.model, j, command->block.x.data[offset + j]);
        else
            smx_reader_copy(command->job.reader, row, column, output);
    }
    for (size_t j = 0; j < input_count; j++)
        if (layout->feature_columns[j] == SMX_NO_COLUMN)
            put_cell(output, command->job.model, j, command->block.x.data[offset + j]);
    for (size_t j = 0; j < command->sd.size2; j++)
        smx_put_number(output, command->sd.data[offset + j]);
}

static smx_status impute_rows(const smx_block *block, void *context, smx_error *error)
{
    impute_context *command = context;
    stream_job *job = &command->job;
    const size_t cell_count = block->rows * block->x.size2;
    if (job->block_count++ == 0)
        TRY(put_header(command, error));
    for (size_t i = 0; i < cell_count; i++)
        command->missing[i] =
            smx_input_is_missing(job->model, i % block->x.size2, block->x.data[i]) &&
            !(block->unseen && block->unseen[i]);
    command->block = *block;
    command->sd.size1 = block->rows;
    TRY(smx_impute(command->predictor, &command->block.x, block->labels,
                   command->with_sd ? &command->sd : nullptr, error));
    /* A level that the model lacks is copied unchanged, so its deviation is 0. */
    for (size_t i = 0; command->with_sd && block->unseen && i < cell_count; i++)
        command->sd.data[i] = block->unseen[i] ? 0 : command->sd.data[i];
    return smx_put_rows(job->output, block->rows, put_row, command, job->read_options.threads,
                        error);
}

static smx_status impute_file(impute_context *command, smx_error *error)
{
    TRY(prepare_imputation(command, error));
    return smx_reader_visit(command->job.reader, impute_rows, command, error);
}

smx_status impute_main(int argc, char **argv, smx_error *error)
{
    impute_context command = {};
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = impute_file(&command, error);
    smx_predictor_free(command.predictor);
    free(command.column_inputs);
    free(command.missing);
    free(command.sd.data);
    return close_stream_job(&command.job, status, error);
}
