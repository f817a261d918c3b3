/* Writes a model as JSON with one matrix row per line. Jansson only quotes the names: it would
 * write numbers more slowly, with more digits, and one per line. */
#include "io/model/format.h"
#include "io/model/inputs.h"
#include "io/model/logit.h"
#include "io/model/terms.h"

#include <math.h>
#include <semimix/output.h>
#include <stdlib.h>
#include <string.h>

/* The model's names, as Jansson arrays. */
typedef struct json_names {
    json_t *features;
    json_t *classes;
    json_t *inputs;
    json_t *levels; /* or the words of a model of text */
} json_names;

/* NOLINTBEGIN(bugprone-suspicious-memory-comparison): a round trip must preserve every bit */
static bool is_exactly_symmetric(const double *matrix, size_t d)
{
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < i; j++)
            if (memcmp(&matrix[i * d + j], &matrix[j * d + i], sizeof *matrix) != 0)
                return false;
    return true;
}

static void write_covariance(FILE *out, const smx_model *model, size_t k, bool is_compact)
{
    const size_t d = model->features;
    const bool diagonal = smx_family_is_diagonal(model->family) || d == 0;
    const size_t size = diagonal ? d : d * d;
    const double *covariance = model->covariances + k * size;
    if (is_compact && k > 0 &&
        memcmp(covariance, covariance - size, size * sizeof *covariance) == 0)
        return;
    fputs(",\n      \"covariance\": ", out);
    if (diagonal) {
        smx_json_write_numbers(out, covariance, d, 1);
        return;
    }
    const bool triangle = is_compact && is_exactly_symmetric(covariance, d);
    for (size_t row = 0; row < d; row++) {
        fputs(row ? ",\n        " : "[\n        ", out);
        smx_json_write_numbers(out, covariance + row * d, triangle ? row + 1 : d, 1);
    }
    fputs("\n      ]", out);
}
/* NOLINTEND(bugprone-suspicious-memory-comparison) */

static void write_component(FILE *out, const smx_model *model, const json_t *classes, size_t k,
                            bool is_compact)
{
    const size_t d = model->features;
    fputs("    {\n      \"class\": ", out);
    smx_json_write(out, json_array_get(classes, model->component_class[k]));
    fputs(",\n      \"weight\": ", out);
    smx_json_write_number(out, model->weights[k]);
    fputs(",\n      \"mean\": ", out);
    smx_json_write_numbers(out, model->means + k * d, d, 1);
    write_covariance(out, model, k, is_compact);
    const size_t levels = model->multinomials.levels;
    if (levels > 0) {
        fputs(",\n      \"shares\": ", out);
        smx_json_write_numbers(out, model->multinomials.shares + k * levels, levels, 1);
    }
    fputs("\n    }", out);
}

/* The primary mixture is written in full, for other programs to read. `is_compact` omits upper
 * triangles and repeated covariances. */
static void write_components(FILE *out, const smx_model *mixture, const json_t *classes,
                             bool is_compact)
{
    for (size_t k = 0; k < mixture->components; k++) {
        fputs(k ? ",\n" : ",\n  \"components\": [\n", out);
        write_component(out, mixture, classes, k, is_compact);
    }
    fputs("\n  ]", out);
}

static void write_risk_curve(FILE *out, const char *key, const smx_risk_curve *curve)
{
    if (curve->count == 0)
        return;
    fprintf(out, ",\n  \"%s\": {\"thresholds\": ", key);
    smx_json_write_numbers(out, curve->thresholds, curve->count, 1);
    fputs(",\n    \"risks\": ", out);
    smx_json_write_numbers(out, curve->risks, curve->count, 1);
    fputc('}', out);
}

static void write_classifier(FILE *out, const smx_model *model, const json_t *classes)
{
    const smx_classifier *classifier = &model->classifier;
    fputs(",\n  \"classifier\": {\"shares\": ", out);
    smx_json_write_numbers(out, classifier->shares, model->classes, 1);
    if (classifier->contamination > 0) {
        fputs(", \"contamination\": ", out);
        smx_json_write_number(out, classifier->contamination);
    }
    if (classifier->has_support) {
        fputs(", \"min_log_density\": ", out);
        smx_json_write_number(out, classifier->min_log_density);
    }
    for (size_t m = 0; m < classifier->members; m++) {
        fputs(m ? "}, {\n  \"exponent\": " : ", \"members\": [{\n  \"exponent\": ", out);
        smx_json_write_number(out, classifier->exponents[m]);
        if (classifier->mixtures[m]) {
            fprintf(out, ",\n  \"covariance\": \"%s\"",
                    smx_family_code(classifier->mixtures[m]->family));
            write_components(out, classifier->mixtures[m], classes, true);
        }
    }
    fputs("}]", out);
    write_risk_curve(out, "set_risk", &classifier->set_risk);
    write_risk_curve(out, "selective_risk", &classifier->selective_risk);
    fputc('}', out);
}

static void write_fit(FILE *out, const smx_fit_record *fit)
{
    for (const smx_fit_key *key = smx_fit_keys; key->name; key++) {
        const void *field = (const char *)fit + key->offset;
        if (field == &fit->evidence && fit->evidence == 0) /* 0 means unknown */
            continue;
        fprintf(out, "%s\n    \"%s\": ", key == smx_fit_keys ? ",\n  \"fit\": {" : ",", key->name);
        if (key->type == SMX_KEY_COUNT)
            fprintf(out, "%zu", *(const size_t *)field);
        else if (key->type == SMX_KEY_FLAG)
            fputs(*(const bool *)field ? "true" : "false", out);
        else if (isfinite(*(const double *)field))
            smx_json_write_number(out, *(const double *)field);
        else
            fputs(*(const double *)field > 0 ? "\"" SMX_MODEL_INFINITY "\"" : "null", out);
    }
    if (fit->error_interval[1] > 0) {
        fputs(",\n    \"error\": ", out);
        smx_json_write_number(out, fit->error);
        fputs(",\n    \"error_interval\": ", out);
        smx_json_write_numbers(out, fit->error_interval, 2, 1);
    }
    fputs("\n  }", out);
}

static bool is_scaled(const smx_model *model)
{
    for (size_t j = 0; j < model->features; j++)
        if (model->scales[j] != 1)
            return true;
    return false;
}

static void write_model(FILE *out, const smx_model *model, const json_names *lists)
{
    flockfile(out);
    fprintf(out, "{\n  \"format\": \"%s\",\n  \"version\": %d", SMX_MODEL_FORMAT,
            SMX_MODEL_VERSION);
    if (model->terms)
        smx_terms_write(out, model->terms, json_array_get(lists->inputs, 0),
                        json_array_get(lists->levels, 0));
    else
        smx_inputs_write(out, model, lists->inputs, lists->levels);
    fputs(",\n  \"features\": ", out);
    smx_json_write(out, lists->features);
    fputs(",\n  \"classes\": ", out);
    smx_json_write(out, lists->classes);
    fprintf(out, ",\n  \"covariance\": \"%s\"", smx_family_code(model->family));
    if (is_scaled(model)) {
        fputs(",\n  \"scales\": ", out);
        smx_json_write_numbers(out, model->scales, model->features, 1);
    }
    write_components(out, model, lists->classes, false);
    if (model->noise_weight > 0) {
        fputs(",\n  \"noise\": {\n    \"weight\": ", out);
        smx_json_write_number(out, model->noise_weight);
        fputs(",\n    \"lower\": ", out);
        smx_json_write_numbers(out, model->noise_lower, model->features, 1);
        fputs(",\n    \"upper\": ", out);
        smx_json_write_numbers(out, model->noise_upper, model->features, 1);
        fputs("\n  }", out);
    }
    if (model->classifier.members > 0)
        write_classifier(out, model, lists->classes);
    smx_logit_write(out, model);
    if (model->has_density_quantiles) {
        fputs(",\n  \"density_quantiles\": ", out);
        smx_json_write_numbers(out, model->density_quantiles, SMX_DENSITY_QUANTILE_COUNT, 1);
    }
    if (model->total_weight > 0) {
        fputs(",\n  \"total_weight\": ", out);
        smx_json_write_number(out, model->total_weight);
    }
    if (model->fit.rows > 0)
        write_fit(out, &model->fit);
    fputs("\n}\n", out);
    funlockfile(out);
}

static smx_status prepare_names(const smx_model *model, json_names *lists, smx_error *error)
{
    *lists = (json_names){json_array(), json_array(), json_array(), json_array()};
    if (!lists->features || !lists->classes || !lists->inputs || !lists->levels)
        return SMX_OUT_OF_MEMORY(error, sizeof(json_t));
    SMX_TRY(smx_check_model_size(model->features, model->classes, model->components, model->family,
                                 error));
    SMX_TRY(smx_model_check(model, error));
    SMX_TRY(smx_list_names(lists->features, (const char *const *)model->feature_names,
                           model->features, "features", error));
    SMX_TRY(smx_list_names(lists->classes, (const char *const *)model->class_names, model->classes,
                           "classes", error));
    SMX_TRY(smx_inputs_list_names(model, lists->inputs, lists->levels, error));
    if (!model->terms || !model->terms->words)
        return SMX_OK;
    return smx_list_names(json_array_get(lists->levels, 0), model->terms->words,
                          model->terms->count, "terms.words", error);
}

static void release_names(const json_names *lists)
{
    json_decref(lists->features);
    json_decref(lists->classes);
    json_decref(lists->inputs);
    json_decref(lists->levels);
}

smx_status smx_model_save(const smx_model *model, const char *path, smx_error *error)
{
    SMX_REQUIRE(error, model && path);
    json_names lists;
    smx_output *output = nullptr;
    smx_status status = smx_prefix_model_path(path, prepare_names(model, &lists, error), error);
    if (status == SMX_OK)
        status = smx_output_open(path, &output, error);
    if (status == SMX_OK)
        write_model(smx_output_stream(output), model, &lists);
    release_names(&lists);
    return smx_output_close(output, status, error);
}

smx_status smx_model_to_bytes(const smx_model *model, char **bytes, size_t *size, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, bytes);
    SMX_REQUIRE(error, model && size);
    *size = 0;
    json_names lists;
    smx_status status = prepare_names(model, &lists, error);
    FILE *out = status == SMX_OK ? open_memstream(bytes, size) : nullptr;
    bool is_complete = false;
    if (out) {
        write_model(out, model, &lists);
        is_complete = !ferror(out);
        is_complete &= fclose(out) == 0 && *bytes;
    }
    if (status == SMX_OK && !is_complete) {
        status = SMX_OUT_OF_MEMORY(error, *size + BUFSIZ);
        free(*bytes);
        *bytes = nullptr;
        *size = 0;
    }
    release_names(&lists);
    return status;
}
