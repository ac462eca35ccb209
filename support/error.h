// Errors are values: a fallible function returns NULL, or an Error that its caller must pass on or
// free. Messages are lower case, without a final stop.
#ifndef YOKE_SUPPORT_ERROR_H
#define YOKE_SUPPORT_ERROR_H

#include "support/base.h"

typedef enum {
    ERROR_INVALID = 1, // the program, an input or an option is wrong
    ERROR_UNSUPPORTED, // valid, but outside what yoke or the chosen devices do
    ERROR_IO,
    ERROR_MEMORY,
    ERROR_DEVICE,   // a driver is missing or has failed
    ERROR_INTERNAL, // our own fault
} ErrorKind;

// A place in a source file. Line 0 means unknown.
typedef struct {
    const char *file;
    int line, column;
} Location;

typedef struct yoke_error {
    ErrorKind kind;
    bool located; // the message starts with file:line:column
    char *message;
} Error;

#define TRY(call)                   \
    do {                            \
        Error *try_error_ = (call); \
        if (try_error_)             \
            return try_error_;      \
    } while (0)

MUST_USE Error *error_new(ErrorKind kind, const char *format, ...) PRINTF_LIKE(2, 3);

// These two pass NULL through, and leave a message that already has a location as it is.
// They give "CONTEXT: message" and "file:line:column: message".
MUST_USE Error *error_context(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
MUST_USE Error *error_at(Error *error, Location location);

void error_free(Error *error);

#endif
