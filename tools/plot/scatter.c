/* Two axes: points, and the outline of each class. */
#include "plot/scene.h"

#include <math.h>
#include <stdlib.h>

constexpr size_t DENSE_POINT_COUNT = 3000;
constexpr size_t DENSE_LAYER_COUNT = 8;

/* A dense plot interleaves the classes in layers, so that the last does not cover the others. */
void draw_points(plot_canvas *canvas, const plot_scene *scene, size_t x_axis, size_t y_axis,
                 bool highlighted)
{
    const size_t count =
        highlighted ? scene->highlighted_count : scene->point_count - scene->highlighted_count;
    const bool is_dense =
                   count > (canvas->is_multiplot ? DENSE_POINT_COUNT / 10 : DENSE_POINT_COUNT),
               use_small_points = canvas->is_multiplot || count > DENSE_POINT_COUNT / 10;
    const plot_style style =
        highlighted ? (use_small_points ? STYLE_OUTLINED_POINT : STYLE_LARGE_POINT)
        : is_dense  ? STYLE_TINY_POINT
        : canvas->is_multiplot || scene->highlights_uncertain ? STYLE_SMALL_POINT
                                                              : STYLE_POINT;
    const size_t layer_count = is_dense ? DENSE_LAYER_COUNT : 1;
    for (size_t layer = 0; layer < layer_count; layer++)
        for (size_t class_index = 0; class_index < scene->job->class_map->count; class_index++) {
            for (size_t i = layer; i < scene->point_count; i += layer_count) {
                const point *p = &scene->points[i];
                if (p->class_index == class_index && p->is_highlighted == highlighted)
                    canvas_add_point(canvas, p->coordinates[x_axis], p->coordinates[y_axis], 0);
            }
            canvas_end_series(canvas, style, class_index, nullptr);
        }
}

/* The image of the unit circle under (u, v) -> (x + x_scale u, y + shear u + y_scale v). */
typedef struct ellipse {
    double x, y, x_scale, shear, y_scale;
} ellipse;

static ellipse compute_ellipse(const smx_plane *plane, const smx_model *model, size_t k,
                               double radius)
{
    const double *mean = model->means + k * model->features;
    const double x_scale = sqrt(smx_plane_covariance(plane, model, k, 0, 0));
    const double shear = smx_plane_covariance(plane, model, k, 0, 1) / x_scale;
    const double y_scale =
        sqrt(fmax(0, smx_plane_covariance(plane, model, k, 1, 1) - shear * shear));
    return (ellipse){smx_plane_position(plane, 0, mean), smx_plane_position(plane, 1, mean),
                     radius * x_scale, radius * shear, radius * y_scale};
}

static bool contains_point(const ellipse *e, double x, double y)
{
    const double u = (x - e->x) / e->x_scale, v = (y - e->y - e->shear * u) / e->y_scale;
    return u * u + v * v < 1 - 1e-9;
}

/* Adds the part of a component's ellipse that lies outside the other ellipses of its class. */
static void add_arcs(plot_canvas *canvas, const smx_model *model, const ellipse *ellipses, size_t k)
{
    const ellipse *e = &ellipses[k];
    const size_t class_index = model->component_class[k];
    const int step = smx_class_components(model, class_index) > 1 ? 1 : 3;
    for (int degrees = 0; e->x_scale > 0 && degrees <= 360; degrees += step) {
        const double u = cos(degrees * M_PI / 180), v = sin(degrees * M_PI / 180);
        const double x = e->x + e->x_scale * u, y = e->y + e->shear * u + e->y_scale * v;
        bool hidden = false;
        for (size_t other = 0; other < model->components; other++)
            hidden |= other != k && model->component_class[other] == class_index &&
                      contains_point(&ellipses[other], x, y);
        if (hidden)
            canvas_break_line(canvas);
        else
            canvas_add_point(canvas, x, y, 0);
    }
    canvas_break_line(canvas);
}

static smx_status draw_outlines(plot_canvas *canvas, const plot_scene *scene,
                                const smx_plane *plane, smx_error *error)
{
    const smx_model *model = scene->job->model;
    double *radii = calloc(model->components, sizeof *radii);
    ellipse *ellipses = calloc(model->components, sizeof *ellipses);
    if (!radii || !ellipses) {
        free(radii);
        free(ellipses);
        return OUT_OF_MEMORY(error);
    }
    smx_plane_radii(plane, model, 0.95, radii);
    for (size_t k = 0; k < model->components; k++)
        ellipses[k] = compute_ellipse(plane, model, k, radii[k]);
    for (size_t class_index = 0; class_index < model->classes; class_index++) {
        for (size_t k = 0; k < model->components; k++)
            if (model->component_class[k] == class_index)
                add_arcs(canvas, model, ellipses, k);
        const bool is_dense = scene->point_count > DENSE_POINT_COUNT;
        canvas_end_series(canvas, is_dense || canvas->is_multiplot ? STYLE_THIN_LINE : STYLE_LINE,
                          is_dense ? NEUTRAL_COLOUR : class_index, nullptr);
    }
    free(radii);
    free(ellipses);
    return SMX_OK;
}

/* In a dense plot the outlines are drawn over the points, and otherwise under them. */
smx_status draw_scatter(plot_canvas *canvas, const plot_scene *scene, const smx_plane *plane,
                        size_t x_axis, size_t y_axis, smx_error *error)
{
    if (scene->point_count > DENSE_POINT_COUNT)
        draw_points(canvas, scene, x_axis, y_axis, false);
    TRY(draw_outlines(canvas, scene, plane, error));
    if (scene->point_count <= DENSE_POINT_COUNT)
        draw_points(canvas, scene, x_axis, y_axis, false);
    draw_points(canvas, scene, x_axis, y_axis, true);
    return SMX_OK;
}
