/* Resolves and suggests the event names of the built-in CPU tables. */
#include "base/str.h"
#include "pmu/event/decode.h"
#include "pmu/event/generic.h"
#include "pmu/event/native.h"
#include "pmu/event/provider.h"

static void add_notes(const struct cpu_model *model, const struct event_spec *spec,
		      const struct native_encoding *encoding, struct notes *notes)
{
	SCOPED(decoding) decoding = { 0 };

	if (!encoding->has_numeric_mask && !encoding->has_oprofile_default)
		return;
	decoding_init(&decoding, model, encoding->code.config, encoding->code.config1);
	if (decoding.undefined_mask)
		notes_add(notes, NOTE_WRONG, ID_UNDEFINED_BITS,
			  "%s has unit mask bits 0x%02x, which %s does not define", spec->text,
			  decoding.undefined_mask, model->title);
	else if (encoding->has_oprofile_default && decoding.spec)
		notes_add(notes, NOTE_INFO, "event name",
			  "%s has OProfile's default mask, and so is %s", spec->text,
			  decoding.spec);
}

static bool is_plain_name(const struct cpu_model *model, const struct event_spec *spec)
{
	struct native_encoding encoding;
	struct error ignored;

	return native_encode(model, spec->name.text, false, &encoding, &ignored);
}

static enum lookup resolve_native(const struct event_spec *spec, struct host *host,
				  struct resolution *resolution, struct error *err)
{
	const struct cpu_model *model = host_model(host);
	struct native_encoding encoding;
	SCOPED(strbuf) text = { 0 };

	if (!model || !native_knows(model, spec->name.text))
		return LOOKUP_UNKNOWN;
	strbuf_add_text(&text, spec->name.text);
	vector_for_each(const struct spec_word, word, &spec->qualifiers)
		strbuf_add_item(&text, ":", word->text);
	if (!native_encode(model, text.at, resolution->sampling, &encoding, err)) {
		struct error ignored;

		/* An imported table may have a mask that the built-in one lacks. */
		if (strchr(spec->name.text, '.') && !is_plain_name(model, spec) &&
		    vendor_provider.resolve(spec, host, resolution, &ignored) == LOOKUP_FOUND) {
			error_clear(err);
			return LOOKUP_FOUND;
		}
		error_point_at(err, spec->list, spec->name.offset + encoding.error_offset);
		return LOOKUP_FAILED;
	}
	resolution_add(resolution, PERF_TYPE_RAW, encoding.code.config);
	resolution->consumed = ~encoding.perf_modifiers;

	struct event *event = vector_last(&resolution->events);

	event->attr.config1 = encoding.code.config1;
	event->attr.sample_period = encoding.period;
	event->attr.exclude_user = encoding.exclude_user;
	event->attr.exclude_kernel = encoding.exclude_kernel;
	event->attr.exclude_hv = encoding.levels_given;
	event->levels_given = encoding.levels_given;
	event->flags = encoding.flags;
	event->counters = encoding.counters;
	add_notes(model, spec, &encoding, resolution->notes);
	return LOOKUP_FOUND;
}

/*
 * Generic names ignore case, and so would hide L1D and ITLB on Intel and CYCLES on POWER7. Those
 * are the CPU's own when they are in capitals, or are followed by more than perf's modifiers.
 */
static bool looks_native(const struct event_spec *spec)
{
	vector_for_each(const struct spec_word, word, &spec->qualifiers) {
		if (!spec_is_modifiers(word->text))
			return true;
	}
	return !strpbrk(spec->name.text, "abcdefghijklmnopqrstuvwxyz");
}

static enum lookup resolve_hidden(const struct event_spec *spec, struct host *host,
				  struct resolution *resolution, struct error *err)
{
	if (!looks_native(spec) || !generic_event_named(spec->name.text))
		return LOOKUP_UNKNOWN;
	if (host_model(host))
		return resolve_native(spec, host, resolution, err);
	return libpfm_provider.resolve(spec, host, resolution, err);
}

static void suggest_native(struct host *host, struct suggestions *suggestions)
{
	const struct cpu_model *model = host_model(host);
	const char *typed = suggestions->typed;

	if (!model)
		return;

	OWNED_MEMORY char *before_dot = xstrndup(typed, strcspn(typed, "."));

	model_entries_for_each(model_name, entry, model, model->vendor_names)
		suggestions_consider(suggestions, entry->name);
	suggestions->typed = before_dot;
	model_entries_for_each(model_event, event, model, model->events)
		suggestions_consider(suggestions, event->name);
	model_entries_for_each(model_name, entry, model, model->oprofile_names) {
		if (!strchr(entry->name, '.') && !native_event_named(model, entry->name))
			suggestions_consider(suggestions, entry->name);
	}
	suggestions->typed = typed;
}

static void name_other_cpus(const struct event_spec *spec, struct host *host, struct error *err)
{
	const struct cpu_model *first = NULL;
	SCOPED(strbuf) titles = { 0 };

	host_models_for_each(model, host) {
		if (native_knows(model, spec->name.text)) {
			strbuf_add_item(&titles, ", ", model->title);
			first = first ? first : model;
		}
	}
	if (first)
		error_hint(err, "it is an event of another CPU: %s (--model %s)", titles.at,
			   first->name);
}

const struct name_provider hidden_native_provider = { .resolve = resolve_hidden };
const struct name_provider native_provider = { resolve_native, suggest_native, name_other_cpus };
