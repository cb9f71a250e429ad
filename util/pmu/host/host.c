/* Reads and caches the host's CPU identity, online CPUs, PMUs and hypervisor. */
#include "pmu/host/host.h"

#include <sched.h>

#include "base/file.h"
#include "base/str.h"
#include "base/suggest.h"
#include "pmu/host/cpuinfo.h"

struct host {
	const char *sysfs_path, *cpuinfo_path;
	struct cpuinfo cpuinfo;
	struct cpuset online_cpus;
	struct pmus pmus;
	const struct cpu_model *chosen_model;
	const char *hypervisor;
	bool is_live, has_core_pmu;
	bool cpuinfo_known, pmus_known, hypervisor_known;
	int tracefs_fd;
	struct read_error read_error;
	struct arena arena;
};

/* Text in sysfs that identifies a hypervisor. The first match wins; a NULL name is bare metal. */
static const struct hypervisor_id {
	const char *file, *text, *name;
	bool also_on_metal; /* it names the hypervisor only if cpuinfo says that there is one */
} hypervisor_ids[] = {
	{ "hypervisor/type", "xen", "Xen" },
	{ "class/dmi/id/sys_vendor", "VMware", "VMware" },
	{ "class/dmi/id/product_name", "VirtualBox", "VirtualBox" },
	{ "class/dmi/id/product_name", "Apple Virtualization", "Apple Virtualization" },
	{ "class/dmi/id/sys_vendor", "Parallels", "Parallels" },
	{ "devices/system/clocksource/clocksource0/available_clocksource", "kvm-clock", "KVM" },
	{ "devices/system/clocksource/clocksource0/available_clocksource", "hyperv", "Hyper-V" },
	{ "class/dmi/id/product_name", "KVM", "KVM" },
	{ "class/dmi/id/sys_vendor", "QEMU", "QEMU" },
	{ "class/dmi/id/product_name", "Virtual Machine", "Hyper-V" },
	{ "class/dmi/id/product_name", "Google Compute Engine", "KVM" },
	{ "class/dmi/id/product_name", ".metal", NULL },
	{ "class/dmi/id/sys_vendor", "Amazon EC2", "Nitro" },
	{ "firmware/devicetree/base/hypervisor/compatible", "linux,kvm", "KVM" },
	{ "firmware/devicetree/base/compatible", "linux,dummy-virt", "unknown" },
	{ "firmware/devicetree/base/model", "qemu", "QEMU" },
	{ "firmware/devicetree/base/model", "IBM,", "PowerVM", .also_on_metal = true },
};

struct host *host_new(void)
{
	struct host *host = host_new_at("/sys", "/proc/cpuinfo");

	host->is_live = true;
	return host;
}

struct host *host_new_at(const char *sysfs_path, const char *cpuinfo_path)
{
	struct host *host = xcalloc(1, sizeof(*host));

	host->tracefs_fd = -1;
	host->sysfs_path = arena_strdup(&host->arena, sysfs_path);
	host->cpuinfo_path = arena_strdup(&host->arena, cpuinfo_path);
	return host;
}

void host_free(struct host *host)
{
	if (!host)
		return;
	vector_for_each(struct pmu, pmu, &host->pmus)
		pmu_release(pmu);
	vector_release(&host->pmus);
	cpuset_release(&host->online_cpus);
	fd_cleanup(&host->tracefs_fd);
	arena_release(&host->arena);
	free(host);
}

static bool read_value(struct host *host, const char *file, struct strbuf *value)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s", host->sysfs_path, file);

	return read_error_check(&host->read_error, file_read_value(path, value), path);
}

/* Returns whether the file exists. One that holds no list leaves the set empty. */
static bool read_cpus(struct host *host, const char *file, struct cpuset *cpus)
{
	SCOPED(strbuf) list = { 0 };
	struct error ignored;

	if (!read_value(host, file, &list))
		return false;
	if (!cpuset_parse(cpus, strbuf_text(&list), &ignored))
		cpuset_release(cpus);
	return true;
}

static const struct cpuinfo *host_cpuinfo(struct host *host)
{
	if (!host->cpuinfo_known)
		read_error_check(&host->read_error,
				 cpuinfo_read(host->cpuinfo_path, &host->cpuinfo),
				 host->cpuinfo_path);
	host->cpuinfo_known = true;
	return &host->cpuinfo;
}

const struct cpu_identity *host_cpu(struct host *host)
{
	if (host->chosen_model)
		return &host->chosen_model->identity;
	return &host_cpuinfo(host)->cpu;
}

static bool unknown_model_error(const char *name, struct error *err)
{
	struct suggestions suggestions = { .typed = name };
	SCOPED(strbuf) names = { 0 };

	for (const struct cpu_model *const *model = cpu_models; *model; model++) {
		suggestions_consider(&suggestions, (*model)->name);
		strbuf_add_item(&names, ", ", (*model)->name);
	}
	error_set(err, 0, "unknown CPU model '%s'", name);
	suggestions_hint(&suggestions, "", err);
	return error_hint(err, "the models are %s", strbuf_text(&names));
}

bool host_set_model(struct host *host, const char *name, struct notes *notes, struct error *err)
{
	const struct cpu_model *model = cpu_model_find(name);

	if (!model)
		return unknown_model_error(name, err);

	const struct cpu_identity *real = &host_cpuinfo(host)->cpu;

	if (notes && cpu_model_detect(real) != model)
		notes_add(notes, NOTE_WRONG, "another CPU",
			  "--model %s is not this CPU{ (%s)}: its codes may count other events{ "
			  "here}",
			  model->name, *real->name ? real->name : "unknown");
	host->chosen_model = model;
	return true;
}

const struct cpu_model *host_model(struct host *host)
{
	if (host->chosen_model)
		return host->chosen_model;
	return cpu_model_detect(host_cpu(host));
}

bool host_is_local(const struct host *host)
{
	return host->is_live && !host->chosen_model;
}

const char *host_sysfs_path(const struct host *host)
{
	return host->sysfs_path;
}

int *host_tracefs_fd(struct host *host)
{
	return host->is_live ? &host->tracefs_fd : NULL;
}

struct read_error *host_read_error(struct host *host)
{
	return &host->read_error;
}

/* For a container without /sys. The count alone would miss CPUs that follow an offline one. */
static void guess_online_cpus(struct cpuset *cpus)
{
	long count = sysconf(_SC_NPROCESSORS_ONLN);
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &allowed))
				cpuset_add(cpus, cpu);
	for (int cpu = 0; (long)cpus->len < MAX(count, 1); cpu++)
		cpuset_add(cpus, cpu);
}

const struct cpuset *host_online_cpus(struct host *host)
{
	struct cpuset *cpus = &host->online_cpus;

	if (!cpus->len)
		read_cpus(host, "devices/system/cpu/online", cpus);
	if (!cpus->len)
		guess_online_cpus(cpus);
	return cpus;
}

static void add_pmu(struct host *host, const char *devices_path, const char *name)
{
	struct pmu pmu;

	if (!pmu_init(&pmu, devices_path, name, &host->read_error))
		return;
	host->has_core_pmu |= pmu.is_core;
	if (pmu.is_core && host->chosen_model)
		pmu_release(&pmu);
	else
		vector_push(&host->pmus, pmu);
}

static int compare_pmus(const void *a, const void *b)
{
	return strcmp(((const struct pmu *)a)->name, ((const struct pmu *)b)->name);
}

const struct pmus *host_pmus(struct host *host)
{
	if (host->pmus_known)
		return &host->pmus;
	host->pmus_known = true;

	const char *path = arena_printf(&host->arena, "%s/bus/event_source/devices",
					host->sysfs_path);
	SCOPED(strings) names = { 0 };

	if (read_error_check(&host->read_error, dir_list(path, &host->arena, &names), path))
		for (size_t i = 0; i < names.len; i++)
			add_pmu(host, path, names.at[i]);
	if (host->chosen_model) {
		pmu_init_model(vector_add(&host->pmus), host->chosen_model);
		vector_sort(&host->pmus, compare_pmus);
	}
	return &host->pmus;
}

bool host_smt_is_on(struct host *host)
{
	SCOPED(strbuf) value = { 0 };

	if (read_value(host, "devices/system/cpu/smt/active", &value))
		return str_equal(strbuf_text(&value), "1");
	/* smt/active came with Linux 4.19. */
	return read_value(host, "devices/system/cpu/cpu0/topology/thread_siblings_list", &value) &&
	       strpbrk(strbuf_text(&value), ",-");
}

const struct pmu *host_core_pmu(struct host *host)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if (pmu->is_core)
			return pmu;
	return NULL;
}

bool host_has_core_pmu(struct host *host)
{
	host_pmus(host);
	return host->has_core_pmu;
}

bool host_is_hybrid(struct host *host)
{
	SCOPED(strbuf) type = { 0 };
	size_t cores = 0;

	/* A PMU named "cpu" rules out a hybrid CPU, and saves listing all PMUs. */
	if (!host->pmus_known && read_value(host, "bus/event_source/devices/cpu/type", &type))
		return false;

	vector_for_each(const struct pmu, pmu, host_pmus(host))
		cores += pmu->is_core;
	return cores > 1;
}

static const char *find_hypervisor(struct host *host)
{
	enum platform platform = host_cpuinfo(host)->platform;
	SCOPED(strbuf) value = { 0 };

	if (platform == PLATFORM_BARE_METAL)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(hypervisor_ids); i++) {
		const struct hypervisor_id *id = &hypervisor_ids[i];

		if (id->also_on_metal && platform != PLATFORM_VIRTUAL)
			continue;
		if (read_value(host, id->file, &value) && strstr(strbuf_text(&value), id->text))
			return id->name;
	}
	return platform == PLATFORM_VIRTUAL ? "unknown" : NULL;
}

const char *host_hypervisor(struct host *host)
{
	if (!host->hypervisor_known)
		host->hypervisor = find_hypervisor(host);
	host->hypervisor_known = true;
	return host->hypervisor;
}
