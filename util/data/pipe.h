/*
 * perf's pipe format, in which attrs and features are records. pmt's own blocks (pmt_sections.h)
 * are cut into chunks, and each follows the string of a VERSION feature record, where other readers
 * do not look. One thread.
 */
#pragma once

#include "data/compress.h"
#include "data/read_status.h"
#include "data/recording.h"

/* What has arrived of pmt's blocks. It starts as { 0 }. */
struct pipe_blocks {
	struct strbuf chunks;
	unsigned count; /* a finished stream of pmt's has two, and any other none */
};

/* The first bytes of a stream. */
void pipe_write_header(struct packer p);
/* The attrs, features and preamble. `compressor` may be NULL. Fails on too many ids. */
bool pipe_write_description(const struct recording *recording, const struct compressor *compressor,
			    struct packer p);
void pipe_write_trailer(const struct recording *recording, struct packer p);
/* Reads the chunk, if any, in the body of a VERSION feature. */
void pipe_read_chunk(struct pipe_blocks *blocks, struct cursor version, struct recording *recording,
		     struct read_status *status);
/* The record that says how later ones are compressed. perf reads it in a file too. */
void pipe_write_compression(const struct compressor *compressor, struct packer p);
/* A block that may stand anywhere among the records, also in a file. */
void pipe_write_jit(const struct recording *recording, const struct embedded_jits *jit,
		    struct packer p);
