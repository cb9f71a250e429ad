/*
 * Turns the call chains of samples into a profile's stacks, unwinding those that come as stack
 * bytes. It borrows all that it is given. One thread.
 */
#pragma once

#include "data/recording.h"
#include "profile/interning.h"

struct callers;

struct callers *callers_new(struct interning *interning, struct tasks *tasks,
			    const struct recording *recording);
void callers_free(struct callers *callers);

/* The stack of the sample's callers, without its own location, or NO_STACK. */
uint32_t callers_intern(struct callers *callers, const struct thread *thread,
			const struct record *record);
/* Call for each record that may change what an address means. */
void callers_forget(struct callers *callers);
/* Notes the share of each event whose stacks are cut, with the cause and the remedy. */
void callers_explain(const struct callers *callers, struct profile *profile);
