/*
 * The program that tutorial.md profiles. It reads a web server's log, whose lines are
 * "PATH STATUS MILLISECONDS", and prints the median and the 99th percentile of each path.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PATHS 256

struct path {
	char name[64];
	int *times_ms;
	size_t count, errors;
};

static struct path paths[MAX_PATHS];
static size_t path_count;

static char *read_file(const char *name)
{
	FILE *file = fopen(name, "r");
	char *text = NULL;
	size_t capacity = 0;

	if (!file)
		err(1, "%s", name);
	if (getdelim(&text, &capacity, '\0', file) < 0)
		errx(1, "%s: nothing to read", name);
	fclose(file);
	return text;
}

static struct path *find_path(const char *name)
{
	for (size_t i = 0; i < path_count; i++)
		if (strcmp(paths[i].name, name) == 0)
			return &paths[i];
	if (path_count == MAX_PATHS)
		errx(1, "too many paths");
	snprintf(paths[path_count].name, sizeof(paths->name), "%s", name);
	return &paths[path_count++];
}

static void add_request(struct path *path, int status, int time_ms)
{
	int *times_ms = realloc(path->times_ms, (path->count + 1) * sizeof(int));

	if (!times_ms)
		errx(1, "out of memory");
	path->times_ms = times_ms;
	path->times_ms[path->count++] = time_ms;
	path->errors += status >= 500;
}

static void parse_log(char *text)
{
	for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		char name[sizeof(paths->name)];
		int status, time_ms;

		if (sscanf(line, "%63s %d %d", name, &status, &time_ms) == 3)
			add_request(find_path(name), status, time_ms);
	}
}

static int compare_times(const void *left, const void *right)
{
	int a = *(const int *)left, b = *(const int *)right;

	return (a > b) - (a < b);
}

static void print_path(struct path *path)
{
	qsort(path->times_ms, path->count, sizeof(int), compare_times);
	printf("%-16s %6zu requests %4zu errors   median %4d ms   p99 %4d ms\n", path->name,
	       path->count, path->errors, path->times_ms[path->count / 2],
	       path->times_ms[path->count * 99 / 100]);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: latency LOG");

	char *text = read_file(argv[1]);

	parse_log(text);
	free(text);
	for (size_t i = 0; i < path_count; i++)
		print_path(&paths[i]);
	return 0;
}
