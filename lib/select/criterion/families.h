/* Compares starts and then covariance families, at one size. */
#ifndef SMX_SELECT_CRITERION_FAMILIES_H
#define SMX_SELECT_CRITERION_FAMILIES_H

#include "select/criterion/starts.h"

typedef struct smx_size_result {
    smx_trial best;
    smx_candidate candidates[SMX_FAMILY_COUNT]; /* `components` is 0 if one was not considered */
    double scores[SMX_FAMILY_COUNT];
} smx_size_result;

typedef struct smx_family_request {
    smx_start_request starts; /* its pilots are chosen from `families` */
    unsigned families;
    const smx_model *extra_start; /* or NULL */
    size_t round_count;           /* of halving among the families; with 0, the best start wins */
    const double *score_gaps;     /* families are admitted in this order, within the allowance */
} smx_family_request;

/* Improves `result` if it can. */
smx_status smx_compare_families(smx_start_generator *generator, const smx_family_request *request,
                                smx_size_result *result, smx_error *error);

#endif
