#include "data/subset.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MIN_CLASS_QUOTA = 25;

/* A row's sort key, most significant field first. All fields are doubles, for smx_group_sum. */
typedef struct sort_key {
    double kind;            /* labelled, soft or unlabelled */
    double class_magnitude; /* the sum of `magnitude` over the row's class */
    double label;
    double missing_count; /* makes equal missingness patterns adjacent, to share work */
    double magnitude;     /* invariant to column scale and order */
    double hash;
    double row_group; /* 1 + a 52-bit hash of the key, or 0 without row groups */
    double weight;
    double index;
} sort_key;

constexpr size_t KEY_DOUBLES = sizeof(sort_key) / sizeof(double);

typedef struct stratum {
    size_t row_count;
    size_t lower_rank_count;
    size_t first; /* its first row's index in the table sorted by stratum */
    size_t quota;
    size_t offset; /* its first row's index in the sample */
    size_t visited_count;
    size_t selected_count;
} stratum;

typedef struct sampler {
    const smx_rows *from;
    const smx_sampling *sampling;
    stratum *strata;
    size_t count;
    size_t *selected_indices; /* each sampled row's index in its stratum, ascending */
    sort_key *keys;
    double *x; /* NULL in the pass that gathers only keys */
} sampler;

uint64_t smx_hash_cell(size_t feature, double cell)
{
    uint64_t bits;
    cell = isnan(cell) ? NAN : cell + 0.0; /* −0 becomes 0 */
    memcpy(&bits, &cell, sizeof bits);
    return smx_mix_seed(bits, feature);
}

uint64_t smx_hash_row(const double *row, size_t features)
{
    uint64_t hash = 0;
    for (size_t j = 0; j < features; j++)
        hash += smx_hash_cell(j, row[j]);
    return hash;
}

static sort_key make_sort_key(const sampler *state, const smx_batch *batch, size_t i,
                              size_t first_row, size_t index)
{
    const smx_screen *screen = state->sampling->screen;
    const size_t d = state->from->feature_count, classes = state->from->mask.class_count;
    const double *row = batch->x + i * batch->stride;
    const int label = smx_get_label(batch, i);
    const uint64_t *groups = state->from->row_groups;
    double magnitude = 0, missing_count = 0;
    for (size_t j = 0; j < d; j++) {
        const double fraction =
            (row[j] - screen->minima[j]) / (screen->maxima[j] - screen->minima[j]);
        magnitude +=
            isfinite(fraction) ? sqrt(1 + fraction) : 0; /* nonlinear, to avoid ties on lattices */
        missing_count += isnan(row[j]) != 0;
    }
    return (sort_key){.kind = (double)smx_max(smx_get_stratum(label, classes) + 1, classes),
                      .label = label,
                      .missing_count = missing_count,
                      .magnitude = magnitude,
                      .hash = (double)(smx_hash_row(row, d) >> 11),
                      .row_group =
                          groups ? (double)(smx_mix_seed(groups[first_row + i], 0) >> 12) + 1 : 0,
                      .weight = smx_get_weight(batch, i),
                      .index = (double)index};
}

static int compare_doubles(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left, *b = right;
    int order = compare_doubles(a->kind, b->kind);
    order = order ? order : compare_doubles(a->class_magnitude, b->class_magnitude);
    order = order ? order : compare_doubles(a->label, b->label);
    order = order ? order : compare_doubles(a->missing_count, b->missing_count);
    order = order ? order : compare_doubles(a->magnitude, b->magnitude);
    order = order ? order : compare_doubles(a->hash, b->hash);
    order = order ? order : compare_doubles(a->row_group, b->row_group);
    return order ? order : compare_doubles(a->weight, b->weight);
}

static int compare_indices(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

static smx_status collect_batch(void *context, const smx_batch *batch, size_t first_row,
                                smx_error *)
{
    const sampler *state = context;
    const size_t d = state->from->feature_count;
    for (size_t i = 0; i < batch->count; i++) {
        stratum *s =
            &state->strata[smx_get_stratum(smx_get_label(batch, i), state->from->mask.class_count)];
        if (smx_get_weight(batch, i) == 0 || s->row_count == 0)
            continue;
        const size_t visited_count = s->visited_count++, index = s->offset + s->selected_count;
        if (!state->x) {
            state->keys[s->first + visited_count] =
                make_sort_key(state, batch, i, first_row, visited_count);
        } else if (s->selected_count < s->quota &&
                   state->selected_indices[index] == visited_count) {
            for (size_t j = 0; j < d; j++) /* + 0.0 maps −0 to 0, as smx_group_sum does */
                state->x[index * d + j] = batch->x[i * batch->stride + j] + 0.0;
            state->keys[index] = make_sort_key(state, batch, i, first_row, index);
            s->selected_count++;
        }
    }
    return SMX_OK;
}

/* All-gathers `count` keys and, unless `state->x` is NULL, their rows. */
static smx_status gather_keys(smx_pool *scratch, sampler *state, size_t count, smx_error *error)
{
    const smx_rows *rows = state->from;
    state->keys = SMX_ALLOCATE(scratch, sort_key, count);
    SMX_TRY(SMX_GROUP_POOL_STATUS(rows->group, scratch, error));
    for (stratum *s = state->strata; s < state->strata + smx_count_strata(rows->mask.class_count);
         s++) {
        s->visited_count = s->lower_rank_count;
        for (s->selected_count = 0;
             s->selected_count < s->quota &&
             state->selected_indices[s->offset + s->selected_count] < s->visited_count;)
            s->selected_count++;
    }
    SMX_TRY(smx_allreduce_status(
        rows->group, smx_rows_visit(rows, 0, rows->local.count, collect_batch, state, error),
        error));
    smx_group_sum(rows->group, &state->keys->kind, count * KEY_DOUBLES);
    if (state->x)
        smx_group_sum(rows->group, state->x, count * rows->feature_count);
    return SMX_OK;
}

/* Sets each stratum's quota, and returns the total number of eligible rows. */
static size_t set_quotas(sampler *state)
{
    const smx_sampling *sampling = state->sampling;
    const size_t last = smx_count_strata(state->from->mask.class_count) - 1,
                 *rows = sampling->stratum_row_counts;
    double labelled = 0;
    for (size_t s = 0; s < last; s++)
        labelled += (double)rows[s];
    const double fraction = fmin((double)sampling->labelled_count / fmax(labelled, 1), 1);
    const size_t min_quota =
        smx_min(MIN_CLASS_QUOTA, smx_max(sampling->labelled_count / smx_max(last, 1), 2));
    size_t total = 0;
    for (size_t s = 0; s <= last; s++) {
        const size_t proportional_quota = (size_t)ceil(fraction * (double)rows[s]);
        const size_t quota =
            s == last ? sampling->unlabelled_count : smx_max(proportional_quota, min_quota);
        state->strata[s] =
            (stratum){.row_count = rows[s],
                      .lower_rank_count =
                          sampling->lower_rank_row_counts ? sampling->lower_rank_row_counts[s] : 0,
                      .first = total,
                      .quota = smx_min(quota, rows[s]),
                      .offset = state->count};
        state->count += state->strata[s].quota;
        total += rows[s];
    }
    return total;
}

/* Systematic sampling: splits a stratum into `quota` equal intervals and selects one row from each.
 * Rows are in key order if `state->keys` is set, and otherwise in table order. */
static void choose_rows(const sampler *state, const stratum *s)
{
    size_t *selected_indices = state->selected_indices + s->offset;
    if (state->keys)
        qsort(state->keys + s->first, s->row_count, sizeof *state->keys, compare_keys);
    for (size_t interval = 0, start = 0; interval < s->quota; interval++) {
        const size_t end = (size_t)((uint64_t)(interval + 1) * s->row_count / s->quota);
        const size_t position =
            start + (size_t)(smx_mix_seed(state->sampling->seed, interval) % (end - start));
        selected_indices[interval] =
            state->keys ? (size_t)state->keys[s->first + position].index : position;
        start = end;
    }
    if (state->keys)
        qsort(selected_indices, s->quota, sizeof *selected_indices, compare_indices);
}

static void sort_sample(const sampler *state)
{
    const size_t classes = state->from->mask.class_count;
    qsort(state->keys, state->count, sizeof *state->keys, compare_keys);
    for (const stratum *s = state->strata; s < state->strata + classes; s++) {
        sort_key *keys = state->keys + s->offset;
        double sum = 0;
        for (size_t i = 0; i < s->quota; i++)
            sum += keys[i].magnitude;
        for (size_t i = 0; i < s->quota; i++)
            keys[i].class_magnitude = sum;
    }
    if (classes > 0)
        qsort(state->keys, state->count, sizeof *state->keys, compare_keys);
}

/* Derives a subset's counts and weights from its rows, whose `labels` and `weights` must be set. */
static void summarise_subset(smx_subset *subset)
{
    smx_rows *rows = &subset->rows;
    const size_t classes = rows->mask.class_count;
    bool has_weights = false, has_missing = false;
    memset(subset->stratum_row_counts, 0, smx_count_strata(classes) * sizeof(size_t));
    subset->labelled_weight = subset->unlabelled_weight = 0;
    for (size_t i = 0; i < rows->local.count; i++) {
        const size_t s = smx_get_stratum(rows->local.labels[i], classes);
        if (subset->stratum_row_counts[s]++ == 0)
            subset->stratum_starts[s] = i;
        has_weights |= rows->local.weights[i] != 1;
        *(s > classes ? &subset->unlabelled_weight : &subset->labelled_weight) +=
            rows->local.weights[i];
    }
    for (size_t i = 0;
         rows->has_missing && !has_missing && i < rows->local.count * rows->feature_count; i++)
        has_missing = isnan(rows->local.x[i]);
    subset->labelled_row_count = rows->local.count - subset->stratum_row_counts[classes + 1];
    rows->has_missing = has_missing;
    rows->local.labels = subset->labelled_row_count > 0 ? rows->local.labels : nullptr;
    rows->local.weights = has_weights ? rows->local.weights : nullptr;
}

static smx_status draw_subset(smx_pool *pool, smx_pool *scratch, sampler *state, smx_subset *subset,
                              smx_error *error)
{
    const smx_rows *from = state->from;
    const size_t strata = smx_count_strata(from->mask.class_count), d = from->feature_count;
    state->strata = SMX_ALLOCATE(scratch, stratum, strata);
    SMX_TRY(SMX_GROUP_POOL_STATUS(from->group, scratch, error));
    const size_t total = set_quotas(state), count = state->count;
    state->selected_indices = SMX_ALLOCATE(scratch, size_t, count);
    SMX_TRY(SMX_GROUP_POOL_STATUS(from->group, scratch, error));
    if (count < total && total <= SMX_MAX_RANKED_ROWS && !state->sampling->ignores_row_order)
        SMX_TRY(gather_keys(scratch, state, total, error));
    for (size_t s = 0; s < strata; s++)
        choose_rows(state, &state->strata[s]);
    state->x = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(count, d));
    SMX_TRY(gather_keys(scratch, state, count, error));
    sort_sample(state);

    double *x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, d)),
           *weights = SMX_ALLOCATE(pool, double, count);
    int *labels = SMX_ALLOCATE(pool, int, count);
    /* A rank with no rows may have no `row_groups`, so the gathered keys decide. */
    uint64_t *groups =
        count > 0 && state->keys->row_group > 0 ? SMX_ALLOCATE(pool, uint64_t, count) : nullptr;
    *subset = (smx_subset){.rows = {.local = {count, x, d, labels, weights, nullptr},
                                    .mask = from->mask,
                                    .row_groups = groups,
                                    .feature_count = d,
                                    .has_missing = from->has_missing,
                                    .feature_names = from->feature_names,
                                    .class_names = from->class_names},
                           .stratum_row_counts = SMX_ALLOCATE(pool, size_t, strata),
                           .stratum_starts = SMX_ALLOCATE(pool, size_t, strata)};
    SMX_TRY(SMX_GROUP_POOL_STATUS(from->group, pool, error));
    for (size_t i = 0; i < count; i++) {
        memcpy(x + i * d, state->x + (size_t)state->keys[i].index * d, d * sizeof *x);
        labels[i] = (int)state->keys[i].label;
        weights[i] = state->keys[i].weight;
        if (groups)
            groups[i] = (uint64_t)state->keys[i].row_group;
    }
    summarise_subset(subset);
    return SMX_OK;
}

smx_status smx_subset_draw(smx_pool *pool, const smx_rows *rows, const smx_sampling *sampling,
                           smx_subset *subset, smx_error *error)
{
    smx_pool scratch = {};
    const smx_status status =
        draw_subset(pool, &scratch, &(sampler){.from = rows, .sampling = sampling}, subset, error);
    smx_pool_free(&scratch);
    return status;
}

smx_status smx_subset_merge_copies(smx_pool *pool, smx_subset *subset, smx_error *error)
{
    const smx_batch batch = subset->rows.local;
    const size_t d = subset->rows.feature_count;
    double *x = (double *)batch.x,
           *weights = SMX_ALLOCATE(pool, double, batch.count); /* the subset owns x */
    int *labels = SMX_ALLOCATE(pool, int, batch.count);
    uint64_t *groups = (uint64_t *)subset->rows.row_groups;
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        if (count == 0 || labels[count - 1] != smx_get_label(&batch, i) ||
            (groups && groups[count - 1] != groups[i]) ||
            smx_hash_row(x + (count - 1) * d, d) != smx_hash_row(x + i * d, d)) {
            memmove(x + count * d, x + i * d, d * sizeof *x);
            if (groups)
                groups[count] = groups[i];
            labels[count++] = smx_get_label(&batch, i);
        }
        weights[count - 1] += smx_get_weight(&batch, i);
    }
    subset->rows.local = (smx_batch){count, x, d, labels, weights, batch.documents};
    summarise_subset(subset);
    return SMX_OK;
}
