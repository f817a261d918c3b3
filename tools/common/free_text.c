/* A model has either words or other features. If a table has both, cross-validation decides. */
#include "common/fit.h"
#include "common/input.h"

#include <string.h>
#include <sys/stat.h>

/* The table is read again, and the second fit must write no file. */
static bool can_fit_again(const fit_request *request)
{
    struct stat file;
    const char *const labels_path = request->read_options.labels_from;
    for (size_t i = 0; i < request->input_count + (labels_path != nullptr); i++) {
        const char *const path = i < request->input_count ? request->input_paths[i] : labels_path;
        if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
            return false;
    }
    return !process_group && !request->trace_path && !request->checkpoint_path;
}

/* Only an interruption is an error, as the first fit stands whatever becomes of this one. */
static smx_status fit_free_text(const fit_request *request, const char *list, fit_result *candidate,
                                smx_error *error)
{
    smx_read_options options = request->read_options;
    options.text = list;
    smx_status status = smx_table_load(request->input_paths, request->input_count, &options,
                                       &candidate->table, error);
    if (status == SMX_OK)
        status = fit_with_progress(request, &candidate->table->data, candidate, error);
    return status == SMX_CANCELLED ? status : SMX_OK;
}

smx_status try_free_text(const fit_request *request, fit_result *result, smx_error *error)
{
    const char *const list = result->table->free_text;
    const smx_fit_record first = result->model->fit;
    if (!list)
        return SMX_OK;
    fit_result candidate = {};
    const smx_status status = first.error_interval[1] > 0 && can_fit_again(request)
                                  ? fit_free_text(request, list, &candidate, error)
                                  : SMX_OK;
    const smx_fit_record *second = candidate.report ? &candidate.model->fit : nullptr;
    if (status == SMX_OK && second && second->error_interval[1] > 0 &&
        second->error < first.error_interval[0]) {
        print_note("the free text in '%s' is fitted instead of the other columns, as its "
                   "cross-validated error is %.1f%% against %.1f%%",
                   list, 100 * second->error, 100 * first.error);
        const fit_result replaced = *result;
        result->table = candidate.table;
        result->model = candidate.model;
        result->report = candidate.report;
        candidate = replaced;
    } else if (status == SMX_OK) {
        print_free_text_note(result->table);
    }
    smx_report_free(candidate.report);
    smx_model_free(candidate.model);
    smx_table_free(candidate.table);
    return status;
}
