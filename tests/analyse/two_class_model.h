/* A two-class model with closed-form posteriors. */
#ifndef TESTS_ANALYSE_TWO_CLASS_MODEL_H
#define TESTS_ANALYSE_TWO_CLASS_MODEL_H

#include "support/compare.h"

#include <math.h>

/* Unit Gaussians of equal weight at -1 ("left") and 1 ("right") on the first feature. */
static inline smx_model *create_two_class_model(size_t features)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(features, 2, 2, SMX_FULL, &model, &error));
    ASSERT_OK(smx_model_set_names(model, nullptr, (const char *[]){"left", "right"}, &error));
    model->means[0] = -1;
    model->means[features] = 1;
    return model;
}

/* The log odds are 2x. */
static inline double compute_right_posterior(double x)
{
    return 1 / (1 + exp(-2 * x));
}

static inline gsl_matrix view_matrix(double *cells, size_t rows, size_t columns)
{
    return gsl_matrix_view_array(cells, rows, columns).matrix;
}

#endif
