/* Parses /proc/cpuinfo of x86, Arm and POWER. */
#include "pmu/host/cpuinfo.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/str.h"

static uint32_t number(const char *text)
{
	uint64_t value;

	return parse_u64(text, &value) ? (uint32_t)value : 0;
}

static bool has_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
		if ((at == text || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static void read_x86_field(struct cpuinfo *info, const char *key, const char *value)
{
	struct cpu_identity *cpu = &info->cpu;

	if (str_equal(key, "vendor_id")) {
		cpu->arch = ARCH_X86_64;
		info->platform = PLATFORM_BARE_METAL;
		snprintf(cpu->vendor, sizeof(cpu->vendor), "%s", value);
	} else if (cpu->arch != ARCH_X86_64) {
		return; /* other architectures use the keys below for other things */
	} else if (str_equal(key, "cpu family")) {
		cpu->family = number(value);
	} else if (str_equal(key, "model")) {
		cpu->model = number(value);
	} else if (str_equal(key, "stepping")) {
		cpu->stepping = number(value);
	} else if (str_equal(key, "model name")) {
		snprintf(cpu->name, sizeof(cpu->name), "%s", value);
	} else if (str_equal(key, "flags") && has_word(value, "hypervisor")) {
		info->platform = PLATFORM_VIRTUAL;
	}
}

static void read_arm_field(struct cpuinfo *info, const char *key, const char *value)
{
	struct cpu_identity *cpu = &info->cpu;

	if (str_equal(key, "CPU implementer")) {
		cpu->arch = ARCH_ARM64;
		cpu->family = number(value);
	} else if (str_equal(key, "CPU variant")) {
		cpu->stepping |= number(value) << 4;
	} else if (str_equal(key, "CPU revision")) {
		cpu->stepping |= number(value);
	} else if (str_equal(key, "CPU part")) {
		cpu->model = number(value);
		snprintf(cpu->name, sizeof(cpu->name), "Arm implementer 0x%02x, part 0x%03x",
			 cpu->family, cpu->model);
	}
}

/* The PVR, as in "2.1 (pvr 003f 0201)", names the real CPU even in a compatibility mode. */
static void read_pvr(struct cpu_identity *cpu, const char *revision)
{
	const char *pvr = strstr(revision, "(pvr ");
	uint64_t upper, lower;

	if (!pvr || strlen(pvr) < strlen("(pvr 003f 0201)") ||
	    !parse_digits(pvr + 5, 4, 16, &upper) || !parse_digits(pvr + 10, 4, 16, &lower))
		return;
	cpu->arch = ARCH_POWERPC;
	cpu->model = (uint32_t)upper;
	cpu->stepping = (uint32_t)lower;
}

static void read_power_field(struct cpuinfo *info, const char *key, const char *value)
{
	struct cpu_identity *cpu = &info->cpu;

	if (str_equal(key, "cpu"))
		snprintf(cpu->name, sizeof(cpu->name), "%.*s", (int)strcspn(value, ","), value);
	else if (str_equal(key, "revision"))
		read_pvr(cpu, value);
	else if (str_equal(key, "platform") && str_equal(value, "pSeries"))
		info->platform = PLATFORM_VIRTUAL;
	else if (str_equal(key, "platform") && str_equal(value, "PowerNV"))
		info->platform = PLATFORM_BARE_METAL;
}

static void read_fields(struct cpuinfo *info, FILE *file)
{
	OWNED_MEMORY char *line = NULL;
	size_t capacity = 0;

	while (getline(&line, &capacity, file) > 0) {
		char *colon = strchr(line, ':');

		/* Each CPU costs the kernel time to print. Only POWER says more after the first. */
		if (!colon && (info->cpu.arch == ARCH_X86_64 || info->cpu.arch == ARCH_ARM64))
			return;
		if (!colon)
			continue;
		*colon = '\0';

		const char *key = str_trim(line), *value = str_trim(colon + 1);

		read_x86_field(info, key, value);
		read_arm_field(info, key, value);
		read_power_field(info, key, value);
	}
}

bool cpuinfo_read(const char *path, struct cpuinfo *info)
{
	OWNED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	*info = (struct cpuinfo){ 0 };
	if (!file)
		return false;
	take_fd(&fd);
	read_fields(info, file);

	int cause = ferror(file) ? errno : 0;

	fclose(file);
	errno = cause;
	return !cause;
}
