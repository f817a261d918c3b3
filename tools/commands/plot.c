/* semimix plot */
#include "plot/plot.h"
#include "common/input.h"
#include "common/paths.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_COLUMNS = 0x400,
    KEY_KIND,
    KEY_TITLE
};

#define KINDS "rows|uncertain|pairs|reliability|roc|levels|tree|graph|profile"

static const struct {
    plot_function *draw;
    bool needs_rows, needs_labels;
    bool takes_columns;
} kinds[] = {
    {draw_rows, true, false, true},     {draw_uncertain_rows, true, false, true},
    {draw_pairs, true, false, true},    {draw_reliability, true, true, false},
    {draw_roc, true, true, false},      {draw_levels, false, false, true},
    {draw_tree, false, false, false},   {draw_graph, true, false, false},
    {draw_profile, false, false, true},
};

typedef struct plot_context {
    model_job job; /* a single path without --kind is a RESULTS file */
    const char *kind_name;
    size_t kind;
    const char *columns;
    const char *title;
    const char *output_path;
} plot_context;

static void check_options(const struct argp_state *state, const plot_context *command)
{
    const char *const *paths = command->job.paths;
    if (!paths[0])
        argp_error(state, "expected a MODEL file and a DATA file, or a file of RESULTS");
    else if (command->kind_name && kinds[command->kind].needs_rows && !paths[1])
        argp_error(state, "--kind %s needs both a MODEL file and a DATA file", command->kind_name);
    else if (kinds[command->kind].needs_labels && !has_label_source(&command->job.read_options))
        argp_error(state, "name the column of true labels with --label COL");
    else if (command->columns && !kinds[command->kind].takes_columns)
        argp_error(state, "--kind %s takes no --columns", command->kind_name);
    else if (command->kind_name || paths[1])
        return;
    else if (command->columns || has_label_source(&command->job.read_options))
        argp_error(state, "--columns and --label need both a MODEL file and a DATA file");
    else if (strcmp(paths[0], "-") == 0)
        argp_error(state, "RESULTS is read more than once, so it must be a file, not '-'");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    plot_context *command = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->child_inputs[1] = &command->job.read_options;
    else if (key == KEY_COLUMNS)
        command->columns = text;
    else if (key == KEY_KIND)
        command->kind = parse_choice(state, "--kind", command->kind_name = text, KINDS);
    else if (key == KEY_TITLE)
        command->title = text;
    else if (key == 'o')
        command->output_path = strcmp(text, "-") == 0 ? nullptr : text;
    else if (key == ARGP_KEY_ARG && state->arg_num < COUNT_OF(command->job.paths))
        command->job.paths[state->arg_num] = text;
    else if (key == ARGP_KEY_END)
        check_options(state, command);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "Write a .png, .svg or .pdf file (default: draw in the terminal)",
     0},
    {"kind", KEY_KIND, KINDS, 0, "What to draw of a model (default: rows)", 0},
    {"columns", KEY_COLUMNS, "LIST", 0,
     "The columns to show (default: the plane, or for pairs the columns, that best separate the "
     "classes)",
     0},
    {"title", KEY_TITLE, "TEXT", 0, "The title (default: describes the plot)", 0},
    {},
};

static const struct argp argp = {
    options,
    parse_option,
    "MODEL DATA\nRESULTS",
    "Draw a model over its rows, or the results of a fit or an experiment.\v"
    "The kinds of plot of a model:\n"
    "  rows         rows and classes in a plane, or a histogram of one column\n"
    "  uncertain    the same, marking rows whose class has under 90% probability\n"
    "  pairs        the same for each pair of up to 8 columns\n"
    "  graph        rows placed near their nearest neighbours, for many columns\n"
    "  reliability  how often a prediction is right, by its probability\n"
    "  roc          each class's ROC curve\n"
    "  levels       each class's shares of the categories' levels; needs no DATA\n"
    "  profile      each class's means or probabilities, with intervals; no DATA\n"
    "  tree         the order in which the components merge; needs no DATA\n\n"
    "Rows take the colour of their predicted class, or with --label of their label. A large table "
    "is drawn from a random sample.\n\n"
    "RESULTS is a file from --trace, --table or `experiment -o`, which gives convergence, BIC by "
    "family, or learning curves. Plots need gnuplot.\n\n"
    "Examples:\n"
    "  semimix plot wine.json wine-partial.csv --label class -o wine.png\n"
    "  semimix plot trace.csv",
    .children = (const struct argp_child[]){{.argp = &label_argp}, {.argp = &file_argp}, {0}},
};

/* The input whose name, or else whose number from 1, is the first `length` bytes of `text`. */
static size_t find_input(const smx_model *model, const char *text, size_t length)
{
    for (size_t j = 0; j < model->inputs; j++)
        if (strlen(model->input_names[j]) == length &&
            strncmp(model->input_names[j], text, length) == 0)
            return j;
    char *end;
    const size_t number = strtoul(text, &end, 10);
    return end == text + length ? number - 1 : SIZE_MAX;
}

static smx_status find_columns(const char *list, plot_request *request, smx_error *error)
{
    for (const char *name = list; name; request->column_count++) {
        const size_t length = strcspn(name, ","),
                     input = find_input(request->job->model, name, length);
        if (request->column_count == MAX_PLOT_COLUMNS)
            return FAIL(error, SMX_BAD_ARGUMENT, "--columns takes up to %zu features, not '%s'",
                        MAX_PLOT_COLUMNS, list);
        if (input >= request->job->model->inputs)
            return FAIL(error, SMX_BAD_DATA,
                        "--columns: the model has no feature '%.*s'; `semimix show` lists them",
                        (int)length, name);
        request->columns[request->column_count] = input;
        name = name[length] ? name + length + 1 : nullptr;
    }
    return SMX_OK;
}

static smx_status run_plot(plot_context *command, plot_canvas *canvas, smx_error *error)
{
    model_job *job = &command->job;
    TRY(canvas_open(canvas, command->output_path, error));
    canvas->title = command->title;
    const char *inputs[] = {job->paths[0], job->paths[1], job->read_options.labels_from};
    TRY(check_no_overwrite(command->output_path, inputs, COUNT_OF(inputs), error));
    if (!job->paths[1] && !command->kind_name)
        return draw_results(canvas, job->paths[0], error);
    TRY(kinds[command->kind].needs_rows ? load_model_job(job, error)
                                        : smx_model_load(job->paths[0], &job->model, error));
    if (job->model->terms && !kinds[command->kind].needs_labels)
        return FAIL(error, SMX_BAD_ARGUMENT,
                    "%s is a model of text or sparse rows; its only plots are reliability and roc",
                    job->paths[0]);
    plot_request request = {.job = job};
    TRY(find_columns(command->columns, &request, error));
    return kinds[command->kind].draw(canvas, &request, error);
}

smx_status plot_main(int argc, char **argv, smx_error *error)
{
    plot_context command = {};
    plot_canvas canvas;
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = run_plot(&command, &canvas, error);
    free_model_job(&command.job);
    return canvas_close(&canvas, status, error);
}
