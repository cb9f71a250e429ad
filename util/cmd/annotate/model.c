/* Assigns a function's samples to its instructions and source lines. */
#include "cmd/annotate/model.h"

#include "base/file.h"
#include "base/str.h"
#include "code/symbol/shared_code.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_SOURCE_BYTES (256 << 20)

struct source_file {
	struct strbuf content;
	struct strings lines;
	struct timespec time;
	int cause; /* why it could not be read, or 0 */
	bool is_newer; /* than a binary that was built from it */
};

/* As gcc and clang number them: LF, CR LF and a lone CR each end a line. */
static void split_lines(struct source_file *source)
{
	const char *text = strbuf_text(&source->content);
	size_t start = str_after(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

	for (size_t i = start; i < source->content.len; i++) {
		char *at = source->content.at + i;

		if (*at == '\n' || (*at == '\r' && at[1] != '\n'))
			*at = '\0';
		else if (*at == '\t' || *at == '\0')
			*at = ' ';
		if (!*at || i + 1 == source->content.len) {
			vector_push(&source->lines, str_trim(source->content.at + start));
			start = i + 1;
		}
	}
}

static void read_source(struct source_file *source, const char *path)
{
	struct stat status;
	OWNED_FD int fd = file_open_regular(path, &status);

	if (fd >= 0 && status.st_size > LARGEST_SOURCE_BYTES) {
		source->cause = EFBIG;
		return;
	}
	/* Files in /proc claim to be empty, and some never end. */
	if (fd < 0 || (status.st_size && !fd_read_all(fd, &source->content))) {
		source->cause = errno;
		return;
	}
	source->time = status.st_mtim;
	split_lines(source);
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* `ids` numbers the annotation's lines by file and line. */
static uint32_t find_line(struct annotations *annotations, struct annotation *annotation,
			  struct hashmap *ids, uint64_t file_offset)
{
	struct source_frame frame =
		dso_find_source(annotation->function->dso, file_offset, true).at[0];

	if (!frame.path || !frame.line)
		return NO_LINE;

	uint32_t file = intern_string(&annotations->source_paths, frame.path);
	uint32_t id = hashmap_intern(ids, hashmap_key(file, frame.line),
				     (uint32_t)annotation->lines.len);

	if (file == annotations->sources.len)
		read_source(vector_add(&annotations->sources), frame.path);
	if (id < annotation->lines.len)
		return id;

	struct source_file *source = &annotations->sources.at[file];
	const char *text = frame.line <= source->lines.len ? source->lines.at[frame.line - 1] :
							     NULL;

	source->is_newer |= annotation->disassembly.file_time.tv_sec &&
			    is_later(source->time, annotation->disassembly.file_time);
	vector_push(&annotation->lines, (struct annotated_line){ frame.path, frame.line, text });
	return id;
}

static void add_instructions(struct annotation *annotation)
{
	size_t at = 0;

	vector_for_each(const struct instruction, each, &annotation->disassembly.instructions)
		vector_push(&annotation->instructions,
			    (struct annotated_instruction){ each->file_offset, each->text });
	vector_for_each(const struct hot_spot, spot, &annotation->function->spots) {
		if (!annotation->disassembly.instructions.len &&
		    (!annotation->instructions.len || spot[-1].file_offset != spot->file_offset))
			vector_add(&annotation->instructions)->file_offset = spot->file_offset;
		while (at + 1 < annotation->instructions.len &&
		       annotation->instructions.at[at + 1].file_offset <= spot->file_offset)
			at++;
		cost_add(&annotation->instructions.at[at].cost, spot->cost);
	}
}

static void add_lines(struct annotations *annotations, struct annotation *annotation)
{
	SCOPED(hashmap) ids = { 0 };

	vector_for_each(struct annotated_instruction, each, &annotation->instructions) {
		each->line = find_line(annotations, annotation, &ids, each->file_offset);
		if (each->line != NO_LINE)
			cost_add(&annotation->lines.at[each->line].cost, each->cost);
	}
}

static void note_missing_lines(const struct dso *dso, struct notes *notes)
{
	const struct note *problem = dso_source_problem(dso);

	if (problem) {
		notes_add_copy(notes, "", problem);
		return;
	}

	struct note *note = notes_add(notes, NOTE_PARTIAL, "no source lines",
				      "code in %s has no source lines", dso_name(dso));

	if (dso_is_file(dso))
		note_hint(note, "compile with -g, or install the debug package of the code");
}

static void note_shared_code(const struct annotation *annotation, struct notes *notes)
{
	const struct hot_function *function = annotation->function;
	const struct shared_code *shared = dso_shared_code(function->dso, function->symbol);
	SCOPED(strbuf) list = { 0 };

	if (!shared)
		return;
	vector_for_each(const char *, name, &shared->names)
		strbuf_add_item(&list, " | ", *name);
	notes_add(notes, NOTE_WRONG, "folded functions",
		  "%zu identical functions were folded {into this code%s|here}: %s",
		  shared->names.len,
		  annotation->lines.len ? ", and the source is that of one of them" : "", list.at);
}

static void annotate(struct annotations *annotations, const struct hot_function *function,
		     const struct disassembler *disassembler, struct notes *notes)
{
	struct annotation *annotation = vector_add(&annotations->all);
	struct error err;

	annotation->function = function;
	if (!dso_disassemble(function->dso, function->symbol, disassembler,
			     &annotation->disassembly, &err)) {
		error_prefix(&err, "no listing for %s", dso_name(function->dso));
		notes_add_error(notes, "no disassembly", &err);
	}
	add_instructions(annotation);
	add_lines(annotations, annotation);
	note_shared_code(annotation, notes);
	if (annotation->disassembly.has_file && !annotation->lines.len)
		note_missing_lines(function->dso, notes);
}

static void note_sources(const struct annotations *annotations, struct notes *notes)
{
	SCOPED(strings) missing = { 0 };
	SCOPED(strbuf) names = { 0 };

	for (uint32_t id = 0; id < annotations->sources.len; id++) {
		const struct source_file *source = &annotations->sources.at[id];
		const char *path = interner_get(&annotations->source_paths, id);

		if (source->cause == ENOENT)
			vector_push(&missing, path);
		else if (source->cause)
			notes_add(notes, NOTE_PARTIAL, "no source",
				  "the source '%s' cannot be read: %s", path,
				  source->cause == EINVAL ? "it is not a regular file" :
							    strerror(source->cause));
		else if (source->is_newer)
			note_hint(
				notes_add(notes, NOTE_WRONG, "stale source",
					  "the source '%s' is newer than the binary{, so its lines "
					  "may not be those that ran}",
					  path),
				"rebuild, and record again");
	}
	note_join_names(&missing, &names);
	if (missing.len)
		notes_add(notes, NOTE_PARTIAL, "no source",
			  "the source is missing{, so only line numbers are shown}: %s", names.at);
}

static void note_skid(const struct profile_event *event, struct notes *notes)
{
	struct note *note =
		notes_add(notes, NOTE_INFO, "skid",
			  "%s is not precise: a sample may skid past {the instruction that "
			  "caused it, so look just before a hot one too|its cause}",
			  event->name);

	if (!event->counts_time)
		note_hint(note, "if the CPU can sample it precisely, record with the modifier :pp");
}

void annotations_build(struct annotations *annotations, const struct hot_functions *functions,
		       const struct disassembler *disassembler, struct notes *notes)
{
	annotations->event = functions->event;
	vector_for_each(const struct hot_function, function, &functions->all)
		annotate(annotations, function, disassembler, notes);
	note_sources(annotations, notes);
	if (functions->event->may_skid && annotations_have_code(annotations))
		note_skid(functions->event, notes);
}

bool annotations_have_code(const struct annotations *annotations)
{
	vector_for_each(const struct annotation, annotation, &annotations->all)
		if (annotation->disassembly.instructions.len || annotation->lines.len)
			return true;
	return false;
}

void annotations_release(struct annotations *annotations)
{
	vector_for_each(struct annotation, annotation, &annotations->all) {
		disassembly_release(&annotation->disassembly);
		vector_release(&annotation->instructions);
		vector_release(&annotation->lines);
	}
	vector_for_each(struct source_file, source, &annotations->sources) {
		strbuf_release(&source->content);
		strings_release(&source->lines);
	}
	vector_release(&annotations->all);
	vector_release(&annotations->sources);
	interner_release(&annotations->source_paths);
}
