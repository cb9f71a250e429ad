/* The errors for a recording that exceeds a limit. */
#include "data/limit.h"

#include <sys/resource.h>

#include "base/strbuf.h"

#define DAMAGED_HINT "no recorder writes that, so copy the file again, or record again"

static const struct {
	const char *before;
	uint64_t most;
	const char *after, *hint;
} limits[] = {
	[LIMIT_EVENTS] = { "has more than", MAX_RECORDED_EVENTS, "events",
			   "record fewer events at a time" },
	[LIMIT_IDS] = { "has more than", MAX_RECORDED_IDS, "counters",
			"record fewer events, threads or CPUs at a time" },
	[LIMIT_NOTES] = { "has more than", MAX_RECORDED_NOTES, "notes", DAMAGED_HINT },
	[LIMIT_FRAMES] = { "has more than", MAX_FRAMES_AT_OFFSET,
			   "functions inlined at one address", DAMAGED_HINT },
	[LIMIT_EXPANSION] = { "decompresses to more than", MAX_EXPANSION, "times its size",
			      "if it is a real recording, record again without -z" },
};

/* A limit on address space must also cover the mapped file, the binaries and the profile. */
uint64_t limit_memory_bytes(void)
{
	uint64_t memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	struct rlimit addresses = { RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &addresses);
	return MIN(memory_bytes / 2, addresses.rlim_cur / 8);
}

bool limit_refuse(enum limit limit, const char *name, struct error *err)
{
	SCOPED(strbuf) most = { 0 };

	if (limit == LIMIT_MEMORY) {
		strbuf_add_size(&most, limit_memory_bytes());
		error_set(err, 0, "%s needs more than %s to put its records in order", name,
			  most.at);
		return error_hint(err, "allow more memory (ulimit -v), or record again to a file, "
				       "without -z or with a smaller -m");
	}
	strbuf_add_grouped(&most, limits[limit].most);
	error_set(err, 0, "%s %s %s %s, which is pmt's limit", name, limits[limit].before, most.at,
		  limits[limit].after);
	return error_hint(err, "%s", limits[limit].hint);
}
