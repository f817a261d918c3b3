#include "analyse/splits.h"
#include "base/memory.h"
#include "data/rows.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

typedef struct split_state {
    const smx_data *data;
    const smx_design *design;
    size_t row_count;   /* excluding `design->test_rows` */
    size_t *order;      /* shuffled row indices */
    size_t *class_rows; /* training rows per class */
    size_t *quota;
    uint8_t *held_out; /* the roles before any label is retained */
} split_state;

/* Holds out each class's first rows in a random order, leaving at least one training row. */
static void hold_out_test_rows(const split_state *state, gsl_rng *random)
{
    const int *labels = state->data->labels;
    const double test_fraction = state->design->test_rows ? 0 : state->design->test_share;
    memset(state->class_rows, 0, state->data->classes * sizeof *state->class_rows);
    for (size_t i = 0; i < state->row_count; i++) {
        state->order[i] = i;
        if (labels[i] != SMX_UNLABELLED)
            state->class_rows[labels[i]]++;
    }
    for (size_t c = 0; c < state->data->classes; c++) {
        state->quota[c] = smx_min((size_t)lround(test_fraction * (double)state->class_rows[c]),
                                  state->class_rows[c] - 1);
        state->class_rows[c] -= state->quota[c];
    }

    gsl_ran_shuffle(random, state->order, state->row_count, sizeof *state->order);
    memset(state->held_out, SMX_SPLIT_TEST, state->row_count + state->design->test_rows);
    for (size_t i = 0; i < state->row_count; i++) {
        const int label = labels[state->order[i]];
        if (label != SMX_UNLABELLED && state->quota[label] > 0)
            state->quota[label]--;
        else
            state->held_out[state->order[i]] = SMX_SPLIT_UNLABELLED;
    }
}

static size_t count_retained_labels(const smx_design *design, double budget, size_t rows)
{
    const double requested = design->percentages ? round(budget / 100 * (double)rows) : budget;
    return (size_t)fmin(fmax(requested, 1), (double)rows);
}

/* The first training rows in `order` keep their labels, so the budgets' label sets are nested. */
static void retain_labels(const split_state *state, double budget, uint8_t *roles)
{
    size_t total = 0;
    for (size_t c = 0; c < state->data->classes; c++) {
        state->quota[c] = count_retained_labels(state->design, budget, state->class_rows[c]);
        total += state->class_rows[c];
    }
    total = count_retained_labels(state->design, budget, total);
    memcpy(roles, state->held_out, state->row_count + state->design->test_rows);
    for (size_t i = 0; i < state->row_count; i++) {
        const size_t row = state->order[i];
        const int label = state->data->labels[row];
        if (label == SMX_UNLABELLED || roles[row] == SMX_SPLIT_TEST)
            continue;
        size_t *remaining = state->design->at_random ? &total : &state->quota[label];
        if (*remaining > 0) {
            --*remaining;
            roles[row] = SMX_SPLIT_LABELLED;
        }
    }
}

smx_status smx_draw_splits(const smx_data *data, const smx_design *design, uint64_t seed,
                           uint8_t *roles, smx_error *error)
{
    const size_t n = smx_get_row_count(data);
    smx_pool pool = {};
    const split_state state = {.data = data,
                               .design = design,
                               .row_count = n - design->test_rows,
                               .order = SMX_ALLOCATE(&pool, size_t, n),
                               .class_rows = SMX_ALLOCATE(&pool, size_t, data->classes),
                               .quota = SMX_ALLOCATE(&pool, size_t, data->classes),
                               .held_out = SMX_ALLOCATE(&pool, uint8_t, n)};
    gsl_rng random = {gsl_rng_mt19937, smx_pool_allocate(&pool, 1, gsl_rng_mt19937->size)};
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK) /* the seed has 32 bits, and GSL remaps 0 */
        gsl_rng_set(&random, (unsigned long)(seed % UINT32_MAX + 1));
    for (size_t repeat = 0; status == SMX_OK && repeat < design->repeats; repeat++) {
        hold_out_test_rows(&state, &random);
        for (size_t budget = 0; budget < design->budget_count; budget++)
            retain_labels(&state, design->budgets[budget],
                          roles + (budget * design->repeats + repeat) * n);
    }
    smx_pool_free(&pool);
    return status;
}
