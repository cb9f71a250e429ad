/* The rate of x86's time stamp counter. It owns nothing. One thread. */
#pragma once

#include "pmu/host/host.h"

/* It takes a millisecond to measure. 0 if there is no such counter. */
double tsc_hz(struct host *host);
