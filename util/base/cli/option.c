/* Finds an option in its table, and stores its value. */
#include "base/cli/option.h"

#include <inttypes.h>

#include "base/str.h"
#include "base/strbuf.h"
#include "base/suggest.h"

void option_list_add(struct option_list *list, const struct option_spec *specs, size_t offset)
{
	for (; specs && specs->type != OPTION_END; specs++) {
		if (specs->type == OPTION_GROUP) {
			option_list_add(list, specs->group, offset + specs->offset);
			continue;
		}
		vector_push(list, *specs);
		vector_last(list)->offset += offset;
	}
}

void option_list_release(struct option_list *list)
{
	vector_release(list);
}

static const struct option_spec *resolve_alias(const struct option_spec *spec)
{
	while (spec->type == OPTION_ALIAS)
		spec--;
	return spec;
}

const struct option_spec *option_list_find_long(const struct option_list *list, const char *name)
{
	vector_for_each(const struct option_spec, spec, list)
		if (spec->name && str_equal(spec->name, name))
			return resolve_alias(spec);
	return NULL;
}

const struct option_spec *option_list_find_abbreviated(const struct option_list *list,
						       const char *start)
{
	const struct option_spec *found = NULL;

	vector_for_each(const struct option_spec, spec, list) {
		if (!*start || !spec->name || !str_after(spec->name, start) ||
		    spec->type == OPTION_ALIAS || spec->type == OPTION_REFUSED)
			continue;
		if (found)
			return NULL;
		found = spec;
	}
	return found;
}

const struct option_spec *option_list_find_letter(const struct option_list *list, char letter)
{
	vector_for_each(const struct option_spec, spec, list)
		if (spec->letter == letter)
			return resolve_alias(spec);
	return NULL;
}

void option_add_values(const struct option_spec *spec, struct strings *values)
{
	for (size_t i = 0; spec->choices && spec->choices[i]; i++)
		vector_push(values, spec->choices[i]);
	if (spec->add_names)
		spec->add_names(values);
}

bool option_takes_next(const struct option_spec *spec, const char *word)
{
	return !spec->implied || (spec->recognises && spec->recognises(word));
}

static bool set_choice(const struct option_spec *spec, int *field, const char *typed,
		       const char *value, struct error *err)
{
	struct suggestions near = { .typed = value };
	SCOPED(strbuf) choices = { 0 };

	for (int i = 0; spec->choices[i]; i++) {
		if (str_equal_nocase(spec->choices[i], value)) {
			*field = i;
			return true;
		}
		suggestions_consider(&near, spec->choices[i]);
		strbuf_add_item(&choices, ", ", spec->choices[i]);
	}
	error_set(err, 0, "%s does not take '%s'", typed, value);
	suggestions_hint(&near, "", err);
	return error_hint(err, "the choices are: %s", choices.at);
}

static bool refuse_range(const char *typed, const char *value, const char *end, uint64_t limit,
			 struct error *err)
{
	error_set(err, 0, "%s %s is out of range", typed, value);
	return error_hint(err, "the %s is %" PRIu64, end, limit);
}

static bool set_integer(const struct option_spec *spec, void *field, const char *typed,
			const char *value, struct error *err)
{
	uint64_t type_max = spec->type == OPTION_U32 ? UINT32_MAX : UINT64_MAX;
	uint64_t number, max = spec->max ? spec->max : type_max;

	if (!parse_count(value, &number)) {
		error_set(err, 0, "%s needs a whole number, not '%s'", typed, value);
		return error_hint(err, "write it like 10000 or 10k, with no sign or separators");
	}
	if (number < spec->min)
		return refuse_range(typed, value, "least", spec->min, err);
	if (number > max)
		return refuse_range(typed, value, "most", max, err);
	if (spec->type == OPTION_U32)
		*(uint32_t *)field = (uint32_t)number;
	else
		*(uint64_t *)field = number;
	return true;
}

static bool set_real(const struct option_spec *spec, double *field, const char *typed,
		     const char *value, struct error *err)
{
	if (!parse_real(value, field)) {
		error_set(err, 0, "%s needs a number, not '%s'", typed, value);
		return error_hint(err, "write it like 2 or 0.5, with no unit");
	}
	if (*field < (double)spec->min)
		return refuse_range(typed, value, "least", spec->min, err);
	if (spec->max && *field > (double)spec->max)
		return refuse_range(typed, value, "most", spec->max, err);
	return true;
}

bool option_set(const struct option_spec *spec, void *options, const char *typed, const char *value,
		struct error *err)
{
	void *field = (char *)options + spec->offset;

	switch (spec->type) {
	case OPTION_FLAG:
		*(bool *)field = true;
		return true;
	case OPTION_INT:
		if (spec->choices)
			return set_choice(spec, field, typed, value, err);
		++*(int *)field;
		return true;
	case OPTION_U32:
	case OPTION_U64:
		return set_integer(spec, field, typed, value, err);
	case OPTION_REAL:
		return set_real(spec, field, typed, value, err);
	case OPTION_OPTIONAL_REAL:
		((struct optional_real *)field)->is_set = true;
		return set_real(spec, &((struct optional_real *)field)->value, typed, value, err);
	case OPTION_TEXT:
		*(const char **)field = value;
		return true;
	case OPTION_LIST:
		vector_push((struct strings *)field, value);
		return true;
	case OPTION_CALLBACK:
		return spec->callback(field, value, err);
	default:
		return true;
	}
}

bool options_conflict(const char *one, const char *other, const char *hint, struct error *err)
{
	error_set(err, 0, "%s and %s cannot be used together", one, other);
	return error_hint(err, "%s", hint);
}

void options_release(const struct option_list *list, void *options)
{
	vector_for_each(const struct option_spec, spec, list) {
		void *field = (char *)options + spec->offset;

		if (spec->type == OPTION_LIST)
			strings_release(field);
		else if (spec->release)
			spec->release(field);
	}
}
