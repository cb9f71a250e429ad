/* Tests the reason and hint that are given for each way in which perf_event_open fails. */
#include "pmu/counter/open_error.h"

#include "unit.h"

#define AT_LEVEL(level, ...) .permissions = { level, { .kernel_has_perfmon = true, __VA_ARGS__ } }
#define USER_ONLY .attr.exclude_kernel = 1

static const struct {
	struct open_failure failure;
	enum counter_state state;
	const char *reason, *hint;
} cases[] = {
	{ { ENOENT, .lacks_pmu = true, .hypervisor = "KVM" },
	  COUNTER_UNSUPPORTED,
	  "this virtual machine exposes no PMU",
	  "-cpu host" },
	{ { ENOENT, .lacks_pmu = true },
	  COUNTER_UNSUPPORTED,
	  "no PMU on this machine",
	  "cpu-clock" },
	{ { EACCES, .lacks_pmu = true, AT_LEVEL(2) }, COUNTER_UNSUPPORTED, "no PMU", "cpu-clock" },
	{ { EACCES, USER_ONLY, .lacks_pmu = true, AT_LEVEL(3) },
	  COUNTER_DENIED,
	  "is 3",
	  "paranoid=2" },
	{ { EACCES, USER_ONLY, AT_LEVEL(4, .perfmon = true) },
	  COUNTER_DENIED,
	  "CAP_SYS_ADMIN",
	  "=2" },
	{ { EACCES, AT_LEVEL(2) }, COUNTER_DENIED, "is 2 and pmt lacks CAP_PERFMON", "paranoid=1" },
	{ { EACCES, .permissions.paranoid = 2 }, COUNTER_DENIED, "CAP_SYS_ADMIN", "paranoid=1" },
	{ { EACCES, AT_LEVEL(2, .in_container = true) },
	  COUNTER_DENIED,
	  "is 2",
	  "--cap-add PERFMON" },
	{ { EINVAL, USER_ONLY, .needs_all_levels = true, AT_LEVEL(2) },
	  COUNTER_DENIED,
	  "is 2",
	  "=1" },
	{ { EACCES, AT_LEVEL(1) }, COUNTER_DENIED, "security policy", "SELinux" },
	{ { EACCES, AT_LEVEL(2, .perfmon = true) }, COUNTER_DENIED, "security policy", "SELinux" },
	{ { EACCES, AT_LEVEL(PARANOID_UNKNOWN) }, COUNTER_DENIED, "security policy", "SELinux" },
	{ { EPERM, .is_intercepted = true, AT_LEVEL(3, .has_seccomp_filter = true) },
	  COUNTER_DENIED,
	  "seccomp",
	  "PERFMON" },
	{ { EACCES, AT_LEVEL(2, .has_seccomp_filter = true) }, COUNTER_DENIED, "is 2", "=1" },
	{ { ENOSYS, .lacks_pmu = true }, COUNTER_UNSUPPORTED, "no perf_event_open", "CONFIG_PERF" },
	{ { EMFILE, .fd_limit = 64, .fds_needed = 200 },
	  COUNTER_FAILED,
	  "limit is 64",
	  "ulimit -n 200" },
	{ { EINVAL, .attr = { .freq = 1, .sample_freq = 9000 }, .max_sample_rate = 8000,
	    .opens_for_counting = true },
	  COUNTER_FAILED,
	  "9000 Hz",
	  "-F 8000" },
	{ { EINVAL, .opens_alone = true }, COUNTER_UNSUPPORTED, "group", "split" },
	{ { EOPNOTSUPP, .opens_for_counting = true },
	  COUNTER_UNSUPPORTED,
	  "not sample",
	  "cpu-clock" },
	{ { ENOENT }, COUNTER_UNSUPPORTED, "this kernel has no such event", "pmt list" },
	{ { EIO }, COUNTER_FAILED, "Input/output error" },
};

TEST(each_failure_has_its_reason_and_hint)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(open_error) found = diagnose_open_failure(&cases[i].failure);
		const char *hint = found.hint ? found.hint : "";

		if (found.state != cases[i].state || !strstr(found.reason, cases[i].reason) ||
		    (cases[i].hint && !strstr(hint, cases[i].hint)))
			fail_msg("case %zu: state %d: %s; %s", i, found.state, found.reason, hint);
	}
}

TEST(long_lists_of_names_are_cut)
{
	static const struct event events[] = { { "a" }, { "b" }, { "c" }, { "d" },
					       { "e" }, { "f" }, { "g" }, { "a" } };
	char reason[] = "why";
	struct counter counters[ARRAY_SIZE(events)];
	SCOPED(notes) notes = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		counters[i] = (struct counter){ &events[i], .state = COUNTER_DENIED,
						.reason = reason };
	counters_add_notes(counters, ARRAY_SIZE(counters), &notes);
	assert_int_equal(notes.len, 1);
	assert_string_equal(notes.at[0].text, "a, b, c, d, e and 2 more are not permitted: why");
}

RUN_TESTS(cmocka_unit_test(each_failure_has_its_reason_and_hint),
	  cmocka_unit_test(long_lists_of_names_are_cut))
