#include "cmd/record/dso_hits.h"

#include "base/clock.h"
#include "code/symbol/build_id.h"

/* What is read by then is saved, whatever becomes of the files. */
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

void binaries_add(struct binaries *binaries, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	bool in_kernel = record_cpumode(record) == PERF_RECORD_MISC_KERNEL;
	struct module *module = modules_intern(binaries->modules, mapping->path, &mapping->identity,
					       in_kernel);

	module_hold(module, record->pid, mapping->start, mapping->size);
	if (map_get(&binaries->listed, module_id(module)) != MAP_ABSENT)
		return;
	map_put(&binaries->listed, module_id(module), 0);

	struct recorded_binary binary = { .path = module_path(module), .in_kernel = in_kernel };
	uint32_t index = intern_string(&binaries->paths, binary.path);

	module_build_id(module, &binary.build_id);
	/* The table goes by path, so it cannot speak for one that held two programs. */
	if (index >= binaries->by_path.len)
		vector_push(&binaries->by_path, binary);
	else if (!build_id_equal(&binaries->by_path.at[index].build_id, &binary.build_id))
		binaries->by_path.at[index].build_id.size = 0;
}

static void add_location(struct binaries *binaries, struct location location)
{
	while (binaries->sampled.len <= location.module)
		vector_push(&binaries->sampled, (struct map){ 0 });

	struct map *offsets = &binaries->sampled.at[location.module];

	if (!location.module || map_get(offsets, location.file_offset) != MAP_ABSENT)
		return;
	map_put(offsets, location.file_offset, 0);
	if (!binaries->preloader)
		binaries->preloader = preloader_new(PRELOAD_SAVED);
	preloader_add(binaries->preloader, modules_get(binaries->modules, location.module),
		      location.file_offset);
}

void binaries_observe(struct binaries *binaries, struct tasks *tasks, const struct codec *codec,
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

	chain_read(&binaries->chain, record, record->sample.callchain,
		   &codec->events.at[record->event].attr);
	vector_for_each(const struct chain_frame, frame, &binaries->chain.frames) {
		struct recent_address address = { frame->ip - frame->is_return, record->pid,
						  binaries->generation };
		struct recent_address *recent =
			&binaries->recent[hash_u64(address.ip + address.pid) % RECENT_ADDRESSES];

		if (memcmp(recent, &address, sizeof(address)) == 0)
			continue;

		struct location location = tasks_locate(tasks, thread, frame->cpumode, address.ip);

		/* Generated code changes without a record, and locating it keeps its name. */
		if (module_jit_pid(modules_get(binaries->modules, location.module)))
			continue;
		*recent = address;
		add_location(binaries, location);
	}
}

VECTOR_TYPE(offsets, uint64_t);

static void list_offsets(const struct map *set, struct offsets *offsets)
{
	offsets->len = 0;
	for (size_t i = 0; i < set->cap; i++) {
		if (set->slots[i].value != MAP_ABSENT)
			vector_push(offsets, set->slots[i].key);
	}
}

static uint64_t highest_kernel_address(const struct binaries *binaries, struct offsets *offsets)
{
	uint64_t highest = 0;

	for (uint32_t id = 0; id < binaries->sampled.len; id++) {
		enum module_kind kind = module_kind(modules_get(binaries->modules, id));

		if (kind == MODULE_KERNEL_MODULE && binaries->sampled.at[id].len)
			return UINT64_MAX;
		if (kind != MODULE_KERNEL)
			continue;
		list_offsets(&binaries->sampled.at[id], offsets);
		vector_for_each(const uint64_t, address, offsets)
			highest = MAX(highest, *address);
	}
	return highest;
}

/* It takes as long as a library's DWARF, which other CPUs are reading meanwhile. */
static void read_kernel_names(const struct binaries *binaries, struct offsets *offsets)
{
	for (uint32_t id = 0; id < binaries->sampled.len; id++) {
		struct module *module = modules_get(binaries->modules, id);

		if (module_kind(module) != MODULE_KERNEL)
			continue;
		list_offsets(&binaries->sampled.at[id], offsets);
		if (offsets->len)
			module_find_symbol(module, offsets->at[0]);
	}
}

static void save_names(struct binaries *binaries, struct recording *recording)
{
	struct offsets offsets = { 0 };

	modules_limit_kallsyms(binaries->modules, highest_kernel_address(binaries, &offsets));
	if (binaries->preloader)
		preloader_flush(binaries->preloader);
	read_kernel_names(binaries, &offsets);
	preloader_free(take(&binaries->preloader));
	for (uint32_t id = 0; id < binaries->sampled.len; id++) {
		list_offsets(&binaries->sampled.at[id], &offsets);
		if (offsets.len)
			vector_push(&recording->saved,
				    module_save(modules_get(binaries->modules, id), offsets.at,
						offsets.len, &recording->arena));
	}
	vector_release(&offsets);
}

void binaries_list(struct binaries *binaries, struct recording *recording)
{
	save_names(binaries, recording);
	modules_save_jit(binaries->modules, true, &recording->jit, &recording->arena);
	vector_for_each(const struct recorded_binary, binary, &binaries->by_path) {
		if (!binary->build_id.size)
			continue;
		vector_push(&recording->binaries, *binary);
		vector_last(&recording->binaries)->path = arena_strdup(&recording->arena,
								       binary->path);
	}
}

void binaries_release(struct binaries *binaries)
{
	preloader_free(binaries->preloader);
	vector_for_each(struct map, offsets, &binaries->sampled)
		map_release(offsets);
	vector_release(&binaries->sampled);
	chain_release(&binaries->chain);
	map_release(&binaries->listed);
	interner_release(&binaries->paths);
	vector_release(&binaries->by_path);
}
