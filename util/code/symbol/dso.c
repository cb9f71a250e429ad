#include "base/str.h"
#include "code/symbol/build_id.h"
#include "code/symbol/dso_private.h"
#include "code/symbol/shared_code.h"

static const struct loader {
	void (*load)(struct module *module);
	struct build_id (*local_id)(struct module *module);
} loaders[] = {
	[MODULE_UNKNOWN] = { NULL, NULL },
	[MODULE_FILE] = { module_load_file, module_local_file_id },
	[MODULE_ANONYMOUS] = { module_load_anonymous, NULL },
	[MODULE_VDSO] = { module_load_vdso, module_local_vdso_id },
	[MODULE_KERNEL] = { module_load_kernel, module_local_kernel_id },
	[MODULE_KERNEL_MODULE] = { module_load_kernel_module, module_local_kernel_module_id },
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
static const char *kernel_module_name(const char *path, struct arena *arena)
{
	const char *base = str_basename(path), *suffix = strstr(base, ".ko");

	if (!suffix)
		return base;

	char *name = arena_printf(arena, "[%.*s]", (int)(suffix - base), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void classify(struct module *module, const char *path, bool in_kernel)
{
	const char *reference = str_after(path, KERNEL_PATH);

	module->path = module->name = path;
	if (in_kernel && reference) {
		module->kind = MODULE_KERNEL;
		module->path = module->name = KERNEL_PATH;
		module->reference_symbol = reference;
		module->set->kernel = module;
	} else if (in_kernel && str_equal(path, GUEST_KERNEL_PATH)) {
		module->kind = MODULE_KERNEL;
	} else if (in_kernel) {
		module->kind = MODULE_KERNEL_MODULE;
		module->name = kernel_module_name(path, &module->set->arena);
	} else if (str_equal(path, VDSO_PATH) || str_equal(path, VDSO32_PATH)) {
		module->kind = MODULE_VDSO;
		module->name = VDSO_PATH;
	} else {
		module->kind = is_anonymous(path) ? MODULE_ANONYMOUS : MODULE_FILE;
		module->name = str_equal(path, "//anon") || !path[0] ? "[anon]" :
								       str_basename(path);
	}
}

static struct module *add_module(struct modules *modules)
{
	struct module *module = arena_alloc(&modules->arena, sizeof(*module));

	module->set = modules;
	module->id = modules->all.len;
	vector_push(&modules->all, module);
	return module;
}

struct modules *modules_new(void)
{
	struct modules *modules = xcalloc(1, sizeof(*modules));
	struct module *unknown = add_module(modules);

	unknown->path = unknown->name = "[unknown]";
	intern_string(&modules->keys, "");
	pthread_mutex_init(&modules->kallsyms_lock, NULL);
	return modules;
}

static void module_release(struct module *module)
{
	symtab_release(&module->symtab);
	symtab_release(&module->stubs);
	symtab_release(&module->bounds);
	arena_release(&module->made_names);
	map_release(&module->adopted_names);
	map_release(&module->jit.symbol_ids);
	elf_file_free(module->code);
	module_source_free(module->source);
	elf_file_free(module->debug);
	elf_file_free(module->hold.mapped);
	elf_file_free(module->hold.copy);
	elf_file_free(module->hold.supplement);
	saving_free(module->saving);
	elf_file_free(module->embedded);
	notes_release(&module->problems);
	shared_codes_free(module->shared);
}

void modules_free(struct modules *modules)
{
	if (!modules)
		return;
	vector_for_each(struct module *, module, &modules->all)
		module_release(*module);
	vector_release(&modules->all);
	interner_release(&modules->keys);
	jit_set_release(&modules->jit);
	interner_release(&modules->expected_paths);
	vector_release(&modules->expected_ids);
	interner_release(&modules->saved_keys);
	vector_release(&modules->saved);
	pthread_mutex_destroy(&modules->kallsyms_lock);
	kallsyms_release(&modules->kallsyms);
	arena_release(&modules->arena);
	free(modules);
}

/* The key starts with the path and its NUL, so the interned copy serves as the module's path. */
static uint32_t intern_key(struct modules *modules, const char *path,
			   const struct file_identity *identity, bool in_kernel)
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
	return intern_bytes(&modules->keys, key.at, key.len);
}

struct module *modules_intern(struct modules *modules, const char *path,
			      const struct file_identity *identity, bool in_kernel)
{
	uint32_t id = intern_key(modules, path, identity, in_kernel);

	if (id == modules->all.len) {
		struct module *module = add_module(modules);

		module->identity = *identity;
		classify(module, interner_get(&modules->keys, id), in_kernel);
	}
	return modules->all.at[id];
}

struct module *modules_intern_unsaved(struct modules *modules, struct module *other)
{
	const uint32_t key[] = { 0, other->id };
	uint32_t id = intern_bytes(&modules->keys, key, sizeof(key));

	if (id == modules->all.len) {
		struct module *module = add_module(modules);

		module->ignores_saved = true;
		module->kind = other->kind;
		module->path = other->path;
		module->name = other->name;
		module->identity = other->identity;
		module->reference_symbol = other->reference_symbol;
		module->reference_address = other->reference_address;
	}
	return modules->all.at[id];
}

struct module *modules_get(const struct modules *modules, uint32_t id)
{
	return modules->all.at[id];
}

uint32_t modules_count(const struct modules *modules)
{
	return modules->all.len;
}

void modules_expect(struct modules *modules, const char *path, const struct build_id *build_id,
		    bool in_kernel)
{
	/* perf lists the kernel under the path of its image, where it found one. */
	if (in_kernel && str_after(str_basename(path), "vmlinux")) {
		modules->kernel_is_vmlinux = true;
		path = KERNEL_PATH;
	}

	uint32_t index = intern_string(&modules->expected_paths, path);

	/* If two builds ran under one path, the table cannot say which a mapping was. */
	if (index == modules->expected_ids.len)
		vector_push(&modules->expected_ids, *build_id);
	else if (!build_id_equal(&modules->expected_ids.at[index], build_id))
		modules->expected_ids.at[index].size = 0;
}

void modules_set_search(struct modules *modules, const struct symbol_search *search)
{
	modules->search = *search;
}

void modules_set_recording_time(struct modules *modules, const struct timespec *time)
{
	modules->recording_time = *time;
}

void modules_expect_saved(struct modules *modules)
{
	modules->expects_saved = true;
}

void modules_set_start_time(struct modules *modules, uint64_t started_ns)
{
	modules->started_ns = started_ns;
}

void module_set_reference_address(struct module *module, uint64_t address)
{
	module->reference_address = address;
}

void module_set_remapped(struct module *module)
{
	module->remapped = true;
}

bool module_is_remapped(const struct module *module)
{
	return module->remapped;
}

uint32_t module_id(const struct module *module)
{
	return module->id;
}

enum module_kind module_kind(const struct module *module)
{
	return module->kind;
}

const char *module_path(const struct module *module)
{
	return module->path;
}

const char *module_name(const struct module *module)
{
	if (module == module->set->kernel && module->set->kernel_is_vmlinux)
		return "[kernel.vmlinux]";
	return module->name;
}

struct build_id module_recorded_build_id(const struct module *module)
{
	const struct modules *set = module->set;
	uint32_t index = interner_find(&set->expected_paths, module->path, strlen(module->path));

	if (module->identity.build_id.size || index == MAP_ABSENT)
		return module->identity.build_id;
	return set->expected_ids.at[index];
}

bool module_build_id(struct module *module, struct build_id *build_id)
{
	*build_id = module_recorded_build_id(module);
	if (!build_id->size && loaders[module->kind].local_id)
		*build_id = loaders[module->kind].local_id(module);
	return build_id->size != 0;
}

const struct symbol *module_find_symbol(struct module *module, uint64_t file_offset)
{
	if (module->jit.pid)
		return module_find_jit_symbol(module, file_offset);
	if (!module->loaded && loaders[module->kind].load) {
		if (!module->is_adopted && !module_load_saved(module))
			loaders[module->kind].load(module);
		symtab_finish(&module->symtab);
		module->loaded = true;
	}

	const struct symbol *symbol = symtab_find(&module->symtab, file_offset);

	if (!module->is_overwritten)
		symbol = module_infer_symbol(module, file_offset, symbol);
	else if (symbol && !symtab_has_readable_name(symbol))
		symbol = NULL;
	module->missed = module->missed || !symbol || symbol_name_is_placeholder(symbol->name);
	return symbol;
}

const char *module_symbol_name(struct module *module, const struct symbol *symbol)
{
	const char *name = symbol->name;

	/* These are no linker's names, so an @ in them starts no version. */
	if (module->jit.pid || str_ends_with(name, "@plt") || symbol_name_is_placeholder(name))
		return name;

	const struct shared_code *shared = module_shared_code(module, symbol);

	return shared ? shared->label : symtab_readable_name(&module->symtab, symbol);
}

bool module_is_unverified(const struct module *module)
{
	if (module->is_adopted)
		return module->adopted_unverified;
	if (module->jit.pid || !module->symtab.entries.len || module_recorded_build_id(module).size)
		return false;
	if (module->kind == MODULE_FILE && module->set->search.root)
		return !module_saved(module) && !module->identity.modified_ns;
	/* An inode keeps its number when it is overwritten, which only the recorder would know. */
	if (module->kind == MODULE_FILE)
		return !module->identity.inode ||
		       (module->set->expects_saved && !module->set->started_ns &&
			!module_saved(module));
	return !modules_recorded_kernel_id(module->set).size;
}

/* A stripped library whose exports hold every sample has nothing to explain. */
const struct note *module_problem(const struct module *module)
{
	return module->missed && module->problems.len ? &module->problems.at[0] : NULL;
}
