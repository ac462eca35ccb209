#include "tests/unit/contexts.h"

#include <stdlib.h>
#include <string.h>

yoke_options *test_options(const char *options) {
    yoke_options *parsed = yoke_options_new();
    for (char *rest = arena_string(test_arena(), options, strlen(options)); rest && *rest;) {
        const char *name = strsep(&rest, "=");
        ASSERT_OK(yoke_options_set(parsed, name, strsep(&rest, " ")));
    }
    return parsed;
}

yoke_context *test_context(const char *options) {
    yoke_options *parsed = test_options(options);
    yoke_context *context;
    ASSERT_OK(yoke_context_new(parsed, &context));
    yoke_options_free(parsed);
    return context;
}

yoke_program *test_read(yoke_context *context, const char *text, const char *options) {
    yoke_options *parsed = test_options(options);
    yoke_program *program;
    ASSERT_OK(yoke_program_read(context, "test", text, strlen(text), parsed, &program));
    yoke_options_free(parsed);
    return program;
}

yoke_tensor *test_ramp(yoke_context *context, int64_t count, int32_t first) {
    yoke_tensor *tensor;
    void *data;
    ASSERT_OK(yoke_tensor_new(context, (yoke_type){YOKE_I32, 1, &count}, &tensor, &data));
    for (int32_t i = 0; i < count; i++)
        ((int32_t *)data)[i] = first + i;
    return tensor;
}

const int32_t *test_integers(yoke_tensor *tensor) {
    const void *data;
    ASSERT_OK(yoke_tensor_data(tensor, &data));
    return data;
}

long test_statistic(yoke_program *program, const char *key) {
    char *text;
    ASSERT_OK(yoke_program_stats(program, &text));
    const char *quoted = arena_printf(test_arena(), "\"%s\": ", key), *at = strstr(text, quoted);
    long count = at ? strtol(at + strlen(quoted), NULL, 10) : 0;
    yoke_text_free(text);
    return count;
}

int test_count(int usual, int exhaustive) {
    return getenv("YOKE_EXHAUSTIVE") ? exhaustive : usual;
}
