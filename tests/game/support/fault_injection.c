// An LD_PRELOAD library that makes one of the process's file operations fail.
//
// It numbers from 0 each operation that changes a file or a directory. FAULT_INDEX selects one, and
// FAULT_KIND says what happens there:
//   kill      the process is killed before the operation
//   full      the operation fails with ENOSPC
//   stays     it and every later operation fail with ENOSPC
// Two more kinds ignore the index, and imitate network file systems:
//   no-locks  every flock fails with ENOLCK
//   no-sync   every fsync fails with EOPNOTSUPP
// It prints "fault injected" to standard error the first time that it acts.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL_REAL(name, ...) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

static bool is_kind(const char *kind) { return strcmp(getenv("FAULT_KIND"), kind) == 0; }

static bool fail_with(int error) {
    static atomic_flag has_reported = ATOMIC_FLAG_INIT;
    static const char report[] = "fault injected\n";
    if (!atomic_flag_test_and_set(&has_reported)) syscall(SYS_write, STDERR_FILENO, report, sizeof report - 1);
    errno = error;
    return true;
}

// Increments the operation count, and returns whether this operation must fail, with errno set. If
// FAULT_KIND is "kill", it kills the process at FAULT_INDEX instead.
static bool should_fail(void) {
    static atomic_long operation_count;
    long index = operation_count++;
    long fault_index = atol(getenv("FAULT_INDEX"));
    if (is_kind("kill") && index == fault_index) return fail_with(0) && kill(getpid(), SIGKILL) == 0 && pause();
    bool is_full = (is_kind("full") && index == fault_index) || (is_kind("stays") && index >= fault_index);
    return is_full && fail_with(ENOSPC);
}

int open64(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return (flags & O_CREAT) && should_fail() ? -1 : CALL_REAL(open64, path, flags, mode);
}

ssize_t write(int descriptor, const void *bytes, size_t count) {
    struct stat status;
    bool is_file = descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    return is_file && should_fail() ? -1 : CALL_REAL(write, descriptor, bytes, count);
}

int fsync(int descriptor) {
    return (is_kind("no-sync") && fail_with(EOPNOTSUPP)) || should_fail() ? -1 : CALL_REAL(fsync, descriptor);
}

int flock(int descriptor, int operation) {
    return is_kind("no-locks") && fail_with(ENOLCK) ? -1 : CALL_REAL(flock, descriptor, operation);
}

int rename(const char *from, const char *to) { return should_fail() ? -1 : CALL_REAL(rename, from, to); }

int unlink(const char *path) { return should_fail() ? -1 : CALL_REAL(unlink, path); }

// A call for an existing `path` modifies nothing, so it does not increment the operation count.
int mkdir(const char *path, mode_t mode) {
    return access(path, F_OK) != 0 && should_fail() ? -1 : CALL_REAL(mkdir, path, mode);
}
