#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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
    int folder; // that the paths start from
    int descriptor;
    char *path;
    char nameless[32]; // how to reach a file that has no name; else empty
    Text temporary;    // empty if there is none to rename or remove
};

static char *copy_of(const char *string) {
    size_t size = strlen(string) + 1;
    return memcpy(must_allocate(size), string, size);
}

// A file without a name vanishes however the process ends. Not every file system has them.
static bool create_nameless(Draft *draft, mode_t mode) {
    char *path = copy_of(draft->path);
    int descriptor = openat(draft->folder, dirname(path), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    free(path);
    if (descriptor < 0)
        return false;
    (void)snprintf(draft->nameless, sizeof draft->nameless, "/proc/self/fd/%d", descriptor);
    if (access(draft->nameless, F_OK) == 0) {
        draft->descriptor = descriptor;
        return true;
    }
    draft->nameless[0] = '\0';
    close(descriptor);
    return false;
}

static bool link_as(const Draft *draft, const char *name) {
    return linkat(AT_FDCWD, draft->nameless, draft->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

// Names the nameless file, or else creates one. Not mkstemp, whose files ignore the umask.
static bool take_temporary_name(Draft *draft, mode_t mode) {
    for (int attempt = 0;; attempt++) {
        text_printf(&draft->temporary, "%s.%d-%d.tmp", draft->path, (int)getpid(), attempt);
        const char *name = draft->temporary.chars;
        if (!*draft->nameless)
            draft->descriptor =
                openat(draft->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (*draft->nameless ? link_as(draft, name) : draft->descriptor >= 0)
            return true;
        draft->temporary.length = 0;
        if (errno != EEXIST)
            return false;
    }
}

// Takes over the path. A mode of -1 opens the path itself.
static Error *start_draft(int folder, char *path, int mode, Draft **draft) {
    Draft *made = must_allocate(sizeof *made);
    *made = (Draft){folder, mode < 0 ? open(path, O_WRONLY | O_CLOEXEC) : -1, path};
    bool is_open = mode < 0 ? made->descriptor >= 0
                            : create_nameless(made, mode) || take_temporary_name(made, mode);
    Error *error = is_open ? NULL : system_error(path);
    if (error)
        draft_free(made);
    *draft = error ? NULL : made;
    return error;
}

Error *draft_new(const char *path, Draft **draft) {
    struct stat old;
    if (stat(path, &old) != 0)
        return start_draft(AT_FDCWD, copy_of(path), 0666, draft);
    if (!S_ISREG(old.st_mode))
        return start_draft(AT_FDCWD, copy_of(path), -1, draft);
    // Replace the file that a symbolic link names, and keep the link.
    char *real = realpath(path, NULL);
    return start_draft(AT_FDCWD, real ? real : copy_of(path), (int)(old.st_mode & 0777), draft);
}

Error *draft_new_private(int folder, const char *name, Draft **draft) {
    return start_draft(folder, copy_of(name), 0600, draft);
}

static Error *write_all(const Draft *draft, const char *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t written = write(draft->descriptor, bytes + done, count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return system_error(draft->path);
    }
    return NULL;
}

// A closed pipe and the limit on a file's size each raise a signal that would end the process.
Error *draft_write(Draft *draft, const void *bytes, size_t count) {
    sigset_t raised, before;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    Error *error = write_all(draft, bytes, count);
    if (error)
        (void)sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

// A link cannot replace a file, so then it takes a rename as well.
Error *draft_commit(Draft *draft) {
    if (*draft->nameless && !link_as(draft, draft->path) &&
        (errno != EEXIST || !take_temporary_name(draft, 0)))
        return system_error(draft->path);
    int closed = close(draft->descriptor); // a network file system may report a full disk only now
    draft->descriptor = -1;
    if (closed != 0 || (draft->temporary.length && renameat(draft->folder, draft->temporary.chars,
                                                            draft->folder, draft->path) != 0))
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
        (void)unlinkat(draft->folder, draft->temporary.chars, 0);
    text_free(&draft->temporary);
    free(draft->path);
    free(draft);
}

Error *draft_finish(Draft *draft, Error *error) {
    error = error ? error : draft_commit(draft);
    draft_free(draft);
    return error;
}

Error *file_write(const char *path, const Text *text) {
    Draft *draft;
    TRY(draft_new(path, &draft));
    return draft_finish(draft, draft_write(draft, text->chars, text->length));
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
