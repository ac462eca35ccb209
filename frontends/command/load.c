// From the words of the command line to a program and its inputs.
#include <string.h>
#include <unistd.h>

#include "frontends/command/command.h"
#include "frontends/command/numpy/npz.h"

static Error *read_word(const char *word, const char **name, FileContents *contents) {
    bool is_standard_input = strcmp(word, "-") == 0;
    *name = is_standard_input ? "<stdin>" : word;
    return is_standard_input ? file_read_descriptor(STDIN_FILENO, *name, contents)
                             : file_read(word, contents);
}

Error *load_source(Job *job, const char **name) {
    return read_word(job->words.items[0], name, &job->source);
}

Error *load_program(Job *job) {
    const char *name;
    TRY(load_source(job, &name));
    TRY(yoke_program_read(job->context, name, job->source.bytes, job->source.size, NULL,
                          &job->program));
    file_release(&job->source);
    return NULL;
}

static Error *add_array(void *context, Bytes file) {
    Job *job = context;
    NpyArray array;
    TRY(npy_parse(file, &array));
    yoke_element wanted = yoke_program_input_type(job->program, job->inputs.count).element;
    yoke_type type = {.rank = array.rank, .dims = array.dims};
    TRY(npy_element(&array, wanted, &type.element));
    yoke_tensor *tensor;
    void *data;
    TRY(yoke_tensor_new(job->context, type, &tensor, &data));
    LIST_PUSH(job->arena, &job->inputs, tensor);
    npy_copy(&array, data);
    return NULL;
}

static Error *add_file(Job *job, const char *word) {
    const char *name;
    FileContents contents;
    TRY(read_word(word, &name, &contents));
    Bytes file = {(const uint8_t *)contents.bytes, contents.size};
    Error *error = npz_recognise(file) ? npz_read(file, add_array, job) : add_array(job, file);
    file_release(&contents);
    return error_context(error, "%s", name);
}

// A path may hold an equals sign too.
static bool is_literal(const char *word) {
    return strchr(word, '=') && !strchr(word, '/') && !strstr(word, ".np") && access(word, F_OK);
}

Error *load_inputs(Job *job) {
    for (int i = 1; i < job->words.count; i++) {
        const char *word = job->words.items[i];
        if (is_literal(word)) {
            yoke_tensor *tensor;
            TRY(yoke_tensor_parse(job->context, word, &tensor));
            LIST_PUSH(job->arena, &job->inputs, tensor);
        } else {
            TRY(add_file(job, word));
        }
    }
    return NULL;
}
