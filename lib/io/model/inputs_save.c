#include "io/model/format.h"
#include "io/model/inputs.h"

smx_status smx_inputs_list_names(const smx_model *model, json_t *names, json_t *levels,
                                 smx_error *error)
{
    for (size_t j = 0; j < model->inputs; j++) {
        json_array_append_new(levels, json_array());
        SMX_TRY(smx_list_names(json_array_get(levels, j), model->input_levels[j].names,
                               model->input_levels[j].count, "levels", error));
    }
    return smx_list_names(names, (const char *const *)model->input_names, model->inputs, "inputs",
                          error);
}

static void write_pair(FILE *out, const char *prefix, double first, const char *separator,
                       double second)
{
    fputs(prefix, out);
    smx_json_write_number(out, first);
    fputs(separator, out);
    smx_json_write_number(out, second);
}

static void write_category(FILE *out, const smx_input *input, const json_t *levels)
{
    fputs(", \"levels\": ", out);
    smx_json_write(out, levels);
    for (size_t l = 0; l < input->levels; l++)
        fprintf(out, "%s%td", l ? ", " : ", \"groups\": [", (ptrdiff_t)input->groups[l]);
    fputs("], \"shares\": ", out);
    smx_json_write_numbers(out, input->level_fractions, input->levels, 1);
}

static void write_range(FILE *out, const smx_input_range *range)
{
    write_pair(out, ", \"range\": [", range->minimum, ", ", range->maximum);
    write_pair(out, "], \"bounds\": [", range->lower_bound, ", ", range->upper_bound);
    fputc(']', out);
    if (range->code_count > 0) {
        fputs(", \"missing_codes\": ", out);
        smx_json_write_numbers(out, range->codes, range->code_count, 1);
    }
}

static void write_input(FILE *out, const smx_input *input, const smx_input_range *range,
                        const json_t *name, const json_t *levels)
{
    fputs("    {\"name\": ", out);
    smx_json_write(out, name);
    if (input->kind == SMX_INPUT_SKEWED) {
        write_pair(out, ", \"asinh\": {\"origin\": ", input->origin, ", \"scale\": ", input->scale);
        fputc('}', out);
    } else if (input->kind == SMX_INPUT_FLAG) {
        write_pair(out, ", \"flag\": {\"off\": ", input->off, ", \"on\": ", input->on);
        fprintf(out, ", \"leader\": %zu}", input->first_flag);
    } else if (input->kind == SMX_INPUT_CATEGORY) {
        write_category(out, input, levels);
    }
    if (input->bypasses_projection)
        fputs(", \"bypasses_projection\": true", out);
    if (input->has_missing_indicator)
        fputs(", \"missing_indicator\": true", out);
    if (range && isfinite(range->minimum))
        write_range(out, range);
    fputc('}', out);
}

static void write_projection(FILE *out, const smx_projection *projection)
{
    fputs(",\n  \"projection\": {\n    \"centres\": ", out);
    smx_json_write_numbers(out, projection->centres, projection->columns, 1);
    fputs(",\n    \"scales\": ", out);
    smx_json_write_numbers(out, projection->scales, projection->columns, 1);
    fputs(",\n    \"variances\": ", out);
    smx_json_write_numbers(out, projection->variances, projection->components, 1);
    fputs(",\n    \"residual\": ", out);
    smx_json_write_number(out, projection->residual);
    for (size_t c = 0; c < projection->components; c++) {
        fputs(c ? ",\n      " : ",\n    \"axes\": [\n      ", out);
        smx_json_write_numbers(out, projection->axes + c, projection->columns,
                               smx_padded(projection->components));
    }
    fputs("\n    ]\n  }", out);
}

void smx_inputs_write(FILE *out, const smx_model *model, const json_t *names, const json_t *levels)
{
    for (size_t j = 0; j < model->inputs; j++) {
        fputs(j ? ",\n" : ",\n  \"inputs\": [\n", out);
        write_input(out, model->encoding ? &model->encoding->inputs[j] : &(smx_input){},
                    model->input_ranges ? &model->input_ranges[j] : nullptr,
                    json_array_get(names, j), json_array_get(levels, j));
    }
    fputs("\n  ]", out);
    if (model->multinomials.levels > 0)
        fputs(",\n  \"multinomial\": true", out);
    if (model->encoding && model->encoding->projection.columns > 0)
        write_projection(out, &model->encoding->projection);
}
