/*
 * The kind of DSO for code that a JIT map describes. A process has several such DSOs: the Nth holds
 * the Nth function that each address has had, and the first those that had no name when they ran.
 */
#include "base/str.h"
#include "code/elf/demangle.h"
#include "code/runtime/jit_private.h"
#include "code/symbol/dso_private.h"

struct jit_dso {
	struct dso dso;
	struct jit_set *set;
	uint32_t pid;
	struct jit_process *process; /* NULL in a merged set */
	struct hashmap symbol_ids; /* by address */
};

static const struct dso_ops jit_dso_ops;

static struct jit_dso *jit_of(const struct dso *dso)
{
	return (struct jit_dso *)dso;
}

void jit_process_release_lines(struct jit_process *process)
{
	jit_history_release(&process->dated);
	jit_history_release(&process->undated);
	arena_release(&process->names);
	process->names = (struct arena){ 0 };
}

static void release_set(void *state)
{
	struct jit_set *set = state;

	vector_for_each(struct jit_process *, each, &set->processes) {
		struct jit_process *process = *each;

		jit_process_release_lines(process);
		notes_release(&process->problems);
		hashmap_release(&process->address_ids);
		vector_release(&process->addresses);
		ids_release(&process->located.ids);
		ids_release(&process->unnamed.ids);
		ids_release(&process->dso_ids);
		vector_release(&process->embedded);
	}
	interner_release(&set->process_keys);
	interner_release(&set->symbol_keys);
	interner_release(&set->version_keys);
	vector_release(&set->processes);
	vector_release(&set->symbols);
	ids_release(&set->version_dsos);
	ids_release(&set->dirty);
}

struct jit_set *jit_set_of(struct dsos *dsos)
{
	static const struct dsos_state_type type = { sizeof(struct jit_set),
						     .release = release_set };

	return dsos_state(dsos, &type);
}

struct jit_process *jit_process_find(struct dsos *dsos, uint32_t pid, uint64_t started_ns)
{
	const uint64_t key[] = { pid, started_ns };
	struct jit_set *set = jit_set_of(dsos);
	uint32_t id = intern_bytes(&set->process_keys, key, sizeof(key));

	if (id == set->processes.len) {
		struct jit_process *process = arena_alloc(&dsos->arena, sizeof(*process));

		*process = (struct jit_process){ dsos, set, id, pid, started_ns, .users = 1 };
		vector_push(&set->processes, process);
	}
	return set->processes.at[id];
}

struct jit_process *jit_process_intern(struct dsos *dsos, uint32_t pid, uint64_t started_ns,
				       struct jit_process *parent)
{
	struct jit_process *process = jit_process_find(dsos, pid, started_ns);

	if (!process->is_announced && parent && parent->users) {
		process->parent = parent;
		parent->users++;
	}
	process->is_announced = true;
	return process;
}

uint64_t jit_process_started_ns(const struct jit_process *process)
{
	return process->started_ns;
}

static struct jit_dso *nth_dso(struct jit_process *process, uint32_t n)
{
	struct dsos *dsos = process->dsos;

	while (process->dso_ids.len <= n) {
		const char *path = arena_printf(&dsos->arena, "/tmp/perf-%u.map", process->pid);
		struct jit_dso *jit = jit_of(dsos_add(dsos, &jit_dso_ops, path));

		jit->dso.name = arena_printf(&dsos->arena, "[JIT] tid %u", process->pid);
		jit->set = process->set;
		jit->pid = process->pid;
		jit->process = process;
		vector_push(&process->dso_ids, jit->dso.id);
	}
	return jit_of(dsos_get(dsos, process->dso_ids.at[n]));
}

uint32_t jit_process_dso(struct jit_process *process)
{
	return nth_dso(process, 0)->dso.id;
}

/* The key starts with the name and its NUL, so the interned copy serves as the name. */
static uint32_t intern_symbol(struct dsos *dsos, uint32_t pid, struct jit_symbol wanted)
{
	const uint64_t numbers[] = { pid, wanted.symbol.file_offset, wanted.symbol.size };
	struct jit_set *set = jit_set_of(dsos);
	SCOPED(strbuf) key = { 0 };

	strbuf_add(&key, wanted.symbol.name, strlen(wanted.symbol.name) + 1);
	strbuf_add(&key, numbers, sizeof(numbers));

	uint32_t id = intern_bytes(&set->symbol_keys, key.at, key.len);

	if (id == set->symbols.len) {
		wanted.symbol.name = interner_get(&set->symbol_keys, id);
		vector_push(&set->symbols, arena_copy(&dsos->arena, &wanted, sizeof(wanted)));
	}
	return id;
}

static int compare_candidates(const void *left, const void *right)
{
	return strcmp(jit_candidate_line(*(const struct jit_candidate *)left)->name,
		      jit_candidate_line(*(const struct jit_candidate *)right)->name);
}

/* The symbol for a match that has lines, such as "a or b". It also keeps those lines. */
static uint32_t name_match(struct jit_process *process, struct jit_match *match)
{
	uint64_t start = 0, end = UINT64_MAX;
	SCOPED(strbuf) name = { 0 };
	SCOPED(arena) arena = { 0 };

	qsort(match->at, match->len, sizeof(*match->at), compare_candidates);
	for (size_t i = 0; i < match->len; i++) {
		struct jit_line *line = jit_candidate_line(match->at[i]);
		/* Only mangled names are demangled, which would also cut a name at an @. */
		const char *readable = line->name[0] == '_' ? demangle(line->name, &arena) :
							      line->name;

		if (line->by_ns != JIT_UNDATED)
			jit_process_keep(CONTAINER_OF(match->at[i].history, struct jit_process,
						      dated),
					 line);
		strbuf_add_item(&name, " or ", i < JIT_MOST_NAMES ? readable : "others");
		start = MAX(start, line->start);
		end = MIN(end, line->start + line->size);
	}
	return intern_symbol(process->dsos, process->pid,
			     (struct jit_symbol){ { start, end - start, strbuf_text(&name) },
						  match->len > 1 });
}

/* A child need not repeat what it inherited, which is its parent's code at the time of the fork. */
static void match_dated(struct jit_process *process, uint64_t address, uint64_t time_ns,
			struct jit_match *match)
{
	bool is_decided = jit_history_match(&process->dated, address, time_ns, match);
	uint64_t until_ns = match->until_ns;

	for (struct jit_process *child = process; !is_decided && child->parent;
	     child = child->parent)
		is_decided = child->parent->dated.lines.len &&
			     jit_history_match(&child->parent->dated, address, child->started_ns,
					       match);
	match->until_ns = until_ns;
}

static void match_late(struct jit_process *process, uint64_t address, struct jit_match *match)
{
	for (; process && !match->len; process = process->parent)
		jit_history_match_first(&process->dated, address, match);
}

/* Without dates, a line of any ancestor may be the right one. */
static void match_undated(struct jit_process *process, uint64_t address, struct jit_match *match)
{
	for (; process; process = process->parent) {
		jit_process_read_map(process);
		jit_history_match(&process->undated, address, 0, match);
		if (process->has_embedded_symbols)
			break;
	}
}

static struct jit_address *find_address(struct jit_process *process, uint64_t address)
{
	uint32_t id = hashmap_intern(&process->address_ids, address, process->addresses.len);

	if (id == process->addresses.len) {
		vector_push(&process->addresses, (struct jit_address){ address, UINT64_MAX });
		vector_push(&process->located.ids, id);
	}
	return &process->addresses.at[id];
}

static uint32_t dso_of_version(struct jit_process *process, struct jit_address *entry,
			       uint32_t symbol)
{
	const uint64_t key[] = { hashmap_key(process->id, symbol), entry->address };
	struct jit_set *set = process->set;
	uint32_t id = intern_bytes(&set->version_keys, key, sizeof(key));

	if (id == set->version_dsos.len) {
		struct jit_dso *jit = nth_dso(process, ++entry->versions);

		hashmap_put(&jit->symbol_ids, entry->address, symbol);
		vector_push(&set->version_dsos, jit->dso.id);
	}
	return set->version_dsos.at[id];
}

static void mark_unnamed(struct jit_process *process, struct jit_address *entry, uint64_t time_ns)
{
	if (entry->unnamed_ns != UINT64_MAX)
		return;
	entry->unnamed_ns = MIN(time_ns, UINT64_MAX - 1);
	vector_push(&process->unnamed.ids, entry - process->addresses.at);
	jit_process_mark_dirty(process);
}

uint32_t jit_process_locate(struct jit_process *process, uint64_t address, uint64_t time_ns)
{
	struct jit_address *entry = find_address(process, address);
	struct jit_match match = { .until_ns = UINT64_MAX };

	process->latest_ns = MAX(process->latest_ns, time_ns);
	if (time_ns >= entry->from_ns && time_ns < entry->until_ns &&
	    entry->line_count == process->dated.lines.len)
		return entry->dso;
	match_dated(process, address, time_ns, &match);
	match_late(process, address, &match);
	entry->from_ns = time_ns;
	entry->until_ns = match.until_ns;
	entry->line_count = process->dated.lines.len;
	entry->dso = match.len ? dso_of_version(process, entry, name_match(process, &match)) :
				 jit_process_dso(process);
	if (!match.len)
		mark_unnamed(process, entry, time_ns);
	return entry->dso;
}

/*
 * Names an address that had no name when it ran. Returns the id of its symbol, or HASHMAP_ABSENT.
 */
static uint32_t name_late(struct jit_dso *jit, uint64_t address)
{
	struct jit_match match = { 0 };

	match_late(jit->process, address, &match);
	if (!match.len)
		match_undated(jit->process, address, &match);
	if (!match.len)
		return HASHMAP_ABSENT;

	uint32_t symbol = name_match(jit->process, &match);

	hashmap_put(&jit->symbol_ids, address, symbol);
	return symbol;
}

void jit_process_name_late(struct jit_process *process)
{
	vector_for_each(const uint32_t, id, &process->unnamed.ids)
		name_late(nth_dso(process, 0), process->addresses.at[*id].address);
}

void jit_process_pass_unnamed(struct jit_process *process)
{
	vector_for_each(const uint32_t, id, &process->unnamed.ids) {
		uint64_t address = process->addresses.at[*id].address;

		if (hashmap_get(&nth_dso(process, 0)->symbol_ids, address) == HASHMAP_ABSENT)
			mark_unnamed(process->parent, find_address(process->parent, address),
				     UINT64_MAX);
	}
}

static void explain_miss(struct dso *dso)
{
	const struct jit_process *process = jit_of(dso)->process;

	notes_release(&dso->problems);
	/* A child that has no map of its own runs what its parent's map describes. */
	while (process->failure == ENOENT && process->parent)
		process = process->parent;
	notes_append(&dso->problems, &process->problems);
	if (!dso->problems.len)
		dso_add_problem(dso, "no line of '/tmp/perf-%u.map' covers it", process->pid);
}

static const struct symbol *find_symbol(struct dso *dso, uint64_t address)
{
	struct jit_dso *jit = jit_of(dso);
	uint32_t id = hashmap_get(&jit->symbol_ids, address);

	if (id == HASHMAP_ABSENT && jit->process)
		id = name_late(jit, address);
	if (id != HASHMAP_ABSENT)
		return &jit->set->symbols.at[id]->symbol;
	if (jit->process)
		explain_miss(dso);
	return NULL;
}

/* The name is demangled already. */
static const char *symbol_name(struct dso *dso, const struct symbol *symbol)
{
	(void)dso;
	return symbol->name;
}

/* The addresses of generated code hold for one process. */
static struct dso_id merge_key(const struct dso *dso, uint32_t set_number)
{
	return (struct dso_id){ .device = set_number, .inode = dso->id };
}

static void import_symbol(struct dso *dso, const struct dso *other, uint64_t address,
			  const struct symbol *symbol)
{
	struct jit_dso *jit = jit_of(dso);

	jit->set = jit_set_of(dso->set);
	jit->pid = jit_of(other)->pid;
	hashmap_put(&jit->symbol_ids, address,
		    intern_symbol(dso->set, jit->pid,
				  *CONTAINER_OF(symbol, const struct jit_symbol, symbol)));
}

static void release(struct dso *dso)
{
	hashmap_release(&jit_of(dso)->symbol_ids);
}

static const struct dso_ops jit_dso_ops = {
	.size = sizeof(struct jit_dso),
	.is_generated = true,
	.keeps_frame_pointer = true,
	.no_file = "it was made at run time, as by a JIT compiler, and is in no file",
	.release = release,
	.find_symbol = find_symbol,
	.symbol_name = symbol_name,
	.merge_key = merge_key,
	.import_symbol = import_symbol,
};

bool jit_is_ambiguous(struct dso *dso, uint64_t address)
{
	const struct symbol *symbol = dso->ops == &jit_dso_ops ? dso_find_symbol(dso, address) :
								 NULL;

	return symbol && CONTAINER_OF(symbol, const struct jit_symbol, symbol)->is_ambiguous;
}
