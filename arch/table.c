/*
 * The fields that a file of tables stores, and its header and directory. A change to any list of
 * fields, other than a model's, needs a new TABLE_FILE_VERSION.
 */
#include "arch/table.h"

#include <endian.h>

#include "arch/schema.h"
#include "base/str.h"

#define MAGIC "PMTTABLE"

/* Each list of fields defines IN as the struct that it describes. */
/* clang-format off */
#define FIELD(type, member) { type, offsetof(IN, member), sizeof(((IN *)0)->member) }
#define NUMBER(member) FIELD(FIELD_NUMBER, member)
#define FLAG(member) FIELD(FIELD_FLAG, member)
#define CHARS(member) FIELD(FIELD_CHARS, member)
#define TEXT(member) FIELD(FIELD_TEXT, member)
#define NAME(member) FIELD(FIELD_NAME, member)
#define LIST(member, fields) \
	{ FIELD_LIST, offsetof(IN, member), sizeof(*((IN *)0)->member), (fields) }

static const struct field name_list[] = { { FIELD_NAME, 0, sizeof(const char *) }, { 0 } };

#define IN struct cpu_range
static const struct field range_fields[] = {
	NUMBER(arch), TEXT(vendor), NUMBER(family), NUMBER(model), NUMBER(last_model),
	NUMBER(stepping), NUMBER(last_stepping), FLAG(stepping_matters), { 0 },
};
#undef IN
#define IN struct cpu_table
static const struct field entry_fields[] = {
	NUMBER(kind), NAME(name), NAME(title), LIST(cpus, range_fields), TEXT(pmu), TEXT(source),
	TEXT(version), NUMBER(count), NUMBER(offset), NUMBER(size), NUMBER(checksum), { 0 },
};
#undef IN
#define IN struct cpu_tables
static const struct field directory_fields[] = { LIST(at, entry_fields), { 0 } };

#undef IN
#define IN struct table_event
static const struct field table_event_fields[] = {
	NAME(name), NAME(topic), TEXT(description), TEXT(details), NUMBER(config), NUMBER(config1),
	NUMBER(counters), NUMBER(flags), TEXT(pmu), TEXT(terms), TEXT(unit), NUMBER(scale), { 0 },
};
#undef IN
#define IN struct event_table
static const struct field event_table_fields[] = {
	NUMBER(general_counters), LIST(events, table_event_fields), { 0 },
};

#undef IN
#define IN struct metric
static const struct field metric_fields[] = {
	NAME(name), NAME(formula), TEXT(unit), TEXT(description), TEXT(title), TEXT(parent),
	NUMBER(level), FLAG(is_signed), TEXT(flag), TEXT(meaning), TEXT(record), TEXT(groups),
	TEXT(alias), TEXT(defect), NUMBER(scale), FLAG(overlaps), { 0 },
};
#undef IN
#define IN struct metric_term
static const struct field term_fields[] = {
	NAME(name), NAME(formula), TEXT(caveat), TEXT(hint), { 0 },
};
#undef IN
#define IN struct metric_event
static const struct field metric_event_fields[] = {
	NAME(name), NUMBER(config), TEXT(alias), NUMBER(counters), FLAG(is_free), { 0 },
};
#undef IN
#define IN struct metric_set
static const struct field metric_set_fields[] = {
	NAME(title), LIST(aliases, name_list), FLAG(needs_slots), LIST(metrics, metric_fields),
	NUMBER(last_level), LIST(terms, term_fields), LIST(events, metric_event_fields),
	TEXT(total), NUMBER(general_counters), LIST(in_every_group, name_list), TEXT(clock), { 0 },
};

#undef IN
#define IN struct model_mask
static const struct field mask_fields[] = {
	NAME(name), NUMBER(config), TEXT(description), NUMBER(config1), NUMBER(counters),
	NUMBER(flags), NUMBER(group), NUMBER(variants), { 0 },
};
#undef IN
#define IN struct model_event
static const struct field model_event_fields[] = {
	NAME(name), NUMBER(config), NUMBER(topic), TEXT(description), LIST(masks, mask_fields),
	NUMBER(counters), NUMBER(flags), NUMBER(variants), { 0 },
};
#undef IN
#define IN struct model_name
static const struct field model_name_fields[] = {
	NAME(name), NUMBER(config), TEXT(description), NUMBER(config1), NUMBER(counters),
	NUMBER(flags), NUMBER(variants), { 0 },
};
#undef IN
#define IN struct model_preset
static const struct field preset_fields[] = { NAME(name), NAME(formula), { 0 } };
#undef IN
#define IN struct model_file
static const struct field file_fields[] = { NAME(name), NAME(text), { 0 } };
#undef IN
#define IN struct cpu_model
static const struct field model_fields[] = {
	NAME(name), NAME(title), NAME(libpfm_name), NUMBER(identity.arch), CHARS(identity.vendor),
	NUMBER(identity.family), NUMBER(identity.model), NUMBER(identity.stepping),
	CHARS(identity.name), NUMBER(variant), NUMBER(general_counters), NUMBER(fixed_counters),
	FLAG(lacks_stall_events), LIST(events, model_event_fields),
	LIST(vendor_names, model_name_fields), LIST(oprofile_names, model_name_fields),
	LIST(presets, preset_fields), LIST(formats, file_fields), LIST(aliases, file_fields), { 0 },
};

static const struct {
	const struct field *fields;
	size_t size;
} bodies[] = {
	[TABLE_MODEL] = { model_fields, sizeof(struct cpu_model) },
	[TABLE_CORE] = { event_table_fields, sizeof(struct event_table) },
	[TABLE_UNCORE] = { event_table_fields, sizeof(struct event_table) },
	[TABLE_METRICS] = { metric_set_fields, sizeof(struct metric_set) },
};
/* clang-format on */

/* All little-endian. */
struct header {
	char magic[sizeof(MAGIC) - 1];
	uint32_t version, directory_size, directory_checksum;
};

/* Events of one name keep their order. */
static int compare_events(const void *left, const void *right)
{
	const struct table_event *const *a = left, *const *b = right;
	int order = strcasecmp((*a)->name, (*b)->name);

	return order ? order : COMPARE(*a, *b);
}

static struct event_table sort_events(struct event_table table, struct arena *arena)
{
	VECTOR(const struct table_event *) order = { 0 };

	for (const struct table_event *event = table.events; event && event->name; event++)
		if (!event->variants || event->variants & table.variant)
			vector_push(&order, event);
	vector_sort(&order, compare_events);

	struct table_event *sorted = arena_alloc(arena, (order.len + 1) * sizeof(*sorted));

	for (size_t i = 0; i < order.len; i++)
		sorted[i] = *order.at[i];
	table.events = sorted;
	table.count = order.len;
	vector_release(&order);
	return table;
}

void cpu_table_encode(struct cpu_table *table, const void *body, struct arena *arena)
{
	SCOPED(arena) scratch = { 0 };
	SCOPED(strbuf) bytes = { 0 };
	struct event_table sorted;

	table->count = 0;
	if (table->kind == TABLE_METRICS) {
		metric_set_for_each(metric, (const struct metric_set *)body)
			table->count += metric_set_has(body, metric);
	} else if (table->kind == TABLE_MODEL) {
		const struct cpu_model *model = body;

		for (const struct model_event *event = model->events; event->name; event++)
			table->count += cpu_model_has(model, event->variants);
	} else {
		sorted = sort_events(*(const struct event_table *)body, &scratch);
		table->count = sorted.count;
		body = &sorted;
	}
	schema_encode(bodies[table->kind].fields, body, &bytes);
	table->bytes = arena_copy(arena, bytes.at, bytes.len);
	table->size = bytes.len;
}

static bool check_events(struct event_table *table, bool is_uncore)
{
	for (const struct table_event *event = table->events; event && event->name; event++) {
		if (is_uncore ? !event->pmu || !event->terms : event->pmu || event->terms)
			return false;
		table->count++;
	}
	return table->events && table->general_counters <= MAX_GENERAL_COUNTERS;
}

/* What the planner takes for granted. It checks the formulas itself. */
static bool check_metrics(const struct metric_set *set)
{
	bool has_clock = !set->clock;

	for (const char *const *name = set->in_every_group; name && *name; name++) {
		if (!metric_set_event(set, *name))
			return false;
		has_clock |= set->clock && str_equal(*name, set->clock);
	}
	return has_clock && (!set->total || metric_set_find(set, set->total)) &&
	       set->general_counters <= MAX_GENERAL_COUNTERS;
}

const void *cpu_table_decode(const struct cpu_table *table, table_checksum *checksum,
			     struct arena *arena)
{
	void *body = arena_alloc(arena, bodies[table->kind].size);

	if ((checksum && checksum(0, table->bytes, table->size) != table->checksum) ||
	    !schema_decode(bodies[table->kind].fields, table->bytes, table->size, arena, body))
		return NULL;
	if (table->kind == TABLE_METRICS)
		return check_metrics(body) ? body : NULL;
	if (table->kind != TABLE_MODEL)
		return check_events(body, table->kind == TABLE_UNCORE) ? body : NULL;
	return body;
}

void table_file_write(const struct cpu_tables *tables, table_checksum *checksum,
		      struct strbuf *file)
{
	SCOPED(cpu_tables) entries = { 0 };
	SCOPED(strbuf) directory = { 0 };
	struct header header = { MAGIC, htole32(TABLE_FILE_VERSION) };
	uint32_t offset = 0;

	vector_for_each(const struct cpu_table, table, tables) {
		vector_push(&entries, *table);
		vector_last(&entries)->offset = offset;
		vector_last(&entries)->checksum = checksum ?
							  checksum(0, table->bytes, table->size) :
							  0;
		offset += table->size;
	}
	vector_push(&entries, (struct cpu_table){ 0 });
	schema_encode(directory_fields, &entries, &directory);
	header.directory_size = htole32(directory.len);
	header.directory_checksum = htole32(checksum ? checksum(0, directory.at, directory.len) :
						       0);
	strbuf_add(file, &header, sizeof(header));
	strbuf_add(file, directory.at, directory.len);
	vector_for_each(const struct cpu_table, table, tables)
		strbuf_add(file, table->bytes, table->size);
}

bool table_file_read(const void *file, size_t size, table_checksum *checksum, struct arena *arena,
		     struct cpu_tables *tables, struct error *err)
{
	struct cpu_tables entries = { 0 };
	struct header header = { 0 };
	size_t first = tables->len;

	if (size < sizeof(header))
		return error_set(err, 0, "it is cut short");
	memcpy(&header, file, sizeof(header));
	if (memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0)
		return error_set(err, 0, "it is no file of CPU tables");
	if (le32toh(header.version) != TABLE_FILE_VERSION)
		return error_set(err, 0, "it has format version %u, and this pmt reads version %d",
				 le32toh(header.version), TABLE_FILE_VERSION);

	const char *directory = (const char *)file + sizeof(header);
	size_t directory_size = le32toh(header.directory_size), left = size - sizeof(header);

	if (directory_size > left)
		return error_set(err, 0, "it is cut short or damaged");
	if ((checksum &&
	     checksum(0, directory, directory_size) != le32toh(header.directory_checksum)) ||
	    !schema_decode(directory_fields, directory, directory_size, arena, &entries))
		return error_set(err, 0, "its directory is damaged");
	left -= directory_size;
	for (struct cpu_table *table = entries.at; table && table->kind; table++) {
		/* A model's fields are not checked, so only the built-in file may have one. */
		if ((uint32_t)table->kind > TABLE_METRICS ||
		    (checksum && table->kind == TABLE_MODEL) ||
		    (uint64_t)table->offset + table->size > left) {
			tables->len = first;
			return error_set(err, 0, "it is cut short or damaged");
		}
		table->bytes = directory + directory_size + table->offset;
		vector_push(tables, *table);
	}
	return true;
}
