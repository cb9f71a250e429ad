/*
 * Finds the lines of a JIT map by address and time. Each size class divides the addresses into
 * buckets: of 64 bytes, of 256 bytes, and so on. A line is listed in the smallest class whose
 * buckets are as large as its code, so in one or two buckets. A look-up visits one bucket of each
 * class.
 */
#include "code/runtime/jit_history.h"

#include "base/str.h"

#define SMALLEST_BUCKET_BITS 6
#define SIZE_CLASSES 29

static unsigned bucket_bits(unsigned size_class)
{
	return SMALLEST_BUCKET_BITS + 2 * size_class;
}

static uint64_t bucket_key(unsigned size_class, uint64_t bucket)
{
	return bucket << SMALLEST_BUCKET_BITS | size_class;
}

/* Returns false if the bucket already has the line with that number. */
static bool add_to_bucket(struct jit_history *history, uint64_t key, uint32_t number)
{
	uint32_t id = hashmap_intern(&history->bucket_ids, key, history->buckets.len);

	if (id == history->buckets.len)
		vector_push(&history->buckets, (struct ids){ 0 });

	struct ids *bucket = &history->buckets.at[id];
	size_t low = 0, high = bucket->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (history->lines.at[bucket->at[middle]].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < bucket->len && history->lines.at[bucket->at[low]].number == number)
		return false;
	vector_reserve(bucket, 1);
	memmove(&bucket->at[low + 1], &bucket->at[low], (bucket->len++ - low) * sizeof(uint32_t));
	bucket->at[low] = history->lines.len;
	return true;
}

void jit_history_add(struct jit_history *history, struct jit_line line)
{
	unsigned size_class = 0;
	bool is_new = false;

	line.size = MIN(line.size, UINT64_MAX - line.start);
	if (!line.size)
		return;
	while (size_class + 1 < SIZE_CLASSES && (line.size - 1) >> bucket_bits(size_class))
		size_class++;

	uint64_t last = (line.start + line.size - 1) >> bucket_bits(size_class);

	for (uint64_t bucket = line.start >> bucket_bits(size_class); bucket <= last; bucket++)
		is_new |= add_to_bucket(history, bucket_key(size_class, bucket), line.number);
	if (is_new)
		vector_push(&history->lines, line);
	history->size_classes |= UINT32_C(1) << size_class;
}

/* The buckets that hold an address. */
struct search {
	struct jit_history *history;
	uint64_t address;
	struct search_bucket {
		const struct ids *lines;
		size_t next;
	} at[SIZE_CLASSES];
	size_t len;
};

static void begin_search(struct search *search, struct jit_history *history, uint64_t address)
{
	search->history = history;
	search->address = address;
	search->len = 0;
	for (uint32_t classes = history->size_classes; classes; classes &= classes - 1) {
		unsigned size_class = __builtin_ctz(classes);
		uint32_t id =
			hashmap_get(&history->bucket_ids,
				    bucket_key(size_class, address >> bucket_bits(size_class)));

		if (id != HASHMAP_ABSENT)
			search->at[search->len++] =
				(struct search_bucket){ &history->buckets.at[id] };
	}
}

static struct jit_line *line_at(const struct search *search, const struct search_bucket *bucket,
				size_t position)
{
	return &search->history->lines.at[bucket->lines->at[position]];
}

static bool holds(const struct jit_line *line, uint64_t address)
{
	return address - line->start < line->size;
}

/*
 * Skips the lines that were surely written by `time_ns`. Returns the last of them that holds the
 * address, or NULL.
 */
static struct jit_line *skip_until(const struct search *search, struct search_bucket *bucket,
				   uint64_t time_ns)
{
	for (size_t end = bucket->lines->len; bucket->next < end;) {
		size_t middle = bucket->next + (end - bucket->next) / 2;

		if (line_at(search, bucket, middle)->by_ns <= time_ns)
			bucket->next = middle + 1;
		else
			end = middle;
	}
	for (size_t i = bucket->next; i--;) {
		if (holds(line_at(search, bucket, i), search->address))
			return line_at(search, bucket, i);
	}
	return NULL;
}

/* Takes the next line that holds the address and may have been written by `time_ns`. */
static struct jit_line *take_next(struct search *search, uint64_t time_ns)
{
	struct search_bucket *best = NULL;

	for (struct search_bucket *bucket = search->at; bucket < search->at + search->len;
	     bucket++) {
		for (; bucket->next < bucket->lines->len; bucket->next++) {
			const struct jit_line *line = line_at(search, bucket, bucket->next);

			if (line->since_ns > time_ns)
				break;
			if (!holds(line, search->address))
				continue;
			if (!best || line->number < line_at(search, best, best->next)->number)
				best = bucket;
			break;
		}
	}
	return best ? line_at(search, best, best->next++) : NULL;
}

static void add_candidate(struct jit_match *match, struct jit_history *history,
			  const struct jit_line *line)
{
	for (size_t i = 0; i < match->len; i++) {
		if (str_equal(jit_candidate_line(match->at[i])->name, line->name))
			return;
	}
	if (match->len < ARRAY_SIZE(match->at))
		match->at[match->len++] =
			(struct jit_candidate){ history, (uint32_t)(line - history->lines.at) };
}

static void add_possible(struct search *search, uint64_t time_ns, struct jit_match *match)
{
	for (const struct jit_line *line;
	     match->len < ARRAY_SIZE(match->at) && (line = take_next(search, time_ns));)
		add_candidate(match, search->history, line);
}

bool jit_history_match(struct jit_history *history, uint64_t address, uint64_t time_ns,
		       struct jit_match *match)
{
	const struct jit_line *last = NULL;
	struct search search;

	time_ns = MIN(time_ns, JIT_UNDATED - 1);
	begin_search(&search, history, address);
	for (struct search_bucket *bucket = search.at; bucket < search.at + search.len; bucket++) {
		const struct jit_line *line = skip_until(&search, bucket, time_ns);

		if (line && (!last || line->number > last->number))
			last = line;
		if (bucket->next < bucket->lines->len)
			match->until_ns = MIN(match->until_ns,
					      line_at(&search, bucket, bucket->next)->by_ns);
	}
	if (last)
		add_candidate(match, history, last);
	add_possible(&search, time_ns, match);
	for (struct search_bucket *bucket = search.at; bucket < search.at + search.len; bucket++) {
		if (bucket->next < bucket->lines->len &&
		    line_at(&search, bucket, bucket->next)->since_ns > time_ns)
			match->until_ns = MIN(match->until_ns,
					      line_at(&search, bucket, bucket->next)->since_ns);
	}
	return last != NULL;
}

void jit_history_match_first(struct jit_history *history, uint64_t address, struct jit_match *match)
{
	struct search search;

	begin_search(&search, history, address);

	const struct jit_line *first = take_next(&search, UINT64_MAX);

	if (!first)
		return;
	add_candidate(match, history, first);
	add_possible(&search, first->since_ns, match);
}

void jit_history_release(struct jit_history *history)
{
	vector_for_each(struct ids, bucket, &history->buckets)
		ids_release(bucket);
	vector_release(&history->buckets);
	hashmap_release(&history->bucket_ids);
	vector_release(&history->lines);
	history->size_classes = 0;
}
