/* Searches PATH for a command, executes it, and explains a failed exec. */
#include "pmu/target/executable.h"

#include <elf.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"
#include "base/suggest.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"
#define SHELL "/bin/sh"
#define TOLERATED_GAP_NS (20 * NS_PER_MS)

/* As much of a file as the kernel looks at to choose its interpreter. */
struct head {
	char bytes[256 + 1]; /* ends in NUL */
	size_t size;
};

static bool head_read(const char *path, struct head *head)
{
	struct stat status;
	OWNED_FD int fd = file_open_regular(path, &status);
	ssize_t size = fd < 0 ? -1 : read(fd, head->bytes, sizeof(head->bytes) - 1);

	head->size = size < 0 ? 0 : (size_t)size;
	head->bytes[head->size] = '\0';
	return size >= 0;
}

static bool is_elf(const struct head *head)
{
	return str_after(head->bytes, ELFMAG) != NULL;
}

static bool is_text(const struct head *head)
{
	return !is_elf(head) && (strchr(head->bytes, '\n') || strlen(head->bytes) == head->size);
}

/* Whether `path` is a regular file. True if a transient error hides the answer. */
static bool is_file(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0)
		return S_ISREG(status.st_mode);
	return errno_is_transient(errno) && (access(path, F_OK) == 0 || errno_is_transient(errno));
}

/* An empty entry means the current folder. */
static void split_search_path(const char *list, struct arena *arena, struct strings *folders)
{
	for (const char *at = list ? list : SYSTEM_PATH;; at++) {
		size_t length = strcspn(at, ":");

		vector_push(folders, length ? arena_strndup(arena, at, length) : ".");
		at += length;
		if (!*at)
			return;
	}
}

char *executable_find(const char *name, const char *search_path)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) folders = { 0 };
	const char *forbidden = NULL;

	if (strchr(name, '/'))
		return xstrdup(name);
	split_search_path(search_path, &arena, &folders);
	for (size_t i = 0; i < folders.len; i++) {
		const char *path = arena_printf(&arena, "%s/%s", folders.at[i], name);

		if (!is_file(path))
			continue;
		if (access(path, X_OK) == 0)
			return xstrdup(path);
		if (!forbidden)
			forbidden = path;
	}
	return forbidden ? xstrdup(forbidden) : NULL;
}

int executable_run(const char *path, char *const *argv)
{
	SCOPED(strings) words = { 0 };
	struct head head;

	execv(path, argv);
	if (errno != ENOEXEC)
		return errno;
	/* Only text goes to the shell. execvp() would also send it a binary for another CPU. */
	if (!head_read(path, &head) || !is_text(&head))
		return ENOEXEC;

	vector_push(&words, SHELL);
	vector_push(&words, "--");
	vector_push(&words, path);
	do
		vector_push(&words, *++argv);
	while (*argv);
	execv(SHELL, (char *const *)words.at);
	return errno;
}

static const char *cut_interpreter(struct head *head)
{
	char *interpreter = head->bytes + 2 + strspn(head->bytes + 2, " \t");

	interpreter[strcspn(interpreter, " \t\n")] = '\0';
	return interpreter;
}

static bool is_for_other_cpu(const struct head *head)
{
	size_t offset = offsetof(Elf64_Ehdr, e_machine);
	struct head own;

	if (head->size < sizeof(Elf32_Ehdr))
		return true;
	return head_read("/proc/self/exe", &own) && head->bytes[EI_CLASS] == own.bytes[EI_CLASS] &&
	       memcmp(head->bytes + offset, own.bytes + offset, sizeof(Elf64_Half)) != 0;
}

int executable_check(const char *path)
{
	struct head head;

	if (!path)
		return ENOENT;
	if (access(path, X_OK) != 0)
		return errno;
	if (!is_file(path) || !head_read(path, &head))
		return EACCES;
	if (is_elf(&head))
		return is_for_other_cpu(&head) ? ENOEXEC : 0;
	if (!str_after(head.bytes, "#!"))
		return is_text(&head) ? 0 : ENOEXEC;

	const char *interpreter = cut_interpreter(&head);

	return !*interpreter || access(interpreter, X_OK) == 0 ? 0 : errno;
}

bool executable_is_privileged(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (!path || stat(path, &status) != 0)
		return false;
	if (access(path, R_OK) != 0)
		return errno == EACCES;
	if (prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) == 1 ||
	    (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
		return false;
	return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	       (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
	       (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

bool events_were_detached(uint64_t seen_ns, uint64_t used_ns)
{
	return seen_ns && seen_ns < used_ns / 4;
}

bool events_were_surely_detached(uint64_t seen_ns, uint64_t used_ns)
{
	return events_were_detached(seen_ns, used_ns) && used_ns - seen_ns > TOLERATED_GAP_NS;
}

static void suggest_program(const char *name, const struct strings *folders, const char *prefix,
			    struct error *err)
{
	SCOPED(arena) arena = { 0 };
	struct suggestions suggestions = { .typed = name };

	for (size_t i = 0; i < folders->len; i++) {
		SCOPED(strings) names = { 0 };

		dir_list(folders->at[i], &arena, &names);
		for (size_t j = 0; j < names.len; j++) {
			const char *path = arena_printf(&arena, "%s/%s", folders->at[i],
							names.at[j]);

			if (access(path, X_OK) == 0 && is_file(path))
				suggestions_consider(&suggestions, names.at[j]);
		}
	}
	if (!suggestions_hint(&suggestions, prefix, err))
		error_hint(err, "%s",
			   *prefix ? "check the path, and that the program has been built" :
				     "check the name and PATH, or give the program's path");
}

/* Hints at sh -c if the name looks like a whole command line in quotes. */
static bool hint_shell(const char *name, struct error *err)
{
	SCOPED(strbuf) quoted = { 0 };

	if (!strpbrk(name, " |;<>"))
		return false;
	if (*name == '-' || *name == '+')
		strbuf_add_text(&quoted, "-- ");
	strbuf_add_shell_word(&quoted, name);
	error_hint(err, "pmt runs no shell; to use one: sh -c %s", quoted.at);
	return true;
}

static void missing_error(const char *name, struct error *err)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) folders = { 0 };
	const char *slash = strrchr(name, '/');

	error_set(err, 0, "cannot run '%s': %s", name,
		  slash ? "no such file" : "command not found");
	if (hint_shell(name, err))
		return;
	if (slash) {
		vector_push(&folders, arena_strndup(&arena, name, (size_t)(slash + 1 - name)));
		suggest_program(slash + 1, &folders, folders.at[0], err);
	} else if (is_file(name)) {
		error_hint(err, "it is in this folder, which is not in PATH: use './%s'", name);
	} else if (strchr(name, '=')) {
		error_hint(err, "to set a variable, put it before 'pmt', or after 'env'");
	} else {
		split_search_path(getenv("PATH"), &arena, &folders);
		suggest_program(name, &folders, "", err);
	}
}

/* The file exists, so ENOENT is about whatever has to run it. */
static void interpreter_error(const char *path, struct error *err)
{
	struct head head;

	head_read(path, &head);
	if (is_elf(&head)) {
		error_set(err, 0, "cannot run '%s': its dynamic loader is missing", path);
		error_hint(err, "it was built for another system; 'readelf -l' names the loader");
	} else if (str_after(head.bytes, "#!")) {
		const char *interpreter = cut_interpreter(&head);

		if (str_ends_with(interpreter, "\r")) {
			error_set(err, 0, "cannot run '%s': its #! line ends in CR LF", path);
			error_hint(err, "convert the script to Unix line ends, as with dos2unix");
		} else if (!is_file(interpreter)) {
			error_set(err, 0, "cannot run '%s': its interpreter '%s' does not exist",
				  path, interpreter);
			error_hint(err, "install it, or correct the script's #! line");
		}
	}
}

static void permission_error(const char *path, struct error *err)
{
	SCOPED(strbuf) quoted = { 0 };
	struct statvfs mount;
	struct stat status;

	if (*path == '-')
		strbuf_add_text(&quoted, "./");
	strbuf_add_shell_word(&quoted, path);
	if (stat(path, &status) != 0) {
		error_hint(err, "this user may not enter a folder on the way: namei -l %s",
			   quoted.at);
	} else if (S_ISDIR(status.st_mode)) {
		error_set(err, EISDIR, "cannot run '%s'", path);
		error_hint(err, "name a program, not a folder");
	} else if (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOEXEC) {
		error_hint(err, "its file system is mounted noexec: copy it to another");
	} else if (S_ISREG(status.st_mode) && access(path, X_OK) != 0) {
		error_hint(err, "make it executable: chmod +x %s", quoted.at);
	}
}

int executable_error(const char *name, const char *path, int cause, struct error *err)
{
	if (!path || (cause == ENOENT && !is_file(path))) {
		missing_error(name, err);
		return EXIT_NOT_FOUND;
	}
	error_set(err, cause, "cannot run '%s'", path);
	if (cause == ENOENT)
		interpreter_error(path, err);
	else if (cause == EACCES)
		permission_error(path, err);
	else if (cause == ENOEXEC)
		error_hint(err, "it is not a program for this machine; 'file' tells what it is");
	else if (cause == ETXTBSY)
		error_hint(err, "it is still being written: wait for the build or copy to end");
	return cause == ENOENT || cause == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
