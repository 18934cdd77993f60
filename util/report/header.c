// SPDX-License-Identifier: GPL-2.0-only
#include "util/report/header.h"

#include <inttypes.h>
#include <time.h>

#include "format/base/escape.h"
#include "format/base/json.h"
#include "format/perf/features.h"
#include "format/perf/order.h"
#include "util/profile/profile.h"

/* One of the two forms. */
struct page {
	struct jsonw *json; /* NULL for text */
	struct buffer *b;
};

static void put_fact(const struct page *page, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	if (page->json) {
		jsonw_text(page->json, name, value);
		return;
	}
	buffer_printf(page->b, "# %-9s: ", name);
	buffer_visible(page->b, value);
	buffer_u8(page->b, '\n');
}

/* As a shell would take it. */
static void put_word(struct buffer *b, const char *word)
{
	bool is_plain =
		*word &&
		!word[strspn(
			word,
			"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%")];

	buffer_text(b, b->size ? " " : "");
	buffer_text(b, is_plain ? "" : "'");
	for (; *word; word++) {
		if (*word == '\'')
			buffer_text(b, "'\\'");
		buffer_u8(b, *word);
	}
	buffer_text(b, is_plain ? "" : "'");
}

static void put_command(const struct page *page, const struct perf_file *file)
{
	struct cursor c = file->features[FEATURE_CMDLINE].content;
	SCOPED(buffer) line = { 0 };
	const char *word;

	for (uint32_t left = cursor_u32(&c); left && (word = perf_feature_take_string(&c)); left--)
		put_word(&line, word);
	put_fact(page, "command", buffer_terminated(&line));
}

static void put_event(const struct page *page, const struct perf_event *event)
{
	bool is_frequency = perf_event_has(event, ATTR_FREQ);
	const char *stacks = event->sample_type & SAMPLE_STACK_USER  ? "dwarf"
			     : event->sample_type & SAMPLE_CALLCHAIN ? "fp"
								     : NULL;

	if (page->json) {
		jsonw_object(page->json, NULL);
		jsonw_text(page->json, "event", event->name);
		jsonw_number(page->json, is_frequency ? "frequency" : "period", event->period);
		jsonw_text(page->json, "stacks", stacks);
		jsonw_end_object(page->json);
		return;
	}

	SCOPED_FREE char *text = must_format("%s, %s %" PRIu64 "%s, %s stacks", event->name,
					     is_frequency ? "at" : "period", event->period,
					     is_frequency ? " Hz" : "", stacks ?: "no");

	put_fact(page, "event", text);
}

static void put_times(const struct page *page, const struct perf_file *file)
{
	const struct perf_event *event = file->events.items[0];
	uint64_t duration = file->last_sample_time - file->first_sample_time, offset;
	struct tm parts;
	char date[32];

	put_fact(page, "clock",
		 perf_event_has(event, ATTR_USE_CLOCKID) ? perf_clock_name(event->clockid)
							 : "perf");
	if (!file->first_sample_time)
		return;
	if (perf_feature_wall_clock_offset(file, &offset) &&
	    gmtime_r(&(time_t){ (time_t)((file->first_sample_time + offset) / NS_PER_SECOND) },
		     &parts) &&
	    strftime(date, sizeof(date), "%FT%TZ", &parts))
		put_fact(page, "date", date);
	if (page->json) {
		jsonw_number(page->json, "start", file->first_sample_time);
		jsonw_number(page->json, "duration", duration);
		return;
	}

	SCOPED_FREE char *text = must_format("%.6f s, from %.6f", (double)duration / NS_PER_SECOND,
					     (double)file->first_sample_time / NS_PER_SECOND);

	put_fact(page, "duration", text);
}

void report_put_header(const struct perf_file *file, bool as_json, struct buffer *b)
{
	struct jsonw w = { .out = b };
	struct page page = { as_json ? &w : NULL, b };

	if (as_json)
		jsonw_object(&w, NULL);
	put_fact(&page, "input", file->name);
	put_fact(&page, "host", perf_feature_string(file, FEATURE_HOSTNAME));
	put_fact(&page, "kernel", perf_feature_string(file, FEATURE_OSRELEASE));
	put_fact(&page, "arch", perf_feature_string(file, FEATURE_ARCH));
	put_fact(&page, "cpu", perf_feature_string(file, FEATURE_CPUDESC));
	put_fact(&page, "perf", perf_feature_string(file, FEATURE_VERSION));
	put_command(&page, file);
	if (as_json)
		jsonw_list(&w, "events");
	vector_each(event, &file->events) {
		if (!perf_event_is_dummy(*event))
			put_event(&page, *event);
	}
	if (as_json)
		jsonw_end_list(&w);
	put_times(&page, file);
	if (as_json)
		jsonw_end_object(&w);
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
