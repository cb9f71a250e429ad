/* Finds the object of a plain address, from the load addresses in valgrind's log. */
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

void load_map_add_log(struct load_map *load_map, uint32_t command, const char *log,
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
			vector_push(&load_map->loaded,
				    (struct load_map_entry){
					    command, intern_bytes(objects, path, path_length),
					    loaded - linked });
	}
}

static const struct elf_file *file_of(struct load_map *load_map, uint32_t object,
				      const struct interner *objects)
{
	while (load_map->files.len <= object)
		vector_push(&load_map->files, NULL);
	if (!load_map->files.at[object])
		load_map->files.at[object] = elf_file_open(interner_get(objects, object));
	return load_map->files.at[object];
}

/* Searches the newest entry first, because an address is reused after dlclose(). */
static void find_object(struct load_map *load_map, uint32_t command, const struct interner *objects,
			struct simulated_site *site)
{
	for (size_t i = load_map->loaded.len; i--;) {
		const struct load_map_entry *entry = &load_map->loaded.at[i];

		if (entry->command != command || site->elf_vaddr < entry->bias)
			continue;

		const struct elf_file *file = file_of(load_map, entry->object, objects);
		uint64_t elf_vaddr = site->elf_vaddr - entry->bias, file_offset;

		if (file && elf_file_offset_of(file, elf_vaddr, &file_offset)) {
			site->object = entry->object;
			site->elf_vaddr = elf_vaddr;
			return;
		}
	}
}

void load_map_apply(struct load_map *load_map, uint32_t command, const struct interner *objects,
		    struct simulated_task *task)
{
	vector_for_each(struct simulated_site, site, &task->sites)
		if (!*interner_get(objects, site->object))
			find_object(load_map, command, objects, site);
}

void load_map_release(struct load_map *load_map)
{
	for (size_t i = 0; i < load_map->files.len; i++)
		elf_file_free(load_map->files.at[i]);
	vector_release(&load_map->files);
	vector_release(&load_map->loaded);
}
