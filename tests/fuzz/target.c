#include "fuzz/target.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *write_memory_file(const char *prefix, const uint8_t *bytes, size_t size)
{
    static int descriptor = -1;
    static char path[64];
    if (descriptor < 0)
        descriptor = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const size_t length = strlen(prefix);
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, prefix, length, 0) < 0 ||
        pwrite(descriptor, bytes, size, (off_t)length) < 0)
        abort();
    return path;
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void require_equal_tables(const smx_table *expected, const smx_table *actual)
{
    require(expected->rows == actual->rows && expected->features == actual->features);
    const size_t width = expected->features + 1,
                 label_count = expected->data.classes +
                               (expected->data.soft_labels ? expected->data.soft_labels->size1 : 0);
    double *x = calloc(2 * width, sizeof *x), *y = x + width;
    for (size_t i = 0; i < expected->rows; i++) {
        int a = SMX_UNLABELLED, b = SMX_UNLABELLED;
        const char *path;
        require(smx_table_rows(expected, i, 1, x + 1, &a, x, nullptr) == SMX_OK);
        require(smx_table_rows(actual, i, 1, y + 1, &b, y, nullptr) == SMX_OK);
        require(memcmp((void *)x, (void *)y, width * sizeof *x) == 0);
        for (size_t j = 0; expected->data.levels && j < expected->features; j++)
            require(expected->data.levels[j].count == 0 ||
                    !(x[j + 1] >= (double)expected->data.levels[j].count));
        require(a == b && a >= SMX_UNLABELLED && a < (int)label_count);
        require(smx_table_line(expected, i, &path) == smx_table_line(actual, i, &path));
    }
    free(x);
}

static void load_table(const char *path, smx_read_options options, bool compares_on_disk)
{
    smx_table *table, *on_disk;
    smx_error error;
    if (smx_table_load(&path, 1, &options, &table, &error) != SMX_OK) {
        char printable[sizeof error.message];
        require(strcmp(smx_printable(error.message, printable, sizeof printable), error.message) ==
                0);
        return;
    }
    options.memory = 1;
    if (compares_on_disk) {
        require(smx_table_load(&path, 1, &options, &on_disk, nullptr) == SMX_OK);
        require_equal_tables(table, on_disk);
        smx_table_free(on_disk);
    }
    smx_table_free(table);
}

static void copy_row(smx_output *output, size_t row, const void *reader)
{
    for (size_t column = 0; column < smx_reader_layout(reader).columns; column++)
        smx_reader_copy(reader, row, column, output);
}

static void stream_table(const char *path, smx_read_options options)
{
    const smx_model model = {.inputs = 2,
                             .input_levels =
                                 (smx_levels[]){{}, {2, (const char *[]){"cat", "0.5"}}},
                             .classes = 2,
                             .input_names = (char *[]){"x1", "b"},
                             .class_names = (char *[]){"1", "cat"}};
    options.model = &model;
    smx_reader *reader;
    smx_output *output;
    if (smx_reader_open(path, &options, SMX_KEEP_CELLS | SMX_ALLOW_ABSENT, &reader, nullptr) !=
        SMX_OK)
        return;
    require(smx_output_open("/dev/null", &output, nullptr) == SMX_OK);
    for (smx_block block; smx_reader_next(reader, &block, nullptr) == SMX_OK && block.rows > 0;)
        (void)smx_put_rows(output, block.rows, copy_row, reader, 1, nullptr);
    (void)smx_output_close(output, SMX_OK, nullptr);
    smx_reader_close(reader);
}

void read_with_options(const char *path, unsigned option_index)
{
    const smx_read_options variants[] = {
        {},
        {.label = "3"},
        {.label = "1", .fold_case = SMX_YES, .unlabelled = "-1,x"},
        {.label = "3", .label_sets = "|", .fold_case = SMX_NO},
        {.soft_labels = "2:3"},
        {.weight = "2", .header = SMX_YES},
        {.labels_from = path},
        {.columns = "2,1", .header = SMX_NO},
        {.skip = 1, .decimal = ','},
        {.separator = ' ', .ignore = "1"},
        {.encoding = "UTF-16"},
        {.header_rows = 2, .missing = "1,cat", .category_use = SMX_CATEGORIES_ALL},
        {.group_column = "2"},
        {.label = "3", .category_use = SMX_CATEGORIES_ALL, .keep = "1:2"},
        {.categories = "2", .category_use = SMX_CATEGORIES_IF_NEEDED},
    };
    const size_t count = sizeof variants / sizeof *variants;
    smx_read_options options = variants[option_index % count];
    options.threads = 1;
    options.memory = 1 << 30;
    if (option_index / count % 3 == 0)
        stream_table(path, options);
    else
        load_table(path, options, option_index / count % 3 == 1);
}
