/*
 * `plugins NAME...` opens ./NAME.so, prints the address of its function NAME, calls that and closes
 * the library, for each in turn. With -DPLUGIN=NAME, this is such a library.
 */
#include <dlfcn.h>
#include <stdio.h>

#ifdef PLUGIN
void PLUGIN(void)
{
	for (volatile long turns = 10000000; turns; turns--)
		;
}
#else
int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char path[64];

		snprintf(path, sizeof(path), "./%s.so", argv[i]);

		void *library = dlopen(path, RTLD_NOW);
		void *function = library ? dlsym(library, argv[i]) : NULL;

		if (!function)
			return 1;
		printf("%p\n", function);
		((void (*)(void))function)();
		dlclose(library);
	}
	return 0;
}
#endif
