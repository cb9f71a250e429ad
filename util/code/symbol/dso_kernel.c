/*
 * The kinds of DSO for the kernel, its modules and a guest's kernel. Symbols come from the running
 * kernel if it is the recorded one.
 */
#include "code/symbol/dso_kernel.h"

#include <pthread.h>

#include "base/file.h"
#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/symbol/dso_private.h"
#include "code/symbol/kallsyms.h"
#include "code/symbol/preload.h"

/* sysfs gives no size for a section. */
#define STUBS_BYTES 4096
#define NO_FILE "the kernel patches its code as it runs, and that is not recorded"

/* The kernel and its modules share one reading of /proc/kallsyms, on whichever thread is first. */
struct shared_kallsyms {
	uint64_t limit; /* the highest address that will be looked up, or 0 if that is unknown */
	pthread_mutex_t lock;
	bool is_read;
	int failure; /* an errno value, or 0 */
	struct kallsyms kallsyms;
};

struct kernel_dso {
	struct dso dso;
	struct shared_kallsyms *shared;
	struct dso *from_running; /* or NULL */
	/* Not in a module: a symbol and its recorded address, which undo the random placement. */
	const char *reference_symbol;
	uint64_t reference_address;
};

static struct kernel_dso *kernel_of(const struct dso *dso)
{
	return (struct kernel_dso *)dso;
}

static void init_shared(void *state)
{
	pthread_mutex_init(&((struct shared_kallsyms *)state)->lock, NULL);
}

static void release_shared(void *state)
{
	struct shared_kallsyms *shared = state;

	pthread_mutex_destroy(&shared->lock);
	kallsyms_release(&shared->kallsyms);
}

static const struct dsos_state_type shared_type = { sizeof(struct shared_kallsyms), init_shared,
						    release_shared };

/* Returns NULL, with errno, if it cannot. */
static const struct kallsyms *read_kallsyms(struct shared_kallsyms *shared)
{
	pthread_mutex_lock(&shared->lock);
	if (!shared->is_read && kallsyms_read(&shared->kallsyms, "/proc/kallsyms", shared->limit))
		kallsyms_parse(&shared->kallsyms);
	else if (!shared->is_read)
		shared->failure = errno;
	shared->is_read = true;
	pthread_mutex_unlock(&shared->lock);
	errno = shared->failure;
	return shared->failure ? NULL : &shared->kallsyms;
}

static struct build_id running_kernel_id(void)
{
	return build_id_read_notes("/sys/kernel/notes");
}

static struct build_id recorded_kernel_id(const struct dsos *dsos)
{
	return dsos->kernel ? dso_recorded_build_id(dsos->kernel) : (struct build_id){ 0 };
}

bool dsos_recorded_on_this_kernel(const struct dsos *dsos)
{
	struct build_id recorded = recorded_kernel_id(dsos);
	struct build_id running = running_kernel_id();

	return recorded.size ? build_id_equal(&recorded, &running) : dsos->same_kernel_release;
}

bool dso_kernel_is_unverified(const struct dso *dso)
{
	return !recorded_kernel_id(dso->set).size;
}

static void explain_other_kernel(struct dso *dso)
{
	if (recorded_kernel_id(dso->set).size)
		note_hint(dso_add_problem(dso, "the recording is of another kernel"),
			  "report on the kernel that was recorded");
	else
		note_hint(dso_add_problem(dso, "the recording does not say which kernel ran"),
			  "with perf, record with --buildid-mmap");
}

/* If the running kernel's build id cannot be read, it may still be the recorded kernel. */
static void explain_mismatch(struct dso *dso)
{
	struct build_id recorded = recorded_kernel_id(dso->set);
	struct build_id running = running_kernel_id();

	if (recorded.size && (!running.size || build_id_equal(&recorded, &running)))
		dso_add_problem(
			dso,
			"/sys/kernel/notes, which identifies the running kernel, cannot be read");
	else
		explain_other_kernel(dso);
}

static void explain_hidden(struct dso *dso)
{
	struct note *note = dso_add_problem(dso, "/proc/kallsyms hides its addresses from you");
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
static bool is_same_boot(const struct kernel_dso *kernel, const struct kallsyms *kallsyms)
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

	const struct kallsyms *kallsyms = read_kallsyms(kernel_of(dso)->shared);

	if (!kallsyms) {
		dso_add_problem(dso, "/proc/kallsyms cannot be read: %s", strerror(errno));
		return NULL;
	}
	if (!kallsyms->lines.len) {
		explain_hidden(dso);
		return NULL;
	}
	/* Two builds can share a release, so that alone is not enough. */
	if (!recorded_kernel_id(dso->set).size &&
	    !is_same_boot(kernel_of(dso->set->kernel), kallsyms)) {
		explain_other_kernel(dso);
		return NULL;
	}
	return kallsyms;
}

static void load_kernel(struct dso *dso)
{
	const struct kernel_dso *kernel = kernel_of(dso);

	/* This is checked first, because running the report as root would not help. */
	if (!kernel->reference_address) {
		note_hint(dso_add_problem(dso, "the recorder got no addresses from /proc/kallsyms"),
			  "record as root, or with CAP_SYSLOG, and with kernel.kptr_restrict below "
			  "2");
		return;
	}

	const struct kallsyms *kallsyms = usable_kallsyms(dso);

	if (!kallsyms)
		return;

	uint64_t reference_now = kallsyms_address(kallsyms, kernel->reference_symbol);

	if (reference_now)
		kallsyms_add(kallsyms, "", reference_now - kernel->reference_address, &dso->symtab);
	else
		dso_add_problem(dso, "/proc/kallsyms lacks the recording's symbol '%s'",
				kernel->reference_symbol);
}

static bool is_kernel(const char *path)
{
	return str_after(path, KERNEL_PATH) != NULL;
}

static void init_kernel(struct dso *dso)
{
	kernel_of(dso)->shared = dsos_state(dso->set, &shared_type);
	kernel_of(dso)->reference_symbol = str_after(dso->path, KERNEL_PATH);
	dso->path = dso->name = KERNEL_PATH;
	dso->set->kernel = dso;
}

/* In place of an offset, a mapping of the kernel has the address of the reference symbol. */
static uint64_t map_kernel(struct dso *dso, uint64_t start, uint64_t page_offset)
{
	kernel_of(dso)->reference_address = page_offset;
	return start;
}

static struct build_id kernel_build_id(struct dso *dso)
{
	(void)dso;
	return running_kernel_id();
}

static bool wants_preload(struct dso *dso, unsigned parts, bool is_first_offset)
{
	return is_first_offset && parts & PRELOAD_FUNCTIONS && kernel_of(dso)->reference_address &&
	       !dso_embedded(dso) && dsos_recorded_on_this_kernel(dso->set);
}

/* Later records may move the recorded kernel, so only the running one's list is read ahead. */
static void preload(struct dso *dso, unsigned parts, const uint64_t *addresses, size_t count)
{
	(void)parts, (void)addresses, (void)count;
	read_kallsyms(kernel_of(dso)->shared);
}

/* A kernel's addresses hold for one boot. */
static struct dso_id kernel_merge_key(const struct dso *dso, uint32_t set_number)
{
	(void)set_number;
	struct build_id id = dso_recorded_build_id(dso);

	return (struct dso_id){ .device = hash_bytes(id.bytes, id.size),
				.inode = kernel_of(dso)->reference_address };
}

const struct dso_ops kernel_dso_ops = {
	.size = sizeof(struct kernel_dso),
	.in_kernel = true,
	.no_file = NO_FILE,
	.matches = is_kernel,
	.init = init_kernel,
	.map = map_kernel,
	.load = load_kernel,
	.build_id = kernel_build_id,
	.is_unverified = dso_kernel_is_unverified,
	.wants_preload = wants_preload,
	.preload = preload,
	.merge_key = kernel_merge_key,
};

/* From /lib/modules/6.1/snd-pcm.ko.xz to [snd_pcm]. */
static const char *kmodule_name(const char *path, struct arena *arena)
{
	const char *base = str_basename(path), *suffix = strstr(base, ".ko");

	if (!suffix)
		return base;

	char *name = arena_printf(arena, "[%.*s]", (int)(suffix - base), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void init_kmodule(struct dso *dso)
{
	kernel_of(dso)->shared = dsos_state(dso->set, &shared_type);
	dso->name = kmodule_name(dso->path, &dso->set->arena);
}

/* The module's name is in brackets. */
static char *sysfs_path(const struct dso *dso, const char *file)
{
	const char *name = dso->name + 1;

	return xasprintf("/sys/module/%.*s/%s", (int)strcspn(name, "]"), name, file);
}

static struct build_id kmodule_build_id(struct dso *dso)
{
	OWNED_MEMORY char *path = NULL;

	if (dso->name[0] != '[')
		return (struct build_id){ 0 };
	path = sysfs_path(dso, "notes/.note.gnu.build-id");
	return build_id_read_notes(path);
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

static void load_kmodule(struct dso *dso)
{
	const struct kallsyms *kallsyms = usable_kallsyms(dso);
	SCOPED(strbuf) loaded = { 0 };

	if (!kallsyms)
		return;
	if (!file_read("/proc/modules", &loaded) && errno != ENOENT) {
		dso_add_problem(dso, "/proc/modules cannot be read: %s", strerror(errno));
		return;
	}

	uint64_t base = kallsyms_module_base(strbuf_text(&loaded), dso->name);
	struct build_id recorded = dso_recorded_build_id(dso);
	struct build_id running = kmodule_build_id(dso);

	if (!base)
		note_hint(dso_add_problem(dso, "the module %s is not loaded", dso->name),
			  "load it, and report again");
	else if (recorded.size && !build_id_equal(&recorded, &running))
		note_hint(dso_add_problem(dso, "the module %s has changed since the recording",
					  dso->name),
			  "record again, or load the recorded build");
	else
		add_functions_and_stubs(dso, kallsyms, base);
}

const struct dso_ops kmodule_dso_ops = {
	.size = sizeof(struct kernel_dso),
	.in_kernel = true,
	.no_file = NO_FILE,
	.init = init_kmodule,
	.map = dso_map_from_start,
	.load = load_kmodule,
	.build_id = kmodule_build_id,
	.is_unverified = dso_kernel_is_unverified,
};

static bool is_guest_kernel(const char *path)
{
	return str_equal(path, GUEST_KERNEL_PATH);
}

static void load_guest_kernel(struct dso *dso)
{
	dso_add_problem(dso, "a guest's symbols are not known to its host");
}

const struct dso_ops guest_kernel_dso_ops = {
	.in_kernel = true,
	.no_file = NO_FILE,
	.matches = is_guest_kernel,
	.load = load_guest_kernel,
};

bool dso_is_kmodule(const struct dso *dso)
{
	return dso->ops == &kmodule_dso_ops;
}

/* /proc/kallsyms lists the kernel by address, and then the modules. */
void dso_limit_lookups(struct dso *dso, const uint64_t *file_offsets, size_t count)
{
	if (dso->ops != &kernel_dso_ops && !dso_is_kmodule(dso))
		return;

	uint64_t *limit = &kernel_of(dso)->shared->limit;

	for (size_t i = 0; i < count; i++)
		*limit = dso_is_kmodule(dso) ? UINT64_MAX : MAX(*limit, file_offsets[i]);
}

struct dso *dso_from_running_kernel(struct dso *dso)
{
	if (dso->ops != &kernel_dso_ops && dso->ops != &kmodule_dso_ops)
		return dso;

	struct kernel_dso *kernel = kernel_of(dso);

	if (!kernel->from_running) {
		struct kernel_dso *copy = kernel_of(dsos_add(dso->set, dso->ops, dso->path));

		copy->dso.name = dso->name;
		copy->dso.identity = dso->identity;
		copy->dso.ignores_embedded = true;
		copy->shared = kernel->shared;
		copy->reference_symbol = kernel->reference_symbol;
		copy->reference_address = kernel->reference_address;
		kernel->from_running = &copy->dso;
	}
	return kernel->from_running;
}
