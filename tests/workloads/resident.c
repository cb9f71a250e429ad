/*
 * resident: a process to attach to. It obeys each line of its input, and then answers "ok".
 *
 *	split ROUNDS	spends 60, 30 and 10% of about 10 ms a round in three functions
 *	load PATH	loads a library
 *	call PATH	calls its function `burn`
 *	thread NAME	starts a thread of that name, which waits
 *	handover NAME	goes on in a new thread of that name, and ends the present one
 *	pass -		goes on in the thread that has waited longest, and ends the present one
 *	touch PAGES	faults in that many pages
 *	fork ROUNDS	as split, in a child process
 *	cpu NUMBER	moves the present thread to that CPU
 *
 * In PATH, '|' stands for a newline.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define TENTH 1000000UL

static sem_t turn, named;

static NOINLINE void sixty(void)
{
	SPIN(6 * TENTH);
}

static NOINLINE void thirty(void)
{
	SPIN(3 * TENTH);
}

static NOINLINE void ten(void)
{
	SPIN(TENTH);
}

static void split(long rounds)
{
	for (; rounds > 0; rounds--) {
		sixty();
		thirty();
		ten();
	}
}

static NOINLINE void touch(long pages)
{
	long page_size = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, (size_t)page_size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (; pages > 0; pages--) {
		*memory = 1;
		madvise((void *)memory, (size_t)page_size, MADV_DONTNEED);
	}
}

static void *load(char *path)
{
	for (char *bar; (bar = strchr(path, '|'));)
		*bar = '\n';

	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		exit(2);
	return library;
}

static void split_in_child(long rounds)
{
	if (fork() == 0) {
		split(rounds);
		_exit(0);
	}
	wait(NULL);
}

static void move_to(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) != 0)
		exit(3);
}

static void *await_turn(void *name);

static void start_thread(char *name)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, await_turn, name) != 0)
		exit(4);
	sem_wait(&named);
}

static void serve(void)
{
	char verb[16], word[4096];

	while (puts("ok"), fflush(stdout), scanf("%15s %4095[^\n]", verb, word) == 2) {
		long number = strtol(word, NULL, 10);

		if (!strcmp(verb, "split"))
			split(number);
		if (!strcmp(verb, "load"))
			load(word);
		if (!strcmp(verb, "call"))
			((void (*)(void))dlsym(load(word), "burn"))();
		if (!strcmp(verb, "touch"))
			touch(number);
		if (!strcmp(verb, "fork"))
			split_in_child(number);
		if (!strcmp(verb, "cpu"))
			move_to(number);
		if (!strcmp(verb, "thread") || !strcmp(verb, "handover"))
			start_thread(word);
		if (!strcmp(verb, "pass") || !strcmp(verb, "handover")) {
			sem_post(&turn);
			pthread_exit(NULL);
		}
	}
	exit(0);
}

static void *await_turn(void *name)
{
	prctl(PR_SET_NAME, name);
	sem_post(&named);
	sem_wait(&turn);
	serve();
	return NULL;
}

int main(void)
{
	sem_init(&turn, 0, 0);
	sem_init(&named, 0, 0);
	serve();
}
