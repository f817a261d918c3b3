/* A JSON parser for files that are mostly numeric arrays. Jansson spends 0.6 µs and 40 bytes on
 * each number, so those arrays are first parsed into one buffer, and replaced by [offset,
 * length]. */
#ifndef SMX_IO_MODEL_JSON_H
#define SMX_IO_MODEL_JSON_H

#include "io/bytes/buffer.h"

#include <jansson.h>

typedef struct smx_json {
    json_t *root;
    smx_byte_buffer numbers;
} smx_json;

/* Parses the rest of `stream`. An error gives the line and column. Free `json` even on failure. */
smx_status smx_json_load(FILE *stream, smx_json *json, smx_error *error);

/* The number of elements that `array` has in the file, or 0 if it is not an array. */
size_t smx_json_get_length(const json_t *array);

/* The values of `list`, or NULL unless it is an array of exactly `count` numbers. */
const double *smx_json_get_numbers(const smx_json *json, const json_t *list, size_t count);

typedef struct smx_json_description {
    char text[80];
} smx_json_description;

/* Describes `value` for an error message, as in "missing", "1.5" or "an array of length 3". */
smx_json_description smx_json_describe(const json_t *value);

/* Fails with "PATH is DESCRIPTION; expected EXPECTED". `path` is a printf format for the remaining
 * arguments, and `expected` is a string literal. */
#define SMX_JSON_FAIL(error, value, expected, path, ...)                                           \
    SMX_FAIL(error, SMX_BAD_DATA, path " is %s; expected " expected,                               \
             __VA_ARGS__ __VA_OPT__(, ) smx_json_describe(value).text)

void smx_json_free(smx_json *json);

/* The caller must hold the lock of `out`. `step` is the stride of `values`. */
void smx_json_write(FILE *out, const json_t *value);
void smx_json_write_number(FILE *out, double value);
void smx_json_write_numbers(FILE *out, const double *values, size_t count, size_t step);

#endif
