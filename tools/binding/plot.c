/* The data of a plot: components and rows in a plane, or the frequencies of categories' levels. */
#include "operations.h"

#include <string.h>

constexpr double ELLIPSE_COVERAGE = 0.95;
constexpr size_t MAX_LEVELS = 30; /* more names would overlap on the axis */

typedef char axis_name[1024];

static bool is_categorical(const smx_model *model, size_t input)
{
    const smx_input_kind kind = smx_input_kind_of(model, input);
    return kind == SMX_INPUT_CATEGORY || kind == SMX_INPUT_FLAG;
}

static smx_status get_axes(call *self, size_t axes[static 2], size_t *axis_count)
{
    const value argument = frontend_get_value(self->frontend, "axes");
    if (argument.kind != VALUE_ABSENT && (argument.kind != VALUE_INTEGERS || argument.count > 2))
        return FAIL(self, "`columns` lists %zu columns; expected one or two", argument.count);
    for (size_t i = 0; i < argument.count; i++)
        axes[i] = (size_t)((const int *)argument.items)[i];
    *axis_count = argument.count;
    return SMX_OK;
}

/* Whether a requested input is categorical or, with none requested, every input is. */
static bool needs_level_plot(const smx_model *model, const size_t *axes, size_t axis_count)
{
    size_t count = 0;
    for (size_t i = 0; i < (axis_count ? axis_count : model->inputs); i++)
        count += is_categorical(model, axis_count ? axes[i] : i);
    return axis_count ? count > 0 : count == model->inputs;
}

/* Takes the requested inputs or, with none requested, those that best separate the classes. */
static smx_status put_level_frequencies(call *self, const smx_model *model, const size_t *axes,
                                        size_t axis_count)
{
    smx_marker *ranking = frontend_allocate(self->frontend, model->inputs * sizeof *ranking);
    axis_name *names = frontend_allocate(self->frontend, MAX_LEVELS * sizeof *names);
    if (!ranking || !names)
        return SMX_NO_MEMORY;
    TRY(smx_profile_alloc(model, nullptr, nullptr, &self->profile, &self->error));
    smx_profile_rank(self->profile, ranking);

    size_t inputs[MAX_LEVELS], codes[MAX_LEVELS], count = 0, total = 0;
    for (size_t i = 0; i < (axis_count ? axis_count : model->inputs); i++) {
        const size_t input = axis_count ? axes[i] : ranking[i].input;
        const smx_levels levels = model->input_levels[input];
        const size_t level_count = levels.count ? levels.count : is_categorical(model, input);
        total += level_count;
        for (size_t code = 0; code < level_count && count < MAX_LEVELS; code++, count++) {
            inputs[count] = input;
            codes[count] = code;
            snprintf(names[count], sizeof *names, "%s: %s", model->input_names[input],
                     levels.count ? levels.names[code] : "1");
        }
    }
    axis_name title = "Frequency (%)";
    if (count < total)
        snprintf(title, sizeof title, "Frequency (%%) of %zu of the %zu levels", count, total);
    PUT_STRINGS(self, "axis_names", 1, title);
    PUT_STRINGS(self, "level_names", count, names[i]);
    PUT_DOUBLES(self, "level_frequencies", model->classes * count,
                smx_class_mean(model, i / count, inputs[i % count], codes[i % count]));
    return SMX_OK;
}

static void put_axis_names(call *self, const smx_model *model)
{
    const smx_plane *plane = self->plane;
    axis_name names[2];
    for (size_t axis = 0; axis < plane->axes; axis++) {
        const size_t input = plane->inputs[axis];
        if (plane->discriminant)
            snprintf(names[axis], sizeof *names, "Direction %zu (most weight on %s)", axis + 1,
                     model->feature_names[plane->heaviest[axis]]);
        else if (smx_input_kind_of(model, input) == SMX_INPUT_SKEWED)
            snprintf(names[axis], sizeof *names, "asinh(%s)", model->input_names[input]);
        else
            snprintf(names[axis], sizeof *names, "%s", model->input_names[input]);
    }
    PUT_STRINGS(self, "axis_names", plane->axes, names[i]);
}

static smx_status put_components(call *self, const smx_model *model)
{
    const smx_plane *plane = self->plane;
    const size_t axes = plane->axes, count = model->components;
    PUT_DOUBLES(self, "centres", count * axes,
                smx_plane_position(plane, i % axes, model->means + i / axes * model->features));
    PUT_DOUBLES(self, "covariances", count * axes * axes,
                smx_plane_covariance(plane, model, i / axes / axes, i / axes % axes, i % axes));
    double *radii = frontend_put_array(self->frontend, "radii", VALUE_DOUBLES, count, 0);
    if (!radii)
        return SMX_NO_MEMORY;
    memset(radii, 0, count * sizeof *radii);
    if (axes == 2)
        smx_plane_radii(plane, model, ELLIPSE_COVERAGE, radii);
    return SMX_OK;
}

/* The position of each row in the plane, after its missing cells are imputed. */
static smx_status put_points(call *self)
{
    model_handle *handle;
    size_t thread_count;
    gsl_matrix imputed, points;
    TRY(get_model_and_rows(self, &handle, &thread_count));
    TRY(put_imputed_rows(self, handle, thread_count, &imputed, nullptr));
    TRY(put_matrix(self, "points", self->row_count, self->plane->axes, &points));
    return smx_plane_place(self->plane, handle->model, &imputed, points.data, &self->error);
}

smx_status prepare_plot(call *self)
{
    model_handle *handle;
    size_t axes[2], axis_count;
    TRY(get_model(self, &handle));
    TRY(get_axes(self, axes, &axis_count));
    const smx_model *model = handle->model;
    if (needs_level_plot(model, axes, axis_count))
        return put_level_frequencies(self, model, axes, axis_count);
    TRY(smx_plane_alloc(model, axes, axis_count, &self->plane, &self->error));
    put_axis_names(self, model);
    TRY(put_components(self, model));
    const bool has_rows = frontend_get_value(self->frontend, "x").kind != VALUE_ABSENT ||
                          frontend_get_value(self->frontend, "cells").kind != VALUE_ABSENT;
    return has_rows ? put_points(self) : SMX_OK;
}
