// A .npy file is a magic string, a version, the header's length, the header, and the elements. The
// header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "frontends/command/numpy/npy.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, LENGTH_OFFSET = MAGIC_BYTES + 2 };

// The kind of each type that NumPy has. Every other is a 'V'.
static const char KINDS[] = {
    [YOKE_I1] = 'b',  [YOKE_I8] = 'i',   [YOKE_I16] = 'i',  [YOKE_I32] = 'i',  [YOKE_I64] = 'i',
    [YOKE_UI8] = 'u', [YOKE_UI16] = 'u', [YOKE_UI32] = 'u', [YOKE_UI64] = 'u', [YOKE_F16] = 'f',
    [YOKE_F32] = 'f', [YOKE_F64] = 'f',  [YOKE_C64] = 'c',  [YOKE_C128] = 'c',
};

static char kind_of(yoke_element element) {
    return (int)element < COUNT_OF(KINDS) && KINDS[element] ? KINDS[element] : 'V';
}

uint64_t field_read(const uint8_t *at, int width) {
    uint64_t value = 0;
    while (width-- > 0)
        value = value << 8 | at[width];
    return value;
}

void field_append(Text *text, uint64_t value, int width) {
    for (int i = 0; i < width; i++)
        text_append_bytes(text, &(uint8_t){(uint8_t)(value >> 8 * i)}, 1);
}

// The header

static Error *damaged_header(void) {
    return error_new(ERROR_INVALID, "the .npy header is damaged");
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

static bool is_quote(char c) {
    return c == '\'' || c == '"';
}

// Where the key's value starts; the empty string if the key is absent.
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found || !is_quote(found[strlen(key)]))
        return "";
    const char *colon = skip_spaces(found + strlen(key) + 1);
    return *colon == ':' ? skip_spaces(colon + 1) : "";
}

static Error *parse_type(const char *value, NpyArray *array) {
    enum { MAX_ITEM_BYTES = 16 };
    if (*value == '[')
        return error_new(ERROR_UNSUPPORTED, "the array holds records, not numbers");
    if (!is_quote(*value++))
        return damaged_header();
    array->is_big_endian = *value == '>';
    const char *code = value + strspn(value, "<>|=");
    int length = (int)strcspn(code, "'\"");
    if (length == 0)
        return damaged_header();
    if (*code == 'O')
        return error_new(ERROR_UNSUPPORTED, "the array holds Python objects, not numbers");
    char *end;
    long bytes = strtol(code + 1, &end, 10);
    if (!strchr("biufcV", *code) || end != code + length || bytes < 1 || bytes > MAX_ITEM_BYTES)
        return error_new(ERROR_UNSUPPORTED, "NumPy's type '%.*s' is not one of StableHLO's", length,
                         code);
    array->kind = *code;
    array->item_bytes = (int)bytes;
    return NULL;
}

static Error *parse_shape(const char *value, NpyArray *array) {
    if (*value != '(')
        return damaged_header();
    for (value = skip_spaces(value + 1); *value != ')';) {
        char *end;
        errno = 0;
        int64_t size = strtoll(value, &end, 10);
        if (!isdigit((unsigned char)*value) || errno || array->rank == NPY_MAX_RANK)
            return damaged_header();
        array->dims[array->rank++] = size;
        value = skip_spaces(end + (*end == 'L')); // as Python 2 wrote long integers
        if (*value == ',')
            value = skip_spaces(value + 1);
        else if (*value != ')')
            return damaged_header();
    }
    return NULL;
}

static Error *parse_header(const char *header, NpyArray *array) {
    TRY(parse_type(value_of(header, "descr"), array));
    const char *order = value_of(header, "fortran_order");
    array->is_fortran_order = strncmp(order, "True", 4) == 0;
    if (!array->is_fortran_order && strncmp(order, "False", 5) != 0)
        return damaged_header();
    return parse_shape(value_of(header, "shape"), array);
}

static Error *check_size(const NpyArray *array) {
    int64_t bytes = array->item_bytes;
    for (int d = 0; d < array->rank; d++)
        if (!checked_multiply(bytes, array->dims[d], &bytes))
            return error_new(ERROR_INVALID, "the array's shape is too large for any file");
    if ((size_t)bytes == array->elements.size)
        return NULL;
    return error_new(ERROR_INVALID, "%s: its shape needs %" PRId64 " bytes, and it has %zu",
                     (size_t)bytes > array->elements.size ? "the file is cut short"
                                                          : "the file holds more than one array",
                     bytes, array->elements.size);
}

Error *npy_parse(Bytes file, NpyArray *array) {
    *array = (NpyArray){0};
    if (file.size < LENGTH_OFFSET || memcmp(file.start, MAGIC, MAGIC_BYTES) != 0)
        return error_new(ERROR_INVALID,
                         file.size ? "not a .npy or .npz file" : "the file is empty");
    int version = file.start[MAGIC_BYTES], length_bytes = version == 1 ? 2 : 4;
    if (version < 1 || version > 3)
        return error_new(ERROR_UNSUPPORTED, "version %d of .npy is unknown; 1 to 3 work", version);
    size_t start = LENGTH_OFFSET + (size_t)length_bytes;
    size_t length = file.size < start ? 0 : field_read(file.start + LENGTH_OFFSET, length_bytes);
    if (file.size < start + length)
        return error_new(ERROR_INVALID, "the file is cut short in its header");
    array->elements = (Bytes){file.start + start + length, file.size - start - length};
    Text header = {0};
    text_append_bytes(&header, file.start + start, length);
    Error *error = parse_header(header.chars, array);
    text_free(&header);
    return error ? error : check_size(array);
}

Error *npy_element(const NpyArray *array, yoke_element wanted, yoke_element *element) {
    size_t bytes = (size_t)array->item_bytes;
    if (array->kind == 'V') {
        // An array that no input wants is reported later, with the count.
        *element = wanted ? wanted : YOKE_UI8;
        if (wanted && (kind_of(wanted) != 'V' || yoke_element_size(wanted) != bytes))
            return error_new(ERROR_INVALID, "the elements are %zu raw bytes each, which is not %s",
                             bytes, yoke_element_name(wanted));
        return NULL;
    }
    *element = YOKE_F8E5M2; // ml_dtypes gives this one narrow type a kind
    if (array->kind == 'f' && bytes == 1)
        return NULL;
    for (*element = 0; (int)*element < COUNT_OF(KINDS); ++*element)
        if (KINDS[*element] == array->kind && yoke_element_size(*element) == bytes)
            return NULL;
    return error_new(ERROR_UNSUPPORTED, "NumPy's type '%c%zu' is not one of StableHLO's",
                     array->kind, bytes);
}

// The elements

static void copy_transposed(const NpyArray *array, uint8_t *to) {
    size_t item = (size_t)array->item_bytes, strides[NPY_MAX_RANK], from = 0;
    int64_t index[NPY_MAX_RANK] = {0};
    for (int d = 0; d < array->rank; d++)
        strides[d] = d ? strides[d - 1] * (size_t)array->dims[d - 1] : item;
    for (size_t at = 0; at < array->elements.size; at += item) {
        memcpy(to + at, array->elements.start + from, item);
        for (int d = array->rank - 1; d >= 0; d--) {
            from += strides[d];
            if (++index[d] < array->dims[d])
                break;
            from -= strides[d] * (size_t)index[d];
            index[d] = 0;
        }
    }
}

static void swap_bytes(uint8_t *bytes, size_t size, size_t width) {
    for (uint8_t *word = bytes; word < bytes + size; word += width) {
        for (size_t i = 0; i < width / 2; i++) {
            uint8_t low = word[i];
            word[i] = word[width - 1 - i];
            word[width - 1 - i] = low;
        }
    }
}

void npy_copy(const NpyArray *array, void *to) {
    uint8_t *bytes = to;
    size_t size = array->elements.size;
    if (array->is_fortran_order)
        copy_transposed(array, bytes);
    else
        memcpy(bytes, array->elements.start, size);
    if (array->is_big_endian)
        swap_bytes(bytes, size, (size_t)array->item_bytes / (array->kind == 'c' ? 2 : 1));
    if (array->kind == 'b') // NumPy takes any byte but 0 for true
        for (size_t i = 0; i < size; i++)
            bytes[i] = bytes[i] != 0;
}

// Writing

Error *npy_encode(yoke_tensor *tensor, Text *header, Bytes *elements) {
    enum { PREFIX_BYTES = LENGTH_OFFSET + 2, ALIGNMENT = 64 };
    const void *data;
    TRY(yoke_tensor_data(tensor, &data));
    yoke_type type = yoke_tensor_type(tensor);
    *elements = (Bytes){data, yoke_element_size(type.element)};
    char kind = kind_of(type.element);
    Text fields = {0};
    text_printf(&fields, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                kind == 'V' || elements->size == 1 ? '|' : '<', kind, elements->size);
    for (int d = 0; d < type.rank; d++) {
        text_printf(&fields, "%s%" PRId64, d ? ", " : "", type.dims[d]);
        elements->size *= (size_t)type.dims[d];
    }
    text_append(&fields, type.rank == 1 ? ",), }" : "), }");
    int length = (int)round_up(PREFIX_BYTES + (int64_t)fields.length + 1, ALIGNMENT) - PREFIX_BYTES;
    text_append(header, MAGIC);
    field_append(header, 1, 2); // version 1.0
    field_append(header, (uint64_t)length, 2);
    text_printf(header, "%-*s\n", length - 1, fields.chars);
    text_free(&fields);
    return NULL;
}

Error *npy_write(Draft *draft, yoke_tensor *tensor) {
    Text header = {0};
    Bytes elements;
    TRY(npy_encode(tensor, &header, &elements));
    Error *error = draft_write(draft, header.chars, header.length);
    text_free(&header);
    return error ? error : draft_write(draft, elements.start, elements.size);
}
