/* The names of the topics in a CPU model's table. */
#include "arch/model.h"

const char *topic_name(enum topic topic)
{
	static const char *const names[] = {
		[TOPIC_OTHER] = "other",
		[TOPIC_PIPELINE] = "pipeline",
		[TOPIC_FRONTEND] = "frontend",
		[TOPIC_BRANCH] = "branch",
		[TOPIC_CACHE] = "cache",
		[TOPIC_TLB] = "tlb",
		[TOPIC_MEMORY] = "memory",
		[TOPIC_FLOATING_POINT] = "floating-point",
		[TOPIC_STALL] = "stall",
		[TOPIC_INTERCONNECT] = "interconnect",
		[TOPIC_TRANSACTION] = "transaction",
		[TOPIC_SYSTEM] = "system",
	};

	return names[topic];
}
