/* A perf_event_attr as files hold it: of any size, in either byte order. It owns nothing. */
#pragma once

#include <linux/perf_event.h>

#include "data/packer.h"

/* Takes all of `bytes`. What a short attr lacks is zero, and the tail of a long one is ignored. */
void attr_read(struct cursor bytes, struct perf_event_attr *attr);
/* Appends WRITTEN_ATTR_SIZE bytes. */
void attr_write(struct packer p, const struct perf_event_attr *attr);
