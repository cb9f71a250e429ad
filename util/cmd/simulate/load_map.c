#include "cmd/simulate/load_map.h"

#include "base/str.h"
#include "code/elf/elf_file.h"

#define READING "-- Reading syms from "

static bool read_address(const char *line, size_t length, const char *label, uint64_t *address)
{
	const char *at = memmem(line, length, label, strlen(label));

	if (!at)
		return false;
	at += strlen(label);
	return parse_digits(at, strspn(at, "0123456789abcdef"), 16, address);
}

void load_map_add_log(struct load_map *placements, uint32_t command, const char *log,
		      struct interner *objects)
{
	for (const char *path = log; (path = strstr(path, READING));) {
		path += strlen(READING);

		size_t path_length = strcspn(path, "\n");
		const char *next = path + path_length + (path[path_length] != '\0');
		size_t length = strcspn(next, "\n");
		uint64_t linked, loaded;

		if (read_address(next, length, "svma 0x", &linked) &&
		    read_address(next, length, "avma 0x", &loaded))
			vector_push(&placements->loaded,
				    (struct load_map_entry){
					    command, intern_bytes(objects, path, path_length),
					    loaded - linked });
	}
}

static const struct elf_file *file_of(struct load_map *placements, uint32_t object,
				      const struct interner *objects)
{
	while (placements->files.len <= object)
		vector_push(&placements->files, NULL);
	if (!placements->files.at[object])
		placements->files.at[object] = elf_file_open(interner_get(objects, object));
	return placements->files.at[object];
}

/* The newest comes first, because an address is used again after dlclose(). */
static void place(struct load_map *placements, uint32_t command, const struct interner *objects,
		  struct simulated_site *site)
{
	for (size_t i = placements->loaded.len; i--;) {
		const struct load_map_entry *placement = &placements->loaded.at[i];

		if (placement->command != command || site->elf_vaddr < placement->bias)
			continue;

		const struct elf_file *file = file_of(placements, placement->object, objects);
		uint64_t elf_vaddr = site->elf_vaddr - placement->bias, file_offset;

		if (file && elf_file_offset_of(file, elf_vaddr, &file_offset)) {
			site->object = placement->object;
			site->elf_vaddr = elf_vaddr;
			return;
		}
	}
}

void load_map_apply(struct load_map *placements, uint32_t command, const struct interner *objects,
		    struct simulated_task *task)
{
	vector_for_each(struct simulated_site, site, &task->sites)
		if (!*interner_get(objects, site->object))
			place(placements, command, objects, site);
}

void load_map_release(struct load_map *placements)
{
	for (size_t i = 0; i < placements->files.len; i++)
		elf_file_free(placements->files.at[i]);
	vector_release(&placements->files);
	vector_release(&placements->loaded);
}
