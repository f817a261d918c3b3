#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

constexpr size_t MAX_SETTINGS = sizeof(smx_error){}.settings / sizeof *(smx_error){}.settings;

/* Formats into a temporary, because `arguments` may point into `error->message`. */
__attribute__((format(printf, 2, 0))) static void
format_message(smx_error *error, const char *format, va_list arguments)
{
    smx_error formatted = {};
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    *error = formatted;
}

void smx_format_error(smx_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_message(error, format, arguments);
    va_end(arguments);
}

void smx_format_error_with_settings(smx_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_message(error, format, arguments);
    va_end(arguments);

    size_t marker_count = 0;
    for (char *marker = error->message; (marker = strchr(marker, *SMX_SETTING("")));
         marker_count++) {
        *marker = '`';
        const size_t i = marker_count / 2, offset = (size_t)(marker - error->message);
        if (i < MAX_SETTINGS && marker_count % 2 == 0)
            error->settings[i].start = (uint16_t)offset;
        else if (i < MAX_SETTINGS)
            error->settings[i].length = (uint16_t)(offset + 1 - error->settings[i].start);
    }
}

void smx_error_spell(smx_error *error, smx_setting_speller *spell)
{
    if (!error || !spell)
        return;
    smx_error source = *error;
    const size_t length = strlen(source.message);
    size_t copied_length = 0;
    *error = (smx_error){};
    for (size_t i = 0; i < MAX_SETTINGS && source.settings[i].length >= 2; i++) {
        const size_t start = source.settings[i].start, end = start + source.settings[i].length;
        /* The offsets are stale if the caller overwrote the message. */
        if (start < copied_length || end > length || source.message[start] != '`' ||
            source.message[end - 1] != '`')
            break;
        source.message[start] = source.message[end - 1] = '\0';
        char *const name = source.message + start + 1, *value = strchr(name, '=');
        if (value)
            *value++ = '\0';
        char text[sizeof error->message] = "";
        spell(name, value, text, sizeof text);
        smx_format_error(error, "%s%s%s", error->message, source.message + copied_length, text);
        copied_length = end;
    }
    smx_format_error(error, "%s%s", error->message, source.message + copied_length);
}
