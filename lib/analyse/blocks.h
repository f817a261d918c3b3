/* Streaming prediction, one block of rows at a time. */
#ifndef SMX_ANALYSE_BLOCKS_H
#define SMX_ANALYSE_BLOCKS_H

#include "base/result.h"
#include "data/rows.h"

#include <semimix/analyse.h>

/* Returns a matrix view that, unlike GSL's, may have zero rows. */
static inline gsl_matrix smx_view_matrix(double *cells, size_t rows, size_t columns)
{
    return (gsl_matrix){.size1 = rows, .size2 = columns, .tda = columns, .data = cells};
}

/* Copies rows from a matrix or a source. Absent labels are SMX_UNLABELLED, and absent weights 1. */
smx_status smx_fetch_rows(const smx_data *data, size_t first, size_t count, double *x, int *labels,
                          double *weights, smx_error *error);

/* Returns the lowest class index with the maximum posterior. */
static inline size_t smx_find_argmax(const double *posteriors, size_t classes)
{
    size_t best = 0;
    for (size_t c = 1; c < classes; c++)
        best = posteriors[c] > posteriors[best] ? c : best;
    return best;
}

/* Returns the most probable of two or more classes, other than `excluded`. */
static inline size_t smx_find_runner_up(const double *posteriors, size_t classes, size_t excluded)
{
    size_t best = excluded == 0;
    for (size_t c = best + 1; c < classes; c++)
        best = c != excluded && posteriors[c] > posteriors[best] ? c : best;
    return best;
}

typedef struct smx_scored_block {
    size_t first; /* index of the block's first row in the data */
    gsl_matrix x;
    int *labels; /* one of the data's classes, or SMX_UNLABELLED */
    double *weights;
    gsl_matrix posteriors;
} smx_scored_block;

/* A visitor may modify `block`, which is a copy. */
typedef void smx_block_visitor(smx_scored_block *block, void *context);

/* Fails unless `data` has one row source, with `model->inputs` columns. */
smx_status smx_check_inputs(const smx_model *model, const smx_data *data, smx_error *error);

/* Predicts this rank's rows in order. `data` must have passed smx_check_inputs. */
smx_status smx_visit_predictions(const smx_model *model, const smx_data *data, size_t threads,
                                 smx_block_visitor *visit, void *context, smx_error *error);

/* Replaces a block's labels by their indices in `map`. */
void smx_map_labels(const smx_class_map *map, smx_scored_block *block);

/* Fails if the data has classes and none matches a class of `model`. */
smx_status smx_check_match(const smx_model *model, const smx_class_map *map, smx_error *error);

#endif
