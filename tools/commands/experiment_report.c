#include "commands/experiment_report.h"
#include "common/splits.h"

#include <math.h>

static void add_method_row(text_table *table, const smx_design *design,
                           const smx_method_result *result, bool starts_budget)
{
    const double change = result->change.mean, margin = result->change.margin;
    const char *name = FORMAT_BUDGET(design, result->budget);
    table_add_cell(table, "", "%s", starts_budget ? name : "");
    table_set_field(table, "labels", create_json_string(name));
    table_add_cell(table, "method", "%s", smx_method_name(result->method));
    table_add_percent(table, "error", result->error.mean);
    if (result->change.count > 1)
        table_add_cell(table, "", "%+.1f (%+.1f to %+.1f)", 100 * change, 100 * (change - margin),
                       100 * (change + margin));
    else if (result->change.count == 1)
        table_add_cell(table, "", "%+.1f", 100 * change);
    if (result->change.count > 0)
        table_add_cell(table, "", "%zu of %zu", result->lost, result->change.count);
    else
        table_add_cells(table, "-|-");
    table_add_cell(table, "failed", "%zu", design->repeats - result->error.count);

    table_set_field(table, "error_interval",
                    create_json_interval(result->error.mean - result->error.margin,
                                         result->error.mean + result->error.margin));
    table_set_field(table, "change", create_json_number(change));
    table_set_field(table, "change_interval",
                    create_json_interval(change - margin, change + margin));
    table_set_field(table, "compared", json_integer((json_int_t)result->change.count));
    table_set_field(table, "lost", json_integer((json_int_t)result->lost));
}

void report_trials(summary_builder *summary, const smx_design *design,
                   const smx_experiment *results)
{
    text_table table = {.summary = summary};
    table_add_cells(&table, design->at_random ? "labels" : "labels per class");
    table_add_cells(&table, "method|error|vs supervised (95% interval)|lost|failed");
    table_end_header(&table);
    for (size_t i = 0; i < results->method_count; i++)
        add_method_row(&table, design, &results->methods[i],
                       i == 0 || results->methods[i].budget != results->methods[i - 1].budget);
    table_close(&table, "methods");

    json_t *failures = json_object();
    for (size_t i = 0; i < results->trial_count; i++) {
        const char *name = smx_method_name(results->trials[i].method),
                   *reason = results->trials[i].failure;
        if (!reason || json_object_get(failures, name))
            continue;
        add_caption(summary, json_object_size(failures) == 0, "", "%s first failed because: %s",
                    name, reason);
        set_field(summary, failures, name, create_json_string(reason));
    }
    set_root_field(summary, "first_failures", failures);
}

smx_status write_trials(const smx_design *design, const smx_experiment *results, const char *path,
                        smx_error *error)
{
    smx_output *output;
    TRY(smx_output_open(path, &output, error));
    fputs("labels,repeat,method,error,log_loss,brier,seconds,reason\n", smx_output_stream(output));
    for (size_t i = 0; i < results->trial_count; i++) {
        const smx_trial_result *trial = &results->trials[i];
        smx_put_text(output, FORMAT_BUDGET(design, trial->budget));
        smx_put_number(output, (double)trial->repeat + 1);
        smx_put_text(output, smx_method_name(trial->method));
        smx_put_number(output, trial->error);
        smx_put_number(output, trial->log_loss);
        smx_put_number(output, trial->brier);
        smx_put_number(output, round(trial->seconds * 1e6) / 1e6);
        smx_put_text(output, trial->failure ? trial->failure : "");
        smx_end_row(output);
    }
    return smx_output_close(output, SMX_OK, error);
}
