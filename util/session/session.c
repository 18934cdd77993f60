// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/session.h"

#include <sys/utsname.h>

#include "format/base/limits.h"
#include "format/io/path.h"
#include "format/io/progress.h"
#include "format/perf/features.h"
#include "format/perf/order.h"
#include "util/process/feed.h"
#include "util/session/doubts.h"

#define RECORDS_PER_PROGRESS 4096

static bool is_this_kernel(const struct perf_file *file)
{
	const char *release = perf_feature_string(file, FEATURE_OSRELEASE);
	const char *machine = perf_feature_string(file, FEATURE_ARCH);
	struct utsname host;

	return release && machine && !uname(&host) && !strcmp(release, host.release) &&
	       !strcmp(machine, host.machine);
}

static const char *name_kernel_address(void *context, uint64_t addr, uint64_t *start)
{
	struct session *session = context;
	uint32_t frame = frames_resolve(&session->frames, &session->machine.kernel, addr, false);

	*start = addr - frame_offset(&session->symbolizer, frame);
	return function_of(&session->symbolizer, frame)->name;
}

static void name_events(struct session *session)
{
	vector_each(entry, &session->file.events) {
		struct perf_event *event = *entry;

		if (event->type == EVENT_TRACEPOINT && !session->tracing)
			session->tracing =
				tracing_load(&session->file, name_kernel_address, session);
		if (!event->name)
			event->name = tracing_event_name(session->tracing, event)
					      ?: perf_event_generic_name(event);
	}
}

static void connect_parts(struct session *session)
{
	const struct session_options *options = session->options;
	struct perf_file *file = &session->file;
	const struct arch *arch = arch_of_recording(file);

	session->objects = (struct objects){
		.search = &options->search,
		.locator = locator_new(&options->search),
		.diagnostics = session->diagnostics,
		.workers = &session->workers,
		.is_this_kernel = is_this_kernel(file),
		.release = perf_feature_string(file, FEATURE_OSRELEASE),
	};
	session->machine.file = file;
	session->machine.objects = &session->objects;
	session->machine.catalog = &session->catalog;
	session->machine.kernel_is_64_bit = arch && arch->address_size == 8;
	frames_init(&session->frames, &session->machine, options->prefetch);
	session->stacks = (struct stack_builder){ .rules.frames = &session->frames,
						  .file = file,
						  .arch = arch };
	session->symbolizer =
		(struct symbolizer){ .frames = &session->frames, .options = options->names };
}

struct session *session_open(const struct session_options *options, struct diagnostics *diagnostics,
			     struct error *err)
{
	struct session *session = must_calloc(1, sizeof(*session));

	session->options = options;
	session->diagnostics = diagnostics;
	workers_start(&session->workers, options->threads);
	session->catalog = (struct jit_catalog){ .file = &session->file,
						 .search = &options->search,
						 .workers = &session->workers,
						 .line_bias = options->names.line_bias };
	session->file.on_mmap = jit_catalog_foresee;
	session->file.context = &session->catalog;
	if (!perf_file_open_from(&session->file, options->search.recording, options->opened,
				 diagnostics, err)) {
		session_close(session);
		return NULL;
	}
	connect_parts(session);
	jit_catalog_start(&session->catalog);
	if (options->prefetch)
		symbolizer_start(&session->symbolizer, &session->catalog);
	machine_start(&session->machine);
	name_events(session);
	return session;
}

void session_close(struct session *session)
{
	if (!session)
		return;
	workers_stop(&session->workers);
	vector_free(&session->sample.counts);
	table_free(&session->counters);
	symbolizer_free(&session->symbolizer);
	stack_builder_free(&session->stacks);
	frames_free(&session->frames);
	machine_free(&session->machine);
	jit_catalog_free(&session->catalog);
	objects_free(&session->objects);
	locator_free(session->objects.locator);
	tracing_free(session->tracing);
	perf_file_free(&session->file);
	free(session);
}

bool session_check_output(const struct session *session, const char *path, struct error *err)
{
	const char *recording = session->options->search.recording;
	const char *archive = session->options->search.archive;
	struct stat status;
	bool is_input = false;

	if (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode))
		return true;
	for (size_t i = 0; i < session->file.stored_inputs; i++)
		is_input |= path_is_same_file(path, strcmp(recording, "-")
							    ? session->file.inputs.items[i]->name
							    : "/dev/stdin");
	if (archive)
		is_input |= path_is_same_file(path, strcmp(archive, "-") ? archive : "/dev/stdin");
	vector_each(slot, &session->catalog.sources)
		is_input |= path_is_same_file(path, slot->source->path);
	return !is_input || fail_at(err, FINDING_NONE, whole_file(path),
				    "this is an input, and pjit changes none; name another output");
}

struct stack session_stack(struct session *session, struct sample *sample)
{
	if (!sample->has_stack) {
		sample->stack = stack_build(&session->stacks, sample->event, &sample->fields,
					    sample->thread->process);
		sample->has_stack = true;
		doubts_count(session, sample);
	}
	return sample->stack;
}

uint32_t session_ip_frame(struct session *session, const struct sample *sample)
{
	const struct perf_sample *fields = &sample->fields;

	if (fields->cpumode > CPUMODE_USER)
		return frames_intern(&session->frames, (struct location){ 0 }, fields->ip, false);
	return frames_resolve(&session->frames,
			      fields->cpumode == CPUMODE_KERNEL ? &session->machine.kernel
								: sample->thread->process,
			      fields->ip, false);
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

static bool read_sample(struct session *session, const struct perf_record *record,
			struct sample *sample)
{
	sample->event = perf_file_event_of(&session->file, record);
	if (!sample->event) {
		diagnose(session->diagnostics, FINDING_PERF_EVENT_ID, record_place(record),
			 "a sample belongs to no event");
		return false;
	}
	if (!perf_sample_parse(sample->event, record, &sample->fields)) {
		diagnose(session->diagnostics, FINDING_PERF_RECORD, record_place(record),
			 "a sample is too short for the fields of its event");
		return false;
	}
	sample->record = record;
	sample->thread = machine_thread(&session->machine, sample->fields.pid, sample->fields.tid);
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

static bool deliver(struct session *session, const struct perf_record *record, struct error *err)
{
	if (record->type == RECORD_SAMPLE && read_sample(session, record, &session->sample))
		return tool_call(session->tools, sample, &session->sample, err);
	if (!machine_apply(&session->machine, record))
		diagnose(session->diagnostics, FINDING_PERF_RECORD, record_place(record),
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

static bool begin_tools(struct session *session, struct tool *tool, struct error *err)
{
	if (!tool)
		return true;
	tool->session = session;
	if (tool->ops->jit_mapping) {
		session->machine.on_jit_mapping = deliver_jit_mapping;
		session->machine.context = session;
	}
	return begin_tools(session, tool->next, err) &&
	       (!tool->ops->begin || tool->ops->begin(tool, err));
}

static bool advance(struct session *session, uint64_t time, struct error *err)
{
	machine_advance(&session->machine, time);
	if (session->has_failed)
		return false;
	return !machine_is_overworked(&session->machine) ||
	       fail_at(err, FINDING_LIMIT, whole_file(session->file.name),
		       "forks and JIT mappings multiply the recording over %d times",
		       LIMIT_EFFORT_RATIO);
}

static bool deliver_all(struct session *session, struct error *err)
{
	SCOPED(perf_order) order;
	struct perf_record record;
	uint64_t time, records = 0, bytes = 0;

	perf_order_init(&order, &session->file);
	while (!session->has_failed && perf_order_next(&order, &record, &time)) {
		if (!advance(session, time, err) || !deliver(session, &record, err))
			return false;
		bytes += record.size;
		if (++records % RECORDS_PER_PROGRESS == 0)
			progress_post("processing", bytes, session->file.record_bytes);
	}
	return advance(session, UINT64_MAX, err);
}

bool session_run(struct session *session, struct tool *tools, struct error *err)
{
	session->tools = tools;
	session->err = err;
	if (!begin_tools(session, tools, err) || !deliver_all(session, err))
		return false;
	doubts_report(session);
	progress_post("finishing", 0, 0);
	for (struct tool *tool = tools; tool; tool = tool->next) {
		if (tool->ops->finish && !tool->ops->finish(tool, err))
			return false;
	}
	return true;
}
