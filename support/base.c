#include "support/base.h"

#include <stdio.h>
#include <stdlib.h>

void internal_fault(const char *file, int line) {
    (void)fprintf(stderr, "yoke: internal fault at %s:%d\n", file, line);
    abort();
}

static void *present(void *memory) {
    if (!memory) {
        (void)fputs("yoke: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *must_allocate(size_t bytes) {
    return present(calloc(1, bytes ? bytes : 1));
}

void *must_reallocate(void *memory, size_t bytes) {
    return present(realloc(memory, bytes ? bytes : 1));
}
