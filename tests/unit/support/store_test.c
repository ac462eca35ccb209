#include "support/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/folders.h"
#include "tests/unit/harness.h"

#define VALUE_FILES "values/[0-9a-f]*"

enum { BLOCK = 4096, ROOMY = 1 << 20 };

// These two stand in for the C library's, to play a disk that fills up and another user.
static bool is_disk_full;
static uid_t user_offset;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t write(int file, const void *bytes, size_t count) {
    errno = ENOSPC;
    return is_disk_full && lseek(file, 0, SEEK_CUR) > 0 ? -1
                                                        : syscall(SYS_write, file, bytes, count);
}

uid_t geteuid(void) {
    return (uid_t)syscall(SYS_geteuid) + user_offset;
}

static Text text_of(const char *string) {
    return (Text){(char *)string, strlen(string)};
}

static bool put(const Store *store, const char *key, const char *value) {
    Text key_text = text_of(key), value_text = text_of(value);
    return store_put(store, &key_text, &value_text);
}

static const char *get(const Store *store, const char *key) {
    Text key_text = text_of(key), value = {0};
    const char *found = store_get(store, &key_text, &value)
                            ? arena_string(test_arena(), value.chars, value.length)
                            : "absent";
    text_free(&value);
    return found;
}

static const char *numbered(int number) {
    return arena_printf(test_arena(), "%d", number);
}

static const char *filled(char c, size_t count) {
    return memset(arena_allocate(test_arena(), count + 1), c, count);
}

static Store *open_in(const char *folder, int64_t max_bytes) {
    Store *store = store_open(folder, "values", max_bytes);
    CU_ASSERT_PTR_NOT_NULL_FATAL(store);
    return store;
}

static void makes_private_folders_and_keeps_values(void) {
    const char *folder = folder_new(), *deep = path_in(folder, "a/b");
    Store *writer = open_in(deep, ROOMY), *reader = open_in(deep, ROOMY);
    CU_ASSERT(put(writer, "key", "old") && put(writer, "key", "new"));
    CU_ASSERT_STRING_EQUAL(get(reader, "key"), "new");
    CU_ASSERT_STRING_EQUAL(get(reader, "other"), "absent");
    struct stat status;
    CU_ASSERT(stat(deep, &status) == 0 && (status.st_mode & 0777) == 0700);
    CU_ASSERT(stat(path_in(deep, "values"), &status) == 0 && (status.st_mode & 0777) == 0700);
    store_close(writer);
    store_close(reader);
    folder_remove(folder);
}

static void sees_any_changed_byte_or_length(void) {
    const char *folder = folder_new();
    Store *store = open_in(folder, ROOMY);
    CU_ASSERT_FATAL(put(store, "key", "value"));
    int file = open(folder_list(folder, VALUE_FILES).items[0], O_RDWR);
    char bytes[100] = {0};
    ssize_t size = read(file, bytes, sizeof bytes);
    for (ssize_t i = 0; i < size; i++) {
        CU_ASSERT(pwrite(file, &(char){(char)(bytes[i] ^ 4)}, 1, i) == 1);
        CU_ASSERT_STRING_EQUAL(get(store, "key"), "absent");
        CU_ASSERT(ftruncate(file, i) == 0);
        CU_ASSERT_STRING_EQUAL(get(store, "key"), "absent");
        CU_ASSERT(pwrite(file, bytes, (size_t)size, 0) == size);
        CU_ASSERT_STRING_EQUAL(get(store, "key"), "value");
    }
    CU_ASSERT(ftruncate(file, size + 1) == 0);
    CU_ASSERT_STRING_EQUAL(get(store, "key"), "absent");
    close(file);
    store_close(store);
    folder_remove(folder);
}

static void is_not_misled_by_a_shared_name(void) {
    const char *folder = folder_new();
    Store *store = open_in(folder, ROOMY);
    CU_ASSERT_FATAL(put(store, "one", "1") && put(store, "two", "2"));
    PathList files = folder_list(folder, VALUE_FILES);
    CU_ASSERT(rename(files.items[0], files.items[1]) == 0);
    CU_ASSERT_STRING_EQUAL(get(store, "one"), "absent");
    CU_ASSERT_STRING_EQUAL(get(store, "two"), "absent");
    store_close(store);
    folder_remove(folder);
}

static void ignores_what_others_control_unless_it_is_trusted(void) {
    const char *folder = folder_new(), *inner = path_in(folder, "values");
    Store *store = open_in(folder, ROOMY);
    CU_ASSERT_FATAL(put(store, "key", "value"));
    user_offset = 1;
    CU_ASSERT_PTR_NULL(store_open(folder, "values", ROOMY));
    CU_ASSERT_STRING_EQUAL(get(store, "key"), "absent");
    user_offset = 0;
    CU_ASSERT(chmod(inner, 0770) == 0 && !store_open(folder, "values", ROOMY));
    CU_ASSERT(chmod(inner, 0700) == 0 && chmod(folder, 0707) == 0 &&
              !store_open(folder, "values", ROOMY));
    CU_ASSERT(chmod(folder_list(folder, VALUE_FILES).items[0], 0666) == 0);
    CU_ASSERT_STRING_EQUAL(get(store, "key"), "absent");
    store_close(store);

    user_offset = 1;
    store = store_open_trusted(folder, "values");
    CU_ASSERT_STRING_EQUAL(get(store, "key"), "value");
    CU_ASSERT(!put(store, "other", "value") && !store_open_trusted(folder, "missing"));
    CU_ASSERT_EQUAL(folder_list(folder, "*").count, 1);
    user_offset = 0;
    store_close(store);
    folder_remove(folder);
}

static void drops_what_it_cannot_write(void) {
    const char *folder = folder_new();
    Store *store = open_in(folder, ROOMY);
    CU_ASSERT(put(store, "key", "old"));
    is_disk_full = true;
    CU_ASSERT(!put(store, "key", "new"));
    is_disk_full = false;

    struct rlimit before;
    CU_ASSERT(getrlimit(RLIMIT_FSIZE, &before) == 0 &&
              setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max}) == 0);
    bool wrote = put(store, "key", "new");
    CU_ASSERT(setrlimit(RLIMIT_FSIZE, &before) == 0 && !wrote);
    CU_ASSERT(!put(store, "key", filled('x', ROOMY)));

    CU_ASSERT_STRING_EQUAL(get(store, "key"), "old");
    CU_ASSERT_EQUAL(folder_list(folder, VALUE_FILES).count, 1);
    CU_ASSERT_PTR_NULL(store_open(path_in(folder, "values/tally/below"), "values", ROOMY));
    folder_remove(folder);
    CU_ASSERT(!put(store, "key", "new"));
    store_close(store);
}

// File times are too coarse to order what a test does.
static void let_a_minute_pass(const char *folder) {
    PathList files = folder_list(folder, "values/*");
    for (int i = 0; i < files.count; i++) {
        struct stat status;
        CU_ASSERT_FATAL(stat(files.items[i], &status) == 0);
        status.st_mtim.tv_sec -= 60;
        CU_ASSERT(utimensat(AT_FDCWD, files.items[i],
                            (struct timespec[]){status.st_atim, status.st_mtim}, 0) == 0);
    }
}

static void evicts_the_least_recently_used(void) {
    enum { ROOM = 16, COUNT = 50 };
    const char *folder = folder_new(), *foreign = path_in(folder, "values/notes");
    Store *store = open_in(folder, (int64_t)ROOM * BLOCK);
    close(creat(foreign, 0600));
    for (int i = 0; i < COUNT; i++) {
        CU_ASSERT(put(store, numbered(i), "value"));
        CU_ASSERT_STRING_EQUAL(get(store, "0"), "value");
        CU_ASSERT(folder_list(folder, VALUE_FILES).count <= ROOM);
        let_a_minute_pass(folder);
        if (i == COUNT / 2)
            CU_ASSERT(unlink(path_in(folder, "values/tally")) == 0);
    }
    for (int i = 1; i <= ROOM / 2; i++) {
        CU_ASSERT_STRING_EQUAL(get(store, numbered(i)), "absent");
        CU_ASSERT_STRING_EQUAL(get(store, numbered(COUNT - i)), "value");
    }
    CU_ASSERT(access(foreign, F_OK) == 0);
    store_close(store);
    folder_remove(folder);
}

// With room for all, a key that has been written is always there, as one writer left it.
static void is_shared_by_processes(void) {
    enum { PROCESSES = 4, SIZE = 5 * BLOCK };
    const char *folder = folder_new();
    Store *store = open_in(folder, ROOMY);
    for (int p = 0; p < PROCESSES; p++) {
        if (fork() != 0)
            continue;
        const char *mine = filled((char)('a' + p), SIZE);
        bool is_sound = true;
        for (int i = 0; i < 100; i++) {
            is_sound &= put(store, numbered(i % 3), mine);
            const char *seen = get(store, numbered(i % 3));
            is_sound &= strcmp(seen, filled(*seen, SIZE)) == 0;
        }
        _exit(!is_sound);
    }
    for (int p = 0, status; p < PROCESSES; p++)
        CU_ASSERT(wait(&status) > 0 && status == 0);
    CU_ASSERT_EQUAL(folder_list(folder, VALUE_FILES).count, 3);
    store_close(store);
    folder_remove(folder);
}

TEST_MAIN(TEST(makes_private_folders_and_keeps_values), TEST(sees_any_changed_byte_or_length),
          TEST(is_not_misled_by_a_shared_name),
          TEST(ignores_what_others_control_unless_it_is_trusted), TEST(drops_what_it_cannot_write),
          TEST(evicts_the_least_recently_used), TEST(is_shared_by_processes))
