#include "select/criterion/families.h"

#include "select/compare.h"

static char get_orientation(smx_family family)
{
    return smx_family_code(family)[2];
}

/* Lists a trial in the result, keeps it if it is the best, and clears it. */
static void record_trial(smx_size_result *result, smx_trial *trial)
{
    const smx_family family = trial->candidate.family;
    const bool is_first = result->candidates[family].components == 0;
    if (trial->candidate.components > 0 && (is_first || trial->score < result->scores[family])) {
        result->candidates[family] = trial->candidate;
        result->scores[family] = trial->score;
    }
    smx_trial_keep_better(&result->best, trial);
}

/* The families that have enough rows and fit in the allowance. The others get a failure in
 * `result`. */
static unsigned admit_families(const smx_start_generator *generator,
                               const smx_family_request *request, smx_size_result *result)
{
    const smx_dataset *dataset = generator->dataset;
    const size_t row_count = dataset->sample.rows.local.count;
    const size_t component_count =
        smx_count_components(generator->context->config, dataset, request->starts.size);
    size_t order[SMX_FAMILY_COUNT];
    for (size_t f = 0; f < SMX_FAMILY_COUNT; f++)
        order[f] = f;
    smx_sort_by_score(order, SMX_FAMILY_COUNT, request->score_gaps);
    unsigned admitted = 0;
    double allowance = request->starts.allowance;
    for (size_t i = 0; i < SMX_FAMILY_COUNT; i++) {
        const smx_family family = (smx_family)order[i];
        if (!(request->families & SMX_FAMILY(family)))
            continue;
        const size_t matrix_count =
            get_orientation(family) == 'V' ? component_count : get_orientation(family) == 'E';
        const double cost =
            4 * (double)SMX_TUNABLES.first_round_steps *
            smx_estimate_step_cost(&dataset->shape, family, row_count, component_count);
        const char *failure = nullptr;
        if (dataset->families != SMX_FAMILY(family) &&
            matrix_count * smx_count_gaussian_features(dataset) + component_count > row_count)
            failure = "there are too few rows for its parameters";
        else if (admitted && cost > allowance)
            failure = "the budget went to families with better scores";
        if (!failure) {
            admitted |= SMX_FAMILY(family);
            allowance -= cost;
        } else if (result->candidates[family].components == 0) {
            result->candidates[family] =
                smx_make_candidate(dataset, family, component_count, failure);
            result->scores[family] = INFINITY;
        }
    }
    return admitted;
}

static void choose_pilots(unsigned families, smx_start_request *request)
{
    static const smx_family preferred[SMX_PILOT_COUNT] = {SMX_TIED, SMX_FULL, SMX_DIAG};
    const bool are_few = (size_t)__builtin_popcount(families) <= SMX_PILOT_COUNT;
    for (size_t i = 0; !are_few && i < SMX_PILOT_COUNT; i++)
        if (families & SMX_FAMILY(preferred[i]))
            request->pilots[request->pilot_count++] = preferred[i];
    const size_t min_count = are_few ? SMX_PILOT_COUNT : 1;
    for (smx_family family = 0; family < SMX_FAMILY_COUNT; family++)
        if (request->pilot_count < min_count && (families & SMX_FAMILY(family)))
            request->pilots[request->pilot_count++] = family;
}

/* Each family starts from the best pilot, from the pilot with its orientation, and from any
 * `extra_start`. Costly families come first, so that the threads finish together. */
static size_t list_trials(unsigned families, const smx_trial *pilots, const smx_model *extra_start,
                          smx_trial *trials)
{
    const smx_trial *best = pilots;
    for (size_t p = 1; p < SMX_PILOT_COUNT; p++)
        best = smx_trial_is_better(&pilots[p], best) ? &pilots[p] : best;
    size_t count = 0;
    for (smx_family family = SMX_FAMILY_COUNT; family-- > 0;) {
        if (!(families & SMX_FAMILY(family)))
            continue;
        for (const smx_trial *pilot = pilots; pilot < pilots + SMX_PILOT_COUNT; pilot++) {
            const bool is_similar =
                pilot->candidate.components > 1 &&
                get_orientation(pilot->candidate.family) == get_orientation(family);
            if (pilot->model && (pilot == best || is_similar))
                trials[count++] = smx_make_trial(pilot->model, family);
        }
        if (extra_start)
            trials[count++] = smx_make_trial(extra_start, family);
    }
    return count;
}

smx_status smx_compare_families(smx_start_generator *generator, const smx_family_request *request,
                                smx_size_result *result, smx_error *error)
{
    smx_pool pool = {};
    smx_trial *pilots =
        SMX_ALLOCATE(&pool, smx_trial, SMX_PILOT_COUNT + (SMX_PILOT_COUNT + 1) * SMX_FAMILY_COUNT);
    SMX_TRY(SMX_POOL_STATUS(&pool, error));
    smx_trial *trials = pilots + SMX_PILOT_COUNT;
    const unsigned families = admit_families(generator, request, result);
    smx_start_request starts = request->starts;
    choose_pilots(families, &starts);
    smx_status status = families ? smx_compare_starts(generator, &starts, pilots, error) : SMX_OK;

    size_t trial_count = 0;
    if (status == SMX_OK && request->round_count > 0) {
        const smx_model *extra = request->extra_start ? request->extra_start : result->best.model;
        trial_count = list_trials(families, pilots, extra, trials);
        status =
            smx_run_trials(generator->context, generator->dataset, &generator->dataset->sample.rows,
                           trials, trial_count, request->round_count, error);
    }
    for (size_t i = trial_count; i-- > 0;)
        record_trial(result, &trials[i]);
    /* A pilot may have been scored on fewer rows, so it is never compared with a trial. */
    for (size_t p = 0; p < SMX_PILOT_COUNT; p++) {
        if (!result->best.model || request->round_count == 0)
            record_trial(result, &pilots[p]);
        smx_trial_clear(&pilots[p]);
    }
    smx_pool_free(&pool);
    return status;
}
