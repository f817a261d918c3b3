/* train, cluster and semi: read, fit, write. */
#include "common/fit.h"
#include "common/interrupt.h"
#include "common/paths.h"
#include "common/predictions.h"
#include "report/report.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The path for an interrupted fit's model, or NULL unless -o names a regular file. */
static const char *format_partial_path(const fit_request *request, char path[static PATH_MAX])
{
    struct stat file;
    if (!request->model_path || is_standard_output(request->model_path) ||
        (stat(request->model_path, &file) == 0 && !S_ISREG(file.st_mode)))
        return nullptr;
    return snprintf(path, PATH_MAX, "%s.partial", request->model_path) < PATH_MAX ? path : nullptr;
}

static bool uses_standard_output(const fit_request *request)
{
    return is_standard_output(request->model_path) || is_standard_output(request->trace_path) ||
           is_standard_output(request->predictions_path) || is_standard_output(request->table_path);
}

/* Validates the output paths before the fit, so that a bad path does not waste it. */
static smx_status check_outputs(const fit_request *request, smx_error *error)
{
    char partial[PATH_MAX];
    const char *const outputs[] = {request->model_path,      request->predictions_path,
                                   request->trace_path,      request->table_path,
                                   request->checkpoint_path, format_partial_path(request, partial)};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const bool is_snapshot = i >= 4; /* a fit may replace the snapshot that it resumes from */
        TRY(check_no_overwrite(outputs[i], request->input_paths, request->input_count, error));
        TRY(check_no_overwrite(outputs[i], &request->read_options.labels_from, 1, error));
        TRY(check_no_overwrite(outputs[i], &request->init_path, !is_snapshot, error));
        TRY(check_json_output(request->json, outputs[i], error));
        TRY(check_writable(outputs[i], error));
        for (size_t j = 0; j < i; j++)
            if (is_same_output(outputs[i], outputs[j]))
                return FAIL(error, SMX_BAD_ARGUMENT, "two outputs would go to '%s'", outputs[i]);
    }
    if (is_standard_output(request->checkpoint_path))
        return FAIL(error, SMX_BAD_ARGUMENT,
                    "--checkpoint '%s' is standard output; expected the name of a file",
                    request->checkpoint_path);
    return SMX_OK;
}

static smx_status load_initial_model(const fit_request *request, smx_model **initial_model,
                                     smx_error *error)
{
    if (!request->init_path)
        return SMX_OK;
    TRY(smx_model_load(request->init_path, initial_model, error));
    const smx_range requested = request->options.clusters;
    const smx_model *model = *initial_model;
    const size_t cluster_count = model->classes - (model->noise_weight > 0);
    const bool is_search_snapshot =
        model->fit.rows && !model->fit.iterations; /* the search restarts */
    if (requested.most && !is_search_snapshot &&
        (cluster_count < requested.least || cluster_count > requested.most))
        return FAIL(error, SMX_BAD_ARGUMENT, "--init %s has %zu clusters, but -k allows %zu to %zu",
                    request->init_path, cluster_count, requested.least, requested.most);
    return SMX_OK;
}

/* Adds the input's name, and options that may help, to the library's message. */
static smx_status add_error_context(const fit_request *request, smx_status status, smx_error *error)
{
    const char *remedy = "";
    if (status == SMX_DEGENERATE && request->options.plain)
        remedy = "; try without --plain, or a simpler --covariance";
    if (status == SMX_NO_MEMORY && !strchr(error->message, ';')) /* ';' introduces a remedy */
        remedy = "; try --covariance diag, or fewer --columns";
    const char *name = get_input_name(request->input_paths[0]);
    smx_error_spell(error, spell_as_option);
    return FAIL(error, status, "%s%s: %s%s", name, request->input_count > 1 ? " and others" : "",
                error->message, remedy);
}

static smx_status fit_table(const fit_request *request, fit_result *result, smx_error *error)
{
    smx_data data = result->table->data;
    smx_source source;
    if (request->mode != MODE_CLUSTER && data.classes == 0 && !request->init_path) {
        format_error(error, "no row has a label; check --label, or use 'semimix cluster'");
        return add_error_context(request, SMX_BAD_DATA, error);
    }
    if (request->mode == MODE_CLUSTER) {
        data.labels = nullptr;
        data.classes = 0;
        data.class_names = nullptr;
        if (data.source) {
            source = *data.source;
            source.has_labels = false;
            data.source = &source;
        }
    }
    const smx_status status = fit_with_progress(request, &data, result, error);
    return status == SMX_OK ? status : add_error_context(request, status, error);
}

static smx_status save_partial_model(const fit_request *request, smx_model *model, smx_error *error)
{
    char buffer[PATH_MAX];
    const char *partial = format_partial_path(request, buffer);
    if (!model)
        return FAIL(error, SMX_CANCELLED, "interrupted before there was a model to save");
    if (!partial && !request->checkpoint_path)
        return FAIL(error, SMX_CANCELLED, "interrupted; with -o, the model so far would be saved");
    model->fit.converged = false;
    if (partial)
        TRY(smx_model_save(model, partial, error));
    if (request->checkpoint_path)
        TRY(smx_model_save(model, request->checkpoint_path, error));
    return FAIL(error, SMX_CANCELLED, "interrupted; to resume, add --init %s",
                partial ? partial : request->checkpoint_path);
}

static smx_status write_candidates(const fit_request *request, const fit_result *result,
                                   smx_error *error)
{
    const smx_report *report = result->report;
    const bool has_deviance = !has_numeric_items(result->model);
    const bool is_tested = request->options.lrt_replicates > 0;
    smx_output *output;
    TRY(smx_output_open(request->table_path, &output, error));
    fprintf(smx_output_stream(output),
            "family,components,parameters,log_likelihood,bic,icl,aic,reason,entropy,sabic,"
            "smallest_class,replications%s%s\n",
            has_deviance ? ",g_squared" : "", is_tested ? ",lrt,lrt_p" : "");
    for (size_t i = 0; i < report->candidate_count; i++) {
        const smx_candidate *candidate = &report->candidates[i];
        smx_put_text(output, get_family_name(result->model, candidate->family));
        smx_put_number(output, (double)candidate->components);
        smx_put_number(output, (double)candidate->parameters);
        smx_put_number(output, candidate->failure ? NAN : candidate->log_likelihood);
        for (size_t c = 0; c < COUNT_OF(candidate->criteria); c++)
            smx_put_number(output, candidate->failure ? NAN : candidate->criteria[c]);
        smx_put_text(output, candidate->failure ? candidate->failure : "");
        smx_put_number(output, candidate->failure ? NAN : candidate->entropy);
        smx_put_number(output, candidate->failure ? NAN : candidate->sabic);
        smx_put_number(output, candidate->smallest_class);
        smx_put_number(output, candidate->starts > 0 ? (double)candidate->replications : NAN);
        if (has_deviance)
            smx_put_number(output, candidate->failure ? NAN : candidate->g_squared);
        if (is_tested) {
            smx_put_number(output, candidate->lrt);
            smx_put_number(output, candidate->lrt_p);
        }
        smx_end_row(output);
    }
    return smx_output_close(output, SMX_OK, error);
}

/* The model is written first, as it is the most expensive output to recompute. */
static smx_status write_files(const fit_request *request, const fit_result *result,
                              smx_error *error)
{
    if (request->model_path)
        TRY(smx_model_save(result->model, request->model_path, error));
    if (request->checkpoint_path)
        TRY(smx_model_save(result->model, request->checkpoint_path, error));
    return request->table_path ? write_candidates(request, result, error) : SMX_OK;
}

static smx_status predict_rows(const fit_request *request, const fit_result *result,
                               smx_error *error)
{
    smx_output *output = nullptr;
    smx_status status =
        is_first_process() ? open_csv(request->predictions_path, &output, error) : SMX_OK;
    status = smx_group_agree(process_group, status, error);
    if (status == SMX_OK)
        status = write_predictions(result->model, result->table, request->options.threads, output,
                                   error);
    return smx_group_agree(process_group, smx_output_close(output, status, error), error);
}

static smx_status print_summary(const fit_request *request, fit_result *result, smx_error *error)
{
    if (request->resample_count)
        TRY(bootstrap_with_progress(request, result, error));
    const smx_data *data = &result->table->data;
    const smx_data *outcomes = result->outcomes ? &result->outcomes->data : nullptr;
    if (request->needs_standard_errors)
        TRY(smx_infer_parameters(result->model, data, &request->options, &result->inference,
                                 error));
    if (outcomes)
        TRY(smx_compare_outcomes(result->model, data, outcomes, &result->comparison, error));
    const completed_fit fit = {.data = data,
                               .options = &request->options,
                               .model = result->model,
                               .report = result->report,
                               .is_clustering = request->mode == MODE_CLUSTER,
                               .table = result->table,
                               .bootstrap = result->bootstrap,
                               .inference = result->inference,
                               .comparison = result->comparison,
                               .outcomes = outcomes,
                               .init_name = request->init_path,
                               .is_unsaved = !request->model_path && !request->predictions_path};
    FILE *const stream = uses_standard_output(request) ? stderr : stdout;
    return write_fit_summary(&fit, SUMMARY_OUTPUT(stream, request->json), error);
}

static smx_status run_fit(fit_request *request, smx_model **initial_model, fit_result *result,
                          smx_error *error)
{
    const bool is_writer = is_first_process();
    TRY(smx_group_agree(process_group, is_writer ? check_outputs(request, error) : SMX_OK, error));
    TRY(smx_group_agree(process_group, load_initial_model(request, initial_model, error), error));
    request->options.init = request->read_options.model = *initial_model;
    TRY(load_fit_tables(request, result, error));

    smx_status status = fit_table(request, result, error);
    if (status == SMX_OK)
        status = try_free_text(request, result, error);
    const bool interrupted = status == SMX_CANCELLED;
    if (is_writer && interrupted)
        status = save_partial_model(request, result->model, error);
    else if (is_writer && status == SMX_OK)
        status = write_files(request, result, error);
    /* This is also a barrier: no rank exits before rank 0 has written the files. */
    status = smx_group_agree(process_group, smx_output_close(result->trace, status, error), error);
    if (interrupted) {
        print_note("%s", error->message);
        /* A barrier, as mpirun kills every rank once one has exited. */
        (void)smx_group_agree(process_group, SMX_OK, nullptr);
        reraise_interrupt();
    }
    TRY(status);

    if (!result->model->fit.converged && request->options.tolerance != 0)
        print_note("the fit had not converged when it reached --max-iter %zu",
                   request->options.max_iterations);
    if (request->predictions_path)
        TRY(predict_rows(request, result, error));
    return request->quiet && !request->json ? SMX_OK : print_summary(request, result, error);
}

smx_status run_fit_command(const fit_command *command, int argc, char **argv, smx_error *error)
{
    fit_request request = parse_fit_request(command, argc, argv);
    smx_model *initial_model = nullptr;
    fit_result result = {};
    const smx_status status = run_fit(&request, &initial_model, &result, error);

    smx_bootstrap_free(result.bootstrap);
    smx_inference_free(result.inference);
    smx_inference_free(result.comparison);
    smx_table_free(result.outcomes);
    free(result.is_covariate);
    smx_report_free(result.report);
    smx_model_free(result.model);
    smx_table_free(result.table);
    smx_model_free(initial_model);
    return status;
}
