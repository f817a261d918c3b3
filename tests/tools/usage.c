/* The program as a whole: help, version, wrong usage, completion and the manual's C example. */
#include "tools/harness.h"

START_TEST(version_matches_the_library)
{
    ASSERT_CONTAINS(OUTPUT("semimix --version"), smx_version());
}
END_TEST

START_TEST(wrong_usage_exits_2)
{
    ASSERT_FAILS(2, "Commands:", "semimix");
    ASSERT_FAILS(2, "semimix: there is no command 'fit'", "semimix fit");
    ASSERT_FAILS(2, "--help", "semimix --frobnicate");
}
END_TEST

#define COMMANDS "$(semimix --help | sed -n 's/^  \\([a-z]*\\)   .*/\\1/p')"

START_TEST(every_command_has_help_with_an_example)
{
    ck_assert_str_eq(
        OUTPUT("for command in " COMMANDS "; do\n"
               "  semimix $command --help | grep -q \"^  semimix $command \" &&\n"
               "    echo $command\n"
               "done | xargs"),
        "train cluster semi update predict show evaluate experiment select review impute sample "
        "plot\n");
}
END_TEST

START_TEST(help_quotes_the_librarys_defaults)
{
    const char *help = strstr(OUTPUT("semimix cluster --help"), "--max-iter");
    ck_assert_double_eq(parse_number_after(help, "(default:"),
                        (double)smx_default_options().max_iterations);
}
END_TEST

static const char *run_completion(const char *words)
{
    return OUTPUT(
        "bash -c '. \"$SOURCE\"/tools/completion/semimix; COMP_WORDS=(semimix %s)\n"
        "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _semimix; printf %%s \"${COMPREPLY[*]}\"'",
        words);
}

START_TEST(bash_completes_commands_options_and_choices)
{
    ck_assert_str_eq(run_completion("e"), "evaluate experiment");
    ck_assert_str_eq(run_completion("semi t.csv --new"), "--new-classes");
    ck_assert_str_eq(run_completion("cluster --outp"), "--output");
    ck_assert_str_eq(run_completion("cluster --criterion i"), "icl");
    ck_assert_str_eq(run_completion("cluster --criterion ="), "bic icl aic");
    ck_assert_str_eq(run_completion("cluster --plain t"), "");
}
END_TEST

START_TEST(the_c_example_labels_its_rows)
{
    ck_assert_str_eq(OUTPUT("\"$BUILD\"/doc/example | awk '$3 == ($1 < 3 ? \"small\" : \"large\")' "
                            "| wc -l"),
                     "12\n");
}
END_TEST

START_TEST(the_manuals_commands_run)
{
    const char *const pages[] = {"tutorial", "commands"};
    OUTPUT("cp \"$DATA\"/*.csv . && sed -n 's/^    //p' \"$SOURCE\"/doc/%s.md |\n"
           "  sed 's/--repeats [0-9]*/--repeats 2/' | sh -e",
           pages[_i]);
    ASSERT_CONTAINS(read_file("trials.csv"), "supervised");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("usage");
    TCase *tests = add_command_case(suite, "usage");
    tcase_add_test(tests, version_matches_the_library);
    tcase_add_test(tests, wrong_usage_exits_2);
    tcase_add_test(tests, every_command_has_help_with_an_example);
    tcase_add_test(tests, help_quotes_the_librarys_defaults);
    tcase_add_test(tests, bash_completes_commands_options_and_choices);
    tcase_add_test(tests, the_c_example_labels_its_rows);
    tcase_add_loop_test(tests, the_manuals_commands_run, 0, 2);
    return suite;
}
