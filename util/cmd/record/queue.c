/* A lock-free queue of records, from the reader thread to the main thread. */
#include "cmd/record/queue.h"

#include <stdatomic.h>

#include "base/macros.h"

/* Several times the largest record, so that little is wasted at the end. */
#define BLOCK_SIZE ((size_t)512 * 1024)

struct block {
	struct block *_Atomic next; /* once it is set, the rest is final */
	atomic_size_t published;
	size_t len;
	uint64_t newest_ns;
	uint8_t bytes[BLOCK_SIZE];
};

/* No lock, so that a reader that loses its CPU cannot hold up the writer. */
struct queue {
	struct block *oldest, *reading, *writing; /* in this order on one list */
	size_t taken; /* of `reading` */
	struct block *_Atomic spare; /* a stack that only the writer pops */
	atomic_size_t blocks_in_use;
};

static struct block *find_block(struct queue *queue)
{
	struct block *block = queue->spare;

	while (block && !atomic_compare_exchange_weak(&queue->spare, &block, block->next))
		continue;
	if (!block)
		block = xmalloc(sizeof(*block));
	block->next = NULL;
	block->published = block->len = 0;
	block->newest_ns = 0;
	queue->blocks_in_use++;
	return block;
}

static void free_blocks(struct block *block)
{
	for (struct block *next; block; block = next) {
		next = block->next;
		free(block);
	}
}

struct queue *queue_new(void)
{
	struct queue *queue = xcalloc(1, sizeof(*queue));

	queue->oldest = queue->reading = queue->writing = find_block(queue);
	return queue;
}

void queue_free(struct queue *queue)
{
	if (!queue)
		return;
	free_blocks(queue->oldest);
	free_blocks(queue->spare);
	free(queue);
}

size_t queue_size(const struct queue *queue)
{
	return queue->blocks_in_use * BLOCK_SIZE;
}

uint8_t *queue_extend(struct queue *queue, uint32_t size, uint64_t time_ns)
{
	struct block *block = queue->writing;

	if (size > BLOCK_SIZE - block->len) {
		queue_publish(queue);
		queue->writing = find_block(queue);
		block->next = queue->writing;
		block = queue->writing;
	}
	block->newest_ns = MAX(block->newest_ns, time_ns);
	block->len += size;
	return block->bytes + block->len - size;
}

void queue_publish(struct queue *queue)
{
	queue->writing->published = queue->writing->len;
}

const uint8_t *queue_take(struct queue *queue, size_t *size)
{
	for (;;) {
		struct block *block = queue->reading;
		struct block *next = block->next;

		*size = block->published - queue->taken;
		queue->taken += *size;
		if (*size)
			return block->bytes + queue->taken - *size;
		if (!next)
			return NULL;
		queue->reading = next;
		queue->taken = 0;
	}
}

void queue_consume(struct queue *queue, uint64_t time_ns)
{
	while (queue->oldest != queue->reading && queue->oldest->newest_ns < time_ns) {
		struct block *block = queue->oldest, *top = queue->spare;

		queue->oldest = block->next;
		do
			block->next = top;
		while (!atomic_compare_exchange_weak(&queue->spare, &top, block));
		queue->blocks_in_use--;
	}
}
