#include "summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void *check_allocation(summary_builder *summary, void *memory)
{
    summary->out_of_memory |= !memory;
    return memory;
}

static void open_buffer(summary_builder *summary, text_buffer *buffer)
{
    buffer->stream = check_allocation(summary, open_memstream(&buffer->text, &buffer->size));
}

static void close_buffer(summary_builder *summary, text_buffer *buffer)
{
    if (buffer->stream) {
        summary->out_of_memory |= ferror(buffer->stream) != 0;
        summary->out_of_memory |= fclose(buffer->stream) != 0;
    }
    check_allocation(summary, buffer->text);
}

void summary_open(summary_builder *summary, const summary_output *output)
{
    *summary = (summary_builder){.output = *output};
    open_buffer(summary, &summary->lines);
    open_buffer(summary, &summary->tables);
    summary->root = check_allocation(summary, json_object());
}

static void write_summary(summary_builder *summary)
{
    FILE *const stream = summary->output.stream;
    if (summary->output.json) {
        const size_t flags = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);
        char *text = check_allocation(summary, json_dumps(summary->root, flags));
        if (text)
            fprintf(stream, "%s\n", text);
        free(text);
    } else if (summary->lines.size) {
        fprintf(stream, "%s\n%s", summary->lines.text, summary->tables.text);
    } else { /* without the blank line above the first table */
        fputs(summary->tables.text + (summary->tables.size > 0), stream);
    }
}

smx_status summary_close(summary_builder *summary, smx_error *error)
{
    close_buffer(summary, &summary->lines);
    close_buffer(summary, &summary->tables);
    if (!summary->out_of_memory)
        write_summary(summary);
    free(summary->lines.text);
    free(summary->tables.text);
    json_decref(summary->root);
    if (summary->out_of_memory && error)
        *error = (smx_error){.message = "out of memory while building the summary"};
    return summary->out_of_memory ? SMX_NO_MEMORY : SMX_OK;
}

void set_field(summary_builder *summary, json_t *object, const char *key, json_t *value)
{
    summary->out_of_memory |= json_object_set_new(object, key, value) != 0;
}

void set_root_field(summary_builder *summary, const char *key, json_t *value)
{
    set_field(summary, summary->root, key, value);
}

void append_item(summary_builder *summary, json_t *array, json_t *value)
{
    summary->out_of_memory |= json_array_append_new(array, value) != 0;
}

json_t *create_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *create_json_interval(double lower, double upper)
{
    return isfinite(lower) && isfinite(upper) ? json_pack("[ff]", lower, upper) : json_null();
}

/* A truncated message may end in an incomplete UTF-8 sequence, which Jansson rejects. */
json_t *create_json_string(const char *text)
{
    json_t *value = json_string(text);
    return value ? value : json_string(SMX_PRINTABLE(text));
}

void record_value(summary_builder *summary, json_t *object, const char *keys, json_t *value)
{
    const size_t length = strcspn(keys, " ");
    const bool is_array = keys[length - 1] == ']';
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)(length - (is_array ? strlen("[]") : 0)), keys);
    if (is_array && !json_object_get(object, key))
        set_field(summary, object, key, json_array());
    if (is_array)
        append_item(summary, json_object_get(object, key), value);
    else if (strcmp(key, "-") != 0)
        set_field(summary, object, key, value);
    else
        json_decref(value);
}

static void record_values(summary_builder *summary, json_t *object, const char *keys,
                          const char *format, va_list arguments)
{
    while (*keys && (format = strchr(format, '%'))) {
        format += 1 + strspn(format + 1, "+-#.0123456789z");
        const char conversion = *format++;
        if (conversion == '%')
            continue;
        const double scale = strncmp(format, "%%", 2) == 0 ? 100 : 1;
        json_t *value = conversion == 'u'   ? json_integer((json_int_t)va_arg(arguments, size_t))
                        : conversion == 's' ? create_json_string(va_arg(arguments, const char *))
                                            : create_json_number(va_arg(arguments, double) / scale);
        const size_t length = strcspn(keys, " ");
        record_value(summary, object, keys, value);
        keys += length + (keys[length] == ' ');
    }
}

void format_values(summary_builder *summary, json_t *object, const char *keys,
                   char text[static TEXT_BUFFER_SIZE], const char *format, va_list arguments)
{
    char raw[TEXT_BUFFER_SIZE];
    va_list copy;
    va_copy(copy, arguments);
    vsnprintf(raw, sizeof raw, format, copy);
    va_end(copy);
    smx_printable(raw, text, TEXT_BUFFER_SIZE);
    record_values(summary, object, keys, format, arguments);
}

const char *get_class_name(const summary_builder *summary, const smx_model *model, size_t index)
{
    const char *const *names = summary->output.class_names;
    return names ? names[index] : model->class_names[index];
}

const char *format_setting(const summary_builder *summary, const char *name, const char *value,
                           char text[static TEXT_BUFFER_SIZE])
{
    summary->output.spell(name, value, text, TEXT_BUFFER_SIZE);
    return text;
}

void start_line(summary_builder *summary, const char *heading, const char *keys, const char *format,
                ...)
{
    char text[TEXT_BUFFER_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_values(summary, summary->root, keys, text, format, arguments);
    va_end(arguments);
    FILE *const stream = summary->lines.stream;
    if (stream)
        fprintf(stream, "%s%-10s %s", ftell(stream) > 0 ? "\n" : "", heading, text);
}

void append_text_if(summary_builder *summary, bool visible, const char *keys, const char *format,
                    ...)
{
    char text[TEXT_BUFFER_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_values(summary, summary->root, keys, text, format, arguments);
    va_end(arguments);
    if (visible && summary->lines.stream)
        fputs(text, summary->lines.stream);
}

void add_caption(summary_builder *summary, bool is_title, const char *keys, const char *format, ...)
{
    char text[TEXT_BUFFER_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_values(summary, summary->root, keys, text, format, arguments);
    va_end(arguments);
    if (summary->tables.stream)
        fprintf(summary->tables.stream, "%s%s\n", is_title ? "\n" : "", text);
}
