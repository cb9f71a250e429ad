/*
 * The file that a recording is written to, protected against loss. It starts with no name, so an
 * earlier file at its path stays until there is something to replace it. The workload or another
 * recorder may then remove, rename or overwrite it, so it is looked for again at the end, and saved
 * again if need be. It owns its descriptors and paths. One thread.
 */
#pragma once

#include "base/notes.h"
#include "base/safe_open.h"

/* The start of a recording is also kept in memory, in case its file is truncated. */
#define BACKUP_SIZE ((uint64_t)32 << 20)

struct output_file {
	int fd;
	struct safe_path place; /* for a stream, set only if it goes to a file */
	bool is_device;
	char *absolute_path; /* as it was at the start */
	int name_fd; /* opened by name, so that /proc tells where a rename has taken the file */
	int backup_fd; /* a memfd that gets the same writes, up to BACKUP_SIZE */
	bool backup_is_partial;
	bool was_overwritten; /* then `fd` is a new file, made from the backup */
	bool lacks_end; /* and that backup was partial */
	char *moved_path; /* its final path, if that is not the one asked for */
	struct notes notes; /* say so if it was moved or saved again */
};

/* Call output_file_release() even if this fails. */
bool output_file_open(struct output_file *file, const char *path, struct error *err);
/* Takes `fd` over. */
void output_file_open_stream(struct output_file *file, int fd);
/* Moves an earlier file that is not empty to PATH.old, and gives the new one its name. */
bool output_file_install(struct output_file *file, struct error *err);
/* Call for each write to the file. */
void output_file_back_up(struct output_file *file, const void *bytes, size_t size, uint64_t offset);
/*
 * If someone else has truncated or written the file, which should have `size` bytes, leaves it to
 * them and goes on in a new one. Returns false if records were lost.
 */
bool output_file_repair(struct output_file *file, uint64_t size);
/* Finds the file, or saves it under a free name if it has none. Fails unless it is there whole. */
bool output_file_finish(struct output_file *file, struct error *err);
/* The same for the file that a stream was redirected to, if any. Call once `fd` is closed. */
bool output_file_finish_stream(struct output_file *file, struct error *err);
void output_file_release(struct output_file *file);
