/* Architectures and CPU identities. Every architecture is always compiled in. It owns nothing. */
#pragma once

#include <stdint.h>

enum arch { ARCH_UNKNOWN, ARCH_X86_64, ARCH_ARM64, ARCH_POWERPC };

/* What pmt itself was compiled for. */
#if defined(__x86_64__)
#define ARCH_HOST ARCH_X86_64
#elif defined(__aarch64__)
#define ARCH_HOST ARCH_ARM64
#elif defined(__powerpc64__)
#define ARCH_HOST ARCH_POWERPC
#else
#define ARCH_HOST ARCH_UNKNOWN
#endif

struct cpu_identity {
	enum arch arch;
	char vendor[16]; /* x86 only: "GenuineIntel", "AuthenticAMD" */
	uint32_t family; /* x86 family, or Arm implementer */
	uint32_t model; /* x86 model, Arm part, or the upper half of POWER's PVR */
	uint32_t stepping; /* x86 stepping, Arm variant << 4 | revision, or the PVR's lower half */
	char name[64]; /* for people */
};

/* From uname's machine, such as "x86_64", "aarch64" or "ppc64le". */
enum arch arch_from_name(const char *name);
