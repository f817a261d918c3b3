/* Text columns as categories, from files and from memory. */
#include "io/tables.h"

#include <math.h>
#include <stdlib.h>

#define ALL .category_use = SMX_CATEGORIES_ALL
#define IF_NEEDED .category_use = SMX_CATEGORIES_IF_NEEDED
#define PETS "a,c\n1,dog\n5,cat\n2,\n7,dog\n3,cat\n"
#define CODED "a,c;1,1=dog;5,0=cat;2,nan;7,1=dog;3,0=cat"

static const read_case literal_cases[] = {
    {PETS, CODED, {ALL}},
    {"a,c\n.5,u\n1,u\n2,v\n3,v\n", "a -c(text);0.5;1;2;3", {IF_NEEDED}},
    {"a,c\n.5,u\n1,u\n2,v\n3,v\n", "c;0=u;0=u;1=v;1=v", {IF_NEEDED, .ignore = "a"}},
    {PETS, "a -c(text);1;5;2;7;3", {}},
    {PETS, "a -c(text);1;5;2;7;3", {IF_NEEDED}},
    {PETS, CODED, {IF_NEEDED, .categories = "c"}},
    {PETS, CODED, {IF_NEEDED, .columns = "a,c"}},
    {PETS, CODED, {IF_NEEDED, .columns = "a", .categories = "c"}},
    {PETS, "!'dog' is not a number", {.columns = "a,c"}},
    {PETS, "!no column 'z' for `categories`", {.categories = "z"}},
    {PETS, "!both the label and a feature", {.categories = "c", .label = "c"}},
    {"a\n10\n9.0\n9\nNA\n", "a;1=10;0=9;0=9;nan", {.categories = "a"}},
    {"a,b\n1,2\n3,more\n", "!list it in `categories`", {ALL}},
    {"c\nTRUE\nFALSE\nNULL\nTRUE\nFALSE\n", "c;1=TRUE;0=FALSE;nan;1=TRUE;0=FALSE", {ALL}},
    {"c\nNone\nGood\nNone\nGood\n", "c;1=None;0=Good;1=None;0=Good", {ALL}},
    {"c\nx\nX\nx\ny\n",
     "c [t.csv: in 1 column, levels that differ only in case or form are merged, such as 'x' "
     "and 'X' in 'c'; give `fold_case=no` to keep them apart];0=x;0=x;0=x;1=y",
     {ALL}},
    {"c\nx\nX\nx\nX\n", "c;1=x;0=X;1=x;0=X", {ALL, .fold_case = SMX_NO}},
    {"y,n\ny,y\nn,n\nn,y\n", "x1,x2;1=y,0=n;1=y,1=y;0=n,0=n;0=n,1=y", {IF_NEEDED}},
    {"u,v\n1 to 5,y\n1 to 5,y\n6 to 9,n\n6 to 9,n\n",
     "u,v;0=1 to 5,1=y;0=1 to 5,1=y;1=6 to 9,0=n;1=6 to 9,0=n",
     {ALL}},
    {"u,v\ny,y\nn,n\nn,y\ny,n\n", "u,v;1=y,1=y;0=n,0=n;0=n,1=y;1=y,0=n", {IF_NEEDED}},
};

START_TEST(reads_small_tables)
{
    check_read_case(&literal_cases[_i]);
}
END_TEST

#define LETTER(n) "substr(\"pqrs\", i % " #n " + 1, 1)"

static const generated_table generated_cases[] = {
    {"name,c", 200, "\"n\" i, " LETTER(2), "c -name(text);0=p;", {ALL}},
    {"name,c", 200, "\"n\" int(i / 3), " LETTER(2), "c -name(text);0=p;", {ALL}},
    {"name,c", 12000, "\"n\" i, " LETTER(2), "c -name(text);0=p;", {ALL}},
    {"name,c", 12000, "\"n\" i, " LETTER(2), "!limit of 10000", {ALL, .categories = "name"}},
    {"town,a", 400, "(i % 4 ? \"big\" : \"t\" i), i / 8", "town,a;1=t0,0;0=big,", {ALL}},
    {"site_id,c", 200, LETTER(3) ", " LETTER(2), "c -site_id(identifiers);", {ALL}},
    {"id,c", 200, "i + 1, " LETTER(2), "c -id(row numbers);0=p;", {IF_NEEDED}},
    {"same,a", 200, "\"Y\", i / 8", "a -same(text);", {ALL}},
    {"c,a,y", 60, LETTER(3) ", i / 8, i % 3", "a -c(the label again);", {ALL, .label = "y"}},
    {"c,a,y", 40, LETTER(2) ", i / 8, i % 2", "c,a;", {ALL, .label = "y"}},
    {"c,a,y", 60, LETTER(4) ", i / 8, i % 2", "c,a;", {ALL, .label = "y"}},
    {"c,a,y", 60, LETTER(2) ", i / 8, i % 4", "c,a;", {ALL, .label = "y"}},
    {"c,a,y", 60, LETTER(3) ", i / 8, i % 3", "c,a;", {ALL, .label = "y", .categories = "c"}},
    {"c,a", 1500, "(i < 1200 ? \"None\" : \"Good\"), i / 8", "c,a;1=None,0;", {ALL}},
    {"c,a", 1500, "(i < 1200 ? \"None\" : i), i / 8", "c,a;nan,0;", {ALL}},
};

START_TEST(infers_categories)
{
    check_generated_table(&generated_cases[_i]);
}
END_TEST

static const smx_model model = {.inputs = 2,
                                .input_names = (char *[]){"a", "c"},
                                .input_levels =
                                    (smx_levels[]){{}, {3, (const char *[]){"dog", "Cat", "1"}}}};

static const read_case model_cases[] = {
    {"c,a\nCat,1\n DOG ,2\n1.0,3\n?,4\n", "a,c;1,1=Cat;2,0=dog;3,2=1;4,nan", {}},
    {"5,dog\n6,Cat\n", "a,c;5,0=dog;6,1=Cat", {}},
    {"a,c\n1,hen\n2,dog\n3,hen\n",
     "a,c [t.csv: 2 cells are read as missing because the level is not in the model, such as 'hen' "
     "in column 'c'];1,nan;2,0=dog;3,nan",
     {}},
    {"a\n1\n", "!no column 'c'", {}},
};

START_TEST(matches_a_models_levels)
{
    read_case test = model_cases[_i];
    test.options.model = &model;
    check_read_case(&test);
}
END_TEST

START_TEST(streams_levels_past_the_limit)
{
    OUTPUT("(echo a,c; seq 11000 | sed 's/.*/1,v&/'; echo 1,; echo 2,cat) >t");
    const smx_read_options options = {.model = &model};
    smx_reader *reader;
    smx_block block;
    smx_error error;
    ASSERT_OK(smx_reader_open("t", &options, 0, &reader, &error));
    ASSERT_OK(smx_reader_next(reader, &block, &error));
    ck_assert_uint_eq(block.rows, 11002);
    ck_assert(block.unseen[2 * 10999 + 1] && !block.unseen[2 * 11000 + 1]);
    ck_assert_double_eq(gsl_matrix_get(&block.x, 11001, 1), 1);
    size_t count;
    ASSERT_CONTAINS(smx_reader_notes(reader, &count)->message, "11000 cells");
    ck_assert_uint_eq(count, 1);
    smx_reader_close(reader);
}
END_TEST

START_TEST(allows_absent_text_in_later_files)
{
    write_file("t", PETS);
    write_file("u", "a\n9\n");
    write_npy("v", "<f8", false, "1, 1", (double[]){8}, sizeof(double));
    check_files((const char *[]){"t", "u", "v"}, 3, &(smx_read_options){ALL}, CODED ";9,nan;8,nan");
    check_files((const char *[]){"v"}, 1, &(smx_read_options){.categories = "1", .memory = 1},
                "x1;0=8");
}
END_TEST

START_TEST(reads_columns_in_memory)
{
    const double cells[] = {1, 0, 5, 1, 2, 2, 7, 0, 3, 1}, labels[] = {2, 1, NAN, 1, 2};
    smx_column columns[] = {
        {"a", cells, .stride = 2},
        {"c", cells + 1, 2, .levels = {3, (const char *[]){"dog", "cat", "NA"}}},
        {"y", .values = labels}};
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_from_columns(
        columns, 3, 5, &(smx_read_options){ALL, .label = "y", .keep = "c,a"}, &table, &error));
    char *actual = render_table(table, true);
    ck_assert_str_eq(actual, "a,c;1,1=dog:2;5,0=cat:1;2,nan:?;7,1=dog:1;3,0=cat:2");
    ck_assert_str_eq(smx_table_kept(table, 2, 0), "NA");
    ck_assert_str_eq(smx_table_kept(table, 3, 1), "7");
    free(actual);
    smx_table_free(table);
    columns[1].levels.names = (const char *[]){"1.5", " 4", "?"};
    columns[1].may_be_numbers = true;
    ASSERT_OK(smx_table_from_columns(columns, 2, 5, &(smx_read_options){ALL}, &table, &error));
    actual = render_table(table, true);
    ck_assert_str_eq(actual, "a,c;1,1.5;5,4;2,nan;7,1.5;3,4");
    free(actual);
    smx_table_free(table);
    columns[1].levels.count = 2;
    ck_assert_int_eq(smx_table_from_columns(columns, 3, 5, nullptr, &table, &error), SMX_BAD_DATA);
    ASSERT_CONTAINS(error.message, "row 3, column 2 (c): the level code is 2");
}
END_TEST

START_TEST(keeps_cells_of_several_files)
{
    write_file("t", "ref;a\n\"x;y\";1,5\n007;2\n");
    write_file("u", "a\n9\n");
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_load((const char *[]){"t", "u"}, 2,
                             &(smx_read_options){.keep = "ref,a", .columns = "a"}, &table, &error));
    const char *const expected[][2] = {{"x;y", "1.5"}, {"007", "2"}, {"", "9"}};
    for (size_t i = 0; i < 6; i++)
        ck_assert_str_eq(smx_table_kept(table, i / 2, i % 2), expected[i / 2][i % 2]);
    ck_assert_str_eq(table->kept_names[0], "ref");
    ck_assert_ptr_null(smx_table_kept(table, 3, 0));
    smx_table_free(table);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("categories");
    TCase *tests = add_command_case(suite, "categories");
    tcase_add_loop_test(tests, reads_small_tables, 0, COUNT(literal_cases));
    tcase_add_loop_test(tests, infers_categories, 0, COUNT(generated_cases));
    tcase_add_loop_test(tests, matches_a_models_levels, 0, COUNT(model_cases));
    tcase_add_test(tests, streams_levels_past_the_limit);
    tcase_add_test(tests, allows_absent_text_in_later_files);
    tcase_add_test(tests, reads_columns_in_memory);
    tcase_add_test(tests, keeps_cells_of_several_files);
    return suite;
}
