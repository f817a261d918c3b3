#include "predict/posteriors.h"

#include <string.h>

/* The running argmax over classes for each row of a tile. Class indices are doubles, so that the
 * loop vectorises. */
typedef struct argmax {
    size_t row_count;
    size_t first_row;
    const uint32_t *row_indices; /* relative to `first_row`; NULL if they are consecutive */
    double classes[SMX_TILE_ROWS];
    double probabilities[SMX_TILE_ROWS];
} argmax;

static void initialise_argmax(argmax *best, size_t count, size_t first_row,
                              const uint32_t *row_indices)
{
    best->row_count = count;
    best->first_row = first_row;
    best->row_indices = row_indices;
    for (size_t i = 0; i < count; i++) {
        best->classes[i] = 0;
        best->probabilities[i] = 0;
    }
}

static size_t get_row_index(const argmax *best, size_t i)
{
    return best->first_row + (best->row_indices ? best->row_indices[i] : i);
}

/* A sum of responsibilities may exceed 1 by rounding error. */
static double clamp_probability(double posterior)
{
    return posterior < 1 ? posterior : 1;
}

/* Writes the probabilities of class `c` and updates the argmax. Call it in ascending order of
 * `c`. */
static void write_class(const smx_predictions *out, size_t c, const double *posteriors,
                        argmax *best)
{
    const size_t count = best->row_count;
    if (out->posteriors) {
        double *const column = out->posteriors->data + c;
        for (size_t i = 0, step = out->posteriors->tda; i < count; i++)
            column[get_row_index(best, i) * step] = clamp_probability(posteriors[i]);
    }
    if (!out->classes && !out->probabilities)
        return;
    const double class_index = (double)c;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double probability = posteriors[i], max_probability = best->probabilities[i],
                     best_class = best->classes[i];
        const double candidate =
            probability > max_probability ? class_index : 0; /* indices ascend, so max selects it */
        best->classes[i] = candidate > best_class ? candidate : best_class;
        best->probabilities[i] = probability > max_probability ? probability : max_probability;
    }
}

static void write_argmax(const smx_predictions *out, const argmax *best)
{
    for (size_t i = 0; out->classes && i < best->row_count; i++)
        out->classes[get_row_index(best, i)] = (int)best->classes[i];
    for (size_t i = 0; out->probabilities && i < best->row_count; i++)
        out->probabilities[get_row_index(best, i)] = clamp_probability(best->probabilities[i]);
}

void smx_write_tile_classes(const smx_predictions *out, const smx_estep *estep, size_t first_row)
{
    const smx_density *density = estep->density;
    argmax best;
    initialise_argmax(&best, estep->tile.count, first_row, estep->row_indices);
    for (size_t c = 0; c < density->class_count; c++) {
        const size_t *terms = density->by_class + density->class_starts[c];
        const size_t count = density->class_starts[c + 1] - density->class_starts[c];
        if (count == 1) {
            write_class(out, c, estep->tile.scores + *terms * SMX_TILE_ROWS, &best);
            continue;
        }
        double sums[SMX_TILE_ROWS];
        memset(sums, 0, best.row_count * sizeof *sums);
        for (size_t a = 0; a < count; a++)
            smx_add_scaled(sums, estep->tile.scores + terms[a] * SMX_TILE_ROWS, 1, best.row_count);
        write_class(out, c, sums, &best);
    }
    write_argmax(out, &best);
}

void smx_write_classes(const smx_predictions *out, const double *posteriors, size_t class_count,
                       size_t first_row, size_t count)
{
    argmax best;
    initialise_argmax(&best, count, first_row, nullptr);
    for (size_t c = 0; c < class_count; c++)
        write_class(out, c, posteriors + c * SMX_TILE_ROWS, &best);
    write_argmax(out, &best);
}
