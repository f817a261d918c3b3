/* .Call(C_call_operation, operation, request) converts named lists to and from the binding's
 * values. An R matrix is column-major, so each side sees the other's transposed. */
#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

#include "frontend.h"

#include <langinfo.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

constexpr R_xlen_t MAX_REPLY_COUNT = 64;
constexpr size_t MAX_CHECK_THREADS = 2; /* CRAN's limit */

struct frontend {
    SEXP request;
    SEXP reply, names;
    R_xlen_t reply_count;
    SEXP continuation; /* of an interrupt or error that R raised while the library was running */
    bool is_unwinding;
};

const spelling frontend_parameter_names[] = {
    {"clusters", "k"},
    {"families", "covariance"},
    {"max_iterations", "max_iter"},
    {"missing", "na.strings"},
    {"sample_size", "nsim"},
    {"tolerance", "tol"},
    {},
};

const spelling frontend_setting_phrases[] = {
    {"families=auto", "`covariance = \"auto\"`"},
    {"group=", "`group = seq_len(nrow(x))`"},
    {"labelled_only=no", "`labelled_only = FALSE`"},
    {"missing=", "`na.strings = \"\"`"},
    {"missing=NA", "`na.strings = \"NA\"`"},
    {"model_summary", "`summary(fit)$means`"},
    {},
};

void *frontend_allocate(struct frontend *, size_t byte_count)
{
    return R_alloc(byte_count + 1, 1); /* R_alloc returns null for 0 bytes */
}

static SEXP get_handle_tag(void)
{
    return Rf_install("semimix");
}

static void finalise_handle(SEXP pointer)
{
    free_handle(R_ExternalPtrAddr(pointer));
    R_ClearExternalPtr(pointer);
}

/* In the C locale, R translates each non-ASCII character to an escape such as "<c3>". Its native
 * strings are treated as UTF-8 instead, as the command treats a file. */
static bool is_c_locale(void)
{
    return strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968") == 0;
}

static const char *convert_string(SEXP string)
{
    const bool is_untranslatable = Rf_getCharCE(string) == CE_NATIVE && is_c_locale();
    return is_untranslatable ? CHAR(string) : Rf_translateCharUTF8(string);
}

static SEXP create_string(const char *text)
{
    return text ? Rf_mkCharCE(text, is_c_locale() ? CE_NATIVE : CE_UTF8) : NA_STRING;
}

static value convert_object(struct frontend *frontend, SEXP object)
{
    const size_t count = (size_t)Rf_xlength(object);
    const size_t column_count = Rf_isMatrix(object) ? (size_t)Rf_nrows(object) : 0;
    switch (TYPEOF(object)) {
    case NILSXP:
        return (value){.kind = VALUE_ABSENT};
    case REALSXP:
        return (value){VALUE_DOUBLES, REAL_RO(object), count, column_count};
    case INTSXP:
        return (value){VALUE_INTEGERS, INTEGER_RO(object), count, column_count};
    case LGLSXP:
        return (value){VALUE_INTEGERS, LOGICAL_RO(object), count, column_count};
    case RAWSXP:
        return (value){VALUE_BYTES, RAW_RO(object), count, 0};
    case STRSXP:
        const char **strings = frontend_allocate(frontend, count * sizeof *strings);
        for (size_t i = 0; i < count; i++)
            strings[i] = convert_string(STRING_ELT(object, (R_xlen_t)i));
        return (value){VALUE_STRINGS, strings, count, 0};
    case EXTPTRSXP:
        if (R_ExternalPtrTag(object) == get_handle_tag() && R_ExternalPtrAddr(object))
            return (value){VALUE_HANDLE, R_ExternalPtrAddr(object), 1, 0};
        [[fallthrough]];
    default:
        return (value){.kind = VALUE_INVALID};
    }
}

value frontend_get_value(struct frontend *frontend, const char *name)
{
    const SEXP names = Rf_getAttrib(frontend->request, R_NamesSymbol);
    for (R_xlen_t i = 0, count = Rf_xlength(names); i < count; i++)
        if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0)
            return convert_object(frontend, VECTOR_ELT(frontend->request, i));
    return (value){.kind = VALUE_ABSENT};
}

/* The reply protects the object from here on. */
static SEXP put_object(struct frontend *frontend, const char *name, SEXP object)
{
    SET_VECTOR_ELT(frontend->reply, frontend->reply_count, object);
    SET_STRING_ELT(frontend->names, frontend->reply_count++, Rf_mkChar(name));
    return object;
}

void *frontend_put_array(struct frontend *frontend, const char *name, value_kind kind,
                         size_t row_count, size_t column_count)
{
    const SEXPTYPE type = kind == VALUE_DOUBLES    ? REALSXP
                          : kind == VALUE_INTEGERS ? INTSXP
                                                   : RAWSXP;
    const SEXP array =
        put_object(frontend, name,
                   column_count ? Rf_allocMatrix(type, (int)column_count, (int)row_count)
                                : Rf_allocVector(type, (R_xlen_t)row_count));
    return kind == VALUE_DOUBLES    ? (void *)REAL(array)
           : kind == VALUE_INTEGERS ? (void *)INTEGER(array)
                                    : (void *)RAW(array);
}

void frontend_put_number(struct frontend *frontend, const char *name, double number)
{
    put_object(frontend, name, Rf_ScalarReal(number));
}

void frontend_put_strings(struct frontend *frontend, const char *name, const char *const *strings,
                          size_t count)
{
    const SEXP vector = put_object(frontend, name, Rf_allocVector(STRSXP, (R_xlen_t)count));
    for (size_t i = 0; i < count; i++)
        SET_STRING_ELT(vector, (R_xlen_t)i, create_string(strings[i]));
}

void frontend_put_handle(struct frontend *frontend, const char *name, model_handle *handle)
{
    R_RegisterCFinalizer(
        put_object(frontend, name, R_MakeExternalPtr(handle, get_handle_tag(), R_NilValue)),
        finalise_handle);
}

void frontend_release_lock(struct frontend *)
{
}

void frontend_acquire_lock(struct frontend *)
{
}

static SEXP print_and_check_interrupt(void *line)
{
    if (line)
        REprintf("%s\n", (const char *)line);
    R_CheckUserInterrupt();
    return R_NilValue;
}

static void intercept_unwind(void *resume, Rboolean is_unwinding)
{
    if (is_unwinding)
        longjmp(*(jmp_buf *)resume, 1);
}

/* R must not unwind the library's frames, so unwinding is deferred until the library returns. */
bool frontend_poll(struct frontend *frontend, const char *line)
{
    if (frontend->is_unwinding)
        return false;
    jmp_buf resume;
    if (setjmp(resume) == 0)
        R_UnwindProtect(print_and_check_interrupt, (void *)line, intercept_unwind, &resume,
                        frontend->continuation);
    else
        frontend->is_unwinding = true;
    return !frontend->is_unwinding;
}

typedef struct job {
    call self;
    const char *operation;
    smx_status status;
} job;

static SEXP run_job(void *context)
{
    job *task = context;
    task->status = run_operation(&task->self, task->operation);
    return R_NilValue;
}

static void free_job(void *context)
{
    free_call(&((job *)context)->self);
}

/* Returns the reply, or the message of a failure. */
static SEXP call_operation(SEXP operation, SEXP request)
{
    struct frontend frontend = {.request = request};
    frontend.reply = PROTECT(Rf_allocVector(VECSXP, MAX_REPLY_COUNT));
    frontend.names = PROTECT(Rf_allocVector(STRSXP, MAX_REPLY_COUNT));
    frontend.continuation = PROTECT(R_MakeUnwindCont());
    job task = {.self = {.frontend = &frontend}, .operation = CHAR(Rf_asChar(operation))};
    if (getenv("_R_CHECK_PACKAGE_NAME_")) /* set by R CMD check */
        task.self.max_default_threads = MAX_CHECK_THREADS;
    R_ExecWithCleanup(run_job, &task, free_job, &task);
    if (frontend.is_unwinding)
        R_ContinueUnwind(frontend.continuation);
    Rf_setAttrib(frontend.reply, R_NamesSymbol, frontend.names);
    const SEXP result = task.status == SMX_OK
                            ? Rf_xlengthgets(frontend.reply, frontend.reply_count)
                            : Rf_ScalarString(create_string(task.self.error.message));
    UNPROTECT(3);
    return result;
}

typedef struct class_key {
    double number;
    const char *name;
    int index;
} class_key;

static int compare_classes(const void *first, const void *second)
{
    const class_key *a = first, *b = second;
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : strcmp(a->name, b->name);
}

/* The command's order of classes: by value if all are numbers, and otherwise by their bytes. R's
 * sort() takes as long as a small fit. */
static SEXP order_classes(SEXP names)
{
    const value strings = convert_object(nullptr, names);
    const size_t count = strings.kind == VALUE_STRINGS ? strings.count : 0;
    class_key *keys = frontend_allocate(nullptr, count * sizeof *keys);
    bool are_numbers = true;
    for (size_t i = 0; i < count; i++) {
        const char *name = ((const char *const *)strings.items)[i];
        char *end;
        keys[i] = (class_key){R_strtod(name, &end), name, (int)i + 1};
        are_numbers &= !*end && R_finite(keys[i].number);
    }
    for (size_t i = 0; i < count && !are_numbers; i++)
        keys[i].number = 0;
    qsort(keys, count, sizeof *keys, compare_classes);
    const SEXP order = Rf_allocVector(INTSXP, (R_xlen_t)count);
    for (size_t i = 0; i < count; i++)
        INTEGER(order)[i] = keys[i].index;
    return order;
}

/* Whether a handle still has its model, which serialisation clears. */
static SEXP is_valid_handle(SEXP pointer)
{
    return Rf_ScalarLogical(TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrAddr(pointer));
}

[[gnu::visibility("default")]] void R_init_semimix(DllInfo *library)
{
    static const R_CallMethodDef methods[] = {
        {"call_operation", (DL_FUNC)(void (*)(void))call_operation, 2},
        {"order_classes", (DL_FUNC)(void (*)(void))order_classes, 1},
        {"is_valid_handle", (DL_FUNC)(void (*)(void))is_valid_handle, 1},
        {},
    };
    R_registerRoutines(library, nullptr, methods, nullptr, nullptr);
    R_useDynamicSymbols(library, FALSE);
}
