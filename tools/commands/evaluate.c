/* semimix evaluate */
#include "common/apply.h"
#include "report/scores.h"

#include <math.h>
#include <stdlib.h>

enum {
    KEY_IMPORTANCE = 0x400,
    KEY_COVERAGE
};

constexpr double DEFAULT_COVERAGE = 0.95;

typedef struct evaluate_context {
    model_job job;
    bool json;
    bool importance;
    double coverage; /* 0 selects the default, if the model can make sets */

    smx_evaluation *result;
    smx_roc *roc;
    smx_scores *ablation_scores; /* with each input missing in turn */
} evaluate_context;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    evaluate_context *command = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &command->job;
        state->child_inputs[1] = &command->json;
    } else if (key == KEY_IMPORTANCE) {
        command->importance = true;
    } else if (key == KEY_COVERAGE) {
        command->coverage = parse_number(state, "--coverage", text, 1e-6, 1 - 1e-6);
    } else if (key == ARGP_KEY_END && !has_label_source(&command->job.read_options)) {
        argp_error(state, "name the column of true labels with --label COL");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    (const struct argp_option[]){{"importance", KEY_IMPORTANCE, nullptr, 0,
                                  "Score the model again without each column in turn", 0},
                                 {"coverage", KEY_COVERAGE, "P", 0,
                                  "Score the sets of 'predict --coverage P' (default: 0.95)", 0},
                                 {}},
    parse_option,
    "MODEL DATA --label COL",
    "Score a model against rows whose labels are known.\v"
    "Use rows that the model was not fitted to, or the scores will be optimistic. Rows without a "
    "label are left out. Clusters are scored by how well they agree with the labels.\n\n"
    "Example:\n  semimix evaluate wine.json wine.csv --label class",
    .children = (const struct argp_child[]){{.argp = &model_job_argp}, {.argp = &json_argp}, {0}},
};

static json_t *create_reliability_bins(summary_builder *summary, const smx_evaluation *result)
{
    json_t *bins = json_array();
    for (const smx_reliability_bin *bin = result->reliability;
         bin < result->reliability + SMX_RELIABILITY_BINS; bin++)
        append_item(summary, bins,
                    json_pack("{sI so so}", "rows", (json_int_t)bin->rows, "probability",
                              create_json_number(bin->probability), "accuracy",
                              create_json_number(bin->accuracy)));
    return bins;
}

static void report_scores(summary_builder *summary, const evaluate_context *command)
{
    const smx_tally *tally = command->result->tally;
    const smx_scores scores = smx_tally_scores(tally);
    start_line(summary, "Error", "error error_interval[] error_interval[]",
               "%.2f%% (95%% interval %.2f%% to %.2f%%)", 100 * scores.error,
               100 * scores.error_lower, 100 * scores.error_upper);
    start_line(summary, "Scores", "balanced_accuracy log_loss brier",
               "balanced accuracy %.2f%%, log loss %.4f, Brier score %.4f",
               100 * scores.balanced_accuracy, scores.log_loss, scores.brier);

    start_line(summary, "", "", "%s", "");
    append_text_if(summary, !isnan(command->roc->mean_area), "auc", "AUC %.4f, ",
                   command->roc->mean_area);
    append_text(summary, "calibration_error", "calibration error %.2f%%",
                100 * command->result->calibration_error);
    set_root_field(summary, "reliability", create_reliability_bins(summary, command->result));

    double f1_sum = 0, class_count = 0;
    for (size_t c = 0; c < tally->true_classes; c++)
        if (!isnan(smx_tally_f1(tally, c)))
            f1_sum += smx_tally_f1(tally, c), class_count++;
    start_line(summary, "", "f1", "F1 %.4f", f1_sum / class_count);
    const double average_precision =
        smx_estimate_mean(command->roc->average_precisions, 1, tally->predicted_classes).mean;
    append_text_if(summary, !isnan(average_precision), "average_precision",
                   ", average precision %.4f", average_precision);
    if (command->job.analysis_options.coverage > 0)
        start_line(summary, "Sets", "set_coverage requested_coverage mean_set_size",
                   "hold %.2f%% of the labels (%g%% requested), with %.2f classes on average",
                   100 * command->result->set_coverage,
                   100 * command->job.analysis_options.coverage, command->result->mean_set_size);

    text_table table = {.summary = summary};
    table_add_cells(&table, "class|rows|precision|recall|AUC|F1|average precision");
    table_end_header(&table);
    for (size_t c = 0; c < tally->true_classes; c++) {
        table_add_cell(&table, "class", "%s", command->result->labels[c]);
        table_add_cell(&table, "rows", "%zu", tally->true_rows[c]);
        table_add_percent(&table, "precision", smx_tally_precision(tally, c));
        table_add_percent(&table, "recall", smx_tally_recall(tally, c));
        table_add_number(&table, "auc",
                         c < tally->predicted_classes ? command->roc->curves[c].area : NAN);
        table_add_number(&table, "f1", smx_tally_f1(tally, c));
        table_add_number(&table, "average_precision",
                         c < tally->predicted_classes ? command->roc->average_precisions[c] : NAN);
    }
    table_close(&table, "classes");
}

/* Sorts inputs by how much their removal worsens the score, the largest first. */
static int compare_importance(const void *left, const void *right, void *context)
{
    const evaluate_context *command = context;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const smx_scores *first = &command->ablation_scores[a], *second = &command->ablation_scores[b];
    const double difference = command->result->clusters
                                  ? first->adjusted_rand - second->adjusted_rand
                                  : second->brier - first->brier;
    return difference != 0 ? (difference > 0) - (difference < 0) : (a > b) - (a < b);
}

static void report_importance(summary_builder *summary, const evaluate_context *command)
{
    const smx_model *model = command->job.model;
    const smx_scores baseline = smx_tally_scores(command->result->tally);
    size_t *order = check_allocation(summary, calloc(model->inputs, sizeof *order));
    if (!order)
        return;
    for (size_t j = 0; j < model->inputs; j++)
        order[j] = j;
    qsort_r(order, model->inputs, sizeof *order, compare_importance, (void *)command);

    text_table table = {.summary = summary};
    table_add_cells(&table, command->result->clusters
                                ? "change without|adjusted Rand index"
                                : "change without|Brier score|log loss|error");
    table_end_header(&table);
    for (size_t i = 0; i < model->inputs; i++) {
        const smx_scores *ablated = &command->ablation_scores[order[i]];
        table_add_cell(&table, "column", "%s", model->input_names[order[i]]);
        if (command->result->clusters) {
            table_add_cell(&table, "adjusted_rand_index", "%+.3f",
                           ablated->adjusted_rand - baseline.adjusted_rand);
            continue;
        }
        table_add_cell(&table, "brier", "%+.4f", ablated->brier - baseline.brier);
        table_add_cell(&table, "log_loss", "%+.4f", ablated->log_loss - baseline.log_loss);
        table_add_cell(&table, "error", "%+.2f%%", 100 * (ablated->error - baseline.error));
    }
    table_close(&table, "importance");
    free(order);
}

static smx_status print_evaluation(const evaluate_context *command, smx_error *error)
{
    const size_t row_count = command->result->tally->rows,
                 unlabelled_count = command->job.table->rows - row_count;
    summary_builder summary;
    summary_open(&summary, SUMMARY_OUTPUT(stdout, command->json));
    start_line(&summary, "Rows", "rows", "%zu", row_count);
    append_text_if(&summary, unlabelled_count, "unlabelled_rows",
                   ", and %zu without a label left out", unlabelled_count);
    if (!command->result->clusters)
        report_scores(&summary, command);
    report_agreement(&summary, command->result);
    report_confusion(&summary, command->result, command->job.model);
    if (command->importance)
        report_importance(&summary, command);
    return summary_close(&summary, error);
}

static smx_status run_evaluation(evaluate_context *command, smx_error *error)
{
    model_job *job = &command->job;
    TRY(load_model_job(job, error));
    if (!job->table->data.classes)
        return FAIL(error, SMX_BAD_DATA, "%s: no row has a label; check --label", job->paths[1]);
    if (!smx_model_has_clusters(job->model) &&
        (job->model->fit.labelled_rows || job->class_map->matched))
        TRY(check_labels(job, error));
    job->analysis_options.coverage =
        command->coverage == 0 && job->model->classifier.set_risk.count > 0 ? DEFAULT_COVERAGE
                                                                            : command->coverage;
    TRY(smx_evaluate(job->model, &job->table->data, &job->analysis_options, &command->result,
                     error));
    if (!command->result->clusters)
        TRY(smx_measure_roc(job->model, &job->table->data, &job->analysis_options, &command->roc,
                            error));
    if (command->importance) {
        command->ablation_scores = calloc(job->model->inputs, sizeof *command->ablation_scores);
        if (!command->ablation_scores)
            return OUT_OF_MEMORY(error);
        TRY(smx_measure_importance(job->model, &job->table->data, &job->analysis_options,
                                   command->ablation_scores, error));
    }
    return print_evaluation(command, error);
}

smx_status evaluate_main(int argc, char **argv, smx_error *error)
{
    evaluate_context command = {};
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = run_evaluation(&command, error);
    free(command.ablation_scores);
    smx_roc_free(command.roc);
    smx_evaluation_free(command.result);
    free_model_job(&command.job);
    return status;
}
