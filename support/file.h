// Reading a file whole, and writing one so that it appears complete or not at all.
#ifndef YOKE_SUPPORT_FILE_H
#define YOKE_SUPPORT_FILE_H

#include "support/error.h"
#include "support/text.h"

typedef struct {
    const char *bytes; // not NUL-terminated
    size_t size;
    bool is_mapped;
} FileContents;

// Maps a regular file, and reads anything else to its end. Errors start with the path or `name`.
MUST_USE Error *file_read(const char *path, FileContents *contents);
MUST_USE Error *file_read_descriptor(int descriptor, const char *name, FileContents *contents);
void file_release(FileContents *contents);
// For a part of a mapped file: frees its pages, and those it shares, until they are next read.
void file_drop_pages(const void *bytes, size_t count);

// Makes the folder and those above it, for the user alone, as far as it can.
void make_private_folders(const char *path);

// Bytes go to a temporary file, which takes the place of `path` only when it is committed. A device
// or a pipe is written directly.
typedef struct Draft Draft;

MUST_USE Error *draft_new(const char *path, Draft **draft);
// For the user alone, in an open folder.
MUST_USE Error *draft_new_private(int folder, const char *name, Draft **draft);
MUST_USE Error *draft_write(Draft *draft, const void *bytes, size_t count);
MUST_USE Error *draft_commit(Draft *draft);
// Removes what was not committed. Accepts NULL.
void draft_free(Draft *draft);
// Commits it unless there was an error in writing it, and frees it.
MUST_USE Error *draft_finish(Draft *draft, Error *error);

// All of that at once.
MUST_USE Error *file_write(const char *path, const Text *text);

#endif
