// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/weight/weigher.h"

#include <inttypes.h>

#include "format/base/strings.h"
#include "format/perf/features.h"
#include "format/perf/hybrid.h"
#include "util/analysis/weight/syscalls.h"
#include "util/analysis/weight/waits.h"
#include "util/model/stack/labels.h"

#define RECORD_SWITCHES "-e sched:sched_switch -e sched:sched_waking --switch-events -k mono -g"

struct weigher {
	struct tool tool;
	const char *weight;
	const struct perf_event *switch_event; /* whose samples stand for waits, or NULL */
	const struct perf_event *running; /* whose samples stand for time on the CPU, or NULL */
	VECTOR(bool) counts_running; /* by event: it is `running`, on one kind of core or another */
	struct waits waits;
	struct syscalls syscalls;
	/* Of the sample that is being handed on. Each may be NULL. */
	const char *state;
	const struct wait *wait;
	const struct syscall *syscall;
};

static struct weigher *weigher_of(struct tool *tool)
{
	return container_of(tool, struct weigher, tool);
}

/* How well the event's samples tell the time on the CPU; 0 if not at all. */
static int fitness_as_clock(const struct perf_event *event)
{
	if (perf_event_is_off_cpu(event) || perf_event_is_dummy(event))
		return 0;
	if (perf_event_is_clock(event))
		return 2;
	/* At a set frequency, cycles give so many samples for each second of running. */
	return perf_event_has(event, ATTR_FREQ) && event->period && strstr(event->name, "cycles");
}

static void choose_clock(struct weigher *weigher, const struct perf_file *file)
{
	vector_each(event, &file->events) {
		if (fitness_as_clock(*event) >
		    (weigher->running ? fitness_as_clock(weigher->running) : 0))
			weigher->running = *event;
	}

	SCOPED_FREE char *common =
		weigher->running ? hybrid_common_name(weigher->running->name) : NULL;

	vector_each(event, &file->events) {
		bool *counts = vector_slot(&weigher->counts_running, (*event)->index);
		SCOPED_FREE char *own = common ? hybrid_common_name((*event)->name) : NULL;

		*counts = *event == weigher->running || (own && !strcmp(own, common));
	}
}

static bool begin_waits(struct tool *tool, struct error *err)
{
	struct weigher *weigher = weigher_of(tool);
	struct perf_file *file = session_file(tool->session);
	bool is_wall = !strcmp(weigher->weight, "wall");
	const char *lack = NULL;

	vector_each(event, &file->events) {
		if (perf_event_is_off_cpu(*event) ||
		    (event_marks_switches(*event) &&
		     (!weigher->switch_event || ((*event)->type == EVENT_TRACEPOINT &&
						 !perf_event_is_off_cpu(weigher->switch_event)))))
			weigher->switch_event = *event;
	}
	if (is_wall)
		choose_clock(weigher, file);
	if (weigher->switch_event && !perf_event_is_off_cpu(weigher->switch_event))
		waits_read(&weigher->waits, file, session_tracing(tool->session),
			   weigher->switch_event);
	if (!weigher->switch_event)
		lack = "has no sample for each switch";
	else if (!perf_event_is_off_cpu(weigher->switch_event) && !weigher->waits.has_switch_ins)
		lack = "does not tell when a thread runs again";
	else if (is_wall && !weigher->running)
		lack = "has no samples of the time on the CPU";
	if (weigher->waits.open_count && !lack)
		diagnose_many(file->diagnostics, FINDING_OPEN_WAITS, whole_file(file->name),
			      weigher->waits.open_count,
			      "a thread is still waiting at the end, and counts until then");
	return !lack ||
	       fail_at(err, FINDING_NONE, whole_file(file->name),
		       "it %s, which --weight %s needs; use: perf record %s" RECORD_SWITCHES
		       " -- COMMAND",
		       lack, weigher->weight, is_wall ? "-e cpu-clock/freq=999/ " : "");
}

static bool hand_on(struct weigher *weigher, struct sample *sample, const struct perf_event *event,
		    uint64_t period, const char *state, struct error *err)
{
	if (!period)
		return true;
	weigher->state = state;
	sample->counts.count = 0;
	sample->fields.period = period;
	vector_push(&sample->counts, (struct sample_count){ event, period });
	return tool_call(weigher->tool.next, sample, sample, err);
}

static bool weigh_wait(struct weigher *weigher, struct sample *sample, struct error *err)
{
	const struct wait *wait = table_find(
		&weigher->waits.all, (struct wait_key){ sample->fields.time, sample->fields.tid });

	if (!wait || wait->end <= wait->key.start)
		return true;

	uint64_t start = wait->key.start;
	uint64_t runnable =
		wait->runnable ? min_u64(max_u64(wait->runnable, start), wait->end) : wait->end;

	weigher->wait = wait;
	if (!hand_on(weigher, sample, weigher->switch_event, runnable - start, "blocked", err))
		return false;
	sample->fields.time = runnable;
	return hand_on(weigher, sample, weigher->switch_event, wait->end - runnable, "runnable",
		       err);
}

static bool weigh_time(struct tool *tool, struct sample *sample, struct error *err)
{
	struct weigher *weigher = weigher_of(tool);

	weigher->wait = NULL;
	/* perf's --off-cpu records only sleeping, not the time after a preemption. */
	if (sample->event == weigher->switch_event && perf_event_is_off_cpu(sample->event))
		return hand_on(weigher, sample, sample->event, sample->fields.period, "blocked",
			       err);
	if (sample->event == weigher->switch_event)
		return weigh_wait(weigher, sample, err);
	vector_each(count, &sample->counts) {
		const struct perf_event *event = count->event;

		if (*vector_slot(&weigher->counts_running, event->index))
			return hand_on(weigher, sample, event,
				       perf_event_is_clock(event)
					       ? count->period
					       : NS_PER_SECOND / max_u64(event->period, 1),
				       "running", err);
	}
	return true;
}

static bool begin_syscalls(struct tool *tool, struct error *err)
{
	struct perf_file *file = session_file(tool->session);
	bool has_enter = false, has_exit = false;

	vector_each(event, &file->events) {
		has_enter |= starts_with((*event)->name, SYSCALL_ENTER);
		has_exit |= starts_with((*event)->name, SYSCALL_EXIT);
	}
	if (!has_enter || !has_exit)
		return fail_at(
			err, FINDING_NONE, whole_file(file->name),
			"it lacks the system calls that --weight syscall needs; use: perf record -e " SYSCALL_ENTER
			" -e " SYSCALL_EXIT "/call-graph=no/ -g -- COMMAND");
	syscalls_read(&weigher_of(tool)->syscalls, file, session_tracing(tool->session));
	return true;
}

static bool weigh_syscall(struct tool *tool, struct sample *sample, struct error *err)
{
	struct weigher *weigher = weigher_of(tool);
	const struct syscall *call =
		table_find(&weigher->syscalls.all,
			   (struct syscall_key){ sample->fields.time, sample->fields.tid });

	if (!call || !call->end || !starts_with(sample->event->name, SYSCALL_ENTER))
		return true;
	weigher->syscall = call;
	return hand_on(weigher, sample, sample->event,
		       call->end > call->key.start ? call->end - call->key.start : 1, NULL, err);
}

static bool weigh_one_each(struct tool *tool, struct sample *sample, struct error *err)
{
	sample->fields.period = 1;
	vector_each(count, &sample->counts)
		count->period = 1;
	return tool_call(tool->next, sample, sample, err);
}

static bool weigh_access(struct tool *tool, struct sample *sample, struct error *err)
{
	return hand_on(weigher_of(tool), sample, sample->event,
		       perf_sample_weights(sample->event, &sample->fields).weight ?: 1, NULL, err);
}

static bool has_own_weight(const struct weigher *weigher, const struct perf_event *event)
{
	return !strcmp(weigher->weight, "weight") &&
	       event->sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT);
}

static bool begin_field(struct tool *tool, struct error *err)
{
	const struct weigher *weigher = weigher_of(tool);
	const struct perf_file *file = session_file(tool->session);
	SCOPED(buffer) fields = { 0 };
	const char *name;

	vector_each(event, &file->events) {
		if (has_own_weight(weigher, *event))
			return true;
		for (size_t i = 0;
		     (name = tracing_field_name(session_tracing(tool->session), *event, i)); i++) {
			if (!strcmp(name, weigher->weight))
				return true;
			buffer_printf(&fields, ", %s", name);
		}
	}
	if (!strcmp(weigher->weight, "weight"))
		return fail_at(
			err, FINDING_NONE, whole_file(file->name),
			"its samples have no weight; use: perf mem record -- COMMAND, or perf record -W");
	return fail_at(
		err, FINDING_NONE, whole_file(file->name),
		"it has no field '%s'; --weight takes period, samples, off-cpu, wall, syscall, weight%s",
		weigher->weight,
		fields.size
			? buffer_terminated(&fields)
			: ", or a field of a tracepoint from: perf record -e TRACEPOINT -g -- COMMAND");
}

static bool weigh_field(struct tool *tool, struct sample *sample, struct error *err)
{
	struct weigher *weigher = weigher_of(tool);
	const struct perf_event *event = sample->event;
	struct tracing *tracing = session_tracing(tool->session);
	int64_t value;

	if (has_own_weight(weigher, event))
		return hand_on(weigher, sample, event,
			       perf_sample_weights(event, &sample->fields).weight, NULL, err);
	if (tracing_number(tracing, event, &sample->fields, weigher->weight, &value))
		/* A negative count, as from a failed read(), is an error number. */
		return hand_on(weigher, sample, event, value > 0 ? value : 0, NULL, err);

	SCOPED(buffer) text = { 0 };

	return tracing_print_field(tracing, event, &sample->fields, weigher->weight, &text) ==
		       TRACE_VALUE_NONE ||
	       fail_at(err, FINDING_NONE, whole_file(session_file(tool->session)->name),
		       "the field '%s' is no number, so it cannot be summed", weigher->weight);
}

struct weigher *weigher_new(const char *weight)
{
	static const struct tool_ops time_ops = { .begin = begin_waits, .sample = weigh_time };
	static const struct tool_ops syscall_ops = { .begin = begin_syscalls,
						     .sample = weigh_syscall };
	static const struct tool_ops sample_ops = { .sample = weigh_one_each };
	static const struct tool_ops field_ops = { .begin = begin_field, .sample = weigh_field };
	static const struct tool_ops access_ops = { .sample = weigh_access };
	struct weigher *weigher = must_calloc(1, sizeof(*weigher));

	weigher->weight = weight;
	weigher->tool.ops = weight_is_of_syscalls(weight)	? &syscall_ops
			    : weight_is_time(weight)		? &time_ops
			    : !strcmp(weight, "samples")	? &sample_ops
			    : !strcmp(weight, WEIGHT_OF_ACCESS) ? &access_ops
								: &field_ops;
	return weigher;
}

struct tool *weigher_tool(struct weigher *weigher)
{
	return &weigher->tool;
}

void weigher_set_options(struct weigher *weigher, struct collect_options *options)
{
	options->weigher = &weigher->tool;
	options->weight = weigher->weight;
	options->weighs_time = weight_is_time(weigher->weight);
}

const char *weigher_state(const struct weigher *weigher)
{
	return weigher->state;
}

/* A wake-up from an interrupt is recorded in whichever thread was running. */
static void add_waker(const struct weigher *weigher, struct buffer *labels)
{
	const struct wait *wait = weigher->wait;
	SCOPED_FREE char *waker =
		must_format("%s (%" PRId32 ")", *wait->waker_comm ? wait->waker_comm : UNKNOWN_NAME,
			    wait->waker_tid);

	labels_add(labels, "waker", wait->waker_tid ? waker : "[interrupt]");
}

void weigher_add_labels(const struct weigher *weigher, bool with_waker, struct buffer *labels)
{
	if (weigher->state)
		labels_add(labels, "state", weigher->state);
	if (with_waker && weigher->wait && weigher->wait->has_waker)
		add_waker(weigher, labels);
	if (weigher->syscall)
		syscall_add_labels(
			weigher->syscall,
			perf_feature_string(session_file(weigher->tool.session), FEATURE_ARCH),
			labels);
}

void weigher_free(struct weigher *weigher)
{
	if (!weigher)
		return;
	waits_free(&weigher->waits);
	syscalls_free(&weigher->syscalls);
	vector_free(&weigher->counts_running);
	free(weigher);
}
