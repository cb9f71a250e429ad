/* Names for the kernel and its modules, from the running kernel if it is the recorded one. */
#include <sys/utsname.h>

#include "base/file.h"
#include "base/str.h"
#include "code/symbol/build_id.h"
#include "code/symbol/dso_private.h"

/* sysfs gives no size for a section. */
#define STUBS_BYTES 4096

static struct build_id running_kernel_id(void)
{
	return build_id_read_notes("/sys/kernel/notes");
}

struct build_id module_local_kernel_id(struct module *module)
{
	return module->reference_symbol ? running_kernel_id() : (struct build_id){ 0 };
}

/* The module's name is in brackets. */
static char *sysfs_path(const struct module *module, const char *file)
{
	const char *name = module->name + 1;

	return xasprintf("/sys/module/%.*s/%s", (int)strcspn(name, "]"), name, file);
}

struct build_id module_local_kernel_module_id(struct module *module)
{
	OWNED_MEMORY char *path = NULL;

	if (module->name[0] != '[')
		return (struct build_id){ 0 };
	path = sysfs_path(module, "notes/.note.gnu.build-id");
	return build_id_read_notes(path);
}

void modules_set_kernel_release(struct modules *modules, const char *release)
{
	struct utsname running;

	modules->same_kernel_release = uname(&running) == 0 && str_equal(running.release, release);
}

struct build_id modules_recorded_kernel_id(const struct modules *modules)
{
	return modules->kernel ? module_recorded_build_id(modules->kernel) : (struct build_id){ 0 };
}

bool modules_recorded_on_this_kernel(const struct modules *modules)
{
	struct build_id recorded = modules_recorded_kernel_id(modules);
	struct build_id running = running_kernel_id();

	return recorded.size ? build_id_equal(&recorded, &running) : modules->same_kernel_release;
}

void modules_limit_kallsyms(struct modules *modules, uint64_t highest_address)
{
	modules->kallsyms_limit = highest_address;
}

const struct kallsyms *modules_read_kallsyms(struct modules *modules)
{
	pthread_mutex_lock(&modules->kallsyms_lock);
	if (!modules->kallsyms_read &&
	    kallsyms_read(&modules->kallsyms, "/proc/kallsyms", modules->kallsyms_limit))
		kallsyms_parse(&modules->kallsyms);
	else if (!modules->kallsyms_read)
		modules->kallsyms_failure = errno;
	modules->kallsyms_read = true;
	pthread_mutex_unlock(&modules->kallsyms_lock);
	errno = modules->kallsyms_failure;
	return modules->kallsyms_failure ? NULL : &modules->kallsyms;
}

bool module_needs_kallsyms(const struct module *kernel)
{
	return kernel->reference_address && !module_saved(kernel) &&
	       modules_recorded_on_this_kernel(kernel->set);
}

static void explain_other_kernel(struct module *module)
{
	if (modules_recorded_kernel_id(module->set).size)
		note_hint(notes_add(&module->problems, "the recording is of another kernel"),
			  "report on the kernel that was recorded");
	else
		note_hint(notes_add(&module->problems,
				    "the recording does not say which kernel ran"),
			  "with perf, record with --buildid-mmap");
}

/* A build id that is not there to compare proves nothing. */
static void explain_mismatch(struct module *module)
{
	struct build_id recorded = modules_recorded_kernel_id(module->set);
	struct build_id running = running_kernel_id();

	if (recorded.size && (!running.size || build_id_equal(&recorded, &running)))
		notes_add(&module->problems,
			  "/sys/kernel/notes, which identifies the running kernel, cannot be read");
	else
		explain_other_kernel(module);
}

static void explain_hidden(struct module *module)
{
	struct note *note = notes_add(&module->problems,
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
static bool is_same_boot(const struct module *kernel, const struct kallsyms *kallsyms)
{
	return kernel &&
	       kernel->reference_address == kallsyms_address(kallsyms, kernel->reference_symbol);
}

/* Returns NULL, and says why, unless the running kernel can name the recorded one's code. */
static const struct kallsyms *usable_kallsyms(struct module *module)
{
	if (!modules_recorded_on_this_kernel(module->set)) {
		explain_mismatch(module);
		return NULL;
	}

	const struct kallsyms *kallsyms = modules_read_kallsyms(module->set);

	if (!kallsyms) {
		notes_add(&module->problems, "/proc/kallsyms cannot be read: %s", strerror(errno));
		return NULL;
	}
	if (!kallsyms->lines.len) {
		explain_hidden(module);
		return NULL;
	}
	/* Two builds can share a release, so that alone is not enough. */
	if (!modules_recorded_kernel_id(module->set).size &&
	    !is_same_boot(module->set->kernel, kallsyms)) {
		explain_other_kernel(module);
		return NULL;
	}
	return kallsyms;
}

void module_load_kernel(struct module *module)
{
	if (!module->reference_symbol) {
		notes_add(&module->problems, "a guest's symbols are not known to its host");
		return;
	}
	/* This comes first, because no privilege of the reader's makes up for it. */
	if (!module->reference_address) {
		note_hint(
			notes_add(&module->problems,
				  "the recorder got no addresses from /proc/kallsyms"),
			"record as root, or with CAP_SYSLOG, and with kernel.kptr_restrict below 2");
		return;
	}

	const struct kallsyms *kallsyms = usable_kallsyms(module);

	if (!kallsyms)
		return;

	uint64_t reference_now = kallsyms_address(kallsyms, module->reference_symbol);

	if (reference_now)
		kallsyms_add(kallsyms, "", reference_now - module->reference_address,
			     &module->symtab);
	else
		notes_add(&module->problems, "/proc/kallsyms lacks the recording's symbol '%s'",
			  module->reference_symbol);
}

/*
 * On arm64 a module calls the kernel through stubs. They have no symbols, and their samples would
 * go to the function before them.
 */
static void add_functions_and_stubs(struct module *module, const struct kallsyms *kallsyms,
				    uint64_t base)
{
	OWNED_MEMORY char *path = sysfs_path(module, "sections/.plt");
	SCOPED(strbuf) text = { 0 };
	uint64_t address = file_read(path, &text) ? strtoull(strbuf_text(&text), NULL, 16) : 0;

	kallsyms_add(kallsyms, module->name, base, &module->symtab);
	if (address > base)
		symtab_add_label(&module->symtab,
				 (struct symbol){ address - base, STUBS_BYTES, "[plt]" },
				 SYMBOL_LOCAL);
}

void module_load_kernel_module(struct module *module)
{
	const struct kallsyms *kallsyms = usable_kallsyms(module);
	SCOPED(strbuf) loaded = { 0 };

	if (!kallsyms)
		return;
	if (!file_read("/proc/modules", &loaded) && errno != ENOENT) {
		notes_add(&module->problems, "/proc/modules cannot be read: %s", strerror(errno));
		return;
	}

	uint64_t base = kallsyms_module_base(strbuf_text(&loaded), module->name);
	struct build_id recorded = module_recorded_build_id(module);
	struct build_id running = module_local_kernel_module_id(module);

	if (!base)
		note_hint(notes_add(&module->problems, "the module %s is not loaded", module->name),
			  "load it, and report again");
	else if (recorded.size && !build_id_equal(&recorded, &running))
		note_hint(notes_add(&module->problems,
				    "the module %s has changed since the recording", module->name),
			  "record again, or load the recorded build");
	else
		add_functions_and_stubs(module, kallsyms, base);
}
