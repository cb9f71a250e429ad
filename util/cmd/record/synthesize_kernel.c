/* Synthesizes MMAP records for the running kernel and its modules. */
#include <stdio.h>

#include "base/file.h"
#include "base/str.h"
#include "cmd/record/synthesize.h"
#include "code/elf/build_id.h"
#include "code/symbol/dso.h"

VECTOR_TYPE(mappings, struct mapping);

static void mappings_release(struct mappings *mappings)
{
	vector_release(mappings);
}

static void add_mapping(const struct synthesizer *out, struct mapping mapping)
{
	uint32_t type = mapping.identity.build_id.size ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP;

	mapping.executable = true;
	synthesize_record(out, (struct record){ .type = type,
						.misc = PERF_RECORD_MISC_KERNEL,
						.pid = NO_ID,
						.mapping = mapping });
}

static void note_unread(const char *what, const char *path, struct notes *notes)
{
	if (errno_is_transient(errno))
		notes_add(notes, NOTE_PARTIAL, "unnamed code",
			  "%s will be unnamed: cannot read %s: %s", what, path, strerror(errno));
}

/*
 * The kernel's map is named after a symbol and holds its address, so that a reader can undo the
 * random placement. It is among the first lines, and the whole list takes 100 ms to read.
 * The address is 0 where it is hidden, which is how readers learn of that.
 */
static struct mapping find_kernel_text(struct notes *notes)
{
	struct mapping mapping = { .path = KERNEL_PATH "_text" };
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[1024];

	while (symbols && fgets(line, sizeof(line), symbols)) {
		bool is_stext = str_ends_with(line, " _stext\n");

		if (!is_stext && !str_ends_with(line, " _text\n"))
			continue;
		if (is_stext)
			mapping.path = KERNEL_PATH "_stext";
		mapping.start = mapping.file_offset = strtoull(line, NULL, 16);
		break;
	}
	if (!symbols || ferror(symbols))
		note_unread("the kernel's code", "/proc/kallsyms", notes);
	if (symbols)
		fclose(symbols);
	/* The build-id table comes last, so a killed recording has only this. */
	mapping.identity.build_id = build_id_read_notes("/sys/kernel/notes");
	/* _etext is near the end of kallsyms, so the first module's start stands in for it. */
	mapping.size = UINT64_MAX - mapping.start;
	return mapping;
}

/* A line of /proc/modules is: name, size, users, dependants, state, address. */
static void find_modules(struct arena *arena, struct mappings *mappings, struct notes *notes)
{
	SCOPED(strbuf) list = { 0 };
	SCOPED(strings) lines = { 0 };

	if (!file_read("/proc/modules", &list)) {
		note_unread("the kernel's modules", "/proc/modules", notes);
		return;
	}
	str_split(strbuf_text(&list), "\n", arena, &lines);
	for (size_t i = 0; i < lines.len; i++) {
		SCOPED(strings) fields = { 0 };
		struct mapping mapping = { 0 };

		str_split(lines.at[i], " ", arena, &fields);
		if (fields.len < 6 || !parse_u64(fields.at[1], &mapping.size) ||
		    !parse_u64(fields.at[5], &mapping.start) || !mapping.start)
			continue;
		mapping.path = arena_printf(arena, "[%s]", fields.at[0]);
		mapping.identity.build_id = build_id_read_notes(arena_printf(
			arena, "/sys/module/%s/notes/.note.gnu.build-id", fields.at[0]));
		vector_push(mappings, mapping);
	}
}

static int compare_starts(const void *a, const void *b)
{
	const struct mapping *left = a, *right = b;

	return COMPARE(left->start, right->start);
}

/*
 * A module's size includes its data, which since Linux 6.4 lies elsewhere, so the ranges would
 * overlap. Each is cut where the next begins.
 */
static struct mapping cut_at_next(struct mapping mapping, const struct mappings *sorted)
{
	vector_for_each(const struct mapping, next, sorted) {
		if (next->start > mapping.start) {
			mapping.size = MIN(mapping.size, next->start - mapping.start);
			break;
		}
	}
	return mapping;
}

void synthesize_kernel(const struct synthesizer *out, struct notes *notes)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(mappings) modules = { 0 };
	struct mapping kernel = find_kernel_text(notes);

	find_modules(&arena, &modules, notes);
	vector_sort(&modules, compare_starts);
	add_mapping(out, kernel.start ? cut_at_next(kernel, &modules) : kernel);
	vector_for_each(const struct mapping, module, &modules)
		add_mapping(out, cut_at_next(*module, &modules));
}
