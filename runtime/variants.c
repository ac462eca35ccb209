#include "runtime/variants.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/pack.h"

// One try at a variant. Those that failed are kept, since other calls may still be running them.
typedef struct Attempt {
    struct Attempt *earlier;
    DeviceLimits limits[MAX_DEVICES];
    _Atomic(Executor *) executor;
} Attempt;

typedef struct Variant {
    struct Variant *next; // less recently used
    atomic_int users;     // rises only under the lock of the Variants
    int64_t bytes;        // changes only under that lock
    Arena *arena;         // holds the variant, its request and its attempts
    Request request;      // without limits
    uint64_t hash;

    pthread_mutex_t making; // held while an attempt is being added, or filled in
    _Atomic(Attempt *) latest;
} Variant;

struct Variants {
    Provider *provider;
    Runtime *runtime;
    LoadOptions load;
    int64_t max_bytes;

    Tensor **setup_inputs;
    pthread_mutex_t setting_up;
    _Atomic(Tensor **) setup_results; // NULL until the setup has run

    pthread_mutex_t lock; // guards the rest
    Variant *first;
    int64_t bytes;
    Stats stats; // without the runs of the variants in the list
};

Variants *variants_new(Provider *provider, Runtime *runtime, int64_t max_bytes) {
    Variants *variants = must_allocate(sizeof *variants);
    *variants = (Variants){provider,
                           runtime,
                           {&runtime->devices, runtime->custom_calls, shared_constants_new()},
                           max_bytes,
                           .setting_up = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    return variants;
}

const Convention *variants_convention(const Variants *variants) {
    return &variants->provider->convention;
}

// Keeping and dropping variants

static void add_stats(const Variant *variant, Stats *sum) {
    for (const Attempt *attempt = variant->latest; attempt; attempt = attempt->earlier)
        if (attempt->executor)
            executor_add_stats(attempt->executor, sum);
}

Stats variants_stats(Variants *variants) {
    pthread_mutex_lock(&variants->lock);
    Stats sum = variants->stats;
    for (const Variant *variant = variants->first; variant; variant = variant->next)
        add_stats(variant, &sum);
    pthread_mutex_unlock(&variants->lock);
    return sum;
}

// Takes the least recently used variant that no call is using out of the list, if there are too
// many. With no bytes to keep, even the latest goes.
static Variant *unlink_excess(Variants *variants, int64_t max_bytes) {
    Variant **idle = NULL;
    pthread_mutex_lock(&variants->lock);
    for (Variant **link = &variants->first; variants->bytes > max_bytes && *link;
         link = &(*link)->next)
        if ((*link)->users == 0 && (link != &variants->first || !max_bytes))
            idle = link;
    Variant *variant = idle ? *idle : NULL;
    if (variant) {
        *idle = variant->next;
        variants->bytes -= variant->bytes;
        add_stats(variant, &variants->stats);
    }
    pthread_mutex_unlock(&variants->lock);
    return variant;
}

static void trim(Variants *variants, int64_t max_bytes) {
    for (Variant *variant; (variant = unlink_excess(variants, max_bytes));) {
        for (const Attempt *attempt = variant->latest; attempt; attempt = attempt->earlier)
            executor_free(attempt->executor);
        pthread_mutex_destroy(&variant->making);
        arena_free(variant->arena);
    }
}

static void free_tensors(Tensor **tensors, int count) {
    for (int i = 0; tensors && i < count; i++)
        tensor_free(tensors[i]);
    free((void *)tensors);
}

void variants_free(Variants *variants) {
    if (!variants)
        return;
    trim(variants, 0);
    free_tensors(variants->setup_results, variants->provider->convention.setup_result_count);
    free((void *)variants->setup_inputs);
    shared_constants_free(variants->load.constants);
    pthread_mutex_destroy(&variants->setting_up);
    pthread_mutex_destroy(&variants->lock);
    free(variants);
}

// Finding a variant

static int input_count(const Variants *variants, bool is_setup) {
    const Convention *convention = &variants->provider->convention;
    return is_setup ? convention->setup_inputs.count : convention->parameter_count;
}

static bool is_for(const Variant *variant, const Request *request, int count) {
    const Request *own = &variant->request;
    if (own->is_setup != request->is_setup)
        return false;
    for (int i = 0; i < count; i++)
        if (!type_same_shape(own->types[i], request->types[i]))
            return false;
    if (request->homes && memcmp(own->homes, request->homes, (size_t)count) != 0)
        return false;
    return !request->values ||
           memcmp(own->values, request->values, (size_t)count * sizeof *own->values) == 0;
}

static uint64_t hash_of(const Request *request, int count) {
    uint64_t hash = 0;
    for (int i = 0; i < count; i++) {
        hash = hash * 31 + (uint64_t)(request->values ? request->values[i] : 0);
        for (int d = 0; d < request->types[i].rank; d++)
            hash = hash * 1000003 + (uint64_t)request->types[i].dims[d];
    }
    return hash;
}

static Request copy_request(Arena *arena, const Request *request, int count) {
    Type *types = ARENA_ARRAY(arena, Type, count);
    for (int i = 0; i < count; i++)
        types[i] = type_tensor(arena, request->types[i].element, request->types[i].rank,
                               request->types[i].dims);
    return (Request){types,
                     request->values ? ARENA_COPY(arena, int64_t, request->values, count) : NULL,
                     request->homes ? ARENA_COPY(arena, int8_t, request->homes, count) : NULL,
                     request->is_setup};
}

static void add_attempt(const Variants *variants, Variant *variant, Attempt attempt) {
    attempt.earlier = variant->latest;
    recovery_apply_known(&variants->runtime->recovery, attempt.limits);
    variant->latest = ARENA_COPY(variant->arena, Attempt, &attempt, 1);
}

static Variant *new_variant(Variants *variants, const Request *request, int count) {
    Arena *arena = arena_new();
    Variant *variant = ARENA_NEW(arena, Variant);
    *variant = (Variant){.arena = arena,
                         .request = copy_request(arena, request, count),
                         .hash = hash_of(request, count),
                         .making = PTHREAD_MUTEX_INITIALIZER};
    add_attempt(variants, variant, (Attempt){0});
    variants->bytes += variant->bytes = (int64_t)arena_bytes(arena);
    return variant;
}

// Most calls are like the last, and need no hash.
static Variant **find_link(Variants *variants, const Request *request, int count) {
    Variant **link = &variants->first;
    if (!*link || is_for(*link, request, count))
        return link;
    uint64_t hash = hash_of(request, count);
    while (*link && ((*link)->hash != hash || !is_for(*link, request, count)))
        link = &(*link)->next;
    return link;
}

// The caller releases it.
static Variant *acquire(Variants *variants, const Request *request) {
    int count = input_count(variants, request->is_setup);
    pthread_mutex_lock(&variants->lock);
    Variant **link = find_link(variants, request, count), *variant = *link;
    bool is_new = !variant;
    if (is_new)
        variant = new_variant(variants, request, count);
    else
        *link = variant->next;
    variant->next = variants->first;
    variants->first = variant;
    variant->users++;
    pthread_mutex_unlock(&variants->lock);
    if (is_new)
        trim(variants, variants->max_bytes);
    return variant;
}

static void release(Variant *variant) {
    variant->users--;
}

static Error *read_values(const Convention *convention, Tensor *const *inputs, int64_t *values) {
    for (int i = 0; i < convention->parameter_count; i++) {
        if (!convention->decides_shapes[i])
            continue;
        if (!inputs[i])
            return error_new(ERROR_INVALID, "input %d decides shapes, so its value must be given",
                             i);
        Literal literal;
        TRY(tensor_as_literal(inputs[i], &literal));
        values[i] = literal_int(&literal, 0);
    }
    return NULL;
}

// By how the tensor was made, not by where it has been copied since: a call must not change the
// plan of the next with the same inputs. What was made on the host may be a weight, whatever made
// it, and keeps the copy that it gets. What was made on a device draws the next call there.
static int8_t home_of(const DeviceSet *devices, const Tensor *tensor) {
    if (!tensor)
        return HOME_ANYWHERE;
    if (tensor_borrowed_data(tensor))
        return HOME_HOST;
    if (tensor_is_offered(tensor))
        return HOME_STATE;
    for (int d = 0; d < devices->count; d++)
        if (devices->items[d] == tensor_birthplace(tensor))
            return (int8_t)d;
    return HOME_ANYWHERE;
}

static Error *acquire_for(Variants *variants, const Type *types, Tensor *const *inputs,
                          Variant **variant) {
    const Convention *convention = &variants->provider->convention;
    size_t count = (size_t)convention->parameter_count;
    int64_t *values = convention->decides_shapes ? must_allocate(count * sizeof *values) : NULL;
    Error *error = values ? read_values(convention, inputs, values) : NULL;
    int8_t *homes = variants->provider->wants_homes ? must_allocate(count + 1) : NULL;
    for (size_t i = 0; homes && i < count; i++)
        homes[i] = home_of(&variants->runtime->devices, inputs[i]);
    if (homes && convention->takes_rng_key) // which only a run has
        homes[count - 1] = HOME_HOST;
    if (!error)
        *variant = acquire(variants, &(Request){types, values, homes});
    free(homes);
    free(values);
    return error;
}

Error *variants_request(Variants *variants, Arena *arena, const Type *types, Tensor *const *inputs,
                        Request *request) {
    Variant *variant;
    TRY(acquire_for(variants, types, inputs, &variant));
    *request = copy_request(arena, &variant->request, input_count(variants, false));
    request->limits = ARENA_COPY(arena, DeviceLimits, variant->latest->limits, MAX_DEVICES);
    release(variant);
    return NULL;
}

// Making one. A failure that no other executable gets round is not remembered, since memory may be
// free by the next call.

static Error *make_executor(Variants *variants, Variant *variant, Attempt *attempt, Text *plan) {
    Request request = variant->request;
    request.limits = attempt->limits;
    request.plan = plan;
    if (plan) // that of an attempt that failed
        text_free(plan);
    Executable *executable;
    Executor *executor;
    int compiled;
    Provider *provider = variants->provider;
    TRY(provider->provide(provider, &request, &executable, &compiled));
    Error *error = executor_new(executable, &variants->load, attempt->limits, &executor);
    if (error && provider->forget)
        provider->forget(provider, executable, error);
    executable_release(executable);
    TRY(error);
    int64_t bytes = executor_bytes(executor);
    pthread_mutex_lock(&variants->lock);
    variant->bytes += bytes;
    variants->bytes += bytes;
    variants->stats.kernels_compiled += compiled;
    variants->stats.plans_prepared++;
    pthread_mutex_unlock(&variants->lock);
    attempt->executor = executor;
    trim(variants, variants->max_bytes);
    return NULL;
}

// Under the variant's lock. Returns whether there is a later attempt that might do better.
static bool move_on(const Variants *variants, Variant *variant, const Attempt *failed,
                    const Error *error) {
    Attempt next = {0};
    memcpy(next.limits, failed->limits, sizeof next.limits);
    Runtime *runtime = variants->runtime;
    if (variant->latest == failed &&
        recovery_narrow(&runtime->recovery, error, &runtime->devices, next.limits))
        add_attempt(variants, variant, next);
    return variant->latest != failed && error->failure.kind != FAILURE_NONE;
}

static Error *make(Variants *variants, Variant *variant, Attempt **attempt, Text *plan) {
    *attempt = variant->latest;
    if ((*attempt)->executor)
        return NULL;
    Error *error;
    pthread_mutex_lock(&variant->making);
    for (;;) {
        *attempt = variant->latest;
        error = (*attempt)->executor ? NULL : make_executor(variants, variant, *attempt, plan);
        if (!error || !move_on(variants, variant, *attempt, error))
            break;
        error_free(error);
    }
    pthread_mutex_unlock(&variant->making);
    return error;
}

// Running one

static bool can_run_again(const Variants *variants, const Variant *variant, const Run *run) {
    for (int i = 0; i < input_count(variants, variant->request.is_setup); i++)
        if (tensor_is_spent(run->inputs[i]))
            return false;
    return variant->request.is_setup || !variants->provider->convention.has_side_effects;
}

// Even a call that has spent an input leaves a better attempt for the next.
static Error *run_variant(Variants *variants, Variant *variant, const Run *run) {
    for (;;) {
        Attempt *attempt;
        TRY(make(variants, variant, &attempt, NULL));
        Error *error = executor_run(attempt->executor, run);
        if (!error)
            return NULL;
        pthread_mutex_lock(&variant->making);
        bool has_another = move_on(variants, variant, attempt, error);
        pthread_mutex_unlock(&variant->making);
        if (!has_another || !can_run_again(variants, variant, run))
            return error;
        error_free(error);
    }
}

// The setup

void variants_choose_packings(Variants *variants, const bool *is_weight, Packing *packings) {
    Provider *provider = variants->provider;
    for (int i = 0; i < provider->convention.parameter_count; i++)
        packings[i] = convention_packing(&provider->convention, i);
    if (provider->choose_packings)
        provider->choose_packings(provider, is_weight, packings);
}

Error *variants_bind(Variants *variants, Tensor *const *weights, const Packing *packings) {
    Provider *provider = variants->provider;
    const Convention *convention = &provider->convention;
    int old_result_count = convention->setup_result_count;
    if (provider->bind) {
        TRY(provider->bind(provider, weights, packings));
        if (old_result_count || convention->setup_result_count || convention->packings)
            trim(variants, 0);
    }
    free_tensors(atomic_exchange(&variants->setup_results, NULL), old_result_count);
    free((void *)variants->setup_inputs);
    Indices wanted = convention->setup_inputs;
    variants->setup_inputs = (Tensor **)must_allocate((size_t)wanted.count * sizeof(Tensor *));
    for (int i = 0; i < wanted.count; i++)
        variants->setup_inputs[i] = weights[wanted.items[i]];
    return NULL;
}

// Leaves it on the host, where it outlasts the loss of a device, as the weights do.
static Error *settle(const Variants *variants, int result, Tensor **tensor) {
    const Convention *convention = &variants->provider->convention;
    Packing packing = convention_packing(convention, convention->parameter_count + result);
    if (!packing.width)
        return tensor_data(*tensor, &(const void *){NULL});
    const Device *host = variants->runtime->host;
    Tensor *packed;
    TRY(pack_tensor(packing, *tensor, host ? host->info.target.cores : 1, &packed));
    tensor_free(*tensor);
    *tensor = packed;
    return NULL;
}

static Error *run_setup(Variants *variants, const atomic_bool *is_cancelled) {
    const Convention *convention = &variants->provider->convention;
    Type *types = must_allocate((size_t)convention->setup_inputs.count * sizeof *types);
    for (int i = 0; i < convention->setup_inputs.count; i++)
        types[i] = tensor_type(variants->setup_inputs[i]);
    Variant *variant = acquire(variants, &(Request){types, .is_setup = true});
    free(types);
    int count = convention->setup_result_count;
    Tensor **results = (Tensor **)must_allocate((size_t)count * sizeof(Tensor *));
    Runtime *runtime = variants->runtime;
    Error *error =
        run_variant(variants, variant,
                    &(Run){variants->setup_inputs, results, .budget = runtime->budget,
                           .trace = trace_if_wanted(runtime->trace), .is_cancelled = is_cancelled});
    release(variant);
    for (int i = 0; i < count && !error; i++)
        error = settle(variants, i, &results[i]);
    if (error)
        free_tensors(results, count);
    else
        variants->setup_results = results;
    return error;
}

static Error *set_up_once(Variants *variants, const atomic_bool *is_cancelled) {
    if (!variants->provider->convention.setup_result_count || variants->setup_results)
        return NULL;
    pthread_mutex_lock(&variants->setting_up);
    Error *error = variants->setup_results ? NULL : run_setup(variants, is_cancelled);
    pthread_mutex_unlock(&variants->setting_up);
    return error;
}

// Calls

Error *variants_compile(Variants *variants, const Type *types, Tensor *const *inputs, Text *plan) {
    Variant *variant;
    TRY(set_up_once(variants, NULL));
    TRY(acquire_for(variants, types, inputs, &variant));
    Error *error = make(variants, variant, &(Attempt *){NULL}, plan);
    release(variant);
    return error;
}

static Error *run_after_setup(Variants *variants, Variant *variant, Run run) {
    size_t given = (size_t)variants->provider->convention.parameter_count;
    size_t more = (size_t)variants->provider->convention.setup_result_count;
    Tensor **inputs = (Tensor **)must_allocate((given + more) * sizeof *inputs);
    memcpy((void *)inputs, (const void *)run.inputs, given * sizeof *inputs);
    memcpy((void *)(inputs + given), (void *)variants->setup_results, more * sizeof *inputs);
    run.inputs = inputs;
    Error *error = run_variant(variants, variant, &run);
    free((void *)inputs);
    return error;
}

Error *variants_run(Variants *variants, const Type *types, const Run *run) {
    Variant *variant;
    TRY(set_up_once(variants, run->is_cancelled));
    TRY(acquire_for(variants, types, run->inputs, &variant));
    Error *error = variants->setup_results ? run_after_setup(variants, variant, *run)
                                           : run_variant(variants, variant, run);
    release(variant);
    return error;
}
