/* Column lookup, and the assignment of a role to each column of a file. */
#ifndef SMX_IO_FILE_BINDING_H
#define SMX_IO_FILE_BINDING_H

#include "io/file/file.h"

typedef enum smx_role {
    SMX_ROLE_NONE,
    SMX_ROLE_IGNORED,
    SMX_ROLE_GROUP,
    SMX_ROLE_LABEL,
    SMX_ROLE_DOCUMENT,
    SMX_ROLE_CATEGORY,
    SMX_ROLE_FEATURE,          /* this role and all later ones are parsed as numbers */
    SMX_ROLE_POSSIBLE_FEATURE, /* empty in the sampled rows, so it may be numeric or text */
    SMX_ROLE_WEIGHT,
    SMX_ROLE_SOFT_LABEL
} smx_role;

/* An ordered list of column indices. An element may be SMX_NO_COLUMN. */
typedef struct smx_column_list {
    size_t *columns;
    size_t count;
} smx_column_list;

/* The roles of one file's columns. It is allocated from the file's pool. */
typedef struct smx_binding {
    smx_role *roles; /* per column */
    size_t *indices; /* per column: its index in `features` or in `extras` */
    smx_column_list features;
    smx_column_list documents; /* the columns that a feature of type SMX_DOCUMENTS is made from */
    smx_column_list extras;    /* the soft-label columns, then any weight column */
    size_t soft_label_count;
    size_t label;             /* the label column, or SMX_NO_COLUMN */
    size_t group;             /* the column of `group_column`, or SMX_NO_COLUMN */
    bool suggests_categories; /* error messages may suggest the `categories` option */
} smx_binding;

/* Returns the column called `name`: an exact match, or else a unique case-insensitive match, or
 * else SMX_NO_COLUMN. */
size_t smx_find_column_by_name(smx_file *file, smx_span name);

/* Fails with a message that lists the columns. `option` is NULL if `name` is a feature. */
smx_status smx_report_unknown_column(const smx_file *file, smx_span name, const char *option,
                                     smx_error *error);

/* Resolves a comma-separated `list` of names, numbers and ranges FIRST:LAST. `option` is the list's
 * name in error messages. */
smx_status smx_list_columns(smx_file *file, const char *option, const char *list,
                            smx_column_list *selection, smx_error *error);

/* Assigns every role except the features'. If `is_one_of_many`, the file may lack the label, group
 * and ignored columns. */
smx_status smx_bind_options(smx_file *file, const smx_read_options *options, bool is_one_of_many,
                            smx_binding *binding, smx_error *error);

/* The features to bind in a file. */
typedef struct smx_feature_request {
    size_t count;
    const char *const *names;
    const smx_column_type *types; /* a feature of type SMX_TEXT is optional */
    const char *list;             /* the columns that hold the features, if their names differ */
    bool allow_absent;
} smx_feature_request;

static inline smx_column_type smx_get_input_type(const smx_model *model, size_t input)
{
    if (model->terms)
        return SMX_DOCUMENTS;
    return model->input_levels[input].count > 0 ? SMX_CATEGORY : SMX_NUMBERS;
}

/* Assigns every role. If the features cannot be matched by name, they are matched by position to
 * the columns of `request->list` or, if that is NULL, to the columns of suitable type. */
smx_status smx_bind_columns(smx_file *file, const smx_read_options *options, bool is_one_of_many,
                            const smx_feature_request *request, smx_binding *binding,
                            smx_error *error);

#endif
