#include "io/model/json.h"
#include "base/number.h"
#include "io/model/format.h"

#include <errno.h>
#include <semimix/output.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

constexpr size_t READ_BYTES = 1 << 16;

/* Reads `stream` into a NUL-terminated buffer. Fails at once unless it starts as a JSON object, as
 * it may be a large table passed by mistake. */
static smx_status read_text(FILE *stream, smx_byte_buffer *text, smx_error *error)
{
    do {
        if (text->size > (uint64_t)SMX_MAX_MODEL_GIBIBYTES << 30)
            return SMX_FAIL(error, SMX_BAD_DATA, "the model file exceeds the limit of %d GiB",
                            SMX_MAX_MODEL_GIBIBYTES);
        SMX_TRY(smx_buffer_reserve(text, READ_BYTES + 1, error));
        text->size += fread(smx_buffer_end(text), 1, READ_BYTES, stream);
        *(char *)smx_buffer_end(text) = '\0';
        if (ferror(stream))
            return SMX_FAIL(error, SMX_IO_ERROR, "%s", strerror(errno));
        const char *start = text->bytes;
        if (start[strspn(start, BYTE_ORDER_MARK " \t\r\n")] != '{')
            return SMX_FAIL(
                error, SMX_BAD_DATA,
                "line 1, column 1: not a model file; expected a JSON object, starting with {");
    } while (!feof(stream));
    return SMX_OK;
}

static const char *skip_space(const char *text)
{
    while (*text == ' ' || *text == '\n' || *text == '\r' || *text == '\t')
        text++;
    return text;
}

static const char *skip_string(const char *text, const char *end)
{
    for (text++; text < end && *text != '"'; text++)
        text += *text == '\\' && text + 1 < end;
    return text + (text < end);
}

/* If `*text` starts an array of only numbers, appends them to `numbers` and advances `*text`. */
static smx_status extract_number_array(const char **text, const char *end, smx_byte_buffer *numbers,
                                       smx_error *error)
{
    const size_t initial_size = numbers->size;
    const char *cursor = *text;
    do {
        if (numbers->capacity - numbers->size < sizeof(double))
            SMX_TRY(smx_buffer_reserve(numbers, sizeof(double), error));
        cursor = smx_scan_number(skip_space(cursor + 1), end, '.', smx_buffer_end(numbers));
        numbers->size += sizeof(double);
    } while (cursor && *(cursor = skip_space(cursor)) == ',');
    if (cursor && *cursor == ']')
        *text = cursor + 1;
    else
        numbers->size = initial_size;
    return SMX_OK;
}

static smx_status build_skeleton(const char *text, const char *end, smx_byte_buffer *skeleton,
                                 smx_byte_buffer *numbers, smx_error *error)
{
    while (text < end) {
        const char *const start = text;
        const size_t position = numbers->size / sizeof(double);
        if (*text == '[')
            SMX_TRY(extract_number_array(&text, end, numbers, error));
        if (text > start) {
            char reference[64];
            const int length = snprintf(reference, sizeof reference, "[%zu,%zu]", position,
                                        numbers->size / sizeof(double) - position);
            SMX_TRY(smx_buffer_append(skeleton, reference, (size_t)length, error));
        } else {
            text = *text == '"' ? skip_string(text, end) : skip_space(text + 1);
            SMX_TRY(smx_buffer_append(skeleton, start, (size_t)(text - start), error));
        }
    }
    return SMX_OK;
}

static smx_status parse_text(const char *text, const char *end, smx_byte_buffer *skeleton,
                             smx_json *json, smx_error *error)
{
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL;
    text += strspn(text, BYTE_ORDER_MARK);
    SMX_TRY(build_skeleton(text, end, skeleton, &json->numbers, error));
    json->root = json_loadb(skeleton->bytes, skeleton->size, flags, nullptr);
    if (json->root)
        return SMX_OK;

    /* Parse the original text again, as line and column numbers in the skeleton differ. */
    json_error_t json_error;
    json_decref(json_loadb(text, (size_t)(end - text), flags, &json_error));
    if (!*json_error.text)
        return SMX_OUT_OF_MEMORY(error, skeleton->size);
    return SMX_FAIL(error, SMX_BAD_DATA, "line %d, column %d: invalid JSON: %s", json_error.line,
                    json_error.column, SMX_PRINTABLE(json_error.text));
}

smx_status smx_json_load(FILE *stream, smx_json *json, smx_error *error)
{
    *json = (smx_json){};

    smx_byte_buffer text = {}, skeleton = {};
    smx_status status = read_text(stream, &text, error);

    if (status == SMX_OK)
        status = parse_text(text.bytes, smx_buffer_end(&text), &skeleton, json, error);
    free(skeleton.bytes);
    free(text.bytes);
    return status;
}

const double *smx_json_get_numbers(const smx_json *json, const json_t *list, size_t count)
{
    static const double empty[1];
    if (count == 0)
        return json_is_array(list) && json_array_size(list) == 0 ? empty : nullptr;
    const json_t *position = json_array_get(list, 0), *length = json_array_get(list, 1);
    const double first = json_number_value(position);
    const size_t stored_count = json->numbers.size / sizeof(double);
    if (json_array_size(list) != 2 || !json_is_number(position) ||
        json_number_value(length) != (double)count || first < 0 ||
        first + (double)count > (double)stored_count)
        return nullptr;
    return (const double *)json->numbers.bytes + (size_t)first;
}

/* Whether `array` is the [offset, length] that replaced a numeric array. */
static bool is_reference(const json_t *array)
{
    return json_array_size(array) == 2 && json_is_number(json_array_get(array, 0)) &&
           json_is_number(json_array_get(array, 1));
}

size_t smx_json_get_length(const json_t *array)
{
    return is_reference(array) ? (size_t)json_number_value(json_array_get(array, 1))
                               : json_array_size(array);
}

smx_json_description smx_json_describe(const json_t *value)
{
    smx_json_description description = {"missing"};
    if (json_is_array(value))
        snprintf(description.text, sizeof description.text, "an array of length %zu%s",
                 smx_json_get_length(value),
                 is_reference(value) || json_array_size(value) == 0 ? ""
                                                                    : " with non-numeric elements");
    else if (json_is_number(value))
        snprintf(description.text, sizeof description.text, "%g", json_number_value(value));
    else if (json_is_string(value))
        snprintf(description.text, sizeof description.text, "\"%.64s\"",
                 SMX_PRINTABLE(json_string_value(value)));
    else if (value)
        snprintf(description.text, sizeof description.text, "%s",
                 json_is_object(value) ? "an object"
                 : json_is_null(value) ? "null"
                                       : "a boolean");
    return description;
}

void smx_json_free(smx_json *json)
{
    json_decref(json->root);
    free(json->numbers.bytes);
}

void smx_json_write(FILE *out, const json_t *value)
{
    json_dumpf(value, out, JSON_ENCODE_ANY);
}

void smx_json_write_number(FILE *out, double value)
{
    char text[SMX_NUMBER_BUFFER_SIZE];
    fwrite_unlocked(text, 1, smx_format_number(value, text), out);
}

void smx_json_write_numbers(FILE *out, const double *values, size_t count, size_t step)
{
    char text[4096], *end = text;
    *end++ = '[';
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            end = mempcpy(end, ", ", 2);
        end += smx_format_number(values[i * step], end);
        if ((size_t)(end - text) + SMX_NUMBER_BUFFER_SIZE + 2 > sizeof text) {
            fwrite_unlocked(text, 1, (size_t)(end - text), out);
            end = text;
        }
    }
    *end++ = ']';
    fwrite_unlocked(text, 1, (size_t)(end - text), out);
}
