// Scores four items against a query, and prints the best two.
//
//     cc run_from_c.c -lyoke
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <yoke.h>

static const char SOURCE[] =
    "func.func @main(%items: tensor<4x3xf32>, %query: tensor<3xf32>)\n"
    "    -> (tensor<2xf32>, tensor<2xi32>) {\n"
    "  %scores = stablehlo.dot_general %items, %query, contracting_dims = [1] x [0]\n"
    "      : (tensor<4x3xf32>, tensor<3xf32>) -> tensor<4xf32>\n"
    "  %best:2 = chlo.top_k(%scores, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)\n"
    "  return %best#0, %best#1 : tensor<2xf32>, tensor<2xi32>\n"
    "}\n";

static const float ITEMS[4][3] = {{1, 0, 0}, {0, 1, 0}, {1, 1, 1}, {0, 0, 1}};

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
    check(yoke_program_read(context, "scores.mlir", SOURCE, strlen(SOURCE), NULL, &program));

    // The items never change, so they go into a tensor that can stay on a device. The query is read
    // from our own memory at each run.
    yoke_tensor *inputs[2], *results[2];
    void *items;
    float query[3] = {1, 2, 4};
    check(yoke_tensor_new(context, yoke_program_input_type(program, 0), &inputs[0], &items));
    memcpy(items, ITEMS, sizeof ITEMS);
    check(yoke_tensor_wrap(context, yoke_program_input_type(program, 1), query, &inputs[1]));

    check(yoke_program_run(program, inputs, 2, results, 2));

    const void *scores, *indices;
    check(yoke_tensor_data(results[0], &scores));
    check(yoke_tensor_data(results[1], &indices));
    for (int i = 0; i < 2; i++)
        printf("item %d scores %g\n", ((const int32_t *)indices)[i], ((const float *)scores)[i]);

    for (int i = 0; i < 2; i++) {
        yoke_tensor_free(inputs[i]);
        yoke_tensor_free(results[i]);
    }
    yoke_program_free(program);
    yoke_context_free(context);
    return 0;
}
