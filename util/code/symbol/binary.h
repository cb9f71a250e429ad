/*
 * A binary is a DSO that is an ELF image. This is what the two such kinds, dso_elf.c and
 * dso_vdso.c, are built from. Only one thread at a time may use a binary.
 */
#pragma once

#include "code/dwarf/dwarf_index.h"
#include "code/elf/eh_frame.h"
#include "code/elf/elf_file.h"
#include "code/symbol/dso_private.h"

/* The offset of a last embedded frame that says that other frames could not be embedded. */
#define SOURCE_LEFT_OUT UINT64_MAX

/* The files that a recorder keeps. A mapping also keeps the inode from being reused. */
struct pinned_files {
	struct elf_file *mapped, *copy; /* each may be NULL */
	struct elf_file *supplement; /* the shared file of dwz, or NULL */
	bool was_tried;
	bool is_ambiguous; /* two contents ran under one identity */
};

/* Each pointer is NULL until it is needed, or if there is no such file. */
struct binary {
	struct dso dso;
	struct elf_file *code, *debug, *minidebug;
	bool debug_sought;
	const struct elf_file *names_file; /* which of those the symbols' names point into */
	bool is_overwritten; /* that file is, so no more names can be read */
	struct notes fetch_failures; /* the causes that debuginfod gave */
	struct pinned_files pinned;

	/* Each is private to one file, and is freed by the kind that uses that file. */
	struct binary_dwarf *dwarf;
	struct synthetic_symbols *synthetic;
	struct shared_codes *shared;
	struct embedding *embedding;
};

/* `dso` must be an ELF image. */
static inline struct binary *binary_of(const struct dso *dso)
{
	return (struct binary *)dso;
}

/* The set's search, which reports failures to this binary. */
struct symbol_search binary_search(struct binary *binary);
/* The debug file of `code`, or NULL. It is looked for once, and the binary owns it. */
struct elf_file *binary_debug_file(struct binary *binary, const struct elf_file *code);
/* Fills the symbol table from `code`. Returns false if only the exported functions are known. */
bool binary_add_symbols(struct binary *binary);
/* Adds the problem for an errno value. ESTALE means that the file changed during the recording. */
void binary_explain_unopened(struct binary *binary, int cause);
void binary_release(struct binary *binary);

/* binary_file.c */

/*
 * The pinned file if a recorder tried to pin one. Otherwise the file at the path, of whichever
 * build, unless only debuginfod has the recorded one. The caller frees it. NULL, with errno, if
 * there is none.
 */
struct elf_file *binary_open_file(struct binary *binary);
bool binary_is_recorded_file(const struct binary *binary, const struct elf_file *file);
/* When the pinned file was modified, or MODIFIED_UNKNOWABLE. */
uint64_t binary_pinned_time_ns(const struct binary *binary);

/* binary_synth.c */

/* A name for the function that starts at `file_offset` and has no symbol, or NULL. */
typedef const char *function_namer(const struct binary *binary,
				   const struct function_list *functions, uint64_t file_offset);
/* As dso_find_symbol(), with PLT stubs and stripped functions. `name_function` may be NULL. */
const struct symbol *binary_find_symbol(struct binary *binary, uint64_t file_offset,
					function_namer *name_function);
void synthetic_symbols_free(struct synthetic_symbols *synthetic);

/* binary_dwarf.c */

/* The binary's DWARF and the address in it of `file_offset`, or NULL. */
struct dwarf_index *binary_dwarf_at(struct binary *binary, uint64_t file_offset,
				    uint64_t *elf_vaddr);
struct source_frames binary_find_source(struct dso *dso, uint64_t file_offset, bool with_lines);
const struct note *binary_source_problem(const struct dso *dso);
/* Stops using the files that were overwritten. Returns false if any was. */
bool binary_check_files(struct binary *binary);
void binary_dwarf_free(struct binary_dwarf *debug);

/* binary_embed.c */

/* Prepares for binary_embed_ahead(), on the thread that uses the binary. */
void binary_begin_embedding(struct binary *binary);
/* Does the work of binary_embed() for some offsets. A second thread may call this one. */
void binary_embed_ahead(struct binary *binary, const uint64_t *file_offsets, size_t count);
struct embedded_dso binary_embed(struct dso *dso, const uint64_t *file_offsets, size_t count,
				 struct arena *scratch);
void embedding_free(struct embedding *embedding);
