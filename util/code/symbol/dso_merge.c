/* Modules that stand for those of other sets, so that several recordings can share one. */
#include "code/symbol/dso_private.h"
#include "code/symbol/shared_code.h"

/* A kernel's addresses hold for one boot, and those of generated code for one process. */
static struct file_identity key_of(const struct module *other, uint32_t set_number)
{
	struct file_identity key = other->identity;

	key.build_id = module_recorded_build_id(other);
	if (other->kind == MODULE_KERNEL)
		return (struct file_identity){ .device = hash_bytes(key.build_id.bytes,
								    key.build_id.size),
					       .inode = other->reference_address };
	if (other->kind == MODULE_ANONYMOUS && other->jit.pid)
		return (struct file_identity){ .device = set_number, .inode = other->id };
	return key;
}

struct module *modules_adopt(struct modules *modules, const struct module *other,
			     uint32_t set_number)
{
	if (other->kind == MODULE_UNKNOWN)
		return modules_get(modules, 0);

	struct file_identity key = key_of(other, set_number);
	bool in_kernel = other->kind == MODULE_KERNEL || other->kind == MODULE_KERNEL_MODULE;
	struct module *module = modules_intern(modules, other->path, &key, in_kernel);

	if (!module->is_adopted) {
		module->is_adopted = true;
		module->kind = other->kind;
		module->name = arena_strdup(&modules->arena, module_name(other));
		module->identity = other->identity;
		module->identity.build_id = module_recorded_build_id(other);
		module->jit.pid = other->jit.pid;
	}
	module->remapped |= other->remapped;
	return module;
}

void module_adopt_name(struct module *module, struct module *other, uint64_t file_offset)
{
	const struct symbol *found = module_find_symbol(other, file_offset);

	if (!module->problems.len && module_problem(other))
		notes_append(&module->problems, &other->problems);
	module->adopted_unverified |= module_is_unverified(other);
	if (found && module->jit.pid) {
		module_adopt_jit_symbol(module, file_offset, found);
		return;
	}
	if (!found || map_get(&module->adopted_names, found->file_offset) != MAP_ABSENT)
		return;

	const struct shared_code *shared = module_shared_code(other, found);
	struct symbol symbol = *found;

	map_put(&module->adopted_names, found->file_offset, 0);
	for (size_t i = 0; i < (shared ? shared->linker_names.len : 1); i++) {
		symbol.name = arena_strdup(&module->made_names,
					   shared ? shared->linker_names.at[i] : found->name);
		symtab_add(&module->symtab, symbol, SYMBOL_SETTLED);
	}
}
