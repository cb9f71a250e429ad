/* DSOs that stand for those of other sets, so that several recordings can be merged into one. */
#include "code/symbol/dso_private.h"
#include "code/symbol/shared_code.h"

struct dso *dsos_import(struct dsos *dsos, const struct dso *other, uint32_t set_number)
{
	if (dso_is_unknown(other))
		return dsos_get(dsos, 0);

	const struct dso_ops *ops = other->ops;
	struct dso_id identity = other->identity;

	identity.build_id = dso_recorded_build_id(other);

	struct dso_id key = ops->merge_key ? ops->merge_key(other, set_number) : identity;
	struct dso *dso = dsos_findnew_as(dsos, ops, other->path, &key);

	if (!dso->import.is_imported) {
		dso->import.is_imported = true;
		dso->name = arena_strdup(&dsos->arena, dso_name(other));
		dso->identity = identity;
	}
	dso->is_remapped |= other->is_remapped;
	return dso;
}

void dso_import_symbol(struct dso *dso, struct dso *other, uint64_t file_offset)
{
	const struct symbol *found = dso_find_symbol(other, file_offset);

	if (!dso->problems.len && dso_problem(other))
		notes_append(&dso->problems, &other->problems);
	dso->import.is_unverified |= dso_is_unverified(other);
	if (found && dso->ops->import_symbol) {
		dso->ops->import_symbol(dso, other, file_offset, found);
		return;
	}
	if (!found || hashmap_get(&dso->import.offsets, found->file_offset) != HASHMAP_ABSENT)
		return;

	const struct shared_code *shared = dso_shared_code(other, found);
	struct symbol symbol = *found;

	hashmap_put(&dso->import.offsets, found->file_offset, 0);
	for (size_t i = 0; i < (shared ? shared->linker_names.len : 1); i++) {
		symbol.name = arena_strdup(&dso->set->arena,
					   shared ? shared->linker_names.at[i] : found->name);
		symtab_add(&dso->symtab, symbol, SYMBOL_EMBEDDED);
	}
}
