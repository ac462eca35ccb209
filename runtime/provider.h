// A provider gives a program its executables: by compiling them, or by picking them from a saved
// file. The runtime cannot tell which, so there is one way to run a program.
#ifndef YOKE_RUNTIME_PROVIDER_H
#define YOKE_RUNTIME_PROVIDER_H

#include "ir/packing.h"
#include "runtime/executable.h"
#include "runtime/recovery.h"
#include "runtime/tensor.h"

// What holds for all of a program's executables. Each takes the program's parameters, those with
// bound weights included, and then the results of the setup, if there is one.
//
// The setup is an executable too. It holds the steps that depend on bound weights alone, and runs
// once for each binding instead of in every call.
typedef struct {
    int parameter_count;
    const bool *decides_shapes; // for each parameter; NULL if none does
    bool takes_rng_key;         // as its last parameter
    bool has_side_effects;      // so a call that fails must not be started again
    Indices setup_inputs;       // the parameters that the setup takes
    int setup_result_count;
    // For each parameter and then each result of the setup, the order in which calls take it. NULL
    // if none is packed.
    const Packing *packings;
} Convention;

static inline Packing convention_packing(const Convention *convention, int input) {
    return convention->packings ? convention->packings[input] : (Packing){0};
}

// Where a tensor is, if not on one of the open devices. One that is anywhere costs nothing to read.
// State is a donated input, which is wherever the last call made the result that replaces it.
typedef enum { HOME_ANYWHERE = -1, HOME_HOST = -2, HOME_STATE = -3 } Home;

// Which executable is wanted. The first three have an entry for each parameter, or else for each of
// the setup's inputs.
typedef struct {
    const Type *types;
    const int64_t *values; // of the inputs that decide shapes, and else 0; NULL if none does
    const int8_t *homes;   // devices or Homes; NULL unless the provider asks for them
    bool is_setup;
    const DeviceLimits *limits; // for each open device
    Text *plan;                 // if not NULL, a provider that plans prints its plan here
} Request;

typedef struct Provider Provider;

struct Provider {
    Convention convention;
    bool wants_homes;

    // Thread-safe. Gives a reference, and how many kernels had to be compiled for it.
    Error *(*provide)(Provider *provider, const Request *request, Executable **executable,
                      int *compiled);
    // Hears that what it gave could not be loaded. May be NULL.
    void (*forget)(Provider *provider, const Executable *executable, const Error *error);
    // Says how it would have weights packed, if the parameters that are marked got them. May be
    // NULL, and the convention then says.
    void (*choose_packings)(Provider *provider, const bool *is_weight, Packing *packings);
    // Is given each parameter's weight, or NULL, and how those are packed. It may change the
    // convention's setup and packings, and earlier executables are then void. May itself be NULL.
    Error *(*bind)(Provider *provider, Tensor *const *weights, const Packing *packings);
};

#endif
