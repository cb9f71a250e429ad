/* Modules that stand for those of other sets, so that several recordings can share one. */
#include "code/symbol/dso_private.h"
#include "code/symbol/shared_code.h"

/* A kernel's addresses hold for one boot, and those of generated code for one process. */
static struct dso_id key_of(const struct dso *other, uint32_t set_number)
{
	struct dso_id key = other->identity;

	key.build_id = dso_recorded_build_id(other);
	if (other->kind == DSO_KERNEL)
		return (struct dso_id){ .device = hash_bytes(key.build_id.bytes, key.build_id.size),
					.inode = other->reference_address };
	if (other->kind == DSO_ANONYMOUS && other->jit.pid)
		return (struct dso_id){ .device = set_number, .inode = other->id };
	return key;
}

struct dso *dsos_import(struct dsos *dsos, const struct dso *other, uint32_t set_number)
{
	if (other->kind == DSO_UNKNOWN)
		return dsos_get(dsos, 0);

	struct dso_id key = key_of(other, set_number);
	bool in_kernel = other->kind == DSO_KERNEL || other->kind == DSO_KMODULE;
	struct dso *dso = dsos_findnew(dsos, other->path, &key, in_kernel);

	if (!dso->is_adopted) {
		dso->is_adopted = true;
		dso->kind = other->kind;
		dso->name = arena_strdup(&dsos->arena, dso_name(other));
		dso->identity = other->identity;
		dso->identity.build_id = dso_recorded_build_id(other);
		dso->jit.pid = other->jit.pid;
	}
	dso->remapped |= other->remapped;
	return dso;
}

void dso_import_name(struct dso *dso, struct dso *other, uint64_t file_offset)
{
	const struct symbol *found = dso_find_symbol(other, file_offset);

	if (!dso->problems.len && dso_problem(other))
		notes_append(&dso->problems, &other->problems);
	dso->adopted_unverified |= dso_is_unverified(other);
	if (found && dso->jit.pid) {
		dso_import_jit_symbol(dso, file_offset, found);
		return;
	}
	if (!found || hashmap_get(&dso->adopted_names, found->file_offset) != HASHMAP_ABSENT)
		return;

	const struct shared_code *shared = dso_shared_code(other, found);
	struct symbol symbol = *found;

	hashmap_put(&dso->adopted_names, found->file_offset, 0);
	for (size_t i = 0; i < (shared ? shared->linker_names.len : 1); i++) {
		symbol.name = arena_strdup(&dso->made_names,
					   shared ? shared->linker_names.at[i] : found->name);
		symtab_add(&dso->symtab, symbol, SYMBOL_SETTLED);
	}
}
