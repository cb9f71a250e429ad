/* Opens hardware events as software ones, and scripts what their descriptors answer. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmu.h"

enum { FD_LIMIT = 1 << 16, FORMAT_LOST = 1 << 4 };

/* The numbers of a "read" rule are a list of these. The last one repeats. */
struct step {
	int64_t cause; /* an errno, or -1 to read 0 bytes */
	int64_t value, enabled_ns, running_ns; /* -1 keeps the kernel's */
	int64_t running_ppm; /* of the time enabled, or -1 */
};

struct request {
	struct perf_event_attr attr;
	int pid, cpu, group_fd;
	unsigned long flags;
};

static struct descriptor {
	bool is_open, is_system_wide, is_on_absent_cpu, is_hardware, is_pinned;
	uint64_t read_format;
	int leader, next_member; /* descriptors, or -1 */
	const struct rule *reads, *rate, *counters;
	struct claim claim;
	size_t read_count;
	uint64_t pmu, config;
	int pid, cpu; /* as asked for */
	int real_cpu; /* where the stand-in is open, or -1 */
} descriptors[FD_LIMIT];
static _Atomic int highest_fd;

static struct descriptor *find(int fd)
{
	return fd >= 0 && fd < FD_LIMIT && descriptors[fd].is_open ? &descriptors[fd] : NULL;
}

static bool is_hardware(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

/* The type of the PMU that takes the event. A generic one names it in its config, or means RAW. */
static uint64_t pmu_of(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return attr->type;
	return attr->config >> 32 ? attr->config >> 32 : PERF_TYPE_RAW;
}

static int count_members(int fd, bool hardware_only)
{
	int count = 0;

	for (const struct descriptor *member = find(fd); member; member = find(member->next_member))
		count += !hardware_only || member->is_hardware;
	return count;
}

static void remember(int fd, const struct request *request, const struct fact *facts, int cpu,
		     bool absent)
{
	struct descriptor *last = find(request->group_fd);

	while (last && find(last->next_member))
		last = find(last->next_member);
	if (last)
		last->next_member = fd;
	descriptors[fd] = (struct descriptor){
		.is_open = true,
		.is_system_wide = request->pid == -1,
		.is_on_absent_cpu = absent,
		.is_hardware = is_hardware(&request->attr),
		.is_pinned = request->attr.pinned,
		.read_format = request->attr.read_format,
		.leader = request->group_fd,
		.next_member = -1,
		.reads = script_match("read", facts),
		.rate = script_match("rate", facts),
		.counters = script_match("counters", facts),
		.claim = claim_of(facts, request->attr.config1),
		.pmu = pmu_of(&request->attr),
		.config = request->attr.config,
		.pid = request->pid,
		.cpu = request->cpu,
		.real_cpu = cpu,
	};
	if (fd > highest_fd)
		highest_fd = fd;
}

static void forget(int fd)
{
	for (struct descriptor *member = find(descriptors[fd].leader); member;
	     member = find(member->next_member))
		if (member->next_member == fd)
			member->next_member = descriptors[fd].next_member;
	descriptors[fd].is_open = false;
}

/* A PMU with a list of CPUs refuses any other CPU, and a group that another such PMU is in. */
static int check_cpus(const struct request *request, const struct fact *facts)
{
	const struct rule *cpus = script_match("cpus", facts);
	bool is_listed = request->cpu < 0;

	if (!cpus)
		return 0;
	for (size_t i = 0; i < cpus->number_count; i++)
		is_listed |= cpus->numbers[i] == request->cpu;
	if (!is_listed)
		return ENOENT;
	for (const struct descriptor *member = find(request->group_fd); member;
	     member = find(member->next_member))
		if (member->is_hardware && member->pmu != pmu_of(&request->attr))
			return EINVAL;
	return 0;
}

/* The drivers refuse a member that would keep its group off the PMU for ever. */
static int check_constraints(const struct request *request, const struct fact *facts)
{
	struct claim claims[CLAIM_LIMIT] = { claim_of(facts, request->attr.config1) };
	size_t count = 1;

	for (const struct descriptor *member = find(request->group_fd);
	     member && count < CLAIM_LIMIT; member = find(member->next_member))
		claims[count++] = member->claim;
	return claims_fit(claims, count) ? 0 : EINVAL;
}

/*
 * A task's event is enabled wherever the task runs, and runs only on its PMU's CPUs. So does a
 * stand-in that is opened on one CPU. It cannot be tied to several, and then runs everywhere.
 */
static int choose_cpu(const struct request *request, const struct fact *facts)
{
	const struct rule *cpus = script_match("cpus", facts);
	const struct descriptor *leader = find(request->group_fd);

	if (request->cpu >= 0)
		return request->cpu;
	if (leader)
		return leader->cpu < 0 ? leader->real_cpu : -1;
	if (!cpus || !cpus->number_count || script_match("read", facts) ||
	    (cpus->number_count > 1 && cpus->numbers[1] < sysconf(_SC_NPROCESSORS_CONF)))
		return -1;
	return cpus->numbers[0];
}

static long open_stand_in(const struct request *request, const struct fact *facts)
{
	const struct rule *stand_in = script_match("stand-in", facts);
	struct perf_event_attr attr = request->attr;
	int cpu = choose_cpu(request, facts);
	bool absent = cpu >= sysconf(_SC_NPROCESSORS_CONF);

	if (is_hardware(&attr) || stand_in || absent) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = stand_in ? stand_in->numbers[0] : PERF_COUNT_SW_CPU_CLOCK;
		attr.config1 = attr.config2 = attr.bp_type = attr.precise_ip = 0;
	}
	if (script_match("omit-exit-counts", facts))
		attr.inherit_stat = 0;
	/* Nothing runs on a CPU that exists only in the fake topology, so it must stay silent. */
	if (absent) {
		attr.config = PERF_COUNT_SW_DUMMY;
		attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = attr.task = 0;
		attr.context_switch = attr.inherit_stat = 0;
	}
	if (script_match("user-only", facts))
		attr.exclude_kernel = attr.exclude_callchain_kernel = 1;
	if (attr.size > sizeof(attr))
		attr.size = sizeof(attr);

	long fd = REAL(syscall)(SYS_perf_event_open, &attr, request->pid == -1 ? 0 : request->pid,
				absent ? 0 : cpu, request->group_fd, request->flags);

	if (fd >= 0 && fd < FD_LIMIT)
		remember(fd, request, facts, cpu, absent);
	return fd;
}

static long open_event(struct perf_event_attr *given, struct request *request)
{
	struct perf_event_attr *attr = &request->attr;
	size_t size = given->size ? given->size : PERF_ATTR_SIZE_VER0;

	memcpy(attr, given, size < sizeof(*attr) ? size : sizeof(*attr));

	const struct descriptor *leader = find(request->group_fd);

	/* clang-format off */
#define F(field) { #field, attr->field }
	const struct fact facts[] = {
		F(type), F(size), F(config), F(config1), F(config2), F(sample_period),
		F(sample_freq), F(sample_type), F(read_format), F(disabled), F(inherit), F(pinned),
		F(exclusive), F(exclude_user), F(exclude_kernel), F(exclude_hv), F(exclude_idle),
		F(mmap), F(comm), F(freq), F(inherit_stat), F(enable_on_exec), F(task),
		F(watermark), F(precise_ip), F(mmap_data), F(sample_id_all), F(exclude_host),
		F(exclude_guest), F(exclude_callchain_kernel), F(exclude_callchain_user), F(mmap2),
		F(comm_exec), F(use_clockid), F(context_switch), F(write_backward), F(namespaces),
		F(ksymbol), F(bpf_event), F(cgroup), F(build_id), F(inherit_thread),
		F(remove_on_exec), F(wakeup_events), F(bp_type), F(branch_sample_type),
		F(sample_regs_user), F(sample_stack_user), F(clockid), F(sample_max_stack),
		{ "pid", request->pid }, { "cpu", request->cpu }, { "group_fd", request->group_fd },
		{ "flags", request->flags }, { "hardware", is_hardware(attr) },
		{ "pmu", pmu_of(attr) }, { "leader_config", leader ? leader->config : attr->config },
		{ "group_size", count_members(request->group_fd, false) + 1 },
		{ "group_hardware", count_members(request->group_fd, true) + is_hardware(attr) },
		{ "event", attr->config & 0xff }, { "umask", attr->config >> 8 & 0xff },
		{ "filters", attr->config >> 16 },
		{ 0 },
	};
#undef F
	/* clang-format on */
	const struct rule *refusal = script_match("fail", facts);
	int cause = refusal ? refusal->numbers[0] : check_cpus(request, facts);

	if (!cause)
		cause = check_constraints(request, facts);

	long fd = cause ? -1 : open_stand_in(request, facts);

	if (refusal && refusal->numbers[1])
		given->size = refusal->numbers[1];
	script_note_open();
	script_log("open", facts, fd, cause ? cause : errno);
	return fd;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	va_list list;
	long word[6];

	va_start(list, number);
	for (size_t i = 0; i < COUNT_OF(word); i++)
		word[i] = va_arg(list, long);
	va_end(list);
	if (number != SYS_perf_event_open || !script_is_active())
		return REAL(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);

	struct request request = {
		.pid = word[1], .cpu = word[2], .group_fd = word[3], .flags = (unsigned)word[4]
	};

	return open_event((struct perf_event_attr *)word[0], &request);
}

static bool is_starved(const struct descriptor *descriptor)
{
	int leader = find(descriptor->leader) ? descriptor->leader : descriptor - descriptors;
	const struct fact facts[] = { { "group_hardware", count_members(leader, true) }, { 0 } };

	return script_match("starve", facts);
}

/* The events of one PMU and place take equal turns if they outnumber its free counters. */
static int count_turns(const struct descriptor *descriptor)
{
	int rivals = 0;

	if (!descriptor->counters || descriptor->is_pinned)
		return 1;
	for (const struct descriptor *other = descriptors; other <= &descriptors[highest_fd];
	     other++)
		rivals += other->is_open && other->pmu == descriptor->pmu &&
			  other->pid == descriptor->pid && other->cpu == descriptor->cpu;
	return (rivals - 1) / descriptor->counters->numbers[0] + 1;
}

static struct step next_step(struct descriptor *descriptor)
{
	struct step step = { 0, -1, -1, -1, -1 };

	if (is_starved(descriptor))
		return (struct step){ descriptor->is_pinned ? -1 : 0, 0, -1, 0, -1 };
	if (descriptor->reads) {
		size_t last = descriptor->reads->number_count * sizeof(int64_t) / sizeof(step) - 1;
		size_t index = descriptor->read_count < last ? descriptor->read_count++ : last;

		step = ((const struct step *)descriptor->reads->numbers)[index];
	}
	return step;
}

static void edit_times(const struct descriptor *descriptor, const struct step *step, uint64_t *word)
{
	uint64_t absent = 0;
	uint64_t *enabled = descriptor->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED ? word++ :
										       &absent;
	uint64_t *running = descriptor->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING ? word :
										       &absent;

	if (step->enabled_ns >= 0)
		*enabled = step->enabled_ns;
	if (step->running_ns >= 0)
		*running = step->running_ns;
	else if (step->running_ppm >= 0)
		*running = *enabled * (step->running_ppm / 1e6);
	else if (step->enabled_ns >= 0 || descriptor->is_system_wide)
		*running = *enabled;
	else if (descriptor->is_on_absent_cpu)
		*running = 0;
	*running /= count_turns(descriptor);
}

static void edit_value(const struct descriptor *descriptor, const struct step *step,
		       uint64_t *value)
{
	if (descriptor->rate)
		*value *= descriptor->rate->numbers[0] / 1e6;
	*value /= count_turns(descriptor);
	if (step->value >= 0)
		*value = step->value;
	else if (step->running_ppm >= 0)
		*value *= step->running_ppm / 1e6;
}

static ssize_t edit_reading(struct descriptor *descriptor, uint64_t *words, ssize_t size)
{
	uint64_t format = descriptor->read_format;
	bool is_group = format & PERF_FORMAT_GROUP;

	if (is_group && find(descriptor->leader))
		descriptor = find(descriptor->leader);

	struct step step = next_step(descriptor);

	if (step.cause) {
		errno = step.cause > 0 ? step.cause : errno;
		return step.cause > 0 ? -1 : 0;
	}
	edit_times(descriptor, &step, words + 1);
	if (!is_group) {
		edit_value(descriptor, &step, words);
		return size;
	}

	uint64_t *value = words + 1 + !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			  !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);

	edit_value(descriptor, &step, value);
	for (uint64_t i = 1; i < words[0] && (descriptor = find(descriptor->next_member)); i++) {
		value += 1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST);
		step = next_step(descriptor);
		edit_value(descriptor, &step, value);
	}
	return size;
}

ssize_t read(int fd, void *buffer, size_t capacity)
{
	const struct rule *delay = find(fd) ? script_match("delay-read", NULL) : NULL;

	if (delay)
		usleep(delay->numbers[0]);

	ssize_t size = REAL(read)(fd, buffer, capacity);

	return size > 0 && find(fd) ? edit_reading(find(fd), buffer, size) : size;
}

ssize_t __read_chk(int fd, void *buffer, size_t capacity, size_t buffer_size)
{
	if (capacity > buffer_size)
		__builtin_trap();
	return read(fd, buffer, capacity);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;

	va_start(list, request);
	long argument = va_arg(list, long);
	va_end(list);
	if (!find(fd))
		return REAL(ioctl)(fd, request, argument);

	const struct fact facts[] = { { "fd", fd }, { "request", _IOC_NR(request) }, { 0 } };
	const struct rule *refusal = script_match("fail-ioctl", facts);
	int result = refusal ? -!!refusal->numbers[0] : REAL(ioctl)(fd, request, argument);

	script_log("ioctl", facts, result, refusal ? refusal->numbers[0] : errno);
	return result;
}

void *mmap64(void *address, size_t length, int protection, int flags, int fd, off64_t offset)
{
	if (!find(fd) || flags & MAP_ANONYMOUS)
		return REAL(mmap64)(address, length, protection, flags, fd, offset);

	const struct fact facts[] = { { "fd", fd }, { "length", length }, { 0 } };
	const struct rule *refusal = script_match("fail-mmap", facts);
	void *ring = refusal ? MAP_FAILED :
			       REAL(mmap64)(address, length, protection, flags, fd, offset);

	script_log("mmap", facts, -(ring == MAP_FAILED), refusal ? refusal->numbers[0] : errno);
	return ring;
}

void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
	return mmap64(address, length, protection, flags, fd, offset);
}

/* libcap learns which capabilities the kernel has by asking about each. */
int prctl(int option, ...)
{
	va_list list;
	long word[4];

	va_start(list, option);
	for (size_t i = 0; i < COUNT_OF(word); i++)
		word[i] = va_arg(list, long);
	va_end(list);

	const struct fact facts[] = { { "capability", word[0] }, { 0 } };

	if (option == PR_CAPBSET_READ && script_match("unknown-capability", facts)) {
		errno = EINVAL;
		return -1;
	}
	return REAL(prctl)(option, word[0], word[1], word[2], word[3]);
}

int close(int fd)
{
	if (find(fd))
		forget(fd);
	return REAL(close)(fd);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
