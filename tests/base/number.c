/* Number parsing and formatting, against the C library. */
#include "base/number.h"
#include "io/tables.h"

#include <float.h>
#include <gsl/gsl_rng.h>
#include <math.h>
#include <stdlib.h>

enum {
    TRIALS = 100000
};

static bool have_same_bits(double a, double b)
{
    return a == b && signbit(a) == signbit(b);
}

static void check_parse(const char *text)
{
    double value;
    const double expected = strtod(text, nullptr);
    const bool parsed = smx_parse_number(text, strlen(text), '.', &value);
    if (isinf(expected) ? parsed : !parsed || !have_same_bits(value, expected))
        ck_abort_msg("%s was misread", text);
}

/* Odd trials span all exponents, and even trials those of typical data. */
static double draw_double(gsl_rng *random, int trial)
{
    const double fraction = gsl_rng_uniform(random) + ldexp(gsl_rng_uniform(random), -32) - 0.5;
    return ldexp(fraction, trial % 2 ? (int)gsl_rng_uniform_int(random, 2098) - 1074
                                     : (int)gsl_rng_uniform_int(random, 100) - 40);
}

START_TEST(parses_as_strtod_does)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[1200];
        const double value = draw_double(random, trial);
        const int digits = (int)gsl_rng_uniform_int(random, 22);
        snprintf(text, sizeof text, trial % 3 ? "%.*e" : "%.*f", digits, value);
        check_parse(text);
        /* Rounding is hardest halfway between two doubles. */
        const long double halfway = ((long double)value + nextafter(value, 0)) / 2;
        snprintf(text, sizeof text, "%.*Le", trial % 50 > 1 ? 18 : 800, halfway);
        check_parse(text);
    }
    gsl_rng_free(random);
}
END_TEST

START_TEST(parses_edge_cases)
{
    static const char *const numbers[] = {"-0",
                                          "9007199254740993",
                                          "9007199254740992.500",
                                          "1e23",
                                          "2.4703282292062327e-324",
                                          "2.4703282292062328e-324",
                                          "1.797693134862316e308",
                                          "0e99999999999999999999",
                                          "1e-99999999999999999999",
                                          "18446744073709551616",
                                          "0.000000000000000000000000000001",
                                          "00000000000000000000001.5"};
    static const char *const invalid_texts[] = {"",    ".",    "-",     "e5",  "1e",
                                                "1e+", "0x10", "1.2.3", "inf", "1 "};
    for (int i = 0; i < COUNT(numbers); i++)
        check_parse(numbers[i]);
    double value;
    for (int i = 0; i < COUNT(invalid_texts); i++)
        ck_assert_msg(!smx_parse_number(invalid_texts[i], strlen(invalid_texts[i]), '.', &value),
                      "%s", invalid_texts[i]);
}
END_TEST

static void check_format(double value)
{
    char text[SMX_NUMBER_BUFFER_SIZE];
    if (smx_format_number(value, text) != strlen(text) ||
        !have_same_bits(strtod(text, nullptr), value))
        ck_abort_msg("%.17g was written as %s", value, text);
}

START_TEST(formats_exactly)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (int trial = 0; trial < 2 * TRIALS; trial++)
        check_format(draw_double(random, trial));
    gsl_rng_free(random);
    for (int exponent = -1074; exponent < 1024; exponent++) {
        check_format(ldexp(1, exponent));
        check_format(nextafter(ldexp(1, exponent), 0));
    }
    check_format(-DBL_MAX);
}
END_TEST

START_TEST(formats_shortest_decimal)
{
    static const char *const numbers[] = {"0",
                                          "-0",
                                          "100",
                                          "0.1",
                                          "-5.1",
                                          "0.0001234",
                                          "1.5e-05",
                                          "0.30000000000000004",
                                          "123456789.125",
                                          "1e+16",
                                          "2.5e-300",
                                          "5e-324",
                                          "-inf"};
    char text[SMX_NUMBER_BUFFER_SIZE];
    for (int i = 0; i < COUNT(numbers); i++) {
        smx_format_number(strtod(numbers[i], nullptr), text);
        ck_assert_str_eq(text, numbers[i]);
    }
    ck_assert_uint_eq(smx_format_number(NAN, text), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("numbers");
    TCase *tests = tcase_create("numbers");
    tcase_add_test(tests, parses_as_strtod_does);
    tcase_add_test(tests, parses_edge_cases);
    tcase_add_test(tests, formats_exactly);
    tcase_add_test(tests, formats_shortest_decimal);
    suite_add_tcase(suite, tests);
    return suite;
}
