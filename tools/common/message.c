/* Error messages and notes. */
#include "common/command.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void format_error(smx_error *error, const char *format, ...)
{
    smx_error formatted = {};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
}

void print_note(const char *format, ...)
{
    char message[2 * sizeof(smx_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char escaped[4 * sizeof message];
    fprintf(stderr, "%s: %s\n", program_invocation_short_name,
            smx_printable(message, escaped, sizeof escaped));
}

/* The settings whose spelling is not "--" followed by the name of the field. */
static const struct {
    const char *name, *value, *spelling;
} irregular_settings[] = {
    {"clusters", nullptr, "-k"},     {"families", "auto", "--covariance auto"},
    {"labelled_only", "no", "semi"}, {"model_summary", nullptr, "'semimix show'"},
    {"output", nullptr, "-o"},
};

void spell_as_option(const char *name, const char *value, char *text, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(irregular_settings); i++) {
        const char *const listed_value = irregular_settings[i].value;
        if (strcmp(name, irregular_settings[i].name) == 0 &&
            (value && listed_value ? strcmp(value, listed_value) == 0 : value == listed_value)) {
            snprintf(text, size, "%s", irregular_settings[i].spelling);
            return;
        }
    }
    const bool is_enabled = value && strcmp(value, "yes") == 0;
    if (strcmp(name, "header") == 0) {
        snprintf(text, size, "--%sheader", is_enabled ? "" : "no-");
    } else if (strcmp(name, "fold_case") == 0) {
        snprintf(text, size, "--label-case %s", is_enabled ? "fold" : "keep");
    } else {
        /* A label may be empty or start with a dash, so "=" joins it to its option. */
        const char *const separator = strcmp(name, "unlabelled") == 0 ? "=" : " ";
        snprintf(text, size, "--%s%s%s", name, value ? separator : "",
                 !value   ? ""
                 : *value ? value
                          : "''");
        for (char *cursor = text;
             (cursor = strchr(cursor, '_')) && cursor < text + strlen("--") + strlen(name);)
            *cursor = '-';
    }
}

void print_messages(const smx_error *messages, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        smx_error message = messages[i];
        smx_error_spell(&message, spell_as_option);
        print_note("%s", message.message);
    }
}
