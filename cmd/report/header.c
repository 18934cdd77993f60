// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/report/header.h"

#include <inttypes.h>
#include <time.h>

#include "format/base/escape.h"
#include "format/base/json.h"
#include "format/perf/features.h"
#include "format/perf/order.h"
#include "util/analysis/import/import.h"

/* The header that is being written, as text or as JSON. */
struct writer {
	struct jsonw *json; /* NULL for text */
	struct buffer *b;
};

static void put_fact(const struct writer *writer, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	if (writer->json) {
		jsonw_text(writer->json, name, value);
		return;
	}
	buffer_printf(writer->b, "# %-9s: ", name);
	buffer_visible(writer->b, value);
	buffer_u8(writer->b, '\n');
}

static void put_command(const struct writer *writer, const struct perf_file *file)
{
	SCOPED(strings) words = perf_feature_command_line(file);
	SCOPED(buffer) line = { 0 };

	buffer_shell_words(&line, &words);
	put_fact(writer, "command", buffer_terminated(&line));
}

static void put_event(const struct writer *writer, const struct perf_event *event)
{
	bool is_frequency = perf_event_has(event, ATTR_FREQ);
	const char *stacks = event->sample_type & SAMPLE_STACK_USER  ? "dwarf"
			     : event->sample_type & SAMPLE_CALLCHAIN ? "fp"
								     : NULL;

	if (writer->json) {
		jsonw_object(writer->json, NULL);
		jsonw_text(writer->json, "event", event->name);
		jsonw_number(writer->json, is_frequency ? "frequency" : "period", event->period);
		jsonw_text(writer->json, "stacks", stacks);
		jsonw_end_object(writer->json);
		return;
	}

	SCOPED_FREE char *text = must_format("%s, %s %" PRIu64 "%s, %s stacks", event->name,
					     is_frequency ? "at" : "period", event->period,
					     is_frequency ? " Hz" : "", stacks ?: "no");

	put_fact(writer, "event", text);
}

/* `wall_time` is that of the start, in nanoseconds since 1970, or 0. */
static void put_span(const struct writer *writer, uint64_t start, uint64_t duration,
		     uint64_t wall_time)
{
	SCOPED(buffer) text = { 0 };
	struct tm parts;
	char date[32];

	if (wall_time && gmtime_r(&(time_t){ (time_t)(wall_time / NS_PER_SECOND) }, &parts) &&
	    strftime(date, sizeof(date), "%FT%TZ", &parts))
		put_fact(writer, "date", date);
	if (writer->json) {
		if (start)
			jsonw_number(writer->json, "start", start);
		jsonw_number(writer->json, "duration", duration);
		return;
	}
	buffer_printf(&text, "%.6f s", (double)duration / NS_PER_SECOND);
	if (start)
		buffer_printf(&text, ", from %.6f", (double)start / NS_PER_SECOND);
	put_fact(writer, "duration", buffer_terminated(&text));
}

static void put_times(const struct writer *writer, const struct perf_file *file)
{
	const struct perf_event *event = file->events.items[0];
	uint64_t start = file->first_sample_time, offset;

	put_fact(writer, "clock",
		 perf_event_has(event, ATTR_USE_CLOCKID) ? perf_clock_name(event->clockid)
							 : "perf");
	if (start)
		put_span(writer, start, file->last_sample_time - start,
			 perf_feature_wall_clock_offset(file, &offset) ? start + offset : 0);
}

void report_put_header(const struct perf_file *file, bool as_json, struct buffer *b)
{
	struct jsonw w = { .out = b };
	struct writer writer = { as_json ? &w : NULL, b };

	if (as_json)
		jsonw_object(&w, NULL);
	put_fact(&writer, "input", file->name);
	put_fact(&writer, "host", perf_feature_string(file, FEATURE_HOSTNAME));
	put_fact(&writer, "kernel", perf_feature_string(file, FEATURE_OSRELEASE));
	put_fact(&writer, "arch", perf_feature_string(file, FEATURE_ARCH));
	put_fact(&writer, "cpu", perf_feature_string(file, FEATURE_CPUDESC));
	put_fact(&writer, "perf", perf_feature_string(file, FEATURE_VERSION));
	put_command(&writer, file);
	if (as_json)
		jsonw_list(&w, "events");
	vector_each(event, &file->events) {
		if (!perf_event_is_dummy(*event))
			put_event(&writer, *event);
	}
	if (as_json)
		jsonw_end_list(&w);
	put_times(&writer, file);
	if (as_json)
		jsonw_end_object(&w);
}

static void put_columns(const struct writer *writer, const struct profile *profile)
{
	if (writer->json)
		jsonw_list(writer->json, "events");
	for (uint32_t i = 0; i < profile_column_count(profile); i++) {
		if (writer->json)
			jsonw_object(writer->json, NULL);
		put_fact(writer, "event", profile_column(profile, i)->name);
		if (writer->json)
			jsonw_end_object(writer->json);
	}
	if (writer->json)
		jsonw_end_list(writer->json);
}

bool report_put_profile_header(const struct input *pprof, bool as_json, struct buffer *b,
			       struct error *err)
{
	struct importer *importer = importer_new(pprof, (struct import_options){ 0 }, err);
	struct jsonw w = { .out = b };
	struct writer writer = { as_json ? &w : NULL, b };

	if (!importer)
		return false;

	struct provenance origin = importer_origin(importer);
	/* Of several recordings, only the first one's host and start are noted. */
	bool is_of_one = !importer_has_label(importer, "input");

	if (as_json)
		jsonw_object(&w, NULL);
	put_fact(&writer, "input", pprof->name);
	put_fact(&writer, "host", is_of_one ? origin.host : NULL);
	put_columns(&writer, importer_profile(importer));
	if (is_of_one && origin.last_time > origin.first_time)
		put_span(&writer, 0, origin.last_time - origin.first_time,
			 origin.wall_clock_offset ? origin.first_time + origin.wall_clock_offset
						  : 0);
	if (as_json)
		jsonw_end_object(&w);
	importer_free(importer);
	return true;
}

static void put_count(struct buffer *b, const char *name, uint64_t count)
{
	buffer_printf(b, "%20s events: %10" PRIu64, name, count);
}

static void put_event_stats(struct perf_file *file, struct buffer *b)
{
	SCOPED_FREE uint64_t *samples = must_calloc(file->events.count, sizeof(*samples));
	SCOPED(perf_order) order;
	struct perf_record record;
	uint64_t time;

	perf_order_init(&order, file);
	if (file->events.count == 1)
		samples[0] = file->record_counts[RECORD_SAMPLE];
	while (file->events.count > 1 && perf_order_next(&order, &record, &time)) {
		const struct perf_event *event = record.type == RECORD_SAMPLE
							 ? perf_file_event_among_many(file, &record)
							 : NULL;

		if (event)
			samples[event->index]++;
	}
	for (size_t i = 0; i < file->events.count; i++) {
		if (!samples[i])
			continue;
		buffer_visible(b, file->events.items[i]->name);
		buffer_text(b, " stats:\n");
		put_count(b, "SAMPLE", samples[i]);
		buffer_u8(b, '\n');
	}
}

void report_put_stats(struct perf_file *file, struct buffer *b)
{
	uint64_t total = 0;

	for (size_t type = 0; type < ARRAY_SIZE(file->record_counts); type++)
		total += file->record_counts[type];
	buffer_text(b, "\nAggregated stats:\n");
	put_count(b, "TOTAL", total);
	buffer_u8(b, '\n');
	for (uint32_t type = 0; type < ARRAY_SIZE(file->record_counts); type++) {
		if (!file->record_counts[type])
			continue;
		put_count(b, record_type_name(type) ?: "UNKNOWN", file->record_counts[type]);
		buffer_printf(b, "  (%4.1f%%)\n", percent(file->record_counts[type], total));
	}
	put_event_stats(file, b);
}
