// Decodes three tokens. Each updates a cache without copying it, and writes its logits straight
// into our own memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <yoke.h>

static const char SOURCE[] =
    "func.func @main(%cache: tensor<4xf32>, %at: tensor<i32>) -> (tensor<4xf32>, tensor<4xf32>) {\n"
    "  %one = stablehlo.constant dense<1.0> : tensor<1xf32>\n"
    "  %new = stablehlo.dynamic_update_slice %cache, %one, %at\n"
    "      : (tensor<4xf32>, tensor<1xf32>, tensor<i32>) -> tensor<4xf32>\n"
    "  %logits = stablehlo.add %new, %new : tensor<4xf32>\n"
    "  return %new, %logits : tensor<4xf32>, tensor<4xf32>\n"
    "}\n";

enum { CACHE, POSITION };
enum { NEW_CACHE, LOGITS };

static void check(yoke_error *error) {
    if (error) {
        (void)fprintf(stderr, "%s\n", yoke_error_message(error));
        exit(1);
    }
}

int main(void) {
    yoke_context *context;
    yoke_program *program;
    check(yoke_context_new(NULL, &context));
    check(yoke_program_read(context, "decode.mlir", SOURCE, strlen(SOURCE), NULL, &program));

    const int count = 3, input_count = 2, result_count = 2;
    yoke_tensor *inputs[2], *results[2];
    int32_t position;
    float logits[4];
    check(yoke_tensor_parse(context, "4xf32=0", &inputs[CACHE]));
    check(yoke_tensor_wrap(context, (yoke_type){YOKE_I32}, &position, &inputs[POSITION]));

    yoke_call *call = yoke_call_new(program);
    check(yoke_call_set_donated(call, CACHE, 1));
    check(yoke_call_set_buffer(call, LOGITS, logits, sizeof logits));
    for (int token = 0; token < count; token++) {
        position = token;
        check(yoke_call_run(call, inputs, input_count, results, result_count));
        yoke_tensor_free(inputs[CACHE]);
        yoke_tensor_free(results[LOGITS]);
        inputs[CACHE] = results[NEW_CACHE];
    }
    printf("logits: %g %g %g %g\n", logits[0], logits[1], logits[2], logits[3]);

    yoke_tensor_free(inputs[CACHE]);
    yoke_tensor_free(inputs[POSITION]);
    yoke_call_free(call);
    yoke_program_free(program);
    yoke_context_free(context);
    return 0;
}
