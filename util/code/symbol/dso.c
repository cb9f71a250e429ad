#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/symbol/dso_private.h"
#include "code/symbol/shared_code.h"

static const struct loader {
	void (*load)(struct dso *dso);
	struct build_id (*local_id)(struct dso *dso);
} loaders[] = {
	[DSO_UNKNOWN] = { NULL, NULL },
	[DSO_ELF] = { dso_load_elf, dso_local_file_id },
	[DSO_ANONYMOUS] = { dso_load_anonymous, NULL },
	[DSO_VDSO] = { dso_load_vdso, dso_local_vdso_id },
	[DSO_KERNEL] = { dso_load_kernel, dso_local_kernel_id },
	[DSO_KMODULE] = { dso_load_kmodule, dso_local_kmodule_id },
};

/* Paths that the kernel makes up for memory with no file behind it. */
static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero",
						"/memfd:", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (str_after(path, prefixes[i]))
			return true;
	}
	return path[0] != '/';
}

/* From /lib/modules/6.1/snd-pcm.ko.xz to [snd_pcm]. */
static const char *kmodule_name(const char *path, struct arena *arena)
{
	const char *base = str_basename(path), *suffix = strstr(base, ".ko");

	if (!suffix)
		return base;

	char *name = arena_printf(arena, "[%.*s]", (int)(suffix - base), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void classify(struct dso *dso, const char *path, bool in_kernel)
{
	const char *reference = str_after(path, KERNEL_PATH);

	dso->path = dso->name = path;
	if (in_kernel && reference) {
		dso->kind = DSO_KERNEL;
		dso->path = dso->name = KERNEL_PATH;
		dso->reference_symbol = reference;
		dso->set->kernel = dso;
	} else if (in_kernel && str_equal(path, GUEST_KERNEL_PATH)) {
		dso->kind = DSO_KERNEL;
	} else if (in_kernel) {
		dso->kind = DSO_KMODULE;
		dso->name = kmodule_name(path, &dso->set->arena);
	} else if (str_equal(path, VDSO_PATH) || str_equal(path, VDSO32_PATH)) {
		dso->kind = DSO_VDSO;
		dso->name = VDSO_PATH;
	} else {
		dso->kind = is_anonymous(path) ? DSO_ANONYMOUS : DSO_ELF;
		dso->name = str_equal(path, "//anon") || !path[0] ? "[anon]" : str_basename(path);
	}
}

static struct dso *add_dso(struct dsos *dsos)
{
	struct dso *dso = arena_alloc(&dsos->arena, sizeof(*dso));

	dso->set = dsos;
	dso->id = dsos->all.len;
	vector_push(&dsos->all, dso);
	return dso;
}

struct dsos *dsos_new(void)
{
	struct dsos *dsos = xcalloc(1, sizeof(*dsos));
	struct dso *unknown = add_dso(dsos);

	unknown->path = unknown->name = "[unknown]";
	intern_string(&dsos->keys, "");
	pthread_mutex_init(&dsos->kallsyms_lock, NULL);
	return dsos;
}

static void dso_release(struct dso *dso)
{
	symtab_release(&dso->symtab);
	symtab_release(&dso->stubs);
	symtab_release(&dso->bounds);
	arena_release(&dso->made_names);
	hashmap_release(&dso->adopted_names);
	hashmap_release(&dso->jit.symbol_ids);
	elf_file_free(dso->code);
	dso_source_free(dso->source);
	elf_file_free(dso->debug);
	elf_file_free(dso->hold.mapped);
	elf_file_free(dso->hold.copy);
	elf_file_free(dso->hold.supplement);
	saving_free(dso->saving);
	elf_file_free(dso->embedded);
	notes_release(&dso->problems);
	shared_codes_free(dso->shared);
}

void dsos_free(struct dsos *dsos)
{
	if (!dsos)
		return;
	vector_for_each(struct dso *, dso, &dsos->all)
		dso_release(*dso);
	vector_release(&dsos->all);
	interner_release(&dsos->keys);
	jit_set_release(&dsos->jit);
	interner_release(&dsos->expected_paths);
	vector_release(&dsos->expected_ids);
	interner_release(&dsos->saved_keys);
	vector_release(&dsos->saved);
	pthread_mutex_destroy(&dsos->kallsyms_lock);
	kallsyms_release(&dsos->kallsyms);
	arena_release(&dsos->arena);
	free(dsos);
}

/* The key starts with the path and its NUL, so the interned copy serves as the module's path. */
static uint32_t intern_key(struct dsos *dsos, const char *path, const struct dso_id *identity,
			   bool in_kernel)
{
	const uint64_t numbers[] = { identity->device, identity->inode, identity->modified_ns };
	const struct build_id *id = &identity->build_id;
	SCOPED(strbuf) key = { 0 };

	strbuf_add(&key, path, strlen(path) + 1);
	strbuf_add_char(&key, in_kernel ? 'k' : 'u');
	if (id->size)
		strbuf_add(&key, id->bytes, MIN(id->size, sizeof(id->bytes)));
	else
		strbuf_add(&key, numbers, sizeof(numbers));
	return intern_bytes(&dsos->keys, key.at, key.len);
}

struct dso *dsos_findnew(struct dsos *dsos, const char *path, const struct dso_id *identity,
			 bool in_kernel)
{
	uint32_t id = intern_key(dsos, path, identity, in_kernel);

	if (id == dsos->all.len) {
		struct dso *dso = add_dso(dsos);

		dso->identity = *identity;
		classify(dso, interner_get(&dsos->keys, id), in_kernel);
	}
	return dsos->all.at[id];
}

struct dso *dsos_intern_unsaved(struct dsos *dsos, struct dso *other)
{
	const uint32_t key[] = { 0, other->id };
	uint32_t id = intern_bytes(&dsos->keys, key, sizeof(key));

	if (id == dsos->all.len) {
		struct dso *dso = add_dso(dsos);

		dso->ignores_saved = true;
		dso->kind = other->kind;
		dso->path = other->path;
		dso->name = other->name;
		dso->identity = other->identity;
		dso->reference_symbol = other->reference_symbol;
		dso->reference_address = other->reference_address;
	}
	return dsos->all.at[id];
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

	uint32_t index = intern_string(&dsos->expected_paths, path);

	/* If two builds ran under one path, the table cannot say which a mapping was. */
	if (index == dsos->expected_ids.len)
		vector_push(&dsos->expected_ids, *build_id);
	else if (!build_id_equal(&dsos->expected_ids.at[index], build_id))
		dsos->expected_ids.at[index].size = 0;
}

void dsos_set_search(struct dsos *dsos, const struct symbol_search *search)
{
	dsos->search = *search;
}

void dsos_set_recording_time(struct dsos *dsos, const struct timespec *time)
{
	dsos->recording_time = *time;
}

void dsos_expect_saved(struct dsos *dsos)
{
	dsos->expects_saved = true;
}

void dsos_set_start_time(struct dsos *dsos, uint64_t started_ns)
{
	dsos->started_ns = started_ns;
}

void dso_set_reference_address(struct dso *dso, uint64_t address)
{
	dso->reference_address = address;
}

void dso_set_remapped(struct dso *dso)
{
	dso->remapped = true;
}

bool dso_is_remapped(const struct dso *dso)
{
	return dso->remapped;
}

uint32_t dso_id(const struct dso *dso)
{
	return dso->id;
}

enum dso_kind dso_kind(const struct dso *dso)
{
	return dso->kind;
}

const char *dso_path(const struct dso *dso)
{
	return dso->path;
}

const char *dso_name(const struct dso *dso)
{
	if (dso == dso->set->kernel && dso->set->kernel_is_vmlinux)
		return "[kernel.vmlinux]";
	return dso->name;
}

struct build_id dso_recorded_build_id(const struct dso *dso)
{
	const struct dsos *set = dso->set;
	uint32_t index = interner_find(&set->expected_paths, dso->path, strlen(dso->path));

	if (dso->identity.build_id.size || index == HASHMAP_ABSENT)
		return dso->identity.build_id;
	return set->expected_ids.at[index];
}

bool dso_build_id(struct dso *dso, struct build_id *build_id)
{
	*build_id = dso_recorded_build_id(dso);
	if (!build_id->size && loaders[dso->kind].local_id)
		*build_id = loaders[dso->kind].local_id(dso);
	return build_id->size != 0;
}

const struct symbol *dso_find_symbol(struct dso *dso, uint64_t file_offset)
{
	if (dso->jit.pid)
		return dso_find_jit_symbol(dso, file_offset);
	if (!dso->loaded && loaders[dso->kind].load) {
		if (!dso->is_adopted && !dso_load_saved(dso))
			loaders[dso->kind].load(dso);
		symtab_finish(&dso->symtab);
		dso->loaded = true;
	}

	const struct symbol *symbol = symtab_find(&dso->symtab, file_offset);

	if (!dso->is_overwritten)
		symbol = dso_infer_symbol(dso, file_offset, symbol);
	else if (symbol && !symtab_has_readable_name(symbol))
		symbol = NULL;
	dso->missed = dso->missed || !symbol || symbol_name_is_placeholder(symbol->name);
	return symbol;
}

const char *dso_symbol_name(struct dso *dso, const struct symbol *symbol)
{
	const char *name = symbol->name;

	/* These are no linker's names, so an @ in them starts no version. */
	if (dso->jit.pid || str_ends_with(name, "@plt") || symbol_name_is_placeholder(name))
		return name;

	const struct shared_code *shared = dso_shared_code(dso, symbol);

	return shared ? shared->label : symtab_readable_name(&dso->symtab, symbol);
}

bool dso_is_unverified(const struct dso *dso)
{
	if (dso->is_adopted)
		return dso->adopted_unverified;
	if (dso->jit.pid || !dso->symtab.entries.len || dso_recorded_build_id(dso).size)
		return false;
	if (dso->kind == DSO_ELF && dso->set->search.root)
		return !dso_saved(dso) && !dso->identity.modified_ns;
	/* An inode keeps its number when it is overwritten, which only the recorder would know. */
	if (dso->kind == DSO_ELF)
		return !dso->identity.inode ||
		       (dso->set->expects_saved && !dso->set->started_ns && !dso_saved(dso));
	return !dsos_recorded_kernel_id(dso->set).size;
}

/* A stripped library whose exports hold every sample has nothing to explain. */
const struct note *dso_problem(const struct dso *dso)
{
	return dso->missed && dso->problems.len ? &dso->problems.at[0] : NULL;
}
