/* Filters samples by time, CPU, task and code, and notes names that match nothing. */
#include "profile/filter.h"

#include "base/clock.h"
#include "base/str.h"
#include "base/suggest.h"
#include "code/symbol/shared_code.h"
#include "profile/cputype.h"
#include "profile/frames.h"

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

void filter_resolve_percent(struct filter *filter, uint64_t first_ns, uint64_t last_ns)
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
	name_list_release(&filter->comms);
	name_list_release(&filter->cputypes);
	name_list_release(&filter->dsos);
	name_list_release(&filter->symbols);
	ids_release(&filter->pids);
	ids_release(&filter->tids);
	arena_release(&filter->arena);
}

bool filter_matches_record(const struct filter *filter, const struct record *record)
{
	if (filter->cpus.len && !cpuset_has(&filter->cpus, (int)record->cpu))
		return false;
	vector_for_each(const struct time_range, range, &filter->times)
		if (record->time_ns >= range->start && record->time_ns <= range->end)
			return true;
	return !filter->times.len;
}

static bool matches_any(const struct name_list *list, const struct strings *names)
{
	for (size_t i = 0; i < names->len; i++)
		if (name_list_matches(list, names->at[i]))
			return true;
	return !list->patterns.len;
}

static bool matches_id(const struct ids *ids, uint32_t id)
{
	for (size_t i = 0; i < ids->len; i++)
		if (ids->at[i] == id)
			return true;
	return !ids->len;
}

static bool matches_cputype(const struct name_list *list, const char *cputype)
{
	SCOPED(strings) names = { 0 };

	if (list->patterns.len)
		cputype_add_names(cputype, &names);
	return matches_any(list, &names);
}

bool filter_matches_key(const struct filter *filter, const struct sample_key *key)
{
	return matches_id(&filter->pids, key->pid) && matches_id(&filter->tids, key->tid) &&
	       matches_cputype(&filter->cputypes, key->cputype) &&
	       (!filter->comms.patterns.len || name_list_matches(&filter->comms, key->comm));
}

/* Every name under which a view may show a location. Each look-up replaces them. */
struct code_names {
	struct strings all;
	struct strbuf unknown;
};

static void code_names_of_dso(struct code_names *names, struct dso *dso, uint64_t file_offset)
{
	const char *mark = location_mark((struct location){ dso_id(dso), file_offset });

	names->all.len = 0;
	vector_push(&names->all, mark ? mark_dso_name(mark) : dso_name(dso));
	if (!mark)
		vector_push(&names->all, dso_path(dso));
}

static void add_function(struct code_names *names, const struct dso *dso, const char *name)
{
	vector_push(&names->all, name ? name : UNKNOWN_NAME);
	if (name || dso_is_unknown(dso))
		return;
	strbuf_truncate(&names->unknown, 0);
	strbuf_printf(&names->unknown, UNKNOWN_IN_FORMAT, dso_name(dso));
	vector_push(&names->all, names->unknown.at);
}

/*
 * At depth 0 is the function that holds the code, at 1 one that is inlined into that, and so on.
 * Returns false if there is none so deep.
 */
static bool code_names_of_function(struct code_names *names, struct dso *dso, uint64_t file_offset,
				   size_t depth)
{
	names->all.len = 0;
	if (depth) {
		struct source_frames frames = dso_find_source(dso, file_offset, false);

		if (depth < frames.len)
			add_function(names, dso, frames.at[frames.len - 1 - depth].function);
		return depth < frames.len;
	}

	const struct symbol *symbol = dso_find_symbol(dso, file_offset);

	add_function(names, dso,
		     symbol ? dso_symbol_name(dso, symbol) :
			      location_mark((struct location){ dso_id(dso), file_offset }));
	if (!symbol)
		return true;

	const struct shared_code *shared = dso_shared_code(dso, symbol);

	vector_push(&names->all, symbol->name);
	for (size_t i = 0; shared && i < shared->names.len; i++) {
		vector_push(&names->all, shared->names.at[i]);
		vector_push(&names->all, shared->linker_names.at[i]);
	}
	return true;
}

static void code_names_release(struct code_names *names)
{
	strings_release(&names->all);
	strbuf_release(&names->unknown);
}

size_t filter_match_code(const struct filter *filter, struct dso *dso, uint64_t file_offset)
{
	SCOPED(code_names) names = { 0 };

	if (filter->dsos.patterns.len)
		code_names_of_dso(&names, dso, file_offset);
	if (!matches_any(&filter->dsos, &names.all))
		return NO_MATCH;
	if (!filter->symbols.patterns.len)
		return 0;
	for (size_t depth = 0; code_names_of_function(&names, dso, file_offset, depth); depth++) {
		if (matches_any(&filter->symbols, &names.all))
			return depth;
		if (filter->ignores_inlined)
			break;
	}
	return NO_MATCH;
}

unsigned filter_details(const struct filter *filter)
{
	return (filter->comms.patterns.len ? DETAIL_COMM : 0) |
	       (filter->cputypes.patterns.len ? DETAIL_CPU : 0) |
	       (filter->pids.len || filter->tids.len ? DETAIL_THREAD : 0) |
	       (filter_names_code(filter) ? DETAIL_CODE | DETAIL_STACKS : 0);
}

static void update_totals(const struct filter *filter, struct profile *profile)
{
	OWNED_MEMORY struct hist_entry *kept = xcalloc(profile->events.len, sizeof(*kept));

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		struct hist_entry *sum = &kept[profile->keys.at[entry->key].event];

		sum->samples += entry->samples;
		sum->period = add_saturating(sum->period, entry->period);
	}
	for (size_t i = 0; i < profile->events.len; i++) {
		struct profile_event *event = &profile->events.at[i];

		if (kept[i].samples == event->samples && kept[i].period == event->period)
			continue;
		notes_add(&profile->notes, NOTE_INFO, "filters",
			  "the filters keep %.1f%% of %s, and shares are of %s",
			  profile_share(event, kept[i].period), event->name,
			  filter->relative ? "that part" : "the whole");
		if (filter->relative) {
			event->samples = kept[i].samples;
			event->period = kept[i].period;
		}
	}
}

/* Returns a flag for each stack, for free(). */
static bool *match_stacks(const struct filter *filter, const struct profile *profile)
{
	OWNED_MEMORY bool *locations = xcalloc(profile->locations.len, sizeof(*locations));
	bool *stacks = xcalloc(profile->stacks.len, sizeof(*stacks));

	for (size_t i = 0; i < profile->locations.len; i++) {
		const struct location *place = &profile->locations.at[i];

		locations[i] = filter_matches_code(filter, dsos_get(profile->dsos, place->dso),
						   place->file_offset);
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct stack *stack = &profile->stacks.at[i];

		stacks[i] = locations[stack->location] ||
			    (stack->parent != NO_STACK && stacks[stack->parent]);
	}
	return stacks;
}

/* Notes unsampled periods that the filter hides because their task or kind of core is unknown. */
static void note_unowned(const struct filter *filter, struct profile *profile)
{
	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		const struct sample_key *key = &profile->keys.at[entry->key];
		const char *unknown = NULL;

		if (entry->samples || filter_matches_key(filter, key))
			continue;
		if (filter->tids.len && key->tid == NO_ID)
			unknown = "thread";
		else if (filter->pids.len && key->pid == NO_ID)
			unknown = "process";
		else if (filter->cputypes.patterns.len && !key->cputype)
			unknown = "kind of core";
		if (unknown)
			notes_add(&profile->notes, NOTE_PARTIAL, "filters",
				  "the filters leave out " UNSAMPLED_NAME " whose %s is not known",
				  unknown);
	}
}

void filter_apply(const struct filter *filter, struct profile *profile)
{
	size_t kept = 0;

	if (!filter_details(filter))
		return;

	note_unowned(filter, profile);

	OWNED_MEMORY bool *matching = match_stacks(filter, profile);
	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		if (matching[entry->stack] &&
		    filter_matches_key(filter, &profile->keys.at[entry->key]))
			profile->entries.at[kept++] = *entry;
	}
	profile->entries.len = kept;
	update_totals(filter, profile);
}

static void intern_all(struct interner *known, const struct strings *names)
{
	for (size_t i = 0; i < names->len; i++)
		intern_string(known, names->at[i]);
}

static void resolve(struct name_list *list, const struct interner *known)
{
	for (uint32_t id = 0; id < known->items.len; id++)
		name_list_resolve(list, interner_get(known, id));
}

static bool pattern_matches_any(const struct name_list *list, const struct name_pattern *pattern,
				const struct interner *known)
{
	for (uint32_t id = 0; id < known->items.len; id++) {
		if (name_pattern_matches(list, pattern, interner_get(known, id)))
			return true;
	}
	return false;
}

static void note_unmatched(const char *typed, const char *place, const struct interner *known,
			   struct notes *notes)
{
	struct suggestions near = { .typed = typed };
	struct error err;

	for (uint32_t id = 0; id < known->items.len; id++) {
		const char *name = interner_get(known, id);

		if (*name != '/' || strchr(typed, '/'))
			suggestions_consider(&near, name);
	}
	error_set(&err, 0, "no sample is %s called '%s'", place, typed);
	if (!suggestions_hint(&near, "", &err))
		error_hint(&err, "a report without the filter shows the names");
	notes_add_error(notes, "no match", &err);
}

static void check(struct name_list *list, const char *place, const struct interner *known,
		  struct notes *notes)
{
	resolve(list, known);
	vector_for_each(const struct name_pattern, pattern, &list->patterns) {
		if (!pattern_matches_any(list, pattern, known))
			note_unmatched(pattern->text, place, known, notes);
	}
}

static void check_comms(struct filter *filter, struct profile *profile)
{
	SCOPED(interner) known = { 0 };

	vector_for_each(const struct sample_key, key, &profile->keys)
		intern_string(&known, key->comm);
	check(&filter->comms, "in a command", &known, &profile->notes);
}

static void check_cputypes(struct filter *filter, struct profile *profile)
{
	SCOPED(interner) known = { 0 };
	SCOPED(strings) names = { 0 };

	vector_for_each(const struct sample_key, key, &profile->keys)
		cputype_add_names(key->cputype, &names);
	intern_all(&known, &names);
	if (profile_has_cputypes(profile))
		check(&filter->cputypes, "on a kind of core", &known, &profile->notes);
	else
		notes_add(&profile->notes, NOTE_PARTIAL, "no core kinds", NO_CPUTYPES);
}

static void check_dsos(struct filter *filter, struct profile *profile)
{
	SCOPED(interner) known = { 0 };
	SCOPED(code_names) names = { 0 };

	vector_for_each(const struct location, place, &profile->locations) {
		code_names_of_dso(&names, dsos_get(profile->dsos, place->dso), place->file_offset);
		intern_all(&known, &names.all);
	}
	check(&filter->dsos, "in a module", &known, &profile->notes);
}

static void collect_functions(const struct profile *profile, bool inlined, struct interner *known)
{
	SCOPED(code_names) names = { 0 };

	vector_for_each(const struct location, place, &profile->locations) {
		struct dso *dso = dsos_get(profile->dsos, place->dso);
		size_t depth = 0;

		while ((inlined || !depth) &&
		       code_names_of_function(&names, dso, place->file_offset, depth++))
			intern_all(known, &names.all);
	}
}

static void check_functions(struct filter *filter, struct profile *profile)
{
	struct name_list *list = &filter->symbols;
	SCOPED(interner) known = { 0 };
	SCOPED(interner) with_inlined = { 0 };

	collect_functions(profile, !filter->ignores_inlined, &known);
	resolve(list, &known);
	vector_for_each(const struct name_pattern, pattern, &list->patterns) {
		if (pattern_matches_any(list, pattern, &known))
			continue;
		if (filter->ignores_inlined && !with_inlined.items.len)
			collect_functions(profile, true, &with_inlined);
		if (pattern_matches_any(list, pattern, &with_inlined))
			note_hint(notes_add(&profile->notes, NOTE_PARTIAL, "no match",
					    "'%s' was only seen inlined", pattern->text),
				  "leave out --no-inline, or name the function that holds it");
		else
			note_unmatched(pattern->text, "in a function", &known, &profile->notes);
	}
}

void filter_resolve_names(struct filter *filter, struct profile *profile)
{
	if (filter->comms.patterns.len)
		check_comms(filter, profile);
	if (filter->cputypes.patterns.len)
		check_cputypes(filter, profile);
	if (filter->dsos.patterns.len)
		check_dsos(filter, profile);
	if (filter->symbols.patterns.len)
		check_functions(filter, profile);
}

bool filter_is_ambiguous(const struct filter *filter)
{
	return name_list_is_ambiguous(&filter->comms) || name_list_is_ambiguous(&filter->dsos) ||
	       name_list_is_ambiguous(&filter->symbols);
}
