#include "base/sigbus.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/parallel.h"
#include "unit.h"

#define READERS 4

static void read_byte(void *bytes, size_t index)
{
	(void)((volatile char *)bytes)[index];
}

/* Leaves the other threads time to fault too. */
static void clean_up_slowly(void)
{
	usleep(100000);
	fd_write_all(STDERR_FILENO, "clean\n", strlen("clean\n"));
}

TEST(threads_that_fault_together_end_with_one_message)
{
	OWNED_FD int empty = memfd_create("empty", 0);
	OWNED_FD int errors = memfd_create("errors", 0);
	SCOPED(strbuf) said = { 0 };
	pid_t child = fork();
	int status;

	if (child == 0) {
		dup2(errors, STDERR_FILENO);
		sigbus_make_fatal();
		sigbus_set_cleanup(clean_up_slowly);
		parallel_for(READERS, read_byte,
			     mmap(NULL, READERS, PROT_READ, MAP_PRIVATE, empty, 0));
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, W_EXITCODE(1, 0));
	assert_true(lseek(errors, 0, SEEK_SET) == 0 && fd_read_all(errors, &said));
	assert_string_equal(strbuf_text(&said),
			    "clean\n"
			    "pmt: a recording or a binary was truncated while pmt was reading it\n"
			    "hint: try again once the file is whole\n");
}

RUN_TESTS(cmocka_unit_test(threads_that_fault_together_end_with_one_message))
