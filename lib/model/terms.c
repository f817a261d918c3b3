#include "model/terms.h"

#include "model/mixture.h"

#include <math.h>
#include <semimix/inputs.h>
#include <stdlib.h>
#include <string.h>

const smx_terms *smx_terms_clone(smx_pool *pool, const smx_terms *terms)
{
    smx_terms copy = {.count = terms->count, .norm = terms->norm};
    if (terms->keys)
        copy.keys = smx_pool_copy(pool, terms->keys, copy.count, sizeof *copy.keys);
    if (terms->weights)
        copy.weights = smx_pool_copy(pool, terms->weights, copy.count, sizeof *copy.weights);
    const char **words = terms->words ? SMX_ALLOCATE(pool, const char *, copy.count) : nullptr;
    for (size_t t = 0; words && t < copy.count; t++)
        words[t] = smx_pool_copy_text(pool, terms->words[t]);
    copy.words = words;
    return pool->failed_bytes ? nullptr : smx_pool_copy(pool, &copy, 1, sizeof copy);
}

void smx_mixture_add_terms(smx_pool *pool, smx_model *model, const smx_terms *terms)
{
    const size_t *starts = smx_pool_copy(pool, (size_t[]){0, terms->count}, 2, sizeof *starts);
    model->terms = terms;
    smx_mixture_add_levels(pool, model, &(smx_multinomials){1, terms->count, starts, nullptr});
}

smx_status smx_check_terms(const smx_terms *terms, smx_error *error)
{
    if (terms && terms->weights && !(terms->norm > 0 && terms->norm <= 1e100))
        return SMX_FAIL(error, SMX_BAD_DATA, "the terms' norm is %g; expected above 0, up to 1e100",
                        terms->norm);
    for (size_t t = 0; terms && t < terms->count; t++) {
        if (t > 0 && (terms->words ? strcmp(terms->words[t - 1], terms->words[t]) >= 0
                                   : terms->keys[t - 1] >= terms->keys[t]))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "term %zu does not follow term %zu; expected ascending order", t + 1,
                            t);
        if (terms->weights && !(terms->weights[t] >= 1e-100 && terms->weights[t] <= 1e100))
            return SMX_FAIL(error, SMX_BAD_DATA, "term %zu has weight %g; expected 1e-100 to 1e100",
                            t + 1, terms->weights[t]);
    }
    return SMX_OK;
}

smx_status smx_reject_documents(const smx_model *model, const char *operation, smx_error *error)
{
    if (!model->terms)
        return SMX_OK;
    return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                    "%s is not available for a model of text or sparse rows", operation);
}

static double get_row_index(const smx_document_list *list, size_t row)
{
    return list->indices ? list->indices[row * list->stride] : (double)row;
}

void smx_get_cell_range(const smx_document_list *list, size_t row, size_t *start, size_t *end)
{
    const double index = get_row_index(list, row);
    *start = isnan(index) ? 0 : list->sparse->starts[(size_t)index];
    *end = isnan(index) ? 0 : list->sparse->starts[(size_t)index + 1];
}

smx_status smx_check_documents(const smx_document_list *list, smx_error *error)
{
    const smx_sparse *sparse = list->sparse;
    if (!sparse->starts || sparse->column_count > SMX_MAX_SPARSE_COLUMNS)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`sparse` has %zu columns; expected `starts`, and at most %d columns",
                        sparse->column_count, SMX_MAX_SPARSE_COLUMNS);
    const double min_value = sparse->words ? 0 : -1e100;
    for (size_t i = 0, start, end; i < list->count; i++) {
        const double index = get_row_index(list, i);
        if (index < 0 || index >= (double)sparse->row_count)
            return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                            "row %zu selects row index %g of `sparse`, which has %zu rows", i + 1,
                            index, sparse->row_count);
        smx_get_cell_range(list, i, &start, &end);
        if (start > end || end > sparse->starts[sparse->row_count])
            return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`sparse->starts` descends near row %zu",
                            i + 1);
        for (size_t cell = start; cell < end; cell++)
            if (sparse->columns[cell] >= sparse->column_count ||
                !(sparse->values[cell] >= min_value && sparse->values[cell] <= 1e100))
                return SMX_FAIL(error, SMX_BAD_DATA,
                                "row %zu has the value %g at column index %u; expected a value "
                                "from %g to 1e100, at an index below %zu",
                                i + 1, sparse->values[cell], sparse->columns[cell], min_value,
                                sparse->column_count);
    }
    return SMX_OK;
}

/* Returns the index of the term for a key of `sparse`, or terms->count if there is none. */
static size_t find_term(const smx_terms *terms, const smx_sparse *sparse, size_t key)
{
    const char *const word = terms->words ? sparse->words[key / 2] : nullptr;
    if (word && key / 2 < terms->count && strcmp(word, terms->words[key / 2]) == 0)
        return key / 2; /* the rows were read for this model */
    for (size_t first = 0, end = terms->count; first < end;) {
        const size_t middle = (first + end) / 2;
        const int order = word ? strcmp(word, terms->words[middle])
                               : (key > terms->keys[middle]) - (key < terms->keys[middle]);
        if (order == 0)
            return middle;
        first = order > 0 ? middle + 1 : first;
        end = order > 0 ? end : middle;
    }
    return terms->count;
}

static void weight_row(const smx_terms *terms, const uint32_t *columns, double *values,
                       size_t count)
{
    double maximum = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = (values[i] > 1 ? 1 + log(values[i]) : values[i]) * terms->weights[columns[i]];
        maximum = values[i] > maximum ? values[i] : maximum;
    }
    for (size_t i = 0; maximum > 0 && i < count; i++) /* the squares must not underflow */
        values[i] /= maximum;
    if (maximum > 0)
        smx_scale(values, values, terms->norm / sqrt(smx_dot(values, values, count)), count);
}

smx_status smx_weight_documents(smx_pool *pool, const smx_terms *terms,
                                const smx_document_list *list, smx_weighted_documents *weighted,
                                smx_error *error)
{
    const smx_sparse *sparse = list->sparse;
    if (!terms->words != !sparse->words)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "only one of the model and `sparse` has `words`; expected both or neither");
    size_t cell_count = 0, start, end;
    for (size_t i = 0; i < list->count; i++) {
        smx_get_cell_range(list, i, &start, &end);
        cell_count += end - start;
    }
    size_t *starts = SMX_ALLOCATE(pool, size_t, list->count + 1);
    uint32_t *columns = SMX_ALLOCATE(pool, uint32_t, cell_count);
    double *values = SMX_ALLOCATE(pool, double, cell_count);
    double *indices = SMX_ALLOCATE(pool, double, list->count);
    uint32_t *cache = SMX_ALLOCATE(pool, uint32_t, 2 * sparse->column_count); /* 1 + find_term() */
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0, count = 0; i < list->count; i++) {
        smx_get_cell_range(list, i, &start, &end);
        for (size_t cell = start; cell < end; cell++) {
            const size_t key = smx_get_term_key(sparse->columns[cell], sparse->values[cell]);
            if (cache[key] == 0)
                cache[key] = 1 + (uint32_t)find_term(terms, sparse, key);
            columns[count] = cache[key] - 1;
            values[count] = fabs(sparse->values[cell]);
            count += cache[key] <= terms->count;
        }
        starts[i + 1] = count;
        indices[i] = (double)i;
        if (terms->weights)
            weight_row(terms, columns + starts[i], values + starts[i], count - starts[i]);
    }
    *weighted =
        (smx_weighted_documents){{list->count, terms->count, starts, columns, values, nullptr},
                                 {.size1 = list->count, .size2 = 1, .tda = 1, .data = indices}};
    return SMX_OK;
}

/* The term's contribution to the Kullback-Leibler divergence of the class from the other classes.
 */
static double compute_term_score(const smx_model *model, size_t class_index, size_t term)
{
    double sums[2] = {}, weights[2] = {};
    for (size_t k = 0; k < model->components; k++) {
        const bool is_member = model->component_class[k] == class_index;
        sums[is_member] += model->weights[k] * smx_get_level_probabilities(model, k)[term];
        weights[is_member] += model->weights[k];
    }
    const double own = sums[1] / weights[1];
    return weights[0] > 0 ? own * log(own * weights[0] / sums[0]) : own;
}

size_t smx_find_top_terms(const smx_model *model, size_t class_index,
                          size_t terms[SMX_TOP_TERM_COUNT])
{
    double scores[SMX_TOP_TERM_COUNT + 1];
    size_t best[SMX_TOP_TERM_COUNT + 1], count = 0;
    for (size_t t = 0; model->terms && t < model->terms->count; t++) {
        const double score = compute_term_score(model, class_index, t);
        if (!(score > 0))
            continue;
        size_t rank = count;
        for (; rank > 0 && scores[rank - 1] < score; rank--) {
            scores[rank] = scores[rank - 1];
            best[rank] = best[rank - 1];
        }
        scores[rank] = score;
        best[rank] = t;
        count = smx_min(count + 1, SMX_TOP_TERM_COUNT);
    }
    memcpy(terms, best, count * sizeof *terms);
    return count;
}
