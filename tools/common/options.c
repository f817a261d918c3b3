/* Parsing and validation of options' values. */
#include "common/command.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void parse_arguments(const struct argp *argp, int argc, char **argv, void *input)
{
    const error_t error_number = argp_parse(argp, argc, argv, 0, nullptr, input);
    if (error_number) {
        print_note("cannot parse the command line: %s", strerror(error_number));
        exit(EXIT_FAILURE);
    }
}

/* Returns the text after the digits, or NULL if there are none or `*count` is out of bounds. */
static const char *scan_count(const char *text, size_t min, size_t max, size_t *count)
{
    char *end;
    errno = 0;
    const unsigned long long value = strtoull(text, &end, 10);
    *count = (size_t)value;
    return isdigit((unsigned char)*text) && !errno && value >= min && value <= max ? end : nullptr;
}

size_t parse_count(const struct argp_state *state, const char *option, const char *text, size_t min,
                   size_t max)
{
    size_t count;
    const char *rest = scan_count(text, min, max, &count);
    if (rest && !*rest)
        return count;
    if (max == SIZE_MAX)
        argp_error(state, "%s takes an integer of at least %zu, not '%s'", option, min, text);
    else
        argp_error(state, "%s takes an integer from %zu to %zu, not '%s'", option, min, max, text);
    return min;
}

double parse_number(const struct argp_state *state, const char *option, const char *text,
                    double min, double max)
{
    char *rest;
    const double value = strtod(text, &rest);
    if (rest != text && !*rest && isfinite(value) && value >= min && value <= max)
        return value;
    if (isinf(max))
        argp_error(state, "%s takes a number of at least %g, not '%s'", option, min, text);
    else
        argp_error(state, "%s takes a number from %g to %g, not '%s'", option, min, max, text);
    return min;
}

smx_range parse_range(const struct argp_state *state, const char *option, const char *text,
                      size_t min, size_t max)
{
    smx_range range;
    const char *rest = scan_count(text, min, max, &range.least);
    range.most = range.least;
    if (rest && *rest == ':')
        rest = scan_count(rest + 1, range.least, max, &range.most);
    if (!rest || *rest)
        argp_error(state, "%s takes N or A:B with A <= B, from %zu to %zu, not '%s'", option, min,
                   max, text);
    return range;
}

size_t parse_choice(const struct argp_state *state, const char *option, const char *text,
                    const char *choices)
{
    size_t index = 0;
    for (const char *choice = choices; *choice; index++) {
        const size_t length = strcspn(choice, "|");
        if (length == strlen(text) && strncasecmp(choice, text, length) == 0)
            return index;
        choice += length + (choice[length] == '|');
    }
    argp_error(state, "%s takes %s, not '%s'", option, choices, text);
    return 0;
}

bool has_label_source(const smx_read_options *options)
{
    return options->label || options->labels_from || options->soft_labels;
}

unsigned parse_families(const struct argp_state *state, char *list)
{
    unsigned families = 0;
    while (list) {
        const char *name = strsep(&list, ",");
        smx_family family;
        if (strcasecmp(name, "auto") == 0)
            families = SMX_ALL_FAMILIES;
        else if (smx_family_find(name, &family))
            families |= SMX_FAMILY(family);
        else
            argp_error(state,
                       "--covariance takes auto, full, tied, diag, spherical, or EII VII EEI VEI "
                       "EVI VVI EEE VEE EVE VVE EEV VEV EVV VVV, not '%s'",
                       name);
    }
    return families;
}

constexpr int KEY_JSON = 0x7100;

static error_t parse_json_option(int key, char *, struct argp_state *state)
{
    if (key != KEY_JSON)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

static const struct argp_option json_options[] = {
    {"json", KEY_JSON, nullptr, 0, "Print the summary as JSON, for scripts", 0}, {}};
const struct argp json_argp = {.options = json_options, .parser = parse_json_option};

constexpr int KEY_BARE_TEXT = 0x70f0;
static bool bare_text;

static error_t parse_csv_option(int key, char *, struct argp_state *)
{
    bare_text |= key == KEY_BARE_TEXT;
    return key == KEY_BARE_TEXT ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp_option csv_options[] = {
    {"bare-text", KEY_BARE_TEXT, nullptr, 0,
     "Do not prefix text such as +ve with the apostrophe that stops a spreadsheet evaluating it",
     0},
    {}};
const struct argp csv_argp = {.options = csv_options, .parser = parse_csv_option};

smx_status open_csv(const char *path, smx_output **output, smx_error *error)
{
    TRY(smx_output_open(path, output, error));
    if (bare_text)
        smx_output_write_bare_text(*output);
    return SMX_OK;
}
