/* Parsing and formatting use 10^n = 5^n × 2^n, where 5^n fits in 64 bits for common exponents. */
#include "base/number.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned _BitInt(128) uint128;

constexpr int MAX_FIVE_EXPONENT = 27;
constexpr int MAX_EXACT_DIGITS = 19;        /* any such integer fits in 64 bits */
constexpr int MAX_SIGNIFICANT_DIGITS = 770; /* the most in a midpoint of two doubles */
constexpr int FRACTION_BITS = 52;
constexpr int EXPONENT_BIAS = 1023;

#define FOUR_POWERS(first) (first), (first) * 5, (first) * 25, (first) * 125
static const uint64_t powers_of_five[MAX_FIVE_EXPONENT + 1] = {FOUR_POWERS(1ULL),
                                                               FOUR_POWERS(625ULL),
                                                               FOUR_POWERS(390625ULL),
                                                               FOUR_POWERS(244140625ULL),
                                                               FOUR_POWERS(152587890625ULL),
                                                               FOUR_POWERS(95367431640625ULL),
                                                               FOUR_POWERS(59604644775390625ULL)};

static const uint64_t byte_ones = 0x0101010101010101; /* 1 in each byte */

static double compute_power_of_two(int exponent)
{
    const uint64_t bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Returns digits × 10^exponent. Only the last operation rounds. */
static double scale_exactly(uint64_t digits, long count, int exponent)
{
    if (count <= DBL_DIG && exponent <= 0 && exponent >= -DBL_DIG)
        return (double)(int64_t)digits / (double)(int64_t)(powers_of_five[-exponent] << -exponent);
    if (exponent == 0 || digits == 0)
        return (double)digits;
    if (exponent > 0)
        return (double)((uint128)digits * powers_of_five[exponent]) *
               compute_power_of_two(exponent);
    const int dividend_shift = __builtin_clzll(digits),
              divisor_shift = __builtin_clzll(powers_of_five[-exponent]);
    const uint64_t divisor = powers_of_five[-exponent] << divisor_shift;
    const uint128 dividend = (uint128)(digits << dividend_shift) << 62;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const bool inexact = quotient * divisor != (uint64_t)dividend;
    return (double)(int64_t)(quotient | inexact) *
           compute_power_of_two(exponent + divisor_shift - dividend_shift - 62);
}

/* Fallback of scale_exactly for any digits and exponent. The decimal point is omitted, so that the
 * locale does not affect strtod. */
__attribute__((cold, noinline)) static double scale_with_strtod(const char *digits, const char *end,
                                                                long exponent)
{
    char text[MAX_SIGNIFICANT_DIGITS + 32] = "0";
    size_t length = 1;
    for (; digits < end; digits++) {
        if (!smx_is_digit(*digits) || (length == 1 && *digits == '0'))
            continue;
        if (length <= MAX_SIGNIFICANT_DIGITS) {
            text[length++] = *digits;
        } else {
            exponent++;
            if (*digits != '0')
                text[MAX_SIGNIFICANT_DIGITS] = '1';
        }
    }
    snprintf(text + length, sizeof text - length, "e%ld", exponent);
    return strtod(text, nullptr);
}

static inline const char *scan_digits(const char *text, const char *end, uint64_t *digits)
{
    for (; text < end && smx_is_digit(*text); text++)
        *digits = *digits * 10 + (uint64_t)(*text - '0');
    return text;
}

/* scan_digits for long sequences: parses eight bytes at a time, with no branch per digit. */
static inline const char *scan_many_digits(const char *text, const char *end, uint64_t *digits)
{
    while (end - text >= 8) {
        uint64_t word;
        memcpy(&word, text, sizeof word);
        word = le64toh(word) ^ '0' * byte_ones;
        const uint64_t non_digit_mask =
            ((word + (0x80 - 10) * byte_ones) | word) & 0x80 * byte_ones;
        const int count = non_digit_mask ? __builtin_ctzll(non_digit_mask) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *digits =
            *digits * (powers_of_five[count] << count) + (uint32_t)(word * 10000 + (word >> 32));
        if (non_digit_mask)
            return text + count;
        text += 8;
    }
    return scan_digits(text, end, digits);
}

static const char *scan_exponent(const char *text, const char *end, long *exponent)
{
    if (end - text < 2 || (*text != 'e' && *text != 'E'))
        return text;
    const char *const first = text + 1 + (text[1] == '-' || text[1] == '+');
    const char *token_end = first;
    long magnitude = 0;
    for (; token_end < end && smx_is_digit(*token_end); token_end++)
        if (magnitude < INT32_MAX / 16) /* saturate, even for a 32-bit long */
            magnitude = magnitude * 10 + (*token_end - '0');
    *exponent += text[1] == '-' ? -magnitude : magnitude;
    return token_end > first ? token_end : text;
}

static bool digits_fit(const char *first, const char *last, long count)
{
    for (; count > MAX_EXACT_DIGITS && first < last && (*first == '0' || !smx_is_digit(*first));
         first++)
        count -= *first == '0';
    return count <= MAX_EXACT_DIGITS;
}

const char *smx_scan_number(const char *text, const char *end, char decimal, double *value)
{
    if (text == end)
        return nullptr;
    const bool negative = *text == '-';
    const char *const first = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *last = scan_digits(first, end, &digits);
    long count = last - first, exponent = 0;
    if (last < end && *last == decimal) {
        const char *const fraction = last + 1;
        last = scan_many_digits(fraction, end, &digits);
        exponent = fraction - last;
        count -= exponent;
    }
    if (count == 0)
        return nullptr;
    const char *const token_end = scan_exponent(last, end, &exponent);
    const double magnitude = digits_fit(first, last, count) && exponent >= -MAX_FIVE_EXPONENT &&
                                     exponent <= MAX_FIVE_EXPONENT
                                 ? scale_exactly(digits, count, (int)exponent)
                                 : scale_with_strtod(first, last, exponent);
    *value =
        copysign(magnitude, -(int)negative); /* a branch on the sign would often be mispredicted */
    return magnitude < HUGE_VAL ? token_end : nullptr;
}

bool smx_parse_number(const char *text, size_t length, char decimal, double *value)
{
    return length > 0 && smx_scan_number(text, text + length, decimal, value) == text + length;
}

typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* Returns m such that 5^count = m × 2^(*exponent) to over 120 bits. The top bit of m is set. */
static uint128 compute_power_of_five(int count, int *exponent)
{
    uint128 power = (uint128)1 << 127;
    *exponent = -127;
    for (; count > 0; count -= MAX_FIVE_EXPONENT) {
        const uint64_t factor =
            powers_of_five[count < MAX_FIVE_EXPONENT ? count : MAX_FIVE_EXPONENT];
        const int leading_zeros = __builtin_clzll(factor);
        power = (power >> 64) * (factor << leading_zeros) +
                ((uint128)(uint64_t)power * (factor << leading_zeros) >> 64);
        const int normalising_shift = !(power >> 127);
        power <<= normalising_shift;
        *exponent += 64 - leading_zeros - normalising_shift;
    }
    return power;
}

/* Scales a value below 1e16, and its rounding interval, to 17 or 18 digits. Then removes digits
 * while the interval still contains an integer. */
static decimal find_shortest_decimal(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t implicit_bit = 1ULL << FRACTION_BITS, fraction = bits % implicit_bit;
    const bool normal = bits >= implicit_bit;
    const uint64_t mantissa = normal ? implicit_bit + fraction : fraction;
    const int binary_exponent = (int)(bits / implicit_bit) + !normal - EXPONENT_BIAS;
    const int decimal_exponent =
        16 - (binary_exponent * 78913 >> 18); /* 78913 / 2^18 is log10(2) */

    int shift;
    const uint128 power = compute_power_of_five(decimal_exponent, &shift);
    const int fixed_point_bits = FRACTION_BITS - binary_exponent - decimal_exponent - shift - 64;
    const uint128 scaled_value =
        (power >> 64) * mantissa + ((uint128)(uint64_t)power * mantissa >> 64);
    const uint128 half_ulp = (power >> 65) - 4; /* less the truncation error */
    uint64_t lower =
        (uint64_t)((scaled_value - (fraction ? half_ulp : half_ulp / 2)) >> fixed_point_bits);
    uint64_t upper = (uint64_t)((scaled_value + half_ulp) >> fixed_point_bits);
    uint64_t doubled_digits = (uint64_t)(scaled_value >> (fixed_point_bits - 1));

    int exponent = -decimal_exponent;
    for (; lower / 10 < upper / 10; exponent++) {
        lower /= 10;
        upper /= 10;
        doubled_digits /= 10;
    }
    const uint64_t nearest = (doubled_digits + 1) / 2;
    return (decimal){nearest <= lower ? lower + 1 : nearest > upper ? upper : nearest, exponent};
}

static decimal convert_large_value(double value)
{
    char text[SMX_NUMBER_BUFFER_SIZE];
    snprintf(text, sizeof text, "%.16e", value);
    const char *const exponent_marker = strrchr(text, 'e');
    decimal result = {(uint64_t)(text[0] - '0'),
                      (int)strtol(exponent_marker + 1, nullptr, 10) - 16};
    scan_digits(exponent_marker - 16, exponent_marker, &result.digits);
    for (; result.digits % 10 == 0; result.exponent++)
        result.digits /= 10;
    return result;
}

/* Writes `number` < 1e8 as eight digits, splitting all digit groups in parallel within one word. */
static inline void write_eight_digits(uint64_t number, char *text)
{
    uint64_t word = number / 10000 | number % 10000 << 32;
    uint64_t high = (word * 10486 >> 20) & 0x0000007f0000007f; /* each group divided by 100 */
    word = high | (word - 100 * high) << 16;
    high = (word * 103 >> 10) & 0x000f000f000f000f; /* each group divided by 10 */
    word = htole64(high | (word - 10 * high) << 8 | '0' * byte_ones);
    memcpy(text, &word, sizeof word);
}

static int count_digits(uint64_t number)
{
    const int estimate = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* times log10(2) */
    return estimate + ((number | 1) >= powers_of_five[estimate] << estimate);
}

static char *write_exponent(int exponent, char *text)
{
    char digits[8];
    const size_t width = abs(exponent) < 100 ? 2 : 3;
    write_eight_digits((uint64_t)abs(exponent), digits);
    *text++ = 'e';
    *text++ = exponent < 0 ? '-' : '+';
    return mempcpy(text, digits + sizeof digits - width, width);
}

/* Fixed-size copies are faster than exact ones; later writes overwrite the excess bytes. */
static char *write_decimal(decimal number, char *text)
{
    constexpr int SPAN = 24;
    constexpr int EIGHT_DIGITS = 100000000;
    char buffer[2 * SPAN] = {};
    write_eight_digits(number.digits / EIGHT_DIGITS / EIGHT_DIGITS, buffer);
    write_eight_digits(number.digits / EIGHT_DIGITS % EIGHT_DIGITS, buffer + 8);
    write_eight_digits(number.digits % EIGHT_DIGITS, buffer + 16);

    const int significant = count_digits(number.digits),
              point_position = significant + number.exponent;
    const bool positional = point_position > -4 && number.exponent <= 0;
    const int integer_digits = positional && point_position > 1 ? point_position : 1;
    const int count = positional ? integer_digits - number.exponent : significant;
    memcpy(text, buffer + SPAN - count, SPAN);
    text[integer_digits] = '.';
    memcpy(text + integer_digits + 1, buffer + SPAN - count + integer_digits, SPAN);
    text += count + (integer_digits < count);
    return positional ? text : write_exponent(point_position - 1, text);
}

size_t smx_format_number(double value, char text[SMX_NUMBER_BUFFER_SIZE])
{
    const double magnitude = fabs(value);
    *text = '-';
    char *end = text + (signbit(value) != 0);
    if (magnitude < 1e16 && magnitude == (double)(int64_t)magnitude)
        end = write_decimal((decimal){(uint64_t)magnitude, 0}, end);
    else if (isfinite(magnitude))
        end = write_decimal(magnitude < 1e16 ? find_shortest_decimal(magnitude)
                                             : convert_large_value(magnitude),
                            end);
    else
        end = isnan(magnitude) ? text : stpcpy(end, "inf");
    *end = '\0';
    return (size_t)(end - text);
}
