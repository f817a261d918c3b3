/* semimix sample */
#include "common/classes.h"
#include "common/paths.h"
#include "common/stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_CLASS = 0x7090,
    KEY_SEED,
    KEY_THREADS
};

constexpr size_t BLOCK_CELLS = 1 << 17;

typedef struct sample_context {
    const char *model_path;
    const char *output_path;
    const char *class_name;
    size_t row_count;
    uint64_t seed;
    size_t threads;

    smx_model *model;
    smx_sampler *sampler;
    smx_output *output;
    gsl_matrix x;
    int *classes;
} sample_context;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    sample_context *command = state->input;
    if (key == 'n')
        command->row_count = parse_count(state, "-n", text, 0, SIZE_MAX);
    else if (key == 'o')
        command->output_path = text;
    else if (key == KEY_CLASS)
        command->class_name = text;
    else if (key == KEY_SEED)
        command->seed = parse_count(state, "--seed", text, 0, SIZE_MAX);
    else if (key == KEY_THREADS)
        command->threads = parse_count(state, "--threads", text, 1, MAX_THREADS);
    else if (key == ARGP_KEY_ARG && !command->model_path)
        command->model_path = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "expected a MODEL file");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"rows", 'n', "N", 0, "Rows to draw (default: 10)", 0},
    {"class", KEY_CLASS, "NAME", 0, "Draw from this class only (default: all, by their priors)", 0},
    {"output", 'o', "FILE", 0, "Write to FILE (default: standard output)", 0},
    {"seed", KEY_SEED, "N", 0, "Random seed (default: 1)", 0},
    {"threads", KEY_THREADS, "N", 0, "Threads to use, with the same result (default: all cores)",
     0},
    {0}};

static const struct argp argp = {
    options, parse_option, "MODEL",
    .doc = "Draw random rows from a model, as CSV: its features, then the class.\v"
           "Example:\n  semimix sample iris.json -n 1000 --class setosa -o synthetic.csv",
    .children = (const struct argp_child[]){{.argp = &csv_argp}, {}}};

static void put_header(const sample_context *command)
{
    const char *class_column = "class";
    for (size_t j = 0; j < command->model->inputs; j++) {
        smx_put_text(command->output, command->model->input_names[j]);
        if (strcmp(command->model->input_names[j], "class") == 0)
            class_column = "drawn_class";
    }
    smx_put_text(command->output, class_column);
    smx_end_row(command->output);
}

static void put_row(smx_output *output, size_t row, const void *context)
{
    const sample_context *command = context;
    for (size_t j = 0; j < command->x.size2; j++)
        put_cell(output, command->model, j, command->x.data[row * command->x.tda + j]);
    smx_put_text(output, command->model->class_names[command->classes[row]]);
}

static smx_status create_sampler(sample_context *command, smx_error *error)
{
    TRY(smx_model_load(command->model_path, &command->model, error));
    size_t index = 0;
    if (command->class_name)
        TRY(find_class(command->model, "--class", command->class_name, strlen(command->class_name),
                       &index, error));
    return smx_sampler_alloc(command->model, command->class_name ? (int)index : SMX_ANY_CLASS,
                             command->seed, &command->sampler, error);
}

static smx_status write_sample(sample_context *command, smx_error *error)
{
    TRY(check_no_overwrite(command->output_path, &command->model_path, 1, error));
    TRY(create_sampler(command, error));
    const size_t input_count = command->model->inputs, max_rows = BLOCK_CELLS / input_count + 1;
    command->x = create_matrix_view(calloc(max_rows * input_count, sizeof(double)), 0, input_count);
    command->classes = calloc(max_rows, sizeof *command->classes);
    if (!command->x.data || !command->classes)
        return OUT_OF_MEMORY(error);
    TRY(open_csv(command->output_path, &command->output, error));
    put_header(command);
    for (size_t remaining = command->row_count; remaining > 0; remaining -= command->x.size1) {
        command->x.size1 = MIN(remaining, max_rows);
        TRY(smx_sample(command->sampler, &command->x, command->classes, error));
        TRY(smx_put_rows(command->output, command->x.size1, put_row, command, command->threads,
                         error));
    }
    return SMX_OK;
}

smx_status sample_main(int argc, char **argv, smx_error *error)
{
    sample_context command = {.row_count = 10, .seed = 1};
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = write_sample(&command, error);
    free(command.x.data);
    free(command.classes);
    smx_sampler_free(command.sampler);
    smx_model_free(command.model);
    return smx_output_close(command.output, status, error);
}
