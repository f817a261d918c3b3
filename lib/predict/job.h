/* The state that prediction and imputation share: a predictor, its workers and one call's job. */
#ifndef SMX_PREDICT_JOB_H
#define SMX_PREDICT_JOB_H

#include "base/threads.h"
#include "encode/encoder.h"
#include "predict/ensemble.h"
#include "predict/screening.h"

#include <semimix/predict.h>

typedef struct smx_prediction_worker {
    smx_estep estep;
    size_t first_failed_row; /* the first row with a non-finite density, or SIZE_MAX */

    size_t first_row; /* of the current chunk */
    const double *x;  /* the cells of that chunk */
    size_t x_stride;

    /* Allocated only if the model has input ranges. */
    double *screened; /* a copy of the chunk, with NaN for codes and outliers */
    double *log_penalties;

    smx_ensemble_workspace ensemble_workspace; /* only with a classifier */

    /* Allocated only if the model has an encoding. */
    smx_encoder encoder;
    double *encoded;
    double *variances; /* of the imputed cells of `encoded` */
    double *log_factors;
} smx_prediction_worker;

struct smx_predictor {
    smx_pool pool;
    smx_density density;
    smx_ensemble ensemble;
    size_t thread_count;
    size_t chunk_rows;
    smx_prediction_worker *workers;
    smx_thread_pool thread_pool;

    size_t input_count;
    smx_cell_screen screen;
    const smx_terms *terms;
    smx_logit logit;
    const double *weights; /* of the model, which the logit replaces */
    const smx_encoding *encoding;
    const smx_input **skewed; /* per feature: its input if that is skewed, otherwise NULL */
};

typedef struct smx_prediction_job smx_prediction_job;
typedef void smx_tile_reader(const smx_prediction_job *job, const smx_prediction_worker *worker,
                             size_t first_row);

struct smx_prediction_job {
    smx_predictor *predictor;
    const gsl_matrix *x;
    const int *labels;
    smx_row_filter filter;
    void (*process)(const smx_prediction_job *job, smx_prediction_worker *worker,
                    const smx_batch *rows);
    smx_tile_reader *read;
    const smx_predictions *out;
    gsl_matrix *sd;
    const smx_sparse *documents; /* the weighted rows that the cells of `x` index */

    /* If `floats` is set, `x` gives only the shape, and each thread converts its chunk to doubles
     * in `converted`. */
    const gsl_matrix_float *floats;
    double *converted;
};

/* Encodes and scores `count` rows of the worker's chunk, and calls job->read on each tile. */
void smx_score_rows(const smx_prediction_job *job, smx_prediction_worker *worker, size_t first_row,
                    size_t count);

/* Calls job->process on each chunk of job->x, in parallel. */
smx_status smx_run_prediction_job(smx_prediction_job *job, smx_error *error);

#endif
