/*
 * The machines on which names are resolved: the host, a hybrid CPU, and each model. The first byte
 * of an input picks one. All but the host have a small sysfs of their own, in a temporary folder.
 */
#pragma once

#include <ftw.h>

#include "base/table/text.h"
#include "inputs.h"
#include "pmu/event/event.h"

#define DEVICES "bus/event_source/devices/"
#define TRACEPOINTS "kernel/tracing/events/"

/* No kernel has these types and ids, so asking whether an event is permitted opens nothing. */
static const struct model_file sysfs_files[] = {
	{ "cpuinfo", "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t: 151" },
	{ "devices/system/cpu/online", "0-3" },
	{ "devices/system/cpu/smt/active", "1" },
	{ DEVICES "software/type", "1" },
	{ DEVICES "cpu_core/type", "4" },
	{ DEVICES "cpu_core/cpus", "0-1" },
	{ DEVICES "cpu_core/caps/slots", "6" },
	{ DEVICES "cpu_core/format/event", "config:0-7" },
	{ DEVICES "cpu_core/format/umask", "config:8-15" },
	{ DEVICES "cpu_core/format/ldlat", "config1:0-15" },
	{ DEVICES "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ DEVICES "cpu_core/events/slots", "event=0x00,umask=0x4" },
	{ DEVICES "cpu_core/events/topdown-retiring", "event=0x00,umask=0x80" },
	{ DEVICES "cpu_core/events/topdown-bad-spec", "event=0x00,umask=0x81" },
	{ DEVICES "cpu_core/events/topdown-fe-bound", "event=0x00,umask=0x82" },
	{ DEVICES "cpu_core/events/topdown-be-bound", "event=0x00,umask=0x83" },
	{ DEVICES "cpu_atom/type", "1010" },
	{ DEVICES "cpu_atom/cpus", "2-3" },
	{ DEVICES "cpu_atom/format/event", "config:0-7,32-35" },
	{ DEVICES "cpu_atom/events/mem-loads", "event=0xd0" },
	{ DEVICES "cpu_atom/events/topdown-retiring", "event=0xc2" },
	{ DEVICES "cpu_atom/events/topdown-bad-spec", "event=0x73" },
	{ DEVICES "cpu_atom/events/topdown-fe-bound", "event=0x71" },
	{ DEVICES "cpu_atom/events/topdown-be-bound", "event=0x74" },
	{ DEVICES "uncore_imc_0/type", "1020" },
	{ DEVICES "uncore_imc_0/cpumask", "0" },
	{ DEVICES "uncore_imc_0/format/event", "config:0-7" },
	{ DEVICES "uncore_imc_0/format/core", "config2:0-15" },
	{ DEVICES "uncore_imc_0/events/reads", "event=0x04" },
	{ DEVICES "uncore_imc_0/events/reads.scale", "6.103515625e-5" },
	{ DEVICES "uncore_imc_0/events/reads.unit", "MiB" },
	{ DEVICES "uncore_imc_0/events/stalls", "event=0x05,core=?" },
	{ DEVICES "uncore_imc_1/type", "1021" },
	{ DEVICES "uncore_imc_1/cpumask", "0" },
	{ DEVICES "uncore_imc_1/format/event", "config:0-7" },
	{ DEVICES "uncore_imc_1/events/reads", "event=0x04" },
	{ DEVICES "uncore_imc_1/events/reads.scale", "6.103515625e-5" },
	{ TRACEPOINTS "sched/sched_switch/id", "100001" },
	{ TRACEPOINTS "sched/sched_wakeup/id", "100002" },
	{ TRACEPOINTS "syscalls/sys_enter_write/id", "100003" },
};

static char sysfs_folder[] = P_tmpdir "/pmt-fuzz-XXXXXX";

static inline int remove_entry(const char *path, const struct stat *status, int kind,
			       struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static inline void remove_sysfs(void)
{
	nftw(sysfs_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void write_sysfs_file(const struct model_file *wanted)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s", sysfs_folder, wanted->name);

	for (char *slash = path + strlen(sysfs_folder); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}

	FILE *file = fopen(path, "we");

	REQUIRE(file && fprintf(file, "%s\n", wanted->text) > 0 && fclose(file) == 0);
}

static inline struct host *host_in_sysfs(const struct cpu_model *model)
{
	OWNED_MEMORY char *cpuinfo = xasprintf("%s/cpuinfo", sysfs_folder);
	struct host *host = host_new_at(sysfs_folder, cpuinfo);
	struct error err;

	REQUIRE(!model || host_set_model(host, model->name, NULL, &err));
	return host;
}

/* The host, the hybrid, and then the built-in models. */
static inline struct host *host_picked_by(uint8_t byte)
{
	static VECTOR(struct host *) machines;

	if (!machines.len) {
		REQUIRE(mkdtemp(sysfs_folder) && atexit(remove_sysfs) == 0);
		for (size_t i = 0; i < ARRAY_SIZE(sysfs_files); i++)
			write_sysfs_file(&sysfs_files[i]);
		vector_push(&machines, host_new());
		vector_push(&machines, host_in_sysfs(NULL));
		host_models_for_each(model, machines.at[0])
			vector_push(&machines, host_in_sysfs(model));
	}
	return machines.at[byte % machines.len];
}

/* A refusal says something, and shows no byte that a terminal would act on. */
static inline void check_refusal(const struct error *err)
{
	OWNED_MEMORY char *text = NULL;
	size_t size;
	struct text_output out = { open_memstream(&text, &size), .width = 80 };

	REQUIRE(error_is_set(err));
	text_write_error(&out, err);
	fclose(out.file);
	for (const char *at = text; *at;) {
		uint32_t c;
		size_t length = utf8_decode(at, &c);

		REQUIRE(length && (c == '\n' || !code_point_is_unsafe(c)));
		at += length;
	}
}

/* Names tile the events, and each group's leader comes first and leads itself. */
static inline void check_event_list(const struct event_list *list)
{
	size_t next = 0;

	vector_for_each(const struct event_name, name, &list->names) {
		REQUIRE(name->first == next && name->count && *name->text && name->scale > 0);
		next += name->count;
	}
	REQUIRE(next == list->events.len);
	for (size_t i = 0; i < list->events.len; i++) {
		const struct event *event = &list->events.at[i];

		REQUIRE(event->leader <= i &&
			list->events.at[event->leader].leader == event->leader);
		REQUIRE(event->sign == 1 || event->sign == -1);
	}
}
