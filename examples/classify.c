// Runs the Flax network that classify.py exports, with its 263 arrays of weights, on one image.
#include <stdio.h>
#include <stdlib.h>

#include <yoke.h>

static void check(yoke_error *error) {
    if (error) {
        (void)fprintf(stderr, "%s\n", yoke_error_message(error));
        exit(1);
    }
}

int main(void) {
    const int64_t shape[] = {1, 32, 32, 3};
    static float pixels[32 * 32 * 3];
    for (int i = 0; i < 32 * 32 * 3; i++)
        pixels[i] = (float)(i % 255) / 255;

    yoke_context *context;
    yoke_program *program;
    yoke_arrays *weights;
    check(yoke_context_new(NULL, &context));
    check(yoke_program_load(context, "classify.jax", NULL, &program));
    check(yoke_arrays_open("classify.safetensors", &weights));
    check(yoke_program_bind(program, weights, "params"));

    yoke_tensor *image, *result;
    const void *probabilities;
    check(yoke_tensor_wrap(context, (yoke_type){YOKE_F32, 4, shape}, pixels, &image));
    check(yoke_program_run(program, &image, 1, &result, 1));
    check(yoke_tensor_data(result, &probabilities));
    for (int i = 0; i < yoke_tensor_type(result).dims[1]; i++)
        printf("class %d: %.6f\n", i, ((const float *)probabilities)[i]);

    yoke_tensor_free(result);
    yoke_tensor_free(image);
    yoke_arrays_free(weights);
    yoke_program_free(program);
    yoke_context_free(context);
    return 0;
}
