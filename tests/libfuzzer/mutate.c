// A program's text says each type many times, so a change to one place seldom leaves it valid.
// Half of the mutations therefore change a number or an element type wherever it stands.
#include "tests/libfuzzer/mutate.h"

#include <ctype.h>
#include <string.h>

#include "ir/element.h"
#include "support/random.h"
#include "support/text.h"

static const char *const NUMBERS[] = {
    "0",
    "1",
    "2",
    "3",
    "4",
    "5",
    "7",
    "8",
    "17",
    "33",
    "64",
    "257",
    "1000",
    "65537",
    "?",
    "-1",
    "1x1",
    "2x0",
    "2147483647",
    "2147483648",
    "4294967297",
    "140737488355328",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775807",
};

// Whether the character is part of a word. The `x` of a shape parts words.
static bool is_inside(const uint8_t *text, size_t size, size_t at) {
    return at < size && text[at] != 'x' &&
           (isalnum(text[at]) || text[at] == '%' || text[at] == '.');
}

static size_t word_length(const uint8_t *text, size_t size, size_t at) {
    size_t length = 0;
    while (is_inside(text, size, at + length))
        length++;
    return is_inside(text, size, at - 1) ? 0 : length;
}

// NULL for a word that is neither a number nor an element type.
static const char *replacement_for(Random *random, const uint8_t *word, size_t length) {
    if (element_named((const char *)word, length, &(Element){0}))
        return element_name((Element)random_below(random, ELEMENT_COUNT));
    return length && isdigit(*word) ? NUMBERS[random_below(random, COUNT_OF(NUMBERS))] : NULL;
}

// Replaces the word that stands at `old`, from `first` on. Returns the new size, or 0 if it does
// not fit.
static size_t replace(uint8_t *text, size_t size, size_t max_size, size_t first, size_t old,
                      const char *new) {
    size_t length = word_length(text, size, old);
    Text out = {0};
    for (size_t at = 0; at < size; at++) {
        if (at >= first && word_length(text, size, at) == length &&
            memcmp(text + at, text + old, length) == 0) {
            text_append(&out, new);
            at += length - 1;
        } else {
            text_append_bytes(&out, text + at, 1);
        }
    }
    size = out.length <= max_size ? out.length : 0;
    if (size)
        memcpy(text, out.chars, size);
    text_free(&out);
    return size;
}

size_t mutate_text(uint8_t *text, size_t size, size_t max_size, unsigned seed) {
    enum { TRIES = 200 };
    Random random = {seed};
    for (int i = random_below(&random, 2) ? TRIES : 0; size && i > 0; i--) {
        size_t at = (size_t)random_below(&random, (int64_t)size);
        const char *new = replacement_for(&random, text + at, word_length(text, size, at));
        if (new)
            return replace(text, size, max_size, random_below(&random, 4) ? 0 : at, at, new);
    }
    return 0;
}
