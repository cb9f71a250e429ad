/* Names that travel in a recording: taken from the modules at its end, and given back to them. */
#include "code/symbol/dso_private.h"

static void describe(const char *path, const struct file_identity *identity, struct strbuf *key)
{
	const struct build_id *id = &identity->build_id;
	const uint64_t numbers[] = { identity->device, identity->inode };

	strbuf_add(key, path, strlen(path) + 1);
	if (id->size)
		strbuf_add(key, id->bytes, MIN(id->size, sizeof(id->bytes)));
	else
		strbuf_add(key, numbers, sizeof(numbers));
}

static struct saved_module copy_saved(struct saved_module saved, struct arena *arena)
{
	struct saved_symbol *symbols = arena_alloc(arena, saved.symbol_count * sizeof(*symbols));

	for (size_t i = 0; i < saved.symbol_count; i++) {
		symbols[i] = saved.symbols[i];
		symbols[i].name = arena_strdup(arena, symbols[i].name);
	}
	saved.symbols = symbols;

	struct saved_frame *frames = arena_alloc(arena, saved.frame_count * sizeof(*frames));

	for (size_t i = 0; i < saved.frame_count; i++) {
		frames[i] = saved.frames[i];
		frames[i].function = arena_strdup(arena, frames[i].function);
		frames[i].path = arena_strdup(arena, frames[i].path);
	}
	saved.frames = frames;
	saved.path = arena_strdup(arena, saved.path);
	saved.problem = arena_strdup(arena, saved.problem);
	saved.hint = arena_strdup(arena, saved.hint);
	return saved;
}

bool module_source_was_left_out(const struct module *module)
{
	const struct saved_module *saved = module_saved(module);

	return saved && saved->frame_count &&
	       saved->frames[saved->frame_count - 1].file_offset == SOURCE_LEFT_OUT;
}

struct saved_module module_save(struct module *module, const uint64_t *file_offsets, size_t count,
				struct arena *arena)
{
	if (module->kind == MODULE_FILE) {
		SCOPED(arena) scratch = { 0 };

		return copy_saved(module_save_file(module, file_offsets, count, &scratch), arena);
	}

	struct saved_module saved = { module->path, module->identity };
	VECTOR(struct saved_symbol) symbols = { 0 };
	SCOPED(map) seen = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct symbol *found = module_find_symbol(module, file_offsets[i]);

		if (found && map_intern(&seen, (uintptr_t)found, symbols.len) == symbols.len)
			vector_push(&symbols, (struct saved_symbol){ found->file_offset,
								     found->size, found->name });
	}

	const struct note *problem = module_problem(module);

	if (problem) {
		saved.problem = problem->text;
		saved.hint = problem->hint;
	}
	saved.symbols = symbols.at;
	saved.symbol_count = symbols.len;
	saved = copy_saved(saved, arena);
	vector_release(&symbols);
	return saved;
}

void modules_restore(struct modules *modules, const struct saved_modules *all)
{
	vector_for_each(const struct saved_module, saved, all) {
		SCOPED(strbuf) key = { 0 };

		describe(saved->path, &saved->identity, &key);
		if (intern_bytes(&modules->saved_keys, key.at, key.len) == modules->saved.len)
			vector_push(&modules->saved, copy_saved(*saved, &modules->arena));
	}
}

const struct saved_module *module_saved(const struct module *module)
{
	SCOPED(strbuf) key = { 0 };

	describe(module->path, &module->identity, &key);

	uint32_t index = interner_find(&module->set->saved_keys, key.at, key.len);

	return index == MAP_ABSENT ? NULL : &module->set->saved.at[index];
}

bool module_was_misnamed(const struct module *module)
{
	return module->kind == MODULE_FILE && module->code && module_saved(module) &&
	       !module_is_recorded_file(module, module->code);
}

/* The file may be readable now, or its debug symbols installed. */
static bool load_better_names(struct module *module, const struct saved_module *saved)
{
	module_load_file(module);
	if (module->code && (!module->problems.len || !saved->symbol_count))
		return true;
	symtab_release(&module->symtab);
	notes_release(&module->problems);
	return false;
}

bool module_load_saved(struct module *module)
{
	const struct saved_module *saved = module_saved(module);

	if (!saved || module->ignores_saved)
		return false;
	if (saved->problem && module->kind == MODULE_FILE && load_better_names(module, saved))
		return true;
	for (size_t i = 0; i < saved->symbol_count; i++) {
		const struct saved_symbol *symbol = &saved->symbols[i];

		symtab_add(&module->symtab,
			   (struct symbol){ symbol->file_offset, symbol->size, symbol->name },
			   SYMBOL_SETTLED);
	}
	if (saved->problem) {
		struct note *note = notes_add(&module->problems, "%s", saved->problem);

		if (saved->hint)
			note_hint(note, "%s", saved->hint);
		module->missed = true;
	}
	return true;
}
