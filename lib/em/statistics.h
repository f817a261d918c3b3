/* Sufficient statistics: each component's count N_k = Σ w γ, and its responsibility-weighted mean
 * and covariance. */
#ifndef SMX_EM_STATISTICS_H
#define SMX_EM_STATISTICS_H

#include "em/density.h"

typedef struct smx_statistics {
    size_t features;
    size_t components;
    smx_storage storage;
    const size_t *component_class;
    double *counts;
    double noise_count;
    double *means;
    double *covariances;
    /* `shares` holds the indicators' means, which sum to less than 1 in a category with missing
     * cells. smx_statistics_create adds a last row for the background. */
    smx_multinomials multinomials;
} smx_statistics;

/* Allocates zeroed statistics with the dimensions and classes of `model`. Returns NULL if
 * allocation fails. */
smx_statistics *smx_statistics_create(smx_pool *pool, const smx_model *model);

/* Views a model's parameters as statistics, without copying. */
smx_statistics smx_statistics_view(const smx_model *model);

static inline double smx_statistics_variance(const smx_statistics *moments, size_t component,
                                             size_t feature)
{
    return moments
        ->covariances[component * moments->storage.size + feature * moments->storage.step];
}

/* Returns the total count of a class's components. */
double smx_statistics_class_count(const smx_statistics *moments, size_t class_index);

static inline double smx_statistics_total(const smx_statistics *moments)
{
    return smx_sum(moments->counts, moments->components) + moments->noise_count;
}

/* Merges the statistics of other rows into `moments`. `scratch` holds one row. */
void smx_statistics_add(smx_statistics *moments, const smx_statistics *addend, double *scratch);

/* Returns Σ w γ (ln π + ln N(x; μ, Σ)) over the rows that `moments` summarises. `density` must
 * match `model`. */
double smx_statistics_likelihood(const smx_statistics *moments, const smx_model *model,
                                 const smx_density *density, double *scratch);

/* Reinitialises each empty component by splitting a large one, and returns their number. With
 * `only_classes`, a component stays empty if another of its class has rows. See smx_split_component
 * for `units` and `scratch`. */
size_t smx_statistics_reinitialise_empty(smx_statistics *moments, bool only_classes,
                                         const double *units, double *scratch);

#endif
