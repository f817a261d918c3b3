/* Matches the names of classes and levels. Both languages equate true with 1 and false with 0, and
 * they spell Booleans differently. */
#include "operations.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char *const digits[] = {"0", "1"};

/* Returns 0 or 1, or -1 if `name` is neither a Boolean nor one of those digits. */
static int parse_boolean(const char *name)
{
    if (strcasecmp(name, "false") == 0 || strcmp(name, digits[0]) == 0)
        return 0;
    return strcasecmp(name, "true") == 0 || strcmp(name, digits[1]) == 0 ? 1 : -1;
}

int find_name(const char *name, smx_levels candidates)
{
    const int boolean = parse_boolean(name);
    int equivalent_index = -1;
    for (size_t i = 0; i < candidates.count; i++) {
        if (strcmp(name, candidates.names[i]) == 0)
            return (int)i;
        if (boolean >= 0 && parse_boolean(candidates.names[i]) == boolean)
            equivalent_index = (int)i;
    }
    return equivalent_index;
}

/* Adds the index of each of `names` among `candidates`, or -1. */
smx_status match_names(call *self)
{
    const value names = frontend_get_value(self->frontend, "names");
    const value candidates = frontend_get_value(self->frontend, "candidates");
    if (names.kind != VALUE_STRINGS || candidates.kind != VALUE_STRINGS)
        return FAIL(self, "the names of classes and levels must be strings");
    const smx_levels levels = {candidates.count, candidates.items};
    PUT_INTEGERS(self, "indices", names.count,
                 find_name(((const char *const *)names.items)[i], levels));
    return SMX_OK;
}

static bool is_binary(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0 && values[i] != 1 && !isnan(values[i]))
            return false;
    return true;
}

smx_status match_booleans(call *self, smx_levels model_levels, size_t row_count, smx_column *column)
{
    const smx_levels digit_levels = {COUNT_OF(digits), digits};
    if (model_levels.count && !column->levels.count && is_binary(column->values, row_count))
        column->levels = digit_levels; /* the values are then their own codes */
    if (!column->levels.count)
        return SMX_OK;
    const char **names = frontend_allocate(self->frontend, column->levels.count * sizeof *names);
    if (!names)
        return SMX_NO_MEMORY;
    const smx_levels candidates = model_levels.count ? model_levels : digit_levels;
    for (size_t i = 0; i < column->levels.count; i++) {
        const char *name = column->levels.names[i];
        const int index = parse_boolean(name) < 0 ? -1 : find_name(name, candidates);
        names[i] = index < 0 ? name : candidates.names[index];
    }
    column->levels.names = names;
    return SMX_OK;
}
