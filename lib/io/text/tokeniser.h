/* Splits text into words. */
#ifndef SMX_IO_TEXT_TOKENISER_H
#define SMX_IO_TEXT_TOKENISER_H

#include "base/text.h"

/* Longer runs are encoded data, and are skipped. */
constexpr size_t SMX_MAX_WORD_BYTES = 100;

/* `word` is valid only during the call. */
typedef smx_status smx_word_visitor(void *context, smx_span word, smx_error *error);

/* Applies compatibility normalisation and case folding to `text`, and visits each run of letters,
 * digits and marks. In scripts that have no spaces, it visits each character and each pair of
 * adjacent characters instead. Invalid UTF-8 separates words. */
smx_status smx_visit_words(smx_span text, smx_word_visitor *visit, void *context, smx_error *error);

#endif
