// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/filter/dlfilter.h"

#include <stdio.h>
#include <unistd.h>

#include "format/base/library.h"
#include "format/io/protected.h"

/* What perf gives for fields that were not recorded; in data_src every part is "not available". */
#define ABSENT UINT64_MAX
#define NO_DATA_SOURCE UINT64_C(0x1e05080021)

/* As in perf, a bare name is tried here, then among perf's plugins, then by the loader's rules. */
static void *open_plugin(const char *name, struct error *err)
{
	static const char *const places[] = { ".", "/usr/lib/perf-core/dlfilters",
					      "/usr/libexec/perf-core/dlfilters" };

	for (size_t i = 0; !strchr(name, '/') && i < ARRAY_SIZE(places); i++) {
		SCOPED_FREE char *path = must_format("%s/%s", places[i], name);

		protect_path(path);
		if (!access(path, R_OK))
			return library_open(path, RTLD_NOW, err);
	}
	return library_open(name, RTLD_NOW, err);
}

static bool succeeded(const struct dlfilter *plugin, const char *function, int result,
		      struct error *err)
{
	return result >= 0 || fail_at(err, FINDING_NONE, whole_file(plugin->name),
				      "the plugin's %s() failed with %d", function, result);
}

bool dlfilter_start(struct dlfilter *plugin, struct session *session, struct error *err)
{
	struct error cause;

	plugin->session = session;
	if (plugin->before_loading)
		plugin->before_loading();
	plugin->handle = open_plugin(plugin->name, &cause);
	if (!plugin->handle)
		return fail(err, "cannot load the plugin: %s", cause.text);

	struct dlfilter_services *services = dlsym(plugin->handle, "perf_dlfilter_fns");
	dlfilter_start_fn *start = dlsym(plugin->handle, "start");

	plugin->stop = dlsym(plugin->handle, "stop");
	plugin->early = dlsym(plugin->handle, "filter_event_early");
	plugin->late = dlsym(plugin->handle, "filter_event");
	if (!start && !plugin->stop && !plugin->early && !plugin->late)
		return fail_at(
			err, FINDING_NONE, whole_file(plugin->name),
			"it is no dlfilter plugin: it has no filter_event(), start() or stop()");
	if (services)
		*services = dlfilter_services;
	return !start || succeeded(plugin, "start", start(&plugin->data, plugin), err);
}

static const void *host_words(struct buffer *copy, struct cursor words)
{
	for (copy->size = 0; words.left;)
		buffer_u64(copy, cursor_u64(&words));
	return copy->size ? copy->data : NULL;
}

/* A deferred part takes the place of its cookie, which ends the chain. */
static void join_chain(struct dlfilter *plugin, const struct perf_sample *fields)
{
	struct buffer *copy = &plugin->callchain;
	struct cursor rest = fields->callchain;
	const struct perf_deferred *later = NULL;

	for (copy->size = 0; rest.left;) {
		uint64_t entry = cursor_u64(&rest);

		buffer_u64(copy, entry);
		if (entry != CONTEXT_USER_DEFERRED || later)
			continue;
		later = perf_file_find_deferred(session_file(plugin->session), fields->tid,
						cursor_u64_at(rest, 0));
		rest = later ? later->callchain : rest;
	}
}

static struct dlfilter_sample describe(struct dlfilter *plugin, const struct sample *sample)
{
	const struct perf_sample *fields = &sample->fields;
	uint64_t type = sample->event->sample_type;
	struct perf_weights weights = perf_sample_weights(sample->event, fields);

	join_chain(plugin, fields);
	return (struct dlfilter_sample){
		.size = sizeof(struct dlfilter_sample),
		.instruction_latency = weights.instruction_latency,
		.pipeline_cycles = weights.retire_latency,
		.ip = fields->ip,
		.pid = fields->pid,
		.tid = fields->tid,
		.time = type & SAMPLE_TIME ? fields->time : ABSENT,
		.addr = fields->addr,
		.id = type & (SAMPLE_ID | SAMPLE_IDENTIFIER) ? fields->id : ABSENT,
		.stream_id = type & SAMPLE_STREAM_ID ? fields->stream_id : ABSENT,
		.period = fields->period,
		.weight = weights.weight,
		.transaction = fields->transaction,
		.cpu = fields->cpu,
		.data_src = type & SAMPLE_DATA_SRC ? fields->data_src : NO_DATA_SOURCE,
		.phys_addr = fields->phys_addr,
		.data_page_size = fields->data_page_size,
		.code_page_size = fields->code_page_size,
		.cgroup = fields->cgroup,
		.cpumode = fields->cpumode,
		.addr_is_code = type & SAMPLE_ADDR && perf_event_has_code_addr(sample->event),
		.misc = sample->record->misc,
		.raw_size = fields->raw.left,
		.raw = fields->raw.left ? fields->raw.data : NULL,
		.branch_count = fields->branches.left / BRANCH_ENTRY_SIZE,
		.branches = host_words(&plugin->branches, fields->branches),
		.callchain_length = plugin->callchain.size / sizeof(uint64_t),
		.callchain = type & SAMPLE_CALLCHAIN || fields->callchain.left
				     ? (const void *)buffer_terminated(&plugin->callchain)
				     : NULL,
		.event = sample->event->name,
		.vcpu = -1,
	};
}

/* Returns 0 to keep the sample, 1 to drop it, or a negative number if the plugin fails. */
static int ask(struct dlfilter *plugin, struct dlfilter_sample *described,
	       const struct sample_count *count)
{
	struct cursor counters = plugin->sample->fields.counters;

	/* A member of a group has an id of its own. */
	for (struct perf_counter counter;
	     perf_sample_next_counter(plugin->sample->event, &counters, &counter);) {
		if (perf_file_event_by_id(session_file(plugin->session), counter.id) ==
		    count->event)
			described->id = counter.id;
	}
	plugin->event = count->event;
	described->event = count->event->name;
	described->period = count->period;
	plugin->last_called = "filter_event_early";

	int verdict = plugin->early ? plugin->early(plugin->data, described, plugin) : 0;

	if (verdict || !plugin->passes_built_in)
		return verdict ?: 1;
	plugin->last_called = "filter_event";
	return plugin->late ? plugin->late(plugin->data, described, plugin) : 0;
}

bool dlfilter_choose(struct dlfilter *plugin, struct sample *sample, bool *keep, struct error *err)
{
	struct dlfilter_sample described = describe(plugin, sample);
	size_t kept = 0;
	int verdict = 0;

	plugin->sample = sample;
	plugin->passes_built_in = *keep;
	/* As in perf, each member of a group is a sample of its own. */
	for (size_t i = 0; i < sample->counts.count && verdict >= 0; i++) {
		verdict = ask(plugin, &described, &sample->counts.items[i]);
		if (!verdict)
			sample->counts.items[kept++] = sample->counts.items[i];
	}
	plugin->sample = NULL;
	*keep &= kept || !sample->counts.count;
	sample->counts.count = kept;
	return succeeded(plugin, plugin->last_called, verdict, err);
}

bool dlfilter_stop(struct dlfilter *plugin, struct error *err)
{
	int result = plugin->stop ? plugin->stop(plugin->data, plugin) : 0;

	/* What the plugin has printed must not land in the middle of a report. */
	fflush(stdout);
	return succeeded(plugin, "stop", result, err);
}

/* The plugin stays loaded: it may have registered something to run at exit. */
void dlfilter_free(struct dlfilter *plugin)
{
	strings_free(&plugin->arguments);
	buffer_free(&plugin->callchain);
	buffer_free(&plugin->branches);
	buffer_free(&plugin->attr);
	pool_free(&plugin->names);
}
