#include "io/bytes/stream.h"

#include "io/bytes/signature.h"
#include "io/bytes/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t CHUNK_BYTES = 1 << 17;

static smx_status report_read_error(const char *name, smx_error *error)
{
    return SMX_FAIL(error, SMX_IO_ERROR, "cannot read %s: %s", name, strerror(errno));
}

int smx_stream_poll(const smx_stream *stream, int timeout_ms)
{
    struct pollfd request = {.fd = stream->descriptor, .events = POLLIN};
    return TEMP_FAILURE_RETRY(poll(&request, 1, timeout_ms)) > 0 ? request.revents : 0;
}

/* Appends `size` bytes of the file to `bytes`, or fewer at the end of the file. An incremental
 * stream may give as few as one. */
static smx_status read_plain(const smx_stream *stream, size_t size, smx_byte_buffer *bytes,
                             smx_error *error)
{
    SMX_TRY(smx_buffer_reserve(bytes, size, error));
    while (size > 0) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(read(stream->descriptor, smx_buffer_end(bytes), size));
        if (count <= 0)
            return count < 0 ? report_read_error(stream->name, error) : SMX_OK;
        bytes->size += (size_t)count;
        size -= (size_t)count;
        if (stream->is_incremental && !smx_stream_poll(stream, 0))
            break;
    }
    return SMX_OK;
}

static smx_status report_gzip_error(const smx_stream *stream, const char *defect, smx_error *error)
{
    return SMX_FAIL(error, SMX_BAD_DATA, "%s: the gzip data is %s; download or compress it again",
                    stream->name, defect);
}

/* read_plain() for gzip data. zlib's gzread() is not used, as it reports a corrupt later member as
 * the end of the file. */
static smx_status read_gzip(smx_stream *stream, size_t size, smx_byte_buffer *bytes,
                            smx_error *error)
{
    z_stream *inflater = stream->inflater;
    SMX_TRY(smx_buffer_reserve(bytes, size, error));
    for (const size_t target_size = bytes->size + size; bytes->size < target_size;) {
        if (inflater->avail_in == 0) {
            stream->compressed.size = 0;
            SMX_TRY(read_plain(stream, CHUNK_BYTES, &stream->compressed, error));
            inflater->next_in = stream->compressed.bytes;
            inflater->avail_in = (uInt)stream->compressed.size;
        }
        if (inflater->avail_in == 0)
            return stream->is_between_members ? SMX_OK
                                              : report_gzip_error(stream, "truncated", error);
        if (stream->is_between_members && *inflater->next_in == 0) { /* gzip allows zero padding */
            inflater->next_in++;
            inflater->avail_in--;
            continue;
        }
        inflater->next_out = smx_buffer_end(bytes);
        inflater->avail_out = (uInt)(target_size - bytes->size);
        const int code = inflate(inflater, Z_NO_FLUSH);
        bytes->size = target_size - inflater->avail_out;
        stream->is_between_members = code == Z_STREAM_END;
        if (code == Z_STREAM_END)
            inflateReset(inflater);
        else if (code == Z_MEM_ERROR)
            return SMX_OUT_OF_MEMORY(error, CHUNK_BYTES);
        else if (code != Z_OK)
            return report_gzip_error(stream, "damaged", error);
    }
    return SMX_OK;
}

static smx_status read_raw(smx_stream *stream, size_t size, smx_byte_buffer *bytes,
                           smx_error *error)
{
    const size_t previous_size = bytes->size;
    if (!stream->is_at_end)
        SMX_TRY(stream->inflater ? read_gzip(stream, size, bytes, error)
                                 : read_plain(stream, size, bytes, error));
    stream->is_at_end = bytes->size - previous_size < (stream->is_incremental ? 1 : size);
    return SMX_OK;
}

/* Switches to decompression, with the bytes in `pending` as the first compressed input. */
static smx_status start_gzip(smx_stream *stream, smx_error *error)
{
    constexpr int GZIP_ONLY = 16;
    stream->inflater = calloc(1, sizeof *stream->inflater);
    if (!stream->inflater || inflateInit2(stream->inflater, MAX_WBITS + GZIP_ONLY) != Z_OK)
        return SMX_OUT_OF_MEMORY(error, sizeof *stream->inflater);
    stream->compressed = stream->pending;
    stream->pending = (smx_byte_buffer){};
    stream->inflater->next_in = stream->compressed.bytes;
    stream->inflater->avail_in = (uInt)stream->compressed.size;
    stream->is_at_end = stream->is_incremental = false;
    return read_raw(stream, SMX_SIGNATURE_BYTES, &stream->pending, error);
}

static bool starts_with(const smx_stream *stream, const char *magic)
{
    return stream->pending.size >= strlen(magic) &&
           memcmp(stream->pending.bytes, magic, strlen(magic)) == 0;
}

smx_status smx_stream_open(smx_stream *stream, const char *path, const char *name,
                           const char *encoding, smx_error *error)
{
    stream->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : open(path, O_RDONLY | O_CLOEXEC);
    if (stream->descriptor < 0)
        return report_read_error(name, error);
    stream->name = name;
    struct stat file;
    const bool is_regular = fstat(stream->descriptor, &file) == 0 && S_ISREG(file.st_mode);
    const bool is_seekable = is_regular && lseek(stream->descriptor, 0, SEEK_CUR) == 0;
    stream->is_incremental &= !is_regular;

    smx_byte_buffer *pending = &stream->pending;
    do
        SMX_TRY(read_raw(stream, SMX_SIGNATURE_BYTES - pending->size, pending, error));
    while (!stream->is_at_end && pending->size < SMX_SIGNATURE_BYTES &&
           !memchr(pending->bytes, '\n', pending->size));
    if (starts_with(stream, "\x1f\x8b"))
        SMX_TRY(start_gzip(stream, error));
    SMX_TRY(smx_reject_unsupported_format((smx_span){stream->pending.bytes, stream->pending.size},
                                          name, error));
    stream->is_npy = starts_with(stream, "\x93NUMPY");
    stream->is_incremental &= !stream->is_npy;
    if (encoding && !stream->is_npy) {
        stream->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)stream->converter == -1)
            return SMX_FAIL_WITH_SETTINGS(
                error, SMX_BAD_ARGUMENT,
                SMX_SETTING("encoding") " %s is unknown; 'iconv --list' lists the valid names",
                SMX_ESCAPE_NAME(encoding));
        stream->encoding = encoding;
    } else if (is_seekable && !stream->inflater && ckd_add(&stream->size, file.st_size, 0)) {
        errno = EFBIG;
        return report_read_error(name, error);
    }
    return SMX_OK;
}

/* Converts `pending` to UTF-8, except for an incomplete last character. With `flush`, iconv emits
 * any character that it buffered in case a combining accent followed. */
static smx_status convert_encoding(smx_stream *stream, bool flush, smx_byte_buffer *text,
                                   smx_error *error)
{
    smx_byte_buffer *pending = &stream->pending;
    char *source = pending->bytes;
    int error_number;
    do {
        SMX_TRY(smx_buffer_reserve(text, 2 * pending->size + 16, error));
        char *destination = smx_buffer_end(text);
        size_t free_size = text->capacity - text->size;
        error_number = iconv(stream->converter, flush ? nullptr : &source, &pending->size,
                             &destination, &free_size) == SIZE_MAX
                           ? errno
                           : 0;
        text->size = text->capacity - free_size;
    } while (error_number == E2BIG);
    stream->converted_size += (size_t)(source - (char *)pending->bytes);
    if (error_number && (error_number != EINVAL || stream->is_at_end))
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA, "%s: byte %zu is not valid %s; check " SMX_SETTING("encoding"),
            stream->name, stream->converted_size + 1, SMX_ESCAPE_NAME(stream->encoding));
    memmove(pending->bytes, source, pending->size);
    return SMX_OK;
}

smx_status smx_stream_read(smx_stream *stream, size_t size, smx_byte_buffer *text, smx_error *error)
{
    /* The bytes that smx_stream_open() read may be all that the writer sends for now. */
    const bool must_read =
        !stream->is_incremental || stream->pending.size == 0 || stream->converted_size > 0;
    if (stream->encoding) {
        if (must_read)
            SMX_TRY(read_raw(stream, size, &stream->pending, error));
        SMX_TRY(convert_encoding(stream, false, text, error));
        if (stream->is_at_end)
            SMX_TRY(convert_encoding(stream, true, text, error));
    } else {
        SMX_TRY(smx_buffer_append(text, stream->pending.bytes, stream->pending.size, error));
        stream->pending.size = 0;
        if (must_read)
            SMX_TRY(read_raw(stream, size, text, error));
    }
    SMX_TRY(smx_buffer_append(text, "", 1, error));
    text->size--;
    return SMX_OK;
}

static smx_status spool_remainder(smx_stream *stream, smx_spool *spool, smx_error *error)
{
    SMX_TRY(smx_spool_spill(spool, error));
    do {
        SMX_TRY(smx_stream_read(stream, CHUNK_BYTES, &spool->buffer, error));
        spool->size += spool->buffer.size;
        SMX_TRY(smx_spool_commit(spool, 0, error));
    } while (!stream->is_at_end);
    return SMX_OK;
}

smx_status smx_stream_copy_to_disk(smx_stream *stream, const void *prefix, size_t size,
                                   smx_error *error)
{
    smx_spool spool = {};
    smx_status status = smx_spool_append(&spool, prefix, size, error);
    if (status == SMX_OK)
        status = spool_remainder(stream, &spool, error);
    if (status == SMX_OK) {
        const smx_stream copy = {.name = stream->name,
                                 .descriptor = spool.descriptor,
                                 .is_npy = stream->is_npy,
                                 .size = spool.size,
                                 .is_copy = true};
        smx_stream_close(stream);
        *stream = copy;
        spool.is_spilled = false; /* `stream` now owns the descriptor */
    }
    smx_spool_free(&spool);
    return status;
}

smx_status smx_stream_seek(smx_stream *stream, size_t offset, smx_error *error)
{
    stream->pending.size = 0;
    stream->is_at_end = false;
    return lseek(stream->descriptor, (off_t)offset, SEEK_SET) < 0
               ? report_read_error(stream->name, error)
               : SMX_OK;
}

void smx_stream_close(smx_stream *stream)
{
    if (stream->name)
        close(stream->descriptor);
    if (stream->inflater)
        inflateEnd(stream->inflater);
    if (stream->encoding)
        iconv_close(stream->converter);
    free(stream->inflater);
    free(stream->compressed.bytes);
    free(stream->pending.bytes);
}
