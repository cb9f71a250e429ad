#include "sample/existing.h"

#include <stdio.h>

#include "base/file.h"
#include "base/str.h"
#include "symbol/build_id.h"

#define COMM_SIZE 16

static void add_kernel_mapping(const struct codec *codec, uint32_t event, struct mapping mapping,
			       struct strbuf *out)
{
	struct record record = {
		.type = mapping.identity.build_id.size ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
		.misc = PERF_RECORD_MISC_KERNEL,
		.event = event,
		.pid = NO_ID,
		.mapping = mapping,
	};

	record.mapping.executable = true;
	codec_encode(codec, &record, out);
}

/*
 * The kernel's map is named after a symbol and holds its address, so that a reader can undo the
 * random placement. It is among the first lines, and the whole list takes 100 ms to read.
 * The address is 0 where it is hidden, which is how readers learn of that.
 */
static struct mapping find_kernel_text(void)
{
	struct mapping mapping = { .path = KERNEL_MAP_NAME "_text" };
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[1024];

	while (symbols && fgets(line, sizeof(line), symbols)) {
		bool is_stext = str_ends_with(line, " _stext\n");

		if (!is_stext && !str_ends_with(line, " _text\n"))
			continue;
		if (is_stext)
			mapping.path = KERNEL_MAP_NAME "_stext";
		mapping.start = mapping.file_offset = strtoull(line, NULL, 16);
		break;
	}
	if (symbols)
		fclose(symbols);
	/* The build-id table comes last, so a killed recording has only this. */
	mapping.identity.build_id = build_id_read_notes("/sys/kernel/notes");
	/* The end is on one of the last lines. Modules are mapped later, and so take precedence. */
	mapping.size = UINT64_MAX - mapping.start;
	return mapping;
}

/* A line of /proc/modules is: name, size, users, dependants, state, address. */
static void add_modules(const struct codec *codec, uint32_t event, struct strbuf *out)
{
	SCOPED(strbuf) list = { 0 };
	SCOPED(strings) lines = { 0 };
	SCOPED(arena) arena = { 0 };

	if (!file_read("/proc/modules", &list))
		return;
	str_split(strbuf_text(&list), "\n", &arena, &lines);
	for (size_t i = 0; i < lines.len; i++) {
		SCOPED(strings) fields = { 0 };
		struct mapping mapping = { 0 };

		str_split(lines.at[i], " ", &arena, &fields);
		if (fields.len < 6 || !parse_u64(fields.at[1], &mapping.size) ||
		    !parse_u64(fields.at[5], &mapping.start) || !mapping.start)
			continue;
		mapping.path = arena_printf(&arena, "[%s]", fields.at[0]);
		add_kernel_mapping(codec, event, mapping, out);
	}
}

void existing_kernel(const struct codec *codec, uint32_t event, struct strbuf *out)
{
	add_kernel_mapping(codec, event, find_kernel_text(), out);
	add_modules(codec, event, out);
}

void existing_command(const struct codec *codec, uint32_t event, uint32_t pid, const char *program,
		      struct strbuf *out)
{
	OWNED_MEMORY char *comm = xstrndup(str_basename(program), COMM_SIZE - 1);
	struct record record = {
		.type = PERF_RECORD_COMM, .event = event, .pid = pid, .tid = pid, .comm = comm
	};

	codec_encode(codec, &record, out);
}
