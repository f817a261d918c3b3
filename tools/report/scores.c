#include "scores.h"

void report_agreement(summary_builder *summary, const smx_evaluation *result)
{
    const smx_scores scores = smx_tally_scores(result->tally);
    if (result->clusters)
        start_line(summary, "Agreement", "", "%s", "");
    append_text_if(summary, result->clusters, "adjusted_rand_index normalised_mutual_information",
                   "adjusted Rand index %.3f, normalised mutual information %.3f",
                   scores.adjusted_rand, scores.mutual_information);
}

void report_confusion(summary_builder *summary, const smx_evaluation *result,
                      const smx_model *model)
{
    json_t *labels = json_array(), *predicted = json_array(), *counts = json_array();
    text_table table = {.summary = summary};
    table_add_cell(&table, "", "label \\ predicted");
    for (size_t c = 0; c < model->classes; c++) {
        table_add_cell(&table, "", "%s", get_class_name(summary, model, c));
        append_item(summary, predicted, create_json_string(get_class_name(summary, model, c)));
    }
    table_end_header(&table);
    for (size_t label = 0; label < result->tally->true_classes; label++) {
        table_add_cell(&table, "", "%s", result->labels[label]);
        for (size_t c = 0; c < model->classes; c++)
            table_add_cell(&table, "counts[]", "%zu",
                           result->tally->counts[label * model->classes + c]);
        append_item(summary, labels, create_json_string(result->labels[label]));
        append_item(summary, counts, json_incref(json_object_get(table_get_row(&table), "counts")));
    }
    table_close(&table, nullptr);
    set_root_field(
        summary, "confusion",
        json_pack("{so so so}", "labels", labels, "predicted", predicted, "counts", counts));
}
