// The command line, and its help. A flag is one of the command's own or an option of the library.
#include <stdio.h>
#include <string.h>

#include "frontends/command/command.h"

typedef struct {
    const char *name;
    const char *values; // NULL for a switch
    const char *help;
    size_t field;         // of the Job, for the command's own flags
    const char *variable; // for the library's
} Flag;

static const Flag OWN_FLAGS[] = {
    {"output", "FILE.npz", "save the results as arr_0, arr_1 and so on; or one result as FILE.npy",
     offsetof(Job, output)},
    {"stats", "FILE.json", "save the counts of kernels compiled and launched",
     offsetof(Job, stats)},
    {"json", NULL, "print JSON", offsetof(Job, json)},
    {"dot", NULL, "print a graph for Graphviz", offsetof(Job, dot)},
    {"calibrate", NULL, "measure the devices, and store their profiles", offsetof(Job, calibrate)},
    {"help", NULL, "print this help", offsetof(Job, help)},
    {"version", NULL, "print the version", offsetof(Job, version)},
};

// False past the last.
static bool flag_at(int index, Flag *flag) {
    if (index < COUNT_OF(OWN_FLAGS)) {
        *flag = OWN_FLAGS[index];
        return true;
    }
    const yoke_option_info *option = yoke_option_at(index - COUNT_OF(OWN_FLAGS));
    if (option)
        *flag = (Flag){option->name, *option->values ? option->values : NULL, option->help,
                       .variable = option->variable};
    return option != NULL;
}

static bool lists_flag(const Verb *verb, const char *name) {
    for (const char *word = verb->flags; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (strlen(name) == length && memcmp(word, name, length) == 0)
            return true;
        word += length;
    }
    return false;
}

// A flag that no verb lists goes with all of them.
static bool takes_flag(const Verb *verb, const char *name) {
    for (const Verb *other = VERBS; other->name; other++)
        if (lists_flag(other, name))
            return lists_flag(verb, name);
    return true;
}

// Suggestions

// Whether at most `edits` insertions, deletions and replacements turn one word into the other.
static bool is_within(const char *a, const char *b, int edits) {
    for (; *a && *a == *b; a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return edits > 0 && (is_within(a + 1, b, edits - 1) || is_within(a, b + 1, edits - 1) ||
                         is_within(a + 1, b + 1, edits - 1));
}

static bool is_slip_for(const char *typed, const char *meant) {
    size_t length = strlen(typed);
    return length > 2 && (is_within(typed, meant, 2) || strncmp(typed, meant, length) == 0);
}

static Error *find_verb(const char *name, const Verb **found) {
    for (*found = VERBS; (*found)->name; ++*found)
        if (strcmp((*found)->name, name) == 0)
            return NULL;
    for (const Verb *verb = VERBS; verb->name; verb++)
        if (is_slip_for(name, verb->name))
            return error_new(ERROR_INVALID, "unknown command '%s'; did you mean '%s'?", name,
                             verb->name);
    return error_new(ERROR_INVALID, "unknown command '%s'", name);
}

static Error *find_flag(const char *name, Flag *flag) {
    for (int i = 0; flag_at(i, flag); i++)
        if (strcmp(flag->name, name) == 0)
            return NULL;
    for (int i = 0; flag_at(i, flag); i++)
        if (is_slip_for(name, flag->name))
            return error_new(ERROR_INVALID, "unknown flag --%s; did you mean --%s?", name,
                             flag->name);
    return error_new(ERROR_INVALID, "unknown flag --%s", name);
}

// Reading

typedef LIST(const char *) Names;

// The flags that take rules add up when they are repeated. Any other is replaced.
static const char *with_earlier_rules(Job *job, const char *name, const char *value) {
    const char **rules = strcmp(name, "pin") == 0        ? &job->pins
                         : strcmp(name, "resident") == 0 ? &job->resident
                                                         : NULL;
    if (!rules)
        return value;
    return *rules = *rules ? arena_printf(job->arena, "%s,%s", *rules, value) : value;
}

// Reads --name, --name=value or --name value, and leaves `*word` at the last word that it used.
static Error *read_flag(Job *job, char ***word, Names *given) {
    const char *text = strcmp(**word, "-h") == 0 ? "help" : **word + strspn(**word, "-");
    size_t length = strcspn(text, "=");
    const char *value = text[length] ? text + length + 1 : NULL;
    Flag flag;
    TRY(find_flag(arena_string(job->arena, text, length), &flag));
    if (value && !flag.values)
        return error_new(ERROR_INVALID, "--%s takes no value", flag.name);
    if (!value && flag.values && (*word)[1] && strncmp((*word)[1], "--", 2) != 0)
        value = *++*word;
    if (flag.values && (!value || (!*value && !flag.variable)))
        return error_new(ERROR_INVALID, "--%s needs a value: --%s=%s", flag.name, flag.name,
                         flag.values);
    LIST_PUSH(job->arena, given, flag.name);
    if (flag.variable)
        return yoke_options_set(job->options, flag.name,
                                flag.values ? with_earlier_rules(job, flag.name, value) : "on");
    *(const char **)((char *)job + flag.field) = value ? value : "";
    return NULL;
}

static Error *check_usage(const Job *job, Names given) {
    const Verb *verb = job->verb;
    if (!verb)
        return error_new(ERROR_INVALID, "no command was given");
    for (int i = 0; i < given.count; i++)
        if (!takes_flag(verb, given.items[i]))
            return error_new(ERROR_INVALID, "'%s' does not take --%s", verb->name, given.items[i]);
    if (job->json && job->dot)
        return error_new(ERROR_INVALID, "choose one of --json and --dot");
    if (job->words.count < verb->min_words || job->words.count > verb->max_words)
        return error_new(ERROR_INVALID, "usage: yoke %s %s", verb->name, verb->operands);
    return NULL;
}

Error *read_arguments(Job *job, int argc, char **argv) {
    Names given = {0};
    bool flags_ended = false;
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (!flags_ended && strcmp(*word, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && (*word)[0] == '-' && (*word)[1])
            TRY(read_flag(job, &word, &given));
        else if (!job->verb && strcmp(*word, "help") == 0)
            job->help = "";
        else if (!job->verb)
            TRY(find_verb(*word, &job->verb));
        else
            LIST_PUSH(job->arena, &job->words, *word);
    }
    return job->help || job->version ? NULL : check_usage(job, given);
}

// Help

// Fills the rest of a line that already has `used` characters, and more lines if need be.
static void print_description(int used, const char *text) {
    enum { INDENT = 28, WIDTH = 80 };
    while (*text) {
        size_t length = strlen(text);
        if (length > WIDTH - INDENT)
            length = (size_t)((const char *)memrchr(text, ' ', WIDTH - INDENT + 1) - text);
        printf("%*s%.*s\n", INDENT - used, "", (int)length, text);
        text += length + (text[length] == ' ');
        used = 0;
    }
}

void print_help(const Verb *verb) {
    if (verb) {
        printf("Usage: yoke %s [FLAG...] %s\n", verb->name, verb->operands);
    } else {
        puts("yoke compiles StableHLO, and runs it on the CPU and on OpenCL devices.\n\n"
             "Usage: yoke COMMAND [FLAG...]\n\nCommands:");
        for (const Verb *each = VERBS; each->name; each++)
            print_description(printf("  %s %s", each->name, each->operands), each->help);
    }
    puts("\nFlags:");
    Flag flag;
    for (int i = 0; flag_at(i, &flag); i++)
        if (!verb || takes_flag(verb, flag.name))
            print_description(printf("  --%s%s%s", flag.name, flag.values ? "=" : "",
                                     flag.values ? flag.values : ""),
                              flag.help);
    puts("\nA PROGRAM is StableHLO text or bytecode, or a file from jax.export. An INPUT is\n"
         "a .npy, .npz or .safetensors file, or a literal such as 2x2xf32=1,2,3,4, and may\n"
         "follow NAME=. Arrays go to the inputs that have their names, or else in order.\n"
         "A file may be - for standard input. The flags from --device on have environment\n"
         "variables, such as YOKE_DEVICE. The exit status is 1 for a failure and 2 for\n"
         "wrong usage.");
}
