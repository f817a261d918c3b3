/* Reads and writes the key "terms" of a model file, which replaces "inputs". */
#ifndef SMX_IO_MODEL_TERMS_H
#define SMX_IO_MODEL_TERMS_H

#include "io/model/json.h"

#include <semimix/model.h>

/* The strings in `terms` and `*input_name` are owned by the JSON document. */
smx_status smx_terms_read(smx_pool *pool, const smx_json *json, smx_terms *terms,
                          const char **input_name, smx_error *error);

/* Writes the key, preceded by a comma. `words` is the JSON array of any words. */
void smx_terms_write(FILE *out, const smx_terms *terms, const json_t *input_name,
                     const json_t *words);

#endif
