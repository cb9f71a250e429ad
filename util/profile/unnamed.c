/* Shortens the reason why a module has no names. */
#include "profile/unnamed.h"

#include "base/str.h"

char *unnamed_short_cause(const struct dso *dso, const char *cause)
{
	const char *path = strstr(cause, dso_path(dso));

	if (dso_is_generated(dso) && dso_problem(dso))
		return xstrdup("it is JIT code with no usable map");
	if (!path)
		return xstrdup(cause);
	return xasprintf("%.*s%s%s", (int)(path - cause), cause, dso_name(dso),
			 path + strlen(dso_path(dso)));
}
