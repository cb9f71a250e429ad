/* Joins the kernel's deferred user call chains to their samples. */
#include "data/deferred_callchain.h"

#include "data/sample_layout.h"

static inline bool is_deferred(const struct sample *sample, uint64_t *cookie)
{
	struct cursor chain = sample->callchain;

	if (chain.left < 2 * WORD)
		return false;
	cursor_bytes(&chain, chain.left - 2 * WORD);
	if (cursor_u64(&chain) != CONTEXT_USER_DEFERRED)
		return false;
	*cookie = cursor_u64(&chain);
	return true;
}

static void hold(struct deferred_callchains *deferred, const struct record *sample)
{
	uint32_t index = hashmap_intern(&deferred->by_tid, sample->tid, deferred->held.len);

	if (index == deferred->held.len)
		vector_add(&deferred->held);

	struct held_samples *held = &deferred->held.at[index];

	vector_reserve(held, sample->size);
	memcpy(held->at + held->len, sample->bytes, sample->size);
	held->len += sample->size;
}

static void make_ready(struct deferred_callchains *deferred, uint32_t index)
{
	if (index == HASHMAP_ABSENT)
		return;
	vector_release(&deferred->ready);
	deferred->ready = deferred->held.at[index];
	deferred->ready_offset = 0;
	deferred->held.at[index] = (struct held_samples){ 0 };
}

static void read_user_part(struct deferred_callchains *deferred, const struct record *record)
{
	struct cursor c = cursor_over(record->bytes + RECORD_HEADER_SIZE,
				      record->size - RECORD_HEADER_SIZE, deferred->evlist->swap);
	uint64_t marker = c.swap ? bswap_64(PERF_CONTEXT_USER) : PERF_CONTEXT_USER;
	uint64_t cookie = cursor_u64(&c), count = cursor_u64(&c);
	const uint8_t *ips = cursor_array(&c, count, WORD);

	if (c.failed)
		return;
	deferred->cookie = cookie;
	strbuf_truncate(&deferred->user_part, 0);
	strbuf_add(&deferred->user_part, &marker, WORD);
	strbuf_add(&deferred->user_part, ips, count * WORD);
}

static bool take_ready(struct deferred_callchains *deferred, struct record *record)
{
	const uint8_t *bytes = deferred->ready.at + deferred->ready_offset;
	uint32_t size = evlist_header(deferred->evlist, bytes).size;
	struct cursor *chain = &record->sample.callchain;
	uint64_t cookie;

	deferred->ready_offset += MAX(size, RECORD_HEADER_SIZE);
	if (deferred->ready_offset > deferred->ready.len ||
	    !evlist_parse_record(deferred->evlist, bytes, size, record))
		return false;
	if (record->type == PERF_RECORD_SAMPLE && is_deferred(&record->sample, &cookie) &&
	    cookie == deferred->cookie && deferred->user_part.len) {
		strbuf_truncate(&deferred->chain, 0);
		strbuf_add(&deferred->chain, chain->at, chain->left - 2 * WORD);
		strbuf_add(&deferred->chain, deferred->user_part.at, deferred->user_part.len);
		*chain = cursor_over(deferred->chain.at, deferred->chain.len, chain->swap);
	}
	return true;
}

/* False if the record is kept back. */
static inline bool pass_on(struct deferred_callchains *deferred, const struct record *record)
{
	uint64_t cookie;

	if (record->type == PERF_RECORD_SAMPLE && is_deferred(&record->sample, &cookie)) {
		hold(deferred, record);
		return false;
	}
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		read_user_part(deferred, record);
	if (record->type == RECORD_CALLCHAIN_DEFERRED || record->type == PERF_RECORD_EXIT)
		make_ready(deferred, hashmap_get(&deferred->by_tid, record->tid));
	return true;
}

static enum record_source_result deferred_next(struct record_source *source, struct record *record,
					       struct error *err)
{
	struct deferred_callchains *deferred = CONTAINER_OF(source, struct deferred_callchains,
							    source);

	for (;;) {
		if (deferred->ready_offset < deferred->ready.len) {
			if (take_ready(deferred, record))
				return SOURCE_RECORD;
		} else if (!deferred->has_ended) {
			enum record_source_result result = record_source_next(deferred->input,
									      record, err);

			deferred->has_ended = result == SOURCE_END;
			if (result == SOURCE_RECORD ? pass_on(deferred, record) :
						      !deferred->has_ended)
				return result;
		} else if (deferred->flushed < deferred->held.len) {
			make_ready(deferred, deferred->flushed++);
		} else {
			return SOURCE_END;
		}
	}
}

void deferred_callchains_init(struct deferred_callchains *deferred, struct record_source *input,
			      const struct evlist *evlist)
{
	*deferred = (struct deferred_callchains){ { deferred_next }, input, evlist };
}

void deferred_callchains_release(struct deferred_callchains *deferred)
{
	vector_for_each(struct held_samples, held, &deferred->held)
		vector_release(held);
	vector_release(&deferred->held);
	vector_release(&deferred->ready);
	hashmap_release(&deferred->by_tid);
	strbuf_release(&deferred->user_part);
	strbuf_release(&deferred->chain);
}
