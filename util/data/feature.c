/* A reader and a writer for each of perf.data's feature sections that pmt uses. */
#include "data/feature.h"

#include <limits.h>
#include <stdio.h>

#include "base/str.h"
#include "data/attr.h"

#define BUILD_ID_HAS_SIZE 0x8000
/* The pid, then the id's bytes, its size and padding. */
#define BUILD_ID_FIELDS_SIZE 28u
#define MOST_CPUTYPES 16

struct feature {
	void (*read)(struct recording *recording, struct cursor *c);
	void (*write)(const struct recording *recording, struct packer p);
	size_t string_offset; /* in place of both, for a section that is one string */
};

const char *string_read(struct cursor *c, struct arena *arena)
{
	struct cursor text = cursor_split(c, cursor_u32(c));

	if (!text.left || !*text.at)
		return NULL;
	return arena_strndup(arena, (const char *)text.at,
			     strnlen((const char *)text.at, text.left));
}

void string_write(struct packer p, const char *text)
{
	size_t length = text ? strlen(text) : 0, size = roundup(length + 1, sizeof(uint64_t));

	pack_u32(p, size);
	pack_padded(p, text, length, size);
}

static void read_binary(struct recording *recording, unsigned misc, struct cursor *c)
{
	unsigned cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct recorded_binary binary = { .in_kernel = cpumode == PERF_RECORD_MISC_KERNEL };
	struct build_id *id = &binary.build_id;

	cursor_u32(c);
	cursor_copy(c, id->bytes, sizeof(id->bytes));
	id->size = cursor_u8(c);
	if (!(misc & BUILD_ID_HAS_SIZE) || id->size > sizeof(id->bytes))
		id->size = sizeof(id->bytes);
	memset(id->bytes + id->size, 0, sizeof(id->bytes) - id->size);
	cursor_bytes(c, 3);
	binary.path = arena_strdup(&recording->arena, cursor_string(c));
	/* A guest's files have paths that mean something else on the host. */
	if (!c->failed && cpumode != PERF_RECORD_MISC_GUEST_KERNEL &&
	    cpumode != PERF_RECORD_MISC_GUEST_USER)
		vector_push(&recording->binaries, binary);
}

static void read_build_ids(struct recording *recording, struct cursor *c)
{
	while (c->left) {
		cursor_u32(c);

		unsigned misc = cursor_u16(c);
		struct cursor entry = cursor_split(c, (uint64_t)cursor_u16(c) - RECORD_HEADER_SIZE);

		read_binary(recording, misc, &entry);
		c->failed |= entry.failed;
	}
}

static void write_build_ids(const struct recording *recording, struct packer p)
{
	vector_for_each(const struct recorded_binary, binary, &recording->binaries) {
		const struct build_id *id = &binary->build_id;
		size_t length = strnlen(binary->path, PATH_MAX - 1);
		size_t path_size = roundup(length + 1, 64);

		if (!id->size)
			continue;
		pack_u32(p, 0);
		pack_u16(p, BUILD_ID_HAS_SIZE | (binary->in_kernel ? PERF_RECORD_MISC_KERNEL :
								     PERF_RECORD_MISC_USER));
		pack_u16(p, RECORD_HEADER_SIZE + BUILD_ID_FIELDS_SIZE + path_size);
		pack_u32(p, NO_ID);
		pack_padded(p, id->bytes, id->size, sizeof(id->bytes));
		pack_padded(p, &id->size, sizeof(id->size), sizeof(uint32_t));
		pack_padded(p, binary->path, length, path_size);
	}
}

static void read_cpus(struct recording *recording, struct cursor *c)
{
	recording->cpus_available = cursor_u32(c);
	recording->cpus_online = cursor_u32(c);
}

static void write_cpus(const struct recording *recording, struct packer p)
{
	if (!recording->cpus_online)
		return;
	pack_u32(p, recording->cpus_available);
	pack_u32(p, recording->cpus_online);
}

static uint32_t number_at(const struct strings *fields, size_t index)
{
	uint64_t number;

	return parse_u64(fields->at[index], &number) ? (uint32_t)number : 0;
}

/* "VENDOR,FAMILY,MODEL,STEPPING" on x86, the two halves of POWER's PVR, or Arm's MIDR. */
static void read_cpu_identity(struct recording *recording, struct cursor *c)
{
	const char *text = string_read(c, &recording->arena);
	struct cpu_identity *cpu = &recording->cpu;
	SCOPED(strings) fields = { 0 };

	str_split(text ? text : "", ",", &recording->arena, &fields);
	if (fields.len == 4) {
		*cpu = (struct cpu_identity){ ARCH_X86_64, "", number_at(&fields, 1),
					      number_at(&fields, 2), number_at(&fields, 3) };
		snprintf(cpu->vendor, sizeof(cpu->vendor), "%s", fields.at[0]);
	} else if (fields.len == 2) {
		*cpu = (struct cpu_identity){ ARCH_POWERPC, "", 0, number_at(&fields, 0),
					      number_at(&fields, 1) };
	} else if (fields.len == 1 && str_after(text, "0x")) {
		uint32_t midr = number_at(&fields, 0);

		*cpu = (struct cpu_identity){ ARCH_ARM64, "", midr >> 24, midr >> 4 & 0xfff,
					      (midr >> 16 & 0xf0) | (midr & 0xf) };
	}
}

static void write_cpu_identity(const struct recording *recording, struct packer p)
{
	const struct cpu_identity *cpu = &recording->cpu;
	SCOPED(strbuf) text = { 0 };

	if (cpu->arch == ARCH_X86_64)
		strbuf_printf(&text, "%s,%u,%u,%u", cpu->vendor, cpu->family, cpu->model,
			      cpu->stepping);
	else if (cpu->arch == ARCH_POWERPC)
		strbuf_printf(&text, "%u,%u", cpu->model, cpu->stepping);
	else if (cpu->arch == ARCH_ARM64)
		strbuf_printf(&text, "0x%016x",
			      cpu->family << 24 | (cpu->stepping & 0xf0) << 16 | 0xf << 16 |
				      cpu->model << 4 | (cpu->stepping & 0xf));
	if (text.len)
		string_write(p, text.at);
}

static void read_command_line(struct recording *recording, struct cursor *c)
{
	recording->command_line.len = 0;
	for (uint32_t left = cursor_u32(c); left && !c->failed; left--) {
		const char *word = string_read(c, &recording->arena);

		if (!c->failed)
			vector_push(&recording->command_line, word ? word : "");
	}
}

static void write_command_line(const struct recording *recording, struct packer p)
{
	if (!recording->command_line.len)
		return;
	pack_u32(p, recording->command_line.len);
	for (size_t i = 0; i < recording->command_line.len; i++)
		string_write(p, recording->command_line.at[i]);
}

static void read_event_names(struct recording *recording, struct cursor *c)
{
	struct evlist *evlist = &recording->evlist;
	uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);

	for (uint32_t i = 0; i < count && !c->failed; i++) {
		cursor_bytes(c, attr_size);

		uint64_t id_count = cursor_u32(c);
		const char *name = string_read(c, &evlist->arena);
		struct cursor ids = cursor_split(c, id_count * sizeof(uint64_t));
		uint32_t event = id_count ? hashmap_get(&evlist->event_by_id, cursor_u64(&ids)) : i;

		if (event == HASHMAP_ABSENT && count == evlist->events.len)
			event = i;
		/* The preamble has named a simulated event already, without the prefix. */
		if (name && !c->failed && event < evlist->events.len &&
		    evlist->events.at[event].origin == ORIGIN_SAMPLED)
			evsel_set_name(&evlist->events.at[event], name);
	}
}

static void write_event_names(const struct recording *recording, struct packer p)
{
	pack_u32(p, recording->evlist.events.len);
	pack_u32(p, WRITTEN_ATTR_SIZE);
	vector_for_each(const struct evsel, event, &recording->evlist.events) {
		/* Other readers know nothing of the preamble, so the name must tell them. */
		OWNED_MEMORY char *name = xasprintf("%s%s", origin_prefix(event->origin),
						    event->name ? event->name : "");

		attr_write(p, &event->attr);
		pack_u32(p, event->ids.len);
		string_write(p, name);
		for (size_t i = 0; i < event->ids.len; i++)
			pack_u64(p, event->ids.at[i]);
	}
}

static void read_tracing_data(struct recording *recording, struct cursor *c)
{
	recording->tracing_data.len = 0;
	strbuf_add(&recording->tracing_data, c->at, c->left);
}

static void write_tracing_data(const struct recording *recording, struct packer p)
{
	strbuf_add(p.out, recording->tracing_data.at, recording->tracing_data.len);
}

static void read_cputypes(struct recording *recording, struct cursor *c)
{
	uint32_t count = cursor_u32(c);
	struct error ignored;

	if (recording->cputypes.len)
		return;
	c->failed |= count > MOST_CPUTYPES;
	for (; count && !c->failed; count--) {
		const char *pmu = string_read(c, &recording->arena);
		const char *cpus = string_read(c, &recording->arena);

		if (!pmu || !cpus)
			continue;
		vector_push(&recording->cputypes, (struct recorded_cputype){ pmu });
		c->failed |= !cpuset_parse(&vector_last(&recording->cputypes)->cpus, cpus,
					   &ignored);
	}
}

static void write_cputypes(const struct recording *recording, struct packer p)
{
	if (!recording->cputypes.len)
		return;
	pack_u32(p, recording->cputypes.len);
	vector_for_each(const struct recorded_cputype, cputype, &recording->cputypes) {
		SCOPED(strbuf) cpus = { 0 };

		cpuset_format(&cputype->cpus, &cpus);
		string_write(p, cputype->pmu);
		string_write(p, cpus.at);
	}
}

static const struct feature features[] = {
	[HEADER_TRACING_DATA] = { read_tracing_data, write_tracing_data },
	[HEADER_BUILD_ID] = { read_build_ids, write_build_ids },
	[HEADER_HOSTNAME] = { .string_offset = offsetof(struct recording, hostname) },
	[HEADER_OSRELEASE] = { .string_offset = offsetof(struct recording, kernel_release) },
	[HEADER_VERSION] = { .string_offset = offsetof(struct recording, writer_version) },
	[HEADER_ARCH] = { .string_offset = offsetof(struct recording, arch_name) },
	[HEADER_NRCPUS] = { read_cpus, write_cpus },
	[HEADER_CPUDESC] = { .string_offset = offsetof(struct recording, cpu_description) },
	[HEADER_CPUID] = { read_cpu_identity, write_cpu_identity },
	[HEADER_CMDLINE] = { read_command_line, write_command_line },
	[HEADER_EVENT_DESC] = { read_event_names, write_event_names },
	[HEADER_HYBRID_TOPOLOGY] = { read_cputypes, write_cputypes },
};

bool feature_is_assigned(uint64_t number)
{
	return number <= FEATURE_PERF_LAST ||
	       (number >= FEATURE_SIMPLEPERF_FIRST && number <= FEATURE_SIMPLEPERF_LAST);
}

bool feature_read(struct recording *recording, uint64_t number, struct cursor body)
{
	if (number >= ARRAY_SIZE(features) || !body.left)
		return true;

	const struct feature *feature = &features[number];

	if (feature->read) {
		feature->read(recording, &body);
	} else if (feature->string_offset) {
		const char *text = string_read(&body, &recording->arena);

		memcpy((char *)recording + feature->string_offset, &text, sizeof(text));
	}
	return !body.failed;
}

void feature_write(const struct recording *recording, unsigned number, struct packer p)
{
	if (number >= ARRAY_SIZE(features))
		return;

	const struct feature *feature = &features[number];

	if (feature->write) {
		feature->write(recording, p);
	} else if (feature->string_offset) {
		const char *text;

		memcpy(&text, (const char *)recording + feature->string_offset, sizeof(text));
		if (text && *text)
			string_write(p, text);
	}
}
