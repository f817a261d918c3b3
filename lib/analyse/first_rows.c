/* The first rows to label, in a table that has no labels. */
#include "analyse/medoids.h"
#include "base/random.h"
#include "base/threads.h"
#include "graph/row_graph.h"

#include <semimix/decide.h>

/* One row from each of `sample_size` equal runs of the table's rows. */
static smx_status select_from_sample(const smx_model *model, const smx_data *data, size_t count,
                                     size_t thread_count, size_t *rows, smx_error *error)
{
    const size_t row_count = smx_get_row_count(data);
    const size_t sample_size = smx_min(row_count, SMX_MAX_CANDIDATES);
    size_t sample[SMX_MAX_CANDIDATES];
    for (size_t i = 0; i < sample_size; i++) {
        const size_t first = i * row_count / sample_size, end = (i + 1) * row_count / sample_size;
        sample[i] = first + smx_mix_seed(0, i) % (end - first);
    }
    SMX_TRY(smx_choose_medoids(
        &(smx_medoid_problem){model, data, sample, sample_size, .thread_count = thread_count},
        count, rows, error));
    for (size_t i = 0; i < count; i++)
        rows[i] = sample[rows[i]];
    return SMX_OK;
}

smx_status smx_select_rows(const smx_data *data, size_t count, const smx_analysis_options *options,
                           size_t *rows, smx_error *error)
{
    SMX_REQUIRE(error, data && rows && !data->group && data->classes == 0);
    SMX_TRY(smx_check_row_form(data, error));
    const size_t max_count = smx_min(smx_get_row_count(data), SMX_MAX_CANDIDATES);
    if (count > max_count)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "cannot select %zu of %zu rows; expected at most %zu", count,
                        smx_get_row_count(data), max_count);
    /* A fit of one Gaussian screens, transforms and projects the columns. */
    smx_options settings = smx_default_options();
    settings.clusters = (smx_range){1, 1};
    settings.components = data->sparse ? (smx_range){} : settings.clusters;
    settings.threads = smx_resolve_thread_count(options ? options->threads : 0);
    settings.dimensions =
        smx_get_column_count(data) > SMX_GRAPH_DIMENSIONS ? SMX_GRAPH_DIMENSIONS : 0;
    smx_model *model;
    smx_status status = smx_fit(data, &settings, &model, nullptr, error);
    if (status == SMX_OK)
        status = select_from_sample(model, data, count, settings.threads, rows, error);
    smx_model_free(model);
    return status;
}
