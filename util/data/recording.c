/* Fills in a recording's description of the host, and frees a recording. */
#include "data/recording.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/str.h"

#define WRITER_PREFIX "pmt "

void recording_describe_host(struct recording *recording, const struct cpu_identity *cpu)
{
	long online = sysconf(_SC_NPROCESSORS_ONLN), available = sysconf(_SC_NPROCESSORS_CONF);
	struct utsname host;

	recording->started_ns = clock_read_ns(CLOCK_REALTIME);
	if (uname(&host) == 0) {
		recording->hostname = arena_strdup(&recording->arena, host.nodename);
		recording->kernel_release = arena_strdup(&recording->arena, host.release);
		recording->arch_name = arena_strdup(&recording->arena, host.machine);
	}
	recording->cpu = *cpu;
	recording->cpu_description = arena_strdup(&recording->arena, cpu->name);
	recording->writer_version = WRITER_PREFIX PMT_VERSION;
	recording->cpus_online = MAX(online, 0);
	recording->cpus_available = MAX(available, 0);
}

void recording_describe_cputypes(struct recording *recording, struct host *host)
{
	if (!host_is_hybrid(host))
		return;

	const struct pmus *pmus = host_pmus(host);

	vector_for_each(const struct pmu, pmu, pmus) {
		if (!pmu->is_core || !pmu->cpus.len)
			continue;

		struct recorded_cputype *cputype = vector_add(&recording->cputypes);

		cputype->pmu = arena_strdup(&recording->arena, pmu->name);
		vector_for_each(const int, cpu, &pmu->cpus)
			cpuset_add(&cputype->cpus, *cpu);
	}
}

bool recording_is_by_pmt(const struct recording *recording)
{
	return recording->writer_version && str_after(recording->writer_version, WRITER_PREFIX);
}

void recording_release(struct recording *recording)
{
	evlist_release(&recording->evlist);
	vector_for_each(struct recorded_cputype, cputype, &recording->cputypes)
		cpuset_release(&cputype->cpus);
	vector_release(&recording->cputypes);
	strings_release(&recording->command_line);
	vector_release(&recording->binaries);
	vector_release(&recording->embedded);
	vector_release(&recording->jit);
	strbuf_release(&recording->tracing_data);
	notes_release(&recording->notes);
	notes_release(&recording->closing_notes);
	arena_release(&recording->arena);
	*recording = (struct recording){ 0 };
}
