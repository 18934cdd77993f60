// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/scan.h"

#include "format/base/limits.h"
#include "format/io/progress.h"
#include "format/perf/callchain.h"
#include "format/perf/expand.h"
#include "format/perf/features.h"

#define EVENT_UPDATE_NAME 2

struct scan {
	struct perf_file *file;
	uint32_t input_number;
	bool has_run;
	bool is_in_block; /* each record's bytes are overwritten once it is scanned */
	uint64_t origin;  /* of the input or the block */
	unsigned late_events;
	uint64_t time;		 /* of the open run's last record */
	uint64_t sorted_size;	 /* of the records since the time last went back or a round ended */
	uint64_t latest_time;	 /* of any record so far */
	uint64_t round_times[2]; /* `latest_time` at the last two FINISHED_ROUND, older first */
	/* How often the time went back in the last round, and in this one. */
	uint64_t steps_back[2];
};

static bool add_event(struct scan *scan, const struct perf_record *record, struct error *err)
{
	struct perf_file *file = scan->file;
	struct cursor body = record->body;
	struct perf_event event;

	/* Late events are limited in number, because each makes the reader sort all ids again. */
	if (file->ids.count && !file->ids_changed && ++scan->late_events > LIMIT_LATE_EVENTS)
		return fail_at(err, FINDING_LIMIT, record_place(record),
			       "events are added among the records more than %d times",
			       LIMIT_LATE_EVENTS);
	if (!perf_event_parse(&body, &event))
		return fail_at(err, FINDING_PERF_HEADER, record_place(record),
			       "an event does not fit its record");
	event.ids = body;
	return perf_file_add_event(file, &event, record_place(record), err);
}

static void rename_event(struct perf_event *event, struct cursor name)
{
	if (!event || !name.left)
		return;
	free(event->name);
	event->name = must_strndup((const char *)name.data, name.left);
}

static void note_feature(struct perf_file *file, const struct perf_record *record, uint64_t number,
			 struct cursor content)
{
	/*
	 * In a pipe the features end with an empty record, whose number is one past the last
	 * feature that its perf knew. The features that are only a flag all come before those
	 * numbers.
	 */
	if (number < FEATURE_COUNT && !content.overrun && (content.left || number <= FEATURE_STAT))
		file->features[number] =
			(struct perf_feature){ true, content, record_place(record) };
}

static void note_mmap(struct perf_file *file, const struct perf_record *record, uint64_t time)
{
	struct timed_mmap timed = { .time = time, .record = record_key_of(record) };

	if (!perf_mmap_parse(record, &timed.map))
		return;
	if (record->misc & MISC_MMAP_TIMEOUT) {
		file->has_map_timeout = true;
		diagnose(
			file->diagnostics, FINDING_MAP_TIMEOUT, record_place(record),
			"perf ran out of time to list the mappings of process %d, so some code has no names",
			timed.map.pid);
	}
	if (timed.map.stated_id_size > BUILD_ID_MAX)
		build_id_diagnose_size(file->diagnostics, record_place(record), timed.map.path,
				       timed.map.stated_id_size);
	if (timed.map.prot & MMAP_PROT_EXEC ||
	    (timed.map.path[0] == '/' && timed.map.path[1] != '/')) {
		timed.map.path = pool_string(&file->paths, timed.map.path);
		vector_push(&file->mmaps, timed);
		if (file->on_mmap)
			file->on_mmap(file->context, &timed.map);
	}
}

static void note_birth(struct perf_file *file, const struct perf_record *record, uint64_t time)
{
	struct perf_task task;
	struct perf_comm comm;

	if (record->type == RECORD_COMM && perf_comm_parse(record, &comm) && comm.is_exec)
		vector_push(&file->births, (struct perf_birth){ time, comm.pid, .is_exec = true });
	if (record->type == RECORD_FORK && perf_task_parse(record, &task) && !task.is_synthesized &&
	    task.pid == task.tid && task.pid != task.parent_pid)
		vector_push(&file->births,
			    (struct perf_birth){ time, task.pid, task.parent_pid, false });
}

static void note_deferred(struct perf_file *file, const struct perf_record *record)
{
	const struct perf_event *event = perf_file_event_of(file, record);
	struct perf_deferred chain;

	if (!event || !perf_deferred_parse(event, record, &chain))
		return;
	vector_push(&file->deferred, chain);
	if (chain.callchain.left / sizeof(uint64_t) > file->longest_chain)
		file->longest_chain =
			max_u64(file->longest_chain, callchain_depth(chain.callchain));
}

/*
 * Whether the sample may have the longest stack so far. The count of call chain entries, which
 * includes one marker, rules out nearly every sample without parsing it.
 */
static bool may_be_longest(const struct perf_file *file, const struct perf_event *event,
			   const struct perf_record *record)
{
	const uint64_t before = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME |
				SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU |
				SAMPLE_PERIOD;
	uint64_t type = event->sample_type;

	if (perf_event_has_lbr_stacks(event))
		return true;
	return type & SAMPLE_CALLCHAIN && !event->max_stack &&
	       (type & SAMPLE_READ || cursor_u64_at(record->body, size_of_words(type & before)) >
					      file->longest_chain + 1);
}

static void measure_sample(struct perf_file *file, const struct perf_record *record)
{
	const struct perf_event *event = perf_file_event_of(file, record);
	struct perf_sample sample;

	if (!event || !may_be_longest(file, event, record) ||
	    !perf_sample_parse(event, record, &sample))
		return;
	file->longest_chain = max_u64(file->longest_chain, callchain_depth(sample.callchain));
	if (perf_event_has_lbr_stacks(event))
		file->longest_lbr_stack =
			max_u64(file->longest_lbr_stack, sample.branches.left / BRANCH_ENTRY_SIZE);
}

static bool note_record(struct scan *scan, const struct perf_record *record, uint64_t time,
			struct error *err)
{
	struct perf_file *file = scan->file;
	uint64_t first = cursor_u64_at(record->body, 0);
	struct cursor rest = cursor_from(record->body, sizeof(first));

	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		note_mmap(file, record, time);
		break;
	case RECORD_COMM:
	case RECORD_FORK:
		note_birth(file, record, time);
		break;
	case RECORD_LOST:
		file->lost_in_buffer = saturating_add(file->lost_in_buffer, cursor_u64(&rest));
		break;
	case RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_BY_FILTER))
			file->lost_by_event = saturating_add(file->lost_by_event, first);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		note_deferred(file, record);
		break;
	case RECORD_HEADER_ATTR:
		return !file->is_pipe || add_event(scan, record, err);
	case RECORD_HEADER_TRACING_DATA:
		note_feature(file, record, FEATURE_TRACING_DATA, record->payload);
		break;
	case RECORD_HEADER_FEATURE:
		if (first != FEATURE_BUILD_ID && first != FEATURE_DIR_FORMAT)
			note_feature(file, record, first, rest);
		break;
	case RECORD_HEADER_BUILD_ID:
		perf_features_add_build_id(file, record, true);
		break;
	case RECORD_EVENT_UPDATE:
		if (first == EVENT_UPDATE_NAME) {
			struct perf_event *event = perf_file_event_by_id(file, cursor_u64(&rest));

			rename_event(event, rest);
		}
		break;
	case RECORD_TIME_CONV:
		if (!time_conv_parse(record, &file->time_conv))
			diagnose(file->diagnostics, FINDING_PERF_RECORD, record_place(record),
				 "a TIME_CONV record is too short");
		break;
	case RECORD_FINISHED_ROUND:
		scan->round_times[0] = scan->round_times[1];
		scan->round_times[1] = scan->latest_time;
		scan->steps_back[0] = scan->steps_back[1];
		scan->steps_back[1] = 0;
		break;
	default:
		break;
	}
	return true;
}

/* Whether note_record() keeps pointers into a record of this type. */
static bool must_stay(uint32_t type)
{
	return type == RECORD_CALLCHAIN_DEFERRED || type == RECORD_HEADER_ATTR ||
	       type == RECORD_HEADER_TRACING_DATA || type == RECORD_HEADER_FEATURE ||
	       type == RECORD_HEADER_BUILD_ID;
}

static bool note_copy(struct scan *scan, const struct perf_record *record, uint64_t time,
		      struct error *err)
{
	struct input view = { record->input->name,
			      arena_copy(&scan->file->kept, record->bytes, record->size),
			      record->size, .origin = record_place(record).offset };
	struct cursor bytes = input_cursor(&view, scan->file->swap);
	struct perf_record copy = { .input = &view };

	record_frame(&bytes, &copy);
	return note_record(scan, &copy, time, err);
}

static bool describes_task(uint32_t type)
{
	return type == RECORD_MMAP || type == RECORD_MMAP2 || type == RECORD_COMM ||
	       type == RECORD_FORK || type == RECORD_KSYMBOL;
}

/*
 * A record without a time is ordered right after the record before it. But if it describes a task,
 * it takes effect as early as it would in perf: ahead of all the records that the FINISHED_ROUND
 * records so far have not flushed.
 */
static void add_to_run(struct scan *scan, const struct perf_record *record, uint64_t time)
{
	struct perf_file *file = scan->file;

	bool takes_round_time = !time && describes_task(record->type);

	if (!time)
		time = takes_round_time ? scan->round_times[0] : scan->time;

	bool steps_back = time < scan->time;

	/* Within a run, a record without a time would get the time of the record before it. */
	if (!scan->has_run || steps_back || (takes_round_time && time > scan->time))
		vector_push(&file->runs,
			    (struct perf_run){ scan->is_in_block ? NULL : record->input,
					       record_place(record).offset - scan->origin, 0, time,
					       file->runs.count, scan->input_number });
	vector_last(&file->runs)->size += record->size;
	scan->steps_back[1] += steps_back;
	scan->sorted_size = steps_back || record->type == RECORD_FINISHED_ROUND
				    ? 0
				    : scan->sorted_size + record->size;
	scan->has_run = true;
	scan->time = time;
	if (time < SUMMED_SAMPLE_TIME)
		scan->latest_time = max_u64(scan->latest_time, time);
}

static void count_record(struct perf_file *file, const struct perf_record *record, uint64_t time)
{
	file->record_counts[min_u64(record->type, RECORD_TYPE_END)]++;
	file->record_bytes += record->size;
	if (record->type == RECORD_SAMPLE && time && time < SUMMED_SAMPLE_TIME) {
		file->first_sample_time = min_u64(file->first_sample_time ?: time, time);
		file->last_sample_time = max_u64(file->last_sample_time, time);
	}
}

static ALWAYS_INLINE bool scan_record(struct scan *scan, const struct perf_record *record,
				      struct error *err)
{
	uint64_t time = perf_file_time_of(scan->file, record);

	count_record(scan->file, record, time);
	add_to_run(scan, record, time);
	if (record->type == RECORD_SAMPLE) {
		measure_sample(scan->file, record);
		return true;
	}
	return (scan->is_in_block && must_stay(record->type) ? note_copy : note_record)(
		scan, record, time, err);
}

/* Stops at the end, at damage, or before a compressed record. */
static bool scan_plain(struct scan *scan, const struct input *input, struct cursor *records,
		       struct error *err)
{
	struct perf_record record = { .input = input };
	struct prefetcher *prefetcher =
		input->mapped && input->size > WINDOW_SIZE ? scan->file->prefetcher : NULL;
	struct window window = { 0 };
	size_t prefetched = 0;
	bool ok = true;

	scan->input_number = scan->file->inputs_scanned++;
	scan->origin = input->origin;
	scan->has_run = false;
	for (struct cursor rest = *records; ok && record_frame(&rest, &record) == FRAMING_OK;
	     *records = rest) {
		if (record_is_compressed(&record))
			break;
		record_look_ahead(rest, &record, CACHE_LINE_SIZE);
		if (!prefetcher)
			window_touch(&window, input, record.bytes, record.size);
		else if ((size_t)(record.bytes - input->data) >= prefetched)
			prefetched =
				prefetcher->reach(prefetcher, input, record.bytes - input->data);
		ok = scan_record(scan, &record, err);
		if (record.type != RECORD_SAMPLE)
			progress_post("scanning", record.bytes - input->data, input->size);
	}
	if (prefetcher)
		prefetcher->leave(prefetcher);
	window_release(&window);
	return ok;
}

static bool refuse_nested(struct place place, struct error *err)
{
	return fail_at(err, FINDING_PERF_COMPRESSION, place,
		       "compressed data holds a compressed record");
}

static bool scan_expanded(struct scan *scan, const struct input *input, struct error *err)
{
	struct cursor records = input_cursor(input, scan->file->swap);

	return scan_plain(scan, input, &records, err) &&
	       (!records.left || refuse_nested(input_place(input, records.data), err));
}

struct block_maker {
	struct record_sink sink;
	struct scan *scan;
	char *name;
	struct elider elider;
	size_t first_run; /* of the block */
};

static void begin_block(struct block_maker *maker, uint64_t origin)
{
	struct scan *scan = maker->scan;

	scan->input_number = scan->file->blocks.all.count;
	scan->origin = origin;
	scan->has_run = false;
	maker->first_run = scan->file->runs.count;
}

static bool end_block(struct block_maker *maker, struct error *err)
{
	struct perf_file *file = maker->scan->file;
	struct elided sizes = elider_end_block(&maker->elider);
	struct block block = { { maker->name, .size = sizes.whole_size,
				 .origin = maker->scan->origin },
			       sizes,
			       file->runs.count - maker->first_run };
	bool ok = !sizes.whole_size || blocks_add(&file->blocks, &block, &maker->elider.kept, err);

	begin_block(maker, block.view.origin + sizes.whole_size);
	return ok;
}

static bool add_to_block(struct record_sink *sink, const struct perf_record *expanded,
			 struct error *err)
{
	struct block_maker *maker = container_of(sink, struct block_maker, sink);
	struct scan *scan = maker->scan;
	struct input view = { maker->name, expanded->bytes, expanded->size,
			      .origin = scan->origin + maker->elider.whole_size };
	struct perf_record record = *expanded;
	struct perf_sample sample;

	record.input = &view;
	if (record_is_compressed(&record))
		return refuse_nested(record_place(&record), err);
	if (!scan_record(scan, &record, err))
		return false;

	const struct perf_event *event =
		record.type == RECORD_SAMPLE ? perf_file_event_of(scan->file, &record) : NULL;
	bool has_copy =
		event && event_has_user_stacks(event) && perf_sample_parse(event, &record, &sample);

	elider_add(&maker->elider, &record, has_copy ? &sample : NULL);

	/*
	 * Each run of a round begins with a step back in time. The parts of a directory are all
	 * read at once, and this scan sees only one, so it must take the runs to be many.
	 */
	uint64_t runs = scan->file->is_directory
				? UINT64_MAX
				: max_u64(scan->steps_back[0], scan->steps_back[1]);

	return maker->elider.whole_size < block_size_wanted(scan->sorted_size, runs) ||
	       end_block(maker, err);
}

static bool scan_in_blocks(struct scan *scan, const struct input *input, struct cursor records,
			   struct error *err)
{
	struct perf_file *file = scan->file;
	SCOPED_FREE char *name = must_format("%s" EXPANDED_MARK, input->name);
	struct block_maker maker = { { add_to_block },
				     scan,
				     .name = arena_string(&file->kept, name, strlen(name)) };

	for (size_t i = 0; !file->blocks.all.count && i < file->events.count; i++)
		file->blocks.have_stack_copies |= event_has_user_stacks(file->events.items[i]);
	scan->is_in_block = true;
	begin_block(&maker, 0);

	bool ok = perf_expand_to(input, records, &maker.sink, file, err) && end_block(&maker, err);

	scan->is_in_block = false;
	elider_free(&maker.elider);
	return ok;
}

static bool scan_compressed(struct scan *scan, const struct input *input, struct cursor records,
			    struct error *err)
{
	struct perf_file *file = scan->file;
	struct input whole;

	file->is_compressed = true;
	if (file->lends_records)
		return scan_in_blocks(scan, input, records, err);
	return perf_expand(input, records, &whole, file, err) &&
	       scan_expanded(scan, perf_file_add_input(file, &whole), err);
}

static bool scan_all(struct scan *scan, const struct input *input, struct cursor records,
		     struct error *err)
{
	struct perf_record record;

	if (!scan_plain(scan, input, &records, err))
		return false;

	struct cursor rest = records;

	if (record_frame(&rest, &record) == FRAMING_OK)
		return scan_compressed(scan, input, records, err);
	diagnose_leftover(scan->file, input, records);
	return true;
}

bool perf_scan(struct perf_file *file, const struct input *input, struct cursor records,
	       struct error *err)
{
	struct scan scan = { .file = file };

	if (!scan_all(&scan, input, records, err))
		return false;
	file->last_time = max_u64(file->last_time, scan.latest_time);
	return true;
}
