/* .npy matrices and label vectors. The test data assumes a little-endian host. */
#include "io/tables.h"

#include <math.h>

#define CELLS(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})

static const char matrix[] = "x1,x2,x3;1,2,3;4,5,6";

typedef struct npy_case {
    const char *type;
    bool is_fortran_order;
    const char *shape;
    const void *cells;
    size_t size;
    const char *expected;
} npy_case;

static const npy_case matrices[] = {
    {"<f8", false, "2, 3", CELLS(double, 1, 2, 3, 4, 5, 6), matrix},
    {"<f8", true, "2, 3", CELLS(double, 1, 4, 2, 5, 3, 6), matrix},
    {"<f4", false, "2, 3", CELLS(float, 1, 2, 3, 4, 5, 6), matrix},
    {"<f4", true, "2, 3", CELLS(float, 1, 4, 2, 5, 3, 6), matrix},
    {"<i8", false, "2, 3", CELLS(int64_t, 1, 2, 3, 4, 5, 6), matrix},
    {"|u1", false, "2,", CELLS(uint8_t, 200, 7), "x1;200;7"},
    {">i2", false, "2,", CELLS(uint8_t, 1, 2, 0xff, 0xfe), "x1;258;-2"},
    {"<f8", false, "2, 2", CELLS(double, NAN, 2, NAN, NAN), "x2 -x1(empty);2;nan"},
    {"<f8", false, "2, 2", CELLS(double, 1, 2, -INFINITY, 4), "!row 2, column 1 (x1)"},
    {"<f4", false, "2, 2", CELLS(float, NAN, 2, NAN, 3), "x2 -x1(empty);2;3"},
    {"<f4", false, "2, 2", CELLS(float, 1, 2, 3, INFINITY), "!row 2, column 2 (x2)"},
    {"<i4", false, "1,", CELLS(int32_t, 16777217), "x1;16777217"},
    {"<f8", false, "2, 3", CELLS(double, 1, 2, 3, 4, 5), "!truncated"},
    {"<f8", false, "1, 1", CELLS(double, 1, 2), "!too long"},
    {"<f8", false, "2305843009213693953, 1", CELLS(double, 1), "!truncated"},
    {"<f8", false, "1, 1, 1", CELLS(double, 1), "!3 dimensions"},
    {"<c16", false, "1,", CELLS(double, 1, 2), "!dtype '<c16'"},
    {"|O", false, "1,", CELLS(double, 1), "!dtype '|O'"},
};

START_TEST(reads_matrices)
{
    const npy_case *test = &matrices[_i];
    write_npy("t.npy", test->type, test->is_fortran_order, test->shape, test->cells, test->size);
    OUTPUT("gzip -k t.npy");
    for (int allow_floats = 0; allow_floats < 2; allow_floats++) {
        smx_read_options options = {.allow_floats = allow_floats};
        check_files((const char *[]){"t.npy"}, 1, &options, test->expected);
        check_files((const char *[]){"t.npy.gz"}, 1, &options, test->expected);
        options.memory = 1;
        check_files((const char *[]){"t.npy"}, 1, &options, test->expected);
    }
}
END_TEST

static bool is_stored_as_float(const char *const *paths, size_t count, smx_read_options options)
{
    smx_table *table;
    ck_assert(smx_table_load(paths, count, &options, &table, nullptr) == SMX_OK);
    const bool is_float = table->data.x_float;
    ck_assert(is_float == !table->data.x);
    smx_table_free(table);
    return is_float;
}

START_TEST(stores_floats_only_if_lossless)
{
    const char *const paths[] = {"f.npy", "u.npy", "d.npy", "f.npy"};
    write_npy("f.npy", "<f4", false, "2, 2", CELLS(float, 0.5F, 2, 3, 4));
    write_npy("u.npy", "|u1", false, "1, 2", CELLS(uint8_t, 200, 7));
    write_npy("d.npy", "<f8", false, "1, 2", CELLS(double, 0.1, 9));
    ck_assert(!is_stored_as_float(paths, 1, (smx_read_options){}));
    ck_assert(is_stored_as_float(paths, 1, (smx_read_options){.allow_floats = true, .label = "2"}));
    for (size_t count = 1; count <= 4; count++)
        ck_assert(is_stored_as_float(paths, count, (smx_read_options){.allow_floats = true}) ==
                  (count <= 2));

    /* Successive memory limits trigger the spill to disk at each stage of loading. */
    for (size_t memory = 0; memory < 500; memory += 8)
        check_files(paths, 4, &(smx_read_options){.memory = memory, .allow_floats = true},
                    "x1,x2;0.5,2;3,4;200,7;0.1,9;0.5,2;3,4");
}
END_TEST

START_TEST(commands_agree_on_float32_and_float64)
{
    static float floats[600];
    static double doubles[600];
    for (int i = 0; i < COUNT(floats); i++)
        doubles[i] = floats[i] =
            i % 3 == 2 ? (float)(i % 2) : (float)sin(i * i) + (float)(i / 3 % 2);
    const char *const commands[] = {"cluster t.npy -k 2 --ignore 3 --bootstrap 3 --predictions -",
                                    "train t.npy --label 3 -o m.json -q && cat m.json",
                                    "evaluate m.json t.npy --label 3 --importance",
                                    "experiment t.npy --label 3 --labels 5 --repeats 2"};
    for (int i = 0; i < 2 * COUNT(commands); i++) {
        write_npy("t.npy", i % 2 ? "<f4" : "<f8", false, "200, 3", i % 2 ? (void *)floats : doubles,
                  i % 2 ? sizeof floats : sizeof doubles);
        OUTPUT("(semimix %s) >%d 2>/dev/null", commands[i / 2], i % 2);
        if (i % 2)
            OUTPUT("test -s 0 && cmp 0 1");
    }
}
END_TEST

static const npy_case vectors[] = {
    {"<i8", false, "2,", CELLS(int64_t, 7, 0), "x1;1:7;5:0"},
    {"<f8", false, "2, 1", CELLS(double, 1, NAN), "x1;1:1;5:?"},
    {"<U2", false, "2,", CELLS(int32_t, 'n', 0xe9, 'x', 0), "x1;1:né;5:x"},
    {"|S2", false, "2,", CELLS(char, 'a', 'b', 0, 0), "x1;1:ab;5:?"},
    {"<i8", false, "1,", CELLS(int64_t, 7), "!1 labels, but the table has 2 rows"},
};

START_TEST(reads_vectors_of_labels)
{
    const npy_case *test = &vectors[_i];
    write_npy("t.npy", "<f8", false, "2, 1", CELLS(double, 1, 5));
    write_npy("y.npy", test->type, test->is_fortran_order, test->shape, test->cells, test->size);
    check_files((const char *[]){"t.npy"}, 1, &(smx_read_options){.labels_from = "y.npy"},
                test->expected);
}
END_TEST

START_TEST(takes_labels_and_weights_from_columns)
{
    write_npy("t.npy", "<f8", false, "2, 3", CELLS(double, 1, 2, 3, 4, 5, 6));
    check_files((const char *[]){"t.npy"}, 1, &(smx_read_options){.label = "1", .weight = "x3"},
                "x2;2:1*3;5:4*6");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("npy");
    TCase *tests = add_command_case(suite, "npy");
    tcase_add_loop_test(tests, reads_matrices, 0, COUNT(matrices));
    tcase_add_loop_test(tests, reads_vectors_of_labels, 0, COUNT(vectors));
    tcase_add_test(tests, takes_labels_and_weights_from_columns);
    tcase_add_test(tests, stores_floats_only_if_lossless);
    tcase_add_test(tests, commands_agree_on_float32_and_float64);
    return suite;
}
