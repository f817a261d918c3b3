/* Decides whether a file is read as documents, and from which columns. */
#ifndef SMX_IO_TEXT_DETECTION_H
#define SMX_IO_TEXT_DETECTION_H

#include "io/file/binding.h"

typedef struct smx_document_choice {
    const char *list;   /* the names of the documents' columns, or NULL for an ordinary table */
    const char *unused; /* in an ordinary table, NULL or those of its free text */
} smx_document_choice;

/* Chooses the columns of `options->text`, or the pairs of a sparse LIBSVM file, or else the free
 * text of a file that has no other feature. It gives them the role SMX_ROLE_IGNORED in `binding`.
 * No row of `file` may have been read. */
smx_status smx_choose_documents(smx_file *file, const smx_read_options *options,
                                const smx_binding *binding, smx_document_choice *choice,
                                smx_error *error);

#endif
