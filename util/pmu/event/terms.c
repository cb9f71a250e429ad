/* Applies terms such as event=0x3c and period=1000 to an attr. */
#include "pmu/event/terms.h"

#include <inttypes.h>

#include "base/str.h"

static const struct pmu_format whole_words[] = {
	{ "config", 0, UINT64_MAX },
	{ "config1", 1, UINT64_MAX },
	{ "config2", 2, UINT64_MAX },
};

static const char *const own_terms[] = { "name", "period", "freq" };

static const struct pmu_format *field_named(const struct pmu *pmu, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(whole_words); i++)
		if (str_equal_nocase(name, whole_words[i].name))
			return &whole_words[i];
	return pmu ? pmu_format_named(pmu, name) : NULL;
}

static bool is_own_term(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_terms); i++)
		if (str_equal_nocase(key, own_terms[i]))
			return true;
	return false;
}

bool term_is_known(const struct spec_term *term, const struct pmu *pmu)
{
	return is_own_term(term->key.text) || field_named(pmu, term->key.text);
}

const struct spec_term *terms_find(const struct event_spec *spec, const char *key)
{
	for (size_t i = spec->terms.len; i--;)
		if (str_equal_nocase(spec->terms.at[i].key.text, key))
			return &spec->terms.at[i];
	return NULL;
}

static bool apply_own_term(const struct spec_term *term, const struct event_spec *spec,
			   struct perf_event_attr *attr, struct error *err)
{
	const char *key = term->key.text;
	uint64_t value;

	if (!term->value.text) {
		error_set(err, 0, "'%s' needs a value", key);
		return error_point_at(err, spec->list, term->key.offset + strlen(key));
	}
	if (str_equal_nocase(key, "name"))
		return true;
	if (!parse_count(term->value.text, &value) || !value || value > INT64_MAX) {
		error_set(err, 0, "'%s' needs a positive number below 2^63", key);
		return error_point_at(err, spec->list, term->value.offset);
	}
	if (terms_find(spec, "period") && terms_find(spec, "freq")) {
		error_set(err, 0, "'%s' has both a period and a frequency", spec->text);
		return error_hint(err, "keep one of them");
	}
	attr->freq = str_equal_nocase(key, "freq");
	attr->sample_period = value;
	return true;
}

static bool unknown_term_error(const struct spec_term *term, const struct event_spec *spec,
			       const struct pmu *pmu, struct error *err)
{
	struct suggestions suggestions = { .typed = term->key.text };
	SCOPED(strings) keys = { 0 };
	SCOPED(strbuf) valid = { 0 };

	for (size_t i = 0; pmu && i < pmu_formats(pmu)->len; i++)
		vector_push(&keys, pmu_formats(pmu)->at[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(whole_words); i++)
		vector_push(&keys, whole_words[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(own_terms); i++)
		vector_push(&keys, own_terms[i]);
	for (size_t i = 0; i < keys.len; i++) {
		suggestions_consider(&suggestions, keys.at[i]);
		strbuf_add_item(&valid, ", ", keys.at[i]);
	}
	error_set(err, 0, "unknown term '%s' for '%s'", term->key.text, spec->name.text);
	error_point_at(err, spec->list, term->key.offset);
	suggestions_hint(&suggestions, "", err);
	return error_hint(err, "the terms are %s", strbuf_text(&valid));
}

bool term_apply(const struct spec_term *term, const struct event_spec *spec, const struct pmu *pmu,
		struct perf_event_attr *attr, struct error *err)
{
	if (is_own_term(term->key.text))
		return apply_own_term(term, spec, attr, err);

	const struct pmu_format *field = field_named(pmu, term->key.text);
	const char *text = term->value.text ? term->value.text : "1";
	uint64_t value;

	if (!field)
		return unknown_term_error(term, spec, pmu, err);

	int width = __builtin_popcountll(field->bits);

	if (!parse_u64(text, &value))
		error_set(err, 0, "field '%s' needs a number of %d bit%s, not '%s'", field->name,
			  width, plural((uint64_t)width), text);
	else if (!pmu_format_set(field, attr, value))
		error_set(err, 0, "%s is too wide for field '%s', which has %d bit%s", text,
			  field->name, width, plural((uint64_t)width));
	else
		return true;
	error_point_at(err, spec->list, term->value.offset);
	return error_hint(err, "it takes 0 to %" PRIu64 " (0x%" PRIx64 ")", pmu_format_max(field),
			  pmu_format_max(field));
}

static bool alias_error(const struct pmu_alias *alias, const struct pmu *pmu, struct error *err)
{
	error_set(err, 0, "cannot encode the kernel's alias %s/%s/, which is '%s'", pmu->name,
		  alias->name, alias->terms);
	return error_hint(err, "give its code instead, as in %s/config=0x1a8/", pmu->name);
}

bool terms_apply_alias(const struct pmu_alias *alias, const struct event_spec *spec,
		       const struct pmu *pmu, struct perf_event_attr *attr, struct error *err)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) pieces = { 0 };

	str_split(alias->terms, ",", &arena, &pieces);
	for (size_t i = 0; i < pieces.len; i++) {
		size_t length = strcspn(pieces.at[i], "=");
		const char *key = arena_strndup(&arena, pieces.at[i], length);
		const char *text = pieces.at[i][length] ? pieces.at[i] + length + 1 : "1";
		const struct pmu_format *field = field_named(pmu, key);
		uint64_t value;

		if (str_equal(text, "?")) {
			if (terms_find(spec, key))
				continue;
			error_set(err, 0, "event '%s' needs a value for '%s'", alias->name, key);
			return error_hint(err, "write %s/%s,%s=N/", pmu->name, alias->name, key);
		}
		if (!field && is_own_term(key))
			continue;
		if (!field || !parse_u64(text, &value) || !pmu_format_set(field, attr, value))
			return alias_error(alias, pmu, err);
	}
	return pieces.len || alias_error(alias, pmu, err);
}
