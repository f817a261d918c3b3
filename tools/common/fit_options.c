/* The command lines of train, cluster and semi. */
#include "common/fit.h"
#include "common/input.h"

#include <math.h>
#include <string.h>

enum {
    KEY_CHECKPOINT = 0x400,
    KEY_COVARIANCE,
    KEY_CRITERION,
    KEY_DIMENSIONS,
    KEY_FIX,
    KEY_INIT,
    KEY_KEEP,
    KEY_MAX_ITER,
    KEY_PLAIN,
    KEY_PRECISION,
    KEY_PREDICTIONS,
    KEY_SEED,
    KEY_STARTS,
    KEY_TABLE,
    KEY_THREADS,
    KEY_TOL,
    KEY_TRACE,
    KEY_TRANSFORM,
};

constexpr size_t MAX_COUNT = 100000;

static const struct argp_option shared_options[] = {
    {.doc = "The model:", .group = MODEL_GROUP},
    {"covariance", KEY_COVARIANCE, "LIST", 0,
     "Covariance families to choose among: full, tied, diag, spherical, codes such as VEV, or auto "
     "for all 14 "
     "(default: any for cluster and --new-classes; otherwise, and with --plain, full). Naming them "
     "gives one Gaussian for each cluster",
     0},
    {"criterion", KEY_CRITERION, "bic|icl|aic", 0,
     "The information criterion that compares models (default: bic)", 0},
    {"transform", KEY_TRANSFORM, "auto|none|asinh", 0,
     "Apply asinh to skewed columns, to none, or to all (default: auto, but none with --plain or "
     "named families)",
     0},
    {"dimensions", KEY_DIMENSIONS, "auto|all|N", 0,
     "Fit N principal components (default: auto, for wide tables, but all with --plain or named "
     "families)",
     0},
    {"plain", KEY_PLAIN, nullptr, 0, "Textbook maximum likelihood: no prior, no cross-validation",
     0},

    {.doc = "Output:", .group = OUTPUT_GROUP},
    {"output", 'o', "MODEL", 0, "Save the model, as JSON", 0},
    {"predictions", KEY_PREDICTIONS, "FILE", 0, "Write each row's class, as predict would", 0},
    {"keep", KEY_KEEP, "LIST", 0, "Copy these columns of DATA to the front of --predictions", 0},
    {"trace", KEY_TRACE, "FILE", 0, "Write the likelihood at each iteration, as CSV", 0},
    {"table", KEY_TABLE, "FILE", 0, "Write every model that --criterion compared, as CSV", 0},
    {"checkpoint", KEY_CHECKPOINT, "FILE", 0,
     "Save the model here periodically, for --init to resume", 0},
    {"quiet", 'q', nullptr, 0, "Print no summary and no progress", 0},

    {.doc = "Fitting:", .group = FITTING_GROUP},
    {"init", KEY_INIT, "MODEL", 0,
     "Start from this model; if it had converged, the search runs again, except with --plain", 0},
    {"fix", KEY_FIX, "LIST", 0,
     "Keep these parts of the --init model: weights, means (with the probabilities of levels) or "
     "covariances. It implies --plain",
     0},
    {"max-iter", KEY_MAX_ITER, "N", 0, "Stop after N iterations", 0},
    {"tol", KEY_TOL, "X", 0,
     "Stop when the estimated remaining gain in log-likelihood is below X per row", 0},
    {"starts", KEY_STARTS, "N", 0, "Random starts for each number of components (default: chosen)",
     0},
    {"precision", KEY_PRECISION, "auto|single|double", 0,
     "Floating-point precision of the E-step (default: auto, which searches in single and finishes "
     "in double; double with --plain)",
     0},
    {"seed", KEY_SEED, "N", 0, "Random seed", 0},
    {"threads", KEY_THREADS, "N", 0, "Threads to use, with the same result (default: all cores)",
     0},
    {},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    fit_request *request = state->input;
    smx_options *options = &request->options;
    switch (key) {
    case 'k':
        options->clusters = parse_range(state, "-k", text, 1, MAX_COUNT);
        break;
    case KEY_BOOTSTRAP:
        request->resample_count = parse_count(state, "--bootstrap", text, 2, MAX_COUNT);
        break;
    case KEY_LRT:
        options->lrt_replicates = parse_count(state, "--lrt", text, 1, MAX_COUNT);
        break;
    case KEY_STANDARD_ERRORS:
        request->needs_standard_errors = true;
        break;
    case KEY_COVARIATES:
        request->covariates = text;
        options->plain = request->needs_standard_errors = true;
        break;
    case KEY_OUTCOMES:
        request->outcomes = text;
        break;
    case KEY_COMPONENTS:
        options->components = parse_range(state, "--components", text, 1, MAX_COUNT);
        break;
    case KEY_UNCALIBRATED:
        options->uncalibrated = true;
        break;
    case KEY_GRAPH:
        options->graph = (smx_graph_use)parse_choice(state, "--graph", text, "auto|always|never");
        break;
    case KEY_NOISE:
        options->noise = true;
        break;
    case KEY_PER_CLASS:
        options->per_class = parse_count(state, "--per-class", text, 1, MAX_COUNT);
        break;
    case KEY_NEW_CLASSES:
        options->new_classes = parse_range(state, "--new-classes", text, 0, MAX_COUNT);
        break;
    case KEY_UNLABELLED_WEIGHT:
        options->unlabelled_weight = parse_number(state, "--unlabelled-weight", text, 0, INFINITY);
        break;
    case KEY_COVARIANCE:
        options->families = parse_families(state, text);
        break;
    case KEY_CRITERION:
        options->criterion = (smx_criterion)parse_choice(state, "--criterion", text, "bic|icl|aic");
        break;
    case KEY_TRANSFORM:
        options->transform =
            (smx_transform)parse_choice(state, "--transform", text, "auto|none|asinh");
        break;
    case KEY_DIMENSIONS:
        options->dimensions = strcmp(text, "auto") == 0 ? 0
                              : strcmp(text, "all") == 0
                                  ? SMX_ALL_DIMENSIONS
                                  : parse_count(state, "--dimensions", text, 1, MAX_COUNT);
        break;
    case KEY_PRECISION:
        options->precision =
            (smx_precision)parse_choice(state, "--precision", text, "auto|single|double");
        break;
    case KEY_PLAIN:
        options->plain = true;
        break;
    case 'o':
        request->model_path = text;
        break;
    case KEY_PREDICTIONS:
        request->predictions_path = text;
        break;
    case KEY_KEEP:
        request->read_options.keep = text;
        break;
    case KEY_TRACE:
        request->trace_path = text;
        break;
    case KEY_TABLE:
        request->table_path = text;
        break;
    case KEY_CHECKPOINT:
        request->checkpoint_path = text;
        break;
    case 'q':
        request->quiet = true;
        break;
    case KEY_FIX:
        while (text)
            options->fixed |=
                1U << parse_choice(state, "--fix", strsep(&text, ","), "weights|means|covariances");
        options->plain = true;
        break;
    case KEY_INIT:
        request->init_path = text;
        break;
    case KEY_MAX_ITER:
        options->max_iterations = parse_count(state, "--max-iter", text, 1, SIZE_MAX);
        break;
    case KEY_TOL:
        options->tolerance = parse_number(state, "--tol", text, 0, INFINITY);
        break;
    case KEY_STARTS:
        options->starts = parse_count(state, "--starts", text, 1, MAX_COUNT);
        break;
    case KEY_SEED:
        options->seed = parse_count(state, "--seed", text, 0, SIZE_MAX);
        break;
    case KEY_THREADS:
        options->threads = parse_count(state, "--threads", text, 1, MAX_THREADS);
        request->read_options.threads = options->threads;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* An argp help filter that appends the library's defaults, so that the help stays in sync. */
static char *append_default_to_help(int key, const char *text, void *input)
{
    (void)input;
    const smx_options defaults = smx_default_options();
    const double value = key == KEY_MAX_ITER ? (double)defaults.max_iterations
                         : key == KEY_SEED   ? (double)defaults.seed
                                             : NAN;
    char *extended_text;
    if (isnan(value) || asprintf(&extended_text, "%s (default: %.10g)", text, value) < 0)
        return (char *)text;
    return extended_text;
}

static error_t parse_mode_option(int key, char *text, struct argp_state *state)
{
    fit_request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = request;
        state->child_inputs[1] = &request->json;
        state->child_inputs[2] = state->child_inputs[3] = state->child_inputs[4] =
            &request->read_options;
        if (request->mode != MODE_CLUSTER)
            state->child_inputs[5] = &request->read_options;
        return 0;
    case ARGP_KEY_ARGS:
        request->input_paths = (const char *const *)state->argv + state->next;
        request->input_count = (size_t)(state->argc - state->next);
        return 0;
    case ARGP_KEY_END:
        request->options.memory = request->read_options.memory;
        request->read_options.allow_documents = allows_documents(&request->options);
        if (!request->input_paths)
            argp_error(state, "expected a DATA file, or - for standard input");
        if (request->mode != MODE_CLUSTER && !has_label_source(&request->read_options))
            argp_error(state, "name the column of labels with --label COL; without labels, use "
                              "'semimix cluster'");
        if (request->options.fixed && !request->init_path)
            argp_error(state, "--fix needs --init MODEL, which has the values to keep");
        if (request->covariates &&
            (request->resample_count || request->trace_path || request->checkpoint_path))
            argp_error(state,
                       "--covariates cannot be combined with --bootstrap, --trace or --checkpoint");
        if (request->read_options.keep && !request->predictions_path)
            argp_error(state, "--keep needs --predictions; to choose the features, use --columns");
        if (request->read_options.keep && process_group)
            argp_error(state, "--keep is not supported under MPI; use 'semimix "
                              "predict --keep' afterwards");
        if ((request->needs_standard_errors || request->outcomes) && process_group)
            argp_error(
                state,
                "--standard-errors, --covariates and --outcomes are not supported under MPI");
        if (request->mode == MODE_CLUSTER)
            request->read_options.category_use = SMX_CATEGORIES_IF_NEEDED;
        else if (!request->options.plain)
            request->read_options.category_use = SMX_CATEGORIES_ALL;
        return 0;
    default:
        return parse_option(key, text, state);
    }
}

fit_request parse_fit_request(const fit_command *command, int argc, char **argv)
{
    const fit_mode mode = command->mode;
    static const struct argp_child csv_child[] = {{.argp = &csv_argp}, {}};
    static const struct argp shared = {shared_options, parse_option, .children = csv_child,
                                       .help_filter = append_default_to_help};
    const struct argp_child children[] = {
        {.argp = &shared},
        {.argp = &json_argp},
        {&label_argp, 0, "Labels:", LABEL_GROUP},
        {&feature_argp, 0, "Columns and rows:", FEATURE_GROUP},
        {&file_argp, 0, "File format:", FILE_GROUP},
        {mode == MODE_CLUSTER ? nullptr : &soft_label_argp, 0,
         "Uncertain labels:", SOFT_LABEL_GROUP},
        {},
    };
    const struct argp argp = {command->options, parse_mode_option, command->usage, command->doc,
                              .children = children};
    fit_request request = {
        .mode = mode, .options = smx_default_options(), .read_options = {.group = process_group}};
    request.options.labelled_only = mode == MODE_TRAIN;
    parse_arguments(&argp, argc, argv, &request);
    return request;
}
