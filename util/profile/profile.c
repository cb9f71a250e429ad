#include "profile/profile.h"

struct profile *profile_new(void)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->modules = modules_new();
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vector_release(&profile->events);
	vector_release(&profile->contexts);
	vector_release(&profile->locations);
	vector_release(&profile->stacks);
	vector_release(&profile->weights);
	vector_release(&profile->inputs);
	if (profile->parts)
		fclose(profile->parts);
	modules_free(profile->modules);
	notes_release(&profile->notes);
	arena_release(&profile->arena);
	free(profile);
}
