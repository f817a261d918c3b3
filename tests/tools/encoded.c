/* Model files of every version, and the commands on a mixed table. */
#include "tools/harness.h"

#include <math.h>

/* Its inputs make the columns asinh(a), n and b=u, and the first two are projected. */
static const char projected[] =
    "{\"format\": \"semimix-model\", \"version\": 2,\n"
    "\"inputs\": [{\"name\": \"a\", \"asinh\": {\"origin\": 1, \"scale\": 2}}, {\"name\": \"n\"},\n"
    "{\"name\": \"b\", \"levels\": [\"u\", \"v\", \"w\"], \"groups\": [0, 1, 1],"
    " \"shares\": [1, 0.75, 0.25]}],\n"
    "\"projection\": {\"centres\": [0, 1], \"scales\": [1, 5], \"variances\": [2],"
    " \"residual\": 0.25, \"axes\": [[0.6, 0.8]]},\n"
    "\"features\": [\"pc1\", \"b=u\"], \"classes\": [\"c\"], \"covariance\": \"VVI\",\n"
    "\"components\": [{\"class\": \"c\", \"weight\": 1, \"mean\": [0, 1], \"covariance\": [1, "
    "1]}]}\n";

static const struct {
    const char *name, *rows;
} released_models[] = {
    {"train", "rows"},        {"cluster", "rows"},          {"noise", "rows"},
    {"classifier", "rows"},   {"categories", "passengers"}, {"levels", "passengers"},
    {"ranges", "passengers"}, {"logit", "passengers"},      {"positive", "rows"},
    {"terms", "documents"}};

START_TEST(a_released_model_predicts_as_it_did)
{
    const char *name = released_models[_i].name, *rows = released_models[_i].rows;
    ck_assert_str_eq(
        OUTPUT("cd \"$SOURCE\"/tests/fixtures/released\n"
               "semimix predict %s.json %s.csv --probabilities | paste -d, - %s.csv | awk -F, '\n"
               "  { for (j = 1; j <= NF / 2; j++) { a = $j; b = $(j + NF / 2)\n"
               "      if (j == 1 || NR == 1 ? a != b : (a - b) ^ 2 > 1e-18 * b * b + 1e-200) "
               "wrong++ } }\n"
               "  END { print NR, wrong + 0 }'",
               name, rows, name),
        "11 0\n");

    smx_error error;
    smx_model *model;
    OUTPUT("cp \"$SOURCE\"/tests/fixtures/released/%s.json old.json; cp "
           "\"$SOURCE\"/tests/fixtures/released/%s.csv rows.csv",
           name, rows);
    ASSERT_OK(smx_model_load("old.json", &model, &error));
    ASSERT_OK(smx_model_save(model, "new.json", &error));
    ASSERT_CONTAINS(read_file("new.json"), "\"version\": 3");
    ck_assert_str_eq(OUTPUT("semimix predict new.json rows.csv --probabilities"),
                     OUTPUT("semimix predict old.json rows.csv --probabilities"));
    smx_model_free(model);
}
END_TEST

/* At a = 1 and n = 6 the standardised columns are (0, 1): a component of 0.8 and a residual of 0.6.
 */
START_TEST(a_version_2_file_has_the_density_that_the_manual_gives)
{
    write_file("m.json", projected);
    const char *out = OUTPUT("printf 'a,n,b\\n1,6,w\\n' | semimix predict m.json - | tail -n 1");
    const double gaussians = -1.5 * log(2 * M_PI) - 0.5 * (0.64 + 1 + 0.36 / 0.25 + log(0.25));
    ck_assert_double_eq_tol(parse_number_after(out, "c,1,"), gaussians - log(2 * 5) + log(0.25),
                            1e-9);
}
END_TEST

static const struct {
    const char *edit, *message;
} corruptions[] = {
    {"s/\"inputs\"/\"other\"/", "inputs is missing"},
    {"s/\"name\": \"n\"/\"name\": \"a\"/", "inputs[1] repeats"},
    {"s/\"scale\": 2/\"scale\": 0/", "inputs[0].asinh"},
    {"s/\"w\"/\"u\"/", "inputs[2].levels[2] repeats"},
    {"s/\\[0, 1, 1\\]/[0, 2, 2]/", "inputs[2].shares sum to 0 in group 1"},
    {"s/\\[0, 1, 1\\]/[0, 1, 1e9]/", "inputs[2].groups[2] is 1e+09"},
    {"s/0.75/0.5/", "shares sum to 0.75"},
    {"s/\"name\": \"n\"/&, \"flag\": {\"off\": 0, \"on\": 1, \"leader\": 1}/", "inputs[1].flag"},
    {"s/0.8/0.9/", "projection.axes[0]"},
    {"s/0.25, \"axes/-1, \"axes/", "residual is -1"},
    {"s/\"projection\"/\"other\"/", "features has 2 names; expected 3"},
};

START_TEST(a_corrupt_encoding_is_reported_with_its_location)
{
    write_file("m.json", projected);
    ASSERT_FAILS(1, corruptions[_i].message, "sed '%s' m.json >bad.json; semimix show bad.json",
                 corruptions[_i].edit);
}
END_TEST

START_TEST(outputs_use_the_original_units_and_levels)
{
    OUTPUT("semimix train \"$DATA\"/titanic.csv --label class -o m.json");
    ASSERT_CONTAINS(read_file("m.json"), "\"asinh(Fare)\"");
    /* Always guessing that women lived and men died has an error of 21.3%. */
    ck_assert_double_lt(
        parse_number_after(OUTPUT("semimix evaluate m.json \"$DATA\"/titanic.csv --label class"),
                           "Error"),
        21.3);
    ck_assert_str_eq(OUTPUT("semimix impute m.json \"$DATA\"/titanic.csv | cut -d, -f7 | sort -u"),
                     "C\nEmbarked\nQ\nS\n");

    /* Of the passengers, 35% were women, and the mean fare was 32.2. */
    const char *drawn =
        OUTPUT("semimix sample m.json -n 20000 | awk -F, '{ w += $2 == \"female\"; f += $6 }\n"
               "END { print \"women\", w / NR, \"fare\", f / NR }'");
    ck_assert_double_eq_tol(parse_number_after(drawn, "women"), 0.352, 0.02);
    ck_assert_double_eq_tol(parse_number_after(drawn, "fare"), 32.2, 4);
}
END_TEST

START_TEST(encoding_options_are_applied)
{
    const char *const train = "semimix train \"$DATA\"/wine.csv --label class -q -o m.json";
    OUTPUT("%s --transform none --dimensions all", train);
    ASSERT_CONTAINS(read_file("m.json"), "\"features\": [\"Alcohol\", \"Malic\", ");
    OUTPUT("%s --transform asinh --dimensions auto", train);
    ASSERT_CONTAINS(read_file("m.json"), "\"features\": [\"asinh(Alcohol)\", ");
    OUTPUT("%s --dimensions 2", train);
    ASSERT_CONTAINS(read_file("m.json"), "\"features\": [\"pc1\", \"pc2\"]");
    ASSERT_FAILS(2, "--dimensions", "%s --dimensions 0", train);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("encoded");
    TCase *tests = add_command_case(suite, "encoded");
    tcase_add_loop_test(tests, a_released_model_predicts_as_it_did, 0,
                        sizeof released_models / sizeof *released_models);
    tcase_add_test(tests, a_version_2_file_has_the_density_that_the_manual_gives);
    tcase_add_loop_test(tests, a_corrupt_encoding_is_reported_with_its_location, 0,
                        sizeof corruptions / sizeof *corruptions);
    tcase_add_test(tests, outputs_use_the_original_units_and_levels);
    tcase_add_test(tests, encoding_options_are_applied);
    return suite;
}
