/* Labels: their spellings, markers, sets, probabilities and files. */
#include "io/tables.h"

#define Y .label = "y"

static const read_case label_cases[] = {
    {"a,y\n1,\" cat \"\n2,cat\n", "a;1:cat;2:cat", {Y}},
    {"a,y\n1,cafe\xcc\x81\n2,caf\xc3\xa9\n", "a;1:café;2:café", {Y}},
    {"a,y\n1,1\n2,1.0\n3,1.000e+00\n4,007\n", "a;1:1;2:1;3:1;4:007", {Y}},
    {"a;y\n1,5;1\n2;1,0\n", "a;1.5:1;2:1", {Y}},
    {"a,y\n1,\n2,?\n3,cat\n", "a;1:?;2:?;3:cat", {Y}},
    {"a,y\n1,NA\n2,cat\n", "a;1:?;2:cat", {Y}},
    {"a,y\n1,NA\n2,\n3,EU\n", "!NA may be a class", {Y}},
    {"a,y\n1,NA\n2,\n3,EU\n", "a;1:NA;2:?;3:EU", {Y, .unlabelled = ""}},
    {"a,y\n1,NULL\n2,<NA>\n3,\\N\n4,#N/A\n5,n/a\n6,Na\n", "a;1:?;2:?;3:?;4:?;5:?;6:Na", {Y}},
    {"a,y\n1,NULL\n2,\n3,cat\n", "!NULL may be a class", {Y}},
    {"a,y\n1,null\n2,cat\n", "!`unlabelled=null`", {Y}},
    {"a,y\n1,None\n2,Mild\n",
     "a [t.csv: label column 'y': None is read as a class; give `unlabelled=None` if it means "
     "unlabelled];1:None;2:Mild",
     {Y}},
    {"a,y\n1,-\n2,+\n", "a;1:-;2:+", {Y}},
    {"a,y\n1,1.1\n2,1.10\n", "!'1.1' and '1.10' differ", {Y}},
    {"a;y\n1,5;1,1\n2;1,10\n", "a;1.5:1.1;2:1.10", {Y, .fold_case = SMX_NO}},
    {"a,y\n1,1.10\n2,1.2\n", "a;1:1.10;2:1.2", {Y}},
    {"a,y\n1,nan\n2,cat\n", "!`unlabelled=nan`", {Y}},
    {"a,y\n1,-1\n2,0\n3,1\n", "!`unlabelled=-1`", {Y}},
    {"a,y\n1,-1.0\n2,0\n3,1\n", "a;1:?;2:0;3:1", {Y, .unlabelled = "x,-1"}},
    {"a,y\n1,-1\n2,+1\n", "a;1:-1;2:1", {Y}},
    {"a,y\n1,a\n2,A\n3,a\n", "!'a' and 'A' differ only in case", {Y}},
    {"a,y\n1,A\n2,a\n3,a\n", "a;1:a;2:a;3:a", {Y, .fold_case = SMX_YES}},
    {"a,y\n1,A\n2,a\n", "a;1:A;2:a", {Y, .fold_case = SMX_NO}},
    {"a,y\n1,'=x\n2,'tis\n", "a;1:=x;2:'tis", {Y}},
    {"a,y\n1,b | a\n2,c\n3,\n4,c|c\n", "a;1:[1 1 0];2:c;3:?;4:c", {Y, .label_sets = "|"}},
    {"a,p_z,p_c\n1,.25,.75\n2,1,0\n3,,\n", "a;1:[0.75 0.25];2:z;3:?", {.soft_labels = "p_z,p_c"}},
    {"a,p,q\n1,.2,80\n", "!line 2, column 3 (q): the soft label is 80", {.soft_labels = "p,q"}},
    {"a,y\n1,2\n", "!only one of", {Y, .soft_labels = "a"}},
    {"a,b\n1,2\n", "!no column 'y' for `label`", {Y}},
};

START_TEST(reads_labels)
{
    check_read_case(&label_cases[_i]);
}
END_TEST

START_TEST(enforces_label_limit)
{
    check_generated_table(&(generated_table){"a,y",
                                             100000 + _i,
                                             "0.5, \"c\" i",
                                             _i ? "!limit of 100000" : "a;0.5:c0;",
                                             {Y, .many_classes = true}});
}
END_TEST

static smx_table *load_table(const smx_read_options *options)
{
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_load((const char *[]){"t.csv"}, 1, options, &table, &error));
    return table;
}

START_TEST(sorts_classes)
{
    write_file("t.csv", _i ? "a,y\n1,10\n2,9\n3,-2.5\n" : "a,y\n1,b\n2,9\n3,10\n");
    smx_table *table = load_table(&(smx_read_options){Y});
    ck_assert_str_eq(table->data.class_names[0], _i ? "-2.5" : "10");
    for (int row = 0; row < 3; row++)
        ck_assert_int_eq(table->data.labels[row], 2 - row);
    smx_table_free(table);
}
END_TEST

START_TEST(deduplicates_patterns)
{
    write_file("t.csv", "a,y\n1,a|b\n2,b|a\n3,a|b\n");
    smx_table *table = load_table(&(smx_read_options){Y, .label_sets = "|"});
    ck_assert_uint_eq(table->data.soft_labels->size1, 1);
    smx_table_free(table);
}
END_TEST

START_TEST(rejects_unique_labels)
{
    OUTPUT("(echo a,y; seq 60 | sed 's/.*/0.&,n&/') >t.csv");
    check_files((const char *[]){"t.csv"}, 1, &(smx_read_options){Y}, "!`many_classes`");
    smx_table *table = load_table(&(smx_read_options){Y, .many_classes = true});
    ck_assert_uint_eq(table->data.classes, 60);
    smx_table_free(table);
}
END_TEST

START_TEST(rejects_real_labels_but_not_integers)
{
    OUTPUT("(echo a,y; seq 600 | awk '{ print $1 / 7 \",\" $1 %% 60 / 4 }') >t.csv");
    check_files((const char *[]){"t.csv"}, 1, &(smx_read_options){Y}, "!`many_classes`");
    OUTPUT("(echo a,y; seq 600 | awk '{ print $1 / 7 \",\" $1 %% 60 }') >t.csv");
    smx_table *table = load_table(&(smx_read_options){Y});
    ck_assert_uint_eq(table->data.classes, 60);
    smx_table_free(table);
}
END_TEST

static const char *const label_files[][2] = {
    {"big cat\n\ndog", "a;1:big cat;5:?;3:dog"},
    {"y\r\n\"a,b\"\r\n\"\"\r\ndog\r\n", "a;1:a,b;5:?;3:dog"},
    {"cat\ncat\n\n\n\n", "a;1:cat;5:cat;3:?"},
    {"y\ncat\ndog\n\n", "!could be a header or a label"},
    {"cat\ndog\n", "!2 labels, but the table has 3 rows"},
    {"cat\ncat\ndog\ndog\n", "!delete line 1 if it is a header"},
    {",y\n0,cat\n1,dog\n2,cat\n", "!several columns"},
};

START_TEST(reads_labels_from_lines)
{
    write_file("y.txt", label_files[_i][0]);
    check_read_case(&(read_case){"a\n1\n5\n3\n", label_files[_i][1], {.labels_from = "y.txt"}});
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("labels");
    TCase *tests = add_command_case(suite, "labels");
    tcase_add_loop_test(tests, reads_labels, 0, COUNT(label_cases));
    tcase_add_loop_test(tests, sorts_classes, 0, 2);
    tcase_add_test(tests, deduplicates_patterns);
    tcase_add_test(tests, rejects_unique_labels);
    tcase_add_test(tests, rejects_real_labels_but_not_integers);
    tcase_add_loop_test(tests, reads_labels_from_lines, 0, COUNT(label_files));
    tcase_add_loop_test(tests, enforces_label_limit, 0, 2);
    return suite;
}
