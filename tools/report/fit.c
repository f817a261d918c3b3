/* The summary of a fit. */
#include "clusters.h"
#include "inference.h"
#include "model.h"
#include "scores.h"
#include "search.h"

#include <math.h>

/* An error interval with a half-width under this is narrow enough to compare two errors. */
constexpr double NEGLIGIBLE_ERROR_MARGIN = 0.01;

static bool uses_unlabelled_rows(const completed_fit *fit)
{
    return !fit->options->labelled_only && fit->report->unlabelled_rows;
}

static void report_data(summary_builder *summary, const completed_fit *fit)
{
    const smx_report *report = fit->report;
    start_line(summary, "Data", "rows - features", "%zu %s, %zu %s",
               COUNTED(report->rows, "row", "rows"),
               COUNTED(fit->model->inputs, "feature", "features"));
    append_text_if(summary, report->missing_cells, "missing_cells", ", %zu missing %s",
                   COUNTED(report->missing_cells, "cell", "cells"));
    append_text_if(summary, report->wild_cells, "wild_cells", ", %zu outlier %s fitted as missing",
                   COUNTED(report->wild_cells, "cell", "cells"));
    const double effective_sample_size = fit->model->fit.evidence;
    const size_t row_count = fit->model->fit.rows;
    append_text_if(summary,
                   effective_sample_size > 0 &&
                       fabs(effective_sample_size / (double)row_count - 1) > 0.1,
                   "", "; effective sample size %.0f", effective_sample_size);
    if (fit->model->logit.term_count > 0)
        append_text_if(summary, report->rows > row_count, "rows_left_out",
                       "; %zu left out of the fit, for a missing covariate or a weight of 0",
                       report->rows - row_count);
    report_columns(summary, (const char *const *)fit->model->input_names, fit->model->inputs,
                   fit->table, report);
    if (fit->is_clustering)
        return;

    start_line(summary, "Labels", "labelled_rows", "%zu labelled",
               report->rows - report->unlabelled_rows);
    append_text_if(summary, report->soft_rows, "soft_rows",
                   " (%zu with more than one possible class)", report->soft_rows);
    append_text(summary, "unlabelled_rows", ", %zu unlabelled", report->unlabelled_rows);
    append_text_if(summary, fit->options->labelled_only && report->unlabelled_rows, "",
                   " and left out (%s would use them)",
                   FORMAT_SETTING(summary, "labelled_only", "no"));
}

static void report_settings(summary_builder *summary, const completed_fit *fit)
{
    const smx_report *report = fit->report;
    const smx_fit_record *record = &fit->model->fit;
    const bool is_semi_supervised = uses_unlabelled_rows(fit);
    set_root_field(summary, "cross_validated", json_boolean(report->cross_validated));
    if (fit->options->plain) {
        if (is_semi_supervised && record->unlabelled_weight != 1)
            start_line(summary, "Settings", "", "an unlabelled row has weight %.3g",
                       record->unlabelled_weight);
        set_root_field(summary, "unlabelled_weight", create_json_number(record->unlabelled_weight));
        return;
    }
    if (report->graph.reason != SMX_GRAPH_UNUSED)
        return;
    start_line(summary, report->cross_validated ? "Chosen" : "Settings", "", "%s",
               report->cross_validated ? "by cross-validation" : "without cross-validation");
    append_text_if(summary, report->averaged > 1, "blended",
                   " (%zu settings are averaged; this is the main one)", report->averaged);
    append_text(summary, "", ":");
    if (fit->model->terms) {
        append_text(summary, "iterations", " %zu EM %s",
                    COUNTED(record->iterations, "step", "steps"));
        append_text_if(summary, is_semi_supervised, "unlabelled_weight",
                       "; an unlabelled row has weight %.3g", record->unlabelled_weight);
        return;
    }
    start_line(summary, "", "", "covariances ");
    append_text_if(summary, isinf(record->pooling), "", "shrunk all the way to their mean");
    append_text_if(summary, !isinf(record->pooling), "pooling",
                   "shrunk toward their mean by %.3g pseudo-rows", record->pooling);
    start_line(summary, "", "decorrelation", "correlations shrunk toward 0 by %.3g pseudo-rows",
               record->decorrelation);
    if (is_semi_supervised)
        start_line(summary, "", "", "%s", "");
    append_text_if(summary, is_semi_supervised, "unlabelled_weight",
                   "an unlabelled row has weight %.3g", record->unlabelled_weight);
}

/* Compares the errors with and without the unlabelled rows. A difference smaller than the
 * half-width of the error's interval is inconclusive, so the text then omits both. */
static void report_unlabelled_effect(summary_builder *summary, const completed_fit *fit)
{
    const smx_report *report = fit->report;
    const double *interval = fit->model->fit.error_interval,
                 margin = (interval[1] - interval[0]) / 2;
    if (report->graph.reason != SMX_GRAPH_UNUSED)
        return;
    if (!report->cross_validated && !fit->options->plain && !fit->options->init)
        start_line(summary, "Unlabelled", "", "too few labels to tell whether these rows helped");
    if (!report->cross_validated || isnan(report->error_with_unlabelled))
        return;

    const bool is_inconclusive =
        margin > NEGLIGIBLE_ERROR_MARGIN &&
        fabs(report->error_with_unlabelled - report->error_without_unlabelled) < margin;
    start_line(summary, "Unlabelled", "", "%s",
               is_inconclusive ? "too few labels to tell whether these rows helped" : "");
    append_text_if(summary, !is_inconclusive, "error_without_unlabelled error_with_unlabelled",
                   "error %.1f%% without these rows, %.1f%% with them",
                   100 * report->error_without_unlabelled, 100 * report->error_with_unlabelled);
    set_root_field(summary, "too_few_labels", json_boolean(is_inconclusive));
}

static void report_error(summary_builder *summary, const completed_fit *fit)
{
    const double contamination = fit->model->classifier.contamination;
    if (contamination > 0) {
        start_line(
            summary, "One class", "positive_fraction",
            "fitted against the rest; an estimated %.0f%% of the unlabelled rows belong to it",
            100 * contamination);
        append_text(summary, "", "; to divide the rest, use %s",
                    FORMAT_SETTING(summary, "new_classes", "1:5"));
        return;
    }
    if (fit->model->classes == 1) {
        start_line(summary, "Warning", "",
                   "with one class, every row is predicted as it; to find others, use ");
        append_text_if(summary, fit->options->labelled_only, "", "%s with ",
                       FORMAT_SETTING(summary, "labelled_only", "no"));
        append_text(summary, "", "%s", FORMAT_SETTING(summary, "new_classes", "1:5"));
        return;
    }
    report_fit_error(summary, fit->model,
                     uses_unlabelled_rows(fit) ? fit->report->class_rows : nullptr,
                     fit->data->classes);
    if (uses_unlabelled_rows(fit) && fit->data->classes > 1)
        report_unlabelled_effect(summary, fit);
}

static void report_search(summary_builder *summary, const smx_report *report)
{
    if (report->searched_rows && report->searched_rows < report->rows &&
        report->candidate_count > 1)
        start_line(summary, "Search", "",
                   "on a sample of %zu rows; the chosen model was then fitted to all rows",
                   report->searched_rows);
    if (report->stopped_at_limit)
        start_line(summary, "Search", "",
                   "stopped at its cost limit while more clusters still fitted better; see %s",
                   FORMAT_SETTING(summary, "clusters", nullptr));
    set_root_field(summary, "searched_rows", json_integer((json_int_t)report->searched_rows));
    set_root_field(summary, "stopped_at_limit", json_boolean(report->stopped_at_limit));
}

static void report_alternative_cluster_counts(summary_builder *summary, const smx_report *report)
{
    const size_t count = report->other_cluster_count;
    set_root_field(summary, "other_cluster_counts", json_array());
    if (count)
        start_line(summary, "Also", "", "plausible: ");
    for (size_t i = 0; i < count; i++)
        append_text(summary, "- other_cluster_counts[]", "%s%zu",
                    i == 0          ? ""
                    : i + 1 < count ? ", "
                                    : " or ",
                    report->other_clusters[i]);
    append_text_if(summary, count, "",
                   count == 1 && report->other_clusters[0] == 1 ? " cluster" : " clusters");
}

static void report_classes(summary_builder *summary, const completed_fit *fit)
{
    const smx_model *model = fit->model;
    text_table table = {.summary = summary};
    table_add_cells(&table, "class|labelled|share|components");
    table_end_header(&table);
    for (size_t c = 0; c < model->classes; c++) {
        table_add_cell(&table, "class", "%s", get_class_name(summary, model, c));
        table_add_cell(&table, "labelled", "%zu",
                       c < fit->data->classes ? fit->report->class_rows[c] : 0);
        table_add_percent(&table, "share", smx_class_share(model, c));
        table_add_cell(&table, "components", "%zu", smx_class_components(model, c));
    }
    table_close(&table, "classes");
}

static void report_merging(summary_builder *summary, const completed_fit *fit)
{
    if (fit->report->merged && fit->is_clustering)
        start_line(summary, "Shapes", "",
                   "overlapping components were merged; %s fits one per cluster",
                   FORMAT_SETTING(summary, "families", "auto"));
    else if (fit->report->merged)
        start_line(summary, "Shapes", "", "labels were propagated to overlapping components");
    set_root_field(summary, "merged", json_boolean(fit->report->merged));
}

static void report_graph(summary_builder *summary, const completed_fit *fit)
{
    static const char *const reasons[] = {
        [SMX_GRAPH_UNUSED] = "not used, as the evidence for it is too weak",
        [SMX_GRAPH_REQUESTED] = "used, as requested",
        [SMX_GRAPH_SEPARATED] = "used, as its groups are well separated",
        [SMX_GRAPH_BETTER] = "used, as it beats the best model without it"};
    const smx_graph_report *graph = &fit->report->graph;
    set_root_field(summary, "graph", json_boolean(graph->reason != SMX_GRAPH_UNUSED));
    if (graph->rows == 0)
        return;
    start_line(summary, "Graph", "graph_rows graph_dimensions",
               "of nearest neighbours among %zu rows in %zu dimensions: ", graph->rows,
               graph->dimensions);
    append_text(summary, "", "%s", reasons[graph->reason]);
    start_line(summary, "", "graph_cut", "links between groups are %.1f%% of chance",
               100 * graph->cut);
    append_text_if(summary, !isnan(graph->other_cut), "cut_without_graph", " (%.1f%% without it)",
                   100 * graph->other_cut);
    append_text_if(summary, !isnan(graph->other_error), "graph_error error_without_graph",
                   "; error %.1f%% (%.1f%% without it)", 100 * graph->error,
                   100 * graph->other_error);
}

static void report_fit(summary_builder *summary, const completed_fit *fit,
                       const cluster_statistics *statistics)
{
    const smx_options *options = fit->options;
    report_data(summary, fit);
    report_model(summary, fit->model);
    if (!fit->is_clustering) {
        report_settings(summary, fit);
        report_error(summary, fit);
    }
    report_graph(summary, fit);
    report_merging(summary, fit);
    report_search(summary, fit->report);
    if (fit->is_clustering)
        report_alternative_cluster_counts(summary, fit->report);
    if (options->init && options->init->fit.converged && !options->plain)
        start_line(summary, "Start", "",
                   "from %s; its training rows are used only if they are supplied again",
                   fit->init_name ? fit->init_name : "an earlier model");
    report_candidates(summary, fit);
    if (fit->is_clustering)
        report_clusters(summary, fit, statistics);
    else
        report_classes(summary, fit);
    if (!fit->is_clustering && fit->model->terms)
        report_markers(summary, fit->model, nullptr);
    if (statistics->agreement) {
        report_agreement(summary, statistics->agreement);
        report_confusion(summary, statistics->agreement, fit->model);
    }
    report_inference(summary, fit);
    if (fit->is_unsaved)
        start_line(summary, "Saved", "", "no model; name a file with %s",
                   FORMAT_SETTING(summary, "output", nullptr));
}

smx_status write_fit_summary(const completed_fit *fit, const summary_output *output,
                             smx_error *error)
{
    cluster_statistics statistics = {};
    smx_status status =
        fit->is_clustering ? compute_cluster_statistics(fit, &statistics, error) : SMX_OK;
    if (status == SMX_OK) {
        summary_builder summary;
        summary_open(&summary, output);
        report_fit(&summary, fit, &statistics);
        status = summary_close(&summary, error);
    }
    free_cluster_statistics(&statistics);
    return status;
}
