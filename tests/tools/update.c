/* semimix update */
#include "tools/harness.h"

START_TEST(a_new_level_is_read_from_the_batch)
{
    OUTPUT("grep -v ,Q, $DATA/titanic.csv | head -200 > old.csv\n"
           "(head -1 old.csv; grep ,Q, $DATA/titanic.csv) > new.csv\n"
           "semimix train old.csv --label class --per-class 1 -o old.json\n"
           "semimix update old.json new.csv --label class -o new.json");
    ASSERT_CONTAINS(read_file("new.json"), "\"Embarked=Q\"");
    ck_assert_str_eq(run_script("semimix predict new.json new.csv").err, "");
    ASSERT_FAILS(2, "old.json", "semimix update old.json new.csv -o old.json");
}
END_TEST

START_TEST(a_released_model_is_weighted_by_its_row_count)
{
    const char *const directory = "$SOURCE/tests/fixtures/released";
    const double row_count =
        parse_number_after(OUTPUT("cat %s/cluster.json", directory), "\"rows\":");
    const char *model =
        OUTPUT("semimix sample %s/cluster.json -n 7 | semimix update %s/cluster.json - -q -o -",
               directory, directory);
    ck_assert_double_eq_tol(parse_number_after(model, "\"total_weight\":"), row_count + 7, 1e-6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("update");
    TCase *tests = add_command_case(suite, "update");
    tcase_add_test(tests, a_new_level_is_read_from_the_batch);
    tcase_add_test(tests, a_released_model_is_weighted_by_its_row_count);
    return suite;
}
