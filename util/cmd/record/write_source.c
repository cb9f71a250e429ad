#include "cmd/record/write_source.h"

#include "base/sigbus.h"
#include "cmd/record/dso_hits.h"

bool transcribe(struct source *source, struct recording *recording, struct data_writer *writer,
		struct error *err)
{
	OWNED(modules) *modules = modules_new();
	OWNED(tasks) *tasks = tasks_new(modules);
	SCOPED(binaries) binaries = { modules };
	enum source_result result;
	struct record record;

	if (!data_writer_begin(writer, recording, err))
		return false;
	truncation_make_zeros();
	modules_start_holding(modules);
	while ((result = source_next(source, &record, err)) == SOURCE_RECORD) {
		if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
			binaries_add(&binaries, &record);
		tasks_apply(tasks, &record);
		binaries_observe(&binaries, tasks, &recording->codec, &record);
		if (!data_writer_add(writer, record.bytes, record.size, err))
			return false;
	}
	if (result == SOURCE_FAILED)
		return false;
	binaries_list(&binaries, recording);
	return data_writer_finish(writer, recording, err);
}
