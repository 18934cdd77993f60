// SPDX-License-Identifier: GPL-2.0-only
/* The reader, every record's parser, and the writer, whose file must read back the same. */
#include "format/perf/features.h"
#include "format/perf/order.h"
#include "format/perf/writer.h"
#include "format/trace/tracing.h"
#include "tests/fuzz/targets.h"

static const char *name_address(void *context, uint64_t addr, uint64_t *start)
{
	(void)context;
	*start = addr & ~UINT64_C(0xff);
	return addr & 0x100 ? "function" : NULL;
}

static void read_sample(struct perf_file *file, struct tracing *tracing,
			const struct perf_record *record)
{
	const struct perf_event *event = perf_file_event_of(file, record);
	SCOPED(buffer) text = { 0 };
	struct perf_sample sample;
	struct perf_counter counter;
	const char *field;

	if (!event || !perf_sample_parse(event, record, &sample))
		return;

	const struct cursor parts[] = { sample.callchain,	 sample.raw,   sample.branches,
					sample.regs_user.values, sample.stack, sample.aux };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		touch_bytes(parts[i].data, parts[i].left);
	for (struct cursor c = sample.counters; perf_sample_next_counter(event, &c, &counter);)
		perf_file_event_by_id(file, counter.id);
	perf_file_find_deferred(file, sample.tid, sample.ip);
	tracing_print(tracing, event, &sample, &text);
	for (size_t i = 0; (field = tracing_field_name(tracing, event, i)); i++)
		tracing_print_field(tracing, event, &sample, field, &text);
}

static void read_record(struct perf_file *file, struct tracing *tracing,
			const struct perf_record *record)
{
	struct perf_mmap map;
	struct perf_comm comm;
	struct perf_task task;
	struct perf_ksymbol symbol;

	touch_string(record_type_name(record->type));
	if (record->type == RECORD_SAMPLE)
		read_sample(file, tracing, record);
	if (perf_record_as_mmap(record, &map))
		touch_string(map.path);
	if (record->type == RECORD_COMM && perf_comm_parse(record, &comm))
		touch_string(comm.name);
	if (record->type == RECORD_FORK && perf_task_parse(record, &task))
		touch_bytes(&task, sizeof(task));
	if (record->type == RECORD_KSYMBOL && perf_ksymbol_parse(record, &symbol))
		touch_string(symbol.name);
}

static void read_descriptions(struct perf_file *file, struct tracing *tracing)
{
	uint64_t offset;

	touch_string(perf_feature_string(file, FEATURE_ARCH));
	perf_feature_wall_clock_offset(file, &offset);
	if (file->time_conv.usable)
		time_conv_apply(&file->time_conv, file->last_time);
	vector_each(event, &file->events) {
		touch_string((*event)->name);
		free(tracing_event_name(tracing, *event));
		free(perf_event_generic_name(*event));
	}
}

static void check_copy(const struct perf_file *source)
{
	SCOPED(perf_file) copy = { 0 };
	struct error err;

	promise(perf_file_open(&copy, "copy", NULL, &err));
	promise(copy.events.count == source->events.count);
	promise(copy.record_counts[RECORD_SAMPLE] == source->record_counts[RECORD_SAMPLE]);
	remove_tree("copy");
}

void fuzz_perf_data(const uint8_t *data, size_t size)
{
	SCOPED(diagnostics) diagnostics = DIAGNOSTICS_INIT;
	SCOPED(perf_file) file = { .lends_records = size % 4 < 2 };
	SCOPED(perf_order) order = { 0 };
	SCOPED(output) out = { 0 };
	SCOPED(perf_writer) writer = perf_writer_for(&file, &out);
	struct perf_record record;
	struct input input;
	struct error err;
	uint64_t bytes = 0;

	input_from_bytes(&input, "perf.data", data, size);
	if (!perf_file_adopt(&file, &input, &diagnostics, &err))
		return;
	promise(output_open(&out, size % 2 ? "/dev/null" : "copy", MODE_PRIVATE, &err));
	if (!perf_writer_begin(&writer, &err))
		return;

	struct tracing *tracing = tracing_load(&file, name_address, NULL);

	read_descriptions(&file, tracing);
	vector_each(entry, &file.build_ids)
		perf_writer_build_id(&writer, entry);
	perf_order_init(&order, &file);
	for (uint64_t time, last = 0; perf_order_next(&order, &record, &time); last = time) {
		promise(time >= last);
		bytes += record.size;
		read_record(&file, tracing, &record);
		perf_writer_record(&writer, &record);
	}
	tracing_free(tracing);
	promise(bytes == file.record_bytes);
	perf_writer_end(&writer);
	promise(output_commit(&out, &err));
	if (!output_is_stream(&out))
		check_copy(&file);
}
