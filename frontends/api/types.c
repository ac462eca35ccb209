#include "frontends/api/types.h"

_Static_assert((int)YOKE_UNKNOWN == UNKNOWN_RANK && (int)YOKE_UNKNOWN == UNKNOWN_DIM,
               "shapes cross the API as they are");

// The public numbers are fixed, and the IR's are free to change. `index` crosses as i64.
static const yoke_element PUBLIC_ELEMENTS[ELEMENT_COUNT] = {
#define YOKE_INDEX YOKE_I64
#define ELEMENT(id, ...) YOKE_##id,
#include "ir/elements.def"
#undef YOKE_INDEX
};

static bool element_import(yoke_element element, Element *imported) {
    for (*imported = 0; *imported < ELEMENT_COUNT; ++*imported)
        if (PUBLIC_ELEMENTS[*imported] == element && *imported != ELEMENT_INDEX)
            return true;
    return false;
}

const char *yoke_element_name(yoke_element element) {
    Element imported;
    return element_import(element, &imported) ? element_name(imported) : NULL;
}

size_t yoke_element_size(yoke_element element) {
    Element imported;
    return element_import(element, &imported) ? (size_t)element_bytes(imported) : 0;
}

yoke_type type_export(Type type) {
    return (yoke_type){PUBLIC_ELEMENTS[type.element], type.rank, type.dims};
}

Error *type_import(yoke_type type, Type *imported) {
    *imported = (Type){.kind = TYPE_TENSOR, .rank = type.rank, .dims = type.dims};
    if (!element_import(type.element, &imported->element))
        return error_new(ERROR_INVALID, "%d is not an element type", (int)type.element);
    if (type.rank < 0 || type.rank > MAX_RANK)
        return error_new(ERROR_INVALID, "the rank must be known, and at most %d", MAX_RANK);
    int64_t bytes = element_bytes(imported->element);
    bool fits = true, is_empty = false;
    for (int d = 0; d < type.rank; d++) {
        if (type.dims[d] < 0)
            return error_new(ERROR_INVALID, "the size of dimension %d must be known", d);
        is_empty |= type.dims[d] == 0;
        fits = fits && checked_multiply(bytes, type.dims[d], &bytes);
    }
    return fits || is_empty ? NULL
                            : error_new(ERROR_INVALID, "the size in bytes does not fit in 64 bits");
}
