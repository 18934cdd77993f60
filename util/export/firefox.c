// SPDX-License-Identifier: GPL-2.0-only
/* The Firefox Profiler's Gecko format, version 24, which it upgrades as it loads. */
#include "format/base/escape.h"
#include "format/base/json.h"
#include "format/io/path.h"
#include "format/jit/file_names.h"
#include "util/export/export.h"
#include "util/export/sites.h"

#define NS_PER_MS 1000000

static const char *const colours[HUE_COUNT] = {
	[HUE_NATIVE] = "blue",
	[HUE_INLINED] = "lightblue",
	[HUE_KERNEL] = "orange",
	[HUE_UNKNOWN] = "grey", /* the profiler's default category is the grey one */
	[HUE_JIT + TIER_UNKNOWN] = "yellow",
	[HUE_JIT + TIER_INTERPRETED] = "magenta",
	[HUE_JIT + TIER_BASELINE] = "purple",
	[HUE_JIT + TIER_MIDDLE] = "brown",
	[HUE_JIT + TIER_OPTIMIZED] = "green",
};

/* One event in one thread, under the last name that it had. */
struct track {
	struct track_key {
		int32_t pid, tid;
		uint32_t event;
	} key;
	const char *comm;
	VECTOR(const struct moment *) moments;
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
	struct jsonw w;
	struct sites sites;
	TABLE(struct track) tracks;
	struct pool strings;
	VECTOR(struct label_form {
		const char *json;
		enum hue category;
	}) forms;
	VECTOR(uint32_t) row_by_entry; /* plus 1; an entry is in one track only */
	struct numbers path;
};

/*
 * The profiler takes "NAME (FILE:LINE:COLUMN)" for JavaScript, and "NAME (in
 * OBJECT)" for the rest.
 */
static void format_labels(struct firefox *firefox)
{
	SCOPED(buffer) text = { 0 };
	SCOPED(buffer) json = { 0 };
	SCOPED(buffer) whole = { 0 };

	vector_each(label, &firefox->sites.labels) {
		text.size = json.size = whole.size = 0;
		label_name(label, &whole);

		const char *name = buffer_terminated(&whole);
		const char *place = label->key.kind == CODE_JIT ? jit_name_place(name) : NULL;
		const char *mark = label->key.is_joined ? " [joined]" : "";

		if (place) {
			buffer_printf(&text, "%.*s%s (%s)", (int)(place - name), name, mark,
				      place + 1);
		} else {
			buffer_printf(&text, "%s%s", name, mark);
			if (label->key.dso)
				buffer_printf(&text, " (in %s)", short_path(label->key.dso));
		}
		buffer_json(&json, buffer_terminated(&text));
		vector_push(&firefox->forms,
			    (struct label_form){
				    pool_string(&firefox->strings, buffer_terminated(&json)),
				    label_hue(label) });
	}
}

static void put_milliseconds(struct buffer *b, uint64_t nanoseconds)
{
	buffer_decimal(b, nanoseconds / NS_PER_MS, 0, 0);
	buffer_u8(b, '.');
	buffer_decimal(b, nanoseconds % NS_PER_MS, 6, '0');
}

/* For a number that counts from 1 here, so that 0 can be none. */
static void put_optional(struct jsonw *w, uint32_t number, uint32_t first)
{
	if (number)
		jsonw_number(w, NULL, number - 1 + first);
	else
		jsonw_null(w, NULL);
}

/* Opens a table's rows, after its schema. The columns end with a NULL. */
static void begin_table(struct jsonw *w, const char *name, const char *const *columns)
{
	jsonw_object(w, name);
	jsonw_object(w, "schema");
	for (size_t i = 0; columns[i]; i++)
		jsonw_number(w, columns[i], i);
	jsonw_end_object(w);
	jsonw_list(w, "data");
}

static void end_table(struct jsonw *w)
{
	jsonw_end_list(w);
	jsonw_end_object(w);
}

static void put_empty_list(struct jsonw *w, const char *name)
{
	jsonw_list(w, name);
	jsonw_end_list(w);
}

static uint32_t intern_stack(struct firefox *firefox, struct tables *tables, uint32_t entry)
{
	const struct entry_key *counted =
		&profile_entries(firefox->exporter->profile).items[entry].key;
	uint32_t prefix = 0;

	sites_expand(&firefox->sites, firefox->sites.node_by_stack[counted->stack], &firefox->path);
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
	uint64_t start = profile_provenance(firefox->exporter->profile)->first_time, time = start;
	struct jsonw *w = &firefox->w;

	begin_table(w, "samples", (const char *const[]){ "stack", "time", "responsiveness", NULL });
	vector_each(moment, &track->moments) {
		uint32_t *row = vector_slot(&firefox->row_by_entry, (*moment)->entry);

		*row = *row ?: intern_stack(firefox, tables, (*moment)->entry);
		time = max_u64(time, (*moment)->time);
		jsonw_list(w, NULL);
		put_optional(w, *row, 0);
		put_milliseconds(jsonw_value(w, NULL), time - start);
		jsonw_number(w, NULL, 0);
		jsonw_end_list(w);
		export_drain(firefox->exporter);
	}
	end_table(w);
}

static void put_stacks(struct firefox *firefox, const struct tables *tables)
{
	struct jsonw *w = &firefox->w;

	begin_table(w, "stackTable", (const char *const[]){ "prefix", "frame", NULL });
	vector_each(row, &tables->stacks) {
		jsonw_list(w, NULL);
		put_optional(w, row->key.prefix, 0);
		jsonw_number(w, NULL, row->key.frame);
		jsonw_end_list(w);
		export_drain(firefox->exporter);
	}
	end_table(w);
}

static void put_frames(struct firefox *firefox, struct tables *tables)
{
	struct jsonw *w = &firefox->w;

	begin_table(w, "frameTable",
		    (const char *const[]){ "location", "relevantForJS", "innerWindowID",
					   "implementation", "optimizations", "line", "column",
					   "category", "subcategory", NULL });
	vector_each(number, &tables->sites) {
		const struct site_key *site = &firefox->sites.all.items[number->key].key;

		jsonw_list(w, NULL);
		jsonw_number(w, NULL, table_number(&tables->labels, site->label));
		jsonw_bool(w, NULL, false);
		jsonw_number(w, NULL, 0);
		jsonw_null(w, NULL);
		jsonw_null(w, NULL);
		put_optional(w, site->line, 1);
		jsonw_null(w, NULL);
		jsonw_number(w, NULL, firefox->forms.items[site->label].category);
		jsonw_number(w, NULL, 0);
		jsonw_end_list(w);
	}
	end_table(w);
	jsonw_list(w, "stringTable");
	vector_each(label, &tables->labels)
		buffer_text(jsonw_value(w, NULL), firefox->forms.items[label->key].json);
	jsonw_end_list(w);
}

static void put_track(struct firefox *firefox, const struct track *track)
{
	const struct exporter *exporter = firefox->exporter;
	const char *comm = track->comm ?: UNKNOWN_NAME;
	SCOPED_FREE char *name = must_format(
		"%s (%s)", comm, profile_column(exporter->profile, track->key.event)->name);
	SCOPED_FREE char *other_tid = must_format("%d.%u", track->key.tid, track->key.event);
	struct jsonw *w = &firefox->w;
	struct tables tables = { 0 };

	jsonw_object(w, NULL);
	jsonw_text(w, "name", exporter->columns.count > 1 ? name : comm);
	/* The profiler knows a track by its tid. */
	if (track->key.event == exporter->columns.items[0])
		jsonw_signed(w, "tid", track->key.tid);
	else
		jsonw_text(w, "tid", other_tid);
	jsonw_signed(w, "pid", track->key.pid);
	jsonw_text(w, "processType", "default");
	jsonw_number(w, "registerTime", 0);
	jsonw_null(w, "unregisterTime");
	begin_table(w, "markers",
		    (const char *const[]){ "name", "startTime", "endTime", "phase", "category",
					   "data", NULL });
	end_table(w);
	put_samples(firefox, &tables, track);
	put_stacks(firefox, &tables);
	put_frames(firefox, &tables);
	jsonw_end_object(w);
	table_free(&tables.labels);
	table_free(&tables.sites);
	table_free(&tables.stacks);
}

/* What a sample stands for. Only a clock can say. */
static uint64_t interval_of(const struct exporter *exporter)
{
	vector_each(number, &exporter->columns) {
		const struct column *column = profile_column(exporter->profile, *number);

		if (column->is_time)
			return max_u64(column->total.period / column->total.samples, 1);
	}
	return NS_PER_MS;
}

static void put_meta(const struct exporter *exporter, struct jsonw *w)
{
	static const char *const zeros[] = { "processType", "debug", "gcpoison", "asyncstack" };

	jsonw_object(w, "meta");
	jsonw_number(w, "version", 24);
	put_milliseconds(jsonw_value(w, "interval"), interval_of(exporter));
	put_milliseconds(jsonw_value(w, "startTime"), export_start_time(exporter));
	jsonw_null(w, "shutdownTime");
	jsonw_text(w, "product", "pjit");
	jsonw_number(w, "stackwalk", 1);
	for (size_t i = 0; i < ARRAY_SIZE(zeros); i++)
		jsonw_number(w, zeros[i], 0);
	jsonw_bool(w, "presymbolicated", true);
	put_empty_list(w, "markerSchema");
	jsonw_list(w, "categories");
	for (size_t i = 0; i < HUE_COUNT; i++) {
		jsonw_object(w, NULL);
		jsonw_text(w, "name", hue_names[i]);
		jsonw_text(w, "color", colours[i]);
		jsonw_list(w, "subcategories");
		jsonw_text(w, NULL, "Other");
		jsonw_end_list(w);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
	jsonw_end_object(w);
}

static void write_firefox(struct exporter *exporter)
{
	const struct profile *profile = exporter->profile;
	struct moments timeline = profile_timeline(profile);
	struct firefox firefox = { exporter,
				   { exporter->buffer, .is_compact = true },
				   .sites = sites_of(profile, true) };
	struct jsonw *w = &firefox.w;

	format_labels(&firefox);
	vector_each(moment, &timeline) {
		const struct entry *entry = &profile_entries(profile).items[moment->entry];
		const struct profile_thread *thread = profile_thread(profile, entry->key.thread);
		struct track *track =
			table_get(&firefox.tracks, (struct track_key){ thread->pid, thread->tid,
								       entry->key.column });

		track->comm = thread->comm;
		vector_push(&track->moments, moment);
	}
	jsonw_object(w, NULL);
	put_meta(exporter, w);
	put_empty_list(w, "libs");
	put_empty_list(w, "processes");
	put_empty_list(w, "pausedRanges");
	jsonw_list(w, "threads");
	vector_each(track, &firefox.tracks) {
		put_track(&firefox, track);
		vector_free(&track->moments);
	}
	jsonw_end_list(w);
	jsonw_end_line(w);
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
	.detail = DETAIL_LINES,
	.has_timeline = true,
	.has_ids = true,
};
