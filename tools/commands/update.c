/* semimix update */
#include "common/input.h"
#include "common/paths.h"
#include "report/report.h"

#include "common/command.h"

#include <math.h>

enum {
    KEY_DECAY = 0x70f0,
    KEY_PLAIN,
    KEY_UNLABELLED_WEIGHT,
    KEY_WEIGHT
};

typedef struct update_request {
    const char *const *paths; /* MODEL, then each DATA */
    size_t path_count;
    const char *output_path;
    smx_read_options read_options;
    smx_options options;
    bool quiet;
    bool json;
} update_request;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    update_request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->json;
        for (size_t i = 1; i <= 4; i++)
            state->child_inputs[i] = &request->read_options;
        break;
    case 'o':
        request->output_path = text;
        break;
    case 'q':
        request->quiet = true;
        break;
    case KEY_DECAY:
        request->options.decay = parse_number(state, "--decay", text, 0, 0.999999);
        break;
    case KEY_PLAIN:
        request->options.plain = true;
        break;
    case KEY_UNLABELLED_WEIGHT:
        request->options.unlabelled_weight =
            parse_number(state, "--unlabelled-weight", text, 0, INFINITY);
        break;
    case KEY_WEIGHT:
        request->read_options.weight = text;
        break;
    case ARGP_KEY_ARGS:
        request->paths = (const char *const *)state->argv + state->next;
        request->path_count = (size_t)(state->argc - state->next);
        break;
    case ARGP_KEY_END:
        if (request->path_count < 2)
            argp_error(state, "expected a MODEL file and at least one DATA file");
        if (!request->output_path)
            argp_error(state, "name the updated model's file with -o");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option options[] = {
    {"output", 'o', "NEW", 0, "Save the updated model, as JSON", 0},
    {"decay", KEY_DECAY, "X", 0,
     "Forget the fraction X of the earlier rows' weight, from 0 to below 1 (default: 0)", 0},
    {"unlabelled-weight", KEY_UNLABELLED_WEIGHT, "X", 0,
     "The weight of an unlabelled row, where a labelled row has 1 (default: as the fit chose; 0 "
     "after train, 1 with --plain)",
     0},
    {"plain", KEY_PLAIN, nullptr, 0, "Add the rows with no prior (default: if MODEL was plain)", 0},
    {"weight", KEY_WEIGHT, "COL", 0, "The column of row weights (default: all 1)", 0},
    {"quiet", 'q', nullptr, 0, "Print no summary", 0},
    {}};

static const struct argp argp = {
    options, parse_option, "MODEL DATA... -o NEW",
    "Add labelled or unlabelled rows to a model, without the rows that it was fitted to.\v"
    "Columns are matched by name. New classes and levels are added.\n\n"
    "Example:\n  semimix update wine.json next-week.csv --label class -o wine-2.json",
    .children = (const struct argp_child[]){{.argp = &json_argp},
                                            {.argp = &model_input_argp},
                                            {&label_argp, 0, "Labels:", 1},
                                            {&soft_label_argp, 0, "Uncertain labels:", 2},
                                            {&file_argp, 0, "File format:", 3},
                                            {}}};

typedef struct update_result {
    smx_model *model;
    smx_table *table;
    smx_model *updated;
} update_result;

static smx_status update_model(update_request *request, update_result *result, smx_error *error)
{
    const char *const output_path = request->output_path;
    TRY(check_no_overwrite(output_path, request->paths, request->path_count, error));
    TRY(check_no_overwrite(output_path, &request->read_options.labels_from, 1, error));
    TRY(check_json_output(request->json, output_path, error));
    TRY(check_writable(output_path, error));
    TRY(smx_model_load(request->paths[0], &result->model, error));
    request->read_options.model = result->model;
    request->read_options.adds_levels = true;
    request->options.threads = request->read_options.threads;
    TRY(load_table(request->paths + 1, request->path_count - 1, &request->read_options,
                   &result->table, error));
    TRY(smx_update(result->model, &result->table->data, &request->options, &result->updated,
                   error));
    TRY(smx_model_save(result->updated, output_path, error));
    if (result->updated->fit.unlabelled_weight == 0 &&
        request->options.unlabelled_weight == SMX_CHOOSE_WEIGHT &&
        result->updated->fit.rows - result->updated->fit.labelled_rows >
            result->model->fit.rows - result->model->fit.labelled_rows)
        print_note("the unlabelled rows have weight 0, as the model's fit did not find that such "
                   "rows help; to use them, give --unlabelled-weight");
    if (request->quiet && !request->json)
        return SMX_OK;
    FILE *const stream = is_standard_output(output_path) ? stderr : stdout;
    return write_model_summary(result->updated, SUMMARY_OUTPUT(stream, request->json), error);
}

smx_status update_main(int argc, char **argv, smx_error *error)
{
    update_request request = {.options = smx_default_options()};
    parse_arguments(&argp, argc, argv, &request);
    update_result result = {};
    const smx_status status = update_model(&request, &result, error);
    smx_model_free(result.updated);
    smx_table_free(result.table);
    smx_model_free(result.model);
    return status;
}
