/* Maps uname's machine names to architectures. */
#include "arch/arch.h"

#include "base/str.h"

enum arch arch_from_name(const char *name)
{
	static const struct {
		const char *name;
		enum arch arch;
	} names[] = {
		{ "x86_64", ARCH_X86_64 }, { "amd64", ARCH_X86_64 },  { "aarch64", ARCH_ARM64 },
		{ "arm64", ARCH_ARM64 },   { "ppc64", ARCH_POWERPC }, { "ppc64le", ARCH_POWERPC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (str_equal(name, names[i].name))
			return names[i].arch;
	return ARCH_UNKNOWN;
}
