/* The formulas of smx_classifier, and copying one into a model. */
#ifndef SMX_MODEL_CLASSIFIER_H
#define SMX_MODEL_CLASSIFIER_H

#include "base/arrays.h"
#include "model/mixture.h"

#include <semimix/classes.h>

/* The cap on the log-likelihood ratio between the most likely class and any other. */
constexpr double SMX_MAX_LOG_RATIO = 400;

/* The degrees of freedom of the kernel below. */
constexpr double SMX_STUDENT_FREEDOM = 8;

/* (1 + z / 8)^−8: close to e^−z for small z, but with the heavy tail of Student's t, because
 * Gaussian posteriors are overconfident on rows far from every class. */
static inline double smx_compute_student_kernel(double z)
{
    const double root = 1 / (1 + z / SMX_STUDENT_FREEDOM), square = root * root;
    return square * square * (square * square);
}

/* The classifier that uses only the model's primary mixture, at the same total inverse
 * temperature. */
static inline smx_classifier smx_reduce_to_primary_member(const smx_classifier *classifier)
{
    return (smx_classifier){.members = 1,
                            .shares = classifier->shares,
                            .exponents = {smx_sum(classifier->exponents, classifier->members)},
                            .has_support = classifier->has_support,
                            .min_log_density = classifier->min_log_density,
                            .contamination = classifier->contamination};
}

/* The prior in the model's class probabilities. */
static inline double smx_get_class_prior(const smx_model *model, size_t class_index)
{
    return model->classifier.members > 0 ? model->classifier.shares[class_index]
                                         : smx_class_share(model, class_index);
}

/* Replaces the classifier of a heap-allocated `model` by a deep copy of `classifier`. */
smx_status smx_model_set_classifier(smx_model *model, const smx_classifier *classifier,
                                    smx_error *error);

#endif
