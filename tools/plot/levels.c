/* Each class's frequencies of the levels of the categorical inputs. */
#include "plot/plot.h"

#include <stdlib.h>

constexpr size_t MAX_LEVELS = 30; /* more tick labels would overlap */

bool has_levels(const smx_model *model, size_t input)
{
    const smx_input_kind kind = smx_input_kind_of(model, input);
    return kind == SMX_INPUT_CATEGORY || kind == SMX_INPUT_FLAG;
}

smx_status rank_inputs(const smx_model *model, smx_marker **markers, smx_error *error)
{
    smx_profile *profile;
    TRY(smx_profile_alloc(model, nullptr, nullptr, &profile, error));
    *markers = calloc(model->inputs, sizeof **markers);
    if (*markers)
        smx_profile_rank(profile, *markers);
    smx_profile_free(profile);
    return *markers ? SMX_OK : OUT_OF_MEMORY(error);
}

typedef struct level {
    size_t input, code;
} level;

/* Lists the levels of --columns, or else of all inputs by decreasing effect size. Returns their
 * count, but stores only the first MAX_LEVELS. */
static size_t list_levels(const plot_request *request, const smx_marker *ranked,
                          level levels[static MAX_LEVELS])
{
    const smx_model *model = request->job->model;
    size_t count = 0;
    for (size_t i = 0; i < (request->column_count ? request->column_count : model->inputs); i++) {
        const size_t input = request->column_count ? request->columns[i] : ranked[i].input;
        const size_t level_count =
            has_levels(model, input) ? MAX(model->input_levels[input].count, 1) : 0;
        for (size_t code = 0; code < level_count; code++, count++)
            if (count < MAX_LEVELS)
                levels[count] = (level){input, code};
    }
    return count;
}

/* The level of a binary numeric input is its higher value. */
static double compute_probability(const smx_model *model, size_t class_index, level shown)
{
    double off = 0, on = 1;
    if (smx_input_kind_of(model, shown.input) == SMX_INPUT_FLAG)
        smx_input_get_bounds(model, shown.input, &off, &on);
    return (smx_class_mean(model, class_index, shown.input, shown.code) - off) / (on - off);
}

smx_status draw_levels(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    const smx_model *model = request->job->model;
    smx_marker *ranked;
    TRY(rank_inputs(model, &ranked, error));
    level levels[MAX_LEVELS];
    const size_t total = list_levels(request, ranked, levels), count = MIN(total, MAX_LEVELS);
    free(ranked);
    if (count == 0)
        return FAIL(error, SMX_BAD_DATA, "%s has no %scategory, so it has no levels to draw",
                    request->job->paths[0], request->column_count ? "such " : "");

    const bool has_clusters = smx_model_has_clusters(model);
    char text[600];
    snprintf(text, sizeof text,
             count < total ? "The share in each %s of %zu of the %zu levels"
                           : "The share of each level in each %s",
             has_clusters ? "cluster" : "class", count, total);
    canvas_set_title(canvas, text);
    canvas_set_axis_labels(canvas, "Share (%)", "");
    canvas_add_command(canvas, "set xrange [-2:102]; set yrange [%zu.5:0.5]; set ytics ()", count);
    for (size_t i = 0; i < count; i++) {
        const smx_levels *names = &model->input_levels[levels[i].input];
        const char *name = model->input_names[levels[i].input];
        double off, on;
        smx_input_get_bounds(model, levels[i].input, &off, &on);
        if (names->count)
            snprintf(text, sizeof text, "%s: %s", name, names->names[levels[i].code]);
        else
            snprintf(text, sizeof text, "%s: %g", name, on);
        canvas_add_tick(canvas, 'y', text, (double)i + 1);
    }
    for (size_t class_index = 0; class_index < model->classes - (model->noise_weight > 0);
         class_index++) {
        for (size_t i = 0; i < count; i++)
            canvas_add_point(canvas, 100 * compute_probability(model, class_index, levels[i]),
                             (double)i + 1, 0);
        canvas_end_series(canvas, STYLE_OUTLINED_POINT, class_index, nullptr);
        canvas_add_class_legend_entry(canvas, STYLE_OUTLINED_POINT, class_index,
                                      model->class_names[class_index], has_clusters);
    }
    return SMX_OK;
}
