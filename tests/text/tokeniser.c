#include "io/text/tokeniser.h"
#include "support/suite.h"

#include <stdio.h>

constexpr size_t BUFFER_SIZE = 256;

static smx_status append_word(void *context, smx_span word, smx_error *)
{
    char *words = context;
    const size_t length = strlen(words);
    snprintf(words + length, BUFFER_SIZE - length, "%.*s|", (int)word.length, word.start);
    return SMX_OK;
}

#define TEN_LETTERS "abcdefghij"
#define FIFTY_LETTERS TEN_LETTERS TEN_LETTERS TEN_LETTERS TEN_LETTERS TEN_LETTERS

static const char *const cases[][2] = {{"", ""},
                                       {"The  B52's\twing-span.", "the|b52|s|wing|span|"},
                                       {"Straße STRASSE ΟΔΟΣ", "strasse|strasse|οδοσ|"},
                                       {"cafe\u0301 CAFÉ ﬁn ＡＢ", "café|café|fin|ab|"},
                                       {"soft\u00adware—yes\u00a0no", "software|yes|no|"},
                                       {"हिन्दी भाषा", "हिन्दी|भाषा|"},
                                       {"東京都に、tv局", "東|京|東京|都|京都|に|都に|tv|局|"},
                                       {"ที่นี่", "ที่|นี่|ที่นี่|"},
                                       {"one\xff\xc3two", "one|two|"},
                                       {"a " FIFTY_LETTERS FIFTY_LETTERS "x b", "a|b|"}};

START_TEST(text_is_folded_and_split)
{
    smx_error error;
    char actual[BUFFER_SIZE] = "";
    ASSERT_OK(smx_visit_words(smx_span_of(cases[_i][0]), append_word, actual, &error));
    ck_assert_str_eq(actual, cases[_i][1]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tokeniser");
    TCase *tests = tcase_create("tokeniser");
    tcase_add_loop_test(tests, text_is_folded_and_split, 0, sizeof cases / sizeof *cases);
    suite_add_tcase(suite, tests);
    return suite;
}
