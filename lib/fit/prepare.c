/* Stages that see only the sample make the same choices on every rank, so ranks agree on a status
 * only between stages. */
#include "fit/prepare.h"

#include "ensemble/ensemble.h"
#include "ensemble/risk.h"
#include "fit/positive.h"
#include "fit/warm_start.h"
#include "graph/stages.h"
#include "infer/latent.h"
#include "preprocess/preprocess.h"
#include "select/select.h"
#include "text/text.h"

/* Leaves the solution ready for the final run. */
static smx_status select_solution(const smx_context *context, smx_dataset *dataset,
                                  smx_solution *solution, smx_error *error)
{
    if (smx_is_closed_form(context->config, dataset))
        return smx_select_closed_form(context, dataset, solution, error);
    if (smx_is_latent_analysis(context->config, dataset))
        return smx_select_latent_classes(context, dataset, solution, error);
    if (context->config->uses_criterion) {
        SMX_TRY(smx_select_by_criterion(context, dataset, solution, error));
        SMX_TRY(smx_group_clusters(context, dataset, solution, error));
        SMX_TRY(smx_fill_empty_clusters(context, dataset, solution, error));
        SMX_TRY(smx_calibrate_new_classes(context, dataset, solution, error));
    } else {
        SMX_TRY(smx_detect_shift(context, dataset, solution, error));
        SMX_TRY(smx_select_by_validation(context, dataset, solution, error));
        SMX_TRY(smx_plan_ensemble(context, dataset, solution, error));
        SMX_TRY(smx_propagate_labels(context, dataset, solution, error));
    }
    return smx_poll_cancellation(context, error);
}

/* Clusters are sought in fewer principal components than the neighbour graph needs. */
static bool needs_graph_encoding(const smx_config *config, const smx_data *data)
{
    return data->classes == 0 && config->options.dimensions == 0 && smx_allows_graph(config, 0) &&
           smx_check_row_form(data, nullptr) == SMX_OK &&
           smx_get_column_count(data) > SMX_GRAPH_DIMENSIONS;
}

/* Preprocesses the rows, and tries the neighbour graph on them. */
static smx_status start_cold(smx_em *em, const smx_data *data, smx_error *error)
{
    smx_config config = em->config;
    const smx_context context = {&config, &em->pool, &em->monitor};
    const bool has_graph_encoding = needs_graph_encoding(&config, data);
    if (has_graph_encoding)
        config.options.dimensions = SMX_GRAPH_DIMENSIONS;
    smx_pool_free(&em->dataset.pool);
    SMX_TRY(smx_preprocess(&context, data, nullptr, &em->dataset, error));
    if (smx_is_positive_unlabelled(&config, &em->dataset)) {
        em->is_positive_unlabelled = true;
        const smx_status status = smx_label_remainder(&em->pool, data, &data, error);
        SMX_TRY(smx_allreduce_status(data->group, status, error));
        smx_pool_free(&em->dataset.pool);
        SMX_TRY(smx_preprocess(&context, data, nullptr, &em->dataset, error));
    }
    SMX_TRY(smx_propose_graph_mask(&context, &em->dataset, &em->graph, &em->solution, error));
    if (!has_graph_encoding || em->graph.report.reason != SMX_GRAPH_UNUSED)
        return SMX_OK;
    smx_pool_free(&em->graph.pool);
    smx_pool_free(&em->dataset.pool);
    return smx_preprocess(&em->context, data, nullptr, &em->dataset, error);
}

/* A range of new classes is narrowed to the number that held-out labels confirm. With none, the fit
 * is then an ordinary one. */
static smx_status resolve_new_classes(smx_em *em, const smx_data *data, smx_error *error)
{
    smx_options options = em->config.options;
    const smx_range range = options.new_classes;
    if (!smx_validates_new_classes(&em->config, data->classes) || range.least == range.most ||
        options.init)
        return SMX_OK;
    smx_solution solution = {};
    size_t count = 0;
    options.new_classes.least = smx_max(range.least, 1); /* the labels judge, not the criterion */
    SMX_TRY(smx_resolve_config(&options, data->classes, &em->config, error));
    SMX_TRY(smx_preprocess(&em->context, data, nullptr, &em->dataset, error));
    smx_status status = smx_select_by_criterion(&em->context, &em->dataset, &solution, error);
    if (status == SMX_OK)
        status = smx_count_new_classes(&em->context, &em->dataset, &solution, &count, error);
    SMX_TRY(smx_allreduce_status(data->group, status, error));
    options.new_classes.least = options.new_classes.most = smx_max(count, range.least);
    return smx_resolve_config(&options, data->classes, &em->config, error);
}

static smx_status prepare_documents(smx_em *em, const smx_data *data, smx_error *error)
{
    smx_stage *const select = data->classes ? smx_select_document_classifier : smx_select_topics;
    SMX_TRY(smx_preprocess_documents(&em->context, data, &em->dataset, error));
    SMX_TRY(select(&em->context, &em->dataset, &em->solution, error));
    return smx_final_run_start(&em->context, &em->dataset, &em->solution, false, &em->run, error);
}

smx_status smx_start_update(smx_em *em, const smx_data *data, const smx_options *options,
                            smx_error *error)
{
    em->monitor.callback = options->progress;
    em->monitor.callback_context = options->progress_context;
    SMX_TRY(smx_prepare_update(&em->context, data, *options, &em->config, &em->dataset,
                               &em->solution, &em->update, error));
    return smx_final_run_start(&em->context, &em->dataset, &em->solution, true, &em->run, error);
}

smx_status smx_prepare_fit(smx_em *em, const smx_data *data, const smx_options *options,
                           smx_error *error)
{
    const smx_context *context = &em->context;
    const smx_group *group = data->group;
    smx_dataset *dataset = &em->dataset;
    smx_solution *solution = &em->solution;
    SMX_TRY(smx_resolve_config(options, data->classes, &em->config, error));
    em->monitor.callback = em->config.options.progress;
    em->monitor.callback_context = em->config.options.progress_context;
    if (data->sparse && (em->config.options.lrt_replicates > 0 || em->config.options.fixed))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "sparse rows allow neither the likelihood-ratio test nor `fixed`");
    if (data->sparse)
        return prepare_documents(em, data, error);
    SMX_TRY(resolve_new_classes(em, data, error));

    smx_warm_start warm = {};
    if (em->config.options.init) {
        SMX_TRY(smx_preprocess(context, data, em->config.options.init, dataset, error));
        SMX_TRY(smx_allreduce_status(
            group, smx_prepare_warm_start(context, dataset, solution, &warm, error), error));
    }
    if (warm.mode == SMX_UPDATE)
        return smx_start_update(em, data, options, error);
    if (warm.mode == SMX_COLD_START)
        SMX_TRY(start_cold(em, data, error));
    if (warm.mode == SMX_RECLUSTER)
        SMX_TRY(smx_propose_graph_mask(context, dataset, &em->graph, solution, error));
    if (warm.mode != SMX_RESUME && em->graph.report.reason == SMX_GRAPH_UNUSED) {
        SMX_TRY(
            smx_allreduce_status(group, select_solution(context, dataset, solution, error), error));
        SMX_TRY(smx_allreduce_status(
            group, smx_add_rare_clusters(context, dataset, solution, error), error));
        SMX_TRY(smx_allreduce_status(
            group, smx_compare_graph_mask(context, dataset, &em->graph, solution, error), error));
    }
    if (warm.mode == SMX_RECLUSTER)
        SMX_TRY(smx_allreduce_status(
            group, smx_match_clusters(context, dataset, warm.reference, solution, error), error));
    smx_stage *const assess =
        em->is_positive_unlabelled ? smx_estimate_contamination : smx_correct_error_for_selection;
    SMX_TRY(smx_allreduce_status(group, assess(context, dataset, solution, error), error));
    if (warm.is_checkpoint)
        SMX_TRY(smx_adopt_checkpoint(context, dataset, solution, error));
    return smx_final_run_start(context, dataset, solution, warm.mode == SMX_RESUME, &em->run,
                               error);
}
