/* Reads and validates the settings of a request. */
#include "operations.h"

#include <math.h>
#include <string.h>
#include <strings.h>

constexpr double MAX_EXACT_INTEGER = 0x1p53; /* both languages pass their numbers as doubles */
constexpr size_t MAX_COMPONENTS = 100000;

value get_setting(const call *self, const char *field)
{
    return frontend_get_value(self->frontend, get_parameter_name(field));
}

/* NaN, which fails every check, unless the value has `count` numbers. */
static double get_element(value argument, size_t count, size_t index)
{
    if (argument.count != count)
        return NAN;
    return argument.kind == VALUE_DOUBLES    ? ((const double *)argument.items)[index]
           : argument.kind == VALUE_INTEGERS ? (double)((const int *)argument.items)[index]
                                             : NAN;
}

static bool is_integer_in_range(double number, size_t minimum, double maximum)
{
    return number >= (double)minimum && number <= maximum && number == floor(number);
}

bool is_keyword(value argument, const char *keyword)
{
    return argument.kind == VALUE_STRINGS && argument.count == 1 &&
           strcasecmp(*(const char *const *)argument.items, keyword) == 0;
}

smx_status get_count(call *self, const char *field, size_t minimum, size_t *count)
{
    const value argument = get_setting(self, field);
    if (argument.kind == VALUE_ABSENT)
        return SMX_OK;
    const double number = get_element(argument, 1, 0);
    if (!is_integer_in_range(number, minimum, INT32_MAX))
        return FAIL(self, "`%s` must be an integer from %zu to %d", get_parameter_name(field),
                    minimum, INT32_MAX);
    *count = (size_t)number;
    return SMX_OK;
}

smx_status get_seed(call *self, uint64_t *seed)
{
    const value argument = get_setting(self, "seed");
    if (argument.kind == VALUE_ABSENT)
        return SMX_OK;
    const double number = get_element(argument, 1, 0);
    if (!is_integer_in_range(number, 0, MAX_EXACT_INTEGER - 1))
        return FAIL(self, "`%s` must be an integer from 0 to 2^53 - 1", get_parameter_name("seed"));
    *seed = (uint64_t)number;
    return SMX_OK;
}

/* smx_thread_limit takes as long as a small fit, so its result is cached for a second. */
smx_status get_thread_count(call *self, size_t *thread_count)
{
    static _Atomic size_t cached_limit;
    static _Atomic double expiry_time;
    if (self->last_poll_time >= expiry_time) {
        cached_limit = smx_thread_limit();
        expiry_time = self->last_poll_time + 1;
    }
    *thread_count = cached_limit;
    if (self->max_default_threads && *thread_count > self->max_default_threads)
        *thread_count = self->max_default_threads;
    return get_count(self, "threads", 1, thread_count);
}

smx_status get_number(call *self, const char *field, double *number)
{
    const value argument = get_setting(self, field);
    if (argument.kind == VALUE_ABSENT)
        return SMX_OK;
    *number = get_element(argument, 1, 0);
    if (!(*number >= 0 && isfinite(*number)))
        return FAIL(self, "`%s` must be a finite number that is not negative",
                    get_parameter_name(field));
    return SMX_OK;
}

smx_status get_flag(call *self, const char *field, bool *flag)
{
    const value argument = get_setting(self, field);
    if (argument.kind == VALUE_ABSENT)
        return SMX_OK;
    const double number = get_element(argument, 1, 0);
    if (!(number >= 0))
        return FAIL(self, "`%s` must be true or false", get_parameter_name(field));
    *flag = number > 0;
    return SMX_OK;
}

static smx_status get_range(call *self, const char *field, size_t minimum, smx_range *range)
{
    const value argument = get_setting(self, field);
    if (argument.kind == VALUE_ABSENT)
        return SMX_OK;
    const size_t count = argument.count == 1 ? 1 : 2;
    const double first = get_element(argument, count, 0),
                 last = get_element(argument, count, count - 1);
    if (!is_integer_in_range(first, minimum, last) ||
        !is_integer_in_range(last, minimum, MAX_COMPONENTS))
        return FAIL(self, "`%s` must be an integer from %zu to %zu, or a range within those limits",
                    get_parameter_name(field), minimum, MAX_COMPONENTS);
    *range = (smx_range){(size_t)first, (size_t)last};
    return SMX_OK;
}

static smx_status get_choice(call *self, const char *field, const char *const keywords[static 3],
                             unsigned *choice)
{
    const value argument = get_setting(self, field);
    for (unsigned i = 0; i < 3; i++) {
        if (is_keyword(argument, keywords[i])) {
            *choice = i;
            return SMX_OK;
        }
    }
    if (argument.kind == VALUE_ABSENT)
        return SMX_OK;
    return FAIL(self, "`%s` must be \"%s\", \"%s\" or \"%s\"", get_parameter_name(field),
                keywords[0], keywords[1], keywords[2]);
}

static smx_status get_families(call *self, unsigned *families)
{
    const value argument = get_setting(self, "families");
    bool is_valid =
        argument.kind == VALUE_ABSENT || (argument.kind == VALUE_STRINGS && argument.count > 0);
    for (size_t i = 0; is_valid && i < argument.count; i++) {
        const char *name = ((const char *const *)argument.items)[i];
        smx_family family;
        if (strcasecmp(name, "auto") == 0)
            *families = SMX_ALL_FAMILIES;
        else if (smx_family_find(name, &family))
            *families |= SMX_FAMILY(family);
        else
            is_valid = false;
    }
    if (is_valid)
        return SMX_OK;
    return FAIL(self,
                "`%s` must be one or more of \"auto\", \"full\", \"tied\", \"diag\", "
                "\"spherical\" and mclust's codes, such as \"VEV\"",
                get_parameter_name("families"));
}

static smx_status get_dimensions(call *self, size_t *dimensions)
{
    const value argument = get_setting(self, "dimensions");
    if (is_keyword(argument, "all"))
        *dimensions = SMX_ALL_DIMENSIONS;
    else if (!is_keyword(argument, "auto") &&
             get_count(self, "dimensions", 1, dimensions) != SMX_OK)
        return FAIL(self, "`%s` must be \"auto\", \"all\" or an integer from 1",
                    get_parameter_name("dimensions"));
    return SMX_OK;
}

smx_status get_options(call *self, smx_options *options)
{
    static const char *const criteria[] = {[SMX_BIC] = "bic", [SMX_ICL] = "icl", [SMX_AIC] = "aic"};
    static const char *const transforms[] = {[SMX_TRANSFORM_AUTO] = "auto",
                                             [SMX_TRANSFORM_NONE] = "none",
                                             [SMX_TRANSFORM_ASINH] = "asinh"};
    static const char *const precisions[] = {[SMX_PRECISION_AUTO] = "auto",
                                             [SMX_PRECISION_SINGLE] = "single",
                                             [SMX_PRECISION_DOUBLE] = "double"};
    static const char *const graph_uses[] = {
        [SMX_GRAPH_AUTO] = "auto", [SMX_GRAPH_ALWAYS] = "always", [SMX_GRAPH_NEVER] = "never"};
    *options = smx_default_options();
    unsigned criterion = options->criterion, transform = options->transform,
             precision = options->precision, graph = options->graph;
    TRY(get_flag(self, "plain", &options->plain));
    TRY(get_families(self, &options->families));
    TRY(get_choice(self, "criterion", criteria, &criterion));
    TRY(get_range(self, "clusters", 1, &options->clusters));
    TRY(get_range(self, "components", 1, &options->components));
    TRY(get_flag(self, "noise", &options->noise));
    TRY(get_flag(self, "uncalibrated", &options->uncalibrated));
    TRY(get_flag(self, "labelled_only", &options->labelled_only));
    TRY(get_number(self, "unlabelled_weight", &options->unlabelled_weight));
    TRY(get_count(self, "per_class", 1, &options->per_class));
    TRY(get_range(self, "new_classes", 0, &options->new_classes));
    TRY(get_count(self, "max_iterations", 1, &options->max_iterations));
    TRY(get_number(self, "tolerance", &options->tolerance));
    TRY(get_count(self, "starts", 1, &options->starts));
    TRY(get_count(self, "lrt", 1, &options->lrt_replicates));
    TRY(get_seed(self, &options->seed));
    TRY(get_thread_count(self, &options->threads));
    TRY(get_choice(self, "transform", transforms, &transform));
    TRY(get_dimensions(self, &options->dimensions));
    TRY(get_choice(self, "precision", precisions, &precision));
    TRY(get_choice(self, "graph", graph_uses, &graph));
    TRY(get_flag(self, "verbose", &self->verbose));
    options->criterion = (smx_criterion)criterion;
    options->transform = (smx_transform)transform;
    options->precision = (smx_precision)precision;
    options->graph = (smx_graph_use)graph;

    const value initial_model = frontend_get_value(self->frontend, "initial_model");
    if (initial_model.kind == VALUE_HANDLE)
        options->init = ((const model_handle *)initial_model.items)->model;
    return SMX_OK;
}

smx_status get_any_model(call *self, model_handle **handle)
{
    const value argument = frontend_get_value(self->frontend, "model");
    if (argument.kind != VALUE_HANDLE)
        return FAIL(self, "the request has no fitted model");
    *handle = (model_handle *)argument.items;
    return SMX_OK;
}

smx_status get_model(call *self, model_handle **handle)
{
    TRY(get_any_model(self, handle));
    if ((*handle)->model->terms)
        return FAIL(self, "this operation is not available for a model of text or sparse rows");
    return SMX_OK;
}
