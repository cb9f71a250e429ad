/* Counts and names the tasks that outlive a command. */
#include "pmu/target/survivors.h"

#include "base/str.h"
#include "pmu/host/process.h"

bool survivors_add_process(struct survivors *survivors, uint32_t pid)
{
	SCOPED(ids) tids = { 0 };
	size_t before = survivors->count;
	bool is_runnable = false;
	struct task_stat info;

	process_list_threads(pid, &tids);
	vector_for_each(const uint32_t, tid, &tids) {
		if (!task_read_stat(*tid, &info))
			continue;
		is_runnable |= info.is_runnable;
		survivors->exiting += info.is_exiting;
		survivors->count += !info.is_exiting;
	}
	survivors->any_runnable |= is_runnable;
	if (survivors->count > before && task_read_stat(pid, &info))
		strings_add_once(&survivors->names, arena_strdup(&survivors->arena, info.comm));
	return survivors->count > before || is_runnable;
}

void survivors_describe(const struct survivors *survivors, struct strbuf *out)
{
	SCOPED(strbuf) names = { 0 };

	note_join_names(&survivors->names, &names);
	strbuf_printf(out, "%s%zu task%s", survivors->doubt ? survivors->doubt : "",
		      survivors->count, plural(survivors->count));
	if (names.len)
		strbuf_printf(out, " (%s)", names.at);
	strbuf_printf(out, " %s still running when the command ended",
		      survivors->count == 1 ? "was" : "were");
}

void survivors_release(struct survivors *survivors)
{
	strings_release(&survivors->names);
	arena_release(&survivors->arena);
	*survivors = (struct survivors){ 0 };
}
