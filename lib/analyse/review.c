/* Active learning by uncertainty and diversity, and detection of labels that disagree with the
 * model. */
#include "analyse/medoids.h"
#include "base/random.h"
#include "base/threads.h"
#include "model/classifier.h"

#include <math.h>
#include <stdlib.h>

/* Keeps confident rows in the sample, as they may lie in a region that has no label. */
constexpr double MIN_SAMPLING_WEIGHT = 0.05;

typedef struct ranked_finding {
    double priority;
    smx_finding finding;
} ranked_finding;

/* The findings of highest priority. It buffers up to twice `limit`, which amortises the sorting. */
typedef struct ranking {
    ranked_finding *entries;
    size_t limit, count, total;
} ranking;

typedef struct review_state {
    const smx_model *model;
    const smx_class_map *classes;
    bool reviews_labelled; /* in this pass, and otherwise the unlabelled rows */
    ranking unlabelled;    /* a priority sample (Duffield, Lund and Thorup 2007) */
    ranking labelled;      /* a uniform sample */
    ranking disputed;
} review_state;

static ranking create_ranking(smx_pool *pool, size_t limit)
{
    return (ranking){SMX_ALLOCATE(pool, ranked_finding, smx_multiply_sizes(2, limit + 1)),
                     .limit = limit};
}

static int compare_priorities(const void *left, const void *right)
{
    const ranked_finding *a = left, *b = right;
    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    return (a->finding.row > b->finding.row) - (a->finding.row < b->finding.row);
}

static void sort_and_truncate(ranking *list)
{
    qsort(list->entries, list->count, sizeof *list->entries, compare_priorities);
    list->count = smx_min(list->count, list->limit);
}

static void add_finding(ranking *list, double priority, smx_finding finding)
{
    if (list->count > 2 * list->limit)
        sort_and_truncate(list);
    list->entries[list->count++] = (ranked_finding){priority, finding};
    list->total++;
}

/* One minus the margin between the two most probable classes. */
static double compute_uncertainty(const smx_finding *finding)
{
    return 1 - (finding->predicted_probability - finding->other_probability);
}

static double compute_sampling_weight(const smx_finding *finding)
{
    return fmax(compute_uncertainty(finding), MIN_SAMPLING_WEIGHT);
}

/* Most rows of a rare class may be predicted as a common one, so a label is disputed only if that
 * also holds with each probability divided by its class's prior. */
static void review_label(review_state *state, smx_finding finding)
{
    const smx_model *model = state->model;
    const double lift =
        finding.other_probability > 0
            ? finding.other_probability / smx_get_class_prior(model, (size_t)finding.other)
            : 0;
    if (finding.other_probability < finding.predicted_probability &&
        lift * smx_get_class_prior(model, (size_t)finding.predicted) <
            finding.predicted_probability)
        add_finding(&state->disputed, -lift, finding);
}

static void review_block(smx_scored_block *block, void *context)
{
    review_state *state = context;
    const size_t classes = block->posteriors.size2;
    smx_map_labels(state->classes, block);
    for (size_t i = 0; i < block->posteriors.size1; i++) {
        const bool is_labelled = block->labels[i] != SMX_UNLABELLED;
        if (is_labelled != state->reviews_labelled)
            continue;
        const double *p = block->posteriors.data + i * block->posteriors.tda;
        const size_t best = smx_find_argmax(p, classes),
                     other = is_labelled ? (size_t)block->labels[i]
                                         : smx_find_runner_up(p, classes, best);
        const smx_finding finding = {block->first + i, (int)best, (int)other, p[best],
                                     other < classes ? p[other] : 0};
        const double uniform = ((double)smx_mix_seed(0, finding.row) + 1) * 0x1p-64;
        if (is_labelled) {
            add_finding(&state->labelled, uniform, finding);
            review_label(state, finding);
        } else {
            add_finding(&state->unlabelled, compute_sampling_weight(&finding) / uniform, finding);
        }
    }
}

/* Leave-one-out on the components: one that holds fewer than two rows would not exist without the
 * row under review, so its weight goes to the heaviest component of its class. */
static void remove_singleton_components(smx_model *model)
{
    const smx_fit_record *fit = &model->fit;
    const double row_count = (double)fit->labelled_rows +
                             fit->unlabelled_weight * (double)(fit->rows - fit->labelled_rows);
    for (size_t k = 0; fit->rows > 0 && k < model->components; k++) {
        size_t heaviest = k;
        for (size_t other = 0; other < model->components; other++)
            if (model->component_class[other] == model->component_class[k] &&
                model->weights[other] > model->weights[heaviest])
                heaviest = other;
        if (heaviest != k && round(model->weights[k] * row_count) < 2) {
            model->weights[heaviest] += model->weights[k];
            model->weights[k] = 0;
        }
    }
}

/* An ensemble's refined and local members may have memorised the labels under review, so labelled
 * rows are scored by the primary mixture alone, with the same calibration. */
static smx_status rank_rows(smx_pool *pool, const smx_data *data, size_t threads,
                            review_state *state, smx_error *error)
{
    const smx_model *model = state->model;
    smx_model primary = *model;
    if (model->classifier.members > 0)
        primary.classifier = smx_reduce_to_primary_member(&model->classifier);
    primary.weights = smx_pool_copy(pool, model->weights, model->components, sizeof(double));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    remove_singleton_components(&primary);
    state->reviews_labelled = true;
    if (data->classes > 0)
        SMX_TRY(smx_visit_predictions(&primary, data, threads, review_block, state, error));
    state->reviews_labelled = false;
    if (state->labelled.total < smx_get_row_count(data))
        SMX_TRY(smx_visit_predictions(model, data, threads, review_block, state, error));
    sort_and_truncate(&state->unlabelled);
    sort_and_truncate(&state->labelled);
    sort_and_truncate(&state->disputed);
    return SMX_OK;
}

/* Fills `batch` with medoids of the sample and, beyond those, with the rest by priority. */
static smx_status choose_batch(smx_pool *pool, const smx_data *data, size_t threads,
                               const review_state *state, const smx_findings *batch,
                               smx_error *error)
{
    ranked_finding *sample = state->unlabelled.entries;
    const size_t count = smx_min(state->unlabelled.count, SMX_MAX_CANDIDATES);
    const double threshold = count < state->unlabelled.total ? sample[count - 1].priority : 0;
    size_t *rows = SMX_ALLOCATE(pool, size_t, count + state->labelled.count);
    size_t *medoids = SMX_ALLOCATE(pool, size_t, count);
    double *uncertainties = SMX_ALLOCATE(pool, double, count);
    double *multiplicities = SMX_ALLOCATE(pool, double, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < count; i++)
        sample[i].priority = compute_uncertainty(&sample[i].finding);
    qsort(sample, count, sizeof *sample, compare_priorities);
    for (size_t i = 0; i < count; i++) {
        rows[i] = sample[i].finding.row;
        uncertainties[i] = sample[i].priority;
        multiplicities[i] = fmax(threshold / compute_sampling_weight(&sample[i].finding), 1);
    }
    for (size_t i = 0; i < state->labelled.count; i++)
        rows[count + i] = state->labelled.entries[i].finding.row;
    const smx_medoid_problem problem = {
        state->model,          data,          rows,           count,
        state->labelled.count, uncertainties, multiplicities, smx_resolve_thread_count(threads)};
    const size_t medoid_count = smx_min(batch->count, count);
    SMX_TRY(smx_choose_medoids(&problem, medoid_count, medoids, error));
    for (size_t i = 0; i < batch->count; i++)
        batch->rows[i] = sample[i < medoid_count ? medoids[i] : i].finding;
    return SMX_OK;
}

static smx_findings allocate_findings(smx_review *result, const ranking *list, size_t limit)
{
    const size_t count = smx_min(list->count, limit);
    return (smx_findings){SMX_ALLOCATE(smx_result_pool(result), smx_finding, count), count,
                          list->total};
}

static smx_status list_rows(smx_pool *pool, const smx_model *model, const smx_data *data,
                            size_t limit, const smx_analysis_options *options, smx_review *result,
                            smx_error *error)
{
    SMX_TRY(smx_check_inputs(model, data, error));
    if (model->classes < 2)
        return SMX_FAIL(error, SMX_BAD_DATA, "`model->classes` is %zu; a review needs at least 2",
                        model->classes);
    if (smx_model_has_clusters(model) && data->classes)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the model has clusters, which cannot be compared with labels; "
                        "`data->classes` is %zu, expected 0",
                        data->classes);
    SMX_TRY(smx_match_classes(model, data, options->exact_labels, &result->classes, error));
    SMX_TRY(smx_check_match(model, result->classes, error));

    limit = smx_min(limit, smx_get_row_count(data));
    review_state state = {.model = model,
                          .classes = result->classes,
                          .unlabelled = create_ranking(pool, smx_max(limit, SMX_MAX_CANDIDATES)),
                          .labelled = create_ranking(pool, SMX_MAX_CANDIDATES),
                          .disputed = create_ranking(pool, limit)};
    SMX_TRY(rank_rows(pool, data, options->threads, &state, error));
    result->uncertain = allocate_findings(result, &state.unlabelled, limit);
    result->disputed = allocate_findings(result, &state.disputed, limit);
    SMX_TRY(SMX_POOL_STATUS(smx_result_pool(result), error));
    for (size_t i = 0; i < result->disputed.count; i++)
        result->disputed.rows[i] = state.disputed.entries[i].finding;
    return choose_batch(pool, data, options->threads, &state, &result->uncertain, error);
}

smx_status smx_review_rows(const smx_model *model, const smx_data *data, size_t limit,
                           const smx_analysis_options *options, smx_review **review,
                           smx_error *error)
{
    SMX_REQUIRE_RESULT(error, review);
    SMX_REQUIRE(error, model && data);
    const smx_analysis_options settings = options ? *options : (smx_analysis_options){};
    smx_review *result = smx_result_alloc(sizeof *result, error);
    smx_pool pool = {};
    const smx_status status =
        result ? list_rows(&pool, model, data, limit, &settings, result, error) : SMX_NO_MEMORY;
    smx_pool_free(&pool);
    if (status != SMX_OK)
        smx_review_free(result);
    *review = status == SMX_OK ? result : nullptr;
    return status;
}

void smx_review_free(smx_review *review)
{
    if (review)
        smx_class_map_free(review->classes);
    smx_result_free(review);
}
