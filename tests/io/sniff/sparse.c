/* ARFF and LIBSVM. */
#include "io/tables.h"

#include <stdlib.h>

#define HEAD                                                                                       \
    "% a \"note\n@RELATION r\n\n@attribute a REAL % cm\n@Attribute 'b 2' integer\n@attribute "     \
    "y{cat, 'big dog'}\n@data\n"
#define CLEAN "a,b 2;1.5,0:cat;nan,4:big dog"
#define Y .label = "y"

static const read_case arff_cases[] = {
    {HEAD "1.5,0,cat\n?,4,'big dog'\n", CLEAN, {Y}},
    {HEAD "% one\n 1.5 , 0 , \"cat\" % fine\n\n?,4,big dog\n%\n", CLEAN, {Y}},
    {HEAD "1.5\t0 cat\r\n? 4 'big dog'", CLEAN, {Y}},
    {HEAD "{0 1.5}\n{0 ?, 1 4,2 'big dog'}\n", CLEAN, {Y}},
    {HEAD "{}\n1,2,'it\\'s, 5%'\n3,4,?\n5,6,\n", "a,b 2;0,0:cat;1,2:it's, 5%;3,4:?;5,6:?", {Y}},
    {"@relation r\n@attribute k {0,1}\n@attribute d date \"yyyy\"\n@attribute s string\n@attribute "
     "a real [0,9]\n@inputs a\n@data\n1,2001,'x',5\n1,2002,y,6\n0,2003,z,7\n0,2003,w,8\n",
     "k,a -s(text) -d(dates);1=1,5;1=1,6;0=0,7;0=0,8",
     {.category_use = SMX_CATEGORIES_ALL}},
    {HEAD "1,2\n", "!line 8, column 3: the row has 2 fields", {}},
    {HEAD "1,2,cat,{5}\n", "!instance weights are not read", {}},
    {HEAD "1,x,cat\n", "!line 8, column 2 (b 2): 'x' is not a number", {}},
    {HEAD "1,2,'cat\n", "!never closed", {}},
    {HEAD "{1 2, 0 1}\n", "!unexpected '0'", {}},
    {HEAD "{3 2}\n", "!unexpected '3'", {}},
    {HEAD "{0 2\n", "!line 8", {}},
    {"@relation r\n@attribute bag relational\n@data\n", "!line 2: the attribute 'bag'", {}},
    {"@relation r\n@attribute a real\n", "!before its @data line", {}},
    {"@relation r\n@attribute a real\n1\n", "!line 3 is neither", {}},
};

START_TEST(reads_arff)
{
    check_read_case(&arff_cases[_i]);
}
END_TEST

#define LABEL .label = "label"

static const read_case libsvm_cases[] = {
    {"+1 1:1.5 3:2\n-1 3:4\n", "x1,x2,x3;1.5,0,2:1;0,0,4:-1", {LABEL}},
    {"# made by hand\n0\n1 qid:7 2:5 # note 9:9\n", "x1,x2;0,0:0;0,5:1", {LABEL}},
    {"0 1:3\n1 1:5\n 1:6\n", "x1;3:?;5:1;6:?", {LABEL, .unlabelled = "0"}},
    {"1 0:3\n2 1:5\n", "x0,x1 -label(labels);3,0;0,5", {}},
    {"1,2 1:3\n2 1:5\n", "x1;3:[1 1];5:2", {LABEL, .label_sets = ","}},
    {"1 1:3\n2 2:5 1:1\n", "!line 2: unexpected '1:1'", {}},
    {"1 1:3\n2 5\n", "!line 2: unexpected '5'", {}},
    {"1 1:3\n2 1:x\n", "!line 2, column 2 (x1): 'x' is not a number", {}},
    {"1 1:3\n2 99999999999999999999:1\n", "!line 2 has an index above the limit", {}},
    {"1,2024-01-02 12:30\n5,2024-01-02 12:45\n", "x1 -x2(dates);1;5", {}},
};

START_TEST(reads_libsvm)
{
    check_read_case(&libsvm_cases[_i]);
}
END_TEST

START_TEST(reads_absent_indices_as_zero)
{
    write_file("narrow", "1 1:3\n");
    write_file("wide", "2 3:4\n");
    const smx_read_options options = {LABEL};
    check_files((const char *[]){"narrow", "wide"}, 2, &options, "x1,x2,x3;3,0,0:1;0,0,4:2");
    check_files((const char *[]){"wide", "narrow"}, 2, &options, "x1,x2,x3;0,0,4:2;3,0,0:1");
    const smx_model model = {
        .inputs = 2, .input_names = (char *[]){"x0", "x7"}, .input_levels = (smx_levels[2]){}};
    check_files((const char *[]){"wide"}, 1, &(smx_read_options){.model = &model}, "x0,x7;0,0");
}
END_TEST

START_TEST(finds_a_late_index_in_gzip)
{
    OUTPUT("(echo title; yes '1 1:0.5' | head -400000; echo 2 2:7) | gzip -1 >t");
    const char *path = "t";
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_load(&path, 1, &(smx_read_options){.skip = 1}, &table, &error));
    ck_assert_uint_eq(table->rows, 400001);
    ck_assert_double_eq(gsl_matrix_get(table->data.x, 400000, 1), 7);
    ck_assert_uint_eq(smx_table_line(table, 400000, &path), 400002);
    smx_table_free(table);
}
END_TEST

START_TEST(rejects_too_many_sparse_cells)
{
    OUTPUT("yes '1 50000:1' | head -90000 >t");
    check_files((const char *[]){"t"}, 1, nullptr, "!select fewer with `columns`");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sparse");
    TCase *tests = add_command_case(suite, "sparse");
    tcase_add_loop_test(tests, reads_arff, 0, COUNT(arff_cases));
    tcase_add_loop_test(tests, reads_libsvm, 0, COUNT(libsvm_cases));
    tcase_add_test(tests, reads_absent_indices_as_zero);
    tcase_add_test(tests, finds_a_late_index_in_gzip);
    tcase_add_test(tests, rejects_too_many_sparse_cells);
    return suite;
}
