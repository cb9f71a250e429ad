/* What the files of the Intel Haswell table share. All of it is constant data. */
#pragma once

#include "arch/model.h"

enum haswell_variant {
	CLIENT = 1 << 0,
	SERVER = 1 << 1,
};

/* Short spellings, so that an entry fits on a line. */
#define DEFAULT MASK_DEFAULT
#define ALIAS ENTRY_ALIAS
#define PRECISE ENTRY_PRECISE
#define PRECISE_ONLY (ENTRY_PRECISE | ENTRY_PRECISE_ONLY)
#define TAKEN_ALONE ENTRY_TAKEN_ALONE

/* Outside the offcore filter a mask is a code, not a set of bits, so no two combine. */
#define ALONE .flags = MASK_ALONE
#define ALONE_AND(more) .flags = (MASK_ALONE | (more))

/* The kernel picks a counter by encoding, so every name of a fixed event may use either kind. */
#define FIXED_OR_GENERAL(n) (FIXED(n) | GENERAL(0) | GENERAL(1) | GENERAL(2) | GENERAL(3))

extern const struct model_event haswell_events[];
extern const struct model_name haswell_intel_names[];
extern const struct model_mask haswell_clock_masks[];
extern const struct model_mask haswell_port_masks[];
extern const struct model_mask haswell_data_tlb_masks[];
extern const struct model_mask haswell_l3_hit_masks[];
extern const struct model_mask haswell_l3_miss_masks[];
extern const struct model_mask haswell_transaction_masks[];
extern const struct model_mask haswell_offcore_masks[];
