/* The steps that put pressure on the CPU: its caches, TLBs, predictors and arithmetic. */
#include "cmd/test/workload_steps.h"

#include <sys/mman.h>

#include "arch/asm.h"

#define DATA_BYTES_MAX ((size_t)128 << 20)
#define CODE_BYTES ((size_t)16 << 20)
#define PAGES_BEYOND_TLB 8192
#define NEAR_FACTOR 8
#define STREAM_BYTES ((size_t)16 << 20)
#define ROUNDS 200000
#define FAR_ROUNDS 50000
#define QUIET_ROUNDS 20000

static size_t power_of_two_from(uint64_t least, size_t most)
{
	size_t size = page_bytes();

	while (size < least && size < most)
		size *= 2;
	return size;
}

size_t workload_data_bytes(const struct step_state *state)
{
	uint64_t beyond_caches = 2 * caches_last(&state->caches)->size_bytes;

	return power_of_two_from(MAX(beyond_caches, PAGES_BEYOND_TLB * page_bytes()),
				 DATA_BYTES_MAX);
}

size_t workload_near_bytes(const struct step_state *state, enum cache_type type)
{
	return power_of_two_from(NEAR_FACTOR * caches_first(&state->caches, type)->size_bytes,
				 CODE_BYTES);
}

static size_t line_bytes(const struct step_state *state)
{
	return caches_first(&state->caches, CACHE_DATA)->line_bytes;
}

/* Modulo any power of two this visits every number, in an order that no prefetcher follows. */
static uint64_t next_index(uint64_t index)
{
	return index * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
}

static char *element(const struct workload_region *region, size_t size, size_t stride,
		     uint64_t index)
{
	return region->at + (index * stride & (size - 1));
}

static bool region_map(struct workload_region *region, size_t size)
{
	char *at = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (at == MAP_FAILED)
		return false;
	/* A few huge pages would all fit in the TLB. */
	madvise(at, size, MADV_NOHUGEPAGE);
	/* Until it is written, each page is the kernel's one page of zeros. */
	for (size_t offset = 0, step = page_bytes(); offset < size; offset += step)
		((volatile char *)at)[offset] = 0;
	*region = (struct workload_region){ at, size };
	return true;
}

static void region_release(struct workload_region *region)
{
	if (region->at)
		munmap(take(&region->at), region->size);
}

void workload_prepare_data(struct step_state *state)
{
	struct workload_region *data = &state->data;
	uint64_t line = state->far_line;
	size_t stride = line_bytes(state);

	if (!data->at && !region_map(data, workload_data_bytes(state))) {
		state->error = "there is no memory for the workload";
		return;
	}
	/* Outgrowing a huge cache would take seconds, so the next lines are evicted instead. */
	if (data->size < 2 * caches_last(&state->caches)->size_bytes)
		for (int i = 0; i < 2 * FAR_ROUNDS; i++, line = next_index(line))
			asm_evict(element(data, data->size, stride, line));
}

void workload_prepare_code(struct step_state *state)
{
	struct workload_region *code = &state->code;

	if (code->at)
		return;
	if (HAS_ASM && region_map(code, CODE_BYTES)) {
		asm_fill_returns(code->at, code->size);
		if (mprotect(code->at, code->size, PROT_READ | PROT_EXEC) == 0)
			return;
	}
	region_release(code);
	state->error = "pmt cannot generate the workload's code here";
}

void step_state_release(struct step_state *state)
{
	region_release(&state->data);
	region_release(&state->code);
}

/* The data is all zeros, but the CPU must wait for each load to learn the next address. */
static uint64_t chase(const struct step_state *state, size_t size, uint64_t line, int rounds)
{
	size_t stride = line_bytes(state);

	while (rounds--)
		line = next_index(line) +
		       *(volatile uint8_t *)element(&state->data, size, stride, line);
	return line;
}

static uint64_t scatter(const struct step_state *state, size_t size, uint64_t line, int rounds)
{
	size_t stride = line_bytes(state);

	for (; rounds--; line = next_index(line))
		*(volatile char *)element(&state->data, size, stride, line) = 0;
	return line;
}

void step_chase_near(struct step_state *state)
{
	chase(state, workload_near_bytes(state, CACHE_DATA), 0, ROUNDS);
}

void step_chase_far(struct step_state *state)
{
	state->far_line = chase(state, state->data.size, state->far_line, FAR_ROUNDS);
}

void step_store_near(struct step_state *state)
{
	scatter(state, workload_near_bytes(state, CACHE_DATA), 0, ROUNDS);
}

void step_store_far(struct step_state *state)
{
	state->far_line = scatter(state, state->data.size, state->far_line, FAR_ROUNDS);
}

/* Some CPUs count hardware prefetches, which a sweep triggers, and some software ones. */
void step_stream(struct step_state *state)
{
	const struct workload_region *data = &state->data;
	size_t stride = line_bytes(state);
	uint64_t first = state->far_line;

	for (size_t i = 0; i < STREAM_BYTES / stride; i++)
		(void)*(volatile char *)element(data, data->size, stride, first + i);
	for (int i = 0; i < FAR_ROUNDS; i++, state->far_line = next_index(state->far_line))
		__builtin_prefetch(element(data, data->size, stride, state->far_line));
}

/* The extra line in the stride spreads the accesses over the sets of the caches. */
void step_visit_pages(struct step_state *state)
{
	const struct workload_region *data = &state->data;
	size_t stride = page_bytes() + line_bytes(state), pages = data->size / page_bytes();
	uint64_t page = 0;

	for (int i = 0; i < FAR_ROUNDS; i++, page = next_index(page)) {
		volatile char *byte = element(data, data->size, stride, page & (pages - 1));

		if (i < FAR_ROUNDS / 2)
			(void)*byte;
		else
			*byte = 0;
	}
}

static void call_around(const struct step_state *state, size_t size, size_t stride, size_t targets)
{
	uint64_t target = 0;

	for (int i = 0; i < FAR_ROUNDS; i++, target = next_index(target))
		asm_call(element(&state->code, size, stride, target & (targets - 1)));
}

void step_call_lines(struct step_state *state)
{
	size_t size = workload_near_bytes(state, CACHE_INSTRUCTION);

	call_around(state, size, line_bytes(state), size / line_bytes(state));
}

void step_call_pages(struct step_state *state)
{
	call_around(state, CODE_BYTES, page_bytes() + line_bytes(state), CODE_BYTES / page_bytes());
}

void step_stay_quiet(struct step_state *state)
{
	(void)state;
	asm_loop(QUIET_ROUNDS);
}

void step_branch_at_random(struct step_state *state)
{
	volatile uint64_t taken = 0; /* so that the branch cannot become a conditional move */
	uint64_t random = 1;

	(void)state;
	for (int i = 0; i < ROUNDS; i++, random = next_index(random))
		if (random >> 63)
			taken++;
}

void step_calculate(struct step_state *state)
{
	typedef float four_floats __attribute__((vector_size(16)));
	volatile four_floats packed = { 1, 2, 3, 4 };
	volatile double scalar = 1;

	(void)state;
	for (int i = 0; i < FAR_ROUNDS; i++) {
		scalar = (scalar * 3 + i) / 7;
		packed = (packed * 3 + 1) / 7;
	}
}
