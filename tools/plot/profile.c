/* Each class's means or level probabilities across the columns, with their intervals. */
#include "plot/plot.h"

#include <math.h>

constexpr size_t MAX_POSITIONS = 48;            /* more tick labels would overlap */
constexpr size_t MAX_INTERVAL_PARAMETERS = 300; /* more would take over a few seconds */
/* Columns share a raw axis if all their means and deviations are within this many deviations. */
constexpr double MAX_SCALE_RATIO = 3;

/* A position on the x axis, which shows (value − centre) / scale. */
typedef struct position {
    size_t input, level;
    double centre, scale;
} position;

typedef struct profile_layout {
    const smx_model *model;
    position positions[MAX_POSITIONS];
    size_t count;
    bool is_truncated;
} profile_layout;

static void add_position(profile_layout *layout, position next)
{
    layout->is_truncated |= layout->count == MAX_POSITIONS;
    if (!layout->is_truncated)
        layout->positions[layout->count++] = next;
}

/* A binary item needs only its second level. A number is standardised by the whole mixture. */
static void add_input(profile_layout *layout, size_t input)
{
    const smx_model *model = layout->model;
    const size_t level_count = model->input_levels[input].count;
    for (size_t level = level_count == 2; level < level_count; level++)
        add_position(layout, (position){input, level, 0, 1});
    if (level_count > 0)
        return;
    double lower, upper, total = 0, centre = 0, variance = 0;
    smx_input_get_bounds(model, input, &lower, &upper);
    for (size_t k = 0; k < model->components; k++) {
        double mean, deviation;
        smx_input_moments(model, k, input, &mean, &deviation);
        const double weight = model->weights[k], offset = mean - centre;
        total += weight;
        centre += offset * weight / total;
        variance += weight * (deviation * deviation + offset * (mean - centre));
    }
    add_position(layout, has_levels(model, input)
                             ? (position){input, 0, lower, upper - lower}
                             : (position){input, 0, centre, sqrt(variance / total)});
}

/* Removes the standardisation if the columns are on one scale, and returns whether it did. */
static bool restore_common_scale(profile_layout *layout)
{
    const position *end = layout->positions + layout->count;
    for (const position *a = layout->positions; a < end; a++)
        for (const position *b = layout->positions; b < end; b++)
            if (fmax(a->scale, fabs(a->centre - b->centre)) > MAX_SCALE_RATIO * b->scale)
                return false;
    for (size_t i = 0; i < layout->count; i++)
        layout->positions[i] = (position){layout->positions[i].input, 0, 0, 1};
    return true;
}

/* Returns half the width of the estimate's normal interval, or 0 if it has none. */
static double find_margin(const smx_inference *inference, const position *at, size_t class_index)
{
    for (size_t i = 0; inference && i < inference->count; i++) {
        const smx_parameter *p = &inference->parameters[i];
        if ((p->kind == SMX_MEAN || p->kind == SMX_PROBABILITY) && p->input == at->input &&
            p->level == at->level && p->class_index == class_index && !isnan(p->standard_error))
            return fmax(p->interval.upper - p->value, p->value - p->interval.lower);
    }
    return 0;
}

static void draw_classes(plot_canvas *canvas, const profile_layout *layout,
                         const smx_inference *inference)
{
    const smx_model *model = layout->model;
    const size_t class_count = model->classes - (model->noise_weight > 0);
    canvas_add_command(
        canvas, "set xrange [-0.5:%zu - 0.5]; set xtics () rotate by 55 right; set grid noxtics",
        layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        const position *at = &layout->positions[i];
        const smx_levels *levels = &model->input_levels[at->input];
        char text[48];
        snprintf(text, sizeof text, "%.20s%s%.20s", model->input_names[at->input],
                 levels->count ? ": " : "", levels->count ? levels->names[at->level] : "");
        canvas_add_tick(canvas, 'x', text, (double)i);
    }
    for (size_t c = 0; c < class_count; c++) {
        const double offset =
            0.25 * (((double)c + 0.5) / (double)class_count - 0.5); /* keeps the bars apart */
        for (size_t i = 0; i < layout->count; i++) {
            const position *at = &layout->positions[i];
            if (i > 0 && at->input != at[-1].input &&
                (model->input_levels[at->input].count > 2 ||
                 model->input_levels[at[-1].input].count > 2))
                canvas_break_line(canvas);
            canvas_add_point(canvas, (double)i + offset,
                             (smx_class_mean(model, c, at->input, at->level) - at->centre) /
                                 at->scale,
                             find_margin(inference, at, c) / at->scale);
        }
        canvas_end_series(canvas, inference ? STYLE_ERROR_BARS : STYLE_LINE_POINTS, c, nullptr);
        canvas_add_class_legend_entry(canvas, STYLE_LINE_POINTS, c, model->class_names[c],
                                      smx_model_has_clusters(model));
    }
}

smx_status draw_profile(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    const smx_model *model = request->job->model;
    const size_t count = request->column_count ? request->column_count : model->inputs;
    profile_layout layouts[2] = {{.model = model}, {.model = model}}; /* numbers, then levels */
    for (size_t i = 0; i < count; i++) {
        const size_t input = request->column_count ? request->columns[i] : i;
        if (request->column_count || !smx_input_is_covariate(model, input))
            add_input(&layouts[has_levels(model, input)], input);
    }
    const bool shows_levels = layouts[0].count == 0;
    profile_layout *layout = &layouts[shows_levels];
    smx_inference *inference = nullptr;
    if (smx_model_parameters(model) <= MAX_INTERVAL_PARAMETERS) {
        const smx_status status = smx_infer_parameters(model, nullptr, nullptr, &inference, error);
        if (status != SMX_BAD_ARGUMENT) /* which means that the model has no standard errors */
            TRY(status);
    }
    char title[128];
    snprintf(title, sizeof title, "%s%s%s",
             shows_levels ? "Probabilities of the levels" : "Means of the numeric columns",
             inference && inference->is_identified ? ", with 95% intervals" : "",
             layout->is_truncated ? " (the first columns only)" : "");
    canvas_set_title(canvas, title);
    canvas_set_axis_labels(canvas, "",
                           shows_levels                   ? "Probability"
                           : restore_common_scale(layout) ? "Mean"
                                                          : "Standardised mean");
    if (shows_levels)
        canvas_add_command(canvas, "set yrange [-0.02:1.02]");
    draw_classes(canvas, layout, inference);
    smx_inference_free(inference);
    return SMX_OK;
}
