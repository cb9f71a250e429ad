/* Parses /proc/kallsyms and /proc/modules. */
#include "code/symbol/kallsyms.h"

#include "base/file.h"
#include "base/str.h"

/* The list has no sizes. The last function of a module is taken to end within this. */
#define LAST_FUNCTION_BYTES 4096
/* A wider gap than any function of a kernel lies between sections. */
#define LONGEST_FUNCTION_BYTES (UINT64_C(1) << 20)
#define LONGEST_LINE_BYTES ((size_t)1024)

struct kallsyms_line {
	uint64_t address;
	const char *name, *module;
	char type;
};

/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]". */
static bool parse_line(char *text, struct kallsyms_line *line)
{
	char *space = strchr(text, ' ');

	if (!space || !space[1] || space[2] != ' ' ||
	    !parse_digits(text, space - text, 16, &line->address))
		return false;

	char *name = space + 3, *rest = strchrnul(name, '\t');

	if (*rest)
		*rest++ = '\0';
	line->type = space[1];
	line->name = name;
	line->module = rest;
	return line->address != 0;
}

/* ThreadSanitizer checks all that memrchr() is given, so the whole text would take seconds. */
static uint64_t last_whole_address(const struct strbuf *text)
{
	size_t size = MIN(text->len, 2 * LONGEST_LINE_BYTES);
	const char *tail = text->at + text->len - size;
	const char *end = memrchr(tail, '\n', size);
	const char *before = end ? memrchr(tail, '\n', end - tail) : NULL;

	return before ? strtoull(before + 1, NULL, 16) : 0;
}

/*
 * Reading is slow, as the kernel formats each line on demand. Its own symbols come first, by
 * address, so the reading can stop early.
 */
bool kallsyms_read(struct kallsyms *kallsyms, const char *path, uint64_t highest_address)
{
	struct stat status;
	OWNED_FD int fd = file_open_regular(path, &status);
	char chunk[16384];

	if (fd < 0)
		return false;
	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk))));) {
		if (size < 0)
			return false;
		strbuf_add(&kallsyms->text, chunk, size);
		if (highest_address && last_whole_address(&kallsyms->text) > highest_address)
			break;
	}
	return true;
}

void kallsyms_parse(struct kallsyms *kallsyms)
{
	for (char *text = kallsyms->text.at, *end; text && (end = strchr(text, '\n'));
	     text = end + 1) {
		struct kallsyms_line line;

		*end = '\0';
		if (parse_line(text, &line))
			vector_push(&kallsyms->lines, line);
	}
}

uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name)
{
	vector_for_each(const struct kallsyms_line, line, &kallsyms->lines) {
		if (!line->module[0] && str_equal(line->name, name))
			return line->address;
	}
	return 0;
}

static bool is_function(const struct kallsyms_line *line)
{
	return strchr("tTwW", line->type) && !str_equal(line->name, "_etext") &&
	       !str_equal(line->name, "_einittext");
}

static enum symbol_binding binding_of(const struct kallsyms_line *line)
{
	if (line->type == 'T')
		return SYMBOL_GLOBAL;
	return line->type == 't' ? SYMBOL_LOCAL : SYMBOL_WEAK;
}

void kallsyms_add(const struct kallsyms *kallsyms, const char *module, uint64_t base,
		  struct symtab *symtab)
{
	uint64_t highest = 0;

	vector_for_each(const struct kallsyms_line, line, &kallsyms->lines) {
		/* Arm's $x and $d only say whether code or data follows. */
		if (!str_equal(line->module, module) || line->name[0] == '$')
			continue;

		struct symbol symbol = { line->address - base, LONGEST_FUNCTION_BYTES,
					 is_function(line) ? line->name : NULL };

		symtab_add_label(symtab, symbol, binding_of(line));
		highest = MAX(highest, line->address);
	}
	symtab_add_label(symtab, (struct symbol){ highest - base + LAST_FUNCTION_BYTES },
			 SYMBOL_LOCAL);
}

/* Each line is "NAME SIZE USERS DEPENDENTS STATE 0xADDRESS". */
uint64_t kallsyms_module_base(const char *proc_modules, const char *module)
{
	for (const char *line = proc_modules, *end; (end = strchr(line, '\n')); line = end + 1) {
		OWNED_MEMORY char *name = xasprintf("[%.*s]", (int)strcspn(line, " \n"), line);
		const char *address = memmem(line, end - line, " 0x", strlen(" 0x"));

		if (address && str_equal(name, module))
			return strtoull(address, NULL, 16);
	}
	return 0;
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	strbuf_release(&kallsyms->text);
	vector_release(&kallsyms->lines);
}
