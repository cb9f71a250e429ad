/*
 * A made-up recording with all that the format can hold; the same seed gives the same one. Its few
 * tasks, paths and addresses meet each other, so samples find mappings and mappings find names.
 */
#pragma once

#include <fcntl.h>

#include "data/deferred_callchain.h"
#include "data/packer.h"
#include "data/sample_layout.h"
#include "data/writer.h"

#define INVENTED_CPUS 2
#define INVENTED_CODE_SIZE 256
#define INVENTED_INTERVAL_NS UINT64_C(999999937)
#define INVENTED_TRACEPOINT 7
#define RECORDS_PER_ROUND 8

struct invented_record {
	size_t offset, size;
	uint32_t type, event, cpu;
};

struct invention {
	uint64_t random;
	bool reads_group; /* set this to have each sample carry the counts of all events */
	bool defers_chains; /* set this to have user stacks follow in records of their own */
	struct recording recording;
	struct strbuf bytes;
	VECTOR(struct invented_record) records; /* by time */
};

static const struct invented_dso {
	const char *path, *saved_path;
	uint64_t start, first_offset;
	uint16_t cpumode;
	struct dso_id identity;
} invented_dsos[] = {
	{ "/bin/app", "/bin/app", 0x400000, 0, PERF_RECORD_MISC_USER, { { "0123456789", 10 } } },
	{ "/lib/a.so", "/lib/a.so", 0x7f0000000000, 0, PERF_RECORD_MISC_USER, { .inode = 9 } },
	{ "//anon", "/tmp/perf-5000001.map", 0x500000, 0x500000, PERF_RECORD_MISC_USER },
	{ "[vdso]", "[vdso]", 0x7fff00000000, 0, PERF_RECORD_MISC_USER },
	{ "[kernel.kallsyms]_text", "[kernel.kallsyms]", 0xffffffff81000000, 0xffffffff81000000,
	  PERF_RECORD_MISC_KERNEL },
	{ "/lib/a-b.ko", "/lib/a-b.ko", 0xffffffffc0000000, 0, PERF_RECORD_MISC_KERNEL },
};

static inline uint32_t roll(struct invention *made, uint32_t sides)
{
	made->random = made->random * 6364136223846793005 + 1442695040888963407;
	return (uint32_t)(made->random >> 33) % sides;
}

#define ANY_OF(made, array) ((array)[roll(made, ARRAY_SIZE(array))])

static inline const char *invent_word(struct invention *made)
{
	static const char *const words[] = { "main",   "_ZN3app3runEi", "_RNvC3app4work", "1234567",
					     "a b\tc", "größe",		"puts@plt",	  "a/b.c" };

	return ANY_OF(made, words);
}

static inline const char *invent_word_or_none(struct invention *made)
{
	return roll(made, 2) ? invent_word(made) : NULL;
}

static inline void invent_events(struct invention *made)
{
	const uint64_t shared = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				PERF_SAMPLE_TIME;
	static const uint64_t options[] = { PERF_SAMPLE_CPU,
					    PERF_SAMPLE_PERIOD,
					    PERF_SAMPLE_ADDR,
					    PERF_SAMPLE_RAW,
					    PERF_SAMPLE_CALLCHAIN,
					    PERF_SAMPLE_CALLCHAIN,
					    PERF_SAMPLE_BRANCH_STACK,
					    PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_WEIGHT,
					    PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER };
	static const char *const names[] = { "cpu-clock", WALL_TIME_NAME, "r3c", "app:step" };
	static const uint32_t types[] = { PERF_TYPE_SOFTWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_RAW,
					  PERF_TYPE_TRACEPOINT };
	static const uint64_t configs[] = { 0, 0, 0x3c, INVENTED_TRACEPOINT };
	struct evlist *evlist = &made->recording.evlist;

	for (uint32_t i = 0, count = 1 + roll(made, 3); i < count; i++) {
		uint32_t kind = roll(made, ARRAY_SIZE(names));
		struct perf_event_attr attr = { types[kind], sizeof(attr), configs[kind] };

		attr.sample_type = shared | (made->reads_group ? PERF_SAMPLE_READ : 0) |
				   (attr.type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0);
		for (uint32_t left = roll(made, 6); left; left--)
			attr.sample_type |= ANY_OF(made, options);
		attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
		attr.sample_period = 1 + roll(made, 100000);
		attr.sample_regs_user = 0x1c0; /* x86's bp, sp and ip */
		attr.freq = roll(made, 2);
		attr.precise_ip = roll(made, 4);
		attr.sample_id_all = 1;
		evlist_add(evlist, &attr, names[kind]);
		for (uint32_t cpu = 0; cpu < INVENTED_CPUS; cpu++)
			evlist_add_id(evlist, i, 100 * (cpu + 1) + i);
		evlist->events.at[i].requested = invent_word_or_none(made);
		evlist->events.at[i].substitution_reason = invent_word_or_none(made);
		evlist->events.at[i].origin = roll(made, 4) ? 0 : roll(made, 3);
	}
}

static inline void invent_tracing_data(struct strbuf *out)
{
	static const char opening[] = "\027\010Dtracing0.6";
	static const char format[] =
		"name: step\nID: 7\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:short n;\toffset:2;\tsize:2;\tsigned:1;\n"
		"\tfield:__data_loc char[] s;\toffset:4;\tsize:4;\tsigned:0;\n\n"
		"print fmt: \"n=%d s=%s at %ps\", REC->n, __get_str(s), REC->n\n";
	static const char strings[] = "0x10 : \"text\"\n";
	struct packer p = { out, false };

	strbuf_add(out, opening, sizeof(opening));
	strbuf_add_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	strbuf_add_char(out, sizeof(long));
	/* The page size, two empty headers, and ftrace's formats. */
	pack_zeros(p, 4 + 2 * (1 + 8) + 4);
	pack_u32(p, 1);
	strbuf_add(out, "app", sizeof("app"));
	pack_u32(p, 1);
	pack_u64(p, strlen(format));
	strbuf_add_text(out, format);
	pack_u32(p, 0);
	pack_u32(p, strlen(strings));
	strbuf_add_text(out, strings);
	pack_zeros(p, 8 + (-out->len & 7));
}

static inline void invent_names(struct invention *made, const struct invented_dso *dso)
{
	struct arena *arena = &made->recording.arena;
	struct embedded_dso embedded = { dso->saved_path, dso->identity };
	uint64_t offset = dso->first_offset;

	embedded.identity.modified_ns = roll(made, 2);
	embedded.problem = invent_word_or_none(made);
	embedded.hint = invent_word_or_none(made);
	embedded.symbol_count = roll(made, 4);
	embedded.symbols = arena_alloc(arena, embedded.symbol_count * sizeof(*embedded.symbols));
	for (size_t i = 0; i < embedded.symbol_count; i++) {
		embedded.symbols[i].file_offset = dso->first_offset + 64 * roll(made, 4);
		embedded.symbols[i].size = 64 << roll(made, 2);
		embedded.symbols[i].name = invent_word(made);
	}
	embedded.frame_count = 3 * roll(made, 3);
	embedded.frames = arena_alloc(arena, embedded.frame_count * sizeof(*embedded.frames));
	for (size_t i = 0; i < embedded.frame_count; i++) {
		embedded.frames[i] = (struct embedded_frame){ offset, .line = roll(made, 100) };
		embedded.frames[i].function = invent_word_or_none(made);
		embedded.frames[i].path = invent_word_or_none(made);
		offset += 64 * roll(made, 2);
	}
	vector_push(&made->recording.embedded, embedded);
}

static inline void invent_jit(struct invention *made, const struct invented_dso *dso)
{
	struct embedded_jit embedded = { 5000001 + roll(made, 2), .revision = roll(made, 3) };

	embedded.origin = (struct jit_origin){ roll(made, 2), roll(made, 2), roll(made, 2) };
	embedded.problem = invent_word_or_none(made);
	embedded.hint = invent_word_or_none(made);
	embedded.line_count = roll(made, 6);
	embedded.lines = arena_alloc(&made->recording.arena,
				     embedded.line_count * sizeof(*embedded.lines));
	for (uint32_t i = 0; i < embedded.line_count; i++) {
		struct jit_line *line = &embedded.lines[i];

		*line = (struct jit_line){ dso->start + 64 * roll(made, 4), .number = i + 1 };
		line->size = 64 << roll(made, 2);
		line->name = invent_word(made);
		line->since_ns = 4 * INVENTED_INTERVAL_NS * i;
		line->by_ns = line->since_ns + INVENTED_INTERVAL_NS * roll(made, 4);
	}
	vector_push(&made->recording.jit, embedded);
}

static inline void invent_description(struct invention *made)
{
	static const struct cpu_identity cpus[] = { { ARCH_X86_64, "GenuineIntel", 6, 60, 3 },
						    { ARCH_POWERPC, "", 0, 63, 513 },
						    { ARCH_ARM64, "", 0x41, 0xd0c, 0x31 } };
	static const char *const arches[] = { "x86_64", "x86_64", "ppc64le", "aarch64" };
	struct recording *recording = &made->recording;

	recording->hostname = invent_word_or_none(made);
	recording->kernel_release = invent_word_or_none(made);
	recording->cpu_description = invent_word_or_none(made);
	recording->arch_name = ANY_OF(made, arches);
	recording->writer_version = "pmt 1";
	recording->cpu = ANY_OF(made, cpus);
	recording->cpus_online = 1 + roll(made, 8);
	recording->cpus_available = 8 + roll(made, 8);
	for (uint32_t left = roll(made, 4); left; left--)
		vector_push(&recording->command_line, invent_word(made));
	vector_for_each(const struct evsel, event, &recording->evlist.events) {
		if (event->attr.type == PERF_TYPE_TRACEPOINT && !recording->tracing_data.len)
			invent_tracing_data(&recording->tracing_data);
	}
	if (roll(made, 2))
		note_hint(notes_add(&recording->notes, NOTE_INFO, "test", "at the start"), "%s",
			  invent_word(made));
	if (roll(made, 2))
		notes_add(&recording->closing_notes, NOTE_INFO, "test", "at the end");
	for (size_t i = 0; i < ARRAY_SIZE(invented_dsos); i++) {
		const struct invented_dso *dso = &invented_dsos[i];
		bool in_kernel = dso->cpumode == PERF_RECORD_MISC_KERNEL;

		if (roll(made, 2))
			vector_push(&recording->binaries,
				    (struct recorded_binary){
					    dso->saved_path, { "0123456789", 10 }, in_kernel });
		if (roll(made, 3))
			invent_names(made, dso);
		while (strcmp(dso->path, "//anon") == 0 && roll(made, 2))
			invent_jit(made, dso);
	}
}

static inline uint64_t invent_address(struct invention *made, const struct invented_dso *dso)
{
	return dso->start + 64 * roll(made, INVENTED_CODE_SIZE / 64);
}

static inline struct cursor keep_words(struct invention *made, const uint64_t *words, size_t count)
{
	size_t size = count * sizeof(*words);

	return cursor_over(arena_copy(&made->recording.arena, words, size), size, false);
}

static inline void invent_sample(struct invention *made, struct record *record)
{
	static const struct {
		uint16_t type, n;
		uint32_t place;
		char text[4];
	} raw = { INVENTED_TRACEPOINT, 3, 4 << 16 | 8, "abc" };
	const struct invented_dso *dso = &ANY_OF(made, invented_dsos);
	const uint64_t sp = 0x7ffff000, app = invented_dsos[0].start;
	struct sample *sample = &record->sample;
	uint64_t chain[8] = { PERF_CONTEXT_USER };

	record->misc = dso->cpumode;
	sample->ip = roll(made, 16) ? invent_address(made, dso) : WAIT_BLOCKED;
	sample->period = roll(made, 1000);
	for (size_t i = 1; i < ARRAY_SIZE(chain); i++)
		chain[i] = roll(made, 16) ? invent_address(made, &invented_dsos[i % 4]) + 1 :
					    STACK_CUT_COPY;
	sample->callchain = keep_words(made, chain, roll(made, ARRAY_SIZE(chain)));
	if (made->defers_chains)
		sample->callchain = keep_words(made, (uint64_t[]){ CONTEXT_USER_DEFERRED, 1 }, 2);
	sample->counters = keep_words(
		made, (uint64_t[]){ 2, record->time_ns, 100, 2 * record->time_ns, 101 }, 5);
	sample->raw = cursor_over(&raw, sizeof(raw), false);
	sample->user_registers = keep_words(made, (uint64_t[]){ sp, sp, sample->ip }, 3);
	sample->user_registers_abi = PERF_SAMPLE_REGS_ABI_64;
	sample->user_stack = keep_words(made, (uint64_t[]){ sp + 16, app + 1, 0, 0 }, 4);
}

/* The codec writes no such record, so its fields are put into one that has none. */
static inline void encode_user_stack(struct invention *made, struct record *record)
{
	const uint64_t words[] = { 1, 2, invented_dsos[0].start + 1, invented_dsos[1].start };
	struct packer p = { &made->bytes, made->recording.evlist.swap };
	SCOPED(strbuf) bare = { 0 };

	record->type = RECORD_CALLCHAIN_DEFERRED;
	evlist_encode_record(&made->recording.evlist, record, &bare);
	pack_u32(p, record->type);
	pack_u16(p, PERF_RECORD_MISC_USER);
	pack_u16(p, bare.len + sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		pack_u64(p, words[i]);
	strbuf_add(p.out, bare.at + RECORD_HEADER_SIZE, bare.len - RECORD_HEADER_SIZE);
}

/* The first few map each module. */
static inline void invent_record(struct invention *made)
{
	static const uint32_t others[] = { PERF_RECORD_MMAP,	    PERF_RECORD_MMAP2,
					   PERF_RECORD_COMM,	    PERF_RECORD_FORK,
					   PERF_RECORD_EXIT,	    PERF_RECORD_LOST,
					   PERF_RECORD_LOST_SAMPLES };
	size_t index = made->records.len, offset = made->bytes.len;
	const struct invented_dso *dso = &invented_dsos[index % ARRAY_SIZE(invented_dsos)];
	struct record record = { PERF_RECORD_MMAP2, dso->cpumode, .pid = 5000001 };

	if (index >= ARRAY_SIZE(invented_dsos)) {
		record.type = roll(made, 3) ? PERF_RECORD_SAMPLE : ANY_OF(made, others);
		record.pid += !roll(made, 4);
	}
	record.tid = record.pid + 10 * !roll(made, 4);
	record.event = roll(made, made->recording.evlist.events.len);
	record.cpu = roll(made, INVENTED_CPUS);
	record.time_ns = (index + 1) * INVENTED_INTERVAL_NS;
	if (record.type == PERF_RECORD_SAMPLE)
		invent_sample(made, &record);
	else if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
		record.mapping = (struct mapping){ dso->start,	      INVENTED_CODE_SIZE,
						   dso->first_offset, dso->path,
						   dso->identity,     true };
	else if (record.type == PERF_RECORD_COMM)
		record.comm = invent_word(made);
	else if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT)
		record.parent.pid = record.parent.tid = 5000001;
	else
		record.lost = roll(made, 100);
	if (made->defers_chains && record.type == PERF_RECORD_SAMPLE && !roll(made, 3))
		encode_user_stack(made, &record);
	else
		evlist_encode_record(&made->recording.evlist, &record, &made->bytes);
	vector_push(&made->records,
		    (struct invented_record){ offset, made->bytes.len - offset, record.type,
					      record.event, record.cpu });
}

/* `made` is { 0 }, but for its options and the codec's `swap`. */
static inline void invent(struct invention *made, uint64_t seed, size_t record_count)
{
	made->random = hash_u64(seed);
	invent_events(made);
	invent_description(made);
	while (made->records.len < record_count)
		invent_record(made);
}

/* As a recorder does: in each round one CPU after another, so not in the order of time. */
static inline bool invention_write(const struct invention *made, struct data_writer *writer,
				   struct error *err)
{
	bool written = data_writer_begin(writer, &made->recording, err);

	for (size_t first = 0; first < made->records.len; first += RECORDS_PER_ROUND) {
		size_t end = MIN(first + RECORDS_PER_ROUND, made->records.len);

		for (uint32_t cpu = 0; cpu < INVENTED_CPUS; cpu++) {
			for (size_t i = first; i < end; i++) {
				const struct invented_record *record = &made->records.at[i];

				if (record->cpu == cpu)
					written &= data_writer_add(writer,
								   made->bytes.at + record->offset,
								   record->size, err);
			}
		}
		written &= data_writer_end_round(writer, err);
	}
	return written && data_writer_finish(writer, &made->recording, err);
}

enum invented_form { FORM_SWAPPED = 1, FORM_STREAM = 2, FORM_COMPRESSED = 4, FORM_COUNT = 8 };

/* Invents a recording and writes it to `path`, which it replaces. */
static inline bool invent_file(struct invention *made, uint64_t seed, size_t record_count,
			       unsigned form, const char *path, struct error *err)
{
	made->recording.evlist.swap = form & FORM_SWAPPED;
	invent(made, seed, record_count);
	unlink(path);

	OWNED(data_writer) *writer = form & FORM_STREAM ?
					     data_writer_new_stream(creat(path, 0600)) :
					     data_writer_new(path, err);

	if (writer && form & FORM_COMPRESSED)
		data_writer_compress(writer, 1);
	return writer && invention_write(made, writer, err);
}

static inline void invention_release(struct invention *made)
{
	recording_release(&made->recording);
	strbuf_release(&made->bytes);
	vector_release(&made->records);
}
