/* Collects the sampled addresses of each DSO, and saves their names and build ids. */
#include "cmd/record/dso_hits.h"

#include "base/clock.h"
#include "code/elf/build_id.h"

/* Names are read this often during the run, in case their files are then removed or rebuilt. */
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

void dso_hits_add(struct dso_hits *hits, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	bool in_kernel = record_cpumode(record) == PERF_RECORD_MISC_KERNEL;
	struct dso *dso = dsos_findnew(hits->dsos, mapping->path, &mapping->identity, in_kernel);

	dso_pin(dso, record->pid, mapping->start, mapping->size);
	if (hashmap_get(&hits->listed, dso_id(dso)) != HASHMAP_ABSENT)
		return;
	hashmap_put(&hits->listed, dso_id(dso), 0);

	struct recorded_binary binary = { .path = dso_path(dso), .in_kernel = in_kernel };
	uint32_t index = intern_string(&hits->paths, binary.path);

	dso_build_id(dso, &binary.build_id);
	/* The table goes by path, so a path that held two programs gets no build id. */
	if (index >= hits->by_path.len)
		vector_push(&hits->by_path, binary);
	else if (!build_id_equal(&hits->by_path.at[index].build_id, &binary.build_id))
		hits->by_path.at[index].build_id.size = 0;
}

static void add_location(struct dso_hits *hits, struct location location)
{
	while (hits->sampled.len <= location.dso)
		vector_push(&hits->sampled, (struct hashmap){ 0 });

	struct hashmap *offsets = &hits->sampled.at[location.dso];

	if (!location.dso || hashmap_get(offsets, location.file_offset) != HASHMAP_ABSENT)
		return;
	hashmap_put(offsets, location.file_offset, 0);
	if (!hits->preloader)
		hits->preloader = preloader_new(PRELOAD_EMBED);
	preloader_add(hits->preloader, dsos_get(hits->dsos, location.dso), location.file_offset);
}

void dso_hits_observe(struct dso_hits *hits, struct tasks *tasks, const struct evlist *evlist,
		      const struct record *record)
{
	if (hits->preloader &&
	    (record->type == PERF_RECORD_EXIT || record->time_ns >= hits->flush_due_ns)) {
		preloader_flush(hits->preloader);
		hits->flush_due_ns = record->time_ns + FLUSH_INTERVAL_NS;
	}
	if (record->type != PERF_RECORD_SAMPLE) {
		hits->generation++;
		return;
	}

	const struct thread *thread = tasks_thread(tasks, record->pid, record->tid);

	callchain_cursor_read(&hits->chain, record, record->sample.callchain,
			      &evlist->events.at[record->event].attr);
	vector_for_each(const struct callchain_frame, frame, &hits->chain.frames) {
		struct recent_address address = { frame->ip - frame->is_return, record->pid,
						  hits->generation };
		struct recent_address *recent =
			&hits->recent[hash_u64(address.ip + address.pid) % RECENT_ADDRESSES];

		if (memcmp(recent, &address, sizeof(address)) == 0)
			continue;

		struct location location = thread_find_map(tasks, thread, frame->cpumode,
							   address.ip);

		/* Generated code changes without a record, and locating it keeps its name. */
		if (dso_is_generated(dsos_get(hits->dsos, location.dso)))
			continue;
		*recent = address;
		add_location(hits, location);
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

/* Reading kallsyms takes as long as a library's DWARF, which other CPUs are reading meanwhile. */
static void read_kernel_names(const struct dso_hits *hits, struct offsets *offsets)
{
	for (uint32_t id = 0; id < hits->sampled.len; id++) {
		struct dso *dso = dsos_get(hits->dsos, id);

		if (!dso_in_kernel(dso))
			continue;
		list_offsets(&hits->sampled.at[id], offsets);
		if (offsets->len)
			dso_find_symbol(dso, offsets->at[0]);
	}
}

static void embed_symbols(struct dso_hits *hits, struct recording *recording)
{
	struct offsets offsets = { 0 };

	for (uint32_t id = 0; id < hits->sampled.len; id++) {
		list_offsets(&hits->sampled.at[id], &offsets);
		dso_limit_lookups(dsos_get(hits->dsos, id), offsets.at, offsets.len);
	}
	if (hits->preloader)
		preloader_flush(hits->preloader);
	read_kernel_names(hits, &offsets);
	preloader_free(take(&hits->preloader));
	for (uint32_t id = 0; id < hits->sampled.len; id++) {
		list_offsets(&hits->sampled.at[id], &offsets);
		if (offsets.len)
			vector_push(&recording->embedded,
				    dso_embed(dsos_get(hits->dsos, id), offsets.at, offsets.len,
					      &recording->arena));
	}
	vector_release(&offsets);
}

void dso_hits_list(struct dso_hits *hits, struct recording *recording)
{
	embed_symbols(hits, recording);
	dsos_embed_jit(hits->dsos, true, &recording->jit, &recording->arena);
	vector_for_each(const struct recorded_binary, binary, &hits->by_path) {
		if (!binary->build_id.size)
			continue;
		vector_push(&recording->binaries, *binary);
		vector_last(&recording->binaries)->path = arena_strdup(&recording->arena,
								       binary->path);
	}
}

void dso_hits_release(struct dso_hits *hits)
{
	preloader_free(hits->preloader);
	vector_for_each(struct hashmap, offsets, &hits->sampled)
		hashmap_release(offsets);
	vector_release(&hits->sampled);
	callchain_cursor_release(&hits->chain);
	hashmap_release(&hits->listed);
	interner_release(&hits->paths);
	vector_release(&hits->by_path);
}
