/* Reads and drops this process's capabilities, detects containers, and sets resource limits. */
#include "pmu/host/privilege.h"

#include <sys/auxv.h>
#include <sys/capability.h>
#include <sys/resource.h>

#include "base/file.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

/* The kernel's PROC_USER_INIT_INO. */
#define FIRST_USER_NAMESPACE_INODE 0xeffffffd

static bool in_user_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) == 0 &&
	       status.st_ino != FIRST_USER_NAMESPACE_INODE;
}

static bool in_container(void)
{
	static const char *const markers[] = {
		"/.dockerenv",
		"/run/.containerenv",
		"/run/systemd/container",
	};

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		if (access(markers[i], F_OK) == 0)
			return true;
	return getenv("KUBERNETES_SERVICE_HOST") != NULL;
}

/* Reads /proc, because the filter may forbid prctl() too. */
static bool has_seccomp_filter(void)
{
	SCOPED(strbuf) status = { 0 };

	return file_read("/proc/self/status", &status) &&
	       strstr(strbuf_text(&status), "\nSeccomp:\t2");
}

static bool is_effective(cap_t capabilities, cap_value_t which)
{
	cap_flag_value_t flag;

	return cap_get_flag(capabilities, which, CAP_EFFECTIVE, &flag) == 0 && flag == CAP_SET;
}

struct privileges privileges_read(void)
{
	struct privileges privileges = {
		.kernel_has_perfmon = CAP_IS_SUPPORTED(CAP_PERFMON),
		.in_user_namespace = in_user_namespace(),
		.in_container = in_container(),
		.has_seccomp_filter = has_seccomp_filter(),
	};
	cap_t capabilities = privileges.in_user_namespace ? NULL : cap_get_proc();

	if (capabilities) {
		privileges.perfmon = is_effective(capabilities, CAP_PERFMON);
		privileges.sys_admin = is_effective(capabilities, CAP_SYS_ADMIN);
		privileges.ipc_lock = is_effective(capabilities, CAP_IPC_LOCK);
		cap_free(capabilities);
	}
	return privileges;
}

bool privileges_drop_gained(void)
{
	uid_t user = getuid();
	gid_t group = getgid();

	if (!getauxval(AT_SECURE))
		return true;
	if (setresgid(group, group, group) != 0 || setresuid(user, user, user) != 0)
		return false;
	if (user == 0)
		return true;

	/* The inheritable set is the caller's own. */
	cap_t capabilities = cap_get_proc();
	bool dropped = capabilities && cap_clear_flag(capabilities, CAP_EFFECTIVE) == 0 &&
		       cap_clear_flag(capabilities, CAP_PERMITTED) == 0 &&
		       cap_set_proc(capabilities) == 0;

	cap_free(capabilities);
	return dropped;
}

struct limit limit_read(int resource)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(resource, &limit);
	return (struct limit){ limit.rlim_cur, limit.rlim_max };
}

bool limit_set_soft(int resource, uint64_t soft)
{
	return setrlimit(resource, &(struct rlimit){ soft, limit_read(resource).hard }) == 0;
}

bool limit_raise(int resource)
{
	struct limit limit = limit_read(resource);

	return limit.soft < limit.hard && limit_set_soft(resource, limit.hard);
}
