/* Tables of round or axis-aligned blobs, to be fitted with default settings. */
#ifndef TESTS_BLOBS_H
#define TESTS_BLOBS_H

#include "support/compare.h"

/* Features past the second have mean 0 and standard deviation `y_deviation`. */
typedef struct blob {
    size_t row_count;
    int true_label;
    double x, y;
    double x_deviation, y_deviation;
} blob;

/* The rows are ordered by blob. */
problem blobs_draw(const blob *blobs, size_t count, size_t features, int mode, unsigned seed);

#define BLOBS(list, ...) blobs_draw(list, sizeof(list) / sizeof *(list), __VA_ARGS__)

/* Leaves only the first `count` rows of each class labelled. */
void keep_labels(problem *p, size_t count);

/* Each row's predicted class, for the caller to free. */
int *predict_classes(const smx_model *model, const gsl_matrix *x);

/* The fraction of rows misclassified. Without labels, each true class is matched with the cluster
 * that holds most of its rows, and a cluster counts for only one class. */
double compute_error_rate(const smx_model *model, const problem *p);

#endif
