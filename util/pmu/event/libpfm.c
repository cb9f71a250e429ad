/*
 * Event names from libpfm4. The library is loaded on first use: relocating its tables takes
 * milliseconds, which would be added to the start of every command.
 */
#include "pmu/event/libpfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>

#include "base/str.h"
#include "pmu/event/provider.h"

#define LIBRARY "libpfm.so.4"
#define INSTALL_HINT "install libpfm4 (libpfm on Fedora and Arch) for this CPU's own event names"

/* clang-format off */
#define FUNCTIONS(X) \
	X(pfm_initialize) X(pfm_strerror) X(pfm_get_pmu_info) X(pfm_find_event) \
	X(pfm_get_event_next) X(pfm_get_event_info) X(pfm_get_event_attr_info) \
	X(pfm_get_os_event_encoding)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member */
#define DECLARE(function) __typeof__(function) *function;
#define LOOK_UP(function) &&(pfm->function = dlsym(handle, #function))
/* NOLINTEND(bugprone-macro-parentheses) */

struct libpfm {
	FUNCTIONS(DECLARE)
};

/* Mirrors pfm_perf_encode_arg_t, whose header clashes with linux/perf_event.h. */
struct encode_request {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

/* Loading and initialising again cost nothing, so no state is kept here. */
static bool load(struct libpfm *pfm)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY);

	return handle FUNCTIONS(LOOK_UP) && pfm->pfm_initialize() == PFM_SUCCESS;
}

static bool serves(struct host *host)
{
	return host_is_local(host) && !host_model(host);
}

/* A prefix may name a PMU that no built-in table covers, such as an uncore box. */
static bool serves_spec(struct host *host, const struct event_spec *spec)
{
	return spec->prefix.text ? host_is_local(host) : serves(host);
}

static bool get_core_pmu(const struct libpfm *pfm, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return pfm->pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

static void list_event(const struct libpfm *pfm, const char *pmu, int index,
		       struct libpfm_entries *entries)
{
	pfm_event_info_t event = { .size = sizeof(event) };

	if (pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	vector_push(entries, (struct libpfm_entry){ pmu, event.name, NULL, event.desc, false });
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm->pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			vector_push(entries, (struct libpfm_entry){ pmu, event.name, mask.name,
								    mask.desc, mask.is_dfl });
	}
}

static void list_all(const struct libpfm *pfm, struct libpfm_entries *entries)
{
	/* The installed library may know more PMUs than the header did. */
	for (int id = 0; id < 4 * PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu;

		if (!get_core_pmu(pfm, (pfm_pmu_t)id, &pmu))
			continue;
		for (int index = pmu.first_event; index >= 0;
		     index = pfm->pfm_get_event_next(index))
			list_event(pfm, pmu.name, index, entries);
	}
}

bool libpfm_list(struct host *host, struct libpfm_entries *entries, struct error *err)
{
	struct libpfm pfm;

	if (!serves(host))
		return true;
	if (!load(&pfm)) {
		error_set(err, 0, "cannot load " LIBRARY);
		return error_hint(err, INSTALL_HINT);
	}
	list_all(&pfm, entries);
	return true;
}

static int encode(const struct libpfm *pfm, const char *spec, struct perf_event_attr *attr)
{
	struct encode_request request = { .attr = attr, .size = sizeof(request) };

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	return pfm->pfm_get_os_event_encoding(spec, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					      &request);
}

const char *libpfm_decode(struct host *host, uint64_t config, uint64_t config1, struct arena *arena,
			  struct strings *names)
{
	SCOPED(libpfm_entries) entries = { 0 };
	const char *description = NULL;
	struct libpfm pfm;

	if (!serves(host) || !load(&pfm))
		return NULL;
	list_all(&pfm, &entries);
	vector_for_each(const struct libpfm_entry, entry, &entries) {
		OWNED_MEMORY char *name = xasprintf("%s%s%s", entry->event, entry->mask ? ":" : "",
						    entry->mask ? entry->mask : "");
		struct perf_event_attr attr;

		if (encode(&pfm, name, &attr) != PFM_SUCCESS || attr.type != PERF_TYPE_RAW ||
		    attr.config != config || attr.config1 != config1 || strings_have(names, name))
			continue;
		if (!names->len)
			description = entry->description;
		vector_push(names, arena_strdup(arena, name));
	}
	return description;
}

/* Lists the event that `name` starts with, and its masks. An uncore event needs a PMU prefix. */
static bool find_event(const struct libpfm *pfm, const char *name, bool has_prefix,
		       struct libpfm_entries *entries)
{
	OWNED_MEMORY char *before_dot = xstrndup(name, strcspn(name, "."));
	pfm_event_info_t event = { .size = sizeof(event) };
	int index = pfm->pfm_find_event(before_dot);
	pfm_pmu_info_t pmu;

	if (index >= 0 && pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
	    (get_core_pmu(pfm, event.pmu, &pmu) || (has_prefix && pmu.is_present)))
		list_event(pfm, pmu.name, index, entries);
	return entries->len;
}

static bool is_mask(const struct libpfm_entries *entries, const char *word)
{
	for (size_t i = 1; i < entries->len; i++)
		if (str_equal_nocase(entries->at[i].mask, word))
			return true;
	return false;
}

static void hint_masks(const struct event_spec *spec, const struct libpfm_entries *entries,
		       struct error *err)
{
	const char *dot = strchr(spec->name.text, '.');
	struct suggestions suggestions = { .typed = dot && !is_mask(entries, dot + 1) ? dot + 1 :
											NULL };
	SCOPED(strbuf) masks = { 0 };

	vector_for_each(const struct spec_word, word, &spec->qualifiers) {
		if (!suggestions.typed && !is_mask(entries, word->text))
			suggestions.typed = word->text;
	}
	for (size_t i = 1; i < entries->len; i++) {
		strbuf_add_item(&masks, ", ", entries->at[i].mask);
		if (suggestions.typed)
			suggestions_consider(&suggestions, entries->at[i].mask);
	}
	suggestions_hint(&suggestions, "", err);
	if (masks.len)
		error_hint(err, "its masks are %s", masks.at);
}

/* Appends libpfm4's qualifiers to `text`. Returns the period if one of them gives it, or 0. */
static uint64_t take_qualifiers(const struct event_spec *spec, const struct libpfm_entries *entries,
				struct resolution *resolution, struct strbuf *text)
{
	uint64_t period = 0;

	for (size_t i = 0; i < spec->qualifiers.len; i++) {
		const char *word = spec->qualifiers.at[i].text;

		if (!is_mask(entries, word) && spec_is_modifiers(word) && !str_equal(word, "e"))
			continue;
		resolution_consume(resolution, i);
		if (!resolution->sampling || period || word[0] == '0' ||
		    !parse_digits(word, strlen(word), 10, &period))
			strbuf_add_item(text, ":", word);
	}
	return period;
}

/* By default libpfm4 excludes guests and the hypervisor. pmt does not, so that is undone. */
static void copy_attr(struct event *event, const struct perf_event_attr *attr, const char *text)
{
	bool names_hypervisor = strcasestr(text, ":h=");

	event->attr.config1 = attr->config1;
	event->attr.config2 = attr->config2;
	event->attr.precise_ip = attr->precise_ip;
	event->levels_given = attr->exclude_user || attr->exclude_kernel || names_hypervisor;
	event->attr.exclude_user = attr->exclude_user;
	event->attr.exclude_kernel = attr->exclude_kernel;
	event->attr.exclude_hv = names_hypervisor ? attr->exclude_hv : event->levels_given;
	event->attr.exclude_host = attr->exclude_host;
	event->attr.exclude_guest = attr->exclude_guest && strcasestr(text, ":mh");
}

static enum lookup resolve_libpfm(const struct event_spec *spec, struct host *host,
				  struct resolution *resolution, struct error *err)
{
	SCOPED(libpfm_entries) entries = { 0 };
	SCOPED(strbuf) text = { 0 };
	struct perf_event_attr attr;
	struct libpfm pfm;

	if (spec->prefix.text)
		strbuf_printf(&text, "%s::", spec->prefix.text);
	strbuf_add_text(&text, spec->name.text);
	if (!serves_spec(host, spec) || !load(&pfm) ||
	    !find_event(&pfm, text.at, spec->prefix.text, &entries))
		return LOOKUP_UNKNOWN;

	uint64_t period = take_qualifiers(spec, &entries, resolution, &text);
	int status = encode(&pfm, text.at, &attr);

	if (status != PFM_SUCCESS) {
		error_set(err, 0, "libpfm4 refuses '%s': %s", spec->text, pfm.pfm_strerror(status));
		hint_masks(spec, &entries, err);
		return LOOKUP_FAILED;
	}
	resolution_add(resolution, attr.type, attr.config);

	struct event *event = vector_last(&resolution->events);

	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		if (pmu->type == attr.type &&
		    (pmu->is_core ? host_is_hybrid(host) : attr.type >= PERF_TYPE_MAX))
			event->pmu = pmu;
	}
	event->attr.sample_period = period;
	copy_attr(event, &attr, text.at);
	return LOOKUP_FOUND;
}

static void suggest_libpfm(struct host *host, struct suggestions *suggestions)
{
	SCOPED(libpfm_entries) entries = { 0 };
	const char *typed = suggestions->typed;
	OWNED_MEMORY char *before_dot = xstrndup(typed, strcspn(typed, "."));
	struct error err;

	libpfm_list(host, &entries, &err);
	suggestions->typed = before_dot;
	vector_for_each(const struct libpfm_entry, entry, &entries) {
		if (!entry->mask)
			suggestions_consider(suggestions, entry->event);
	}
	suggestions->typed = typed;
}

static void hint_missing_library(const struct event_spec *spec, struct host *host,
				 struct error *err)
{
	struct libpfm pfm;

	if (serves_spec(host, spec) && !load(&pfm))
		error_hint(err, INSTALL_HINT);
}

const struct name_provider libpfm_provider = { resolve_libpfm, suggest_libpfm,
					       hint_missing_library };
