/* Warns of a raw code that names no event, and suggests codes that are one typo away. */
#include "pmu/event/raw_check.h"

#include <inttypes.h>
#include <stdio.h>

#include "pmu/event/decode.h"
#include "pmu/event/native.h"

/* How a code may have been mistyped, the likeliest first: a wrong length shifts whole fields. */
enum typo { TYPO_DROPPED, TYPO_INSERTED, TYPO_CHANGED_MASK, TYPO_CHANGED, TYPO_NONE };

struct near_codes {
	const struct cpu_model *model;
	uint64_t typed;
	enum typo typo;
	uint64_t codes[3];
	size_t count; /* which may be more than `codes` holds */
};

static bool is_one_shorter(const char *shorter, const char *longer)
{
	while (*shorter && *shorter == *longer) {
		shorter++;
		longer++;
	}
	return *longer && strcmp(shorter, longer + 1) == 0;
}

static enum typo typo_between(uint64_t meant, uint64_t typed)
{
	char meant_digits[17], typed_digits[17];
	uint64_t difference = meant ^ typed;

	snprintf(meant_digits, sizeof(meant_digits), "%" PRIx64, meant);
	snprintf(typed_digits, sizeof(typed_digits), "%" PRIx64, typed);
	if (is_one_shorter(typed_digits, meant_digits))
		return TYPO_DROPPED;
	if (is_one_shorter(meant_digits, typed_digits))
		return TYPO_INSERTED;
	if (!difference || difference >> (__builtin_ctzll(difference) & ~3) > 0xf)
		return TYPO_NONE;
	return difference & UMASK_BITS ? TYPO_CHANGED_MASK : TYPO_CHANGED;
}

static void consider(struct near_codes *near, struct native_code code)
{
	enum typo typo = code.config1 ? TYPO_NONE : typo_between(code.config, near->typed);

	if (typo == TYPO_NONE || typo > near->typo)
		return;
	if (typo < near->typo)
		near->count = 0;
	near->typo = typo;
	for (size_t i = 0; i < MIN(near->count, ARRAY_SIZE(near->codes)); i++)
		if (near->codes[i] == code.config)
			return;
	if (near->count < ARRAY_SIZE(near->codes))
		near->codes[near->count] = code.config;
	near->count++;
}

static void consider_name(struct near_codes *near, const char *name)
{
	struct native_encoding encoding;
	struct error err;

	if (native_encode(near->model, name, false, &encoding, &err))
		consider(near, encoding.code);
}

/* Whether the table names the code as it stands, if only by several of its masks together. */
static bool is_combination(const struct cpu_model *model, uint64_t config)
{
	SCOPED(decoding) decoding = { 0 };

	decoding_init(&decoding, model, config, 0);
	return decoding.spec && !decoding.undefined_mask && !strchr(decoding.spec, '=') &&
	       !strstr(decoding.spec, ":0x");
}

/* Whether one code is the other with a digit doubled, as when a run of zeros is miscounted. */
static bool differs_in_a_run(uint64_t a, uint64_t b)
{
	uint64_t longer = MAX(a, b), shorter = MIN(a, b);

	for (; shorter && longer % 16 == shorter % 16; longer /= 16, shorter /= 16)
		if (longer / 16 % 16 == longer % 16 && longer / 16 == shorter)
			return true;
	return false;
}

/*
 * Masks combine in so many ways that some combination is one wrong digit from any code. So they
 * are tried only for a code of the wrong length, and only if no single name explains it as well.
 */
static void consider_combinations(struct near_codes *near, bool runs_only)
{
	const struct cpu_model *model = near->model;
	enum typo to_beat = MIN(near->typo, TYPO_CHANGED_MASK);

	model_entries_for_each(model_event, event, model, model->events) {
		for (uint64_t mask = 0; event->masks && mask <= UMASK_BITS >> UMASK_SHIFT; mask++) {
			uint64_t config = event->config | mask << UMASK_SHIFT;

			if (runs_only && !differs_in_a_run(config, near->typed))
				continue;
			if (typo_between(config, near->typed) < to_beat &&
			    is_combination(model, config))
				consider(near, (struct native_code){ config });
		}
	}
}

static void find_near_codes(struct near_codes *near)
{
	const struct cpu_model *model = near->model;

	model_entries_for_each(model_event, event, model, model->events) {
		consider_name(near, event->name);
		model_entries_for_each(model_mask, mask, model, event->masks) {
			OWNED_MEMORY char *name = xasprintf("%s:%s", event->name, mask->name);

			consider_name(near, name);
		}
	}
	model_entries_for_each(model_name, entry, model, model->vendor_names)
		consider(near, (struct native_code){ entry->config, entry->config1 });
	consider_combinations(near, true);
	consider_combinations(near, false);
}

static void hint_near_codes(const struct near_codes *near, struct note *note)
{
	static const char *const typos[] = {
		[TYPO_DROPPED] = "a digit may be missing",
		[TYPO_INSERTED] = "there may be a digit too many",
		[TYPO_CHANGED_MASK] = "a digit may be wrong",
		[TYPO_CHANGED] = "a digit may be wrong",
	};
	SCOPED(strbuf) list = { 0 };

	if (!near->count || near->count > ARRAY_SIZE(near->codes)) {
		note_hint(note, "'pmt list' shows the events by name");
		return;
	}
	for (size_t i = 0; i < near->count; i++) {
		SCOPED(decoding) meant = { 0 };

		decoding_init(&meant, near->model, near->codes[i], 0);
		strbuf_printf(&list, "%sr%" PRIx64 " (%s)", i ? " or " : "", near->codes[i],
			      meant.spec);
	}
	note_hint(note, "%s: did you mean %s?", typos[near->typo], list.at);
}

/* Whether a missing digit may have shifted part of an event number into the counter mask. */
static bool has_shifted_digit(const struct near_codes *near)
{
	return near->typo == TYPO_DROPPED && native_event_number(near->model, near->codes[0]) !=
						     native_event_number(near->model, near->typed);
}

static void check_by_table(const struct cpu_model *model, const char *typed, uint64_t config,
			   const struct decoding *decoding, struct notes *notes)
{
	struct near_codes near = { .model = model, .typed = config, .typo = TYPO_NONE };
	bool is_defined = decoding->spec && !decoding->undefined_mask;
	struct note *note;

	if (is_defined && !strchr(decoding->spec, '='))
		return;
	find_near_codes(&near);
	if (is_defined && !has_shifted_digit(&near))
		return;
	if (is_defined)
		note = notes_add(notes, NOTE_INFO, "event name", "%s is %s on %s", typed,
				 decoding->spec, model->title);
	else if (decoding->undefined_mask)
		note = notes_add(notes, NOTE_WRONG, ID_UNDEFINED_BITS,
				 "%s is %s on %s, with undefined unit mask bits 0x%02x", typed,
				 decoding->spec ? decoding->spec : decoding->event->name,
				 model->title, decoding->undefined_mask);
	else if (decoding->event)
		note = notes_add(notes, NOTE_WRONG, ID_UNDEFINED_BITS,
				 "%s is %s on %s, with bits that no name for it sets", typed,
				 decoding->event->name, model->title);
	else
		note = notes_add(notes, NOTE_WRONG, "raw code",
				 "%s is no event in the table for %s", typed, model->title);
	hint_near_codes(&near, note);
}

/* With no table for the CPU, a code can be checked only against the PMU's format. */
static void check_by_format(struct host *host, const char *typed, uint64_t config,
			    struct notes *notes)
{
	uint64_t known = 0;

	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		if (!pmu->is_core)
			continue;
		vector_for_each(const struct pmu_format, format, pmu_formats(pmu))
			known |= format->word ? 0 : format->bits;
	}
	if (known && host_cpu(host)->arch == ARCH_X86_64)
		known |= X86_CONTROL_BITS;
	if (known && (config & ~known))
		note_hint(notes_add(notes, NOTE_WRONG, ID_UNDEFINED_BITS,
				    "%s has bits 0x%" PRIx64 " in no field of this CPU's PMU",
				    typed, config & ~known),
			  "it may be another CPU's code; 'pmt list' shows this one's events");
}

void raw_code_check(struct host *host, const char *typed, uint64_t config,
		    struct resolution *resolution)
{
	SCOPED(decoding) decoding = { 0 };

	if (resolution->pmu && !resolution->pmu->is_core)
		return;
	/* Starting libpfm4 takes milliseconds: too long to name an event that cannot be counted. */
	if (!host_model(host) && !host_core_pmu(host))
		return;
	/* On a hybrid CPU, the code has a name for each kind of core. */
	if (resolution->pmu || !host_is_hybrid(host))
		decoding_init_on(&decoding, host, resolution->pmu, config, 0);
	if (host_model(host))
		check_by_table(host_model(host), typed, config, &decoding, resolution->notes);
	else
		check_by_format(host, typed, config, resolution->notes);
	resolution->meaning = arena_strdup(resolution->arena, decoding.spec);
	vector_last(&resolution->events)->flags = decoding.flags;
	vector_last(&resolution->events)->counters = decoding.counters;
}
