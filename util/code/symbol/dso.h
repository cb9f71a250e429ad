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
#include "code/elf/search.h"
#include "code/symbol/symtab.h"
#include "data/dso_id.h"
#include "data/embedded.h"

/* A mapping of the kernel adds the name of a reference symbol, as in [kernel.kallsyms]_text. */
#define KERNEL_PATH "[kernel.kallsyms]"
#define GUEST_KERNEL_PATH "[guest.kernel.kallsyms]"
#define VDSO_PATH "[vdso]"
#define VDSO32_PATH "[vdso32]"

struct dsos;
struct dso;

enum dso_kind {
	DSO_UNKNOWN, /* addresses that no mapping covers */
	DSO_ELF,
	DSO_ANONYMOUS,
	DSO_VDSO,
	DSO_KERNEL,
	DSO_KMODULE,
};

struct dsos *dsos_new(void);
void dsos_free(struct dsos *dsos);
DEFINE_OWNED(dsos);

/* The module of a mapping, with its path and identity as recorded; added on first sight. */
struct dso *dsos_findnew(struct dsos *dsos, const char *path, const struct dso_id *identity,
			 bool in_kernel);
/* Ids count up from 0, which is the unknown module. */
struct dso *dsos_get(const struct dsos *dsos, uint32_t id);
uint32_t dsos_count(const struct dsos *dsos);
/* A recording's build-id table: the id of any module at `path` that is mapped without one. */
void dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *build_id,
		       bool in_kernel);
/*
 * When the recording was last written. Inodes are reused, so a file without a
 * build id that is newer than this counts as changed.
 */
void dsos_set_recording_time(struct dsos *dsos, const struct timespec *time);
/* Before any look-up. */
void dsos_set_search(struct dsos *dsos, const struct symbol_search *search);
/* The recorded `uname -r`, which stands in for a kernel's missing build id. */
void dsos_set_kernel_release(struct dsos *dsos, const char *release);
/* Where the kernel's reference symbol was, which undoes the random placement of another boot. */
void dso_set_reference_address(struct dso *dso, uint64_t address);
/* Some of its code was replaced by anonymous memory, which is taken to hold a copy. */
void dso_set_remapped(struct dso *dso);

bool dso_is_remapped(const struct dso *dso);
/* The process of a module of generated code, or else 0. */
uint32_t dso_jit_pid(const struct dso *dso);
uint32_t dso_id(const struct dso *dso);
enum dso_kind dso_kind(const struct dso *dso);
/* As a build-id table spells it. */
const char *dso_path(const struct dso *dso);
/* The base name, or perf's bracketed name such as [kernel.kallsyms]. */
const char *dso_name(const struct dso *dso);
/* As recorded, or else that of the matching file, the running kernel or the vdso. */
bool dso_build_id(struct dso *dso, struct build_id *build_id);
/* The function that holds `file_offset`, or NULL. The same function gives the same pointer. */
const struct symbol *dso_find_symbol(struct dso *dso, uint64_t file_offset);
/* Whether it stands for a function of which only the bounds are known: [unknown a.out+0x1040]. */
bool symbol_name_is_placeholder(const char *name);
/* Demangled, once. For code that several functions share, the label that lists them. */
const char *dso_symbol_name(struct dso *dso, const struct symbol *symbol);
/* After a look-up: a clause on why names are missing, such as "'a.out' is gone", or NULL. */
const struct note *dso_problem(const struct dso *dso);
/* After a look-up: whether its names rest on a path or a release, for want of an identity. */
bool dso_is_unverified(const struct dso *dso);

/* For a recorder, before anything runs. */
void dsos_start_pinning(struct dsos *dsos);
/*
 * Call for each mapping, at once. It finds the file as that process sees it and keeps it, without
 * a descriptor. From then on the module is read from nowhere else.
 */
void dso_pin(struct dso *dso, uint32_t pid, uint64_t start, uint64_t size);
/* For a live view, before its look-ups: takes no more names from files that were overwritten. */
void dsos_check_files(struct dsos *dsos);
/* Promises that no kernel module and no address above this will be looked up. */
void dsos_limit_kallsyms(struct dsos *dsos, uint64_t highest_address);
/* The names of those offsets, and why any are missing, copied into `arena`. */
struct saved_dso dso_save(struct dso *dso, const uint64_t *file_offsets, size_t count,
			  struct arena *arena);
/* Copies saved names, which then stand in for the files of modules that are not yet looked up. */
void dsos_restore(struct dsos *dsos, const struct saved_dsos *all);
/* The recorder meant to save names, so without them an inode does not vouch for a file. */
void dsos_expect_saved(struct dsos *dsos);
/*
 * When the recorder started, or 0 if unknown. Where names were not saved, a file without a build id
 * is then known to be the one that ran if its inode has not changed since, and is refused if it
 * has.
 */
void dsos_set_start_time(struct dsos *dsos, uint64_t started_ns);
/* A twin of `other` that passes over saved names, for addresses at which no sample fell. */
struct dso *dsos_intern_unsaved(struct dsos *dsos, struct dso *other);
/* Whether names that were restored after its look-ups show that those read another file. */
bool dso_symbols_are_stale(const struct dso *dso);

/*
 * The module that stands for `other`, which is of the set with that number; added on first
 * sight.
 */
struct dso *dsos_import(struct dsos *dsos, const struct dso *other, uint32_t set_number);
/* Before the first look-up in `dso`: copies the name at `file_offset` from one it stands for. */
void dso_import_name(struct dso *dso, struct dso *other, uint64_t file_offset);
