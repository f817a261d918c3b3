/* Marker columns: those with the largest effect size between a class and the other classes. */
#include "analyse/profile.h"

#include <math.h>
#include <stdlib.h>

static smx_marker compare_with_other_classes(const smx_profile *profile, size_t class_index,
                                             size_t input, size_t level)
{
    const smx_class_moments *inside = smx_profile_slot(profile, class_index, input, level);
    smx_class_moments outside = {};
    for (size_t c = 0; c < profile->classes; c++)
        if (c != class_index)
            smx_mix_moments(&outside, *smx_profile_slot(profile, c, input, level));
    const double mean = inside->weight > 0 ? inside->mean : NAN,
                 outside_mean = outside.weight > 0 ? outside.mean : NAN;
    const double effect = (mean - outside_mean) / sqrt((inside->variance + outside.variance) / 2);
    return (smx_marker){input, level, mean, outside_mean, isnan(effect) ? 0 : effect};
}

static smx_marker find_best_marker(const smx_profile *profile, size_t class_index, size_t input)
{
    smx_marker best = compare_with_other_classes(profile, class_index, input, 0);
    for (size_t level = 1; level < profile->starts[input + 1] - profile->starts[input]; level++) {
        const smx_marker other = compare_with_other_classes(profile, class_index, input, level);
        best = other.effect > best.effect ? other : best;
    }
    return best;
}

static int compare_effects(const void *left, const void *right)
{
    const smx_marker *a = left, *b = right;
    if (fabs(a->effect) != fabs(b->effect))
        return fabs(a->effect) > fabs(b->effect) ? -1 : 1;
    return (a->input > b->input) - (a->input < b->input);
}

void smx_profile_markers(const smx_profile *profile, size_t class_index, smx_marker *markers)
{
    for (size_t input = 0; input < profile->inputs; input++)
        markers[input] = find_best_marker(profile, class_index, input);
    qsort(markers, profile->inputs, sizeof *markers, compare_effects);
}

void smx_profile_rank(const smx_profile *profile, smx_marker *markers)
{
    for (size_t input = 0; input < profile->inputs; input++)
        for (size_t c = 0; c < profile->classes; c++) {
            const smx_marker other = find_best_marker(profile, c, input);
            if (c == 0 || fabs(other.effect) > fabs(markers[input].effect))
                markers[input] = other;
        }
    qsort(markers, profile->inputs, sizeof *markers, compare_effects);
}
