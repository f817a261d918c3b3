#include "model.h"
#include "terms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_FEATURE_LIST_WIDTH = 55;
constexpr size_t MAX_LISTED_NAMES = 8; /* then "and N more" */
constexpr size_t MAX_MARKERS = 3;
constexpr double MIN_EFFECT_SIZE = 0.5; /* Cohen's d for a "medium" effect */
constexpr int MAX_DECIMALS = 7;
/* Limits choose_decimal_places, as each component's moments are costly under a projection. */
constexpr size_t MAX_SAMPLED_COMPONENTS = 12;
/* An error whose 95% interval is wider than this is reported as the interval first. */
constexpr double MAX_PRECISE_INTERVAL_WIDTH = 0.1;

/* The last feature is always listed: a label column used by mistake is usually the last. */
static void report_features(summary_builder *summary, const char *const *names,
                            size_t feature_count)
{
    start_line(summary, "Features", "", "%s", "");
    size_t width = 0, omitted_count = 0;
    for (size_t j = 0; j + 1 < feature_count; j++) {
        omitted_count += width >= MAX_FEATURE_LIST_WIDTH;
        append_text_if(summary, !omitted_count, "feature_names[]", "%s, ", names[j]);
        width += strlen(names[j]) + strlen(", ");
    }
    append_text(summary, "- feature_names[]", "%s%s", omitted_count ? "..., " : "",
                names[feature_count - 1]);
}

static void add_left_out(summary_builder *summary, json_t *list, const char *name,
                         const char *reason)
{
    const size_t listed_count = json_array_size(list);
    if (listed_count == 0)
        start_line(summary, "Left out", "", "%s", "");
    append_text_if(summary, listed_count < MAX_LISTED_NAMES, "", "%s%s (%s)",
                   listed_count ? ", " : "", name, reason);
    append_item(summary, list,
                json_pack("{so ss}", "column", create_json_string(name), "reason", reason));
}

void report_columns(summary_builder *summary, const char *const *names, size_t feature_count,
                    const smx_table *table, const smx_report *report)
{
    report_features(summary, names, feature_count);
    json_t *list = json_array();
    for (size_t i = 0; table && i < table->left_out_count; i++)
        add_left_out(summary, list, table->left_out[i].name, table->left_out[i].reason);
    for (size_t j = 0; report && j < feature_count; j++)
        if (report->columns[j] != SMX_COLUMN_USED)
            add_left_out(summary, list, names[j],
                         report->columns[j] == SMX_COLUMN_COPY ? "a copy" : "constant");
    if (json_array_size(list) > MAX_LISTED_NAMES)
        append_text(summary, "", " and %zu more", json_array_size(list) - MAX_LISTED_NAMES);
    set_root_field(summary, "left_out", list);

    bool has_unused_categories = false;
    for (size_t i = 0; table && i < table->left_out_count; i++)
        has_unused_categories |= table->left_out[i].is_category;
    append_text_if(summary, has_unused_categories, "", "; %s adds text columns",
                   FORMAT_SETTING(summary, "categories", nullptr));
}

static void report_inputs(summary_builder *summary, const smx_model *model, smx_input_kind kind,
                          const char *heading, const char *key)
{
    json_t *list = json_array();
    for (size_t j = 0; j < model->inputs; j++) {
        if (smx_input_kind_of(model, j) != kind)
            continue;
        const size_t listed_count = json_array_size(list);
        if (listed_count == 0)
            start_line(summary, heading, "", "%s", "");
        append_text_if(summary, listed_count < MAX_LISTED_NAMES, "", "%s%s",
                       listed_count ? ", " : "", model->input_names[j]);
        append_item(summary, list, create_json_string(model->input_names[j]));
    }
    if (json_array_size(list) > MAX_LISTED_NAMES)
        append_text(summary, "", " and %zu more", json_array_size(list) - MAX_LISTED_NAMES);
    if (json_array_size(list) && kind == SMX_INPUT_SKEWED)
        append_text(summary, "", " (fitted on a log-like scale, asinh)");
    set_root_field(summary, key, list);
}

static void report_encoding(summary_builder *summary, const smx_model *model)
{
    report_inputs(summary, model, SMX_INPUT_CATEGORY, "Categories", "categories");
    report_inputs(summary, model, SMX_INPUT_FLAG, "Binary", "flags");
    report_inputs(summary, model, SMX_INPUT_SKEWED, "Skewed", "skewed");
    set_root_field(summary, "principal_components", json_null());
    const size_t component_count = smx_model_count_principal_components(model);
    if (component_count == 0)
        return;
    start_line(summary, "Projected", "principal_components", "onto %zu principal %s",
               COUNTED(component_count, "component", "components"));
    append_text_if(summary, model->features > component_count, "", ", beside %zu unprojected %s",
                   COUNTED(model->features - component_count, "feature", "features"));
}

static void report_family(summary_builder *summary, const smx_model *model)
{
    const char *code = smx_family_code(model->family);
    const char *volume = code[0] == 'E' ? "equal" : "varying";
    const char *shape = code[1] == 'E' ? "equal" : "varying";
    const char *orientation = code[2] == 'E' ? "equal" : "varying";
    start_line(summary, "Covariance", "covariance", "%s: ", code);
    if (model->family == SMX_FULL)
        append_text(summary, "", "full, one for each component");
    else if (model->family == SMX_TIED)
        append_text(summary, "", "tied, the same for all components");
    else if (code[1] == 'I')
        append_text(summary, "", "spherical, %s volume", volume);
    else if (code[2] == 'I')
        append_text(summary, "", "diagonal, %s volume, %s shape", volume, shape);
    else
        append_text(summary, "", "%s volume, %s shape, %s orientation", volume, shape, orientation);

    bool standardised = false;
    for (size_t j = 0; j < model->features; j++)
        standardised |= model->scales[j] != 1;
    append_text_if(summary, standardised, "", " (on standardised columns)");
}

static bool has_error_estimate(const smx_model *model)
{
    return model->fit.error_interval[1] > 0;
}

/* Without cross-validation, the classifier's temperature is a default or an earlier model's. */
static void report_classifier(summary_builder *summary, const smx_model *model)
{
    const smx_classifier *classifier = &model->classifier;
    const bool is_calibrated =
        classifier->members > 0 && (has_error_estimate(model) || classifier->contamination > 0);
    const bool is_refined = classifier->members > 0 && classifier->mixtures[0];
    if (classifier->members > 0)
        start_line(summary, "Classifier", "", "%s%s",
                   is_calibrated ? "calibrated on held-out rows"
                                 : "probabilities softened, but not checked on held-out rows",
                   is_refined ? "; class boundaries refined" : "");
    append_text_if(summary, classifier->members > 1, "committee", "; an ensemble of %zu mixtures",
                   classifier->members);
    set_root_field(summary, "calibrated", json_boolean(is_calibrated));
    set_root_field(summary, "refined", json_boolean(is_refined));
}

void report_model(summary_builder *summary, const smx_model *model)
{
    const bool has_noise = model->noise_weight > 0;
    const size_t class_count = model->classes - has_noise;
    (model->terms ? report_terms : report_encoding)(summary, model);
    for (size_t j = 0, count = 0; j < model->inputs; j++) {
        if (!smx_input_is_covariate(model, j))
            continue;
        if (count == 0) {
            set_root_field(summary, "covariates", json_array());
            start_line(summary, "Covariates", "", "%s", "");
        }
        append_text(summary, "- covariates[]", "%s%s", count++ ? ", " : "", model->input_names[j]);
    }
    if (smx_model_has_clusters(model))
        start_line(summary, "Model", "cluster_count", "%zu %s",
                   COUNTED(class_count, "cluster", "clusters"));
    else
        start_line(summary, "Model", "class_count", "%zu %s",
                   COUNTED(class_count, "class", "classes"));
    append_text_if(summary, model->components != class_count, "component_count",
                   " made of %zu components", model->components);
    append_text(summary, "- parameters", "%s, %zu parameters", has_noise ? " and noise" : "",
                model->fit.rows ? model->fit.parameters : smx_model_parameters(model));
    set_root_field(summary, "noise", json_boolean(has_noise));
    if (has_numeric_items(model))
        report_family(summary, model);
    if (!smx_model_has_clusters(model))
        report_classifier(summary, model);

    const smx_fit_record *fit = &model->fit;
    if (!fit->rows)
        return;
    start_line(summary, "Fit", "log_likelihood bic", "log-likelihood %.2f, BIC %.2f, %s",
               fit->log_likelihood, fit->bic, fit->converged ? "converged" : "not converged");
    /* The count covers only the final EM run, so it would understate the work of a search. */
    append_text_if(summary, !fit->converged, "iterations", " after %zu %s",
                   COUNTED(fit->iterations, "iteration", "iterations"));
    set_root_field(summary, "evidence",
                   create_json_number(fit->evidence > 0 ? fit->evidence : NAN));
    set_root_field(summary, "converged", json_boolean(fit->converged));
}

static double compute_majority_fraction(const smx_model *model, const size_t *label_counts,
                                        size_t class_count)
{
    double max = 0, total = 0;
    for (size_t c = 0; c < (label_counts ? class_count : model->classes); c++) {
        const double weight = label_counts ? (double)label_counts[c] : smx_class_share(model, c);
        max = fmax(max, weight);
        total += weight;
    }
    return total > 0 ? max / total : NAN;
}

void report_fit_error(summary_builder *summary, const smx_model *model, const size_t *label_counts,
                      size_t class_count)
{
    if (!has_error_estimate(model))
        return;
    const smx_fit_record *fit = &model->fit;
    const double lower = fit->error_interval[0], upper = fit->error_interval[1];
    if (upper - lower > MAX_PRECISE_INTERVAL_WIDTH)
        start_line(summary, "Error", "error_interval[] error_interval[] - error",
                   "between %.1f%% and %.1f%% (95%% interval from %zu labels; cross-validated "
                   "estimate %.1f%%)",
                   100 * lower, 100 * upper, fit->labelled_rows, 100 * fit->error);
    else
        start_line(summary, "Error", "error error_interval[] error_interval[]",
                   "%.1f%% (cross-validated; 95%% interval %.1f%% to %.1f%%)", 100 * fit->error,
                   100 * lower, 100 * upper);

    /* The error is measured on the labelled rows, so the baseline must be too. Priors that were
     * estimated from unlabelled rows can be far from the labels' frequencies. */
    const double baseline = 1 - compute_majority_fraction(model, label_counts, class_count);
    const bool is_baseline_comparable =
        (label_counts || fit->labelled_rows == fit->rows) && !isnan(baseline);
    if (is_baseline_comparable)
        start_line(summary, "", "", "%s", "");
    append_text_if(summary, is_baseline_comparable, "guessing_error",
                   "against %.1f%% for always guessing the commonest class", 100 * baseline);
}

/* Shows two or three significant digits of the components' geometric mean standard deviation. */
int choose_decimal_places(const smx_model *model, size_t input)
{
    const size_t count = MIN(model->components, MAX_SAMPLED_COMPONENTS);
    double magnitude = 0;
    for (size_t i = 0; i < count; i++) {
        double mean, deviation;
        smx_input_moments(model, i * model->components / count, input, &mean, &deviation);
        magnitude += log10(deviation) / (double)count;
    }
    return (int)fmin(fmax(-floor(magnitude - 1.3), 0), MAX_DECIMALS + 1);
}

const char *format_decimal(double value, int decimals, char text[static 32])
{
    if (decimals <= MAX_DECIMALS && fabs(value) < 1e12)
        snprintf(text, 32, "%.*f", decimals, value);
    else
        snprintf(text, 32, "%.6g", value);
    return text;
}

static json_t *add_marker(text_table *table, const smx_model *model, const smx_marker *marker)
{
    const smx_levels *levels = &model->input_levels[marker->input];
    const char *name = model->input_names[marker->input];
    if (levels->count) {
        table_add_cell(table, "", "%s %s %.0f%% (%.0f%%)", name, levels->names[marker->level],
                       100 * marker->mean, 100 * marker->elsewhere);
    } else {
        const int decimals = choose_decimal_places(model, marker->input);
        table_add_cell(table, "", "%s %s (%s)", name, FORMAT_DECIMAL(marker->mean, decimals),
                       FORMAT_DECIMAL(marker->elsewhere, decimals));
    }
    return json_pack("{ss ss? so so so}", "column", name, "level",
                     levels->count ? levels->names[marker->level] : nullptr, "mean",
                     create_json_number(marker->mean), "elsewhere",
                     create_json_number(marker->elsewhere), "effect",
                     create_json_number(marker->effect));
}

void report_markers(summary_builder *summary, const smx_model *model, const smx_profile *profile)
{
    if (model->terms) {
        report_top_terms(summary, model);
        return;
    }
    const size_t class_count = model->classes - (model->noise_weight > 0);
    const size_t column_count = MIN(model->inputs, MAX_MARKERS);
    const char *const kind = smx_model_has_clusters(model) ? "cluster" : "class";
    smx_marker *markers = check_allocation(summary, calloc(model->inputs, sizeof *markers));
    if (!markers)
        return;
    text_table table = {.summary = summary};
    table_add_cell(&table, "", "%s", kind);
    for (size_t i = 0; i < column_count; i++)
        table_add_cell(&table, "", "%s", i == 0 ? "stands out by (the others' mean)" : "then by");
    table_end_header(&table);
    for (size_t c = 0; class_count > 1 && c < class_count; c++) {
        smx_profile_markers(profile, c, markers);
        table_add_cell(&table, kind, "%s", get_class_name(summary, model, c));
        json_t *list = json_array();
        for (size_t i = 0; i < column_count; i++)
            if (fabs(markers[i].effect) >= MIN_EFFECT_SIZE)
                append_item(summary, list, add_marker(&table, model, &markers[i]));
            else
                table_add_cell(&table, "", "%s", i == 0 ? "no single column" : "");
        table_set_field(&table, "columns", list);
    }
    table_close(&table, "markers");
    free(markers);
}
