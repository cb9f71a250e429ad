/* The list of CPU models with built-in event tables, and their detection. */
#include "arch/model.h"

#include "base/str.h"

extern const struct cpu_model barcelona_model, shanghai_model, istanbul_model;
extern const struct cpu_model haswell_model, haswell_ep_model, power7_model;

const struct cpu_model *const cpu_models[] = {
	&barcelona_model,
	&shanghai_model,
	&istanbul_model,
	&haswell_model,
	&haswell_ep_model,
	&power7_model,
	NULL,
};

/* The first row that matches decides. */
static const struct {
	const char *name;
	enum arch arch;
	const char *vendor;
	uint32_t family, first_model, last_model;
} detected[] = {
	{ "shanghai", ARCH_X86_64, "AuthenticAMD", 0x10, 4, 6 },
	{ "istanbul", ARCH_X86_64, "AuthenticAMD", 0x10, 8, 9 },
	{ "barcelona", ARCH_X86_64, "AuthenticAMD", 0x10, 0, UINT32_MAX },
	{ "haswell", ARCH_X86_64, "GenuineIntel", 6, 0x3c, 0x3c },
	{ "haswell", ARCH_X86_64, "GenuineIntel", 6, 0x45, 0x46 },
	{ "haswell-ep", ARCH_X86_64, "GenuineIntel", 6, 0x3f, 0x3f },
	{ "power7", ARCH_POWERPC, "", 0, 0x3f, 0x3f },
	{ "power7", ARCH_POWERPC, "", 0, 0x4a, 0x4a },
};

const struct cpu_model *cpu_model_detect(const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(detected); i++) {
		if (cpu->arch == detected[i].arch && str_equal(cpu->vendor, detected[i].vendor) &&
		    cpu->family == detected[i].family && cpu->model >= detected[i].first_model &&
		    cpu->model <= detected[i].last_model)
			return cpu_model_find(detected[i].name);
	}
	return NULL;
}

const struct cpu_model *cpu_model_find(const char *name)
{
	for (const struct cpu_model *const *model = cpu_models; *model; model++)
		if (str_equal_nocase((*model)->name, name))
			return *model;
	return NULL;
}

const char *topic_name(enum topic topic)
{
	static const char *const names[] = {
		[TOPIC_OTHER] = "other",
		[TOPIC_PIPELINE] = "pipeline",
		[TOPIC_FRONTEND] = "frontend",
		[TOPIC_BRANCH] = "branch",
		[TOPIC_CACHE] = "cache",
		[TOPIC_TLB] = "tlb",
		[TOPIC_MEMORY] = "memory",
		[TOPIC_FLOATING_POINT] = "floating-point",
		[TOPIC_STALL] = "stall",
		[TOPIC_INTERCONNECT] = "interconnect",
		[TOPIC_TRANSACTION] = "transaction",
		[TOPIC_SYSTEM] = "system",
	};

	return names[topic];
}
