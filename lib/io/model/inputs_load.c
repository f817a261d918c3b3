#include "base/arrays.h"
#include "io/model/format.h"
#include "io/model/inputs.h"

#include <math.h>
#include <semimix/output.h>
#include <string.h>

/* Allows for numbers that were written with few digits. */
constexpr double TOLERANCE = 1e-5;

static bool is_positive(double value)
{
    return value > 0 && isnormal(value);
}

/* Returns object[key], or NaN unless it is a number. */
static double get_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static smx_status read_levels(smx_pool *pool, const json_t *list, size_t j, smx_levels *levels,
                              smx_error *error)
{
    char key[48];
    snprintf(key, sizeof key, "inputs[%zu].levels", j);
    SMX_TRY(smx_index_names(list, key, nullptr, error));
    const char **names = SMX_ALLOCATE(pool, const char *, json_array_size(list));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    *levels = (smx_levels){json_array_size(list), names};
    for (size_t l = 0; l < levels->count; l++)
        names[l] = json_string_value(json_array_get(list, l));
    return SMX_OK;
}

static smx_status read_names(smx_pool *pool, const json_t *inputs, const smx_saved_inputs *saved,
                             smx_error *error)
{
    for (size_t j = 0; j < json_array_size(inputs); j++) {
        const json_t *input = json_array_get(inputs, j), *list = json_object_get(input, "levels");
        saved->names[j] = json_string_value(json_object_get(input, "name"));
        if (!saved->names[j])
            return SMX_JSON_FAIL(error, json_object_get(input, "name"), "a string",
                                 "inputs[%zu].name", j);
        if (!!list + !!json_object_get(input, "asinh") + !!json_object_get(input, "flag") > 1)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "inputs[%zu] ('%s') has several of the keys levels, asinh and flag; "
                            "expected at most one",
                            j, SMX_PRINTABLE(saved->names[j]));
        if (list)
            SMX_TRY(read_levels(pool, list, j, &saved->levels[j], error));
    }
    json_t *list = json_array();
    const smx_status status =
        smx_list_names(list, saved->names, json_array_size(inputs), "inputs", error);
    json_decref(list);
    return status;
}

static smx_status read_category(const smx_json *json, const json_t *object, size_t j,
                                smx_input *input, smx_error *error)
{
    const double *groups =
        smx_json_get_numbers(json, json_object_get(object, "groups"), input->levels);
    const double *fractions =
        smx_json_get_numbers(json, json_object_get(object, "shares"), input->levels);
    double totals[SMX_MAX_GROUPS] = {};
    size_t group_count = 0;
    if (!groups || !fractions)
        return SMX_FAIL(
            error, SMX_BAD_DATA, "inputs[%zu].%s is %s; expected %zu numbers, one per level", j,
            groups ? "shares" : "groups",
            smx_json_describe(json_object_get(object, groups ? "shares" : "groups")).text,
            input->levels);
    for (size_t l = 0; l < input->levels; l++) {
        if (groups[l] == -1)
            continue;
        if (!smx_is_code(groups[l], SMX_MAX_GROUPS) || !is_positive(fractions[l]))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "inputs[%zu].groups[%zu] is %g and its share is %g; expected -1, or an "
                            "integer from 0 to %zu with a positive share",
                            j, l, groups[l], fractions[l], SMX_MAX_GROUPS - 1);
        input->groups[l] = (size_t)groups[l];
        input->level_fractions[l] = fractions[l];
        totals[input->groups[l]] += fractions[l];
        group_count = smx_max(group_count, input->groups[l] + 1);
    }
    for (size_t g = 0; g < group_count; g++)
        if (fabs(totals[g] - 1) > TOLERANCE)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "inputs[%zu].shares sum to %g in group %zu; expected 1", j, totals[g],
                            g);
    return SMX_OK;
}

/* Also counts the flags of each exclusive set in its first flag's `group_count`. */
static smx_status read_flag(const json_t *flag, size_t j, smx_encoding *encoding, smx_error *error)
{
    smx_input *input = &encoding->inputs[j];
    const double first_index = get_number(flag, "leader");
    input->kind = SMX_INPUT_FLAG;
    input->off = get_number(flag, "off");
    input->on = get_number(flag, "on");
    input->first_flag = smx_is_code(first_index, j + 1) ? (size_t)first_index : j;
    smx_input *first = &encoding->inputs[input->first_flag];
    if (!encoding->multinomial || !is_positive(input->on - input->off) ||
        (double)input->first_flag != first_index || first->kind != SMX_INPUT_FLAG ||
        first->first_flag != input->first_flag || ++first->group_count >= SMX_MAX_GROUPS)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "inputs[%zu].flag has off %g, on %g and leader %g; expected off below on, "
                        "the index of the first of up to %zu flags, and a multinomial model",
                        j, input->off, input->on, first_index, SMX_MAX_GROUPS - 1);
    return SMX_OK;
}

static smx_status read_input(const smx_json *json, const json_t *object, size_t j,
                             smx_encoding *encoding, smx_error *error)
{
    smx_input *input = &encoding->inputs[j];
    const json_t *transform = json_object_get(object, "asinh"),
                 *flag = json_object_get(object, "flag");
    if (input->kind == SMX_INPUT_CATEGORY)
        return read_category(json, object, j, input, error);
    if (flag)
        return read_flag(flag, j, encoding, error);
    if (!transform)
        return SMX_OK;
    *input = (smx_input){.kind = SMX_INPUT_SKEWED,
                         .origin = get_number(transform, "origin"),
                         .scale = get_number(transform, "scale")};
    if (!isfinite(input->origin) || !is_positive(input->scale))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "inputs[%zu].asinh has origin %g and scale %g; expected a finite origin "
                        "and a positive scale",
                        j, input->origin, input->scale);
    return SMX_OK;
}

static smx_status read_boolean(const json_t *input, size_t j, const char *key, bool *result,
                               smx_error *error)
{
    const json_t *value = json_object_get(input, key);
    if (value && !json_is_boolean(value))
        return SMX_JSON_FAIL(error, value, "true or false", "inputs[%zu].%s", j, key);
    *result = json_is_true(value);
    return SMX_OK;
}

static smx_status read_layout_keys(const json_t *object, size_t j, const smx_encoding *encoding,
                                   smx_error *error)
{
    smx_input *input = &encoding->inputs[j];
    SMX_TRY(read_boolean(object, j, "bypasses_projection", &input->bypasses_projection, error));
    SMX_TRY(read_boolean(object, j, "missing_indicator", &input->has_missing_indicator, error));
    if (input->has_missing_indicator && encoding->multinomial)
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "inputs[%zu].missing_indicator is true; expected false in a multinomial model", j);
    return SMX_OK;
}

static smx_status read_projection_array(const smx_json *json, const json_t *projection,
                                        const char *key, size_t count, bool must_be_positive,
                                        double *target, smx_error *error)
{
    const json_t *array = json_object_get(projection, key);
    const double *numbers = smx_json_get_numbers(json, array, count);
    if (!numbers)
        return SMX_FAIL(error, SMX_BAD_DATA, "projection.%s is %s; expected %zu numbers", key,
                        smx_json_describe(array).text, count);
    for (size_t i = 0; i < count; i++) {
        if (must_be_positive ? !is_positive(numbers[i]) : !isfinite(numbers[i]))
            return SMX_FAIL(error, SMX_BAD_DATA, "projection.%s[%zu] is %g; expected a %s number",
                            key, i, numbers[i], must_be_positive ? "positive" : "finite");
        target[i] = numbers[i];
    }
    return SMX_OK;
}

/* Format 2 has no "bypasses_projection": there, axes with one entry per numeric column mean that
 * all categories bypass the projection. */
static smx_status read_projection(smx_pool *pool, const smx_json *json, const json_t *object,
                                  smx_encoding *encoding, smx_error *error)
{
    const json_t *axes = json_object_get(object, "axes");
    const size_t r = json_array_size(axes);
    const size_t length = smx_json_get_length(json_array_get(axes, 0));
    if (length == encoding->numbers && length < encoding->projectable_count) {
        for (size_t j = 0; j < encoding->input_count; j++)
            encoding->inputs[j].bypasses_projection |= !smx_is_numeric(&encoding->inputs[j]);
        smx_encoding_lay_out(encoding);
    }
    const size_t d = encoding->projectable_count;
    if (r == 0 || r > d)
        return SMX_FAIL(error, SMX_BAD_DATA, "projection.axes has %zu axes; expected 1 to %zu", r,
                        d);
    for (size_t c = 0; c < r; c++) {
        const double *axis = smx_json_get_numbers(json, json_array_get(axes, c), d);
        if (!axis || !(fabs(smx_dot(axis, axis, d) - 1) <= TOLERANCE))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "projection.axes[%zu] is %s, with squared norm %g; expected a unit "
                            "vector of length %zu",
                            c, smx_json_describe(json_array_get(axes, c)).text,
                            axis ? smx_dot(axis, axis, d) : NAN, d);
    }
    smx_projection *projection = &encoding->projection;
    smx_projection_create(pool, d, r, projection);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t c = 0; c < r; c++) {
        const double *axis = smx_json_get_numbers(json, json_array_get(axes, c), d);
        for (size_t j = 0; j < d; j++)
            projection->axes[j * smx_padded(r) + c] = axis[j];
    }
    projection->residual = get_number(object, "residual");
    SMX_TRY(read_projection_array(json, object, "centres", d, false, projection->centres, error));
    SMX_TRY(read_projection_array(json, object, "scales", d, true, projection->scales, error));
    SMX_TRY(
        read_projection_array(json, object, "variances", r, true, projection->variances, error));
    if (!is_positive(projection->residual))
        return SMX_JSON_FAIL(error, json_object_get(object, "residual"), "a positive number",
                             "projection.residual");
    smx_encoding_lay_out(encoding);
    return SMX_OK;
}

static smx_status read_range(const smx_json *json, const json_t *input, size_t j,
                             smx_input_range *range, smx_error *error)
{
    const json_t *range_array = json_object_get(input, "range"),
                 *bounds_array = json_object_get(input, "bounds"),
                 *codes_array = json_object_get(input, "missing_codes");
    const double *ends = smx_json_get_numbers(json, range_array, 2),
                 *bounds = smx_json_get_numbers(json, bounds_array, 2);
    if (!ends || !bounds)
        return SMX_JSON_FAIL(error, ends ? bounds_array : range_array, "2 numbers",
                             "inputs[%zu].%s", j, ends ? "bounds" : "range");
    if (!(bounds[0] <= ends[0] && ends[0] <= ends[1] && ends[1] <= bounds[1] &&
          isfinite(bounds[1] - bounds[0])))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "inputs[%zu] has range [%g, %g] and bounds [%g, %g]; expected finite "
                        "intervals, with the range within the bounds",
                        j, ends[0], ends[1], bounds[0], bounds[1]);
    *range = (smx_input_range){
        ends[0], ends[1], bounds[0], bounds[1], smx_json_get_length(codes_array), {}};
    const double *codes = smx_json_get_numbers(json, codes_array, range->code_count);
    if (codes_array && (!codes || range->code_count > SMX_MAX_CODES))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "inputs[%zu].missing_codes is %s; expected up to %zu numbers", j,
                        smx_json_describe(codes_array).text, SMX_MAX_CODES);
    for (size_t i = 0; i < range->code_count; i++) {
        if (!isfinite(codes[i]) || (codes[i] >= ends[0] && codes[i] <= ends[1]))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "inputs[%zu].missing_codes[%zu] is %g; expected a finite number "
                            "outside the range [%g, %g]",
                            j, i, codes[i], ends[0], ends[1]);
        range->codes[i] = codes[i];
    }
    return SMX_OK;
}

static smx_status read_ranges(smx_pool *pool, const smx_json *json, const json_t *inputs,
                              smx_saved_inputs *saved, smx_error *error)
{
    smx_input_range *ranges = SMX_ALLOCATE(pool, smx_input_range, json_array_size(inputs));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t j = 0; j < json_array_size(inputs); j++) {
        const json_t *input = json_array_get(inputs, j);
        ranges[j] = SMX_UNBOUNDED_RANGE;
        if (saved->levels[j].count > 0 || !json_object_get(input, "range"))
            continue;
        SMX_TRY(read_range(json, input, j, &ranges[j], error));
        saved->ranges = ranges;
    }
    return SMX_OK;
}

smx_status smx_inputs_read(smx_pool *pool, const smx_json *json, int version,
                           smx_saved_inputs *saved, smx_error *error)
{
    const json_t *inputs = json_object_get(json->root, "inputs");
    const json_t *multinomial = json_object_get(json->root, "multinomial");
    const json_t *projection = json_object_get(json->root, "projection");
    const size_t count = json_array_size(inputs);
    if (count == 0)
        return SMX_JSON_FAIL(error, inputs, "an array with one object per column", "inputs");
    if (multinomial && !json_is_boolean(multinomial))
        return SMX_JSON_FAIL(error, multinomial, "true or false", "multinomial");
    saved->names = SMX_ALLOCATE(pool, const char *, count);
    saved->levels = SMX_ALLOCATE(pool, smx_levels, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(read_names(pool, inputs, saved, error));
    if (version >= 3)
        SMX_TRY(read_ranges(pool, json, inputs, saved, error));
    saved->encoding = smx_encoding_create(pool, count, saved->levels);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    saved->encoding->multinomial = json_is_true(multinomial);
    for (size_t j = 0; j < count; j++)
        SMX_TRY(read_input(json, json_array_get(inputs, j), j, saved->encoding, error));
    for (size_t j = 0; version >= 3 && j < count; j++)
        SMX_TRY(read_layout_keys(json_array_get(inputs, j), j, saved->encoding, error));
    smx_encoding_lay_out(saved->encoding);
    return projection ? read_projection(pool, json, projection, saved->encoding, error) : SMX_OK;
}
