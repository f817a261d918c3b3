/* Atomic output: data goes to a temporary file in the target's directory, which is renamed over the
 * target on success. */
#include "io/bytes/output.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

constexpr size_t LINK_PATH_SIZE = 32;
constexpr size_t FILE_BUFFER_BYTES = 1 << 16;
constexpr int MAX_SYMLINKS = 40; /* Linux's limit for the resolution of one path */

static void record_errno(smx_output *output, bool has_failed)
{
    if (has_failed && !output->error_number)
        output->error_number =
            errno ? errno : EIO; /* NOLINT(clang-analyzer-unix.Errno): read only on failure */
}

smx_status smx_output_get_status(const smx_output *output, smx_error *error)
{
    if (!output->error_number)
        return SMX_OK;
    return SMX_FAIL(error, SMX_IO_ERROR, "cannot write %s: %s", SMX_PRINTABLE(output->name),
                    strerror(output->error_number));
}

static bool is_open_as(int descriptor, const struct stat *file)
{
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && opened.st_dev == file->st_dev &&
           opened.st_ino == file->st_ino;
}

static const char *format_descriptor_path(int descriptor, char path[static LINK_PATH_SIZE])
{
    snprintf(path, LINK_PATH_SIZE, "/proc/self/fd/%d", descriptor);
    return path;
}

static int get_directory_length(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Prefers O_TMPFILE, which leaves no file if the process is killed, but which some file systems
 * lack. Unlike mkstemp(), both methods apply the umask. */
static int create_temporary(smx_output *output)
{
    char directory[PATH_MAX], link[LINK_PATH_SIZE];
    snprintf(directory, sizeof directory, "%.*s.", get_directory_length(output->target_path),
             output->target_path);
    int descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, DEFFILEMODE);
    if (descriptor >= 0 && access(format_descriptor_path(descriptor, link), F_OK) == 0)
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    descriptor = open(output->temporary_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, DEFFILEMODE);
    output->is_temporary_linked = descriptor >= 0;
    return descriptor;
}

/* Takes ownership of `descriptor`. Returns NULL if it is -1 or fdopen() fails. */
static FILE *open_stream(int descriptor)
{
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w") : nullptr;
    if (!stream && descriptor >= 0) {
        close(descriptor);
        errno = EBADF;
    }
    return stream;
}

static FILE *open_temporary(smx_output *output, const char *target, const struct stat *existing)
{
    output->target_path = strdup(target);
    unsigned long long random_suffix;
    if (!output->target_path || (existing && access(target, W_OK) != 0) ||
        getentropy(&random_suffix, sizeof random_suffix) != 0)
        return nullptr;
    snprintf(output->temporary_path, sizeof output->temporary_path, "%.*s.semimix-%llx",
             get_directory_length(target), target, random_suffix);
    const int descriptor = create_temporary(output);
    if (existing && descriptor >= 0) {
        output->copies_in_place = fchown(descriptor, existing->st_uid, existing->st_gid) != 0;
        fchmod(descriptor, existing->st_mode & (output->copies_in_place ? S_IRWXU : ACCESSPERMS));
    }
    return open_stream(descriptor);
}

static bool is_in_proc(const char *path)
{
    char directory[PATH_MAX];
    struct statfs file_system;
    snprintf(directory, sizeof directory, "%.*s.", get_directory_length(path), path);
    return statfs(directory, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC;
}

/* Resolves the symbolic links of `path` into `target`, which need not exist, so that the rename
 * preserves the links. A link in /proc refers to a descriptor and is not resolved. */
static bool follow_links(const char *path, char target[static PATH_MAX])
{
    char link_text[PATH_MAX];
    size_t prefix_length = 0;
    smx_span rest = smx_span_of(path);
    for (int link_count = 0; link_count <= MAX_SYMLINKS && prefix_length + rest.length < PATH_MAX;
         link_count++) {
        snprintf(target + prefix_length, PATH_MAX - prefix_length, "%.*s", (int)rest.length,
                 rest.start);
        const ssize_t length =
            is_in_proc(target) ? 0 : readlink(target, link_text, sizeof link_text);
        if (length <= 0)
            return true;
        rest = (smx_span){link_text, (size_t)length};
        prefix_length = *link_text == '/' ? 0 : (size_t)get_directory_length(target);
    }
    errno = prefix_length + rest.length < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

/* If the target is already open as a descriptor, it is written at that descriptor's offset and is
 * not replaced. */
static FILE *open_file(smx_output *output)
{
    char target[PATH_MAX];
    struct stat existing;
    if (!follow_links(output->name, target))
        return nullptr;
    if (stat(target, &existing) != 0)
        return open_temporary(output, target, nullptr);
    if (is_open_as(STDOUT_FILENO, &existing))
        return stdout;
    const bool is_proc_path = is_in_proc(target);
    const int descriptor = is_proc_path
                               ? (int)strtol(target + get_directory_length(target), nullptr, 10)
                               : STDERR_FILENO;
    if ((is_proc_path || S_ISREG(existing.st_mode)) && is_open_as(descriptor, &existing))
        return open_stream(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    return S_ISREG(existing.st_mode) && !is_proc_path ? open_temporary(output, target, &existing)
                                                      : fopen(target, "ae");
}

smx_status smx_output_open(const char *path, smx_output **output, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, output);
    const bool is_stdout = !path || strcmp(path, "-") == 0;
    smx_output *new_output = calloc(1, sizeof *new_output);
    if (new_output)
        new_output->name = strdup(is_stdout ? "standard output" : path);
    if (!new_output || !new_output->name) {
        free(new_output);
        return SMX_OUT_OF_MEMORY(error, sizeof *new_output);
    }
    new_output->stream = is_stdout ? stdout : open_file(new_output);
    if (!new_output->stream) {
        record_errno(new_output, true);
        return smx_output_close(new_output, SMX_OK, error);
    }
    new_output->stream_buffer = new_output->target_path ? malloc(FILE_BUFFER_BYTES) : nullptr;
    if (new_output->stream_buffer)
        setvbuf(new_output->stream, new_output->stream_buffer, _IOFBF, FILE_BUFFER_BYTES);
    new_output->is_terminal = isatty(fileno(new_output->stream));
    *output = new_output;
    return SMX_OK;
}

void smx_output_write(smx_output *output, smx_byte_buffer *text)
{
    if (text->size > 0 && !output->error_number)
        record_errno(output, fwrite(text->bytes, 1, text->size, output->stream) != text->size);
    text->size = 0;
}

FILE *smx_output_stream(smx_output *output)
{
    smx_output_write(output, &output->pending);
    return output->stream;
}

/* Overwrites `target` with the contents of `source`. A rename by another user would change the
 * target's owner. fallocate() comes first, so that a full disk leaves the target intact. */
static bool copy_in_place(int source, const char *target)
{
    const off_t size = lseek(source, 0, SEEK_END);
    const int destination = open(target, O_WRONLY | O_CLOEXEC);
    if (destination < 0)
        return false;
    bool is_ok = size == 0 || fallocate(destination, FALLOC_FL_KEEP_SIZE, 0, size) == 0 ||
                 errno == EOPNOTSUPP;
    for (off_t offset = 0; is_ok && offset < size;)
        is_ok = sendfile(destination, source, &offset, 1 << 30) > 0;
    is_ok = is_ok && ftruncate(destination, size) == 0 && fsync(destination) == 0;
    return close(destination) == 0 && is_ok;
}

static void flush_output(smx_output *output)
{
    FILE *stream = smx_output_stream(output);
    record_errno(output, fflush(stream) != 0);
    /* If an earlier write failed, its errno is lost. */
    if (ferror(stream) && !output->error_number)
        output->error_number = EIO;
    if (output->copies_in_place) {
        record_errno(output,
                     !output->error_number && !copy_in_place(fileno(stream), output->target_path));
        return;
    }
    /* The new file must be on disk before it replaces an existing one. */
    if (output->target_path && access(output->target_path, F_OK) == 0)
        record_errno(output, fsync(fileno(stream)) != 0);
    if (output->target_path && !output->is_temporary_linked && !output->error_number) {
        char link[LINK_PATH_SIZE];
        output->is_temporary_linked =
            linkat(AT_FDCWD, format_descriptor_path(fileno(stream), link), AT_FDCWD,
                   output->temporary_path, AT_SYMLINK_FOLLOW) == 0;
        record_errno(output, !output->is_temporary_linked);
    }
}

smx_status smx_output_close(smx_output *output, smx_status status, smx_error *error)
{
    if (!output)
        return status;
    if (output->stream && status == SMX_OK)
        flush_output(output);
    if (output->stream && output->stream != stdout)
        record_errno(output, fclose(output->stream) != 0);
    if (output->target_path && !output->copies_in_place && status == SMX_OK &&
        !output->error_number)
        record_errno(output, rename(output->temporary_path, output->target_path) != 0);
    if (status == SMX_OK)
        status = smx_output_get_status(output, error);
    if (output->is_temporary_linked && (output->copies_in_place || status != SMX_OK))
        unlink(output->temporary_path);
    free(output->pending.bytes);
    free(output->stream_buffer);
    free(output->name);
    free(output->target_path);
    free(output);
    return status;
}
