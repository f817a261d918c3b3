/* semimix show */
#include "common/command.h"
#include "report/report.h"

typedef struct show_context {
    const char *path;
    bool json;
} show_context;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    show_context *command = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &command->json;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "expected a MODEL file");
    else if (key == ARGP_KEY_ARG && !command->path)
        command->path = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .parser = parse_option,
    .args_doc = "MODEL",
    .doc = "Describe a model: its components' shares, means and standard deviations, in the "
           "table's own units, and the columns that distinguish each class.\v"
           "The model file is JSON, and has the full covariance matrices too.\n\n"
           "Example:\n  semimix show iris.json",
    .children = (const struct argp_child[]){{.argp = &json_argp}, {}},
};

smx_status show_main(int argc, char **argv, smx_error *error)
{
    show_context command = {};
    parse_arguments(&argp, argc, argv, &command);
    smx_model *model;
    TRY(smx_model_load(command.path, &model, error));

    const smx_status status =
        write_model_summary(model, SUMMARY_OUTPUT(stdout, command.json), error);
    smx_model_free(model);
    return status;
}
