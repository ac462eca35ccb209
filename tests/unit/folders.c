#include "tests/unit/folders.h"

#include <ftw.h>
#include <glob.h>
#include <stdlib.h>

#include "tests/unit/harness.h"

const char *folder_new(void) {
    const char *temporary = getenv("TMPDIR");
    const char *folder =
        mkdtemp(arena_printf(test_arena(), "%s/yoke-XXXXXX", temporary ? temporary : P_tmpdir));
    CU_ASSERT_PTR_NOT_NULL_FATAL(folder);
    return folder;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void folder_remove(const char *folder) {
    CU_ASSERT(nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

const char *path_in(const char *folder, const char *name) {
    return arena_printf(test_arena(), "%s/%s", folder, name);
}

PathList folder_list(const char *folder, const char *pattern) {
    PathList paths = {0};
    glob_t found;
    if (glob(path_in(folder, pattern), 0, NULL, &found) != 0)
        return paths;
    for (size_t i = 0; i < found.gl_pathc; i++)
        LIST_PUSH(test_arena(), &paths, arena_printf(test_arena(), "%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}
