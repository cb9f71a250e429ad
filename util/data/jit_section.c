#include "data/jit_section.h"

#include "data/feature.h"

void jit_section_write(const struct saved_jit *saved, struct packer p)
{
	pack_u32(p, saved->pid);
	pack_u64(p, saved->started_ns);
	pack_u32(p, saved->revision);
	pack_u32(p, saved->origin.inner_pid);
	pack_u32(p, saved->origin.owner);
	pack_u64(p, saved->origin.read_until_ns);
	string_write(p, saved->problem);
	string_write(p, saved->hint);
	pack_u32(p, saved->line_count);
	for (size_t i = 0; i < saved->line_count; i++) {
		const struct jit_line *line = &saved->lines[i];

		pack_u32(p, line->number);
		pack_u64(p, line->since_ns);
		pack_u64(p, line->by_ns);
		pack_u64(p, line->start);
		pack_u64(p, line->size);
		string_write(p, line->name);
	}
}

bool jit_section_read(struct recording *recording, struct cursor c)
{
	const size_t smallest_line_bytes = 2 * sizeof(uint32_t) + 4 * sizeof(uint64_t);
	struct arena *arena = &recording->arena;
	struct saved_jit saved = { cursor_u32(&c) };

	saved.started_ns = cursor_u64(&c);
	saved.revision = cursor_u32(&c);
	saved.origin.inner_pid = cursor_u32(&c);
	saved.origin.owner = cursor_u32(&c);
	saved.origin.read_until_ns = cursor_u64(&c);
	saved.problem = string_read(&c, arena);
	saved.hint = string_read(&c, arena);
	saved.line_count = cursor_u32(&c);
	if (c.failed || saved.line_count > c.left / smallest_line_bytes)
		return false;
	saved.lines = arena_alloc(arena, saved.line_count * sizeof(*saved.lines));
	for (size_t i = 0; i < saved.line_count; i++) {
		struct jit_line *line = &saved.lines[i];

		line->number = cursor_u32(&c);
		line->since_ns = cursor_u64(&c);
		line->by_ns = cursor_u64(&c);
		line->start = cursor_u64(&c);
		line->size = cursor_u64(&c);
		line->name = string_read(&c, arena);
		if (!line->name)
			return false;
	}
	vector_push(&recording->jit, saved);
	return true;
}
