/* Initial models of one size, and a first comparison of them on a small sample. A size is a number
 * of clusters, or of new classes. */
#ifndef SMX_SELECT_CRITERION_STARTS_H
#define SMX_SELECT_CRITERION_STARTS_H

#include "select/criterion/trial.h"
#include "select/init/split_merge.h"

/* Tied, full and diagonal covariances represent all families while starts are compared. */
constexpr size_t SMX_PILOT_COUNT = 3;

typedef struct smx_start_generator {
    const smx_context *context;
    const smx_dataset *dataset;
    smx_pool pool;
    smx_subset sample;
    smx_points metrics[3]; /* k-means uses each in turn */
    size_t metric_count;
    smx_insertion_sites sites; /* found when first needed */
    uint64_t call_count;
} smx_start_generator;

typedef struct smx_start_request {
    size_t size;
    const smx_model *smaller; /* unless NULL, fits with one component fewer and one more */
    const smx_model *larger;
    size_t random_count;
    size_t pilot_count;
    smx_family pilots[SMX_PILOT_COUNT];
    double allowance; /* of work, which limits the random starts */
} smx_start_request;

/* The caller frees the generator's pool, even after a failure. */
smx_status smx_start_generator_prepare(const smx_context *context, const smx_dataset *dataset,
                                       smx_start_generator *generator, smx_error *error);

/* Improves `best`, which has a trial for each pilot family, with the best start in that family. */
smx_status smx_compare_starts(smx_start_generator *generator, const smx_start_request *request,
                              smx_trial *best, smx_error *error);

/* The components of a mixture of this size. */
static inline size_t smx_count_components(const smx_config *config, const smx_dataset *dataset,
                                          size_t size)
{
    return dataset->class_count * smx_max(config->options.per_class, 1) + size;
}

#endif
