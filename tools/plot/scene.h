/* A sample of a table's rows, projected onto plot axes, and the functions that draw it. */
#ifndef TOOLS_PLOT_SCENE_H
#define TOOLS_PLOT_SCENE_H

#include "plot/plot.h"

typedef struct point {
    double coordinates[MAX_PLOT_COLUMNS];
    size_t class_index;  /* into `job->class_map`, which includes labels that the model lacks */
    bool is_highlighted; /* labelled among unlabelled rows, or uncertain */
    bool is_imputed;
} point;

typedef struct plot_scene {
    const model_job *job;
    bool highlights_uncertain;
    size_t max_points;

    /* A point's coordinates are those of these planes, concatenated. */
    smx_plane *planes[MAX_PLOT_COLUMNS];
    size_t plane_count;

    point *points;
    double *features; /* NULL, or filled with the model's features of each point */
    size_t point_count;
    size_t labelled_count, highlighted_count, imputed_count;
    bool is_jittered;
} plot_scene;

/* Samples the rows and fills `points`. */
smx_status sample_rows(plot_scene *scene, smx_error *error);
/* Samples the rows, and moves their points from the first plane to a layout of their neighbour
 * graph. */
smx_status lay_out_rows(plot_scene *scene, smx_error *error);
void free_scene(plot_scene *scene);

/* Draws the points whose `is_highlighted` equals `highlighted`. */
void draw_points(plot_canvas *canvas, const plot_scene *scene, size_t x_axis, size_t y_axis,
                 bool highlighted);

/* Sets `extent` to the minimum and maximum of the points' coordinates on `axis`. */
void find_extent(const plot_scene *scene, size_t axis, double extent[static 2]);

/* Returns the smallest gap between the points' values on `axis`, or 0 if they have one value or
 * more than `max_count` of them, which is at most MAX_DISCRETE_VALUES. */
constexpr size_t MAX_DISCRETE_VALUES = 100;
double find_spacing(const plot_scene *scene, size_t axis, size_t max_count);

/* Spreads the points on each axis that has only a few values, where they would hide one another. */
void jitter_ratings(plot_scene *scene);

/* Draws the points and the classes' outlines. `plane` spans `x_axis` and `y_axis`. */
smx_status draw_scatter(plot_canvas *canvas, const plot_scene *scene, const smx_plane *plane,
                        size_t x_axis, size_t y_axis, smx_error *error);

/* Draws the histogram of axis 0 and the fitted densities. */
void draw_histogram(plot_canvas *canvas, const plot_scene *scene);

#endif
