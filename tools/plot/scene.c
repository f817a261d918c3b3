#include "plot/scene.h"

#include <math.h>
#include <stdlib.h>

constexpr size_t MAX_HIGHLIGHTED_POINTS = 2000; /* up to this many labelled rows are all drawn */

constexpr size_t MAX_RATING_VALUES = 11;   /* a scale from 0 to 10 */
constexpr size_t MIN_POINTS_PER_VALUE = 3; /* fewer hardly overlap */

typedef struct sampler_state {
    plot_scene *scene;
    smx_predictor *predictor;
    gsl_matrix row;
} sampler_state;

/* Whether the row's coordinates in `plane` depend on a missing cell. */
static bool is_incomplete(const smx_plane *plane, const smx_model *model, const double *row)
{
    for (size_t j = 0; j < model->inputs; j++)
        if (isnan(row[j]) &&
            (plane->discriminant || j == plane->inputs[0] || j == plane->inputs[plane->axes - 1]))
            return true;
    return false;
}

static smx_status add_point(sampler_state *job, size_t row, smx_error *error)
{
    plot_scene *scene = job->scene;
    const smx_model *model = scene->job->model;
    int label = SMX_UNLABELLED, predicted;
    double probability;
    TRY(smx_table_rows(scene->job->table, row, 1, job->row.data, &label, nullptr, error));
    TRY(smx_predict(job->predictor, &job->row,
                    &(smx_predictions){.classes = &predicted, .probabilities = &probability},
                    error));
    const bool labelled = label != SMX_UNLABELLED;
    point *p = &scene->points[scene->point_count++];
    p->class_index = (size_t)(labelled ? scene->job->class_map->of_label[label] : predicted);
    p->is_highlighted = scene->highlights_uncertain ? probability < SMX_CERTAIN : labelled;
    scene->labelled_count += labelled;
    scene->highlighted_count += p->is_highlighted;

    bool incomplete = false;
    for (size_t i = 0; i < scene->plane_count; i++)
        incomplete |= is_incomplete(scene->planes[i], model, job->row.data);
    p->is_imputed = incomplete;
    scene->imputed_count += incomplete;
    label = labelled && p->class_index < model->classes ? (int)p->class_index : SMX_UNLABELLED;
    TRY(smx_impute(job->predictor, &job->row, &label, nullptr, error));
    for (size_t i = 0, axis_offset = 0; i < scene->plane_count;
         axis_offset += scene->planes[i++]->axes)
        TRY(smx_plane_place(scene->planes[i], model, &job->row, p->coordinates + axis_offset,
                            error));
    if (!scene->features)
        return SMX_OK;
    gsl_matrix features = create_matrix_view(
        scene->features + (scene->point_count - 1) * model->features, 1, model->features);
    return smx_encode(model, &job->row, &features, error);
}

/* Samples one row from each of `stratum_count` equal ranges of the table. Adds every labelled row
 * if those are highlighted and few, except in a histogram, which they would bias. */
static smx_status add_points(sampler_state *job, smx_error *error)
{
    plot_scene *scene = job->scene;
    const size_t row_count = scene->job->table->rows,
                 stratum_count = MIN(row_count, scene->max_points);
    const int *labels = scene->job->table->data.labels;
    size_t labelled_count = 0;
    for (size_t i = 0; labels && i < row_count; i++)
        labelled_count += labels[i] != SMX_UNLABELLED;
    const bool is_histogram = scene->plane_count == 1 && scene->planes[0]->axes == 1;
    const bool includes_all_labelled = labels && labelled_count <= MAX_HIGHLIGHTED_POINTS &&
                                       !is_histogram && !scene->highlights_uncertain;

    unsigned short rng_state[3] = {1, 2, 3};
    for (size_t stratum = 0; stratum < stratum_count; stratum++) {
        const size_t first = stratum * row_count / stratum_count,
                     end = (stratum + 1) * row_count / stratum_count;
        const size_t chosen = first + (size_t)nrand48(rng_state) % (end - first);
        for (size_t i = first; i < end; i++)
            if (i == chosen || (includes_all_labelled && labels[i] != SMX_UNLABELLED))
                TRY(add_point(job, i, error));
    }
    /* If every point is labelled, none is highlighted. */
    if (!scene->highlights_uncertain && scene->labelled_count == scene->point_count)
        for (; scene->highlighted_count > 0; scene->highlighted_count--)
            scene->points[scene->highlighted_count - 1].is_highlighted = false;
    return SMX_OK;
}

smx_status sample_rows(plot_scene *scene, smx_error *error)
{
    const smx_model *model = scene->job->model;
    sampler_state job = {
        scene, nullptr,
        create_matrix_view(calloc(model->inputs, sizeof(double)), 1, model->inputs)};
    scene->points = calloc(scene->max_points + MAX_HIGHLIGHTED_POINTS, sizeof *scene->points);
    smx_status status = smx_predictor_alloc(model, nullptr, 1, &job.predictor, error);
    if (!scene->points || !job.row.data)
        status = OUT_OF_MEMORY(error);
    if (status == SMX_OK)
        status = add_points(&job, error);
    smx_predictor_free(job.predictor);
    free(job.row.data);
    return status;
}

smx_status lay_out_rows(plot_scene *scene, smx_error *error)
{
    const smx_model *model = scene->job->model;
    const size_t capacity = scene->max_points + MAX_HIGHLIGHTED_POINTS;
    scene->features = calloc(capacity, (model->features + 2) * sizeof *scene->features);
    if (!scene->features)
        return OUT_OF_MEMORY(error);
    TRY(sample_rows(scene, error));
    double *positions = scene->features + capacity * model->features;
    for (size_t i = 0; i < 2 * scene->point_count; i++)
        positions[i] = scene->points[i / 2].coordinates[i % 2];
    const gsl_matrix features =
        create_matrix_view(scene->features, scene->point_count, model->features);
    TRY(smx_lay_out_rows(model, &features, positions, error));
    for (size_t i = 0; i < 2 * scene->point_count; i++)
        scene->points[i / 2].coordinates[i % 2] = positions[i];
    return SMX_OK;
}

void free_scene(plot_scene *scene)
{
    for (size_t i = 0; i < scene->plane_count; i++)
        smx_plane_free(scene->planes[i]);
    free(scene->points);
    free(scene->features);
}

void find_extent(const plot_scene *scene, size_t axis, double extent[static 2])
{
    extent[0] = INFINITY;
    extent[1] = -INFINITY;
    for (size_t i = 0; i < scene->point_count; i++) {
        extent[0] = fmin(extent[0], scene->points[i].coordinates[axis]);
        extent[1] = fmax(extent[1], scene->points[i].coordinates[axis]);
    }
}

double find_spacing(const plot_scene *scene, size_t axis, size_t max_count)
{
    double values[MAX_DISCRETE_VALUES], spacing = INFINITY;
    size_t count = 0;
    for (size_t i = 0; i < scene->point_count; i++) {
        const double value = scene->points[i].coordinates[axis];
        double gap = INFINITY;
        for (size_t v = 0; v < count; v++)
            gap = fmin(gap, fabs(value - values[v]));
        if (gap == 0 || scene->points[i].is_imputed)
            continue;
        if (count == max_count)
            return 0;
        values[count++] = value;
        spacing = fmin(spacing, gap);
    }
    return count > 1 && scene->point_count >= MIN_POINTS_PER_VALUE * count ? spacing : 0;
}

void jitter_ratings(plot_scene *scene)
{
    unsigned short seed[3] = {1, 2, 3};
    for (size_t axis = 0; axis < MAX_PLOT_COLUMNS; axis++) {
        const double spacing = find_spacing(scene, axis, MAX_RATING_VALUES);
        scene->is_jittered |= spacing > 0;
        for (size_t i = 0; spacing > 0 && i < scene->point_count; i++)
            scene->points[i].coordinates[axis] += spacing * 0.6 * (erand48(seed) - 0.5);
    }
}
