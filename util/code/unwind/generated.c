/* Reads generated code from a running process, and infers unwind rows for it. */
#include "code/unwind/generated.h"

#include <sys/uio.h>

#include "base/hashmap.h"
#include "code/unwind/cfi_infer.h"

/* No page is smaller, so each block can be read whole or not at all. */
#define BLOCK_BYTES 4096
#define WINDOW_BLOCKS 4
#define MOST_ENTRIES 32768
/* A compiler may reuse an address, so after this many samples its bytes are compared again. */
#define SAMPLES_PER_CHECK 256
#define COMPARED_BYTES 32

struct entry {
	struct generated_code code;
	uint64_t checked_at; /* a count of samples, or 0 */
	uint64_t hash; /* of the bytes at its address */
	struct cfi_row row;
	struct cfi_rule saved[CFI_INFERRED_RULES_MAX];
};

struct generated {
	const struct register_map *map;
	uint64_t samples;
	struct hashmap by_address;
	VECTOR(struct entry *) entries;
	struct arena arena;
	uint8_t window[WINDOW_BLOCKS * BLOCK_BYTES];
};

struct generated *generated_new(const struct register_map *map)
{
	struct generated *generated = xcalloc(1, sizeof(*generated));

	generated->map = map;
	return generated;
}

static void forget_entries(struct generated *generated)
{
	hashmap_release(&generated->by_address);
	vector_release(&generated->entries);
	arena_release(&generated->arena);
}

void generated_free(struct generated *generated)
{
	if (generated)
		forget_entries(generated);
	free(generated);
}

void generated_start_sample(struct generated *generated)
{
	generated->samples++;
	if (generated->entries.len >= MOST_ENTRIES)
		forget_entries(generated);
}

/* Returns how many bytes it read: fewer where the mapping ends, and 0 if the process has. */
static size_t read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec local = { bytes, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t count = process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0);

	return MAX(count, 0);
}

static void read_entry(struct generated *generated, uint32_t pid, uint64_t ip, bool is_return,
		       struct entry *entry)
{
	uint64_t start = ip / BLOCK_BYTES * BLOCK_BYTES - BLOCK_BYTES;
	size_t size = read_memory(pid, start, generated->window, sizeof(generated->window));

	if (!size) {
		start += BLOCK_BYTES;
		size = read_memory(pid, start, generated->window, sizeof(generated->window));
	}

	struct cursor code = cursor_over(generated->window, size, false);

	entry->code.may_follow_call =
		!size ||
		machine_code_call_before(generated->map->arch, code, ip - start).flow != FLOW_STOP;
	entry->code.row = cfi_infer(generated->map, code, ip - start, is_return, &entry->row,
				    entry->saved) ?
				  &entry->row :
				  NULL;
}

struct generated_code generated_find(struct generated *generated, uint32_t pid, uint64_t ip,
				     bool is_return)
{
	uint32_t index = hashmap_intern(&generated->by_address,
					hash_u64(pid) ^ (ip * 2 + is_return),
					generated->entries.len);
	uint8_t bytes[COMPARED_BYTES];

	if (index == generated->entries.len) {
		struct entry fresh = { .code.may_follow_call = true };

		vector_push(&generated->entries,
			    arena_copy(&generated->arena, &fresh, sizeof(fresh)));
	}

	struct entry *entry = generated->entries.at[index];

	if (entry->checked_at && generated->samples - entry->checked_at < SAMPLES_PER_CHECK)
		return entry->code;
	entry->checked_at = generated->samples;

	size_t size = read_memory(pid, ip, bytes, sizeof(bytes));

	if (size && hash_bytes(bytes, size) != entry->hash) {
		entry->hash = hash_bytes(bytes, size);
		read_entry(generated, pid, ip, is_return, entry);
	}
	return entry->code;
}
