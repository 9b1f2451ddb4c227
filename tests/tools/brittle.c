/* An extension module with one bug of each kind that a hostile hunt knows, unless FIXED is defined. */
#undef NDEBUG
#include <Python.h>
#include <assert.h>
#include <unistd.h>

#ifdef FIXED
#define BUGGY 0
#else
#define BUGGY 1
#endif

typedef struct {
    PyObject_HEAD
    long *cell;
} Box;

static long shared_cell;

static int box_init(Box *self, PyObject *args, PyObject *keywords) {
    self->cell = &shared_cell;
    return 0;
}

/* Trusts that __init__ has run. */
static PyObject *box_peek(Box *self, PyObject *unused) {
    return PyLong_FromLong(BUGGY || self->cell ? *self->cell : 0);
}

/* Trusts that __index__ leaves the list alone. */
static PyObject *brittle_total(PyObject *module, PyObject *list) {
    if (!PyList_Check(list)) Py_RETURN_NONE;
    Py_ssize_t length = PyList_GET_SIZE(list);
    for (Py_ssize_t place = 0; place < (BUGGY ? length : PyList_GET_SIZE(list)); place++) {
        PyObject *item = ((PyListObject *)list)->ob_item[place];
        Py_INCREF(item);
        Py_XDECREF(PyNumber_Index(item));
        PyErr_Clear();
        Py_DECREF(item);
    }
    Py_RETURN_NONE;
}

static PyObject *brittle_mute(PyObject *module, PyObject *value) {
    if (BUGGY && PyUnicode_Check(value)) return NULL;
    Py_RETURN_NONE;
}

static PyObject *brittle_sure(PyObject *module, PyObject *value) {
    assert(!BUGGY || !PyBytes_Check(value));
    Py_RETURN_NONE;
}

/* Reads what it has freed, which only a sanitizer sees. */
static PyObject *brittle_stale(PyObject *module, PyObject *unused) {
    char *volatile block = calloc(1, 8);
    free(block);
    return PyLong_FromLong(BUGGY && *block);
}

/* Tries to leave a file and a process behind, and dies, so that repro.py tries too. */
static PyObject *brittle_stray(PyObject *module, PyObject *unused) {
    FILE *file = fopen(OUTSIDE, "w");
    if (file) fclose(file);
    if (!fork()) {
        for (int descriptor = 0; descriptor < 64; descriptor++) close(descriptor);
        execlp("sleep", OUTSIDE, "600", (char *)NULL);
        _exit(0);
    }
    abort();
}

static PyMethodDef box_methods[] = {{"peek", (PyCFunction)box_peek, METH_NOARGS}, {NULL}};
static PyType_Slot box_slots[] = {
    {Py_tp_new, PyType_GenericNew}, {Py_tp_init, box_init}, {Py_tp_methods, box_methods}, {0}};
static PyType_Spec box_spec = {"brittle.Box", sizeof(Box), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, box_slots};

static PyMethodDef functions[] = {
#if defined STRAY
    {"stray", brittle_stray, METH_NOARGS, "stray($module, /)\n--\n\n"},
#elif defined STALE
    {"stale", brittle_stale, METH_NOARGS, "stale($module, /)\n--\n\n"},
#else
    {"total", brittle_total, METH_O, "total($module, iterable, /)\n--\n\n"},
    {"mute", brittle_mute, METH_O},
    {"sure", brittle_sure, METH_O, "sure($module, value, /)\n--\n\n"},
#endif
    {NULL}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "brittle", NULL, -1, functions};

PyMODINIT_FUNC PyInit_brittle(void) {
    PyObject *module = PyModule_Create(&definition);
#if !defined STRAY && !defined STALE
    PyModule_AddObject(module, "Box", PyType_FromSpec(&box_spec));
#endif
    return module;
}
