#include "infer/simulations.h"

#include <gsl/gsl_randist.h>
#include <semimix/semimix.h>
#include <stdio.h>
#include <stdlib.h>

constexpr size_t CASE_COUNT = 400;
constexpr size_t ITEM_COUNT = 6;
constexpr size_t PROFILE_COUNT = 3;
constexpr double PROPORTIONS[] = {0.65, 0.35};
constexpr double PROBABILITIES[] = {0.25, 0.8};
constexpr double MEANS[] = {0, 2};
/* With 19 replicates, the test rejects at 5% only if the observed statistic is the largest. */
constexpr size_t REPLICATE_COUNT = 19;

typedef struct simulated_table {
    double cells[2 * CASE_COUNT][ITEM_COUNT];
    double outcome_cells[2 * CASE_COUNT][2];
    double weights[2 * CASE_COUNT];
    uint64_t groups[2 * CASE_COUNT];
    smx_levels levels[ITEM_COUNT];
    gsl_matrix x, y;
    smx_data data;
    smx_options options;
} simulated_table;

static void require_success(smx_status status, const smx_error *error)
{
    if (status != SMX_OK) {
        fprintf(stderr, "%s\n", error->message);
        abort();
    }
}

static void draw_table(simulated_design design, size_t index, simulated_table *table)
{
    static const char *const names[] = {"no", "yes"};
    const bool is_normal = design == NORMAL_PROFILES;
    const size_t copies = design == REPLICATED_ROWS ? 2 : 1, row_count = copies * CASE_COUNT;
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (size_t i = 0; i < row_count; i++) {
        table->groups[i] = i / copies;
        gsl_rng_set(random, 1 + index * CASE_COUNT + table->groups[i]);
        const size_t k = gsl_ran_bernoulli(random, PROPORTIONS[1]);
        for (size_t j = 0; j < ITEM_COUNT; j++) {
            table->levels[j] = (smx_levels){2, names};
            table->cells[i][j] = is_normal ? MEANS[k] + gsl_ran_ugaussian(random)
                                           : gsl_ran_bernoulli(random, PROBABILITIES[k]);
        }
        table->outcome_cells[i][0] = (double)k + gsl_ran_ugaussian(random);
        table->outcome_cells[i][1] = gsl_ran_ugaussian(random);
        table->weights[i] = gsl_ran_flat(random, 0.2, 1.8);
    }
    gsl_rng_free(random);
    table->x = (gsl_matrix){row_count, is_normal ? PROFILE_COUNT : ITEM_COUNT, ITEM_COUNT,
                            .data = *table->cells};
    table->y = (gsl_matrix){row_count, 2, 2, .data = *table->outcome_cells};
    table->data = (smx_data){.x = &table->x,
                             .levels = is_normal ? nullptr : table->levels,
                             .weights = design == SAMPLING_WEIGHTS ? table->weights : nullptr,
                             .row_groups = copies > 1 ? table->groups : nullptr};
    table->options = smx_default_options();
    table->options.plain = true;
    table->options.families = SMX_FAMILY(SMX_EEI);
    table->options.starts = 4;
    table->options.threads = 1;
    table->options.seed = index + 1;
}

static double get_true_value(const smx_parameter *parameter)
{
    const size_t k = parameter->class_index;
    switch (parameter->kind) {
    case SMX_PROPORTION:
        return PROPORTIONS[k];
    case SMX_PROBABILITY:
        return parameter->level == 1 ? PROBABILITIES[k] : 1 - PROBABILITIES[k];
    default:
        return parameter->kind == SMX_MEAN ? MEANS[k] : 1;
    }
}

static double contains_value(smx_interval interval, double value)
{
    return interval.lower <= value && value <= interval.upper;
}

coverage measure_coverage(simulated_design design, size_t table_count)
{
    static simulated_table table;
    const double n = (double)table_count;
    coverage result = {};
    smx_error error;
    for (size_t i = 0; i < table_count; i++) {
        draw_table(design, i, &table);
        table.options.clusters = (smx_range){2, 2};
        smx_model *model;
        smx_inference *inference, *comparison;
        require_success(smx_fit(&table.data, &table.options, &model, nullptr, &error), &error);
        require_success(
            smx_infer_parameters(model, &table.data, &table.options, &inference, &error), &error);
        require_success(smx_compare_outcomes(model, &table.data, &(smx_data){.x = &table.y},
                                             &comparison, &error),
                        &error);
        for (const smx_parameter *p = inference->parameters;
             p < inference->parameters + inference->count; p++)
            result.parameters +=
                contains_value(p->interval, get_true_value(p)) / n / (double)inference->count;
        for (size_t k = 0; k < 2; k++)
            result.outcome_means +=
                contains_value(comparison->parameters[k].interval, (double)k) / n / 2;
        result.outcome_size += (comparison->tests[1].p_value <= 0.05) / n;
        smx_inference_free(comparison);
        smx_inference_free(inference);
        smx_model_free(model);
    }
    return result;
}

double measure_rejection_rate(simulated_design design, size_t class_count, size_t table_count)
{
    static simulated_table table;
    double rejection_count = 0;
    smx_error error;
    for (size_t i = 0; i < table_count; i++) {
        draw_table(design, i, &table);
        table.options.clusters = (smx_range){class_count, class_count};
        table.options.lrt_replicates = REPLICATE_COUNT;
        smx_model *model;
        smx_report *report;
        require_success(smx_fit(&table.data, &table.options, &model, &report, &error), &error);
        rejection_count += report->candidates[0].lrt_p <= 0.05;
        smx_report_free(report);
        smx_model_free(model);
    }
    return rejection_count / (double)table_count;
}
