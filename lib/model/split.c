#include "model/split.h"

#include <math.h>
#include <string.h>

constexpr size_t POWER_ITERATIONS = 12;

/* The mean of the standard half-normal distribution, √(2/π). */
constexpr double HALF_NORMAL_MEAN = 0.7978845608028654;

/* Computes by power iteration the `offset` of one standard deviation along the principal axis. */
static void find_principal_axis(const smx_storage *storage, const double *covariance,
                                const double *scales, double *direction, double *offset)
{
    const size_t d = storage->features;
    size_t largest = 0;
    for (size_t j = 0; j < d; j++)
        if (sqrt(covariance[j * storage->step]) / scales[j] >
            sqrt(covariance[largest * storage->step]) / scales[largest])
            largest = j;
    for (size_t j = 0; j < d; j++)
        offset[j] = j == largest ? sqrt(covariance[j * storage->step]) : 0;
    if (storage->ops->form == SMX_FORM_DIAGONAL || offset[largest] == 0)
        return;
    for (size_t step = 0; step < POWER_ITERATIONS; step++) {
        double variance = 0;
        for (size_t j = 0; j < d; j++)
            direction[j] = offset[j] / scales[j] / scales[j];
        for (size_t i = 0; i < d; i++) {
            offset[i] = storage->ops->multiply_vector(d, covariance, direction, i);
            variance += direction[i] * offset[i];
        }
        for (size_t j = 0; j < d; j++)
            offset[j] /= sqrt(variance);
    }
}

/* Multinomials have no principal axis, so the halves are perturbed in opposite directions on the
 * level whose probability is nearest ½, and EM then adapts the other categories. */
static void split_levels(const smx_multinomials *multinomials, size_t component, size_t target,
                         double perturbation)
{
    double *first = multinomials->shares + component * multinomials->levels,
           *second = multinomials->shares + target * multinomials->levels;
    size_t level = 0, category = 0;
    for (size_t l = 0; l < multinomials->levels; l++)
        level = fabs(first[l] - 0.5) < fabs(first[level] - 0.5) - 1e-9 ? l : level;
    while (multinomials->starts[category + 1] <= level)
        category++;
    memcpy(second, first, multinomials->levels * sizeof *first);
    const double total =
        smx_sum(first + multinomials->starts[category],
                multinomials->starts[category + 1] - multinomials->starts[category]);
    const double remainder = total - first[level],
                 transfer = perturbation * fmin(first[level], remainder);
    for (size_t l = multinomials->starts[category];
         transfer > 0 && l < multinomials->starts[category + 1]; l++) {
        const double change = l == level ? transfer : -transfer * first[l] / remainder;
        second[l] += change;
        first[l] -= change;
    }
}

void smx_split_component(const smx_components *mixture, size_t component, size_t target,
                         const double *scales, double *scratch)
{
    const size_t d = mixture->storage.features, size = mixture->storage.size;
    double *offset = scratch, *covariance = mixture->covariances + component * size;
    if (d > 0)
        find_principal_axis(&mixture->storage, covariance, scales, scratch + d, offset);
    if (mixture->multinomials.levels > 0)
        split_levels(&mixture->multinomials, component, target, d > 0 ? 0 : HALF_NORMAL_MEAN);

    mixture->storage.ops->add_outer(d, covariance, offset, -HALF_NORMAL_MEAN * HALF_NORMAL_MEAN);
    memcpy(mixture->covariances + target * size, covariance, size * sizeof *covariance);
    mixture->weights[target] = mixture->weights[component] /= 2;
    for (size_t j = 0; j < d; j++) {
        mixture->means[target * d + j] =
            mixture->means[component * d + j] + HALF_NORMAL_MEAN * offset[j];
        mixture->means[component * d + j] -= HALF_NORMAL_MEAN * offset[j];
    }
}
