#include "profile/chains.h"

#include "unwind/unwinder.h"

void chains_read(struct chains *chains, const struct thread *thread, const struct record *record,
		 struct chain *chain)
{
	const struct perf_event_attr *attr =
		&chains->recording->codec.events.at[record->event].attr;
	struct cursor addresses = record->sample.callchain;

	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		const char *arch = chains->recording->arch_name;

		if (!chains->unwinder)
			chains->unwinder = unwinder_new(chains->tasks, chains->modules,
							arch ? arch_from_name(arch) : ARCH_UNKNOWN);

		struct call_chain unwound = unwinder_unwind(chains->unwinder, thread, attr,
							    &record->sample, false);

		addresses = cursor_over(unwound.ips, unwound.count * sizeof(*unwound.ips), false);
	}
	chain_read(chain, record, addresses, attr);
}

void chains_release(struct chains *chains)
{
	unwinder_free(chains->unwinder);
}
