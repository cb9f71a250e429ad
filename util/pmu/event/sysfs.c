/* Resolves the events of sysfs PMUs: a bare alias, PMU/TERMS/ and EVENT/TERMS/. */
#include "base/str.h"
#include "pmu/event/generic.h"
#include "pmu/event/modifiers.h"
#include "pmu/event/raw_check.h"
#include "pmu/event/terms.h"

static struct event *add_on(struct resolution *resolution, const struct pmu *pmu)
{
	resolution_add(resolution, pmu->type, 0);
	vector_last(&resolution->events)->pmu = pmu;
	return vector_last(&resolution->events);
}

static bool add_alias(struct resolution *resolution, const struct event_spec *spec,
		      const struct pmu *pmu, const struct pmu_alias *alias, struct error *err)
{
	struct event *event = add_on(resolution, pmu);

	/* Core PMUs may weigh one alias differently, and then no scale fits the sum. */
	if (resolution->events.len > 1 && resolution->scale != alias->scale) {
		error_set(err, 0, "'%s' has another scale on %s, so it has no sum", alias->name,
			  pmu->name);
		return error_hint(err, "name each PMU, as in %s/%s/", pmu->name, alias->name);
	}
	resolution->unit = alias->unit;
	resolution->scale = alias->scale;
	return terms_apply_alias(alias, spec, pmu, &event->attr, err);
}

/* Whether two PMUs' counts may be added: hybrid core PMUs, or uncore_imc_0 and uncore_imc_1. */
static bool same_family(const struct pmu *a, const struct pmu *b)
{
	const char *number = strrchr(a->name, '_');
	OWNED_MEMORY char *family = xstrndup(a->name, number ? (size_t)(number - a->name) : 0);

	return (a->is_core && b->is_core) || (pmu_matches(a, family) && pmu_matches(b, family));
}

static bool add_aliases(struct resolution *resolution, const struct event_spec *spec,
			const struct pmus *pmus, bool of_cores, struct error *err)
{
	const char *name = spec->name.text;

	vector_for_each(const struct pmu, pmu, pmus) {
		bool is_other_core = pmu->is_core && resolution->pmu && resolution->pmu != pmu;
		const struct pmu_alias *alias = pmu->is_core == of_cores && !is_other_core ?
							pmu_alias_named(pmu, name) :
							NULL;
		const struct pmu *first = resolution->events.len ? resolution->events.at->pmu :
								   NULL;

		if (!alias)
			continue;
		if (first && !same_family(first, pmu)) {
			error_set(err, 0, "unrelated PMUs have an event '%s'", name);
			return error_hint(err, "name one, as in %s/%s/ or %s/%s/", first->name,
					  name, pmu->name, name);
		}
		if (!add_alias(resolution, spec, pmu, alias, err))
			return false;
	}
	return true;
}

static enum lookup resolve_alias(const struct event_spec *spec, struct host *host,
				 struct resolution *resolution, struct error *err)
{
	/* An alias takes only modifiers. Other qualifiers mean a native event or a tracepoint. */
	vector_for_each(const struct spec_word, word, &spec->qualifiers)
		if (!spec_is_modifiers(word->text))
			return LOOKUP_UNKNOWN;

	const struct pmus *pmus = host_pmus(host);
	/* A name with a dot is a vendor's. That saves listing a server's hundreds of uncore boxes.
	 */
	bool may_be_uncore = !strchr(spec->name.text, '.');

	if (!add_aliases(resolution, spec, pmus, true, err) ||
	    (!resolution->events.len && may_be_uncore &&
	     !add_aliases(resolution, spec, pmus, false, err)))
		return LOOKUP_FAILED;
	return resolution->events.len ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
}

static void suggest_aliases_of(const struct pmu *pmu, struct suggestions *suggestions)
{
	const struct pmu_aliases *aliases = pmu_aliases(pmu);

	vector_for_each(const struct pmu_alias, alias, aliases)
		suggestions_consider(suggestions, alias->name);
}

static void suggest_aliases(struct host *host, struct suggestions *suggestions)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		suggest_aliases_of(pmu, suggestions);
}

const struct name_provider alias_provider = { .resolve = resolve_alias,
					      .suggest = suggest_aliases };

/* The term that names an event: the first that has no value and is not a known key. */
static const struct spec_term *naming_term(const struct event_spec *spec, const struct pmu *pmu)
{
	vector_for_each(const struct spec_term, term, &spec->terms)
		if (!term->value.text && !term_is_known(term, pmu))
			return term;
	return NULL;
}

/* The term may have suffixes, as in cpu_core/UOPS_ISSUED.ANY:c1/. Release the qualifiers. */
static struct event_spec spec_of_term(const struct event_spec *spec, const struct spec_term *term,
				      struct arena *arena)
{
	struct event_spec named = { spec->list, term->key.text, .name = term->key };
	const char *at = strchrnul(named.text, ':');

	named.name.text = arena_strndup(arena, named.text, (size_t)(at - named.text));
	while (*at && named.qualifiers.len < SPEC_MAX_QUALIFIERS) {
		const char *word = at + 1;

		at = strchrnul(word, ':');
		vector_push(&named.qualifiers,
			    (struct spec_word){ arena_strndup(arena, word, (size_t)(at - word)),
						term->key.offset + (size_t)(word - named.text) });
	}
	return named;
}

static enum lookup resolve_on_pmu(const struct event_spec *named, struct host *host,
				  struct resolution *inner, struct error *err)
{
	struct modifiers modifiers = { 0 };
	enum lookup lookup = inner->pmu->is_core ? providers_resolve(named, host, inner, err) :
						   raw_provider.resolve(named, host, inner, err);

	if (lookup == LOOKUP_UNKNOWN && !inner->pmu->is_core)
		lookup = vendor_provider.resolve(named, host, inner, err);
	if (lookup != LOOKUP_FOUND)
		return lookup;
	if (!modifiers_parse(&modifiers, named, inner->consumed, err))
		return LOOKUP_FAILED;
	vector_for_each(struct event, event, &inner->events)
		modifiers_apply(&modifiers, event);
	return LOOKUP_FOUND;
}

/* Resolves a generic name, a name from a table or a raw code on one PMU. */
static enum lookup add_named(struct resolution *resolution, const struct event_spec *spec,
			     const struct spec_term *term, const struct pmu *pmu, struct host *host,
			     struct error *err)
{
	SCOPED(resolution) inner = { resolution->sampling, .pmu = pmu, resolution->notes,
				     resolution->arena,	   .unit = "", .scale = 1 };
	struct event_spec named = spec_of_term(spec, term, resolution->arena);
	enum lookup lookup = resolve_on_pmu(&named, host, &inner, err);

	vector_release(&named.qualifiers);
	if (lookup != LOOKUP_FOUND)
		return lookup;
	vector_for_each(struct event, event, &inner.events) {
		if (event->pmu ? event->pmu != pmu : !event_is_hardware(event))
			return LOOKUP_UNKNOWN;
		event_set_pmu(event, pmu, host);
		vector_push(&resolution->events, *event);
	}
	resolution->meaning = inner.meaning;
	resolution->unit = inner.unit;
	resolution->scale = inner.scale;
	return LOOKUP_FOUND;
}

/* Whether the PMU's fields mean anything in the event's config. */
static bool has_fields(const struct event *event, const struct pmu *pmu)
{
	return pmu && event->attr.type == pmu->type;
}

static bool apply_terms(const struct event_spec *spec, const struct spec_term *except,
			const struct pmu *pmu, struct event *event, struct resolution *resolution,
			struct error *err)
{
	const struct perf_event_attr before = event->attr;

	vector_for_each(const struct spec_term, term, &spec->terms) {
		if (term == except)
			continue;
		if (!has_fields(event, pmu) && !term_is_known(term, NULL) &&
		    term_is_known(term, pmu)) {
			error_set(err, 0, "a generic event has no field '%s'", term->key.text);
			error_point_at(err, spec->list, term->key.offset);
			return error_hint(err, "use the CPU's own name for it; see 'pmt list'");
		}
		if (!term_apply(term, spec, has_fields(event, pmu) ? pmu : NULL, &event->attr, err))
			return false;
	}
	if (event->attr.config != before.config || event->attr.config1 != before.config1) {
		resolution->meaning = NULL;
		event->entry = NULL;
	}
	return true;
}

static enum lookup add_on_pmu(struct resolution *resolution, const struct event_spec *spec,
			      const struct pmu *pmu, struct host *host, struct error *err)
{
	const struct spec_term *term = naming_term(spec, pmu);
	const struct pmu_alias *alias = term ? pmu_alias_named(pmu, term->key.text) : NULL;
	size_t first = resolution->events.len;
	enum lookup lookup = LOOKUP_FOUND;

	if (alias) {
		if (!add_alias(resolution, spec, pmu, alias, err))
			return LOOKUP_FAILED;
	} else if (term) {
		lookup = add_named(resolution, spec, term, pmu, host, err);
	} else {
		add_on(resolution, pmu);
	}
	for (size_t i = first; i < resolution->events.len; i++)
		if (!apply_terms(spec, term, pmu, &resolution->events.at[i], resolution, err))
			return LOOKUP_FAILED;
	/* Fields alone are a raw code in another spelling. */
	if (!term && pmu->is_core && !host_is_hybrid(host) &&
	    !resolution->events.at[first].attr.config1)
		raw_code_check(host, spec->text, resolution->events.at[first].attr.config,
			       resolution);
	return lookup;
}

static bool unknown_name_error(const struct pmu *pmu, const struct event_spec *spec,
			       struct host *host, struct error *err)
{
	struct spec_word key = naming_term(spec, pmu)->key;
	struct event_spec named = { spec->list, key.text, .name = key };
	struct suggestions suggestions = { .typed = named.text };
	const struct pmu_formats *formats = pmu_formats(pmu);

	error_set(err, 0, "PMU '%s' has no event or term '%s'", spec->name.text, named.text);
	error_point_at(err, spec->list, named.name.offset);
	vector_for_each(const struct pmu_format, format, formats)
		suggestions_consider(&suggestions, format->name);
	if (pmu->is_core && !host_is_hybrid(host)) {
		providers_hint(&named, host, &suggestions, err);
	} else {
		suggest_aliases_of(pmu, &suggestions);
		vendor_provider.suggest(host, &suggestions);
		if (suggestions.len && str_equal_nocase(suggestions.names[0], named.text))
			suggestions.len = 0;
		suggestions_hint(&suggestions, "", err);
		vendor_provider.hint_unknown(&named, host, err);
	}
	return error_hint(err, "'pmt list %s' shows its events", pmu->name);
}

static bool unknown_pmu_error(const struct event_spec *spec, struct host *host,
			      const struct resolution *resolution, struct error *err)
{
	struct suggestions suggestions = { .typed = spec->name.text };
	SCOPED(strbuf) names = { 0 };

	error_set(err, 0, "unknown PMU or event '%s'", spec->name.text);
	error_point_at(err, spec->list, spec->name.offset);
	if (resolution->is_quiet)
		return false;
	if (str_equal_nocase(spec->name.text, "cpu") && !host_has_core_pmu(host))
		return error_hint(err, "this machine exposes no core PMU; --model supplies the "
				       "fields and names of a known CPU");
	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		suggestions_consider(&suggestions, pmu->name);
		strbuf_add_item(&names, ", ", pmu->name);
	}
	providers_hint(spec, host, &suggestions, err);
	return names.len && error_hint(err, "the PMUs are %s", strbuf_text(&names));
}

static const struct pmu *pmu_of(const struct event *event, struct host *host)
{
	if (event->pmu || !event_is_hardware(event))
		return event->pmu;

	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if (pmu->type == PERF_TYPE_RAW)
			return pmu;
	return NULL;
}

/* EVENT/TERMS/, as in cycles/period=1000/. */
static bool resolve_event_with_terms(const struct event_spec *spec, struct host *host,
				     struct resolution *resolution, struct error *err)
{
	enum lookup lookup = providers_resolve(spec, host, resolution, err);

	if (lookup != LOOKUP_FOUND)
		return lookup == LOOKUP_UNKNOWN && unknown_pmu_error(spec, host, resolution, err);
	vector_for_each(struct event, event, &resolution->events)
		if (!apply_terms(spec, NULL, pmu_of(event, host), event, resolution, err))
			return false;
	return true;
}

bool slashes_resolve(const struct event_spec *spec, struct host *host,
		     struct resolution *resolution, struct error *err)
{
	if (generic_event_named(spec->name.text))
		return resolve_event_with_terms(spec, host, resolution, err);

	const struct pmu *matched = NULL;

	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		if (!pmu_matches(pmu, spec->name.text))
			continue;
		matched = pmu;
		if (add_on_pmu(resolution, spec, pmu, host, err) == LOOKUP_FAILED)
			return false;
	}
	if (!matched)
		return resolve_event_with_terms(spec, host, resolution, err);
	if (!resolution->events.len && resolution->is_quiet)
		return error_set(err, 0, "unknown event '%s'", spec->text);
	return resolution->events.len || unknown_name_error(matched, spec, host, err);
}
