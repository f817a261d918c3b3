/* Chooses rows to label that represent many others and differ from one another. */
#ifndef SMX_ANALYSE_MEDOIDS_H
#define SMX_ANALYSE_MEDOIDS_H

#include "analyse/blocks.h"

/* The limit on candidates, whose similarities are all held in memory, and on labelled rows. */
constexpr size_t SMX_MAX_CANDIDATES = 3000;

typedef struct smx_medoid_problem {
    const smx_model *model; /* supplies the encoding */
    const smx_data *data;
    const size_t *rows; /* the candidates, then the labelled rows */
    size_t candidate_count;
    size_t labelled_count;
    const double *uncertainties;  /* of each candidate, from 0 to 1; NULL means all 1 */
    const double *multiplicities; /* the rows that each candidate stands for; NULL means all 1 */
    size_t thread_count;
} smx_medoid_problem;

/* Writes `count` distinct indices of candidates, the most useful first. Ties go to the earlier
 * candidate. O(candidates² × features). */
smx_status smx_choose_medoids(const smx_medoid_problem *problem, size_t count, size_t *medoids,
                              smx_error *error);

#endif
