#ifndef SMX_BASE_ERROR_H
#define SMX_BASE_ERROR_H

#include <semimix/status.h>

/* Writes the message, unless `error` is NULL. */
void smx_format_error(smx_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writes the message and evaluates to `status`. It is a macro so that static analysers can track
 * the status. */
#define SMX_FAIL(error, status, ...) (smx_format_error(error, __VA_ARGS__), status)

/* Names a field of the options within a message of SMX_FAIL_WITH_SETTINGS, as in
 * SMX_SETTING("header=yes"). */
#define SMX_SETTING(text) "\001" text "\001"

void smx_format_error_with_settings(smx_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* SMX_FAIL for a message that contains SMX_SETTING. User text must be escaped with smx_printable,
 * so that it cannot contain the marker byte. */
#define SMX_FAIL_WITH_SETTINGS(error, status, ...)                                                 \
    (smx_format_error_with_settings(error, __VA_ARGS__), status)

/* Copies `cause`, with its settings, into `error` and returns `status`. */
static inline smx_status smx_forward_error(smx_error *error, smx_status status,
                                           const smx_error *cause)
{
    if (error)
        *error = *cause;
    return status;
}

/* Returns from the calling function if `call` fails. The caller must own no resources. */
#define SMX_TRY(call)                                                                              \
    do {                                                                                           \
        const smx_status smx_try_status = (call);                                                  \
        if (smx_try_status != SMX_OK)                                                              \
            return smx_try_status;                                                                 \
    } while (0)

/* Validates a public function's arguments: returns SMX_BAD_ARGUMENT unless all `pointers`, joined
 * by &&, are non-null. */
#define SMX_REQUIRE(error, pointers)                                                               \
    do {                                                                                           \
        if (!(pointers))                                                                           \
            return SMX_FAIL(error, SMX_BAD_ARGUMENT, "%s received NULL; required: %s", __func__,   \
                            #pointers);                                                            \
    } while (0)

/* SMX_REQUIRE for an output pointer, which it also initialises to NULL. */
#define SMX_REQUIRE_RESULT(error, result)                                                          \
    do {                                                                                           \
        SMX_REQUIRE(error, result);                                                                \
        *(result) = nullptr;                                                                       \
    } while (0)

#endif
