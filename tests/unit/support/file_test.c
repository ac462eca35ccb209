// Every file that yoke writes is a draft first, so what holds here holds for them all.
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/folders.h"
#include "tests/unit/harness.h"

static const Text OLD = {"old", 3}, NEW = {"something new", 13};

// It stands in for the C library's, to play a file system that has no nameless files.
static bool needs_names;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int openat(int folder, const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = is_nameless || flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    errno = EOPNOTSUPP;
    return is_nameless && needs_names ? -1 : (int)syscall(SYS_openat, folder, path, flags, mode);
}

static void check_holds_only(const char *folder, const Text *text) {
    PathList files = folder_list(folder, "*");
    CU_ASSERT_FATAL(files.count == 1 && strcmp(files.items[0], path_in(folder, "out")) == 0);
    FileContents file;
    ASSERT_OK(file_read(files.items[0], &file));
    CU_ASSERT(file.size == text->length && memcmp(file.bytes, text->chars, file.size) == 0);
    file_release(&file);
}

static void a_file_is_replaced_whole_or_not_at_all(void) {
    for (int i = 0; i < 2; i++) {
        needs_names = i == 0;
        const char *folder = folder_new(), *path = path_in(folder, "out");
        ASSERT_OK(file_write(path, &OLD));
        CU_ASSERT(chmod(path, 0600) == 0);
        struct rlimit before;
        CU_ASSERT(getrlimit(RLIMIT_FSIZE, &before) == 0 &&
                  setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, before.rlim_max}) == 0);
        Error *error = file_write(path, &NEW);
        CU_ASSERT(setrlimit(RLIMIT_FSIZE, &before) == 0);
        ASSERT_ERROR(error, "out: File too large");
        check_holds_only(folder, &OLD);
        ASSERT_OK(file_write(path, &NEW));
        check_holds_only(folder, &NEW);
        struct stat status;
        CU_ASSERT(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
        folder_remove(folder);
    }
}

static void an_interrupted_writer_leaves_nothing(void) {
    const char *folder = folder_new();
    ASSERT_OK(file_write(path_in(folder, "out"), &OLD));
    if (fork() == 0) {
        Draft *over_old, *fresh;
        (void)signal(SIGINT, SIG_DFL);
        if (!draft_new(path_in(folder, "out"), &over_old) && !draft_write(over_old, "n", 1) &&
            !draft_new(path_in(folder, "other"), &fresh) && !draft_write(fresh, "n", 1))
            (void)raise(SIGINT);
        _exit(1);
    }
    int status;
    CU_ASSERT(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    check_holds_only(folder, &OLD);
    folder_remove(folder);
}

static void a_closed_pipe_and_a_full_device_are_errors(void) {
    int ends[2];
    CU_ASSERT_FATAL(pipe(ends) == 0 && signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    Draft *draft;
    ASSERT_OK(draft_new(arena_printf(test_arena(), "/proc/self/fd/%d", ends[1]), &draft));
    close(ends[0]);
    close(ends[1]);
    ASSERT_ERROR(draft_finish(draft, draft_write(draft, "n", 1)), "Broken pipe");
    ASSERT_ERROR(file_write("/dev/full", &NEW), "No space left");
}

TEST_MAIN(TEST(a_file_is_replaced_whole_or_not_at_all), TEST(an_interrupted_writer_leaves_nothing),
          TEST(a_closed_pipe_and_a_full_device_are_errors))
