// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/session/session.h"

#include "format/base/limits.h"
#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/io/path.h"
#include "format/io/progress.h"
#include "format/perf/order.h"
#include "util/replay/session/name_warnings.h"
#include "util/system/task/block_packer.h"
#include "util/system/task/prefetcher.h"

#define RECORDS_PER_PROGRESS 4096

struct counter_slot {
	struct counter_key {
		uint64_t id, tid;
	} key;
	uint64_t value;
};

struct session {
	const struct session_options *options;
	struct diagnostics *diagnostics;
	struct workers workers;
	struct locator *locator;
	struct perf_file file;
	struct jit_catalog *catalog;
	struct tracing *tracing;
	struct objects *objects;
	struct frames *frames;
	struct stack_builder *stacks;
	/* For session_locate(). A stream has another pair, as its consumer is on another thread. */
	struct code *code;
	struct symbolizer *symbolizer;
	bool has_run, has_learned_stacks;
	int32_t skipped_pid; /* from session_skip_samples(); 0 if no sample is skipped */
	uint64_t skipped_before;

	/* Of one pass. */
	struct perf_order order;
	struct machine *machine;
	struct diagnostics *findings; /* NULL if a later pass will raise them */
	struct name_warnings name_warnings;
	TABLE(struct counter_slot) counters;
	struct sample sample;
	struct tool *tools;
	struct error *err; /* for a failure in jit_mapping(), which cannot be returned */
	bool has_failed;
};

static const char *name_kernel_address(void *context, uint64_t addr, uint64_t *start)
{
	struct session *session = context;
	struct snapshot kernel = machine_snapshot(session->machine, NULL, CPUMODE_KERNEL);
	uint32_t location = session_locate(
		session, frames_resolve(session->frames, &kernel, addr, false), DETAIL_FUNCTION);

	*start = addr - code_location(session->code, location)->offset;
	return code_function_at(session->code, location)->key.name;
}

static void wait_for_workers(void *workers)
{
	workers_wait_idle(workers);
}

static void name_events(struct session *session)
{
	vector_each(entry, &session->file.events) {
		struct perf_event *event = *entry;

		if (event->type == EVENT_TRACEPOINT && !session->tracing)
			session->tracing =
				tracing_load(&session->file, name_kernel_address, session);
		tracing_call_before_fork(session->tracing, wait_for_workers, &session->workers);
		if (!event->name)
			event->name = tracing_event_name(session->tracing, event)
					      ?: perf_event_generic_name(event);
	}
}

struct session *session_open(const struct session_options *options, struct diagnostics *diagnostics,
			     struct error *err)
{
	struct session *session = must_calloc(1, sizeof(*session));
	struct perf_file *file = &session->file;

	session->options = options;
	session->diagnostics = diagnostics;
	workers_start(&session->workers, options->threads);
	session->locator = locator_new(&options->search, file);
	session->catalog =
		jit_catalog_new(file, session->locator, &session->workers, options->line_bias);
	if (options->prefetch == PREFETCH_DEBUG_INFO || options->writes_images)
		jit_catalog_expect_inlining(session->catalog);
	file->lends_records = !options->keeps_records;
	file->on_mmap = jit_catalog_prefetch_dump;
	file->context = session->catalog;

	file->prefetcher = prefetcher_new(&session->workers);
	file->blocks.packer = block_packer_new(&session->workers, &file->blocks);

	bool is_open = perf_file_open_from(file, options->search.recording, options->opened,
					   diagnostics, err);

	block_packer_free(file->blocks.packer);
	file->blocks.packer = NULL;
	if (!is_open) {
		session_close(session);
		return NULL;
	}
	locator_find_kept(session->locator);
	jit_catalog_start(session->catalog);
	session->objects =
		objects_new(file, session->locator, &session->workers, options->line_bias);
	session->frames = frames_new(session->objects, options->prefetch);
	session->stacks = stack_builder_new(file, session->frames);
	session->code = code_new();
	session->symbolizer = symbolizer_new(session->frames, session->locator, file, session->code,
					     &options->names);
	name_events(session);
	return session;
}

static void forget_pass(struct session *session)
{
	machine_free(session->machine);
	name_warnings_free(&session->name_warnings);
	table_free(&session->counters);
}

void session_close(struct session *session)
{
	if (!session)
		return;
	workers_stop(&session->workers);
	prefetcher_free(session->file.prefetcher);
	forget_pass(session);
	vector_free(&session->sample.counts);
	code_free(session->code);
	stack_builder_free(session->stacks);
	frames_free(session->frames);
	objects_free(session->objects);
	jit_catalog_free(session->catalog);
	locator_free(session->locator);
	tracing_free(session->tracing);
	perf_file_free(&session->file);
	free(session);
}

const struct session_options *session_options_of(const struct session *session)
{
	return session->options;
}

struct perf_file *session_file(struct session *session)
{
	return &session->file;
}

struct diagnostics *session_diagnostics(const struct session *session)
{
	return session->diagnostics;
}

struct workers *session_workers(struct session *session)
{
	return &session->workers;
}

struct locator *session_locator(const struct session *session)
{
	return session->locator;
}

struct jit_catalog *session_catalog(const struct session *session)
{
	return session->catalog;
}

struct objects *session_objects(const struct session *session)
{
	return session->objects;
}

struct frames *session_frames(const struct session *session)
{
	return session->frames;
}

struct tracing *session_tracing(const struct session *session)
{
	return session->tracing;
}

struct machine *session_machine(const struct session *session)
{
	return session->machine;
}

const struct code *session_code(const struct session *session)
{
	return session->code;
}

struct symbolizer *session_symbolizer(const struct session *session)
{
	return session->symbolizer;
}

uint32_t session_locate(struct session *session, uint32_t frame, enum detail detail)
{
	return symbolizer_locate(session->symbolizer, frame, detail);
}

/* The next record is mostly a sample of the same event and process. A wrong guess costs little. */
static void prefetch_next_stack(struct session *session, const struct sample *sample)
{
	size_t count_size = sizeof(uint64_t);
	size_t chain_offset = RECORD_HEADER_SIZE + sample->fields.callchain_start + count_size;

	if (sample->fields.callchain.left)
		frames_prefetch(session->frames, &sample->thread->process->space,
				cursor_from(perf_order_following(&session->order), chain_offset));
}

struct raw_stack session_stack(struct session *session, struct sample *sample)
{
	if (!sample->has_stack) {
		struct task_snapshot task =
			machine_task_snapshot(session->machine, sample->thread->process);

		prefetch_next_stack(session, sample);
		sample->stack = stack_build(session->stacks, &task, sample->event, &sample->fields);
		sample->has_stack = true;
		name_warnings_count(&session->name_warnings, session->frames, sample->stack,
				    task.process);
	}
	return sample->stack;
}

struct raw_stack session_finished_stack(struct session *session, struct sample *sample)
{
	session_stack(session, sample);
	return sample->stack = stack_finish(session->stacks);
}

uint32_t session_frame(struct session *session, const struct sample *sample, enum cpumode mode,
		       uint64_t addr)
{
	struct snapshot snapshot =
		machine_snapshot(session->machine, sample->thread->process, mode);

	return frames_resolve(session->frames, &snapshot, addr, false);
}

/* A group's counters are running totals, each thread's own if the event is inherited. */
static void count_group(struct session *session, struct sample *sample)
{
	struct cursor counters = sample->fields.counters;
	uint64_t tid =
		perf_event_has(sample->event, ATTR_INHERIT) ? (uint64_t)sample->fields.tid : 0;

	for (struct perf_counter counter;
	     perf_sample_next_counter(sample->event, &counters, &counter);) {
		const struct perf_event *member = perf_file_event_by_id(&session->file, counter.id);

		if (!member)
			continue;

		struct counter_slot *slot =
			table_get(&session->counters, (struct counter_key){ counter.id, tid });
		uint64_t period = counter.value - (counter.value >= slot->value ? slot->value : 0);

		slot->value = counter.value;
		if (member == sample->event)
			sample->fields.period = period;
		if (period)
			vector_push(&sample->counts, (struct sample_count){ member, period });
	}
}

static void settle_off_cpu(struct session *session, struct perf_sample *fields)
{
	const struct perf_file *file = &session->file;
	const struct thread *thread = machine_find_thread(session->machine, fields->pid);

	/* perf's BPF program swaps the two ids, as of 6.16; its summed samples do not. */
	if (thread && thread->process->pid == fields->tid) {
		fields->tid = fields->pid;
		fields->pid = thread->process->pid;
	}
	if (fields->is_summed)
		fields->time = file->last_sample_time ?: file->last_time;
}

static bool read_sample(struct session *session, const struct perf_record *record,
			struct sample *sample)
{
	sample->event = perf_file_event_of(&session->file, record);
	if (!sample->event) {
		diagnose(session->findings, FINDING_PERF_EVENT_ID, record_place(record),
			 "a sample belongs to no event");
		return false;
	}
	if (!perf_sample_parse(sample->event, record, &sample->fields)) {
		diagnose(session->findings, FINDING_PERF_RECORD, record_place(record),
			 "a sample is too short for the fields of its event");
		return false;
	}
	if (unlikely(perf_event_is_off_cpu(sample->event)))
		settle_off_cpu(session, &sample->fields);
	sample->record = record;
	sample->thread = machine_thread(session->machine, sample->fields.pid, sample->fields.tid);
	sample->has_stack = false;
	sample->counts.count = 0;
	if (sample->fields.counters.left && sample->event->read_format & READ_ID &&
	    session->file.ids.count)
		count_group(session, sample);
	else
		vector_push(&sample->counts,
			    (struct sample_count){ sample->event, sample->fields.period });
	return true;
}

void session_skip_samples(struct session *session, int32_t pid, uint64_t before)
{
	session->skipped_pid = pid;
	session->skipped_before = before;
}

static bool is_skipped(const struct session *session, const struct perf_sample *sample)
{
	return unlikely(session->skipped_pid) &&
	       (sample->pid == session->skipped_pid || sample->time < session->skipped_before);
}

static bool deliver(struct session *session, const struct perf_record *record, struct error *err)
{
	if (record->type == RECORD_SAMPLE && read_sample(session, record, &session->sample))
		return is_skipped(session, &session->sample.fields) ||
		       tool_call(session->tools, sample, &session->sample, err);
	if (!machine_apply(session->machine, record))
		diagnose(session->findings, FINDING_PERF_RECORD, record_place(record),
			 "a %s record is too short", record_type_name(record->type));
	return tool_call(session->tools, record, record, err);
}

static void deliver_jit_mapping(void *context, const struct jit_mapping *mapping)
{
	struct session *session = context;

	if (!session->has_failed)
		session->has_failed =
			!tool_call(session->tools, jit_mapping, mapping, session->err);
}

static bool advance(struct session *session, uint64_t time, struct error *err)
{
	machine_advance(session->machine, time);
	if (session->has_failed)
		return false;
	return !machine_is_over_limit(session->machine) ||
	       fail_at(err, FINDING_LIMIT, whole_file(session->file.name),
		       "forks and JIT mappings multiply the recording over %d times",
		       LIMIT_EFFORT_RATIO);
}

static bool deliver_all(struct session *session, struct error *err)
{
	struct perf_record record;
	uint64_t time, records = 0, bytes = 0;

	while (perf_order_next(&session->order, &record, &time)) {
		/* The time of a summed sample only puts it last. */
		time = min_u64(time, session->file.last_time);
		if (!advance(session, time, err) || !deliver(session, &record, err))
			return false;
		bytes += record.size;
		if (++records % RECORDS_PER_PROGRESS == 0)
			progress_post("processing", bytes, session->file.record_bytes);
	}
	return advance(session, UINT64_MAX, err);
}

static bool begin_tools(struct session *session, struct tool *tool, struct error *err)
{
	if (!tool)
		return true;
	tool->session = session;
	if (tool->ops->jit_mapping)
		machine_listen(session->machine, deliver_jit_mapping, session);
	return begin_tools(session, tool->next, err) &&
	       (!tool->ops->begin || tool->ops->begin(tool, err));
}

static bool make_pass(struct session *session, struct tool *tools, struct diagnostics *findings,
		      struct error *err)
{
	if (session->machine) {
		forget_pass(session);
		frames_forget_spaces(session->frames);
	}
	session->machine = machine_new(&session->file, session->objects, session->catalog);
	session->tools = tools;
	session->findings = findings;
	session->err = err;
	if (!findings)
		machine_mute_findings(session->machine);
	if (!begin_tools(session, tools, err))
		return false;
	perf_order_init(&session->order, &session->file);

	bool ok = deliver_all(session, err);

	perf_order_free(&session->order);
	return ok;
}

static bool learn_stack(struct tool *tool, struct sample *sample, struct error *err)
{
	(void)err;
	if (event_has_user_stacks(sample->event))
		session_stack(tool->session, sample);
	return true;
}

/* This pass sees every sample, so that no filter changes how stacks are joined. */
static bool learn_stacks(struct session *session, struct error *err)
{
	static const struct tool_ops ops = { .sample = learn_stack };
	struct tool learner = { .ops = &ops };
	bool has_copies = false;

	session->has_learned_stacks = true;
	vector_each(event, &session->file.events)
		has_copies |= event_has_user_stacks(*event);
	if (!has_copies)
		return true;
	stack_builder_set_joining(session->stacks, JOINING_LEARNS);

	bool ok = make_pass(session, &learner, NULL, err);

	session->tools = NULL;
	stack_builder_set_joining(session->stacks, JOINING_ON);
	return ok;
}

bool session_replay(struct session *session, struct tool *tools, struct error *err)
{
	return make_pass(session, tools, NULL, err);
}

bool session_run(struct session *session, struct tool *tools, struct error *err)
{
	if (session->options->join_stacks && !session->has_learned_stacks &&
	    !learn_stacks(session, err))
		return false;
	/* A second run would count each finding again. */
	bool is_first = !session->has_run;

	session->has_run = true;
	if (!make_pass(session, tools, is_first ? session->diagnostics : NULL, err))
		return false;

	for (struct tool *tool = tools; tool; tool = tool->next) {
		if (tool->ops->drain && !tool->ops->drain(tool, err))
			return false;
	}
	if (is_first)
		name_warnings_report(&session->name_warnings, &session->file, session->machine);
	progress_post("finishing", 0, 0);
	for (struct tool *tool = tools; tool; tool = tool->next) {
		if (tool->ops->finish && !tool->ops->finish(tool, err))
			return false;
	}
	workers_wait_idle(&session->workers);
	return true;
}
