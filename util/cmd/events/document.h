/*
 * A vendor's JSON file, and checked reading of its values. The first wrong value sets the error,
 * with the file, the record and the key; later reads give defaults, so an importer checks once.
 * Texts last as long as the document. One thread.
 */
#pragma once

#include <jansson.h>

#include "cmd/events/import.h"

struct document {
	json_t *root;
	const char *path; /* as the user knows it */
	const char *record; /* set it to the name of the event or metric being read, or NULL */
	bool failed;
	struct error *err;
	struct arena arena;
};

bool document_open(struct document *document, struct import *import, const char *path,
		   struct error *err);
void document_release(struct document *document);
/* Sets the error, unless it is set. Returns false. */
bool document_fail(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each gives NULL or 0 for a key that is missing, or whose value is null or an empty text. */
json_t *document_array(struct document *document, const json_t *object, const char *key);
json_t *document_object(struct document *document, const json_t *object, const char *key);
/* On one line, and trimmed. */
const char *document_text(struct document *document, const json_t *object, const char *key);
/* A number, or a text such as "12" or "0X3C". Of a list between commas, the first. */
uint64_t document_number(struct document *document, const json_t *object, const char *key,
			 uint64_t max);
/* As document_text(), but it must be there. It becomes the `record`. Gives "" on failure. */
const char *document_name(struct document *document, const json_t *object, const char *key);

/* The text up to the end of its first sentence, without the full stop. NULL gives NULL. */
const char *first_sentence(struct arena *arena, const char *text);
/* In lower case, with one '_' for each run of anything but letters and digits. */
const char *plain_name(struct arena *arena, const char *text);
