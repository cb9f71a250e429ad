/* The identity of a binary, which tells it from another at the same path: build id, or inode. */
#pragma once

#include <stdint.h>

struct build_id {
	uint8_t bytes[20];
	uint8_t size; /* 0 if unknown */
};

/* The build id decides where there is one. A field that is unknown is zero. */
struct dso_id {
	struct build_id build_id;
	uint64_t device, inode;
	uint64_t modified_ns;
};
