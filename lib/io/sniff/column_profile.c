#include "io/sniff/column_profile.h"

#include "base/number.h"

#include <math.h>

/* Up to this many ranges or codes in a numeric column are treated as errors. */
constexpr size_t MAX_STRAY_CELLS = 4;
/* So is up to one cell in this many. */
constexpr size_t CELLS_PER_STRAY = 20;
constexpr size_t MIN_SERIAL_ROWS = 10; /* the sample size needed to infer serial numbers */
/* With this many duplicates expected by chance, the probability of none is under 1%. */
constexpr double MIN_EXPECTED_COLLISIONS = 5;
constexpr double MIN_LONG_SERIAL = 1e5;

static bool is_yyyymmdd(double value)
{
    const double month = fmod(floor(value / 100), 100), day = fmod(value, 100);
    return value >= 19e6 && value < 21e6 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

static void count_number(smx_column_profile *column, const smx_field *field, size_t line)
{
    const smx_span cell = field->text;
    double value = -INFINITY;
    if (smx_is_integer(cell) && smx_parse_number(cell.start, cell.length, '.', &value)) {
        column->min = column->integer_count ? fmin(column->min, value) : value;
        column->max = column->integer_count ? fmax(column->max, value) : value;
        column->integer_count++;
    }
    column->is_unordered |=
        !field->is_quoted && column->integer_count > 1 && value <= column->previous_value;
    column->has_decrease |= column->integer_count > 1 && value < column->previous_value;
    column->previous_value = value;
    double number;
    column->has_fraction |= smx_parse_number(cell.start, cell.length, '.', &number) &&
                            number != floor(number) && !smx_may_have_thousands_separator(cell, '.');
    /* Spreadsheet dates from 1954 to 2064. */
    column->day_serial_count += value >= 2e4 && value < 6e4;
    column->yyyymmdd_count += is_yyyymmdd(value);
    for (size_t m = 0; m < 2; m++) {
        if (!memchr(cell.start, SMX_DECIMAL_MARKS[m], cell.length))
            continue;
        column->ambiguous_counts[m] += smx_may_have_thousands_separator(cell, SMX_DECIMAL_MARKS[m]);
        if (column->mark_counts[m]++ == 0) {
            column->example[m] = cell;
            column->example_line[m] = line;
        }
    }
}

static bool is_long_code(smx_span cell)
{
    size_t digit_count = 0;
    for (size_t i = 0; i < cell.length; i++) {
        digit_count += smx_is_digit(cell.start[i]);
        if (!smx_is_digit(cell.start[i]) && !strchr(i == 0 ? "+(" : " ()-", cell.start[i]))
            return false;
    }
    return digit_count >= SMX_MIN_CODE_DIGITS;
}

void smx_profile_cell(smx_column_profile *column, const smx_field *field, size_t line)
{
    const smx_span cell = field->text;
    if (cell.length > 1 && *cell.start == '#' && !field->is_quoted &&
        smx_classify_cell(smx_trim((smx_span){cell.start + 1, cell.length - 1})) ==
            SMX_CELL_NUMBER) {
        column->hash_prefixed_count++;
        return;
    }
    const smx_cell_kind kind = smx_classify_cell(cell);
    column->kind_counts[kind]++;
    column->empty_count += cell.length == 0;
    if (kind == SMX_CELL_NUMBER)
        count_number(column, field, line);
    if (is_long_code(cell)) {
        column->long_code_count++;
        column->has_dialling_prefix |= *cell.start == '0' || *cell.start == '+';
    }
    double value;
    for (size_t m = 0; m < 2 && (kind == SMX_CELL_QUANTITY || kind == SMX_CELL_WORD); m++)
        column->grouped_counts[m] += smx_parse_grouped(cell, SMX_DECIMAL_MARKS[m], &value) &&
                                     !smx_parse_grouped(cell, SMX_DECIMAL_MARKS[!m], &value);
    if (kind >= SMX_CELL_RANGE) {
        column->has_distinct_texts |=
            column->last_text.start && !smx_are_spans_equal(column->last_text, cell);
        column->has_unquoted_text |= !field->is_quoted;
        column->last_text = cell;
    }
}

/* An ambiguous column is numeric, so that its invalid cells are reported. A single repeated word
 * among numbers is probably a missing-value marker. Many ranges or codes imply that the integers
 * beside them are ranges or codes too. */
smx_column_type smx_infer_column_type(const smx_column_profile *column)
{
    const size_t *kind_counts = column->kind_counts;
    const size_t number_count = kind_counts[SMX_CELL_NUMBER] + kind_counts[SMX_CELL_QUANTITY];
    const size_t code_count = kind_counts[SMX_CELL_RANGE] + kind_counts[SMX_CELL_CODE];
    const size_t word_count = code_count + kind_counts[SMX_CELL_WORD],
                 non_number_count = word_count + kind_counts[SMX_CELL_DATE];
    if (number_count + non_number_count == 0)
        return column->hash_prefixed_count > 0 ? SMX_TEXT : SMX_EMPTY;
    if (code_count > MAX_STRAY_CELLS &&
        code_count * CELLS_PER_STRAY > number_count + non_number_count &&
        column->integer_count == kind_counts[SMX_CELL_NUMBER] &&
        kind_counts[SMX_CELL_DATE] <= word_count)
        return SMX_TEXT;
    if (number_count >= non_number_count ||
        (kind_counts[SMX_CELL_NUMBER] > 0 && kind_counts[SMX_CELL_DATE] == 0 &&
         !column->has_distinct_texts))
        return SMX_NUMBERS;
    return kind_counts[SMX_CELL_DATE] > word_count ? SMX_DATES : SMX_TEXT;
}

/* Integers are dates only if `name` says so. The word "day" also occurs in rates, so it requires
 * yyyymmdd or non-decreasing values. */
bool smx_holds_integer_dates(const smx_column_profile *column, const char *name)
{
    static const char *const date_words[] = {"date", "when", "datum", nullptr};
    static const char *const day_words[] = {"day", nullptr};
    const size_t number_count = column->kind_counts[SMX_CELL_NUMBER];
    if (number_count == 0 || column->day_serial_count + column->yyyymmdd_count < number_count)
        return false;
    return smx_name_has_word(name, date_words) || smx_is_any_word(smx_span_of(name), day_words) ||
           (smx_name_has_word(name, day_words) &&
            (column->yyyymmdd_count == number_count || !column->has_decrease));
}

bool smx_holds_phone_numbers(const smx_column_profile *column, const char *name)
{
    const size_t count =
        column->kind_counts[SMX_CELL_NUMBER] + column->kind_counts[SMX_CELL_QUANTITY];
    return count > 0 && column->long_code_count >= count &&
           (column->has_dialling_prefix || smx_is_long_code_name(name));
}

/* A weaker name requires stronger evidence: a range so dense that measurements would have
 * duplicates. R's read.csv gives the name X to a column of row names. */
bool smx_may_hold_serial_numbers(const smx_column_profile *column, const char *name, bool is_first)
{
    size_t cell_count = 0;
    for (size_t kind = 0; kind < SMX_CELL_KIND_COUNT; kind++)
        cell_count += column->kind_counts[kind];
    if (cell_count < MIN_SERIAL_ROWS || column->integer_count < cell_count || column->min < 0 ||
        smx_is_identifier_name(name))
        return false;
    const double row_count = (double)cell_count, range = column->max - column->min + 1;
    const bool is_dense = row_count * row_count >= 2 * MIN_EXPECTED_COLLISIONS * range;
    const size_t length = strlen(name);
    if (length > 2 && smx_is_word(smx_span_of(name + length - 2), "id") &&
        (is_dense || column->min >= MIN_LONG_SERIAL))
        return true;
    if (strcmp(name, "X") == 0)
        return is_first && is_dense && column->min < range;
    return smx_is_counter_name(name) &&
           (is_dense || (smx_is_row_index_name(name) && cell_count >= 2 * MIN_SERIAL_ROWS));
}
