/* Attribution by occlusion: the change in a row's log odds when one cell is marginalised, or one
 * word is removed. */
#include "analyse/blocks.h"
#include "model/mixture.h"
#include "model/terms.h"

#include <float.h>
#include <math.h>
#include <semimix/decide.h>
#include <semimix/inputs.h>
#include <string.h>

/* The size of a batch of occluded rows. */
constexpr size_t BATCH_CELLS = 1 << 18;

typedef struct occlusion {
    size_t row;
    size_t input;
} occlusion;

/* The two classes that a row's explanation compares. */
typedef struct contrast {
    size_t chosen, rival;
    double log_odds;
} contrast;

typedef struct explainer {
    smx_predictor *predictor;
    gsl_matrix batch, posteriors;
    smx_sparse *documents; /* NULL, or the rows of the batch, which then has no cells */
    size_t capacity;
    occlusion *occlusions; /* for each row of `batch` */
    contrast *contrasts;   /* for each row to explain */
    const int *classes;
    size_t count;
    smx_attribution *attributions;
} explainer;

static double compute_log_odds(const double *posteriors, const contrast *pair)
{
    return log(fmax(posteriors[pair->chosen], DBL_MIN)) -
           log(fmax(posteriors[pair->rival], DBL_MIN));
}

static contrast create_contrast(const double *posteriors, size_t class_count, int chosen)
{
    contrast pair = {.chosen = chosen == SMX_UNLABELLED ? smx_find_argmax(posteriors, class_count)
                                                        : (size_t)chosen};
    pair.rival = smx_find_runner_up(posteriors, class_count, pair.chosen);
    pair.log_odds = compute_log_odds(posteriors, &pair);
    return pair;
}

/* One step of an insertion sort, which drops the smallest entry. */
static void insert_attribution(smx_attribution *list, size_t count, smx_attribution candidate)
{
    for (size_t i = count; i > 0 && candidate.log_odds > list[i - 1].log_odds; i--) {
        if (i < count)
            list[i] = list[i - 1];
        list[i - 1] = candidate;
    }
}

/* A row's intact copy, whose `input` is SIZE_MAX, precedes its occluded ones. */
static smx_status flush_batch(explainer *state, smx_error *error)
{
    const size_t class_count = state->posteriors.size2;
    state->posteriors.size1 = state->batch.size1;
    if (state->documents)
        state->documents->row_count = state->batch.size1;
    SMX_TRY(smx_predict_sparse(state->predictor, state->documents,
                               state->documents ? nullptr : &state->batch,
                               &(smx_predictions){.posteriors = &state->posteriors}, error));
    for (size_t i = 0; i < state->batch.size1; i++) {
        const occlusion cell = state->occlusions[i];
        const double *p = state->posteriors.data + i * class_count;
        contrast *pair = &state->contrasts[cell.row];
        if (cell.input == SIZE_MAX)
            *pair = create_contrast(p, class_count, state->classes[cell.row]);
        else
            insert_attribution(
                state->attributions + cell.row * state->count, state->count,
                (smx_attribution){cell.input, pair->log_odds - compute_log_odds(p, pair)});
    }
    state->batch.size1 = 0;
    return SMX_OK;
}

static smx_status occlude_cells(const smx_model *model, const gsl_matrix *x, explainer *state,
                                smx_error *error)
{
    for (size_t i = 0; i < x->size1; i++) {
        const double *row = x->data + i * x->tda;
        for (size_t j = 0; j <= x->size2; j++) {
            const size_t input = j == 0 ? SIZE_MAX : j - 1;
            if (j > 0 && smx_input_is_missing(model, input, row[input]))
                continue;
            double *copy = state->batch.data + state->batch.size1 * x->size2;
            memcpy(copy, row, x->size2 * sizeof *row);
            if (j > 0)
                copy[input] = NAN;
            state->occlusions[state->batch.size1++] = (occlusion){i, input};
            if (state->batch.size1 == state->capacity)
                SMX_TRY(flush_batch(state, error));
        }
    }
    return flush_batch(state, error);
}

static smx_status occlude_words(smx_pool *pool, const smx_document_list *list, explainer *state,
                                smx_error *error)
{
    SMX_TRY(smx_check_documents(list, error));
    const smx_sparse *source = list->sparse;
    const size_t max_cells = BATCH_CELLS + source->column_count;
    size_t *starts = SMX_ALLOCATE(pool, size_t, state->capacity + 1);
    uint32_t *columns = SMX_ALLOCATE(pool, uint32_t, max_cells);
    double *values = SMX_ALLOCATE(pool, double, max_cells);
    state->documents = SMX_ALLOCATE(pool, smx_sparse, 1);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    *state->documents =
        (smx_sparse){0, source->column_count, starts, columns, values, source->words};
    for (size_t i = 0, start, end; i < list->count; i++) {
        smx_get_cell_range(list, i, &start, &end);
        if (end - start > source->column_count)
            return SMX_FAIL(error, SMX_BAD_DATA, "row %zu of `sparse` repeats a column", i + 1);
        for (size_t j = start; j <= end; j++) {
            const size_t input = j == start ? SIZE_MAX : source->columns[j - 1];
            size_t count = starts[state->batch.size1];
            for (size_t cell = start; cell < end; cell++)
                if (source->columns[cell] != input) {
                    columns[count] = source->columns[cell];
                    values[count++] = source->values[cell];
                }
            state->occlusions[state->batch.size1++] = (occlusion){i, input};
            starts[state->batch.size1] = count;
            if (state->batch.size1 == state->capacity || count >= BATCH_CELLS)
                SMX_TRY(flush_batch(state, error));
        }
    }
    return flush_batch(state, error);
}

smx_status smx_explain_sparse(const smx_model *model, smx_predictor *predictor,
                              const smx_sparse *sparse, const gsl_matrix *x, const int *classes,
                              size_t count, smx_attribution *attributions, smx_error *error)
{
    SMX_REQUIRE(error, model && predictor && (x || sparse) && classes && attributions);
    SMX_REQUIRE(error, !sparse == !model->terms);
    const size_t d = model->inputs, class_count = model->classes;
    const size_t row_count = x ? x->size1 : sparse->row_count;
    SMX_TRY(smx_check_shape("x", x, row_count, d, error));
    if (class_count < 2)
        return SMX_FAIL(error, SMX_BAD_DATA, "the model has 1 class; an explanation needs 2");
    for (size_t i = 0; i < row_count; i++)
        if (classes[i] != SMX_UNLABELLED && (size_t)classes[i] >= class_count)
            return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`classes[%zu]` is %d; expected below %zu", i,
                            classes[i], class_count);
    memset(attributions, 0, row_count * count * sizeof *attributions);

    const size_t max_row_length = sparse ? sparse->column_count : d;
    const size_t capacity =
        smx_min(BATCH_CELLS / (d + class_count), row_count * (max_row_length + 1)) + 1;
    smx_pool pool = {};
    explainer state = {.predictor = predictor,
                       .batch = smx_view_matrix(SMX_ALLOCATE(&pool, double, capacity *d), 0, d),
                       .posteriors = smx_view_matrix(
                           SMX_ALLOCATE(&pool, double, capacity *class_count), 0, class_count),
                       .capacity = capacity,
                       .occlusions = SMX_ALLOCATE(&pool, occlusion, capacity),
                       .contrasts = SMX_ALLOCATE(&pool, contrast, row_count),
                       .classes = classes,
                       .count = count,
                       .attributions = attributions};
    const smx_document_list list = {sparse, row_count, x ? x->data : nullptr, x ? x->tda : 0};
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = sparse ? occlude_words(&pool, &list, &state, error)
                        : occlude_cells(model, x, &state, error);
    smx_pool_free(&pool);
    return status;
}

smx_status smx_explain(const smx_model *model, smx_predictor *predictor, const gsl_matrix *x,
                       const int *classes, size_t count, smx_attribution *attributions,
                       smx_error *error)
{
    return smx_explain_sparse(model, predictor, nullptr, x, classes, count, attributions, error);
}
