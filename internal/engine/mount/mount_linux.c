// The C library's functions by which DuckDB reads a file. The linker sends every call to them through here.
// A mounted file that is open is a descriptor of /dev/null, with an entry in a table.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "_cgo_export.h"

int __real_open(const char *, int, ...);
int __real_close(int);
ssize_t __real_pread(int, void *, size_t, off_t);

static const char root[] = "/ballpark:mounted/";

typedef struct {
	int64_t id, size; // the id of no file is 0
} mounted;

// Only the pages of the table that are used take memory.
enum { DESCRIPTORS = 1 << 20 };
static mounted opened[DESCRIPTORS];

static bool below_root(const char *path) { return strncmp(path, root, sizeof root - 1) == 0; }

static bool is_mounted(int fd) { return fd >= 0 && fd < DESCRIPTORS && opened[fd].id != 0; }

static mounted find(const char *path) {
	mounted file = {0, 0};
	file.id = ballparkFindMounted((char *)path + sizeof root - 1, &file.size);
	return file;
}

static int fail(int error) {
	errno = error;
	return -1;
}

// A mounted file never changes, so its time is long ago, and DuckDB may keep its footer.
static int describe(mounted file, struct stat *status) {
	if (file.id == 0) {
		return fail(ENOENT);
	}
	*status = (struct stat){.st_mode = S_IFREG | S_IRUSR, .st_nlink = 1, .st_ino = file.id, .st_size = file.size};
	status->st_mtime = 1;
	return 0;
}

int __wrap_open(const char *path, int flags, ...) {
	if (!below_root(path)) {
		va_list rest;
		va_start(rest, flags);
		int mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
		va_end(rest);
		return __real_open(path, flags, mode);
	}
	mounted file = find(path);
	if (file.id == 0 || (flags & O_ACCMODE) != O_RDONLY) {
		return fail(file.id == 0 ? ENOENT : EROFS);
	}
	int fd = __real_open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (fd >= DESCRIPTORS) {
		__real_close(fd);
		return fail(EMFILE);
	}
	if (fd >= 0) {
		opened[fd] = file;
	}
	return fd;
}

int __wrap_close(int fd) {
	if (is_mounted(fd)) {
		opened[fd].id = 0;
	}
	return __real_close(fd);
}

ssize_t __wrap_pread(int fd, void *buffer, size_t length, off_t offset) {
	if (!is_mounted(fd)) {
		return __real_pread(fd, buffer, length, offset);
	}
	mounted file = opened[fd];
	if (offset < 0) {
		return fail(EINVAL);
	}
	if (offset >= file.size || length == 0) {
		return 0;
	}
	if (length > (size_t)(file.size - offset)) {
		length = file.size - offset;
	}
	return ballparkReadMounted(file.id, buffer, length, offset) ? (ssize_t)length : fail(EIO);
}

// DuckDB is built on a C library in which stat and its kin have these names.

int __real___xstat(int, const char *, struct stat *);
int __wrap___xstat(int version, const char *path, struct stat *status) {
	return below_root(path) ? describe(find(path), status) : __real___xstat(version, path, status);
}

int __real___lxstat(int, const char *, struct stat *);
int __wrap___lxstat(int version, const char *path, struct stat *status) {
	return below_root(path) ? describe(find(path), status) : __real___lxstat(version, path, status);
}

int __real___fxstat(int, int, struct stat *);
int __wrap___fxstat(int version, int fd, struct stat *status) {
	return is_mounted(fd) ? describe(opened[fd], status) : __real___fxstat(version, fd, status);
}
