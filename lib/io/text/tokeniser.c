#include "io/text/tokeniser.h"

#include "base/number.h"

#include <utf8proc.h>

typedef enum character_kind {
    SEPARATOR,
    WORD_CHARACTER,
    MARK,
    UNSPACED_CHARACTER
} character_kind;

/* Thai and Lao, Myanmar, Khmer, kana, and the blocks of Han. */
static bool is_unspaced(utf8proc_int32_t code)
{
    static const utf8proc_int32_t ranges[][2] = {
        {0xE00, 0xEFF},   {0x1000, 0x109F}, {0x1780, 0x17FF},  {0x3005, 0x30FF},
        {0x3400, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x3FFFF}};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges && code >= ranges[i][0]; i++)
        if (code <= ranges[i][1])
            return true;
    return false;
}

/* Classifies the character at `position`, and sets `*next` to the one after it. */
static inline character_kind read_character(const char *position, const char *end,
                                            const char **next)
{
    *next = position + 1;
    if ((unsigned char)*position < 0x80)
        return smx_is_letter(*position) || smx_is_digit(*position) ? WORD_CHARACTER : SEPARATOR;
    utf8proc_int32_t code;
    const utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)position, end - position, &code);
    if (length < 0)
        return SEPARATOR;
    *next = position + length;
    const utf8proc_category_t category = utf8proc_category(code);
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO)
        return SEPARATOR;
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
        return MARK;
    return is_unspaced(code) ? UNSPACED_CHARACTER : WORD_CHARACTER;
}

static smx_status visit_word(const char *start, const char *end, smx_word_visitor *visit,
                             void *context, smx_error *error)
{
    char folded[SMX_MAX_WORD_BYTES];
    const size_t length = (size_t)(end - start);
    if (length > SMX_MAX_WORD_BYTES)
        return SMX_OK;
    for (size_t i = 0; i < length; i++)
        folded[i] = (char)(start[i] >= 'A' && start[i] <= 'Z' ? start[i] - 'A' + 'a' : start[i]);
    return visit(context, (smx_span){folded, length}, error);
}

static smx_status split_text(smx_span text, smx_word_visitor *visit, void *context,
                             smx_error *error)
{
    const char *const end = text.start + text.length;
    const char *previous = nullptr; /* an unspaced character that directly precedes `start` */
    for (const char *start = text.start, *stop; start < end; start = stop) {
        const character_kind kind = read_character(start, end, &stop);
        const bool starts_word = kind == WORD_CHARACTER || kind == UNSPACED_CHARACTER;
        for (const char *next; starts_word && stop < end; stop = next) {
            const character_kind next_kind = read_character(stop, end, &next);
            if (next_kind != MARK && (next_kind != WORD_CHARACTER || kind != WORD_CHARACTER))
                break;
        }
        if (starts_word)
            SMX_TRY(visit_word(start, stop, visit, context, error));
        if (previous && kind == UNSPACED_CHARACTER)
            SMX_TRY(visit_word(previous, stop, visit, context, error));
        previous = kind == UNSPACED_CHARACTER ? start : nullptr;
    }
    return SMX_OK;
}

smx_status smx_visit_words(smx_span text, smx_word_visitor *visit, void *context, smx_error *error)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < text.length; i++)
        bits |= (unsigned char)text.start[i];
    if (bits < 0x80) /* ASCII needs only the folding of visit_word */
        return text.length > 0 ? split_text(text, visit, context, error) : SMX_OK;
    smx_pool pool = {};
    const char *const folded = smx_normalise(&pool, text, true);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (folded)
        status = split_text(smx_span_of(folded), visit, context, error);
    smx_pool_free(&pool);
    return status;
}
