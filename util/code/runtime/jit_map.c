/* Opens and parses /tmp/perf-PID.map, and says why one cannot be used. */
#include "code/runtime/jit_map.h"

#include "base/file.h"
#include "base/str.h"

/* Anyone may write to /tmp, so only the owner and root are believed. */
static bool owner_is_trusted(const struct stat *status, uid_t owner)
{
	return status->st_uid == owner || status->st_uid == 0;
}

int jit_map_open(const char *path, uid_t owner, struct stat *status)
{
	OWNED_FD int fd = file_open_regular(path, status);
	struct stat link;

	if (fd < 0 || lstat(path, &link) != 0)
		return -1;
	if (!owner_is_trusted(status, owner) || !owner_is_trusted(&link, owner))
		errno = EPERM;
	else if ((uint64_t)status->st_size > JIT_MAP_MAX_BYTES)
		errno = EFBIG;
	else
		return take_fd(&fd);
	return -1;
}

void jit_map_explain(uint32_t pid, int cause, struct notes *problems)
{
	static const char have_it_written[] =
		"use node --perf-basic-prof, python -X perf, or jcmd PID Compiler.perfmap";
	OWNED_MEMORY char *path = xasprintf("/tmp/perf-%u.map", pid);

	if (cause == ENOENT)
		note_hint(notes_add(problems, NOTE_PARTIAL, "unnamed code",
				    "it was made at run time, and there is no '%s'", path),
			  "%s", have_it_written);
	else if (cause == ESTALE)
		note_hint(notes_add(problems, NOTE_PARTIAL, "unnamed code",
				    "it was made at run time, and '%s' is of another process "
				    "or program with that pid",
				    path),
			  "%s", have_it_written);
	else if (cause == EPERM)
		notes_add(problems, NOTE_PARTIAL, "unnamed code", "'%s' belongs to another user",
			  path);
	else if (cause == EFBIG)
		note_hint(notes_add(problems, NOTE_PARTIAL, "unnamed code",
				    "'%s' is larger than the limit of %d GiB", path,
				    (int)(JIT_MAP_MAX_BYTES >> 30)),
			  "keep its last lines, or have the runtime list less, as with "
			  "'node --perf-basic-prof-only-functions'");
	else if (cause == EINVAL || cause == EISDIR)
		notes_add(problems, NOTE_PARTIAL, "unnamed code", "'%s' is not a regular file",
			  path);
	else
		notes_add(problems, NOTE_PARTIAL, "unnamed code", "'%s' cannot be read: %s", path,
			  strerror(cause));
}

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

static bool parse_line(const char *at, const char *end, struct arena *arena, struct jit_line *line)
{
	if (!take_hex(&at, end, &line->start) || !take_hex(&at, end, &line->size))
		return false;
	at = skip_blanks(at, end);
	while (end > at && is_blank(end[-1]))
		end--;
	if (at == end || !*at || !line->size || line->size > UINT64_MAX - line->start)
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
		struct jit_line line = { .by_ns = JIT_UNDATED };

		if (parse_line(text, newline ? newline : end, arena, &line)) {
			if (!newline)
				line.name = arena_printf(arena, "%s...", line.name);
			vector_push(lines, line);
		}
		text = newline ? newline + 1 : end;
	}
}
