/*
 * A list of events in any dialect, through to attrs and back to names. The low half of the first
 * byte picks the machine, and the high half says whether the events are sampled or simulated.
 * libFuzzer: -runs=6000 -max_len=256
 */
#include "cmd/list/explanation.h"
#include "machines.h"
#include "pmu/event/native_table.h"
#include "pmu/event/parse_events.h"

/* Explaining takes longer than parsing, and a list's later names are like its first. */
#define MOST_EXPLAINED 3

static void check_parses_to(struct host *host, const char *spec,
			    const struct perf_event_attr *wanted, uint64_t ignored_bits)
{
	SCOPED(event_list) list = { 0 };
	struct error err;
	bool parses = event_list_parse(&list, host, spec, &err);
	const struct perf_event_attr *attr = parses ? &list.events.at[0].attr : NULL;

	if (attr && !((attr->config ^ wanted->config) & ~ignored_bits) &&
	    attr->config1 == wanted->config1)
		return;
	fprintf(stderr, "'%s' does not give the code that it was offered for\n", spec);
	abort();
}

static void check_explanation(struct host *host, const struct event_name *name,
			      const struct event *event)
{
	SCOPED(explanation) explanation = { 0 };
	const struct decoding *decoding = &explanation.decoding;
	/* The kernel sets these, so a name leaves them out. */
	uint64_t ignored = host_cpu(host)->arch == ARCH_X86_64 ? X86_CONTROL_BITS : 0;

	explanation_init(&explanation, name, event, host);
	REQUIRE(*explanation.name);
	if (explanation.perf_spec)
		check_parses_to(host, explanation.perf_spec, &event->attr, 0);
	if (decoding->spec)
		check_parses_to(host, decoding->spec, &event->attr, ignored);
	for (size_t i = 0; i < decoding->other_names.len; i++)
		check_parses_to(host, decoding->other_names.at[i], &event->attr, ignored);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!size)
		return 0;

	struct host *host = host_picked_by(bytes[0] & 0xf);
	OWNED_MEMORY char *text = xstrndup((const char *)bytes + 1, size - 1);
	SCOPED(event_list) list = { .sampling = bytes[0] & 0x10, .simulated = bytes[0] & 0x40 };
	struct error err = { 0 };

	if (!event_list_parse(&list, host, text, &err)) {
		check_refusal(&err);
		return 0;
	}
	REQUIRE(list.names.len);
	check_event_list(&list);
	for (size_t i = 0; i < MIN(list.names.len, MOST_EXPLAINED); i++)
		check_explanation(host, &list.names.at[i], &list.events.at[list.names.at[i].first]);
	return 0;
}
