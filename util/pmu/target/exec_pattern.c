/* Matches a regular expression against a process's executable, name and script. */
#include "pmu/target/exec_pattern.h"

#include <ctype.h>
#include <regex.h>

struct pattern {
	regex_t regex;
	char *text;
};

/* regcomp() does not say where it failed, so find the longest prefix that compiles. */
static size_t error_offset(const char *text, int fault)
{
	size_t length = strlen(text);

	while (length-- > 1) {
		OWNED_MEMORY char *start = xstrndup(text, length);
		regex_t regex;
		int result = regcomp(&regex, start, REG_EXTENDED | REG_NOSUB);

		if (result == 0)
			regfree(&regex);
		if (result == 0 || (result == REG_EPAREN && fault != REG_EPAREN))
			return length;
	}
	return 0;
}

struct pattern *pattern_compile(const char *text, struct error *err)
{
	OWNED_MEMORY struct pattern *pattern = xcalloc(1, sizeof(*pattern));
	int fault = regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (!fault) {
		pattern->text = xstrdup(text);
		return take(&pattern);
	}

	size_t offset = error_offset(text, fault);

	regerror(fault, &pattern->regex, reason, sizeof(reason));
	reason[0] = (char)tolower((unsigned char)reason[0]);
	error_set(err, 0, "bad pattern at column %zu: %s", offset + 1, reason);
	error_point_at(err, text, offset);
	if (text[offset] == '*')
		error_hint(err, "it is a regular expression, not a glob: '.*' matches any text");
	else
		error_hint(err, "it is a regular expression, as for 'grep -E': "
				"a backslash makes the next character plain");
	return NULL;
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	regfree(&pattern->regex);
	free(pattern->text);
	free(pattern);
}

const char *pattern_text(const struct pattern *pattern)
{
	return pattern->text;
}

bool pattern_matches(const struct pattern *pattern, const struct exec_name *exec)
{
	return (exec->path && regexec(&pattern->regex, exec->path, 0, NULL, 0) == 0) ||
	       (exec->script && regexec(&pattern->regex, exec->script, 0, NULL, 0) == 0) ||
	       regexec(&pattern->regex, exec->name, 0, NULL, 0) == 0;
}
