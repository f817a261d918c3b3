/* The kinds of plot that `plot` draws. */
#ifndef TOOLS_PLOT_H
#define TOOLS_PLOT_H

#include "common/apply.h"
#include "plot/canvas.h"

constexpr size_t MAX_PLOT_COLUMNS = 8;

/* A model, any rows, and the model's inputs that --columns names. */
typedef struct plot_request {
    const model_job *job;
    size_t columns[MAX_PLOT_COLUMNS];
    size_t column_count;
} plot_request;

typedef smx_status plot_function(plot_canvas *canvas, const plot_request *request,
                                 smx_error *error);

/* These need DATA. */
plot_function draw_rows, draw_uncertain_rows, draw_pairs, draw_graph, draw_reliability, draw_roc;

/* These need only the model. */
plot_function draw_levels, draw_profile, draw_tree;

/* Whether an input is a category or a 0/1 flag, and so has levels in place of an axis. */
bool has_levels(const smx_model *model, size_t input);

/* Allocates one marker per input, sorted by decreasing effect size. The caller frees them. */
smx_status rank_inputs(const smx_model *model, smx_marker **markers, smx_error *error);

/* Draws the file that --trace, --table or `experiment` wrote. */
smx_status draw_results(plot_canvas *canvas, const char *path, smx_error *error);

#endif
