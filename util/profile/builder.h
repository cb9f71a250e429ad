/*
 * Adds the records of one stream, from any source, to an empty profile. It borrows the profile
 * and the recording, which may gain events on the way. One thread.
 */
#pragma once

#include "data/recording.h"
#include "profile/profile.h"

struct profile_builder;

/* `details` is a set of enum profile_detail. */
struct profile_builder *profile_builder_new(struct profile *profile,
					    const struct recording *recording, unsigned details);
void profile_builder_free(struct profile_builder *builder);
DEFINE_OWNED(profile_builder);

/* Takes records in time order. */
void profile_builder_add(struct profile_builder *builder, const struct record *record);
/* Completes the profile, and notes what was substituted, lost and throttled. Call it once. */
void profile_builder_finish(struct profile_builder *builder);
/*
 * Frees a finished builder, and returns one that adds the rest of the stream to `profile`, which
 * must be empty and share the dsos.
 */
struct profile_builder *profile_builder_continue(struct profile_builder *finished,
						 struct profile *profile,
						 const struct recording *recording);
