/* Parses --call-graph, and fits the copy of a stack to the size of the rings. */
#include "cmd/record/callchain_param.h"

#include <inttypes.h>

#include "arch/registers.h"
#include "base/str.h"

#define DEFAULT_STACK_COPY_BYTES 32768
#define FEWEST_COPIES_PER_RING 4
#define WORD sizeof(uint64_t)

static bool parse_copy_size(const char *text, uint32_t *copy_bytes, struct error *err)
{
	uint64_t size;

	if (!parse_size(text, &size) || !size || size > LARGEST_STACK_COPY_BYTES + WORD) {
		error_set(err, 0, "'%s' is not a size for the copy of a stack", text);
		return error_hint(err, "the most is 64K, as in --call-graph dwarf,64K");
	}
	*copy_bytes = MIN(roundup(size, WORD), LARGEST_STACK_COPY_BYTES);
	return true;
}

bool callchain_param_parse(const char *text, struct callchain_param *param, struct error *err)
{
	const char *size = str_after(text, "dwarf,");

	if (size || str_equal(text, "dwarf")) {
		*param = (struct callchain_param){ CALLCHAIN_DWARF, DEFAULT_STACK_COPY_BYTES };
		return !size || parse_copy_size(size, &param->copy_bytes, err);
	}
	if (str_equal(text, "fp")) {
		*param = (struct callchain_param){ CALLCHAIN_FP };
		return true;
	}
	if (str_equal(text, "lbr")) {
		error_set(err, 0, "--call-graph lbr is not supported");
		return error_hint(err, "-g gives whole stacks on any CPU, without frame pointers");
	}
	error_set(err, 0, "'%s' is not a way to take stacks", text);
	return error_hint(err, "--call-graph takes fp, dwarf or dwarf,SIZE");
}

/* POWER's ABI makes all code keep the back chain. */
void callchain_param_add_notes(struct callchain_param param, struct notes *notes)
{
	if (param.mode == CALLCHAIN_FP && ARCH_HOST != ARCH_POWERPC)
		note_hint(
			notes_add(notes, NOTE_PARTIAL, "frame pointers",
				  "stacks follow frame pointers, so callers {are missing or wrong "
				  "wherever code was built without them|may be missing or wrong}"),
			"record with plain -g, which needs none");
}

bool callchain_param_fit(struct callchain_param *param, uint64_t ring_bytes)
{
	uint64_t most_bytes = ring_bytes / FEWEST_COPIES_PER_RING;

	if (param->mode != CALLCHAIN_DWARF || param->copy_bytes <= most_bytes)
		return false;
	param->copy_bytes = most_bytes;
	return true;
}

void callchain_param_note_fit(struct callchain_param asked, struct callchain_param fitted,
			      uint64_t ring_bytes, bool is_at_limit, struct notes *notes)
{
	SCOPED(strbuf) text = { 0 };
	uint64_t needed_kib = roundup(asked.copy_bytes, 1024) / 1024 * FEWEST_COPIES_PER_RING;

	strbuf_add_text(&text, "the copy of each stack was shortened from ");
	strbuf_add_size(&text, asked.copy_bytes);
	strbuf_add_text(&text, " to ");
	strbuf_add_size(&text, fitted.copy_bytes);
	strbuf_add_text(&text, ", to fit a ring of ");
	strbuf_add_size(&text, ring_bytes);

	struct note *note = notes_add(notes, NOTE_INFO, "short stack copies", "%s", text.at);

	if (is_at_limit)
		note_hint(note, "raise 'ulimit -l' for larger rings");
	else
		note_hint(note, "for deeper stacks, leave out -m, or give at least -m %" PRIu64 "K",
			  needed_kib);
}
