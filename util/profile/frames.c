/* Turns locations into frames: dso, function, source line and inlined functions. */
#include "profile/frames.h"

#include <inttypes.h>

#include "base/str.h"
#include "code/symbol/srcline.h"

/* More notes than this would bury the others. */
#define MOST_SOURCE_NOTES 3

const char *location_mark(struct location place)
{
	if (place.dso)
		return NULL;
	return stack_cut_of(place.file_offset) ? CUT_STACK_NAME : mark_name(place.file_offset);
}

const char *mark_dso_name(const char *mark)
{
	return str_equal(mark, SKID_NAME) ? UNKNOWN_NAME : mark;
}

/* Interns a text whose address never changes, so that it is hashed only once. */
static const char *lasting_text(struct frames *frames, const char *text)
{
	uint32_t id = hashmap_get(&frames->text_by_address, (uintptr_t)text);

	if (id == HASHMAP_ABSENT) {
		id = intern_string(&frames->texts, text);
		hashmap_put(&frames->text_by_address, (uintptr_t)text, id);
	}
	return interner_get(&frames->texts, id);
}

static const char *scratch_text(struct frames *frames)
{
	uint32_t id = intern_bytes(&frames->texts, frames->scratch.at, frames->scratch.len);

	strbuf_truncate(&frames->scratch, 0);
	return interner_get(&frames->texts, id);
}

static const char *unknown_in(struct frames *frames, const struct dso *dso)
{
	if (dso_is_unknown(dso))
		return lasting_text(frames, UNKNOWN_NAME);
	strbuf_printf(&frames->scratch, UNKNOWN_IN_FORMAT, dso_name(dso));
	return scratch_text(frames);
}

static uint32_t frame_id(struct frames *frames, struct frame frame)
{
	uintptr_t key[] = { (uintptr_t)frame.dso, (uintptr_t)frame.function, (uintptr_t)frame.line,
			    frame.inlined };
	uint32_t id = intern_bytes(&frames->keys, key, sizeof(key));

	if (id == frames->all.len)
		vector_push(&frames->all, frame);
	return id;
}

static struct frame_list single_list(struct frames *frames, struct frame frame)
{
	uint32_t id = frame_id(frames, frame);

	return (struct frame_list){ arena_copy(&frames->arena, &id, sizeof(id)), 1 };
}

static struct frame_list name_mark(struct frames *frames, const char *mark)
{
	const char *name = lasting_text(frames, mark);
	struct frame frame = { lasting_text(frames, mark_dso_name(mark)), name,
			       frames->details & FRAME_LINE ? name : NULL,
			       dsos_get(frames->symbolizer.profile->dsos, 0) };

	return single_list(frames, frame);
}

static void set_line(struct frames *frames, struct frame *frame, const struct source_frame *source)
{
	if (!(frames->details & FRAME_LINE))
		return;
	frame->lacks_line = !source->path || !source->line;
	if (frame->lacks_line) {
		frame->line = unknown_in(frames, frame->source);
		return;
	}
	strbuf_printf(&frames->scratch, "%s:%" PRIu32, str_basename(source->path), source->line);
	if (source->other_lines)
		strbuf_printf(&frames->scratch, " | %s", source->other_lines);
	frame->line = scratch_text(frames);
}

static struct frame_list inlined_list(struct frames *frames, struct frame frame,
				      struct source_frames sources)
{
	uint32_t *ids = arena_alloc(&frames->arena, sources.len * sizeof(*ids));

	for (size_t i = 0; i < sources.len; i++) {
		const struct source_frame *source = &sources.at[sources.len - 1 - i];

		frame.inlined = i > 0;
		if (frame.inlined && frames->details & FRAME_FUNCTION) {
			frame.lacks_function = !source->function;
			frame.function = source->function ? lasting_text(frames, source->function) :
							    unknown_in(frames, frame.source);
		}
		set_line(frames, &frame, source);
		ids[i] = frame_id(frames, frame);
	}
	return (struct frame_list){ ids, sources.len };
}

static struct frame_list name_code(struct frames *frames, uint32_t location)
{
	const struct profile *profile = frames->symbolizer.profile;
	const struct location *place = &profile->locations.at[location];
	struct dso *dso = dsos_get(profile->dsos, place->dso);
	unsigned details = frames->details;
	const char *function = details & FRAME_FUNCTION ?
				       symbolizer_function(&frames->symbolizer, location) :
				       NULL;
	struct source_frames sources = { 0 };

	if (details & (FRAME_INLINED | FRAME_LINE))
		sources = dso_find_source(dso, place->file_offset, details & FRAME_LINE);
	/* With no line and nothing inlined, all of a function's locations look alike. */
	if (!(details & FRAME_LINE) && sources.len <= 1) {
		uint32_t twin = hashmap_intern(&frames->location_by_function,
					       (uintptr_t)function ^ hash_u64(place->dso),
					       location);

		if (twin != location && profile->locations.at[twin].dso == place->dso)
			return frames->lists.at[twin];
	}

	struct frame frame = { lasting_text(frames, dso_name(dso)), .source = dso };

	if (details & FRAME_FUNCTION) {
		frame.lacks_function = !function;
		frame.function = function ? lasting_text(frames, function) :
					    unknown_in(frames, dso);
	}
	if (details & FRAME_INLINED)
		return inlined_list(frames, frame, sources);
	if (sources.len)
		set_line(frames, &frame, &sources.at[0]);
	return single_list(frames, frame);
}

struct frame_list frames_at(struct frames *frames, uint32_t location)
{
	while (frames->lists.len <= location)
		vector_push(&frames->lists, (struct frame_list){ 0 });

	struct frame_list *list = &frames->lists.at[location];
	if (list->len)
		return *list;

	const char *mark = location_mark(frames->symbolizer.profile->locations.at[location]);

	*list = mark ? name_mark(frames, mark) : name_code(frames, location);
	return *list;
}

static void note_missing_lines(struct frames *frames, struct notes *notes)
{
	const struct profile *profile = frames->symbolizer.profile;
	OWNED_MEMORY uint64_t *periods = xcalloc(profile->events.len, sizeof(*periods));
	OWNED_MEMORY uint64_t *in_files = xcalloc(profile->events.len, sizeof(*in_files));

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		uint32_t leaf = profile_leaf(profile, entry);
		struct frame_list list = frames_at(frames, leaf);
		uint64_t *period = &periods[profile->keys.at[entry->key].event];

		if (!frames->all.at[list.at[list.len - 1]].lacks_line)
			continue;
		*period = add_saturating(*period, entry->period);
		if (dso_is_file(dsos_get(profile->dsos, profile->locations.at[leaf].dso)))
			in_files[profile->keys.at[entry->key].event] += entry->period;
	}
	for (size_t i = 0; i < profile->events.len; i++) {
		const struct profile_event *event = &profile->events.at[i];
		double percent = percent_of(periods[i], event->period);

		if (percent < NOTABLE_PERCENT)
			continue;

		struct note *note = notes_add(notes, note_rank_of_share(percent), "no source lines",
					      "%.1f%% of %s has no source line", percent,
					      event->name);

		note->percent = percent;
		/* No compiler flag gives lines to generated code or to the kernel. */
		if (in_files[i] >= periods[i] / 2)
			note_hint(note,
				  "compile with -g, or install the debug package of the code");
	}
}

static void note_source_problems(const struct dsos *dsos, struct notes *notes)
{
	size_t count = 0;

	for (uint32_t id = 0; id < dsos_count(dsos); id++) {
		const struct note *problem = dso_source_problem(dsos_get(dsos, id));

		if (problem && count++ < MOST_SOURCE_NOTES)
			notes_add_copy(notes, "", problem);
	}
	if (count > MOST_SOURCE_NOTES)
		notes_add(notes, NOTE_PARTIAL, "debug information",
			  "debug information is also unusable in %zu more module%s",
			  count - MOST_SOURCE_NOTES, plural(count - MOST_SOURCE_NOTES));
}

void frames_add_notes(struct frames *frames, struct notes *notes)
{
	if (frames->details & FRAME_FUNCTION)
		symbolizer_add_notes(&frames->symbolizer, notes);
	if (frames->details & FRAME_LINE)
		note_missing_lines(frames, notes);
	note_source_problems(frames->symbolizer.profile->dsos, notes);
}

void frames_release(struct frames *frames)
{
	symbolizer_release(&frames->symbolizer);
	vector_release(&frames->all);
	vector_release(&frames->lists);
	interner_release(&frames->texts);
	interner_release(&frames->keys);
	hashmap_release(&frames->text_by_address);
	hashmap_release(&frames->location_by_function);
	strbuf_release(&frames->scratch);
	arena_release(&frames->arena);
}
