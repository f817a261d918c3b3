/* Type inference for cells and columns: missing values, comments, codes, dates and serial numbers.
 */
#include "io/tables.h"

static const read_case cell_cases[] = {
    {"a,b\n1,NULL\n2,<NA>\n#N/A,\\N\n4,5\n", "a,b;1,nan;2,nan;nan,nan;4,5", {}},
    {"a,b\n1,None\n2,-\n3,.\n4,5\n", "a,b;1,nan;2,nan;3,nan;4,5", {}},
    {"a,b\n-,-\n1,2\n3,4\n", "!line 2 looks like units", {}},
    {"a,b\n1,None\n2,Some\n", "a -b(text);1;2", {}},
    {"t,a\n#N/A,1\n# 7,2\nr,3\n#DIV/0!,\n", "a -t(text);1;2;3;nan", {}},
    {"a,b\n1,2\n#n/a,3\n", "a,b;1,2;nan,3", {}},
    {"t,a\n# 1,5\n# 2,6\n", "a -t(text);5;6", {}},
    {"a,b\n1,2\n# 1.0,2.0\n3,4\n",
     "a,b [t.csv: skipped line 3, a row that is commented out with #];1,2;3,4",
     {}},
    {"a b\n# 1 2\n3 4\n#5 6\n",
     "a,b [t.csv: skipped line 2 and 1 more, which are rows commented out with #];3,4",
     {}},
    {"t,a\nx,1\n# y,2\nz,3\n",
     "a -t(text) [t.csv: skipped line 3, a row that is commented out with #];1;3",
     {}},
    {"a,b\n1.5,\"3,600\"\n2,950\n", "a,b;1.5,3600;2,950", {}},
    {"a,b\n1,\"1,234.5\"\n3,\"-2,000,000\"\n4,\"1,23,456\"\n",
     "a,b;1,1234.5;3,-2000000;4,123456",
     {}},
    {"a;b\n1,5;3.600\n2;1.234.567\n", "a,b;1.5,3600;2,1234567", {}},
    {"a;b\n1;1.234,5\n2;1'000\n3;2\u202f500\n", "a,b;1,1234.5;2,1000;3,2500", {}},
    {"a,b\n1,\"3,600\"\n", "a,b;1,3600", {.decimal = '.'}},
    {"a,b\n1.5,1.25\n2,\"1,234\"\n", "!line 3, column 2", {}},
    {"a,b\n1.5,\"1,25\"\n2,\"1,234\"\n", "!line 2, column 2", {}},
    {"a,b\n1.5,\"12,34,5\"\n", "!line 2, column 2", {}},
    {"a,b\n1,101 - 500\n2,1-100\n3,500+\n", "a -b(text);1;2;3", {}},
    {"a,steps_per_day,start_day,endDate\n1,41000,20240131,45292\n2,39000,20230301,45000\n",
     "a,steps_per_day -start_day(dates) -endDate(dates);1,41000;2,39000",
     {}},
    {"a,day_sales,sales_to_date\n1,41000,20000\n2,39000,30000\n",
     "a,day_sales,sales_to_date;1,41000,20000;2,39000,30000",
     {}},
};

START_TEST(reads_cells)
{
    check_read_case(&cell_cases[_i]);
}
END_TEST

static const generated_table column_cases[] = {
    {"b,a", 60, "(i % 4 ? \"\" : \"PC \") 1000 + i * 37 % 91, i / 8", "a -b(text);", {}},
    {"b,a", 60, "(i % 30 ? \"\" : \"PC \") 1000 + i * 37 % 91, i / 8", "!line 2, column 1", {}},
    {"b,a", 60, "(i % 4 == 3 ? \"3+\" : i % 4), i / 8", "a -b(text);", {}},
    {"b,a", 60, "(i % 4 ? i : \"<5\"), i / 8", "!'<5' is not a number", {}},
    {"b,a", 60, "i (i % 4 ? \"\" : \" kg\"), i / 8", "!'0 kg' is not a number", {}},
    {"b,a", 60, "(i % 4 ? i : i % 8 ? \"ill\" : \"away\"), i / 8", "!'away' is not a number", {}},
    {"index,a", 60, "i * 37 % 60, i / 8", "a -index(row numbers);", {}},
    {"row.names,a", 60, "i * 3700 % 6001, i / 8", "a -row.names(row numbers);", {}},
    {"X,a", 60, "i * 37 % 71, i / 8", "a -X(row numbers);", {}},
    {"objid,a", 60, "1000000 + i * 3700 % 6001, i / 8", "a -objid(identifiers);", {}},
    {"index,a", 60, "i * 37 % 50, i / 8", "index,a;", {}},
    {"X,a", 60, "i * 3700 % 6001, i / 8", "X,a;", {}},
    {"lipid,a", 20, "i * 37 % 301, i / 8", "lipid,a;", {}},
    {"rank,a", 60, "i * 37 % 60, i / 8", "rank,a;", {}},
    {"index,a", 60, "i * 37 % 60, i / 8", "index;", {.columns = "index"}},
};

START_TEST(infers_column_types)
{
    check_generated_table(&column_cases[_i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("content");
    TCase *tests = add_command_case(suite, "content");
    tcase_add_loop_test(tests, reads_cells, 0, COUNT(cell_cases));
    tcase_add_loop_test(tests, infers_column_types, 0, COUNT(column_cases));
    return suite;
}
