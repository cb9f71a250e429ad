/* Reads a sample's call chain, and unwinds it if it comes as stack bytes. */
#include "profile/callchain_reader.h"

#include "code/unwind/unwinder.h"

static enum arch arch_of(const struct recording *recording)
{
	return recording->arch_name ? arch_from_name(recording->arch_name) : ARCH_UNKNOWN;
}

/* On POWER, the kernel's chains have a slot for the link register. pmt's own do not. */
static bool is_foreign_power(const struct recording *recording)
{
	return !recording_is_by_pmt(recording) && arch_of(recording) == ARCH_POWERPC;
}

/* Whether the chain starts in user mode at another instruction than the sampled one. */
static bool is_of_later_instruction(const struct sample *sample)
{
	struct cursor chain = sample->callchain;

	return cursor_u64(&chain) == PERF_CONTEXT_USER && cursor_u64(&chain) != sample->ip;
}

void callchain_reader_read(struct callchain_reader *chains, const struct thread *thread,
			   const struct record *record, struct callchain_cursor *chain)
{
	const struct perf_event_attr *attr =
		&chains->recording->evlist.events.at[record->event].attr;
	struct cursor addresses = record->sample.callchain;

	if (attr->sample_type & PERF_SAMPLE_STACK_USER ||
	    (attr->precise_ip && is_of_later_instruction(&record->sample))) {
		if (!chains->unwinder)
			chains->unwinder = unwinder_new(chains->tasks, chains->dsos,
							arch_of(chains->recording));

		struct call_chain unwound = unwinder_unwind(chains->unwinder, thread, attr,
							    &record->sample, false);

		addresses = cursor_over(unwound.ips, unwound.count * sizeof(*unwound.ips), false);
	}
	if (chains->arch_name != chains->recording->arch_name) {
		chains->arch_name = chains->recording->arch_name;
		chains->is_foreign_power = is_foreign_power(chains->recording);
	}
	chain->has_link_slot = chains->is_foreign_power &&
			       !(attr->sample_type & PERF_SAMPLE_STACK_USER);
	callchain_cursor_read(chain, record, addresses, attr);
}

void callchain_reader_release(struct callchain_reader *chains)
{
	unwinder_free(chains->unwinder);
}
