// SPDX-License-Identifier: GPL-2.0-only
#include "util/filter/filter.h"

#include "format/io/path.h"

static struct filter *filter_of(struct tool *tool)
{
	return container_of(tool, struct filter, tool);
}

/* "cycles" also names "cycles:u" and "cycles/period=1/". */
static bool names_event(const char *name, const struct perf_event *event)
{
	size_t length = strlen(name);

	return !strncmp(event->name, name, length) && strchr(":/", event->name[length]);
}

static bool choose_events(struct filter *filter, const struct perf_file *file, struct error *err)
{
	SCOPED(buffer) known = { 0 };

	vector_each(event, &file->events) {
		vector_push(&filter->event_passes, !filter->events.count);
		buffer_printf(&known, "%s%s", known.size ? ", " : "", (*event)->name);
	}
	vector_each(name, &filter->events) {
		bool is_known = false;

		vector_each(event, &file->events) {
			if (names_event(*name, *event))
				is_known = filter->event_passes.items[(*event)->index] = true;
		}
		if (!is_known)
			return fail_at(err, FINDING_NONE, whole_file(file->name),
				       "it has no event '%s', only %s", *name,
				       buffer_terminated(&known));
	}
	return true;
}

static uint64_t moment_at(const struct perf_file *file, uint64_t billionths)
{
	uint64_t span = file->last_sample_time - file->first_sample_time;

	return file->first_sample_time + span / NS_PER_SECOND * billionths +
	       span % NS_PER_SECOND * billionths / NS_PER_SECOND;
}

static bool begin(struct tool *tool, struct error *err)
{
	struct filter *filter = filter_of(tool);
	const struct perf_file *file = session_file(tool->session);

	vector_each(range, &filter->times) {
		/* Neighbouring slices share no sample. */
		if (range->is_relative)
			*range = (struct time_range){ moment_at(file, range->first),
						      moment_at(file, range->last) -
							      (range->last < NS_PER_SECOND),
						      false };
	}
	return choose_events(filter, file, err) &&
	       (!filter->plugin.name || dlfilter_start(&filter->plugin, tool->session, err));
}

static bool has_id(const struct id_list *ids, int32_t id)
{
	vector_each(listed, ids) {
		if (*listed == id)
			return true;
	}
	return !ids->count;
}

static bool has_name(const struct strings *names, const char *name)
{
	vector_each(listed, names) {
		if (!strcmp(*listed, name ?: UNKNOWN_NAME))
			return true;
	}
	return !names->count;
}

static bool has_time(const struct filter *filter, uint64_t time)
{
	vector_each(range, &filter->times) {
		if (time >= range->first && time <= range->last)
			return true;
	}
	return !filter->times.count;
}

static bool function_passes(const struct filter *filter, const struct function *function)
{
	bool is_named = !filter->symbols.count;

	vector_each(name, &filter->symbols)
		is_named |= function_is_named(function, *name);
	return is_named &&
	       (has_name(&filter->dsos, function->key.dso) ||
		(function->key.dso && has_name(&filter->dsos, path_name(function->key.dso))));
}

static bool place_passes(struct filter *filter, const struct sample *sample)
{
	struct session *session = filter->tool.session;

	if (!filter->dsos.count && !filter->symbols.count)
		return true;

	uint32_t frame = session_frame(session, sample, sample->fields.cpumode, sample->fields.ip);
	uint32_t function = code_location(session_code(session),
					  session_locate(session, frame, DETAIL_FUNCTION))
				    ->function;
	uint8_t *verdict = vector_slot(&filter->verdicts, function);

	if (!*verdict)
		*verdict =
			1 + function_passes(filter, code_function(session_code(session), function));
	return *verdict - 1;
}

/* Also takes the other events out of a group's sample. */
static bool events_pass(const struct filter *filter, struct sample *sample)
{
	size_t kept = 0;

	vector_each(count, &sample->counts) {
		if (filter->event_passes.items[count->event->index])
			sample->counts.items[kept++] = *count;
	}
	sample->counts.count = kept;
	return kept || filter->event_passes.items[sample->event->index];
}

static bool choose_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct filter *filter = filter_of(tool);
	bool keep = events_pass(filter, sample) && has_id(&filter->pids, sample->fields.pid) &&
		    has_id(&filter->tids, sample->fields.tid) &&
		    has_name(&filter->comms, sample->thread->comm) &&
		    has_time(filter, sample->fields.time) && place_passes(filter, sample);

	if (filter->plugin.name && !dlfilter_choose(&filter->plugin, sample, &keep, err))
		return false;
	return !keep || tool_call(tool->next, sample, sample, err);
}

static bool finish(struct tool *tool, struct error *err)
{
	struct filter *filter = filter_of(tool);

	return !filter->plugin.name || dlfilter_stop(&filter->plugin, err);
}

struct tool *filter_tool(struct filter *filter)
{
	static const struct tool_ops ops = { .begin = begin,
					     .sample = choose_sample,
					     .finish = finish };
	bool has_criterion = filter->events.count || filter->comms.count || filter->dsos.count ||
			     filter->symbols.count || filter->pids.count || filter->tids.count ||
			     filter->times.count || filter->plugin.name;

	filter->tool.ops = &ops;
	return has_criterion ? &filter->tool : NULL;
}

void filter_free(struct filter *filter)
{
	strings_free(&filter->events);
	strings_free(&filter->comms);
	strings_free(&filter->dsos);
	strings_free(&filter->symbols);
	vector_free(&filter->pids);
	vector_free(&filter->tids);
	vector_free(&filter->times);
	vector_free(&filter->event_passes);
	vector_free(&filter->verdicts);
	dlfilter_free(&filter->plugin);
}
