/* One pass checks the rows and finds constant columns, duplicate columns and outlier cells. A
 * second draws the sample, on which the units and the effective sample size are measured. */
#include "base/random.h"
#include "preprocess/preprocess.h"
#include "preprocess/ties.h"

static unsigned list_diagonal_families(void)
{
    unsigned families = 0;
    for (smx_family family = 0; family < SMX_FAMILY_COUNT; family++)
        families |= smx_family_is_diagonal(family) ? SMX_FAMILY(family) : 0;
    return families;
}

static unsigned resolve_families(const smx_config *config, const smx_dataset *dataset)
{
    const smx_options *options = &config->options;
    const bool is_wide = dataset->unscreened.feature_count > SMX_TUNABLES.max_correlated_features;
    if (!config->is_automatic)
        return options->families ? options->families : SMX_FAMILY(SMX_FULL);
    if (dataset->class_count == 0 || options->new_classes.most > 0 || options->families != 0)
        return is_wide ? list_diagonal_families() : SMX_ALL_FAMILIES;
    return SMX_FAMILY(is_wide ? SMX_DIAG : SMX_FULL);
}

/* With one feature, every family equals one of two, and with none, all are equal. */
static unsigned remove_equal_families(const smx_dataset *dataset)
{
    const size_t d = smx_count_gaussian_features(dataset);
    if (d == 1 && dataset->families == SMX_ALL_FAMILIES)
        return SMX_FAMILY(SMX_EEI) | SMX_FAMILY(SMX_VVI);
    return d == 0 ? SMX_FAMILY(SMX_EII) : dataset->families;
}

/* Every cluster needs a component, and only a cluster that follows a shape can have more. */
static smx_status resolve_components(const smx_config *config, smx_dataset *dataset,
                                     smx_error *error)
{
    const smx_range clusters = config->options.clusters, components = config->options.components;
    smx_range *range = &dataset->components;
    *range = clusters;
    if (components.most == 0 || dataset->class_count > 0)
        return SMX_OK;
    *range = (smx_range){smx_max(components.least, clusters.least), components.most};
    if (range->least > range->most)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "%zu components cannot make %zu clusters",
                        components.most, clusters.least);
    if (!smx_allows_shapes(config, dataset) && clusters.most > 0)
        range->most = smx_min(range->most, clusters.most);
    if (range->least > range->most)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "a plain fit, or one with a named covariance, has one component in each "
                        "cluster, so %zu components cannot make %zu clusters",
                        components.least, clusters.most);
    return SMX_OK;
}

smx_status smx_check_memory(const smx_config *config, const smx_dataset *dataset,
                            const smx_model *initial, smx_error *error)
{
    const smx_options *options = &config->options;
    const double d = (double)(dataset->unscreened.feature_count - dataset->multinomials.levels);
    const double component_count =
        initial ? (double)initial->components
                : (double)dataset->class_count * fmax((double)options->per_class, 1) +
                      fmax((double)dataset->components.least, dataset->class_count == 0);
    const unsigned families =
        initial ? SMX_FAMILY(smx_get_initial_family(config)) : dataset->families;
    const bool is_full = (families & ~list_diagonal_families()) != 0;
    const double bytes = (double)(SMX_TUNABLES.covariance_copies * sizeof(double)) *
                         component_count * d * (is_full ? d : 1);
    if (bytes > 1e7 && bytes > (double)smx_memory_limit()) /* reading the limit takes time */
        return SMX_FAIL(error, SMX_NO_MEMORY,
                        "%.0f components of %.0f features need about %.2f GB, and there is %.2f "
                        "GB; use fewer%s",
                        component_count, d, bytes / 1e9, (double)smx_memory_limit() / 1e9,
                        is_full ? ", or diagonal covariances" : "");
    return SMX_OK;
}

static void count_rows(smx_dataset *dataset)
{
    const smx_data_profile *profile = &dataset->profile;
    const size_t class_count = dataset->class_count;
    for (size_t s = 0; s <= class_count; s++) {
        dataset->labelled_row_count += profile->stratum_row_counts[s];
        dataset->labelled_weight += profile->stratum_weights[s];
    }
    dataset->soft_row_count = profile->stratum_row_counts[class_count];
    dataset->unlabelled_row_count = profile->stratum_row_counts[class_count + 1];
    dataset->unlabelled_weight = profile->stratum_weights[class_count + 1];
    dataset->row_count = dataset->labelled_row_count + dataset->unlabelled_row_count;
    if (dataset->unlabelled_row_count == 0) /* the options may exclude those rows */
        dataset->unlabelled_log_jacobian = 0;
}

/* An initial model supplies any class that the labels lack. */
static smx_status check_labels(const smx_options *options, const smx_dataset *dataset,
                               bool has_initial, smx_error *error)
{
    const size_t class_count = dataset->class_count;
    const bool uses_unlabelled =
        dataset->unlabelled_row_count > 0 && options->unlabelled_weight != 0;
    if (dataset->labelled_row_count == 0 && !uses_unlabelled)
        return SMX_FAIL(error, SMX_BAD_DATA, "there are no %srows to fit",
                        dataset->profile.unlabelled_row_count > 0 ? "labelled " : "");
    if (has_initial)
        return SMX_OK;
    for (size_t c = 0; dataset->soft_row_count == 0 && c < class_count; c++)
        if (dataset->profile.stratum_row_counts[c] == 0)
            return SMX_FAIL(error, SMX_BAD_DATA, "class '%s' has no labelled row of any weight",
                            smx_get_class_name(dataset, c).text);
    if (class_count > 0 && !uses_unlabelled && (options->new_classes.least > 0 || options->noise))
        return SMX_FAIL(error, SMX_BAD_DATA, "`%s` needs unlabelled rows, and the fit has none",
                        options->noise ? "noise" : "new_classes");
    const size_t cluster_count =
        class_count > 0 ? options->new_classes.least : dataset->components.least;
    if (cluster_count > dataset->unlabelled_row_count)
        return SMX_FAIL(error, SMX_BAD_DATA, "%zu unlabelled rows cannot make %zu clusters",
                        dataset->unlabelled_row_count, cluster_count);
    if (class_count > 0 && options->per_class > dataset->row_count)
        return SMX_FAIL(error, SMX_BAD_DATA, "`per_class` is %zu, but there are only %zu rows",
                        options->per_class, dataset->row_count);
    return SMX_OK;
}

static smx_sampling plan_sample(const smx_config *config, const smx_dataset *dataset)
{
    const size_t class_rows = SMX_TUNABLES.rows_per_cluster * dataset->class_count;
    smx_sampling sampling = {.stratum_row_counts = dataset->profile.stratum_row_counts,
                             .lower_rank_row_counts = dataset->profile.lower_rank_row_counts,
                             .screen = &dataset->screen,
                             .labelled_count = class_rows,
                             .seed = smx_mix_seed(config->options.seed, 0),
                             .ignores_row_order = smx_is_closed_form(config, dataset)};
    if (sampling.ignores_row_order)
        return sampling;
    const double row_cost =
        smx_estimate_row_cost(&dataset->shape, SMX_FULL, smx_max(dataset->class_count, 10));
    const size_t affordable =
        (size_t)fmin(SMX_TUNABLES.budget / SMX_TUNABLES.sample_passes / row_cost,
                     (double)SMX_TUNABLES.max_sample_rows);
    const size_t count =
        smx_max(smx_max(smx_has_single_candidate(config, dataset) ? 0 : affordable,
                        SMX_TUNABLES.min_sample_rows),
                smx_multiply_sizes(dataset->components.least, SMX_TUNABLES.rows_per_cluster));
    sampling.unlabelled_count = count;
    sampling.labelled_count = smx_max(count, class_rows);
    if (config->uses_criterion)
        return sampling;
    sampling.unlabelled_count =
        smx_min(count, smx_max(SMX_TUNABLES.max_graph_rows, SMX_TUNABLES.unlabelled_rows_per_label *
                                                                dataset->labelled_row_count));
    if (!dataset->rows.has_missing)
        sampling.labelled_count =
            smx_max(sampling.labelled_count,
                    smx_min(SMX_TUNABLES.max_sample_cells / dataset->rows.feature_count,
                            SMX_TUNABLES.max_labelled_rows));
    return sampling;
}

/* A plain fit takes weights as counts, unless they are too small to be. */
static smx_status measure_sample(const smx_config *config, smx_dataset *dataset, smx_error *error)
{
    smx_subset *sample = &dataset->sample;
    smx_units *units = SMX_ALLOCATE(&dataset->pool, smx_units, 1);
    SMX_TRY(SMX_POOL_STATUS(&dataset->pool, error));
    SMX_TRY(smx_units_measure(&dataset->pool, sample, &dataset->screen, dataset->thread_count,
                              units, error));
    /* For k-means, two levels are then as far apart as two standard normal draws. */
    for (size_t j = smx_count_gaussian_features(dataset); j < dataset->rows.feature_count; j++)
        units->deviations[j] = units->robust_scales[j] = 1;
    dataset->units = units;
    smx_effective_size size = {
        .row_weight = fmin(smx_get_total_weight(dataset) / (double)dataset->row_count, 1)};
    if (!config->options.plain)
        SMX_TRY(smx_estimate_effective_size(sample, units, &size, error));
    if (!config->options.plain && smx_is_enabled(config, SMX_DEQUANTISATION) &&
        (config->uses_criterion || dataset->unlabelled_row_count > 0))
        SMX_TRY(smx_measure_ties(&sample->rows, smx_count_gaussian_features(dataset), units, size,
                                 units->dequantisation, error));
    dataset->row_weight = size.row_weight;
    dataset->sampled_row_count = sample->rows.local.count;
    dataset->sampled_label_count = sample->labelled_row_count;
    const bool merges = size.has_duplicates && dataset->class_count > 0;
    return merges ? smx_subset_merge_copies(&dataset->pool, sample, error) : SMX_OK;
}

smx_status smx_survey_rows(const smx_config *config, const smx_data *data, const smx_model *initial,
                           smx_dataset *dataset, smx_error *error)
{
    const smx_options *options = &config->options;
    smx_pool *pool = &dataset->pool;
    smx_status status = smx_rows_view(pool, data, &dataset->unscreened, error);
    dataset->class_count = data->classes;
    dataset->families = resolve_families(config, dataset);
    if (status == SMX_OK)
        status = resolve_components(config, dataset, error);

    SMX_TRY(smx_allreduce_status(data->group, status, error));

    SMX_TRY(smx_compute_data_profile(pool, &dataset->unscreened, options->labelled_only,
                                     options->threads, &dataset->profile, error));
    count_rows(dataset);
    SMX_TRY(check_labels(options, dataset, initial != nullptr, error));
    dataset->unscreened.has_missing = dataset->profile.missing_cell_count > 0;
    dataset->rows = dataset->unscreened;
    SMX_TRY(smx_screen_rows(pool, &dataset->profile, options->plain || config->keeps_all_columns,
                            !dataset->inputs.ranges, dataset->multinomials.levels, &dataset->rows,
                            &dataset->screen, error));
    dataset->families = remove_equal_families(dataset);
    dataset->shape =
        (smx_row_shape){dataset->rows.feature_count,
                        (double)dataset->profile.missing_cell_count / (double)dataset->row_count};
    const bool is_tiny =
        smx_has_single_candidate(config, dataset) &&
        dataset->profile.row_count * dataset->rows.feature_count < SMX_TUNABLES.min_parallel_cells;
    dataset->thread_count = is_tiny ? 1 : options->threads;

    const smx_sampling sampling = plan_sample(config, dataset);
    SMX_TRY(smx_subset_draw(pool, &dataset->rows, &sampling, &dataset->sample, error));
    return smx_allreduce_status(data->group, measure_sample(config, dataset, error), error);
}
