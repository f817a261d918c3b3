/* Which rows are replicates of one specimen. */
#include "io/tables.h"

/* awk writes `cells` for each row i. Rows i and i + 1 should share a key unless i + 1 is a multiple
 * of `group_size`, which is 0 if there should be no keys. */
static const struct {
    const char *header;
    size_t row_count;
    const char *cells;
    size_t group_size;
    smx_read_options options;
} cases[] = {
    {"sample_id,a", 60, "\"S\" int(i / 3), i / 8", 3, {}},
    {"sample_id,a", 60, "int(i / 3), i / 8", 3, {.memory = 1}},
    {"sample_id,a", 60, "int(i / 3), i / 8", 3, {.ignore = "sample_id"}},
    {"sample_id,a", 60, "int(i / 3), i / 8", 3, {.columns = "a"}},
    {"scan_id,patientId,a", 60, "int(i / 2), int(i / 4), i / 8", 4, {}},
    {"user_id,a", 40000, "int(i / 2), i / 8", 2, {}},
    {"user_id,a", 40000, "int(i / 2000), i / 8", 2000, {}},
    {"plot,a", 60, "int(i / 20), i / 8", 20, {.group_column = "plot"}},
    {"plot,a", 60, "(i % 2 ? \"\" : \"NA\"), i / 8", 1, {.group_column = "1"}},
    {"sample_id,a", 60, "int(i / 3), i / 8", 0, {.group_column = ""}},
    {"sample_id,a", 60, "i * 37 % 61, i / 8", 0, {}},
    {"site_id,a", 60, "int(i / 20), i / 8", 0, {}},
    {"class_id,a", 60, "int(i / 3), i / 8", 0, {.label = "class_id"}},
    {"kind_id,a,y", 60, "int(i / 3), i / 8, int(i / 3)", 0, {.label = "y"}},
    {"Sample Number,a", 60, "i % 20 + 1, i / 8", 0, {}},
};

START_TEST(gives_replicates_one_key)
{
    OUTPUT("awk -v OFS=, 'BEGIN { print \"%s\"; for (i = 0; i < %zu; i++) print %s }' >t",
           cases[_i].header, cases[_i].row_count, cases[_i].cells);
    smx_table *table;
    smx_error error;
    ASSERT_OK(smx_table_load((const char *[]){"t"}, 1, &cases[_i].options, &table, &error));
    const uint64_t *const keys = table->data.row_groups;
    const size_t group_size = cases[_i].group_size;
    ck_assert_int_eq(keys != nullptr, group_size > 0);
    ck_assert_uint_eq(table->features, 1);
    ck_assert_uint_eq(table->note_count, keys && !cases[_i].options.group_column);
    size_t mismatch_count = 0;
    for (size_t i = 1; keys && group_size > 0 && i < table->rows; i++)
        mismatch_count += (keys[i] == keys[i - 1]) != (i % group_size != 0);
    ck_assert_uint_eq(mismatch_count, 0);
    smx_table_free(table);
}
END_TEST

START_TEST(rejects_an_unusable_group_column)
{
    write_file("t.csv", "a,y\n1,u\n2,v\n");
    ASSERT_FAILS(1, "no column 'z' for --group", "semimix train t.csv --label y --group z");
    ASSERT_FAILS(2, "both the label and the group",
                 "semimix experiment t.csv --label y --labels 1 --group y");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("row groups");
    TCase *tests = add_command_case(suite, "row groups");
    tcase_add_loop_test(tests, gives_replicates_one_key, 0, COUNT(cases));
    tcase_add_test(tests, rejects_an_unusable_group_column);
    return suite;
}
