#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/text.h"

static Error *system_error(const char *name) {
    return error_new(errno == ENOMEM ? ERROR_MEMORY : ERROR_IO, "%s: %s", name, strerror(errno));
}

// Reading

static Error *read_to_end(int descriptor, const char *name, FileContents *contents) {
    char *bytes = NULL;
    size_t capacity = 0;
    for (;;) {
        if (contents->size == capacity) {
            capacity = 2 * capacity + 4096;
            if (!(bytes = realloc((void *)contents->bytes, capacity)))
                return system_error(name);
            contents->bytes = bytes;
        }
        ssize_t count = read(descriptor, bytes + contents->size, capacity - contents->size);
        if (count == 0)
            return NULL;
        if (count > 0)
            contents->size += (size_t)count;
        else if (errno != EINTR)
            return system_error(name);
    }
}

Error *file_read_descriptor(int descriptor, const char *name, FileContents *contents) {
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        lseek(descriptor, 0, SEEK_CUR) == 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        *contents = (FileContents){bytes, (size_t)status.st_size, true};
        if (bytes != MAP_FAILED)
            return NULL;
    }
    *contents = (FileContents){0};
    Error *error = read_to_end(descriptor, name, contents);
    if (error)
        file_release(contents);
    return error;
}

Error *file_read(const char *path, FileContents *contents) {
    *contents = (FileContents){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return system_error(path);
    Error *error = file_read_descriptor(descriptor, path, contents);
    close(descriptor);
    return error;
}

void file_release(FileContents *contents) {
    if (contents->is_mapped)
        munmap((void *)contents->bytes, contents->size);
    else
        free((void *)contents->bytes);
    *contents = (FileContents){0};
}

void file_drop_pages(const void *bytes, size_t count) {
    size_t before = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    if (count)
        (void)madvise((char *)bytes - before, before + count, MADV_DONTNEED);
}

// Writing

struct Draft {
    int descriptor;
    char *path;
    Text temporary; // empty if there is none to rename or remove
};

// Not mkstemp, whose files ignore the umask.
static int create_temporary(Draft *draft, mode_t mode) {
    for (int attempt = 0;; attempt++) {
        text_printf(&draft->temporary, "%s.%d-%d.tmp", draft->path, (int)getpid(), attempt);
        int descriptor =
            open(draft->temporary.chars, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0)
            return descriptor;
        draft->temporary.length = 0;
        if (errno != EEXIST)
            return -1;
    }
}

Error *draft_new(const char *path, Draft **draft) {
    struct stat old;
    bool exists = stat(path, &old) == 0, is_special = exists && !S_ISREG(old.st_mode);
    Draft *made = must_allocate(sizeof *made);
    // Replace the file that a symbolic link names, and keep the link.
    if (is_special || !(made->path = realpath(path, NULL))) {
        Text copy = {0};
        text_append(&copy, path);
        made->path = text_take(&copy);
    }
    made->descriptor = is_special ? open(path, O_WRONLY | O_CLOEXEC)
                                  : create_temporary(made, exists ? old.st_mode & 0777 : 0666);
    Error *error = made->descriptor < 0 ? system_error(path) : NULL;
    if (error)
        draft_free(made);
    *draft = error ? NULL : made;
    return error;
}

Error *draft_write(Draft *draft, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t written = write(draft->descriptor, (const char *)bytes + done, count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return system_error(draft->path);
    }
    return NULL;
}

Error *draft_commit(Draft *draft) {
    int closed = close(draft->descriptor); // a network file system may report a full disk only now
    draft->descriptor = -1;
    if (closed != 0 || (draft->temporary.length && rename(draft->temporary.chars, draft->path)))
        return system_error(draft->path);
    draft->temporary.length = 0;
    return NULL;
}

void draft_free(Draft *draft) {
    if (!draft)
        return;
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    if (draft->temporary.length)
        unlink(draft->temporary.chars);
    text_free(&draft->temporary);
    free(draft->path);
    free(draft);
}

void make_private_folders(const char *path) {
    Text above = {0};
    for (const char *c = path; *c; c++) {
        text_append_bytes(&above, c, 1);
        if (c[1] == '/' || !c[1])
            (void)mkdir(above.chars, 0700);
    }
    text_free(&above);
}
