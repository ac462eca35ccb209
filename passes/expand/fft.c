// An FFT becomes a few small matrix products. A length n = r * m, on n rows of data, is one stage
// of Stockham's algorithm followed by transforms of length m:
//
//   [r, r] roots of unity  .  [r, m * columns]     a dot
//   [r, m, columns] * [r, m] twiddle factors
//   transposed to [m, r * columns]                 so that the output ends up in order
//
// A length with only large prime factors becomes a convolution (Bluestein's algorithm).
//
// Data and tables are real, with a leading dimension for the two parts of a complex number: real
// dots are the ones that every device does best.
#include "passes/expand/expand.h"

#include <complex.h>
#include <math.h>

enum {
    MAX_RADIX = 16,
    MAX_DIRECT = 32, // the longest transform that is not worth a second kernel
    MAX_PRIME = 61,  // the largest radix that is cheaper than a convolution
};

typedef long double complex Exact;

typedef struct {
    Builder *b;
    Element element; // of the parts
    int sign;        // of the exponent: -1 forwards, 1 backwards
} Transform;

// exp(sign 2 pi i k / n), for k >= 0. Quarter turns are exact.
static Exact root(Transform t, int64_t k, int64_t n) {
    int64_t quarters = 4 * (k % n);
    long double angle = M_PI_2l * (long double)(quarters % n) / (long double)n;
    bool is_double = t.element == ELEMENT_F64;
    long double x = is_double ? cosl(angle) : cos((double)angle);
    long double y = is_double ? sinl(angle) : sin((double)angle);
    const long double turned[] = {x, y, -x, -y};
    int quadrant = (int)(quarters / n);
    return turned[(4 - quadrant) % 4] + t.sign * turned[(5 - quadrant) % 4] * I;
}

// NULL, with the builder failed, if memory is short.
static Literal *new_table(Transform t, Ints shape) {
    Literal *table = NULL;
    Type type = type_tensor(t.b->arena, t.element, shape.count, shape.items);
    Error *error = literal_new(t.b->arena, type, &table);
    if (error)
        builder_fail(t.b, error);
    return table;
}

static void set_entry(Literal *table, int64_t position, Exact z) {
    literal_set_number(table, position, 0, (double)creall(z));
    literal_set_number(table, type_count(table->type) / 2 + position, 0, (double)cimagl(z));
}

// Entry [j, k] is the nth root of unity to the power j * k.
static const Value *build_roots(Transform t, int64_t rows, int64_t columns, int64_t n) {
    Literal *table = new_table(t, INTS(2, rows, columns));
    if (!table)
        return build_zeros(t.b, t.element, INTS(2, rows, columns));
    for (int64_t j = 0; j < rows; j++)
        for (int64_t k = 0; k < columns; k++)
            set_entry(table, j * columns + k, root(t, j * k, n));
    return build_constant(t.b, table);
}

// The whole transform of a short length, as the blocks [[real, -imaginary], [imaginary, real]].
static const Value *build_matrix(Transform t, int64_t n) {
    Literal *table = new_table(t, INTS(2 * n, 2 * n));
    if (!table)
        return build_zeros(t.b, t.element, INTS(2 * n, 2 * n));
    for (int64_t j = 0; j < n; j++)
        for (int64_t k = 0; k < 2 * n; k++)
            set_entry(table, j * 2 * n + k, root(t, j * k, n) * (k < n ? 1 : I));
    return build_constant(t.b, table);
}

// Multiplies by a table that has all but the last dimension of `x`.
static const Value *scale_rows(Builder *b, const Value *x, const Value *table) {
    Dims leading = dims_range(0, table->type.rank);
    const Value *factors[2];
    for (int part = 0; part < 2; part++)
        factors[part] = build_broadcast(b, build_slice_along(b, table, 0, part, part + 1),
                                        shape_of(x), dims_view(&leading));
    const Value *straight = build_binary(b, OP_MULTIPLY, x, factors[0]);
    const Value *crossed = build_binary(b, OP_MULTIPLY, build_reverse(b, x, INTS(0)), factors[1]);
    const Value *is_imaginary =
        build_convert(b, build_indices(b, ELEMENT_I32, shape_of(x), 0), ELEMENT_I1);
    crossed = build_select(b, is_imaginary, crossed, build_unary(b, OP_NEGATE, crossed));
    return build_binary(b, OP_ADD, straight, crossed);
}

// The factor of n for the next stage, or 0 if it has no small one.
static int64_t choose_radix(int64_t n) {
    if (n <= MAX_DIRECT)
        return n;
    // An even split of the last two stages costs the least.
    int64_t even = (int64_t)sqrt((double)n);
    for (int64_t radix = min_i64(even, MAX_RADIX); radix > 1; radix--)
        if (n % radix == 0)
            return radix;
    for (int64_t radix = MAX_RADIX + 1; radix <= MAX_PRIME; radix++)
        if (n % radix == 0)
            return radix;
    return 0;
}

static const Value *transform_columns(Transform t, const Value *x);

// The transform of `count` numbers, a power of two, which are `stride` apart.
static void transform_on_host(Transform t, const Exact *x, int64_t stride, Exact *y,
                              int64_t count) {
    int64_t half = count / 2;
    if (!half) {
        y[0] = x[0];
        return;
    }
    transform_on_host(t, x, 2 * stride, y, half);
    transform_on_host(t, x + stride, 2 * stride, y + half, half);
    for (int64_t k = 0; k < half; k++) {
        Exact even = y[k], odd = y[half + k] * root(t, k, count);
        y[k] = even + odd;
        y[half + k] = even - odd;
    }
}

// With chirp[k] = root^(k * k / 2), the transform is chirp * ((x * chirp) convolved with 1 /
// chirp). The spectrum is that of 1 / chirp, divided by its length.
static bool fill_chirp(Transform t, Literal *chirp, Literal *spectrum) {
    int64_t n = chirp->type.dims[1], padded = spectrum->type.dims[1];
    Exact *filter = arena_try_allocate(t.b->scratch, 2 * (size_t)padded * sizeof *filter);
    if (!filter)
        return builder_fail(t.b, error_new(ERROR_MEMORY, "out of memory for an FFT's tables"));
    for (int64_t k = 0, square = 0; k < n; square = (square + 2 * k + 1) % (2 * n), k++) {
        Exact z = root(t, square, 2 * n);
        set_entry(chirp, k, z);
        filter[k] = filter[(padded - k) % padded] = conjl(z);
    }
    transform_on_host(t, filter, 1, filter + padded, padded);
    for (int64_t k = 0; k < padded; k++)
        set_entry(spectrum, k, filter[padded + k] / (long double)padded);
    return true;
}

static const Value *transform_by_convolution(Transform t, const Value *x) {
    Builder *b = t.b;
    int64_t n = x->type.dims[1], padded = 2 * floor_power_of_two(2 * n - 2);
    Literal *chirp = new_table(t, INTS(2, n)), *spectrum = new_table(t, INTS(2, padded));
    if (!chirp || !spectrum || !fill_chirp(t, chirp, spectrum))
        return x;
    x = scale_rows(b, x, build_constant(b, chirp));
    x = build_pad_along(b, x, build_splat(b, type_rank0(t.element), 0), 1, 0, padded - n);
    x = transform_columns(t, x);
    x = scale_rows(b, x, build_constant(b, spectrum));
    x = transform_columns((Transform){b, t.element, -t.sign}, x);
    return scale_rows(b, build_slice_along(b, x, 1, 0, n), build_constant(b, chirp));
}

// Transforms each column of [2, n, columns], without normalising.
static const Value *transform_columns(Transform t, const Value *x) {
    Builder *b = t.b;
    int64_t n = x->type.dims[1], columns = x->type.dims[2], radix = choose_radix(n);
    if (n == 1 || b->error)
        return x;
    if (!radix)
        return transform_by_convolution(t, x);
    int64_t rest = n / radix;
    x = build_reshape(b, x, INTS(2 * radix, rest * columns));
    x = build_dot(b, build_matrix(t, radix), x,
                  (DotDimensions){.lhs_contracting = INTS(1), .rhs_contracting = INTS(0)},
                  t.element);
    if (rest > 1) {
        x = build_reshape(b, x, INTS(2, radix, rest, columns));
        x = build_transpose(b, scale_rows(b, x, build_roots(t, radix, rest, n)), INTS(0, 2, 1, 3));
        x = transform_columns(t, build_reshape(b, x, INTS(2, rest, radix * columns)));
    }
    return build_reshape(b, x, INTS(2, n, columns));
}

// Takes real or complex numbers, and gives complex ones.
static const Value *transform_axis(Transform t, const Value *z, int axis) {
    Builder *b = t.b;
    int64_t n = z->type.dims[axis], inner = 1;
    for (int d = axis + 1; d < z->type.rank; d++)
        inner *= z->type.dims[d];
    int64_t outer = type_count(z->type) / n / inner;
    const Value *x = build_reshape(b, z, INTS(1, outer, n, inner));
    const Value *parts[] = {build_unary(b, OP_REAL, x), build_unary(b, OP_IMAG, x)};
    x = build_transpose(b, build_concatenate(b, parts, 2, 0), INTS(0, 2, 1, 3));
    x = transform_columns(t, build_reshape(b, x, INTS(2, n, outer * inner)));
    x = build_transpose(b, build_reshape(b, x, INTS(2, n, outer, inner)), INTS(0, 2, 1, 3));
    for (int part = 0; part < 2; part++)
        parts[part] = build_reshape(b, build_slice_along(b, x, 0, part, part + 1), shape_of(z));
    return build_binary(b, OP_COMPLEX, parts[0], parts[1]);
}

// Half of a real signal's spectrum, as n terms whose transform has the signal as its real part:
// each term stands for its mirror image too, but for those that are their own.
static const Value *complete_spectrum(Builder *b, const Value *x, int64_t n) {
    int last = x->type.rank - 1;
    const Value *k = build_indices(b, index_element(n), shape_of(x), last);
    const Value *mirror = build_with_number(b, OP_MULTIPLY, k, 2);
    mirror = build_with_number(b, OP_REMAINDER, mirror, (double)n);
    const Value *is_own = build_compare(b, COMPARE_EQ, mirror, build_splat(b, k->type, 0));
    const Value *real = build_convert(b, build_real_part(b, x), x->type.element);
    x = build_select(b, is_own, real, build_binary(b, OP_ADD, x, x));
    const Value *zero = build_splat(b, type_rank0(x->type.element), 0);
    return build_pad_along(b, x, zero, last, 0, n - x->type.dims[last]);
}

bool expand_fft(Builder *b, const Op *op, const Value **results) {
    FftType kind = (FftType)op_int(op, ATTR_FFT_TYPE);
    Ints lengths = op_ints(op, ATTR_FFT_LENGTH);
    Type type = op->results[0].type;
    const Value *x = op->operands[0];
    if (!type_count(x->type)) {
        results[0] = build_splat(b, type, 0);
        return true;
    }
    bool is_inverse = kind == FFT_IFFT || kind == FFT_IRFFT;
    Transform t = {b, element_part(type.element), is_inverse ? 1 : -1};
    int last = type.rank - 1, first = type.rank - lengths.count;

    // The real axis is transformed while the others are at their shortest.
    if (kind != FFT_IRFFT)
        x = build_slice_along(b, transform_axis(t, x, last), last, 0, type.dims[last]);
    for (int axis = first; axis < last; axis++)
        x = transform_axis(t, x, axis);
    if (kind == FFT_IRFFT)
        x = build_real_part(b, transform_axis(t, complete_spectrum(b, x, type.dims[last]), last));

    if (is_inverse) {
        double count = 1;
        for (int axis = first; axis <= last; axis++)
            count *= (double)type.dims[axis];
        x = build_divide_by_real(b, x, build_splat(b, type_with_element(type, t.element), count));
    }
    results[0] = x;
    return true;
}
