#ifndef SMX_PREDICT_PREDICTOR_H
#define SMX_PREDICT_PREDICTOR_H

#include <semimix/data.h>
#include <semimix/predict.h>

/* As smx_predictor_alloc, without validating `model`. Unless `has_missing` is set, the rows to
 * predict must have no missing cell. */
smx_status smx_predictor_create(const smx_model *model, const double *class_shares,
                                bool has_missing, size_t threads, smx_predictor **predictor,
                                smx_error *error);

/* smx_predict for data->x or data->x_float; `data` must not have a source. */
smx_status smx_predict_data(smx_predictor *predictor, const smx_data *data,
                            const smx_predictions *out, smx_error *error);

#endif
