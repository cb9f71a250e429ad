#include "symbol/jit_map.h"

#include "base/str.h"

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && is_blank(*at))
		at++;
	return at;
}

static bool take_hex(const char **at, const char *end, uint64_t *value)
{
	const char *first = skip_blanks(*at, end);

	if (end - first > 2 && first[0] == '0' && (first[1] == 'x' || first[1] == 'X'))
		first += 2;
	for (*at = first; *at < end && !is_blank(**at);)
		++*at;
	return parse_digits(first, (size_t)(*at - first), 16, value);
}

static bool parse_line(const char *at, const char *end, struct arena *arena, struct symbol *line)
{
	if (!take_hex(&at, end, &line->file_offset) || !take_hex(&at, end, &line->size))
		return false;
	at = skip_blanks(at, end);
	while (end > at && is_blank(end[-1]))
		end--;
	if (at == end || !*at || !line->size || line->size > UINT64_MAX - line->file_offset)
		return false;
	line->name = arena_strndup(arena, at, (size_t)(end - at));
	return true;
}

void jit_map_parse(const char *text, size_t size, struct arena *arena, struct jit_lines *lines)
{
	const char *end = text + size;

	if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
		text += 3;
	while (text < end) {
		const char *newline = memchr(text, '\n', (size_t)(end - text));
		struct symbol line = { 0 };

		if (parse_line(text, newline ? newline : end, arena, &line)) {
			if (!newline)
				line.name = arena_printf(arena, "%s...", line.name);
			vector_push(lines, line);
		}
		text = newline ? newline + 1 : end;
	}
}

/* The addresses from one start or end of a line up to the next. */
struct stretch {
	uint64_t start;
	size_t next_free; /* its own index until a line takes it */
};

VECTOR_TYPE(stretches, struct stretch);

static int compare_stretches(const void *a, const void *b)
{
	return COMPARE(((const struct stretch *)a)->start, ((const struct stretch *)b)->start);
}

static void cut_into_stretches(const struct jit_lines *lines, struct stretches *stretches)
{
	size_t kept = 0;

	vector_for_each(const struct symbol, line, lines) {
		vector_push(stretches, (struct stretch){ line->file_offset });
		vector_push(stretches, (struct stretch){ line->file_offset + line->size });
	}
	vector_sort(stretches, compare_stretches);
	vector_for_each(const struct stretch, stretch, stretches) {
		if (!kept || stretches->at[kept - 1].start != stretch->start) {
			stretches->at[kept] = (struct stretch){ stretch->start, kept };
			kept++;
		}
	}
	stretches->len = kept;
}

/* Shortens the path as it goes, so that many lines for one address stay cheap. */
static size_t first_free(struct stretch *stretches, size_t index)
{
	while (stretches[index].next_free != index) {
		stretches[index].next_free = stretches[stretches[index].next_free].next_free;
		index = stretches[index].next_free;
	}
	return index;
}

static void take_free_stretches(struct symtab *symtab, struct stretches *stretches,
				const struct symbol *line)
{
	struct stretch *all = stretches->at;
	const struct stretch *first = bsearch(&(struct stretch){ line->file_offset }, all,
					      stretches->len, sizeof(*all), compare_stretches);
	uint64_t end = line->file_offset + line->size;

	for (size_t i = (size_t)(first - all); i = first_free(all, i), all[i].start < end;) {
		uint64_t start = all[i].start;

		for (; all[i].start < end && all[i].next_free == i; i++)
			all[i].next_free = i + 1;
		symtab_add(symtab, (struct symbol){ start, all[i].start - start, line->name },
			   SYMBOL_GLOBAL);
	}
}

void jit_map_add(struct symtab *symtab, const struct jit_lines *lines)
{
	struct stretches stretches = { 0 };

	cut_into_stretches(lines, &stretches);
	for (size_t i = lines->len; stretches.len && i--;)
		take_free_stretches(symtab, &stretches, &lines->at[i]);
	vector_release(&stretches);
}
