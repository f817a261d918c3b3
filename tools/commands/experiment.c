/* semimix experiment */
#include "commands/experiment_report.h"
#include "common/input.h"
#include "common/paths.h"
#include "common/progress.h"
#include "common/splits.h"
#include "report/model.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_COVARIANCE = 0x400,
    KEY_HIDE,
    KEY_KEEP,
    KEY_LABELS,
    KEY_METHODS,
    KEY_REPEATS,
    KEY_SAVE_SPLITS,
    KEY_SEED,
    KEY_SPLITS,
    KEY_TEST,
    KEY_TEST_DATA,
    KEY_THREADS,
    KEY_TRANSDUCTIVE
};

typedef struct experiment_context {
    const char *const *input_paths;
    size_t input_count;
    smx_read_options read_options;
    smx_design design;
    double budgets[MAX_BUDGETS];
    smx_options options;
    bool quiet;
    bool json;
    const char *output_path;
    const char *test_path;
    const char *splits_path, *save_splits_path;
    bool has_split_options; /* any option that --splits replaces */
    bool has_test_options;  /* --test or --transductive */

    const char **paths; /* `input_paths`, then any `test_path` */
    uint8_t *roles;
    smx_table *table;
    smx_experiment *results;
} experiment_context;

static void parse_budgets(const struct argp_state *state, char *list, experiment_context *command)
{
    smx_design *design = &command->design;
    design->budgets = command->budgets;
    design->percentages = strchr(list, '%');
    for (design->budget_count = 0; list; design->budget_count++) {
        char *text = strsep(&list, ",");
        char *percent_sign = strchr(text, '%');
        if (design->budget_count == MAX_BUDGETS)
            argp_error(state, "--labels takes up to %zu values", MAX_BUDGETS);
        if (design->percentages && (!percent_sign || percent_sign[1]))
            argp_error(state,
                       "--labels mixes '%s' with percentages; give only counts or only "
                       "percentages, such as 1%%,10%%",
                       text);
        if (percent_sign)
            *percent_sign = '\0';
        command->budgets[design->budget_count] =
            percent_sign ? parse_number(state, "a percentage in --labels", text, 1e-6, 100)
                         : (double)parse_count(state, "--labels", text, 1, SIZE_MAX);
    }
}

static unsigned parse_methods(const struct argp_state *state, char *list)
{
    unsigned methods = 0;
    while (list)
        methods |= SMX_METHOD(parse_choice(state, "--methods", strsep(&list, ","),
                                           "supervised|textbook|semi|cluster|ceiling"));
    return methods;
}

static void check_options(const struct argp_state *state, const experiment_context *command)
{
    if (!command->input_paths)
        argp_error(state, "expected a DATA file, or - for standard input");
    if (!has_label_source(&command->read_options))
        argp_error(state, "name the column of labels with --label COL");
    if (command->test_path && command->has_test_options)
        argp_error(state, "--test-data conflicts with --test and --transductive");
    if (command->read_options.keep && !command->save_splits_path)
        argp_error(state, "--keep needs --save-splits; to choose the features, use --columns");
    if (command->splits_path && command->has_split_options)
        argp_error(
            state,
            "--splits conflicts with --labels, --hide, --repeats, --test and --transductive");
    if (command->splits_path && strcmp(command->splits_path, "-") == 0)
        argp_error(state, "--splits is read more than once, so it must be a file, not '-'");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    experiment_context *command = state->input;
    smx_design *design = &command->design;
    command->has_test_options |= key == KEY_TEST || key == KEY_TRANSDUCTIVE;
    command->has_split_options |=
        command->has_test_options || key == KEY_LABELS || key == KEY_REPEATS || key == KEY_HIDE;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = state->child_inputs[2] =
            &command->read_options;
        state->child_inputs[3] = &command->json;
        break;
    case KEY_LABELS:
        parse_budgets(state, text, command);
        break;
    case KEY_REPEATS:
        design->repeats = parse_count(state, "--repeats", text, 1, MAX_REPEATS);
        break;
    case KEY_TEST:
        design->test_share = parse_number(state, "--test", text, 0.001, 0.999);
        break;
    case KEY_TRANSDUCTIVE:
        design->test_share = 0;
        break;
    case KEY_TEST_DATA:
        command->test_path = text;
        break;
    case KEY_HIDE:
        design->at_random = parse_choice(state, "--hide", text, "stratified|random");
        break;
    case KEY_METHODS:
        design->methods = parse_methods(state, text);
        break;
    case KEY_KEEP:
        command->read_options.keep = text;
        break;
    case KEY_SPLITS:
        command->splits_path = text;
        break;
    case KEY_SAVE_SPLITS:
        command->save_splits_path = text;
        break;
    case KEY_COVARIANCE:
        command->options.families = parse_families(state, text);
        break;
    case KEY_SEED:
        command->options.seed = parse_count(state, "--seed", text, 0, SIZE_MAX);
        break;
    case KEY_THREADS:
        command->read_options.threads = parse_count(state, "--threads", text, 1, MAX_THREADS);
        command->options.threads = command->read_options.threads;
        break;
    case 'o':
        command->output_path = text;
        break;
    case 'q':
        command->quiet = true;
        break;
    case ARGP_KEY_ARGS:
        command->input_paths = (const char *const *)state->argv + state->next;
        command->input_count = (size_t)(state->argc - state->next);
        break;
    case ARGP_KEY_END:
        check_options(state, command);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option options[] = {
    {"labels", KEY_LABELS, "LIST", 0,
     "Labels to leave in each class, as counts or as percentages such as 1%,10% (default: 2,5,20)",
     0},
    {"hide", KEY_HIDE, "stratified|random", 0,
     "With random, --labels counts over the whole table, whatever the classes (default: "
     "stratified)",
     0},
    {"methods", KEY_METHODS, "LIST", 0, "The methods to run (default: all five)", 0},
    {"repeats", KEY_REPEATS, "N", 0, "Random splits (default: 10)", 0},
    {"test", KEY_TEST, "FRACTION", 0,
     "The fraction of each class held out for scoring (default: 0.3)", 0},
    {"transductive", KEY_TRANSDUCTIVE, nullptr, 0, "Hold nothing out, and score the hidden labels",
     0},
    {"test-data", KEY_TEST_DATA, "FILE", 0, "Hold nothing out, and score the rows of this table",
     0},
    {"save-splits", KEY_SAVE_SPLITS, "FILE", 0, "Write each row's role in each split, as CSV", 0},
    {"keep", KEY_KEEP, "LIST", 0, "Copy these columns of DATA to the front of --save-splits", 0},
    {"splits", KEY_SPLITS, "FILE", 0, "Use the splits in such a file, instead of drawing them", 0},
    {"covariance", KEY_COVARIANCE, "LIST", 0,
     "Covariance families for every method (default: as for each command)", 0},
    {"seed", KEY_SEED, "N", 0, "Seed of the splits and the fits (default: as for semi)", 0},
    {"threads", KEY_THREADS, "N", 0, "Threads to use, with the same result (default: all cores)",
     0},
    {"output", 'o', "FILE", 0, "Write every method's scores on every split, as CSV", 0},
    {"quiet", 'q', nullptr, 0, "Print no summary and no progress", 0},
    {},
};

static const struct argp argp = {
    options,
    parse_option,
    "DATA... --label COL",
    "Measure how many labels a table needs, and whether its unlabelled rows help.\v"
    "It hides most of the labels and runs up to five methods on the same splits:\n"
    "  supervised  train, on the labels that are left\n"
    "  textbook    semi --plain\n"
    "  semi        semi, as it is by default\n"
    "  cluster     one cluster for each class, named by the labels that are left\n"
    "  ceiling     train, with no label hidden\n\n"
    "Example:\n  semimix experiment wine.csv --label class --labels 2,5,20",
    .children = (const struct argp_child[]){{&label_argp, 0, "Labels:", 1},
                                            {&feature_argp, 0, "Columns and rows:", 2},
                                            {&file_argp, 0, "File format:", 3},
                                            {.argp = &json_argp},
                                            {0}},
};

static void report_splits(summary_builder *summary, const experiment_context *command)
{
    const smx_design *design = &command->design;
    start_line(summary, "Splits", "repeats", "%zu, ", design->repeats);
    if (command->splits_path)
        append_text(summary, "splits", "as in %s", command->splits_path);
    else if (command->test_path)
        append_text(summary, "test_rows test_data", "each scored on the %zu rows of %s",
                    design->test_rows, command->test_path);
    else if (design->test_share > 0)
        append_text(summary, "test_share", "each scored on a held-out %g%% of the rows",
                    100 * design->test_share);
    else
        append_text(
            summary, "",
            "each scored on the rows whose labels were hidden (which the ceiling has seen)");
}

static smx_status print_experiment(const experiment_context *command, smx_error *error)
{
    const smx_design *design = &command->design;
    summary_builder summary;
    const bool stdout_in_use =
        is_standard_output(command->output_path) || is_standard_output(command->save_splits_path);
    summary_open(&summary, SUMMARY_OUTPUT(stdout_in_use ? stderr : stdout, command->json));
    start_line(&summary, "Data", "rows features - class_count", "%zu rows, %zu %s, %zu classes",
               command->table->rows, COUNTED(command->table->features, "feature", "features"),
               command->table->data.classes);
    report_columns(&summary, command->table->data.feature_names, command->table->features,
                   command->table, nullptr);
    report_splits(&summary, command);
    report_trials(&summary, design, command->results);
    return summary_close(&summary, error);
}

static bool handle_trial_progress(size_t repeat, smx_method method, void *context)
{
    const smx_design *design = context;
    show_progress("split %zu of %zu: %s", repeat + 1, design->repeats, smx_method_name(method));
    return true;
}

static smx_status check_paths(const experiment_context *command, smx_error *error)
{
    const char *const outputs[] = {command->output_path, command->save_splits_path};
    const char *const other_inputs[] = {command->read_options.labels_from, command->test_path,
                                        command->splits_path};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        TRY(check_no_overwrite(outputs[i], command->input_paths, command->input_count, error));
        TRY(check_no_overwrite(outputs[i], other_inputs, COUNT_OF(other_inputs), error));
        TRY(check_json_output(command->json, outputs[i], error));
        TRY(check_writable(outputs[i], error));
    }
    if (is_same_output(command->output_path, command->save_splits_path))
        return FAIL(error, SMX_BAD_ARGUMENT, "two outputs would go to '%s'", command->output_path);
    for (size_t i = 0; i < command->input_count; i++)
        if (is_same_output(command->test_path, command->input_paths[i]))
            return FAIL(error, SMX_BAD_ARGUMENT, "--test-data %s must not be among the DATA",
                        command->test_path);
    return SMX_OK;
}

/* --test-data is loaded together with DATA, so that both share columns, levels and classes. */
static smx_status load_tables(experiment_context *command, smx_error *error)
{
    command->paths = calloc(command->input_count + 1, sizeof *command->paths);
    if (!command->paths)
        return OUT_OF_MEMORY(error);
    memcpy(command->paths, command->input_paths, command->input_count * sizeof *command->paths);
    command->paths[command->input_count] = command->test_path;
    command->read_options.category_use = SMX_CATEGORIES_ALL;
    command->read_options.allow_documents = allows_documents(&command->options);
    TRY(load_table(command->paths, command->input_count + (command->test_path != nullptr),
                   &command->read_options, &command->table, error));
    print_free_text_note(command->table);
    for (size_t row = command->table->rows; command->test_path && row-- > 0;
         command->design.test_rows++) {
        const char *path;
        smx_table_line(command->table, row, &path);
        if (strcmp(path, get_input_name(command->test_path)) != 0)
            break;
    }
    if (command->test_path && !command->design.test_rows)
        return FAIL(error, SMX_BAD_DATA, "--test-data %s has no rows to score", command->test_path);
    if (!command->splits_path)
        return SMX_OK;
    return read_splits(command->splits_path, command->table->rows, &command->design,
                       command->budgets, &command->roles, error);
}

static smx_status run_experiment(experiment_context *command, smx_error *error)
{
    TRY(check_paths(command, error));
    TRY(load_tables(command, error));
    const smx_data *data = &command->table->data;
    if (data->source)
        return FAIL(error, SMX_NO_MEMORY,
                    "%s: an experiment needs its rows in memory; raise --memory, or use a sample",
                    command->input_paths[0]);
    if (data->classes < 2)
        return FAIL(error, SMX_BAD_DATA,
                    "%s: an experiment needs two classes, but the labels have %zu; check --label",
                    command->input_paths[0], data->classes);

    command->design.progress = command->quiet ? nullptr : handle_trial_progress;
    command->design.progress_context = &command->design;
    const smx_status status =
        smx_run_experiment(data, &command->design, &command->options, &command->results, error);
    clear_progress();
    TRY(status);

    if (command->save_splits_path)
        TRY(write_splits(&command->design, command->results->splits, command->table,
                         command->save_splits_path, error));
    if (command->output_path)
        TRY(write_trials(&command->design, command->results, command->output_path, error));
    return command->quiet && !command->json ? SMX_OK : print_experiment(command, error);
}

smx_status experiment_main(int argc, char **argv, smx_error *error)
{
    experiment_context command = {.design = smx_default_design(), .options = smx_default_options()};
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = run_experiment(&command, error);
    smx_experiment_free(command.results);
    smx_table_free(command.table);
    free(command.roles);
    free(command.paths);
    return status;
}
