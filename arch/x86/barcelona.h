/* What the files of the AMD Family 10h table share. All of it is constant data. */
#pragma once

#include "arch/model.h"

enum family10h_variant {
	BARCELONA = 1 << 0,
	SHANGHAI = 1 << 1,
	ISTANBUL = 1 << 2,
	SINCE_SHANGHAI = SHANGHAI | ISTANBUL,
	BEFORE_ISTANBUL = BARCELONA | SHANGHAI,
};

#define NORTHBRIDGE .flags = ENTRY_NODE_WIDE

extern const struct model_event barcelona_events[];
