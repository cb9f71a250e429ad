/* Merges several recordings into one profile. */
#include "profile/merge.h"

#include <fcntl.h>

#include "base/str.h"
#include "profile/accumulate.h"

#define MOST_NOTES 12

/* A note or an event, and which inputs had it. */
struct origin {
	uint32_t first_input, inputs;
};

VECTOR_TYPE(origins, struct origin);

struct merger {
	struct profile *merged;
	unsigned details;
	struct accumulator accumulator;
	struct notes notes;
	struct origins note_origins, event_origins;
	struct ids event_ids; /* in the merged profile, for each event of the input at hand */
};

static void merger_release(struct merger *merger)
{
	accumulator_release(&merger->accumulator);
	notes_release(&merger->notes);
	vector_release(&merger->note_origins);
	vector_release(&merger->event_origins);
	ids_release(&merger->event_ids);
}

static void count_origin(struct origins *origins, size_t index, uint32_t input)
{
	if (index == origins->len)
		vector_push(origins, (struct origin){ input });
	origins->at[index].inputs++;
}

/* An input may have one event twice, as with two filters, and those stay apart. */
static size_t find_event(const struct merger *merger, const struct profile_event *event)
{
	for (size_t i = 0; i < merger->merged->events.len; i++) {
		bool taken = false;

		vector_for_each(const uint32_t, id, &merger->event_ids)
			taken |= *id == i;
		if (!taken && profile_events_match(&merger->merged->events.at[i], event))
			return i;
	}
	return merger->merged->events.len;
}

static void merge_cpu(struct cpu_identity *all, const struct cpu_identity *one, uint32_t input)
{
	if (!input)
		*all = *one;
	else if (all->arch != one->arch || !str_equal(all->vendor, one->vendor) ||
		 all->family != one->family || all->model != one->model ||
		 all->stepping != one->stepping)
		*all = (struct cpu_identity){ 0 };
}

static void merge_events(struct merger *merger, const struct profile *one, uint32_t input)
{
	struct profile *merged = merger->merged;
	struct profile_input *own = &merged->inputs.at[input];

	merge_cpu(&merged->cpu, &one->cpu, input);
	own->events = arena_alloc(&merged->arena, one->events.len * sizeof(*own->events));
	merger->event_ids.len = 0;
	vector_for_each(const struct profile_event, event, &one->events) {
		size_t index = find_event(merger, event);

		vector_push(&merger->event_ids, index);
		own->events[own->event_count++] =
			(struct input_event){ (uint32_t)index, event->samples, event->period };
		count_origin(&merger->event_origins, index, input);
		if (index == merged->events.len) {
			struct profile_event *copy = vector_add(&merged->events);

			*copy = *event;
			copy->name = arena_strdup(&merged->arena, event->name);
			copy->meaning = arena_strdup(&merged->arena, event->meaning);
			copy->requested = arena_strdup(&merged->arena, event->requested);
			continue;
		}
		profile_event_add(&merged->events.at[index], event);
	}
}

static void merge_keys(struct merger *merger, const struct profile *one, uint32_t input)
{
	struct profile *merged = merger->merged;

	vector_for_each(const struct sample_key, original, &one->keys) {
		struct sample_key key = *original;

		/* NOLINTNEXTLINE(*NullDereference): every key has an event */
		key.event = merger->event_ids.at[key.event];
		key.input = merger->details & DETAIL_INPUT ? merged->inputs.at[input].path : NULL;
		accumulator_add_key(&merger->accumulator, key);
	}
}

/* Names are copied while their recording is at hand, once for each new location. */
static void merge_locations(struct merger *merger, const struct profile *one, uint32_t input)
{
	struct profile *merged = merger->merged;
	SCOPED(hashmap) adopted = { 0 };

	vector_for_each(const struct location, location, &one->locations) {
		struct dso *own = dsos_get(one->dsos, location->dso);
		uint32_t dso = hashmap_get(&adopted, location->dso);

		if (dso == HASHMAP_ABSENT) {
			dso = dso_id(dsos_import(merged->dsos, own, input));
			hashmap_put(&adopted, location->dso, dso);
		}
		if (accumulator_add_location(&merger->accumulator,
					     (struct location){ dso, location->file_offset }) &&
		    dso)
			dso_import_symbol(dsos_get(merged->dsos, dso), own, location->file_offset);
	}
}

/* Saves an input's entries in a temporary file, so that memory does not grow with the inputs. */
static void keep_entries(struct profile *merged, const struct profile *one, uint32_t input)
{
	size_t count = one->entries.len;

	if (!merged->parts)
		return;
	merged->inputs.at[input].offset = ftello(merged->parts);
	merged->inputs.at[input].entry_count = count;
	if (count &&
	    fwrite(one->entries.at, sizeof(struct hist_entry), count, merged->parts) != count)
		fclose(take(&merged->parts));
}

static void merge_notes(struct merger *merger, const struct profile *one, uint32_t input)
{
	vector_for_each(const struct note, note, &one->notes) {
		struct note *copy = notes_add_copy(&merger->notes, "", note);

		count_origin(&merger->note_origins, (size_t)(copy - merger->notes.at), input);
	}
}

static void name_inputs(const struct profile *merged, struct origin origin, struct strbuf *text)
{
	strbuf_printf(text, "'%s'", merged->inputs.at[origin.first_input].path);
	if (origin.inputs > 1)
		strbuf_printf(text, " and %u more", origin.inputs - 1);
}

static void add_notes(const struct merger *merger)
{
	struct profile *merged = merger->merged;
	size_t shown = 0;

	for (size_t i = 0; i < merged->events.len; i++) {
		SCOPED(strbuf) inputs = { 0 };

		/* NOLINTNEXTLINE(*NullDereference): every event has an origin */
		name_inputs(merged, merger->event_origins.at[i], &inputs);
		if (merger->event_origins.at[i].inputs < merged->inputs.len &&
		    profile_event_is_shown(&merged->events.at[i]))
			notes_add(
				&merged->notes, NOTE_PARTIAL, "unpaired event",
				"%s is only in %s{, and is not added to the other inputs' events}",
				merged->events.at[i].name, inputs.at);
	}
	for (size_t i = 0; i < merger->notes.len; i++) {
		const struct note *note = &merger->notes.at[i];
		SCOPED(strbuf) inputs = { 0 };

		if (merger->note_origins.at[i].inputs < merged->inputs.len) {
			if (++shown > MOST_NOTES)
				continue;
			name_inputs(merged, merger->note_origins.at[i], &inputs);
		}

		bool lacks_name = inputs.len && !strstr(note->brief, inputs.at);

		strbuf_add_text(&inputs, ": ");
		notes_add_copy(&merged->notes, lacks_name ? inputs.at : "", note);
	}
	if (shown > MOST_NOTES)
		note_hint(notes_add(&merged->notes, NOTE_PARTIAL, "inputs' notes",
				    "the inputs have %zu more note%s of their own",
				    shown - MOST_NOTES, plural(shown - MOST_NOTES)),
			  "report an input alone to see its notes");
}

/* A pager or a disassembler must not inherit it. */
static FILE *open_parts(void)
{
	FILE *parts = tmpfile();

	if (parts)
		fcntl(fileno(parts), F_SETFD, FD_CLOEXEC);
	return parts;
}

struct profile *profile_load_merged(const struct load_request *request, const struct strings *paths,
				    struct error *err)
{
	struct load_request each = *request;

	each.path = paths->at[0];
	if (paths->len == 1)
		return profile_load(&each, err);

	OWNED(profile) *merged = profile_new();
	SCOPED(merger) merger = { merged, request->details, .accumulator.index.profile = merged };

	/* Only names are taken from each input. The rest is read once, for all of them. */
	each.details &= ~(unsigned)(DETAIL_SOON_INLINED | DETAIL_SOON_LINES);
	dsos_set_search(merged->dsos, &request->search);
	merged->parts = request->details & DETAIL_RANGE ? open_parts() : NULL;
	for (uint32_t input = 0; input < paths->len; input++) {
		each.path = paths->at[input];

		OWNED(profile) *one = profile_load(&each, err);
		if (!one)
			return NULL;

		vector_push(&merged->inputs,
			    (struct profile_input){ arena_strdup(&merged->arena, each.path) });
		merge_events(&merger, one, input);
		merge_keys(&merger, one, input);
		merge_locations(&merger, one, input);
		accumulator_add_entries(&merger.accumulator, one, one->entries.at);
		keep_entries(merged, one, input);
		merge_notes(&merger, one, input);
	}
	add_notes(&merger);
	return take(&merged);
}

bool profile_part(const struct profile *merged, uint32_t input, struct profile *part)
{
	const struct profile_input *kept = &merged->inputs.at[input];

	*part = *merged;
	part->inputs.len = 0;
	memset(&part->entries, 0, sizeof(part->entries));
	vector_reserve(&part->entries, kept->entry_count);
	part->entries.len = kept->entry_count;
	return merged->parts && fseeko(merged->parts, kept->offset, SEEK_SET) == 0 &&
	       fread(part->entries.at, sizeof(struct hist_entry), kept->entry_count,
		     merged->parts) == kept->entry_count;
}
