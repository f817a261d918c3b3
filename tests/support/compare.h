/* Errors between actual and expected results. An error is relative where the expected magnitude is
 * above 1, absolute below, and infinite if either value is NaN. */
#ifndef TESTS_COMPARE_H
#define TESTS_COMPARE_H

#include "support/problem.h"
#include "support/suite.h"

#define ASSERT_SMALL(error, tolerance) ck_assert_double_le(error, tolerance)

/* Tolerances against the reference, which differs from the library only by rounding. */
constexpr double DOUBLE_TOLERANCE = 1e-9;
constexpr double SINGLE_TOLERANCE = 1e-4;

double compute_relative_error(double actual, double expected);
double compute_max_relative_error(const double *actual, const double *expected, size_t count);

/* The maximum error in weights, means and covariances, matching components in any order. */
double compute_model_error(const smx_model *actual, const smx_model *expected);

/* Whether the parameters and the likelihood are the same, bit for bit. */
bool are_models_identical(const smx_model *a, const smx_model *b);

/* The reference's fit from `p->options.init`, with its `fit.log_likelihood`. */
smx_model *reference_fit(const problem *p);

/* Fits the problem and returns the maximum error in parameters and likelihood. */
double compute_fit_error(const problem *p, const smx_model *expected);

/* Fits the problem and returns the maximum error against reference_fit. */
double compute_error_vs_reference(const problem *p);

/* The maximum error between the library's predictions for the rows of `x` and the reference's. */
double compute_prediction_error(const smx_model *model, const gsl_matrix *x);

/* Iterates the problem, and returns the maximum violation of EM's invariants: the
 * objective rises, kl is not negative, and bound + kl is the log-likelihood. */
double compute_em_invariant_error(const problem *p, size_t steps);

#endif
