/*
 * Whole records on their way from one writing thread to one reading thread, in blocks that are
 * used again. The reader uses them in place. The writer keeps the queue within bounds by looking
 * at its size.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct queue;

struct queue *queue_new(void);
void queue_free(struct queue *queue);
DEFINE_OWNED(queue);

/* For the writer. */

/* The bytes of the blocks in use. */
size_t queue_size(const struct queue *queue);
/* Room for a record, to be filled before the next call. */
uint8_t *queue_extend(struct queue *queue, uint32_t size, uint64_t time_ns);
/* Shows the reader all that has been added. */
void queue_publish(struct queue *queue);

/* For the reader. */

/* The next run of published records, or NULL. It lasts until queue_consume() frees it. */
const uint8_t *queue_take(struct queue *queue, size_t *size);
/* Frees the records that were taken and are older than `time_ns`. */
void queue_consume(struct queue *queue, uint64_t time_ns);
