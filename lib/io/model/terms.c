#include "io/model/terms.h"

#include <math.h>

static smx_status read_words(smx_pool *pool, const json_t *list, smx_terms *terms, smx_error *error)
{
    const char **words = SMX_ALLOCATE(pool, const char *, terms->count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t t = 0; t < terms->count; t++) {
        words[t] = json_string_value(json_array_get(list, t));
        if (!words[t])
            return SMX_JSON_FAIL(error, json_array_get(list, t), "a string", "terms.words[%zu]", t);
    }
    terms->words = words;
    return SMX_OK;
}

static smx_status read_keys(smx_pool *pool, const double *numbers, smx_terms *terms,
                            smx_error *error)
{
    size_t *keys = SMX_ALLOCATE(pool, size_t, terms->count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t t = 0; t < terms->count; t++) {
        if (!(numbers[t] >= 0 && numbers[t] < 2.0 * SMX_MAX_SPARSE_COLUMNS) ||
            numbers[t] != floor(numbers[t]))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "terms.keys[%zu] is %g; expected an integer from 0 to below %d", t,
                            numbers[t], 2 * SMX_MAX_SPARSE_COLUMNS);
        keys[t] = (size_t)numbers[t];
    }
    terms->keys = keys;
    return SMX_OK;
}

smx_status smx_terms_read(smx_pool *pool, const smx_json *json, smx_terms *terms,
                          const char **input_name, smx_error *error)
{
    const json_t *object = json_object_get(json->root, "terms");
    const json_t *words = json_object_get(object, "words"),
                 *list = words ? words : json_object_get(object, "keys"),
                 *weights = json_object_get(object, "weights");
    *input_name = json_string_value(json_object_get(object, "input"));
    *terms = (smx_terms){.count = smx_json_get_length(list),
                         .norm = json_number_value(json_object_get(object, "norm"))};
    terms->weights = smx_json_get_numbers(json, weights, terms->count);
    const double *keys = smx_json_get_numbers(json, list, terms->count);
    if (!*input_name)
        return SMX_JSON_FAIL(error, json_object_get(object, "input"), "a string", "terms.input");
    if (terms->count == 0 || (!words && !keys))
        return SMX_JSON_FAIL(error, list, "a non-empty array", "terms.words or terms.keys");
    if (weights && !terms->weights)
        return SMX_JSON_FAIL(error, weights, "a number for each term", "terms.weights");
    return words ? read_words(pool, words, terms, error) : read_keys(pool, keys, terms, error);
}

void smx_terms_write(FILE *out, const smx_terms *terms, const json_t *input_name,
                     const json_t *words)
{
    fputs(",\n  \"terms\": {\n    \"input\": ", out);
    smx_json_write(out, input_name);
    if (terms->words) {
        fputs(",\n    \"words\": ", out);
        smx_json_write(out, words);
    } else {
        for (size_t t = 0; t < terms->count; t++)
            fprintf(out, "%s%zu", t ? ", " : ",\n    \"keys\": [", terms->keys[t]);
        fputc(']', out);
    }
    if (terms->weights) {
        fputs(",\n    \"norm\": ", out);
        smx_json_write_number(out, terms->norm);
        fputs(",\n    \"weights\": ", out);
        smx_json_write_numbers(out, terms->weights, terms->count, 1);
    }
    fputs("\n  }", out);
}
