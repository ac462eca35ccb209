// Ops whose every element depends on one element of each operand at most.
#include <inttypes.h>
#include <stdlib.h>

#include "backends/reference/step.h"

Error *evaluate_elementwise(const Step *s) {
    for (int64_t i = 0, count = type_count(s->out[0]->type); i < count; i++) {
        Scalar operands[3];
        for (int j = 0; j < s->op->operand_count; j++)
            operands[j] = scalar_load(s->in[j], s->in[j]->type.rank ? i : 0);
        scalar_store(s->out[0], i, scalar_apply(s->op, operands));
    }
    return NULL;
}

// Both tensors hold the same stream of bits, lowest first.
Error *evaluate_bitcast(const Step *s) {
    const Literal *x = s->in[0];
    Literal *out = s->out[0];
    int from = element_bits(element_part(x->type.element));
    int to = element_bits(element_part(out->type.element));
    int from_parts = element_bits(x->type.element) / from;
    int to_parts = element_bits(out->type.element) / to;
    int piece = (int)min_i64(from, to);
    for (int64_t i = 0, count = type_count(out->type) * to_parts; i < count; i++) {
        uint64_t bits = 0;
        for (int done = 0; done < to; done += piece) {
            int64_t source = (i * to + done) / from, shift = (i * to + done) % from;
            bits |= literal_bits(x, source / from_parts, source % from_parts) >> shift << done;
        }
        literal_set_bits(out, i / to_parts, i % to_parts, bits);
    }
    return NULL;
}

// An operand of lower rank lines up with the given dimensions, or else with the last ones.
static int64_t broadcast_position(const Literal *x, Ints dimensions, const Cursor *out) {
    int missing = out->shape.count - x->type.rank;
    int64_t index[MAX_RANK];
    for (int d = 0; d < x->type.rank; d++)
        index[d] =
            x->type.dims[d] == 1 ? 0 : out->at[missing ? ints_at(dimensions, d, d + missing) : d];
    return position_of(x, index);
}

Error *evaluate_broadcasting(const Step *s) {
    Op plain = *s->op;
    plain.opcode = opcode_without_broadcasting(plain.opcode);
    Ints dimensions = op_ints(s->op, ATTR_BROADCAST_DIMENSIONS);
    FOR_EACH_INDEX (i, shape_of(s->out[0])) {
        Scalar operands[3];
        for (int j = 0; j < plain.operand_count; j++)
            operands[j] = scalar_load(s->in[j], broadcast_position(s->in[j], dimensions, &i));
        scalar_store(s->out[0], i.position, scalar_apply(&plain, operands));
    }
    return NULL;
}

Error *evaluate_map(const Step *s) {
    Body body = body_of(s, 0);
    for (int64_t i = 0, count = type_count(s->out[0]->type); i < count; i++) {
        for (int j = 0; j < s->op->operand_count; j++)
            body_pass(&body, j, s->in[j], i);
        TRY(body_call(&body));
        scalar_store(s->out[0], i, body.results[0]);
    }
    return NULL;
}

static void store_count(Literal *out, int64_t position, int64_t count) {
    scalar_store(out, position,
                 scalar_convert(ELEMENT_I64, out->type.element, (Scalar){{(uint64_t)count}}));
}

Error *evaluate_iota(const Step *s) {
    int64_t dimension = op_int(s->op, ATTR_IOTA_DIMENSION);
    FOR_EACH_INDEX (i, shape_of(s->out[0]))
        store_count(s->out[0], i.position, i.at[dimension]);
    return NULL;
}

Error *evaluate_constant_like(const Step *s) {
    copy_elements(s->out[0], op_attribute(s->op, ATTR_VALUE)->literal);
    return NULL;
}

Error *evaluate_dimension_size(const Step *s) {
    store_count(s->out[0], 0, s->in[0]->type.dims[op_int(s->op, ATTR_DIMENSION)]);
    return NULL;
}

// In the message, {0} stands for the operand after the condition, and so on.
Error *evaluate_shape_assertion(const Step *s) {
    if (literal_int(s->in[0], 0))
        return NULL;
    const char *pattern = op_string(s->op, ATTR_ERROR_MESSAGE);
    Text message = {0};
    text_append(&message, pattern && *pattern ? "" : "a shape assertion failed");
    for (const char *c = pattern; c && *c; c++) {
        char *end = NULL;
        long index = *c == '{' ? strtol(c + 1, &end, 10) : -1;
        if (index >= 0 && index < s->op->operand_count - 1 && end > c + 1 && *end == '}') {
            text_printf(&message, "%" PRId64, literal_int(s->in[index + 1], 0));
            c = end;
        } else {
            text_append_bytes(&message, c, 1);
        }
    }
    Error *error = error_new(ERROR_INVALID, "%s", message.chars);
    text_free(&message);
    return error;
}
