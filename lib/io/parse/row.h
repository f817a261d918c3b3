/* Parsing of one row, in each text format and from in-memory columns. */
#ifndef SMX_IO_PARSE_ROW_H
#define SMX_IO_PARSE_ROW_H

#include "io/parse/block.h"

typedef struct smx_row {
    const smx_file *file;
    const smx_binding *binding;
    const smx_parsed_block *output;
    size_t index; /* the row's index in the block */
} smx_row;

/* Parses a row of any format except .npy, which is converted in bulk. */
smx_status smx_parse_row(const smx_row *row, smx_error *error);

/* Returns the output element for `column`, or NULL if its role has no numeric output. */
static inline double *smx_get_number_destination(const smx_row *row, size_t column)
{
    const smx_binding *binding = row->binding;
    const smx_role role = binding->roles[column];
    if (role < SMX_ROLE_CATEGORY)
        return nullptr;
    if (role < SMX_ROLE_WEIGHT)
        return &row->output->x[row->index * binding->features.count + binding->indices[column]];
    return &row->output->extras[row->index * binding->extras.count + binding->indices[column]];
}

/* Stores the unquoted `text` of a cell according to the role of `column`. */
smx_status smx_parse_cell(const smx_row *row, size_t column, smx_span text, smx_error *error);

#endif
