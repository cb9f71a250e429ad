/* Finds each sample's kind of core on a hybrid CPU, and joins the events of the kinds. */
#include "profile/cputype.h"

#include <inttypes.h>

#include "base/str.h"
#include "profile/calltree.h"
#include "profile/select_event.h"

/* How the kernel names the PMUs of cores, for recordings that do not list them. */
static const char *const core_pmu_prefixes[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };

/* On a hybrid CPU, the upper half of a generic event's config is the type of its PMU. */
static uint32_t extended_type(const struct perf_event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return is_generic ? (uint32_t)(attr->config >> 32) : 0;
}

static bool is_core_pmu(const struct recording *recording, const char *pmu)
{
	vector_for_each(const struct recorded_cputype, cputype, &recording->cputypes) {
		if (str_equal(cputype->pmu, pmu))
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(core_pmu_prefixes); i++) {
		if (str_after(pmu, core_pmu_prefixes[i]))
			return true;
	}
	return false;
}

/* The result's `pmu` is NULL unless the event counts on one kind of core. */
static struct pmu_event_name split_part(const struct recording *recording, size_t event,
					const char *name, struct arena *arena)
{
	struct pmu_event_name split = pmu_event_name_split(name, arena);
	uint32_t type = extended_type(&recording->evlist.events.at[event].attr);

	if (split.pmu && (is_core_pmu(recording, split.pmu) || type))
		return split;
	return (struct pmu_event_name){ type ? arena_printf(arena, "pmu%" PRIu32, type) : NULL,
					name };
}

const char *recording_cputype(const struct recording *recording, uint32_t event, uint32_t cpu,
			      struct arena *arena)
{
	const char *name = recording->evlist.events.at[event].name;

	vector_for_each(const struct recorded_cputype, cputype, &recording->cputypes) {
		if (cpuset_has(&cputype->cpus, (int)cpu))
			return cputype->pmu;
	}
	return split_part(recording, event, name ? name : "", arena).pmu;
}

void cputype_add_names(const char *cputype, struct strings *names)
{
	vector_push(names, cputype ? cputype : UNKNOWN_NAME);
	for (size_t i = 0; cputype && i < ARRAY_SIZE(core_pmu_prefixes); i++) {
		if (str_after(cputype, core_pmu_prefixes[i]))
			vector_push(names, cputype + strlen(core_pmu_prefixes[i]));
	}
}

void profile_set_cputypes(struct profile *profile, const struct recording *recording)
{
	SCOPED(arena) scratch = { 0 };

	vector_for_each(struct sample_key, key, &profile->keys)
		key->cputype =
			arena_strdup(&profile->arena,
				     recording_cputype(recording, key->event, key->cpu, &scratch));
}

struct part {
	struct pmu_event_name name;
	size_t first; /* the first part of its event, which may be itself */
};

/* A name may be recorded twice, and then each event takes one part from each PMU. */
static bool belongs_with(const struct part *parts, size_t first, size_t index)
{
	struct pmu_event_name name = parts[index].name;

	if (!name.pmu || !parts[first].name.pmu || parts[first].first != first ||
	    !str_equal(name.plain, parts[first].name.plain))
		return false;
	for (size_t i = first; i < index; i++) {
		if (parts[i].first == first && str_equal(parts[i].name.pmu, name.pmu))
			return false;
	}
	return true;
}

/* Whether `chosen` names this PMU's part. A name without a PMU means the sum of the parts. */
static bool is_chosen(const char *name, const char *chosen)
{
	SCOPED(arena) arena = { 0 };
	const char *pmu = pmu_event_name_split(name, &arena).pmu;

	return pmu && strncasecmp(chosen, name, strlen(pmu) + 1) == 0 &&
	       event_name_matches(name, chosen, false);
}

void profile_join_parts(struct profile *profile, const struct recording *recording,
			const char *chosen)
{
	struct profile_event *events = profile->events.at;
	size_t count = profile->events.len;
	OWNED_MEMORY struct part *parts = xcalloc(count, sizeof(*parts));
	OWNED_MEMORY uint32_t *joined = xcalloc(count, sizeof(*joined));

	profile->events.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct part *part = &parts[i];

		part->name = split_part(recording, i, events[i].name, &profile->arena);
		if (!part->name.pmu || (chosen && is_chosen(events[i].name, chosen)))
			*part = (struct part){ .first = i };
		while (part->first < i && !belongs_with(parts, part->first, i))
			part->first++;
		if (part->first == i) {
			joined[i] = (uint32_t)profile->events.len++;
			events[joined[i]] = events[i];
			continue;
		}
		joined[i] = joined[part->first];
		events[joined[i]].name = part->name.plain;
		profile_event_add(&events[joined[i]], &events[i]);
		/* A raw code means something else on each kind of core. */
		events[joined[i]].meaning = NULL;
	}
	vector_for_each(struct sample_key, key, &profile->keys)
		key->event = joined[key->event];
}

bool profile_has_cputypes(const struct profile *profile)
{
	vector_for_each(const struct sample_key, key, &profile->keys) {
		if (key->cputype)
			return true;
	}
	return false;
}

struct cputype_cost {
	const char *name;
	struct cost cost;
};

static int compare_cputypes(const void *left, const void *right)
{
	const struct cputype_cost *a = left, *b = right;
	int order = cost_compare(a->cost, b->cost);

	return order ? order : strcmp(a->name, b->name);
}

void profile_describe_cputypes(const struct profile *profile, size_t event, struct strbuf *text)
{
	VECTOR(struct cputype_cost) sums = { 0 };

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		const struct sample_key *key = &profile->keys.at[entry->key];
		size_t i = 0;

		if (!key->cputype || key->event != event)
			continue;
		while (i < sums.len && !str_equal(sums.at[i].name, key->cputype))
			i++;
		if (i == sums.len)
			vector_push(&sums, (struct cputype_cost){ key->cputype });
		cost_add(&sums.at[i].cost, (struct cost){ entry->samples, entry->period });
	}
	vector_sort(&sums, compare_cputypes);
	vector_for_each(const struct cputype_cost, sum, &sums)
		strbuf_printf(text, ", %.1f%% on %s",
			      profile_share(&profile->events.at[event], sum->cost.period),
			      sum->name);
	vector_release(&sums);
}
