/* An automatic projection sets in gradually with the width, so that one more column changes little.
 * Significant columns bypass it, and with labels, cross-validation may drop the noise components.
 */
#include "encode/projection.h"
#include "encode/bypass.h"
#include "preprocess/encoding.h"
#include "preprocess/preprocess.h"
#include "select/select.h"

/* Shrinkage separates classes in many dimensions, so with labels a projection only saves work. It
 * keeps one component for each label, within these limits. */
constexpr size_t MIN_CLASS_DIMENSIONS = 32;
constexpr size_t MAX_CLASS_DIMENSIONS = 100;
constexpr size_t MAX_UNPROJECTED = 200;

/* Clusters are lost among the covariances of many dimensions, and are better sought in few. */
constexpr size_t CLUSTER_DIMENSIONS = 16;

typedef struct projection_plan {
    size_t bypass_count;
    size_t component_count; /* 0 for no projection */
    bool drops_noise;       /* keeps only the components above the Marchenko-Pastur edge */
} projection_plan;

/* From 5/6 of a limit up to that limit, components replace columns in proportion to the width. */
static projection_plan plan_projection(const smx_encoding_sample *sample)
{
    const smx_dataset *dataset = sample->dataset;
    const smx_config *config = sample->context->config;
    const size_t row_count = sample->rows.count;
    /* More components than labels are only noise, unless there are four rows for each. */
    size_t count = smx_min(
        smx_max(dataset->sample.labelled_row_count, smx_min(row_count / 4, MIN_CLASS_DIMENSIONS)),
        MAX_CLASS_DIMENSIONS);
    double limit = MAX_UNPROJECTED;
    if (config->uses_criterion) {
        count = smx_max(dataset->class_count + config->options.new_classes.least +
                            config->options.clusters.least,
                        CLUSTER_DIMENSIONS);
        /* Enough rows support every dimension, and a rare cluster may lie along any of them. */
        limit = fmax(3 * (double)count, fmin(sqrt((double)dataset->row_count), limit));
    }
    count = smx_max(smx_min(count, row_count * 3 / 4), 1);
    const double onset = floor(5 * limit / 6);
    const double fraction =
        fmin(fmax((double)sample->rows.stride - onset, 0) / (limit + 1 - onset), 1);
    return (projection_plan){(size_t)((1 - fraction) * onset),
                             (size_t)ceil(fraction * (double)count), config->uses_criterion};
}

static smx_status fit_projection(smx_pool *scratch, const smx_encoding_sample *sample,
                                 const smx_column_ranking *ranking, projection_plan plan,
                                 smx_encoding *candidate, smx_error *error)
{
    const smx_config *config = sample->context->config;
    const size_t class_count = sample->dataset->class_count;
    smx_pool *pool = sample->context->pool;
    smx_projection *projection = &candidate->projection;
    smx_set_bypassing_columns(ranking, plan.bypass_count, candidate);
    if (plan.component_count == 0 || plan.component_count >= candidate->projectable_count) {
        smx_set_bypassing_columns(ranking, 0, candidate);
        return SMX_OK;
    }
    smx_batch rows;
    SMX_TRY(smx_encode_batch(scratch, candidate, sample->rows, &rows, nullptr, error));
    SMX_TRY(smx_projection_find(pool, &rows, candidate->projectable_count, plan.component_count,
                                config->options.seed, sample->dataset->thread_count, projection,
                                error));
    if (plan.drops_noise)
        smx_projection_drop_noise(
            projection, rows.count,
            config->uses_criterion ? smx_max(class_count + config->options.clusters.least, 2) : 1);
    if (config->options.dimensions == 0 && class_count > 0)
        SMX_TRY(smx_projection_add_classes(pool, &rows, class_count, projection, error));
    if (!config->options.plain)
        smx_projection_inflate_residual(projection, rows.count);
    const unsigned families = config->options.families;
    const bool shrinks =
        !config->uses_criterion && (families == 0 || families == SMX_FAMILY(SMX_FULL));
    return shrinks ? smx_projection_equalise_variances(projection, error) : SMX_OK;
}

/* The cross-validated error on the labelled `rows` in `encoding`; NaN if they cannot be fitted. */
static smx_status validate_encoding(const smx_encoding_sample *sample, smx_encoding *encoding,
                                    smx_batch rows, double *error_rate, smx_error *error)
{
    smx_config config = *sample->context->config;
    config.mechanisms &= ~(unsigned)SMX_LOCAL_MEMBER;
    smx_dataset dataset = {};
    const smx_context context = {&config, &dataset.pool, sample->context->monitor};
    smx_solution solution = {.log.error_without_unlabelled = NAN};
    smx_status status = smx_encode_batch(&dataset.pool, encoding, rows, &rows, nullptr, error);
    const gsl_matrix x = {
        .size1 = rows.count, .size2 = rows.stride, .tda = rows.stride, .data = (double *)rows.x};
    const smx_data data = {.x = &x,
                           .labels = rows.labels,
                           .classes = sample->dataset->class_count,
                           .weights = rows.weights};
    if (status == SMX_OK)
        status = smx_survey_rows(&config, &data, nullptr, &dataset, error);
    if (status == SMX_OK)
        status = smx_select_by_validation(&context, &dataset, &solution, error);
    *error_rate = solution.log.error_without_unlabelled;
    smx_pool_free(&dataset.pool);
    return status == SMX_BAD_DATA ? SMX_OK : smx_ignore_degeneracy(status);
}

/* Replaces `candidate` by the significant columns and the components above the noise, if that
 * lowers the cross-validated error significantly. */
static smx_status try_compact_encoding(smx_pool *scratch, const smx_encoding_sample *sample,
                                       const smx_column_ranking *ranking, smx_encoding *candidate,
                                       smx_error *error)
{
    smx_batch rows = sample->rows;
    for (rows.count = 0; rows.count < sample->rows.count &&
                         (size_t)rows.labels[rows.count] < sample->dataset->class_count;)
        rows.count++;
    rows = smx_thin_rows(scratch, &rows, SMX_TUNABLES.min_sample_rows / 2, rows.stride, nullptr);
    smx_encoding *compact = smx_encoding_clone(scratch, candidate);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    compact->projection = (smx_projection){};
    const projection_plan plan = {ranking->significant_count, CLUSTER_DIMENSIONS, true};
    SMX_TRY(fit_projection(scratch, sample, ranking, plan, compact, error));
    double compact_error, wide_error;
    SMX_TRY(validate_encoding(sample, compact, rows, &compact_error, error));
    SMX_TRY(validate_encoding(sample, candidate, rows, &wide_error, error));
    const double standard_error = sqrt(wide_error * (1 - wide_error) / (double)rows.count);
    if (compact_error < wide_error - SMX_TUNABLES.significant_z * standard_error)
        *candidate = *compact;
    return SMX_OK;
}

smx_status smx_choose_projection(smx_pool *scratch, const smx_encoding_sample *sample,
                                 smx_encoding *candidate, smx_error *error)
{
    const smx_config *config = sample->context->config;
    const size_t dimensions = config->options.dimensions, width = sample->rows.stride;
    smx_column_ranking ranking = {};
    if (dimensions >= width)
        return SMX_OK;
    if (dimensions > 0) { /* some rows must be left over to estimate the residual */
        const size_t count = smx_min(dimensions, smx_max(sample->rows.count, 3) - 2);
        return fit_projection(scratch, sample, &ranking, (projection_plan){0, count, false},
                              candidate, error);
    }
    projection_plan plan = plan_projection(sample);
    const bool may_compact = !config->uses_criterion && width > MIN_CLASS_DIMENSIONS &&
                             smx_is_enabled(config, SMX_COMPACT_ENCODING);
    if (plan.component_count == 0 && !may_compact)
        return SMX_OK;
    const smx_tested_rows raw = smx_get_tested_rows(sample);
    smx_tested_rows tested = raw;
    SMX_TRY(smx_encode_batch(scratch, candidate, sample->rows, &tested.rows, nullptr, error));
    SMX_TRY(smx_rank_columns(scratch, &tested, &raw, sample->number_count, sample->inputs, &ranking,
                             error));
    plan.bypass_count = smx_min(smx_max(plan.bypass_count, ranking.preferred_count), width);
    SMX_TRY(fit_projection(scratch, sample, &ranking, plan, candidate, error));
    return may_compact && ranking.significant_count > 0
               ? try_compact_encoding(scratch, sample, &ranking, candidate, error)
               : SMX_OK;
}
