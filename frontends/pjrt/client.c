// The client, with its one device and one memory. The device stands for all those that YOKE_DEVICE
// names. JAX makes a client of every installed plugin, wanted or not, so making one opens nothing.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frontends/pjrt/custom_call.h"
#include "support/text.h"

struct PjrtDevice {
    PjrtClient *client;
};

struct PjrtMemory {
    const void *table; // the ABI's, for attaching data, which yoke doesn't offer
    PjrtClient *client;
};

struct PjrtClient {
    PjrtDevice device, *devices[1];
    PjrtMemory memory, *memories[1];
    Text selection, version;
    Handler *handlers;
    pthread_mutex_t opening;
    _Atomic(yoke_context *) context;
};

static PjrtError *create(PjrtCreateClientCall *call) {
    PjrtClient *client = call->client = must_allocate(sizeof *client);
    *client = (PjrtClient){.device = {client},
                           .devices = {&client->device},
                           .memory = {.client = client},
                           .memories = {&client->memory},
                           .handlers = handlers_from_options(call->options, call->option_count),
                           .opening = PTHREAD_MUTEX_INITIALIZER};
    const char *selection = getenv("YOKE_DEVICE");
    text_append(&client->selection, selection && *selection ? selection : "auto");
    text_printf(&client->version, "yoke %s", yoke_version());
    return NULL;
}

static PjrtError *destroy(PjrtCall *call) {
    PjrtClient *client = call->subject;
    if (!client)
        return NULL;
    yoke_context_free(client->context);
    handlers_free(client->handlers);
    pthread_mutex_destroy(&client->opening);
    text_free(&client->selection);
    text_free(&client->version);
    free(client);
    return NULL;
}

// PJRT has no way to pass one on.
static void print_warning(void *user, const yoke_error *warning) {
    (void)user;
    (void)fprintf(stderr, "yoke: warning: %s\n", yoke_error_message(warning));
}

static yoke_error *open_devices(PjrtClient *client) {
    yoke_options *options = yoke_options_new();
    yoke_options_on_warning(options, print_warning, NULL);
    yoke_context *context = NULL;
    yoke_error *error = yoke_options_set(options, "device", client->selection.chars);
    if (!error)
        error = yoke_context_new(options, &context);
    if (!error)
        error = handlers_register(client->handlers, context);
    client->context = context;
    yoke_options_free(options);
    return error;
}

PjrtError *client_context(PjrtClient *client, yoke_context **context) {
    if ((*context = client->context))
        return NULL;
    pthread_mutex_lock(&client->opening);
    yoke_error *error = client->context ? NULL : open_devices(client);
    *context = client->context;
    pthread_mutex_unlock(&client->opening);
    return from_yoke(error);
}

PjrtDevice *const *client_devices(const PjrtClient *client) {
    return client->devices;
}

PjrtMemory *const *client_memories(const PjrtClient *client) {
    return client->memories;
}

// Answers

static PjrtError *answer_string(PjrtStringQuery *query, const char *string) {
    query->answer = (PjrtString){string, strlen(string)};
    return NULL;
}

static PjrtError *answer_one(PjrtListQuery *query, const void *items) {
    query->items = items;
    query->count = 1;
    return NULL;
}

static PjrtError *answer_zero(PjrtIntQuery *query) {
    query->answer = 0;
    return NULL;
}

// The client

static PjrtError *get_name(PjrtStringQuery *query) {
    return answer_string(query, "yoke");
}

static PjrtError *get_version(PjrtStringQuery *query) {
    return answer_string(query, ((PjrtClient *)query->subject)->version.chars);
}

static PjrtError *get_devices(PjrtListQuery *query) {
    return answer_one(query, client_devices(query->subject));
}

static PjrtError *get_memories(PjrtListQuery *query) {
    return answer_one(query, client_memories(query->subject));
}

static PjrtError *find_device(PjrtFindDeviceCall *call) {
    if (call->id != 0)
        return pjrt_error(PJRT_INVALID_ARGUMENT, "yoke has no device %d", call->id);
    call->device = *client_devices(call->subject);
    return NULL;
}

static PjrtError *assign_devices(PjrtAssignmentCall *call) {
    if (call->replica_count != 1 || call->partition_count != 1 || call->capacity < 1)
        return pjrt_error(PJRT_INVALID_ARGUMENT, "yoke has one device");
    call->device_ids[0] = 0;
    return NULL;
}

// The device

static PjrtError *get_description(PjrtPointerQuery *query) {
    query->answer = query->subject;
    return NULL;
}

static PjrtError *get_description_attributes(PjrtRaggedQuery *query) {
    query->count = 0;
    query->items = NULL; // and this call has no lengths
    return NULL;
}

static PjrtError *get_device_attributes(PjrtLoanQuery *query) {
    *query = (PjrtLoanQuery){query->head, query->subject, .release = free};
    return NULL;
}

static PjrtError *get_device_kind(PjrtStringQuery *query) {
    return answer_string(query, ((PjrtDevice *)query->subject)->client->selection.chars);
}

static PjrtError *get_device_name(PjrtStringQuery *query) {
    return answer_string(query, "yoke:0");
}

static PjrtError *get_device_string(PjrtStringQuery *query) {
    return answer_string(query, "YokeDevice(id=0)");
}

static PjrtError *is_addressable(PjrtBoolQuery *query) {
    query->answer = true;
    return NULL;
}

static PjrtError *get_device_memories(PjrtListQuery *query) {
    return answer_one(query, ((PjrtDevice *)query->subject)->client->memories);
}

static PjrtError *get_default_memory(PjrtPointerQuery *query) {
    query->answer = &((PjrtDevice *)query->subject)->client->memory;
    return NULL;
}

static PjrtError *new_tracker(PjrtNewTrackerCall *call) {
    call->tracker = NULL; // no work is ever pending
    return NULL;
}

// The memory

static PjrtError *get_memory_kind(PjrtStringQuery *query) {
    return answer_string(query, MEMORY_KIND);
}

static PjrtError *get_memory_devices(PjrtListQuery *query) {
    return answer_one(query, ((PjrtMemory *)query->subject)->client->devices);
}

const Entry CLIENT_ENTRIES[] = {
    ENTRY(CLIENT_CREATE, create),
    ENTRY(CLIENT_DESTROY, destroy),
    ENTRY(CLIENT_PLATFORM_NAME, get_name),
    ENTRY(CLIENT_PLATFORM_VERSION, get_version),
    ENTRY(CLIENT_PROCESS_INDEX, answer_zero),
    ENTRY(CLIENT_DEVICES, get_devices),
    ENTRY(CLIENT_ADDRESSABLE_DEVICES, get_devices),
    ENTRY(CLIENT_FIND_DEVICE, find_device),
    ENTRY(CLIENT_FIND_ADDRESSABLE_DEVICE, find_device),
    ENTRY(CLIENT_MEMORIES, get_memories),
    ENTRY(CLIENT_DEFAULT_ASSIGNMENT, assign_devices),
    ENTRY(CLIENT_NOTE_PROCESSES, succeed),
    ENTRY(DESCRIPTION_ID, answer_zero),
    ENTRY(DESCRIPTION_PROCESS_INDEX, answer_zero),
    ENTRY(DESCRIPTION_ATTRIBUTES, get_description_attributes),
    ENTRY(DESCRIPTION_KIND, get_device_kind),
    ENTRY(DESCRIPTION_DEBUG_STRING, get_device_name),
    ENTRY(DESCRIPTION_STRING, get_device_string),
    ENTRY(DEVICE_DESCRIPTION, get_description),
    ENTRY(DEVICE_ATTRIBUTES, get_device_attributes),
    ENTRY(DEVICE_IS_ADDRESSABLE, is_addressable),
    ENTRY(DEVICE_HARDWARE_ID, answer_zero),
    ENTRY(DEVICE_MEMORIES, get_device_memories),
    ENTRY(DEVICE_DEFAULT_MEMORY, get_default_memory),
    ENTRY(DEVICE_NEW_TRACKER, new_tracker),
    ENTRY(MEMORY_ID, answer_zero),
    ENTRY(MEMORY_KIND, get_memory_kind),
    ENTRY(MEMORY_KIND_ID, answer_zero),
    ENTRY(MEMORY_DEBUG_STRING, get_memory_kind),
    ENTRY(MEMORY_STRING, get_memory_kind),
    ENTRY(MEMORY_DEVICES, get_memory_devices),
    {0},
};
