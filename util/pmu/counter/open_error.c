#include "pmu/counter/open_error.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/str.h"
#include "pmu/host/sysctl.h"

/* The highest perf_event_paranoid at which anyone may count each. Debian's 3 allows nothing. */
#define PARANOID_FOR_FIELDS (-1)
#define PARANOID_FOR_SYSTEM 0
#define PARANOID_FOR_KERNEL 1
#define PARANOID_FOR_USER 2

#define FOR_KERNEL "to include the kernel, "
#define FOR_ALL_LEVELS "this PMU cannot count user mode alone; " FOR_KERNEL

struct permissions permissions_read(void)
{
	struct permissions permissions = { PARANOID_UNKNOWN, privileges_read() };

	sysctl_read(SYSCTL_PARANOID, &permissions.paranoid);
	return permissions;
}

static PRINTF_LIKE(3, 4) bool blame(struct open_error *found, enum counter_state state,
				    const char *format, ...)
{
	va_list values;

	va_start(values, format);
	*found = (struct open_error){ state, xvasprintf(format, values), NULL, ID_UNAVAILABLE };
	va_end(values);
	return true;
}

static PRINTF_LIKE(2, 3) bool advise(struct open_error *found, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	found->remedy = xvasprintf(format, values);
	va_end(values);
	return true;
}

static bool is_denial(int cause)
{
	return cause == EACCES || cause == EPERM;
}

static bool is_absence(int cause)
{
	return cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == ENXIO ||
	       cause == EINVAL;
}

/* Whether perf_event_paranoid is above `level`, and no capability overrides it. */
static bool paranoid_forbids(const struct permissions *permissions, int level)
{
	const struct privileges *has = &permissions->privileges;

	if (permissions->paranoid <= level || has->sys_admin)
		return false;
	return !has->perfmon || permissions->paranoid > PARANOID_FOR_USER;
}

static bool blame_paranoid(const struct permissions *permissions, int level, const char *purpose,
			   struct open_error *found)
{
	const struct privileges *has = &permissions->privileges;
	const char *setting = sysctl_name(SYSCTL_PARANOID);
	bool perfmon_is_enough = has->kernel_has_perfmon &&
				 permissions->paranoid <= PARANOID_FOR_USER;
	const char *capability = perfmon_is_enough ? "PERFMON" : "SYS_ADMIN";

	if (has->in_user_namespace) {
		blame(found, COUNTER_DENIED,
		      "%s is %" PRId64 ", and capabilities in a user namespace do not lift it",
		      setting, permissions->paranoid);
		return advise(found, "%son the host, run 'sudo sysctl %s=%d'", purpose, setting,
			      level);
	}
	blame(found, COUNTER_DENIED, "%s is %" PRId64 " and pmt lacks CAP_%s", setting,
	      permissions->paranoid, capability);
	if (has->in_container)
		return advise(found,
			      "%srun 'sudo sysctl %s=%d' on the host, or be root in a "
			      "container with --cap-add %s",
			      purpose, setting, level, capability);
	return advise(found, "%srun 'sudo sysctl %s=%d', or run pmt as root", purpose, setting,
		      level);
}

static bool blame_policy(const struct permissions *permissions, struct open_error *found)
{
	if (permissions->paranoid == PARANOID_UNKNOWN)
		blame(found, COUNTER_DENIED,
		      "a security policy forbids it, or else %s, which cannot be read",
		      sysctl_name(SYSCTL_PARANOID));
	else
		blame(found, COUNTER_DENIED, "a security policy forbids it");
	return advise(found, "look for SELinux, AppArmor or lockdown denials in 'sudo dmesg'");
}

static bool check_seccomp(const struct open_failure *refusal, struct open_error *found)
{
	const struct privileges *has = &refusal->permissions.privileges;

	if (!refusal->is_intercepted || !has->has_seccomp_filter)
		return false;
	blame(found, COUNTER_DENIED, "a seccomp filter blocks perf_event_open");
	if (has->in_container)
		return advise(found,
			      "start the container with --cap-add PERFMON, or with a seccomp "
			      "profile that allows the call");
	return advise(found, "allow the call in the sandbox (Docker: --cap-add PERFMON; systemd: "
			     "SystemCallFilter=perf_event_open)");
}

static bool check_system_call(const struct open_failure *refusal, struct open_error *found)
{
	if (refusal->cause != ENOSYS)
		return false;
	blame(found, COUNTER_UNSUPPORTED, "this kernel has no perf_event_open");
	return advise(found, "it takes Linux with CONFIG_PERF_EVENTS; gVisor, WSL 1 and qemu-user "
			     "lack the call");
}

/* Debian's level comes before the PMU, because nothing else would work either. */
static bool check_lockout(const struct open_failure *refusal, struct open_error *found)
{
	if (!is_denial(refusal->cause) || !refusal->attr.exclude_kernel ||
	    !paranoid_forbids(&refusal->permissions, PARANOID_FOR_USER))
		return false;
	if (refusal->is_system_wide)
		return diagnose_system_wide(&refusal->permissions, found);
	return blame_paranoid(&refusal->permissions, PARANOID_FOR_USER, "", found);
}

static const char *how_to_get_a_pmu(const char *hypervisor)
{
	static const struct {
		const char *hypervisor, *advice;
	} ways[] = {
		{ "KVM", "a VM with a virtual PMU (QEMU: -cpu host)" },
		{ "VMware", "a VM with virtual CPU performance counters turned on" },
		{ "Hyper-V", "a VM with a virtual PMU (Set-VMProcessor -Perfmon pmu)" },
		{ "Xen", "a host booted with vpmu=on" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		if (strstr(hypervisor, ways[i].hypervisor))
			return ways[i].advice;
	return "a VM with a virtual PMU";
}

/* The kernel checks permission first, but no privilege would bring a PMU. */
static bool check_pmu(const struct open_failure *refusal, struct open_error *found)
{
	static const char instead[] = "software events such as cpu-clock and page-faults work here";

	if (!refusal->lacks_pmu || !(is_absence(refusal->cause) || is_denial(refusal->cause)))
		return false;
	blame(found, COUNTER_UNSUPPORTED, "%s",
	      refusal->hypervisor ? "this virtual machine exposes no PMU" :
				    "the kernel found no PMU on this machine");
	found->id = ID_NO_PMU;
	if (!refusal->hypervisor)
		return advise(found, "%s; 'sudo dmesg | grep -i -e pmu -e perf' may say why",
			      instead);
	return advise(found, "%s; hardware events need %s", instead,
		      how_to_get_a_pmu(refusal->hypervisor));
}

bool diagnose_system_wide(const struct permissions *permissions, struct open_error *found)
{
	return paranoid_forbids(permissions, PARANOID_FOR_SYSTEM) &&
	       blame_paranoid(permissions, PARANOID_FOR_SYSTEM, "to measure the whole system, ",
			      found);
}

/* Only the tracepoints of a task's own system calls and uprobes show their fields to anyone. */
static bool check_fields(const struct open_failure *refusal, struct open_error *found)
{
	bool is_denied = refusal->cause == EPERM ||
			 (refusal->cause == EACCES && refusal->is_system_wide);

	return is_denied && refusal->attr.type == PERF_TYPE_TRACEPOINT &&
	       refusal->attr.sample_type & PERF_SAMPLE_RAW &&
	       paranoid_forbids(&refusal->permissions, PARANOID_FOR_FIELDS) &&
	       blame_paranoid(&refusal->permissions, PARANOID_FOR_FIELDS,
			      "to record a tracepoint, ", found);
}

static bool check_permission(const struct open_failure *refusal, struct open_error *found)
{
	bool needs_kernel = !refusal->attr.exclude_kernel || refusal->needs_all_levels;

	if (!is_denial(refusal->cause) && !refusal->needs_all_levels)
		return false;
	if (refusal->is_system_wide && diagnose_system_wide(&refusal->permissions, found))
		return true;
	if (refusal->counts_both_threads &&
	    paranoid_forbids(&refusal->permissions, PARANOID_FOR_SYSTEM))
		return blame_paranoid(&refusal->permissions, PARANOID_FOR_SYSTEM,
				      "the any-thread bit counts the core's other thread too; "
				      "to allow that, ",
				      found);
	if (needs_kernel && paranoid_forbids(&refusal->permissions, PARANOID_FOR_KERNEL))
		return blame_paranoid(&refusal->permissions, PARANOID_FOR_KERNEL,
				      refusal->needs_all_levels ? FOR_ALL_LEVELS : FOR_KERNEL,
				      found);
	return blame_policy(&refusal->permissions, found);
}

static bool check_cpu(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->cpu_is_offline)
		return false;
	blame(found, COUNTER_FAILED, "CPU %d is offline", refusal->cpu);
	return advise(found, "try again, or choose among the CPUs that are online with -C");
}

static bool check_descriptors(const struct open_failure *refusal, struct open_error *found)
{
	if (refusal->cause != EMFILE)
		return false;
	blame(found, COUNTER_FAILED,
	      "this takes up to %" PRIu64 " descriptors, and the limit is %" PRIu64,
	      refusal->descriptors_needed, refusal->descriptor_limit);
	return advise(found,
		      "ask for fewer events, or raise the hard limit: 'ulimit -n %" PRIu64
		      "' as root",
		      refusal->descriptors_needed);
}

static bool check_busy(const struct open_failure *refusal, struct open_error *found)
{
	if (refusal->cause != EBUSY)
		return false;
	blame(found, COUNTER_UNSUPPORTED,
	      "the PMU is busy: something else has taken it for itself");
	return advise(found, "stop the other profiler or tracer, and try again");
}

static bool check_frequency(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->attr.freq || refusal->max_sample_rate <= 0 ||
	    refusal->attr.sample_freq <= (uint64_t)refusal->max_sample_rate)
		return false;
	blame(found, COUNTER_FAILED, "%" PRIu64 " Hz is above %s, which is %" PRId64,
	      (uint64_t)refusal->attr.sample_freq, sysctl_name(SYSCTL_MAX_SAMPLE_RATE),
	      refusal->max_sample_rate);
	return advise(found, "use -F %" PRId64 " or less", refusal->max_sample_rate);
}

static bool check_group(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->opens_alone)
		return false;
	blame(found, COUNTER_UNSUPPORTED, "the group is too large, or mixes PMUs");
	return advise(found, "split the group");
}

static bool check_slots(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->needs_slots)
		return false;
	if (!refusal->attr.sample_period)
		return blame(found, COUNTER_UNSUPPORTED, "it needs 'slots' to lead its group");
	blame(found, COUNTER_UNSUPPORTED, "it is a share of the slots, which cannot be sampled");
	return advise(found, "'pmt stat --topdown' counts it, and names an event to sample");
}

static bool check_levels(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->cannot_exclude)
		return false;
	if (!refusal->attr.exclude_user && !refusal->attr.exclude_kernel &&
	    !refusal->attr.exclude_hv) {
		blame(found, COUNTER_UNSUPPORTED,
		      "its PMU cannot leave out guests, host or idle time");
		return advise(found, "leave out :G, :H and :I");
	}
	if (refusal->opens_imprecisely) {
		blame(found, COUNTER_UNSUPPORTED,
		      "precise samples on this CPU cannot tell user mode from the kernel");
		return advise(found, "leave out either :p, or :u, :k and :h");
	}
	blame(found, COUNTER_UNSUPPORTED, "its PMU cannot tell user mode from the kernel");
	return advise(found, "leave out :u, :k and :h");
}

static bool check_precision(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->opens_imprecisely)
		return false;
	if (!refusal->attr.sample_period) {
		blame(found, COUNTER_UNSUPPORTED,
		      "this PMU takes a precise level only for samples");
		return advise(found, "leave out :p");
	}
	blame(found, COUNTER_UNSUPPORTED, "this PMU cannot sample it at precise level %u",
	      (unsigned)refusal->attr.precise_ip);
	return advise(found, ":P takes the highest level that there is");
}

static bool check_breakpoint(const struct open_failure *refusal, struct open_error *found)
{
	if (refusal->attr.type != PERF_TYPE_BREAKPOINT)
		return false;
	if (refusal->cause == ENOSPC) {
		blame(found, COUNTER_UNSUPPORTED, "the CPU has no debug register left");
		return advise(found, "watch fewer addresses at a time; x86 has four registers");
	}
	if (refusal->cause != EINVAL && refusal->cause != EOPNOTSUPP)
		return false;
	blame(found, COUNTER_UNSUPPORTED, "the CPU cannot watch that address in that way");
	return advise(found, "align the address to its length; on x86, watch reads with :rw");
}

static bool check_period(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->shortest_period)
		return false;
	blame(found, COUNTER_FAILED, "this PMU refuses a period as short as %" PRIu64,
	      (uint64_t)refusal->attr.sample_period);
	return advise(found, "use -c %" PRIu64 " or more", refusal->shortest_period);
}

static bool check_sampling(const struct open_failure *refusal, struct open_error *found)
{
	if (!refusal->opens_for_counting)
		return false;
	if (refusal->cause == EINVAL) {
		blame(found, COUNTER_UNSUPPORTED,
		      "the kernel does not accept this way of sampling");
		return advise(found, "try another period, or count with 'pmt stat'");
	}
	blame(found, COUNTER_UNSUPPORTED, "this PMU can count but not sample");
	return advise(found, "count with 'pmt stat', or sample cpu-clock");
}

static bool check_event(const struct open_failure *refusal, struct open_error *found)
{
	if (refusal->cause == E2BIG) {
		blame(found, COUNTER_UNSUPPORTED,
		      "this kernel is too old for the settings asked for");
		return true;
	}
	if (!is_absence(refusal->cause))
		return false;
	blame(found, COUNTER_UNSUPPORTED, "this %s has no such event",
	      refusal->is_hardware ? "CPU" : "kernel");
	found->id = ID_NO_SUCH_EVENT;
	return advise(found, "'pmt list' shows the events that work here");
}

/* The obstacle that would remain if the later ones were removed comes first. */
static bool (*const checks[])(const struct open_failure *, struct open_error *) = {
	check_seccomp,	  check_system_call, check_fields,	check_lockout, check_frequency,
	check_pmu,	  check_permission,  check_descriptors, check_cpu,     check_busy,
	check_slots,	  check_group,	     check_levels,	check_period,  check_precision,
	check_breakpoint, check_sampling,    check_event,
};

struct open_error diagnose_open_failure(const struct open_failure *refusal)
{
	struct open_error found;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (checks[i](refusal, &found))
			return found;
	blame(&found, COUNTER_FAILED, "perf_event_open failed: %s", strerror(refusal->cause));
	return found;
}

struct open_error diagnose_filter(const struct event *event, int cause)
{
	struct open_error found;

	blame(&found, COUNTER_FAILED, "the kernel refuses the filter '%s'%s%s", event->filter,
	      cause == EINVAL ? "" : ": ", cause == EINVAL ? "" : strerror(cause));
	advise(&found, "a filter compares fields, as in 'fd == 1 && count > 9'; they are listed in "
		       "/sys/kernel/tracing/events/SYSTEM/NAME/format");
	return found;
}

struct open_error diagnose_starvation(void)
{
	bool has_watchdog = watchdog_holds_counter();
	struct open_error found;

	blame(&found, COUNTER_STARVED, "the group needs more counters than are free%s",
	      has_watchdog ? ", and the NMI watchdog holds one" : "");
	advise(&found, "let pmt split it, as in {...}:W, or %s",
	       has_watchdog ? WATCHDOG_REMEDY : "stop what has pinned a counter");
	return found;
}

struct open_error diagnose_user_only(const struct permissions *permissions)
{
	struct open_error found;

	if (paranoid_forbids(permissions, PARANOID_FOR_KERNEL))
		blame_paranoid(permissions, PARANOID_FOR_KERNEL, FOR_KERNEL, &found);
	else
		blame_policy(permissions, &found);
	return found;
}

bool counter_set_error(struct counter *counter, struct open_error open_error)
{
	counter_close(counter);
	counter->fell_back_to_user = false;
	counter->state = open_error.state;
	counter->reason = open_error.reason;
	counter->remedy = open_error.remedy;
	counter->reason_id = open_error.id;
	return false;
}
