/* A graph's own cut is nearly always the lowest, even where its answer is far worse than a
 * Gaussian's. So it is chosen on other evidence: held-out labels, and classes that are well
 * separated without being Gaussian. */
#include "graph/mask.h"

#include "encode/encoding.h"
#include "graph/communities.h"
#include "graph/mask_model.h"
#include "graph/stages.h"

/* Classes are separated if their cut is at most this fraction of chance. With fewer dimensions even
 * a slice through one Gaussian has a cut that low, and groups of components follow shapes better.
 */
constexpr double MAX_SEPARATED_CUT = 0.1;
constexpr size_t MIN_DIMENSIONS = 10;

/* One elongated Gaussian can be sliced into a few parts with a low cut, but not into many. So where
 * no label can be held out, the graph needs a modularity that takes three equal classes, or more
 * than five equal clusters. */
constexpr double MIN_CLASS_MODULARITY = 0.6;
constexpr double MIN_CLUSTER_MODULARITY = 0.8;

/* No other model is sought for structured classes whose error is this low, as none can gain more.
 */
constexpr double MAX_UNCONTESTED_ERROR = 0.1;

/* The graph must lead by one standard error or, if it is structured, trail by less than one. A cut
 * that is e times lower counts as this many standard errors. */
constexpr double CUT_EVIDENCE = 0.5;

bool smx_allows_graph(const smx_config *config, size_t class_count)
{
    const smx_options *options = &config->options;
    const bool has_fixed_mixture = class_count > 0
                                       ? config->uses_criterion || options->labelled_only ||
                                             options->per_class > 0 ||
                                             options->unlabelled_weight != SMX_CHOOSE_WEIGHT
                                       : options->noise || options->components.most > 0;
    return options->graph != SMX_GRAPH_NEVER && !options->plain && options->families == 0 &&
           !has_fixed_mixture;
}

/* Unless it is forced, the graph needs mostly numeric inputs, and mostly unlabelled rows. */
static bool is_worth_trying(const smx_config *config, const smx_dataset *dataset)
{
    const smx_encoding *encoding = dataset->inputs.encoding;
    for (size_t c = 0; c < dataset->class_count; c++)
        if (dataset->profile.stratum_row_counts[c] == 0)
            return false;
    if (config->options.graph == SMX_GRAPH_ALWAYS)
        return dataset->unlabelled_row_count > 0;
    const size_t d = smx_count_gaussian_features(dataset),
                 part_count = smx_max(dataset->class_count + config->options.clusters.least, 2);
    return dataset->unlabelled_row_count > dataset->labelled_row_count &&
           (!encoding || encoding->numbers > encoding->columns / 2) && d >= MIN_DIMENSIONS &&
           dataset->class_count != 1 &&
           smx_count_parameters(dataset, SMX_FULL, part_count, false) <=
               SMX_TUNABLES.max_parameters;
}

static smx_status diffuse_labels(const smx_context *context, const smx_dataset *dataset,
                                 smx_graph_candidate *candidate, smx_error *error)
{
    const smx_batch *nodes = &candidate->graph.nodes.rows.local;
    uint32_t *labels = SMX_ALLOCATE(&candidate->pool, uint32_t, nodes->count);
    SMX_TRY(SMX_POOL_STATUS(&candidate->pool, error));
    for (size_t i = 0; i < nodes->count; i++) /* a soft label counts as none */
        labels[i] = (uint32_t)smx_min((size_t)smx_get_label(nodes, i), dataset->class_count);
    smx_labelled_graph problem = {&candidate->graph.adjacency, labels, dataset->class_count,
                                  dataset->thread_count, false};
    SMX_TRY(smx_partition_by_labels(&problem, candidate->classes, error));
    smx_report_progress(context, 0);
    SMX_TRY(smx_poll_cancellation(context, error));
    return smx_estimate_mask_error(&candidate->pool, context, dataset, &candidate->graph, &problem,
                                   candidate->classes, &candidate->error, error);
}

/* The number of communities is left open if the result is within `clusters`. */
static smx_status find_clusters(const smx_options *options, smx_graph_candidate *candidate,
                                size_t *count, smx_error *error)
{
    const smx_range range = options->clusters;
    *count = range.least == range.most ? range.least : 0;
    SMX_TRY(smx_find_communities(&candidate->graph.adjacency, options->seed, count,
                                 candidate->classes, error));
    if (range.least < range.most && (*count < range.least || *count > range.most)) {
        *count = *count < range.least ? range.least : range.most;
        SMX_TRY(smx_find_communities(&candidate->graph.adjacency, options->seed, count,
                                     candidate->classes, error));
    }
    if (*count < range.least)
        return SMX_FAIL(error, SMX_DEGENERATE,
                        "the neighbour graph has only %zu communities; expected at least %zu",
                        *count, range.least);
    return SMX_OK;
}

static double compute_relative_cut(const smx_graph_candidate *candidate, const uint32_t *classes)
{
    return smx_compute_relative_cut(&candidate->graph.adjacency, classes,
                                    candidate->masked.mask.class_count + 1, candidate->volumes);
}

/* A row keeps any label that it has, and gets none if no path leads to one. */
static smx_status build_mask(const smx_context *context, const smx_dataset *dataset,
                             smx_graph_candidate *candidate, smx_error *error)
{
    const smx_batch *nodes = &candidate->graph.nodes.rows.local;
    size_t class_count = dataset->class_count;
    int *labels = SMX_ALLOCATE(&candidate->pool, int, nodes->count);
    candidate->classes = SMX_ALLOCATE(&candidate->pool, uint32_t, nodes->count);
    SMX_TRY(smx_link_graph_nodes(&candidate->pool, dataset, &candidate->graph, error));
    smx_report_progress(context, 0);
    SMX_TRY(smx_poll_cancellation(context, error));
    SMX_TRY(class_count > 0
                ? diffuse_labels(context, dataset, candidate, error)
                : find_clusters(&context->config->options, candidate, &class_count, error));
    for (size_t i = 0; i < nodes->count; i++) {
        labels[i] = smx_get_label(nodes, i);
        if (labels[i] == SMX_UNLABELLED && candidate->classes[i] < class_count)
            labels[i] = (int)candidate->classes[i];
    }
    candidate->masked = candidate->graph.nodes.rows;
    candidate->masked.local.labels = labels;
    candidate->masked.mask.class_count = class_count;
    candidate->report =
        (smx_graph_report){.rows = nodes->count,
                           .dimensions = candidate->graph.dimensions,
                           .other_cut = NAN,
                           .error = candidate->error.sample_size > 0 ? candidate->error.rate : NAN,
                           .other_error = NAN};
    candidate->volumes = SMX_ALLOCATE(&candidate->pool, double, class_count + 1);
    SMX_TRY(SMX_POOL_STATUS(&candidate->pool, error));
    candidate->report.cut = compute_relative_cut(candidate, candidate->classes);
    return SMX_OK;
}

static smx_status fit_candidate(const smx_context *context, const smx_dataset *dataset,
                                smx_graph_candidate *candidate, smx_error *error)
{
    return candidate->solution.model
               ? SMX_OK
               : smx_fit_mask_model(context, dataset, &candidate->graph, &candidate->masked,
                                    &candidate->solution, error);
}

/* Laplace's rule, as a few labels that are all right do not justify certainty. */
static double smooth_error_rate(const smx_mask_error *estimate, size_t class_count)
{
    const double size = fmax(estimate->sample_size, (double)class_count);
    return (estimate->rate * size + 1) / (size + 2);
}

static smx_status adopt_candidate(const smx_context *context, const smx_dataset *dataset,
                                  smx_graph_candidate *candidate, smx_graph_reason reason,
                                  smx_solution *solution, smx_error *error)
{
    smx_solution *adopted = &candidate->solution;
    const smx_mask_error *estimate = &candidate->error;
    SMX_TRY(fit_candidate(context, dataset, candidate, error));
    if (dataset->class_count > 0 && !context->config->options.uncalibrated) {
        SMX_TRY(smx_calibrate_mask_model(context->pool, &candidate->masked,
                                         smooth_error_rate(estimate, dataset->class_count), adopted,
                                         error));
        SMX_TRY(smx_measure_mask_risks(context, &candidate->masked, estimate, adopted, error));
    }
    /* A warm start renumbers the clusters to match its names, and the mask would not follow. */
    adopted->class_names = solution->class_names;
    if (candidate->graph.has_all_rows && !adopted->class_names)
        adopted->masked_rows = &candidate->masked;
    adopted->error_sample_size = estimate->sample_size;
    adopted->error = estimate->sample_size > 0 ? estimate->rate : solution->error;
    adopted->log =
        (smx_selection_log){.averaged_count = dataset->class_count > 0,
                            .error_without_unlabelled = solution->log.error_without_unlabelled,
                            .error_with_unlabelled = candidate->report.error};
    *solution = *adopted;
    candidate->report.reason = reason;
    return SMX_OK;
}

static smx_status propose(const smx_context *context, const smx_dataset *dataset,
                          smx_graph_candidate *candidate, smx_solution *solution, smx_error *error)
{
    SMX_TRY(build_mask(context, dataset, candidate, error));
    if (context->config->options.graph == SMX_GRAPH_ALWAYS)
        return adopt_candidate(context, dataset, candidate, SMX_GRAPH_REQUESTED, solution, error);
    if (candidate->report.cut > MAX_SEPARATED_CUT || candidate->graph.dimensions < MIN_DIMENSIONS)
        return SMX_OK;
    const size_t part_count = candidate->masked.mask.class_count + 1;
    const double chance = smx_dot(candidate->volumes, candidate->volumes, part_count);
    if (candidate->error.sample_size == 0 &&
        (1 - chance) * (1 - candidate->report.cut) <
            (dataset->class_count > 0 ? MIN_CLASS_MODULARITY : MIN_CLUSTER_MODULARITY))
        return SMX_OK;
    if (dataset->class_count > 0 && candidate->error.sample_size == 0) /* nothing can refute it */
        return adopt_candidate(context, dataset, candidate, SMX_GRAPH_SEPARATED, solution, error);
    /* With labels, the graph only has an advantage if the other model sees fewer rows. */
    if (dataset->class_count > 0 && dataset->sampled_row_count == dataset->row_count)
        return SMX_OK;
    SMX_TRY(fit_candidate(context, dataset, candidate, error));
    const smx_model *model = candidate->solution.model;
    /* Small clusters cannot be shown not to be Gaussian. But where the signal fills every
     * dimension, the other search, which keeps far fewer, would lose them. */
    candidate->is_structured =
        model->components > model->classes ||
        (dataset->class_count == 0 && candidate->graph.dimensions == SMX_GRAPH_DIMENSIONS);
    if (!candidate->is_structured ||
        (dataset->class_count > 0 &&
         smooth_error_rate(&candidate->error, dataset->class_count) > MAX_UNCONTESTED_ERROR))
        return SMX_OK;
    return adopt_candidate(context, dataset, candidate, SMX_GRAPH_SEPARATED, solution, error);
}

smx_status smx_propose_graph_mask(const smx_context *context, const smx_dataset *dataset,
                                  smx_graph_candidate *candidate, smx_solution *solution,
                                  smx_error *error)
{
    const smx_config *config = context->config;
    const bool is_allowed = smx_allows_graph(config, dataset->class_count);
    if (!is_allowed && config->options.graph == SMX_GRAPH_ALWAYS)
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_ARGUMENT,
            SMX_SETTING("graph=always") " chooses the mixture itself, so it cannot be combined "
                                        "with " SMX_SETTING(
                                            "plain") " or with options that set the covariances, "
                                                     "components, noise, new classes or use of "
                                                     "unlabelled rows");
    if (!is_allowed || !is_worth_trying(config, dataset))
        return SMX_OK;
    smx_status status =
        smx_draw_graph_nodes(&candidate->pool, config, dataset, &candidate->graph, error);
    if (status == SMX_OK && candidate->graph.nodes.rows.local.count > 1)
        status = propose(context, dataset, candidate, solution, error);
    if (status == SMX_DEGENERATE && config->options.graph != SMX_GRAPH_ALWAYS) {
        candidate->report = (smx_graph_report){};
        status = SMX_OK;
    }
    return smx_allreduce_status(dataset->rows.group, status, error);
}

/* Measures the cut of the classes that `solution` gives the nodes. */
static smx_status measure_other_cut(const smx_context *context, const smx_dataset *dataset,
                                    smx_graph_candidate *candidate, const smx_solution *solution,
                                    smx_error *error)
{
    uint32_t *classes = SMX_ALLOCATE(&candidate->pool, uint32_t, candidate->masked.local.count);
    SMX_TRY(SMX_POOL_STATUS(&candidate->pool, error));
    smx_engine *engine = nullptr;
    smx_status status = smx_fit_solution_to_sample(context, dataset, solution, &engine, error);
    if (status == SMX_OK)
        status = smx_predict_rows(engine->model, &candidate->masked, 0,
                                  &(smx_predictions){.classes = (int *)classes}, error);
    smx_engine_free(engine);
    SMX_TRY(status);
    candidate->report.other_cut = compute_relative_cut(candidate, classes);
    return SMX_OK;
}

static smx_status compare(const smx_context *context, const smx_dataset *dataset,
                          smx_graph_candidate *candidate, smx_solution *solution, smx_error *error)
{
    smx_graph_report *report = &candidate->report;
    SMX_TRY(measure_other_cut(context, dataset, candidate, solution, error));
    /* In a table of unlike columns, distances are arbitrary and a low cut says little. */
    const smx_encoding *encoding = dataset->inputs.encoding;
    const bool is_projected = encoding && encoding->projection.components > encoding->features / 2;
    double evidence = is_projected || candidate->is_structured
                          ? CUT_EVIDENCE * log(report->other_cut / report->cut)
                          : 0;
    const double size = fmin(candidate->error.sample_size, solution->error_sample_size);
    if (size > 0) {
        report->other_error = solution->error;
        evidence += size * (report->other_error - report->error) /
                    sqrt(size * (report->other_error + report->error) + 1);
    }
    return evidence > (candidate->is_structured ? -1 : 1)
               ? adopt_candidate(context, dataset, candidate, SMX_GRAPH_BETTER, solution, error)
               : SMX_OK;
}

smx_status smx_compare_graph_mask(const smx_context *context, const smx_dataset *dataset,
                                  smx_graph_candidate *candidate, smx_solution *solution,
                                  smx_error *error)
{
    return candidate->report.rows > 0 && dataset->class_count > 0
               ? smx_ignore_degeneracy(compare(context, dataset, candidate, solution, error))
               : SMX_OK;
}
