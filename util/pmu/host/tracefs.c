/* Lists tracepoints and their ids from tracefs, and mounts it privately for root if needed. */
#include "pmu/host/tracefs.h"

#include <fnmatch.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include "base/file.h"

#define NOT_MOUNTED "tracepoints need tracefs, which is not mounted"

static const char *const mount_points[] = { "kernel/tracing", "kernel/debug/tracing" };

static bool unreadable_error(const char *events, struct error *err)
{
	int length = (int)(strlen(events) - strlen("/events"));

	error_set(err, EACCES, "cannot read the tracepoints in %.*s", length, events);
	if (geteuid() == 0)
		return error_hint(err, "a container or a security module denies root access");
	return error_hint(err,
			  "run pmt as root, or let your group use tracefs: "
			  "sudo mount -o remount,gid=%u,mode=750 %.*s",
			  (unsigned)getgid(), length, events);
}

/* A mount that is attached nowhere: no other process sees it, and it ends with its descriptor. */
static int mount_detached(void)
{
	OWNED_FD int context_fd = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context_fd < 0 ||
	    syscall(SYS_fsconfig, context_fd, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, context_fd, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

/* Lists the systems through a private mount, when nothing is mounted at `usual`. */
static const char *list_unmounted(struct host *host, const char *usual, struct arena *arena,
				  struct strings *systems, struct error *err)
{
	int *fd = geteuid() == 0 ? host_tracefs_fd(host) : NULL;

	if (fd && *fd < 0)
		*fd = mount_detached();
	if (fd && *fd >= 0) {
		OWNED_MEMORY char *root = fd_path(*fd);
		const char *events = arena_printf(arena, "%s/events", root);

		if (dir_list(events, arena, systems))
			return events;
	}
	if (fd && errno == EPERM) {
		error_set(err, 0, NOT_MOUNTED ", and root may not mount it here");
		error_hint(err, "in a container, bind the host's %s or add CAP_SYS_ADMIN", usual);
		return NULL;
	}
	error_set(err, 0, NOT_MOUNTED);
	if (geteuid() == 0)
		error_hint(err, "mount it: mount -t tracefs nodev %s", usual);
	else
		error_hint(err, "run pmt as root, or mount it: sudo mount -t tracefs nodev %s",
			   usual);
	return NULL;
}

/* Lists the systems, and returns the folder that holds them. */
static const char *list_systems(struct host *host, struct arena *arena, struct strings *systems,
				struct error *err)
{
	const char *sysfs = host_sysfs_path(host);
	const char *usual = arena_printf(arena, "%s/%s", sysfs, mount_points[0]);

	for (size_t i = 0; i < ARRAY_SIZE(mount_points); i++) {
		const char *events = arena_printf(arena, "%s/%s/events", sysfs, mount_points[i]);

		if (read_error_check(host_read_error(host), dir_list(events, arena, systems),
				     events))
			return events;
		/* An unreadable debugfs does not show that tracefs is mounted inside it. */
		if (i == 0 && (errno == EACCES || errno == EPERM)) {
			unreadable_error(events, err);
			return NULL;
		}
	}
	if (access(usual, F_OK) == 0)
		return list_unmounted(host, usual, arena, systems, err);
	error_set(err, 0, NOT_MOUNTED);
	error_hint(err, "%s is absent: the kernel lacks tracing, or a container hides it", usual);
	return NULL;
}

static bool add_system(struct tracepoints *found, const char *events, const char *system,
		       const char *glob, struct arena *arena, struct error *err)
{
	OWNED_MEMORY char *folder = xasprintf("%s/%s", events, system);
	SCOPED(strings) names = { 0 };

	if (!dir_list(folder, arena, &names))
		return errno != EACCES || unreadable_error(events, err);
	for (size_t i = 0; i < names.len; i++) {
		if (fnmatch(glob, names.at[i], FNM_CASEFOLD) != 0)
			continue;

		OWNED_MEMORY char *path = xasprintf("%s/%s/id", folder, names.at[i]);
		int64_t id;

		errno = 0;
		if (file_read_number(path, &id))
			vector_push(found, (struct tracepoint){ system, names.at[i], (uint64_t)id,
								events });
		else if (errno == EACCES)
			return unreadable_error(events, err);
	}
	return true;
}

bool tracepoints_find(struct tracepoints *found, struct host *host, const char *system,
		      const char *name, struct arena *arena, struct error *err)
{
	SCOPED(strings) systems = { 0 };
	const char *events = list_systems(host, arena, &systems, err);

	for (size_t i = 0; i < systems.len; i++)
		if (fnmatch(system, systems.at[i], FNM_CASEFOLD) == 0 &&
		    !add_system(found, events, systems.at[i], name, arena, err))
			return false;
	return events != NULL;
}
