/* The "logit" key of a model file. */
#ifndef SMX_IO_MODEL_LOGIT_H
#define SMX_IO_MODEL_LOGIT_H

#include "io/model/json.h"
#include "model/logit.h"

/* Both do nothing for a model without covariates. smx_model_check validates what was read. */
void smx_logit_write(FILE *out, const smx_model *model);
smx_status smx_logit_read(smx_pool *pool, const smx_json *json, smx_model *model, smx_error *error);

#endif
