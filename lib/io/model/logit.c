#include "io/model/logit.h"

void smx_logit_write(FILE *out, const smx_model *model)
{
    const smx_logit *logit = &model->logit;
    if (logit->term_count == 0)
        return;
    for (size_t t = 0; t < logit->term_count; t++) {
        fprintf(out, "%s{\"input\": %zu", t == 0 ? ",\n  \"logit\": {\n    \"terms\": [" : ", ",
                logit->terms[t].input);
        if (logit->terms[t].level != SMX_NO_LEVEL)
            fprintf(out, ", \"level\": %zu", logit->terms[t].level);
        fputs("}", out);
    }
    fputs("],\n    \"coefficients\": ", out);
    smx_json_write_numbers(out, logit->coefficients, model->classes * (logit->term_count + 1), 1);
    fputs("\n  }", out);
}

/* Returns SMX_NO_LEVEL if `value` is absent, and an index that no model has if it is invalid. */
static size_t read_index(const json_t *value)
{
    const double number = json_is_number(value) ? json_number_value(value) : NAN;
    return !value                                                         ? SMX_NO_LEVEL
           : number >= 0 && number < UINT32_MAX && number == rint(number) ? (size_t)number
                                                                          : SMX_NO_LEVEL - 1;
}

smx_status smx_logit_read(smx_pool *pool, const smx_json *json, smx_model *model, smx_error *error)
{
    const json_t *saved = json_object_get(json->root, "logit");
    if (!saved || json_number_value(json_object_get(json->root, "version")) < 3)
        return SMX_OK;
    const json_t *terms = json_object_get(saved, "terms"),
                 *values = json_object_get(saved, "coefficients");
    const size_t count = json_array_size(terms);
    const smx_logit logit = {count, SMX_ALLOCATE(pool, smx_logit_term, count),
                             (double *)smx_json_get_numbers(
                                 json, values, smx_multiply_sizes(model->classes, count + 1))};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    if (count == 0)
        return SMX_JSON_FAIL(error, terms, "an array of objects", "logit.terms");
    if (!logit.coefficients)
        return SMX_JSON_FAIL(error, values, "for each class, an intercept and a number per term",
                             "logit.coefficients");
    for (size_t t = 0; t < count; t++)
        logit.terms[t] =
            (smx_logit_term){read_index(json_object_get(json_array_get(terms, t), "input")),
                             read_index(json_object_get(json_array_get(terms, t), "level"))};
    return smx_model_set_logit(model, &logit, error);
}
