#include "io/model/format.h"
#include "io/bytes/limits.h"
#include "io/model/json.h"

#include <semimix/output.h>

const smx_fit_key smx_fit_keys[] = {
    {"rows", SMX_KEY_COUNT, offsetof(smx_fit_record, rows)},
    {"labelled_rows", SMX_KEY_COUNT, offsetof(smx_fit_record, labelled_rows)},
    {"log_likelihood", SMX_KEY_NUMBER, offsetof(smx_fit_record, log_likelihood)},
    {"parameters", SMX_KEY_COUNT, offsetof(smx_fit_record, parameters)},
    {"bic", SMX_KEY_NUMBER, offsetof(smx_fit_record, bic)},
    {"iterations", SMX_KEY_COUNT, offsetof(smx_fit_record, iterations)},
    {"converged", SMX_KEY_FLAG, offsetof(smx_fit_record, converged)},
    {"unlabelled_weight", SMX_KEY_NUMBER, offsetof(smx_fit_record, unlabelled_weight)},
    {"pooling", SMX_KEY_NUMBER, offsetof(smx_fit_record, pooling)},
    {"decorrelation", SMX_KEY_NUMBER, offsetof(smx_fit_record, decorrelation)},
    {"evidence", SMX_KEY_NUMBER, offsetof(smx_fit_record, evidence)},
    {},
};

smx_status smx_check_model_size(size_t feature_count, size_t class_count, size_t component_count,
                                smx_family family, smx_error *error)
{
    if (feature_count > SMX_MAX_COLUMNS || class_count > SMX_MAX_CLASSES)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the model has %zu features and %zu classes; the limits of a model file "
                        "are %zu and %zu",
                        feature_count, class_count, SMX_MAX_COLUMNS, SMX_MAX_CLASSES);
    const size_t vector_count = 1 + (smx_family_is_diagonal(family) ? 1 : feature_count);
    const size_t number_count =
        smx_multiply_sizes(component_count, smx_multiply_sizes(vector_count, feature_count));
    if (number_count > SMX_MAX_MODEL_NUMBERS)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the means and covariances have %zu numbers; the limit of a model file is "
                        "%zu, so use a diagonal covariance family",
                        number_count, SMX_MAX_MODEL_NUMBERS);
    return SMX_OK;
}

static smx_status fill_index(const json_t *names, const char *key, json_t *index, smx_error *error)
{
    if (json_array_size(names) == 0)
        return SMX_JSON_FAIL(error, names, "a non-empty array of strings", "%s", key);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name)
            return SMX_JSON_FAIL(error, json_array_get(names, i), "a string", "%s[%zu]", key, i);
        if (json_object_get(index, name))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "%s[%zu] repeats the name '%s'; expected distinct names", key, i,
                            SMX_PRINTABLE(name));
        if (json_object_set_new(index, name, json_integer((json_int_t)i)) != 0)
            return SMX_OUT_OF_MEMORY(error, sizeof(json_t));
    }
    return SMX_OK;
}

smx_status smx_index_names(const json_t *names, const char *key, json_t **index, smx_error *error)
{
    json_t *object = json_object();
    const smx_status status = fill_index(names, key, object, error);
    if (index)
        *index = object;
    else
        json_decref(object);
    return status;
}

smx_status smx_list_names(json_t *list, const char *const *names, size_t count, const char *key,
                          smx_error *error)
{
    if (!list)
        return SMX_OUT_OF_MEMORY(error, sizeof(json_t));
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, json_string(names[i])) != 0)
            return SMX_FAIL(error, SMX_BAD_DATA, "%s[%zu] is '%s'; expected valid UTF-8", key, i,
                            SMX_PRINTABLE(names[i]));
    return count > 0 ? smx_index_names(list, key, nullptr, error) : SMX_OK;
}

smx_status smx_prefix_model_path(const char *path, smx_status status, smx_error *error)
{
    if (status == SMX_OK || !error)
        return status;
    const smx_error cause = *error;
    return SMX_FAIL(error, status, "%s: %s", SMX_PRINTABLE(path), cause.message);
}
