// Gives a program a function of our own, which scales a vector.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <yoke.h>

static const char SOURCE[] =
    "func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {\n"
    "  %y = stablehlo.custom_call @scale(%x) : (tensor<3xf32>) -> tensor<3xf32>\n"
    "  return %y : tensor<3xf32>\n"
    "}\n";

static void check(yoke_error *error) {
    if (error) {
        (void)fprintf(stderr, "%s\n", yoke_error_message(error));
        exit(1);
    }
}

static void scale(void *user, yoke_custom_call *call) {
    yoke_type type, result_type;
    const float *x = yoke_custom_call_input(call, 0, &type);
    float *y = yoke_custom_call_result(call, 0, &result_type);
    if (type.element != YOKE_F32 || type.rank != 1 || result_type.element != YOKE_F32 ||
        result_type.rank != 1 || result_type.dims[0] != type.dims[0]) {
        yoke_custom_call_fail(call, "expected two f32 vectors of one length");
        return;
    }
    for (int64_t i = 0; i < type.dims[0]; i++)
        y[i] = x[i] * *(const float *)user;
}

int main(void) {
    float factor = 10;
    yoke_context *context;
    yoke_program *program;
    check(yoke_context_new(NULL, &context));
    check(yoke_custom_call_register(context, "scale", scale, &factor));
    check(yoke_program_read(context, "scale.mlir", SOURCE, strlen(SOURCE), NULL, &program));

    yoke_tensor *input, *result;
    float scaled[3];
    check(yoke_tensor_parse(context, "3xf32=1,2,3", &input));
    check(yoke_program_run(program, &input, 1, &result, 1));
    check(yoke_tensor_read(result, scaled, sizeof scaled));
    printf("scaled: %g %g %g\n", scaled[0], scaled[1], scaled[2]);

    yoke_tensor_free(result);
    yoke_tensor_free(input);
    yoke_program_free(program);
    yoke_context_free(context);
    return 0;
}
