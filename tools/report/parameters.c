/* The summary of a model: its components' parameters, in the units of the inputs. */
#include "model.h"

static void start_table(text_table *table, const smx_model *model, const char *corner_title)
{
    table_add_cell(table, "", "%s", corner_title);
    for (size_t k = 0; k < model->components; k++)
        table_add_cell(table, "", "%s",
                       get_class_name(table->summary, model, model->component_class[k]));
    table_end_header(table);
}

static void report_moments(summary_builder *summary, const smx_model *model)
{
    text_table tables[2] = {{.summary = summary}, {.summary = summary}};
    start_table(&tables[0], model, "mean");
    start_table(&tables[1], model, "standard deviation");
    for (size_t j = 0; j < model->inputs; j++) {
        if (model->input_levels[j].count)
            continue;
        const int decimals = choose_decimal_places(model, j);
        json_t *values[2] = {json_array(), json_array()};
        for (size_t t = 0; t < 2; t++)
            table_add_cell(&tables[t], "column", "%s", model->input_names[j]);
        for (size_t k = 0; k < model->components; k++) {
            double moments[2];
            smx_input_moments(model, k, j, &moments[0], &moments[1]);
            for (size_t t = 0; t < 2; t++) {
                table_add_cell(&tables[t], "", "%s", FORMAT_DECIMAL(moments[t], decimals));
                append_item(summary, values[t], create_json_number(moments[t]));
            }
        }
        for (size_t t = 0; t < 2; t++)
            table_set_field(&tables[t], "values", values[t]);
    }
    table_close(&tables[0], "means");
    table_close(&tables[1], "standard_deviations");
}

static void report_levels(summary_builder *summary, const smx_model *model)
{
    text_table table = {.summary = summary};
    start_table(&table, model, "share of level");
    for (size_t j = 0; j < model->inputs; j++)
        for (size_t level = 0; level < model->input_levels[j].count; level++) {
            table_add_cell(&table, "column level", "%s: %s", model->input_names[j],
                           model->input_levels[j].names[level]);
            for (size_t k = 0; k < model->components; k++)
                table_add_percent(&table, "values[]", smx_input_share(model, k, j, level));
        }
    table_close(&table, "level_shares");
}

static void report_component_weights(summary_builder *summary, const smx_model *model)
{
    const char *const kind = smx_model_has_clusters(model) ? "cluster" : "class";
    text_table table = {.summary = summary};
    table_add_cell(&table, "", "%s", kind);
    table_add_cell(&table, "", "share");
    table_end_header(&table);
    for (size_t k = 0; k < model->components; k++) {
        table_add_cell(&table, kind, "%s",
                       get_class_name(summary, model, model->component_class[k]));
        table_add_percent(&table, "share", model->weights[k]);
    }
    if (model->noise_weight > 0) {
        table_add_cell(&table, kind, "%s", get_class_name(summary, model, model->classes - 1));
        table_add_percent(&table, "share", model->noise_weight);
    }
    table_close(&table, "components");
}

smx_status write_model_summary(const smx_model *model, const summary_output *output,
                               smx_error *error)
{
    smx_profile *profile = nullptr;
    const smx_status status =
        model->terms ? SMX_OK : smx_profile_alloc(model, nullptr, nullptr, &profile, error);
    if (status != SMX_OK)
        return status;
    summary_builder summary;
    summary_open(&summary, output);
    start_line(&summary, "Data", "features", "%zu %s",
               COUNTED(model->inputs, "feature", "features"));
    if (model->fit.rows)
        append_text(&summary, "rows - labelled_rows", "; fitted to %zu %s, %zu labelled",
                    COUNTED(model->fit.rows, "row", "rows"), model->fit.labelled_rows);
    report_model(&summary, model);
    report_fit_error(&summary, model, nullptr, 0);
    report_component_weights(&summary, model);
    if (!model->terms)
        report_moments(&summary, model);
    report_levels(&summary, model);
    report_markers(&summary, model, profile);
    smx_profile_free(profile);
    return summary_close(&summary, error);
}
