/* Names the tasks of a simulation, and frees it. */
#include "cmd/simulate/simulation.h"

#include "base/str.h"

struct exec_name simulated_task_program(const struct simulated_task *task)
{
	return (struct exec_name){ .name = str_basename(task->script ? task->script :
								       task->program),
				   .path = task->program };
}

void simulation_release(struct simulation *simulation)
{
	vector_for_each(struct simulated_task, task, &simulation->tasks)
		vector_release(&task->sites);
	vector_release(&simulation->tasks);
	interner_release(&simulation->objects);
	notes_release(&simulation->notes);
	arena_release(&simulation->arena);
}
