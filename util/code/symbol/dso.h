/*
 * A DSO is one body of code, as in perf: a program, a library, the vdso, the kernel, a kernel
 * module, or a process's generated code. Its kind decides what a `file_offset` in it means: an
 * offset in its file, a distance from its start, or an address. Nothing is read before it is
 * needed, and no code is named from another build than the recorded one.
 *
 * The set owns its DSOs and all that they return. One thread changes the set; one thread at a time
 * may use each DSO, because libelf does no locking.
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
/* Starts the name of a function of which only the bounds are known: [unknown a.out+0x1040]. */
#define PLACEHOLDER_PREFIX "[unknown "

struct dsos;
struct dso;
struct elf_file;

struct dsos *dsos_new(void);
void dsos_free(struct dsos *dsos);
DEFINE_OWNED(dsos);

/* The DSO of a mapping, with its path and identity as recorded; added on first sight. */
struct dso *dsos_findnew(struct dsos *dsos, const char *path, const struct dso_id *identity,
			 bool in_kernel);
/* Ids count up from 0, which is the DSO of addresses that no mapping covers. */
struct dso *dsos_get(const struct dsos *dsos, uint32_t id);
uint32_t dsos_count(const struct dsos *dsos);

/* What a reader knows of the recording. Give it before any look-up. */

void dsos_set_search(struct dsos *dsos, const struct symbol_search *search);
/* A row of the build-id table: the id of any DSO at `path` that is mapped without one. */
void dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *build_id,
		       bool in_kernel);
/*
 * When the recording was last written. Inodes are reused, so a file without a build id that is
 * newer than this counts as changed.
 */
void dsos_set_recording_time(struct dsos *dsos, const struct timespec *time);
/*
 * When the recorder started, or 0 if unknown. A file with no build id and no embedded symbols is
 * then accepted if its inode has not changed since, and refused if it has.
 */
void dsos_set_start_time(struct dsos *dsos, uint64_t started_ns);
/* The recorded `uname -r`, which identifies a kernel that has no build id. */
void dsos_set_kernel_release(struct dsos *dsos, const char *release);
/* Copies embedded symbols. DSOs that are not yet looked up use them in place of their files. */
void dsos_add_embedded(struct dsos *dsos, const struct embedded_dsos *all);
/* The recorder meant to embed symbols, so a file that has none is not verified by its inode. */
void dsos_expect_embedded(struct dsos *dsos);

/* Call for each mapping, with its fields as recorded. Returns the file offset of `start`. */
uint64_t dso_map(struct dso *dso, uint64_t start, uint64_t page_offset);
/* Some of its code was replaced by anonymous memory, which is taken to hold a copy. */
void dso_set_remapped(struct dso *dso);
bool dso_is_remapped(const struct dso *dso);

uint32_t dso_id(const struct dso *dso);
/* As a build-id table spells it. */
const char *dso_path(const struct dso *dso);
/* The base name, or perf's bracketed name such as [kernel.kallsyms]. */
const char *dso_name(const struct dso *dso);
/* As recorded, or else that of the matching file, the running kernel or the vdso. */
bool dso_build_id(struct dso *dso, struct build_id *build_id);
const struct symbol_search *dso_symbol_search(const struct dso *dso);
struct timespec dso_recording_time(const struct dso *dso);

/* Whether it stands for the addresses that no mapping covers. */
bool dso_is_unknown(const struct dso *dso);
bool dso_in_kernel(const struct dso *dso);
/* Whether it is an ELF image, and whether that was mapped from a file. */
bool dso_is_elf(const struct dso *dso);
bool dso_is_file(const struct dso *dso);
/* Whether the code at one of its addresses may change without a record. */
bool dso_is_generated(const struct dso *dso);
/* Whether a runtime may put generated code in an executable mapping of it. */
bool dso_may_hold_jit_code(const struct dso *dso);
/* Whether its code is taken to keep frame pointers where no unwind table can be read. */
bool dso_keeps_frame_pointer(const struct dso *dso);

/* The function that holds `file_offset`, or NULL. The same function gives the same pointer. */
const struct symbol *dso_find_symbol(struct dso *dso, uint64_t file_offset);
bool symbol_name_is_placeholder(const char *name);
/* Demangled, once. For code that several functions share, the label that lists them. */
const char *dso_symbol_name(struct dso *dso, const struct symbol *symbol);
/* After a look-up: a clause on why names are missing, such as "'a.out' is gone", or NULL. */
const struct note *dso_problem(const struct dso *dso);
/* After a look-up: whether only a path or a release says that its symbols are of that build. */
bool dso_is_unverified(const struct dso *dso);
/* True if embedded symbols that arrived after its look-ups show that those read another build. */
bool dso_symbols_are_stale(const struct dso *dso);

/* The recorded ELF image, opened anew for the caller, or NULL. */
struct elf_file *dso_open_elf(struct dso *dso);
/* The same, if it is a file with a path that another program can read. */
struct elf_file *dso_open_file(struct dso *dso, struct error *err);

/* For a recorder. */

/* Call before the workload runs. */
void dsos_start_pinning(struct dsos *dsos);
/*
 * Call for each mapping, at once. It finds the file as that process sees it and keeps it, without
 * a descriptor. From then on the DSO is read from nowhere else.
 */
void dso_pin(struct dso *dso, uint32_t pid, uint64_t start, uint64_t size);
/* For a live view, before its look-ups: takes no more names from files that were overwritten. */
void dsos_check_files(struct dsos *dsos);
/* Promises that no other offsets will be looked up. Call it for all sampled DSOs or for none. */
void dso_limit_lookups(struct dso *dso, const uint64_t *file_offsets, size_t count);
/* The symbols and frames of those offsets, and why any are missing, copied into `arena`. */
struct embedded_dso dso_embed(struct dso *dso, const uint64_t *file_offsets, size_t count,
			      struct arena *arena);

/* For merging recordings. */

/* The DSO that stands for `other`, which is of the set with that number; added on first sight. */
struct dso *dsos_import(struct dsos *dsos, const struct dso *other, uint32_t set_number);
/* Before the first look-up in `dso`: copies the symbol at `file_offset` from one it stands for. */
void dso_import_symbol(struct dso *dso, struct dso *other, uint64_t file_offset);
