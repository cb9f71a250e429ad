/* pprof's profile.proto, compressed with gzip. Each function is one location. */
#include <zlib.h>

#include "base/str.h"
#include "base/table/text.h"
#include "cmd/export/changes.h"

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_TYPE
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define CHUNK_SIZE ((size_t)64 * 1024)

struct pprof {
	FILE *file;
	z_stream zip;
	struct strbuf out, message, part, text;
	struct interner strings;
	struct hashmap mappings; /* by the address of a module's name */
};

static void pprof_release(struct pprof *pprof)
{
	deflateEnd(&pprof->zip);
	strbuf_release(&pprof->out);
	strbuf_release(&pprof->message);
	strbuf_release(&pprof->part);
	strbuf_release(&pprof->text);
	interner_release(&pprof->strings);
	hashmap_release(&pprof->mappings);
}

static void add_varint(struct strbuf *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		strbuf_add_char(out, (char)(number | 0x80));
	strbuf_add_char(out, (char)number);
}

static void add_number(struct strbuf *out, unsigned field, uint64_t number)
{
	add_varint(out, field << 3 | WIRE_NUMBER);
	add_varint(out, number);
}

/* Empties `content` into a field of `out`. */
static void add_nested(struct strbuf *out, unsigned field, struct strbuf *content)
{
	add_varint(out, field << 3 | WIRE_BYTES);
	add_varint(out, content->len);
	strbuf_add(out, content->at, content->len);
	strbuf_truncate(content, 0);
}

static void *allocate(void *unused, unsigned count, unsigned size)
{
	(void)unused;
	return xcalloc(count, size);
}

static void compress_out(struct pprof *pprof, int flush)
{
	Bytef chunk[CHUNK_SIZE] = { 0 };

	pprof->zip.next_in = (Bytef *)pprof->out.at;
	pprof->zip.avail_in = (uInt)pprof->out.len;
	do {
		pprof->zip.next_out = chunk;
		pprof->zip.avail_out = sizeof(chunk);
		deflate(&pprof->zip, flush);
		fwrite(chunk, 1, sizeof(chunk) - pprof->zip.avail_out, pprof->file);
	} while (!pprof->zip.avail_out);
	strbuf_truncate(&pprof->out, 0);
}

static void end_message(struct pprof *pprof, unsigned field)
{
	add_nested(&pprof->out, field, &pprof->message);
	if (pprof->out.len >= CHUNK_SIZE)
		compress_out(pprof, Z_NO_FLUSH);
}

/* The string table may be scattered among the other fields, so each joins it on first use. */
static uint32_t string_id(struct pprof *pprof, const char *text)
{
	size_t known = pprof->strings.items.len;
	uint32_t id = intern_string(&pprof->strings, text);

	if (id == known) {
		text_escape(text, &pprof->text);
		add_nested(&pprof->out, PROFILE_STRING, &pprof->text);
	}
	return id;
}

static void write_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	add_number(&pprof->message, TYPE_NAME, string_id(pprof, name));
	add_number(&pprof->message, TYPE_UNIT, string_id(pprof, unit));
	end_message(pprof, field);
}

static void write_description(struct pprof *pprof, const struct export_tree *tree)
{
	const struct profile_event *event = &tree->profile->events.at[tree->event];
	OWNED_MEMORY char *name = xasprintf("%s%s", origin_prefix(event->origin), event->name);
	const char *unit = event->counts_time ? "nanoseconds" : "count";

	string_id(pprof, "");
	write_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	write_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	write_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	add_number(&pprof->out, PROFILE_PERIOD,
		   event->samples ? event->period / event->samples : 0);
	add_number(&pprof->out, PROFILE_DEFAULT_TYPE, string_id(pprof, name));
	vector_for_each(const struct note, note, &tree->notes) {
		uint32_t id = string_id(pprof, note->text);

		add_number(&pprof->out, PROFILE_COMMENT, id);
	}
}

/* Ids start at 1. A mapping that has its functions is not looked up again by the reader. */
static uint32_t mapping_id(struct pprof *pprof, const char *dso)
{
	uint32_t next = (uint32_t)pprof->mappings.len + 1;
	uint32_t id = hashmap_intern(&pprof->mappings, (uintptr_t)dso, next);

	if (id == next) {
		add_number(&pprof->message, MAPPING_ID, id);
		add_number(&pprof->message, MAPPING_FILE, string_id(pprof, dso));
		add_number(&pprof->message, MAPPING_HAS_FUNCTIONS, true);
		end_message(pprof, PROFILE_MAPPING);
	}
	return id;
}

/* Readers take the first mapping for the program: here, the one named like the busiest command. */
static void write_program(struct pprof *pprof, const struct export_tree *tree)
{
	const struct call_node *roots = tree->tree.nodes.at;
	size_t busiest = 0;

	for (size_t i = 0; i < tree->roots.len; i++)
		if (roots[i].total.period > roots[busiest].total.period)
			busiest = i;
	for (size_t i = 0; i < tree->frames.all.len && !pprof->mappings.len; i++)
		if (str_after(tree->frames.all.at[i].dso, tree->roots.at[busiest].comm))
			mapping_id(pprof, tree->frames.all.at[i].dso);
}

static void write_frames(struct pprof *pprof, const struct flame *flame)
{
	struct strbuf *message = &pprof->message;

	for (size_t i = 0; i < flame->frames.len; i++) {
		const struct flame_frame *frame = &flame->frames.at[i];
		uint32_t mapping = mapping_id(pprof, frame->dso);

		add_number(message, FUNCTION_ID, i + 1);
		add_number(message, FUNCTION_NAME, string_id(pprof, frame->name));
		end_message(pprof, PROFILE_FUNCTION);

		add_number(message, LOCATION_ID, i + 1);
		add_number(message, LOCATION_MAPPING, mapping);
		add_number(&pprof->part, LINE_FUNCTION, i + 1);
		add_nested(message, LOCATION_LINE, &pprof->part);
		end_message(pprof, PROFILE_LOCATION);
	}
}

static void add_label(struct pprof *pprof, const char *key, unsigned field, uint64_t value)
{
	add_number(&pprof->part, LABEL_KEY, string_id(pprof, key));
	add_number(&pprof->part, field, value);
	add_nested(&pprof->message, SAMPLE_LABEL, &pprof->part);
}

static void write_sample(struct pprof *pprof, const struct export_tree *tree, uint32_t root,
			 const struct call_node *leaf)
{
	const struct export_root *owner = &tree->roots.at[root];

	for (const struct call_node *node = leaf; node->parent != NO_NODE;
	     node = &tree->tree.nodes.at[node->parent])
		add_varint(&pprof->part, node->frame + 1);
	add_nested(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
	add_varint(&pprof->part, leaf->self.samples);
	add_varint(&pprof->part, MIN(leaf->self.period, INT64_MAX));
	add_nested(&pprof->message, SAMPLE_VALUES, &pprof->part);
	add_label(pprof, "comm", LABEL_TEXT, string_id(pprof, owner->comm));
	if (owner->tid != NO_ID) {
		add_label(pprof, "pid", LABEL_NUMBER, owner->pid);
		add_label(pprof, "tid", LABEL_NUMBER, owner->tid);
	}
	end_message(pprof, PROFILE_SAMPLE);
}

struct difference {
	struct pprof *pprof;
	const struct noise *noise;
	const char *comm;
};

/* As 'pprof -diff_base' saves a difference: the base's samples are negative, and have a label. */
static void write_difference(void *context, const struct change_box *box)
{
	const struct difference *out = context;
	struct pprof *pprof = out->pprof;

	for (size_t side = 0; side < SIDES; side++) {
		struct mean_cost mean = noise_mean(out->noise, box->self, side);
		double sign = side == OLD ? -1 : 1;

		if (mean.period == 0)
			continue;
		for (size_t i = box->depth; i--;)
			add_varint(&pprof->part, box->frames[i] + 1);
		add_nested(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
		add_varint(&pprof->part, (uint64_t)llround(sign * mean.samples));
		add_varint(&pprof->part, (uint64_t)llround(sign * mean.period));
		add_nested(&pprof->message, SAMPLE_VALUES, &pprof->part);
		add_label(pprof, "comm", LABEL_TEXT, string_id(pprof, out->comm));
		add_label(pprof, "noise", LABEL_TEXT,
			  string_id(pprof,
				    noise_explains(out->noise, box->self) ? "true" : "false"));
		if (side == OLD)
			add_label(pprof, "pprof::base", LABEL_TEXT, string_id(pprof, "true"));
		end_message(pprof, PROFILE_SAMPLE);
	}
}

static void write_samples(struct pprof *pprof, const struct flame *flame)
{
	const struct export_tree *tree = flame->now.tree;
	SCOPED(changes) changes = { 0 };
	struct difference difference = { pprof, &changes.pair.noise };

	if (changes_init(&changes, flame, tree->event)) {
		for (uint32_t comm = 0; comm < changes.comms.items.len; comm++) {
			difference.comm = interner_get(&changes.comms, comm);
			changes_visit_boxes(&changes, comm, write_difference, &difference);
		}
		return;
	}
	for (uint32_t root = 0; root < tree->roots.len; root++) {
		if (tree->roots.at[root].event != tree->event)
			continue;
		for (struct call_walk walk = { root, root }; call_tree_step(&tree->tree, &walk);)
			if (!walk.leaving && !cost_is_zero(tree->tree.nodes.at[walk.node].self))
				write_sample(pprof, tree, root, &tree->tree.nodes.at[walk.node]);
	}
}

static void write_pprof(const struct export *export, FILE *file)
{
	const struct export_tree *tree = export->tree;
	SCOPED(pprof) pprof = { file, { .zalloc = allocate } };
	SCOPED(flame) flame = { 0 };

	flame_init(&flame, export);
	/* zlib's results are not checked: only its allocator could fail, and that aborts. */
	deflateInit2(&pprof.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
		     Z_DEFAULT_STRATEGY);
	write_description(&pprof, tree);
	write_program(&pprof, tree);
	write_frames(&pprof, &flame);
	write_samples(&pprof, &flame);
	compress_out(&pprof, Z_FINISH);
}

const struct export_format pprof_format = {
	.name = "pprof",
	.extensions = { ".pprof", ".pb.gz", ".pb" },
	.details = DETAIL_THREAD,
	.is_binary = true,
	.lacks_total = true,
	.write = write_pprof,
};
