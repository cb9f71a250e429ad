/* grant FILE CAPABILITY...: as "setcap CAPABILITY,...+ep FILE", for a guest that has no setcap. */
#include <endian.h>
#include <linux/capability.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

static uint64_t bit_of(const char *name)
{
	static const struct {
		const char *name;
		int number;
	} known[] = {
		{ "cap_ipc_lock", CAP_IPC_LOCK },
		{ "cap_perfmon", CAP_PERFMON },
		{ "cap_sys_admin", CAP_SYS_ADMIN },
		{ "cap_syslog", CAP_SYSLOG },
	};

	for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++)
		if (strcmp(name, known[i].name) == 0)
			return UINT64_C(1) << known[i].number;
	return 0;
}

int main(int argc, char **argv)
{
	uint64_t granted = 0;

	for (int i = 2; i < argc; i++) {
		if (!bit_of(argv[i]))
			return 2;
		granted |= bit_of(argv[i]);
	}
	if (!granted)
		return 2;

	struct vfs_cap_data data = {
		.magic_etc = htole32(VFS_CAP_REVISION_2 | VFS_CAP_FLAGS_EFFECTIVE),
		.data = { { .permitted = htole32((uint32_t)granted) },
			  { .permitted = htole32((uint32_t)(granted >> 32)) } },
	};

	if (setxattr(argv[1], "security.capability", &data, sizeof(data), 0) == 0)
		return 0;
	perror(argv[1]);
	return 1;
}
