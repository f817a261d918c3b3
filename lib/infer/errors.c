/* Scores and the derivatives of the reported values are both finite differences, of the predictor's
 * log densities and of the queries of inputs.h. So they hold for every encoding and missing cell.
 */
#include "base/inverse.h"
#include "base/result.h"
#include "base/threads.h"
#include "infer/directions.h"
#include "infer/sandwich.h"
#include "model/logit.h"
#include "model/terms.h"
#include "predict/predictor.h"

#include <math.h>
#include <semimix/classes.h>
#include <semimix/inputs.h>

/* The information matrix of more takes minutes to accumulate and invert. */
constexpr size_t MAX_PARAMETERS = 2000;
constexpr size_t BATCH_ROWS = 2048;
/* Enough for simulated standard errors to be within a few percent. */
constexpr size_t SIMULATED_ROWS = 8 * BATCH_ROWS;
/* Balances the truncation and rounding errors of a forward difference, at about 10⁻⁶. */
constexpr double STEP = 1e-6;

typedef struct direction_task {
    smx_status status;
    smx_error error;
} direction_task;

typedef struct error_state {
    smx_pool pool;
    const smx_model *model;
    smx_options options;
    size_t width; /* the number of free parameters */
    smx_direction *directions;
    direction_task *tasks;
    gsl_matrix batch;
    double *scores; /* a row for each direction, then the log densities of `model` */
    double *information;
    smx_sandwich sandwich;
} error_state;

/* Appends `parameter` for each class, unless `parameters` is NULL, and returns the new count. */
static size_t add_parameters(const smx_model *model, smx_parameter parameter,
                             smx_parameter *parameters, size_t count)
{
    for (; parameters && parameter.class_index < model->components; parameter.class_index++)
        parameters[count + parameter.class_index] = parameter;
    return count + model->components;
}

/* Writes the parameters to report unless `list` is NULL, and returns their count. */
static size_t list_parameters(const smx_model *model, smx_parameter *list)
{
    size_t count = add_parameters(model, (smx_parameter){.kind = SMX_PROPORTION}, list, 0);
    for (size_t j = 0; j < model->inputs; j++) {
        const smx_input_kind kind = smx_input_kind_of(model, j);
        if (smx_input_is_covariate(model, j))
            continue;
        for (size_t l = 0; l < model->input_levels[j].count; l++)
            count = add_parameters(model, (smx_parameter){SMX_PROBABILITY, .input = j, .level = l},
                                   list, count);
        if (kind != SMX_INPUT_CATEGORY)
            count = add_parameters(model, (smx_parameter){SMX_MEAN, .input = j}, list, count);
        if (kind != SMX_INPUT_CATEGORY && kind != SMX_INPUT_FLAG)
            count = add_parameters(model, (smx_parameter){SMX_DEVIATION, .input = j}, list, count);
    }
    if (model->logit.term_count > 0)
        count = add_parameters(model, (smx_parameter){.kind = SMX_INTERCEPT}, list, count);
    for (size_t t = 0; t < model->logit.term_count; t++) {
        const smx_logit_term term = model->logit.terms[t];
        count = add_parameters(
            model, (smx_parameter){SMX_COEFFICIENT, .input = term.input, .level = term.level}, list,
            count);
    }
    return count;
}

static double get_coefficient(const smx_logit *logit, const smx_parameter *parameter)
{
    const double *row = logit->coefficients + parameter->class_index * (logit->term_count + 1);
    for (size_t t = 0; parameter->kind == SMX_COEFFICIENT && t < logit->term_count; t++)
        if (logit->terms[t].input == parameter->input && logit->terms[t].level == parameter->level)
            return row[t + 1];
    return row[0];
}

static double get_value(const smx_model *model, const smx_parameter *parameter)
{
    const size_t k = parameter->class_index;
    if (parameter->kind == SMX_PROPORTION)
        return model->weights[k];
    if (parameter->kind == SMX_PROBABILITY)
        return smx_input_share(model, k, parameter->input, parameter->level);
    if (parameter->kind >= SMX_INTERCEPT)
        return get_coefficient(&model->logit, parameter);
    double mean, deviation;
    smx_input_moments(model, k, parameter->input, &mean, &deviation);
    return parameter->kind == SMX_MEAN ? mean : deviation;
}

/* Copies the model and moves it along direction `index`, or not at all if that is `width`. */
static smx_status create_moved_model(const error_state *state, size_t index, smx_model **moved,
                                     smx_error *error)
{
    SMX_TRY(smx_model_clone(state->model, moved, error));
    if (index < state->width)
        smx_move_model(*moved, state->directions[index], STEP);
    return SMX_OK;
}

static void compute_log_densities(void *argument, size_t index, size_t)
{
    const error_state *state = argument;
    direction_task *task = &state->tasks[index];
    const smx_predictions out = {.log_densities = state->scores + index * state->batch.size1};
    smx_model *moved = nullptr;
    smx_predictor *predictor = nullptr;
    task->status = create_moved_model(state, index, &moved, &task->error);
    if (task->status == SMX_OK)
        task->status = smx_predictor_create(moved, nullptr, true, 1, &predictor, &task->error);
    if (task->status == SMX_OK)
        task->status = smx_predict(predictor, &state->batch, &out, &task->error);
    smx_predictor_free(predictor);
    smx_model_free(moved);
}

static smx_status add_batch(void *argument, const smx_batch *batch, size_t first, smx_error *error)
{
    error_state *state = argument;
    const size_t width = state->width, count = batch->count;
    state->batch =
        (gsl_matrix){count, state->model->inputs, batch->stride, .data = (double *)batch->x};
    smx_parallel_for(width + 1, smx_resolve_thread_count(state->options.threads),
                     compute_log_densities, nullptr, state);
    for (size_t a = 0; a <= width; a++)
        if (state->tasks[a].status != SMX_OK)
            return smx_forward_error(error, state->tasks[a].status, &state->tasks[a].error);
    for (size_t i = 0; i < width * count; i++)
        state->scores[i] = (state->scores[i] - state->scores[width * count + i % count]) / STEP;
    for (size_t i = 0; i < count; i++)
        for (size_t a = 0; a < width && !smx_has_all_covariates(&state->model->logit,
                                                                batch->x + i * batch->stride);
             a++)
            state->scores[a * count + i] = 0;
    smx_add_outer_products(state->scores, batch->weights, width, count, state->sandwich.scratch,
                           state->information);
    smx_sandwich_add(&state->sandwich, batch, first, state->scores);
    return SMX_OK;
}

static smx_status simulate_rows(error_state *state, gsl_matrix *x, smx_error *error)
{
    const size_t d = state->model->inputs;
    *x = (gsl_matrix){SIMULATED_ROWS, d, d,
                      .data = SMX_ALLOCATE(&state->pool, double, SIMULATED_ROWS *d)};
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    smx_sampler *sampler;
    SMX_TRY(smx_sampler_alloc(state->model, SMX_ANY_CLASS, state->options.seed, &sampler, error));
    const smx_status status = smx_sample(sampler, x, nullptr, error);
    smx_sampler_free(sampler);
    return status;
}

static smx_status accumulate_rows(error_state *state, const smx_data *data, smx_error *error)
{
    const smx_model *model = state->model;
    gsl_matrix x;
    smx_rows rows;
    if (!data)
        SMX_TRY(simulate_rows(state, &x, error));
    SMX_TRY(smx_rows_view(&state->pool, data ? data : &(smx_data){.x = &x}, &rows, error));
    if (rows.feature_count != model->inputs)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`data` has %zu columns; expected %zu",
                        rows.feature_count, model->inputs);
    SMX_TRY(smx_sandwich_create(&state->pool, model, &rows, state->width, BATCH_ROWS,
                                &state->sandwich, error));
    SMX_TRY(smx_rows_visit_by(&rows, 0, rows.local.count, BATCH_ROWS, add_batch, state, error));
    smx_sandwich_finish(&state->sandwich);
    const double size = model->fit.evidence > 0 ? model->fit.evidence : (double)model->fit.rows;
    if (!data)
        smx_scale(state->sandwich.variance, state->sandwich.variance, (double)SIMULATED_ROWS / size,
                  state->width * state->width);
    return SMX_OK;
}

/* Writes a × bᵀ, for matrices whose rows have `width` entries. */
static void multiply_transposed(const double *a, size_t a_rows, const double *b, size_t b_rows,
                                size_t width, double *product)
{
    for (size_t i = 0; i < a_rows; i++)
        for (size_t j = 0; j < b_rows; j++)
            product[i * b_rows + j] = smx_dot(a + i * width, b + j * width, width);
}

/* The covariance is G B Gᵀ, with G = J A⁻¹: J is the Jacobian of the reported values, A the
 * information, and B the variance of the total score. */
static smx_status propagate_variance(error_state *state, smx_inference *result, smx_error *error)
{
    const size_t width = state->width, count = result->count;
    double *jacobian = SMX_ALLOCATE(&state->pool, double, count *width);
    double *influence = SMX_ALLOCATE(&state->pool, double, count *width);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    for (size_t a = 0; a < width; a++) {
        smx_model *moved;
        SMX_TRY(create_moved_model(state, a, &moved, error));
        for (size_t r = 0; r < count; r++)
            jacobian[r * width + a] =
                (get_value(moved, &result->parameters[r]) - result->parameters[r].value) / STEP;
        smx_model_free(moved);
    }
    result->is_identified = smx_invert_matrix(state->information, width, state->scores) == width;
    multiply_transposed(jacobian, count, state->information, width, width, influence);
    multiply_transposed(influence, count, state->sandwich.variance, width, width, jacobian);
    multiply_transposed(jacobian, count, influence, count, width, result->covariance);
    if (!result->is_identified)
        smx_scale(result->covariance, result->covariance, NAN, count * count);
    return SMX_OK;
}

static void set_interval(const smx_model *model, smx_parameter *parameter, double variance)
{
    double lower = 0, upper = parameter->kind == SMX_DEVIATION ? INFINITY : 1;
    if (parameter->kind >= SMX_INTERCEPT)
        lower = -(upper = INFINITY);
    if (parameter->kind == SMX_MEAN)
        smx_input_get_bounds(model, parameter->input, &lower, &upper);
    const bool is_on_boundary = parameter->kind == SMX_PROBABILITY &&
                                smx_is_on_boundary(model, parameter->class_index, parameter->value);
    smx_set_variance(parameter, is_on_boundary ? 0 : variance, lower, upper);
}

static smx_status infer_parameters(error_state *state, const smx_data *data, smx_inference *result,
                                   smx_error *error)
{
    const smx_model *model = state->model;
    SMX_TRY(smx_model_check(model, error));
    if (!smx_model_has_clusters(model) || smx_model_is_projected(model) || model->fit.rows == 0 ||
        model->components != model->classes - (model->noise_weight > 0))
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_ARGUMENT,
            "standard errors need a fitted clustering with one component per cluster and no "
            "projection; fit it with " SMX_SETTING("plain"));
    const size_t width = state->width =
        smx_list_directions(model, state->options.fixed, nullptr, 0);
    const size_t count = result->count = list_parameters(model, nullptr);
    if (width > MAX_PARAMETERS || count > 2 * MAX_PARAMETERS)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "the model has %zu free parameters and %zu to report; standard errors "
                        "allow %zu and %zu",
                        width, count, MAX_PARAMETERS, 2 * MAX_PARAMETERS);
    result->parameters = SMX_ALLOCATE(smx_result_pool(result), smx_parameter, count);
    result->covariance = SMX_ALLOCATE(smx_result_pool(result), double, count *count);
    state->directions = SMX_ALLOCATE(&state->pool, smx_direction, width);
    state->tasks = SMX_ALLOCATE(&state->pool, direction_task, width + 1);
    state->scores = SMX_ALLOCATE(&state->pool, double, (width + 1) * BATCH_ROWS);
    state->information = SMX_ALLOCATE(&state->pool, double, width *width);
    SMX_TRY(SMX_POOL_STATUS(smx_result_pool(result), error));
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    smx_list_directions(model, state->options.fixed, state->directions, width);
    list_parameters(model, result->parameters);
    for (size_t r = 0; r < count; r++)
        result->parameters[r].value = get_value(model, &result->parameters[r]);
    SMX_TRY(accumulate_rows(state, data, error));
    SMX_TRY(propagate_variance(state, result, error));
    for (size_t r = 0; r < count; r++)
        set_interval(model, &result->parameters[r], result->covariance[r * count + r]);
    return SMX_OK;
}

smx_status smx_infer_parameters(const smx_model *model, const smx_data *data,
                                const smx_options *options, smx_inference **inference,
                                smx_error *error)
{
    SMX_REQUIRE_RESULT(error, inference);
    SMX_REQUIRE(error, model);
    SMX_TRY(smx_reject_documents(model, "a standard error", error));
    smx_inference *result = smx_result_alloc(sizeof *result, error);
    if (!result)
        return SMX_NO_MEMORY;
    error_state state = {.model = model, .options = options ? *options : smx_default_options()};
    const smx_status status = infer_parameters(&state, data, result, error);
    smx_pool_free(&state.pool);
    if (status == SMX_OK)
        *inference = result;
    else
        smx_inference_free(result);
    return status;
}
