/* Runs an experiment's trials and compares its methods. */
#include "analyse/methods.h"
#include "analyse/splits.h"
#include "base/result.h"
#include "data/rows.h"

#include <math.h>

const char *smx_method_name(smx_method method)
{
    static const char *const names[SMX_METHOD_COUNT] = {"supervised", "textbook", "semi", "cluster",
                                                        "ceiling"};
    return (size_t)method < SMX_METHOD_COUNT ? names[method] : nullptr;
}

smx_design smx_default_design(void)
{
    static const double budgets[] = {2, 5, 20};
    return (smx_design){.budgets = budgets,
                        .budget_count = sizeof budgets / sizeof *budgets,
                        .repeats = 10,
                        .test_share = 0.3};
}

static bool is_requested(const smx_design *design, smx_method method)
{
    return !design->methods || design->methods & SMX_METHOD(method);
}

static size_t count_methods(const smx_design *design)
{
    size_t count = 0;
    for (smx_method method = 0; method < SMX_METHOD_COUNT; method++)
        count += is_requested(design, method);
    return count;
}

static smx_status run_split(smx_method_runner *runner, const smx_design *design, size_t budget,
                            size_t repeat, smx_experiment *experiment, smx_error *error)
{
    const size_t split = budget * design->repeats + repeat;
    const uint8_t *roles = experiment->splits + split * smx_get_row_count(runner->data);
    smx_trial_result *result = experiment->trials + split * count_methods(design);
    for (smx_method method = 0; method < SMX_METHOD_COUNT; method++) {
        if (!is_requested(design, method))
            continue;
        if (design->progress && !design->progress(repeat, method, design->progress_context))
            return SMX_FAIL(error, SMX_CANCELLED,
                            "the experiment was cancelled in repeat %zu of %zu", repeat + 1,
                            design->repeats);
        *result = (smx_trial_result){budget, repeat, method, NAN, NAN, NAN, nullptr, 0};
        const char *failure = smx_run_method(runner, roles, result);
        result++->failure =
            failure ? smx_pool_copy_text(smx_result_pool(experiment), failure) : nullptr;
    }
    return SMX_POOL_STATUS(smx_result_pool(experiment), error);
}

/* Differences are paired by split, which cancels the variance that the methods have in common. */
static void compare_methods(const smx_design *design, smx_experiment *experiment, double *scratch)
{
    const size_t methods = count_methods(design);
    for (size_t i = 0; i < experiment->method_count; i++) {
        smx_method_result *result = &experiment->methods[i];
        const size_t method_index = i % methods;
        const smx_trial_result *trials = experiment->trials + (i - method_index) * design->repeats;
        const bool has_baseline = method_index > 0 && trials[0].method == SMX_METHOD_SUPERVISED;
        result->budget = trials[method_index].budget;
        result->method = trials[method_index].method;
        for (size_t repeat = 0; repeat < design->repeats; repeat++, trials += methods) {
            scratch[2 * repeat] = trials[method_index].error;
            scratch[2 * repeat + 1] =
                has_baseline ? trials[method_index].error - trials[0].error : NAN;
            result->lost += scratch[2 * repeat + 1] > 0;
        }
        result->error = smx_estimate_mean(scratch, 2, design->repeats);
        result->change = smx_estimate_mean(scratch + 1, 2, design->repeats);
    }
}

static smx_status validate_design(const smx_data *data, const smx_design *design, smx_error *error)
{
    SMX_TRY(smx_check_row_form(data, error));
    if (data->source || data->group || data->soft_labels)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`data->%s` is set, but an experiment needs hard labels and all rows in "
                        "one process's memory",
                        data->source  ? "source"
                        : data->group ? "group"
                                      : "soft_labels");
    if (!data->labels || data->classes < 2 || !smx_get_row_count(data))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "an experiment needs labelled rows of at least 2 classes; the data has %zu "
                        "rows and %zu classes",
                        smx_get_row_count(data), data->labels ? data->classes : 0);
    for (size_t i = 0; i < smx_get_row_count(data); i++)
        if (data->labels[i] != SMX_UNLABELLED && (size_t)data->labels[i] >= data->classes)
            return SMX_FAIL(error, SMX_BAD_DATA, "row %zu has label %d, but there are %zu classes",
                            i + 1, data->labels[i], data->classes);
    if (!design->budget_count || !design->repeats || !count_methods(design))
        return SMX_FAIL(
            error, SMX_BAD_ARGUMENT,
            "the design has %zu budgets, %zu repeats and %zu methods; expected at least 1 of each",
            design->budget_count, design->repeats, count_methods(design));
    for (size_t budget = 0; budget < design->budget_count; budget++)
        if (!(design->budgets[budget] > 0))
            return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`budgets[%zu]` is %g; expected more than 0",
                            budget, design->budgets[budget]);
    if (!(design->test_share >= 0 && design->test_share < 1))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`test_share` is %g; expected at least 0 and less than 1",
                        design->test_share);
    if (design->test_rows >= smx_get_row_count(data))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`test_rows` is %zu; expected fewer than the data's %zu rows",
                        design->test_rows, smx_get_row_count(data));
    return SMX_OK;
}

static smx_status run_trials(const smx_data *data, const smx_design *design,
                             const smx_options *options, smx_pool *pool, smx_experiment *experiment,
                             smx_error *error)
{
    SMX_TRY(validate_design(data, design, error));
    smx_pool *result_pool = smx_result_pool(experiment);
    experiment->method_count = smx_multiply_sizes(design->budget_count, count_methods(design));
    experiment->trial_count = smx_multiply_sizes(experiment->method_count, design->repeats);
    experiment->methods = SMX_ALLOCATE(result_pool, smx_method_result, experiment->method_count);
    experiment->trials = SMX_ALLOCATE(result_pool, smx_trial_result, experiment->trial_count);
    const size_t cells = smx_multiply_sizes(
        smx_multiply_sizes(design->budget_count, design->repeats), smx_get_row_count(data));
    uint8_t *roles = design->splits ? smx_pool_copy(result_pool, design->splits, cells, 1)
                                    : SMX_ALLOCATE(result_pool, uint8_t, cells);
    experiment->splits = roles;
    SMX_TRY(SMX_POOL_STATUS(result_pool, error));
    if (!design->splits)
        SMX_TRY(smx_draw_splits(data, design, options->seed, roles, error));

    smx_method_runner runner;
    smx_method_runner_create(pool, data, options, &runner);
    double *scratch = SMX_ALLOCATE(pool, double, smx_multiply_sizes(2, design->repeats));
    smx_status status = SMX_POOL_STATUS(pool, error);
    for (size_t repeat = 0; repeat < design->repeats; repeat++)
        for (size_t budget = 0; status == SMX_OK && budget < design->budget_count; budget++)
            status = run_split(&runner, design, budget, repeat, experiment, error);
    smx_method_runner_clear(&runner);
    if (status == SMX_OK)
        compare_methods(design, experiment, scratch);
    return status;
}

smx_status smx_run_experiment(const smx_data *data, const smx_design *design,
                              const smx_options *options, smx_experiment **experiment,
                              smx_error *error)
{
    SMX_REQUIRE_RESULT(error, experiment);
    SMX_REQUIRE(error, data);
    const smx_design resolved_design = design ? *design : smx_default_design();
    const smx_options resolved_options = options ? *options : smx_default_options();
    smx_pool pool = {};
    smx_experiment *result = smx_result_alloc(sizeof *result, error);
    const smx_status status =
        result ? run_trials(data, &resolved_design, &resolved_options, &pool, result, error)
               : SMX_NO_MEMORY;
    smx_pool_free(&pool);
    if (status != SMX_OK)
        smx_experiment_free(result);
    *experiment = status == SMX_OK ? result : nullptr;
    return status;
}

void smx_experiment_free(smx_experiment *experiment)
{
    smx_result_free(experiment);
}
