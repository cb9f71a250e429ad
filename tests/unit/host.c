/* Tests CPU lists, and what a host reads from made-up copies of /sys and /proc/cpuinfo. */
#include "pmu/host/host.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#include "base/file.h"
#include "unit.h"

#define PMUS "bus/event_source/devices/"
#define X86                                                                           \
	"processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 16\nmodel\t\t: 2\n" \
	"model name\t: Opteron: 2356\nstepping\t: 3\n"
#define ARM                                                                                  \
	"processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x1\n" \
	"CPU part\t: 0xd40\nCPU revision\t: 2\n\nprocessor\t: 1\nCPU part\t: 0xd05\n"
#define POWER                                                                \
	"processor\t: 0\ncpu\t\t: POWER7 (architected), altivec supported\n" \
	"revision\t: 2.1 (pvr 004d 0201)\n\nmodel\t\t: 8233\n"

struct tree {
	char *root;
	struct host *host;
};

static void put(const struct tree *tree, const char *relative, const char *content)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s", tree->root, relative);

	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}

	OWNED_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	assert_true(fd_write_all(fd, content, strlen(content)));
}

/* The host reads nothing until it is asked, so files may still be added. */
static struct tree tree_with(const char *cpuinfo)
{
	struct tree tree = { xstrdup("/tmp/pmt-sysfs-XXXXXX") };

	assert_non_null(mkdtemp(tree.root));

	OWNED_MEMORY char *cpuinfo_path = xasprintf("%s/cpuinfo", tree.root);

	put(&tree, "cpuinfo", cpuinfo);
	tree.host = host_new_at(tree.root, cpuinfo_path);
	return tree;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static void tree_release(struct tree *tree)
{
	nftw(tree->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	host_free(tree->host);
	free(tree->root);
}

static void assert_cpus(const struct cpuset *set, const char *expected)
{
	SCOPED(strbuf) text = { 0 };

	cpuset_format(set, &text);
	assert_string_equal(strbuf_text(&text), expected);
}

TEST(cpu_lists_are_sorted_and_merged)
{
	SCOPED(cpuset) set = { 0 };
	struct error err = { 0 };

	assert_true(cpuset_parse(&set, "8,2-3,0-2,11,10", &err));
	assert_cpus(&set, "0-3,8,10-11");
	assert_true(cpuset_has(&set, 8));
	assert_false(cpuset_has(&set, 9));
}

TEST(bad_cpu_lists_are_refused)
{
	static const char *const lists[] = { "", "1,", "-1", "3-1", "1-", "1 2", "0-4000000000" };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		SCOPED(cpuset) set = { 0 };
		struct error err = { 0 };

		assert_false(cpuset_parse(&set, lists[i], &err));
		assert_true(error_is_set(&err));
	}
}

TEST(every_architecture_is_identified)
{
	static const struct {
		const char *cpuinfo;
		struct cpu_identity cpu;
	} cases[] = {
		{ X86, { ARCH_X86_64, "AuthenticAMD", 16, 2, 3, "Opteron: 2356" } },
		{ ARM, { ARCH_ARM64, "", 0x41, 0xd40, 0x12, "Arm implementer 0x41, part 0xd40" } },
		{ POWER, { ARCH_POWERPC, "", 0, 0x4d, 0x201, "POWER7 (architected)" } },
		{ "revision : (pvr 0\n:\n", { ARCH_UNKNOWN } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(tree) tree = tree_with(cases[i].cpuinfo);

		assert_memory_equal(host_cpu(tree.host), &cases[i].cpu, sizeof(cases[i].cpu));
	}
	assert_int_equal(arch_from_name("ppc64le"), ARCH_POWERPC);
	assert_int_equal(arch_from_name("riscv64"), ARCH_UNKNOWN);
}

TEST(hypervisors_are_named)
{
	static const struct {
		const char *cpuinfo, *file, *content, *name;
	} cases[] = {
		{ X86 "flags\t: fpu hypervisor\n", "other", "", "unknown" },
		{ X86 "flags\t: hypervisor lm\n", "class/dmi/id/sys_vendor", "VMware, Inc.",
		  "VMware" },
		{ X86 "flags\t: fpu\n", "class/dmi/id/sys_vendor", "Amazon EC2", "none" },
		{ ARM, "class/dmi/id/sys_vendor", "QEMU\n", "QEMU" },
		{ ARM, "class/dmi/id/sys_vendor", "Ampere\n", "none" },
		{ POWER "platform : pSeries\n", "firmware/devicetree/base/model", "IBM,8",
		  "PowerVM" },
		{ POWER "platform : PowerNV\n", "firmware/devicetree/base/model", "IBM,8", "none" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(tree) tree = tree_with(cases[i].cpuinfo);

		put(&tree, cases[i].file, cases[i].content);

		const char *name = host_hypervisor(tree.host);

		assert_string_equal(name ? name : "none", cases[i].name);
	}
}

TEST(pmus_and_cpus_come_from_sysfs)
{
	SCOPED(tree) tree = tree_with(X86);

	put(&tree, "devices/system/cpu/online", "0-2,16-23\n");
	put(&tree, PMUS "power/type", "12\n");
	put(&tree, PMUS "power/cpumask", "0,6\n");
	put(&tree, PMUS "cpu_atom/type", "10\n");
	put(&tree, PMUS "cpu_atom/cpus", "16-23\n");
	put(&tree, PMUS "broken/type", "x\n");

	const struct pmus *pmus = host_pmus(tree.host);

	assert_cpus(host_online_cpus(tree.host), "0-2,16-23");
	assert_int_equal(pmus->len, 2);
	assert_string_equal(pmus->at[0].name, "cpu_atom");
	assert_int_equal(pmus->at[0].type, 10);
	assert_cpus(&pmus->at[0].cpus, "16-23");
	assert_cpus(&pmus->at[1].cpus, "0,6");
	assert_true(pmus->at[0].is_core && !pmus->at[1].is_core);
	assert_true(host_has_core_pmu(tree.host));
}

TEST(a_host_without_sysfs_still_has_cpus)
{
	OWNED(host) *host = host_new_at("/nonexistent", "/nonexistent");

	assert_true((long)host_online_cpus(host)->len >= sysconf(_SC_NPROCESSORS_ONLN));
	assert_false(host_has_core_pmu(host));
	assert_int_equal(host_cpu(host)->arch, ARCH_UNKNOWN);
}

RUN_TESTS(cmocka_unit_test(cpu_lists_are_sorted_and_merged),
	  cmocka_unit_test(bad_cpu_lists_are_refused),
	  cmocka_unit_test(every_architecture_is_identified),
	  cmocka_unit_test(hypervisors_are_named), cmocka_unit_test(pmus_and_cpus_come_from_sysfs),
	  cmocka_unit_test(a_host_without_sysfs_still_has_cpus))
