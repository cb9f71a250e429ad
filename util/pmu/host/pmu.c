/* Reads a PMU's type, CPUs, formats and aliases from /sys/bus/event_source/devices. */
#include "pmu/host/pmu.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/file.h"
#include "base/str.h"

struct pmu_files {
	const char *folder; /* NULL if a model stands in */
	struct read_error *read_error;
	struct pmu_formats formats;
	struct pmu_aliases aliases; /* an alias's `terms` is NULL until it is read */
	bool formats_known, aliases_listed;
	struct arena arena;
};

/* Returns NULL if there is no such file. */
static const char *read_text(struct pmu_files *files, const char *prefix, const char *name,
			     const char *suffix)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s%s%s", files->folder, prefix, name, suffix);
	SCOPED(strbuf) text = { 0 };

	if (!read_error_check(files->read_error, file_read_value(path, &text), path))
		return NULL;
	return str_trim(arena_strdup(&files->arena, strbuf_text(&text)));
}

static void list_folder(struct pmu_files *files, const char *name, struct strings *names)
{
	if (!files->folder)
		return;

	const char *path = arena_printf(&files->arena, "%s/%s", files->folder, name);

	read_error_check(files->read_error, dir_list(path, &files->arena, names), path);
}

bool pmu_init(struct pmu *pmu, const char *devices_path, const char *name,
	      struct read_error *read_error)
{
	struct pmu_files *files = xcalloc(1, sizeof(*files));
	struct error ignored;
	uint64_t type;

	*pmu = (struct pmu){ .name = name, .files = files };
	files->read_error = read_error;
	files->folder = arena_printf(&files->arena, "%s/%s", devices_path, name);

	const char *text = read_text(files, "", "type", "");

	if (!text || !parse_u64(text, &type)) {
		pmu_release(pmu);
		return false;
	}
	pmu->type = (uint32_t)type;
	text = read_text(files, "", "cpus", "");
	pmu->is_core = text || str_equal(name, "cpu");
	if (!pmu->is_core)
		text = read_text(files, "", "cpumask", "");
	if (text && !cpuset_parse(&pmu->cpus, text, &ignored))
		cpuset_release(&pmu->cpus);
	return true;
}

static bool parse_bit(const char **at, uint64_t *bit)
{
	const char *digits = *at;

	*at += strspn(digits, "0123456789");
	return parse_digits(digits, (size_t)(*at - digits), 10, bit) && *bit < 64;
}

/* From "config:0-7,32-35". A format that pmt cannot fill is left out. */
static void add_format(struct pmu_files *files, const char *name, const char *text)
{
	struct pmu_format format = { .name = name };
	const char *at = text ? str_after(text, "config") : NULL;

	if (!at)
		return;
	if (*at == '1' || *at == '2')
		format.word = (unsigned)(*at++ - '0');
	for (char separator = ':'; *at == separator; separator = ',') {
		uint64_t low, high;

		at++;
		if (!parse_bit(&at, &low))
			return;
		high = low;
		if (*at == '-') {
			at++;
			if (!parse_bit(&at, &high))
				return;
		}
		format.bits |= UINT64_MAX << low & UINT64_MAX >> (63 - high);
	}
	if (!*at && format.bits)
		vector_push(&files->formats, format);
}

void pmu_init_stand_in(struct pmu *pmu, const struct model_file *formats,
		       const struct model_file *aliases)
{
	struct pmu_files *files = xcalloc(1, sizeof(*files));

	*pmu = (struct pmu){ "cpu", PERF_TYPE_RAW, .is_core = true, .files = files };
	for (const struct model_file *file = formats; file && file->name; file++)
		add_format(files, file->name, file->text);
	for (const struct model_file *file = aliases; file && file->name; file++) {
		struct pmu_alias *last = files->aliases.len ? vector_last(&files->aliases) : NULL;
		const char *suffix = last ? str_after(file->name, last->name) : NULL;

		if (suffix && str_equal(suffix, ".scale"))
			parse_real(file->text, &last->scale);
		else if (!strchr(file->name, '.'))
			vector_push(&files->aliases,
				    (struct pmu_alias){ file->name, file->text, "", 1 });
	}
}

void pmu_release(struct pmu *pmu)
{
	cpuset_release(&pmu->cpus);
	vector_release(&pmu->files->formats);
	vector_release(&pmu->files->aliases);
	arena_release(&pmu->files->arena);
	free(take(&pmu->files));
}

const struct pmu_formats *pmu_formats(const struct pmu *pmu)
{
	struct pmu_files *files = pmu->files;
	SCOPED(strings) names = { 0 };

	if (!files->formats_known)
		list_folder(files, "format", &names);
	files->formats_known = true;
	for (size_t i = 0; i < names.len; i++)
		add_format(files, names.at[i], read_text(files, "format/", names.at[i], ""));
	return &files->formats;
}

static bool describes_alias(const char *file)
{
	return str_ends_with(file, ".scale") || str_ends_with(file, ".unit") ||
	       str_ends_with(file, ".per-pkg") || str_ends_with(file, ".snapshot");
}

static struct pmu_aliases *list_aliases(struct pmu_files *files)
{
	SCOPED(strings) names = { 0 };

	if (!files->aliases_listed)
		list_folder(files, "events", &names);
	files->aliases_listed = true;
	for (size_t i = 0; i < names.len; i++)
		if (!describes_alias(names.at[i]))
			vector_push(&files->aliases, (struct pmu_alias){ .name = names.at[i] });
	return &files->aliases;
}

static const struct pmu_alias *read_alias(struct pmu_files *files, struct pmu_alias *alias)
{
	if (alias->terms)
		return alias;

	const char *terms = read_text(files, "events/", alias->name, "");
	const char *unit = read_text(files, "events/", alias->name, ".unit");
	const char *scale = read_text(files, "events/", alias->name, ".scale");

	alias->terms = terms ? terms : "";
	alias->unit = unit ? unit : "";
	if (scale && parse_real(scale, &alias->scale))
		return alias;
	alias->scale = 1;
	/* The unit is that of the scaled count. */
	if (scale)
		alias->unit = "";
	return alias;
}

const struct pmu_aliases *pmu_aliases(const struct pmu *pmu)
{
	struct pmu_aliases *aliases = list_aliases(pmu->files);

	vector_for_each(struct pmu_alias, alias, aliases)
		read_alias(pmu->files, alias);
	return aliases;
}

const struct pmu_format *pmu_format_named(const struct pmu *pmu, const char *name)
{
	const struct pmu_formats *formats = pmu_formats(pmu);

	vector_for_each(const struct pmu_format, format, formats)
		if (str_equal_nocase(format->name, name))
			return format;
	return NULL;
}

static int fold(char c)
{
	return c == '-' ? '_' : tolower((unsigned char)c);
}

static bool spelled_alike(const char *a, const char *b)
{
	for (; fold(*a) == fold(*b); a++, b++)
		if (!*a)
			return true;
	return false;
}

const struct pmu_alias *pmu_alias_named(const struct pmu *pmu, const char *name)
{
	struct pmu_aliases *aliases = list_aliases(pmu->files);
	struct pmu_alias *found = NULL;

	vector_for_each(struct pmu_alias, alias, aliases)
		if (found ? str_equal(alias->name, name) : spelled_alike(alias->name, name))
			found = alias;
	return found ? read_alias(pmu->files, found) : NULL;
}

static bool names_box(const char *box, const char *name)
{
	size_t length = strlen(name);

	if (fnmatch(name, box, FNM_CASEFOLD) == 0)
		return true;
	if (strncasecmp(box, name, length) != 0 || box[length] != '_')
		return false;

	const char *number = box + length + 1;

	return *number && !number[strspn(number, "0123456789")];
}

uint64_t pmu_capability(const struct pmu *pmu, const char *name)
{
	const char *text = pmu->files->folder ? read_text(pmu->files, "caps/", name, "") : NULL;
	uint64_t value;

	return text && parse_u64(text, &value) ? value : 0;
}

bool pmu_matches(const struct pmu *pmu, const char *name)
{
	const char *short_name = str_after(pmu->name, "uncore_");

	return names_box(pmu->name, name) || (short_name && names_box(short_name, name));
}

uint64_t pmu_format_max(const struct pmu_format *format)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(format->bits));
}

uint64_t pmu_format_get(const struct pmu_format *format, const struct perf_event_attr *attr)
{
	const uint64_t words[] = { attr->config, attr->config1, attr->config2 };
	uint64_t value = 0, bit = 1;

	for (uint64_t bits = format->bits; bits; bits &= bits - 1, bit <<= 1)
		if (words[format->word] & bits & -bits)
			value |= bit;
	return value;
}

bool pmu_format_set(const struct pmu_format *format, struct perf_event_attr *attr, uint64_t value)
{
	__u64 *const words[] = { &attr->config, &attr->config1, &attr->config2 };

	if (value > pmu_format_max(format))
		return false;
	*words[format->word] &= ~format->bits;
	for (uint64_t bits = format->bits; bits; bits &= bits - 1, value >>= 1)
		if (value & 1)
			*words[format->word] |= bits & -bits;
	return true;
}
