/* A Python extension that crashes. */
#include <Python.h>

static int *volatile nowhere;

static PyObject *oven_read_heat(PyObject *module, PyObject *unused) { return PyLong_FromLong(*nowhere); }

static PyMethodDef methods[] = {{"read_heat", oven_read_heat, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "oven", NULL, -1, methods};

PyMODINIT_FUNC PyInit_oven(void) { return PyModule_Create(&definition); }
