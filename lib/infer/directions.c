#include "infer/directions.h"

#include "base/arrays.h"
#include "encode/encoding.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <semimix/fit.h>
#include <semimix/inputs.h>

/* A level that a class is expected to have in fewer rows is on the boundary, at probability 0. */
constexpr double MIN_EXPECTED_ROWS = 0.01;

bool smx_is_on_boundary(const smx_model *model, size_t component, double probability)
{
    const double row_count = fmax(model->fit.evidence, (double)model->fit.rows);
    return row_count * model->weights[component] * fmin(probability, 1 - probability) <
           MIN_EXPECTED_ROWS;
}

typedef struct direction_list {
    const smx_model *model;
    smx_direction *directions;
    size_t capacity;
    size_t count;
} direction_list;

static void add_direction(direction_list *list, smx_direction direction)
{
    if (list->count < list->capacity)
        list->directions[list->count] = direction;
    list->count++;
}

/* `sharing` is a letter of a family's code: E adds one direction, V one per component, I none. */
static void add_shared(direction_list *list, char sharing, smx_direction_kind kind, size_t index,
                       size_t other)
{
    if (sharing == 'E')
        add_direction(list, (smx_direction){kind, SIZE_MAX, index, other});
    for (size_t k = 0; sharing == 'V' && k < list->model->components; k++)
        add_direction(list, (smx_direction){kind, k, index, other});
}

/* Whether the cell at `index` of an encoded row belongs to a covariate. */
static bool is_covariate_cell(const smx_model *model, size_t index)
{
    for (size_t t = 0; t < model->logit.term_count; t++) {
        const size_t input = model->logit.terms[t].input;
        if ((model->encoding ? model->encoding->inputs[input].column : input) == index)
            return true;
    }
    return false;
}

/* A column that the fit left out has the same mean in every component. */
static bool is_fitted(const smx_model *model, size_t feature)
{
    return (model->components == 1 && !is_covariate_cell(model, feature)) ||
           model->means[feature] !=
               model->means[(model->components - 1) * model->features + feature];
}

static void list_levels(direction_list *list, size_t k)
{
    const smx_model *model = list->model;
    const size_t *starts = model->multinomials.starts;
    const double *probabilities = smx_get_level_probabilities(model, k);
    for (size_t c = 0; c < model->multinomials.categories; c++) {
        if (is_covariate_cell(model, model->features + starts[c]))
            continue;
        const size_t reference = starts[c] + gsl_stats_max_index(probabilities + starts[c], 1,
                                                                 starts[c + 1] - starts[c]);
        for (size_t l = starts[c]; l < starts[c + 1]; l++)
            if (l != reference && !smx_is_on_boundary(model, k, probabilities[l]))
                add_direction(list, (smx_direction){SMX_MOVE_LEVEL, k, l, c});
    }
}

static void list_covariances(direction_list *list)
{
    const smx_model *model = list->model;
    const char *code = smx_family_code(model->family);
    const bool is_relaxed = code[2] != 'I' && code[1] != code[2];
    for (size_t j = 0, first = SIZE_MAX; j < model->features; j++) {
        if (!is_fitted(model, j))
            continue;
        if (first == SIZE_MAX)
            add_shared(list, code[0], SMX_MOVE_VOLUME, 0, first = j);
        else
            add_shared(list, is_relaxed ? 'V' : code[1], SMX_MOVE_SHAPE, j, first);
        for (size_t i = first; i < j; i++)
            if (is_fitted(model, i))
                add_shared(list, is_relaxed ? 'V' : code[2], SMX_MOVE_SHEAR, j, i);
    }
}

size_t smx_list_directions(const smx_model *model, unsigned fixed, smx_direction *directions,
                           size_t capacity)
{
    direction_list list = {model, directions, capacity, 0};
    const size_t term_count = model->logit.term_count;
    const smx_direction_kind prior_kind = term_count > 0 ? SMX_MOVE_COEFFICIENT : SMX_MOVE_WEIGHT;
    for (size_t k = model->noise_weight == 0; !(fixed & SMX_FIX_WEIGHTS) && k < model->components;
         k++)
        for (size_t t = 0; t <= term_count; t++)
            add_direction(&list, (smx_direction){prior_kind, k, t, 0});
    for (size_t k = 0; !(fixed & SMX_FIX_MEANS) && k < model->components; k++)
        list_levels(&list, k);
    for (size_t j = 0; !(fixed & SMX_FIX_MEANS) && j < model->features; j++)
        add_shared(&list, is_fitted(model, j) ? 'V' : 'I', SMX_MOVE_MEAN, j, 0);
    if (!(fixed & SMX_FIX_COVARIANCES))
        list_covariances(&list);
    return list.count;
}

/* Transforms component k's covariance as x[target] += factor × x[source] would. */
static void add_feature(smx_model *model, size_t k, size_t target, size_t source, double factor)
{
    const size_t d = model->features;
    double *covariance = model->covariances + k * smx_covariance_size(model);
    if (smx_family_is_diagonal(model->family)) {
        covariance[target] *= (1 + factor) * (1 + factor);
        return;
    }
    for (size_t j = 0; j < d; j++)
        covariance[target * d + j] += factor * covariance[source * d + j];
    for (size_t j = 0; j < d; j++)
        covariance[j * d + target] += factor * covariance[j * d + source];
}

/* Multiplies entry `index` by 1 + step and renormalises. Returns the normalising factor. */
static double move_probability(double *probabilities, size_t count, size_t index, double step)
{
    const double factor = 1 / (1 + step * probabilities[index]);
    probabilities[index] *= 1 + step;
    smx_scale(probabilities, probabilities, factor, count);
    return factor;
}

/* A numeric covariate's coefficient moves as that of its standardised values would. */
static void move_coefficient(smx_model *model, size_t k, size_t index, double step)
{
    const smx_logit *logit = &model->logit;
    double mean = 0, deviation = 1, *row = logit->coefficients + k * (logit->term_count + 1);
    if (index > 0 && logit->terms[index - 1].level == SMX_NO_LEVEL)
        smx_input_moments(model, k, logit->terms[index - 1].input, &mean, &deviation);
    row[index] += step / deviation;
    row[0] -= step * mean / deviation;
}

static void move_component(smx_model *model, size_t k, smx_direction direction, double step)
{
    const size_t index = direction.index, other = direction.other;
    const size_t *starts = model->multinomials.starts;
    switch (direction.kind) {
    case SMX_MOVE_WEIGHT:
        model->noise_weight *= move_probability(model->weights, model->components, k, step);
        break;
    case SMX_MOVE_COEFFICIENT:
        move_coefficient(model, k, index, step);
        break;
    case SMX_MOVE_LEVEL:
        move_probability(smx_get_level_probabilities(model, k) + starts[other],
                         starts[other + 1] - starts[other], index - starts[other], step);
        break;
    case SMX_MOVE_MEAN:
        model->means[k * model->features + index] +=
            step * sqrt(smx_model_covariance(model, k, index, index));
        break;
    case SMX_MOVE_VOLUME:
        for (size_t j = 0; j < model->features; j++)
            add_feature(model, k, j, j, is_fitted(model, j) ? step : 0);
        break;
    case SMX_MOVE_SHAPE:
        add_feature(model, k, index, index, step);
        add_feature(model, k, other, other, -step);
        break;
    case SMX_MOVE_SHEAR:
        add_feature(model, k, index, other,
                    step * sqrt(smx_model_covariance(model, k, index, index) /
                                smx_model_covariance(model, k, other, other)));
        break;
    }
}

void smx_move_model(smx_model *model, smx_direction direction, double step)
{
    for (size_t k = 0; k < model->components; k++)
        if (direction.component == k || direction.component == SIZE_MAX)
            move_component(model, k, direction, step);
}
