/* A row's held-out log density is its log density under the model, plus the change when its fold's
 * statistics are subtracted from the final run's and one M-step is taken. The cost therefore does
 * not depend on the table's size, beyond drawing the sample. */
#include "fit/held_out.h"

#include "base/random.h"
#include "encode/encoder.h"
#include "encode/levels.h"
#include "fit/density_map.h"
#include "predict/predictor.h"

#include <gsl/gsl_sort_double.h>
#include <string.h>

/* Twenty rows then lie below the 1% quantile. */
constexpr size_t MAX_ROW_COUNT = 2000;
constexpr size_t MIN_ROW_COUNT = 20;
constexpr size_t FOLD_COUNT = 10;
constexpr double MAX_LEVERAGE = 0.75;

/* Slightly below 1, so that a component whose rows are all in one fold keeps valid statistics. */
constexpr double SUBTRACTED_FRACTION = 1 - 1e-4;

typedef struct held_out_rows {
    smx_pool pool;
    const smx_final_run *run;
    smx_model model; /* a view of the exported one that reads the table's level indices */
    smx_predictor *predictor;
    smx_subset raw;
    smx_rows fitted; /* the same rows in the final run's features */
    double *log_densities;
    double *changes; /* in those, when each row is held out */
} held_out_rows;

static smx_status draw_rows(held_out_rows *state, smx_error *error)
{
    const smx_dataset *dataset = state->run->dataset;
    const smx_input_range *ranges = state->model.input_ranges;
    const size_t input_count = state->model.inputs;
    const smx_screen screen = {.minima = SMX_ALLOCATE(&state->pool, double, input_count),
                               .maxima = SMX_ALLOCATE(&state->pool, double, input_count)};
    SMX_TRY(SMX_GROUP_POOL_STATUS(dataset->rows.group, &state->pool, error));
    for (size_t j = 0; ranges && j < input_count; j++) {
        screen.minima[j] = ranges[j].minimum;
        screen.maxima[j] = ranges[j].maximum;
    }
    const size_t labelled_count = MAX_ROW_COUNT * dataset->labelled_row_count / dataset->row_count;
    const smx_sampling sampling = {.stratum_row_counts = dataset->profile.stratum_row_counts,
                                   .lower_rank_row_counts = dataset->profile.lower_rank_row_counts,
                                   .screen = &screen,
                                   .labelled_count = labelled_count,
                                   .unlabelled_count = MAX_ROW_COUNT - labelled_count,
                                   .seed = state->run->context->config->options.seed};
    return smx_subset_draw(&state->pool, dataset->inputs.rows, &sampling, &state->raw, error);
}

/* A projection fits its own rows too. As in regression, leaving a row out divides its residual by
 * 1 − its leverage. `z` is the last row that `encoder` encoded. */
static double estimate_residual_change(const smx_encoder *encoder, const double *z,
                                       size_t row_count)
{
    const smx_projection *projection = &encoder->encoding->projection;
    double distance = 1;
    for (size_t c = 0; c < projection->components; c++)
        distance += z[c] * z[c] / projection->variances[c];
    const double factor = 1 / (1 - fmin(distance / (double)row_count, MAX_LEVERAGE));
    const double squared_residual =
        smx_dot(encoder->columns, encoder->columns, projection->columns) -
        smx_dot(z, z, projection->components);
    return -0.5 * (factor * factor - 1) * squared_residual / projection->residual;
}

/* Masks codes and outlier cells, whose penalty is not part of an ordinary row's log density. */
static smx_status encode_rows(held_out_rows *state, smx_error *error)
{
    const smx_dataset *dataset = state->run->dataset;
    const smx_model *model = &state->model;
    smx_batch batch = state->raw.rows.local;
    for (size_t i = 0; i < batch.count * model->inputs; i++)
        if (smx_input_is_missing(model, i % model->inputs, batch.x[i]))
            ((double *)batch.x)[i] = NAN;
    if (model->encoding) {
        batch.stride = smx_encoded_width(model->encoding);
        batch.x = SMX_ALLOCATE(&state->pool, double, batch.count *batch.stride);
        smx_encoder encoder;
        smx_encoder_create(&state->pool, model->encoding, &encoder);
        SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
        for (size_t i = 0; i < batch.count; i++) {
            double *z = (double *)batch.x + i * batch.stride;
            smx_encoder_run(&encoder, state->raw.rows.local.x + i * model->inputs, model->inputs, 1,
                            z, batch.stride, nullptr);
            if (encoder.columns && !state->run->engine->config.past_moments && !isnan(z[0]))
                state->changes[i] = estimate_residual_change(&encoder, z, dataset->row_count);
        }
    }
    state->fitted = dataset->rows;
    state->fitted.local = batch;
    state->fitted.floats = nullptr;
    state->fitted.source = nullptr;
    state->fitted.group = nullptr;
    return SMX_OK;
}

/* Copies a fold's rows. Replicates of one specimen share a fold. */
static smx_status gather_fold(smx_pool *pool, const held_out_rows *state, size_t fold,
                              size_t *indices, smx_rows *rows, smx_error *error)
{
    const size_t row_count = state->fitted.local.count, width = state->fitted.feature_count;
    const uint64_t *groups = state->raw.rows.row_groups;
    size_t count = 0;
    for (size_t i = 0; i < row_count; i++)
        if ((groups ? groups[i] : i) % FOLD_COUNT == fold)
            indices[count++] = i;
    double *x = SMX_ALLOCATE(pool, double, count *width);
    double *weights = SMX_ALLOCATE(pool, double, count);
    int *labels = SMX_ALLOCATE(pool, int, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < count; i++) {
        smx_batch row;
        SMX_TRY(smx_rows_fetch(&state->fitted, indices[i], 1,
                               &(smx_batch_buffer){.x = x + i * width}, &row, error));
        memmove(x + i * width, row.x, width * sizeof *x);
        labels[i] = smx_get_label(&row, 0);
        weights[i] = smx_get_weight(&row, 0);
    }
    *rows = (smx_rows){.local = {count, x, width, labels, weights, nullptr},
                       .mask = state->fitted.mask,
                       .feature_count = width,
                       .has_missing = state->fitted.has_missing};
    return SMX_OK;
}

static smx_status hold_out_fold(smx_pool *pool, const held_out_rows *state, size_t fold,
                                smx_engine **engine, smx_error *error)
{
    const smx_engine *final = state->run->engine;
    size_t *indices = SMX_ALLOCATE(pool, size_t, state->fitted.local.count);
    double *before = SMX_ALLOCATE(pool, double, state->fitted.local.count);
    double *after = SMX_ALLOCATE(pool, double, state->fitted.local.count);
    smx_statistics *remainder = smx_statistics_create(pool, final->model);
    smx_rows *rows = SMX_ALLOCATE(pool, smx_rows, 1);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(gather_fold(pool, state, fold, indices, rows, error));
    if (rows->local.count == 0)
        return SMX_OK;
    smx_em_config config = final->config;
    config.past_moments = nullptr;
    config.single = config.accelerate = config.solves_mstep_exactly = false;
    SMX_TRY(smx_engine_start(rows, final->model, &config, engine, error));

    smx_statistics *moments = (*engine)->moments;
    smx_scale(moments->counts, moments->counts, -SUBTRACTED_FRACTION, moments->components);
    moments->noise_count *= -SUBTRACTED_FRACTION;
    smx_statistics_add(remainder, final->moments, (*engine)->scratch);
    smx_statistics_add(remainder, moments, (*engine)->scratch);
    (*engine)->moments = remainder;
    (*engine)->prior.past_counts = final->prior.past_counts;
    smx_engine_update_prior(*engine);
    SMX_TRY(smx_engine_maximise(*engine, error));

    SMX_TRY(smx_predict_rows(final->model, rows, 0, &(smx_predictions){.log_densities = before},
                             error));
    SMX_TRY(smx_predict_rows((*engine)->model, rows, 0, &(smx_predictions){.log_densities = after},
                             error));
    for (size_t i = 0; i < rows->local.count; i++)
        state->changes[indices[i]] += after[i] - before[i];
    return SMX_OK;
}

/* Puts each log density on the scale of complete rows. An empty row gets the mean. */
static smx_status standardise_patterns(held_out_rows *state, const smx_model *model,
                                       smx_error *error)
{
    const smx_batch *raw = &state->raw.rows.local;
    bool *is_missing = SMX_ALLOCATE(&state->pool, bool, model->inputs);
    smx_predictor_free(state->predictor);
    SMX_TRY(smx_predictor_create(model, nullptr, true, 1, &state->predictor, error));
    smx_reference_draws reference;
    SMX_TRY(smx_reference_draws_create(&state->pool, model, state->predictor, &reference, error));
    smx_density_map map = {.scale = 1};
    for (size_t i = 0; i < raw->count; i++) {
        bool is_new_pattern = false;
        for (size_t j = 0; j < model->inputs; j++) {
            is_new_pattern |= is_missing[j] != (isnan(raw->x[i * raw->stride + j]) != 0);
            is_missing[j] = isnan(raw->x[i * raw->stride + j]);
        }
        if (is_new_pattern)
            SMX_TRY(smx_compute_density_map(&reference, is_missing, &map, error));
        state->log_densities[i] = map.scale > 0 ? (state->log_densities[i] - map.offset) / map.scale
                                                : reference.mean_log_density;
    }
    return SMX_OK;
}

/* A new row falls below the r-th of n with probability r / (n + 1). Below the first, the tail is
 * taken as exponential, with the mean excess of the lowest √n rows as its scale. */
static void set_quantiles(double *values, size_t count, smx_model *model)
{
    gsl_sort(values, 1, count);
    const size_t tail_count = (size_t)sqrt((double)count);
    const double tail_scale = values[tail_count] - smx_sum(values, tail_count) / (double)tail_count;
    for (size_t q = 0; q < SMX_DENSITY_QUANTILE_COUNT; q++) {
        const double rank = (double)(count + 1) / (1 + exp(-SMX_FIRST_QUANTILE_LOGIT - (double)q));
        const size_t below = (size_t)rank;
        model->density_quantiles[q] =
            below == 0
                ? values[0] + tail_scale * log(rank)
                : values[below - 1] + (rank - (double)below) * (values[below] - values[below - 1]);
    }
    model->has_density_quantiles = isfinite(model->density_quantiles[0]);
}

static smx_status measure_rows(held_out_rows *state, smx_model *model, smx_error *error)
{
    const smx_batch *raw = &state->raw.rows.local;
    const gsl_matrix x = {raw->count, model->inputs, raw->stride, .data = (double *)raw->x};
    state->log_densities = SMX_ALLOCATE(&state->pool, double, raw->count);
    state->changes = SMX_ALLOCATE(&state->pool, double, raw->count);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(encode_rows(state, error));
    const bool has_missing = isnan(smx_sum(raw->x, raw->count * model->inputs));
    SMX_TRY(smx_predictor_create(&state->model, nullptr, true, 1, &state->predictor, error));
    SMX_TRY(smx_predict(state->predictor, &x,
                        &(smx_predictions){.log_densities = state->log_densities}, error));
    for (size_t fold = 0; fold < FOLD_COUNT; fold++) {
        smx_pool pool = {};
        smx_engine *engine = nullptr;
        const smx_status status = hold_out_fold(&pool, state, fold, &engine, error);
        smx_engine_free(engine);
        smx_pool_free(&pool);
        if (status == SMX_NO_MEMORY) /* a fold that cannot be refitted keeps its log densities */
            return status;
    }
    smx_add_scaled(state->log_densities, state->changes, 1, raw->count);
    smx_model mixture = *model;
    mixture.classifier.members = 0;
    if (has_missing)
        SMX_TRY(standardise_patterns(state, &mixture, error));
    set_quantiles(state->log_densities, raw->count, model);
    return SMX_OK;
}

smx_status smx_estimate_density_quantiles(const smx_final_run *run, smx_model *model,
                                          smx_error *error)
{
    if (run->context->config->options.plain || model->terms || model->logit.term_count > 0 ||
        run->dataset->row_count < MIN_ROW_COUNT)
        return SMX_OK;
    held_out_rows state = {.run = run, .model = *model};
    state.model.classifier.members = 0;
    state.model.encoding = run->dataset->inputs.table_encoding;
    smx_status status = draw_rows(&state, error);
    if (status == SMX_OK)
        status = smx_allreduce_status(run->dataset->rows.group, measure_rows(&state, model, error),
                                      error);
    smx_predictor_free(state.predictor);
    smx_pool_free(&state.pool);
    return status;
}
