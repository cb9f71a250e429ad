/* The layout of a JIT map's lines in a recording. */
#include "data/jit_section.h"

#include "data/feature.h"

void jit_section_write(const struct embedded_jit *embedded, struct packer p)
{
	pack_u32(p, embedded->pid);
	pack_u64(p, embedded->started_ns);
	pack_u32(p, embedded->revision);
	pack_u32(p, embedded->origin.inner_pid);
	pack_u32(p, embedded->origin.owner);
	pack_u64(p, embedded->origin.read_until_ns);
	string_write(p, embedded->problem);
	string_write(p, embedded->hint);
	pack_u32(p, embedded->line_count);
	for (size_t i = 0; i < embedded->line_count; i++) {
		const struct jit_line *line = &embedded->lines[i];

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
	struct embedded_jit embedded = { cursor_u32(&c) };

	embedded.started_ns = cursor_u64(&c);
	embedded.revision = cursor_u32(&c);
	embedded.origin.inner_pid = cursor_u32(&c);
	embedded.origin.owner = cursor_u32(&c);
	embedded.origin.read_until_ns = cursor_u64(&c);
	embedded.problem = string_read(&c, arena);
	embedded.hint = string_read(&c, arena);
	embedded.line_count = cursor_u32(&c);
	if (c.failed || embedded.line_count > c.left / smallest_line_bytes)
		return false;
	embedded.lines = arena_alloc(arena, embedded.line_count * sizeof(*embedded.lines));
	for (size_t i = 0; i < embedded.line_count; i++) {
		struct jit_line *line = &embedded.lines[i];

		line->number = cursor_u32(&c);
		line->since_ns = cursor_u64(&c);
		line->by_ns = cursor_u64(&c);
		line->start = cursor_u64(&c);
		line->size = cursor_u64(&c);
		line->name = string_read(&c, arena);
		if (!line->name)
			return false;
	}
	vector_push(&recording->jit, embedded);
	return true;
}
