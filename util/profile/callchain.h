/*
 * Turns the call chains of samples into a profile's stacks, unwinding those that come as stack
 * bytes. It borrows all that it is given. One thread.
 */
#pragma once

#include "data/recording.h"
#include "profile/index.h"

struct callchains;

struct callchains *callchains_new(struct profile_index *index, struct tasks *tasks,
				  const struct recording *recording);
void callchains_free(struct callchains *callchains);

/* The stack of the sample's callers, without its own location, or NO_STACK. */
uint32_t callchains_intern(struct callchains *callchains, const struct thread *thread,
			   const struct record *record);
/* Call for each record that may change what an address means. */
void callchains_forget(struct callchains *callchains);
/* Notes the share of each event whose stacks are cut, with the cause and the remedy. */
void callchains_add_notes(const struct callchains *callchains, struct profile *profile);
