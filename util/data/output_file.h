/*
 * Where a recording goes. It starts as a private file with no name, so that what is at its path is
 * never opened, and is not disturbed until there is something to replace it with. The workload or
 * another recorder may then remove, rename or overwrite it, so it is looked for again at the end.
 * It owns its descriptors and paths. One thread.
 */
#pragma once

#include "base/notes.h"
#include "base/safe_open.h"

/* The start of a recording is also kept in memory, in case its file is truncated. */
#define BACKUP_SIZE ((uint64_t)32 << 20)

struct output_file {
	int fd;
	struct safe_path place; /* of a stream, only if that goes to a file */
	bool is_device;
	char *absolute_path; /* of the place, as it was at the start */
	int name_fd; /* opened by name, so that /proc tells where a rename has taken the file */
	int backup_fd; /* a memfd with the same writes; the recording up to some flush */
	bool backup_is_partial;
	bool was_overwritten; /* so `fd` is a new file, made from the backup */
	bool lacks_end; /* and that backup was partial */
	char *moved_path; /* where it is in the end, if that is not the place */
	struct notes notes; /* what became of it, if anything did */
};

/* Call output_file_release() even if this fails. */
bool output_file_open(struct output_file *destination, const char *path, struct error *err);
/* Takes `fd` over. */
void output_file_open_stream(struct output_file *destination, int fd);
/* Moves an earlier file that is not empty to PATH.old, and gives the new one its name. */
bool output_file_install(struct output_file *destination, struct error *err);
/* Call for each write to the file. */
void output_file_back_up(struct output_file *destination, const void *bytes, size_t size,
			 uint64_t offset);
/*
 * If someone else has truncated or written the file, which should have `size` bytes, leaves it to
 * them and goes on in a new one. Returns false if records were lost.
 */
bool output_file_repair(struct output_file *destination, uint64_t size);
/* Finds the file, or saves it under a free name if it has none. Fails unless it is there whole. */
bool output_file_settle(struct output_file *destination, struct error *err);
/* The same for the file that a stream was redirected to, if any. Call once `fd` is closed. */
bool output_file_settle_stream(struct output_file *destination, struct error *err);
void output_file_release(struct output_file *destination);
