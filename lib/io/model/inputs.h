/* Reads and writes the keys of a model file that describe the encoding. */
#ifndef SMX_IO_MODEL_INPUTS_H
#define SMX_IO_MODEL_INPUTS_H

#include "data/outlier_cells.h"
#include "encode/encoding.h"
#include "io/model/json.h"

typedef struct smx_saved_inputs {
    smx_encoding *encoding;
    const char **names; /* these strings and the level names are owned by the JSON document */
    smx_levels *levels;
    smx_input_range *ranges; /* NULL if no input has a range */
} smx_saved_inputs;

/* Reads and validates "inputs", "multinomial" and "projection", ignoring keys that `version` of the
 * format does not define. */
smx_status smx_inputs_read(smx_pool *pool, const smx_json *json, int version,
                           smx_saved_inputs *saved, smx_error *error);

/* Fills the empty arrays `names` and `levels` with each input's name and array of level names. */
smx_status smx_inputs_list_names(const smx_model *model, json_t *names, json_t *levels,
                                 smx_error *error);

/* Writes "inputs", "multinomial" and "projection", each preceded by a comma. */
void smx_inputs_write(FILE *out, const smx_model *model, const json_t *names, const json_t *levels);

#endif
