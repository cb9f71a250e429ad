/*
 * A module is one body of code: a binary, the vdso, the kernel. Code is addressed by its offset
 * in the module's file, by its distance from the start of a kernel module, or else by its address,
 * as in the kernel. Nothing is read before it is needed, and no code is named from a file that
 * does not match the identity.
 *
 * The set owns its modules and all that they return. One thread changes the set; one thread at a
 * time may use each module, because libelf does no locking.
 */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/notes.h"
#include "code/symbol/search.h"
#include "code/symbol/symtab.h"
#include "data/dso_id.h"
#include "data/embedded.h"

/* A mapping of the kernel adds the name of a reference symbol, as in [kernel.kallsyms]_text. */
#define KERNEL_PATH "[kernel.kallsyms]"
#define GUEST_KERNEL_PATH "[guest.kernel.kallsyms]"
#define VDSO_PATH "[vdso]"
#define VDSO32_PATH "[vdso32]"

struct modules;
struct module;

enum module_kind {
	MODULE_UNKNOWN, /* addresses that no mapping covers */
	MODULE_FILE,
	MODULE_ANONYMOUS,
	MODULE_VDSO,
	MODULE_KERNEL,
	MODULE_KERNEL_MODULE,
};

struct modules *modules_new(void);
void modules_free(struct modules *modules);
DEFINE_OWNED(modules);

/* The module of a mapping, with its path and identity as recorded; added on first sight. */
struct module *modules_intern(struct modules *modules, const char *path,
			      const struct file_identity *identity, bool in_kernel);
/* Ids count up from 0, which is the unknown module. */
struct module *modules_get(const struct modules *modules, uint32_t id);
uint32_t modules_count(const struct modules *modules);
/* A recording's build-id table: the id of any module at `path` that is mapped without one. */
void modules_expect(struct modules *modules, const char *path, const struct build_id *build_id,
		    bool in_kernel);
/*
 * When the recording was last written. Inodes are reused, so a file without a
 * build id that is newer than this counts as changed.
 */
void modules_set_recording_time(struct modules *modules, const struct timespec *time);
/* Before any look-up. */
void modules_set_search(struct modules *modules, const struct symbol_search *search);
/* The recorded `uname -r`, which stands in for a kernel's missing build id. */
void modules_set_kernel_release(struct modules *modules, const char *release);
/* Where the kernel's reference symbol was, which undoes the random placement of another boot. */
void module_set_reference_address(struct module *module, uint64_t address);
/* Some of its code was replaced by anonymous memory, which is taken to hold a copy. */
void module_set_remapped(struct module *module);

bool module_is_remapped(const struct module *module);
/* The process of a module of generated code, or else 0. */
uint32_t module_jit_pid(const struct module *module);
uint32_t module_id(const struct module *module);
enum module_kind module_kind(const struct module *module);
/* As a build-id table spells it. */
const char *module_path(const struct module *module);
/* The base name, or perf's bracketed name such as [kernel.kallsyms]. */
const char *module_name(const struct module *module);
/* As recorded, or else that of the matching file, the running kernel or the vdso. */
bool module_build_id(struct module *module, struct build_id *build_id);
/* The function that holds `file_offset`, or NULL. The same function gives the same pointer. */
const struct symbol *module_find_symbol(struct module *module, uint64_t file_offset);
/* Whether it stands for a function of which only the bounds are known: [unknown a.out+0x1040]. */
bool symbol_name_is_placeholder(const char *name);
/* Demangled, once. For code that several functions share, the label that lists them. */
const char *module_symbol_name(struct module *module, const struct symbol *symbol);
/* After a look-up: a clause on why names are missing, such as "'a.out' is gone", or NULL. */
const struct note *module_problem(const struct module *module);
/* After a look-up: whether its names rest on a path or a release, for want of an identity. */
bool module_is_unverified(const struct module *module);

/* For a recorder, before anything runs. */
void modules_start_holding(struct modules *modules);
/*
 * Call for each mapping, at once. It finds the file as that process sees it and keeps it, without
 * a descriptor. From then on the module is read from nowhere else.
 */
void module_hold(struct module *module, uint32_t pid, uint64_t start, uint64_t size);
/* For a live view, before its look-ups: takes no more names from files that were overwritten. */
void modules_check_files(struct modules *modules);
/* Promises that no kernel module and no address above this will be looked up. */
void modules_limit_kallsyms(struct modules *modules, uint64_t highest_address);
/* The names of those offsets, and why any are missing, copied into `arena`. */
struct saved_module module_save(struct module *module, const uint64_t *file_offsets, size_t count,
				struct arena *arena);
/* Copies saved names, which then stand in for the files of modules that are not yet looked up. */
void modules_restore(struct modules *modules, const struct saved_modules *all);
/* The recorder meant to save names, so without them an inode does not vouch for a file. */
void modules_expect_saved(struct modules *modules);
/*
 * When the recorder started, or 0 if unknown. Where names were not saved, a file without a build id
 * is then known to be the one that ran if its inode has not changed since, and is refused if it
 * has.
 */
void modules_set_start_time(struct modules *modules, uint64_t started_ns);
/* A twin of `other` that passes over saved names, for addresses at which no sample fell. */
struct module *modules_intern_unsaved(struct modules *modules, struct module *other);
/* Whether names that were restored after its look-ups show that those read another file. */
bool module_was_misnamed(const struct module *module);

/*
 * The module that stands for `other`, which is of the set with that number; added on first
 * sight.
 */
struct module *modules_adopt(struct modules *modules, const struct module *other,
			     uint32_t set_number);
/* Before the first look-up in `module`: copies the name at `file_offset` from one it stands for. */
void module_adopt_name(struct module *module, struct module *other, uint64_t file_offset);
