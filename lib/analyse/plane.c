/* The one- or two-dimensional projection in which a model is plotted. */
#include "analyse/blocks.h"
#include "base/arrays.h"
#include "base/eigen.h"
#include "model/terms.h"

#include <float.h>
#include <math.h>
#include <semimix/inputs.h>
#include <string.h>

double smx_plane_position(const smx_plane *plane, size_t axis, const double *features)
{
    const double *direction = plane->directions + axis * plane->features;
    double sum = 0;
    for (size_t a = 0; a < plane->features; a++)
        sum += direction[a] * features[a];
    return sum - plane->origin[axis];
}

double smx_plane_covariance(const smx_plane *plane, const smx_model *model, size_t component,
                            size_t first, size_t second)
{
    const size_t d = plane->features;
    const double *left = plane->directions + first * d, *right = plane->directions + second * d;
    double sum = first == second ? plane->residuals[first] : 0;
    for (size_t a = 0; a < d; a++)
        for (size_t b = 0; left[a] != 0 && b < d; b++)
            sum += left[a] * smx_model_covariance(model, component, a, b) * right[b];
    return sum;
}

smx_status smx_plane_place(const smx_plane *plane, const smx_model *model, const gsl_matrix *x,
                           double *positions, smx_error *error)
{
    SMX_REQUIRE(error, plane && model && x && positions);
    SMX_TRY(smx_reject_documents(model, "a plot of the rows", error));
    SMX_TRY(smx_check_inputs(model, &(smx_data){.x = x}, error));
    const size_t rows = x->size1, axes = plane->axes, d = plane->features;
    if (!plane->discriminant) {
        for (size_t at = 0; at < rows * axes; at++) {
            const size_t input = plane->inputs[at % axes];
            positions[at] = smx_input_transform(model, input, x->data[at / axes * x->tda + input]);
        }
        return SMX_OK;
    }
    smx_pool pool = {};
    gsl_matrix features =
        smx_view_matrix(SMX_ALLOCATE(&pool, double, smx_multiply_sizes(rows, d)), rows, d);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = smx_encode(model, x, &features, error);
    for (size_t at = 0; status == SMX_OK && at < rows * axes; at++)
        positions[at] = smx_plane_position(plane, at % axes, features.data + at / axes * d);
    smx_pool_free(&pool);
    return status;
}

/* Outside the ellipse on which its weighted density is t, a component of weight w has mass min(w, t
 * × area), where area = 2π √det Σ. Returns the t at which these masses sum to `outside_mass`. The
 * sum is concave and piecewise linear in t, so Newton's method from 0 needs at most one step per
 * component. */
static double find_density_threshold(const smx_model *model, size_t c, const double *areas,
                                     double outside_mass)
{
    double density = 0;
    for (size_t step = 0; step <= smx_class_components(model, c); step++) {
        double excluded_mass = 0, slope = 0;
        for (size_t k = 0; k < model->components; k++)
            if (model->component_class[k] == c && model->weights[k] > density * areas[k])
                slope += areas[k];
            else if (model->component_class[k] == c)
                excluded_mass += model->weights[k];
        density = slope > 0 ? (outside_mass - excluded_mass) / slope : density;
    }
    return density;
}

void smx_plane_radii(const smx_plane *plane, const smx_model *model, double fraction, double *radii)
{
    for (size_t k = 0; k < model->components; k++) {
        const double first_deviation = sqrt(smx_plane_covariance(plane, model, k, 0, 0));
        const double shear = smx_plane_covariance(plane, model, k, 0, 1) / first_deviation;
        const double variance = smx_plane_covariance(plane, model, k, 1, 1);
        radii[k] = 2 * M_PI * first_deviation *
                   sqrt(fmax(variance - shear * shear, DBL_EPSILON * variance));
    }
    for (size_t c = 0; c < model->classes; c++) {
        const double density =
            find_density_threshold(model, c, radii, (1 - fraction) * smx_class_share(model, c));
        for (size_t k = 0; k < model->components; k++)
            if (model->component_class[k] == c)
                radii[k] = sqrt(fmax(0, 2 * log(model->weights[k] / (density * radii[k]))));
    }
}

/* Fisher's problem, between · v = λ within · v, with each feature in units of `sds`. It is solved
 * as an ordinary eigenproblem in the coordinates that make `within` the identity. */
typedef struct fisher_problem {
    const smx_model *model;
    size_t d;
    double *within, *whitening, *between, *vectors; /* d × d */
    double *sds, *values, *offset, *whitened;       /* d */
    double *scratch;
} fisher_problem;

static void average_covariances(const fisher_problem *f)
{
    const size_t d = f->d;
    for (size_t k = 0; k < f->model->components; k++)
        for (size_t cell = 0; cell < d * d; cell++)
            f->within[cell] +=
                f->model->weights[k] * smx_model_covariance(f->model, k, cell / d, cell % d);
    for (size_t a = 0; a < d; a++)
        f->sds[a] = sqrt(f->within[a * d + a]);
    for (size_t cell = 0; cell < d * d; cell++)
        f->within[cell] /= f->sds[cell / d] * f->sds[cell % d];
}

/* Adds `coefficient` times the between-group scatter. group[k] is the group of component k; if
 * `group` is NULL, each component is a group. */
static void add_scatter(const fisher_problem *f, const size_t *group, double coefficient)
{
    const smx_model *model = f->model;
    const size_t d = f->d;
    for (size_t g = 0; g < model->components; g++) {
        double fraction = 0;
        for (size_t k = 0; k < model->components; k++)
            fraction += (group ? group[k] : k) == g ? model->weights[k] : 0;
        if (!(fraction > 0))
            continue;
        memset(f->offset, 0, d * sizeof *f->offset);
        for (size_t k = 0; k < model->components; k++) {
            const double in_group = (group ? group[k] : k) == g ? 1 / fraction : 0;
            smx_add_scaled(f->offset, model->means + k * d,
                           model->weights[k] * (in_group - 1 / (1 - model->noise_weight)), d);
        }
        for (size_t a = 0; a < d; a++)
            f->offset[a] /= f->sds[a];
        for (size_t a = 0; a < d; a++)
            f->whitened[a] = smx_dot(f->whitening + a * d, f->offset, d);
        for (size_t a = 0; a < d; a++)
            smx_add_scaled(f->between + a * d, f->whitened, coefficient * fraction * f->whitened[a],
                           d);
    }
}

static void add_discriminant(const fisher_problem *f, smx_plane *plane)
{
    const smx_model *model = f->model;
    const size_t d = f->d, axis = plane->axes++;
    double *direction = plane->directions + axis * d;
    for (size_t a = 0; a < d; a++)
        smx_add_scaled(direction, f->whitening + a * d, f->vectors[axis * d + a], d);
    size_t dominant_feature = 0;
    for (size_t a = 0; a < d; a++)
        dominant_feature =
            fabs(direction[a]) > fabs(direction[dominant_feature]) ? a : dominant_feature;
    const double sign = copysign(1, direction[dominant_feature]);
    for (size_t a = 0; a < d; a++)
        direction[a] *= sign / f->sds[a];

    double centre = 0;
    for (size_t k = 0; k < model->components; k++)
        centre += model->weights[k] * smx_plane_position(plane, axis, model->means + k * d);
    plane->origin[axis] = centre / (1 - model->noise_weight);
    plane->heaviest[axis] = dominant_feature;
}

static bool solve_fisher_problem(const fisher_problem *f, smx_plane *plane)
{
    const size_t d = f->d;
    average_covariances(f);
    if (!smx_compute_eigenvectors(f->within, d, f->values, f->whitening, f->scratch) ||
        !(f->values[d - 1] > 0))
        return false;
    /* Two classes determine only one direction, and one class none. Small extra terms rank the
     * other directions by the between-component scatter, and then by principal component. */
    for (size_t a = 0; a < d; a++) {
        smx_scale(f->whitening + a * d, f->whitening + a * d, 1 / sqrt(f->values[a]), d);
        f->between[a * d + a] = 1e-6 * f->values[a];
    }
    add_scatter(f, nullptr, 1e-2);
    add_scatter(f, f->model->component_class, 1);
    if (!smx_compute_eigenvectors(f->between, d, f->values, f->vectors, f->scratch))
        return false;
    while (plane->axes < smx_min(2, d))
        add_discriminant(f, plane);
    plane->discriminant = true;
    return true;
}

static smx_status choose_discriminants(const smx_model *model, smx_plane *plane, smx_error *error)
{
    const size_t d = model->features, square = smx_multiply_sizes(d, d);
    smx_pool pool = {};
    const fisher_problem f = {.model = model,
                              .d = d,
                              .within = SMX_ALLOCATE(&pool, double, square),
                              .whitening = SMX_ALLOCATE(&pool, double, square),
                              .between = SMX_ALLOCATE(&pool, double, square),
                              .vectors = SMX_ALLOCATE(&pool, double, square),
                              .sds = SMX_ALLOCATE(&pool, double, d),
                              .values = SMX_ALLOCATE(&pool, double, d),
                              .offset = SMX_ALLOCATE(&pool, double, d),
                              .whitened = SMX_ALLOCATE(&pool, double, d),
                              .scratch = SMX_ALLOCATE(&pool, double, smx_multiply_sizes(4, d))};
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK && !solve_fisher_problem(&f, plane))
        status = SMX_FAIL(error, SMX_DEGENERATE,
                          "cannot compute discriminant axes: the within-component covariance of "
                          "the %zu features is singular",
                          d);
    smx_pool_free(&pool);
    return status;
}

static bool is_continuous(const smx_model *model, size_t input)
{
    const smx_input_kind kind = smx_input_kind_of(model, input);
    return kind == SMX_INPUT_NUMBER || kind == SMX_INPUT_SKEWED;
}

static smx_status choose_axes(const smx_model *model, const size_t *inputs, size_t count,
                              smx_plane *plane, smx_error *error)
{
    const size_t d = plane->features = model->features;
    plane->directions = SMX_ALLOCATE(smx_result_pool(plane), double, smx_multiply_sizes(2, d));
    SMX_TRY(SMX_POOL_STATUS(smx_result_pool(plane), error));
    if (count == 0) {
        for (size_t j = 0; j < model->inputs; j++)
            if (is_continuous(model, j) && count++ < 2)
                plane->inputs[count - 1] = j;
        if (count > 2)
            return choose_discriminants(model, plane, error);
        inputs = plane->inputs;
    }
    if (count != 1 && count != 2)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "a plane needs 1 or 2 continuous columns, but got %zu", count);
    for (size_t axis = 0; axis < count; axis++)
        if (inputs[axis] >= model->inputs || !is_continuous(model, inputs[axis]))
            return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                            "`inputs[%zu]` is %zu; expected the index of a continuous column among "
                            "the model's %zu",
                            axis, inputs[axis], model->inputs);
    for (size_t axis = 0; axis < count; axis++) {
        double offset;
        plane->inputs[axis] = inputs[axis];
        smx_input_loadings(model, inputs[axis], plane->directions + axis * d, &offset,
                           &plane->residuals[axis]);
        plane->origin[axis] = -offset;
    }
    plane->axes = count;
    return SMX_OK;
}

smx_status smx_plane_alloc(const smx_model *model, const size_t *inputs, size_t count,
                           smx_plane **plane, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, plane);
    SMX_REQUIRE(error, model && (inputs || !count));
    smx_plane *result = smx_result_alloc(sizeof *result, error);
    const smx_status status =
        result ? choose_axes(model, inputs, count, result, error) : SMX_NO_MEMORY;
    if (status != SMX_OK)
        smx_plane_free(result);
    *plane = status == SMX_OK ? result : nullptr;
    return status;
}

void smx_plane_free(smx_plane *plane)
{
    smx_result_free(plane);
}
