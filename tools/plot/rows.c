/* A model over its rows: in one plane, or in that of each pair of columns. */
#include "plot/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_POINTS = 20000; /* more would only overplot */
constexpr size_t MAX_PANEL_POINTS = 3000;
constexpr size_t DEFAULT_PAIR_COLUMNS = 5;
constexpr size_t AXIS_LABEL_SIZE = 600;

static const char *format_axis_label(const smx_model *model, const smx_plane *plane, size_t axis,
                                     char name[static AXIS_LABEL_SIZE])
{
    const char *const kind = model->components > 1 ? "Discriminant" : "Principal axis";
    if (!plane->discriminant)
        return model->input_names[plane->inputs[axis]];
    if (smx_model_is_projected(model))
        snprintf(name, AXIS_LABEL_SIZE, "%s %zu", kind, axis + 1);
    else
        snprintf(name, AXIS_LABEL_SIZE, "%s %zu (most weight on %s)", kind, axis + 1,
                 model->feature_names[plane->heaviest[axis]]);
    return name;
}

/* The roundest value, in the original units, near the middle of [from, to] on the transformed axis
 * of `input`. */
static double choose_tick_value(const smx_model *model, size_t input, double from, double to)
{
    const double low = smx_input_restore(model, input, from),
                 high = smx_input_restore(model, input, to);
    const double middle = smx_input_restore(model, input, (from + to) / 2);
    if (low <= 0 && high >= 0)
        return 0;
    double unit = pow(10, ceil(log10(fabs(middle))));
    for (int i = 0; i < 40; i++) {
        const double value = round(middle / unit) * unit;
        if (value >= low && value <= high)
            return value;
        unit /= i % 3 == 1 ? 2.5 : 2;
    }
    return middle;
}

/* A skewed column is drawn on the scale that it was fitted on, with ticks in its own units. */
static void set_ticks(plot_canvas *canvas, const plot_scene *scene, char axis,
                      const smx_plane *plane, size_t plane_axis, size_t scene_axis,
                      bool show_labels)
{
    const smx_model *model = scene->job->model;
    const size_t input = plane->inputs[plane_axis];
    const int tick_count = canvas->is_multiplot ? 3 : 7;
    double extent[2];
    find_extent(scene, scene_axis, extent);
    const double step = (extent[1] - extent[0]) / tick_count;
    const bool skewed = !plane->discriminant && smx_input_kind_of(model, input) == SMX_INPUT_SKEWED;
    if (canvas->is_multiplot)
        canvas_add_command(canvas, "set %crange [%.17g:%.17g]", axis,
                           extent[0] - (step > 0 ? step / 4 : 1),
                           extent[1] + (step > 0 ? step / 4 : 1));
    if (!skewed && !canvas->is_multiplot)
        return;
    canvas_add_command(canvas, "set %ctics ()", axis);
    if (!skewed) {
        const double power = pow(10, floor(log10(step > 0 ? step : 1)));
        canvas_add_command(canvas, "set %ctics %g; set format %c '%s'", axis,
                           power * (step <= 1.2 * power   ? 1
                                    : step <= 2.5 * power ? 2
                                    : step <= 6 * power   ? 5
                                                          : 10),
                           axis, show_labels ? "%.10g" : "");
    }
    for (int i = 0; skewed && i < tick_count; i++) {
        const double from = extent[0] + (i + (i > 0) * 0.35) * step,
                     to = extent[0] + (i + 0.65) * step;
        const double value = choose_tick_value(model, input, from, to);
        char text[32];
        snprintf(text, sizeof text, "%.10g", value);
        canvas_add_tick(canvas, axis, show_labels ? text : "",
                        smx_input_transform(model, input, value));
    }
}

static void draw_legend(plot_canvas *canvas, const plot_scene *scene, plot_style style)
{
    const smx_class_map *classes = scene->job->class_map;
    const bool clusters = smx_model_has_clusters(scene->job->model) && !scene->labelled_count;
    for (size_t class_index = 0; class_index < classes->count; class_index++)
        canvas_add_class_legend_entry(canvas, style, class_index, classes->names[class_index],
                                      clusters);
    if (scene->highlighted_count)
        canvas_add_legend_entry(canvas, STYLE_LARGE_POINT, NEUTRAL_COLOUR,
                                scene->highlights_uncertain ? "uncertain row" : "labelled row");
}

static void draw_title(plot_canvas *canvas, const plot_scene *scene, bool is_histogram)
{
    const smx_model *model = scene->job->model;
    char sample_text[64] = "", imputed_text[64] = "", uncertain_text[64] = "", title[256];
    if (scene->point_count < scene->job->table->rows)
        snprintf(sample_text, sizeof sample_text, "%zu of ", scene->point_count);
    if (scene->imputed_count)
        snprintf(imputed_text, sizeof imputed_text, " (%zu with imputed coordinates)",
                 scene->imputed_count);
    snprintf(uncertain_text, sizeof uncertain_text, "of which %zu %s less than %g%% probability",
             scene->highlighted_count, scene->highlighted_count == 1 ? "has" : "have",
             100 * SMX_CERTAIN);
    snprintf(title, sizeof title, "%s%zu %srows%s, %s", sample_text, scene->job->table->rows,
             scene->is_jittered ? "jittered " : "", imputed_text,
             scene->highlights_uncertain     ? uncertain_text
             : scene->features               ? "placed near their nearest neighbours"
             : is_histogram                  ? "and the fitted density"
             : smx_model_has_clusters(model) ? "with an outline around 95% of each cluster"
                                             : "with an outline around 95% of each class");
    canvas_set_title(canvas, title);
}

static smx_status draw_plane(plot_canvas *canvas, plot_scene *scene, const plot_request *request,
                             smx_error *error)
{
    const smx_model *model = scene->job->model;
    if (request->column_count > 2)
        return FAIL(error, SMX_BAD_ARGUMENT,
                    "--columns names %zu features; expected one or two, or more with --kind pairs",
                    request->column_count);
    const smx_status status = smx_plane_alloc(model, request->columns, request->column_count,
                                              &scene->planes[scene->plane_count++], error);
    if (status == SMX_DEGENERATE)
        format_error(error, "%s; give --columns A,B", error->message);
    if (status == SMX_BAD_ARGUMENT)
        format_error(error, "%s; --kind levels draws those", error->message);
    TRY(status);
    TRY(sample_rows(scene, error));

    const smx_plane *plane = scene->planes[0];
    const bool is_histogram = plane->axes == 1;
    if (!is_histogram && !plane->discriminant)
        jitter_ratings(scene);
    char names[2][AXIS_LABEL_SIZE];
    draw_title(canvas, scene, is_histogram);
    canvas_set_axis_labels(canvas, format_axis_label(model, plane, 0, names[0]),
                           is_histogram ? "Density" : format_axis_label(model, plane, 1, names[1]));
    for (size_t axis = 0; axis < plane->axes; axis++)
        set_ticks(canvas, scene, "xy"[axis], plane, axis, axis, true);
    /* In a terminal, only letters can tell the curves of classes apart. */
    draw_legend(canvas, scene, is_histogram && canvas->path ? STYLE_LINE : STYLE_POINT);
    if (!is_histogram)
        return draw_scatter(canvas, scene, plane, 0, 1, error);
    draw_histogram(canvas, scene);
    return SMX_OK;
}

static smx_status draw_scene(plot_canvas *canvas, const plot_request *request,
                             bool highlights_uncertain, smx_error *error)
{
    plot_scene scene = {request->job, highlights_uncertain, .max_points = MAX_POINTS};
    const smx_status status = draw_plane(canvas, &scene, request, error);
    free_scene(&scene);
    return status;
}

smx_status draw_rows(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    const smx_model *model = request->job->model;
    bool has_numeric_input = false;
    for (size_t i = 0; i < (request->column_count ? request->column_count : model->inputs); i++)
        has_numeric_input |= !has_levels(model, request->column_count ? request->columns[i] : i);
    return has_numeric_input ? draw_scene(canvas, request, false, error)
                             : draw_levels(canvas, request, error);
}

smx_status draw_uncertain_rows(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    return draw_scene(canvas, request, true, error);
}

static smx_status draw_layout(plot_canvas *canvas, plot_scene *scene, smx_error *error)
{
    TRY(smx_plane_alloc(scene->job->model, nullptr, 0, &scene->planes[scene->plane_count++],
                        error));
    if (scene->planes[0]->axes < 2)
        return FAIL(error, SMX_BAD_ARGUMENT, "--kind graph needs two or more numeric features");
    TRY(lay_out_rows(scene, error));
    draw_title(canvas, scene, false);
    canvas_add_command(canvas, "unset xtics; unset ytics");
    draw_legend(canvas, scene, STYLE_POINT);
    draw_points(canvas, scene, 0, 1, false);
    draw_points(canvas, scene, 0, 1, true);
    return SMX_OK;
}

smx_status draw_graph(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    plot_scene scene = {request->job, .max_points = MAX_POINTS / 2};
    const smx_status status = draw_layout(canvas, &scene, error);
    free_scene(&scene);
    return status;
}

/* Chooses the numeric inputs with the largest effect sizes, in the table's order. */
static smx_status choose_columns(const smx_model *model, plot_request *chosen, smx_error *error)
{
    smx_marker *markers;
    TRY(rank_inputs(model, &markers, error));
    for (size_t i = 0; i < model->inputs && chosen->column_count < DEFAULT_PAIR_COLUMNS; i++) {
        if (has_levels(model, markers[i].input))
            continue;
        size_t index = chosen->column_count++;
        for (; index > 0 && chosen->columns[index - 1] > markers[i].input; index--)
            chosen->columns[index] = chosen->columns[index - 1];
        chosen->columns[index] = markers[i].input;
    }
    free(markers);
    return SMX_OK;
}

/* The panels fill a lower triangle, so the legend has the corner above them. */
static smx_status draw_panel(plot_canvas *canvas, const plot_scene *scene, size_t x_axis,
                             size_t y_axis, smx_error *error)
{
    const smx_model *model = scene->job->model;
    const size_t inputs[] = {scene->planes[x_axis]->inputs[0], scene->planes[y_axis]->inputs[0]};
    const double grid_size = (double)(scene->plane_count - 1), width = 0.87 / grid_size,
                 height = 0.83 / grid_size;
    const double left = 0.11 + (double)x_axis * width,
                 bottom = 0.11 + (grid_size - (double)y_axis) * height;
    canvas_add_command(canvas, "set lmargin at screen %g; set rmargin at screen %g", left,
                       left + width - 0.015);
    canvas_add_command(canvas, "set bmargin at screen %g; set tmargin at screen %g", bottom,
                       bottom + height - 0.02);
    const bool is_bottom_row = y_axis + 1 == scene->plane_count;
    canvas_set_axis_labels(canvas, is_bottom_row ? model->input_names[inputs[0]] : "",
                           x_axis == 0 ? model->input_names[inputs[1]] : "");
    set_ticks(canvas, scene, 'x', scene->planes[x_axis], 0, x_axis, is_bottom_row);
    set_ticks(canvas, scene, 'y', scene->planes[y_axis], 0, y_axis, x_axis == 0);

    smx_plane *plane;
    TRY(smx_plane_alloc(model, inputs, 2, &plane, error));
    const smx_status status = draw_scatter(canvas, scene, plane, x_axis, y_axis, error);
    smx_plane_free(plane);
    canvas_end_panel(canvas);
    return status;
}

static smx_status draw_panels(plot_canvas *canvas, plot_scene *scene, const plot_request *request,
                              smx_error *error)
{
    for (size_t i = 0; i < request->column_count; i++)
        TRY(smx_plane_alloc(scene->job->model, &request->columns[i], 1,
                            &scene->planes[scene->plane_count++], error));
    TRY(sample_rows(scene, error));
    jitter_ratings(scene);
    canvas->is_multiplot = true;
    draw_title(canvas, scene, false);
    canvas_add_command(canvas, "set key at screen 0.98, 0.93 maxrows 10");
    draw_legend(canvas, scene, STYLE_POINT);
    for (size_t y_axis = 1; y_axis < scene->plane_count; y_axis++)
        for (size_t x_axis = 0; x_axis < y_axis; x_axis++)
            TRY(draw_panel(canvas, scene, x_axis, y_axis, error));
    return SMX_OK;
}

smx_status draw_pairs(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    plot_request chosen = *request;
    if (!chosen.column_count)
        TRY(choose_columns(request->job->model, &chosen, error));
    if (chosen.column_count <= 2)
        return draw_rows(canvas, &chosen, error);
    plot_scene scene = {request->job, .max_points = MAX_PANEL_POINTS};
    const smx_status status = draw_panels(canvas, &scene, &chosen, error);
    free_scene(&scene);
    return status;
}
