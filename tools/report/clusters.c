#include "clusters.h"
#include "model.h"

#include <math.h>
#include <stdlib.h>

constexpr size_t MAX_MEAN_COLUMNS = 5;
constexpr int PERCENTAGE = -1; /* a value of `decimals` that selects a percentage */

smx_status compute_cluster_statistics(const completed_fit *fit, cluster_statistics *statistics,
                                      smx_error *error)
{
    const smx_model *model = fit->model;
    const smx_data *data = fit->data;
    const smx_analysis_options options = {.threads = fit->options->threads};
    statistics->separation = calloc(model->classes, sizeof *statistics->separation);
    if (!statistics->separation && error)
        *error = (smx_error){.message = "out of memory for the clusters' statistics"};
    smx_status status =
        smx_group_agree(data->group, statistics->separation ? SMX_OK : SMX_NO_MEMORY, error);
    if (status == SMX_OK && !model->terms)
        status = smx_profile_alloc(model, data, &options, &statistics->profile, error);
    if (status == SMX_OK)
        status = smx_measure_separation(model, data, &options, statistics->separation, error);
    if (status == SMX_OK && data->classes)
        status = smx_evaluate(model, data, &options, &statistics->agreement, error);
    return status;
}

void free_cluster_statistics(cluster_statistics *statistics)
{
    smx_evaluation_free(statistics->agreement);
    smx_profile_free(statistics->profile);
    free(statistics->separation);
}

/* Sets `shown` for the inputs with the largest effect sizes in any cluster, and returns their
 * count. */
static size_t choose_inputs(summary_builder *summary, const completed_fit *fit,
                            const smx_profile *profile, bool *shown)
{
    const smx_model *model = fit->model;
    smx_marker *markers = check_allocation(summary, calloc(model->inputs, sizeof *markers));
    if (!markers)
        return 0;
    smx_profile_rank(profile, markers);
    size_t count = 0;
    for (size_t i = 0; i < model->inputs && count < MAX_MEAN_COLUMNS; i++) {
        shown[markers[i].input] = fit->report->columns[markers[i].input] == SMX_COLUMN_USED;
        count += shown[markers[i].input];
    }
    free(markers);
    return count;
}

/* Returns a numeric input's mean, or a categorical input's mode and its frequency. Adds a cell too
 * if `shown`. */
static json_t *add_mean(text_table *table, const smx_model *model, const smx_profile *profile,
                        size_t c, size_t j, bool shown)
{
    const smx_levels *levels = &model->input_levels[j];
    const size_t level = smx_profile_mode(profile, c, j);
    const double mean = smx_profile_mean(profile, c, j, level);
    if (shown && isnan(mean))
        table_add_cell(table, "", "-");
    else if (shown && levels->count)
        table_add_cell(table, "", "%s %.0f%%", levels->names[level], 100 * mean);
    else if (shown)
        table_add_cell(table, "", "%s", FORMAT_DECIMAL(mean, choose_decimal_places(model, j)));
    if (levels->count && !isnan(mean))
        return json_pack("{ss sf}", "level", levels->names[level], "share", mean);
    return create_json_number(mean);
}

static void report_means(summary_builder *summary, const smx_model *model,
                         const cluster_statistics *statistics, const bool *shown)
{
    text_table table = {.summary = summary};
    table_add_cells(&table, "cluster|rows|share");
    for (size_t j = 0; j < model->inputs; j++)
        if (shown[j])
            table_add_cell(&table, "", "%s", model->input_names[j]);
    table_end_header(&table);
    for (size_t c = 0; c < model->classes; c++) {
        table_add_cell(&table, "cluster", "%s", get_class_name(summary, model, c));
        table_add_cell(&table, "rows", "%zu", statistics->separation[c].rows);
        table_add_percent(&table, "share", smx_class_share(model, c));
        json_t *means = json_object();
        for (size_t j = 0; statistics->profile && j < model->inputs; j++)
            set_field(summary, means, model->input_names[j],
                      add_mean(&table, model, statistics->profile, c, j, shown[j]));
        table_set_field(&table, "means", means);
    }
    table_close(&table, "clusters");
}

static json_t *add_interval(text_table *table, smx_interval interval, int decimals, bool shown)
{
    if (shown && isnan(interval.lower))
        table_add_cell(table, "", "-");
    else if (shown && decimals == PERCENTAGE)
        table_add_cell(table, "", "%.1f%% to %.1f%%", 100 * interval.lower, 100 * interval.upper);
    else if (shown)
        table_add_cell(table, "", "%s to %s", FORMAT_DECIMAL(interval.lower, decimals),
                       FORMAT_DECIMAL(interval.upper, decimals));
    return create_json_interval(interval.lower, interval.upper);
}

static void report_stability(summary_builder *summary, const completed_fit *fit, const bool *shown)
{
    const smx_model *model = fit->model;
    add_caption(summary, true, "refits",
                "Stability (mean Jaccard index; below 0.75 is unreliable) and 95%% intervals, from "
                "%zu refits",
                fit->bootstrap->refits);
    text_table table = {.summary = summary};
    table_add_cells(&table, "cluster|stability|share");
    for (size_t j = 0; j < model->inputs; j++)
        if (shown[j])
            table_add_cell(&table, "", "%s", model->input_names[j]);
    table_end_header(&table);
    for (size_t c = 0; c < model->classes; c++) {
        const smx_stability *stability = &fit->bootstrap->clusters[c];
        table_add_cell(&table, "cluster", "%s", get_class_name(summary, model, c));
        table_add_cell(&table, "stability", "%.2f", stability->jaccard);
        table_set_field(&table, "share_interval",
                        add_interval(&table, stability->share, PERCENTAGE, true));
        json_t *means = json_object();
        for (size_t j = 0; j < model->inputs; j++) {
            const int decimals =
                model->input_levels[j].count ? PERCENTAGE : choose_decimal_places(model, j);
            set_field(summary, means, model->input_names[j],
                      add_interval(&table, stability->means[j], decimals, shown[j]));
        }
        table_set_field(&table, "mean_intervals", means);
    }
    table_close(&table, "bootstrap");
}

static void report_separation(summary_builder *summary, const smx_model *model,
                              const cluster_statistics *statistics)
{
    text_table table = {.summary = summary};
    table_add_cells(&table, "cluster|certainty|uncertain rows|overlaps most with");
    table_end_header(&table);
    for (size_t c = 0; model->classes > 1 && c < model->classes; c++) {
        const smx_separation *separation = &statistics->separation[c];
        const bool overlaps = separation->overlap >= 0.0005; /* less would print as 0.0% */
        table_add_cell(&table, "cluster", "%s", get_class_name(summary, model, c));
        table_add_percent(&table, "certainty", separation->certainty);
        table_add_cell(&table, "uncertain_rows", "%zu", separation->uncertain_rows);
        table_add_cell(&table, "", overlaps ? "%s (%.1f%%)" : "-",
                       get_class_name(summary, model, separation->nearest),
                       100 * separation->overlap);
        table_set_field(&table, "nearest",
                        separation->overlap > 0 ? create_json_string(get_class_name(
                                                      summary, model, separation->nearest))
                                                : json_null());
        table_set_field(&table, "overlap", create_json_number(separation->overlap));
    }
    table_close(&table, "separation");
    if (model->classes > 1)
        add_caption(
            summary, false, "",
            "(certainty: a row's mean probability of its own cluster; uncertain: under %g%%)",
            100 * SMX_CERTAIN);
}

void report_clusters(summary_builder *summary, const completed_fit *fit,
                     const cluster_statistics *statistics)
{
    const smx_model *model = fit->model;
    bool *shown = check_allocation(summary, calloc(model->inputs, sizeof *shown));
    if (!shown)
        return;
    const size_t shown_count =
        model->terms ? model->inputs : choose_inputs(summary, fit, statistics->profile, shown);
    report_means(summary, model, statistics, shown);
    if (shown_count < model->inputs)
        add_caption(summary, false, "", "(means of %zu of the %zu features; %s has all)",
                    shown_count, model->inputs, FORMAT_SETTING(summary, "model_summary", nullptr));
    report_markers(summary, model, statistics->profile);
    report_separation(summary, model, statistics);
    if (fit->bootstrap)
        report_stability(summary, fit, shown);
    free(shown);
}
