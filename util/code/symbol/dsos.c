/* The set of DSOs: which kind a mapping is of, and what the recording says about each DSO. */
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/symbol/dso_private.h"

/* A mapping is of the first kind that matches its path. One without matches() takes any path. */
#define KINDS(X)                \
	X(kernel_dso_ops)       \
	X(guest_kernel_dso_ops) \
	X(kmodule_dso_ops)      \
	X(vdso_dso_ops)         \
	X(anon_dso_ops)         \
	X(elf_dso_ops)

#define DECLARE(ops) extern const struct dso_ops ops;
#define LIST(ops) &ops,

KINDS(DECLARE)
static const struct dso_ops *const kinds[] = { KINDS(LIST) };

static const struct dso_ops unknown_dso_ops = { .no_file = "no mapping covers those addresses" };

struct dsos_state {
	const struct dsos_state_type *type;
	void *state;
};

struct dso *dsos_add(struct dsos *dsos, const struct dso_ops *ops, const char *path)
{
	struct dso *dso = arena_alloc(&dsos->arena, MAX(ops->size, sizeof(*dso)));

	*dso = (struct dso){ ops, dsos, dsos->all.len, path, str_basename(path) };
	vector_push(&dsos->all, dso);
	return dso;
}

struct dsos *dsos_new(void)
{
	struct dsos *dsos = xcalloc(1, sizeof(*dsos));

	dsos_add(dsos, &unknown_dso_ops, "[unknown]");
	return dsos;
}

static void dso_release(struct dso *dso)
{
	if (dso->ops->release)
		dso->ops->release(dso);
	symtab_release(&dso->symtab);
	notes_release(&dso->problems);
	vector_release(&dso->embedded_source.found);
	hashmap_release(&dso->import.offsets);
}

void dsos_free(struct dsos *dsos)
{
	if (!dsos)
		return;
	vector_for_each(struct dso *, dso, &dsos->all)
		dso_release(*dso);
	vector_for_each(struct dsos_state, each, &dsos->states) {
		if (each->type->release)
			each->type->release(each->state);
	}
	vector_release(&dsos->all);
	interner_release(&dsos->keys);
	ids_release(&dsos->ids);
	vector_release(&dsos->states);
	interner_release(&dsos->build_id_paths);
	vector_release(&dsos->build_ids);
	interner_release(&dsos->embedded_keys);
	vector_release(&dsos->embedded);
	arena_release(&dsos->arena);
	free(dsos);
}

void *dsos_state(struct dsos *dsos, const struct dsos_state_type *type)
{
	vector_for_each(const struct dsos_state, each, &dsos->states) {
		if (each->type == type)
			return each->state;
	}

	void *state = arena_alloc(&dsos->arena, type->size);

	if (type->init)
		type->init(state);
	vector_push(&dsos->states, (struct dsos_state){ type, state });
	return state;
}

/* The key starts with the path and its NUL, so its interned copy also serves as the path. */
static void make_key(const char *path, const struct dso_id *identity, struct strbuf *key)
{
	const struct build_id *id = &identity->build_id;
	const uint64_t numbers[] = { identity->device, identity->inode };

	strbuf_add(key, path, strlen(path) + 1);
	if (id->size)
		strbuf_add(key, id->bytes, MIN(id->size, sizeof(id->bytes)));
	else
		strbuf_add(key, numbers, sizeof(numbers));
}

struct dso *dsos_findnew_as(struct dsos *dsos, const struct dso_ops *ops, const char *path,
			    const struct dso_id *identity)
{
	SCOPED(strbuf) key = { 0 };

	make_key(path, identity, &key);
	if (!identity->build_id.size)
		strbuf_add(&key, &identity->modified_ns, sizeof(identity->modified_ns));
	strbuf_add(&key, &ops, sizeof(ops));

	uint32_t index = intern_bytes(&dsos->keys, key.at, key.len);

	if (index == dsos->ids.len) {
		struct dso *dso = dsos_add(dsos, ops, interner_get(&dsos->keys, index));

		dso->identity = *identity;
		vector_push(&dsos->ids, dso->id);
		if (ops->init)
			ops->init(dso);
	}
	return dsos->all.at[dsos->ids.at[index]];
}

struct dso *dsos_findnew(struct dsos *dsos, const char *path, const struct dso_id *identity,
			 bool in_kernel)
{
	const struct dso_ops *const *kind = kinds;

	while ((*kind)->in_kernel != in_kernel || ((*kind)->matches && !(*kind)->matches(path)))
		kind++;
	return dsos_findnew_as(dsos, *kind, path, identity);
}

struct dso *dsos_get(const struct dsos *dsos, uint32_t id)
{
	return dsos->all.at[id];
}

uint32_t dsos_count(const struct dsos *dsos)
{
	return dsos->all.len;
}

void dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *build_id,
		       bool in_kernel)
{
	/* perf lists the kernel under the path of its image, where it found one. */
	if (in_kernel && str_after(str_basename(path), "vmlinux")) {
		dsos->kernel_is_vmlinux = true;
		path = KERNEL_PATH;
	}

	uint32_t index = intern_string(&dsos->build_id_paths, path);

	/* If two builds ran under one path, the table cannot say which a mapping was. */
	if (index == dsos->build_ids.len)
		vector_push(&dsos->build_ids, *build_id);
	else if (!build_id_equal(&dsos->build_ids.at[index], build_id))
		dsos->build_ids.at[index].size = 0;
}

struct build_id dso_recorded_build_id(const struct dso *dso)
{
	const struct dsos *set = dso->set;
	uint32_t index = interner_find(&set->build_id_paths, dso->path, strlen(dso->path));

	if (dso->identity.build_id.size || index == HASHMAP_ABSENT)
		return dso->identity.build_id;
	return set->build_ids.at[index];
}

struct embedded_dso embedded_dso_copy(struct embedded_dso embedded, struct arena *arena)
{
	struct embedded_symbol *symbols = arena_alloc(arena,
						      embedded.symbol_count * sizeof(*symbols));

	for (size_t i = 0; i < embedded.symbol_count; i++) {
		symbols[i] = embedded.symbols[i];
		symbols[i].name = arena_strdup(arena, symbols[i].name);
	}
	embedded.symbols = symbols;

	struct embedded_frame *frames = arena_alloc(arena, embedded.frame_count * sizeof(*frames));

	for (size_t i = 0; i < embedded.frame_count; i++) {
		frames[i] = embedded.frames[i];
		frames[i].function = arena_strdup(arena, frames[i].function);
		frames[i].path = arena_strdup(arena, frames[i].path);
	}
	embedded.frames = frames;
	embedded.path = arena_strdup(arena, embedded.path);
	embedded.problem = arena_strdup(arena, embedded.problem);
	embedded.hint = arena_strdup(arena, embedded.hint);
	return embedded;
}

void dsos_add_embedded(struct dsos *dsos, const struct embedded_dsos *all)
{
	vector_for_each(const struct embedded_dso, embedded, all) {
		SCOPED(strbuf) key = { 0 };

		make_key(embedded->path, &embedded->identity, &key);
		if (intern_bytes(&dsos->embedded_keys, key.at, key.len) == dsos->embedded.len)
			vector_push(&dsos->embedded, embedded_dso_copy(*embedded, &dsos->arena));
	}
}

const struct embedded_dso *dso_embedded(const struct dso *dso)
{
	SCOPED(strbuf) key = { 0 };

	make_key(dso->path, &dso->identity, &key);

	uint32_t index = interner_find(&dso->set->embedded_keys, key.at, key.len);

	return index == HASHMAP_ABSENT ? NULL : &dso->set->embedded.at[index];
}

void dsos_set_search(struct dsos *dsos, const struct symbol_search *search)
{
	dsos->search = *search;
}

void dsos_set_recording_time(struct dsos *dsos, const struct timespec *time)
{
	dsos->recording_time = *time;
}

void dsos_expect_embedded(struct dsos *dsos)
{
	dsos->expects_embedded = true;
}

void dsos_set_start_time(struct dsos *dsos, uint64_t started_ns)
{
	dsos->started_ns = started_ns;
}

void dsos_set_kernel_release(struct dsos *dsos, const char *release)
{
	struct utsname running;

	dsos->same_kernel_release = uname(&running) == 0 && str_equal(running.release, release);
}

void dsos_start_pinning(struct dsos *dsos)
{
	/* Files are stamped by the coarse clock. */
	dsos->pinning_since_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
}
