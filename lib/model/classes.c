#include "base/label.h"
#include "base/result.h"

#include <float.h>
#include <math.h>
#include <semimix/classes.h>
#include <stdio.h>
#include <string.h>

constexpr int UNMATCHED = -1;

bool smx_model_has_clusters(const smx_model *model)
{
    return model->fit.rows && !model->fit.labelled_rows && strcmp(model->class_names[0], "1") == 0;
}

size_t smx_class_components(const smx_model *model, size_t class_index)
{
    size_t count = 0;
    for (size_t k = 0; k < model->components; k++)
        count += model->component_class[k] == class_index;
    return count;
}

double smx_class_share(const smx_model *model, size_t class_index)
{
    if (model->noise_weight > 0 && class_index == model->classes - 1)
        return model->noise_weight;
    double prior = 0;
    for (size_t k = 0; k < model->components; k++)
        if (model->component_class[k] == class_index)
            prior += model->weights[k];
    return prior;
}

smx_status smx_model_set_shares(smx_model *model, const double *shares, smx_error *error)
{
    SMX_REQUIRE(error, model && shares);
    double total = 0;
    for (size_t c = 0; c < model->classes; c++) {
        if (!(shares[c] >= 0))
            return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                            "the prior (share) of class %zu is %g; expected 0 or more", c + 1,
                            shares[c]);
        total += shares[c];
    }
    if (!(total > 0 && total < INFINITY))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "the class priors (shares) sum to %g; expected a positive finite sum",
                        total);

    model->classifier.set_risk.count = model->classifier.selective_risk.count = 0;
    for (size_t c = 0; model->classifier.members > 0 && c < model->classes; c++)
        model->classifier.shares[c] = shares[c] / total;
    if (model->noise_weight > 0) /* a weight of 0 would remove the noise class */
        model->noise_weight = fmax(shares[model->classes - 1] / total, DBL_MIN);
    for (size_t c = 0; c < model->classes; c++) {
        const double previous_prior = smx_class_share(model, c);
        const double count = (double)smx_class_components(model, c);
        for (size_t k = 0; k < model->components; k++)
            if (model->component_class[k] == c)
                model->weights[k] =
                    shares[c] / total *
                    (previous_prior > 0 ? model->weights[k] / previous_prior : 1 / count);
    }
    return SMX_OK;
}

/* Matches each unmatched class of `data` to the unique unmatched model class with the same key. */
static void match_by_key(const smx_model *model, const smx_data *data, bool is_normalised,
                         bool *is_matched, int *of_label, smx_pool *scratch)
{
    const char **keys = SMX_ALLOCATE(scratch, const char *, model->classes);
    for (size_t c = 0; keys && c < model->classes; c++)
        keys[c] = smx_make_label_key(scratch, smx_span_of(model->class_names[c]), is_normalised);
    for (size_t label = 0; keys && label < data->classes; label++) {
        if (of_label[label] != UNMATCHED)
            continue;
        const char *const key =
            smx_make_label_key(scratch, smx_span_of(data->class_names[label]), is_normalised);
        size_t match_count = 0, match_index = 0;
        for (size_t c = 0; c < model->classes; c++)
            if (strcmp(key, keys[c]) == 0 && (is_normalised || (!is_matched[c] && !match_count))) {
                match_count++;
                match_index = c;
            }
        if (match_count == 1 && !is_matched[match_index]) {
            is_matched[match_index] = true;
            of_label[label] = (int)match_index;
        }
    }
}

static smx_status match_by_name(const smx_model *model, const smx_data *data, bool exact,
                                int *of_label, smx_error *error)
{
    smx_pool scratch = {};
    bool *is_matched = SMX_ALLOCATE(&scratch, bool, model->classes);
    for (int is_normalised = 0; is_matched && is_normalised <= !exact; is_normalised++)
        match_by_key(model, data, is_normalised, is_matched, of_label, &scratch);
    const smx_status status = SMX_POOL_STATUS(&scratch, error);
    smx_pool_free(&scratch);
    return status;
}

static smx_status build_class_map(const smx_model *model, const smx_data *data, bool exact,
                                  smx_class_map *map, smx_error *error)
{
    smx_pool *pool = smx_result_pool(map);
    map->names = SMX_ALLOCATE(pool, const char *, model->classes + data->classes);
    map->of_label = SMX_ALLOCATE(pool, int, data->classes);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t label = 0; label < data->classes; label++)
        map->of_label[label] =
            !data->class_names && label < model->classes ? (int)label : UNMATCHED;
    if (data->class_names)
        SMX_TRY(match_by_name(model, data, exact, map->of_label, error));

    for (; map->count < model->classes; map->count++)
        map->names[map->count] = smx_pool_copy_text(pool, model->class_names[map->count]);
    for (size_t label = 0; label < data->classes; label++) {
        if (map->of_label[label] != UNMATCHED) {
            map->matched++;
            continue;
        }
        char number[24];
        snprintf(number, sizeof number, "%zu", label);
        map->of_label[label] = (int)map->count;
        map->names[map->count++] =
            smx_pool_copy_text(pool, data->class_names ? data->class_names[label] : number);
    }
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_match_classes(const smx_model *model, const smx_data *data, bool exact,
                             smx_class_map **map, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, map);
    SMX_REQUIRE(error, model && data);
    *map = smx_result_alloc(sizeof **map, error);
    const smx_status status =
        *map ? build_class_map(model, data, exact, *map, error) : SMX_NO_MEMORY;
    if (status != SMX_OK) {
        smx_class_map_free(*map);
        *map = nullptr;
    }
    return status;
}

void smx_class_map_free(smx_class_map *map)
{
    smx_result_free(map);
}
