/* Scoring predictions against known classes. */
#ifndef SEMIMIX_METRICS_H
#define SEMIMIX_METRICS_H

#include <gsl/gsl_matrix_double.h>
#include <semimix/status.h>

SMX_BEGIN_DECLS

/* A confusion matrix with accumulated losses. True class c and predicted class c are the same
 * class, except for `adjusted_rand` and `mutual_information`, which do not assume so. */
typedef struct smx_tally {
    size_t true_classes;
    size_t predicted_classes;
    size_t rows;
    size_t *counts;         /* true_classes × predicted_classes */
    size_t *true_rows;      /* the sum of each row of `counts` */
    size_t *predicted_rows; /* the sum of each column */
    double log_loss_sum;
    double brier_sum;
} smx_tally;

/* Every score is NaN for an empty tally. */
typedef struct smx_scores {
    double error;             /* as a fraction */
    double error_lower;       /* lower limit of its 95% Wilson interval */
    double error_upper;       /* upper limit of that interval */
    double balanced_accuracy; /* mean recall over the true classes that occur */
    double log_loss;          /* in nats per row; a probability counts as at least DBL_EPSILON */
    double brier;             /* squared error summed over classes, per row: from 0 to 2 */
    double adjusted_rand;
    double mutual_information; /* normalised by the mean of the two entropies */
} smx_scores;

/* Allocates an empty tally. */
smx_status smx_tally_alloc(size_t true_classes, size_t predicted_classes, smx_tally **tally,
                           smx_error *error);

/* Frees a tally, or does nothing given NULL. */
void smx_tally_free(smx_tally *tally);

/* Counts rows, each predicted as its most probable class. `posteriors` has a column for each
 * predicted class, and a true class beyond those has probability 0. A row whose entry in `truth`
 * is not one of the true classes, such as SMX_UNLABELLED, is skipped. */
void smx_tally_add(smx_tally *tally, const int *truth, const gsl_matrix *posteriors);

/* Scores the rows counted so far. O(true classes × predicted classes). */
smx_scores smx_tally_scores(const smx_tally *tally);

/* Returns the fraction of the rows predicted as a class that belong to it, or NaN if there are
 * none. */
double smx_tally_precision(const smx_tally *tally, size_t class_index);

/* Returns the fraction of a class's rows that were predicted as it, or NaN if there are none. */
double smx_tally_recall(const smx_tally *tally, size_t class_index);

/* Returns the harmonic mean of a class's precision and recall, or NaN if no row has or is predicted
 * as that class. */
double smx_tally_f1(const smx_tally *tally, size_t class_index);

SMX_END_DECLS

#endif
