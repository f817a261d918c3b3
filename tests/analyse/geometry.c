/* Outlier thresholds and the plane of a plot, against their closed forms. */
#include "analyse/two_class_model.h"

/* Of a unit Gaussian, 5% lies beyond 2.448 in two dimensions and beyond 1.960 in one. */
START_TEST(outliers_lie_beyond_the_chi_squared_quantile_of_their_observed_cells)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(2, 1, 1, SMX_FULL, &model, &error));
    const gsl_matrix x = view_matrix((double[]){2.4, 0, 0, 2.5, 1.9, NAN, NAN, 2.02}, 4, 2);
    smx_predictor *predictor;
    smx_outlier_test *test;
    double densities[4];
    bool outliers[4];
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, &x, &(smx_predictions){.log_densities = densities}, &error));
    ck_assert_int_eq(smx_outlier_test_alloc(model, 1, 1, 1, &test, nullptr), SMX_BAD_ARGUMENT);
    ASSERT_OK(smx_outlier_test_alloc(model, 0.05, 1, 1, &test, &error));
    ASSERT_OK(smx_find_outliers(test, &x, densities, outliers, &error));
    ck_assert(!outliers[0] && outliers[1] && !outliers[2] && outliers[3]);
    smx_outlier_test_free(test);
    smx_predictor_free(predictor);
    smx_model_free(model);
}
END_TEST

/* With a common covariance S, Fisher's direction is S⁻¹ times the difference of the means. */
START_TEST(the_first_axis_is_fishers_discriminant)
{
    smx_error error;
    smx_model *model = create_two_class_model(3);
    for (size_t k = 0; k < 2; k++)
        model->covariances[9 * k + 1] = model->covariances[9 * k + 3] = 0.6;
    smx_plane *plane;
    ASSERT_OK(smx_plane_alloc(model, nullptr, 0, &plane, &error));
    ck_assert(plane->discriminant && plane->axes == 2 && plane->heaviest[0] == 0);
    ASSERT_SMALL(compute_max_relative_error(plane->directions, (double[]){1.25, -0.75, 0}, 3),
                 1e-5);
    ck_assert_double_eq_tol(smx_plane_covariance(plane, model, 0, 1, 1), 1, DOUBLE_TOLERANCE);
    ck_assert_double_eq_tol(smx_plane_covariance(plane, model, 0, 0, 1), 0, DOUBLE_TOLERANCE);
    smx_plane_free(plane);

    ck_assert_int_eq(smx_plane_alloc(model, (size_t[]){3}, 1, &plane, nullptr), SMX_BAD_ARGUMENT);
    ASSERT_OK(smx_plane_alloc(model, (size_t[]){2, 0}, 2, &plane, &error));
    ck_assert_double_eq(smx_plane_position(plane, 0, (double[]){4, 5, 6}), 6);
    smx_plane_free(plane);
    smx_model_free(model);
}
END_TEST

/* Two distant components with areas in the ratio 1:4 exclude 1% and 4% of the mass at one
 * density. */
START_TEST(the_ellipses_of_a_class_lie_at_one_density)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(2, 1, 2, SMX_DIAG, &model, &error));
    model->means[2] = 100;
    model->covariances[2] = model->covariances[3] = 4;
    smx_plane *plane;
    ASSERT_OK(smx_plane_alloc(model, nullptr, 0, &plane, &error));
    double radii[2];
    smx_plane_radii(plane, model, 0.95, radii);
    ASSERT_SMALL(compute_max_relative_error(
                     radii, (double[]){sqrt(-2 * log(0.02)), sqrt(-2 * log(0.08))}, 2),
                 DOUBLE_TOLERANCE);
    smx_plane_free(plane);
    smx_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("geometry");
    TCase *tests = tcase_create("geometry");
    tcase_add_test(tests, outliers_lie_beyond_the_chi_squared_quantile_of_their_observed_cells);
    tcase_add_test(tests, the_first_axis_is_fishers_discriminant);
    tcase_add_test(tests, the_ellipses_of_a_class_lie_at_one_density);
    suite_add_tcase(suite, tests);
    return suite;
}
