// SPDX-License-Identifier: GPL-2.0-only
/* The Firefox Profiler's Gecko format, version 24, which it upgrades as it loads. */
#include "format/base/escape.h"
#include "format/io/path.h"
#include "format/jit/file_names.h"
#include "util/export/export.h"
#include "util/export/sites.h"
#include "util/view/json.h"

#define NS_PER_MS 1000000

static const char *const colours[CATEGORY_COUNT] = {
	[CATEGORY_NATIVE] = "blue",
	[CATEGORY_INLINED] = "lightblue",
	[CATEGORY_KERNEL] = "orange",
	[CATEGORY_UNKNOWN] = "grey", /* the profiler's default category is the grey one */
	[CATEGORY_JIT + TIER_UNKNOWN] = "yellow",
	[CATEGORY_JIT + TIER_INTERPRETED] = "magenta",
	[CATEGORY_JIT + TIER_BASELINE] = "purple",
	[CATEGORY_JIT + TIER_MIDDLE] = "brown",
	[CATEGORY_JIT + TIER_OPTIMIZED] = "green",
};

/* One event in one thread, under the last name that it had. */
struct track {
	struct track_key {
		int32_t pid, tid;
		uint32_t event;
	} key;
	const char *comm;
	VECTOR(const struct profile_moment *) moments;
};

struct number {
	uint32_t key;
};

struct stack_row {
	struct stack_row_key {
		uint32_t prefix; /* plus 1 */
		uint32_t frame;
	} key;
};

/* The format gives each track tables of its own. */
struct tables {
	TABLE(struct number) labels;
	TABLE(struct number) sites;
	TABLE(struct stack_row) stacks;
};

struct firefox {
	struct exporter *exporter;
	struct sites sites;
	TABLE(struct track) tracks;
	struct pool strings;
	VECTOR(struct label_form {
		const char *json;
		enum category category;
	}) forms;
	VECTOR(uint32_t) row_by_entry; /* plus 1; an entry is in one track only */
	struct site_path path;
};

/*
 * The profiler takes "NAME (FILE:LINE:COLUMN)" for JavaScript, and "NAME (in
 * OBJECT)" for the rest.
 */
static void format_labels(struct firefox *firefox)
{
	SCOPED(buffer) text = { 0 };
	SCOPED(buffer) json = { 0 };

	vector_each(label, &firefox->sites.labels) {
		const char *name = label->key.name;
		const char *place =
			name && label->key.kind == CODE_JIT ? jit_name_place(name) : NULL;

		text.size = json.size = 0;
		if (place) {
			buffer_printf(&text, "%.*s (%s)", (int)(place - name), name, place + 1);
		} else {
			label_name(label, &text);
			if (label->key.dso)
				buffer_printf(&text, " (in %s)", short_path(label->key.dso));
		}
		buffer_json(&json, buffer_terminated(&text));
		vector_push(&firefox->forms,
			    (struct label_form){
				    pool_string(&firefox->strings, buffer_terminated(&json)),
				    label_category(label) });
	}
}

static void put_milliseconds(struct buffer *b, uint64_t nanoseconds)
{
	buffer_decimal(b, nanoseconds / NS_PER_MS, 0, 0);
	buffer_u8(b, '.');
	buffer_decimal(b, nanoseconds % NS_PER_MS, 6, '0');
}

/* Rows count from 1 here, so that 0 can be none. */
static void put_row_number(struct buffer *b, uint32_t row)
{
	if (row)
		buffer_decimal(b, row - 1, 0, 0);
	else
		buffer_text(b, "null");
}

static uint32_t intern_stack(struct firefox *firefox, struct tables *tables, uint32_t entry)
{
	const struct profile *profile = &firefox->exporter->profile;
	uint32_t prefix = 0;

	sites_expand(&firefox->sites, profile_stack(profile, &profile->entries.items[entry]),
		     &firefox->path);
	vector_each(site, &firefox->path) {
		const struct number *frame = table_get(&tables->sites, *site);
		struct stack_row_key key = { prefix, frame - tables->sites.items };
		const struct stack_row *row = table_get(&tables->stacks, key);

		prefix = row - tables->stacks.items + 1;
	}
	return prefix;
}

static void put_samples(struct firefox *firefox, struct tables *tables, const struct track *track)
{
	struct exporter *exporter = firefox->exporter;
	struct buffer *b = exporter->buffer;
	uint64_t time = exporter->profile.first_time;

	buffer_text(
		b,
		",\n\"samples\": {\"schema\": {\"stack\": 0, \"time\": 1, \"responsiveness\": 2}, "
		"\"data\": [");
	vector_each(moment, &track->moments) {
		uint32_t *row = vector_slot(&firefox->row_by_entry, (*moment)->entry);

		*row = *row ?: intern_stack(firefox, tables, (*moment)->entry);
		time = max_u64(time, (*moment)->time);
		buffer_text(b, moment == track->moments.items ? "[" : ",[");
		put_row_number(b, *row);
		buffer_u8(b, ',');
		put_milliseconds(b, time - exporter->profile.first_time);
		buffer_text(b, ",0]");
		export_drain(exporter);
	}
	buffer_text(b,
		    "]},\n\"stackTable\": {\"schema\": {\"prefix\": 0, \"frame\": 1}, \"data\": [");
	vector_each(row, &tables->stacks) {
		buffer_text(b, row == tables->stacks.items ? "[" : ",[");
		put_row_number(b, row->key.prefix);
		buffer_u8(b, ',');
		buffer_decimal(b, row->key.frame, 0, 0);
		buffer_u8(b, ']');
		export_drain(exporter);
	}
	buffer_text(b, "]}");
}

static void put_frames(struct firefox *firefox, struct tables *tables)
{
	struct buffer *b = firefox->exporter->buffer;

	buffer_text(
		b,
		",\n\"frameTable\": {\"schema\": {\"location\": 0, \"relevantForJS\": 1, "
		"\"innerWindowID\": 2, \"implementation\": 3, \"optimizations\": 4, \"line\": 5, "
		"\"column\": 6, \"category\": 7, \"subcategory\": 8}, \"data\": [");
	vector_each(number, &tables->sites) {
		const struct site_key *site = &firefox->sites.all.items[number->key].key;
		const struct number *string = table_get(&tables->labels, site->label);

		buffer_printf(b, "[%td,false,0,null,null,", string - tables->labels.items);
		if (site->line)
			buffer_decimal(b, site->line, 0, 0);
		buffer_printf(b, "%s,null,%d,0], ", site->line ? "" : "null",
			      firefox->forms.items[site->label].category);
	}
	json_end_list(b, ']');
	buffer_text(b, "},\n\"stringTable\": [");
	vector_each(label, &tables->labels)
		buffer_printf(b, "%s, ", firefox->forms.items[label->key].json);
	json_end_list(b, ']');
}

static void put_track(struct firefox *firefox, const struct track *track)
{
	const struct exporter *exporter = firefox->exporter;
	const struct perf_event *event =
		exporter->tool.session->file.events.items[track->key.event];
	const char *comm = track->comm ?: UNKNOWN_NAME;
	SCOPED_FREE char *name = must_format("%s (%s)", comm, event->name);
	struct buffer *b = exporter->buffer;
	struct tables tables = { 0 };

	buffer_u8(b, '{');
	json_text(b, "name", exporter->events.count > 1 ? name : comm);
	/* The profiler knows a track by its tid. */
	if (event == exporter->events.items[0])
		buffer_printf(b, ", \"tid\": %d", track->key.tid);
	else
		buffer_printf(b, ", \"tid\": \"%d.%u\"", track->key.tid, event->index);
	buffer_printf(
		b,
		", \"pid\": %d, \"processType\": \"default\", \"registerTime\": 0, "
		"\"unregisterTime\": null,\n\"markers\": {\"schema\": {\"name\": 0, \"startTime\": 1, "
		"\"endTime\": 2, \"phase\": 3, \"category\": 4, \"data\": 5}, \"data\": []}",
		track->key.pid);
	put_samples(firefox, &tables, track);
	put_frames(firefox, &tables);
	buffer_text(b, "}, ");
	table_free(&tables.labels);
	table_free(&tables.sites);
	table_free(&tables.stacks);
}

/* What a sample stands for. Only a clock can say. */
static uint64_t interval_of(const struct exporter *exporter)
{
	vector_each(event, &exporter->events) {
		const struct profile_total *total =
			&exporter->profile.totals.items[(*event)->index];

		if (perf_event_is_clock(*event))
			return max_u64(total->period / total->samples, 1);
	}
	return NS_PER_MS;
}

static void put_meta(const struct exporter *exporter, struct buffer *b)
{
	buffer_text(b, "{\"meta\": {\"version\": 24, \"interval\": ");
	put_milliseconds(b, interval_of(exporter));
	buffer_text(b, ", \"startTime\": ");
	put_milliseconds(b, export_start_time(exporter));
	buffer_text(b, ", \"shutdownTime\": null, \"processType\": 0, \"product\": \"pjit\", "
		       "\"stackwalk\": 1, \"debug\": 0, \"gcpoison\": 0, \"asyncstack\": 0, "
		       "\"presymbolicated\": true, \"markerSchema\": [],\n\"categories\": [");
	for (size_t i = 0; i < CATEGORY_COUNT; i++)
		buffer_printf(
			b,
			"{\"name\": \"%s\", \"color\": \"%s\", \"subcategories\": [\"Other\"]}, ",
			category_names[i], colours[i]);
	json_end_list(b, ']');
	buffer_text(b, "},\n\"libs\": [], \"processes\": [], \"pausedRanges\": [], \"threads\": [");
}

static void write_firefox(struct exporter *exporter)
{
	const struct profile *profile = &exporter->profile;
	struct firefox firefox = { exporter, .sites = { &exporter->tool.session->symbolizer,
							.with_places = true } };

	sites_fill(&firefox.sites, profile);
	format_labels(&firefox);
	vector_each(moment, &profile->timeline) {
		const struct profile_entry *entry = &profile->entries.items[moment->entry];
		const struct profile_thread_key *thread = profile_thread(profile, entry);
		struct track *track =
			table_get(&firefox.tracks,
				  (struct track_key){ thread->pid, thread->tid, entry->key.event });

		track->comm = thread->comm;
		vector_push(&track->moments, moment);
	}
	put_meta(exporter, exporter->buffer);
	vector_each(track, &firefox.tracks) {
		put_track(&firefox, track);
		vector_free(&track->moments);
	}
	json_end_list(exporter->buffer, ']');
	buffer_text(exporter->buffer, "}\n");
	table_free(&firefox.tracks);
	pool_free(&firefox.strings);
	vector_free(&firefox.forms);
	vector_free(&firefox.row_by_entry);
	vector_free(&firefox.path);
	sites_free(&firefox.sites);
}

const struct export_format firefox_format = {
	.name = "firefox",
	.extensions = { ".json" },
	.write = write_firefox,
	.has_lines = true,
	.has_timeline = true,
};
