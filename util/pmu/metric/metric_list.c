/* Splits the list of -M into names, and words its errors. */
#include "pmu/metric/metric_list.h"

#include <string.h>

#define SPACES " \t\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static bool list_error(const struct metric_list *list, const char *why, size_t offset,
		       struct error *err)
{
	error_set(err, 0, "bad list of metrics: %s", why);
	error_point_at(err, list->text, offset);
	return error_hint(err, "write names, or a name and a formula: -M 'ipc,rate=%s'",
			  list->example);
}

bool metric_list_read_name(struct metric_list *list, struct arena *arena, struct error *err)
{
	const char *text = list->text;
	size_t start = list->offset + strspn(text + list->offset, SPACES);
	size_t length = strspn(text + start, NAME_CHARACTERS);
	size_t end = start + length + strspn(text + start + length, SPACES);

	if (!length)
		return list_error(list, "expected a name", start, err);
	if (text[end] && text[end] != ',' && text[end] != '=')
		return list_error(list, "expected a comma or '='", end, err);
	list->name = arena_strndup(arena, text + start, length);
	list->name_offset = start;
	list->has_formula = text[end] == '=';
	list->offset = end + list->has_formula;
	return true;
}

bool metric_list_advance(struct metric_list *list)
{
	return list->text[list->offset] && list->text[++list->offset];
}

bool metric_list_repeat_error(const struct metric_list *list, struct error *err)
{
	return list_error(list, "this name is there twice", list->name_offset, err);
}
