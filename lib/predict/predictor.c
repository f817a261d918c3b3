/* Prediction, computed from the responsibilities of an E-step. */
#include "predict/predictor.h"

#include "model/logit.h"
#include "model/terms.h"
#include "predict/job.h"
#include "predict/posteriors.h"

#include <math.h>
#include <semimix/classes.h>

/* A chunk has several tiles, or one if the model has at least MIN_WIDE_INPUTS inputs. */
constexpr size_t CHUNK_TILES = 4;
constexpr size_t MIN_WIDE_INPUTS = 64;

static void prepare_encoding(smx_predictor *instance, const smx_encoding *source)
{
    smx_pool *pool = &instance->pool;
    const size_t width = smx_encoded_width(source);
    const smx_encoding *encoding = instance->encoding = smx_encoding_clone(pool, source);
    instance->skewed = SMX_ALLOCATE(pool, const smx_input *, width);
    for (size_t j = 0; j < source->input_count && !pool->failed_bytes; j++) {
        const smx_input *input = &encoding->inputs[j];
        if (input->kind == SMX_INPUT_SKEWED && input->column >= encoding->projection.columns)
            instance->skewed[smx_get_coordinate(encoding, input->column)] = input;
    }
    for (size_t t = 0; t < instance->thread_count && !pool->failed_bytes; t++) {
        smx_prediction_worker *worker = &instance->workers[t];
        smx_encoder_create(pool, encoding, &worker->encoder);
        worker->encoded =
            SMX_ALLOCATE(pool, double, smx_multiply_sizes(instance->chunk_rows, width));
        worker->variances = SMX_ALLOCATE(pool, double, smx_multiply_sizes(SMX_ENCODER_ROWS, width));
        worker->log_factors = SMX_ALLOCATE(pool, double, instance->chunk_rows);
    }
}

static void prepare_screen(smx_predictor *instance, const smx_input_range *ranges)
{
    smx_pool *pool = &instance->pool;
    smx_cell_screen_create(pool, ranges, instance->input_count, &instance->screen);
    for (size_t t = 0; ranges && t < instance->thread_count && !pool->failed_bytes; t++) {
        instance->workers[t].screened = SMX_ALLOCATE(
            pool, double, smx_multiply_sizes(instance->chunk_rows, instance->input_count));
        instance->workers[t].log_penalties = SMX_ALLOCATE(pool, double, instance->chunk_rows);
    }
}

static void prepare_logit(smx_predictor *instance, const smx_model *model)
{
    smx_pool *pool = &instance->pool;
    instance->logit = smx_logit_clone(pool, &model->logit, model->classes);
    instance->weights = smx_pool_copy(pool, model->weights, model->components, sizeof(double));
    for (size_t t = 0; t < instance->thread_count && !pool->failed_bytes; t++)
        instance->workers[t].estep.log_prior_ratios =
            SMX_ALLOCATE(pool, double, instance->chunk_rows * model->classes);
}

static smx_status prepare_predictor(smx_predictor *instance, const smx_model *model,
                                    const double *class_shares, bool has_missing, smx_error *error)
{
    instance->input_count =
        model->encoding || model->terms ? model->inputs : smx_mixture_width(model);
    instance->terms = model->terms ? smx_terms_clone(&instance->pool, model->terms) : nullptr;
    instance->chunk_rows =
        SMX_TILE_ROWS * (instance->input_count < MIN_WIDE_INPUTS ? CHUNK_TILES : 1);
    smx_density_create(&instance->pool, model, has_missing || model->input_ranges,
                       &instance->density);
    instance->workers =
        SMX_ALLOCATE(&instance->pool, smx_prediction_worker, instance->thread_count);
    for (size_t t = 0; t < instance->thread_count && !instance->pool.failed_bytes; t++)
        smx_estep_create(&instance->pool, &instance->density,
                         &(smx_mask){.class_count = model->classes}, instance->chunk_rows, false,
                         &instance->workers[t].estep);
    prepare_screen(instance, model->input_ranges);
    if (model->encoding)
        prepare_encoding(instance, model->encoding);
    if (model->logit.term_count > 0)
        prepare_logit(instance, model);
    smx_model reweighted = *model;
    reweighted.weights =
        smx_pool_copy(&instance->pool, model->weights, model->components, sizeof(double));
    if (model->classifier.members > 0)
        reweighted.classifier.shares = smx_pool_copy(&instance->pool, model->classifier.shares,
                                                     model->classes, sizeof(double));
    SMX_TRY(SMX_POOL_STATUS(&instance->pool, error));
    if (class_shares)
        SMX_TRY(smx_model_set_shares(&reweighted, class_shares, error));
    if (!smx_density_set(&instance->density, &reweighted, nullptr, instance->thread_count))
        return SMX_FAIL(error, SMX_DEGENERATE, "one of the %zu covariances of `model` is singular",
                        model->components);
    SMX_TRY(smx_ensemble_prepare(&instance->pool, &reweighted, &instance->density,
                                 instance->thread_count, &instance->ensemble, error));
    for (size_t t = 0; t < instance->thread_count && instance->ensemble.member_count > 0; t++)
        smx_ensemble_workspace_create(&instance->pool, &instance->ensemble, &instance->density,
                                      &instance->workers[t].ensemble_workspace);
    return SMX_POOL_STATUS(&instance->pool, error);
}

smx_status smx_predictor_create(const smx_model *model, const double *class_shares,
                                bool has_missing, size_t threads, smx_predictor **predictor,
                                smx_error *error)
{
    *predictor = nullptr;
    smx_pool pool = {};
    smx_predictor *instance = SMX_ALLOCATE(&pool, smx_predictor, 1);
    SMX_TRY(SMX_POOL_STATUS(&pool, error));
    *instance = (smx_predictor){.pool = pool, .thread_count = smx_resolve_thread_count(threads)};
    const smx_status status = prepare_predictor(instance, model, class_shares, has_missing, error);
    if (status == SMX_OK)
        *predictor = instance;
    else
        smx_predictor_free(instance);
    return status;
}

smx_status smx_predictor_alloc(const smx_model *model, const double *class_shares, size_t threads,
                               smx_predictor **predictor, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, predictor);
    SMX_REQUIRE(error, model);
    SMX_TRY(smx_model_check(model, error));
    return smx_predictor_create(model, class_shares, true, threads, predictor, error);
}

void smx_predictor_free(smx_predictor *predictor)
{
    if (predictor) {
        smx_thread_pool_free(&predictor->thread_pool);
        smx_pool_free(&predictor->pool);
    }
}

static void read_classes(const smx_prediction_job *job, const smx_prediction_worker *worker,
                         size_t first_row)
{
    const smx_estep *estep = &worker->estep;
    const smx_ensemble *ensemble = &job->predictor->ensemble;
    const smx_predictions *out = job->out;
    if (ensemble->member_count > 0)
        smx_ensemble_add_tile(ensemble, &worker->ensemble_workspace, estep);
    else
        smx_write_tile_classes(out, estep, first_row);
    for (size_t i = 0; out->log_densities && i < estep->tile.count; i++)
        out->log_densities[first_row + estep->row_indices[i]] =
            estep->tile.log_densities[i] +
            (worker->log_factors ? worker->log_factors[estep->row_indices[i]] : 0);
}

void smx_score_rows(const smx_prediction_job *job, smx_prediction_worker *worker, size_t first_row,
                    size_t count)
{
    smx_estep *estep = &worker->estep;
    smx_batch block = {.count = count,
                       .x = worker->x + (first_row - worker->first_row) * worker->x_stride,
                       .stride = worker->x_stride,
                       .labels = job->labels ? job->labels + first_row : nullptr,
                       .documents = job->documents};
    if (estep->log_prior_ratios)
        smx_compute_log_prior_ratios(&job->predictor->logit, job->predictor->weights,
                                     estep->density->class_count, &block, estep->log_prior_ratios);
    if (worker->encoded) {
        block.stride = smx_encoded_width(job->predictor->encoding);
        smx_encoder_run(&worker->encoder, block.x, worker->x_stride, count, worker->encoded,
                        block.stride, worker->log_factors);
        block.x = worker->encoded;
        for (size_t i = 0; i < count; i++)
            if (!isfinite(worker->log_factors[i]))
                worker->first_failed_row = smx_min(worker->first_failed_row, first_row + i);
    }
    if (job->out && worker->ensemble_workspace.log_ratios)
        smx_ensemble_begin_rows(&job->predictor->ensemble, &worker->ensemble_workspace, &block);
    smx_estep_begin(estep, &block, job->filter, 1);
    while (smx_estep_next(estep)) {
        for (size_t i = 0; !isfinite(estep->sums.log_density) && i < estep->tile.count; i++)
            if (!isfinite(estep->tile.log_densities[i]))
                worker->first_failed_row =
                    smx_min(worker->first_failed_row, first_row + estep->row_indices[i]);
        job->read(job, worker, first_row);
    }
}

/* Classifies one tile at a time, which bounds the workspace when there are many classes. */
static void classify_rows(const smx_prediction_job *job, smx_prediction_worker *worker,
                          size_t first_row, size_t end)
{
    const smx_ensemble *ensemble = &job->predictor->ensemble;
    for (; first_row < end; first_row += SMX_TILE_ROWS) {
        const size_t count = smx_min(end - first_row, SMX_TILE_ROWS);
        smx_score_rows(job, worker, first_row, count);
        smx_ensemble_finish_rows(ensemble, &worker->ensemble_workspace, count);
        smx_write_classes(job->out, worker->ensemble_workspace.log_ratios, ensemble->class_count,
                          first_row, count);
    }
}

static void predict_chunk(const smx_prediction_job *job, smx_prediction_worker *worker,
                          const smx_batch *rows)
{
    const size_t first_row = worker->first_row;
    const bool is_screened = smx_has_screened_cells(&job->predictor->screen, rows);
    if (is_screened) {
        smx_screen_cells(&job->predictor->screen, rows, worker->screened, worker->log_penalties);
        worker->x = worker->screened;
        worker->x_stride = job->x->size2;
    }
    if (worker->ensemble_workspace.log_ratios)
        classify_rows(job, worker, first_row, first_row + rows->count);
    else
        smx_score_rows(job, worker, first_row, rows->count);
    if (is_screened && job->out->log_densities)
        smx_add_scaled(job->out->log_densities + first_row, worker->log_penalties, 1, rows->count);
}

static void run_chunk(void *context, size_t chunk, size_t thread)
{
    const smx_prediction_job *job = context;
    smx_prediction_worker *worker = &job->predictor->workers[thread];
    const size_t chunk_rows = job->predictor->chunk_rows;
    const size_t first_row = chunk * chunk_rows,
                 count = smx_min(job->x->size1 - first_row, chunk_rows);
    worker->first_row = first_row;
    worker->x_stride = job->x->tda;
    if (job->floats) {
        double *const converted = job->converted + thread * chunk_rows * job->x->tda;
        smx_copy_rows(&(smx_data){.x_float = job->floats}, first_row, count, converted);
        worker->x = converted;
    } else {
        worker->x = job->x->data + first_row * job->x->tda;
    }
    const smx_batch rows = {.count = count, .x = worker->x, .stride = worker->x_stride};
    job->process(job, worker, &rows);
}

static size_t count_chunks(const smx_predictor *predictor, size_t row_count)
{
    return (row_count + predictor->chunk_rows - 1) / predictor->chunk_rows;
}

smx_status smx_run_prediction_job(smx_prediction_job *job, smx_error *error)
{
    smx_predictor *predictor = job->predictor;
    const size_t row_count = job->x->size1;
    if (!predictor->terms != !job->documents)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "a model of text or sparse rows cannot impute, and predicts only with "
                        "smx_predict_sparse");
    SMX_TRY(smx_check_shape("x", job->x, row_count, predictor->input_count, error));
    if (job->out)
        SMX_TRY(smx_check_shape("posteriors", job->out->posteriors, row_count,
                                predictor->density.class_count, error));
    size_t failed_row = SIZE_MAX;
    for (size_t t = 0; t < predictor->thread_count; t++)
        predictor->workers[t].first_failed_row = failed_row;
    smx_thread_pool_enter(&predictor->thread_pool);
    smx_parallel_for(count_chunks(predictor, row_count), predictor->thread_count, run_chunk,
                     nullptr, job);
    smx_thread_pool_leave(&predictor->thread_pool);
    for (size_t t = 0; t < predictor->thread_count; t++)
        failed_row = smx_min(failed_row, predictor->workers[t].first_failed_row);
    if (failed_row >= row_count)
        return SMX_OK;
    if (job->floats)
        smx_copy_rows(&(smx_data){.x_float = job->floats}, failed_row, 1, job->converted);
    return smx_report_extreme_cell(job->floats ? job->converted
                                               : job->x->data + failed_row * job->x->tda,
                                   job->x->size2, failed_row, error);
}

smx_status smx_predict(smx_predictor *predictor, const gsl_matrix *x, const smx_predictions *out,
                       smx_error *error)
{
    SMX_REQUIRE(error, predictor && x && out);
    return smx_run_prediction_job(&(smx_prediction_job){predictor, x, nullptr, SMX_ALL_ROWS,
                                                        predict_chunk, read_classes, .out = out},
                                  error);
}

smx_status smx_predict_float(smx_predictor *predictor, const gsl_matrix_float *x,
                             const smx_predictions *out, smx_error *error)
{
    SMX_REQUIRE(error, predictor && x && out);
    const gsl_matrix shape = {.size1 = x->size1, .size2 = x->size2, .tda = x->size2};
    const size_t thread_count = smx_min(predictor->thread_count, count_chunks(predictor, x->size1));
    const size_t buffer_rows = thread_count > 1 ? thread_count * predictor->chunk_rows
                                                : smx_min(x->size1, predictor->chunk_rows);
    smx_pool pool = {};
    smx_prediction_job job = {
        predictor,
        &shape,
        nullptr,
        SMX_ALL_ROWS,
        predict_chunk,
        read_classes,
        out,
        .floats = x,
        .converted =
            SMX_ALLOCATE(&pool, double, smx_multiply_sizes(buffer_rows, predictor->input_count))};
    SMX_TRY(SMX_POOL_STATUS(&pool, error));
    const smx_status status = smx_run_prediction_job(&job, error);
    smx_pool_free(&pool);
    return status;
}

smx_status smx_predict_sparse(smx_predictor *predictor, const smx_sparse *sparse,
                              const gsl_matrix *x, const smx_predictions *out, smx_error *error)
{
    if (!sparse)
        return smx_predict(predictor, x, out, error);
    SMX_REQUIRE(error, predictor && predictor->terms && out && (!x || x->size2 == 1));
    const smx_document_list list = {sparse, x ? x->size1 : sparse->row_count, x ? x->data : nullptr,
                                    x ? x->tda : 0};
    SMX_TRY(smx_check_documents(&list, error));
    smx_pool pool = {};
    smx_weighted_documents weighted;
    smx_status status = smx_weight_documents(&pool, predictor->terms, &list, &weighted, error);
    if (status == SMX_OK)
        status = smx_run_prediction_job(
            &(smx_prediction_job){predictor, &weighted.indices, nullptr, SMX_ALL_ROWS,
                                  predict_chunk, read_classes, out, .documents = &weighted.sparse},
            error);
    smx_pool_free(&pool);
    return status;
}

smx_status smx_predict_data(smx_predictor *predictor, const smx_data *data,
                            const smx_predictions *out, smx_error *error)
{
    return data->x_float ? smx_predict_float(predictor, data->x_float, out, error)
                         : smx_predict_sparse(predictor, data->sparse, data->x, out, error);
}
