/* Turns an object of perfmon's JSON into an event: its code, counters, flags and topic. */
#include "cmd/events/perfmon_event.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "base/str.h"
#include "pmu/event/native_table.h"

#define LOAD_LATENCY_MSR 0x3f6
#define FIRST_FOUR (GENERAL(4) - 1)

void event_builder_add(struct event_builder *builder, struct table_event event)
{
	const char **texts[] = { &event.name, &event.topic, &event.description, &event.details,
				 &event.pmu,  &event.terms, &event.unit };
	uint16_t general = event.counters;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = arena_strdup(&builder->arena, *texts[i]);
	if (general && !event.pmu)
		builder->general_counters = MAX(builder->general_counters,
						32 - __builtin_clz(general));
	vector_push(&builder->events, event);
}

void event_builder_finish(struct event_builder *builder, struct import *import,
			  struct cpu_table table)
{
	vector_push(&builder->events, (struct table_event){ 0 });
	builder->events.len--;
	import_add_table(import, table,
			 &(struct event_table){ builder->events.at,
						.general_counters = builder->general_counters });
}

const struct table_event *event_builder_find(const struct event_builder *builder, const char *name)
{
	vector_for_each(const struct table_event, event, &builder->events)
		if (str_equal_nocase(event->name, name))
			return event;
	return NULL;
}

void event_builder_release(struct event_builder *builder)
{
	vector_release(&builder->events);
	arena_release(&builder->arena);
}

const char *topic_of_name(const char *name)
{
	/* The first that matches decides. */
	static const struct {
		enum topic topic;
		const char *glob;
	} rules[] = {
		{ TOPIC_TLB, "*@(TLB|PAGE_WALK|EPT.)*" },
		{ TOPIC_TRANSACTION, "@(HLE_|RTM_|TX_)*" },
		{ TOPIC_BRANCH, "@(BR_|BACLEAR|BPU_|*.BR_)*" },
		{ TOPIC_FLOATING_POINT,
		  "@(FP_|*_FP_|VFP_|ASE_|SVE_|SIMD|X87|AMX_|ARITH.F|INT_VEC)*" },
		{ TOPIC_STALL, "@(CYCLE_ACTIVITY|EXE_ACTIVITY|MEMORY_ACTIVITY|TOPDOWN|*STALL)*" },
		{ TOPIC_FRONTEND, "@(IDQ|DSB|ICACHE|FRONTEND_|DECODE|ILD_|LSD|INST_DECODED|MS_)*" },
		{ TOPIC_MEMORY,
		  "*@(L3_MISS|LLC_MISS|DRAM|PMM|MEM_TRANS|MISALIGN|REMOTE|MEMORY_ORD)*" },
		{ TOPIC_CACHE,
		  "@(L[1-3]|LL_|MEM_|OCR|OFFCORE|LONGEST_LAT|SW_PRE|SQ_|CORE_SNOOP)*" },
		{ TOPIC_INTERCONNECT, "@(BUS_|SNOOP)*" },
		{ TOPIC_SYSTEM, "@(EXC_|HW_INTERRUPTS|CPL_|CORE_POWER)*" },
		{ TOPIC_PIPELINE,
		  "@(INST|UOP|OP_|CPU_C|LD_|LOAD_|MACHINE_C|INT_|RS|ARITH|ASSISTS|*_SPEC)*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (fnmatch(rules[i].glob, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			return topic_name(rules[i].topic);
	return topic_name(TOPIC_OTHER);
}

/* From "0,1,2,3". A fixed counter's number is not to be trusted: some files count from 1. */
static uint32_t read_counters(struct document *document, const json_t *object)
{
	const char *text = document_text(document, object, "Counter");
	SCOPED(strings) numbers = { 0 };
	uint32_t counters = 0;
	uint64_t number;

	if (!text || strncasecmp(text, "fixed", strlen("fixed")) == 0)
		return 0;
	str_split(text, ",", &document->arena, &numbers);
	for (size_t i = 0; i < numbers.len; i++) {
		if (!parse_u64(numbers.at[i], &number))
			document_fail(document, "\"Counter\" is '%s', which lists no counters",
				      text);
		else if (number < MAX_GENERAL_COUNTERS)
			counters |= GENERAL(number);
	}
	return counters;
}

static struct table_event read_common(struct document *document, const json_t *object)
{
	struct table_event event = { document_name(document, object, "EventName") };
	const char *scale = document_text(document, object, "ScaleUnit");
	char *unit;

	event.description = document_text(document, object, "BriefDescription");
	event.details = document_text(document, object, "PublicDescription");
	if (!event.description)
		event.description = first_sentence(&document->arena, event.details);
	if (event.details && str_equal(event.details, event.description))
		event.details = NULL;
	event.counters = read_counters(document, object);
	event.flags |= document_number(document, object, "Deprecated", 1) ? ENTRY_DEPRECATED : 0;
	event.flags |= document_number(document, object, "Experimental", 1) ? ENTRY_EXPERIMENTAL :
									      0;
	if (scale && (event.scale = strtod(scale, &unit)) > 0)
		event.unit = unit;
	return event;
}

/*
 * Event 0 with unit mask N is fixed counter N - 1. The kernel takes the first two by the codes that
 * general counters count too, but for the precise one of instructions.
 */
static void place_on_fixed_counter(struct table_event *event)
{
	static const struct {
		const char *glob;
		uint64_t config;
		uint32_t counters;
	} known[] = {
		{ "INST_RETIRED.ANY", 0xc0, FIXED(0) | FIRST_FOUR },
		{ "CPU_CLK_UNHALTED.@(THREAD|CORE)", 0x3c, FIXED(1) | FIRST_FOUR },
		{ "CPU_CLK_UNHALTED.THREAD_ANY", 0x20003c, FIXED(1) | FIRST_FOUR },
		{ "CPU_CLK_UNHALTED.REF", 0x300, FIXED(2) },
	};
	uint64_t number = event->config >> UMASK_SHIFT;

	if (number && number <= MAX_GENERAL_COUNTERS && !(event->config & UINT8_MAX))
		event->counters = FIXED(number - 1);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (fnmatch(known[i].glob, event->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0) {
			event->config = known[i].config;
			event->counters = known[i].counters;
		}
	}
}

static uint16_t read_precision(struct document *document, const json_t *object)
{
	uint64_t pebs = document_number(document, object, "PEBS", UINT8_MAX);
	uint64_t msr = document_number(document, object, "MSRIndex", UINT32_MAX);

	if (pebs == 2 || msr == LOAD_LATENCY_MSR)
		return ENTRY_PRECISE | ENTRY_PRECISE_ONLY;
	return pebs || document_number(document, object, "Precise", 1) ? ENTRY_PRECISE : 0;
}

struct table_event perfmon_core_event(struct document *document, const json_t *object,
				      enum arch arch)
{
	static const struct {
		const char *key;
		unsigned shift;
		uint64_t max;
	} fields[] = {
		{ "EdgeDetect", 18, 1 }, { "AnyThread", 21, 1 },      { "Invert", 23, 1 },
		{ "Equal", 36, 1 },	 { "CounterMask", 24, 0xff }, { "UMaskExt", 40, 0xff },
	};
	struct table_event event = read_common(document, object);
	uint64_t code = document_number(document, object, "EventCode",
					arch == ARCH_X86_64 ? 0xfff : UINT64_MAX);
	/* Linux's own files join the two halves of a wide unit mask. */
	uint64_t mask = document_number(document, object, "UMask", UINT16_MAX);

	event.topic = topic_of_name(event.name);
	event.config = code;
	event.unit = NULL;
	if (arch != ARCH_X86_64)
		return event;
	event.config = (code & 0xff) | (code >> 8) << 32 | (mask & 0xff) << 8 | (mask >> 8) << 40;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		event.config |= document_number(document, object, fields[i].key, fields[i].max)
				<< fields[i].shift;
	if (document_number(document, object, "MSRIndex", UINT32_MAX))
		event.config1 = document_number(document, object, "MSRValue", UINT64_MAX);
	event.flags |= read_precision(document, object);
	/* Linux's files have no such key. These filters have one register each. */
	if (document_number(document, object, "TakenAlone", 1) ||
	    (document_number(document, object, "MSRIndex", UINT32_MAX) | 1) == 0x3f7)
		event.flags |= ENTRY_TAKEN_ALONE;
	if (!event.counters && !code)
		place_on_fixed_counter(&event);
	return event;
}

static const char *pmu_of_unit(const char *unit, struct arena *arena)
{
	static const char *const renamed[][2] = {
		{ "CBO", "uncore_cbox" },   { "SBO", "uncore_sbox" },
		{ "QPI LL", "uncore_qpi" }, { "UPI LL", "uncore_upi" },
		{ "iMPH-U", "uncore_arb" }, { "NCU", "uncore_clock" },
		{ "L3PMC", "amd_l3" },	    { "DFPMC", "amd_df" },
		{ "UMCPMC", "amd_umc" },    { "iMC_DCLK", "uncore_imc" },
	};
	const char *comma = strchr(unit, ',');

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (str_equal_nocase(unit, renamed[i][0]))
			return renamed[i][1];
	/* HiSilicon's "hisi_sccl,ddrc" stands for hisi_sccl1_ddrc0 and its like. */
	if (comma)
		return arena_printf(arena, "%.*s*_%s*", (int)(comma - unit), unit, comma + 1);
	return arena_printf(arena, "uncore_%s", plain_name(arena, unit));
}

static const char *topic_of_pmu(const char *pmu)
{
	static const struct {
		enum topic topic;
		const char *glob;
	} rules[] = {
		{ TOPIC_CACHE, "*_@(cha|cbox|l3|hac_cbo)*" },
		{ TOPIC_MEMORY, "*_@(imc|umc|edc|mchbm|ha|m2m|m2hbm|b2cmi|cxl|ddrc)*" },
		{ TOPIC_SYSTEM, "*_@(pcu|ubox|clock)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (fnmatch(rules[i].glob, pmu, FNM_EXTMATCH) == 0)
			return topic_name(rules[i].topic);
	return topic_name(TOPIC_INTERCONNECT);
}

/* The kernel offers free-running counters on PMUs of their own, under codes of its own. */
static void encode_free_running(struct table_event *event, struct arena *arena)
{
	static const struct {
		const char *glob, *pmu;
		unsigned mask;
	} kinds[] = {
		{ "UNC_IIO_CLOCKTICKS_*", "iio", 0x10 },
		{ "UNC_IIO_BANDWIDTH_IN.PART[0-7]_*", "iio", 0x20 },
		{ "UNC_IIO_BANDWIDTH_OUT.PART[0-7]_*", "iio", 0x30 },
		{ "UNC_MC[01]_TOTAL_REQCOUNT_*", "imc", 0x10 },
		{ "UNC_MC[01]_RDCAS_COUNT_*", "imc", 0x20 },
		{ "UNC_MC[01]_WRCAS_COUNT_*", "imc", 0x30 },
	};
	const char *digit = event->name + strcspn(event->name, "01234567");

	event->pmu = NULL;
	event->counters = 0;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		bool is_memory = str_equal(kinds[i].pmu, "imc");

		if (fnmatch(kinds[i].glob, event->name, 0) != 0)
			continue;
		event->pmu = is_memory ? arena_printf(arena, "uncore_imc_free_running_%c", *digit) :
					 "uncore_iio_free_running";
		event->terms =
			arena_printf(arena, "event=0xff,umask=0x%x",
				     kinds[i].mask + (*digit && !is_memory ? *digit - '0' : 0));
	}
}

static void add_term(struct strbuf *terms, const char *field, uint64_t value)
{
	if (value || !terms->len)
		strbuf_printf(terms, "%s%s=0x%" PRIx64, terms->len ? "," : "", field, value);
}

static const char *read_terms(struct document *document, const json_t *object)
{
	static const char *const fields[][2] = {
		{ "PortMask", "ch_mask" },
		{ "FCMask", "fc_mask" },
		{ "CounterMask", "cmask" },
		{ "EdgeDetect", "edge" },
		{ "Invert", "inv" },
		{ "RdWrMask", "rdwrmask" },
		{ "EnAllCores", "enallcores" },
		{ "SliceId", "sliceid" },
		{ "ThreadMask", "threadmask" },
		{ "EnAllSlices", "enallslices" },
	};
	const char *filter = document_text(document, object, "Filter");
	uint64_t mask = document_number(document, object, "UMask", UINT64_MAX);
	SCOPED(strbuf) terms = { 0 };

	if (json_object_get(object, "ConfigCode"))
		add_term(&terms, "config",
			 document_number(document, object, "ConfigCode", UINT64_MAX));
	else
		add_term(&terms, "event",
			 document_number(document, object, "EventCode", UINT32_MAX) |
				 document_number(document, object, "ExtSel", 1) << 8);
	/* Where there are masks of ports, the extension only repeats them. */
	if (!document_number(document, object, "PortMask", UINT32_MAX) &&
	    !document_number(document, object, "FCMask", UINT32_MAX))
		mask |= document_number(document, object, "UMaskExt", UINT32_MAX) << 8;
	add_term(&terms, "umask", mask);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		add_term(&terms, fields[i][1],
			 document_number(document, object, fields[i][0], UINT32_MAX));
	if (filter && str_equal(filter, "Filter1"))
		add_term(&terms, "config1",
			 document_number(document, object, "FILTER_VALUE", UINT32_MAX) << 32);
	else if (filter && islower((unsigned char)*filter) && strchr(filter, '='))
		strbuf_add_item(&terms, ",", filter);
	return arena_strdup(&document->arena, terms.at);
}

struct table_event perfmon_uncore_event(struct document *document, const json_t *object)
{
	struct table_event event = read_common(document, object);
	const char *unit = document_text(document, object, "Unit");
	const char *type = document_text(document, object, "CounterType");
	const char *counter = document_text(document, object, "Counter");

	if (!unit) {
		document_fail(document, "it has no \"Unit\"");
		return event;
	}
	event.pmu = pmu_of_unit(unit, &document->arena);
	event.topic = topic_of_pmu(event.pmu);
	event.terms = read_terms(document, object);
	if (strstr(unit, "free_running")) {
		event.counters = 0;
	} else if ((type && str_equal(type, "FREERUN")) || str_ends_with(event.name, "_FREERUN")) {
		encode_free_running(&event, &document->arena);
	} else if (counter && str_equal_nocase(counter, "fixed")) {
		event.terms = "event=0xff";
		event.counters = FIXED(0);
	}
	return event;
}
