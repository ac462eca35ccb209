// NumPy's file format for one array.
#ifndef YOKE_FRONTENDS_COMMAND_NUMPY_NPY_H
#define YOKE_FRONTENDS_COMMAND_NUMPY_NPY_H

#include "support/file.h"
#include "support/text.h"
#include "yoke.h"

typedef struct {
    const uint8_t *start;
    size_t size;
} Bytes;

// A little-endian field of up to 8 bytes.
uint64_t field_read(const uint8_t *at, int width);
void field_append(Text *text, uint64_t value, int width);

enum { NPY_MAX_RANK = 64 };

// Points into its file, which has all the elements that the shape promises.
typedef struct {
    char kind; // as in NumPy's type codes: b, i, u, f, c or V
    int item_bytes;
    bool is_big_endian, is_fortran_order;
    int rank;
    int64_t dims[NPY_MAX_RANK];
    Bytes elements;
} NpyArray;

MUST_USE Error *npy_parse(Bytes file, NpyArray *array);
// NumPy saves the types that it lacks, such as bf16, as anonymous bytes. Those take the type that
// is `wanted`.
MUST_USE Error *npy_element(const NpyArray *array, yoke_element wanted, yoke_element *element);
// Writes the elements out in row-major order and in the host's byte order.
void npy_copy(const NpyArray *array, void *to);

// A tensor's file is the header, which is appended, and then the elements.
MUST_USE Error *npy_encode(yoke_tensor *tensor, Text *header, Bytes *elements);
MUST_USE Error *npy_write(Draft *draft, yoke_tensor *tensor);

#endif
