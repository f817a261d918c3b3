/* An input stream over a file or pipe, which decompresses gzip and converts text to UTF-8. */
#ifndef SMX_IO_BYTES_STREAM_H
#define SMX_IO_BYTES_STREAM_H

#include "io/bytes/buffer.h"

#include <iconv.h>
#include <poll.h>
#include <zlib.h>

typedef struct smx_stream {
    const char *name; /* the name in messages; NULL unless `descriptor` is open */
    int descriptor;
    z_stream *inflater;         /* NULL unless the file is gzipped */
    smx_byte_buffer compressed; /* the input buffer of `inflater` */
    bool is_between_members;
    const char *encoding; /* NULL unless `converter` is open */
    iconv_t converter;
    smx_byte_buffer pending; /* bytes that were read but not yet returned */
    size_t converted_size;   /* input bytes converted before `pending` */

    bool is_npy;
    size_t size;  /* the file's size if the stream is seekable, else 0 */
    bool is_copy; /* `descriptor` is a temporary copy, private to this process */
    bool is_at_end;

    /* A read returns the input that has arrived instead of waiting for more. The caller may set
     * this before smx_stream_open(), which clears it unless the input is a pipe of plain text. */
    bool is_incremental;
} smx_stream;

/* How long an incremental stream waits for input that would change how earlier text is read. A
 * program that pipes a whole file pauses for less, and one that awaits an answer for ever. */
constexpr int SMX_LOOKAHEAD_TIMEOUT_MS = 20;

/* Waits up to `timeout_ms` for input or its end, and returns the `revents` of poll(). */
int smx_stream_poll(const smx_stream *stream, int timeout_ms);

/* `stream` must otherwise be zeroed, and closed even after a failure. `name` must outlive it. */
smx_status smx_stream_open(smx_stream *stream, const char *path, const char *name,
                           const char *encoding, smx_error *error);

/* Appends about `size` bytes and a NUL to `text`. Sets `is_at_end` once the input is exhausted. */
smx_status smx_stream_read(smx_stream *stream, size_t size, smx_byte_buffer *text,
                           smx_error *error);

/* Makes a stream seekable by copying it to a temporary file: first the `size` bytes at `prefix`,
 * then the unread input. */
smx_status smx_stream_copy_to_disk(smx_stream *stream, const void *prefix, size_t size,
                                   smx_error *error);

smx_status smx_stream_seek(smx_stream *stream, size_t offset, smx_error *error);

void smx_stream_close(smx_stream *stream);

#endif
