/* What this process may do: its capabilities, what confines it, and its limits. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct privileges {
	/* Effective capabilities in the initial user namespace; false inside any other. */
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
/* Permanently drops the file capabilities, set-user-ID and set-group-ID of pmt's executable. */
bool privileges_drop_gained(void);

/* `resource` is as for getrlimit(), such as RLIMIT_NOFILE. */
struct limit limit_read(int resource);
bool limit_set_soft(int resource, uint64_t soft);
/* Lifts the soft limit to the hard one, and returns whether it rose. */
bool limit_raise(int resource);
