/*
 * The one stored form of what pmt knows about a CPU, built in or imported: a file of tables, as in
 * Documentation/file-format.md. It holds no pointers, so it costs nothing until a table is decoded.
 * What is decoded lives in an arena, and borrows its strings from the file. Any thread.
 */
#pragma once

#include "arch/events.h"
#include "arch/metric.h"
#include "base/error.h"

#define TABLE_FILE_VERSION 1

/* Files store these numbers. */
enum table_kind {
	TABLE_MODEL = 1, /* a struct cpu_model; only built in */
	TABLE_CORE, /* a struct event_table */
	TABLE_UNCORE, /* likewise */
	TABLE_METRICS, /* a struct metric_set */
};

/* An entry of a file's directory. */
struct cpu_table {
	enum table_kind kind;
	const char *name; /* of the CPU, for --model: "sapphirerapids" */
	const char *title; /* for people */
	const struct cpu_range *cpus; /* NULL for any */
	const char *pmu; /* the kind of core that it is for, such as "cpu_atom"; NULL for any */
	const char *source; /* who published it, or NULL for pmt's own */
	const char *version; /* the source's, or NULL */
	uint32_t count; /* of its events or metrics */
	/* Its encoded body. The offset is from the end of the directory. */
	uint32_t offset, size, checksum;
	const char *bytes;
};

VECTOR_TYPE(cpu_tables, struct cpu_table);

/* CRC-32. The compiler of the built-in tables has none, and those are never checked. */
typedef uint32_t table_checksum(uint32_t start, const void *bytes, size_t size);

/* Encodes the struct of the table's kind into `arena`, and sets `bytes`, `size` and `count`. */
void cpu_table_encode(struct cpu_table *table, const void *body, struct arena *arena);
/* The struct of the table's kind, or NULL if it is damaged. `checksum` may be NULL. */
const void *cpu_table_decode(const struct cpu_table *table, table_checksum *checksum,
			     struct arena *arena);

/* Appends a whole file. The tables must have their `bytes`. */
void table_file_write(const struct cpu_tables *tables, table_checksum *checksum,
		      struct strbuf *file);
/* Appends the entries of a file's directory, or none if it fails. */
bool table_file_read(const void *file, size_t size, table_checksum *checksum, struct arena *arena,
		     struct cpu_tables *tables, struct error *err);

static inline void cpu_tables_release(struct cpu_tables *tables)
{
	vector_release(tables);
}
