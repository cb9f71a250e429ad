/*
 * The kernel reports only what changes. These append records, with time 0, for what was there
 * before sampling began. The records are whole and in order, as from any other source. For the main
 * thread.
 */
#pragma once

#include "base/notes.h"
#include "data/evlist.h"
#include "pmu/target/target.h"

/* It borrows all three. */
struct synthesizer {
	const struct evlist *evlist;
	uint32_t event; /* the event that carries task records */
	struct strbuf *records;
};

/* The mappings of the running kernel and of its modules, with a note if they cannot be read. */
void synthesize_kernel(const struct synthesizer *out, struct notes *notes);
/* The name of a launched command, for the samples that fall early in its exec. */
void synthesize_command(const struct synthesizer *out, uint32_t pid, const char *program);
/*
 * The threads and code of every running process that the target covers, with a note on those
 * that cannot be read. Call it once changes are being tracked, so that none is missed.
 */
void synthesize_processes(const struct synthesizer *out, struct target *target,
			  struct notes *notes);

static inline void synthesize_record(const struct synthesizer *out, struct record record)
{
	record.event = out->event;
	evlist_encode_record(out->evlist, &record, out->records);
}
