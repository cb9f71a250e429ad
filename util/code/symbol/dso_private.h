/* What the set of modules shares with the loaders for each kind. For this folder only. */
#pragma once

#include <pthread.h>

#include "base/hashmap.h"
#include "code/elf/elf_file.h"
#include "code/runtime/jit_private.h"
#include "code/symbol/kallsyms.h"
#include "code/symbol/srcline.h"

/* The offset of a last saved frame that stands for debug information that could not be saved. */
#define SOURCE_LEFT_OUT UINT64_MAX

struct dsos {
	VECTOR(struct dso *) all; /* by id */
	struct interner keys; /* a module's id is that of its key */
	struct interner expected_paths;
	VECTOR(struct build_id) expected_ids; /* by the id of the path */
	struct timespec recording_time; /* zero if unknown */
	struct symbol_search search;
	struct jit_set jit;
	struct dso *kernel;
	bool kernel_is_vmlinux, same_kernel_release;
	bool expects_saved;
	uint64_t started_ns; /* 0 if unknown */
	struct interner saved_keys;
	struct saved_dsos saved; /* by the id of the key */
	uint64_t holding_since_ns, copied_bytes;
	uint64_t kallsyms_limit; /* 0 for none */
	struct arena arena;

	/* The kernel and its modules share one reading, made by whichever comes first. */
	pthread_mutex_t kallsyms_lock;
	bool kallsyms_read;
	int kallsyms_failure; /* an errno value, or 0 */
	struct kallsyms kallsyms;
};

/* A recorder's grip on a file. The mapping also keeps the inode from being reused. */
struct pinned_file {
	struct elf_file *mapped, *copy; /* each may be NULL */
	struct elf_file *supplement; /* the shared file of dwz, or NULL */
	bool was_tried;
	bool is_ambiguous; /* two contents ran under one identity */
};

struct jit_source {
	uint32_t pid;
	struct jit_process *process; /* NULL in a module that is adopted */
	struct hashmap symbol_ids; /* by address */
};

struct dso {
	struct dsos *set;
	uint32_t id;
	enum dso_kind kind;
	const char *path, *name;
	struct dso_id identity;
	const char *reference_symbol;
	uint64_t reference_address;
	struct jit_source jit;
	bool remapped;
	bool is_adopted; /* its symbols are copies from other sets */
	struct hashmap adopted_names; /* by offset */
	bool adopted_unverified;
	bool ignores_saved;

	struct pinned_file hold;
	struct saving *saving; /* or NULL */

	bool loaded;
	struct elf_file *code, *debug, *embedded;
	bool debug_sought;
	const struct elf_file *names_file; /* which of those the names point into, or NULL */
	bool is_overwritten; /* that file is, so no more names can be read */
	struct dso_source *source;
	struct symtab symtab;
	struct symtab stubs, bounds; /* for what `symtab` leaves out */
	bool has_stubs, has_bounds;
	struct arena made_names;
	bool missed; /* a look-up found no symbol */
	struct notes problems;
	struct shared_codes *shared; /* or NULL */
};

/* From the mapping, or else from the recording's table. It may be unknown. */
struct build_id dso_recorded_build_id(const struct dso *dso);

/* The first cause that debuginfod gave, or NULL. */
const struct note *dso_fetch_failure(const struct dso *dso);
/* The set's search, which reports to this module. */
struct symbol_search dso_search(struct dso *dso);
/* The file or vdso that was recorded, opened anew for the caller, or NULL. */
struct elf_file *dso_open_code(struct dso *dso);
/* The debug file of `code`, or NULL. It is looked for once, and the module owns it. */
struct elf_file *dso_debug_file(struct dso *dso, const struct elf_file *code);
void dso_source_free(struct dso_source *source);
/* As dso_find_source() with lines, but fails without DWARF, or without a part of it. */
bool dso_find_whole_source(struct dso *dso, uint64_t file_offset, struct source_frames *frames);
/* Gives up the module's DWARF if one of its files was overwritten. Returns false if it has. */
bool dso_check_source(struct dso *dso);
/* The module's DWARF and the address in it of `file_offset`, or NULL. */
struct dwarf_index *dso_dwarf_at(struct dso *dso, uint64_t file_offset, uint64_t *elf_vaddr);

/* Each loader adds to the module's symbols, or to its problems. */
void dso_load_elf(struct dso *dso);
void dso_load_anonymous(struct dso *dso);
void dso_load_vdso(struct dso *dso);
void dso_load_kernel(struct dso *dso);
void dso_load_kmodule(struct dso *dso);

/* Improves on `listed`, which is what the symbols say of `file_offset`, and may be NULL. */
const struct symbol *dso_infer_symbol(struct dso *dso, uint64_t file_offset,
				      const struct symbol *listed);

/* Each gives the build id of what this machine has in the module's place, or an unknown one. */
struct build_id dso_local_file_id(struct dso *dso);
struct build_id dso_local_vdso_id(struct dso *dso);
struct build_id dso_local_kernel_id(struct dso *dso);
struct build_id dso_local_kmodule_id(struct dso *dso);

/* Reads the running kernel's list, once; NULL, with errno, if it cannot. Any thread may. */
const struct kallsyms *dsos_read_kallsyms(struct dsos *dsos);
bool dso_needs_kallsyms(const struct dso *kernel);
struct build_id dsos_recorded_kernel_id(const struct dsos *dsos);
/* By the build id, or else by the release. */
bool dsos_recorded_on_this_kernel(const struct dsos *dsos);

bool dso_is_recorded_file(const struct dso *dso, const struct elf_file *file);
/* The held file for the caller to free, or NULL if there is none that can be believed. */
struct elf_file *dso_open_pinned(const struct dso *dso);
uint64_t dso_pinned_time_ns(const struct dso *dso);
/* Gives up what comes from a held file that was overwritten. Returns false if any was. */
bool dso_check_files(struct dso *dso);

/* Prepares for dso_save_ahead(), on the thread that uses the module. */
void dso_begin_saving(struct dso *dso);
/* Does that part of the work of dso_save(). One other thread may, while the module is in use. */
void dso_save_ahead(struct dso *dso, const uint64_t *file_offsets, size_t count);
/* dso_save() for a binary. The result points into the module and into `scratch`. */
struct saved_dso dso_save_file(struct dso *dso, const uint64_t *file_offsets, size_t count,
			       struct arena *scratch);
void saving_free(struct saving *saving);
/* What the recording saved of it, or NULL. */
const struct saved_dso *dso_saved(const struct dso *dso);
/* Whether it had debug information when it was recorded, and some frames were not saved. */
bool dso_source_was_left_out(const struct dso *dso);
/* Takes the place of its loader, unless nothing was saved. */
bool dso_load_saved(struct dso *dso);
