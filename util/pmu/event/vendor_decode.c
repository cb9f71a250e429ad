/* Finds the names of a raw code in the vendors' tables. */
#include <inttypes.h>

#include "base/str.h"
#include "pmu/event/decode.h"
#include "pmu/event/native_table.h"
#include "pmu/event/vendor.h"
#include "pmu/host/host_tables.h"

/* The fields of an x86 code that a suffix sets: cmask, inv, any and edge. */
#define SUFFIX_BITS 0xffa40000ULL

/* Of several names, a current one is best, then one with a mask, such as perf lists, then a short.
 */
static bool is_better(const struct table_event *entry, const struct table_event *best)
{
	if (!best || (entry->flags ^ best->flags) & ENTRY_DEPRECATED)
		return !best || best->flags & ENTRY_DEPRECATED;
	if (!strchr(entry->name, '.') != !strchr(best->name, '.'))
		return strchr(entry->name, '.');
	return strlen(entry->name) < strlen(best->name);
}

static bool find_code(const struct table_event *entry, const struct pmu *pmu,
		      struct perf_event_attr *attr)
{
	struct error ignored;

	*attr = (struct perf_event_attr){ .config = entry->config, .config1 = entry->config1 };
	return !entry->pmu ||
	       (pmu_matches(pmu, entry->pmu) && vendor_encode_uncore(entry, pmu, attr, &ignored));
}

static const char *spell_suffixes(struct arena *arena, const char *name, uint64_t config)
{
	SCOPED(strbuf) spec = { 0 };

	strbuf_add_text(&spec, name);
	for (const struct native_field *field = native_fields; field->name; field++) {
		uint64_t value = native_field_get(field,
						  (struct native_code){ config & SUFFIX_BITS });

		if (value)
			strbuf_printf(&spec, ":%s=%" PRIu64, field->modifier, value);
	}
	return arena_strdup(arena, spec.at);
}

static void add_other_name(struct decoding *decoding, const char *name)
{
	for (size_t i = 0; i < decoding->other_names.len; i++)
		if (str_equal_nocase(decoding->other_names.at[i], name))
			return;
	if (!str_equal_nocase(decoding->spec, name))
		vector_push(&decoding->other_names, name);
}

bool decoding_use_vendor(struct decoding *decoding, struct host *host, const struct pmu *pmu,
			 uint64_t config, uint64_t config1)
{
	bool is_uncore = pmu && !pmu->is_core;
	bool is_x86_core = !is_uncore && host_cpu(host)->arch == ARCH_X86_64;
	const struct table_event *exact = NULL, *base = NULL;
	SCOPED(host_event_tables) tables = { 0 };
	SCOPED(strings) names = { 0 };
	struct perf_event_attr attr;

	config &= is_x86_core ? ~X86_CONTROL_BITS : UINT64_MAX;
	host_event_tables_find(&tables, host, is_uncore ? TABLE_UNCORE : TABLE_CORE,
			       is_uncore ? NULL : pmu);
	vector_for_each(const struct host_event_table, table, &tables) {
		/* With no PMU to tell a hybrid's kinds of core apart, the first stands for the CPU.
		 */
		if (table->entry->pmu && tables.at->entry->pmu &&
		    !str_equal(table->entry->pmu, tables.at->entry->pmu))
			continue;
		for (const struct table_event *entry = table->events->events; entry->name;
		     entry++) {
			if (!find_code(entry, pmu, &attr) || attr.config1 != config1)
				continue;
			if (attr.config == config)
				vector_push(&names, entry->name);
			if (attr.config == config && is_better(entry, exact))
				exact = entry;
			if (is_x86_core && attr.config == (config & ~SUFFIX_BITS) &&
			    is_better(entry, base))
				base = entry;
		}
	}
	if (!exact && !base)
		return false;
	decoding_use_entry(decoding, exact ? exact : base);
	if (!exact)
		decoding->spec = spell_suffixes(&decoding->arena, base->name, config);
	for (size_t i = 0; i < names.len; i++)
		add_other_name(decoding, names.at[i]);
	return true;
}

void decoding_use_entry(struct decoding *decoding, const struct table_event *entry)
{
	if (decoding->spec && !str_equal_nocase(decoding->spec, entry->name))
		vector_push(&decoding->other_names, decoding->spec);
	decoding->entry = entry;
	decoding->spec = entry->name;
	decoding->description = entry->description;
	decoding->counters = entry->counters;
	decoding->flags = entry->flags;
}
