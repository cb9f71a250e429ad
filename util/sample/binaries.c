#include "sample/binaries.h"

#include "symbol/build_id.h"

void binaries_add(struct binaries *binaries, const struct mapping *mapping, bool in_kernel)
{
	uint32_t known = modules_count(binaries->modules);
	struct module *module = modules_intern(binaries->modules, mapping->path, &mapping->identity,
					       in_kernel);

	if (module_id(module) < known)
		return;

	struct recorded_binary binary = { .path = module_path(module), .in_kernel = in_kernel };
	uint32_t index = intern_string(&binaries->paths, binary.path);

	module_build_id(module, &binary.build_id);
	/* The table goes by path, so it cannot speak for one that held two programs. */
	if (index >= binaries->by_path.len)
		vector_push(&binaries->by_path, binary);
	else if (!build_id_equal(&binaries->by_path.at[index].build_id, &binary.build_id))
		binaries->by_path.at[index].build_id.size = 0;
}

void binaries_list(const struct binaries *binaries, struct recording *recording)
{
	vector_for_each(const struct recorded_binary, binary, &binaries->by_path) {
		if (!binary->build_id.size)
			continue;
		vector_push(&recording->binaries, *binary);
		vector_last(&recording->binaries)->path = arena_strdup(&recording->arena,
								       binary->path);
	}
}

void binaries_release(struct binaries *binaries)
{
	interner_release(&binaries->paths);
	vector_release(&binaries->by_path);
}
