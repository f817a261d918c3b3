#include "base/cgroup.h"

#include "base/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads a limit from one cgroup's directory. */
typedef size_t limit_reader(const char *directory, bool is_unified);

static FILE *open_file(const char *directory, const char *file)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", directory, file);
    return length < PATH_MAX ? fopen(path, "re") : nullptr;
}

/* Parses the first or second field of a file. Returns SIZE_MAX if it is absent, "max" or -1. */
static size_t read_field(const char *directory, const char *file, bool use_second_field)
{
    char line[64];
    FILE *stream = open_file(directory, file);
    if (!stream)
        return SIZE_MAX;
    const char *field = fgets(line, sizeof line, stream);
    fclose(stream);
    if (field && use_second_field)
        field = strchr(field, ' ');
    const long long value = field ? strtoll(field, nullptr, 10) : 0;
    return value > 0 && (unsigned long long)value < SIZE_MAX ? (size_t)value : SIZE_MAX;
}

static size_t read_memory_limit(const char *directory, bool is_unified)
{
    return read_field(directory, is_unified ? "memory.max" : "memory.limit_in_bytes", false);
}

static size_t read_processor_limit(const char *directory, bool is_unified)
{
    const size_t quota = read_field(directory, is_unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    if (quota == SIZE_MAX)
        return SIZE_MAX;
    return (quota - 1) /
               read_field(directory, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified) +
           1;
}

static bool contains_name(char *names, const char *expected_name)
{
    while (names)
        if (strcmp(strsep(&names, ","), expected_name) == 0)
            return true;
    return false;
}

/* Each line of /proc/self/cgroup is "number:controllers:group", with no controllers in the unified
 * hierarchy of version 2. The limits of all ancestor cgroups also apply. */
static size_t find_min_limit(const char *root, const char *controller, limit_reader *read_limit)
{
    size_t limit = SIZE_MAX;
    FILE *stream = open_file(root, "proc/self/cgroup");
    if (!stream)
        return limit;
    char line[PATH_MAX], directory[2 * PATH_MAX];
    while (fgets(line, sizeof line, stream)) {
        char *remainder = line;
        strsep(&remainder, ":");
        char *controllers = strsep(&remainder, ":"), *group = strsep(&remainder, "\n");
        const bool is_unified = group && !*controllers;
        if (!group || !(is_unified || contains_name(controllers, controller)))
            continue;
        for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
            *end = '\0';
            snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s%s", root,
                     is_unified ? "" : controller, group);
            limit = smx_min(limit, read_limit(directory, is_unified));
        }
    }
    fclose(stream);
    return limit;
}

size_t smx_cgroup_read_memory_limit(const char *root)
{
    return find_min_limit(root, "memory", read_memory_limit);
}

size_t smx_cgroup_read_processor_limit(const char *root)
{
    return find_min_limit(root, "cpu", read_processor_limit);
}
