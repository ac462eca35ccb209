#include "tests/unit/passes/outline.h"

#include <ctype.h>
#include <string.h>

#include "ir/graph/verify.h"
#include "passes/pipeline.h"
#include "tests/unit/oracle.h"

static const char *keep(Text *text) {
    const char *string = arena_string(test_arena(), text->chars, text->length);
    text_free(text);
    return string;
}

typedef struct {
    Text text;
    const Region *body;
} Outliner;

static bool defines(const Region *region, const Value *value) {
    for (int i = 0; i < region->ops.count; i++)
        if (region->ops.items[i] == value->op)
            return true;
    return value->index < region->parameter_count && region->parameters[value->index] == value;
}

static void outline_values(Outliner *o, const Region *region, const Value *const *values,
                           int count);

static void outline_value(Outliner *o, const Region *region, const Value *value) {
    const Op *op = value->op;
    const Literal *literal = value_literal(value);
    if (!op) {
        text_printf(&o->text, "%c%d", defines(o->body, value) ? '%' : '$', value->index);
    } else if (literal && literal->splat) {
        text_printf(&o->text, "%g", literal_number(literal, 0, 0));
    } else if (literal) {
        text_append(&o->text, "[...]");
    } else {
        bool outside = region && !defines(region, value);
        const char *name = op_info(op)->name, *dot = strchr(name, '.');
        text_printf(&o->text, "%s%s(", outside ? "^" : "", dot ? dot + 1 : name);
        outline_values(o, outside ? NULL : region, op->operands, op->operand_count);
        text_append(&o->text, ")");
        for (const Region *const *inner = op->regions; inner < op->regions + op->region_count;
             inner++) {
            text_append(&o->text, "{");
            outline_values(o, *inner, (*inner)->results, (*inner)->result_count);
            text_append(&o->text, "}");
        }
        if (op->result_count > 1)
            text_printf(&o->text, "#%d", value->index);
    }
}

static void outline_values(Outliner *o, const Region *region, const Value *const *values,
                           int count) {
    for (int i = 0; i < count; i++) {
        text_append(&o->text, i ? ", " : "");
        outline_value(o, region, values[i]);
    }
}

const char *outline(const Function *function) {
    Outliner o = {.body = function->body};
    outline_values(&o, o.body, o.body->results, o.body->result_count);
    return keep(&o.text);
}

const Function *after_passes(const char *passes, const char *text) {
    const Module *after;
    ASSERT_OK(run_passes(test_arena(), test_module(text), passes, &after));
    ASSERT_OK(verify_module(after));
    return after->functions.items[0];
}

const Function *check_passes(const char *passes, const char *text, const char *wanted,
                             const char *file, int line) {
    const Function *after = after_passes(passes, text);
    check_that(strcmp(outline(after), wanted) == 0, file, line, "got %s, wanted %s, from\n%s",
               outline(after), wanted, text);
    Comparison comparison = {test_module(text), .sample = SAMPLE_SMALL | SAMPLE_SPECIAL};
    check_same_results(comparison.module->functions.items[0], after, comparison, file, line);
    return after;
}

static bool names_op(const char *word) {
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz_2");
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        const char *name = opcode_info(opcode)->name;
        if (strncmp(name, "stablehlo.", 10) == 0 && strlen(name + 10) == length &&
            memcmp(name + 10, word, length) == 0)
            return true;
    }
    return false;
}

const char *main_text(const char *parameters, const char *result, const char *body) {
    const char *brief =
        arena_printf(test_arena(), "func.func @main(%s) -> %s {\n%s\nreturn %%r : %s\n}\n",
                     parameters, result, body, result);
    Text text = {0};
    for (const char *c = brief; *c; c++) {
        if (*c == '<' && !isalpha((unsigned char)c[-1]) && c[1] != '{')
            text_append(&text, "tensor");
        if (c > brief + 2 && c[-2] == '=' && c[-1] == ' ' && names_op(c))
            text_append(&text, "stablehlo.");
        text_append_bytes(&text, c, 1);
    }
    return keep(&text);
}
