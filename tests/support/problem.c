#include "support/problem.h"

#include "support/reference.h"
#include "support/suite.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const smx_family core_families[CORE_FAMILY_COUNT] = {SMX_FULL, SMX_TIED, SMX_DIAG, SMX_SPHERICAL};

problem problem_alloc(size_t rows, size_t features)
{
    problem p = {.x = gsl_matrix_alloc(rows, features),
                 .labels = calloc(rows, sizeof(int)),
                 .weights = calloc(rows, sizeof(double)),
                 .true_labels = calloc(rows, sizeof(int)),
                 .options = smx_default_options(),
                 .rng = gsl_rng_alloc(gsl_rng_mt19937)};
    for (size_t i = 0; i < rows; i++)
        p.weights[i] = 1;
    p.data.x = p.x;
    p.options.plain = true;
    return p;
}

void problem_free(problem *p)
{
    gsl_matrix_free(p->x);
    free(p->labels);
    free(p->weights);
    free(p->true_labels);
    smx_model_free(p->true_model);
    gsl_rng_free(p->rng);
}

void problem_set_mode(problem *p, int mode)
{
    p->data.labels = mode == UNSUPERVISED ? nullptr : p->labels;
    p->data.classes = 0;
    for (size_t i = 0; i < p->x->size1; i++) {
        const bool is_labelled = mode == SUPERVISED || (mode == MIXED && i % 5 == 0);
        p->labels[i] = is_labelled ? p->true_labels[i] : SMX_UNLABELLED;
        if (is_labelled && (size_t)p->labels[i] >= p->data.classes)
            p->data.classes = (size_t)p->labels[i] + 1;
    }
}

smx_model *problem_fit(const problem *p)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_fit(&p->data, &p->options, &model, nullptr, &error));
    return model;
}

static smx_model *draw_true_model(const problem_spec *r, gsl_rng *rng)
{
    const size_t d = r->features, components = 3 * r->per_class;
    smx_error error;
    smx_model *truth;
    ASSERT_OK(smx_model_alloc(d, 3, components, core_families[r->family], &truth, &error));
    gsl_matrix *root = gsl_matrix_alloc(d, d), *covariances = gsl_matrix_alloc(components * d, d);
    for (size_t k = 0; k < components; k++) {
        truth->weights[k] = (double)(3 + k % 3) / (double)(4 * components);
        for (size_t a = 0; a < d; a++)
            truth->means[k * d + a] = gsl_ran_gaussian(rng, r->separation / sqrt((double)d));
        for (size_t cell = 0; cell < d * d; cell++)
            root->data[cell] = gsl_ran_gaussian(rng, 1 / sqrt((double)d));
        gsl_matrix sigma = gsl_matrix_submatrix(covariances, k * d, 0, d, d).matrix;
        gsl_matrix_set_identity(&sigma);
        gsl_blas_dgemm(CblasNoTrans, CblasTrans, 0.5, root, root, 0.5, &sigma);
    }
    reference_constrain(truth, covariances->data);
    gsl_matrix_free(root);
    gsl_matrix_free(covariances);
    return truth;
}

/* Assigns rows round-robin, in the ratio 3 : 4 : 5 by class, so that every component has enough. */
static size_t get_row_component(size_t i, size_t per_class)
{
    static const size_t cycle[12] = {0, 1, 2, 2, 1, 0, 1, 2, 2, 0, 1, 2};
    return cycle[i % 12] + 3 * (i / 12 % per_class);
}

static void draw_rows(problem *p, const problem_spec *r, size_t k)
{
    const size_t d = r->features;
    const gsl_vector mean = gsl_vector_view_array(p->true_model->means + k * d, d).vector;
    gsl_matrix *root = gsl_matrix_alloc(d, d);
    for (size_t cell = 0; cell < d * d; cell++)
        root->data[cell] = smx_model_covariance(p->true_model, k, cell / d, cell % d);
    gsl_linalg_cholesky_decomp1(root);
    for (size_t i = 0; i < r->rows; i++)
        if (get_row_component(i, r->per_class) == k) {
            gsl_vector row = gsl_matrix_row(p->x, i).vector;
            gsl_ran_multivariate_gaussian(p->rng, &mean, root, &row);
            p->true_labels[i] = (int)(k % 3);
        }
    gsl_matrix_free(root);
}

problem problem_draw(problem_spec r)
{
    r.rows = r.rows ? r.rows : 401;
    r.features = r.features ? r.features : 3;
    r.per_class = r.per_class ? r.per_class : 1;
    r.separation = r.separation > 0 ? r.separation : 3;

    problem p = problem_alloc(r.rows, r.features);
    gsl_rng_set(p.rng, r.seed + 1UL);
    p.true_model = draw_true_model(&r, p.rng);
    for (size_t k = 0; k < p.true_model->components; k++)
        draw_rows(&p, &r, k);
    for (size_t cell = 0; cell < r.rows * r.features; cell++)
        if (gsl_rng_uniform(p.rng) < r.missing)
            p.x->data[cell] = NAN;
    problem_set_mode(&p, r.mode);
    p.options.init = p.true_model;
    p.options.tolerance = 0;
    p.options.max_iterations = 1;
    return p;
}

static char *read_source_file(const char *directory, const char *name, const char *extension)
{
    char path[4096], *text = nullptr;
    size_t size = 0;
    snprintf(path, sizeof path, "%s/%s/%s.%s", SOURCE_DIR, directory, name, extension);
    FILE *file = fopen(path, "r");
    ck_assert_msg(file && getdelim(&text, &size, '\0', file) > 0, "cannot read %s", path);
    fclose(file);
    return text;
}

static int find_or_add_class(const char *name, const char **names, size_t capacity)
{
    size_t c = 0;
    while (c + 1 < capacity && names[c] && strcmp(names[c], name) != 0)
        c++;
    names[c] = name;
    return (int)c;
}

problem problem_read(const char *name, int mode)
{
    char *text = read_source_file("datasets", name, "csv"), *rest = text;
    const char *header = strsep(&rest, "\n"), *names[16] = {};
    const bool has_classes = strstr(header, ",class");
    size_t rows = 0, features = !has_classes;
    for (const char *c = header; *c; c++)
        features += *c == ',';
    for (const char *c = rest; *c; c++)
        rows += *c == '\n';
    ck_assert_uint_gt(rows, 0);

    problem p = problem_alloc(rows, features);
    for (size_t i = 0; i < rows; i++) {
        for (size_t a = 0; a < features; a++)
            gsl_matrix_set(p.x, i, a, strtod(strsep(&rest, ",\n"), nullptr));
        if (has_classes)
            p.true_labels[i] = find_or_add_class(strsep(&rest, "\n"), names, 16);
    }
    ck_assert_uint_eq(p.x->size1, rows);
    problem_set_mode(&p, mode);
    free(text);
    return p;
}

void read_fixture_values(const char *file, const char *prefix, const char *name, double *values,
                         size_t count)
{
    char key[256], *text = read_source_file("tests/fixtures", file, "txt");
    snprintf(key, sizeof key, "\n%s.%s ", prefix, name);
    char *cursor = strstr(text, key);
    ck_assert_msg(cursor, "%s has no %s.%s", file, prefix, name);
    cursor += strlen(key);
    for (size_t i = 0; i < count; i++)
        values[i] = strtod(cursor, &cursor);
    ck_assert_msg(*cursor == '\n', "%s.%s has more than %zu values", prefix, name, count);
    free(text);
}

smx_model *read_fixture_model(const char *file, const char *prefix, smx_family family)
{
    const size_t components = 3, d = 4, size = smx_family_is_diagonal(family) ? d : d * d;
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(d, components, components, family, &model, &error));
    read_fixture_values(file, prefix, "weights", model->weights, components);
    read_fixture_values(file, prefix, "means", model->means, components * d);
    read_fixture_values(file, prefix, "covariances", model->covariances, components * size);
    read_fixture_values(file, prefix, "log_likelihood", &model->fit.log_likelihood, 1);
    return model;
}
