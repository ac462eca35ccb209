// From the words after the program to its inputs. An array goes to the input that has its name, and
// those of files and literals with no such names fill the rest, in order.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frontends/command/command.h"
#include "support/spelling.h"
#include "support/text.h"

// A word: a file or a literal, perhaps after `name=`.
typedef struct {
    const char *word, *name, *literal; // the last two may be NULL
    yoke_arrays *file;
    int count;
    int *inputs; // for each of its arrays; -1 for one that is not used
} Source;

typedef LIST(Source) Sources;

static bool is_path(const char *word) {
    return strchr(word, '/') || strstr(word, ".np") || strstr(word, ".safetensors") ||
           strcmp(word, "-") == 0;
}

static Error *open_file(Job *job, const char *path, Source *source) {
    TRY(strcmp(path, "-") == 0 ? yoke_arrays_open_descriptor(STDIN_FILENO, "<stdin>", &source->file)
                               : yoke_arrays_open(path, &source->file));
    LIST_PUSH(job->arena, &job->files, source->file);
    source->count = yoke_arrays_count(source->file);
    return NULL;
}

// A path may hold an equals sign too. In name=1,2,3 the input lends its type.
static Error *open_source(Job *job, const char *word, Source *source) {
    *source = (Source){word, .count = 1};
    const char *equals = strchr(word, '=');
    if (!equals || access(word, F_OK) == 0)
        return open_file(job, word, source);
    const char *name = arena_string(job->arena, word, (size_t)(equals - word)), *value = equals + 1;
    int input = yoke_program_find_input(job->program, name);
    source->name = input >= 0 || is_path(value) || strchr(value, '=') ? name : NULL;
    if (is_path(value))
        return open_file(job, value, source);
    if (input >= 0 && !strchr(value, '=')) {
        const char *type = type_text(job->arena, yoke_program_input_type(job->program, input));
        value = arena_printf(job->arena, "%s=%s", type, value);
    }
    source->literal = source->name ? value : word;
    return NULL;
}

// Sets `source->inputs` by names alone.
static Error *match(const Job *job, const Source *source) {
    if (source->file)
        return yoke_arrays_match(source->file, job->program, source->name, source->inputs);
    source->inputs[0] = source->name ? yoke_program_find_input(job->program, source->name) : -1;
    return NULL;
}

static bool has_matches(const Source *source) {
    for (int i = 0; i < source->count; i++)
        if (source->inputs[i] >= 0)
            return true;
    return false;
}

static bool is_ordered(const Source *source) {
    return !source->name && (!source->file || yoke_arrays_are_ordered(source->file));
}

// Tries all the arrays in order, as the inputs, or as the arguments that an export had before it
// dropped some. That fails if the count is wrong, or if a name says otherwise.
static bool place_all_in_order(const Job *job, Sources sources, int total) {
    int count = yoke_program_input_count(job->program), position = 0, next = 0;
    if (total != count && total != yoke_program_input_position(job->program, count))
        return false;
    for (const Source *source = sources.items; source < sources.items + sources.count; source++) {
        if (!is_ordered(source))
            return false;
        yoke_error_free(match(job, source)); // unclear names say nothing
        for (int i = 0; i < source->count; i++, position++) {
            bool is_kept =
                total == count || yoke_program_input_position(job->program, next) == position;
            int input = is_kept ? next++ : -1;
            if (source->inputs[i] >= 0 && source->inputs[i] != input)
                return false;
            source->inputs[i] = input;
        }
    }
    return true;
}

// An input that is named on the command line overrides a file's.
static Error *claim(const Job *job, const Source *source, const Source **owners) {
    for (int i = 0; i < source->count; i++) {
        int input = source->inputs[i];
        const Source *other = input < 0 ? NULL : owners[input];
        bool is_exact = source->name && source->count == 1;
        if (other && is_exact == (other->name && other->count == 1))
            return error_new(ERROR_INVALID, "both %s and %s give %s", other->word, source->word,
                             yoke_program_input_name(job->program, input));
        if (input >= 0 && (!other || is_exact))
            owners[input] = source;
    }
    return NULL;
}

static Error *refuse_count(const Job *job, const Source **owners, int wanted, int given) {
    enum { SHOWN = 20 };
    const char *names = "";
    for (int i = 0, shown = 0; i < job->inputs.count && shown < SHOWN; i++)
        if (!owners[i])
            names = arena_printf(job->arena, "%s%s%s", names, shown++ ? ", " : ": ",
                                 yoke_program_input_name(job->program, i));
    return error_new(ERROR_INVALID, "%d given in order, for the %d input%s not given by name%s%s",
                     given, wanted, wanted == 1 ? "" : "s", names, wanted > SHOWN ? ", ..." : "");
}

static Error *refuse_name(const Job *job, const Source *source) {
    Error *error = error_new(ERROR_INVALID, "%s: no input has such a name; 'yoke info' lists them",
                             source->word);
    if (!source->name)
        return error;
    Text names = {0};
    for (int i = 0; i < job->inputs.count; i++)
        text_printf(&names, " %s", yoke_program_input_name(job->program, i));
    error = error_suggest(error, source->name, strlen(source->name), names.chars);
    text_free(&names);
    return error;
}

static Error *place_by_name(Job *job, Sources sources, const Source **owners) {
    Sources ordered = {0};
    int given = 0, wanted = 0;
    for (const Source *source = sources.items; source < sources.items + sources.count; source++) {
        TRY(match(job, source));
        if (has_matches(source)) {
            TRY(claim(job, source, owners));
        } else if (is_ordered(source)) {
            LIST_PUSH(job->arena, &ordered, *source);
            given += source->count;
        } else {
            return refuse_name(job, source);
        }
    }
    if (ordered.count == sources.count) // the library refuses this count
        return yoke_program_compile_for(job->program, job->inputs.items, given);
    for (int i = 0; i < job->inputs.count; i++)
        wanted += !owners[i];
    if (given != wanted)
        return refuse_count(job, owners, wanted, given);
    for (int s = 0, input = 0; s < ordered.count; s++) {
        for (int i = 0; i < ordered.items[s].count; i++) {
            while (owners[input])
                input++;
            ordered.items[s].inputs[i] = input++;
        }
    }
    return NULL;
}

static Error *load(Job *job, const Source *source, const Source **owners) {
    for (int i = 0; i < source->count; i++) {
        int input = source->inputs[i];
        if (input < 0 || (owners[input] && owners[input] != source))
            continue;
        yoke_tensor **tensor = &job->inputs.items[input];
        TRY(source->file ? yoke_arrays_load(source->file, i, job->program, input, tensor)
                         : yoke_tensor_parse(job->context, source->literal, tensor));
    }
    return NULL;
}

Error *load_inputs(Job *job) {
    Sources sources = {0};
    int total = 0;
    for (int i = 1; i < job->words.count; i++) {
        Source source;
        TRY(open_source(job, job->words.items[i], &source));
        source.inputs = ARENA_ARRAY(job->arena, int, source.count);
        total += source.count;
        LIST_PUSH(job->arena, &sources, source);
    }
    if (!sources.count) // which suits `plan`
        return NULL;
    job->inputs.count = yoke_program_input_count(job->program);
    job->inputs.items = ARENA_ARRAY(job->arena, yoke_tensor *, job->inputs.count);
    const Source **owners = ARENA_ARRAY(job->arena, const Source *, job->inputs.count);
    if (!place_all_in_order(job, sources, total))
        TRY(place_by_name(job, sources, owners));
    for (int i = 0; i < sources.count; i++)
        TRY(load(job, &sources.items[i], owners));
    close_files(job);
    return NULL;
}

void close_files(Job *job) {
    while (job->files.count)
        yoke_arrays_free(job->files.items[--job->files.count]);
}
