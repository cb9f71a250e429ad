/* Matches a CPU against ranges of models, and converts its identity to and from perf's text. */
#include "arch/cpuid.h"

#include <stdio.h>

#include "base/str.h"

/* clang-format off */
#define AMD(...) { ARCH_X86_64, "AuthenticAMD", __VA_ARGS__ }

const struct cpu_range zen_cpus[] = {
	AMD(0x17), AMD(0x19), AMD(0x1a), { ARCH_X86_64, "HygonGenuine", 0x18 }, { 0 },
};
const struct cpu_range zen3_cpus[] = { AMD(0x19, 0x00, 0x0f), AMD(0x19, 0x20, 0x5f), { 0 } };
const struct cpu_range zen4_cpus[] = { AMD(0x19, 0x10, 0x1f), AMD(0x19, 0x60, 0xaf), { 0 } };
const struct cpu_range zen5_cpus[] = {
	AMD(0x1a, 0x00, 0x2f), AMD(0x1a, 0x40, 0x4f), AMD(0x1a, 0x60, 0x7f), { 0 },
};

const struct amd_server amd_servers[] = {
	{ "naples", "AMD EPYC Naples", { AMD(0x17, 0x00, 0x0f) } },
	{ "rome", "AMD EPYC Rome", { AMD(0x17, 0x30, 0x3f) } },
	{ "milan", "AMD EPYC Milan", { AMD(0x19, 0x00, 0x0f) } },
	{ "genoa", "AMD EPYC Genoa", { AMD(0x19, 0x10, 0x1f) }, true },
	{ "bergamo", "AMD EPYC Bergamo", { AMD(0x19, 0xa0, 0xaf) }, true },
	{ "turin", "AMD EPYC Turin", { AMD(0x1a, 0x00, 0x1f) }, true },
	{ 0 },
};
/* clang-format on */

static bool is_within(uint32_t value, uint32_t first, uint32_t last)
{
	return value >= first && value <= MAX(first, last);
}

static bool range_includes(const struct cpu_range *range, const struct cpu_identity *cpu)
{
	return range->arch == cpu->arch && (!range->family || range->family == cpu->family) &&
	       ((!range->model && !range->last_model) ||
		is_within(cpu->model, range->model, range->last_model)) &&
	       (!range->stepping_matters ||
		is_within(cpu->stepping, range->stepping, range->last_stepping)) &&
	       (!range->vendor || str_equal_nocase(range->vendor, cpu->vendor));
}

bool cpu_ranges_include(const struct cpu_range *ranges, const struct cpu_identity *cpu)
{
	for (const struct cpu_range *range = ranges; range && range->arch; range++)
		if (range_includes(range, cpu))
			return true;
	return false;
}

const struct amd_server *amd_server_of(const struct cpu_identity *cpu)
{
	for (const struct amd_server *server = amd_servers; server->name; server++)
		if (cpu_ranges_include(server->cpus, cpu))
			return server;
	return NULL;
}

struct cpu_identity cpu_range_first(const struct cpu_range *range)
{
	struct cpu_identity cpu = { range->arch, "", range->family, range->model, range->stepping };

	snprintf(cpu.vendor, sizeof(cpu.vendor), "%s", range->vendor ? range->vendor : "");
	return cpu;
}

/* Reads "-NUMBER", and steps over it. */
static bool parse_part(const char **at, unsigned base, uint32_t *part)
{
	const char *digits = *at + 1;
	uint64_t value;

	if (**at != '-')
		return false;
	*at = strchrnul(digits, '-');
	if (!parse_digits(digits, (size_t)(*at - digits), base, &value) || value > UINT16_MAX)
		return false;
	*part = (uint32_t)value;
	return true;
}

static bool parse_x86(const char *text, struct cpu_identity *cpu)
{
	const char *at = strchr(text, '-');

	if (at == text || at - text >= (ptrdiff_t)sizeof(cpu->vendor))
		return false;
	cpu->arch = ARCH_X86_64;
	memcpy(cpu->vendor, text, (size_t)(at - text));
	return parse_part(&at, 10, &cpu->family) && parse_part(&at, 16, &cpu->model) &&
	       (!*at || (parse_part(&at, 16, &cpu->stepping) && !*at));
}

bool cpuid_parse(const char *text, struct cpu_identity *cpu)
{
	const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
	uint64_t id;

	*cpu = (struct cpu_identity){ 0 };
	if (strchr(text, '-'))
		return parse_x86(text, cpu);
	if (!parse_digits(digits, strlen(digits), 16, &id) || id > UINT32_MAX || id <= UINT16_MAX)
		return false;
	/* A MIDR starts with its implementer, and no PVR of a POWER processor fills that byte. */
	if (id >> 24)
		*cpu = (struct cpu_identity){ ARCH_ARM64, "", id >> 24, id >> 4 & 0xfff,
					      (id >> 16 & 0xf0) | (id & 0xf) };
	else
		*cpu = (struct cpu_identity){ ARCH_POWERPC, "", 0, id >> 16, id & 0xffff };
	return true;
}

void cpuid_format(const struct cpu_identity *cpu, struct strbuf *out)
{
	if (cpu->arch == ARCH_X86_64)
		strbuf_printf(out, "%s-%u-%X-%X", cpu->vendor, cpu->family, cpu->model,
			      cpu->stepping);
	else if (cpu->arch == ARCH_ARM64)
		strbuf_printf(out, "0x00000000%02x%xf%03x%x", cpu->family, cpu->stepping >> 4,
			      cpu->model, cpu->stepping & 0xf);
	else if (cpu->arch == ARCH_POWERPC)
		strbuf_printf(out, "0x%04x%04x", cpu->model, cpu->stepping);
	else
		strbuf_add_text(out, "unknown");
}
