/* Imputation: the components' conditional distributions, mixed by their responsibilities. */
#include "encode/decode.h"
#include "predict/job.h"

#include <math.h>
#include <string.h>

/* Imputes one cell by the mean and variance of the mixture of conditional distributions. */
static void read_missing_cell(const smx_prediction_job *job, const smx_prediction_worker *worker,
                              size_t first_row, size_t i, size_t cell)
{
    const smx_estep *estep = &worker->estep;
    const smx_tile *tile = &estep->tile;
    const size_t j = estep->missing.features[estep->missing.rows[i].first_cell + cell];
    const smx_input *skewed = job->predictor->skewed ? job->predictor->skewed[j] : nullptr;
    const double centre = estep->density->gaussians.centre[j];
    double weight = 0, mean = 0, variance = 0;
    for (size_t a = 0; a < tile->active_count; a++) {
        const double responsibility = tile->scores[tile->active[a] * SMX_TILE_ROWS + i];
        double term_mean, term_variance;
        if (!(responsibility > 0))
            continue;
        smx_missing_cell(&estep->missing, i, cell, tile->active[a], &term_mean, &term_variance);
        if (skewed) {
            term_mean += centre;
            smx_invert_moments(skewed, &term_mean, &term_variance);
        }
        const double offset = term_mean - mean,
                     fraction = responsibility / (weight += responsibility);
        mean += fraction * offset;
        variance += responsibility * (term_variance + (1 - fraction) * offset * offset);
    }
    mean += skewed ? 0 : centre;
    const size_t row = estep->row_indices[i];
    if (worker->encoded) {
        worker->encoded[row * estep->block.stride + j] = mean;
        worker->variances[row * estep->block.stride + j] = variance;
        return;
    }
    job->x->data[(first_row + row) * job->x->tda + j] = mean;
    if (job->sd)
        job->sd->data[(first_row + row) * job->sd->tda + j] = sqrt(variance);
}

/* Overwrites row i's indicators with its posterior level probabilities. The tile keeps a copy. */
static void read_levels(const smx_prediction_worker *worker, size_t i)
{
    const smx_estep *estep = &worker->estep;
    const smx_density *density = estep->density;
    const smx_tile *tile = &estep->tile;
    double *probabilities =
        worker->encoded + estep->row_indices[i] * estep->block.stride + tile->features;
    for (size_t l = 0; l < density->level_count; l++) {
        const double *log_probabilities =
            density->log_level_probabilities + l * smx_padded(density->term_count);
        probabilities[l] = 0;
        for (size_t a = 0; a < tile->active_count; a++)
            probabilities[l] += tile->scores[tile->active[a] * SMX_TILE_ROWS + i] *
                                exp(log_probabilities[tile->active[a]]);
    }
}

static bool has_missing_input(const smx_prediction_job *job, size_t row)
{
    return isnan(smx_sum(job->x->data + row * job->x->tda, job->x->size2));
}

static void read_missing_cells(const smx_prediction_job *job, const smx_prediction_worker *worker,
                               size_t first_row)
{
    const smx_estep *estep = &worker->estep;
    for (size_t i = 0; estep->incomplete && i < estep->tile.count; i++)
        for (size_t cell = 0; cell < estep->missing.rows[i].missing; cell++)
            read_missing_cell(job, worker, first_row, i, cell);
    for (size_t i = 0; worker->encoded && estep->density->level_count > 0 && i < estep->tile.count;
         i++)
        if (has_missing_input(job, first_row + estep->row_indices[i]))
            read_levels(worker, i);
}

/* Imputes SMX_ENCODER_ROWS rows at a time, as the encoder retains imputed columns for only that
 * many. */
static void impute_inputs(const smx_prediction_job *job, smx_prediction_worker *worker,
                          size_t first_row, size_t end)
{
    const size_t width = smx_encoded_width(job->predictor->encoding);
    for (; first_row < end; first_row += SMX_ENCODER_ROWS) {
        const size_t count = smx_min(end - first_row, SMX_ENCODER_ROWS);
        smx_score_rows(job, worker, first_row, count);
        for (size_t i = 0; i < count; i++)
            smx_fill_inputs(&worker->encoder, i, worker->encoded + i * width,
                            worker->variances + i * width,
                            job->x->data + (first_row + i) * job->x->tda,
                            job->sd ? job->sd->data + (first_row + i) * job->sd->tda : nullptr);
    }
}

/* The NaNs of worker->screened mark the imputed cells, which are then clamped. */
static void impute_chunk(const smx_prediction_job *job, smx_prediction_worker *worker,
                         const smx_batch *rows)
{
    const smx_cell_screen *screen = &job->predictor->screen;
    const size_t first_row = worker->first_row, d = job->x->size2;
    double *x = job->x->data + first_row * rows->stride;
    if (screen->ranges)
        smx_screen_cells(screen, rows, worker->screened, worker->log_penalties);
    for (size_t i = 0; screen->ranges && i < rows->count; i++)
        memcpy(x + i * rows->stride, worker->screened + i * d, d * sizeof *x);
    if (worker->encoded)
        impute_inputs(job, worker, first_row, first_row + rows->count);
    else
        smx_score_rows(job, worker, first_row, rows->count);
    for (size_t i = 0; screen->ranges && i < rows->count; i++)
        for (size_t j = 0; j < d; j++)
            if (isnan(worker->screened[i * d + j]))
                smx_clamp_moments(&screen->ranges[j], &x[i * rows->stride + j],
                                  job->sd ? &job->sd->data[(first_row + i) * job->sd->tda + j]
                                          : &(double){0});
}

smx_status smx_impute(smx_predictor *predictor, gsl_matrix *x, const int *labels, gsl_matrix *sd,
                      smx_error *error)
{
    SMX_REQUIRE(error, predictor && x);
    SMX_TRY(smx_check_shape("sd", sd, x->size1, x->size2, error));
    for (size_t i = 0; labels && i < x->size1; i++)
        if (labels[i] != SMX_UNLABELLED && (size_t)labels[i] >= predictor->density.class_count)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "row %zu has label %d; expected a class index below %zu", i + 1,
                            labels[i], predictor->density.class_count);
    if (sd)
        gsl_matrix_set_zero(sd);
    const smx_row_filter filter =
        predictor->density.level_count > 0 ? SMX_ALL_ROWS : SMX_INCOMPLETE_ROWS;
    return smx_run_prediction_job(&(smx_prediction_job){predictor, x, labels, filter, impute_chunk,
                                                        read_missing_cells, .sd = sd},
                                  error);
}
