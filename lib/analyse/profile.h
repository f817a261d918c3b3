/* The moments of each input in each class. */
#ifndef SMX_ANALYSE_PROFILE_H
#define SMX_ANALYSE_PROFILE_H

#include <semimix/clusters.h>

typedef struct smx_class_moments {
    double weight; /* the class's mixing proportion, or 0 if undefined */
    double mean, variance;
} smx_class_moments;

/* A numeric input has one slot, and a categorical input one per level. */
struct smx_profile {
    size_t classes, inputs;
    size_t *starts;             /* inputs + 1 offsets of each input's first slot */
    smx_class_moments *moments; /* classes × slots */
};

static inline smx_class_moments *smx_profile_slot(const smx_profile *profile, size_t class_index,
                                                  size_t input, size_t level)
{
    return profile->moments + class_index * profile->starts[profile->inputs] +
           profile->starts[input] + level;
}

/* Merges the weighted moments `addend` into `total`. */
static inline void smx_mix_moments(smx_class_moments *total, smx_class_moments addend)
{
    if (!(addend.weight > 0))
        return;
    const double fraction = addend.weight / (total->weight += addend.weight),
                 offset = addend.mean - total->mean;
    total->mean += fraction * offset;
    total->variance = (1 - fraction) * (total->variance + fraction * offset * offset) +
                      fraction * addend.variance;
}

#endif
