// Sends calls on to the functions of the same name in stand_in_driver/driver.py and runtime.py.
// A ctypes callback could not do it: CuPy expects a failed runtime call to leave an exception set.
#include <stdarg.h>
#include <stddef.h>

// The process that loads us is Python, so its stable ABI is there with no headers or linking.
typedef struct PyObject PyObject;
PyObject *PyImport_ImportModule(const char *), *PyObject_GetAttrString(PyObject *, const char *);
PyObject *Py_BuildValue(const char *, ...), *Py_VaBuildValue(const char *, va_list);
PyObject *PyObject_CallObject(PyObject *, PyObject *);
long PyLong_AsLong(PyObject *);
double PyFloat_AsDouble(PyObject *);
int Py_IsInitialized(void), PyGILState_Ensure(void);
void Py_DecRef(PyObject *), PyErr_Print(void), PyGILState_Release(int);

static PyObject *call(const char *module_name, const char *name, const char *format, ...) {
    if (!Py_IsInitialized()) return Py_BuildValue("i", 0);  // CuPy frees things as Python exits
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *function = module ? PyObject_GetAttrString(module, name) : NULL;
    PyObject *result = function ? PyObject_CallObject(function, arguments) : NULL;
    Py_DecRef(function), Py_DecRef(module), Py_DecRef(arguments);
    return result;
}

static long as_integer(PyObject *result, long on_exception) {
    long value = result ? PyLong_AsLong(result) : on_exception;
    Py_DecRef(result);
    return value;
}

// ---- The driver API. A function returns its error code. Pointers and handles travel as `long`.

enum { UNKNOWN_ERROR = 999 };

#define DRIVER(name, parameters, ...)                                          \
    int name parameters {                                                      \
        if (!Py_IsInitialized()) return 0;                                     \
        int lock = PyGILState_Ensure();                                        \
        PyObject *result = call("stand_in_driver.driver", #name, __VA_ARGS__); \
        if (!result) PyErr_Print();                                            \
        int error = as_integer(result, UNKNOWN_ERROR);                         \
        PyGILState_Release(lock);                                              \
        return error;                                                          \
    }

DRIVER(cuCtxGetCurrent, (long out), "(l)", out)
DRIVER(cuCtxGetDevice, (long out), "(l)", out)
DRIVER(cuCtxSynchronize, (void), "()")
DRIVER(cuModuleLoad, (long out, char *path), "(ly)", out, path)
DRIVER(cuModuleLoadData, (long out, long image), "(ll)", out, image)
DRIVER(cuModuleUnload, (long module), "(l)", module)
DRIVER(cuModuleGetFunction, (long out, long module, char *name), "(lls)", out, module, name)
DRIVER(cuModuleGetGlobal_v2, (long out, long size_out, long module, char *name),
       "(llls)", out, size_out, module, name)
DRIVER(cuFuncGetAttribute, (long out, int which, long kernel), "(lil)", out, which, kernel)
DRIVER(cuFuncSetAttribute, (long kernel, int which, int value), "(lii)", kernel, which, value)
DRIVER(cuLaunchKernel,
       (long kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
        unsigned block_y, unsigned block_z, unsigned shared_bytes, long stream, long parameters),
       "(l(III)(III)Il)",
       kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, parameters)

// ---- CuPy's wrappers of the runtime API, as its other Cython modules call them.

#define RUNTIME(name, ...) call("stand_in_driver.runtime", #name, __VA_ARGS__)
#define OBJECT(name, parameters, ...) \
    PyObject *runtime_##name parameters { return RUNTIME(name, __VA_ARGS__); }
#define INTEGER(name, parameters, ...) \
    int runtime_##name parameters { return as_integer(RUNTIME(name, __VA_ARGS__), -1); }
#define POINTER(name, parameters, ...) \
    long runtime_##name parameters { return as_integer(RUNTIME(name, __VA_ARGS__), 0); }

OBJECT(_ensure_context, (void), "()")
INTEGER(driverGetVersion, (void), "()")
INTEGER(getDeviceCount, (void), "()")
INTEGER(getDevice, (void), "()")
OBJECT(setDevice, (int device), "(i)", device)
INTEGER(deviceGetAttribute, (int which, int device), "(ii)", which, device)
OBJECT(getDeviceProperties, (int device), "(i)", device)
OBJECT(deviceSynchronize, (void), "()")

POINTER(malloc, (long size), "(l)", size)
POINTER(hostAlloc, (long size, unsigned flags), "(lI)", size, flags)
OBJECT(free, (long address), "(l)", address)
OBJECT(freeHost, (long address), "(l)", address)
OBJECT(memGetInfo, (void), "()")
OBJECT(pointerGetAttributes, (long address), "(l)", address)
OBJECT(memcpy, (long to, long from, long size, int kind), "(llli)", to, from, size, kind)
OBJECT(memcpyAsync, (long to, long from, long size, int kind), "(llli)", to, from, size, kind)
OBJECT(memset, (long address, int value, long size), "(lil)", address, value, size)
OBJECT(memsetAsync, (long address, int value, long size), "(lil)", address, value, size)

POINTER(streamCreate, (void), "()")
POINTER(streamCreateWithFlags, (unsigned flags), "(I)", flags)
POINTER(streamCreateWithPriority, (unsigned flags, int priority), "(Ii)", flags, priority)
OBJECT(streamDestroy, (long stream), "(l)", stream)
OBJECT(streamSynchronize, (long stream), "(l)", stream)
OBJECT(streamQuery, (long stream), "(l)", stream)
OBJECT(streamWaitEvent, (long stream, long event), "(ll)", stream, event)
INTEGER(streamIsCapturing, (long stream), "(l)", stream)

POINTER(eventCreate, (void), "()")
POINTER(eventCreateWithFlags, (unsigned flags), "(I)", flags)
OBJECT(eventDestroy, (long event), "(l)", event)
OBJECT(eventRecord, (long event, long stream), "(ll)", event, stream)
OBJECT(eventSynchronize, (long event), "(l)", event)
OBJECT(eventQuery, (long event), "(l)", event)

float runtime_eventElapsedTime(long start, long end) {
    PyObject *result = RUNTIME(eventElapsedTime, "(ll)", start, end);
    float milliseconds = result ? PyFloat_AsDouble(result) : 0;
    Py_DecRef(result);
    return milliseconds;
}
