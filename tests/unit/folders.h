// Folders for tests to write in.
#ifndef YOKE_TESTS_UNIT_FOLDERS_H
#define YOKE_TESTS_UNIT_FOLDERS_H

#include "support/arena.h"

typedef LIST(const char *) PathList;

// A new private folder, which the test ends by removing.
const char *folder_new(void);
void folder_remove(const char *folder);

const char *path_in(const char *folder, const char *name);
// What a pattern such as "*/*" matches in the folder.
PathList folder_list(const char *folder, const char *pattern);

#endif
