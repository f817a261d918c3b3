/* A plot, accumulated as a gnuplot script and rendered by canvas_close. */
#ifndef TOOLS_PLOT_CANVAS_H
#define TOOLS_PLOT_CANVAS_H

#include "common/command.h"

typedef struct plot_canvas {
    const char *path;  /* NULL for the terminal */
    const char *title; /* --title, which overrides canvas_set_title */
    FILE *script;
    FILE *clauses; /* buffers the plot command, which must follow the inline data */
    char *clause_text;
    size_t clause_size;
    size_t emitted_clause_bytes; /* the prefix of `clause_text` used by earlier panels */
    size_t series_count;
    size_t point_count; /* in the current series */
    bool break_pending;
    bool is_multiplot; /* set before canvas_set_title */
} plot_canvas;

typedef enum plot_style {
    STYLE_POINT,
    STYLE_SMALL_POINT, /* for a panel of a multiplot */
    STYLE_TINY_POINT,  /* for thousands of points */
    STYLE_OUTLINED_POINT,
    STYLE_LARGE_POINT, /* also outlined */
    STYLE_RING,        /* drawn around another point */
    STYLE_LINE,
    STYLE_THIN_LINE,
    STYLE_LINE_POINTS,
    STYLE_ERROR_BARS, /* a point's `extent` is the bar's half-height */
    STYLE_BAR         /* a point's `extent` is the bar's width */
} plot_style;

/* The colour index of a series that belongs to no class or method. */
constexpr size_t NEUTRAL_COLOUR = SIZE_MAX;

/* Starts a plot in the format of the path's extension. Close it even if this fails. */
smx_status canvas_open(plot_canvas *canvas, const char *path, smx_error *error);

/* Renders the plot if `status` is SMX_OK, and frees the canvas. */
smx_status canvas_close(plot_canvas *canvas, smx_status status, smx_error *error);

/* These escape their text, so it may come from users. */
void canvas_set_title(plot_canvas *canvas, const char *title);
void canvas_set_axis_labels(plot_canvas *canvas, const char *x_label, const char *y_label);

/* Adds a tick to the axis 'x' or 'y', or to a list of them that "set xtics ()" began. */
void canvas_add_tick(plot_canvas *canvas, char axis, const char *text, double position);

/* Writes text at `x` in axis units and `height` as a fraction of the graph's height.
 * `alignment` is left, center or right. */
void canvas_add_label(plot_canvas *canvas, const char *text, size_t colour_index, double x,
                      double height, const char *alignment);

/* Appends a gnuplot command, unescaped. Never pass users' text. */
void canvas_add_command(plot_canvas *canvas, const char *format, ...) PRINTF_LIKE(2);

/* Draws the series so far as one panel of several, after which settings may change. */
void canvas_end_panel(plot_canvas *canvas);

/* Adds a point to the current series. */
void canvas_add_point(plot_canvas *canvas, double x, double y, double extent);

/* Stops a line from joining the next point to the previous one. */
void canvas_break_line(plot_canvas *canvas);

/* Ends the current series. `colour_index` also selects the point shape. A NULL `name` has no
 * legend entry. */
void canvas_end_series(plot_canvas *canvas, plot_style style, size_t colour_index,
                       const char *name);

/* Adds a legend entry with no series. */
void canvas_add_legend_entry(plot_canvas *canvas, plot_style style, size_t colour_index,
                             const char *name);

/* Adds a legend entry for a class, unless the legend is full. A numeric name gets the prefix
 * "class" or "cluster". */
void canvas_add_class_legend_entry(plot_canvas *canvas, plot_style style, size_t colour_index,
                                   const char *name, bool is_cluster);

#endif
