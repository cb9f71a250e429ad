/* Turns the facts about a failed perf_event_open into a reason and a hint. */
#include "pmu/counter/open_error.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/str.h"
#include "pmu/host/sysctl.h"

/* The highest perf_event_paranoid that allows each to any user. Debian's 3 allows nothing. */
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

static PRINTF_LIKE(3, 4) bool set_reason(struct open_error *out, enum counter_state state,
					 const char *format, ...)
{
	va_list values;

	va_start(values, format);
	*out = (struct open_error){ state, xvasprintf(format, values), NULL, ID_UNAVAILABLE };
	va_end(values);
	return true;
}

static PRINTF_LIKE(2, 3) bool set_hint(struct open_error *out, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	out->hint = xvasprintf(format, values);
	va_end(values);
	return true;
}

static bool is_denial(int cause)
{
	return cause == EACCES || cause == EPERM;
}

static bool is_unsupported(int cause)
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

static bool paranoid_error(const struct permissions *permissions, int level, const char *purpose,
			   struct open_error *out)
{
	const struct privileges *has = &permissions->privileges;
	const char *sysctl = sysctl_name(SYSCTL_PARANOID);
	bool perfmon_is_enough = has->kernel_has_perfmon &&
				 permissions->paranoid <= PARANOID_FOR_USER;
	const char *capability = perfmon_is_enough ? "PERFMON" : "SYS_ADMIN";

	if (has->in_user_namespace) {
		set_reason(out, COUNTER_DENIED,
			   "%s is %" PRId64 ", and capabilities in a user namespace do not lift it",
			   sysctl, permissions->paranoid);
		return set_hint(out, "%son the host, run 'sudo sysctl %s=%d'", purpose, sysctl,
				level);
	}
	set_reason(out, COUNTER_DENIED, "%s is %" PRId64 " and pmt lacks CAP_%s", sysctl,
		   permissions->paranoid, capability);
	if (has->in_container)
		return set_hint(out,
				"%srun 'sudo sysctl %s=%d' on the host, or be root in a "
				"container with --cap-add %s",
				purpose, sysctl, level, capability);
	return set_hint(out, "%srun 'sudo sysctl %s=%d', or run pmt as root", purpose, sysctl,
			level);
}

static bool policy_error(const struct permissions *permissions, struct open_error *out)
{
	if (permissions->paranoid == PARANOID_UNKNOWN)
		set_reason(out, COUNTER_DENIED,
			   "a security policy forbids it, or else %s, which cannot be read",
			   sysctl_name(SYSCTL_PARANOID));
	else
		set_reason(out, COUNTER_DENIED, "a security policy forbids it");
	return set_hint(out, "look for SELinux, AppArmor or lockdown denials in 'sudo dmesg'");
}

static bool check_seccomp(const struct open_failure *failure, struct open_error *out)
{
	const struct privileges *has = &failure->permissions.privileges;

	if (!failure->is_intercepted || !has->has_seccomp_filter)
		return false;
	set_reason(out, COUNTER_DENIED, "a seccomp filter blocks perf_event_open");
	if (has->in_container)
		return set_hint(out,
				"start the container with --cap-add PERFMON, or with a seccomp "
				"profile that allows the call");
	return set_hint(out, "allow the call in the sandbox (Docker: --cap-add PERFMON; systemd: "
			     "SystemCallFilter=perf_event_open)");
}

static bool check_system_call(const struct open_failure *failure, struct open_error *out)
{
	if (failure->cause != ENOSYS)
		return false;
	set_reason(out, COUNTER_UNSUPPORTED, "this kernel has no perf_event_open");
	return set_hint(out, "it takes Linux with CONFIG_PERF_EVENTS; gVisor, WSL 1 and qemu-user "
			     "lack the call");
}

/* Checked before the PMU, because at Debian's level 3 software events fail too. */
static bool check_paranoid_3(const struct open_failure *failure, struct open_error *out)
{
	if (!is_denial(failure->cause) || !failure->attr.exclude_kernel ||
	    !paranoid_forbids(&failure->permissions, PARANOID_FOR_USER))
		return false;
	if (failure->is_system_wide)
		return diagnose_system_wide(&failure->permissions, out);
	return paranoid_error(&failure->permissions, PARANOID_FOR_USER, "", out);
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

/* A missing PMU is reported even after EACCES, since no privilege would help. */
static bool check_pmu(const struct open_failure *failure, struct open_error *out)
{
	static const char instead[] = "software events such as cpu-clock and page-faults work here";

	if (!failure->lacks_pmu || !(is_unsupported(failure->cause) || is_denial(failure->cause)))
		return false;
	set_reason(out, COUNTER_UNSUPPORTED, "%s",
		   failure->hypervisor ? "this virtual machine exposes no PMU" :
					 "the kernel found no PMU on this machine");
	out->id = ID_NO_PMU;
	if (!failure->hypervisor)
		return set_hint(out, "%s; 'sudo dmesg | grep -i -e pmu -e perf' may say why",
				instead);
	return set_hint(out, "%s; hardware events need %s", instead,
			how_to_get_a_pmu(failure->hypervisor));
}

bool diagnose_system_wide(const struct permissions *permissions, struct open_error *out)
{
	return paranoid_forbids(permissions, PARANOID_FOR_SYSTEM) &&
	       paranoid_error(permissions, PARANOID_FOR_SYSTEM, "to measure the whole system, ",
			      out);
}

/* PERF_SAMPLE_RAW needs privilege, except for a task's own syscall tracepoints and uprobes. */
static bool check_fields(const struct open_failure *failure, struct open_error *out)
{
	bool is_denied = failure->cause == EPERM ||
			 (failure->cause == EACCES && failure->is_system_wide);

	return is_denied && failure->attr.type == PERF_TYPE_TRACEPOINT &&
	       failure->attr.sample_type & PERF_SAMPLE_RAW &&
	       paranoid_forbids(&failure->permissions, PARANOID_FOR_FIELDS) &&
	       paranoid_error(&failure->permissions, PARANOID_FOR_FIELDS,
			      "to record a tracepoint, ", out);
}

static bool check_permission(const struct open_failure *failure, struct open_error *out)
{
	bool needs_kernel = !failure->attr.exclude_kernel || failure->needs_all_levels;

	if (!is_denial(failure->cause) && !failure->needs_all_levels)
		return false;
	if (failure->is_system_wide && diagnose_system_wide(&failure->permissions, out))
		return true;
	if (failure->counts_both_threads &&
	    paranoid_forbids(&failure->permissions, PARANOID_FOR_SYSTEM))
		return paranoid_error(&failure->permissions, PARANOID_FOR_SYSTEM,
				      "the any-thread bit counts the core's other thread too; "
				      "to allow that, ",
				      out);
	if (needs_kernel && paranoid_forbids(&failure->permissions, PARANOID_FOR_KERNEL))
		return paranoid_error(&failure->permissions, PARANOID_FOR_KERNEL,
				      failure->needs_all_levels ? FOR_ALL_LEVELS : FOR_KERNEL, out);
	return policy_error(&failure->permissions, out);
}

static bool check_cpu(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->cpu_is_offline)
		return false;
	set_reason(out, COUNTER_FAILED, "CPU %d is offline", failure->cpu);
	return set_hint(out, "try again, or choose among the CPUs that are online with -C");
}

static bool check_fd_limit(const struct open_failure *failure, struct open_error *out)
{
	if (failure->cause != EMFILE)
		return false;
	set_reason(out, COUNTER_FAILED,
		   "this takes up to %" PRIu64 " descriptors, and the limit is %" PRIu64,
		   failure->fds_needed, failure->fd_limit);
	return set_hint(out,
			"ask for fewer events, or raise the hard limit: 'ulimit -n %" PRIu64
			"' as root",
			failure->fds_needed);
}

static bool check_busy(const struct open_failure *failure, struct open_error *out)
{
	if (failure->cause != EBUSY)
		return false;
	set_reason(out, COUNTER_UNSUPPORTED,
		   "the PMU is busy: something else has taken it for itself");
	return set_hint(out, "stop the other profiler or tracer, and try again");
}

static bool check_frequency(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->attr.freq || failure->max_sample_rate <= 0 ||
	    failure->attr.sample_freq <= (uint64_t)failure->max_sample_rate)
		return false;
	set_reason(out, COUNTER_FAILED, "%" PRIu64 " Hz is above %s, which is %" PRId64,
		   (uint64_t)failure->attr.sample_freq, sysctl_name(SYSCTL_MAX_SAMPLE_RATE),
		   failure->max_sample_rate);
	return set_hint(out, "use -F %" PRId64 " or less", failure->max_sample_rate);
}

static bool check_group(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->opens_alone)
		return false;
	set_reason(out, COUNTER_UNSUPPORTED, "the group is too large, or mixes PMUs");
	return set_hint(out, "split the group");
}

static bool check_slots(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->needs_slots)
		return false;
	if (!failure->attr.sample_period)
		return set_reason(out, COUNTER_UNSUPPORTED, "it needs 'slots' to lead its group");
	set_reason(out, COUNTER_UNSUPPORTED, "it is a share of the slots, which cannot be sampled");
	return set_hint(out, "'pmt stat --topdown' counts it, and names an event to sample");
}

static bool check_levels(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->cannot_exclude)
		return false;
	if (!failure->attr.exclude_user && !failure->attr.exclude_kernel &&
	    !failure->attr.exclude_hv) {
		set_reason(out, COUNTER_UNSUPPORTED,
			   "its PMU cannot leave out guests, host or idle time");
		return set_hint(out, "leave out :G, :H and :I");
	}
	if (failure->opens_imprecisely) {
		set_reason(out, COUNTER_UNSUPPORTED,
			   "precise samples on this CPU cannot tell user mode from the kernel");
		return set_hint(out, "leave out either :p, or :u, :k and :h");
	}
	set_reason(out, COUNTER_UNSUPPORTED, "its PMU cannot tell user mode from the kernel");
	return set_hint(out, "leave out :u, :k and :h");
}

static bool check_precision(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->opens_imprecisely)
		return false;
	if (!failure->attr.sample_period) {
		set_reason(out, COUNTER_UNSUPPORTED,
			   "this PMU takes a precise level only for samples");
		return set_hint(out, "leave out :p");
	}
	set_reason(out, COUNTER_UNSUPPORTED, "this PMU cannot sample it at precise level %u",
		   (unsigned)failure->attr.precise_ip);
	return set_hint(out, ":P takes the highest level that there is");
}

static bool check_breakpoint(const struct open_failure *failure, struct open_error *out)
{
	if (failure->attr.type != PERF_TYPE_BREAKPOINT)
		return false;
	if (failure->cause == ENOSPC) {
		set_reason(out, COUNTER_UNSUPPORTED, "the CPU has no debug register left");
		return set_hint(out, "watch fewer addresses at a time; x86 has four registers");
	}
	if (failure->cause != EINVAL && failure->cause != EOPNOTSUPP)
		return false;
	set_reason(out, COUNTER_UNSUPPORTED, "the CPU cannot watch that address in that way");
	return set_hint(out, "align the address to its length; on x86, watch reads with :rw");
}

static bool check_period(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->shortest_period)
		return false;
	set_reason(out, COUNTER_FAILED, "this PMU refuses a period as short as %" PRIu64,
		   (uint64_t)failure->attr.sample_period);
	return set_hint(out, "use -c %" PRIu64 " or more", failure->shortest_period);
}

static bool check_sampling(const struct open_failure *failure, struct open_error *out)
{
	if (!failure->opens_for_counting)
		return false;
	if (failure->cause == EINVAL) {
		set_reason(out, COUNTER_UNSUPPORTED,
			   "the kernel does not accept this way of sampling");
		return set_hint(out, "try another period, or count with 'pmt stat'");
	}
	set_reason(out, COUNTER_UNSUPPORTED, "this PMU can count but not sample");
	return set_hint(out, "count with 'pmt stat', or sample cpu-clock");
}

static bool check_event(const struct open_failure *failure, struct open_error *out)
{
	if (failure->cause == E2BIG) {
		set_reason(out, COUNTER_UNSUPPORTED,
			   "this kernel is too old for the settings asked for");
		return true;
	}
	if (!is_unsupported(failure->cause))
		return false;
	set_reason(out, COUNTER_UNSUPPORTED, "this %s has no such event",
		   failure->is_hardware ? "CPU" : "kernel");
	out->id = ID_NO_SUCH_EVENT;
	return set_hint(out, "'pmt list' shows the events that work here");
}

/* The first check that matches gives the error, so the most basic causes come first. */
static bool (*const checks[])(const struct open_failure *, struct open_error *) = {
	check_seccomp,	  check_system_call, check_fields,   check_paranoid_3, check_frequency,
	check_pmu,	  check_permission,  check_fd_limit, check_cpu,	       check_busy,
	check_slots,	  check_group,	     check_levels,   check_period,     check_precision,
	check_breakpoint, check_sampling,    check_event,
};

struct open_error diagnose_open_failure(const struct open_failure *failure)
{
	struct open_error out;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (checks[i](failure, &out))
			return out;
	set_reason(&out, COUNTER_FAILED, "perf_event_open failed: %s", strerror(failure->cause));
	return out;
}

struct open_error diagnose_filter(const struct event *event, int cause)
{
	struct open_error out;

	set_reason(&out, COUNTER_FAILED, "the kernel refuses the filter '%s'%s%s", event->filter,
		   cause == EINVAL ? "" : ": ", cause == EINVAL ? "" : strerror(cause));
	set_hint(&out, "a filter compares fields, as in 'fd == 1 && count > 9'; they are listed in "
		       "/sys/kernel/tracing/events/SYSTEM/NAME/format");
	return out;
}

struct open_error diagnose_starvation(void)
{
	bool has_watchdog = watchdog_holds_counter();
	struct open_error out;

	set_reason(&out, COUNTER_STARVED, "the group needs more counters than are free%s",
		   has_watchdog ? ", and the NMI watchdog holds one" : "");
	set_hint(&out, "let pmt split it, as in {...}:W, or %s",
		 has_watchdog ? WATCHDOG_HINT : "stop what has pinned a counter");
	return out;
}

struct open_error diagnose_user_only(const struct permissions *permissions)
{
	struct open_error out;

	if (paranoid_forbids(permissions, PARANOID_FOR_KERNEL))
		paranoid_error(permissions, PARANOID_FOR_KERNEL, FOR_KERNEL, &out);
	else
		policy_error(permissions, &out);
	return out;
}

bool counter_set_error(struct counter *counter, struct open_error open_error)
{
	counter_close(counter);
	counter->fell_back_to_user = false;
	counter->state = open_error.state;
	counter->reason = open_error.reason;
	counter->hint = open_error.hint;
	counter->reason_id = open_error.id;
	return false;
}
