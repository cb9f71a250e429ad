/* What this process may do: its capabilities, what confines it, and its limits. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct privileges {
	/* In effect towards the kernel as a whole, so never inside a user namespace. */
	bool perfmon, sys_admin, ipc_lock;
	bool kernel_has_perfmon; /* CAP_PERFMON came with Linux 5.8 */
	bool in_user_namespace;
	bool in_container;
	bool has_seccomp_filter;
};

struct limit {
	uint64_t soft, hard; /* UINT64_MAX for none */
};

struct privileges privileges_read(void);
/* Gives up for good what came from pmt's own file: capabilities, set-user-ID and set-group-ID. */
bool privileges_drop_gained(void);

/* `resource` is as for getrlimit(), such as RLIMIT_NOFILE. */
struct limit limit_read(int resource);
bool limit_set_soft(int resource, uint64_t soft);
/* Lifts the soft limit to the hard one, and returns whether it rose. */
bool limit_raise(int resource);
