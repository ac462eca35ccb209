// The verbs that run nothing: opt, info and devices.
#include <inttypes.h>
#include <stdio.h>

#include "frontends/command/command.h"

Error *verb_opt(Job *job) {
    const char *name;
    char *text;
    TRY(load_source(job, &name));
    TRY(yoke_optimize(name, job->source.bytes, job->source.size, job->options, &text));
    print_text(text);
    return NULL;
}

static void print_port(const char *role, int index, yoke_type type, const char *name) {
    printf("%s %d: %s", role, index, type.rank == YOKE_UNKNOWN ? "*x" : "");
    for (int d = 0; d < type.rank; d++) {
        if (type.dims[d] == YOKE_UNKNOWN)
            printf("?x");
        else
            printf("%" PRId64 "x", type.dims[d]);
    }
    printf("%s%s%s\n", yoke_element_name(type.element), *name ? "  " : "", name);
}

Error *verb_info(Job *job) {
    TRY(yoke_options_set(job->options, "device", "reference")); // opens and compiles nothing
    TRY(yoke_context_new(job->options, &job->context));
    TRY(load_program(job));
    const yoke_program *program = job->program;
    for (int i = 0; i < yoke_program_input_count(program); i++)
        print_port("input", i, yoke_program_input_type(program, i),
                   yoke_program_input_name(program, i));
    for (int i = 0; i < yoke_program_result_count(program); i++)
        print_port("result", i, yoke_program_result_type(program, i),
                   yoke_program_result_name(program, i));
    return NULL;
}

Error *verb_devices(Job *job) {
    char *text;
    yoke_format format = job->json ? YOKE_JSON : YOKE_TEXT;
    TRY((job->calibrate ? yoke_calibrate : yoke_list_devices)(job->options, format, &text));
    print_text(text);
    return NULL;
}
