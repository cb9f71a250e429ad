/* Burns CPU time inside the function that expands SPIN. */
#pragma once

#define NOINLINE __attribute__((noinline))

/* Each turn waits for the last one's product, so its cost does not depend on code alignment. */
#define SPIN(turns)                                                       \
	for (unsigned long i_ = 0, x_ = 3, n_ = (turns); i_ < n_; i_++) { \
		x_ *= x_;                                                 \
		__asm__ volatile("" : "+r"(x_));                          \
	}
