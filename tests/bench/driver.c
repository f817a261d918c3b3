/* Times calls to the library for the benchmarks.
 *
 *   driver iterate DIRECTORY FEATURES COMPONENTS FAMILY single|double THREADS
 *   driver latency FEATURES COMPONENTS
 *   driver read FILE THREADS
 *   driver isa
 */
#include <gsl/gsl_statistics_double.h>
#include <semimix/semimix.h>
#include <semimix/table.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static smx_error error;

static void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "driver: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void check_status(smx_status status)
{
    require(status == SMX_OK, error.message);
}

static double get_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static size_t parse_count(const char *text)
{
    return strtoul(text, nullptr, 10);
}

static void *read_raw(const char *directory, const char *name, size_t *bytes)
{
    char path[4096];
    struct stat file_status;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "rb");
    require(file && fstat(fileno(file), &file_status) == 0, path);
    *bytes = (size_t)file_status.st_size;
    void *contents = malloc(*bytes);
    require(contents && fread(contents, 1, *bytes, file) == *bytes, path);
    fclose(file);
    return contents;
}

/* Prints the median time of a step, and the log-likelihood after the first. */
static void time_steps(const smx_data *data, const smx_options *options)
{
    smx_em *em;
    smx_step first;
    double seconds[15];
    size_t step_count = 0;
    check_status(smx_em_alloc(data, options, &em, &error));
    check_status(smx_em_iterate(em, &first, &error));
    for (const double end = get_seconds() + 1; step_count < 15 && get_seconds() < end;
         step_count++) {
        const double start = get_seconds();
        check_status(smx_em_iterate(em, nullptr, &error));
        seconds[step_count] = get_seconds() - start;
    }
    printf("%g %.17g\n", gsl_stats_median(seconds, 1, step_count), first.log_likelihood);
    smx_em_free(em);
}

static void time_iteration(const char *directory, size_t d, size_t k, const char *covariance,
                           const char *precision, size_t threads)
{
    smx_family family;
    smx_model *start;
    size_t bytes;
    require(smx_family_find(covariance, &family) && d > 0,
            "expected a known FAMILY and FEATURES above 0");
    check_status(smx_model_alloc(d, k, k, family, &start, &error));
    double *means = read_raw(directory, "means", &bytes);
    memcpy(start->means, means, k * d * sizeof *means);

    int *labels = read_raw(directory, "labels", &bytes);
    double *cells = read_raw(directory, "rows", &bytes);
    const gsl_matrix x = gsl_matrix_view_array(cells, bytes / sizeof *cells / d, d).matrix;
    smx_data data = {.x = &x};
    if (labels[0] != SMX_UNLABELLED)
        data = (smx_data){.x = &x, .labels = labels, .classes = k};

    smx_options options = smx_default_options();
    options.plain = true;
    options.precision =
        strcmp(precision, "single") == 0 ? SMX_PRECISION_SINGLE : SMX_PRECISION_DOUBLE;
    options.init = start;
    options.threads = threads;
    time_steps(&data, &options);
    smx_model_free(start);
    free(means);
    free(labels);
    free(cells);
}

static void time_prediction(size_t d, size_t k)
{
    const size_t rows = 1000, call_count = 1000000;
    gsl_matrix *x = gsl_matrix_alloc(rows, d);
    smx_model *model;
    smx_sampler *sampler;
    smx_predictor *predictor;
    check_status(smx_model_alloc(d, k, k, SMX_FULL, &model, &error));
    for (size_t cell = 0; cell < k * d; cell++)
        model->means[cell] = (double)(cell % 7) / 4;
    check_status(smx_sampler_alloc(model, SMX_ANY_CLASS, 1, &sampler, &error));
    check_status(smx_sample(sampler, x, nullptr, &error));
    check_status(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));

    const smx_predictions out = {.classes = &(int){}, .probabilities = &(double){}};
    const double start = get_seconds();
    for (size_t call = 0; call < call_count; call++) {
        const gsl_matrix row = gsl_matrix_submatrix(x, call % rows, 0, 1, d).matrix;
        check_status(smx_predict(predictor, &row, &out, &error));
    }
    printf("%g\n", (get_seconds() - start) / (double)call_count);
    smx_predictor_free(predictor);
    smx_sampler_free(sampler);
    smx_model_free(model);
    gsl_matrix_free(x);
}

/* Prints the time to load a table, and the bytes of its matrix. */
static void time_loading(const char *path, size_t threads)
{
    smx_table *table;
    const double start = get_seconds();
    check_status(smx_table_load(&path, 1, &(smx_read_options){.threads = threads}, &table, &error));
    printf("%g %zu\n", get_seconds() - start, table->rows * table->features * sizeof(double));
    smx_table_free(table);
}

int main(int argc, char **argv)
{
    if (argc == 8 && strcmp(argv[1], "iterate") == 0)
        time_iteration(argv[2], parse_count(argv[3]), parse_count(argv[4]), argv[5], argv[6],
                       parse_count(argv[7]));
    else if (argc == 4 && strcmp(argv[1], "latency") == 0)
        time_prediction(parse_count(argv[2]), parse_count(argv[3]));
    else if (argc == 4 && strcmp(argv[1], "read") == 0)
        time_loading(argv[2], parse_count(argv[3]));
    else if (argc == 2 && strcmp(argv[1], "isa") == 0)
        puts(smx_instruction_set());
    else
        require(false,
                "expected iterate, latency, read or isa, with the arguments listed in driver.c");
    return EXIT_SUCCESS;
}
