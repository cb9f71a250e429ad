/* Runs objdump on one function, and parses its output. */
#include "cmd/annotate/disassembly.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/run_command.h"
#include "base/str.h"
#include "code/elf/elf_file.h"

static bool find_bias(const struct elf_file *file, uint64_t file_offset, uint64_t *bias)
{
	vector_for_each(const struct elf_segment, segment, &file->segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*bias = segment->elf_vaddr - segment->file_offset;
			return true;
		}
	}
	return false;
}

static bool run_objdump(const struct disassembler *disassembler, const char *path, uint64_t address,
			uint64_t size, struct strbuf *output, struct error *err)
{
	const char *program = disassembler->program ? disassembler->program : "objdump";
	OWNED_MEMORY char *start = xasprintf("--start-address=%#" PRIx64, address);
	OWNED_MEMORY char *stop = xasprintf("--stop-address=%#" PRIx64, address + size);
	/* A word that starts with - is an option to objdump, and one with @ a file of options. */
	OWNED_MEMORY char *operand = xasprintf("%s%s", *path == '/' ? "" : "./", path);
	const char *style_option = disassembler->style ? "-M" : NULL;
	const char *argv[] = { program, "-d", "-z",    "-C",	     "--no-show-raw-insn",
			       start,	stop, operand, style_option, disassembler->style,
			       NULL };
	SCOPED(command_result) result = { 0 };

	if (!run_command(argv, &result, err)) {
		if (err->cause == ENOENT)
			error_set(err, 0, "'%s' is not installed", program);
		return error_hint(err, "install binutils, or name a disassembler with --objdump");
	}

	const char *complaint = strbuf_text(&result.errors);

	/* objdump only warns of a style that it does not know, and then uses another. */
	if (result.status || strstr(complaint, "disassembler option")) {
		if (*complaint)
			error_set(err, 0, "%.*s", (int)strcspn(complaint, "\n"), complaint);
		else
			error_set(err, 0, "'%s' ended with status %d", program, result.status);
		if (strstr(complaint, "architecture"))
			error_hint(err, "name an objdump for the architecture that was recorded, "
					"as in --objdump aarch64-linux-gnu-objdump");
		return false;
	}
	*output = result.output;
	result.output = (struct strbuf){ 0 };
	return true;
}

/* Takes "  401126:\tpush   %rbp". */
static bool parse_instruction(char *line, uint64_t *address, char **text)
{
	char *digits = line + strspn(line, " ");
	size_t length = strspn(digits, "0123456789abcdef");

	if (digits[length] != ':' || !parse_digits(digits, length, 16, address))
		return false;
	for (char *tab = digits; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	*text = str_trim(digits + length + 1);
	return **text;
}

/*
 * objdump labels an address by the nearest symbol, which in stripped code belongs to something
 * else: "call 4e690 <free@plt+0x4b000>". A jump within the function needs no label at all.
 */
static const char *relabel(struct disassembly *disassembly, struct dso *dso,
			   const struct symbol *symbol, char *text)
{
	char *label = strstr(text, " <"), *digits = label;
	uint64_t address;

	if (!label || !strstr(label, "+0x"))
		return text;
	while (digits > text && isxdigit((unsigned char)digits[-1]))
		digits--;
	if (!parse_digits(digits, (size_t)(label - digits), 16, &address))
		return text;

	uint64_t offset = address - disassembly->address_bias;
	const struct symbol *target = dso_find_symbol(dso, offset);

	if (target && target->file_offset == offset)
		return arena_printf(&disassembly->arena, "%.*s <%s>", (int)(label - text), text,
				    dso_symbol_name(dso, target));
	if (target == symbol || strchr(label, '@') || str_after(label, " <."))
		*label = '\0';
	return text;
}

static void parse_listing(struct disassembly *disassembly, struct dso *dso,
			  const struct symbol *symbol)
{
	uint64_t next = symbol->file_offset, address;
	char *rest = disassembly->text.at, *line, *text;

	while ((line = strsep(&rest, "\n"))) {
		if (!parse_instruction(line, &address, &text))
			continue;

		uint64_t offset = address - disassembly->address_bias;

		if (offset < next || offset - symbol->file_offset >= symbol->size)
			continue;
		vector_push(&disassembly->instructions,
			    (struct instruction){ offset,
						  relabel(disassembly, dso, symbol, text) });
		next = offset + 1;
	}
}

bool dso_disassemble(struct dso *dso, const struct symbol *symbol,
		     const struct disassembler *disassembler, struct disassembly *disassembly,
		     struct error *err)
{
	disassembly->file_time = dso_recording_time(dso);

	OWNED(elf_file) *file = dso_open_file(dso, err);
	struct stat status;

	if (!file)
		return false;
	if (!symbol || !find_bias(file, symbol->file_offset, &disassembly->address_bias))
		return error_set(err, 0, "no symbol or unwind entry tells where its functions are");
	disassembly->has_file = true;
	disassembly->file_time = file->status.st_mtim;
	if (!run_objdump(disassembler, file->path, symbol->file_offset + disassembly->address_bias,
			 symbol->size, &disassembly->text, err))
		return false;
	if (stat(file->path, &status) != 0 || !elf_file_is_as(file, &status))
		return error_set(err, 0, "'%s' changed while it was read", file->path);
	parse_listing(disassembly, dso, symbol);
	return disassembly->instructions.len ||
	       error_set(err, 0, "the disassembler found no code there in '%s'", file->path);
}

void disassembly_release(struct disassembly *disassembly)
{
	vector_release(&disassembly->instructions);
	strbuf_release(&disassembly->text);
	arena_release(&disassembly->arena);
}
