// With --icf=all two of these share their code, and the debug information gives it to both.
#include "../workloads/spin.h"

#define INLINE static inline __attribute__((always_inline))

/* clang-format off */
INLINE void outer_leaf() { SPIN(15000000); }
INLINE void inner_leaf() { SPIN(15000000); }
INLINE void other_leaf() { SPIN(6000000); }

NOINLINE void outer() { outer_leaf(); }

namespace space {
NOINLINE void inner() { inner_leaf(); }
NOINLINE void other() { other_leaf(); }
}
/* clang-format on */

int main()
{
	outer();
	space::other();
	space::inner();
}
