#include "profile/filter.h"

#include <fnmatch.h>

#include "base/clock.h"
#include "base/str.h"
#include "base/suggest.h"
#include "symbol/shared_code.h"

#define WHOLE_DURATION UINT64_C(1000000)
#define NS_DIGITS 9

/* Digits are kept exactly: a double cannot hold the nanoseconds of a long uptime. */
static bool parse_seconds(const char *text, size_t length, uint64_t *time_ns)
{
	size_t whole = MIN(strcspn(text, "."), length);
	size_t decimals = length - MIN(whole + 1, length);
	uint64_t seconds, fraction = 0;

	if (!length)
		return true;
	if (!parse_digits(text, whole, 10, &seconds) || decimals > NS_DIGITS ||
	    (decimals && !parse_digits(text + whole + 1, decimals, 10, &fraction)))
		return false;
	for (; decimals < NS_DIGITS; decimals++)
		fraction *= 10;
	return !__builtin_mul_overflow(seconds, NS_PER_SECOND, time_ns) &&
	       !__builtin_add_overflow(*time_ns, fraction, time_ns);
}

static bool parse_absolute(const char *text, struct time_range *range)
{
	const char *comma = strchr(text, ',');

	*range = (struct time_range){ 0, UINT64_MAX };
	return comma && parse_seconds(text, (size_t)(comma - text), &range->start) &&
	       parse_seconds(comma + 1, strlen(comma + 1), &range->end);
}

/* Returns what follows the percent sign, or NULL. */
static const char *parse_percent(const char *text, uint64_t *millionths)
{
	size_t length = strcspn(text, "%");
	OWNED_MEMORY char *number = xstrndup(text, length);
	double percent;

	if (!text[length] || !parse_real(number, &percent) || percent < 0 || percent > 100)
		return NULL;
	*millionths = (uint64_t)(percent * WHOLE_DURATION / 100 + 0.5);
	return text + length + 1;
}

static bool parse_relative(const char *text, struct time_range *range)
{
	const char *rest = parse_percent(text, &range->start);
	uint64_t slice = 1, size = range->start;

	if (rest && *rest == '-')
		return (rest = parse_percent(rest + 1, &range->end)) && !*rest;
	if (!rest || (*rest && (*rest != '/' || !parse_u64(rest + 1, &slice))) || !slice ||
	    slice > WHOLE_DURATION)
		return false;
	*range = (struct time_range){ (slice - 1) * size, slice * size };
	return range->end <= WHOLE_DURATION;
}

bool filter_parse_times(struct filter *filter, const char *text, struct error *err)
{
	SCOPED(strings) pieces = { 0 };

	filter->in_percent = strchr(text, '%') != NULL;
	str_split(text, filter->in_percent ? ", " : " ", &filter->arena, &pieces);
	for (size_t i = 0; i < pieces.len; i++) {
		struct time_range *range = vector_add(&filter->times);

		if ((filter->in_percent ? parse_relative : parse_absolute)(pieces.at[i], range) &&
		    range->start <= range->end)
			continue;
		error_set(err, 0, "'%s' is not a range of time", pieces.at[i]);
		return error_hint(err, "give START,END in seconds as 'pmt script' prints them, "
				       "or a share of the recording: 10%%-30%%");
	}
	return true;
}

void filter_settle_times(struct filter *filter, uint64_t first_ns, uint64_t last_ns)
{
	__uint128_t duration_ns = last_ns - first_ns;

	vector_for_each(struct time_range, range, &filter->times) {
		bool to_the_end = range->end == WHOLE_DURATION;

		range->start = first_ns + (uint64_t)(duration_ns * range->start / WHOLE_DURATION);
		/* Neighbouring slices must not share a sample. */
		range->end = first_ns + (uint64_t)(duration_ns * range->end / WHOLE_DURATION) -
			     !to_the_end;
	}
	filter->in_percent = false;
}

void filter_release(struct filter *filter)
{
	vector_release(&filter->times);
	cpuset_release(&filter->cpus);
	strings_release(&filter->comms);
	strings_release(&filter->dsos);
	strings_release(&filter->symbols);
	ids_release(&filter->pids);
	ids_release(&filter->tids);
	arena_release(&filter->arena);
}

bool filter_admits_record(const struct filter *filter, const struct record *record)
{
	if (filter->cpus.len && !cpuset_has(&filter->cpus, (int)record->cpu))
		return false;
	vector_for_each(const struct time_range, range, &filter->times)
		if (record->time_ns >= range->start && record->time_ns <= range->end)
			return true;
	return !filter->times.len;
}

/* A C++ function also answers to its name without the parameters. */
static bool matches(const char *pattern, const char *name)
{
	const char *rest = name ? str_after(name, pattern) : NULL;

	return (rest && (!*rest || *rest == '(')) ||
	       (name && strpbrk(pattern, "*?") && fnmatch(pattern, name, 0) == 0);
}

static bool admits_name(const struct strings *patterns, const char *name)
{
	for (size_t i = 0; i < patterns->len; i++)
		if (matches(patterns->at[i], name))
			return true;
	return !patterns->len;
}

static bool admits_id(const struct ids *ids, uint32_t id)
{
	for (size_t i = 0; i < ids->len; i++)
		if (ids->at[i] == id)
			return true;
	return !ids->len;
}

bool filter_admits_context(const struct filter *filter, const struct context *context)
{
	return admits_id(&filter->pids, context->pid) && admits_id(&filter->tids, context->tid) &&
	       admits_name(&filter->comms, context->comm);
}

static const char *function_at(struct module *module, uint64_t file_offset)
{
	const struct symbol *symbol = module_find_symbol(module, file_offset);

	return symbol ? module_symbol_name(module, symbol) : NULL;
}

/* Code that several functions share answers to the name of each. */
static bool matches_sharer(const char *pattern, const struct module *module, const char *label)
{
	const struct shared_code *shared = module_shared_code_called(module, label);

	for (size_t i = 0; shared && i < shared->names.len; i++)
		if (matches(pattern, shared->names.at[i]))
			return true;
	return false;
}

static bool admits_symbol(const struct filter *filter, const struct module *module,
			  const char *function)
{
	for (size_t i = 0; i < filter->symbols.len; i++)
		if (matches_sharer(filter->symbols.at[i], module, function))
			return true;
	return admits_name(&filter->symbols, function);
}

bool filter_admits_function(const struct filter *filter, const struct module *module,
			    const char *function)
{
	return (admits_name(&filter->dsos, module_name(module)) ||
		admits_name(&filter->dsos, module_path(module))) &&
	       admits_symbol(filter, module, function);
}

bool filter_admits_code(const struct filter *filter, struct module *module, uint64_t file_offset)
{
	if (!filter->symbols.len)
		return filter_admits_function(filter, module, NULL);
	if (filter_admits_function(filter, module, function_at(module, file_offset)))
		return true;
	if (filter->ignores_inlined)
		return false;

	struct source_frames inlined = module_find_source(module, file_offset, false);
	for (size_t i = 0; i + 1 < inlined.len; i++)
		if (filter_admits_function(filter, module, inlined.at[i].function))
			return true;
	return false;
}

unsigned filter_details(const struct filter *filter)
{
	return (filter->comms.len ? DETAIL_COMM : 0) |
	       (filter->pids.len || filter->tids.len ? DETAIL_THREAD : 0) |
	       (filter->dsos.len || filter->symbols.len ? DETAIL_CODE : 0);
}

enum name_kind { NAME_COMM, NAME_DSO, NAME_PATH, NAME_SYMBOL };

/* `index` is that of a context for a command, and otherwise of a location. */
static const char *name_of(const struct profile *profile, size_t index, enum name_kind kind)
{
	if (kind == NAME_COMM)
		return profile->contexts.at[index].comm;

	const struct location *place = &profile->locations.at[index];
	struct module *module = modules_get(profile->modules, place->module);

	if (kind == NAME_SYMBOL)
		return function_at(module, place->file_offset);
	return kind == NAME_DSO ? module_name(module) : module_path(module);
}

static bool is_inlined_anywhere(const struct profile *profile, const char *pattern)
{
	vector_for_each(const struct location, place, &profile->locations) {
		struct source_frames inlined = module_find_source(
			modules_get(profile->modules, place->module), place->file_offset, false);

		for (size_t i = 0; i + 1 < inlined.len; i++)
			if (matches(pattern, inlined.at[i].function))
				return true;
	}
	return false;
}

static void note_if_unmatched(const struct filter *filter, struct profile *profile,
			      const char *pattern, enum name_kind kind)
{
	static const char *const nouns[] = { "command", "module", "module", "function" };
	size_t count = kind == NAME_COMM ? profile->contexts.len : profile->locations.len;
	struct suggestions near = { .typed = pattern };
	SCOPED(map) seen = { 0 };
	struct error err;

	for (size_t i = 0; i < count; i++) {
		const char *name = name_of(profile, i, kind);

		if (matches(pattern, name) ||
		    (kind == NAME_SYMBOL &&
		     matches_sharer(pattern,
				    modules_get(profile->modules, profile->locations.at[i].module),
				    name)))
			return;
		if (name && map_get(&seen, (uintptr_t)name) == MAP_ABSENT)
			suggestions_consider(&near, name);
		map_put(&seen, (uintptr_t)name, 0);
	}
	if (kind == NAME_SYMBOL && is_inlined_anywhere(profile, pattern)) {
		if (filter->ignores_inlined)
			note_hint(notes_add(&profile->notes, "'%s' was only seen inlined", pattern),
				  "leave out --no-inline, or name the function that holds it");
		return;
	}
	error_set(&err, 0, "no sample is in a %s called '%s'", nouns[kind], pattern);
	if (!suggestions_hint(&near, "", &err))
		error_hint(&err, "a report without the filter shows the names");
	notes_add_error(&profile->notes, &err);
}

static void note_unmatched(const struct filter *filter, struct profile *profile)
{
	for (size_t i = 0; i < filter->comms.len; i++)
		note_if_unmatched(filter, profile, filter->comms.at[i], NAME_COMM);
	for (size_t i = 0; i < filter->dsos.len; i++)
		note_if_unmatched(filter, profile, filter->dsos.at[i],
				  strchr(filter->dsos.at[i], '/') ? NAME_PATH : NAME_DSO);
	for (size_t i = 0; i < filter->symbols.len; i++)
		note_if_unmatched(filter, profile, filter->symbols.at[i], NAME_SYMBOL);
}

static void settle_totals(const struct filter *filter, struct profile *profile)
{
	OWNED_MEMORY struct weight *kept = xcalloc(profile->events.len, sizeof(*kept));

	vector_for_each(const struct weight, weight, &profile->weights) {
		struct weight *sum = &kept[profile->contexts.at[weight->context].event];

		sum->samples += weight->samples;
		sum->period = add_saturating(sum->period, weight->period);
	}
	for (size_t i = 0; i < profile->events.len; i++) {
		struct profile_event *event = &profile->events.at[i];

		if (kept[i].samples == event->samples)
			continue;
		notes_add(&profile->notes, "the filters keep %.1f%% of %s, and shares are of %s",
			  percent_of(kept[i].period, event->period), event->name,
			  filter->relative ? "that part" : "the whole");
		if (filter->relative) {
			event->samples = kept[i].samples;
			event->period = kept[i].period;
		}
	}
}

/* Returns a flag for each stack, for free(). */
static bool *admit_stacks(const struct filter *filter, const struct profile *profile)
{
	OWNED_MEMORY bool *locations = xcalloc(profile->locations.len, sizeof(*locations));
	bool *stacks = xcalloc(profile->stacks.len, sizeof(*stacks));

	for (size_t i = 0; i < profile->locations.len; i++) {
		const struct location *place = &profile->locations.at[i];

		locations[i] = filter_admits_code(filter,
						  modules_get(profile->modules, place->module),
						  place->file_offset);
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct stack *stack = &profile->stacks.at[i];

		stacks[i] = locations[stack->location] ||
			    (stack->parent != NO_STACK && stacks[stack->parent]);
	}
	return stacks;
}

void filter_apply(const struct filter *filter, struct profile *profile)
{
	size_t kept = 0;

	if (!filter_details(filter))
		return;
	note_unmatched(filter, profile);

	OWNED_MEMORY bool *admitted = admit_stacks(filter, profile);
	vector_for_each(const struct weight, weight, &profile->weights) {
		if (admitted[weight->stack] &&
		    filter_admits_context(filter, &profile->contexts.at[weight->context]))
			profile->weights.at[kept++] = *weight;
	}
	profile->weights.len = kept;
	settle_totals(filter, profile);
}
