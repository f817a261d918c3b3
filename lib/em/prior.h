/* The prior: Σ_k [a_k ln π_k − ½ ν ln|Σ_k| − ½ tr(Σ_k⁻¹ Ψ_k)]. It adds a_k pseudo-rows to each
 * component's weight, and ν pseudo-rows with scatter Ψ_k to its covariance. */
#ifndef SMX_EM_PRIOR_H
#define SMX_EM_PRIOR_H

#include "data/units.h"
#include "em/statistics.h"

/* The prior's hyperparameters. Strengths are in pseudo-rows. */
typedef struct smx_shrinkage {
    double pooling;              /* ν: toward the pooled covariance; ∞ if tied */
    double decorrelation;        /* κ: of the pooled covariance toward its diagonal */
    double scale_pooling;        /* of each component's scales toward the pooled ones */
    double row_weight;           /* the weight of one pseudo-row */
    double weight_concentration; /* Dirichlet concentration, added to every a_k */
    double term_smoothing;       /* see smx_prior */
    bool has_variance_floor;     /* enforces smx_get_min_variance */
    const smx_units *units;

    /* For each class c < `prior_class_count`, the a_k of its components sum to
     * `class_concentration` × `class_prior_weights[c]`. */
    double class_concentration;
    size_t prior_class_count;
    const double *class_prior_weights;
} smx_shrinkage;

typedef struct smx_prior {
    double *counts;    /* a_k */
    double strength;   /* ν */
    double *scatters;  /* Ψ_k */
    double level_rows; /* pseudo-count per category and component, uniform over its levels */

    /* NULL, or the part of each component's count that was shrunk by an earlier fit. The prior then
     * applies only to the remaining fraction, so that repeated updates do not compound it. */
    const double *past_counts;
    double *fractions;

    /* Each level's further pseudo-count in a component of average count. It is proportional to the
     * count, so that small components are not flatter than large ones; it is thus no true prior. */
    double term_smoothing;

    /* The target for component k is S_k C S_k, with diagonal scales S_k and a common matrix C. */
    double *variances; /* pooled over the components */
    double *scales;
    double *common;
    double *scratch;
} smx_prior;

/* The factor on `strength` and `level_rows` for component k. */
static inline double smx_get_prior_fraction(const smx_prior *prior, size_t k)
{
    return prior->past_counts && prior->fractions ? prior->fractions[k] : 1;
}

void smx_prior_create(smx_pool *pool, const smx_model *model, smx_prior *prior);

/* Sets the prior's targets from `moments` (empirical Bayes). They stay fixed until the next
 * call. */
void smx_prior_set_targets(smx_prior *prior, const smx_shrinkage *shrinkage,
                           const smx_statistics *moments);

double smx_prior_penalty(const smx_prior *prior, const smx_model *model,
                         const smx_density *density);

#endif
