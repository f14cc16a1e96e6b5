// For LD_PRELOAD in a server: while its data directory has a file named disk_full, no relation or
// temporary file can grow. The WAL can, as if it were on another disk.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static int lacks_room(int file, off_t end) {
  char link[64];
  char path[4096] = "";
  struct stat status;
  if (access("disk_full", F_OK) != 0 || fstat(file, &status) != 0 || end <= status.st_size)
    return 0;
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0 || strstr(path, "/base/") == NULL) return 0;
  errno = ENOSPC;
  return 1;
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return lacks_room(file, offset + size) ? -1 : NEXT(pwrite)(file, bytes, size, offset);
}

ssize_t pwritev(int file, const struct iovec* parts, int count, off_t offset) {
  off_t end = offset;
  for (int i = 0; i < count; ++i) end += parts[i].iov_len;
  return lacks_room(file, end) ? -1 : NEXT(pwritev)(file, parts, count, offset);
}

int posix_fallocate(int file, off_t offset, off_t size) {
  return lacks_room(file, offset + size) ? ENOSPC : NEXT(posix_fallocate)(file, offset, size);
}
