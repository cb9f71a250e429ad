#include "cmd/record/dso_hits.h"

#include "base/clock.h"
#include "code/symbol/build_id.h"

/* What is read by then is saved, whatever becomes of the files. */
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

void dso_hits_add(struct dso_hits *binaries, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	bool in_kernel = record_cpumode(record) == PERF_RECORD_MISC_KERNEL;
	struct dso *dso = dsos_findnew(binaries->dsos, mapping->path, &mapping->identity,
				       in_kernel);

	dso_pin(dso, record->pid, mapping->start, mapping->size);
	if (hashmap_get(&binaries->listed, dso_id(dso)) != HASHMAP_ABSENT)
		return;
	hashmap_put(&binaries->listed, dso_id(dso), 0);

	struct recorded_binary binary = { .path = dso_path(dso), .in_kernel = in_kernel };
	uint32_t index = intern_string(&binaries->paths, binary.path);

	dso_build_id(dso, &binary.build_id);
	/* The table goes by path, so it cannot speak for one that held two programs. */
	if (index >= binaries->by_path.len)
		vector_push(&binaries->by_path, binary);
	else if (!build_id_equal(&binaries->by_path.at[index].build_id, &binary.build_id))
		binaries->by_path.at[index].build_id.size = 0;
}

static void add_location(struct dso_hits *binaries, struct location location)
{
	while (binaries->sampled.len <= location.dso)
		vector_push(&binaries->sampled, (struct hashmap){ 0 });

	struct hashmap *offsets = &binaries->sampled.at[location.dso];

	if (!location.dso || hashmap_get(offsets, location.file_offset) != HASHMAP_ABSENT)
		return;
	hashmap_put(offsets, location.file_offset, 0);
	if (!binaries->preloader)
		binaries->preloader = preloader_new(PRELOAD_SAVED);
	preloader_add(binaries->preloader, dsos_get(binaries->dsos, location.dso),
		      location.file_offset);
}

void dso_hits_observe(struct dso_hits *binaries, struct tasks *tasks, const struct evlist *evlist,
		      const struct record *record)
{
	if (binaries->preloader &&
	    (record->type == PERF_RECORD_EXIT || record->time_ns >= binaries->flush_due_ns)) {
		preloader_flush(binaries->preloader);
		binaries->flush_due_ns = record->time_ns + FLUSH_INTERVAL_NS;
	}
	if (record->type != PERF_RECORD_SAMPLE) {
		binaries->generation++;
		return;
	}

	const struct thread *thread = tasks_thread(tasks, record->pid, record->tid);

	callchain_cursor_read(&binaries->chain, record, record->sample.callchain,
			      &evlist->events.at[record->event].attr);
	vector_for_each(const struct callchain_frame, frame, &binaries->chain.frames) {
		struct recent_address address = { frame->ip - frame->is_return, record->pid,
						  binaries->generation };
		struct recent_address *recent =
			&binaries->recent[hash_u64(address.ip + address.pid) % RECENT_ADDRESSES];

		if (memcmp(recent, &address, sizeof(address)) == 0)
			continue;

		struct location location = thread_find_map(tasks, thread, frame->cpumode,
							   address.ip);

		/* Generated code changes without a record, and locating it keeps its name. */
		if (dso_jit_pid(dsos_get(binaries->dsos, location.dso)))
			continue;
		*recent = address;
		add_location(binaries, location);
	}
}

VECTOR_TYPE(offsets, uint64_t);

static void list_offsets(const struct hashmap *set, struct offsets *offsets)
{
	offsets->len = 0;
	for (size_t i = 0; i < set->cap; i++) {
		if (set->slots[i].value != HASHMAP_ABSENT)
			vector_push(offsets, set->slots[i].key);
	}
}

static uint64_t highest_kernel_address(const struct dso_hits *binaries, struct offsets *offsets)
{
	uint64_t highest = 0;

	for (uint32_t id = 0; id < binaries->sampled.len; id++) {
		enum dso_kind kind = dso_kind(dsos_get(binaries->dsos, id));

		if (kind == DSO_KMODULE && binaries->sampled.at[id].len)
			return UINT64_MAX;
		if (kind != DSO_KERNEL)
			continue;
		list_offsets(&binaries->sampled.at[id], offsets);
		vector_for_each(const uint64_t, address, offsets)
			highest = MAX(highest, *address);
	}
	return highest;
}

/* It takes as long as a library's DWARF, which other CPUs are reading meanwhile. */
static void read_kernel_names(const struct dso_hits *binaries, struct offsets *offsets)
{
	for (uint32_t id = 0; id < binaries->sampled.len; id++) {
		struct dso *dso = dsos_get(binaries->dsos, id);

		if (dso_kind(dso) != DSO_KERNEL)
			continue;
		list_offsets(&binaries->sampled.at[id], offsets);
		if (offsets->len)
			dso_find_symbol(dso, offsets->at[0]);
	}
}

static void save_names(struct dso_hits *binaries, struct recording *recording)
{
	struct offsets offsets = { 0 };

	dsos_limit_kallsyms(binaries->dsos, highest_kernel_address(binaries, &offsets));
	if (binaries->preloader)
		preloader_flush(binaries->preloader);
	read_kernel_names(binaries, &offsets);
	preloader_free(take(&binaries->preloader));
	for (uint32_t id = 0; id < binaries->sampled.len; id++) {
		list_offsets(&binaries->sampled.at[id], &offsets);
		if (offsets.len)
			vector_push(&recording->saved,
				    dso_save(dsos_get(binaries->dsos, id), offsets.at, offsets.len,
					     &recording->arena));
	}
	vector_release(&offsets);
}

void dso_hits_list(struct dso_hits *binaries, struct recording *recording)
{
	save_names(binaries, recording);
	dsos_save_jit(binaries->dsos, true, &recording->jit, &recording->arena);
	vector_for_each(const struct recorded_binary, binary, &binaries->by_path) {
		if (!binary->build_id.size)
			continue;
		vector_push(&recording->binaries, *binary);
		vector_last(&recording->binaries)->path = arena_strdup(&recording->arena,
								       binary->path);
	}
}

void dso_hits_release(struct dso_hits *binaries)
{
	preloader_free(binaries->preloader);
	vector_for_each(struct hashmap, offsets, &binaries->sampled)
		hashmap_release(offsets);
	vector_release(&binaries->sampled);
	callchain_cursor_release(&binaries->chain);
	hashmap_release(&binaries->listed);
	interner_release(&binaries->paths);
	vector_release(&binaries->by_path);
}
