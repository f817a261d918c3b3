/* Predictions as CSV, for predict and for --predictions. */
#ifndef TOOLS_PREDICTIONS_H
#define TOOLS_PREDICTIONS_H

#include "common/command.h"

/* The predictions for one block of rows. A zeroed block is safe to free. */
typedef struct prediction_block {
    const smx_model *model;
    smx_predictor *predictor;
    smx_predictions results;
    gsl_matrix posteriors;
    bool writes_posteriors; /* false at first */
} prediction_block;

smx_status init_prediction_block(const smx_model *model, size_t max_rows, bool with_posteriors,
                                 size_t threads, prediction_block *block, smx_error *error);
smx_status predict_block(prediction_block *block, const smx_sparse *sparse, const gsl_matrix *x,
                         smx_error *error);
void free_prediction_block(prediction_block *block);

smx_status put_prediction_header(smx_output *output, const prediction_block *block,
                                 smx_error *error);

/* An smx_row_writer whose context is the block. */
void put_prediction(smx_output *output, size_t row, const void *context);

/* Writes what `semimix predict` would for the rows of `table`, which has the model's features. It
 * is collective over the table's group, in which only rank 0 has an `output`. */
smx_status write_predictions(const smx_model *model, const smx_table *table, size_t threads,
                             smx_output *output, smx_error *error);

#endif
