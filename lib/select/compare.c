#include "select/compare.h"

#include "base/arrays.h"
#include "pipeline/tunables.h"

#include <math.h>

void smx_sort_by_score(size_t *indices, size_t count, const double *scores)
{
    for (size_t i = 1; i < count; i++) {
        const size_t index = indices[i];
        size_t rank = i;
        for (; rank > 0 && scores[index] < scores[indices[rank - 1]] - SMX_TUNABLES.tie; rank--)
            indices[rank] = indices[rank - 1];
        indices[rank] = index;
    }
}

size_t smx_keep_best(size_t *indices, size_t count, const double *scores)
{
    smx_sort_by_score(indices, count, scores);
    return (count + SMX_TUNABLES.halving_rate - 1) / SMX_TUNABLES.halving_rate;
}

smx_status smx_run_halving(size_t candidate_count, smx_evaluator *evaluate, void *state,
                           smx_error *error)
{
    smx_pool pool = {};
    size_t *survivors = SMX_ALLOCATE(&pool, size_t, candidate_count);
    smx_halving_round round = {.survivors = survivors,
                               .survivor_count = candidate_count,
                               .scores = SMX_ALLOCATE(&pool, double, candidate_count),
                               .is_last = candidate_count == 0};
    smx_status status = SMX_POOL_STATUS(&pool, error);
    for (size_t i = 0; status == SMX_OK && i < candidate_count; i++)
        survivors[i] = i;
    for (; status == SMX_OK && !round.is_last; round.index++) {
        status = evaluate(state, &round, error);
        round.survivor_count = smx_keep_best(survivors, round.survivor_count, round.scores);
    }
    smx_pool_free(&pool);
    return status;
}

double smx_compare_scores(const smx_cases *cases, const smx_score *candidate,
                          const smx_score *baseline)
{
    if (!isfinite(candidate->total) || !isfinite(baseline->total))
        return isfinite(candidate->total) ? INFINITY : -INFINITY;
    const double mean = (smx_dot(cases->weights, baseline->losses, cases->count) -
                         smx_dot(cases->weights, candidate->losses, cases->count)) /
                        smx_sum(cases->weights, cases->count);
    double variance = 0;
    for (size_t i = 0; i < cases->count; i++) {
        const double residual = baseline->losses[i] - candidate->losses[i] - mean;
        variance += cases->variance_weights[i] * residual * residual;
    }
    return (baseline->total - candidate->total) /
           hypot(sqrt(variance), SMX_TUNABLES.min_standard_error);
}
