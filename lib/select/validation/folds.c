#include "select/validation/folds.h"

#include "base/random.h"
#include "base/threads.h"
#include "predict/ensemble.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>
#include <string.h>

size_t smx_count_testable_rows(const smx_subset *sample)
{
    size_t count = 0;
    for (size_t c = 0; c < sample->rows.mask.class_count; c++)
        count += sample->stratum_row_counts[c] > 1 ? sample->stratum_row_counts[c] : 0;
    return count;
}

double *smx_compute_label_priors(smx_pool *pool, const smx_dataset *dataset)
{
    const size_t class_count = dataset->class_count;
    const double *weights = dataset->profile.stratum_weights;
    double *priors = SMX_ALLOCATE(pool, double, class_count);
    for (size_t c = 0; priors && c < class_count; c++)
        priors[c] =
            (weights[c] + weights[class_count] / (double)class_count) / dataset->labelled_weight;
    return priors;
}

/* Lists the testable rows class by class, shuffled within each. */
static void shuffle_rows(const smx_subset *sample, gsl_rng *random, size_t *order)
{
    const int *labels = sample->rows.local.labels;
    for (size_t first = 0; first < sample->labelled_row_count &&
                           (size_t)labels[first] < sample->rows.mask.class_count;) {
        const size_t count = sample->stratum_row_counts[labels[first]];
        for (size_t i = 0; count > 1 && i < count; i++)
            order[i] = first + i;
        if (count > 1) {
            gsl_ran_shuffle(random, order, count, sizeof *order);
            order += count;
        }
        first += count;
    }
}

typedef struct keyed_row {
    uint64_t key;
    size_t row;
} keyed_row;

static int compare_keyed_rows(const void *left, const void *right)
{
    const keyed_row *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

/* For each labelled row, the first one that is a replicate of it. NULL if the pool is out of
 * memory.
 */
static size_t *find_first_replicates(smx_pool *pool, const smx_subset *sample)
{
    const size_t count = sample->labelled_row_count;
    const uint64_t *groups = sample->rows.row_groups;
    size_t *firsts = SMX_ALLOCATE(pool, size_t, count);
    keyed_row *rows = SMX_ALLOCATE(pool, keyed_row, count);
    if (pool->failed_bytes)
        return nullptr;
    for (size_t i = 0; i < count; i++)
        rows[i] = (keyed_row){groups ? groups[i] : i, i};
    if (groups)
        qsort(rows, count, sizeof *rows, compare_keyed_rows);
    for (size_t i = 0; i < count; i++)
        firsts[rows[i].row] =
            i > 0 && rows[i].key == rows[i - 1].key ? firsts[rows[i - 1].row] : rows[i].row;
    return firsts;
}

/* Lists the rows of `order` that belong in one fold of a round. A class whose labelled rows are all
 * there stays in training. `slots` has an entry for each labelled row. */
static size_t list_fold_rows(const smx_subset *sample, const size_t *order, size_t testable_count,
                             const size_t *first_replicates, size_t slot, size_t *slots,
                             size_t *rows)
{
    const int *labels = sample->rows.local.labels;
    size_t count = 0, class_start = 0, group_count = 0;
    memset(slots, 0, sample->labelled_row_count * sizeof *slots);
    for (size_t i = 0; i < testable_count; i++) {
        size_t *assigned = &slots[first_replicates[order[i]]];
        *assigned = *assigned ? *assigned : 1 + group_count++ % SMX_TUNABLES.fold_count;
        if (*assigned == 1 + slot)
            rows[count++] = order[i];
        if (i + 1 < testable_count && labels[order[i + 1]] == labels[order[i]])
            continue;
        if (count - class_start == sample->stratum_row_counts[labels[order[i]]])
            count = class_start;
        class_start = count;
    }
    return count;
}

/* Hides the labels of all the listed rows, and makes cases of as many as may be scored. */
static void add_fold(smx_pool *pool, const size_t *listed, size_t listed_count, smx_folds *folds)
{
    const smx_rows *rows = &folds->dataset->sample.rows;
    const size_t d = rows->feature_count;
    const size_t count =
        smx_min(listed_count, smx_max(SMX_TUNABLES.max_fold_scores / folds->class_count, 1));
    int *labels = smx_pool_copy(pool, rows->local.labels, rows->local.count, sizeof *labels);
    double *x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, d));
    if (pool->failed_bytes || count == 0)
        return;
    smx_fold *fold = &folds->folds[folds->count++];
    *fold = (smx_fold){*rows, {.count = count, .x = x, .stride = d}, folds->cases.count};
    fold->training.local.labels = labels;
    for (size_t i = 0; i < count; i++) {
        const size_t row = listed[i * listed_count / count];
        memcpy(x + i * d, rows->local.x + row * d, d * sizeof *x);
        folds->row_indices[folds->cases.count] = row;
        folds->true_labels[folds->cases.count++] = labels[row];
    }
    for (size_t i = 0; i < listed_count; i++)
        labels[listed[i]] = SMX_UNLABELLED;
}

static smx_folds allocate_folds(smx_pool *pool, const smx_dataset *dataset, size_t repeat_count,
                                size_t row_count)
{
    return (smx_folds){.dataset = dataset,
                       .class_count = dataset->class_count,
                       .repeat_count = repeat_count,
                       .folds = SMX_ALLOCATE(pool, smx_fold, SMX_MAX_FOLDS),
                       .row_indices = SMX_ALLOCATE(pool, size_t, repeat_count *row_count),
                       .true_labels = SMX_ALLOCATE(pool, int, repeat_count *row_count)};
}

smx_status smx_create_folds(smx_pool *pool, const smx_config *config, const smx_dataset *dataset,
                            size_t count, const double *priors, smx_folds *folds, smx_error *error)
{
    const smx_subset *sample = &dataset->sample;
    const size_t testable_count = smx_count_testable_rows(sample), step = SMX_TUNABLES.fold_count;
    size_t *order = SMX_ALLOCATE(pool, size_t, testable_count);
    size_t *listed = SMX_ALLOCATE(pool, size_t, testable_count);
    size_t *slots = SMX_ALLOCATE(pool, size_t, sample->labelled_row_count);
    const size_t *first_replicates = find_first_replicates(pool, sample);
    gsl_rng *random = smx_random_create(pool, config->options.seed);
    *folds = allocate_folds(pool, dataset, (count + step - 1) / step, testable_count);
    priors = priors ? priors : smx_compute_label_priors(pool, dataset);
    for (size_t index = 0; index < count && !pool->failed_bytes; index++) {
        if (index % step == 0)
            shuffle_rows(sample, random, order);
        add_fold(pool, listed,
                 list_fold_rows(sample, order, testable_count, first_replicates, index % step,
                                slots, listed),
                 folds);
    }
    *folds = smx_reweight_folds(pool, folds, priors, dataset->class_count);
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_create_unlabelled_fold(smx_pool *pool, const smx_dataset *dataset, smx_folds *folds,
                                      smx_error *error)
{
    const smx_subset *sample = &dataset->sample;
    const size_t count = sample->rows.local.count - sample->labelled_row_count;
    size_t *listed = SMX_ALLOCATE(pool, size_t, count);
    *folds = allocate_folds(pool, dataset, 1, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < count; i++)
        listed[i] = sample->labelled_row_count + i;
    add_fold(pool, listed, count, folds);
    return SMX_POOL_STATUS(pool, error);
}

/* The effective size is Kish's, reduced by the correlation within groups of replicates. */
smx_folds smx_reweight_folds(smx_pool *pool, const smx_folds *folds, const double *priors,
                             size_t class_count)
{
    const smx_dataset *dataset = folds->dataset;
    const size_t count = folds->cases.count;
    smx_folds result = *folds;
    double *class_weights = SMX_ALLOCATE(pool, double, class_count);
    double *weights = result.cases.weights = SMX_ALLOCATE(pool, double, count);
    result.cases.variance_weights = SMX_ALLOCATE(pool, double, count);
    result.probabilities = SMX_ALLOCATE(pool, double, smx_multiply_sizes(class_count + 2, count));
    result.priors = priors;
    result.class_count = class_count;
    if (pool->failed_bytes || count == 0)
        return result;
    for (size_t i = 0; i < count; i++) {
        weights[i] = smx_get_weight(&dataset->sample.rows.local, folds->row_indices[i]);
        class_weights[folds->true_labels[i]] += weights[i];
    }
    const double mean_weight = smx_sum(weights, count) / (double)count;
    const double cases_per_row =
        (double)folds->repeat_count *
        (dataset->sample.rows.row_groups ? fmax(dataset->row_weight / mean_weight, 1) : 1);
    for (size_t i = 0; i < count; i++)
        weights[i] *= priors[folds->true_labels[i]] / class_weights[folds->true_labels[i]];
    const double sum = smx_sum(weights, count);
    result.effective_size = sum * sum / smx_dot(weights, weights, count) / cases_per_row;
    smx_scale(weights, weights, result.effective_size / sum, count);
    for (size_t i = 0; i < count; i++)
        result.cases.variance_weights[i] = cases_per_row * weights[i] * weights[i];
    return result;
}

smx_out_of_fold smx_create_out_of_fold(smx_pool *pool, const smx_folds *folds)
{
    const size_t count = folds->cases.count;
    return (smx_out_of_fold){
        .log_ratios = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, folds->class_count)),
        .log_densities = SMX_ALLOCATE(pool, double, count),
        .brier = {SMX_ALLOCATE(pool, double, count), INFINITY}};
}

typedef struct fold_jobs {
    smx_learner *learn;
    void *state;
    size_t first;
    smx_status statuses[SMX_MAX_FOLDS];
    smx_error errors[SMX_MAX_FOLDS];
} fold_jobs;

static void run_fold(void *argument, size_t index, size_t thread)
{
    fold_jobs *jobs = argument;
    jobs->statuses[index] =
        jobs->learn(jobs->state, jobs->first + index, thread, &jobs->errors[index]);
}

smx_status smx_cross_validate(const smx_dataset *dataset, size_t first, size_t end,
                              smx_learner *learn, void *state, smx_error *error)
{
    fold_jobs jobs = {.learn = learn, .state = state, .first = first};
    smx_parallel_for(end - first, dataset->thread_count, run_fold, nullptr, &jobs);
    for (size_t i = 0; i < end - first; i++)
        if (smx_ignore_degeneracy(jobs.statuses[i]) != SMX_OK)
            return smx_forward_error(error, jobs.statuses[i], &jobs.errors[i]);
    return SMX_OK;
}

smx_status smx_predict_fold(const smx_folds *folds, size_t fold, const smx_model *model,
                            const smx_density *density, smx_out_of_fold *predictions,
                            smx_error *error)
{
    const smx_fold *current = &folds->folds[fold];
    smx_pool pool = {};
    smx_estep estep;
    smx_estep_create(&pool, density, &current->training.mask, current->held_out.count, false,
                     &estep);
    const smx_support support = smx_support_create(&pool, model);
    const smx_ensemble_member member = {density, SMX_ALLOCATE(&pool, double, model->classes), 1};
    double *scratch = SMX_ALLOCATE(&pool, double, (model->classes + 1) * SMX_TILE_ROWS);
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK) {
        smx_add_class_weights(member.priors, model);
        smx_estep_begin(&estep, &current->held_out, SMX_ALL_ROWS, 1);
    }
    while (status == SMX_OK && smx_estep_next(&estep)) {
        smx_add_log_ratios(&member, &estep, scratch, predictions->log_ratios + current->first_case,
                           folds->cases.count);
        for (size_t i = 0; i < estep.tile.count; i++)
            predictions->log_densities[current->first_case + estep.row_indices[i]] =
                smx_support_get_log_density(&support, &estep, i);
    }
    predictions->is_predicted[fold] = status == SMX_OK;
    smx_pool_free(&pool);
    return status;
}

void smx_compute_fold_probabilities(const smx_folds *folds, size_t case_count,
                                    const smx_out_of_fold *const *members,
                                    const double *inverse_temperatures, size_t member_count)
{
    const size_t stride = folds->cases.count, size = folds->class_count * stride;
    smx_scale(folds->probabilities, members[0]->log_ratios, inverse_temperatures[0], size);
    for (size_t m = 1; m < member_count; m++)
        smx_add_scaled(folds->probabilities, members[m]->log_ratios, inverse_temperatures[m], size);
    smx_compute_class_probabilities(folds->priors, folds->class_count, folds->probabilities, stride,
                                    case_count, folds->probabilities + size);
}

double smx_get_rival_probability(const smx_folds *folds, size_t index)
{
    double rival = 0;
    for (size_t c = 0; c < folds->class_count; c++) {
        const double probability = folds->probabilities[c * folds->cases.count + index];
        rival = (int)c != folds->true_labels[index] && probability > rival ? probability : rival;
    }
    return rival;
}

/* The Brier score of p is Σ p² − 2 p_true + 1. */
static void compute_briers(const smx_folds *folds, size_t count, double *briers)
{
    for (size_t i = 0; i < count; i++)
        briers[i] = 1 - 2 * smx_get_true_probability(folds, i);
    for (size_t c = 0; c < folds->class_count; c++) {
        const double *probabilities = folds->probabilities + c * folds->cases.count;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            briers[i] += probabilities[i] * probabilities[i];
    }
}

void smx_score_folds(const smx_folds *folds, size_t fold_count, smx_out_of_fold *predictions)
{
    const size_t count =
        fold_count < folds->count ? folds->folds[fold_count].first_case : folds->cases.count;
    const double *weights = folds->cases.weights;
    double *briers = folds->probabilities + folds->class_count * folds->cases.count;
    predictions->brier.total = INFINITY;
    if (memchr(predictions->is_predicted, false, smx_min(fold_count, folds->count)))
        return;
    for (int exponent = 0; exponent > -4; exponent--) {
        const smx_out_of_fold *member = predictions;
        smx_compute_fold_probabilities(folds, count, &member, &(double){ldexp(1, exponent)}, 1);
        compute_briers(folds, count, briers);
        const double total = fmax(smx_dot(weights, briers, count), 0);
        if (!(total < predictions->brier.total))
            break;
        memcpy(predictions->brier.losses, briers, count * sizeof *briers);
        predictions->brier.total = total;
        predictions->error = 0;
        for (size_t i = 0; i < count; i++)
            if (smx_get_rival_probability(folds, i) > smx_get_true_probability(folds, i))
                predictions->error += weights[i];
        predictions->error /= smx_sum(weights, count);
    }
}
