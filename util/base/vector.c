/* Grows a vector by doubling its capacity. */
#include "base/vector.h"

void *vector_grow(void *elements, size_t *cap, size_t wanted, size_t element_size)
{
	*cap = MAX(wanted, *cap ? 2 * *cap : 4);
	return xreallocarray(elements, *cap, element_size);
}
