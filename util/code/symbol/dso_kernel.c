/* Names for the kernel and its modules, from the running kernel if it is the recorded one. */
#include <sys/utsname.h>

#include "base/file.h"
#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/symbol/dso_private.h"

/* sysfs gives no size for a section. */
#define STUBS_BYTES 4096

static struct build_id running_kernel_id(void)
{
	return build_id_read_notes("/sys/kernel/notes");
}

struct build_id dso_local_kernel_id(struct dso *dso)
{
	return dso->reference_symbol ? running_kernel_id() : (struct build_id){ 0 };
}

/* The module's name is in brackets. */
static char *sysfs_path(const struct dso *dso, const char *file)
{
	const char *name = dso->name + 1;

	return xasprintf("/sys/module/%.*s/%s", (int)strcspn(name, "]"), name, file);
}

struct build_id dso_local_kmodule_id(struct dso *dso)
{
	OWNED_MEMORY char *path = NULL;

	if (dso->name[0] != '[')
		return (struct build_id){ 0 };
	path = sysfs_path(dso, "notes/.note.gnu.build-id");
	return build_id_read_notes(path);
}

void dsos_set_kernel_release(struct dsos *dsos, const char *release)
{
	struct utsname running;

	dsos->same_kernel_release = uname(&running) == 0 && str_equal(running.release, release);
}

struct build_id dsos_recorded_kernel_id(const struct dsos *dsos)
{
	return dsos->kernel ? dso_recorded_build_id(dsos->kernel) : (struct build_id){ 0 };
}

bool dsos_recorded_on_this_kernel(const struct dsos *dsos)
{
	struct build_id recorded = dsos_recorded_kernel_id(dsos);
	struct build_id running = running_kernel_id();

	return recorded.size ? build_id_equal(&recorded, &running) : dsos->same_kernel_release;
}

void dsos_limit_kallsyms(struct dsos *dsos, uint64_t highest_address)
{
	dsos->kallsyms_limit = highest_address;
}

const struct kallsyms *dsos_read_kallsyms(struct dsos *dsos)
{
	pthread_mutex_lock(&dsos->kallsyms_lock);
	if (!dsos->kallsyms_read &&
	    kallsyms_read(&dsos->kallsyms, "/proc/kallsyms", dsos->kallsyms_limit))
		kallsyms_parse(&dsos->kallsyms);
	else if (!dsos->kallsyms_read)
		dsos->kallsyms_failure = errno;
	dsos->kallsyms_read = true;
	pthread_mutex_unlock(&dsos->kallsyms_lock);
	errno = dsos->kallsyms_failure;
	return dsos->kallsyms_failure ? NULL : &dsos->kallsyms;
}

bool dso_needs_kallsyms(const struct dso *kernel)
{
	return kernel->reference_address && !dso_saved(kernel) &&
	       dsos_recorded_on_this_kernel(kernel->set);
}

static void explain_other_kernel(struct dso *dso)
{
	if (dsos_recorded_kernel_id(dso->set).size)
		note_hint(notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				    "the recording is of another kernel"),
			  "report on the kernel that was recorded");
	else
		note_hint(notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				    "the recording does not say which kernel ran"),
			  "with perf, record with --buildid-mmap");
}

/* A build id that is not there to compare proves nothing. */
static void explain_mismatch(struct dso *dso)
{
	struct build_id recorded = dsos_recorded_kernel_id(dso->set);
	struct build_id running = running_kernel_id();

	if (recorded.size && (!running.size || build_id_equal(&recorded, &running)))
		notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
			  "/sys/kernel/notes, which identifies the running kernel, cannot be read");
	else
		explain_other_kernel(dso);
}

static void explain_hidden(struct dso *dso)
{
	struct note *note = notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				      "/proc/kallsyms hides its addresses from you");
	int64_t restriction = 0;

	file_read_number("/proc/sys/kernel/kptr_restrict", &restriction);
	if (restriction >= 2)
		note_hint(note, "run 'sudo sysctl kernel.kptr_restrict=1', then report as root");
	else if (geteuid() != 0)
		note_hint(note, "report as root");
	else
		note_hint(note, "report with CAP_SYSLOG, outside any container");
}

/* A kernel is placed at random when it boots. */
static bool is_same_boot(const struct dso *kernel, const struct kallsyms *kallsyms)
{
	return kernel &&
	       kernel->reference_address == kallsyms_address(kallsyms, kernel->reference_symbol);
}

/* Returns NULL, and says why, unless the running kernel can name the recorded one's code. */
static const struct kallsyms *usable_kallsyms(struct dso *dso)
{
	if (!dsos_recorded_on_this_kernel(dso->set)) {
		explain_mismatch(dso);
		return NULL;
	}

	const struct kallsyms *kallsyms = dsos_read_kallsyms(dso->set);

	if (!kallsyms) {
		notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
			  "/proc/kallsyms cannot be read: %s", strerror(errno));
		return NULL;
	}
	if (!kallsyms->lines.len) {
		explain_hidden(dso);
		return NULL;
	}
	/* Two builds can share a release, so that alone is not enough. */
	if (!dsos_recorded_kernel_id(dso->set).size && !is_same_boot(dso->set->kernel, kallsyms)) {
		explain_other_kernel(dso);
		return NULL;
	}
	return kallsyms;
}

void dso_load_kernel(struct dso *dso)
{
	if (!dso->reference_symbol) {
		notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
			  "a guest's symbols are not known to its host");
		return;
	}
	/* This comes first, because no privilege of the reader's makes up for it. */
	if (!dso->reference_address) {
		note_hint(notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				    "the recorder got no addresses from /proc/kallsyms"),
			  "record as root, or with CAP_SYSLOG, and with kernel.kptr_restrict below "
			  "2");
		return;
	}

	const struct kallsyms *kallsyms = usable_kallsyms(dso);

	if (!kallsyms)
		return;

	uint64_t reference_now = kallsyms_address(kallsyms, dso->reference_symbol);

	if (reference_now)
		kallsyms_add(kallsyms, "", reference_now - dso->reference_address, &dso->symtab);
	else
		notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
			  "/proc/kallsyms lacks the recording's symbol '%s'",
			  dso->reference_symbol);
}

/*
 * On arm64 a module calls the kernel through stubs. They have no symbols, and their samples would
 * go to the function before them.
 */
static void add_functions_and_stubs(struct dso *dso, const struct kallsyms *kallsyms, uint64_t base)
{
	OWNED_MEMORY char *path = sysfs_path(dso, "sections/.plt");
	SCOPED(strbuf) text = { 0 };
	uint64_t address = file_read(path, &text) ? strtoull(strbuf_text(&text), NULL, 16) : 0;

	kallsyms_add(kallsyms, dso->name, base, &dso->symtab);
	if (address > base)
		symtab_add_label(&dso->symtab,
				 (struct symbol){ address - base, STUBS_BYTES, "[plt]" },
				 SYMBOL_LOCAL);
}

void dso_load_kmodule(struct dso *dso)
{
	const struct kallsyms *kallsyms = usable_kallsyms(dso);
	SCOPED(strbuf) loaded = { 0 };

	if (!kallsyms)
		return;
	if (!file_read("/proc/modules", &loaded) && errno != ENOENT) {
		notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
			  "/proc/modules cannot be read: %s", strerror(errno));
		return;
	}

	uint64_t base = kallsyms_module_base(strbuf_text(&loaded), dso->name);
	struct build_id recorded = dso_recorded_build_id(dso);
	struct build_id running = dso_local_kmodule_id(dso);

	if (!base)
		note_hint(notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				    "the module %s is not loaded", dso->name),
			  "load it, and report again");
	else if (recorded.size && !build_id_equal(&recorded, &running))
		note_hint(notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				    "the module %s has changed since the recording", dso->name),
			  "record again, or load the recorded build");
	else
		add_functions_and_stubs(dso, kallsyms, base);
}
