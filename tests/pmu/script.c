/* Loads the script, matches its rules and writes the log. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmu.h"

enum { LOG_FD_FLOOR = 900 };

struct condition {
	const char *name;
	char operation;
	int64_t value;
};

static struct {
	bool active;
	_Atomic bool has_seen_open;
	int log_fd;
	char root[PATH_MAX];
	char **faked_paths;
	size_t faked_path_count;
	struct rule *rules;
	size_t rule_count;
} script;

static _Noreturn void give_up(const char *problem, const char *subject)
{
	fprintf(stderr, "test PMU: %s '%s'\n", problem, subject);
	_exit(99);
}

static void *grow(void *array, size_t count, size_t size)
{
	void *grown = reallocarray(array, count + 1, size);

	if (!grown)
		abort();
	memset((char *)grown + count * size, 0, size);
	return grown;
}

#define PUSH(array, count) ((array) = grow(array, count, sizeof(*(array))), &(array)[(count)++])

/* The rule keeps pointers into `line`. */
static void parse_rule(struct rule *rule, char *line)
{
	const char *word;

	rule->verb = strsep(&line, " ");
	while ((word = strsep(&line, " ")) && strcmp(word, "if") != 0)
		*PUSH(rule->numbers, rule->number_count) = strtoull(word, NULL, 0);
	while ((word = strsep(&line, " "))) {
		const char *operation = strsep(&line, " "), *value = strsep(&line, " ");

		if (!value)
			give_up("incomplete condition on", word);
		*PUSH(rule->conditions, rule->condition_count) =
			(struct condition){ word, operation[0], strtoull(value, NULL, 0) };
	}
}

static void load(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		give_up("cannot read", path);
	while (getline(&line, &size, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (line[0] == '/')
			*PUSH(script.faked_paths, script.faked_path_count) = strdup(line);
		else
			parse_rule(PUSH(script.rules, script.rule_count), strdup(line));
	}
	free(line);
	fclose(file);
}

/* The log stays open, so that it works when descriptors run out, and out of their way. */
static void open_log(const char *path)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0)
		give_up("cannot write", path);
	script.log_fd = fcntl(fd, F_DUPFD_CLOEXEC, LOG_FD_FLOOR);
	if (script.log_fd < 0)
		script.log_fd = fd;
	else
		close(fd);
}

/* Wrappers such as prlimit pass the library on; the program under test does not. */
__attribute__((constructor)) static void start(void)
{
	const char *folder = getenv("TEST_PMU"), *programs = getenv("TEST_PMU_PROGRAMS");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), ":%s:", program_invocation_short_name);
	if (!folder || !programs || !strstr(programs, path))
		return;
	snprintf(script.root, sizeof(script.root), "%s/root", folder);
	snprintf(path, sizeof(path), "%s/script", folder);
	load(path);
	snprintf(path, sizeof(path), "%s/log", folder);
	open_log(path);
	unsetenv("LD_PRELOAD");
	unsetenv("TEST_PMU");
	unsetenv("TEST_PMU_PROGRAMS");
	script.active = true;
}

bool script_is_active(void)
{
	return script.active;
}

void script_note_open(void)
{
	script.has_seen_open = true;
}

bool script_has_seen_open(void)
{
	return script.has_seen_open;
}

static bool holds(const struct condition *condition, struct rule *rule, const struct fact *facts)
{
	int64_t value;

	while (facts->name && strcmp(facts->name, condition->name) != 0)
		facts++;
	if (facts->name)
		value = facts->value;
	else if (strcmp(condition->name, "match") == 0)
		value = ++rule->matches;
	else
		give_up("a rule names the unknown field", condition->name);

	switch (condition->operation) {
	case '=':
		return value == condition->value;
	case '!':
		return value != condition->value;
	case '<':
		return value < condition->value;
	case '>':
		return value > condition->value;
	case '&':
		return value & condition->value;
	default:
		give_up("unknown operator after", condition->name);
	}
}

const struct rule *script_match(const char *verb, const struct fact *facts)
{
	for (size_t i = 0; i < script.rule_count; i++) {
		struct rule *rule = &script.rules[i];
		bool matches = strcmp(rule->verb, verb) == 0;

		for (size_t j = 0; matches && j < rule->condition_count; j++)
			matches = holds(&rule->conditions[j], rule, facts);
		if (matches)
			return rule;
	}
	return NULL;
}

const char *script_root_for(const char *path)
{
	for (size_t i = 0; i < script.faked_path_count; i++) {
		size_t length = strlen(script.faked_paths[i]);

		if (strncmp(path, script.faked_paths[i], length) == 0 &&
		    (path[length] == '/' || path[length] == '\0'))
			return script.root;
	}
	return NULL;
}

void script_log(const char *call, const struct fact *facts, int64_t result, int cause)
{
	char line[4096];
	int length = sprintf(line, "{\"call\":\"%s\",\"result\":%" PRId64 ",\"errno\":%d", call,
			     result, result < 0 ? cause : 0);

	for (; facts->name; facts++)
		length += sprintf(line + length, ",\"%s\":%" PRId64, facts->name, facts->value);
	length += sprintf(line + length, "}\n");
	if (write(script.log_fd, line, length) != length)
		give_up("cannot log", call);
	errno = cause;
}
