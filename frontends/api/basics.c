// The version, errors and texts, as the public API shows them.
#include <stdlib.h>

#include "support/error.h"
#include "yoke.h"

const char *yoke_version(void) {
    return YOKE_VERSION;
}

yoke_status yoke_error_status(const yoke_error *error) {
    static const yoke_status STATUSES[] = {
        [ERROR_INVALID] = YOKE_INVALID,
        [ERROR_UNSUPPORTED] = YOKE_UNSUPPORTED,
        [ERROR_IO] = YOKE_IO,
        [ERROR_MEMORY] = YOKE_OUT_OF_MEMORY,
        [ERROR_DEVICE] = YOKE_DEVICE,
        [ERROR_INTERNAL] = YOKE_INTERNAL,
        [ERROR_CANCELLED] = YOKE_CANCELLED,
    };
    return error ? STATUSES[error->kind] : YOKE_OK;
}

const char *yoke_error_message(const yoke_error *error) {
    return error ? error->message : "";
}

void yoke_error_free(yoke_error *error) {
    error_free(error);
}

void yoke_text_free(char *text) {
    free(text);
}
