/* Plots of the tables that other commands write: a trace, a search and an experiment. */
#include "plot/plot.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_TABLES = 3;
constexpr size_t MAX_ITERATIONS_WITH_POINTS = 60;
constexpr size_t MAX_UNCLIPPED_CANDIDATES = 30;

static smx_status load_results(const char *path, const char *columns, const char *label,
                               smx_table **table, smx_error *error)
{
    const smx_read_options options = {.columns = columns, .label = label, .many_classes = true};
    TRY(smx_table_load(&path, 1, &options, table, error));
    if (!(*table)->data.x)
        return FAIL(error, SMX_NO_MEMORY, "%s is too large to draw", path);
    return SMX_OK;
}

/* `name` is one of the columns that were loaded. */
static double get_cell(const smx_table *table, size_t row, const char *name)
{
    size_t column = 0;
    while (column + 1 < table->features && strcmp(table->data.feature_names[column], name) != 0)
        column++;
    return gsl_matrix_get(table->data.x, row, column);
}

/* Keeps the ticks on integers. */
static void set_integer_x_axis(plot_canvas *canvas, const smx_table *table, const char *column)
{
    double max_value = 0;
    for (size_t i = 0; i < table->rows; i++)
        max_value = fmax(max_value, get_cell(table, i, column));
    if (max_value <= 15)
        canvas_add_command(canvas, "set xtics 1");
    canvas_add_command(canvas, "set autoscale xfix; set offsets 0.5, 0.5, graph 0.03, graph 0.03");
}

static void draw_column(plot_canvas *canvas, const smx_table *trace, const char *column,
                        double shift, size_t colour_index, const char *name)
{
    for (size_t i = 0; i < trace->rows; i++)
        canvas_add_point(canvas, get_cell(trace, i, "iteration"),
                         get_cell(trace, i, column) + shift, 0);
    canvas_end_series(canvas,
                      trace->rows > MAX_ITERATIONS_WITH_POINTS ? STYLE_LINE : STYLE_LINE_POINTS,
                      colour_index, name);
}

static smx_status draw_trace(plot_canvas *canvas, const char *path, smx_table **tables,
                             smx_error *error)
{
    TRY(load_results(path, "iteration,log_likelihood,bound,objective", nullptr, tables, error));
    const smx_table *trace = tables[0];
    canvas_set_title(canvas, "Convergence of EM");
    canvas_set_axis_labels(canvas, "Iteration", "Log-likelihood");
    set_integer_x_axis(canvas, trace, "iteration");
    draw_column(canvas, trace, "log_likelihood", 0, 0, "log-likelihood");
    draw_column(canvas, trace, "bound", 0, 1, "lower bound");
    /* The objective is shifted, or its offset would stretch the y range and flatten the curves. */
    const size_t last = trace->rows - 1;
    const double shift =
        get_cell(trace, last, "log_likelihood") - get_cell(trace, last, "objective");
    char name[64];
    snprintf(name, sizeof name, "objective %+.4g", shift);
    if (shift != 0)
        draw_column(canvas, trace, "objective", shift, 2, name);
    return SMX_OK;
}

/* The row of the family's fitted candidate with the fewest components above `lower_bound`, or
 * SIZE_MAX. */
static size_t find_next_candidate(const smx_table *search, size_t family, double lower_bound)
{
    size_t next = SIZE_MAX;
    double min_components = INFINITY;
    for (size_t i = 0; i < search->rows; i++) {
        const double components = get_cell(search, i, "components");
        if ((size_t)search->data.labels[i] == family && !isnan(get_cell(search, i, "bic")) &&
            components > lower_bound && components < min_components) {
            next = i;
            min_components = components;
        }
    }
    return next;
}

/* With many candidates, excludes the worst eighth from the y range, so that the rest can be told
 * apart. Returns whether it did. */
static bool clip_bic_axis(plot_canvas *canvas, const smx_table *search)
{
    double *values = calloc(search->rows, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; values && i < search->rows; i++)
        if (!isnan(get_cell(search, i, "bic")))
            values[count++] = get_cell(search, i, "bic");
    gsl_sort(values, 1, count);
    const size_t upper_index = count * 7 / 8;
    const bool is_clipped = count > MAX_UNCLIPPED_CANDIDATES && values[0] < values[upper_index];
    if (is_clipped) {
        const double margin = (values[upper_index] - values[0]) / 20;
        canvas_add_command(canvas, "set yrange [%.17g:%.17g]", values[0] - margin,
                           values[upper_index] + margin);
    }
    free(values);
    return is_clipped;
}

static smx_status draw_search(plot_canvas *canvas, const char *path, smx_table **tables,
                              smx_error *error)
{
    TRY(load_results(path, "components,bic", "family", tables, error));
    const smx_table *search = tables[0];
    canvas_set_title(canvas, clip_bic_axis(canvas, search)
                                 ? "The candidates of a search, without the worst"
                                 : "The candidates of a search");
    canvas_set_axis_labels(canvas, "Components", "BIC (lower is better)");
    set_integer_x_axis(canvas, search, "components");
    for (size_t family = 0; family < search->data.classes; family++) {
        double components = 0;
        for (size_t i; (i = find_next_candidate(search, family, components)) != SIZE_MAX;) {
            components = get_cell(search, i, "components");
            canvas_add_point(canvas, components, get_cell(search, i, "bic"), 0);
        }
        canvas_end_series(canvas, STYLE_LINE_POINTS, family, search->data.class_names[family]);
    }
    /* The first row is the chosen candidate, which need not have the lowest BIC. */
    if (search->data.classes > 0 && search->data.labels[0] != SMX_UNLABELLED &&
        !isnan(get_cell(search, 0, "bic"))) {
        char name[64];
        snprintf(name, sizeof name, "chosen: %s", search->data.class_names[search->data.labels[0]]);
        canvas_add_point(canvas, get_cell(search, 0, "components"), get_cell(search, 0, "bic"), 0);
        canvas_end_series(canvas, STYLE_RING, NEUTRAL_COLOUR, name);
    }
    return SMX_OK;
}

/* An experiment's file, loaded with its methods as the labels and again with its budgets. */
typedef struct trial_tables {
    const smx_table *by_method, *by_budget;
    double *errors; /* scratch buffer for estimate_mean_error */
    double min_budget, max_budget;
} trial_tables;

/* The mean error, in per cent, of one method's fits on one label budget. */
static smx_estimate estimate_mean_error(const trial_tables *results, size_t method, size_t budget,
                                        size_t *fit_count)
{
    *fit_count = 0;
    for (size_t i = 0; i < results->by_method->rows; i++)
        if ((size_t)results->by_method->data.labels[i] == method &&
            (size_t)results->by_budget->data.labels[i] == budget)
            results->errors[(*fit_count)++] = 100 * get_cell(results->by_method, i, "error");
    return smx_estimate_mean(results->errors, 1, *fit_count);
}

/* Returns the index of the smallest budget above `*lower_bound`, or SIZE_MAX, and advances the
 * bound. Percentages are parsed as text, so the indices are not in numeric order. */
static size_t find_next_budget(const smx_table *by_budget, double *lower_bound)
{
    size_t next = SIZE_MAX;
    double min_budget = INFINITY;
    for (size_t budget = 0; budget < by_budget->data.classes; budget++) {
        const double labels = strtod(by_budget->data.class_names[budget], nullptr);
        if (labels > *lower_bound && labels < min_budget) {
            next = budget;
            min_budget = labels;
        }
    }
    *lower_bound = min_budget;
    return next;
}

static void draw_mean_errors(plot_canvas *canvas, const trial_tables *results, size_t method)
{
    /* Each method is offset in x, so that the error bars do not overlap. */
    const double x_offset_factor =
        pow(1.02, (double)method - (double)(results->by_method->data.classes - 1) / 2);
    double labels = 0;
    for (size_t budget, fit_count;
         (budget = find_next_budget(results->by_budget, &labels)) != SIZE_MAX;) {
        const smx_estimate error = estimate_mean_error(results, method, budget, &fit_count);
        if (error.count)
            canvas_add_point(canvas, x_offset_factor * labels, error.mean,
                             error.count > 1 ? error.margin : 0);
    }
    canvas_end_series(canvas, STYLE_ERROR_BARS, method,
                      results->by_method->data.class_names[method]);
}

/* Labels each budget with its count of failed fits, on one line per method that has any. */
static void label_failures(plot_canvas *canvas, const trial_tables *results)
{
    double top_margin = 0;
    for (size_t method = 0; method < results->by_method->data.classes; method++) {
        const double height = 0.97 - top_margin;
        double labels = 0;
        for (size_t budget, fit_count;
             (budget = find_next_budget(results->by_budget, &labels)) != SIZE_MAX;) {
            const size_t scored_count =
                estimate_mean_error(results, method, budget, &fit_count).count;
            if (scored_count == fit_count)
                continue;
            char text[128];
            snprintf(text, sizeof text, "%s: %zu of %zu failed",
                     results->by_method->data.class_names[method], fit_count - scored_count,
                     fit_count);
            canvas_add_label(canvas, text, method, labels, height,
                             labels == results->min_budget   ? "left"
                             : labels == results->max_budget ? "right"
                                                             : "center");
            top_margin = 1.01 - height;
        }
    }
    canvas_add_command(canvas, "set offsets 0, 0, graph %g, 0", top_margin);
}

static smx_status draw_experiment(plot_canvas *canvas, const char *path, smx_table **tables,
                                  smx_error *error)
{
    TRY(load_results(path, "error", "method", &tables[0], error));
    TRY(load_results(path, "error", "labels", &tables[1], error));
    trial_tables results = {tables[0], tables[1], calloc(tables[0]->rows + 1, sizeof(double)),
                            INFINITY, 0};
    if (!results.errors)
        return OUT_OF_MEMORY(error);
    const char *budget =
        results.by_budget->data.classes ? results.by_budget->data.class_names[0] : "";
    canvas_set_title(canvas, "Mean error over the repeats, with its 95% interval");
    canvas_set_axis_labels(canvas,
                           strchr(budget, '%')        ? "Rows labelled (%)"
                           : strstr(budget, "in all") ? "Labels"
                                                      : "Labels per class",
                           "Error (%)");
    canvas_add_command(canvas, "set logscale x; set xtics (); unset mxtics; set yrange [0:*]");
    for (double labels = 0; find_next_budget(results.by_budget, &labels) != SIZE_MAX;) {
        canvas_add_command(canvas, "set xtics add (%g)", labels);
        results.min_budget = fmin(results.min_budget, labels);
        results.max_budget = labels;
    }
    canvas_add_command(canvas, "set xrange [%g:%g]", results.min_budget / 1.15,
                       results.max_budget * 1.15);
    label_failures(canvas, &results);
    for (size_t method = 0; method < results.by_method->data.classes; method++)
        draw_mean_errors(canvas, &results, method);
    free(results.errors);
    return SMX_OK;
}

/* Each kind of file is identified by `column`. The caller of `draw` frees `tables`. */
static const struct {
    const char *column;
    smx_status (*draw)(plot_canvas *canvas, const char *path, smx_table **tables, smx_error *error);
} kinds[] = {{"kl", draw_trace}, {"bic", draw_search}, {"log_loss", draw_experiment}};

smx_status draw_results(plot_canvas *canvas, const char *path, smx_error *error)
{
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        smx_table *tables[MAX_TABLES] = {};
        smx_status status =
            load_results(path, kinds[kind].column, nullptr, &tables[MAX_TABLES - 1], error);
        const bool is_other_kind = status == SMX_BAD_DATA;
        if (status == SMX_OK)
            status = kinds[kind].draw(canvas, path, tables, error);
        for (size_t i = 0; i < MAX_TABLES; i++)
            smx_table_free(tables[i]);
        if (!is_other_kind)
            return status;
    }
    return FAIL(error, SMX_BAD_DATA,
                "%s has no results from --trace, --table or `experiment -o`; to draw a model, give "
                "both MODEL and DATA",
                path);
}
