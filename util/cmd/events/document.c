/* Parses a vendor's JSON file with jansson, and reads its values. */
#include "cmd/events/document.h"

#include <ctype.h>

#include "base/str.h"

bool document_open(struct document *document, struct import *import, const char *path,
		   struct error *err)
{
	SCOPED(strbuf) text = { 0 };
	json_error_t failure;

	*document = (struct document){ .path = import_shown_path(import, path), .err = err };
	intern_string(&import->known, path);
	if (!import_read_text(import, path, &text, err) ||
	    !import_check_text(import, path, &text, err))
		return false;
	document->root = json_loadb(text.at, text.len, 0, &failure);
	return document->root ||
	       error_set(err, 0, "'%s' is damaged at line %d, column %d: %s", document->path,
			 failure.line, failure.column, failure.text);
}

void document_release(struct document *document)
{
	json_decref(take(&document->root));
	arena_release(&document->arena);
}

bool document_fail(struct document *document, const char *format, ...)
{
	va_list values;

	if (document->failed)
		return false;
	va_start(values, format);

	OWNED_MEMORY char *why = xvasprintf(format, values);

	va_end(values);
	document->failed = true;
	return error_set(document->err, 0, "'%s' is damaged%s%s: %s", document->path,
			 document->record ? " at " : "", document->record ? document->record : "",
			 why);
}

static json_t *find(struct document *document, const json_t *object, const char *key,
		    json_type type, const char *expected)
{
	json_t *value = json_object_get(object, key);

	if (object && !json_is_object(object))
		document_fail(document, "expected an object with \"%s\"", key);
	if (!value || json_is_null(value))
		return NULL;
	if (json_typeof(value) != type)
		document_fail(document, "\"%s\" is not %s", key, expected);
	return document->failed ? NULL : value;
}

json_t *document_array(struct document *document, const json_t *object, const char *key)
{
	return find(document, object, key, JSON_ARRAY, "an array");
}

json_t *document_object(struct document *document, const json_t *object, const char *key)
{
	return find(document, object, key, JSON_OBJECT, "an object");
}

const char *document_text(struct document *document, const json_t *object, const char *key)
{
	const char *from = json_string_value(find(document, object, key, JSON_STRING, "a text"));
	char *text = arena_strdup(&document->arena, from), *to = text;

	for (; from && *from; from++) {
		if (!isspace((unsigned char)*from))
			*to++ = *from;
		else if (to > text && to[-1] != ' ')
			*to++ = ' ';
	}
	if (to == text)
		return NULL;
	to[to[-1] == ' ' ? -1 : 0] = '\0';
	return text;
}

uint64_t document_number(struct document *document, const json_t *object, const char *key,
			 uint64_t max)
{
	const json_t *value = json_object_get(object, key);
	const char *text = json_is_integer(value) ? NULL : document_text(document, object, key);
	uint64_t number = (uint64_t)json_integer_value(value);

	if (text && !parse_u64(str_trim(arena_strndup(&document->arena, text, strcspn(text, ","))),
			       &number))
		document_fail(document, "\"%s\" is '%s', which is no number", key, text);
	if (number > max)
		document_fail(document, "\"%s\" is too large for its field", key);
	return document->failed ? 0 : number;
}

const char *document_name(struct document *document, const json_t *object, const char *key)
{
	const char *previous = document->record, *name = document_text(document, object, key);

	document->record = previous ?
				   arena_printf(&document->arena, "the entry after %s", previous) :
				   "the first entry";
	if (!name)
		document_fail(document, "it has no \"%s\"", key);
	else
		document->record = name;
	return name ? name : "";
}

const char *first_sentence(struct arena *arena, const char *text)
{
	const char *end = text;

	/* "e.g. a" and "i.e. A" end no sentence. */
	while (end && (end = strchr(end, '.')) && end[1] &&
	       (end[1] != ' ' || !isupper((unsigned char)end[2]) ||
		(end - text > 1 && end[-2] == '.')))
		end++;
	return end ? arena_strndup(arena, text, (size_t)(end - text)) : text;
}

const char *plain_name(struct arena *arena, const char *text)
{
	char *name = arena_strdup(arena, text), *to = name;

	for (; *text; text++) {
		if (isalnum((unsigned char)*text))
			*to++ = (char)tolower((unsigned char)*text);
		else if (to > name && to[-1] != '_')
			*to++ = '_';
	}
	to[to > name && to[-1] == '_' ? -1 : 0] = '\0';
	return name;
}
