#include "scheduler/tensor.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { HEAP_ALIGNMENT = 64 };

// The tensor's contents on a device that is not the host.
typedef struct Copy {
    Device *device;
    Memory *memory;
    struct Copy *next;
} Copy;

struct Tensor {
    Type type;
    int64_t bytes;
    bool is_borrowed;
    pthread_mutex_t lock; // held while `host` or `copies` is being added to
    _Atomic(void *) host; // NULL until the contents are there
    Device *host_owner;   // what allocated `host`; NULL for the heap
    Copy *copies;
    int64_t dims[];
};

static Tensor *make_tensor(Type type) {
    size_t dims_bytes = (size_t)type.rank * sizeof *type.dims;
    Tensor *tensor = must_reallocate(NULL, sizeof *tensor + dims_bytes);
    *tensor = (Tensor){.type = type, .bytes = type_bytes(type), .lock = PTHREAD_MUTEX_INITIALIZER};
    tensor->type.dims = dims_bytes ? memcpy(tensor->dims, type.dims, dims_bytes) : NULL;
    return tensor;
}

static bool is_host(const Device *device) {
    return !device || device->info.is_host;
}

static Error *allocate(Device *device, int64_t bytes, Memory **memory) {
    if (device)
        return device->ops->allocate(device, bytes, memory);
    if (posix_memalign((void **)memory, HEAP_ALIGNMENT, (size_t)bytes) != 0)
        return error_new(ERROR_MEMORY, "out of memory for a tensor of %" PRId64 " bytes", bytes);
    return NULL;
}

static void release(Device *device, Memory *memory, int64_t bytes) {
    if (device)
        device->ops->free(device, memory, bytes);
    else
        free(memory);
}

static void adopt(Tensor *tensor, Device *device, Memory *memory) {
    if (is_host(device)) {
        tensor->host_owner = device;
        atomic_store_explicit(&tensor->host, memory, memory_order_release);
        return;
    }
    Copy *copy = must_allocate(sizeof *copy);
    *copy = (Copy){device, memory, tensor->copies};
    tensor->copies = copy;
}

Error *tensor_new(Device *device, Type type, Tensor **tensor, Memory **memory) {
    int64_t bytes = type_bytes(type);
    *memory = NULL;
    if (bytes)
        TRY(allocate(device, bytes, memory));
    *tensor = make_tensor(type);
    if (bytes)
        adopt(*tensor, device, *memory);
    return NULL;
}

Tensor *tensor_borrow(Type type, const void *data) {
    Tensor *tensor = make_tensor(type);
    tensor->is_borrowed = true;
    if (tensor->bytes)
        adopt(tensor, NULL, (Memory *)data);
    return tensor;
}

void tensor_free(Tensor *tensor) {
    if (!tensor)
        return;
    if (tensor->host && !tensor->is_borrowed)
        release(tensor->host_owner, tensor->host, tensor->bytes);
    while (tensor->copies) {
        Copy *copy = tensor->copies;
        tensor->copies = copy->next;
        release(copy->device, copy->memory, tensor->bytes);
        free(copy);
    }
    pthread_mutex_destroy(&tensor->lock);
    free(tensor);
}

Type tensor_type(const Tensor *tensor) {
    return tensor->type;
}

static Error *download(const Tensor *tensor, void *to) {
    return device_read(tensor->copies->device, to, (Extent){tensor->copies->memory, tensor->bytes});
}

static Error *upload(const Tensor *tensor, Device *device, Memory *to) {
    return device_write(device, (Extent){to, tensor->bytes}, tensor->host);
}

// Puts the contents where they have not been before. Between two devices they go through the host.
static Error *spread(Tensor *tensor, Device *device, Memory **memory) {
    if (!is_host(device) && !tensor->host)
        TRY(spread(tensor, NULL, memory));
    TRY(allocate(device, tensor->bytes, memory));
    Error *error = is_host(device) ? download(tensor, *memory) : upload(tensor, device, *memory);
    if (error)
        release(device, *memory, tensor->bytes);
    else
        adopt(tensor, device, *memory);
    return error;
}

static Error *find_or_spread(Tensor *tensor, Device *device, Memory **memory) {
    if (is_host(device) && (*memory = tensor->host))
        return NULL;
    for (const Copy *copy = tensor->copies; copy; copy = copy->next) {
        if (copy->device == device) {
            *memory = copy->memory;
            return tensor->is_borrowed ? upload(tensor, device, *memory) : NULL;
        }
    }
    return spread(tensor, device, memory);
}

Error *tensor_on(Tensor *tensor, Device *device, Memory **memory) {
    *memory = is_host(device) ? atomic_load_explicit(&tensor->host, memory_order_acquire) : NULL;
    if (*memory || !tensor->bytes)
        return NULL;
    pthread_mutex_lock(&tensor->lock);
    Error *error = find_or_spread(tensor, device, memory);
    pthread_mutex_unlock(&tensor->lock);
    return error;
}

Error *tensor_data(Tensor *tensor, const void **data) {
    Memory *memory;
    TRY(tensor_on(tensor, NULL, &memory));
    *data = memory;
    return NULL;
}
