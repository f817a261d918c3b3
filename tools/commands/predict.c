/* semimix predict */
#include "common/predictions.h"

#include "common/classes.h"
#include "common/decisions.h"
#include "common/paths.h"

#include "common/stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_PROBABILITIES = 0x7090,
    KEY_KEEP,
    KEY_PRIORS,
    KEY_OUTLIERS,
    KEY_SEED
};

typedef struct predict_context {
    stream_job job;
    bool probabilities;
    const char *keep_list;
    const char *priors;
    double outlier_fraction;
    uint64_t seed;
    decision_job decisions;

    const size_t *kept_columns;
    size_t kept_count;
    prediction_block block;
    smx_outlier_test *outlier_test;
    bool *outliers;
} predict_context;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    predict_context *command = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &command->job, state->child_inputs[1] = &command->decisions;
    else if (key == KEY_PROBABILITIES)
        command->probabilities = true;
    else if (key == KEY_KEEP)
        command->keep_list = text;
    else if (key == KEY_PRIORS)
        command->priors = text;
    else if (key == KEY_OUTLIERS)
        command->outlier_fraction = parse_number(state, "--outliers", text, 1e-5, 0.99);
    else if (key == KEY_SEED)
        command->seed = parse_count(state, "--seed", text, 0, SIZE_MAX);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"probabilities", KEY_PROBABILITIES, nullptr, 0, "Add a column p_CLASS for each class", 0},
    {"keep", KEY_KEEP, "LIST", 0, "Copy these columns of DATA to the front", 0},
    {"priors", KEY_PRIORS, "LIST", 0,
     "Class priors: cat=0.9,dog=0.1, or numbers in the model's order, or 'equal', or 'estimate' to "
     "estimate them from DATA (default: as fitted)",
     0},
    {"outliers", KEY_OUTLIERS, "P", 0,
     "Add a column that is 1 where the density is below the P-quantile of held-out rows", 0},
    {"seed", KEY_SEED, "N", 0,
     "Seed of the draws that replace those rows for a plain or older model (default: 1)", 0},
    {0}};

static const struct argp argp = {
    options, parse_option, "MODEL DATA",
    "Give each row of DATA its likeliest class, as CSV: class,probability,log_density.\v"
    "Columns are matched by name, and missing cells are marginalised out.\n\n"
    "Example:\n  semimix predict iris.json new.csv --keep id --probabilities",
    .children = (const struct argp_child[]){{.argp = &stream_argp}, {.argp = &decision_argp}, {0}}};

static bool is_output_column(const predict_context *command, const char *name)
{
    const smx_model *model = command->job.model;
    for (size_t c = 0; command->probabilities && c < model->classes; c++)
        if (!strncmp(name, "p_", 2) && !strcmp(name + 2, model->class_names[c]))
            return true;
    return !strcmp(name, "class") || !strcmp(name, "probability") || !strcmp(name, "log_density") ||
           (command->outlier_test && !strcmp(name, "outlier")) ||
           is_decision_column(&command->decisions, name);
}

static smx_status put_header(const predict_context *command, smx_error *error)
{
    smx_output *output = command->job.output;
    for (size_t i = 0; i < command->kept_count; i++) {
        const char *const name = command->job.layout.names[command->kept_columns[i]];
        TRY(put_concatenated(output, is_output_column(command, name) ? "input_" : "", name, error));
    }
    TRY(put_prediction_header(output, &command->block, error));
    if (command->outlier_test)
        smx_put_text(output, "outlier");
    put_decision_header(output, &command->decisions);
    smx_end_row(output);
    return SMX_OK;
}

static void put_row(smx_output *output, size_t row, const void *context)
{
    const predict_context *command = context;
    for (size_t i = 0; i < command->kept_count; i++)
        smx_reader_copy(command->job.reader, row, command->kept_columns[i], output);
    put_prediction(output, row, &command->block);
    if (command->outlier_test)
        smx_put_number(output, command->outliers[row]);
    put_decisions(output, row, &command->decisions);
}

static smx_status prepare_prediction(predict_context *command, smx_error *error)
{
    stream_job *job = &command->job;
    TRY(open_stream_job(job, command->keep_list ? SMX_KEEP_CELLS : 0, error));
    TRY(smx_reader_find(job->reader, "--keep", command->keep_list, &command->kept_columns,
                        &command->kept_count, error));
    if (command->priors && strcmp(command->priors, "estimate") == 0)
        TRY(estimate_priors(job->model, job->paths[1], &job->read_options, error));
    else if (command->priors)
        TRY(apply_priors(job->model, command->priors, error));
    TRY(check_no_overwrite(job->output_path, &command->decisions.costs_path, 1, error));
    TRY(prepare_decisions(&command->decisions, job->model, job->layout.most_rows, error));
    TRY(init_prediction_block(job->model, job->layout.most_rows,
                              command->probabilities || has_decisions(&command->decisions),
                              job->read_options.threads, &command->block, error));
    command->block.writes_posteriors = command->probabilities;
    if (command->outlier_fraction == 0)
        return SMX_OK;
    command->outliers = calloc(job->layout.most_rows, sizeof *command->outliers);
    if (!command->outliers)
        return OUT_OF_MEMORY(error);
    return smx_outlier_test_alloc(job->model, command->outlier_fraction, command->seed,
                                  job->read_options.threads, &command->outlier_test, error);
}

static smx_status predict_rows(const smx_block *rows, void *context, smx_error *error)
{
    predict_context *command = context;
    stream_job *job = &command->job;
    if (job->block_count++ == 0)
        TRY(put_header(command, error));
    TRY(predict_block(&command->block, rows->sparse, &rows->x, error));
    TRY(decide_block(&command->decisions, &command->block, rows, error));
    if (command->outlier_test)
        TRY(smx_find_outliers(command->outlier_test, &rows->x, command->block.results.log_densities,
                              command->outliers, error));
    return smx_put_rows(job->output, rows->rows, put_row, command, job->read_options.threads,
                        error);
}

static smx_status predict_file(predict_context *command, smx_error *error)
{
    TRY(prepare_prediction(command, error));
    return smx_reader_visit(command->job.reader, predict_rows, command, error);
}

smx_status predict_main(int argc, char **argv, smx_error *error)
{
    predict_context command = {.seed = 1};
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = predict_file(&command, error);
    smx_outlier_test_free(command.outlier_test);
    free(command.outliers);
    free_decisions(&command.decisions);
    free_prediction_block(&command.block);
    return close_stream_job(&command.job, status, error);
}
