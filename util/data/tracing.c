/* The layout of perf's TRACING_DATA, which holds the formats of tracepoints. */
#include "data/tracing.h"

#include "base/file.h"
#include "base/str.h"
#include "data/packer.h"
#include "pmu/host/tracefs.h"

#define ID_LABEL "\nID: "

static const char magic[10] = "\027\010Dtracing";
static const char *const ring_headers[] = { "header_page", "header_event" };

static void read_formats(struct tracing *tracing, const char *system, struct cursor *c)
{
	for (uint32_t left = cursor_u32(c); left && !c->failed; left--) {
		struct trace_format format = { system, 0, cursor_split(c, cursor_u64(c)) };
		struct cursor rest = format.text;
		const uint8_t *label =
			rest.left ? memmem(rest.at, rest.left, ID_LABEL, strlen(ID_LABEL)) : NULL;

		if (!label)
			continue;
		cursor_bytes(&rest, (size_t)(label - rest.at) + strlen(ID_LABEL));
		for (uint8_t digit; (digit = cursor_u8(&rest) - '0') <= 9;)
			format.id = format.id * 10 + digit;
		vector_push(&tracing->formats, format);
	}
}

void tracing_read(struct tracing *tracing, const struct strbuf *bytes)
{
	struct cursor c = cursor_over(bytes->at, bytes->len, false);
	const uint8_t *found = cursor_bytes(&c, sizeof(magic));

	if (!found || memcmp(found, magic, sizeof(magic)) != 0)
		return;
	cursor_string(&c); /* the version */
	tracing->big_endian = cursor_u8(&c);
	tracing->long_size = cursor_u8(&c) == 4 ? 4 : 8;
	c.swap = tracing->big_endian != HOST_IS_BIG_ENDIAN;
	cursor_u32(&c); /* the page size */
	for (size_t i = 0; i < ARRAY_SIZE(ring_headers); i++) {
		cursor_string(&c);
		cursor_bytes(&c, cursor_u64(&c));
	}
	read_formats(tracing, "ftrace", &c);
	for (uint32_t left = cursor_u32(&c); left && !c.failed; left--)
		read_formats(tracing, cursor_string(&c), &c);
	cursor_bytes(&c, cursor_u32(&c)); /* kallsyms */
	tracing->kernel_strings = cursor_split(&c, cursor_u32(&c));
}

void tracing_release(struct tracing *tracing)
{
	vector_release(&tracing->formats);
}

static const struct tracepoint *with_id(const struct tracepoints *list, uint64_t id)
{
	vector_for_each(const struct tracepoint, tracepoint, list) {
		if (tracepoint->id == id)
			return tracepoint;
	}
	return NULL;
}

/* An event's name mostly says where to look, which saves reading the id of every tracepoint. */
static void find_tracepoint(struct tracepoints *used, const struct evsel *event, struct host *host,
			    struct arena *arena)
{
	SCOPED(tracepoints) found = { 0 };
	SCOPED(strings) words = { 0 };
	uint64_t id = event->attr.config;
	struct error ignored;

	str_split(event->name ? event->name : "", ":/", arena, &words);
	if (words.len >= 2)
		tracepoints_find(&found, host, words.at[0], words.at[1], arena, &ignored);
	if (!with_id(&found, id))
		tracepoints_find(&found, host, "*", "*", arena, &ignored);

	const struct tracepoint *tracepoint = with_id(&found, id);

	if (tracepoint)
		vector_push(used, *tracepoint);
}

/* A file that cannot be read is packed as an empty one. */
static void pack_file(struct packer p, size_t size_bytes, const char *folder, const char *name)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s", folder, name);
	SCOPED(strbuf) text = { 0 };

	if (!file_read(path, &text))
		text.len = 0;
	if (size_bytes == sizeof(uint32_t))
		pack_u32(p, text.len);
	else
		pack_u64(p, text.len);
	strbuf_add(p.out, text.at, text.len);
}

static void pack_string(struct packer p, const char *text)
{
	strbuf_add(p.out, text, strlen(text) + 1);
}

static void pack_tracing(struct packer p, const struct tracepoints *used, struct arena *arena)
{
	const char *events = used->at[0].events_folder;

	strbuf_add(p.out, magic, sizeof(magic));
	pack_string(p, "0.6");
	strbuf_add_char(p.out, HOST_IS_BIG_ENDIAN);
	strbuf_add_char(p.out, sizeof(long));
	pack_u32(p, sysconf(_SC_PAGESIZE));
	for (size_t i = 0; i < ARRAY_SIZE(ring_headers); i++) {
		pack_string(p, ring_headers[i]);
		pack_file(p, sizeof(uint64_t), events, ring_headers[i]);
	}
	pack_u32(p, 0); /* ftrace's own formats */
	/* A system may be listed more than once, so each format goes under its own. */
	pack_u32(p, used->len);
	vector_for_each(const struct tracepoint, tracepoint, used) {
		pack_string(p, tracepoint->system);
		pack_u32(p, 1);
		pack_file(p, sizeof(uint64_t), events,
			  arena_printf(arena, "%s/%s/format", tracepoint->system,
				       tracepoint->name));
	}
	pack_u32(p, 0); /* kallsyms */
	pack_file(p, sizeof(uint32_t), events, "../printk_formats");
	pack_u64(p, 0); /* the names of tasks */
}

void recording_describe_tracepoints(struct recording *recording, struct host *host)
{
	SCOPED(tracepoints) used = { 0 };
	SCOPED(arena) arena = { 0 };

	vector_for_each(const struct evsel, event, &recording->evlist.events) {
		if (event->attr.type == PERF_TYPE_TRACEPOINT && !with_id(&used, event->attr.config))
			find_tracepoint(&used, event, host, &arena);
	}
	if (used.len)
		pack_tracing((struct packer){ &recording->tracing_data, false }, &used, &arena);
}
