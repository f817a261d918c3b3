#include "model/terms.h"
#include "preprocess/preprocess.h"
#include "text/settings.h"
#include "text/text.h"

#include <stdlib.h>
#include <string.h>

/* A thread's engine and refiner hold about this many arrays of components × terms. */
constexpr size_t PROBABILITY_COPIES = 12;

typedef struct term_entry {
    const char *word;
    size_t key;
} term_entry;

typedef struct term_counts {
    uint32_t *frequencies; /* by key: the fitted documents that have the term */
    size_t document_count;
    bool has_fraction;
} term_counts;

static smx_status check_request(const smx_data *data, const smx_options *options, smx_error *error)
{
    const char *const option = options->init               ? SMX_SETTING("init")
                               : options->noise            ? SMX_SETTING("noise")
                               : options->new_classes.most ? SMX_SETTING("new_classes")
                               : options->families         ? "a covariance family"
                               : options->dimensions       ? SMX_SETTING("dimensions")
                               : options->transform == SMX_TRANSFORM_ASINH
                                   ? SMX_SETTING("transform")
                               : options->graph == SMX_GRAPH_ALWAYS ? SMX_SETTING("graph")
                               : options->components.most           ? SMX_SETTING("components")
                               : smx_group_size(data->group) > 1    ? "a fit by several processes"
                                                                    : nullptr;
    if (option)
        return SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_ARGUMENT,
                                      "%s is not available for text or sparse rows", option);
    SMX_TRY(smx_check_row_form(data, error));
    if (data->source || data->x_float || smx_get_column_count(data) != 1)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "with `sparse`, `x` may only be one column of row indices, and `x_float` "
                        "and `source` must be NULL");
    return SMX_OK;
}

static void count_terms(const smx_data *data, const smx_options *options,
                        const smx_document_list *list, term_counts *counts)
{
    const smx_sparse *sparse = data->sparse;
    for (size_t i = 0, start, end; i < list->count; i++) {
        if ((data->weights && data->weights[i] == 0) ||
            (options->labelled_only && data->labels && data->labels[i] == SMX_UNLABELLED))
            continue;
        counts->document_count++;
        smx_get_cell_range(list, i, &start, &end);
        for (size_t cell = start; cell < end; cell++) {
            const double value = sparse->values[cell];
            counts->frequencies[smx_get_term_key(sparse->columns[cell], value)] += value != 0;
            counts->has_fraction |= value != floor(value);
        }
    }
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(((const term_entry *)left)->word, ((const term_entry *)right)->word);
}

/* A word of one document may be a name or a secret, and tells nothing about any other document.
 * Values with fractions are taken to be weighted already. */
static smx_status choose_terms(smx_pool *pool, const smx_data *data, const smx_options *options,
                               const term_counts *counts, smx_terms *terms, smx_error *error)
{
    const smx_sparse *sparse = data->sparse;
    const size_t min_frequency = sparse->words ? 2 : 1;
    size_t count = 0;
    for (size_t key = 0; key < 2 * sparse->column_count; key++)
        count += counts->frequencies[key] >= min_frequency;
    if (count == 0)
        return SMX_FAIL(error, SMX_BAD_DATA, "%s, so there is nothing to fit",
                        sparse->words ? "no word occurs in two documents" : "every value is 0");
    term_entry *entries = SMX_ALLOCATE(pool, term_entry, count);
    size_t *keys = SMX_ALLOCATE(pool, size_t, count);
    const char **words = SMX_ALLOCATE(pool, const char *, count);
    double *weights = SMX_ALLOCATE(pool, double, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t key = 0, t = 0; t < count; key++)
        if (counts->frequencies[key] >= min_frequency)
            entries[t++] = (term_entry){sparse->words ? sparse->words[key / 2] : nullptr, key};
    if (sparse->words)
        qsort(entries, count, sizeof *entries, compare_words);
    for (size_t t = 0; t < count; t++) {
        const double ratio =
            (1 + (double)counts->document_count) / (1.0 + counts->frequencies[entries[t].key]);
        keys[t] = entries[t].key;
        words[t] = entries[t].word;
        weights[t] = counts->has_fraction ? 1 : 1 + log(ratio);
    }
    *terms = (smx_terms){count, sparse->words ? nullptr : keys, sparse->words ? words : nullptr,
                         options->plain ? nullptr : weights,
                         data->classes > 0 ? SMX_CLASSIFIER_NORM : SMX_MIN_TOPIC_NORM};
    return SMX_OK;
}

static smx_status check_memory(const smx_options *options, size_t class_count, size_t term_count,
                               smx_error *error)
{
    const double component_count = class_count > 0
                                       ? (double)class_count * fmax((double)options->per_class, 1)
                                       : (double)options->clusters.most;
    const double bytes = (double)(PROBABILITY_COPIES * sizeof(double) * term_count) *
                         component_count *
                         (double)smx_min(options->threads, SMX_TUNABLES.fold_count);
    if (bytes > 1e7 && bytes > (double)smx_memory_limit())
        return SMX_FAIL(error, SMX_NO_MEMORY,
                        "%.0f components of %zu terms need about %.2f GB, and there is %.2f GB; "
                        "use fewer",
                        component_count, term_count, bytes / 1e9, (double)smx_memory_limit() / 1e9);
    return SMX_OK;
}

/* The survey checks and counts the labels and weights. Its sample is redrawn, as the best smoothing
 * depends on the number of documents. */
static smx_status survey_documents(const smx_config *config, smx_data data,
                                   const smx_weighted_documents *weighted, smx_dataset *dataset,
                                   smx_error *error)
{
    smx_config index_config = *config;
    index_config.options.plain = true; /* the indices need no screening */
    data.x = &weighted->indices;
    data.sparse = nullptr;
    data.levels = nullptr;
    data.group = nullptr;
    SMX_TRY(smx_survey_rows(&index_config, &data, nullptr, dataset, error));
    const smx_sampling sampling = {.stratum_row_counts = dataset->profile.stratum_row_counts,
                                   .screen = &dataset->screen,
                                   .labelled_count = dataset->row_count,
                                   .unlabelled_count = dataset->row_count,
                                   .seed = config->options.seed,
                                   .ignores_row_order = true};
    SMX_TRY(smx_subset_draw(&dataset->pool, &dataset->rows, &sampling, &dataset->sample, error));
    dataset->sampled_row_count = dataset->row_count;
    dataset->sampled_label_count = dataset->labelled_row_count;
    dataset->thread_count = config->options.threads;
    dataset->unscreened.local.documents = dataset->rows.local.documents =
        dataset->sample.rows.local.documents = &weighted->sparse;
    return SMX_OK;
}

static smx_status raise_topic_norm(const smx_context *context, const smx_dataset *dataset,
                                   smx_terms *terms, const smx_sparse *weighted, smx_error *error)
{
    double *values = (double *)weighted->values;
    while (terms->norm < SMX_MAX_TOPIC_NORM) {
        bool is_separated;
        SMX_TRY(smx_test_topic_separation(context, dataset, &is_separated, error));
        if (is_separated)
            break;
        terms->norm *= 2;
        smx_scale(values, values, 2, weighted->starts[weighted->row_count]);
    }
    return SMX_OK;
}

smx_status smx_preprocess_documents(const smx_context *context, const smx_data *data,
                                    smx_dataset *dataset, smx_error *error)
{
    static const char *const default_name = "features";
    const smx_options *options = &context->config->options;
    smx_pool *pool = context->pool;
    SMX_TRY(check_request(data, options, error));
    const smx_document_list list = {data->sparse, smx_get_row_count(data),
                                    data->x ? data->x->data : nullptr, data->x ? data->x->tda : 0};
    SMX_TRY(smx_check_documents(&list, error));
    term_counts counts = {.frequencies =
                              SMX_ALLOCATE(pool, uint32_t, 2 * data->sparse->column_count)};
    smx_terms *terms = SMX_ALLOCATE(pool, smx_terms, 1);
    smx_weighted_documents *weighted = SMX_ALLOCATE(pool, smx_weighted_documents, 1);
    *dataset =
        (smx_dataset){.inputs = {.count = 1,
                                 .names = data->feature_names ? data->feature_names : &default_name,
                                 .uses = SMX_ALLOCATE(pool, smx_column_use, 1),
                                 .terms = terms}};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    count_terms(data, options, &list, &counts);
    SMX_TRY(choose_terms(pool, data, options, &counts, terms, error));
    SMX_TRY(check_memory(options, data->classes, terms->count, error));
    SMX_TRY(smx_weight_documents(pool, terms, &list, weighted, error));
    SMX_TRY(survey_documents(context->config, *data, weighted, dataset, error));
    return data->classes == 0 && terms->weights
               ? raise_topic_norm(context, dataset, terms, &weighted->sparse, error)
               : SMX_OK;
}
