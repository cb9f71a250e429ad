#include "base/dynload.h"

#include <dlfcn.h>
#include <string.h>

bool dynload(const char *soname, const char *names, void *pointers)
{
	void *library = dlopen(soname, RTLD_LAZY);
	char *to = pointers;

	for (; library && *names; names += strlen(names) + 1, to += sizeof(void *)) {
		void *function = dlsym(library, names);

		if (!function)
			return false;
		memcpy(to, &function, sizeof(function));
	}
	return library != NULL;
}
