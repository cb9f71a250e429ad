/* Writes a finished source of records, such as a simulation, as a recording. */
#include "cmd/record/write_source.h"

#include "base/sigbus.h"
#include "cmd/record/dso_hits.h"

bool write_source(struct record_source *source, struct recording *recording,
		  struct data_writer *writer, struct error *err)
{
	OWNED(dsos) *dsos = dsos_new();
	OWNED(tasks) *tasks = tasks_new(dsos);
	SCOPED(dso_hits) hits = { dsos };
	enum record_source_result result;
	struct record record;

	if (!data_writer_begin(writer, recording, err))
		return false;
	sigbus_make_zeros();
	dsos_start_pinning(dsos);
	while ((result = record_source_next(source, &record, err)) == SOURCE_RECORD) {
		if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
			dso_hits_add(&hits, &record);
		tasks_apply(tasks, &record);
		dso_hits_observe(&hits, tasks, &recording->evlist, &record);
		if (!data_writer_add(writer, record.bytes, record.size, err))
			return false;
	}
	if (result == SOURCE_FAILED)
		return false;
	dso_hits_list(&hits, recording);
	return data_writer_finish(writer, recording, err);
}
