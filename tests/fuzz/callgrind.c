/*
 * The files of a simulation, through to its tasks and its records. Each file starts with a form
 * feed and a letter: P for a process, with its closings as a digit; D for a dump; U for the
 * unnumbered dump; L for a log. The first byte holds the request.
 * libFuzzer: -runs=10000 -max_len=8192
 */
#include <inttypes.h>

#include "cmd/record/simulate.h"
#include "cmd/simulate/dump.h"
#include "cmd/simulate/merge_dumps.h"
#include "inputs.h"
#include "pmu/event/parse_events.h"

#define COMMAND_PID 100
#define MOST_FILES 64

/* Few mutations would keep the totals right, so a dump that has none is given them. */
static void add_totals(struct strbuf *text)
{
	SCOPED(dump) dump = { 0 };
	SCOPED(interner) objects = { 0 };
	/* Of the exact size, so that a read past the end shows. */
	OWNED_MEMORY char *copy = memcpy(xmalloc(text->len + !text->len), text->at, text->len);
	struct error err;

	if (dump_parse(&dump, copy, text->len, &objects, &err))
		return;
	strbuf_add_text(text, "totals:");
	for (unsigned cost = 0; cost < COST_COUNT; cost++)
		strbuf_printf(text, " %" PRIu64, dump.costs.of[cost]);
	strbuf_add_char(text, '\n');
}

static void add_file(struct dump_dir *dir, struct ids *fds, char kind, struct strbuf *text)
{
	struct dump_process *process = vector_last(&dir->processes);

	if (kind != 'L')
		add_totals(text);

	struct memory_file file = memory_file_of(text->at, text->len, false);
	const char *path = arena_strdup(&dir->arena, file.path);

	vector_push(fds, (uint32_t)file.fd);
	if (kind == 'L')
		vector_push(&process->logs, path);
	else if (kind == 'U')
		process->unnumbered = path;
	else
		vector_push(&process->dumps, path);
}

static void fill_dir(struct dump_dir *dir, struct ids *fds, const char *at, const char *end)
{
	for (const char *next; end - at > 2 && fds->len < MOST_FILES; at = next) {
		SCOPED(strbuf) text = { 0 };
		uint32_t pid = COMMAND_PID + (uint32_t)dir->processes.len;

		next = memchr(at + 2, '\f', (size_t)(end - at - 2));
		next = next ? next : end;
		strbuf_add(&text, at + 2, (size_t)(next - at - 2));
		if (at[1] == 'P')
			vector_push(&dir->processes,
				    (struct dump_process){ pid, at[2] & 7, .unnumbered = "",
							   .log = "", .outlived = at[2] & 8 });
		else if (dir->processes.len)
			add_file(dir, fds, at[1], &text);
	}
}

/* No sum has wrapped around, and each task's sites add up to it. Returns all the fetches. */
static uint64_t check_tasks(const struct simulation *simulation, bool with_sites)
{
	uint64_t fetches = 0, all = 0;

	vector_for_each(const struct simulated_task, task, &simulation->tasks) {
		struct costs sum = { 0 };

		vector_for_each(const struct simulated_site, site, &task->sites)
			costs_add(&sum, &site->costs);
		REQUIRE(!with_sites || memcmp(&sum, &task->costs, sizeof(sum)) == 0);
		REQUIRE(simulated_task_program(task).name);
		for (unsigned cost = 0; cost < COST_COUNT; cost++) {
			all += task->costs.of[cost];
			REQUIRE(all >= task->costs.of[cost]);
		}
		fetches += task->costs.of[COST_FETCHES];
	}
	return fetches;
}

static void check_replay(const struct simulation *simulation, uint64_t fetches)
{
	OWNED(host) *host = host_new_at("/nonexistent", "/nonexistent");
	SCOPED(event_list) events = { .simulated = true };
	SCOPED(evlist) evlist = { 0 };
	SCOPED(notes) notes = { 0 };
	struct record record;
	struct error err;

	REQUIRE(event_list_parse(&events, host, "instructions,cache-misses", &err));

	OWNED(replay) *replay = replay_new(&(struct replay_request){ simulation, &events }, &evlist,
					   &notes);
	struct record_source *source = replay_source(replay);

	while (source->next(source, &record, &err) == SOURCE_RECORD)
		REQUIRE(evlist_header(&evlist, record.bytes).size == record.size);
	REQUIRE(replay_total(replay, 0) == fetches);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!size)
		return 0;

	char name[] = "program";
	struct target_request target = { .argv = (char *[]){ name, NULL },
					 .no_inherit = bytes[0] & 2 };
	struct simulation_request request = { &target, .with_sites = bytes[0] & 1 };
	SCOPED(simulation) simulation = { .pid = COMMAND_PID, .outcome.signal = bytes[0] >> 4 & 9 };
	SCOPED(dump_dir) dir = { .lock_fd = -1, .watch_fd = -1, .fell_behind = bytes[0] & 4 };
	SCOPED(ids) fds = { 0 };
	struct error err = { 0 };

	fill_dir(&dir, &fds, (const char *)bytes + 1, (const char *)bytes + size);
	if (!simulation_merge_dumps(&simulation, &request, &dir, &err))
		REQUIRE(error_is_set(&err));
	else if (request.with_sites)
		check_replay(&simulation, check_tasks(&simulation, true));
	else
		check_tasks(&simulation, false);
	for (size_t i = 0; i < fds.len; i++)
		close((int)fds.at[i]);
	return 0;
}
