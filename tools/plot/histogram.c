/* One axis: a histogram under the fitted density. */
#include "plot/scene.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

constexpr size_t MAX_BINS = 100;
constexpr int CURVE_STEPS = 400;

/* Draws bars of a round width, so that rounded data fills them evenly. Values on a coarser lattice,
 * such as counts, get one centred bar each. Sets the x range. */
static void draw_bars(plot_canvas *canvas, const plot_scene *scene, double *left, double *right)
{
    double extent[2];
    find_extent(scene, 0, extent);
    const double min = extent[0], max = extent[1];
    const double span = max > min ? max - min : 1;
    const double raw_width = span / fmin(5 * cbrt((double)scene->point_count), MAX_BINS);
    const double power = pow(10, floor(log10(raw_width)));
    const double spacing = find_spacing(scene, 0, MAX_DISCRETE_VALUES);
    const double width = fmax(power * (raw_width <= 2 * power   ? 2
                                       : raw_width <= 5 * power ? 5
                                                                : 10),
                              spacing);

    /* The offset of 1e-6 puts a value on a bin edge in the upper bin, despite rounding. */
    const double start = width == spacing ? min - width / 2 : (floor(min / width) - 1e-6) * width;
    size_t counts[MAX_BINS + 2] = {}, bin_count = 0;
    for (size_t i = 0; i < scene->point_count; i++) {
        const double bin_position =
            fmin((scene->points[i].coordinates[0] - start) / width, MAX_BINS + 1);
        const size_t bin = (size_t)fmax(bin_position, 0);
        counts[bin]++;
        bin_count = bin < bin_count ? bin_count : bin + 1;
    }
    for (size_t bin = 0; bin < bin_count; bin++)
        canvas_add_point(canvas, start + ((double)bin + 0.5) * width,
                         (double)counts[bin] / (double)scene->point_count / width, 0.94 * width);
    canvas_end_series(canvas, STYLE_BAR, NEUTRAL_COLOUR, "rows");
    *left = start - 2 * width;
    *right = start + (double)(bin_count + 2) * width;
}

/* Draws the density of one class, weighted by its prior, or for NEUTRAL_COLOUR the mixture's. */
static void draw_density(plot_canvas *canvas, const plot_scene *scene, size_t class_index,
                         double left, double right)
{
    const smx_model *model = scene->job->model;
    const double step = (right - left) / CURVE_STEPS;
    double heights[CURVE_STEPS + 1] = {};
    for (size_t k = 0; k < model->components; k++)
        if (class_index == NEUTRAL_COLOUR || class_index == model->component_class[k]) {
            const double mean =
                smx_plane_position(scene->planes[0], 0, model->means + k * model->features);
            const double sd = sqrt(smx_plane_covariance(scene->planes[0], model, k, 0, 0));
            /* Averaging the density over each step cannot miss a narrow peak, as sampling could. */
            for (int i = 0; i <= CURVE_STEPS; i++) {
                const double lower_edge = left + (i - 0.5) * step - mean;
                const double mass =
                    gsl_cdf_gaussian_P(lower_edge + step, sd) - gsl_cdf_gaussian_P(lower_edge, sd);
                heights[i] += model->weights[k] * mass / step;
            }
        }
    if (model->noise_weight > 0 &&
        (class_index == NEUTRAL_COLOUR || class_index == model->classes - 1)) {
        const double width = smx_plane_position(scene->planes[0], 0, model->noise_upper) -
                             smx_plane_position(scene->planes[0], 0, model->noise_lower);
        for (int i = 0; i <= CURVE_STEPS; i++)
            heights[i] += model->noise_weight / width;
    }
    /* A class's tails are omitted, as they would cover the x axis. */
    const double min_height =
        class_index == NEUTRAL_COLOUR ? 0 : gsl_stats_max(heights, 1, CURVE_STEPS + 1) / 300;
    for (int i = 0; i <= CURVE_STEPS; i++)
        if (heights[i] >= min_height)
            canvas_add_point(canvas, left + i * step, heights[i], 0);
        else
            canvas_break_line(canvas);
    if (class_index == NEUTRAL_COLOUR)
        canvas_end_series(canvas, STYLE_THIN_LINE, class_index, "mixture");
    else
        canvas_end_series(canvas, canvas->path ? STYLE_LINE : STYLE_POINT, class_index, nullptr);
}

void draw_histogram(plot_canvas *canvas, const plot_scene *scene)
{
    double left, right;

    canvas_add_command(canvas, "set autoscale xfix; set yrange [0:*]");
    draw_bars(canvas, scene, &left, &right);
    draw_density(canvas, scene, NEUTRAL_COLOUR, left, right);
    for (size_t class_index = 0; class_index < scene->job->model->classes; class_index++)
        draw_density(canvas, scene, class_index, left, right);
    draw_points(canvas, scene, 0, 1, true);
}
