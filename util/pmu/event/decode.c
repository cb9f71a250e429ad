/*
 * Finds the names of a raw code. Each candidate name is checked with native_encode(), so decoding
 * and encoding cannot disagree.
 */
#include "pmu/event/decode.h"

#include <inttypes.h>

#include "base/str.h"
#include "pmu/event/libpfm.h"
#include "pmu/event/native.h"

/* Preference among names that need equally many modifiers; the best comes first. */
enum rank { RANK_MASK, RANK_VENDOR, RANK_EVENT, RANK_COMBINED, RANK_ALIAS, RANK_OPROFILE, RANKS };

struct decoder {
	const struct cpu_model *model;
	struct native_code code;
	struct decoding *out;
	unsigned best_cost;
	const char *descriptions[RANKS]; /* of the names that need no modifier */
	uint64_t defined_bits;
};

static bool encodes(const struct decoder *decoder, const char *spec, struct native_encoding *as)
{
	struct error err;

	return native_encode(decoder->model, spec, false, as, &err);
}

static bool is_same_event(const struct decoder *decoder, uint64_t config)
{
	return native_event_number(decoder->model, config) ==
	       native_event_number(decoder->model, decoder->code.config);
}

/* Appends the modifiers that would turn `from` into the wanted code, and counts them. */
static unsigned add_modifiers(const struct decoder *decoder, struct native_code from,
			      struct strbuf *spec)
{
	unsigned count = 0;

	for (const struct native_field *field = native_fields; field->name; field++) {
		uint64_t value = native_field_get(field, decoder->code);

		if (native_field_applies(decoder->model, field, decoder->code) &&
		    value != native_field_get(field, from)) {
			strbuf_printf(spec, ":%s=%" PRIu64, field->modifier, value);
			count++;
		}
	}
	return count;
}

static void add_other_name(struct decoding *out, const char *name)
{
	for (size_t i = 0; i < out->other_names.len; i++)
		if (str_equal_nocase(out->other_names.at[i], name))
			return;
	vector_push(&out->other_names, name);
}

/* Returns whether `name`, with any modifiers that it lacks, gives the code. */
static bool consider(struct decoder *decoder, const char *name, enum rank rank)
{
	struct decoding *out = decoder->out;
	struct native_encoding encoding;
	SCOPED(strbuf) spec = { 0 };

	if (!encodes(decoder, name, &encoding) || encoding.levels_given)
		return false;
	strbuf_add_text(&spec, name);

	unsigned modifiers = add_modifiers(decoder, encoding.code, &spec);

	if (!encodes(decoder, spec.at, &encoding) ||
	    !native_code_equal(encoding.code, decoder->code))
		return false;

	const char *text = arena_strdup(&out->arena, spec.at);
	unsigned cost = modifiers * RANKS + rank;

	if (!modifiers) {
		add_other_name(out, text);
		if (!decoder->descriptions[rank])
			decoder->descriptions[rank] = encoding.description;
	}
	if (!out->spec || cost < decoder->best_cost) {
		decoder->best_cost = cost;
		out->spec = text;
		out->event = encoding.event ? encoding.event : out->event;
		out->description = encoding.description;
		out->counters = encoding.counters;
		out->flags = encoding.flags & ~ENTRY_ALIAS;
	}
	return true;
}

static void consider_event(struct decoder *decoder, const struct model_event *event)
{
	consider(decoder, event->name, event->flags & ENTRY_ALIAS ? RANK_ALIAS : RANK_EVENT);
	decoder->defined_bits |= event->config;
	model_entries_for_each(model_mask, mask, decoder->model, event->masks) {
		OWNED_MEMORY char *name = xasprintf("%s:%s", event->name, mask->name);

		consider(decoder, name,
			 (event->flags | mask->flags) & ENTRY_ALIAS ? RANK_ALIAS : RANK_MASK);
		decoder->defined_bits |= mask->config;
	}
}

static void consider_names(struct decoder *decoder, const struct model_name *names, enum rank rank)
{
	model_entries_for_each(model_name, entry, decoder->model, names) {
		if (is_same_event(decoder, entry->config)) {
			consider(decoder, entry->name, rank);
			decoder->defined_bits |= entry->config;
		}
	}
}

/* The mask that adds most to `have` without going beyond the wanted code. */
static const struct model_mask *widest_mask(const struct decoder *decoder,
					    const struct model_event *event,
					    struct native_code have, uint16_t unwanted_flags)
{
	const struct model_mask *widest = NULL;
	int most = 0;

	model_entries_for_each(model_mask, mask, decoder->model, event->masks) {
		int bits = __builtin_popcountll(mask->config & ~have.config) +
			   __builtin_popcountll(mask->config1 & ~have.config1);

		if (bits > most && !(mask->flags & unwanted_flags) &&
		    !(mask->config & ~decoder->code.config) &&
		    !(mask->config1 & ~decoder->code.config1)) {
			widest = mask;
			most = bits;
		}
	}
	return widest;
}

static bool consider_combination(struct decoder *decoder, const struct model_event *event,
				 uint16_t unwanted_flags)
{
	struct native_code have = { .config = event->config };
	const struct model_mask *mask;
	SCOPED(strbuf) spec = { 0 };

	strbuf_add_text(&spec, event->name);
	while ((mask = widest_mask(decoder, event, have, unwanted_flags))) {
		strbuf_add_item(&spec, ":", mask->name);
		have.config |= mask->config;
		have.config1 |= mask->config1;
	}
	return consider(decoder, spec.at, RANK_COMBINED);
}

static void consider_built_masks(struct decoder *decoder, const struct model_event *event)
{
	if (consider_combination(decoder, event, ENTRY_ALIAS) ||
	    consider_combination(decoder, event, ENTRY_ALIAS | MASK_ALONE))
		return;

	OWNED_MEMORY char *spec = xasprintf("%s:0x%02" PRIx64, event->name,
					    (uint64_t)(decoder->code.config & UMASK_BITS) >>
						    UMASK_SHIFT);

	consider(decoder, spec, RANK_COMBINED);
}

static void find_names(struct decoder *decoder)
{
	const struct cpu_model *model = decoder->model;
	struct decoding *out = decoder->out;

	model_entries_for_each(model_event, event, model, model->events) {
		if (is_same_event(decoder, event->config))
			consider_event(decoder, event);
	}
	consider_names(decoder, model->vendor_names, RANK_VENDOR);
	consider_names(decoder, model->oprofile_names, RANK_OPROFILE);
	model_entries_for_each(model_event, event, model, model->events) {
		if (!is_same_event(decoder, event->config) || (event->flags & ENTRY_ALIAS))
			continue;
		if (!out->event)
			out->event = event;
		if (!out->spec)
			consider_built_masks(decoder, event);
	}
	for (size_t rank = 0; rank < RANKS && !out->description; rank++)
		out->description = decoder->descriptions[rank];
	if (!out->description && out->event)
		out->description = out->event->description;
}

static void find_presets(const struct decoder *decoder)
{
	struct native_encoding encoding;
	struct error err;

	for (const struct model_preset *preset = decoder->model->presets; preset && preset->name;
	     preset++)
		if (!strchr(preset->formula, ' ') &&
		    native_encode_operand(decoder->model, preset->formula, &encoding, &err) &&
		    native_code_equal(encoding.code, decoder->code))
			add_other_name(decoder->out, preset->name);
}

static void drop_spec_from_other_names(struct decoding *out)
{
	size_t kept = 0;

	for (size_t i = 0; i < out->other_names.len; i++)
		if (!str_equal_nocase(out->other_names.at[i], out->spec))
			out->other_names.at[kept++] = out->other_names.at[i];
	out->other_names.len = kept;
}

static void add_field(struct decoding *out, const char *name, uint64_t value)
{
	if (value || !out->fields.len)
		vector_push(&out->fields, (struct decoded_field){ name, value });
}

static void find_fields(const struct decoder *decoder)
{
	const struct cpu_model *model = decoder->model;
	struct native_code rest = decoder->code;

	add_field(decoder->out, "event", native_event_number(model, rest.config));
	if (native_has_format(model, "umask"))
		add_field(decoder->out, "umask", (rest.config & UMASK_BITS) >> UMASK_SHIFT);
	for (const struct native_field *field = native_fields; field->name; field++) {
		if (native_field_applies(model, field, rest)) {
			add_field(decoder->out, field->name, native_field_get(field, rest));
			native_field_set(field, &rest, 0);
		}
	}
	add_field(decoder->out, native_has_format(model, "offcore_rsp") ? "offcore_rsp" : "config1",
		  rest.config1);
}

void decoding_init(struct decoding *decoding, const struct cpu_model *model, uint64_t config,
		   uint64_t config1)
{
	struct decoder decoder = { .model = model, .code = { config, config1 }, .out = decoding };

	*decoding = (struct decoding){ 0 };
	if (!model)
		return;
	if (model->identity.arch == ARCH_X86_64)
		decoder.code.config &= ~X86_CONTROL_BITS;
	find_names(&decoder);
	find_presets(&decoder);
	if (decoding->spec)
		drop_spec_from_other_names(decoding);
	find_fields(&decoder);
	if (decoding->event)
		decoding->undefined_mask =
			(uint8_t)((config & ~decoder.defined_bits & UMASK_BITS) >> UMASK_SHIFT);
}

void decoding_init_on(struct decoding *decoding, struct host *host, const struct pmu *pmu,
		      uint64_t config, uint64_t config1)
{
	bool is_core = !pmu || pmu->is_core;
	SCOPED(strings) names = { 0 };

	decoding_init(decoding, is_core ? host_model(host) : NULL, config, config1);
	if (decoding->spec || decoding->event ||
	    decoding_use_vendor(decoding, host, pmu, config, config1) || !is_core ||
	    (pmu && pmu->type != PERF_TYPE_RAW && host_is_hybrid(host)))
		return;
	decoding->description = libpfm_decode(host, config, config1, &decoding->arena, &names);
	decoding->spec = names.len ? names.at[0] : NULL;
	for (size_t i = 1; i < names.len; i++)
		vector_push(&decoding->other_names, names.at[i]);
}

void decoding_release(struct decoding *decoding)
{
	vector_release(&decoding->other_names);
	vector_release(&decoding->fields);
	arena_release(&decoding->arena);
}
