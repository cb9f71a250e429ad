/* Reads and caches the host's CPU identity, online CPUs, PMUs and hypervisor. */
#include "pmu/host/host.h"

#include <sched.h>
#include <stdio.h>

#include "base/file.h"
#include "base/str.h"
#include "base/suggest.h"
#include "pmu/host/cpuinfo.h"

struct host {
	const char *sysfs_path, *cpuinfo_path;
	struct cpuinfo cpuinfo;
	struct cpuset online_cpus;
	struct pmus pmus;
	struct tables tables;
	struct cpu_identity given_cpu; /* by $PERF_CPUID or --model; else its `arch` is unknown */
	struct known_table *chosen; /* by --model */
	const struct cpu_model *model;
	const char *hypervisor;
	bool is_live, has_core_pmu;
	bool cpuinfo_known, model_known, pmus_known, hypervisor_known;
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

static bool describe_cpu(struct host *host, const char *text, struct error *err)
{
	struct cpu_identity *cpu = &host->given_cpu;
	char *cpuid = str_trim(arena_strdup(&host->arena, text));

	if (cpuid_parse(cpuid, cpu)) {
		snprintf(cpu->name, sizeof(cpu->name), "%s", cpuid);
		return true;
	}
	error_set(err, 0, "PERF_CPUID is '%s', which names no CPU", text);
	return error_hint(err, "write it as in GenuineIntel-6-8F-8, a MIDR such as 0x410fd4f0, or "
			       "a PVR such as 0x004e0100");
}

struct host *host_new_described(struct error *err)
{
	const char *cpuid = secure_getenv("PERF_CPUID"), *sysfs = secure_getenv("SYSFS_PATH");
	OWNED(host) *host = host_new();

	if (sysfs && *sysfs && !str_equal(sysfs, host->sysfs_path)) {
		const char *cpuinfo = arena_printf(&host->arena, "%s/cpuinfo", sysfs);

		if (access(arena_printf(&host->arena, "%s/bus/event_source", sysfs), F_OK) != 0) {
			error_set(err, errno, "SYSFS_PATH is '%s', with no bus/event_source",
				  sysfs);
			error_hint(err, "set it to a copy of /sys, or unset it");
			return NULL;
		}
		host->sysfs_path = arena_strdup(&host->arena, sysfs);
		host->cpuinfo_path = access(cpuinfo, F_OK) == 0 ? cpuinfo : host->cpuinfo_path;
		host->is_live = false;
	}
	return !cpuid || !*cpuid || describe_cpu(host, cpuid, err) ? take(&host) : NULL;
}

struct host *host_new_with_cpu(const struct cpu_identity *cpu)
{
	struct host *host = xcalloc(1, sizeof(*host));

	*host = (struct host){ "", "", .given_cpu = *cpu, .tracefs_fd = -1, .cpuinfo_known = true };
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
	tables_release(&host->tables);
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
	return host->given_cpu.arch ? &host->given_cpu : &host_cpuinfo(host)->cpu;
}

struct cpu_identity host_cpu_of(struct host *host, const struct pmu *pmu)
{
	SCOPED(strbuf) midr = { 0 };
	struct cpu_identity cpu;

	if (host_cpu(host)->arch != ARCH_ARM64 || host->given_cpu.arch ||
	    !pmu_is_tied_to_cpus(pmu) || !host_is_hybrid(host))
		return *host_cpu(host);

	OWNED_MEMORY char *file = xasprintf("devices/system/cpu/cpu%d/regs/identification/midr_el1",
					    pmu->cpus.at[0]);

	/* Another core's tables would give wrong codes, so an unknown core gets none. */
	if (!read_value(host, file, &midr) || !cpuid_parse(strbuf_text(&midr), &cpu))
		cpu = (struct cpu_identity){ ARCH_ARM64 };
	return cpu;
}

const char *host_core_kind(struct host *host, const struct pmu *pmu)
{
	if (host->chosen && host->chosen->entry.pmu)
		return host->chosen->entry.pmu;
	return str_equal(pmu->name, "cpu") ? "cpu_core" : pmu->name;
}

struct tables *host_tables(struct host *host)
{
	return &host->tables;
}

static bool is_for_cpu(const struct known_table *table)
{
	return table->entry.cpus && table->entry.cpus->arch;
}

static bool is_model(const struct known_table *table)
{
	return (table->entry.kind == TABLE_MODEL || table->entry.kind == TABLE_CORE) &&
	       is_for_cpu(table);
}

/*
 * The name of a table may go on with a kind of core, as in alderlake_gracemont, or a revision. As a
 * last choice, a table of metrics or of uncore events stands for its CPU.
 */
static struct known_table *find_model(const struct known_tables *tables, const char *name)
{
	struct known_table *kind_of_core = NULL, *other = NULL;
	size_t length = strlen(name);

	known_tables_for_each(table, tables) {
		if (!is_for_cpu(table) || strncasecmp(table->entry.name, name, length) != 0)
			continue;
		if (!is_model(table))
			other = other || table->entry.name[length] ? other : table;
		else if (!table->entry.name[length])
			return table;
		else if (!kind_of_core && table->entry.name[length] == '_')
			kind_of_core = table;
	}
	return kind_of_core ? kind_of_core : other;
}

void host_list_models(struct host *host, struct strings *names, struct strings *titles)
{
	const struct known_tables *all = tables_all(&host->tables);

	known_tables_for_each(table, all) {
		if (!is_model(table) || strings_have(names, table->entry.name))
			continue;
		vector_push(names, table->entry.name);
		vector_push(titles, table->entry.title);
	}
}

static bool unknown_model_error(struct host *host, const char *name, struct error *err)
{
	struct suggestions suggestions = { .typed = name };
	SCOPED(strings) names = { 0 };
	SCOPED(strings) titles = { 0 };
	SCOPED(strbuf) built_in = { 0 };

	host_list_models(host, &names, &titles);
	for (size_t i = 0; i < names.len; i++) {
		suggestions_consider(&suggestions, names.at[i]);
		if (find_model(tables_built_in(&host->tables), names.at[i]))
			strbuf_add_item(&built_in, ", ", names.at[i]);
	}
	error_set(err, 0, "unknown CPU model '%s'", name);
	suggestions_hint(&suggestions, "", err);
	return error_hint(err, "the built-in models are %s; 'pmt events --all' shows imported ones",
			  strbuf_text(&built_in));
}

static void note_other_cpu(const char *what, const char *name, const struct cpu_identity *real,
			   struct notes *notes)
{
	notes_add(notes, NOTE_WRONG, "another CPU",
		  "%s %s is not this CPU{ (%s)}: its codes may count other events{ here}", what,
		  name, *real->name ? real->name : "unknown");
}

bool host_set_model(struct host *host, const char *name, struct notes *notes, struct error *err)
{
	struct known_table *table = find_model(tables_built_in(&host->tables), name);

	if (!table && !(table = find_model(tables_all(&host->tables), name)))
		return unknown_model_error(host, name, err);

	const struct cpu_table *entry = &table->entry;
	struct cpu_identity *cpu = &host->given_cpu;

	if (notes && !cpu_ranges_include(entry->cpus, &host_cpuinfo(host)->cpu))
		note_other_cpu("--model", entry->name, &host_cpuinfo(host)->cpu, notes);
	host->chosen = table;
	host->model = entry->kind == TABLE_MODEL ? tables_load(&host->tables, table) : NULL;
	host->model_known = host->model;
	*cpu = host->model ? host->model->identity : cpu_range_first(entry->cpus);
	if (!host->model)
		snprintf(cpu->name, sizeof(cpu->name), "%s", entry->title);
	return true;
}

void host_note_described(struct host *host, struct notes *notes)
{
	const struct cpu_identity *given = &host->given_cpu;

	if (!given->arch || host->chosen)
		return;

	const struct cpu_identity *real = &host_cpuinfo(host)->cpu;

	if (given->arch != real->arch || given->family != real->family ||
	    given->model != real->model)
		note_other_cpu("PERF_CPUID", given->name, real, notes);
}

const struct cpu_model *host_model(struct host *host)
{
	const struct known_tables *built_in = tables_built_in(&host->tables);

	known_tables_for_each(table, built_in) {
		if (host->model_known)
			break;
		if (table->entry.kind == TABLE_MODEL &&
		    cpu_ranges_include(table->entry.cpus, host_cpu(host)))
			host->model = tables_load(&host->tables, table);
	}
	host->model_known = true;
	return host->model;
}

const struct cpu_model *host_next_model(struct host *host, const struct cpu_model *previous)
{
	const struct known_tables *built_in = tables_built_in(&host->tables);
	bool is_next = !previous;

	known_tables_for_each(table, built_in) {
		if (table->entry.kind == TABLE_MODEL && is_next)
			return tables_load(&host->tables, table);
		is_next |= table->body == previous;
	}
	return NULL;
}

bool host_is_local(const struct host *host)
{
	return host->is_live && !host->given_cpu.arch;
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
	if (pmu.is_core && host->chosen)
		pmu_release(&pmu);
	else
		vector_push(&host->pmus, pmu);
}

static int compare_pmus(const void *a, const void *b)
{
	return strcmp(((const struct pmu *)a)->name, ((const struct pmu *)b)->name);
}

/* Gives a CPU that is only described a core PMU, so that its names and metrics can be shown. */
static void add_stand_in(struct host *host)
{
	const struct cpu_model *model = host_model(host);

	pmu_init_stand_in(vector_add(&host->pmus),
			  model ? model->formats : cpu_usual_formats(host_cpu(host)),
			  model ? model->aliases : cpu_usual_aliases(host_cpu(host)));
	vector_sort(&host->pmus, compare_pmus);
}

const struct pmus *host_pmus(struct host *host)
{
	if (host->pmus_known)
		return &host->pmus;
	host->pmus_known = true;

	const char *path = arena_printf(&host->arena, "%s/bus/event_source/devices",
					host->sysfs_path);
	SCOPED(strings) names = { 0 };

	if (*host->sysfs_path &&
	    read_error_check(&host->read_error, dir_list(path, &host->arena, &names), path))
		for (size_t i = 0; i < names.len; i++)
			add_pmu(host, path, names.at[i]);
	if (host->chosen || (host->given_cpu.arch && !host->has_core_pmu))
		add_stand_in(host);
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
	if (!host->pmus_known && *host->sysfs_path &&
	    read_value(host, "bus/event_source/devices/cpu/type", &type))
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
