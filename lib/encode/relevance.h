/* Tests of single columns, which find those that a projection should not mix with the others.
 * Each statistic is a z-score: about standard normal, or smaller, if the column is noise. */
#ifndef SMX_ENCODE_RELEVANCE_H
#define SMX_ENCODE_RELEVANCE_H

#include "data/rows.h"

typedef enum smx_column_test {
    SMX_TEST_CLASSES,     /* the classes differ in the column's mean or dispersion */
    SMX_TEST_MISSINGNESS, /* the classes differ in how often its cells are missing */
    SMX_TEST_MODES        /* its density has a dip; labels are not used */
} smx_column_test;

typedef struct smx_tested_rows {
    smx_batch rows; /* `stride` is the number of columns */
    size_t class_count;
    double independent_fraction; /* the effective sample size over the number of rows */
    size_t thread_count;
} smx_tested_rows;

/* Returns each column's z-score, in `pool`, or NULL if allocation fails. */
double *smx_test_columns(smx_pool *pool, const smx_tested_rows *sample, smx_column_test test);

/* The z-score that the largest of `test_count` noise columns exceeds in under 1% of samples. A
 * stricter selection on the labels than this barely biases a cross-validation on the same rows. */
double smx_compute_critical_z(size_t test_count);

#endif
