/* Reads a model from JSON. Array shapes are validated before the model is allocated, so the
 * allocation is bounded by the file's size, except for repeated covariances. An error names the
 * JSON path, such as components[2].mean. */
#include "io/model/format.h"
#include "io/model/inputs.h"
#include "io/model/logit.h"
#include "io/model/terms.h"
#include "model/classifier.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct document {
    smx_json json;
    int version;
    json_t *class_index;
    size_t feature_count, class_count;

    /* The mixture being read: the primary one, or an ensemble member. */
    const json_t *component_list;
    size_t component_count;
    smx_family family;
    bool is_compact; /* in a member, covariances may be omitted or be lower triangles */

    smx_pool pool;
    smx_saved_inputs inputs; /* `encoding` is NULL if the features are the inputs */
    size_t level_count;
    smx_terms terms; /* `count` is 0 unless the model is of documents */
    const char *input_name;
} document;

static json_t *get_root_value(const document *file, const char *key)
{
    return json_object_get(file->json.root, key);
}

static smx_status check_header(document *file, smx_error *error)
{
    const char *format = json_string_value(get_root_value(file, "format"));
    if (!format || strcmp(format, SMX_MODEL_FORMAT) != 0)
        return SMX_JSON_FAIL(error, get_root_value(file, "format"), "\"" SMX_MODEL_FORMAT "\"",
                             "not a model: format");
    const double version = json_number_value(get_root_value(file, "version"));
    if (version > SMX_MODEL_VERSION)
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "version %g of the format needs a newer semimix; this one reads up to version %d",
            version, SMX_MODEL_VERSION);
    if (version < 1 || version != floor(version))
        return SMX_FAIL(error, SMX_BAD_DATA, "version is %s; expected an integer from 1 to %d",
                        smx_json_describe(get_root_value(file, "version")).text, SMX_MODEL_VERSION);
    file->version = (int)version;
    return SMX_OK;
}

/* `path` and the following arguments are a printf format for the array's JSON path. */
#define CHECK_ARRAY(file, array, count, error, path, ...)                                          \
    (smx_json_get_numbers(&(file)->json, array, count)                                             \
         ? SMX_OK                                                                                  \
         : SMX_FAIL(error, SMX_BAD_DATA, path " is %s; expected %zu numbers", __VA_ARGS__,         \
                    smx_json_describe(array).text, count))

static const json_t *find_class(const document *file, const json_t *component)
{
    const char *name = json_string_value(json_object_get(component, "class"));
    return name ? json_object_get(file->class_index, name) : nullptr;
}

static bool is_triangle(const document *file, const json_t *covariance)
{
    return file->is_compact && smx_json_get_numbers(&file->json, json_array_get(covariance, 0), 1);
}

static smx_status check_component(const document *file, size_t k, smx_error *error)
{
    const size_t d = file->feature_count;
    const json_t *component = json_array_get(file->component_list, k);
    const json_t *weight = json_object_get(component, "weight");
    if (!find_class(file, component))
        return SMX_JSON_FAIL(error, json_object_get(component, "class"), "a name from classes",
                             "components[%zu].class", k);
    if (!json_is_number(weight))
        return SMX_JSON_FAIL(error, weight, "a number", "components[%zu].weight", k);
    SMX_TRY(
        CHECK_ARRAY(file, json_object_get(component, "mean"), d, error, "components[%zu].mean", k));
    if (file->level_count > 0)
        SMX_TRY(CHECK_ARRAY(file, json_object_get(component, "shares"), file->level_count, error,
                            "components[%zu].shares", k));

    const json_t *covariance = json_object_get(component, "covariance");
    if (file->is_compact && k > 0 && !covariance)
        return SMX_OK;
    if (smx_family_is_diagonal(file->family))
        return CHECK_ARRAY(file, covariance, d, error, "components[%zu].covariance", k);
    if (json_array_size(covariance) != d)
        return SMX_FAIL(error, SMX_BAD_DATA, "components[%zu].covariance is %s; expected %zu rows",
                        k, smx_json_describe(covariance).text, d);
    for (size_t row = 0; row < d; row++)
        SMX_TRY(CHECK_ARRAY(file, json_array_get(covariance, row),
                            is_triangle(file, covariance) ? row + 1 : d, error,
                            "components[%zu].covariance[%zu]", k, row));
    return SMX_OK;
}

static smx_status check_scales_and_noise(const document *file, smx_error *error)
{
    const size_t d = file->feature_count;
    const json_t *scales = get_root_value(file, "scales"), *noise = get_root_value(file, "noise");
    if (scales)
        SMX_TRY(CHECK_ARRAY(file, scales, d, error, "%s", "scales"));
    if (!noise)
        return SMX_OK;
    const json_t *weight = json_object_get(noise, "weight");
    if (!(json_number_value(weight) > 0))
        return SMX_JSON_FAIL(error, weight, "a positive number", "noise.weight");
    SMX_TRY(CHECK_ARRAY(file, json_object_get(noise, "lower"), d, error, "noise.%s", "lower"));
    return CHECK_ARRAY(file, json_object_get(noise, "upper"), d, error, "noise.%s", "upper");
}

static smx_status check_inputs(document *file, smx_error *error)
{
    const size_t features = json_array_size(get_root_value(file, "features"));
    if (file->version == 1)
        return SMX_OK;
    if (file->version > 2 && get_root_value(file, "terms")) {
        if (features > 0 || get_root_value(file, "noise"))
            return SMX_FAIL(error, SMX_BAD_DATA, "terms is set; expected no features and no noise");
        SMX_TRY(smx_terms_read(&file->pool, &file->json, &file->terms, &file->input_name, error));
        file->level_count = file->terms.count;
        return SMX_OK;
    }
    SMX_TRY(smx_inputs_read(&file->pool, &file->json, file->version, &file->inputs, error));
    const smx_encoding *encoding = file->inputs.encoding;
    if (encoding->features != features || smx_encoded_width(encoding) == 0)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "features has %zu names; expected %zu, the width of the encoded inputs",
                        features, encoding->features);
    file->level_count = encoding->levels;
    bool is_identity = smx_encoding_is_identity(encoding);
    for (size_t j = 0; is_identity && j < features; j++) {
        const char *name = json_string_value(json_array_get(get_root_value(file, "features"), j));
        is_identity = name && strcmp(name, file->inputs.names[j]) == 0;
    }
    if (is_identity)
        file->inputs.encoding = nullptr;
    return SMX_OK;
}

static smx_status check_mixture(document *file, const json_t *mixture, smx_error *error)
{
    const char *code = json_string_value(json_object_get(mixture, "covariance"));
    if (!code || !smx_family_find(code, &file->family))
        return SMX_JSON_FAIL(error, json_object_get(mixture, "covariance"),
                             "a family code such as \"VVV\"", "covariance");
    file->is_compact = mixture != file->json.root;
    file->component_list = json_object_get(mixture, "components");
    file->component_count = json_array_size(file->component_list);
    if (file->component_count == 0 ||
        file->component_count + !!get_root_value(file, "noise") < file->class_count)
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "components has %zu elements; expected at least one for each of %zu classes",
            file->component_count, file->class_count);
    SMX_TRY(smx_check_model_size(file->feature_count, file->class_count, file->component_count,
                                 file->family, error));
    for (size_t k = 0; k < file->component_count; k++)
        SMX_TRY(check_component(file, k, error));
    return SMX_OK;
}

static smx_status check_shapes(document *file, smx_error *error)
{
    SMX_TRY(check_header(file, error));
    SMX_TRY(check_inputs(file, error));
    if (file->level_count == 0 || json_array_size(get_root_value(file, "features")) > 0)
        SMX_TRY(smx_index_names(get_root_value(file, "features"), "features", nullptr, error));
    SMX_TRY(smx_index_names(get_root_value(file, "classes"), "classes", &file->class_index, error));
    file->feature_count = json_array_size(get_root_value(file, "features"));
    file->class_count = json_array_size(get_root_value(file, "classes"));
    SMX_TRY(check_mixture(file, file->json.root, error));
    return check_scales_and_noise(file, error);
}

/* Copies nothing if `list` is NULL. */
static void copy_numbers(const document *file, const json_t *list, double *target)
{
    const double *numbers = smx_json_get_numbers(&file->json, list, file->feature_count);
    if (numbers)
        memcpy(target, numbers, file->feature_count * sizeof(double));
}

static void copy_covariance(const document *file, const json_t *covariance, size_t k,
                            double *covariances)
{
    const size_t d = file->feature_count, size = smx_family_is_diagonal(file->family) ? d : d * d;
    double *const target = covariances + k * size;
    if (!covariance) {
        memcpy(target, target - size, size * sizeof *target);
    } else if (smx_family_is_diagonal(file->family)) {
        copy_numbers(file, covariance, target);
    } else if (is_triangle(file, covariance)) {
        for (size_t i = 0; i < d; i++) {
            const double *row =
                smx_json_get_numbers(&file->json, json_array_get(covariance, i), i + 1);
            for (size_t j = 0; j <= i; j++)
                target[i * d + j] = target[j * d + i] = row[j];
        }
    } else {
        for (size_t i = 0; i < d; i++)
            copy_numbers(file, json_array_get(covariance, i), target + i * d);
    }
}

static void copy_components(const document *file, smx_model *model)
{
    for (size_t k = 0; k < model->components; k++) {
        const json_t *component = json_array_get(file->component_list, k);
        model->component_class[k] = (size_t)json_integer_value(find_class(file, component));
        model->weights[k] = json_number_value(json_object_get(component, "weight"));
        copy_numbers(file, json_object_get(component, "mean"),
                     model->means + k * file->feature_count);
        const double *probabilities = smx_json_get_numbers(
            &file->json, json_object_get(component, "shares"), file->level_count);
        for (size_t l = 0; l < file->level_count; l++)
            smx_get_level_probabilities(model, k)[l] = probabilities[l];
        if (file->feature_count > 0)
            copy_covariance(file, json_object_get(component, "covariance"), k, model->covariances);
    }
}

static void copy_scales_and_noise(const document *file, smx_model *model)
{
    const json_t *noise = get_root_value(file, "noise");
    model->noise_weight = json_number_value(json_object_get(noise, "weight"));
    copy_numbers(file, json_object_get(noise, "lower"), model->noise_lower);
    copy_numbers(file, json_object_get(noise, "upper"), model->noise_upper);
    copy_numbers(file, get_root_value(file, "scales"), model->scales);
}

static smx_status copy_risk_curve(const document *file, const char *key, smx_risk_curve *curve,
                                  smx_error *error)
{
    const json_t *saved = json_object_get(get_root_value(file, "classifier"), key),
                 *list = json_object_get(saved, "thresholds");
    if (!saved || file->version < 3)
        return SMX_OK;
    curve->count = smx_json_get_length(list);
    const double *thresholds = smx_json_get_numbers(&file->json, list, curve->count),
                 *risks = smx_json_get_numbers(&file->json, json_object_get(saved, "risks"),
                                               curve->count);
    if (curve->count > SMX_MAX_RISK_POINTS || !thresholds || !risks)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "classifier.%s must have as many `thresholds` as `risks`, and at most %d",
                        key, SMX_MAX_RISK_POINTS);
    memcpy(curve->thresholds, thresholds, curve->count * sizeof *thresholds);
    memcpy(curve->risks, risks, curve->count * sizeof *risks);
    return SMX_OK;
}

/* Version 1 does not define "classifier", so the key is ignored there. */
static smx_status copy_classifier(document *file, smx_model *model, smx_error *error)
{
    const json_t *saved = get_root_value(file, "classifier"),
                 *members = json_object_get(saved, "members");
    if (!saved || file->version == 1)
        return SMX_OK;
    const json_t *support = file->version > 2 ? json_object_get(saved, "min_log_density") : nullptr;
    if (support && !json_is_number(support))
        return SMX_FAIL(error, SMX_BAD_DATA, "classifier.min_log_density is %s; expected a number",
                        smx_json_describe(support).text);
    const json_t *contamination =
        file->version > 2 ? json_object_get(saved, "contamination") : nullptr;
    smx_classifier classifier = {
        .contamination = contamination && !json_is_number(contamination)
                             ? NAN
                             : json_number_value(contamination),
        .has_support = support != nullptr,
        .min_log_density = json_number_value(support),
        .members = json_array_size(members),
        .shares = (double *)smx_json_get_numbers(&file->json, json_object_get(saved, "shares"),
                                                 file->class_count)};
    if (!classifier.shares || classifier.members == 0 || classifier.members > SMX_MOST_MEMBERS)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "classifier.shares is %s, and there are %zu members; expected %zu numbers "
                        "and 1 to %d members",
                        smx_json_describe(json_object_get(saved, "shares")).text,
                        classifier.members, file->class_count, SMX_MOST_MEMBERS);
    for (size_t m = 0; m < classifier.members; m++) {
        const json_t *member = json_array_get(members, m);
        classifier.exponents[m] = json_number_value(json_object_get(member, "exponent"));
        if (!json_object_get(member, "components"))
            continue;
        if (check_mixture(file, member, error) != SMX_OK)
            return SMX_FAIL(error, SMX_BAD_DATA, "classifier.members[%zu].%s", m,
                            error ? error->message : "");
        smx_model *mixture = smx_mixture_create_like(&file->pool, model, file->class_count,
                                                     file->component_count, file->family);
        SMX_TRY(SMX_POOL_STATUS(&file->pool, error));
        copy_components(file, mixture);
        classifier.mixtures[m] = mixture;
    }
    SMX_TRY(copy_risk_curve(file, "set_risk", &classifier.set_risk, error));
    SMX_TRY(copy_risk_curve(file, "selective_risk", &classifier.selective_risk, error));
    return smx_model_set_classifier(model, &classifier, error);
}

static smx_status copy_names(const document *file, smx_model *model, smx_error *error)
{
    const size_t d = file->feature_count, count = d + file->class_count;
    const char **names = (const char **)calloc(count, sizeof *names);
    if (!names)
        return SMX_OUT_OF_MEMORY(error, count * sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] =
            json_string_value(i < d ? json_array_get(get_root_value(file, "features"), i)
                                    : json_array_get(get_root_value(file, "classes"), i - d));
    const smx_status status = smx_model_set_names(model, names, names + d, error);
    free((void *)names);
    return status;
}

static bool copy_fit_value(const smx_fit_key *key, const json_t *value, void *field)
{
    const double number = json_number_value(value);
    const char *text = json_string_value(value);
    if (key->type == SMX_KEY_FLAG && json_is_boolean(value))
        *(bool *)field = json_is_true(value);
    else if (key->type == SMX_KEY_COUNT && json_is_number(value) && number >= 0 &&
             number < (double)SIZE_MAX && number == floor(number))
        *(size_t *)field = (size_t)number;
    else if (key->type == SMX_KEY_NUMBER && (json_is_number(value) || json_is_null(value)))
        *(double *)field = json_is_null(value) ? NAN : number;
    else if (key->type == SMX_KEY_NUMBER && text && strcmp(text, SMX_MODEL_INFINITY) == 0)
        *(double *)field = INFINITY;
    else
        return false;
    return true;
}

static smx_status copy_error(const document *file, const json_t *fit, smx_fit_record *record,
                             smx_error *error)
{
    const json_t *value = json_object_get(fit, "error"),
                 *list = json_object_get(fit, "error_interval");
    const double *bounds = smx_json_get_numbers(&file->json, list, 2);
    if (!value && !list)
        return SMX_OK;
    if (!json_is_number(value) || !bounds || !isfinite(bounds[0]) || !isfinite(bounds[1]))
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "fit.error is %s and fit.error_interval is %s; expected a number and an array of 2",
            smx_json_describe(value).text, smx_json_describe(list).text);
    record->error = json_number_value(value);
    memcpy(record->error_interval, bounds, sizeof record->error_interval);
    return SMX_OK;
}

static smx_status copy_fit(const document *file, smx_fit_record *record, smx_error *error)
{
    const json_t *fit = get_root_value(file, "fit");
    if (fit && !json_is_object(fit))
        return SMX_JSON_FAIL(error, fit, "an object", "fit");
    for (const smx_fit_key *key = smx_fit_keys; key->name; key++) {
        const json_t *value = json_object_get(fit, key->name);
        if (value && !copy_fit_value(key, value, (char *)record + key->offset))
            return SMX_FAIL(error, SMX_BAD_DATA, "fit.%s is %s; expected %s", key->name,
                            smx_json_describe(value).text,
                            key->type == SMX_KEY_COUNT    ? "a non-negative integer"
                            : key->type == SMX_KEY_NUMBER ? "a number"
                                                          : "true or false");
    }
    return copy_error(file, fit, record, error);
}

static smx_status copy_row_summaries(const document *file, smx_model *model, smx_error *error)
{
    const json_t *weight = get_root_value(file, "total_weight");
    const json_t *list = get_root_value(file, "density_quantiles");
    model->total_weight = json_number_value(weight);
    if (weight && !(model->total_weight > 0))
        return SMX_JSON_FAIL(error, weight, "a positive number", "total_weight");
    model->has_density_quantiles = list != nullptr;
    if (!list)
        return SMX_OK;
    const size_t count = SMX_DENSITY_QUANTILE_COUNT;
    SMX_TRY(CHECK_ARRAY(file, list, count, error, "%s", "density_quantiles"));
    memcpy(model->density_quantiles, smx_json_get_numbers(&file->json, list, count),
           sizeof model->density_quantiles);
    return SMX_OK;
}

static smx_status build_model(document *file, smx_model **model, smx_error *error)
{
    SMX_TRY(check_shapes(file, error));
    const smx_saved_inputs *inputs = &file->inputs;
    SMX_TRY(file->terms.count > 0
                ? smx_model_alloc_sparse(&file->terms, file->input_name, file->class_count,
                                         file->component_count, model, error)
            : inputs->encoding
                ? smx_model_alloc_encoded(inputs->encoding, inputs->names, inputs->levels,
                                          file->class_count, file->component_count, file->family,
                                          model, error)
                : smx_model_alloc(file->feature_count, file->class_count, file->component_count,
                                  file->family, model, error));
    copy_components(file, *model);
    copy_scales_and_noise(file, *model);
    SMX_TRY(copy_classifier(file, *model, error));
    SMX_TRY(smx_model_set_ranges(*model, inputs->ranges, error));
    SMX_TRY(smx_logit_read(&file->pool, &file->json, *model, error));
    SMX_TRY(copy_names(file, *model, error));
    SMX_TRY(copy_fit(file, &(*model)->fit, error));
    if (file->version > 2)
        SMX_TRY(copy_row_summaries(file, *model, error));
    return smx_model_check(*model, error);
}

/* Takes ownership of `stream`. If it is NULL, reports the errno of the failed open. */
static smx_status read_model(FILE *stream, smx_model **model, smx_error *error)
{
    if (!stream)
        return SMX_FAIL(error, SMX_IO_ERROR, "%s", strerror(errno));
    document file = {};
    smx_status status = smx_json_load(stream, &file.json, error);
    fclose(stream);
    if (status == SMX_OK)
        status = build_model(&file, model, error);
    if (status != SMX_OK) {
        smx_model_free(*model);
        *model = nullptr;
    }
    smx_pool_free(&file.pool);
    json_decref(file.class_index);
    smx_json_free(&file.json);
    return status;
}

smx_status smx_model_load(const char *path, smx_model **model, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, model);
    SMX_REQUIRE(error, path);
    FILE *stream = strcmp(path, "-") == 0 ? fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r")
                                          : fopen(path, "re");
    return smx_prefix_model_path(path, read_model(stream, model, error), error);
}

smx_status smx_model_from_bytes(const void *bytes, size_t size, smx_model **model, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, model);
    SMX_REQUIRE(error, bytes);
    return read_model(fmemopen((void *)bytes, size, "r"), model, error);
}
