/* The two ways in which candidates are compared: successive halving, and a paired z-score. */
#ifndef SMX_SELECT_COMPARE_H
#define SMX_SELECT_COMPARE_H

#include "base/memory.h"

/* Sorts `indices` by rising score. Ties keep their order. */
void smx_sort_by_score(size_t *indices, size_t count, const double *scores);

/* Sorts likewise, and returns how many go on to another round of halving. */
size_t smx_keep_best(size_t *indices, size_t count, const double *scores);

typedef struct smx_halving_round {
    size_t index;
    const size_t *survivors;
    size_t survivor_count;
    double *scores; /* by candidate; lower is better */
    bool is_last;
} smx_halving_round;

/* Spends more work on the survivors, and updates their scores and `is_last`. */
typedef smx_status smx_evaluator(void *state, smx_halving_round *round, smx_error *error);

smx_status smx_run_halving(size_t candidate_count, smx_evaluator *evaluate, void *state,
                           smx_error *error);

/* The cases on which candidates are scored. */
typedef struct smx_cases {
    size_t count;
    double *weights;
    double *variance_weights; /* weight² over the independent rows that a case stands for */
} smx_cases;

typedef struct smx_score {
    double *losses; /* of each case */
    double total;   /* their weighted sum, plus any penalty; infinite if the fit failed */
} smx_score;

/* How far `candidate`'s total is below `baseline`'s, in paired standard errors. */
double smx_compare_scores(const smx_cases *cases, const smx_score *candidate,
                          const smx_score *baseline);

#endif
