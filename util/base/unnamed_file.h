/*
 * A file that gets its name only when it is ready, so that a killed pmt leaves nothing behind.
 * These set errno and leave the wording to the caller. Any thread.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Creates the file for reading and writing, on the folder's file system. Returns -1 on failure. */
int unnamed_file_open(int folder_fd, mode_t mode);
/*
 * Gives the file a name, which must be free. One that cannot be linked there, because it once had a
 * name or is on another file system, is copied, and `*fd` becomes the copy's.
 */
bool unnamed_file_link(int *fd, int folder_fd, const char *name);
/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* A name for a file that exists only for a moment, for free(). */
char *temporary_name(void);
