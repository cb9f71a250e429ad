/* Gathers what a recording embeds of a binary, most of it while the recorder still runs. */
#pragma once

#include "code/symbol/binary.h"

/* Prepares for binary_embed_ahead(), on the thread that uses the binary. */
void binary_begin_embedding(struct binary *binary);
/* Does the work of binary_embed() for some offsets. One other thread may, while it is in use. */
void binary_embed_ahead(struct binary *binary, const uint64_t *file_offsets, size_t count);
/* The operation `embed` of struct dso_ops. */
struct embedded_dso binary_embed(struct dso *dso, const uint64_t *file_offsets, size_t count,
				 struct arena *scratch);
void embedding_free(struct embedding *embedding);
