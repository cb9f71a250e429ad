#include "profile/filter.h"

#include "base/clock.h"
#include "base/str.h"
#include "profile/code_names.h"
#include "profile/cputype.h"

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

/* Some of what is unsampled is known only as a sum, and a part of it may be what was asked for. */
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
