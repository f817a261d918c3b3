/* Helpers for the encoding tests. */
#ifndef TESTS_ENCODE_SHARED_H
#define TESTS_ENCODE_SHARED_H

#include "support/blobs.h"

/* Each row's log density, for the caller to free. */
double *compute_log_densities(const smx_model *model, const gsl_matrix *x);

/* Imputes the missing cells of `x`, and returns their standard deviations. */
gsl_matrix *impute_cells(const smx_model *model, gsl_matrix *x);

gsl_matrix *draw_rows(const smx_model *model, int only_class, size_t row_count);

/* The serialised model, for the caller to free. */
char *serialise_model(const smx_model *model);

/* Asserts the invariants of any default fit: the model round-trips exactly, refitting on one thread
 * from a source gives the same bytes, and a warm start keeps the encoding. */
void assert_reproducible(problem *p, const smx_model *model);

#endif
