/* What the set of modules shares with the loaders for each kind. For this folder only. */
#pragma once

#include <pthread.h>

#include "base/hashmap.h"
#include "code/runtime/jit_private.h"
#include "code/symbol/elf_file.h"
#include "code/symbol/kallsyms.h"
#include "code/symbol/srcline.h"

/* The offset of a last saved frame that stands for debug information that could not be saved. */
#define SOURCE_LEFT_OUT UINT64_MAX

struct modules {
	VECTOR(struct module *) all; /* by id */
	struct interner keys; /* a module's id is that of its key */
	struct interner expected_paths;
	VECTOR(struct build_id) expected_ids; /* by the id of the path */
	struct timespec recording_time; /* zero if unknown */
	struct symbol_search search;
	struct jit_set jit;
	struct module *kernel;
	bool kernel_is_vmlinux, same_kernel_release;
	bool expects_saved;
	uint64_t started_ns; /* 0 if unknown */
	struct interner saved_keys;
	struct saved_modules saved; /* by the id of the key */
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
struct hold {
	struct elf_file *mapped, *copy; /* each may be NULL */
	struct elf_file *supplement; /* the shared file of dwz, or NULL */
	bool was_tried;
	bool is_ambiguous; /* two contents ran under one identity */
};

struct jit_source {
	uint32_t pid;
	struct jit_process *process; /* NULL in a module that is adopted */
	struct map symbol_ids; /* by address */
};

struct module {
	struct modules *set;
	uint32_t id;
	enum module_kind kind;
	const char *path, *name;
	struct file_identity identity;
	const char *reference_symbol;
	uint64_t reference_address;
	struct jit_source jit;
	bool remapped;
	bool is_adopted; /* its symbols are copies from other sets */
	struct map adopted_names; /* by offset */
	bool adopted_unverified;
	bool ignores_saved;

	struct hold hold;
	struct saving *saving; /* or NULL */

	bool loaded;
	struct elf_file *code, *debug, *embedded;
	bool debug_sought;
	const struct elf_file *names_file; /* which of those the names point into, or NULL */
	bool is_overwritten; /* that file is, so no more names can be read */
	struct module_source *source;
	struct symtab symtab;
	struct symtab stubs, bounds; /* for what `symtab` leaves out */
	bool has_stubs, has_bounds;
	struct arena made_names;
	bool missed; /* a look-up found no symbol */
	struct notes problems;
	struct shared_codes *shared; /* or NULL */
};

/* From the mapping, or else from the recording's table. It may be unknown. */
struct build_id module_recorded_build_id(const struct module *module);

/* The first cause that debuginfod gave, or NULL. */
const struct note *module_fetch_failure(const struct module *module);
/* The set's search, which reports to this module. */
struct symbol_search module_search(struct module *module);
/* The file or vdso that was recorded, opened anew for the caller, or NULL. */
struct elf_file *module_open_code(struct module *module);
/* The debug file of `code`, or NULL. It is looked for once, and the module owns it. */
struct elf_file *module_debug_file(struct module *module, const struct elf_file *code);
void module_source_free(struct module_source *source);
/* As module_find_source() with lines, but fails without DWARF, or without a part of it. */
bool module_find_whole_source(struct module *module, uint64_t file_offset,
			      struct source_frames *frames);
/* Gives up the module's DWARF if one of its files was overwritten. Returns false if it has. */
bool module_check_source(struct module *module);
/* The module's DWARF and the address in it of `file_offset`, or NULL. */
struct dwarf_index *module_dwarf_at(struct module *module, uint64_t file_offset,
				    uint64_t *elf_vaddr);

/* Each loader adds to the module's symbols, or to its problems. */
void module_load_file(struct module *module);
void module_load_anonymous(struct module *module);
void module_load_vdso(struct module *module);
void module_load_kernel(struct module *module);
void module_load_kernel_module(struct module *module);

/* Improves on `listed`, which is what the symbols say of `file_offset`, and may be NULL. */
const struct symbol *module_infer_symbol(struct module *module, uint64_t file_offset,
					 const struct symbol *listed);

/* Each gives the build id of what this machine has in the module's place, or an unknown one. */
struct build_id module_local_file_id(struct module *module);
struct build_id module_local_vdso_id(struct module *module);
struct build_id module_local_kernel_id(struct module *module);
struct build_id module_local_kernel_module_id(struct module *module);

/* Reads the running kernel's list, once; NULL, with errno, if it cannot. Any thread may. */
const struct kallsyms *modules_read_kallsyms(struct modules *modules);
bool module_needs_kallsyms(const struct module *kernel);
struct build_id modules_recorded_kernel_id(const struct modules *modules);
/* By the build id, or else by the release. */
bool modules_recorded_on_this_kernel(const struct modules *modules);

bool module_is_recorded_file(const struct module *module, const struct elf_file *file);
/* The held file for the caller to free, or NULL if there is none that can be believed. */
struct elf_file *module_open_held(const struct module *module);
uint64_t module_held_time_ns(const struct module *module);
/* Gives up what comes from a held file that was overwritten. Returns false if any was. */
bool module_check_files(struct module *module);

/* Prepares for module_save_ahead(), on the thread that uses the module. */
void module_begin_saving(struct module *module);
/* Does that part of the work of module_save(). One other thread may, while the module is in use. */
void module_save_ahead(struct module *module, const uint64_t *file_offsets, size_t count);
/* module_save() for a binary. The result points into the module and into `scratch`. */
struct saved_module module_save_file(struct module *module, const uint64_t *file_offsets,
				     size_t count, struct arena *scratch);
void saving_free(struct saving *saving);
/* What the recording saved of it, or NULL. */
const struct saved_module *module_saved(const struct module *module);
/* Whether it had debug information when it was recorded, and some frames were not saved. */
bool module_source_was_left_out(const struct module *module);
/* Takes the place of its loader, unless nothing was saved. */
bool module_load_saved(struct module *module);
