/* What /proc/cpuinfo says, in the layout of any architecture. It owns no memory. Any thread. */
#pragma once

#include <stdbool.h>

#include "arch/arch.h"

enum platform { PLATFORM_UNSTATED, PLATFORM_BARE_METAL, PLATFORM_VIRTUAL };

struct cpuinfo {
	struct cpu_identity cpu; /* of the first CPU */
	enum platform platform;
};

/* What the file does not say is zero. Fails with errno, and keeps what was read until then. */
bool cpuinfo_read(const char *path, struct cpuinfo *info);
