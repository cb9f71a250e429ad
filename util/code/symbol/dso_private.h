/*
 * What a kind of DSO implements, and what it may use. A kind is a table of operations in a file of
 * its own. If a mapping's path says which DSOs are of that kind, it is listed in dsos.c; otherwise
 * its owner creates them with dsos_add().
 */
#pragma once

#include "base/hashmap.h"
#include "code/dwarf/source_frame.h"
#include "code/symbol/dso.h"

/*
 * Only one of `no_file` and `open_file` is required. An operation without a comment implements the
 * function dso_NAME().
 */
struct dso_ops {
	size_t size; /* of the kind's own struct, which starts with a struct dso; or 0 */
	bool in_kernel, is_generated, keeps_frame_pointer;
	const char *no_file; /* why dso_open_file() fails */

	/* Whether the DSO of a mapping with that path is of this kind. */
	bool (*matches)(const char *path);
	/* May replace the path, and the name, which starts as the base name of the path. */
	void (*init)(struct dso *dso);
	void (*release)(struct dso *dso);
	/* By default, a file offset is an address. */
	uint64_t (*map)(struct dso *dso, uint64_t start, uint64_t page_offset);

	/* Adds to `symtab` or `problems` at the first look-up, unless symbols are embedded. */
	void (*load)(struct dso *dso);
	/* Embedded symbols are incomplete: loads better ones and returns true, or adds nothing. */
	bool (*load_better)(struct dso *dso, const struct embedded_dso *embedded);
	/* By default, these two use `symtab`. */
	const struct symbol *(*find_symbol)(struct dso *dso, uint64_t file_offset);
	const char *(*symbol_name)(struct dso *dso, const struct symbol *symbol);
	/* Called where no frames are embedded. It may give none. */
	struct source_frames (*find_source)(struct dso *dso, uint64_t file_offset, bool with_lines);
	const struct note *(*source_problem)(const struct dso *dso);
	struct elf_file *(*open_elf)(struct dso *dso);
	struct elf_file *(*open_file)(struct dso *dso, struct error *err);

	/* These two are called only if the recording has no build id for the DSO. */
	struct build_id (*build_id)(struct dso *dso);
	bool (*is_unverified)(const struct dso *dso);

	/* Whether to pass an offset on to preload(). `parts` is a set of enum preload_part. */
	bool (*wants_preload)(struct dso *dso, unsigned parts, bool is_first_offset);
	/* Prepares for the look-ups of those offsets, on another thread. */
	void (*preload)(struct dso *dso, unsigned parts, const uint64_t *file_offsets,
			size_t count);

	/* By default, only symbols are embedded. The result may point into the DSO. */
	struct embedded_dso (*embed)(struct dso *dso, const uint64_t *file_offsets, size_t count,
				     struct arena *scratch);

	/* Merged recordings share the DSOs whose paths and keys agree. By default, the identity. */
	struct dso_id (*merge_key)(const struct dso *dso, uint32_t set_number);
	/* Copies `symbol`, which `other` gave for `file_offset`. By default, into `symtab`. */
	void (*import_symbol)(struct dso *dso, const struct dso *other, uint64_t file_offset,
			      const struct symbol *symbol);
};

struct dso {
	const struct dso_ops *ops;
	struct dsos *set;
	uint32_t id;
	const char *path, *name;
	struct dso_id identity;
	bool is_remapped;
	bool ignores_embedded;

	bool is_loaded;
	struct symtab symtab;
	bool has_missed; /* a look-up found no symbol */
	struct notes problems; /* why; the first is shown */

	struct {
		bool is_sought;
		const struct embedded_dso *all; /* or NULL */
		VECTOR(struct source_frame) found;
	} embedded_source;

	/* In a merged set, symbols are copied from the DSOs of other sets. */
	struct {
		bool is_imported, is_unverified;
		struct hashmap offsets; /* of the symbols copied so far */
	} import;
};

/* What the DSOs of one kind share within a set. It starts zeroed; either function may be NULL. */
struct dsos_state_type {
	size_t size;
	void (*init)(void *state);
	void (*release)(void *state);
};

struct dsos {
	VECTOR(struct dso *) all; /* by id */
	struct interner keys;
	struct ids ids; /* by the id of the key */
	VECTOR(struct dsos_state) states;
	struct arena arena;
	uint64_t copied_bytes; /* of the files that a recorder has copied into memory */

	/* What is known of the recording. A time is zero if it is unknown. */
	struct symbol_search search;
	struct interner build_id_paths;
	VECTOR(struct build_id) build_ids; /* by the id of the path */
	struct interner embedded_keys;
	struct embedded_dsos embedded; /* by the id of the key */
	struct timespec recording_time;
	uint64_t started_ns, pinning_since_ns;
	struct dso *kernel; /* or NULL */
	bool kernel_is_vmlinux, same_kernel_release, expects_embedded;
};

/* A new DSO, which no mapping's path leads to. `path` must last as long as the set. */
struct dso *dsos_add(struct dsos *dsos, const struct dso_ops *ops, const char *path);
/* As dsos_findnew(), for a kind that is known. */
struct dso *dsos_findnew_as(struct dsos *dsos, const struct dso_ops *ops, const char *path,
			    const struct dso_id *identity);
/* Added on first use, which counts as a change of the set. It never moves. */
void *dsos_state(struct dsos *dsos, const struct dsos_state_type *type);

/* A map() for a kind whose file offsets count from the start of its mapping. */
uint64_t dso_map_from_start(struct dso *dso, uint64_t start, uint64_t page_offset);
/* From the mapping, or else from the recording's table. It may be unknown. */
struct build_id dso_recorded_build_id(const struct dso *dso);
/* What the recording embeds for it, or NULL. */
const struct embedded_dso *dso_embedded(const struct dso *dso);
/* A deep copy. */
struct embedded_dso embedded_dso_copy(struct embedded_dso embedded, struct arena *arena);

/* Says why names are missing. It takes a format, and returns the note for note_hint(). */
#define dso_add_problem(dso, ...) \
	notes_add(&(dso)->problems, NOTE_PARTIAL, "unnamed code", __VA_ARGS__)
