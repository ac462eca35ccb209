#include "support/library.h"

#include <dlfcn.h>
#include <string.h>

#include "support/text.h"

static const char INSIDE_YOKE;

// A path that is not absolute may have lost its meaning since yoke was loaded.
void *open_beside_yoke(const char *name) {
    Dl_info own;
    if (!dladdr(&INSIDE_YOKE, &own) || own.dli_fname[0] != '/')
        return NULL;
    Text path = {0};
    text_printf(&path, "%.*s/%s", (int)(strrchr(own.dli_fname, '/') - own.dli_fname), own.dli_fname,
                name);
    void *handle = dlopen(path.chars, RTLD_NOW | RTLD_LOCAL);
    text_free(&path);
    return handle;
}
