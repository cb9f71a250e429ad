/* The kind of DSO for memory with no file behind it. It has no symbols. */
#include "base/str.h"
#include "code/symbol/dso_private.h"

/* Paths that the kernel makes up for memory with no file behind it. */
static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero",
						"/memfd:", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (str_after(path, prefixes[i]))
			return true;
	}
	return path[0] != '/';
}

static void init(struct dso *dso)
{
	if (str_equal(dso->path, "//anon") || !dso->path[0])
		dso->name = "[anon]";
}

static void load(struct dso *dso)
{
	dso_add_problem(dso, "the code in %s was made at run time", dso->name);
}

const struct dso_ops anon_dso_ops = {
	.keeps_frame_pointer = true,
	.no_file = "it was made at run time, as by a JIT compiler, and is in no file",
	.matches = is_anonymous,
	.init = init,
	.load = load,
};

/* The kernel's own pages, such as [vsyscall] and [uprobes], have no file either. */
bool dso_may_hold_jit_code(const struct dso *dso)
{
	const char *path = dso->path;

	return dso->ops == &anon_dso_ops && (path[0] != '[' || str_after(path, "[anon") ||
					     str_after(path, "[heap") || str_after(path, "[stack"));
}
