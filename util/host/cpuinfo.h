/* What /proc/cpuinfo says, in the layout of any architecture. It owns no memory. Any thread. */
#pragma once

#include "arch/arch.h"

enum platform { PLATFORM_UNSTATED, PLATFORM_BARE_METAL, PLATFORM_VIRTUAL };

struct cpuinfo {
	struct cpu_identity cpu; /* of the first CPU */
	enum platform platform;
};

/* What the file does not say stays zero, as does everything if it cannot be read. */
struct cpuinfo cpuinfo_read(const char *path);
