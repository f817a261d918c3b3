/* The table of commands, and their shared start-up and exit handling. */
#include "common/command.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

constexpr int EXIT_USAGE = 2;

typedef struct command {
    const char *name;
    const char *summary;
    command_main *run;
    bool supports_mpi;
} command;

static const command commands[] = {
    {"train", "fit a classifier to the labelled rows", train_main, true},
    {"cluster", "find groups in rows that have no labels", cluster_main, true},
    {"semi", "fit a classifier to labelled and unlabelled rows together", semi_main, true},
    {"update", "add new rows to a model", update_main, false},
    {"predict", "give each row a class and its probability", predict_main, false},
    {"show", "describe a model", show_main, false},
    {"evaluate", "score a model against known labels", evaluate_main, false},
    {"experiment", "measure the error by number of labels and method", experiment_main, false},
    {"select", "list the first rows to label", select_main, false},
    {"review", "list rows to label next, and labels to check", review_main, false},
    {"impute", "fill in missing cells", impute_main, false},
    {"sample", "draw random rows from a model", sample_main, false},
    {"plot", "draw a model, a trace, a search or an experiment", plot_main, false},
};

const smx_group *process_group;

static bool is_available(const command *entry)
{
    return entry->supports_mpi || !process_group;
}

typedef struct invocation {
    const command *command;
    int argv_index; /* of the command's name */
} invocation;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    invocation *invoked = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP | ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (is_available(&commands[i]) && strcmp(commands[i].name, text) == 0)
            *invoked = (invocation){&commands[i], state->next - 1};
    if (!invoked->command)
        argp_error(state, "there is no command '%s'", text);
    state->next = state->argc;
    return 0;
}

/* An argp help filter that lists the commands. */
static char *list_commands(int key, const char *text, void *input)
{
    (void)input;
    char *list;
    size_t size;
    FILE *stream = key == ARGP_KEY_HELP_PRE_DOC ? open_memstream(&list, &size) : nullptr;
    if (!stream)
        return (char *)text;
    fprintf(stream, "%s\n\nCommands:\n", text);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (is_available(&commands[i]))
            fprintf(stream, "  %-12s %s\n", commands[i].name, commands[i].summary);
    fclose(stream);
    return list;
}

static invocation find_command(int argc, char **argv)
{
    static const struct argp argp = {
        .parser = parse_option,
        .help_filter = list_commands,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Classify and cluster the rows of a table with Gaussian mixtures, whether all, some "
               "or none of the rows have labels.\v"
               "Each command has its own --help.\n\n"
               "Examples:\n"
               "  $ semimix semi flowers.csv --label species -o model.json\n"
               "  $ semimix predict model.json new.csv\n"
               "  $ semimix cluster flowers.csv",
    };
    invocation invoked = {};
    if (argp_parse(&argp, argc, argv, ARGP_IN_ORDER, nullptr, &invoked) != 0 || !invoked.command)
        exit(EXIT_FAILURE);
    return invoked;
}

int run_program(int argc, char **argv)
{
    static char name[64];
    const char *program = process_group ? "semimix-mpi" : "semimix";
    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends quietly, even if the parent ignored SIGPIPE */
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is reported like a full disk */
    /* A search frees and reallocates large buffers often; retaining them avoids page faults. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    argp_program_version = "semimix " PACKAGE_VERSION;
    argp_err_exit_status = EXIT_USAGE;
    snprintf(name, sizeof name, "%s", program);
    argv[0] = name;
    const invocation invoked = find_command(argc, argv);

    snprintf(name, sizeof name, "%s %s", program, invoked.command->name);
    program_invocation_short_name = argv[invoked.argv_index] = name;
    smx_error error = {};
    smx_status status =
        invoked.command->run(argc - invoked.argv_index, argv + invoked.argv_index, &error);

    const bool write_failed = ferror(stdout);
    if ((fclose(stdout) != 0 || write_failed) && status == SMX_OK)
        status = FAIL(&error, SMX_IO_ERROR, "cannot write standard output: %s", strerror(errno));
    if (status == SMX_OK)
        return EXIT_SUCCESS;
    print_messages(&error, 1);
    return status == SMX_BAD_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}
