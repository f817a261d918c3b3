#include "select/criterion/starts.h"

#include "base/random.h"
#include "base/threads.h"

/* Starts are run in batches, so that any number of them needs little memory. */
constexpr size_t BATCH_SIZE = 24;

/* Whitening shows clusters that a strong common trend, such as overall size, would hide. */
static smx_status add_whitened_metric(smx_start_generator *generator, smx_error *error)
{
    const smx_rows *rows = &generator->sample.rows;
    const smx_kmeans_request request = {
        .points = generator->metrics, .rows = rows, .sizes = &(size_t){1}};
    smx_model *initial;
    SMX_TRY(smx_run_kmeans(&generator->pool, generator->context, generator->dataset, &request,
                           &initial, error));
    const smx_em_config em =
        smx_make_weak_prior_config(generator->context->config, generator->dataset, SMX_FULL);
    const smx_em_run run = {.rows = rows, .initial = initial, .config = &em, .steps = 1};
    smx_engine *engine = nullptr;
    const smx_status status =
        smx_run_em(generator->context, generator->dataset, &run, &engine, error);
    const smx_model *whitener =
        status == SMX_OK ? smx_mixture_clone(&generator->pool, engine->model, SMX_FULL) : nullptr;
    if (whitener)
        generator->metrics[generator->metric_count++] =
            smx_whiten_rows(&generator->pool, rows, whitener);
    smx_engine_free(engine);
    return smx_ignore_degeneracy(status);
}

smx_status smx_start_generator_prepare(const smx_context *context, const smx_dataset *dataset,
                                       smx_start_generator *generator, smx_error *error)
{
    const size_t max_row_count =
        smx_max(SMX_TUNABLES.min_sample_rows,
                smx_multiply_sizes(dataset->components.least, SMX_TUNABLES.rows_per_cluster));
    *generator = (smx_start_generator){
        .context = context, .dataset = dataset, .sample = dataset->sample, .metric_count = 2};
    smx_pool *pool = &generator->pool;
    if (dataset->sample.rows.local.count > max_row_count)
        SMX_TRY(smx_draw_subsample(pool, context->config, dataset, max_row_count, max_row_count, 1,
                                   &generator->sample, error));
    const smx_rows *rows = &generator->sample.rows;
    const smx_units *units = dataset->units;
    generator->metrics[0] = smx_standardise_rows(pool, rows, units->means, units->deviations);
    generator->metrics[1] = smx_standardise_rows(pool, rows, units->means, units->robust_scales);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    const bool allows_correlations = dataset->families >> SMX_EEE != 0;
    if (dataset->class_count == 0 && allows_correlations && rows->local.count > rows->feature_count)
        SMX_TRY(add_whitened_metric(generator, error));
    return SMX_POOL_STATUS(pool, error);
}

/* In order, the starts come from k-means, splits, an insertion and a merge. */
typedef struct start_list {
    smx_start_generator *generator;
    const smx_start_request *request;
    size_t *sizes;
    size_t kmeans_steps;
    size_t random_count;
    size_t split_count;
    size_t insertion_count;
    size_t count;

    size_t first; /* of the current batch */
    smx_trial starts[BATCH_SIZE];
    smx_trial trials[BATCH_SIZE];
} start_list;

static smx_status create_start(const start_list *list, size_t index, smx_trial *start)
{
    const smx_start_generator *generator = list->generator;
    const smx_dataset *dataset = generator->dataset;
    const smx_start_request *request = list->request;
    if (index < list->random_count) {
        const uint64_t seed =
            smx_mix_seed(generator->context->config->options.seed, generator->call_count);
        const smx_points *points = &generator->metrics[index % generator->metric_count];
        const smx_kmeans_request kmeans = {points, points->rows, list->sizes,
                                           smx_mix_seed(seed, index), list->kmeans_steps};
        SMX_TRY(smx_run_kmeans(&start->pool, generator->context, dataset, &kmeans, &start->model,
                               &start->error));
        smx_add_noise(dataset, start->model);
        return SMX_OK;
    }
    index -= list->random_count;
    const size_t orders = dataset->class_count > 0 ? 2 : 1; /* labels make the halves differ */
    if (index < list->split_count)
        start->model =
            smx_split_cluster(&start->pool, request->smaller, dataset->units->robust_scales,
                              index / orders, index % orders == 1);
    else if (index < list->split_count + list->insertion_count)
        return smx_insert_cluster(&start->pool, request->smaller, &generator->sites,
                                  generator->sample.rows.local.count, &start->model, &start->error);
    else
        start->model = smx_merge_clusters(&start->pool, request->larger, 1);
    return SMX_POOL_STATUS(&start->pool, &start->error);
}

static void run_start_task(void *argument, size_t index, size_t)
{
    start_list *list = argument;
    list->starts[index].status = create_start(list, list->first + index, &list->starts[index]);
}

static smx_status run_batch(start_list *list, size_t count, smx_trial *best, smx_error *error)
{
    const smx_start_generator *generator = list->generator;
    smx_status status = SMX_OK;
    smx_parallel_for(count, generator->dataset->thread_count, run_start_task, nullptr, list);
    for (size_t p = 0; p < list->request->pilot_count && status == SMX_OK; p++) {
        size_t trial_count = 0;
        for (const smx_trial *start = list->starts; start < list->starts + count; start++)
            if (start->status == SMX_OK)
                list->trials[trial_count++] =
                    smx_make_trial(start->model, list->request->pilots[p]);
            else if (start->status != SMX_DEGENERATE)
                status = smx_forward_error(error, start->status, &start->error);
        if (status == SMX_OK)
            status =
                smx_run_trials(generator->context, generator->dataset, &generator->sample.rows,
                               list->trials, trial_count, SMX_TUNABLES.screening_rounds, error);
        for (size_t i = 0; i < trial_count; i++)
            smx_trial_keep_better(&best[p], &list->trials[i]);
    }
    for (size_t i = 0; i < count; i++)
        smx_trial_clear(&list->starts[i]);
    return status;
}

/* Shares the allowance among the kinds of start. A step of k-means is far cheaper than one of most
 * families, so it runs for as long as their first round. */
static void count_starts(start_list *list)
{
    const smx_start_generator *generator = list->generator;
    const smx_config *config = generator->context->config;
    const smx_dataset *dataset = generator->dataset;
    const smx_start_request *request = list->request;
    const size_t class_count = dataset->class_count, row_count = generator->sample.rows.local.count;
    const size_t per_class = smx_max(config->options.per_class, 1);
    const size_t component_count = smx_count_components(config, dataset, request->size);
    const double kmeans_step =
        smx_estimate_step_cost(&dataset->shape, SMX_EII, row_count, component_count);
    double round_cost = 0;
    for (size_t p = 0; p < request->pilot_count; p++)
        round_cost +=
            (double)SMX_TUNABLES.first_round_steps *
            smx_estimate_step_cost(&dataset->shape, request->pilots[p], row_count, component_count);
    const size_t affordable_steps =
        (size_t)(round_cost / (double)request->pilot_count / kmeans_step);
    list->kmeans_steps = smx_min(smx_max(affordable_steps, SMX_TUNABLES.kmeans_steps),
                                 4 * SMX_TUNABLES.kmeans_steps);
    const double kmeans_cost =
        kmeans_step * ((double)list->kmeans_steps + 4 * log((double)component_count));
    const size_t affordable_count =
        (size_t)fmin(fmax(request->allowance / (kmeans_cost + 2 * round_cost), 2), 1e6);

    if (request->smaller && smx_is_enabled(config, SMX_SPLIT_STARTS)) {
        const size_t limit = smx_min(SMX_TUNABLES.random_starts / 2, (affordable_count + 2) / 3);
        list->split_count = class_count > 0
                                ? smx_min(2 * request->smaller->components, affordable_count)
                                : smx_min(request->smaller->components, limit);
    }
    list->insertion_count = request->smaller && generator->sites.rows.local.count > 0;
    const bool merges =
        request->larger && class_count == 0 && smx_is_enabled(config, SMX_MERGE_STARTS);
    const size_t derived_count = list->split_count + list->insertion_count + merges;
    const size_t seed_count = class_count > 0 ? (request->size == 0) * per_class : request->size;
    if (seed_count <= 1 || request->random_count == 0)
        list->random_count = smx_min(seed_count, request->random_count);
    else if (config->options.starts > 0)
        list->random_count = config->options.starts;
    else
        list->random_count = smx_min(request->random_count,
                                     smx_max(affordable_count, derived_count + 1) - derived_count);
    list->count = list->random_count + derived_count;
    for (size_t c = 0; c <= class_count; c++)
        list->sizes[c] = class_count > 0 ? per_class : request->size;
}

smx_status smx_compare_starts(smx_start_generator *generator, const smx_start_request *request,
                              smx_trial *best, smx_error *error)
{
    if (request->smaller && !generator->sites.points &&
        smx_is_enabled(generator->context->config, SMX_INSERTION_STARTS))
        generator->sites = smx_find_insertion_sites(&generator->pool, &generator->metrics[1]);
    SMX_TRY(SMX_POOL_STATUS(&generator->pool, error));
    smx_pool pool = {};
    start_list *list = SMX_ALLOCATE(&pool, start_list, 1);
    size_t *sizes = SMX_ALLOCATE(&pool, size_t, generator->dataset->class_count + 1);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK) {
        generator->call_count++;
        list->generator = generator;
        list->request = request;
        list->sizes = sizes;
        count_starts(list);
        for (; status == SMX_OK && list->first < list->count; list->first += BATCH_SIZE)
            status = run_batch(list, smx_min(list->count - list->first, BATCH_SIZE), best, error);
    }
    smx_pool_free(&pool);
    return status;
}
