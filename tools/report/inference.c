/* Estimates with their standard errors. The text has a column for each cluster, and the JSON an
 * object for each estimate. */
#include "inference.h"

#include "model.h"

#include <math.h>

/* Shows two significant digits of a standard error. */
static int choose_precision(const smx_parameter *row, size_t class_count)
{
    if (row->kind == SMX_PROPORTION || row->kind == SMX_PROBABILITY)
        return 3;
    double smallest = INFINITY;
    for (size_t c = 0; c < class_count; c++)
        smallest = fmin(smallest, row[c].standard_error);
    return isfinite(smallest) ? (int)fmax(1 - floor(log10(smallest)), 0) : 3;
}

/* `columns` has the names and levels that the parameters' inputs refer to. */
static void add_estimates(summary_builder *summary, const smx_model *model, const smx_data *columns,
                          const smx_inference *inference, size_t class_count, const char *key)
{
    static const char *const kinds[] = {
        [SMX_PROPORTION] = "share",    [SMX_MEAN] = "mean",
        [SMX_DEVIATION] = "sd",        [SMX_PROBABILITY] = "probability",
        [SMX_INTERCEPT] = "intercept", [SMX_COEFFICIENT] = "coefficient"};
    text_table table = {.summary = summary};
    json_t *list = json_array();
    table_add_cell(&table, "", "cluster");
    for (size_t c = 0; c < class_count; c++)
        table_add_cell(&table, "", "%s", get_class_name(summary, model, c));
    table_end_header(&table);
    for (size_t i = 0; i < inference->count; i++) {
        const smx_parameter *p = &inference->parameters[i];
        const char *name = p->kind == SMX_PROPORTION || p->kind == SMX_INTERCEPT
                               ? nullptr
                               : columns->feature_names[p->input];
        const char *level = name && columns->levels && columns->levels[p->input].count > 0
                                ? columns->levels[p->input].names[p->level]
                                : nullptr;
        const int decimals = choose_precision(p - p->class_index, class_count);
        if (p->class_index == 0)
            table_add_cell(&table, "", "%s%s%s", name ? name : "", name ? ": " : "",
                           level ? level : kinds[p->kind]);
        table_add_cell(&table, "", "%s (%s)", FORMAT_DECIMAL(p->value, decimals),
                       isnan(p->standard_error) ? "-"
                                                : FORMAT_DECIMAL(p->standard_error, decimals));
        append_item(summary, list,
                    json_pack("{ss so so so so so so}", "kind", kinds[p->kind], "cluster",
                              create_json_string(get_class_name(summary, model, p->class_index)),
                              "column", name ? create_json_string(name) : json_null(), "level",
                              level ? create_json_string(level) : json_null(), "value",
                              create_json_number(p->value), "standard_error",
                              create_json_number(p->standard_error), "interval",
                              create_json_interval(p->interval.lower, p->interval.upper)));
    }
    table_close(&table, nullptr);
    set_root_field(summary, key, list);
}

static void report_odds_ratios(summary_builder *summary, const smx_model *model,
                               const smx_inference *inference)
{
    text_table table = {.summary = summary};
    table_add_cell(&table, "", "odds against cluster %s", get_class_name(summary, model, 0));
    table_add_cells(&table, "cluster|odds ratio|95% interval");
    table_end_header(&table);
    for (const smx_parameter *p = inference->parameters;
         p < inference->parameters + inference->count; p++) {
        if (p->kind != SMX_COEFFICIENT || p->class_index == 0)
            continue;
        const char *name = model->input_names[p->input];
        if (p->level == SMX_NO_LEVEL)
            table_add_cell(&table, "column", "%s", name);
        else
            table_add_cell(&table, "column level", "%s: %s", name,
                           model->input_levels[p->input].names[p->level]);
        table_add_cell(&table, "cluster", "%s", get_class_name(summary, model, p->class_index));
        table_add_cell(&table, "odds_ratio", "%.3g", exp(p->value));
        table_add_cell(&table, "interval[] interval[]",
                       isnan(p->standard_error) ? "-" : "%.3g to %.3g", exp(p->interval.lower),
                       exp(p->interval.upper));
    }
    table_close(&table, "odds_ratios");
}

static void report_outcomes(summary_builder *summary, const completed_fit *fit)
{
    const smx_inference *comparison = fit->comparison;
    add_caption(summary, true, "",
                "Outcomes, corrected for misclassification (BCH), with standard errors");
    add_estimates(summary, fit->model, fit->outcomes, comparison, fit->model->classes, "outcomes");
    text_table table = {.summary = summary};
    table_add_cells(&table, "test of equal clusters|Wald|df|p");
    table_end_header(&table);
    for (size_t j = 0; j <= comparison->parameters[comparison->count - 1].input; j++) {
        table_add_cell(&table, "column", "%s", fit->outcomes->feature_names[j]);
        table_add_cell(&table, "statistic", "%.2f", comparison->tests[j].statistic);
        table_add_cell(&table, "degrees_of_freedom", "%zu",
                       comparison->tests[j].degrees_of_freedom);
        table_add_cell(&table, "p_value", "%.2g", comparison->tests[j].p_value);
    }
    table_close(&table, "outcome_tests");
}

void report_inference(summary_builder *summary, const completed_fit *fit)
{
    const smx_model *model = fit->model;
    if (fit->inference) {
        const smx_data inputs = {.feature_names = (const char *const *)model->input_names,
                                 .levels = model->input_levels};
        add_caption(summary, true, "", "Estimates, with standard errors");
        add_estimates(summary, model, &inputs, fit->inference, model->components, "estimates");
        if (!fit->inference->is_identified)
            add_caption(
                summary, false, "",
                "(no standard errors: the distinct rows do not determine this many parameters)");
        if (model->logit.term_count > 0)
            report_odds_ratios(summary, model, fit->inference);
    }
    if (fit->comparison)
        report_outcomes(summary, fit);
}
