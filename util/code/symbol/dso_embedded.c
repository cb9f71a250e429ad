/* Names that travel in a recording: taken from the modules at its end, and given back to them. */
#include "code/symbol/dso_private.h"

static void describe(const char *path, const struct dso_id *identity, struct strbuf *key)
{
	const struct build_id *id = &identity->build_id;
	const uint64_t numbers[] = { identity->device, identity->inode };

	strbuf_add(key, path, strlen(path) + 1);
	if (id->size)
		strbuf_add(key, id->bytes, MIN(id->size, sizeof(id->bytes)));
	else
		strbuf_add(key, numbers, sizeof(numbers));
}

static struct saved_dso copy_saved(struct saved_dso saved, struct arena *arena)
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

bool dso_source_was_left_out(const struct dso *dso)
{
	const struct saved_dso *saved = dso_saved(dso);

	return saved && saved->frame_count &&
	       saved->frames[saved->frame_count - 1].file_offset == SOURCE_LEFT_OUT;
}

struct saved_dso dso_save(struct dso *dso, const uint64_t *file_offsets, size_t count,
			  struct arena *arena)
{
	if (dso->kind == DSO_ELF) {
		SCOPED(arena) scratch = { 0 };

		return copy_saved(dso_save_file(dso, file_offsets, count, &scratch), arena);
	}

	struct saved_dso saved = { dso->path, dso->identity };
	VECTOR(struct saved_symbol) symbols = { 0 };
	SCOPED(hashmap) seen = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct symbol *found = dso_find_symbol(dso, file_offsets[i]);

		if (found && hashmap_intern(&seen, (uintptr_t)found, symbols.len) == symbols.len)
			vector_push(&symbols, (struct saved_symbol){ found->file_offset,
								     found->size, found->name });
	}

	const struct note *problem = dso_problem(dso);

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

void dsos_restore(struct dsos *dsos, const struct saved_dsos *all)
{
	vector_for_each(const struct saved_dso, saved, all) {
		SCOPED(strbuf) key = { 0 };

		describe(saved->path, &saved->identity, &key);
		if (intern_bytes(&dsos->saved_keys, key.at, key.len) == dsos->saved.len)
			vector_push(&dsos->saved, copy_saved(*saved, &dsos->arena));
	}
}

const struct saved_dso *dso_saved(const struct dso *dso)
{
	SCOPED(strbuf) key = { 0 };

	describe(dso->path, &dso->identity, &key);

	uint32_t index = interner_find(&dso->set->saved_keys, key.at, key.len);

	return index == HASHMAP_ABSENT ? NULL : &dso->set->saved.at[index];
}

bool dso_symbols_are_stale(const struct dso *dso)
{
	return dso->kind == DSO_ELF && dso->code && dso_saved(dso) &&
	       !dso_is_recorded_file(dso, dso->code);
}

/* The file may be readable now, or its debug symbols installed. */
static bool load_better_names(struct dso *dso, const struct saved_dso *saved)
{
	dso_load_elf(dso);
	if (dso->code && (!dso->problems.len || !saved->symbol_count))
		return true;
	symtab_release(&dso->symtab);
	notes_release(&dso->problems);
	return false;
}

bool dso_load_saved(struct dso *dso)
{
	const struct saved_dso *saved = dso_saved(dso);

	if (!saved || dso->ignores_saved)
		return false;
	if (saved->problem && dso->kind == DSO_ELF && load_better_names(dso, saved))
		return true;
	for (size_t i = 0; i < saved->symbol_count; i++) {
		const struct saved_symbol *symbol = &saved->symbols[i];

		symtab_add(&dso->symtab,
			   (struct symbol){ symbol->file_offset, symbol->size, symbol->name },
			   SYMBOL_SETTLED);
	}
	if (saved->problem) {
		struct note *note = notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code", "%s",
					      saved->problem);

		if (saved->hint)
			note_hint(note, "%s", saved->hint);
		dso->missed = true;
	}
	return true;
}
