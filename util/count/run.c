#include "count/run.h"

static bool wait_for_end(struct target *target, struct meter *meter, struct error *err)
{
	SCOPED(pollfds) fds = { 0 };

	for (;;) {
		fds.len = 0;
		meter_watch(meter, &fds);

		enum target_wake wake = target_wait(target, fds.at, fds.len, NO_DEADLINE, err);

		if (wake != TARGET_READABLE)
			return wake == TARGET_ENDED;
		if (!meter_drain(meter, fds.at, err))
			return false;
	}
}

bool run_count(const struct run_request *request, struct machine *machine,
	       struct run_result *result, struct error *err)
{
	run_result_release(result);

	OWNED(target) *target = target_new(&request->target, machine, err);
	OWNED(meter) *meter = target ? meter_new(&request->meter, target, machine, err) : NULL;

	if (!meter || !meter_start(meter, err))
		return false;
	target_describe(target, &result->subject);
	if (!target_start(target, err)) {
		result->launch_status = target_outcome(target)->exit_status;
		result->stop_signal = target_stop_signal(target);
		return false;
	}
	if (!wait_for_end(target, meter, err) || !meter_read(meter, &result->counts, err))
		return false;
	result->stop_signal = target_stop_signal(target);
	return true;
}

void run_result_release(struct run_result *result)
{
	counts_release(&result->counts);
	strbuf_release(&result->subject);
	*result = (struct run_result){ 0 };
}
