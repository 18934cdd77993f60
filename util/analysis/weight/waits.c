// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/weight/waits.h"

#include <stdio.h>

#include "format/base/strings.h"
#include "format/perf/order.h"
#include "format/perf/side_band.h"

/* In prev_state, the bits above these only say that a runnable task was preempted. */
#define SLEEPING_STATES 0xff
#define DEAD_STATES 0x30

struct thread_state {
	int32_t key;
	uint32_t wait; /* plus 1; 0 while it runs */
	char comm[COMM_SIZE];
};

/*
 * Maps a thread's id in a tracepoint's field, which is that of the root pid namespace, to the
 * thread's id in samples, which is that of perf's pid namespace.
 */
struct kernel_pid {
	int64_t key;
	int32_t tid;
};

struct reader {
	struct waits *waits;
	struct perf_file *file;
	struct tracing *tracing;
	const struct perf_event *switch_event;
	TABLE(struct thread_state) threads;
	TABLE(struct kernel_pid) kernel_pids;
	bool is_in_namespace;
	uint64_t now;
};

static bool is_software_switch(const struct perf_event *event)
{
	const uint64_t context_switches = 3;

	return event->type == EVENT_SOFTWARE && event->config == context_switches;
}

bool event_marks_switches(const struct perf_event *event)
{
	bool takes_each = !perf_event_has(event, ATTR_FREQ) && event->period <= 1;

	return takes_each &&
	       (is_software_switch(event) || starts_with(event->name, "sched:sched_switch"));
}

static struct wait *wait_of(struct reader *reader, int32_t tid)
{
	const struct thread_state *thread = table_find(&reader->threads, tid);

	return thread && thread->wait ? &reader->waits->all.items[thread->wait - 1] : NULL;
}

/*
 * In a pid namespace, returns 0 for a thread that is outside it or has not been switched out yet.
 * No wait has that tid.
 */
static int32_t tid_of(const struct reader *reader, int64_t kernel_pid)
{
	const struct kernel_pid *known = table_find(&reader->kernel_pids, kernel_pid);

	return known ? known->tid : reader->is_in_namespace ? 0 : (int32_t)kernel_pid;
}

/* `waking` is a sample of the thread that wakes it. */
static void make_runnable(struct reader *reader, int32_t tid, const struct perf_sample *waking)
{
	struct wait *wait = wait_of(reader, tid);

	if (!wait || wait->runnable)
		return;
	wait->runnable = reader->now;
	memcpy(wait->waker_comm, table_get(&reader->threads, waking->tid)->comm, COMM_SIZE);
	wait->waker_tid = waking->tid;
	wait->has_waker = true;
}

/* With an `end` of 0 it stays unknown how long the wait was. */
static void end_wait(struct reader *reader, int32_t tid, uint64_t end)
{
	struct wait *wait = wait_of(reader, tid);

	if (!wait)
		return;
	wait->end = end;
	table_get(&reader->threads, tid)->wait = 0;
}

static void take_sample(struct reader *reader, const struct perf_event *event,
			const struct perf_sample *sample)
{
	int64_t state, other;

	/*
	 * After a second switch-out, the switch-in is lost, and the earlier wait has no known end.
	 */
	if (event == reader->switch_event)
		end_wait(reader, sample->tid, 0);
	if (starts_with(event->name, "sched:sched_wak") &&
	    tracing_number(reader->tracing, event, sample, "pid", &other))
		make_runnable(reader, tid_of(reader, other), sample);
	if (event != reader->switch_event)
		return;

	bool has_state = tracing_number(reader->tracing, event, sample, "prev_state", &state);

	/* Only a recording of whole CPUs has the idle task, and then it has every switch. */
	if (has_state && !sample->tid &&
	    tracing_number(reader->tracing, event, sample, "prev_pid", &other) && !other)
		reader->waits->has_switch_ins = true;
	if (!reader->file->record_counts[RECORD_SWITCH] &&
	    !reader->file->record_counts[RECORD_SWITCH_CPU_WIDE] &&
	    tracing_number(reader->tracing, event, sample, "next_pid", &other))
		end_wait(reader, tid_of(reader, other), reader->now);
	if (sample->tid <= 0 || (has_state && state & DEAD_STATES))
		return;
	if (tracing_number(reader->tracing, event, sample, "prev_pid", &other) && other > 0) {
		table_get(&reader->kernel_pids, other)->tid = sample->tid;
		reader->is_in_namespace |= other != sample->tid;
	}
	table_get(&reader->threads, sample->tid)->wait =
		1 +
		table_number(&reader->waits->all, (struct wait_key){ sample->time, sample->tid });
	if (has_state && !(state & SLEEPING_STATES))
		wait_of(reader, sample->tid)->runnable = sample->time;
}

static void take_switch(struct reader *reader, const struct perf_event *event,
			const struct perf_record *record)
{
	size_t trailer = perf_event_trailer_size(event);

	if (!(event->sample_type & SAMPLE_TID) || !trailer || trailer > record->body.left)
		return;

	/* The trailer begins with the pid and the tid. */
	int32_t tid = (int32_t)cursor_u32_at(record->body,
					     record->body.left - trailer + sizeof(uint32_t));
	struct wait *wait = wait_of(reader, tid);

	reader->waits->has_switch_ins = true;
	if (!(record->misc & MISC_SWITCH_OUT))
		end_wait(reader, tid, reader->now);
	else if (wait && record->misc & MISC_SWITCH_PREEMPT)
		wait->runnable = wait->key.start;
}

static void name_thread(struct reader *reader, int32_t tid, const char *comm)
{
	char copy[COMM_SIZE]; /* `comm` may lie in the table, which can move */

	snprintf(copy, sizeof(copy), "%s", comm);
	memcpy(table_get(&reader->threads, tid)->comm, copy, sizeof(copy));
}

static void take_record(struct reader *reader, const struct perf_record *record)
{
	bool is_switch = record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
	const struct perf_event *event = is_switch || record->type == RECORD_SAMPLE
						 ? perf_file_event_of(reader->file, record)
						 : NULL;
	struct perf_sample sample;
	struct perf_task task;
	struct perf_comm comm;

	if (record->type == RECORD_EXIT && perf_task_parse(record, &task))
		end_wait(reader, task.tid, 0);
	else if (record->type == RECORD_FORK && perf_task_parse(record, &task))
		name_thread(reader, task.tid, table_get(&reader->threads, task.parent_tid)->comm);
	else if (record->type == RECORD_COMM && perf_comm_parse(record, &comm))
		name_thread(reader, comm.tid, comm.name);
	else if (event && is_switch)
		take_switch(reader, event, record);
	else if (event && perf_sample_parse(event, record, &sample))
		take_sample(reader, event, &sample);
}

void waits_read(struct waits *waits, struct perf_file *file, struct tracing *tracing,
		const struct perf_event *switch_event)
{
	struct reader reader = { waits, file, tracing, .switch_event = switch_event };
	SCOPED(perf_order) order;
	struct perf_record record;

	waits->open_count = 0;
	perf_order_init(&order, file);
	while (perf_order_next(&order, &record, &reader.now))
		take_record(&reader, &record);
	vector_each(thread, &reader.threads) {
		if (!thread->wait)
			continue;
		waits->all.items[thread->wait - 1].end = file->last_time;
		waits->open_count++;
	}
	table_free(&reader.threads);
	table_free(&reader.kernel_pids);
}

void waits_free(struct waits *waits)
{
	table_free(&waits->all);
}
