#include "io/sniff/arff.h"

#include "io/bytes/limits.h"

#include <stdlib.h>

typedef struct attribute {
    const char *name;
    const char *default_value;
    smx_column_type type;
    bool is_nominal;
} attribute;

char smx_arff_peek(smx_record *rest)
{
    while (rest->start < rest->end && (*rest->start == ' ' || *rest->start == '\t'))
        rest->start++;
    if (rest->start < rest->end && *rest->start == '%')
        rest->start = rest->end;
    return (char)(rest->start < rest->end ? *rest->start : '\0');
}

bool smx_arff_read_token(smx_record *rest, const char *delimiters, smx_span *text)
{
    const char quote = smx_arff_peek(rest);
    char *const start = rest->start, *position = start, *destination = start;
    if (quote != '\'' && quote != '"') {
        while (position < rest->end && *position != '%' && !strchr(delimiters, *position))
            position++;
        *text = smx_trim((smx_span){start, (size_t)(position - start)});
        rest->start = position;
        return true;
    }
    for (position++; position < rest->end && *position != quote; position++) {
        const bool is_escaped = *position == '\\' && position + 1 < rest->end;
        position += is_escaped;
        *destination++ = (char)(!is_escaped        ? *position
                                : *position == 'n' ? '\n'
                                : *position == 't' ? '\t'
                                : *position == 'r' ? '\r'
                                                   : *position);
    }
    *text = (smx_span){start, (size_t)(destination - start)};
    rest->start = position + (position < rest->end);
    return position < rest->end;
}

/* Keywords are unquoted, so reading one does not modify the line. */
static smx_span read_keyword(smx_record *line)
{
    smx_span word = {"", 0};
    if (smx_arff_peek(line) == '@')
        smx_arff_read_token(line, " \t'\"", &word);
    return word;
}

bool smx_is_arff(smx_cursor cursor)
{
    static const char *const keywords[] = {"@relation", "@attribute", nullptr};
    for (smx_record line; smx_read_record(&cursor, SMX_PLAIN_LINES, &line);)
        if (smx_arff_peek(&line))
            return smx_is_any_word(read_keyword(&line), keywords);
    return false;
}

static smx_status read_attribute(smx_record line, const char *file, smx_pool *pool,
                                 attribute *result, smx_error *error)
{
    static const char *const numeric_types[] = {"numeric", "real", "integer", nullptr};
    smx_span name, type = {"", 0}, default_value = {"", 0};
    bool is_closed = smx_arff_read_token(&line, " \t{", &name);
    const bool is_nominal = smx_arff_peek(&line) == '{';
    line.start += is_nominal;
    is_closed &= smx_arff_read_token(&line, is_nominal ? ",}" : " \t[(",
                                     is_nominal ? &default_value : &type);
    if (!smx_is_utf8(name))
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA,
            "%s: line %zu: the name '%s' is not UTF-8; give the file's " SMX_SETTING(
                "encoding") ", such as CP1252",
            file, line.line, SMX_ESCAPE_SPAN(name));
    if (is_closed && smx_is_any_word(type, numeric_types))
        *result = (attribute){.type = SMX_NUMBERS, .default_value = "0"};
    else if (is_closed && (is_nominal || smx_is_word(type, "string") || smx_is_word(type, "date")))
        *result = (attribute){.type = smx_is_word(type, "date") ? SMX_DATES : SMX_TEXT,
                              .default_value = smx_copy_span(pool, default_value)};
    else
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s: line %zu: the attribute '%s' has the type '%s'; expected numeric, "
                        "string, date or a list in {}; quote a name that has spaces",
                        file, line.line, SMX_ESCAPE_SPAN(name), SMX_ESCAPE_SPAN(type));
    result->is_nominal = is_nominal;
    result->name = smx_normalise(pool, name, false);
    return SMX_POOL_STATUS(pool, error);
}

/* Unknown keywords, such as KEEL's @inputs, are ignored. */
static smx_status read_attributes(smx_window *window, smx_pool *pool, smx_byte_buffer *attributes,
                                  smx_error *error)
{
    const char *const name = window->stream.name;
    for (;;) {
        smx_record line;
        SMX_TRY(smx_window_read_record(window, SMX_PLAIN_LINES, &line, error));
        if (!line.start)
            return SMX_FAIL(error, SMX_BAD_DATA, "%s ends before its @data line; download it again",
                            name);
        const smx_span keyword = read_keyword(&line);
        if (smx_arff_peek(&line) && (keyword.length == 0 || smx_is_word(keyword, "@data")))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "%s: line %zu is neither a declaration nor a comment; put @data on a "
                            "line of its own above the rows",
                            name, line.line);
        if (smx_is_word(keyword, "@data"))
            return attributes->size > 0 ? SMX_OK
                                        : SMX_FAIL(error, SMX_BAD_DATA,
                                                   "%s has no @attribute line above @data", name);
        if (!smx_is_word(keyword, "@attribute"))
            continue;
        attribute result;
        if (attributes->size == SMX_MAX_COLUMNS * sizeof result)
            return SMX_FAIL(error, SMX_BAD_DATA, "%s has more columns than the limit of %zu", name,
                            SMX_MAX_COLUMNS);
        SMX_TRY(read_attribute(line, name, pool, &result, error));
        SMX_TRY(smx_buffer_append(attributes, &result, sizeof result, error));
    }
}

smx_status smx_read_arff_header(smx_window *window, smx_pool *pool, smx_schema *schema,
                                smx_error *error)
{
    smx_byte_buffer list = {};
    smx_status status = read_attributes(window, pool, &list, error);
    const attribute *attributes = list.bytes;
    const size_t count = list.size / sizeof *attributes;
    *schema = (smx_schema){.format = SMX_ARFF,
                           .separator = SMX_PLAIN_LINES,
                           .decimal = '.',
                           .column_count = count,
                           .types = SMX_ALLOCATE(pool, smx_column_type, count),
                           .is_declared = SMX_ALLOCATE(pool, bool, count),
                           .header_cells = SMX_ALLOCATE(pool, const char *, count),
                           .defaults = SMX_ALLOCATE(pool, const char *, count)};
    if (status == SMX_OK)
        status = SMX_POOL_STATUS(pool, error);
    for (size_t j = 0; status == SMX_OK && j < count; j++) {
        schema->header_cells[j] = attributes[j].name;
        schema->types[j] = attributes[j].type;
        schema->is_declared[j] = attributes[j].is_nominal;
        schema->defaults[j] = attributes[j].default_value;
    }
    free(list.bytes);
    return status;
}
