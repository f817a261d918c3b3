/* semimix._native: run(operation, request) converts dictionaries to and from the binding's values.
 */
#include <pyconfig.h>

/* Free-threaded builds have no limited API. */
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030c0000
#endif
#include <Python.h>

#include "frontend.h"

#include <string.h>

static const char capsule_name[] = "semimix.model";

struct frontend {
    PyObject *allocate; /* numpy.empty */
    PyObject *request;
    PyObject *reply;
    PyObject *references; /* a list of the objects that the call's values point into */
    PyThreadState *thread_state;
};

const spelling frontend_parameter_names[] = {
    {"clusters", "n_clusters"},
    {"families", "covariance_type"},
    {"group", "groups"},
    {"max_iterations", "max_iter"},
    {"missing", "missing_values"},
    {"resamples", "n_resamples"},
    {"sample_size", "n_samples"},
    {"seed", "random_state"},
    {"starts", "n_init"},
    {"test_share", "test_size"},
    {"threads", "n_threads"},
    {"tolerance", "tol"},
    {"transform", "column_transform"},
    {},
};

const spelling frontend_setting_phrases[] = {
    {"families=auto", "`covariance_type=\"auto\"`"}, {"group=", "`groups=range(len(X))`"},
    {"labelled_only=no", "SemiSupervisedMixture"},   {"missing=", "`missing_values=[]`"},
    {"missing=NA", "`missing_values=\"NA\"`"},       {"model_summary", "`model_.summary()`"},
    {"new_classes=1:5", "`new_classes=(1, 5)`"},     {},
};

/* Steals the reference to `object`. */
static PyObject *retain(struct frontend *frontend, PyObject *object)
{
    const bool is_retained = object && PyList_Append(frontend->references, object) == 0;
    Py_XDECREF(object);
    return is_retained ? object : nullptr;
}

void *frontend_allocate(struct frontend *frontend, size_t byte_count)
{
    PyObject *buffer =
        retain(frontend, PyByteArray_FromStringAndSize(nullptr, (Py_ssize_t)byte_count));
    return buffer ? PyByteArray_AsString(buffer) : nullptr;
}

/* Arrays from files, such as those of loadmat and h5py, state even the native byte order. */
static value_kind parse_buffer_format(const char *format)
{
    format += strspn(format, PY_LITTLE_ENDIAN ? "@=<" : "@=>!");
    return strcmp(format, "d") == 0   ? VALUE_DOUBLES
           : strcmp(format, "f") == 0 ? VALUE_FLOATS
           : strcmp(format, "i") == 0 ? VALUE_INTEGERS
           : strcmp(format, "B") == 0 ? VALUE_BYTES
                                      : VALUE_INVALID;
}

static value convert_array(struct frontend *frontend, PyObject *array)
{
    /* The memoryview stops the array from being resized while the call lasts. */
    PyObject *pinned = retain(frontend, PyMemoryView_FromObject(array));
    Py_buffer view;
    if (!pinned || PyObject_GetBuffer(pinned, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0)
        return (value){.kind = VALUE_INVALID};
    const value converted = {parse_buffer_format(view.format), view.buf,
                             (size_t)(view.len / view.itemsize),
                             view.ndim == 2 ? (size_t)view.shape[1] : 0};
    PyBuffer_Release(&view);
    return converted;
}

static value convert_tuple(struct frontend *frontend, PyObject *tuple)
{
    if (!retain(frontend, tuple))
        return (value){.kind = VALUE_INVALID};
    const Py_ssize_t count = PyTuple_Size(tuple);
    const bool is_text = count == 0 || PyUnicode_Check(PyTuple_GetItem(tuple, 0));
    void *items =
        frontend_allocate(frontend, (size_t)count * (is_text ? sizeof(char *) : sizeof(double)));
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        if (is_text)
            PyArg_Parse(item, "s", (const char **)items + i);
        else
            ((double *)items)[i] = PyFloat_AsDouble(item);
    }
    return (value){is_text ? VALUE_STRINGS : VALUE_DOUBLES, items, (size_t)count, 0};
}

static value convert_object(struct frontend *frontend, PyObject *object)
{
    if (PyCapsule_IsValid(object, capsule_name))
        return (value){VALUE_HANDLE, PyCapsule_GetPointer(object, capsule_name), 1, 0};
    if (PyList_Check(object) || PyTuple_Check(object))
        return convert_tuple(frontend, PySequence_Tuple(object));
    if (!PyUnicode_Check(object) && PySequence_Check(object))
        return convert_array(frontend, object);
    return convert_tuple(frontend, PyTuple_Pack(1, object));
}

value frontend_get_value(struct frontend *frontend, const char *name)
{
    PyObject *object = PyDict_GetItemString(frontend->request, name);
    if (!object || object == Py_None)
        return (value){.kind = VALUE_ABSENT};
    if (PyErr_Occurred())
        return (value){.kind = VALUE_INVALID};
    const value converted = convert_object(frontend, object);
    if (!PyErr_Occurred())
        return converted;
    if (PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_OverflowError) ||
        PyErr_ExceptionMatches(PyExc_BufferError))
        PyErr_Clear(); /* the binding reports the expected type */
    return (value){.kind = VALUE_INVALID};
}

/* Steals the reference to `object`. */
static bool put_object(struct frontend *frontend, const char *name, PyObject *object)
{
    const bool is_set = object && PyDict_SetItemString(frontend->reply, name, object) == 0;
    Py_XDECREF(object);
    return is_set;
}

void *frontend_put_array(struct frontend *frontend, const char *name, value_kind kind,
                         size_t row_count, size_t column_count)
{
    if (PyErr_Occurred())
        return nullptr;
    const char *type = kind == VALUE_DOUBLES ? "d" : kind == VALUE_INTEGERS ? "i" : "B";
    PyObject *array =
        column_count
            ? PyObject_CallFunction(frontend->allocate, "(nn)s", row_count, column_count, type)
            : PyObject_CallFunction(frontend->allocate, "ns", row_count, type);
    Py_buffer view;
    if (!put_object(frontend, name, array) || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0)
        return nullptr;
    void *items = view.buf;
    PyBuffer_Release(&view);
    return items;
}

void frontend_put_number(struct frontend *frontend, const char *name, double number)
{
    put_object(frontend, name, PyFloat_FromDouble(number));
}

void frontend_put_strings(struct frontend *frontend, const char *name, const char *const *strings,
                          size_t count)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++)
        PyList_SetItem(list, (Py_ssize_t)i, Py_BuildValue("z", strings[i]));
    put_object(frontend, name, list);
}

static void free_capsule(PyObject *capsule)
{
    free_handle(PyCapsule_GetPointer(capsule, capsule_name));
}

void frontend_put_handle(struct frontend *frontend, const char *name, model_handle *handle)
{
    PyObject *capsule = PyCapsule_New(handle, capsule_name, free_capsule);
    if (!capsule)
        free_handle(handle);
    put_object(frontend, name, capsule);
}

void frontend_release_lock(struct frontend *frontend)
{
    frontend->thread_state = PyEval_SaveThread();
}

void frontend_acquire_lock(struct frontend *frontend)
{
    PyEval_RestoreThread(frontend->thread_state);
}

bool frontend_poll(struct frontend *frontend, const char *line)
{
    frontend_acquire_lock(frontend);
    if (line && !PyErr_Occurred())
        PySys_FormatStdout("%s\n", line);
    const bool should_continue = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    frontend_release_lock(frontend);
    return should_continue;
}

static void raise_error(smx_status status, const char *message)
{
    PyObject *type = status == SMX_NO_MEMORY  ? PyExc_MemoryError
                     : status == SMX_IO_ERROR ? PyExc_OSError
                                              : PyExc_ValueError;
    PyErr_Format(type, "%s", message); /* which, unlike PyErr_SetString, takes any bytes */
}

static PyObject *call_operation(PyObject *module, PyObject *arguments)
{
    struct frontend frontend = {.allocate = *(PyObject **)PyModule_GetState(module)};
    const char *operation;
    if (!PyArg_ParseTuple(arguments, "sO!", &operation, &PyDict_Type, &frontend.request))
        return nullptr;
    frontend.reply = PyDict_New();
    frontend.references = PyList_New(0);
    if (frontend.reply && frontend.references) {
        call self = {.frontend = &frontend};
        const smx_status status = run_operation(&self, operation);
        free_call(&self);
        if (status != SMX_OK && !PyErr_Occurred())
            raise_error(status, self.error.message);
    }
    Py_XDECREF(frontend.references);
    if (PyErr_Occurred())
        Py_CLEAR(frontend.reply);
    return frontend.reply;
}

static int initialise_module(PyObject *module)
{
    PyObject *numpy = PyImport_ImportModule("numpy");
    PyObject **allocate = PyModule_GetState(module);
    *allocate = numpy ? PyObject_GetAttrString(numpy, "empty") : nullptr;
    Py_XDECREF(numpy);
    return *allocate ? PyModule_AddStringConstant(module, "version", smx_version()) : -1;
}

static void free_module(void *module)
{
    Py_XDECREF(*(PyObject **)PyModule_GetState(module));
}

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, initialise_module},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "semimix._native",
    .m_size = sizeof(PyObject *),
    .m_methods = (PyMethodDef[]){{"run", call_operation, METH_VARARGS, nullptr}, {}},
    .m_slots = slots,
    .m_free = free_module,
};

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
