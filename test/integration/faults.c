/* Preloaded into a server, this makes one system call on a file beneath a folder go wrong.
 *
 * The file that FAULT_PLAN names holds the call, the fault and the folder, such as
 * "fsync kill /tmp/out". The call "folder" is an fsync of the folder itself. The plan is removed
 * when it is carried out.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fails(const char* call, int descriptor) {
  char link[64], path[PATH_MAX] = "", planned[32], fault[32], folder[1024];
  FILE* plan = fopen(getenv("FAULT_PLAN"), "r");
  if (plan == NULL) return 0;
  const int words = fscanf(plan, "%31s %31s %1023s", planned, fault, folder);
  fclose(plan);
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (words != 3 || readlink(link, path, sizeof path - 1) < 0) return 0;
  if (strcmp(call, "fsync") == 0 && strcmp(path, folder) == 0) call = "folder";
  if (strcmp(call, planned) != 0 || strncmp(path, folder, strlen(folder)) != 0) return 0;

  unlink(getenv("FAULT_PLAN"));
  if (strcmp(fault, "full") != 0) return raise(strcmp(fault, "kill") == 0 ? SIGKILL : SIGINT);
  errno = ENOSPC;
  return 1;
}

#define INTERCEPT(type, name, descriptor, parameters, arguments)   \
  type name parameters {                                           \
    if (fails(#name, descriptor)) return -1;                       \
    return ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
  }

INTERCEPT(ssize_t, pwrite, file, (int file, const void* data, size_t size, off_t at),
          (file, data, size, at))
INTERCEPT(ssize_t, copy_file_range, to,
          (int from, off64_t* at, int to, off64_t* end, size_t size, unsigned flags),
          (from, at, to, end, size, flags))
INTERCEPT(int, ftruncate, file, (int file, off_t size), (file, size))
INTERCEPT(int, fchmod, file, (int file, mode_t mode), (file, mode))
INTERCEPT(int, fsync, file, (int file), (file))
INTERCEPT(int, renameat2, to, (int from, const char* old, int to, const char* name, unsigned flags),
          (from, old, to, name, flags))
