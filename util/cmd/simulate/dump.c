/* Parses one of callgrind's output files. */
#include "cmd/simulate/dump.h"

#include <limits.h>

#include "base/str.h"

#define EVENTS "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim"

struct span {
	const char *at;
	size_t len;
};

struct parser {
	struct dump *dump;
	struct interner *objects;
	struct hashmap object_of_number; /* callgrind gives a name once, then only its number */
	uint64_t executable_number;
	uint32_t object;
	uint64_t address;
	bool has_events, has_positions, has_totals;
	bool follows_call;
};

static void parser_release(struct parser *parser)
{
	hashmap_release(&parser->object_of_number);
}

static bool skip(struct span *span, const char *prefix)
{
	size_t len = strlen(prefix);

	if (span->len < len || memcmp(span->at, prefix, len) != 0)
		return false;
	*span = (struct span){ span->at + len, span->len - len };
	return true;
}

static bool equals(struct span span, const char *text)
{
	return skip(&span, text) && !span.len;
}

/* Takes what precedes `separator`, or all, and drops the separator. */
static struct span cut(struct span *span, char separator)
{
	struct span piece = { span->at, 0 };

	while (piece.len < span->len && piece.at[piece.len] != separator)
		piece.len++;

	size_t taken = MIN(piece.len + 1, span->len);

	*span = (struct span){ span->at + taken, span->len - taken };
	return piece;
}

static bool read_number(struct span word, uint64_t *number)
{
	unsigned base = skip(&word, "0x") ? 16 : 10;

	return parse_digits(word.at, word.len, base, number);
}

static bool read_id(struct span word, uint32_t *id)
{
	uint64_t number;

	if (!read_number(word, &number) || !number || number > INT32_MAX)
		return false;
	*id = (uint32_t)number;
	return true;
}

/* callgrind leaves out zeros at the end of a line. */
static bool read_costs(struct span line, struct costs *costs)
{
	*costs = (struct costs){ 0 };
	for (unsigned cost = 0; line.len; cost++)
		if (cost == COST_COUNT || !read_number(cut(&line, ' '), &costs->of[cost]))
			return false;
	return true;
}

static bool read_position(struct span word, uint64_t *address)
{
	bool forward = skip(&word, "+"), backward = !forward && skip(&word, "-");
	uint64_t number;

	if (!read_number(word, &number))
		return equals(word, "*");
	*address = forward ? *address + number : backward ? *address - number : number;
	return true;
}

static bool read_site(struct parser *parser, struct span line)
{
	struct simulated_site site = { .object = parser->object };
	uint64_t *sums = parser->dump->costs.of;

	if (!read_position(cut(&line, ' '), &parser->address) || !read_costs(line, &site.costs))
		return false;
	/* These are a callee's costs, which the dump also lists under the callee. */
	if (parser->follows_call) {
		parser->follows_call = false;
		return true;
	}
	for (unsigned cost = 0; cost < COST_COUNT; cost++)
		if (__builtin_add_overflow(sums[cost], site.costs.of[cost], &sums[cost]))
			return false;
	site.elf_vaddr = parser->address;
	vector_push(&parser->dump->sites, site);
	return true;
}

static bool may_be_executable(const char *path)
{
	return *path && !str_ends_with(path, ".so") && !strstr(str_basename(path), ".so.");
}

/* "(3) /bin/ls" or "(3)". Objects are numbered as they first run. */
static bool read_object(struct parser *parser, struct span line, uint32_t *object)
{
	uint64_t number;

	if (!skip(&line, "(") || !read_number(cut(&line, ')'), &number) || line.len > PATH_MAX)
		return false;
	if (!skip(&line, " ")) {
		*object = hashmap_get(&parser->object_of_number, number);
		return *object != HASHMAP_ABSENT;
	}
	*object = intern_bytes(parser->objects, line.at, equals(line, "???") ? 0 : line.len);
	hashmap_put(&parser->object_of_number, number, *object);
	if (number < parser->executable_number &&
	    may_be_executable(interner_get(parser->objects, *object))) {
		parser->executable_number = number;
		parser->dump->executable = *object;
	}
	return true;
}

static bool read_totals(struct parser *parser, struct span line)
{
	struct costs totals;

	parser->has_totals = true;
	return read_costs(line, &totals) &&
	       memcmp(&totals, &parser->dump->costs, sizeof(totals)) == 0;
}

static bool read_line(struct parser *parser, struct span line)
{
	struct dump *dump = parser->dump;
	uint32_t callee;

	if (!line.len)
		return true;
	if (parser->has_totals)
		return false;
	/* The program's name for a dump may hold line breaks. */
	if (dump->trigger && !*dump->trigger && !parser->has_positions) {
		parser->has_positions = equals(line, "positions: instr");
		return true;
	}
	if (*line.at < 'a' || parser->follows_call)
		return parser->has_events && parser->has_positions && read_site(parser, line);
	if (skip(&line, "ob="))
		return read_object(parser, line, &parser->object);
	if (skip(&line, "cob="))
		return read_object(parser, line, &callee);
	if (skip(&line, "thread: "))
		return read_id(line, &dump->thread);
	if (skip(&line, "desc: Timerange: Basic block "))
		return read_number(cut(&line, ' '), &dump->first_block) && skip(&line, "- ") &&
		       read_number(line, &dump->last_block);
	if (skip(&line, "events: "))
		return parser->has_events = equals(line, EVENTS);
	if (skip(&line, "positions: "))
		return parser->has_positions = equals(line, "instr");
	if (skip(&line, "totals: "))
		return read_totals(parser, line);
	if (skip(&line, "desc: Trigger: --dump-before="))
		dump->trigger = arena_strndup(&dump->arena, line.at, line.len);
	else if (skip(&line, "desc: Trigger: Client Request"))
		dump->trigger = "";
	else
		parser->follows_call = skip(&line, "calls=");
	return true;
}

/* The command may hold any text, newlines too, so it ends only at the last "part:" line. */
static bool read_heading(struct dump *dump, struct span *text)
{
	static const char part[] = "\npart: ";
	const char *end = NULL;

	while (text->len && !skip(text, "cmd: ")) {
		struct span line = cut(text, '\n');

		if (skip(&line, "pid: ") && !read_id(line, &dump->pid))
			return false;
	}
	skip(text, " ");
	for (const char *at = text->at;
	     (at = memmem(at, text->len - (size_t)(at - text->at), part, strlen(part))); at++)
		end = at;
	if (!end || !dump->pid)
		return false;

	size_t len = (size_t)(end - text->at);

	dump->command = arena_strndup(&dump->arena, text->at, len);
	*text = (struct span){ end, text->len - len };
	return true;
}

bool dump_parse(struct dump *dump, const char *bytes, size_t size, struct interner *objects,
		struct error *err)
{
	struct span text = { bytes, size };
	SCOPED(parser) parser = { .dump = dump,
				  .objects = objects,
				  .executable_number = UINT64_MAX,
				  .object = intern_string(objects, "") };

	dump->thread = 1;
	dump->executable = HASHMAP_ABSENT;
	if (!size || bytes[size - 1] != '\n' || !read_heading(dump, &text))
		return error_set(err, 0, "it is cut short");
	while (text.len) {
		struct span line = cut(&text, '\n');

		if (read_line(&parser, line))
			continue;
		if (parser.has_totals)
			return error_set(err, 0, "its costs do not add up to its totals");
		return error_set(err, 0, "the line '%.*s' makes no sense", (int)MIN(line.len, 60u),
				 line.at);
	}
	return parser.has_totals || error_set(err, 0, "it is cut short");
}

void dump_release(struct dump *dump)
{
	vector_release(&dump->sites);
	arena_release(&dump->arena);
}
