/* The kind of DSO for programs and libraries: ELF images that were mapped from files. */
#include "code/symbol/binary.h"
#include "code/symbol/preload.h"
#include "code/symbol/shared_code.h"

static void release(struct dso *dso)
{
	struct binary *binary = binary_of(dso);

	embedding_free(binary->embedding);
	shared_codes_free(binary->shared);
	synthetic_symbols_free(binary->synthetic);
	binary_dwarf_free(binary->dwarf);
	binary_release(binary);
}

static uint64_t map(struct dso *dso, uint64_t start, uint64_t page_offset)
{
	(void)dso, (void)start;
	return page_offset;
}

static void load(struct dso *dso)
{
	struct binary *binary = binary_of(dso);
	OWNED(elf_file) *file = binary_open_file(binary);

	if (!file) {
		binary_explain_unopened(binary, errno);
		return;
	}
	if (!binary_is_recorded_file(binary, file)) {
		note_hint(dso_add_problem(dso, "'%s' has changed since the recording", dso->path),
			  "record again, or put the recorded build back at that path");
		return;
	}
	binary->code = take(&file);
	if (binary_add_symbols(binary))
		return;
	if (elf_file_is_cut_short(binary->code))
		note_hint(dso_add_problem(dso, "'%s' has changed: it is cut short", dso->path),
			  "record again, or put the recorded build back at that path");
	else
		note_hint(dso_add_problem(dso, "'%s' is stripped", dso->path),
			  "install its debug symbols (-dbgsym, -dbg, -debuginfo), or do not strip "
			  "it");
}

/* The file may be readable now, or its debug symbols installed. */
static bool load_better(struct dso *dso, const struct embedded_dso *embedded)
{
	load(dso);
	if (binary_of(dso)->code && (!dso->problems.len || !embedded->symbol_count))
		return true;
	symtab_release(&dso->symtab);
	notes_release(&dso->problems);
	return false;
}

static const struct symbol *find_symbol(struct dso *dso, uint64_t file_offset)
{
	return binary_find_symbol(binary_of(dso), file_offset, NULL);
}

static const char *symbol_name(struct dso *dso, const struct symbol *symbol)
{
	const struct shared_code *shared = dso_shared_code(dso, symbol);

	return shared ? shared->label : symtab_readable_name(&dso->symtab, symbol);
}

static struct source_frames find_source(struct dso *dso, uint64_t file_offset, bool with_lines)
{
	const struct source_frame *shared = dso_find_shared_line(dso, file_offset);

	return shared ? (struct source_frames){ shared, 1 } :
			binary_find_source(dso, file_offset, with_lines);
}

static struct elf_file *open_elf(struct dso *dso)
{
	OWNED(elf_file) *file = binary_open_file(binary_of(dso));

	return file && binary_is_recorded_file(binary_of(dso), file) ? take(&file) : NULL;
}

static bool explain_absent_file(const struct dso *dso, struct error *err)
{
	const struct notes *fetch_failures = &binary_of(dso)->fetch_failures;
	const struct note *problem = dso_problem(dso);
	const struct note *failure = fetch_failures->len ? fetch_failures->at : NULL;
	struct stat status;

	if (failure) {
		error_set(err, 0, "cannot fetch the recorded '%s': %s", dso->path, failure->text);
		return error_hint(err, "%s", failure->hint);
	}
	/* With embedded symbols, the DSO has not looked for its file. */
	if (problem && !dso_embedded(dso)) {
		error_set(err, 0, "%s", problem->text);
		return problem->hint && error_hint(err, "%s", problem->hint);
	}

	OWNED_MEMORY char *path = xasprintf("%s%s", symbol_search_root(&dso->set->search),
					    dso->path);

	if (stat(path, &status) != 0 && errno != EACCES)
		error_set(err, 0, "'%s' is gone", path);
	else if (access(path, R_OK) != 0)
		error_set(err, 0, "you may not read '%s'", path);
	else
		error_set(err, 0, "'%s' has changed since the recording", path);
	return error_hint(err, "record again, or put the recorded build at that path");
}

static struct elf_file *open_file(struct dso *dso, struct error *err)
{
	OWNED(elf_file) *file = open_elf(dso);

	if (file && file->path)
		return take(&file);
	explain_absent_file(dso, err);
	return NULL;
}

static struct build_id build_id(struct dso *dso)
{
	OWNED(elf_file) *file = open_elf(dso);

	return file ? file->build_id : (struct build_id){ 0 };
}

static bool is_unverified(const struct dso *dso)
{
	if (dso->set->search.root)
		return !dso_embedded(dso) && !dso->identity.modified_ns;
	/* An inode keeps its number when it is overwritten, which only the recorder would know. */
	return !dso->identity.inode ||
	       (dso->set->expects_embedded && !dso->set->started_ns && !dso_embedded(dso));
}

static bool wants_preload(struct dso *dso, unsigned parts, bool is_first_offset)
{
	if (is_first_offset && parts & PRELOAD_EMBED)
		binary_begin_embedding(binary_of(dso));
	return true;
}

static void preload_source(struct dso *dso, uint64_t file_offset, bool with_lines)
{
	uint64_t elf_vaddr;
	struct dwarf_index *index = dso_find_embedded_source(dso, file_offset).len ?
					    NULL :
					    binary_dwarf_at(binary_of(dso), file_offset,
							    &elf_vaddr);

	if (index)
		dwarf_index_prepare(index, elf_vaddr, with_lines);
}

static void preload(struct dso *dso, unsigned parts, const uint64_t *file_offsets, size_t count)
{
	if (parts & PRELOAD_EMBED) {
		binary_embed_ahead(binary_of(dso), file_offsets, count);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (parts & PRELOAD_FUNCTIONS)
			dso_find_symbol(dso, file_offsets[i]);
		if (parts & (PRELOAD_INLINED | PRELOAD_LINES))
			preload_source(dso, file_offsets[i], parts & PRELOAD_LINES);
	}
}

const struct dso_ops elf_dso_ops = {
	.size = sizeof(struct binary),
	.release = release,
	.map = map,
	.load = load,
	.load_better = load_better,
	.find_symbol = find_symbol,
	.symbol_name = symbol_name,
	.find_source = find_source,
	.source_problem = binary_source_problem,
	.open_elf = open_elf,
	.open_file = open_file,
	.build_id = build_id,
	.is_unverified = is_unverified,
	.wants_preload = wants_preload,
	.preload = preload,
	.embed = binary_embed,
};
