// A function as its callers see it: which one is the entry, and the tensors it takes and gives.
#ifndef YOKE_FRONTENDS_API_PROGRAM_SIGNATURE_H
#define YOKE_FRONTENDS_API_PROGRAM_SIGNATURE_H

#include "ir/graph/graph.h"

// The function of that name; with none, main, or the only public function, or the only one.
MUST_USE Error *find_entry(const Module *module, const char *name, const Function **entry);

// A bare scalar crosses as a tensor of rank 0, and `index` as i64.
Type type_as_port(Type type);

typedef struct {
    const char *name; // may be empty
    Type type;
    bool is_donor;
    int tokens_before;
    int slot;     // its index before any weights were bound
    int position; // among the arguments of the function that was exported
} Port;

typedef struct {
    Port *items;
    int count;
    int tokens_after;
} PortList;

// Tuples are flattened and tokens left out, as prepare_function and the oracle do.
typedef struct {
    const char *function;
    PortList inputs, results;
    int slot_count, position_count;
} Signature;

Signature signature_of(Arena *arena, const Function *function);

// Their names, for a message.
const char *list_ports(Arena *arena, PortList ports);

MUST_USE Error *signature_check_count(const Signature *signature, int input_count);
MUST_USE Error *signature_check_input(const Signature *signature, int index, Type given);

#endif
