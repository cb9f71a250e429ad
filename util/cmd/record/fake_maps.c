/* Gives each object of a simulation an address range, and makes its mappings. */
#include "cmd/record/fake_maps.h"

#include "base/str.h"
#include "code/elf/elf_file.h"

#define ANONYMOUS_PATH "//anon"
#define PAGE_BYTES UINT64_C(4096)
/* Above all that valgrind maps. The low half of an address stays what objdump shows. */
#define FIRST_BASE (UINT64_C(0x7000) << 32)
#define BASE_STEP (UINT64_C(1) << 32)

struct placed_object {
	struct elf_file *file; /* NULL if it cannot be read */
	struct dso_id identity;
	uint64_t base;
};

static struct placed_object place_object(const char *path, uint32_t id)
{
	struct elf_file *file = *path ? elf_file_open(path) : NULL;
	struct placed_object object = { file };

	if (*path && !(file && elf_file_has_fixed_addresses(file)))
		object.base = FIRST_BASE + id * BASE_STEP;
	if (file && file->build_id.size)
		object.identity.build_id = file->build_id;
	else if (file)
		object.identity = (struct dso_id){ .device = file->status.st_dev,
						   .inode = file->status.st_ino };
	return object;
}

void fake_maps_init(struct fake_maps *maps, const struct interner *objects)
{
	*maps = (struct fake_maps){ objects };
	for (uint32_t id = 0; id < objects->items.len; id++)
		vector_push(&maps->placed, place_object(interner_get(objects, id), id));
}

static const struct elf_segment *find_segment(const struct elf_file *file, uint64_t elf_vaddr)
{
	vector_for_each(const struct elf_segment, segment, &file->segments) {
		if (elf_vaddr - segment->elf_vaddr < segment->size)
			return segment;
	}
	return NULL;
}

static struct mapping map_page(const char *path, uint64_t base, uint64_t address)
{
	uint64_t page = address & ~(PAGE_BYTES - 1);

	return (struct mapping){ base + page, PAGE_BYTES, page, path, .executable = true };
}

uint64_t fake_maps_place(const struct fake_maps *maps, const struct simulated_site *site,
			 struct mapping *mapping)
{
	const char *path = interner_get(maps->objects, site->object);
	const struct placed_object *object = &maps->placed.at[site->object];
	const struct elf_segment *segment = object->file ?
						    find_segment(object->file, site->elf_vaddr) :
						    NULL;

	if (segment)
		*mapping = (struct mapping){ object->base + segment->elf_vaddr,
					     segment->size,
					     segment->file_offset,
					     path,
					     object->identity,
					     true };
	else
		*mapping = map_page(*path ? path : ANONYMOUS_PATH, object->base, site->elf_vaddr);
	return object->base + site->elf_vaddr;
}

void fake_maps_add_notes(const struct fake_maps *maps, uint64_t started_ns, struct notes *notes)
{
	SCOPED(strbuf) list = { 0 };
	SCOPED(strings) paths = { 0 };

	for (uint32_t id = 0; id < maps->placed.len; id++) {
		const struct elf_file *file = maps->placed.at[id].file;

		if (file && elf_file_modified_ns(file) > started_ns)
			vector_push(&paths, interner_get(maps->objects, id));
	}
	if (paths.len) {
		note_join_names(&paths, &list);
		notes_add(notes, NOTE_WRONG, "stale symbols",
			  "%s changed during the run: {if an earlier build ran, its names "
			  "are|its names may be} wrong",
			  list.at);
	}
}

void fake_maps_release(struct fake_maps *maps)
{
	vector_for_each(struct placed_object, object, &maps->placed)
		elf_file_free(object->file);
	vector_release(&maps->placed);
}
