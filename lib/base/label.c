#include "base/label.h"

#include "base/number.h"

#include <math.h>

/* Whether a numeric `name` may be an identifier whose spelling matters, such as 007 or 1.10. */
static bool may_be_identifier(const char *name, double value)
{
    return smx_is_integer(smx_span_of(name)) ||
           (value != floor(value) && !name[strspn(name, "0123456789.")]);
}

const char *smx_make_label_key(smx_pool *pool, smx_span text, bool is_lenient)
{
    if (smx_is_single_quoted(smx_trim(text)))
        text = (smx_span){smx_trim(text).start + 1, smx_trim(text).length - 2};
    char *name = smx_normalise(pool, text, is_lenient);
    if (!name)
        return "";
    const size_t length = strlen(name);
    double value;
    char number[SMX_NUMBER_BUFFER_SIZE];
    if (smx_parse_number(name, length, '.', &value) &&
        (!may_be_identifier(name, value) || (is_lenient && (length < 16 || value != floor(value)))))
        name = smx_copy_span(pool, (smx_span){number, smx_format_number(value + 0.0, number)});
    else if (is_lenient && length > 1 && name[length - 1] == '.')
        name[length - 1] = '\0';
    return name ? name : "";
}
