// What libcuda says about itself and its GPUs. `environment` in __init__.py sets the variables.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { SUCCESS = 0, INVALID_VALUE = 1, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_DEVICE = 101 };
enum { NOT_SUPPORTED = 801 };
enum { MOST_GPUS = 16, KIB = 1024 };

typedef struct {
    int sm, multiprocessors, clock_khz, memory_clock_khz, bus_bits, l2_kib, memory_gib;
    int opt_in_shared_kib, shared_kib_per_sm, threads_per_sm, blocks_per_sm;
} Model;

// A GPU takes its figures from the last model whose SM is not above its own.
static const Model MODELS[] = {
    {60, 56, 1328500, 715000, 4096, 4096, 16, 48, 64, 2048, 32},       // P100
    {70, 80, 1530000, 877000, 4096, 6144, 16, 96, 96, 2048, 32},       // V100
    {75, 40, 1590000, 5001000, 256, 4096, 15, 64, 64, 1024, 16},       // T4
    {80, 108, 1410000, 1215000, 5120, 40960, 40, 163, 164, 2048, 32},  // A100
    {86, 72, 1695000, 6251000, 384, 6144, 22, 99, 100, 1536, 16},      // A10
    {89, 58, 2040000, 6251000, 192, 49152, 22, 99, 100, 1536, 24},     // L4
    {90, 132, 1980000, 2619000, 5120, 51200, 80, 227, 228, 2048, 32},  // H100
    {120, 170, 2407000, 14001000, 512, 98304, 32, 99, 100, 1536, 24},  // RTX 5090
};

static const struct {
    int code;
    const char *name, *text;
} ERRORS[] = {
    {0, "CUDA_SUCCESS", "no error"},
    {1, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {2, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {3, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {34, "CUDA_ERROR_STUB_LIBRARY", "CUDA driver is a stub library"},
    {100, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {101, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {200, "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
    {209, "CUDA_ERROR_NO_BINARY_FOR_GPU",
     "no kernel image is available for execution on the device"},
    {218, "CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"},
    {222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
     "the provided PTX was compiled with an unsupported toolchain."},
    {301, "CUDA_ERROR_FILE_NOT_FOUND", "file not found"},
    {400, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {500, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {700, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
    {710, "CUDA_ERROR_ASSERT", "device-side assert triggered"},
    {716, "CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned address"},
    {719, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    {801, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
    {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
     "system has unsupported display driver / cuda driver combination"},
    {804, "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
     "forward compatibility was attempted on non supported HW"},
    {999, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

typedef struct {
    char name[256];
    Model model;
} Gpu;

static Gpu visible[MOST_GPUS];
static int visible_count;  // 0 until cuInit succeeds

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? atoi(text) : 0;
}

static Model model_for(int sm) {
    Model model = MODELS[0];
    for (size_t i = 0; i < COUNT(MODELS) && MODELS[i].sm <= sm; i++) model = MODELS[i];
    model.sm = sm;
    return model;
}

// Reads a list such as "75 Tesla T4;80 A100".
static int read_installed(Gpu *gpus) {
    const char *text = getenv("STAND_IN_GPUS");
    int count = 0, sm;
    while (text && count < MOST_GPUS && sscanf(text, "%d %255[^;]", &sm, gpus[count].name) == 2) {
        gpus[count++].model = model_for(sm);
        if ((text = strchr(text, ';'))) text++;
    }
    return count;
}

// As in CUDA, the list ends at the first entry that is no GPU's index.
static void choose_visible(const Gpu *gpus, int count) {
    const char *text = getenv("CUDA_VISIBLE_DEVICES");
    if (!text) {
        memcpy(visible, gpus, count * sizeof *gpus);
        visible_count = count;
    }
    int index;
    while (text && visible_count < count && sscanf(text, "%d", &index) == 1) {
        if (index < 0 || index >= count) return;
        visible[visible_count++] = gpus[index];
        if ((text = strchr(text, ','))) text++;
    }
}

static int check_device(int device) {
    if (!visible_count) return NOT_INITIALIZED;
    return 0 <= device && device < visible_count ? SUCCESS : INVALID_DEVICE;
}

int cuInit(unsigned flags) {
    int error = number_in("STAND_IN_INIT_ERROR");
    if (error || visible_count) return error;
    Gpu installed[MOST_GPUS];
    choose_visible(installed, read_installed(installed));
    return visible_count ? SUCCESS : NO_DEVICE;
}

int cuDriverGetVersion(int *version) {
    *version = number_in("STAND_IN_DRIVER");
    return SUCCESS;
}

int cuDeviceGetCount(int *count) {
    *count = visible_count;
    return check_device(0);
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return check_device(ordinal);
}

int cuDeviceGetName(char *name, int size, int device) {
    int error = check_device(device);
    if (!error) snprintf(name, size, "%s", visible[device].name);
    return error;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    int error = check_device(device);
    if (!error) *bytes = (size_t)visible[device].model.memory_gib << 30;
    return error;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int error = check_device(device);
    if (error) return error;
    Model model = visible[device].model;
    const int values[160] = {  // by CUdevice_attribute; the rest read as 0
        [1] = 1024,                                   // threads per block
        [2] = 1024, [3] = 1024, [4] = 64,             // block shape
        [5] = 2147483647, [6] = 65535, [7] = 65535,   // grid shape
        [8] = 48 * KIB,                               // shared memory per block
        [9] = 64 * KIB,                               // constant memory
        [10] = 32,                                    // warp size
        [12] = 65536, [82] = 65536,                   // registers per block and per SM
        [13] = model.clock_khz,
        [16] = model.multiprocessors,
        [19] = 1, [41] = 1,                           // maps host memory; unified addressing
        [36] = model.memory_clock_khz,
        [37] = model.bus_bits,
        [38] = model.l2_kib * KIB,
        [39] = model.threads_per_sm,
        [75] = model.sm / 10, [76] = model.sm % 10,
        [81] = model.shared_kib_per_sm * KIB,
        [97] = model.opt_in_shared_kib * KIB,
        [106] = model.blocks_per_sm,
    };
    if (attribute < 1 || attribute >= (int)COUNT(values)) return INVALID_VALUE;
    *value = values[attribute];
    return SUCCESS;
}

static int describe(int code, const char **name, const char **text) {
    *name = *text = NULL;
    for (size_t i = 0; i < COUNT(ERRORS); i++)
        if (ERRORS[i].code == code) *name = ERRORS[i].name, *text = ERRORS[i].text;
    return *name ? SUCCESS : INVALID_VALUE;
}

int cuGetErrorName(int code, const char **name) {
    const char *text;
    return describe(code, name, &text);
}

int cuGetErrorString(int code, const char **text) {
    const char *name;
    return describe(code, &name, text);
}

// NVRTC asks for the driver's private tables, to cache its results, and does without them.
int cuGetExportTable(const void **table, const void *id) {
    *table = NULL;
    return NOT_SUPPORTED;
}
