#include "backends/cpu/lapack/signature.h"

#include <string.h>

// LAPACK works out the sizes of its workspaces in 32 bits: a side times a block, or k squared.
enum { LONGEST_SIDE = INT32_MAX / 128, LARGEST_SQUARE_WORK = 16000 };

typedef struct {
    Arena *arena;
    const CustomCall *call;
    Element element;
    Type batch;
    int64_t sizes[128]; // by letter; negative until it is seen
} Matcher;

static Element element_for(const Matcher *m, char letter) {
    Element part = element_part(m->element);
    Element complex = part == ELEMENT_F64 ? ELEMENT_C128 : ELEMENT_C64;
    return letter == 'T'   ? m->element
           : letter == 'R' ? part
           : letter == 'C' ? complex
                           : ELEMENT_I32;
}

// A column-major matrix has its last size first.
static bool match_word(Matcher *m, const char *word, Type type, Port *port) {
    int rank = (int)strcspn(word, " ") - 1;
    *port = (Port){element_bytes(type.element), NO_SOURCE, word[0] == '!'};
    if (word[0] == '=')
        port->source = word[1] - '0';
    for (int d = 0; d < type.rank; d++) {
        if (d >= m->batch.rank)
            port->bytes *= type.dims[d];
        else if (type.dims[d] != m->batch.dims[d])
            return false;
    }
    if (port->source != NO_SOURCE)
        return type_equal(type, m->call->operands[port->source]);
    if (type.element != element_for(m, word[0]) || type.rank != m->batch.rank + rank)
        return false;
    for (int i = 1; i <= rank; i++) {
        int64_t *size = &m->sizes[(unsigned char)word[i]];
        if (*size >= 0 && *size != type.dims[type.rank - i])
            return false;
        *size = type.dims[type.rank - i];
    }
    return true;
}

static Error *match_words(Matcher *m, const char *role, const char *words, const Type *types,
                          int count, Port *ports) {
    int wanted = 1;
    for (const char *at = words; *at; at++)
        wanted += *at == ' ';
    if (count != wanted)
        return error_new(ERROR_INVALID, "the number of %ss must be %d, but is %d", role, wanted,
                         count);
    for (int i = 0; i < count; words += strcspn(words, " ") + 1, i++)
        if (!match_word(m, words, types[i], &ports[i]))
            return error_new(ERROR_INVALID, "%s %d cannot be, in memory, a %s", role, i,
                             type_string(m->arena, types[i]));
    return NULL;
}

static Error *read_settings(const LapackRoutine *routine, const char *config, Problem *p) {
    for (int i = 0; i < MAX_SETTINGS && routine->settings[i].name; i++) {
        const char *name = routine->settings[i].name, *letters = routine->settings[i].letters;
        int64_t value = 0;
        if (!config_integer(config, name, &value) || value < 0 || value > INT32_MAX)
            return error_new(ERROR_INVALID, "the backend_config needs a number for '%s'", name);
        if (letters && (value == 0 || value > 'Z' || !strchr(letters, (int)value)))
            return error_new(ERROR_INVALID, "'%s' must be the code of one of the letters %s", name,
                             letters);
        p->numbers[i] = (int)value;
        p->letters[i] = (char)value;
    }
    return NULL;
}

static Error *take_sizes(const Matcher *m, const LapackRoutine *routine, Problem *p) {
    static const char LETTERS[] = "mnkpqr";
    int *const sizes[] = {&p->m, &p->n, &p->k, &p->p, &p->q, &p->r};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        int64_t size = m->sizes[(unsigned char)LETTERS[i]];
        if (size > LONGEST_SIDE)
            return error_new(ERROR_UNSUPPORTED, "a side above %d is too long for LAPACK",
                             LONGEST_SIDE);
        *sizes[i] = (int)max_i64(size, 0);
    }
    if (routine->flags & HAS_SQUARE_WORK &&
        (p->k > LARGEST_SQUARE_WORK || (int64_t)p->m * p->n > INT32_MAX / 8))
        return error_new(ERROR_UNSUPPORTED, "a %dx%d matrix is too large for LAPACK", p->m, p->n);
    return NULL;
}

Error *match_signature(Arena *arena, const LapackRoutine *routine, const CustomCall *call,
                       Problem *problem, Batching *batching) {
    Matcher m = {arena, call, problem->element};
    memset(m.sizes, -1, sizeof m.sizes);
    if (call->operand_count) {
        m.batch = call->operands[0];
        m.batch.rank = (int)max_i64(m.batch.rank + 1 - (int)strcspn(routine->operands, " "), 0);
    }
    batching->count = type_count(m.batch);
    TRY(match_words(&m, "operand", routine->operands, call->operands, call->operand_count,
                    batching->operands));
    if (m.sizes['m'] < 0)
        m.sizes['m'] = m.sizes['n'];
    m.sizes['k'] = min_i64(m.sizes['m'], m.sizes['n']);
    m.sizes['j'] = max_i64(m.sizes['n'] - 1, 0);
    TRY(match_words(&m, "result", routine->results, call->results, call->result_count,
                    batching->results));
    TRY(take_sizes(&m, routine, problem));
    TRY(read_settings(routine, call->config, problem));
    if (routine->accepts && !routine->accepts(problem))
        return error_new(ERROR_INVALID, "its sizes and its backend_config do not go together");
    return NULL;
}
