/* Definitions common to the model file's reader and writer. */
#ifndef SMX_IO_MODEL_FORMAT_H
#define SMX_IO_MODEL_FORMAT_H

#include "base/memory.h"

#include <jansson.h>
#include <semimix/model.h>

#define SMX_MODEL_FORMAT "semimix-model"

/* JSON cannot represent infinity, so "fit" holds this string instead. */
#define SMX_MODEL_INFINITY "Infinity"

constexpr int SMX_MODEL_VERSION = 3;                /* the only one written */
constexpr size_t SMX_MAX_MODEL_NUMBERS = 150000000; /* in means and covariances */
constexpr int SMX_MAX_MODEL_GIBIBYTES = 8;

typedef struct smx_fit_key {
    const char *name;
    enum {
        SMX_KEY_COUNT,
        SMX_KEY_NUMBER,
        SMX_KEY_FLAG
    } type;
    size_t offset; /* in smx_fit_record */
} smx_fit_key;

/* The keys of "fit", terminated by an entry whose name is NULL. */
extern const smx_fit_key smx_fit_keys[];

/* Fails if a model exceeds the format's limits, so that every saved model can be loaded. */
smx_status smx_check_model_size(size_t feature_count, size_t class_count, size_t component_count,
                                smx_family family, smx_error *error);

/* Fails unless `names`, the value of `key`, is an array of distinct strings. Unless `index` is
 * NULL, it receives an object that maps each name to its index; the caller releases it even on
 * failure. */
smx_status smx_index_names(const json_t *names, const char *key, json_t **index, smx_error *error);

/* Appends `names` to the empty array `list`, and fails unless they are distinct and valid UTF-8. */
smx_status smx_list_names(json_t *list, const char *const *names, size_t count, const char *key,
                          smx_error *error);

/* Prefixes the error message with `path` if `status` is a failure, and returns `status`. */
smx_status smx_prefix_model_path(const char *path, smx_status status, smx_error *error);

#endif
