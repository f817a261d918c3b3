/* The formatting of setting names in error messages. */
#include "io/tables.h"

static void format_setting(const char *name, const char *value, char *text, size_t size)
{
    snprintf(text, size, "<%s:%s>", name, value ? value : "any");
}

static smx_error get_load_error(const char *text, smx_read_options options)
{
    smx_table *table;
    smx_error error;
    write_file("t.csv", text);
    ck_assert_int_ne(smx_table_load((const char *[]){"t.csv"}, 1, &options, &table, &error),
                     SMX_OK);
    return error;
}

START_TEST(formats_setting_names_and_values)
{
    smx_error error = get_load_error("a,y\n1,-1\n2,0\n3,1\n", (smx_read_options){.label = "y"});
    ck_assert_ptr_nonnull(strstr(error.message, "give `unlabelled=-1` if it means"));
    smx_error_spell(&error, format_setting);
    ck_assert_ptr_nonnull(
        strstr(error.message,
               "give <unlabelled:-1> if it means unlabelled, or <unlabelled:> if it is a class"));
}
END_TEST

START_TEST(never_formats_user_text_as_a_setting)
{
    smx_error error =
        get_load_error("`skip`,\001skip\001\n1,2\n", (smx_read_options){.weight = "`label`"});
    smx_error_spell(&error, format_setting);
    smx_error_spell(&error, format_setting);
    ck_assert_str_eq(
        error.message,
        "t.csv has no column '`label`' for <weight:any>; its columns are `skip`, \\x01skip\\x01");
}
END_TEST

static void sum_over_one_rank(void *, double *, size_t)
{
}

START_TEST(preserves_settings_across_ranks)
{
    const smx_group group = {.size = 1, .sum = sum_over_one_rank};
    smx_error error = get_load_error("a\n1\n", (smx_read_options){.ignore = "z", .group = &group});
    smx_error_spell(&error, format_setting);
    ck_assert_ptr_nonnull(strstr(error.message, "for <ignore:any>;"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("settings");
    TCase *tests = add_command_case(suite, "settings");
    tcase_add_test(tests, formats_setting_names_and_values);
    tcase_add_test(tests, never_formats_user_text_as_a_setting);
    tcase_add_test(tests, preserves_settings_across_ranks);
    return suite;
}
