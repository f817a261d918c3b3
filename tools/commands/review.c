/* semimix review */
#include "common/apply.h"
#include "common/paths.h"
#include "common/stream.h"
#include "report/text_table.h"

constexpr int KEY_KEEP = 0x400;
constexpr size_t DEFAULT_ROW_LIMIT = 10;

typedef struct review_context {
    model_job job;
    size_t limit;
    const char *output_path;
    bool json;
    smx_review *result;
} review_context;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    review_context *command = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &command->job;
        state->child_inputs[1] = &command->json;
        return 0;
    }
    if (key == 'n')
        command->limit = parse_count(state, "-n", text, 1, SIZE_MAX);
    else if (key == KEY_KEEP)
        command->job.read_options.keep = text;
    else if (key == 'o')
        command->output_path = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    (const struct argp_option[]){
        {"rows", 'n', "N", 0, "List up to N rows of each kind (default: 10)", 0},
        {"keep", KEY_KEEP, "LIST", 0, "Show these columns of DATA beside each row", 0},
        {"output", 'o', "FILE", 0, "Write the lists as CSV instead; - is standard output", 0},
        {},
    },
    parse_option,
    "MODEL DATA [--label COL]",
    "List the unlabelled rows most worth labelling next, and the labels that the model disputes.\v"
    "The first are a varied batch of rows that are uncertain or far from any label. The second are "
    "the rows that the model would put in another class, least plausible label first.\n\n"
    "Example:\n  semimix review wine.json wine-partial.csv --label class",
    .children =
        (const struct argp_child[]){
            {.argp = &model_job_argp}, {.argp = &json_argp}, {.argp = &csv_argp}, {0}},
};

static size_t get_line_number(const review_context *command, const smx_finding *finding)
{
    const char *path;
    return smx_table_line(command->job.table, finding->row, &path);
}

static void add_kept_cells(text_table *table, const smx_table *data, size_t row)
{
    json_t *cells = json_object();
    for (size_t i = 0; i < data->kept_count; i++) {
        table_add_cell(table, "", "%s", smx_table_kept(data, row, i));
        set_field(table->summary, cells, data->kept_names[i],
                  create_json_string(smx_table_kept(data, row, i)));
    }
    table_set_field(table, "kept", cells);
}

static void report_list(summary_builder *summary, const review_context *command, bool disputed)
{
    const smx_findings *list = disputed ? &command->result->disputed : &command->result->uncertain;
    text_table table = {.summary = summary};
    const smx_table *data = command->job.table;
    table_add_cells(&table, "line");
    for (size_t i = 0; i < data->kept_count; i++)
        table_add_cell(&table, "", "%s", data->kept_names[i]);
    table_add_cells(&table, disputed ? "predicted|probability|label|probability"
                                     : "predicted|probability|runner-up|probability");
    table_end_header(&table);
    for (const smx_finding *finding = list->rows; finding < list->rows + list->count; finding++) {
        table_add_cell(&table, "line", "%zu", get_line_number(command, finding));
        add_kept_cells(&table, data, finding->row);
        table_add_cell(&table, "predicted", "%s",
                       command->job.class_map->names[finding->predicted]);
        table_add_percent(&table, "probability", finding->predicted_probability);
        table_add_cell(&table, "other", "%s", command->job.class_map->names[finding->other]);
        table_add_percent(&table, "other_probability", finding->other_probability);
    }
    table_close(&table, disputed ? "check" : "label");
}

static smx_status print_lists(const review_context *command, smx_error *error)
{
    const smx_review *result = command->result;
    const size_t unlabelled_count = result->uncertain.total,
                 labelled_count = command->job.table->rows - unlabelled_count;
    summary_builder summary;
    summary_open(&summary, SUMMARY_OUTPUT(stdout, command->json));
    append_text_if(&summary, false, "unlabelled_rows labelled_rows disputed_rows", "%zu %zu %zu",
                   unlabelled_count, labelled_count, result->disputed.total);
    if (unlabelled_count)
        add_caption(&summary, true, "", "Label next: %zu of %zu unlabelled %s",
                    result->uncertain.count, COUNTED(unlabelled_count, "row", "rows"));
    report_list(&summary, command, false);
    if (labelled_count)
        add_caption(&summary, true, "", "Check again: the model disputes %zu of %zu %s",
                    result->disputed.total, COUNTED(labelled_count, "label", "labels"));
    report_list(&summary, command, true);
    return summary_close(&summary, error);
}

static void put_list(const review_context *command, const smx_findings *list, const char *action,
                     smx_output *output)
{
    for (const smx_finding *finding = list->rows; finding < list->rows + list->count; finding++) {
        put_kept_cells(output, command->job.table, finding->row);
        smx_put_text(output, action);
        smx_put_number(output, (double)get_line_number(command, finding));
        smx_put_text(output, command->job.class_map->names[finding->predicted]);
        smx_put_number(output, finding->predicted_probability);
        smx_put_text(output, command->job.class_map->names[finding->other]);
        smx_put_number(output, finding->other_probability);
        smx_end_row(output);
    }
}

static smx_status write_lists(const review_context *command, smx_error *error)
{
    smx_output *output;
    TRY(open_csv(command->output_path, &output, error));
    const smx_status status =
        put_csv_header(output, command->job.table,
                       "action,line,predicted,probability,other,other_probability", error);
    put_list(command, &command->result->uncertain, "label", output);
    put_list(command, &command->result->disputed, "check", output);
    return smx_output_close(output, status, error);
}

static smx_status review_rows(review_context *command, smx_error *error)
{
    model_job *job = &command->job;
    TRY(check_no_overwrite(command->output_path, job->paths, COUNT_OF(job->paths), error));
    TRY(check_no_overwrite(command->output_path, &job->read_options.labels_from, 1, error));
    TRY(check_json_output(command->json, command->output_path, error));
    TRY(load_model_job(job, error));
    if (job->model->classes < 2)
        return FAIL(error, SMX_BAD_DATA, "%s has 1 class; review needs at least 2", job->paths[0]);
    if (smx_model_has_clusters(job->model) && job->table->data.classes)
        return FAIL(
            error, SMX_BAD_DATA,
            "%s has clusters, which cannot be compared with labels; omit --label, or fit the "
            "model with 'semimix semi'",
            job->paths[0]);
    TRY(check_labels(job, error));

    TRY(smx_review_rows(job->model, &job->table->data, command->limit, &job->analysis_options,
                        &command->result, error));
    if (command->output_path)
        TRY(write_lists(command, error));
    return command->output_path && !command->json ? SMX_OK : print_lists(command, error);
}

smx_status review_main(int argc, char **argv, smx_error *error)
{
    review_context command = {.limit = DEFAULT_ROW_LIMIT};
    parse_arguments(&argp, argc, argv, &command);
    const smx_status status = review_rows(&command, error);
    smx_review_free(command.result);
    free_model_job(&command.job);
    return status;
}
