#include "tests/unit/one_op.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/graphs.h"

static const char *append(const char *list, const char *item) {
    return *list ? FORMAT("%s, %s", list, item) : item;
}

const char *one_op_text(const char *name, const char *rest, const char *types) {
    char *words = FORMAT("%s", types), *position;
    const char *parameters = "", *constants = "", *values[2] = {"", ""}, *lists[2] = {"", ""};
    int side = 0, count = 0;
    for (char *word = strtok_r(words, " ", &position); word;
         word = strtok_r(NULL, " ", &position)) {
        if (strcmp(word, "->") == 0) {
            side = 1;
            continue;
        }
        const char *literal = strchr(word, '='), *value = FORMAT("%%v%d", count++);
        const char *type = FORMAT("tensor<%.*s>", (int)strcspn(word, "="), word);
        values[side] = append(values[side], value);
        lists[side] = append(lists[side], type);
        if (literal)
            constants = FORMAT("%s%s = stablehlo.constant dense<%s> : %s\n", constants, value,
                               literal + 1, type);
        else if (side == 0)
            parameters = append(parameters, FORMAT("%s: %s", value, type));
    }
    return FORMAT("func.func @main(%s) -> (%s) {\n%s"
                  "%s = \"%s\"(%s) %s : (%s) -> (%s)\n"
                  "return %s : %s\n}",
                  parameters, lists[1], constants, values[1], name, values[0], rest, lists[0],
                  lists[1], values[1], lists[1]);
}

const Function *one_op(const char *name, const char *rest, const char *types, ...) {
    char words[512];
    va_list arguments;
    va_start(arguments, types);
    CU_ASSERT(vsnprintf(words, sizeof words, types, arguments) < (int)sizeof words);
    va_end(arguments);
    return test_function(one_op_text(name, rest, words));
}

const char *combiner_text(const char *name, const char *element) {
    const char *type = FORMAT("tensor<%s>", element);
    return FORMAT("{^bb0(%%a: %s, %%b: %s):\n%%c = stablehlo.%s %%a, %%b : %s\n"
                  "stablehlo.return %%c : %s}",
                  type, type, name, type, type);
}
