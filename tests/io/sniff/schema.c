/* Variants of delimited text: each must give the canonical table or an error message. */
#include "io/tables.h"

#include <stdlib.h>

static const char canonical_table[] = "a,b;1.5,-2:cat;3,40.25:dog";

static const char *const equivalent_files[] = {
    "a,b,y\n1.5,-2,cat\n3,40.25,dog\n",
    "a;b;y\n1.5;-2;cat\n3;40.25;dog\n",
    "a\tb\ty\n1.5\t-2\tcat\n3\t40.25\tdog\n",
    "a|b|y\n1.5|-2|cat\n3|40.25|dog\n",
    "  a     b  y\n1.5    -2  cat \n  3 40.25  \"dog\"\n",
    "a;b;y\n1,5;-2;cat\n3;40,25;dog\n",
    "a\tb\ty\n1,5\t-2\tcat\n3\t40,25\tdog\n",
    "a b y\n1,5 -2 cat\n3 40,25 dog\n",
    "\"a\",\"b\",\"y\"\n\"1.5\",\"-2\",\"cat\"\n\"3\",\"40.25\",\"dog\"\n",
    "a,b,y\r\n1.5,-2,cat\r\n3,40.25,dog\r\n",
    "a,b,y\r1.5,-2,cat\r3,40.25,dog\r",
    "a,b,y\r\r\n1.5,-2,cat\n3,40.25,dog",
    "\xef\xbb\xbf\"a\",b,y\n1.5,-2,cat\n3,40.25,dog\n",
    "sep=;\na;b;y\n1.5;-2;cat\n3;40.25;dog\n",
    "\na,b,y\n\n1.5,-2,cat\n  \n3,40.25,dog\n\n\n",
    ",,\na,b,y\n1.5,-2,cat\n,,\n\"\",\"\",\"\"\n3,40.25,dog\n,,\n",
    "a,b,y,\n1.5,-2,cat,\n3,40.25,dog,\n",
    "a,b,y\n1.5,-2,cat,\n3,40.25,dog,\n",
    "a,b,y,\n1.5,-2,cat\n3,40.25,dog\n",
    "a , b , y \n 1.5 , -2 , cat \n3,\u00a040.25, \"dog\" \n",
    "# it's \"raw\n#\na,b,y\n1.5,-2,cat\n# checked\n3,40.25,dog\n",
    "# a b y\n1.5 -2 cat\n3 40.25 dog\n",
    "% made by hand\n% in the lab\n% on a Monday\n%\na b y\n1.5 -2 cat\n3 40.25 dog\n",
    "% a b y\n1.5 -2 cat\n3 40.25 dog\n",
    "a,b,y\n1.5,-2,'cat'\n3,40.25,dog\n",
    "# a,b,y\n1.5,-2,cat\n3,40.25,dog\n",
    "Pets, by size\n\na,b,y\n1.5,-2,cat\n3,40.25,dog\n",
    "Pets,,\n,,\na,b,y\n1.5,-2,cat\n3,40.25,dog\n",
    "Exported,2024-01-02\nRows,2\na,b,y\n1.5,-2,cat\n3,40.25,dog\n",
    "Sizes,,Kind\na,b,y\n1.5,-2,cat\n3,40.25,dog\n",
    "```csv\na,b,y\n1.5,-2,cat\n3,40.25,dog\n```\n",
    "a,b,y\n15e-1,-2.,cat\n+3,.4025E+2,dog\n",
    "a,b,Y\n1.5,-2,cat\n3,40.25,dog\n",
};

START_TEST(reads_equivalent_files)
{
    check_read_case(&(read_case){equivalent_files[_i], canonical_table, {.label = "y"}});
}
END_TEST

static const read_case header_cases[] = {
    {"1.5,2,cat\n3,4,dog\n", "x1,x2;1.5,2:cat;3,4:dog", {.label = "3"}},
    {"1.5,2,cat\n", "x1,x2;1.5,2:cat", {.label = "x3"}},
    {"Group 1, 2, 3\nGroup 2, 5, 7\n", "x2,x3 -x1(text);2,3;5,7", {0}},
    {"1.5\n2.5\n", "x1;1.5;2.5", {0}},
    {"size\n1.5\n2.5\n", "size;1.5;2.5", {0}},
    {"Title\n1.5,2,3\n3,4,5\n", "x1,x2,x3;1.5,2,3;3,4,5", {0}},
    {"NA,NA,cat\n1.5,2,dog\n3,4,dog\n", "x1,x2;nan,nan:cat;1.5,2:dog;3,4:dog", {.label = "3"}},
    {"\"\",\"a\"\n\"1\",5.5\n\"2\",7\n", "a -column 1(row names);5.5;7", {0}},
    {"\"a\" \"b\"\n\"7\" 5.5 1\n\"2\" 7 0\n", "a,b -column 1(row names);5.5,1;7,0", {0}},
    {"a,b\nFiat,5.5,1\nVolvo,7,0\n", "a,b -column 1(row names);5.5,1;7,0", {0}},
    {",a\n7,5.5\n3,7\n", "a -column 1(row names);5.5;7", {0}},
    {"Unnamed: 0,a\n7,5.5\n3,7\n", "a -Unnamed: 0(row names);5.5;7", {0}},
    {",a\n0.5,5.5\n3,7\n", "column 1,a;0.5,5.5;3,7", {0}},
    {"0,1\n1.5,2.5\n3.5,4.0\n", "x1,x2;1.5,2.5;3.5,4", {0}},
    {",0,1\n0,7,2\n1,3,4\n", "x1,x2 -column 1(row names);7,2;3,4", {0}},
    {"0,1,2\n1.5,2.5,cat\n3.5,4.0,dog\n", "x1,x2;1.5,2.5:cat;3.5,4:dog", {.label = "2"}},
    {"0,1,y\n5,2,0\n3,4,1\n", "x1,x2;5,2:0;3,4:1", {.label = "y"}},
    {"0,1\n1,0\n1,1\n", "!`header=yes` or `header=no`", {0}},
    {"0,1\n1,0\n", "x1,x2;0,1;1,0", {.header = SMX_NO}},
    {"7,8\n1,0\n", "7,8;1,0", {.header = SMX_YES}},
    {"a,2019,2020\n1,5,6\n2,7,8\n4,5,6\n", "a,2019,2020;1,5,6;2,7,8;4,5,6", {0}},
    {"y,2019,2020\ncat,5,6\ndog,7,8\n", "2019,2020 -y(text);5,6;7,8", {0}},
    {"y,2019,2020\ncat,950,2100\ndog,7000,1900\n", "2019,2020 -y(text);950,2100;7000,1900", {0}},
    {"y,2020,2019\ncat,950,2100\ndog,7000,1900\n", "2020,2019 -y(text);950,2100;7000,1900", {0}},
    {"# made by hand\n1.5 2 3\n3 4 5\n", "x1,x2,x3;1.5,2,3;3,4,5", {0}},
    {"y,1850,2020\ncat,5,6\ndog,7,8\n", "!could be a header", {0}},
    {"y,2019\ncat,5\ndog,7\n", "!could be a header", {0}},
    {"Ann,1901,1903\nBo,1910,1990\n", "x2,x3 -x1(text);1901,1903;1910,1990", {0}},
    {"1.5,'-1'\n2,'1'\n3,'1'\n", "x1;1.5:-1;2:1;3:1", {.label = "2"}},
    {"1.5,>5K\n2,<5K\n", "x1;1.5:>5K;2:<5K", {.label = "2"}},
    {"% fat,% water\n1,2\n3,4\n", "% fat,% water;1,2;3,4", {0}},
    {"%x,1\n%y,2\n", "x2 -x1(text);1;2", {0}},
    {"1.5,oops\n2,3\n4,5\n", "!line 1 could be a header", {0}},
    {"Na,K\n1,2\n", "Na,K;1,2", {0}},
    {"a,b\ncm,kg\n1,2\n3,4\n", "!line 2 looks like units", {0}},
    {"x,y\na,b\n1,2\n", "a,b;1,2", {.skip = 1}},
    {"a,b,a\n1,2,3\n", "!columns 1 and 3 have the duplicate name 'a'", {0}},
    {"a,b\n", "!has no rows", {0}},
    {"", "!is empty", {0}},
};

static const read_case column_cases[] = {
    {"a,note\n1,\"x, \"\"y\"\"\nz\"\n2,3.5\" disc\n5,w\n", "a -note(text);1;2;5", {0}},
    {"a,d,e\n1,2024-01-02,31.01.2024\n5,2024-01-03,1/2/24\n", "a -d(dates) -e(dates);1;5", {0}},
    {"pay,end_date\n45300,45292\n41000,45293\n", "pay -end_date(dates);45300;41000", {0}},
    {"a,b\n1,\n5,NA\n", "a -b(empty);1;5", {0}},
    {"a,b\n1,NA\n?,2\nn/a,NaN\n,3\n", "a,b;1,nan;nan,2;nan,nan;nan,3", {0}},
    {"tag,a\n#7,1\n#9,5\n", "a -tag(text);1;5", {0}},
    {"ID,a\n7,1\n9,1\n10,1\n15,1\n", "a -ID(row numbers);1;1;1;1", {0}},
    {"Id,plot_id,userId,acid\n9,2,1,4\n7,2,,3\n",
     "acid -Id(identifiers) -plot_id(identifiers) -userId(identifiers);4;3",
     {0}},
    {"Id,NO\n9,2\n7,1\n0.5,4\n", "Id,NO;9,2;7,1;0.5,4", {0}},
    {"\"\",\"u\",\"v\"\n\"1\",\"y\",\"n\"\n\"2\",\"n\",\"y\"\n", "!no numeric column", {0}},
    {"id,a\n7,1\n9,1\n10,1\n15,1\n", "id;7;9;10;15", {.columns = "id"}},
    {"t,a\n1,7\n2,7\n3,7\n4,7\n", "t,a;1,7;2,7;3,7;4,7", {0}},
    {"a,b,c,d\n1,2,3,4\n", "d,a,b;4,1,2", {.columns = "d, 1:b"}},
    {"a,b,c\n1,2,3\n", "b;2", {.ignore = "a,3"}},
    {"\"a,b\",c\n1,2\n", "c;2", {.ignore = "a,b"}},
    {"a,b\n1,2\n", "!no column 'z' for `ignore`; its columns are a, b", {.ignore = "z"}},
    {"a,b,c,d,e,f,g,h,y\n1,2,3,4,5,6,7,8,9\n", "!f, g, ..., y", {.label = "z"}},
    {"a,b\n1,2\n", "!both the label and a feature", {.columns = "a,b", .label = "b"}},
    {"a,w\n1,2\n3,0\n", "a;1*2;3*0", {.weight = "w"}},
    {"a,w\n1,2\n3,-1\n", "!line 3, column 2 (w): the weight is -1", {.weight = "w"}},
    {"a,w\n1,2\n3,\n", "!the weight is missing", {.weight = "w"}},
    {"a,b\nx,y\n", "!no numeric column", {0}},
};

static const read_case error_cases[] = {
    {"a,b\n1,2\n3,about 4\n5,6\n", "!t.csv: line 3, column 2 (b): 'about 4' is not", {0}},
    {"a,b\n1,gone\n3,gone\n5,6\n7,gone\n", "!line 2, column 2 (b)", {0}},
    {"a,b\n1,2 kg\n3,4 kg\n", "!line 2, column 2 (b): '2 kg'", {0}},
    {"a,b\n1,$2\n3,$4\n", "!'$2'", {0}},
    {"a,b\n1,\"1,234\"\n3,\"2,000\"\n", "!thousands separator", {0}},
    {"a,b\n1,2\n3,-inf\n", "!line 3, column 2", {0}},
    {"a,b\n1,2\n3,1e999\n", "!line 3, column 2", {0}},
    {"a,b\n1,2\n#DIV/0!,4\n5,6\n", "!line 3, column 1", {0}},
    {"a;b\n1,234;2\n3;4\n", "!may be a decimal mark or a thousands separator", {0}},
    {"a;b\n1.234;2\n3;4\n", "!may be a decimal mark or a thousands separator", {0}},
    {"a;b\n1,234;2\n", "a,b;1.234,2", {.decimal = ','}},
    {"a;b\n1,5;2,5\n1.234;4\n", "!line 3, column 1", {0}},
    {"a,b\n\"1,5\",2\n3,4\n", "a,b;1.5,2;3,4", {.decimal = ','}},
    {"a\n5,5\n2,7\n3,1\n", "!line 2, column 2: the row has 2 fields", {0}},
    {"a,b\n1,5,2,5\n3,5,4,5\n", "!line 2, column 3", {0}},
    {"a,b,c\n1,2\n3,4,5\n6,7,8\n", "!line 2, column 3: the row has 2 fields", {0}},
    {"1,2\n3,4,5\n6,7,8\n", "!line 1, column 3", {0}},
    {"a,y\n1,cat\n2,5,\n3,dog\n4,dog\n", "!line 3, column 3", {0}},
    {"a,y\n1,\"x\ny\"\n2,z\noops,z\n", "!line 5, column 1", {0}},
    {"a,y\n1,cat\n2,\"dog\n3,dog\n", "!line 3 opens a quote", {0}},
    {"a,y\n1,\"cat\n2,\"dog\"\n", "!follows a closing quote", {0}},
    {"y,a\ncat,1\ndog,2\nTotal,3\n", "!line 4, column 1 (y): the last row looks like totals", {0}},
    {"a,y\n1,caf\xe9\n", "!`encoding`", {.label = "y"}},
    {"a,y\n1,caf\xe9\n", "a;1:café", {.label = "y", .encoding = "CP1252"}},
    {"a\n1\n", "!`encoding` no-such is unknown", {.encoding = "no-such"}},
    {"a,b\n1,2\n3,\x1b[2J\n", "!'\\x1b[2J'", {0}},
};

START_TEST(finds_the_header)
{
    check_read_case(&header_cases[_i]);
}
END_TEST

START_TEST(selects_columns)
{
    check_read_case(&column_cases[_i]);
}
END_TEST

START_TEST(reports_errors)
{
    check_read_case(&error_cases[_i]);
}
END_TEST

static const struct {
    const char *script;
    const char *expected;
    const char *encoding;
} encoded_cases[] = {
    {"gzip <t.csv >t", canonical_table, nullptr},
    {"gzip <t.csv | head -c -4 >t", "!truncated", nullptr},
    {"(head -2 t.csv | gzip; tail -1 t.csv | gzip; head -c 9 /dev/zero) >t", canonical_table,
     nullptr},
    {"(head -2 t.csv | gzip; printf x; tail -1 t.csv | gzip | tail -c +2) >t", "!damaged", nullptr},
    {"printf 'a,y\\n1,ca' >t", "a;1:ca", "CP1258"}, /* CP1258 buffers a letter for any accent */
    {"printf 'PK\\3\\4 x.npy' >t", "!.npz archive", nullptr},
    {"printf 'PK\\3\\4 [Content_Types].xml' >t", "!save the sheet as CSV", nullptr},
    {"printf 'PK\\3\\4 t.csv' >t", "!unzip -p", nullptr},
    {"printf 'PAR1\\25\\4' >t", "!Parquet", nullptr},
    {"printf 'BZh91AY&SY' >t", "!bzip2 -dc", nullptr},
    {"printf '\\3757zXZ' >t", "!xz -dc", nullptr},
    {"printf '(\\265/\\375' | gzip >t", "!zstd -dc", nullptr},
    {"printf 'PAR1,y\\n1,a' >t", "PAR1;1:a", nullptr},
    {"iconv -t UTF-16 t.csv >t", "!`encoding`", nullptr},
    {"iconv -t UTF-16 t.csv | gzip >t", canonical_table, "UTF-16"},
    {"iconv -t UTF-16 t.csv | head -c -1 >t", "!not valid UTF-16", "UTF-16"},
    {"mkdir t", "!cannot read t: Is a directory", nullptr},
    {"head -c 70000000 /dev/zero | tr '\\0' 1 | gzip -1 >t", "!limit of 64 MiB", nullptr},
};

START_TEST(decodes_gzip_and_encodings)
{
    write_file("t.csv", equivalent_files[0]);
    OUTPUT("%s", encoded_cases[_i].script);
    check_files((const char *[]){"t"}, 1,
                &(smx_read_options){.label = "y", .encoding = encoded_cases[_i].encoding},
                encoded_cases[_i].expected);
}
END_TEST

/* A column's type may depend on cells after the sampled rows. */
static const struct {
    const char *awk; /* an expression for column b of row i, from 1 to 5000 */
    const char *expected;
} late_cell_cases[] = {
    {"i", "row numbers"},
    {"i - 1", "row numbers"},
    {"i + 1000", "row numbers"},
    {"i + 1900", nullptr},
    {"(i < 5000 ? i : 7)", nullptr},
    {"(i < 4000 ? \"\" : 2.5)", nullptr},
    {"(i < 4000 ? \"\" : \"note\")", "text"},
    {"(i < 4000 ? \"\" : i == 4500 ? \"note\" : 2.5)", "!line 4501, column 'b'"},
    {"(i == 4500 ? \"note\" : 2.5)", "!line 4501, column 2 (b)"},
};

START_TEST(infers_types_beyond_the_sample)
{
    OUTPUT("awk 'BEGIN { print \"a,b\"; for (i = 1; i <= 5000; i++) print i / 8 \",\" %s }' >t",
           late_cell_cases[_i].awk);
    const char *const path = "t", *const expected = late_cell_cases[_i].expected;
    if (expected && *expected == '!') {
        check_files(&path, 1, nullptr, expected);
        return;
    }
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_load(&path, 1, nullptr, &table, &error));
    ck_assert_uint_eq(table->features, expected ? 1 : 2);
    ck_assert_double_eq(gsl_matrix_get(table->data.x, 4999, 0), 625);
    if (expected)
        ck_assert_str_eq(table->left_out[0].reason, expected);
    smx_table_free(table);
}
END_TEST

static const read_case model_cases[] = {
    {"extra,b,Ab,ab\nx,3,2,1\n", "ab,Ab,b;1,2,3", {0}},
    {"ab,Ab,B\n1,2,3\n", "ab,Ab,b;1,2,3", {0}},
    {"ab,b\n1,3\n", "!no column 'Ab'", {0}},
    {"1,cat,2,3\n4,dog,5,6\n", "ab,Ab,b;1,2,3;4,5,6", {0}},
    {"1,2,3,4\n4,5,6,7\n", "!4 unnamed numeric columns", {0}},
    {"p,q,r,s\n1,2,3,4\n", "ab,Ab,b;4,1,2", {.columns = "s,p,q"}},
    {"ab,Ab,b\n1,,3\n", "ab,Ab,b;1,nan,3", {0}},
};

START_TEST(finds_a_models_features)
{
    smx_model model = {
        .inputs = 3, .input_levels = (smx_levels[3]){}, .input_names = (char *[]){"ab", "Ab", "b"}};
    read_case test = model_cases[_i];
    test.options.model = &model;
    check_read_case(&test);
}
END_TEST

START_TEST(records_lines_and_gaps)
{
    write_file("t.csv", "# note\na,b\n1,x\n\n2,\"y\nz\"\n,\n4,x\n,\n");
    const char *path = "t.csv";
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_load(&path, 1, nullptr, &table, &error));
    ck_assert_uint_eq(smx_table_line(table, 0, &path), 3);
    ck_assert_uint_eq(smx_table_line(table, 1, &path), 5);
    ck_assert_uint_eq(smx_table_line(table, 2, &path), 8);
    ck_assert_str_eq(path, "t.csv");
    ck_assert_uint_eq(table->gap_count, 1);
    ck_assert_uint_eq(table->gaps[0], 2);
    smx_table_free(table);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("text tables");
    TCase *tests = add_command_case(suite, "reading");
    tcase_add_loop_test(tests, reads_equivalent_files, 0, COUNT(equivalent_files));
    tcase_add_loop_test(tests, finds_the_header, 0, COUNT(header_cases));
    tcase_add_loop_test(tests, selects_columns, 0, COUNT(column_cases));
    tcase_add_loop_test(tests, reports_errors, 0, COUNT(error_cases));
    tcase_add_loop_test(tests, decodes_gzip_and_encodings, 0, COUNT(encoded_cases));
    tcase_add_loop_test(tests, infers_types_beyond_the_sample, 0, COUNT(late_cell_cases));
    tcase_add_loop_test(tests, finds_a_models_features, 0, COUNT(model_cases));
    tcase_add_test(tests, records_lines_and_gaps);
    return suite;
}
