/* Translates the settings that the library's messages name into the front end's parameters. */
#include "operations.h"

#include <string.h>

/* Stands for a setting that the packages lack. The library escapes control characters in users'
 * text, so this occurs nowhere else in a message that names settings. */
#define UNSUPPORTED_MARKER "\001"

/* The fields that both packages have a parameter for. */
static const char *const supported_fields[] = {
    "categories",  "clusters", "columns",   "components", "criterion",      "dimensions",
    "families",    "graph",    "group",     "init",       "max_iterations", "missing",
    "new_classes", "noise",    "per_class", "plain",      "precision",      "seed",
    "starts",      "threads",  "tolerance", "transform",  "uncalibrated",   "unlabelled_weight",
};

static const char *find_spelling(const spelling *spellings, const char *setting)
{
    while (spellings->setting && strcmp(spellings->setting, setting) != 0)
        spellings++;
    return spellings->text;
}

const char *get_parameter_name(const char *field)
{
    const char *name = find_spelling(frontend_parameter_names, field);
    return name ? name : field;
}

void spell_setting(const char *field, const char *field_value, char *text, size_t size)
{
    const char *separator = field_value ? "=" : "", *suffix = field_value ? field_value : "";
    snprintf(text, size, "%s%s%s", field, separator, suffix);
    const char *phrase = find_spelling(frontend_setting_phrases, text);
    if (phrase)
        snprintf(text, size, "%s", phrase);
    else
        snprintf(text, size, "`%s%s%s`", get_parameter_name(field), separator, suffix);
}

static void spell_supported_setting(const char *field, const char *field_value, char *text,
                                    size_t size)
{
    snprintf(text, size, UNSUPPORTED_MARKER);
    for (size_t i = 0; i < COUNT_OF(supported_fields); i++)
        if (strcmp(field, supported_fields[i]) == 0)
            spell_setting(field, field_value, text, size);
}

/* The first clause states the fault, and each later one is a remedy. */
static bool starts_remedy(const char *text)
{
    return strncmp(text, "; ", 2) == 0 || strncmp(text, ", or ", 5) == 0;
}

/* Also deletes each remedy that needs a setting which the packages lack, such as `separator`. */
void translate_message(smx_error *error)
{
    if (error->settings[0].length == 0)
        return;
    smx_error spelled = *error;
    smx_error_spell(&spelled, spell_supported_setting);
    for (char *marker; (marker = strstr(spelled.message, UNSUPPORTED_MARKER));) {
        char *start = marker;
        while (start > spelled.message && !starts_remedy(start))
            start--;
        if (start == spelled.message) { /* the fault itself names the setting */
            smx_error_spell(error, spell_setting);
            return;
        }
        const char *end = marker + strcspn(marker, ";");
        memmove(start, end, strlen(end) + 1);
    }
    *error = spelled;
}
