/* Decimal text to and from double: exact, independent of the locale, and several times faster than
 * strtod and printf, which would otherwise take most of a command's time. */
#ifndef SMX_BASE_NUMBER_H
#define SMX_BASE_NUMBER_H

#include <stddef.h>

constexpr size_t SMX_NUMBER_BUFFER_SIZE = 48;

static inline bool smx_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Parses the finite decimal number at the start of `text`, correctly rounded. Returns the end of
 * the number, or NULL if there is none. */
const char *smx_scan_number(const char *text, const char *end, char decimal, double *value);

/* Whether all of `text` is a finite decimal number. */
bool smx_parse_number(const char *text, size_t length, char decimal, double *value);

/* Writes a short decimal that round-trips to `value`, or "" for NaN, and returns its length. */
size_t smx_format_number(double value, char text[SMX_NUMBER_BUFFER_SIZE]);

#endif
