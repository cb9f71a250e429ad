/* Functions as instructions and source lines, each with its cost. One thread. */
#pragma once

#include "cmd/annotate/disassembly.h"
#include "cmd/annotate/hot_functions.h"

#define NO_LINE UINT32_MAX

struct annotated_line {
	const char *path;
	uint32_t number;
	const char *text; /* NULL if it could not be read */
	struct cost cost;
};

struct annotated_instruction {
	uint64_t file_offset;
	const char *text; /* NULL without a disassembly */
	uint32_t line; /* an index into the lines, or NO_LINE */
	struct cost cost;
};

struct annotation {
	const struct hot_function *function;
	struct disassembly disassembly;
	/* By rising offset. Without a disassembly, there are only those that have a cost. */
	VECTOR(struct annotated_instruction) instructions;
	VECTOR(struct annotated_line) lines;
};

/* It starts as { 0 }, and borrows the functions. */
struct annotations {
	const struct profile_event *event;
	VECTOR(struct annotation) all;
	struct interner source_paths;
	VECTOR(struct source_file) sources; /* by the id of the path */
};

/* Annotates as much as can be, and notes what could not be and what may mislead. */
void annotations_build(struct annotations *annotations, const struct hot_functions *functions,
		       const struct disassembler *disassembler, struct notes *notes);
/* Whether there is more to show than offsets. */
bool annotations_have_code(const struct annotations *annotations);
void annotations_release(struct annotations *annotations);
