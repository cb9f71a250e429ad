/* Tests what a command line cannot reach: a target before its start, and in its wait loop. */
#include "pmu/target/target.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "unit.h"

/* `argv` must outlive the target. */
static struct target *shell_target(char *argv[static 4], const char *script)
{
	static char shell[] = "sh", option[] = "-c";
	static struct host *host;
	struct error err;

	if (!host)
		host = host_new();
	argv[0] = shell;
	argv[1] = option;
	argv[2] = (char *)script;
	argv[3] = NULL;
	return target_new(&(struct target_request){ .argv = argv }, host, &err);
}

TEST(signal_before_the_start_cancels_it)
{
	char *argv[4];
	struct error err;
	OWNED(target) *target = shell_target(argv, "exit 3");

	kill(getpid(), SIGTERM);
	assert_false(target_start(target, &err));
	assert_int_equal(target_outcome(target)->exit_status, 128 + SIGTERM);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(child_killed_while_held_has_not_started)
{
	char *argv[4];
	struct error err;
	OWNED(target) *target = shell_target(argv, "exit 3");

	kill(target_pid(target), SIGKILL);
	assert_false(target_start(target, &err));
	assert_int_equal(target_outcome(target)->exit_status, 128 + SIGKILL);
}

TEST(held_child_leaves_when_its_parent_is_killed)
{
	char *argv[4], byte;
	int ends[2], status;

	assert_int_equal(pipe(ends), 0);
	if (fork() == 0) {
		dup2(ends[1], STDOUT_FILENO);
		if (shell_target(argv, "echo ran"))
			raise(SIGKILL);
		_exit(1);
	}
	close(ends[1]);
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);
	wait(&status);
	assert_true(WIFSIGNALED(status));
}

TEST(wait_wakes_for_deadline_descriptor_and_end)
{
	char *argv[4];
	struct error err;
	OWNED(target) *target = shell_target(argv, "exec sleep 100");
	OWNED_FD int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct pollfd readable = { fd, POLLIN, 0 };
	uint64_t deadline_ns = clock_now_ns() + 20 * NS_PER_MS;

	assert_true(target_start(target, &err));
	assert_int_equal(target_wait(target, NULL, 0, deadline_ns, &err), TARGET_DEADLINE);
	assert_true(clock_now_ns() >= deadline_ns);
	assert_int_equal(target_wait(target, &readable, 1, NO_DEADLINE, &err), TARGET_READABLE);
	assert_int_equal(readable.revents, POLLIN);

	kill(getpid(), SIGTERM);
	while (target_wait(target, &readable, 1, NO_DEADLINE, &err) == TARGET_READABLE)
		continue;
	assert_int_equal(target_outcome(target)->signal, SIGTERM);
}

RUN_TESTS(cmocka_unit_test(signal_before_the_start_cancels_it),
	  cmocka_unit_test(child_killed_while_held_has_not_started),
	  cmocka_unit_test(held_child_leaves_when_its_parent_is_killed),
	  cmocka_unit_test(wait_wakes_for_deadline_descriptor_and_end))
