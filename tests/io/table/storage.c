/* A table must not depend on its storage: several files, on disk, or partitioned among ranks. */
#include "io/tables.h"

#include <pthread.h>
#include <stdlib.h>

static const struct {
    const char *second_file;
    const char *expected;
} second_file_cases[] = {
    {"y;b;a\ndog;4,5;3\n", "a,b;1,2:cat;3,4.5:dog"},
    {"a,b\n3,4\n", "a,b;1,2:cat;3,4:?"},
    {"3,4\n", "a,b;1,2:cat;3,4:?"},
    {"a,y\n3,dog\n", "!2.csv has no column 'b'"},
    {"a,b,kind\n3,4,dog\n", "!2.csv has a column 'kind' that the first file lacks"},
};

START_TEST(joins_files_by_name)
{
    write_file("1.csv", "a,b,y\n1,2,cat\n");
    write_file("2.csv", second_file_cases[_i].second_file);
    check_files((const char *[]){"1.csv", "2.csv"}, 2, &(smx_read_options){.label = "y"},
                second_file_cases[_i].expected);
}
END_TEST

/* After 32,768 rows, the totals row is the only row of its block. */
START_TEST(rejects_totals_at_block_boundaries)
{
    char cells[64];
    snprintf(cells, sizeof cells, "(i < %d ? \"cat\" : \"Total\"), i %% 7", 32767 + _i);
    check_generated_table(
        &(generated_table){"y,a", 32768 + _i, cells, "!the last row looks like totals", {0}});
}
END_TEST

enum {
    MAX_RANKS = 5
};

/* One rank of a group that is simulated with threads. */
typedef struct rank_state {
    smx_group group;
    struct rank_state *ranks;
    pthread_barrier_t *barrier;
    const double *send_buffer;

    const char *const *paths;
    size_t path_count;
    smx_read_options options;
    smx_table *table;
    smx_error error;
} rank_state;

static void allreduce_sum(void *context, double *values, size_t count)
{
    rank_state *self = context;
    double *totals = calloc(count + 1, sizeof *totals);
    self->send_buffer = values;
    pthread_barrier_wait(self->barrier);
    for (size_t rank = 0; rank < self->group.size; rank++)
        for (size_t i = 0; i < count; i++)
            totals[i] += self->ranks[rank].send_buffer[i];
    pthread_barrier_wait(self->barrier);
    memcpy(values, totals, count * sizeof *values);
    free(totals);
}

static void *load_partition(void *context)
{
    rank_state *self = context;
    self->options.group = self->group.size > 1 ? &self->group : nullptr;
    (void)smx_table_load(self->paths, self->path_count, &self->options, &self->table, &self->error);
    return nullptr;
}

/* Returns all ranks' rendered rows and the last row's line number, or else the last rank's error
 * message. */
static char *load_collectively(const char *const *paths, smx_read_options options, size_t size)
{
    rank_state ranks[MAX_RANKS];
    pthread_t threads[MAX_RANKS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, (unsigned)size);
    size_t count = 0;
    while (paths[count])
        count++;
    for (size_t rank = 0; rank < size; rank++)
        ranks[rank] = (rank_state){{rank, size, allreduce_sum, &ranks[rank]},
                                   ranks,
                                   &barrier,
                                   nullptr,
                                   paths,
                                   count,
                                   options,
                                   nullptr,
                                   {}};
    for (size_t rank = 0; rank < size; rank++)
        pthread_create(&threads[rank], nullptr, load_partition, &ranks[rank]);
    for (size_t rank = 0; rank < size; rank++)
        pthread_join(threads[rank], nullptr);
    pthread_barrier_destroy(&barrier);
    if (!ranks[size - 1].table)
        return strdup(ranks[size - 1].error.message);

    char *text;
    size_t length, line = 0;
    FILE *out = open_memstream(&text, &length);
    for (size_t rank = 0; rank < size; rank++) {
        smx_table *table = ranks[rank].table;
        ck_assert(table->rows == 0 || (table->data.source != nullptr) == (options.memory > 0));
        ck_assert_uint_eq(table->data.classes, ranks[size - 1].table->data.classes);
        char *rows = render_table(table, rank == 0);
        fputs(rows, out);
        free(rows);
        const char *path;
        line = table->rows ? smx_table_line(table, table->rows - 1, &path) : line;
        smx_table_free(table);
    }
    fprintf(out, " line %zu", line);
    fclose(out);
    return text;
}

static const struct {
    const char *script;
    const char *paths[4];
    smx_read_options options;
    const char *expected_part;
} table_cases[] = {
    {"rows 90 >t", {"t"}, {.label = "y", .weight = "w"}, ";11.25:z*6 line 91"},
    {"(echo a,c,d,y; seq 90 | awk '{ print $1 / 8, ($1 < 70 ? \"v\" : $1 % 3 ? \"U\" : \"u\"), "
     "\"k\" $1 % 3, $1 % 3 }' OFS=, | sed '80s/^/#/') >t",
     {"t"},
     {.label = "y", .category_use = SMX_CATEGORIES_ALL},
     ";11.25,0=U:0 line 91"},
    {"(echo c,y; seq 90 | awk '{ print $1 % 2 ? \"u\" : \"v\", ($1 + ($1 > 45)) % 2 }' OFS=,) >t",
     {"t"},
     {.label = "y", .category_use = SMX_CATEGORIES_ALL},
     ";1=v:1 line 91"},
    {"seq 90 | awk '{ print $1 % 2, 1 + ($1 == 90) \":\" $1 / 8 }' >t",
     {"t"},
     {.label = "label"},
     ";0,11.25:0 line 90"},
    {"seq 90 | awk '{ print $1 % 2, \"1:\" $1 / 8 }' | gzip >t",
     {"t"},
     {.label = "label"},
     ";11.25:0 line 90"},
    {"(printf '@relation r\\n@attribute a real\\n@data\\n'; seq 90 | sed 's/$/.5/') >t",
     {"t"},
     {},
     ";90.5 line 93"},
    {"seq 90 | awk 'BEGIN { print \"pet_id,n,box,a\" } { print int($1 / 3), $1 % 45, $1 % 4 ? 1 : "
     "\"\", $1 / 8 }' OFS=, >t",
     {"t"},
     {.category_use = SMX_CATEGORIES_ALL, .ignore = "n"},
     ";1=1,11.25@"},
    {"rows 2 >t", {"t"}, {.label = "y", .columns = "a"}, ";0.25:? line 3"},
    {"rows 90 | gzip >t", {"t"}, {.label = "y"}, ";11.25,6:z line 91"},
    {"rows 90 | sed 's/$/\\r/' >t", {"t"}, {.label = "y"}, ";11.25,6:z line 91"},
    {"rows 30 | sed '2,$s/m*$/\"q\\n1,2,3,4\\nr\"/' >t", {"t"}, {}, ";3.75,2 line 89"},
    {"rows 40 >t; rows 0 >u; rows 90 >v", {"t", "u", "v"}, {.label = "y"}, ":z line 91"},
    {"rows 90 >t; (echo y; seq 90 | cut -c1) >y", {"t"}, {.labels_from = "y"}, ":9 line 91"},
    {"rows 90 | sed '80s/,/x,/' >t", {"t"}, {}, "t: line 80, column 1 (id): '79x'"},
    {"rows 40 >t", {"t", "none"}, {}, "cannot read none"},
    {"true", {"t.npy", "t.npy"}, {.label = "1"}, ";6:5 line 3"},
    {"true", {"t.npy"}, {}, ";5,6 line 3"},
};

START_TEST(is_invariant_to_ranks_and_storage)
{
    write_npy("t.npy", "<f8", false, "3, 2", (double[]){1, 2, 3, 4, 5, 6}, 6 * sizeof(double));
    OUTPUT(
        "rows() { awk -v n=$1 'BEGIN { print \"id,a,w,y\"; for (i = 1; i <= n; i++) "
        "print i \",\" i / 8 \",\" i %% 7 \",\" (i == 1 ? \"m\" : i > 80 ? \"z\" : \"\") }'; }; %s",
        table_cases[_i].script);
    smx_read_options options = table_cases[_i].options;
    char *expected = load_collectively(table_cases[_i].paths, options, 1);
    ASSERT_CONTAINS(expected, table_cases[_i].expected_part);
    for (size_t size = 1; size <= MAX_RANKS; size++) {
        for (options.memory = 0; options.memory < 2; options.memory++) {
            char *actual = load_collectively(table_cases[_i].paths, options, size);
            ck_assert_str_eq(actual, expected);
            free(actual);
        }
    }
    free(expected);
}
END_TEST

/* The file is larger than the read window and, with a memory limit, spills during loading. */
START_TEST(reads_a_long_file_on_any_threads)
{
    enum {
        ROW_COUNT = 250000
    };
    OUTPUT("awk 'BEGIN { print \"a,y\"; for (i = 0; i < %d; i++) "
           "printf \"%%.2f,\\\"a\\nb%%d\\\"\\r\\n\", i / 4, i %% 3 }' >t",
           ROW_COUNT);
    const smx_read_options options = {
        .label = "y", .threads = 1 + 2 * (size_t)_i, .memory = (size_t)_i << 22};
    const char *path = "t";
    smx_table *table;
    smx_error error;
    static double x[ROW_COUNT];
    static int labels[ROW_COUNT];
    ASSERT_OK(smx_table_load(&path, 1, &options, &table, &error));
    ck_assert_uint_eq(table->rows, ROW_COUNT);
    ck_assert_int_eq(table->data.source != nullptr, _i);
    ASSERT_OK(smx_table_rows(table, 0, ROW_COUNT, x, labels, nullptr, &error));
    int mismatch_count = 0;
    for (int i = 0; i < ROW_COUNT; i++)
        mismatch_count += x[i] != i / 4.0 || labels[i] != i % 3;
    ck_assert_int_eq(mismatch_count, 0);
    ck_assert_uint_eq(smx_table_line(table, ROW_COUNT - 1, &path), 2UL * ROW_COUNT);
    smx_table_free(table);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tables at scale");
    TCase *tests = add_command_case(suite, "scale");
    tcase_add_loop_test(tests, joins_files_by_name, 0, COUNT(second_file_cases));
    tcase_add_loop_test(tests, is_invariant_to_ranks_and_storage, 0, COUNT(table_cases));
    tcase_add_loop_test(tests, reads_a_long_file_on_any_threads, 0, 2);
    tcase_add_loop_test(tests, rejects_totals_at_block_boundaries, 0, 3);
    return suite;
}
