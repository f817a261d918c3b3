/* Evaluates a calibrated ensemble: each member's E-step, and the combination of their results. */
#ifndef SMX_PREDICT_ENSEMBLE_H
#define SMX_PREDICT_ENSEMBLE_H

#include "em/estep.h"

typedef struct smx_ensemble_member {
    const smx_density *density;
    double *priors; /* the class priors of `density` */
    double inverse_temperature;
} smx_ensemble_member;

/* Makes log densities comparable between rows. A feature that is the same in all components is left
 * out, and a missing cell counts as a typical one. */
typedef struct smx_support {
    size_t feature_count;
    size_t inert_count;
    struct smx_inert_feature {
        size_t index;
        double mean;
        double deviation;
    } *inert_features;
    double *typical_log_densities; /* of each feature; 0 if it is inert */
} smx_support;

/* Leaves any failure in the pool. */
smx_support smx_support_create(smx_pool *pool, const smx_model *model);

/* For row `index` of the current tile of an E-step under the support's model. */
double smx_support_get_log_density(const smx_support *support, const smx_estep *estep,
                                   size_t index);

/* Adds a member's log-likelihood ratios for the current tile to `log_ratios`, which is [class][row
 * of the block] with `stride` between classes. `scratch` holds SMX_TILE_ROWS × (classes + 1). */
void smx_add_log_ratios(const smx_ensemble_member *member, const smx_estep *estep, double *scratch,
                        double *log_ratios, size_t stride);

/* Overwrites such sums with class probabilities. `scratch` holds 2 × `row_count`. */
void smx_compute_class_probabilities(const double *priors, size_t class_count, double *log_ratios,
                                     size_t stride, size_t row_count, double *scratch);

typedef struct smx_ensemble {
    size_t member_count;
    size_t class_count;
    smx_ensemble_member members[SMX_MOST_MEMBERS];
    double *priors;

    const smx_density *primary;
    smx_support support; /* zero unless the classifier has one */
    double min_log_density;
    double contamination;
} smx_ensemble;

/* Per-thread workspace for up to SMX_TILE_ROWS rows. */
typedef struct smx_ensemble_workspace {
    smx_estep esteps[SMX_MOST_MEMBERS]; /* unused for a member that is the primary mixture */
    double *log_ratios;                 /* [class][row] */
    double *log_likelihoods;            /* [class][row] for one tile, plus two scratch rows */
    double *log_densities;              /* for each row, if the classifier has a support */
} smx_ensemble_workspace;

/* `primary` is the density of `model`. */
smx_status smx_ensemble_prepare(smx_pool *pool, const smx_model *model, const smx_density *primary,
                                size_t thread_count, smx_ensemble *ensemble, smx_error *error);

void smx_ensemble_workspace_create(smx_pool *pool, const smx_ensemble *ensemble,
                                   const smx_density *primary, smx_ensemble_workspace *workspace);

/* Resets the log ratios of `rows`, and accumulates the members other than the primary mixture. */
void smx_ensemble_begin_rows(const smx_ensemble *ensemble, smx_ensemble_workspace *workspace,
                             const smx_batch *rows);

/* Accumulates the current tile of `estep` for each member that uses its density. */
void smx_ensemble_add_tile(const smx_ensemble *ensemble, const smx_ensemble_workspace *workspace,
                           const smx_estep *estep);

/* Overwrites workspace->log_ratios with the class probabilities of `row_count` rows. */
void smx_ensemble_finish_rows(const smx_ensemble *ensemble, const smx_ensemble_workspace *workspace,
                              size_t row_count);

#endif
