/* Sends chosen paths, such as parts of /sys and /proc, to the fake tree. */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmu.h"

static void squeeze_slashes(char *path)
{
	char *out = path;

	for (const char *in = path; *in; in++)
		if (in[0] != '/' || in[1] != '/')
			*out++ = *in;
	*out = '\0';
}

static const char *redirect(int folder_fd, const char *path, char fake[PATH_MAX])
{
	char full[PATH_MAX], link[32];
	ssize_t length = 0;

	if (!script_is_active() || !path || !path[0])
		return path;
	if (path[0] != '/') {
		snprintf(link, sizeof(link), "/proc/self/fd/%d", folder_fd);
		if (folder_fd == AT_FDCWD || (length = readlink(link, full, PATH_MAX - 1)) < 0)
			return path;
	}
	snprintf(full + length, PATH_MAX - length, "/%s", path);
	squeeze_slashes(full);

	const char *root = script_root_for(full);

	if (root && script_has_seen_open() &&
	    snprintf(fake, PATH_MAX, "%s%s.later", root, full) < PATH_MAX &&
	    REAL(access)(fake, F_OK) == 0)
		return fake;
	return root && snprintf(fake, PATH_MAX, "%s%s", root, full) < PATH_MAX ? fake : path;
}

#define PATH_AT(folder_fd) redirect(folder_fd, path, (char[PATH_MAX]){ 0 })
#define PATH PATH_AT(AT_FDCWD)
#define MODE                                                                      \
	({                                                                        \
		va_list arguments;                                                \
		va_start(arguments, flags);                                       \
		bool given = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE; \
		mode_t mode = given ? va_arg(arguments, mode_t) : 0;              \
		va_end(arguments);                                                \
		mode;                                                             \
	})
#define WRAP(type, function, parameters, ...)       \
	type function parameters;                   \
	type function parameters                    \
	{                                           \
		return REAL(function)(__VA_ARGS__); \
	}

/* clang-format off */
/* NOLINTBEGIN(readability-redundant-declaration,readability-inconsistent-*) */
WRAP(int, open, (const char *path, int flags, ...), PATH, flags, MODE)
WRAP(int, open64, (const char *path, int flags, ...), PATH, flags, MODE)
WRAP(int, __open_2, (const char *path, int flags), PATH, flags)
WRAP(int, __open64_2, (const char *path, int flags), PATH, flags)
WRAP(int, openat, (int at, const char *path, int flags, ...), at, PATH_AT(at), flags, MODE)
WRAP(int, openat64, (int at, const char *path, int flags, ...), at, PATH_AT(at), flags, MODE)
WRAP(int, __openat_2, (int at, const char *path, int flags), at, PATH_AT(at), flags)
WRAP(int, __openat64_2, (int at, const char *path, int flags), at, PATH_AT(at), flags)
WRAP(FILE *, fopen, (const char *path, const char *mode), PATH, mode)
WRAP(FILE *, fopen64, (const char *path, const char *mode), PATH, mode)
WRAP(DIR *, opendir, (const char *path), PATH)
WRAP(int, access, (const char *path, int mode), PATH, mode)
WRAP(int, faccessat, (int at, const char *path, int mode, int flags), at, PATH_AT(at), mode, flags)
WRAP(int, stat, (const char *path, struct stat *out), PATH, out)
WRAP(int, stat64, (const char *path, struct stat64 *out), PATH, out)
WRAP(int, lstat, (const char *path, struct stat *out), PATH, out)
WRAP(int, lstat64, (const char *path, struct stat64 *out), PATH, out)
WRAP(int, fstatat, (int at, const char *path, struct stat *out, int flags),
     at, PATH_AT(at), out, flags)
WRAP(int, fstatat64, (int at, const char *path, struct stat64 *out, int flags),
     at, PATH_AT(at), out, flags)
WRAP(int, scandir, (const char *path, struct dirent ***out, int (*keep)(const struct dirent *),
		    int (*order)(const struct dirent **, const struct dirent **)),
     PATH, out, keep, order)
WRAP(int, scandir64, (const char *path, struct dirent64 ***out,
		      int (*keep)(const struct dirent64 *),
		      int (*order)(const struct dirent64 **, const struct dirent64 **)),
     PATH, out, keep, order)
/* NOLINTEND(readability-redundant-declaration,readability-inconsistent-*) */
/* clang-format on */
