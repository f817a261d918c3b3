#include "io/csv/cell.h"

#include "base/number.h"

constexpr size_t MAX_UNIT_LENGTH = 8;
constexpr size_t MAX_ABBREVIATION_LENGTH = 5;

static smx_span drop_prefix(smx_span text, size_t count)
{
    return (smx_span){text.start + count, text.length - count};
}

static size_t consume_digits(smx_span *text)
{
    size_t count = 0;
    while (count < text->length && smx_is_digit(text->start[count]))
        count++;
    *text = drop_prefix(*text, count);
    return count;
}

/* Removes the first of the NULL-terminated `prefixes` that `text` starts with. Returns whether one
 * matched. */
static bool consume_prefix(smx_span *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        const size_t length = strlen(*prefixes);
        if (length <= text->length && memcmp(text->start, *prefixes, length) == 0) {
            *text = drop_prefix(*text, length);
            return true;
        }
    }
    return false;
}

#define CONSUME(text, ...) consume_prefix(text, (const char *const[]){__VA_ARGS__, nullptr})

bool smx_is_missing_marker(smx_span cell)
{
    static const char *const markers[] = {"",     "na",   "?",    "nan",    "-nan", "n/a",
                                          "null", "<na>", "#n/a", "#null!", nullptr};
    const bool is_stata_marker =
        cell.length == 2 && *cell.start == '.' && smx_is_letter(cell.start[1]);
    return cell.length <= strlen("#null!") &&
           (is_stata_marker || smx_is_any_word(cell, markers) || smx_is_text(cell, "\\N"));
}

bool smx_is_placeholder(smx_span cell)
{
    static const char *const placeholders[] = {"none", "-", ".", nullptr};
    return smx_is_any_word(cell, placeholders);
}

bool smx_is_listed_marker(const char *markers, smx_span cell)
{
    double value, marker_value;
    const bool is_number = markers && smx_parse_number(cell.start, cell.length, '.', &value);
    for (smx_span marker; smx_next_item(&markers, ",", &marker);)
        if (smx_are_spans_equal(marker, cell) ||
            (is_number && smx_parse_number(marker.start, marker.length, '.', &marker_value) &&
             marker_value == value))
            return true;
    return false;
}

bool smx_is_abbreviation(smx_span cell)
{
    static const char *const booleans[] = {"yes", "true", "false", nullptr};
    bool is_upper_case = true;
    for (size_t i = 0; i < cell.length; i++) {
        if (!smx_is_letter(cell.start[i]))
            return false;
        is_upper_case &= cell.start[i] <= 'Z';
    }
    return is_upper_case && cell.length >= 2 && cell.length <= MAX_ABBREVIATION_LENGTH &&
           !smx_is_any_word(cell, booleans);
}

bool smx_parse_any_decimal(smx_span cell, double *value)
{
    return smx_parse_number(cell.start, cell.length, '.', value) ||
           smx_parse_number(cell.start, cell.length, ',', value);
}

bool smx_parse_grouped(smx_span cell, char decimal, double *value)
{
    char ungrouped[SMX_NUMBER_BUFFER_SIZE], *end = ungrouped;
    if (cell.length > sizeof ungrouped)
        return false;
    const char *group_start = cell.start;
    CONSUME(&cell, "-", "+");
    const bool has_leading_zero = cell.length > 0 && *cell.start == '0';
    size_t digit_count = consume_digits(&cell), group_count = 0;
    if (digit_count == 0 || digit_count > 3 || has_leading_zero)
        return false;
    for (;; group_count++) {
        end = mempcpy(end, group_start, (size_t)(cell.start - group_start));
        if (!CONSUME(&cell, decimal == ',' ? "." : ",", "'", "\u2019", " ", "\u00a0", "\u202f"))
            break;
        group_start = cell.start;
        digit_count = consume_digits(&cell);
        if (digit_count != 3 && (digit_count != 2 || decimal == ',' ||
                                 group_start[-1] != ',')) /* Indian grouping: 1,23,456 */
            return false;
    }
    end = mempcpy(end, cell.start, cell.length);
    return group_count > 0 && digit_count == 3 &&
           smx_parse_number(ungrouped, (size_t)(end - ungrouped), decimal, value);
}

bool smx_may_have_thousands_separator(smx_span cell, char mark)
{
    CONSUME(&cell, "-", "+");
    const char *const first = cell.start;
    const size_t leading_digit_count = consume_digits(&cell);
    return leading_digit_count >= 1 && leading_digit_count <= 3 && *first != '0' &&
           CONSUME(&cell, (char[]){mark, '\0'}) && consume_digits(&cell) == 3 && cell.length == 0;
}

static bool is_date_or_time(smx_span cell)
{
    if (consume_digits(&cell) == 0)
        return false;
    if (CONSUME(&cell, ":"))
        return consume_digits(&cell) == 2;
    if (!CONSUME(&cell, "-", "/", "."))
        return false;
    const char mark[] = {cell.start[-1], '\0'};
    const size_t middle_digit_count = consume_digits(&cell);
    return (middle_digit_count == 1 || middle_digit_count == 2) && CONSUME(&cell, mark) &&
           consume_digits(&cell) > 0;
}

static bool is_unit(smx_span text)
{
    static const char *const ordinals[] = {"st", "nd", "rd", "th", nullptr};
    if (text.length > MAX_UNIT_LENGTH || smx_is_any_word(text, ordinals) ||
        (CONSUME(&text, "-", "_", "/") && text.length > 0))
        return false;
    for (size_t i = 0; i + 1 < text.length; i++)
        if (smx_is_digit(text.start[i]) || text.start[i] == ' ')
            return false;
    return true;
}

/* Removes an optional currency symbol and then digits with any separators. Returns whether there
 * were digits. */
static bool consume_amount(smx_span *text)
{
    CONSUME(text, "$", "£", "€", "¥");
    const bool has_digits = consume_digits(text) > 0;
    while (has_digits && CONSUME(text, ".", ",") && consume_digits(text))
        continue;
    return has_digits;
}

static bool is_range(smx_span cell)
{
    if (!consume_amount(&cell))
        return false;
    CONSUME(&cell, "k", "K", "%");
    cell = smx_trim(cell);
    if (CONSUME(&cell, "+"))
        return true;
    if (!CONSUME(&cell, "-", "\u2013", "to"))
        return false;
    cell = smx_trim(cell);
    return consume_amount(&cell);
}

static bool is_code(smx_span cell)
{
    bool has_digits = false;
    for (size_t i = 0; i < cell.length; i++)
        has_digits |= smx_is_digit(cell.start[i]);
    return has_digits && smx_is_letter(*cell.start);
}

static bool is_quantity(smx_span cell)
{
    static const char *const infinities[] = {"inf", "infinity", nullptr};
    while (CONSUME(&cell, "-", "+", "\u2212", "(", "<", ">", "~", "$", "£", "€", "¥", " ", "'"))
        continue;
    if (smx_is_any_word(cell, infinities))
        return true;
    if (consume_digits(&cell) == 0)
        return false;
    while (CONSUME(&cell, ".", ",", "'", " ", "\u00a0", "\u202f", "e+", "E+") &&
           consume_digits(&cell))
        continue;
    return is_unit(cell);
}

smx_cell_kind smx_classify_cell(smx_span cell)
{
    double value;
    if (smx_parse_any_decimal(cell, &value))
        return SMX_CELL_NUMBER;
    if (smx_is_missing_marker(cell))
        return SMX_CELL_MISSING;
    if (smx_is_placeholder(cell))
        return SMX_CELL_PLACEHOLDER;
    if (is_date_or_time(cell))
        return SMX_CELL_DATE;
    if (is_range(cell))
        return SMX_CELL_RANGE;
    if (smx_is_single_quoted(cell) && !memchr(cell.start, '.', cell.length))
        return SMX_CELL_WORD;
    return is_quantity(cell) ? SMX_CELL_QUANTITY : is_code(cell) ? SMX_CELL_CODE : SMX_CELL_WORD;
}
