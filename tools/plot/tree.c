/* The dendrogram of a model's components. */
#include "plot/plot.h"

#include <math.h>
#include <stdlib.h>

constexpr size_t MAX_LABELLED_LEAVES = 40; /* more tick labels would overlap */

/* A component, or the group of them that a merge made. */
typedef struct node {
    size_t leaf_count;
    size_t first_leaf;  /* the x position of its leftmost leaf */
    size_t class_index; /* NEUTRAL_COLOUR if it spans several classes */
    double x, height;
} node;

static void lay_out_nodes(const smx_model *model, const smx_merge *merges, node *nodes)
{
    const size_t leaf_count = model->components;
    for (size_t k = 0; k < leaf_count; k++)
        nodes[k] = (node){.leaf_count = 1, .class_index = model->component_class[k]};
    for (size_t i = 0; i + 1 < leaf_count; i++) {
        const node *a = &nodes[merges[i].parts[0]], *b = &nodes[merges[i].parts[1]];
        /* Depths range from 0 to hundreds, so they are drawn on a scale of log(1 + depth). */
        const double height = fmax(log1p(fmin(merges[i].depth, 1e6)), fmax(a->height, b->height));
        nodes[leaf_count + i] =
            (node){a->leaf_count + b->leaf_count, 0,
                   a->class_index == b->class_index ? a->class_index : NEUTRAL_COLOUR, 0, height};
    }
    for (size_t i = leaf_count - 1; i-- > 0;) {
        node *a = &nodes[merges[i].parts[0]], *b = &nodes[merges[i].parts[1]];
        a->first_leaf = nodes[leaf_count + i].first_leaf;
        b->first_leaf = a->first_leaf + a->leaf_count;
    }
    for (size_t k = 0; k < leaf_count; k++)
        nodes[k].x = (double)nodes[k].first_leaf;
    for (size_t i = 0; i + 1 < leaf_count; i++)
        nodes[leaf_count + i].x = (nodes[merges[i].parts[0]].x + nodes[merges[i].parts[1]].x) / 2;
}

static void draw_branches(plot_canvas *canvas, const smx_model *model, const smx_merge *merges,
                          const node *nodes, size_t class_index)
{
    for (size_t i = 0; i + 1 < model->components; i++) {
        const node *parent = &nodes[model->components + i];
        const node *a = &nodes[merges[i].parts[0]], *b = &nodes[merges[i].parts[1]];
        if (parent->class_index != class_index)
            continue;
        canvas_add_point(canvas, a->x, a->height, 0);
        canvas_add_point(canvas, a->x, parent->height, 0);
        canvas_add_point(canvas, b->x, parent->height, 0);
        canvas_add_point(canvas, b->x, b->height, 0);
        canvas_break_line(canvas);
    }
    canvas_end_series(canvas, class_index == NEUTRAL_COLOUR ? STYLE_THIN_LINE : STYLE_LINE,
                      class_index, nullptr);
}

static void draw_nodes(plot_canvas *canvas, const smx_model *model, const smx_merge *merges,
                       const node *nodes)
{
    const double max_height = fmax(nodes[2 * model->components - 2].height, log(2));
    canvas_set_title(canvas, "The components, merged across the shallowest valleys first");
    canvas_set_axis_labels(canvas, "Components, with their shares (%)",
                           "Depth of the valley, in log density");
    canvas_add_command(canvas, "set xrange [-1:%zu]; set xtics (); set grid noxtics",
                       model->components);
    canvas_add_command(canvas, "set yrange [%g:%g]; set ytics (0)", -0.04 * max_height,
                       1.06 * max_height);
    for (int i = 0; i < 19; i++) {
        const double depth = (double[]){1, 2, 5}[i % 3] * pow(10, floor(i / 3.0));
        canvas_add_command(canvas, "set ytics add ('%g' %g)", depth, log1p(depth));
    }
    for (size_t k = 0; k < model->components && model->components <= MAX_LABELLED_LEAVES; k++)
        canvas_add_command(canvas, "set xtics add ('%.0f' %g)", 100 * model->weights[k],
                           nodes[k].x);
    draw_branches(canvas, model, merges, nodes, NEUTRAL_COLOUR);
    for (size_t class_index = 0; class_index < model->classes - (model->noise_weight > 0);
         class_index++) {
        draw_branches(canvas, model, merges, nodes, class_index);
        for (size_t k = 0; k < model->components; k++)
            if (model->component_class[k] == class_index)
                canvas_add_point(canvas, nodes[k].x, 0, 0);
        canvas_end_series(canvas, STYLE_OUTLINED_POINT, class_index, nullptr);
        canvas_add_class_legend_entry(canvas, STYLE_OUTLINED_POINT, class_index,
                                      model->class_names[class_index],
                                      smx_model_has_clusters(model));
    }
}

smx_status draw_tree(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    const smx_model *model = request->job->model;
    smx_merge *merges = calloc(model->components, sizeof *merges);
    node *nodes = calloc(model->components, 2 * sizeof *nodes);
    smx_status status = SMX_OK;
    if (merges && nodes)
        status = smx_model_merge_tree(model, merges, error);
    else
        status = OUT_OF_MEMORY(error);
    if (status == SMX_OK) {
        lay_out_nodes(model, merges, nodes);
        draw_nodes(canvas, model, merges, nodes);
    }
    free(nodes);
    free(merges);
    return status;
}
