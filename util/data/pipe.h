/*
 * The records with which a stream describes itself. pmt's own blocks ride in pieces behind the
 * string of repeated VERSION features, where other readers do not look. One thread.
 */
#pragma once

#include "data/compress.h"
#include "data/header.h"

/* What has arrived of pmt's blocks. It starts as { 0 }. */
struct pipe_blocks {
	struct strbuf pieces;
	unsigned count; /* a finished stream of pmt's has two, and any other none */
};

/* The first bytes of a stream, which the opening follows. */
void pipe_write_header(struct packer p);
/* `zip` is NULL unless the records are compressed. Fails if an event has too many ids. */
bool pipe_write_opening(const struct recording *recording, const struct compressor *zip,
			struct packer p);
void pipe_write_closing(const struct recording *recording, struct packer p);
/* Takes the body of a VERSION feature. */
void pipe_read_piece(struct pipe_blocks *blocks, struct cursor version, struct recording *recording,
		     struct outline *outline);
/* The record that says how later ones are compressed. perf heeds it in a file too. */
void pipe_write_compression(const struct compressor *zip, struct packer p);
/* A block that may stand anywhere among the records, also in a file. */
void pipe_write_jit(const struct recording *recording, const struct embedded_jits *jit,
		    struct packer p);
