/* A summary, built once and written as text or as JSON. The text is a block of headed lines
 * followed by tables. Control characters in users' text are escaped.
 *
 * The arguments of a printf format also become JSON values. `keys` has one word for each
 * conversion: the value's key, "key[]" to append the value to an array, or "-" to skip it.
 * Conversions after the last word are skipped too. A number that is printed as a percentage is
 * stored as a fraction, and one that is not finite as null. */
#ifndef TOOLS_REPORT_SUMMARY_H
#define TOOLS_REPORT_SUMMARY_H

#include "report.h"

#include <jansson.h>
#include <stdarg.h>
#include <sys/param.h>

constexpr size_t TEXT_BUFFER_SIZE = 1024;

typedef struct text_buffer {
    FILE *stream;
    char *text;
    size_t size;
} text_buffer;

/* A failed allocation sets `out_of_memory` for summary_close to report, so callers check only the
 * pointers that they dereference. Jansson's functions accept NULL. */
typedef struct summary_builder {
    summary_output output;
    text_buffer lines, tables;
    json_t *root;
    bool out_of_memory;
} summary_builder;

void summary_open(summary_builder *summary, const summary_output *output);

/* Writes the summary to its stream and frees it. Writes nothing if an allocation failed. */
smx_status summary_close(summary_builder *summary, smx_error *error);

/* Returns `memory`, and records the failure if it is NULL. */
void *check_allocation(summary_builder *summary, void *memory);

/* For example: start_line(summary, "Data", "rows", "%zu %s", COUNTED(rows, "row", "rows")). */
[[gnu::format(printf, 4, 5)]] void start_line(summary_builder *summary, const char *heading,
                                              const char *keys, const char *format, ...);

/* Records the JSON values and, if `visible`, appends the text to the current line. */
[[gnu::format(printf, 4, 5)]] void append_text_if(summary_builder *summary, bool visible,
                                                  const char *keys, const char *format, ...);
#define append_text(summary, ...) append_text_if(summary, true, __VA_ARGS__)

/* Adds a line among the tables, after a blank line if `is_title`. */
[[gnu::format(printf, 4, 5)]] void add_caption(summary_builder *summary, bool is_title,
                                               const char *keys, const char *format, ...);

/* Formats printable text into `text`, and records the values in `object`. A key may be given to
 * %zu, %s and the conversions of a double, with any flags and a fixed precision. */
[[gnu::format(printf, 5, 0)]] void format_values(summary_builder *summary, json_t *object,
                                                 const char *keys,
                                                 char text[static TEXT_BUFFER_SIZE],
                                                 const char *format, va_list arguments);

/* These take ownership of `value`. */
void set_field(summary_builder *summary, json_t *object, const char *key, json_t *value);
void set_root_field(summary_builder *summary, const char *key, json_t *value);
void append_item(summary_builder *summary, json_t *array, json_t *value);
/* Uses the first word of `keys`. */
void record_value(summary_builder *summary, json_t *object, const char *keys, json_t *value);

json_t *create_json_number(double number);                /* null unless finite */
json_t *create_json_interval(double lower, double upper); /* null unless both are finite */
json_t *create_json_string(const char *text);

/* The name to show for one of the model's classes. */
const char *get_class_name(const summary_builder *summary, const smx_model *model, size_t index);

/* The front end's spelling of a setting, valid until the end of the enclosing block. */
const char *format_setting(const summary_builder *summary, const char *name, const char *value,
                           char text[static TEXT_BUFFER_SIZE]);
#define FORMAT_SETTING(summary, name, value)                                                       \
    format_setting(summary, name, value, (char[TEXT_BUFFER_SIZE]){})

/* The arguments of "%zu %s": "1 row" but "2 rows". */
#define COUNTED(count, singular, plural) (size_t)(count), (count) == 1 ? (singular) : (plural)

#endif
