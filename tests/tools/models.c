/* Model files, and `show`. */
#include "tools/harness.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#define RELEASED SOURCE_DIR "/tests/tools/model-version-1.json"
#define ASSERT_SAME(a, b, count) ck_assert(are_bits_equal(a, b, (count) * sizeof *(a)))

static bool are_bits_equal(const void *first, const void *second, size_t bytes)
{
    return memcmp(first, second, bytes) == 0;
}

START_TEST(a_version_1_file_opens)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_load(RELEASED, &model, &error));
    ck_assert(model->features == 2 && model->classes == 3 && model->family == SMX_VVV);
    ck_assert_str_eq(model->feature_names[1], "größe \"x\"");
    ASSERT_SAME(model->component_class, ((size_t[]){0, 1, 1}), 3);
    ASSERT_SAME(model->weights, ((double[]){0.4, 0.3, 0.2}), 3);
    ASSERT_SAME(model->means, ((double[]){0, 1, 8, -3.5, 8, 9}), 6);
    ASSERT_SAME(model->covariances + 8, ((double[]){1, -0.5, -0.5, 1}), 4);
    ASSERT_SAME(model->scales, ((double[]){2, 0.5}), 2);
    ck_assert(model->noise_weight == 0.1 && model->noise_lower[1] == -20 &&
              model->noise_upper[0] == 20);
    const smx_fit_record fit = model->fit;
    ck_assert(fit.rows == 150 && fit.labelled_rows == 15 && fit.log_likelihood == -180.2 &&
              fit.parameters == 19 && fit.bic == 455.6 && fit.iterations == 12 && fit.converged &&
              fit.unlabelled_weight == 0.125 && fit.pooling == INFINITY && fit.decorrelation == 2);

    ASSERT_OK(smx_model_save(model, "again.json", &error));
    ck_assert_str_eq(strstr(read_file("again.json"), "\"features\""),
                     strstr(read_file(RELEASED), "\"features\""));
    ASSERT_CONTAINS(read_file("again.json"), "\"version\": 3,\n  \"inputs\"");
    smx_model_free(model);
}
END_TEST

START_TEST(numbers_read_back_exactly)
{
    const smx_family family = _i ? SMX_VVI : SMX_VVV;
    const size_t d = 40, components = 5, stored = _i ? d : d * d;
    smx_error error;
    smx_model *model, *loaded;
    ASSERT_OK(smx_model_alloc(d, 2, components, family, &model, &error));
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    for (size_t i = 0; i < components * d; i++) {
        model->means[i] = ldexp(gsl_ran_ugaussian(rng), (int)(i * 11 / 2) - 1060);
        model->covariances[i / d * stored + i % d * (_i ? 1 : d + 1)] +=
            ldexp(gsl_rng_uniform(rng) / 3, (int)(i * 5));
    }
    model->means[0] = -0.0;
    gsl_rng_free(rng);

    ASSERT_OK(smx_model_save(model, "model.json", &error));
    ASSERT_OK(smx_model_load("model.json", &loaded, &error));
    ck_assert(loaded->family == family && loaded->fit.rows == 0);
    ASSERT_SAME(loaded->weights, model->weights, components);
    ASSERT_SAME(loaded->means, model->means, components * d);
    ASSERT_SAME(loaded->covariances, model->covariances, components * stored);
    smx_model_free(model);
    smx_model_free(loaded);
}
END_TEST

START_TEST(names_that_look_like_json_stay_names)
{
    const char *const features[] = {"[1, 2]", "a\\\"[3]\\"}, *const classes[] = {"\n\033[1]"};
    smx_error error;
    smx_model *model, *loaded;
    ASSERT_OK(smx_model_alloc(2, 1, 1, SMX_VVV, &model, &error));
    ASSERT_OK(smx_model_set_names(model, features, classes, &error));
    ASSERT_OK(smx_model_save(model, "model.json", &error));
    ASSERT_OK(smx_model_load("model.json", &loaded, &error));
    ck_assert_str_eq(loaded->feature_names[0], features[0]);
    ck_assert_str_eq(loaded->feature_names[1], features[1]);
    ck_assert_str_eq(loaded->class_names[0], classes[0]);
    ck_assert_ptr_null(strchr(OUTPUT("semimix show model.json"), '\033'));
    smx_model_free(model);
    smx_model_free(loaded);
}
END_TEST

START_TEST(an_invalid_model_is_not_saved)
{
    smx_error error;
    smx_model *model;
    write_file("model.json", "old");
    ASSERT_OK(smx_model_alloc(2, 1, 1, SMX_VVV, &model, &error));
    model->means[1] = NAN;
    ck_assert_int_eq(smx_model_save(model, "model.json", &error), SMX_BAD_DATA);
    model->means[1] = 0;
    model->feature_names[0][0] = '\xff';
    ck_assert_int_eq(smx_model_save(model, "model.json", &error), SMX_BAD_DATA);
    ASSERT_CONTAINS(error.message, "UTF-8");
    ck_assert_str_eq(read_file("model.json"), "old");
    smx_model_free(model);
}
END_TEST

static const struct {
    const char *edit, *message;
} corruptions[] = {
    {"20,$d", "line 20, column 0"},
    {"s/\\[8, -3.5\\],/[8, -3.5] oops/", "line 21, column 28"},
    {"s/\\[8, 9\\]/[8, 1e999]/", "line 30"},
    {"s/\\[8, 9\\]/[8, NaN]/", "line 30"},
    {"s/\"rows\": 150/\"bic\": 1/", "duplicate"},
    {"1s/.*/length,width/", "not a model"},
    {"s/semimix-model/other/", "not a model"},
    {"s/\"version\": 1/\"version\": 4/", "needs a newer semimix"},
    {"/\"version\"/d", "version is missing"},
    {"s/\"length\"/7/", "features[0] is 7; expected a string"},
    {"s/\"noise\"\\]/\"cat\"]/", "classes[2] repeats"},
    {"s/VVV/XYZ/", "covariance is \"XYZ\""},
    {"s/VVV/VVI/", "components[0].covariance is an array of length 2 with non-numeric"},
    {"s/\"class\": \"cat\"/\"class\": \"cow\"/", "components[0].class"},
    {"s/\\[8, 9\\]/[8]/", "components[2].mean is an array of length 1; expected 2"},
    {"s/\\[8, 9\\]/[0, 2, 1]/", "components[2].mean is an array of length 3"},
    {"s/\\[8, 9\\]/[0, \"2\"]/", "components[2].mean is an array of length 2 with"},
    {"s/\\[0, 4\\]/[4]/", "components[1].covariance[1]"},
    {"s/0.4,/\"0.4\",/", "components[0].weight"},
    {"s/0.4,/0.5,/", "sum"},
    {"s/\\[0, 4\\]/[1, 4]/", "symmetric"},
    {"s/\\[0, 4\\]/[0, -4]/", "positive definite"},
    {"s/\\[8, 9\\]/[8, 9e30]/", "rounding error"},
    {"s/\\[-10, -20\\]/[]/", "noise.lower"},
    {"s/150/-1/", "fit.rows is -1"},
};

START_TEST(corruption_is_reported_with_its_location)
{
    OUTPUT("sed '%s' '%s' >bad.json", corruptions[_i].edit, RELEASED);
    const command_result result = run_script("semimix show bad.json");
    ck_assert_int_eq(result.status, 1);
    ASSERT_CONTAINS(result.err, "semimix show: bad.json: ");
    ASSERT_CONTAINS(result.err, corruptions[_i].message);
}
END_TEST

START_TEST(a_model_past_the_limit_is_refused_unread)
{
    ASSERT_FAILS(1, "model file is 150000000",
                 "echo '{\"format\": \"semimix-model\", \"version\": 1, \"covariance\": \"VVV\","
                 "\"classes\": [\"a\"], \"components\": [{}], \"features\": ['"
                 "$(seq -s, -f '\"%%g\"' 20000)']}' | semimix show /dev/stdin");
}
END_TEST

START_TEST(a_bom_and_crlf_line_ends_are_accepted)
{
    OUTPUT("{ printf '\\357\\273\\277'; sed 's/$/\\r/' '%s'; } >edited.json", RELEASED);
    ck_assert_str_eq(OUTPUT("semimix show edited.json"), OUTPUT("semimix show '%s'", RELEASED));
}
END_TEST

START_TEST(show_describes_the_model)
{
    const char *text = OUTPUT("semimix show '%s' | tr -s ' '", RELEASED);
    ASSERT_CONTAINS(text, "2 classes made of 3 components and noise");
    ASSERT_CONTAINS(text, "BIC 455.60, converged\n");
    ASSERT_CONTAINS(text, "cat 40.0%\ndog 30.0%\ndog 20.0%\nnoise 10.0%\n");
    ASSERT_CONTAINS(text, "length 0.00 8.00 8.00\n");
    ASSERT_CONTAINS(text, "\"x\" 1.41 2.00 1.00\n");
    ASSERT_FAILS(1, "absent.json: No such file", "semimix show absent.json");
    ASSERT_FAILS(1, "cannot write", "semimix show '%s' >/dev/full", RELEASED);
    ASSERT_FAILS(2, "MODEL", "semimix show");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("models");
    TCase *tests = add_command_case(suite, "models");
    tcase_add_test(tests, a_version_1_file_opens);
    tcase_add_loop_test(tests, numbers_read_back_exactly, 0, 2);
    tcase_add_test(tests, names_that_look_like_json_stay_names);
    tcase_add_test(tests, an_invalid_model_is_not_saved);
    tcase_add_loop_test(tests, corruption_is_reported_with_its_location, 0,
                        sizeof corruptions / sizeof *corruptions);
    tcase_add_test(tests, a_model_past_the_limit_is_refused_unread);
    tcase_add_test(tests, a_bom_and_crlf_line_ends_are_accepted);
    tcase_add_test(tests, show_describes_the_model);
    return suite;
}
