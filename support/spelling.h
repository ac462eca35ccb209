// Guesses what a mistyped word was meant to be.
#ifndef YOKE_SUPPORT_SPELLING_H
#define YOKE_SUPPORT_SPELLING_H

#include "support/error.h"

// Adds " (did you mean 'WORD'?)" to the error, if what was typed looks like a slip for one of the
// words. They are listed as in a message: "a, b or c", "a b c", or NULL for none.
MUST_USE Error *error_suggest(Error *error, const char *typed, size_t length, const char *words);

#endif
