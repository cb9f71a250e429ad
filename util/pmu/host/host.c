#include "pmu/host/host.h"

#include <sched.h>

#include "base/file.h"
#include "base/str.h"
#include "base/suggest.h"
#include "pmu/host/cpuinfo.h"

struct machine {
	const char *sysfs_path, *cpuinfo_path;
	struct cpuinfo cpuinfo;
	struct cpuset online_cpus;
	struct pmus pmus;
	const struct cpu_model *chosen_model;
	const char *hypervisor;
	bool is_host, has_core_pmu;
	bool cpuinfo_known, pmus_known, hypervisor_known;
	int tracefs_fd;
	struct mishap mishap;
	struct arena arena;
};

/* Text in a sysfs file that gives a hypervisor away. The first match names it, or rules it out. */
static const struct hypervisor_sign {
	const char *file, *text, *name;
	bool also_on_metal; /* it names the hypervisor only if cpuinfo says that there is one */
} hypervisor_signs[] = {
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

struct machine *machine_new_host(void)
{
	struct machine *machine = machine_new_at("/sys", "/proc/cpuinfo");

	machine->is_host = true;
	return machine;
}

struct machine *machine_new_at(const char *sysfs_path, const char *cpuinfo_path)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));

	machine->tracefs_fd = -1;
	machine->sysfs_path = arena_strdup(&machine->arena, sysfs_path);
	machine->cpuinfo_path = arena_strdup(&machine->arena, cpuinfo_path);
	return machine;
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	vector_for_each(struct pmu, pmu, &machine->pmus)
		pmu_release(pmu);
	vector_release(&machine->pmus);
	cpuset_release(&machine->online_cpus);
	fd_cleanup(&machine->tracefs_fd);
	arena_release(&machine->arena);
	free(machine);
}

static bool read_value(struct machine *machine, const char *file, struct strbuf *value)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s", machine->sysfs_path, file);

	return mishap_check(&machine->mishap, file_read_value(path, value), path);
}

/* Returns whether the file exists. One that holds no list leaves the set empty. */
static bool read_cpus(struct machine *machine, const char *file, struct cpuset *cpus)
{
	SCOPED(strbuf) list = { 0 };
	struct error ignored;

	if (!read_value(machine, file, &list))
		return false;
	if (!cpuset_parse(cpus, strbuf_text(&list), &ignored))
		cpuset_release(cpus);
	return true;
}

static const struct cpuinfo *machine_cpuinfo(struct machine *machine)
{
	if (!machine->cpuinfo_known)
		mishap_check(&machine->mishap,
			     cpuinfo_read(machine->cpuinfo_path, &machine->cpuinfo),
			     machine->cpuinfo_path);
	machine->cpuinfo_known = true;
	return &machine->cpuinfo;
}

const struct cpu_identity *machine_cpu(struct machine *machine)
{
	if (machine->chosen_model)
		return &machine->chosen_model->identity;
	return &machine_cpuinfo(machine)->cpu;
}

static bool refuse_model(const char *name, struct error *err)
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

bool machine_set_model(struct machine *machine, const char *name, struct notes *notes,
		       struct error *err)
{
	const struct cpu_model *model = cpu_model_find(name);

	if (!model)
		return refuse_model(name, err);

	const struct cpu_identity *real = &machine_cpuinfo(machine)->cpu;

	if (notes && cpu_model_detect(real) != model)
		notes_add(notes,
			  "--model %s is not this CPU (%s): its codes may count other events here",
			  model->name, *real->name ? real->name : "unknown");
	machine->chosen_model = model;
	return true;
}

const struct cpu_model *machine_model(struct machine *machine)
{
	if (machine->chosen_model)
		return machine->chosen_model;
	return cpu_model_detect(machine_cpu(machine));
}

bool machine_is_host(const struct machine *machine)
{
	return machine->is_host && !machine->chosen_model;
}

const char *machine_sysfs_path(const struct machine *machine)
{
	return machine->sysfs_path;
}

int *machine_tracefs_fd(struct machine *machine)
{
	return machine->is_host ? &machine->tracefs_fd : NULL;
}

struct mishap *machine_mishap(struct machine *machine)
{
	return &machine->mishap;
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

const struct cpuset *machine_online_cpus(struct machine *machine)
{
	struct cpuset *cpus = &machine->online_cpus;

	if (!cpus->len)
		read_cpus(machine, "devices/system/cpu/online", cpus);
	if (!cpus->len)
		guess_online_cpus(cpus);
	return cpus;
}

static void add_pmu(struct machine *machine, const char *devices_path, const char *name)
{
	struct pmu pmu;

	if (!pmu_init(&pmu, devices_path, name, &machine->mishap))
		return;
	machine->has_core_pmu |= pmu.is_core;
	if (pmu.is_core && machine->chosen_model)
		pmu_release(&pmu);
	else
		vector_push(&machine->pmus, pmu);
}

static int compare_pmus(const void *a, const void *b)
{
	return strcmp(((const struct pmu *)a)->name, ((const struct pmu *)b)->name);
}

const struct pmus *machine_pmus(struct machine *machine)
{
	if (machine->pmus_known)
		return &machine->pmus;
	machine->pmus_known = true;

	const char *path = arena_printf(&machine->arena, "%s/bus/event_source/devices",
					machine->sysfs_path);
	SCOPED(strings) names = { 0 };

	if (mishap_check(&machine->mishap, dir_list(path, &machine->arena, &names), path))
		for (size_t i = 0; i < names.len; i++)
			add_pmu(machine, path, names.at[i]);
	if (machine->chosen_model) {
		pmu_init_model(vector_add(&machine->pmus), machine->chosen_model);
		vector_sort(&machine->pmus, compare_pmus);
	}
	return &machine->pmus;
}

bool machine_smt_is_on(struct machine *machine)
{
	SCOPED(strbuf) value = { 0 };

	if (read_value(machine, "devices/system/cpu/smt/active", &value))
		return str_equal(strbuf_text(&value), "1");
	/* That file came with Linux 4.19. */
	return read_value(machine, "devices/system/cpu/cpu0/topology/thread_siblings_list",
			  &value) &&
	       strpbrk(strbuf_text(&value), ",-");
}

const struct pmu *machine_core_pmu(struct machine *machine)
{
	const struct pmus *pmus = machine_pmus(machine);

	vector_for_each(const struct pmu, pmu, pmus)
		if (pmu->is_core)
			return pmu;
	return NULL;
}

bool machine_has_core_pmu(struct machine *machine)
{
	machine_pmus(machine);
	return machine->has_core_pmu;
}

bool machine_is_hybrid(struct machine *machine)
{
	SCOPED(strbuf) type = { 0 };
	size_t cores = 0;

	/* Most machines answer with one file. */
	if (!machine->pmus_known && read_value(machine, "bus/event_source/devices/cpu/type", &type))
		return false;

	const struct pmus *pmus = machine_pmus(machine);

	vector_for_each(const struct pmu, pmu, pmus)
		cores += pmu->is_core;
	return cores > 1;
}

static const char *find_hypervisor(struct machine *machine)
{
	enum platform platform = machine_cpuinfo(machine)->platform;
	SCOPED(strbuf) value = { 0 };

	if (platform == PLATFORM_BARE_METAL)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(hypervisor_signs); i++) {
		const struct hypervisor_sign *sign = &hypervisor_signs[i];

		if (sign->also_on_metal && platform != PLATFORM_VIRTUAL)
			continue;
		if (read_value(machine, sign->file, &value) &&
		    strstr(strbuf_text(&value), sign->text))
			return sign->name;
	}
	return platform == PLATFORM_VIRTUAL ? "unknown" : NULL;
}

const char *machine_hypervisor(struct machine *machine)
{
	if (!machine->hypervisor_known)
		machine->hypervisor = find_hypervisor(machine);
	machine->hypervisor_known = true;
	return machine->hypervisor;
}
