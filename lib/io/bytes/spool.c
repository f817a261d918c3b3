#include "io/bytes/spool.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The default is /var/tmp, because /tmp is often a tmpfs in memory. */
static const char *get_temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/var/tmp";
}

static smx_status report_spill_error(smx_error *error)
{
    const char *const reason = strerror(errno);
    return SMX_FAIL(
        error, SMX_IO_ERROR,
        "cannot write a temporary file in %s: %s; set TMPDIR to a directory with free space",
        SMX_PRINTABLE(get_temporary_directory()), reason);
}

smx_status smx_spool_commit(smx_spool *spool, size_t size, smx_error *error)
{
    smx_byte_buffer *buffer = &spool->buffer;
    if (ckd_add(&spool->size, spool->size, size))
        return SMX_OUT_OF_MEMORY(error, size);
    buffer->size += size;
    for (const char *next = buffer->bytes; spool->is_spilled && buffer->size > 0;) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(spool->descriptor, next, buffer->size));
        if (count < 0)
            return report_spill_error(error);
        next += count;
        buffer->size -= (size_t)count;
    }
    return SMX_OK;
}

smx_status smx_spool_append(smx_spool *spool, const void *bytes, size_t size, smx_error *error)
{
    SMX_TRY(smx_buffer_reserve(&spool->buffer, size, error));
    memcpy(smx_buffer_end(&spool->buffer), bytes, size);
    return smx_spool_commit(spool, size, error);
}

smx_status smx_spool_spill(smx_spool *spool, smx_error *error)
{
    if (spool->is_spilled)
        return SMX_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/semimix-XXXXXX", get_temporary_directory());
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    if (spool->descriptor < 0)
        return report_spill_error(error);
    unlink(path);
    spool->is_spilled = true;
    SMX_TRY(smx_spool_commit(spool, 0, error));
    free(spool->buffer.bytes);
    spool->buffer = (smx_byte_buffer){};
    return SMX_OK;
}

smx_status smx_read_at(int descriptor, const char *name, size_t offset, size_t size, void *bytes,
                       smx_error *error)
{
    for (size_t bytes_read = 0; bytes_read < size;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(pread(descriptor, (char *)bytes + bytes_read, size - bytes_read,
                                     (off_t)(offset + bytes_read)));
        if (count <= 0)
            return SMX_FAIL(error, SMX_IO_ERROR, "cannot read %s: %s", name,
                            count < 0 ? strerror(errno) : "it is truncated");
        bytes_read += (size_t)count;
    }
    return SMX_OK;
}

smx_status smx_spool_read(const smx_spool *spool, size_t offset, size_t size, void *bytes,
                          smx_error *error)
{
    if (spool->is_spilled)
        return smx_read_at(spool->descriptor, "a temporary file", offset, size, bytes, error);
    if (size > 0)
        memcpy(bytes, (const char *)spool->buffer.bytes + offset, size);
    return SMX_OK;
}

void smx_spool_free(smx_spool *spool)
{
    if (spool->is_spilled)
        close(spool->descriptor);
    free(spool->buffer.bytes);
    *spool = (smx_spool){};
}
