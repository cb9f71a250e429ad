/* Looks for debug files: by build id, by .gnu_debuglink, inside the binary, and by debuginfod. */
#include "code/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <zlib.h>

#include "base/run_command.h"
#include "base/str.h"
#include "code/elf/build_id.h"

#define DEBUG_FOLDER "/usr/lib/debug"
/* Limits the unpacked symbols, and the decoder's memory. A web browser needs a fifth of this. */
#define MAX_MINIDEBUG_BYTES (128u << 20)
#define UNPACK_STEP_BYTES (64u << 10)

static char *id_text(const struct build_id *id)
{
	SCOPED(strbuf) text = { 0 };

	for (size_t i = 0; i < id->size; i++)
		strbuf_printf(&text, "%02x", id->bytes[i]);
	return strbuf_take(&text);
}

/* Section 7.3.6 of DWARF 5. The shared file has the section too, with the same checksum. */
static bool read_debug_sup(const struct elf_file *file, bool is_shared, struct alternate_link *link)
{
	struct cursor c = elf_file_contents(file, ".debug_sup");

	cursor_u16(&c); /* the version */
	if (cursor_u8(&c) != is_shared)
		return false;
	link->name = cursor_string(&c);

	uint8_t size = cursor_u8(&c); /* a LEB128 number, which is 20 from dwz */
	const uint8_t *checksum = cursor_bytes(&c, size);

	if (checksum)
		link->id = build_id_from_bytes(checksum, size);
	return !c.failed;
}

static struct elf_file *open_with_id(const char *path, const struct build_id *id)
{
	OWNED(elf_file) *file = elf_file_open(path);
	struct alternate_link own;

	if (file && (build_id_equal(&file->build_id, id) ||
		     (read_debug_sup(file, true, &own) && build_id_equal(&own.id, id))))
		return take(&file);
	return NULL;
}

static struct elf_file *open_by_id(const struct symbol_search *search, const struct build_id *id)
{
	if (!id->size)
		return NULL;

	const char *root = symbol_search_root(search);
	OWNED_MEMORY char *hex = id_text(id);
	OWNED_MEMORY char *path = xasprintf("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, hex,
					    hex + 2);
	struct elf_file *file = open_with_id(path, id);

	/* A file outside the root will do as well, if it has the same build id. */
	return file || !*root ? file : open_with_id(path + strlen(root), id);
}

/* The client's last line has the cause, as in "Server query failed: Connection refused". */
static const char *client_failure(struct command_result *result)
{
	const char *text = result->errors.len ? str_trim(result->errors.at) : "";
	const char *newline = strrchr(text, '\n');
	const char *line = newline ? newline + 1 : text;
	const char *cause = str_after(line, "Server query failed: ");

	if (cause && str_equal(cause, strerror(ENOENT)))
		return "no server has it";
	if (*line)
		return cause ? cause : line;
	strbuf_truncate(&result->errors, 0);
	strbuf_printf(&result->errors, DEBUGINFOD_CLIENT " ended with status %d", result->status);
	return result->errors.at;
}

struct elf_file *debug_file_fetch(const struct symbol_search *search, const char *kind,
				  const struct build_id *id)
{
	if (!search->debuginfod || !id->size)
		return NULL;

	OWNED_MEMORY char *hex = id_text(id);
	const char *argv[] = { DEBUGINFOD_CLIENT, kind, hex, NULL };
	SCOPED(command_result) result = { 0 };
	const char *cause = "the server sent another file";
	struct elf_file *file = NULL;
	struct error err;

	if (!run_command(argv, &result, &err))
		cause = strerror(err.cause);
	else if (result.status != 0 || !result.output.len)
		cause = client_failure(&result);
	else
		file = open_with_id(str_trim(result.output.at), id);
	if (!file && search->failures)
		note_hint(notes_add(search->failures, NOTE_PARTIAL, "unnamed code", "%s", cause),
			  "for details, run: " DEBUGINFOD_CLIENT " -v %s %s", kind, hex);
	return file;
}

/* Build ids spare reading the whole file for its checksum. */
static bool is_linked_file(const struct elf_file *debug, const struct elf_file *code, uint32_t crc)
{
	size_t size;

	if (debug->status.st_dev == code->status.st_dev &&
	    debug->status.st_ino == code->status.st_ino)
		return false;
	if (debug->build_id.size && code->build_id.size)
		return build_id_equal(&debug->build_id, &code->build_id);

	const char *bytes = elf_rawfile(debug->elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == crc;
}

static int folder_length(const char *path)
{
	return (int)(str_basename(path) - path);
}

static struct elf_file *open_by_link(const struct symbol_search *search,
				     const struct elf_file *code)
{
	static const struct {
		const char *before, *after; /* the folder of the binary */
	} folders[] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };
	GElf_Word crc;
	const char *name = code->path ? dwelf_elf_gnu_debuglink(code->elf, &crc) : NULL;

	if (!name)
		return NULL;

	const char *root = symbol_search_root(search);
	const char *rest = str_after(code->path, root), *inside = rest ? rest : code->path;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		OWNED_MEMORY char *path = xasprintf("%s%s%.*s%s%s", root, folders[i].before,
						    folder_length(inside), inside, folders[i].after,
						    name);
		OWNED(elf_file) *debug = elf_file_open(path);

		if (debug && is_linked_file(debug, code, crc))
			return take(&debug);
	}
	return NULL;
}

struct elf_file *debug_file_find(const struct symbol_search *search, const struct elf_file *code)
{
	struct elf_file *file = open_by_id(search, &code->build_id);

	if (!file)
		file = open_by_link(search, code);
	return file ? file : debug_file_fetch(search, "debuginfo", &code->build_id);
}

/* A relative name starts from the debug file itself, not from the link to it in .build-id. */
static char *alternate_path(const struct symbol_search *search, const struct elf_file *debug,
			    const char *name)
{
	if (name[0] == '/')
		return xasprintf("%s%s", symbol_search_root(search), name);

	OWNED_MEMORY char *real = debug->path ? realpath(debug->path, NULL) : NULL;

	return real ? xasprintf("%.*s%s", folder_length(real), real, name) : xstrdup(name);
}

bool debug_file_alternate_link(const struct elf_file *debug, struct alternate_link *link)
{
	struct cursor c = elf_file_contents(debug, ".gnu_debugaltlink");

	link->name = cursor_string(&c);
	if (c.failed)
		return read_debug_sup(debug, false, link);
	link->id = build_id_from_bytes(c.at, c.left);
	return true;
}

struct elf_file *debug_file_open_alternate(const struct symbol_search *search,
					   const struct elf_file *debug,
					   const struct alternate_link *link)
{
	OWNED_MEMORY char *path = alternate_path(search, debug, link->name);
	struct elf_file *file = open_with_id(path, &link->id);

	if (!file)
		file = open_by_id(search, &link->id);
	return file ? file : debug_file_fetch(search, "debuginfo", &link->id);
}

bool debug_file_has_alternate(const struct elf_file *file)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return false;
	/* libdw also knows the section with a prefix or a suffix. */
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(file->elf, names, header.sh_name) :
					   NULL;

		if (name && strstr(name, "gnu_debugaltlink"))
			return true;
	}
	return false;
}

static bool unpack_xz(const Elf_Data *packed, struct strbuf *image)
{
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret result = lzma_stream_decoder(&stream, MAX_MINIDEBUG_BYTES, 0);

	while (result == LZMA_OK && image->len < MAX_MINIDEBUG_BYTES) {
		stream.next_out = (uint8_t *)strbuf_extend(image, UNPACK_STEP_BYTES);
		stream.avail_out = UNPACK_STEP_BYTES;
		result = lzma_code(&stream, LZMA_FINISH);
		strbuf_truncate(image, stream.total_out);
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

struct elf_file *debug_file_open_minidebug(const struct elf_file *code, struct notes *problems)
{
	Elf_Scn *section = elf_file_section(code, ".gnu_debugdata");
	const Elf_Data *packed = section ? elf_rawdata(section, NULL) : NULL;
	SCOPED(strbuf) image = { 0 };

	if (!packed || !packed->d_buf)
		return NULL;
	if (!unpack_xz(packed, &image)) {
		if (image.len >= MAX_MINIDEBUG_BYTES)
			note_hint(notes_add(problems, NOTE_PARTIAL, "unnamed code",
					    "the symbols in '%s' unpack to more than %u MiB, "
					    "which is pmt's limit",
					    code->path ? code->path : "[vdso]",
					    MAX_MINIDEBUG_BYTES >> 20),
				  "install its debug symbols");
		return NULL;
	}

	size_t size = image.len;

	return elf_file_from_image(strbuf_take(&image), size);
}
