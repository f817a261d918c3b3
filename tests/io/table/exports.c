/* The conventions of survey tools and statistics packages. */
#include "io/tables.h"

#include <math.h>
#include <stdlib.h>

#define ALL .category_use = SMX_CATEGORIES_ALL
#define IF_NEEDED .category_use = SMX_CATEGORIES_IF_NEEDED
#define REGIONS "r\nEU\nNA\nAS\nEU\nNA\nAS\n"
#define ARFF_HEADER "@relation r\n@attribute g {AA,Aa,NA}\n@attribute y {NA,x,X}\n@data\n"

static const read_case missing_marker_cases[] = {
    {REGIONS, "!column 'r', NA may be a level like 'EU'", {ALL}},
    {"r\nEMEA\nNA\nAPAC\nEMEA\nAPAC\n", "!give `missing=` if it is a level", {ALL}},
    {REGIONS, "r;1=EU;2=NA;0=AS;1=EU;2=NA;0=AS", {ALL, .missing = ""}},
    {REGIONS, "r;1=EU;nan;0=AS;1=EU;nan;0=AS", {ALL, .missing = "NA"}},
    {"r\n\"EU\"\nNA\n\"AS\"\n\"EU\"\n\"AS\"\n", "r;1=EU;nan;0=AS;1=EU;0=AS", {ALL}},
    {"r\nYES\nNA\nNO\nYES\nNO\n", "r;1=YES;nan;0=NO;1=YES;0=NO", {ALL}},
    {"r\nK\nNa\nK\nNa\n", "r;0=K;1=Na;0=K;1=Na", {ALL}},
    {"a,r\n.5,EU\n1,NA\n2,AS\n3,EU\n4,AS\n", "a -r(text);0.5;1;2;3;4", {IF_NEEDED}},
    {"a,y\n1,EU\n2,NA\n3,AS\n", "!NA may be a class", {.label = "y"}},
    {"a,y\n1,\"EU\"\n2,NA\n3,\"AS\"\n", "a;1:EU;2:?;3:AS", {.label = "y"}},
    {"a,b\n1,.a\n.z,#NULL!\n#NULL!,2\n", "a,b;1,nan;nan,nan;nan,2", {}},
    {"a,b\n-99.0,NA\n1,refused\n2,unsure\n999,4\n",
     "a,b;nan,nan;1,nan;2,nan;nan,4",
     {.missing = "-99, 999,refused,unsure"}},
    {"a,y\n1,9\n9,2\n2,?\n",
     "a;0=1:?;nan:2;1=2:?",
     {.missing = "9", .label = "y", .categories = "a"}},
    {"c,y\nu,1\n.a,2\nv,.b\nu,#NULL!\nv,1\n",
     "c;0=u:1;nan:2;1=v:?;0=u:?;1=v:1",
     {ALL, .label = "y"}},
    {"a,b\n1,2\n3,refused\n4,5\n", "!list it in `missing`", {}},
};

static const read_case header_cases[] = {
    {"a,b\nHow old?,\"How\ntall?\"\nQID1,QID2\n1,2\n3,4\n5,6\n", "!give `header_rows=3`", {}},
    {"a,b\nHow old?,\"How\ntall?\"\nQID1,QID2\n1,2\n", "a,b;1,2", {.header_rows = 3}},
    {"Title,,\n\na,,c\nu,v,w\n,,\n1,2,3\n", "a,column 2,c;1,2,3", {.header_rows = 3}},
    {"a,b\n-,-\n1,2\n", "a,b;nan,nan;1,2", {.header_rows = 1}},
    {"a,t\ncm,\n1,x\n3,y\n", "!the header's row count in `header_rows`", {}},
    {"a\n1\n", "!contradicts", {.header_rows = 2, .header = SMX_NO}},
};

static const read_case checkbox_cases[] = {
    {"a,b,c\n1,,7\n,1,7\n1,1,\n", "a,b,c;1=1,0=,7;0=,1=1,7;1=1,1=1,nan", {IF_NEEDED}},
    {"a,b,c\n1,,3\n,2,3\n1,2,\n", "a,b,c;1=1,0=,1=3;0=,1=2,1=3;1=1,1=2,0=", {ALL, .memory = 1}},
    {"a,t\n5,x\n2,\n4,x\n", "a,t;5,1=x;2,0=;4,1=x", {ALL}},
    {"a,b\n1,1\n1,\n", "a,b;1,1;1,nan", {}},
};

static const read_case declared_level_cases[] = {
    {ARFF_HEADER "AA,NA\nAa,x\nNA,X\nAA,?\nAa,x\n?,x\n",
     "g;0=AA:NA;1=Aa:x;2=NA:X;0=AA:?;1=Aa:x;nan:x",
     {ALL, .label = "y"}},
    {ARFF_HEADER "AA,x {2}\n", "!line 5: unexpected '{2}'", {ALL}},
    {ARFF_HEADER "AA,x{2}\n", "!instance weights", {ALL}},
    {"1 1:3#note\n2#none\n", "x1;3:1;0:2", {.label = "label"}},
};

START_TEST(reads_missing_markers)
{
    check_read_case(&missing_marker_cases[_i]);
}
END_TEST

START_TEST(skips_extra_header_rows)
{
    check_read_case(&header_cases[_i]);
}
END_TEST

START_TEST(reads_checkboxes)
{
    check_read_case(&checkbox_cases[_i]);
}
END_TEST

START_TEST(preserves_declared_levels)
{
    check_read_case(&declared_level_cases[_i]);
}
END_TEST

#define LETTER(n) "substr(\"pqrs\", i % " #n " + 1, 1)"

static const generated_table column_cases[] = {
    {"u,v",
     40,
     "(i ? " LETTER(2) " : \"Why?\"), (i ? " LETTER(3) " : \"How?\")",
     "!`header_rows=2`",
     {ALL}},
    {"Plant No,a", 60, "i % 7 + 1, i / 8", "a -Plant No(row numbers);", {}},
    {"bird,a", 150, "(i < 90 ? i : i - 90), i / 8", "a -bird(row numbers);", {}},
    {"Sample Number,a", 60, "i * i % 7, i / 8", "a -Sample Number(identifiers);", {}},
    {"shift,a", 96, "i % 24, i / 8", "shift,a;", {}},
    {"week,a", 156, "i % 52 + 1, i / 8", "week,a;", {}},
    {"Reynolds number,a", 60, "i * i + 7, i / 8", "Reynolds number,a;", {}},
    {"Phone,a", 20, "\"55512\" 10000 + i * 37 % 91 \".0\", i / 8", "a -Phone(identifiers);", {}},
    {"home,a", 20, "\"07700 9001\" 10 + i * 37 % 71, i / 8", "a -home(identifiers);", {}},
    {"phone,a", 20, "i % 2, i / 8", "phone,a;", {}},
    {"income,a", 20, "5551000 + i * 37 % 91, i / 8", "income,a;", {}},
    {"c,a,y",
     60,
     LETTER(2) ", i / 8, (i < 2 ? " LETTER(2) " : \"\")",
     "a -c(the label again);",
     {ALL, .label = "y"}},
    {"c,a,y", 30, "i % 2, i / 8, i % 2", "a -c(the label again);", {.label = "y"}},
    {"c,a,y", 8, "i % 2, i / 8, i % 2", "c,a;", {.label = "y"}},
    {"c,a,y", 30, "(i < 29 ? i % 2 : 0), i / 8, i % 2", "c,a;", {.label = "y"}},
    {"u,v,a", 40, LETTER(2) ", " LETTER(3) ", i / 8", "u,v,a;", {IF_NEEDED}},
    {"u,b,a", 40, LETTER(2) ", i / 4, i / 8", "b,a -u(text);", {IF_NEEDED}},
};

START_TEST(classifies_columns)
{
    check_generated_table(&column_cases[_i]);
}
END_TEST

START_TEST(preserves_declared_levels_in_memory)
{
    const double codes[] = {0, 1, 2, 3, 0, 1, 2, 3};
    const smx_levels levels = {4, (const char *[]){"AA", "Aa", "aa", "NA"}};
    const smx_column columns[] = {{"g", codes, .levels = levels, .has_declared_levels = true},
                                  {"y", codes, .levels = levels, .has_declared_levels = true}};
    const smx_model model = {.inputs = 1, .input_names = (char *[]){"g"}, .input_levels = &levels};
    const smx_read_options options = {ALL, .label = "y", .columns = "g",
                                      .model = _i ? &model : nullptr};
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_from_columns(columns, 2, 4, &options, &table, &error));
    char *actual = render_table(table, true);
    ck_assert_str_eq(actual, _i ? "g;0=AA:AA;1=Aa:Aa;2=aa:aa;3=NA:NA"
                                : "g;0=AA:AA;1=Aa:Aa;3=aa:aa;2=NA:NA");
    free(actual);
    smx_table_free(table);
}
END_TEST

START_TEST(replaces_missing_codes_in_npy)
{
    write_npy("t.npy", "<f4", false, "3, 2", (float[]){1, 2, -99.9F, 3, NAN, 4}, 6 * sizeof(float));
    check_files((const char *[]){"t.npy"}, 1,
                &(smx_read_options){.missing = "-99.9", .memory = (size_t)_i, .allow_floats = true},
                "x1,x2;1,2;nan,3;nan,4");
}
END_TEST

START_TEST(applies_a_model_as_it_was_fitted)
{
    OUTPUT("awk -v OFS=, 'BEGIN { print \"a,r,box,y\"; for (i = 0; i < 120; i++) print i * 7 %% 11 "
           "/ 4, "
           "substr(\"EUNAAS\", i %% 3 * 2 + 1, 2), (i %% 2 ? 1 : \"\"), (i %% 3 == 1 ? \"NA\" : i "
           "%% 2 ? \"on\" : \"off\") }' >t.csv");
    OUTPUT("semimix train t.csv --label y --missing '' --unlabelled '' -o m.json");
    write_file("new.csv", "a,r,box,y\n1,NA,,NA\n1,EU,,off\n1,EU,1,on\n");
    ck_assert_str_eq(OUTPUT("semimix predict m.json new.csv | cut -d, -f1 | xargs"),
                     "class NA off on\n");
    OUTPUT("semimix impute m.json new.csv --label y | cmp - new.csv");
    ck_assert_str_eq(OUTPUT("printf 'a,r,box\\n-99,EU,1\\n' | semimix impute m.json - --missing "
                            "-99 | awk -F, 'NR > 1 { print ($1 > 0 && $1 < 2.5) }'"),
                     "1\n");
}
END_TEST

/* The command opens the pipe of labels after it has mapped the matrix. */
START_TEST(reports_truncation_during_a_fit)
{
    static double cells[4000];
    for (int i = 0; i < COUNT(cells); i++)
        cells[i] = sin(i);
    write_npy("t.npy", "<f8", false, "2000, 2", cells, sizeof cells);
    ASSERT_FAILS(1, "t.npy was truncated",
                 "mkfifo y; (exec >y; truncate -s 0 t.npy; seq 2000 | cut -c1) & semimix train "
                 "t.npy --labels-from y -o m.json");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("exports");
    TCase *tests = add_command_case(suite, "exports");
    tcase_add_loop_test(tests, reads_missing_markers, 0, COUNT(missing_marker_cases));
    tcase_add_loop_test(tests, skips_extra_header_rows, 0, COUNT(header_cases));
    tcase_add_loop_test(tests, reads_checkboxes, 0, COUNT(checkbox_cases));
    tcase_add_loop_test(tests, preserves_declared_levels, 0, COUNT(declared_level_cases));
    tcase_add_loop_test(tests, classifies_columns, 0, COUNT(column_cases));
    tcase_add_loop_test(tests, preserves_declared_levels_in_memory, 0, 2);
    tcase_add_loop_test(tests, replaces_missing_codes_in_npy, 0, 2);
    tcase_add_test(tests, applies_a_model_as_it_was_fitted);
    tcase_add_test(tests, reports_truncation_during_a_fit);
    return suite;
}
