/*
 * Which program a process runs. Its comm will not do: that holds 15 bytes, and tasks rename
 * themselves. New strings go into the arena that is given. Any thread.
 */
#pragma once

#include <sys/types.h>

#include "base/memory.h"
#include "base/notes.h"
#include "base/strbuf.h"

#define UNREAD_SCRIPT_NOTE "an interpreter ended before pmt could read which script it ran"

/* What an exec started. It borrows its strings. */
struct exec_name {
	const char *name; /* of the file that was executed, which may be a script or a link */
	const char *path; /* of the executable, or of a script's interpreter; NULL if unknown */
	const char *script; /* the name of the file that an interpreter was given, or NULL */
	bool name_is_cut; /* only the start of the name is known */
	bool script_is_unread; /* it is an interpreter whose arguments have not been seen */
};

/* From the comm that an exec set. */
struct exec_name exec_name_from_exec(const char *comm, struct arena *arena);
/* Takes each executable mapping that follows the exec: the first file is the executable. */
void exec_name_add_mapping(struct exec_name *exec, const char *path, struct arena *arena);
/* Completes a name that is cut, if it is the start of the last part of `path`. */
void exec_name_complete(struct exec_name *exec, const char *path, struct arena *arena);
/* Completes the name and finds the script from /proc/PID/cmdline, if the process still runs. */
void exec_name_look_up(struct exec_name *exec, pid_t pid, struct arena *arena);
/* For a process that was already running. `tid` is any of its live threads. */
struct exec_name exec_name_of_process(pid_t tid, const char *comm, struct arena *arena);
/* Appends its path, after its name if that differs. */
void exec_name_describe(const struct exec_name *exec, struct strbuf *out);
/* Notes that a truncated name did not match a pattern, though the full name might have. */
void exec_name_note_cut(const struct exec_name *exec, struct notes *notes);
