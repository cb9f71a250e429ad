/* Encodes an event name from a built-in table, with its unit masks and modifiers. */
#include "pmu/event/native.h"

#include <inttypes.h>

#include "base/str.h"
#include "base/suggest.h"
#include "pmu/event/umask_parse.h"

#define MAX_GROUPS 8

struct encoder {
	const struct cpu_model *model;
	const struct native_words *words;
	struct native_encoding *out;
	struct error *err;
};

static struct error *error_at(struct encoder *encoder, const struct native_word *word)
{
	encoder->out->error_offset = word->offset;
	return encoder->err;
}

/* The names that may follow the event's: its masks, then those that only the vendor has. */
static void list_masks(const struct encoder *encoder, struct strings *names)
{
	const struct cpu_model *model = encoder->model;
	const struct model_event *event = encoder->words->event;
	size_t length = strlen(encoder->words->name);

	model_entries_for_each(model_mask, mask, model, event ? event->masks : NULL) {
		if (!(mask->flags & ENTRY_ALIAS))
			vector_push(names, mask->name);
	}
	model_entries_for_each(model_name, entry, model, model->vendor_names) {
		if (strncasecmp(entry->name, encoder->words->name, length) == 0 &&
		    entry->name[length] == '.' &&
		    !native_mask_named(model, event, entry->name + length + 1))
			vector_push(names, entry->name + length + 1);
	}
}

/* Hints at the event's masks, and at the nearest to `typed` unless that is NULL. Returns false. */
static bool hint_masks(const struct encoder *encoder, const char *typed)
{
	enum { MAX_LISTED_BYTES = 900 };
	struct suggestions suggestions = { .typed = typed };
	SCOPED(strings) names = { 0 };
	SCOPED(strbuf) list = { 0 };
	size_t left_out = 0;

	list_masks(encoder, &names);
	for (size_t i = 0; i < names.len; i++) {
		if (typed)
			suggestions_consider(&suggestions, names.at[i]);
		if (list.len < MAX_LISTED_BYTES)
			strbuf_add_item(&list, ", ", names.at[i]);
		else
			left_out++;
	}
	if (left_out)
		strbuf_printf(&list, " and %zu more", left_out);
	if (typed)
		suggestions_hint(&suggestions, "", encoder->err);
	if (!names.len)
		return error_hint(encoder->err, "it has no named unit masks");
	return error_hint(encoder->err, "its masks are %s", strbuf_text(&list));
}

static bool unknown_mask_error(struct encoder *encoder, const struct native_word *word,
			       const char *typed)
{
	error_set(error_at(encoder, word), 0, "%s has no unit mask or modifier '%s'",
		  encoder->words->name, typed);
	return hint_masks(encoder, typed);
}

static bool missing_mask_error(struct encoder *encoder)
{
	encoder->out->error_offset = strcspn(encoder->words->spec, ".:");
	error_set(encoder->err, 0, "%s needs a unit mask", encoder->words->name);
	return hint_masks(encoder, NULL);
}

static void use_name(struct native_encoding *out, const struct model_name *entry)
{
	out->code = (struct native_code){ entry->config, entry->config1 };
	out->description = entry->description;
	out->counters = entry->counters;
	out->flags = entry->flags;
	if ((entry->flags & ENTRY_USER_ONLY) && !out->levels_given)
		out->levels_given = out->exclude_kernel = true;
}

static void use_mask(struct native_encoding *out, const struct model_mask *mask)
{
	out->code.config |= mask->config;
	out->code.config1 |= mask->config1;
	out->flags |= mask->flags & ~(MASK_DEFAULT | MASK_ALONE | MASK_ENDS_GROUPS);
	if (mask->counters)
		out->counters = mask->counters;
}

static bool excludes(const struct model_mask *mask, const struct model_mask *other)
{
	if (mask->group == other->group)
		return mask != other && (mask->flags & MASK_ALONE);
	return mask->group < other->group && (mask->flags & MASK_ENDS_GROUPS);
}

static bool use_named_masks(struct encoder *encoder, bool named[MAX_GROUPS], size_t *groups)
{
	const struct native_words *words = encoder->words;

	vector_for_each(const struct native_word, word, &words->masks) {
		const struct model_mask *mask = native_mask_named(encoder->model, words->event,
								  word->text);

		if (!mask)
			return unknown_mask_error(encoder, word, word->text);
		for (const struct native_word *before = words->masks.at; before < word; before++) {
			const struct model_mask *other =
				native_mask_named(encoder->model, words->event, before->text);

			if (!excludes(mask, other) && !excludes(other, mask))
				continue;
			error_set(error_at(encoder, word), 0,
				  "the masks %s and %s of %s do not combine", other->name,
				  mask->name, words->event->name);
			return hint_masks(encoder, NULL);
		}
		use_mask(encoder->out, mask);
		named[mask->group] = true;
		if (mask->flags & MASK_ENDS_GROUPS)
			*groups = mask->group + 1U;
		encoder->out->description = words->masks.len == 1 ? mask->description : NULL;
	}
	return true;
}

static bool use_default_masks(struct encoder *encoder, const bool named[MAX_GROUPS], size_t groups)
{
	for (size_t group = 0; group < groups; group++) {
		bool exists = false, has_default = false;

		model_entries_for_each(model_mask, mask, encoder->model,
				       encoder->out->event->masks) {
			if (mask->group != group || named[group])
				continue;
			exists = true;
			if (!(mask->flags & MASK_DEFAULT))
				continue;
			has_default = true;
			use_mask(encoder->out, mask);
			if (mask->flags & MASK_ENDS_GROUPS)
				groups = group + 1;
		}
		if (exists && !has_default)
			return missing_mask_error(encoder);
	}
	return true;
}

static bool use_event(struct encoder *encoder)
{
	const struct model_event *event = encoder->words->event;
	struct native_encoding *out = encoder->out;
	bool named[MAX_GROUPS] = { false };
	size_t groups = MAX_GROUPS;

	out->code = (struct native_code){ .config = event->config };
	out->description = event->description;
	out->counters = event->counters;
	out->flags = event->flags;
	return use_named_masks(encoder, named, &groups) &&
	       (encoder->words->number.text || use_default_masks(encoder, named, groups));
}

/*
 * Chooses between libpfm4's and OProfile's default mask. OProfile's names are case-sensitive, so a
 * name in libpfm4's case and not in OProfile's keeps libpfm4's default, if there is one.
 */
static bool use_event_or_oprofile_default(struct encoder *encoder, const struct model_name *entry)
{
	const struct native_words *words = encoder->words;
	bool is_valid = use_event(encoder);

	if (is_valid &&
	    (encoder->out->code.config == entry->config ||
	     (str_equal(words->name, words->event->name) && !str_equal(words->name, entry->name))))
		return true;
	error_clear(encoder->err);
	use_name(encoder->out, entry);
	encoder->out->has_oprofile_default = true;
	return true;
}

static bool has_every_mask(const struct encoder *encoder)
{
	vector_for_each(const struct native_word, word, &encoder->words->masks) {
		if (!native_mask_named(encoder->model, encoder->words->event, word->text))
			return false;
	}
	return true;
}

/* Looks the name up in the vendor's dialect, then in libpfm4's, then in OProfile's. */
static bool use_names(struct encoder *encoder)
{
	const struct cpu_model *model = encoder->model;
	const struct native_words *words = encoder->words;
	SCOPED(strbuf) dotted = { 0 };

	strbuf_add_text(&dotted, words->name);
	vector_for_each(const struct native_word, word, &words->masks)
		strbuf_add_item(&dotted, ".", word->text);

	const struct model_name *entry = native_name_in(model, model->vendor_names, dotted.at);

	if (!entry) {
		entry = native_name_in(model, model->oprofile_names, dotted.at);
		if (entry && words->event && words->is_oprofile && !words->masks.len &&
		    !words->number.text)
			return use_event_or_oprofile_default(encoder, entry);
		if (words->event && (!entry || has_every_mask(encoder)))
			return use_event(encoder);
	}
	if (entry) {
		use_name(encoder->out, entry);
		return true;
	}
	if (!words->masks.len)
		return missing_mask_error(encoder);
	return unknown_mask_error(encoder, words->masks.at, dotted.at + strlen(words->name) + 1);
}

static bool use_number(struct encoder *encoder, bool sampling)
{
	const struct native_word *number = &encoder->words->number;
	struct native_encoding *out = encoder->out;

	if (!number->text)
		return true;
	if (!native_has_format(encoder->model, "umask"))
		return !number->value ||
		       error_set(error_at(encoder, number), 0,
				 "the events of %s have no unit masks", encoder->model->title);
	if (number->value > UINT8_MAX) {
		error_set(error_at(encoder, number), 0,
			  "%s is too wide for the field 'umask' (8 bits)", number->text);
		if (!sampling)
			error_hint(encoder->err, "a number is a period only in 'pmt record', or as "
						 "in NAME:COUNT:MASK:KERNEL:USER");
		return false;
	}
	if (!encoder->words->masks.len)
		out->code.config &= ~UMASK_BITS;
	out->code.config |= number->value << UMASK_SHIFT;
	out->has_numeric_mask = true;
	out->description = NULL;
	return true;
}

static bool use_modifier(struct encoder *encoder, const struct native_word *word)
{
	const struct native_field *field = word->field;
	uint64_t present = native_field_get(field, encoder->out->code);

	if (!native_field_applies(encoder->model, field, encoder->out->code))
		return error_set(error_at(encoder, word), 0, "%s has no field '%s'",
				 encoder->words->name, field->name);
	if (word->value >> field->width)
		return error_set(error_at(encoder, word), 0,
				 "%" PRIu64 " is too wide for the field '%s' (%u bit%s)",
				 word->value, field->name, field->width, plural(field->width));
	/* A latency threshold in the table is only a default. */
	if (present && present != word->value && !field->in_config1) {
		error_set(error_at(encoder, word), 0,
			  "'%s' already sets %s=%" PRIu64 " (the field '%s')", encoder->words->spec,
			  field->modifier, present, field->name);
		return error_hint(encoder->err, "drop '%s', or use a mask that leaves it free",
				  word->text);
	}
	native_field_set(field, &encoder->out->code, word->value);
	return true;
}

/* Intel's edge detection acts on the counter mask's comparison, so it needs a cmask. */
static bool check_edge(struct encoder *encoder, const struct native_word *word)
{
	if (!str_equal(word->field->name, "edge") || !word->value ||
	    !str_equal(encoder->model->identity.vendor, "GenuineIntel") ||
	    native_field_get(&native_fields[0], encoder->out->code))
		return true;
	error_set(error_at(encoder, word), 0, "edge detection needs a counter mask on %s",
		  encoder->model->title);
	return error_hint(encoder->err, "add :c=1");
}

static bool use_modifiers(struct encoder *encoder)
{
	vector_for_each(const struct native_word, word, &encoder->words->modifiers) {
		if (!use_modifier(encoder, word))
			return false;
	}
	vector_for_each(const struct native_word, word, &encoder->words->modifiers) {
		if (!check_edge(encoder, word))
			return false;
	}
	return true;
}

bool native_knows(const struct cpu_model *model, const char *spec)
{
	SCOPED(native_words) words = { 0 };

	native_words_init(&words, model, spec);
	return words.event || native_name_in(model, model->vendor_names, words.name) ||
	       native_name_in(model, model->oprofile_names, words.name) ||
	       native_name_under(model, model->vendor_names, words.name);
}

bool native_encode(const struct cpu_model *model, const char *spec, bool sampling,
		   struct native_encoding *encoding, struct error *err)
{
	SCOPED(native_words) words = { 0 };
	struct encoder encoder = { .model = model, .words = &words, .out = encoding, .err = err };

	native_words_init(&words, model, spec);
	*encoding = (struct native_encoding){ .event = words.event };
	if (!native_words_parse(&words, model, sampling, err)) {
		encoding->error_offset = words.error_offset;
		return false;
	}
	encoding->perf_modifiers = words.perf_modifiers;
	encoding->exclude_user = words.exclude_user;
	encoding->exclude_kernel = words.exclude_kernel;
	encoding->levels_given = words.levels_given;
	encoding->period = words.period;
	return use_names(&encoder) && use_number(&encoder, sampling) && use_modifiers(&encoder);
}

bool native_encode_operand(const struct cpu_model *model, const char *spec,
			   struct native_encoding *encoding, struct error *err)
{
	struct cpu_model without_vendor = *model;

	without_vendor.vendor_names = NULL;
	return native_encode(&without_vendor, spec, false, encoding, err);
}
