#include "common/paths.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* stat(), except that "-" means `standard_descriptor`. */
static bool stat_path(const char *path, int standard_descriptor, struct stat *file)
{
    return (strcmp(path, "-") == 0 ? fstat(standard_descriptor, file) : stat(path, file)) == 0;
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat_path(first, STDOUT_FILENO, &a) && stat_path(second, STDOUT_FILENO, &b) &&
           is_same_inode(&a, &b);
}

/* Copies the directory part of `path` into `directory`, and returns the base name. */
static const char *split_path(const char *path, char directory[static PATH_MAX])
{
    const char *name = basename(path);
    snprintf(directory, PATH_MAX, "%.*s.", (int)(name - path), path);
    return name;
}

bool is_same_output(const char *first, const char *second)
{
    if (!first || !second || is_same_file(first, "/dev/null"))
        return false;
    char directories[2][PATH_MAX];
    return is_same_file(first, second) ||
           (strcmp(split_path(first, directories[0]), split_path(second, directories[1])) == 0 &&
            is_same_file(directories[0], directories[1]));
}

bool is_standard_output(const char *path)
{
    return is_same_output(path, "-");
}

smx_status check_no_overwrite(const char *output, const char *const *inputs, size_t input_count,
                              smx_error *error)
{
    struct stat target, source;
    if (!stat_path(output ? output : "-", STDOUT_FILENO, &target) || !S_ISREG(target.st_mode))
        return SMX_OK;
    for (size_t i = 0; i < input_count; i++) {
        if (inputs[i] && stat_path(inputs[i], STDIN_FILENO, &source) &&
            is_same_inode(&source, &target))
            return FAIL(error, SMX_BAD_ARGUMENT,
                        "the output '%s' would overwrite the input %s; write to another file",
                        output ? output : "-", inputs[i]);
    }
    return SMX_OK;
}

smx_status check_writable(const char *path, smx_error *error)
{
    struct stat file;
    /* Opening and closing a FIFO would send its reader an end-of-file. */
    if (!path || (stat_path(path, STDOUT_FILENO, &file) && S_ISFIFO(file.st_mode)))
        return SMX_OK;
    smx_output *output;
    TRY(smx_output_open(path, &output, error));
    (void)smx_output_close(output, SMX_CANCELLED, nullptr);
    return SMX_OK;
}

smx_status check_json_output(bool json, const char *path, smx_error *error)
{
    if (json && is_standard_output(path))
        return FAIL(error, SMX_BAD_ARGUMENT,
                    "--json needs standard output to itself, but '%s' also writes to it", path);
    return SMX_OK;
}

const char *get_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}
