/* The caller's options, checked and resolved once. No stage changes them. */
#ifndef SMX_PIPELINE_CONFIG_H
#define SMX_PIPELINE_CONFIG_H

#include "base/memory.h"
#include "pipeline/tunables.h"

#include <semimix/fit.h>

/* The optional parts of the pipeline. Options disable some, and the ablation benchmark each. */
typedef enum smx_mechanism {
    SMX_TRANSFORM_CHECKS = 1 << 0,
    SMX_SPLIT_STARTS = 1 << 1,
    SMX_INSERTION_STARTS = 1 << 2,
    SMX_MERGE_STARTS = 1 << 3,
    SMX_RARE_CLUSTERS = 1 << 4,
    SMX_SHIFT_DETECTION = 1 << 5,
    SMX_AVERAGING = 1 << 6,
    SMX_REFINEMENT = 1 << 7,
    SMX_LOCAL_MEMBER = 1 << 8,
    SMX_SHAPES = 1 << 9,
    SMX_DEQUANTISATION = 1 << 10,
    SMX_HEAVY_TAILS = 1 << 11,
    SMX_SPECTRAL_GROUPING = 1 << 12,
    SMX_QUANTISATION = 1 << 13,
    SMX_COMPACT_ENCODING = 1 << 14,
    SMX_MISSING_INDICATORS = 1 << 15
} smx_mechanism;

typedef struct smx_config {
    smx_options options; /* `threads` is at least 1 */
    double min_tolerance;
    bool is_automatic;   /* the family is left open, so columns are standardised and encoded */
    bool uses_criterion; /* selects by an information criterion, not by cross-validation */
    bool searches_in_single;
    bool
        keeps_all_columns; /* even constant and duplicate ones, as an update's batch may be small */
    unsigned mechanisms;   /* a set of smx_mechanism */
} smx_config;

/* `options` may be NULL. `class_count` is the number of classes that labels can name. */
smx_status smx_resolve_config(const smx_options *options, size_t class_count, smx_config *config,
                              smx_error *error);

static inline bool smx_is_enabled(const smx_config *config, smx_mechanism mechanism)
{
    return (config->mechanisms & mechanism) != 0;
}

static inline smx_family smx_get_first_family(unsigned families)
{
    return (smx_family)__builtin_ctz(families);
}

/* The family in which `options.init` is continued: its own, unless the options name another. */
static inline smx_family smx_get_initial_family(const smx_config *config)
{
    const unsigned families = config->options.families;
    return __builtin_popcount(families) == 1 ? smx_get_first_family(families)
                                             : config->options.init->family;
}

/* The classes of a model other than its noise. */
static inline size_t smx_count_gaussian_classes(const smx_model *model)
{
    return model->classes - (model->noise_weight > 0);
}

#endif
