/* The candidates that an information criterion compared. */
#include "search.h"

#include "model.h"

#include <math.h>

constexpr size_t MAX_LISTED_CANDIDATES = 3;

static const char *const CRITERION_NAMES[] = {
    [SMX_BIC] = "BIC", [SMX_ICL] = "ICL", [SMX_AIC] = "AIC"};

bool has_numeric_items(const smx_model *model)
{
    size_t count = model->features;
    for (size_t t = 0; t < model->logit.term_count; t++)
        count -= model->logit.terms[t].level == SMX_NO_LEVEL;
    return count > 0;
}

const char *get_family_name(const smx_model *model, smx_family family)
{
    return has_numeric_items(model) ? smx_family_code(family) : "LCA";
}

/* In a clustering, the text has the table of report_cluster_counts in place of this one. */
static void report_best(summary_builder *summary, const completed_fit *fit, size_t count)
{
    const smx_report *report = fit->report;
    const smx_criterion criterion = fit->options->criterion;
    text_table table = {.summary = summary, .is_json_only = fit->is_clustering};
    table_add_cell(&table, "", "best of %zu models", report->candidate_count);
    table_add_cell(&table, "", "components");
    table_add_cell(&table, "", "%s difference (lower is better)", CRITERION_NAMES[criterion]);
    table_end_header(&table);
    for (size_t i = 0; i < count && !report->candidates[i].failure; i++) {
        const smx_candidate *candidate = &report->candidates[i];
        table_add_cell(&table, "covariance", "%s%s", get_family_name(fit->model, candidate->family),
                       i == 0 ? " (chosen)" : "");
        table_add_cell(&table, "components", "%zu", candidate->components);
        table_add_cell(&table, "above_first", "%.1f",
                       candidate->criteria[criterion] - report->candidates[0].criteria[criterion]);
    }
    table_close(&table, "candidates");
}

/* Returns the best candidate among those with the fewest components above `size`, or NULL. */
static const smx_candidate *find_next_size(const smx_report *report, size_t size)
{
    const smx_candidate *next = nullptr;
    for (size_t i = 0; i < report->candidate_count; i++) {
        const smx_candidate *candidate = &report->candidates[i];
        if (!candidate->failure && candidate->components > size &&
            (!next || candidate->components < next->components))
            next = candidate;
    }
    return next;
}

static void add_figure(text_table *table, const char *key, double value, int decimals)
{
    table_add_cell(table, "", "%s", isnan(value) ? "-" : FORMAT_DECIMAL(value, decimals));
    table_set_field(table, key, create_json_number(value));
}

static void report_cluster_counts(summary_builder *summary, const completed_fit *fit)
{
    const smx_report *report = fit->report;
    const smx_criterion criterion = fit->options->criterion;
    const bool has_starts = report->candidates[0].starts > 0;
    const bool is_tested = fit->options->lrt_replicates > 0;
    text_table table = {.summary = summary};
    table_add_cell(&table, "", "clusters");
    table_add_cell(&table, "", "log-likelihood");
    table_add_cell(&table, "", "%s", CRITERION_NAMES[criterion]);
    table_add_cells(&table, has_starts ? "entropy|smallest|best reached" : "entropy|smallest");
    if (is_tested)
        table_add_cells(&table, "LRT|p");
    table_end_header(&table);
    for (const smx_candidate *row = find_next_size(report, 0); row;
         row = find_next_size(report, row->components)) {
        table_add_cell(&table, "components", "%zu%s%s%s", row->components,
                       has_numeric_items(fit->model) ? " " : "",
                       has_numeric_items(fit->model) ? smx_family_code(row->family) : "",
                       row == report->candidates ? " (chosen)" : "");
        table_set_field(&table, "covariance",
                        create_json_string(get_family_name(fit->model, row->family)));
        add_figure(&table, "log_likelihood", row->log_likelihood, 2);
        add_figure(&table, "criterion", row->criteria[criterion], 2);
        add_figure(&table, "entropy", row->entropy, 3);
        table_add_percent(&table, "smallest_class", row->smallest_class);
        if (has_starts)
            table_add_cell(&table, "replications starts", row->starts > 0 ? "%zu of %zu" : "-",
                           row->replications, row->starts);
        if (is_tested) {
            add_figure(&table, "lrt", row->lrt, 1);
            add_figure(&table, "lrt_p", row->lrt_p, 3);
        }
    }
    table_close(&table, "cluster_counts");
}

static void explain_choice(summary_builder *summary, const completed_fit *fit)
{
    const smx_candidate *winner = fit->report->candidates, *rival = winner + 1;
    const smx_criterion criterion = fit->options->criterion;
    if (fit->report->candidate_count > 1 && !rival->failure) {
        const double gap = rival->criteria[criterion] - winner->criteria[criterion];
        if (gap < 0 && rival->components > winner->components)
            add_caption(summary, false, "",
                        "(fewer components were chosen, as the lower %s is within sampling error)",
                        CRITERION_NAMES[criterion]);
        else if (gap >= 0)
            add_caption(summary, false, "",
                        "(the chosen model has the lowest %s of %zu models, by %.1f)",
                        CRITERION_NAMES[criterion], fit->report->candidate_count, gap);
    }
    if (winner->replications == 1 && winner->starts > 1)
        add_caption(summary, false, "",
                    "(only one start reached its likelihood; raise %s to confirm it)",
                    FORMAT_SETTING(summary, "starts", nullptr));
}

void report_candidates(summary_builder *summary, const completed_fit *fit)
{
    const smx_report *report = fit->report;
    const size_t count = report->merged ? 0 : report->candidate_count;
    report_best(summary, fit, count < 2 ? 0 : MIN(count, MAX_LISTED_CANDIDATES));
    if (count == 0 || (count == 1 && report->candidates[0].starts == 0))
        return;
    if (fit->is_clustering)
        report_cluster_counts(summary, fit);
    explain_choice(summary, fit);
}
