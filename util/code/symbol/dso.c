/* One DSO: what is the same for every kind, and the calls of its kind's operations. */
#include "base/str.h"
#include "code/symbol/dso_private.h"

uint64_t dso_map(struct dso *dso, uint64_t start, uint64_t page_offset)
{
	return dso->ops->map ? dso->ops->map(dso, start, page_offset) : start;
}

uint64_t dso_map_from_start(struct dso *dso, uint64_t start, uint64_t page_offset)
{
	(void)dso, (void)start, (void)page_offset;
	return 0;
}

void dso_set_remapped(struct dso *dso)
{
	dso->is_remapped = true;
}

bool dso_is_remapped(const struct dso *dso)
{
	return dso->is_remapped;
}

uint32_t dso_id(const struct dso *dso)
{
	return dso->id;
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

bool dso_build_id(struct dso *dso, struct build_id *build_id)
{
	*build_id = dso_recorded_build_id(dso);
	if (!build_id->size && dso->ops->build_id)
		*build_id = dso->ops->build_id(dso);
	return build_id->size != 0;
}

const struct symbol_search *dso_symbol_search(const struct dso *dso)
{
	return &dso->set->search;
}

struct timespec dso_recording_time(const struct dso *dso)
{
	return dso->set->recording_time;
}

bool dso_is_unknown(const struct dso *dso)
{
	return dso->id == 0;
}

bool dso_in_kernel(const struct dso *dso)
{
	return dso->ops->in_kernel;
}

bool dso_is_elf(const struct dso *dso)
{
	return dso->ops->open_elf != NULL;
}

bool dso_is_file(const struct dso *dso)
{
	return dso->ops->open_file != NULL;
}

bool dso_is_generated(const struct dso *dso)
{
	return dso->ops->is_generated;
}

bool dso_keeps_frame_pointer(const struct dso *dso)
{
	return dso->ops->keeps_frame_pointer;
}

static void add_embedded_symbols(struct dso *dso, const struct embedded_dso *embedded)
{
	for (size_t i = 0; i < embedded->symbol_count; i++) {
		const struct embedded_symbol *symbol = &embedded->symbols[i];

		symtab_add(&dso->symtab,
			   (struct symbol){ symbol->file_offset, symbol->size, symbol->name },
			   SYMBOL_EMBEDDED);
	}
	if (embedded->problem) {
		struct note *note = dso_add_problem(dso, "%s", embedded->problem);

		if (embedded->hint)
			note_hint(note, "%s", embedded->hint);
		dso->has_missed = true;
	}
}

static void load(struct dso *dso)
{
	const struct embedded_dso *embedded = dso->ignores_embedded ? NULL : dso_embedded(dso);

	if (!embedded)
		dso->ops->load(dso);
	else if (!embedded->problem || !dso->ops->load_better ||
		 !dso->ops->load_better(dso, embedded))
		add_embedded_symbols(dso, embedded);
}

const struct symbol *dso_find_symbol(struct dso *dso, uint64_t file_offset)
{
	const struct dso_ops *ops = dso->ops;

	if (!dso->is_loaded) {
		if (ops->load && !dso->import.is_imported)
			load(dso);
		symtab_finish(&dso->symtab);
		dso->is_loaded = true;
	}

	const struct symbol *symbol = ops->find_symbol ? ops->find_symbol(dso, file_offset) :
							 symtab_find(&dso->symtab, file_offset);

	dso->has_missed = dso->has_missed || !symbol || symbol_name_is_placeholder(symbol->name);
	return symbol;
}

bool symbol_name_is_placeholder(const char *name)
{
	return str_after(name, PLACEHOLDER_PREFIX) != NULL;
}

const char *dso_symbol_name(struct dso *dso, const struct symbol *symbol)
{
	/* pmt made these names, so an @ in them does not start a symbol version. */
	if (str_ends_with(symbol->name, "@plt") || symbol_name_is_placeholder(symbol->name))
		return symbol->name;
	return dso->ops->symbol_name ? dso->ops->symbol_name(dso, symbol) :
				       symtab_readable_name(&dso->symtab, symbol);
}

/*
 * A problem is reported only if a look-up failed: the exports of a stripped library may hold every
 * sample.
 */
const struct note *dso_problem(const struct dso *dso)
{
	return dso->has_missed && dso->problems.len ? &dso->problems.at[0] : NULL;
}

bool dso_is_unverified(const struct dso *dso)
{
	if (dso->import.is_imported)
		return dso->import.is_unverified;
	return dso->symtab.entries.len && !dso_recorded_build_id(dso).size &&
	       dso->ops->is_unverified && dso->ops->is_unverified(dso);
}

struct elf_file *dso_open_elf(struct dso *dso)
{
	return dso->ops->open_elf ? dso->ops->open_elf(dso) : NULL;
}

struct elf_file *dso_open_file(struct dso *dso, struct error *err)
{
	if (dso->ops->open_file)
		return dso->ops->open_file(dso, err);
	error_set(err, 0, "%s", dso->ops->no_file);
	return NULL;
}

static struct embedded_dso embed_symbols(struct dso *dso, const uint64_t *file_offsets,
					 size_t count, struct arena *scratch)
{
	struct embedded_dso embedded = { dso->path, dso->identity };
	SCOPED(hashmap) seen = { 0 };

	embedded.symbols = arena_alloc(scratch, count * sizeof(*embedded.symbols));
	for (size_t i = 0; i < count; i++) {
		const struct symbol *found = dso_find_symbol(dso, file_offsets[i]);

		if (found && hashmap_intern(&seen, (uintptr_t)found, embedded.symbol_count) ==
				     embedded.symbol_count)
			embedded.symbols[embedded.symbol_count++] = (struct embedded_symbol){
				found->file_offset, found->size, found->name
			};
	}

	const struct note *problem = dso_problem(dso);

	if (problem) {
		embedded.problem = problem->text;
		embedded.hint = problem->hint;
	}
	return embedded;
}

struct embedded_dso dso_embed(struct dso *dso, const uint64_t *file_offsets, size_t count,
			      struct arena *arena)
{
	SCOPED(arena) scratch = { 0 };
	struct embedded_dso embedded = dso->ops->embed ?
					       dso->ops->embed(dso, file_offsets, count, &scratch) :
					       embed_symbols(dso, file_offsets, count, &scratch);

	return embedded_dso_copy(embedded, arena);
}
