#include "code/task/tasks.h"

#include <malloc.h>

#include "base/clock.h"
#include "code/task/maps.h"
#include "unit.h"

#define USER PERF_RECORD_MISC_USER
#define KERNEL PERF_RECORD_MISC_KERNEL

struct world {
	struct dsos *dsos;
	struct tasks *tasks;
};

static struct world world_start(void)
{
	struct dsos *dsos = dsos_new();

	return (struct world){ dsos, tasks_new(dsos) };
}

static void world_release(struct world *world)
{
	tasks_free(world->tasks);
	dsos_free(world->dsos);
}

static void map(struct world *world, uint16_t cpumode, uint32_t pid, const char *path,
		uint64_t start, uint64_t size, uint64_t file_offset)
{
	struct record record = { PERF_RECORD_MMAP2, cpumode, .pid = pid, .tid = pid };

	record.mapping = (struct mapping){ start, size, file_offset, path, .executable = true };
	tasks_apply(world->tasks, &record);
}

static void name(struct world *world, uint16_t misc, uint32_t pid, uint32_t tid, const char *comm)
{
	struct record record = { PERF_RECORD_COMM, misc, .pid = pid, .tid = tid, .comm = comm };

	tasks_apply(world->tasks, &record);
}

static void spawn(struct world *world, uint16_t misc, uint32_t parent, uint32_t pid, uint32_t tid)
{
	struct record record = { PERF_RECORD_FORK, misc, .pid = pid, .tid = tid };

	record.parent.pid = record.parent.tid = parent;
	tasks_apply(world->tasks, &record);
}

static void leave(struct world *world, uint32_t pid, uint32_t tid, uint64_t seconds)
{
	struct record record = { PERF_RECORD_EXIT, .pid = pid, .tid = tid,
				 .time_ns = seconds * NS_PER_SECOND };

	tasks_apply(world->tasks, &record);
}

/* Time passes with the exits of others. */
static void idle(struct world *world, uint64_t from_seconds, uint64_t to_seconds)
{
	for (uint64_t second = from_seconds; second < to_seconds; second++)
		leave(world, 999, 999, second);
}

static void launch(struct world *world, uint32_t pid)
{
	spawn(world, 0, 1, pid, pid);
	name(world, PERF_RECORD_MISC_COMM_EXEC, pid, pid, "cc");
	map(world, USER, pid, "/bin/cc", 0x1000, 0x1000, 0);
}

static const char *comm_of(struct world *world, uint32_t pid, uint32_t tid)
{
	return tasks_thread(world->tasks, pid, tid)->comm;
}

static void expect_at(struct world *world, unsigned cpumode, uint32_t pid, uint64_t ip,
		      const char *dso, uint64_t file_offset)
{
	struct location location =
		thread_find_map(world->tasks, tasks_thread(world->tasks, pid, pid), cpumode, ip);

	assert_string_equal(dso_name(dsos_get(world->dsos, location.dso)), dso);
	assert_int_equal(location.file_offset, file_offset);
}

static uint32_t next_random(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return (*seed >> 33) % limit;
}

/* The oracle keeps a location for every byte. Now and then a region covers many others. */
static void compare_with_flat_array(uint32_t starts, uint32_t usual_size, uint32_t release_period)
{
	enum { SPACES = 4, BYTES = 4096 };
	struct location flat[SPACES][BYTES] = { 0 };
	struct maps spaces[SPACES] = { 0 };
	uint64_t seed = 1;

	for (uint32_t step = 1; step < 20000; step++) {
		uint32_t which = next_random(&seed, SPACES), other = next_random(&seed, SPACES);
		struct map map = { next_random(&seed, starts),
				   next_random(&seed, step % 499 ? usual_size : starts),
				   next_random(&seed, 1000), step };

		if (step % release_period == 0) {
			maps_release(&spaces[which]);
			memset(flat[which], 0, sizeof(flat[which]));
		} else if (step % 7 == 0) {
			maps_copy(&spaces[which], &spaces[other]);
			memmove(flat[which], flat[other], sizeof(flat[which]));
		} else {
			maps_insert(&spaces[which], map);
			for (uint64_t i = 0; i < map.size; i++)
				flat[which][map.start + i] =
					(struct location){ step, map.file_offset + i };
		}
		for (int probes = 0; probes < 16; probes++) {
			uint32_t ip = next_random(&seed, starts + usual_size);
			const struct map *found = maps_find(&spaces[other], ip);

			assert_int_equal(found ? found->dso : 0, flat[other][ip].dso);
			assert_int_equal(found ? ip - found->start + found->file_offset : 0,
					 flat[other][ip].file_offset);
		}
	}
	for (size_t i = 0; i < SPACES; i++)
		maps_release(&spaces[i]);
}

TEST(address_spaces_agree_with_a_flat_array)
{
	compare_with_flat_array(64, 32, 50);
	compare_with_flat_array(2048, 4, 9000);
}

TEST(a_fork_copies_and_an_exec_drops)
{
	SCOPED(world) world = world_start();

	name(&world, 0, 10, 10, "shell");
	map(&world, USER, 10, "/bin/sh", 0x1000, 0x1000, 0x200);
	spawn(&world, 0, 10, 11, 11);
	map(&world, USER, 10, "/lib/late.so", 0x5000, 0x1000, 0);
	assert_ptr_equal(comm_of(&world, 11, 11), comm_of(&world, 10, 10));
	expect_at(&world, USER, 11, 0x1010, "sh", 0x210);
	expect_at(&world, USER, 11, 0x5000, "[unknown]", 0x5000);

	name(&world, PERF_RECORD_MISC_COMM_EXEC, 11, 11, "ls");
	expect_at(&world, USER, 11, 0x1010, "[unknown]", 0x1010);
	expect_at(&world, USER, 10, 0x1010, "sh", 0x210);
	assert_string_equal(comm_of(&world, 10, 10), "shell");
}

TEST(threads_share_mappings_but_not_names)
{
	SCOPED(world) world = world_start();

	name(&world, 0, 10, 10, "main");
	spawn(&world, 0, 10, 10, 11);
	assert_string_equal(comm_of(&world, 10, 11), "main");
	map(&world, USER, 10, "/bin/app", 0x1000, 0x1000, 0);
	name(&world, 0, 10, 11, "worker");
	assert_string_equal(comm_of(&world, 10, 10), "main");
	expect_at(&world, USER, 10, 0x1000, "app", 0);
	assert_int_equal(
		thread_find_map(world.tasks, tasks_thread(world.tasks, 10, 11), USER, 0x1000).dso,
		1);
}

TEST(a_synthesized_fork_copies_no_mappings)
{
	SCOPED(world) world = world_start();

	map(&world, USER, 1, "/sbin/init", 0x1000, 0x1000, 0);
	spawn(&world, PERF_RECORD_MISC_FORK_EXEC, 1, 20, 20);
	expect_at(&world, USER, 20, 0x1000, "[unknown]", 0x1000);
}

TEST(a_reused_pid_starts_afresh)
{
	SCOPED(world) world = world_start();

	name(&world, 0, 20, 20, "old");
	map(&world, USER, 20, "/bin/old", 0x1000, 0x1000, 0);
	expect_at(&world, USER, 20, 0x1000, "old", 0);
	spawn(&world, 0, 7, 20, 20);
	expect_at(&world, USER, 20, 0x1000, "[unknown]", 0x1000);
	assert_string_equal(comm_of(&world, 20, 20), ":20");
}

TEST(unannounced_threads_get_perfs_names)
{
	SCOPED(world) world = world_start();

	assert_string_equal(comm_of(&world, 0, 0), "swapper");
	assert_string_equal(comm_of(&world, 5, 6), ":6");
	assert_string_equal(comm_of(&world, NO_ID, NO_ID), ":-1");
}

TEST(modules_win_over_a_kernel_range_that_covers_them)
{
	SCOPED(world) world = world_start();

	expect_at(&world, KERNEL, 1, 0x9000, "[unknown]", 0x9000);
	map(&world, KERNEL, NO_ID, "/lib/modules/snd-pcm.ko.xz", 0x5000, 0x1000, 0);
	map(&world, KERNEL, NO_ID, "[kernel.kallsyms]_stext", 0x100, UINT64_MAX, 0x100);
	expect_at(&world, KERNEL, 1, 0x9000, "[kernel.kallsyms]", 0x9000);
	expect_at(&world, KERNEL, 1, 0x5010, "[snd_pcm]", 0x10);
	expect_at(&world, USER, 1, 0x9000, "[unknown]", 0x9000);

	dsos_add_build_id(world.dsos, "/bin/vmlinux-tool", &(struct build_id){ { 2 }, 20 }, false);
	expect_at(&world, KERNEL, 1, 0x9000, "[kernel.kallsyms]", 0x9000);
	dsos_add_build_id(world.dsos, "/boot/vmlinux-6.6", &(struct build_id){ { 1 }, 20 }, true);
	expect_at(&world, KERNEL, 1, 0x9000, "[kernel.vmlinux]", 0x9000);
}

TEST(a_guest_is_not_its_host)
{
	SCOPED(world) world = world_start();

	map(&world, KERNEL, NO_ID, "[kernel.kallsyms]_text", 0, 0, 0);
	map(&world, USER, 1, "/bin/qemu", 0x1000, 0x1000, 0);
	expect_at(&world, KERNEL, 1, 0x1000, "[kernel.kallsyms]", 0x1000);
	expect_at(&world, PERF_RECORD_MISC_GUEST_USER, 1, 0x1000, "[unknown]", 0x1000);
	expect_at(&world, PERF_RECORD_MISC_GUEST_KERNEL, 1, 0x1000, "[unknown]", 0x1000);
	map(&world, PERF_RECORD_MISC_GUEST_KERNEL, 0, "/lib/modules/ext4.ko", 0x1000, 0x1000, 0);
	expect_at(&world, PERF_RECORD_MISC_GUEST_KERNEL, 1, 0x1000, GUEST_KERNEL_PATH, 0x1000);
}

TEST(the_vdso_of_a_32_bit_process_is_another_dso)
{
	SCOPED(world) world = world_start();
	struct build_id id;

	map(&world, USER, 1, "[vdso]", 0xf7f00000, 0x2000, 0);
	expect_at(&world, USER, 1, 0xf7f00010, "[vdso]", 0x10);
	assert_false(dso_build_id(dsos_get(world.dsos, 1), &id));
}

TEST(an_exited_task_is_kept_while_it_is_sampled)
{
	SCOPED(world) world = world_start();

	launch(&world, 2);
	leave(&world, 2, 2, 1);
	for (uint64_t second = 1; second < 60; second += 3) {
		idle(&world, second, second + 3);
		assert_string_equal(comm_of(&world, 2, 2), "cc");
		expect_at(&world, USER, 2, 0x1010, "cc", 0x10);
	}
	idle(&world, 61, 90);
	assert_string_equal(comm_of(&world, 2, 2), ":2");
	expect_at(&world, USER, 2, 0x1010, "[unknown]", 0x1010);
}

static bool has_code(struct world *world, uint32_t pid, uint32_t tid)
{
	return thread_find_map(world->tasks, tasks_thread(world->tasks, pid, tid), USER, 0x1010)
		.dso;
}

TEST(a_process_lives_while_any_thread_does)
{
	SCOPED(world) world = world_start();

	launch(&world, 2);
	spawn(&world, 0, 2, 2, 3);
	leave(&world, 2, 2, 1);
	/* No record names the leader of this one. */
	map(&world, USER, 4, "/bin/cc", 0x1000, 0x1000, 0);
	leave(&world, 4, 5, 1);
	idle(&world, 1, 30);
	assert_true(has_code(&world, 2, 3));
	assert_true(has_code(&world, 4, 6));
	leave(&world, 2, 3, 30);
	idle(&world, 30, 60);
	assert_false(has_code(&world, 2, 3));
}

TEST(an_exit_does_not_end_the_next_task_of_that_number)
{
	SCOPED(world) world = world_start();

	launch(&world, 2);
	launch(&world, 3);
	leave(&world, 2, 2, 1);
	leave(&world, 3, 3, 1);
	spawn(&world, 0, 3, 2, 2);
	name(&world, PERF_RECORD_MISC_COMM_EXEC, 3, 3, "ld");
	idle(&world, 1, 30);
	assert_true(has_code(&world, 2, 2));
	assert_string_equal(comm_of(&world, 3, 3), "ld");
}

static size_t heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

TEST(a_long_build_takes_no_more_memory_than_a_short_one)
{
	enum { SHORT = 10000, LONG = 100000, PER_SECOND = 100 };
	SCOPED(world) world = world_start();
	size_t short_bytes = 0;

	for (uint32_t pid = PER_SECOND; pid < LONG; pid++) {
		launch(&world, pid);
		leave(&world, pid, pid, pid / PER_SECOND);
		expect_at(&world, USER, pid, 0x1010, "cc", 0x10);
		if (pid == SHORT)
			short_bytes = heap_bytes();
	}
	assert_true(heap_bytes() < short_bytes + LONG - SHORT);
}

RUN_TESTS(cmocka_unit_test(address_spaces_agree_with_a_flat_array),
	  cmocka_unit_test(a_fork_copies_and_an_exec_drops),
	  cmocka_unit_test(threads_share_mappings_but_not_names),
	  cmocka_unit_test(a_synthesized_fork_copies_no_mappings),
	  cmocka_unit_test(a_reused_pid_starts_afresh),
	  cmocka_unit_test(an_exited_task_is_kept_while_it_is_sampled),
	  cmocka_unit_test(a_process_lives_while_any_thread_does),
	  cmocka_unit_test(an_exit_does_not_end_the_next_task_of_that_number),
	  cmocka_unit_test(a_long_build_takes_no_more_memory_than_a_short_one),
	  cmocka_unit_test(unannounced_threads_get_perfs_names),
	  cmocka_unit_test(modules_win_over_a_kernel_range_that_covers_them),
	  cmocka_unit_test(a_guest_is_not_its_host),
	  cmocka_unit_test(the_vdso_of_a_32_bit_process_is_another_dso))
