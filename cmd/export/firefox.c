// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Firefox Profiler's Gecko format, version 24, which it upgrades as it loads. That format has
 * no weights, so a profile with --weight is written in the profiler's processed format, version 49.
 * The two have nearly the same tables: the first by rows, the second by columns.
 */
#include "cmd/export/firefox_tables.h"
#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/model/stack/labels.h"

#define NS_PER_MS 1000000
#define PHASE_INTERVAL 1
#define RESOURCE_LIBRARY 1
#define NONE UINT64_MAX

static const struct entry_key *entry_of(const struct firefox *firefox, const struct moment *moment)
{
	return &profile_entries(firefox->exporter->profile).items[moment->entry].key;
}

static void put_milliseconds(struct buffer *b, uint64_t nanoseconds)
{
	buffer_decimal(b, nanoseconds / NS_PER_MS, 0, 0);
	buffer_u8(b, '.');
	buffer_decimal(b, nanoseconds % NS_PER_MS, 6, '0');
}

static void put_empty_list(struct jsonw *w, const char *name)
{
	jsonw_list(w, name);
	jsonw_end_list(w);
}

enum cell_kind {
	CELL_NUMBER, /* NONE is null */
	CELL_INDEX,  /* NONE is -1 */
	CELL_BOOL,
	CELL_TIME,
	CELL_PAYLOAD, /* of a marker: a row of the table of stacks */
};

#define MOST_FIELDS 12

struct table_form {
	const char *name;
	void (*fill)(struct firefox *firefox, size_t row, uint64_t *cells);
	struct field {
		const char *name;
		enum cell_kind kind;
	} fields[MOST_FIELDS]; /* up to one without a name */
};

static void put_cell(struct jsonw *w, enum cell_kind kind, uint64_t value)
{
	if (kind == CELL_TIME) {
		put_milliseconds(jsonw_value(w, NULL), value);
	} else if (kind == CELL_BOOL) {
		jsonw_bool(w, NULL, value);
	} else if (value == NONE) {
		buffer_text(jsonw_value(w, NULL), kind == CELL_INDEX ? "-1" : "null");
	} else if (kind == CELL_PAYLOAD) {
		jsonw_object(w, NULL);
		jsonw_text(w, "type", "Wait");
		jsonw_object(w, "cause");
		jsonw_number(w, "stack", value);
		jsonw_end_object(w);
		jsonw_end_object(w);
	} else {
		jsonw_number(w, NULL, value);
	}
}

static void put_rows(struct firefox *firefox, const struct table_form *form, size_t count)
{
	struct jsonw *w = &firefox->w;
	uint64_t cells[MOST_FIELDS];

	jsonw_object(w, form->name);
	jsonw_object(w, "schema");
	for (size_t i = 0; form->fields[i].name; i++)
		jsonw_number(w, form->fields[i].name, i);
	jsonw_end_object(w);
	jsonw_list(w, "data");
	for (size_t row = 0; row < count; row++) {
		form->fill(firefox, row, cells);
		jsonw_list(w, NULL);
		for (size_t i = 0; form->fields[i].name; i++)
			put_cell(w, form->fields[i].kind, cells[i]);
		jsonw_end_list(w);
		export_drain(firefox->exporter);
	}
	jsonw_end_list(w);
	jsonw_end_object(w);
}

/* `weight_type` is for the table of samples, and else NULL. */
static void put_columns(struct firefox *firefox, const struct table_form *form, size_t count,
			const char *weight_type)
{
	struct jsonw *w = &firefox->w;
	uint64_t cells[MOST_FIELDS];

	jsonw_object(w, form->name);
	jsonw_number(w, "length", count);
	jsonw_text(w, "weightType", weight_type);
	for (size_t i = 0; form->fields[i].name; i++) {
		jsonw_list(w, form->fields[i].name);
		for (size_t row = 0; row < count; row++) {
			form->fill(firefox, row, cells);
			put_cell(w, form->fields[i].kind, cells[i]);
			export_drain(firefox->exporter);
		}
		jsonw_end_list(w);
	}
	jsonw_end_object(w);
}

#define FILL(cells, ...) \
	memcpy((cells), (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static uint64_t time_of(const struct firefox *firefox, const struct moment *moment)
{
	uint64_t start = profile_provenance(firefox->exporter->profile)->first_time;

	return max_u64(moment->time, start) - start;
}

static uint64_t row_of(const struct firefox *firefox, const struct moment *moment)
{
	return (uint64_t)firefox->row_by_entry.items[moment->entry] - 1;
}

static uint64_t string_of(struct firefox *firefox, const char *text)
{
	return text ? pool_intern_string(&firefox->tables.strings, text) : NONE;
}

static const struct func_key *func_at(const struct firefox *firefox, size_t row)
{
	return &firefox->funcs.items[firefox->tables.funcs.items[row].key].key;
}

static void fill_sample(struct firefox *firefox, size_t row, uint64_t *cells)
{
	const struct moment *moment = firefox->tables.track->moments.items[row];

	FILL(cells, row_of(firefox, moment), time_of(firefox, moment), 0, moment->period);
}

static void fill_marker(struct firefox *firefox, size_t row, uint64_t *cells)
{
	const struct moment *wait = firefox->tables.waits.items[row];
	enum firefox_category category = firefox_wait_of(firefox, entry_of(firefox, wait));
	uint64_t start = time_of(firefox, wait);

	/* The markers of a transparent category could not be seen. */
	FILL(cells, string_of(firefox, firefox_categories[category].name), start,
	     saturating_add(start, wait->period), PHASE_INTERVAL,
	     category == FIREFOX_BLOCKED ? FIREFOX_UNNAMED : category, row_of(firefox, wait));
}

static void fill_stack(struct firefox *firefox, size_t row, uint64_t *cells)
{
	const struct stack_row_key *key = &firefox->tables.stacks.items[row].key;

	FILL(cells, (uint64_t)key->prefix - 1, key->frame,
	     firefox->tables.frames.items[key->frame].key.category, 0);
}

/*
 * The Gecko format has no table of functions, so it reads a frame's function number as the number
 * of a string.
 */
static void fill_frame(struct firefox *firefox, size_t row, uint64_t *cells)
{
	const struct frame_key *frame = &firefox->tables.frames.items[row].key;

	FILL(cells, frame->func, 0, 0, NONE, NONE, frame->line ?: NONE, frame->column ?: NONE,
	     frame->category, 0, NONE);
}

static void fill_func(struct firefox *firefox, size_t row, uint64_t *cells)
{
	const struct func_key *func = func_at(firefox, row);
	uint64_t name = string_of(firefox, func->name), file = string_of(firefox, func->at.file);
	uint64_t object = func->object ? table_number(&firefox->tables.objects,
						      string_of(firefox, func->object))
				       : NONE;

	FILL(cells, name, func->at.file && !func->object, false, object, file,
	     func->at.line ?: NONE, func->at.column ?: NONE);
}

static void fill_resource(struct firefox *firefox, size_t row, uint64_t *cells)
{
	FILL(cells, firefox->tables.objects.items[row].key, RESOURCE_LIBRARY, NONE, NONE);
}

#define NUMBER(name)                \
	{                           \
		(name), CELL_NUMBER \
	}
#define SAMPLE_FIELDS NUMBER("stack"), { "time", CELL_TIME }, NUMBER("responsiveness")

// clang-format off
static const struct table_form
	markers = { "markers", fill_marker, {
		NUMBER("name"), { "startTime", CELL_TIME }, { "endTime", CELL_TIME }, NUMBER("phase"),
		NUMBER("category"), { "data", CELL_PAYLOAD } } },
	gecko_samples = { "samples", fill_sample, { SAMPLE_FIELDS } },
	gecko_stacks = { "stackTable", fill_stack, { NUMBER("prefix"), NUMBER("frame") } },
	gecko_frames = { "frameTable", fill_frame, {
		NUMBER("location"), { "relevantForJS", CELL_BOOL }, NUMBER("innerWindowID"),
		NUMBER("implementation"), NUMBER("optimizations"), NUMBER("line"), NUMBER("column"),
		NUMBER("category"), NUMBER("subcategory") } },
	timed_samples = { "samples", fill_sample, { SAMPLE_FIELDS, { "weight", CELL_TIME } } },
	weighed_samples = { "samples", fill_sample, { SAMPLE_FIELDS, NUMBER("weight") } },
	processed_stacks = { "stackTable", fill_stack, {
		NUMBER("prefix"), NUMBER("frame"), NUMBER("category"), NUMBER("subcategory") } },
	processed_frames = { "frameTable", fill_frame, {
		NUMBER("func"), NUMBER("inlineDepth"), NUMBER("innerWindowID"), NUMBER("implementation"),
		NUMBER("nativeSymbol"), NUMBER("line"), NUMBER("column"), NUMBER("category"),
		NUMBER("subcategory"), { "address", CELL_INDEX } } },
	processed_funcs = { "funcTable", fill_func, {
		NUMBER("name"), { "isJS", CELL_BOOL }, { "relevantForJS", CELL_BOOL },
		{ "resource", CELL_INDEX }, NUMBER("fileName"), NUMBER("lineNumber"),
		NUMBER("columnNumber") } },
	resources = { "resourceTable", fill_resource, {
		NUMBER("name"), NUMBER("type"), NUMBER("lib"), NUMBER("host") } },
	native_symbols = { "nativeSymbols", NULL, {
		NUMBER("libIndex"), NUMBER("address"), NUMBER("name"), NUMBER("functionSize") } };
// clang-format on

static void put_gecko_tables(struct firefox *firefox)
{
	const struct tables *tables = &firefox->tables;
	struct buffer *text = &firefox->text;

	put_rows(firefox, &markers, 0);
	put_rows(firefox, &gecko_samples, tables->track->moments.count);
	put_rows(firefox, &gecko_stacks, tables->stacks.count);
	put_rows(firefox, &gecko_frames, tables->frames.count);
	jsonw_list(&firefox->w, "stringTable");
	for (size_t i = 0; i < tables->funcs.count; i++) {
		const struct func_key *func = func_at(firefox, i);

		text->size = 0;
		buffer_text(text, func->name);
		/*
		 * The profiler takes a name of the form "NAME (FILE:LINE:COLUMN)" for JavaScript.
		 */
		if (func->at.file && !func->object)
			buffer_printf(text, " (%s:%u:%u)", func->at.file, func->at.line,
				      func->at.column);
		else if (func->object)
			buffer_printf(text, " (in %s)", func->object);
		jsonw_text(&firefox->w, NULL, buffer_terminated(text));
	}
	jsonw_end_list(&firefox->w);
}

static void put_processed_tables(struct firefox *firefox, const struct column *event)
{
	const struct tables *tables = &firefox->tables;
	struct jsonw *w = &firefox->w;

	jsonw_bool(w, "isMainThread",
		   tables->track->key.pid == tables->track->key.tid &&
			   tables->track->key.event == firefox->exporter->columns.items[0]);
	jsonw_number(w, "processStartupTime", 0);
	jsonw_null(w, "processShutdownTime");
	put_empty_list(w, "pausedRanges");
	put_columns(firefox, &markers, tables->waits.count, NULL);
	put_columns(firefox, event->is_time ? &timed_samples : &weighed_samples,
		    tables->track->moments.count, event->is_time ? "tracing-ms" : "samples");
	put_columns(firefox, &processed_stacks, tables->stacks.count, NULL);
	put_columns(firefox, &processed_frames, tables->frames.count, NULL);
	put_columns(firefox, &processed_funcs, tables->funcs.count, NULL);
	put_columns(firefox, &resources, tables->objects.count, NULL);
	put_columns(firefox, &native_symbols, 0, NULL);
	jsonw_list(w, "stringArray");
	vector_each(string, &tables->strings.entries)
		jsonw_text(w, NULL, string->bytes);
	jsonw_end_list(w);
}

static int compare_moments(const void *left, const void *right)
{
	const struct moment *const *a = left, *const *b = right;

	return compare_u64((*a)->time, (*b)->time) ?: (*a > *b) - (*a < *b);
}

/* The profiler knows a track by its tid, and a process by its pid. */
static void put_ids(struct firefox *firefox, const struct track *track)
{
	const struct track_key *key = &track->key;
	const struct exporter *exporter = firefox->exporter;
	bool is_first_input = key->input == firefox->tracks.items[0].key.input;
	const char *input = is_first_input ? "" : key->input, *space = is_first_input ? "" : " in ";
	SCOPED_FREE char *tid =
		must_format("%d.%u%s%s", key->tid, (uint32_t)key->event, space, input);
	SCOPED_FREE char *pid = must_format("%d%s%s", key->pid, space, input);

	if (is_first_input && key->event == exporter->columns.items[0])
		jsonw_signed(&firefox->w, "tid", key->tid);
	else
		jsonw_text(&firefox->w, "tid", tid);
	if (is_first_input && !firefox->has_weights)
		jsonw_signed(&firefox->w, "pid", key->pid);
	else
		jsonw_text(&firefox->w, "pid", pid);
}

static void put_track(struct firefox *firefox, struct track *track)
{
	const struct column *event = profile_column(firefox->exporter->profile, track->key.event);
	const char *comm = track->comm ?: UNKNOWN_NAME;
	SCOPED_FREE char *name = must_format("%s (%s)", comm, event->name);
	struct jsonw *w = &firefox->w;

	firefox->tables = (struct tables){ .track = track };
	vector_sort(&track->moments, compare_moments);
	vector_each(moment, &track->moments) {
		uint32_t *row = vector_slot(&firefox->row_by_entry, (*moment)->entry);

		*row = *row ?: firefox_add_stack(firefox, entry_of(firefox, *moment));
		if (firefox->has_weights &&
		    firefox_wait_of(firefox, entry_of(firefox, *moment)) != FIREFOX_CATEGORY_COUNT)
			vector_push(&firefox->tables.waits, *moment);
	}
	jsonw_object(w, NULL);
	jsonw_text(w, "name", firefox->exporter->columns.count > 1 ? name : comm);
	put_ids(firefox, track);
	jsonw_text(w, "processType", "default");
	jsonw_number(w, "registerTime", 0);
	jsonw_null(w, "unregisterTime");
	if (firefox->has_weights)
		put_processed_tables(firefox, event);
	else
		put_gecko_tables(firefox);
	jsonw_end_object(w);
	firefox_tables_free(&firefox->tables);
}

/*
 * Returns the time that a sample stands for. Only a clock event can tell, and waits do not count.
 */
static uint64_t interval_of(const struct firefox *firefox)
{
	const struct profile *profile = firefox->exporter->profile;
	struct entries entries = profile_entries(profile);

	vector_each(number, &firefox->exporter->columns) {
		struct total total = { 0 };

		for (size_t i = 0; profile_column(profile, *number)->is_time && i < entries.count;
		     i++) {
			if (entries.items[i].key.column == *number &&
			    firefox_wait_of(firefox, &entries.items[i].key) ==
				    FIREFOX_CATEGORY_COUNT)
				total_add(&total, entries.items[i].total);
		}
		if (total.samples)
			return max_u64(total.period / total.samples, 1);
	}
	return NS_PER_MS;
}

static void put_wait_schema(struct jsonw *w)
{
	static const char *const views[] = { "marker-chart", "marker-table", "timeline-overview" };

	jsonw_object(w, NULL);
	jsonw_text(w, "name", "Wait");
	jsonw_list(w, "display");
	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		jsonw_text(w, NULL, views[i]);
	jsonw_end_list(w);
	put_empty_list(w, "data");
	jsonw_end_object(w);
}

static void put_meta(struct firefox *firefox)
{
	static const char *const zeros[] = { "processType", "debug", "gcpoison", "asyncstack" };
	struct jsonw *w = &firefox->w;

	jsonw_object(w, "meta");
	jsonw_number(w, "version", 24);
	if (firefox->has_weights)
		jsonw_number(w, "preprocessedProfileVersion", 49);
	put_milliseconds(jsonw_value(w, "interval"), interval_of(firefox));
	put_milliseconds(jsonw_value(w, "startTime"), export_start_time(firefox->exporter));
	jsonw_null(w, "shutdownTime");
	jsonw_text(w, "product", "pjit");
	jsonw_number(w, "stackwalk", 1);
	for (size_t i = 0; i < ARRAY_SIZE(zeros); i++)
		jsonw_number(w, zeros[i], 0);
	jsonw_bool(w, firefox->has_weights ? "symbolicated" : "presymbolicated", true);
	jsonw_list(w, "markerSchema");
	if (firefox->has_weights)
		put_wait_schema(w);
	jsonw_end_list(w);
	jsonw_list(w, "categories");
	for (size_t i = 0; i < FIREFOX_CATEGORY_COUNT; i++) {
		jsonw_object(w, NULL);
		jsonw_text(w, "name", firefox_categories[i].name);
		jsonw_text(w, "color", firefox_categories[i].colour);
		jsonw_list(w, "subcategories");
		jsonw_text(w, NULL, "Other");
		jsonw_end_list(w);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
	jsonw_end_object(w);
}

static void find_tracks(struct firefox *firefox)
{
	const struct profile *profile = firefox->exporter->profile;
	struct moments timeline = profile_timeline(profile);

	vector_each(moment, &timeline) {
		const struct entry_key *entry = entry_of(firefox, moment);
		const struct profile_thread *thread = profile_thread(profile, entry->thread);
		const char *input = labels_find(profile_labels(profile, entry->labels), "input");
		struct track_key key = { input ? pool_string(&firefox->names, input) : NULL,
					 thread->pid, thread->tid, entry->column };
		struct track *track = table_get(&firefox->tracks, key);

		track->comm = thread->comm;
		vector_push(&track->moments, moment);
	}
}

static void firefox_free(struct firefox *firefox)
{
	vector_each(track, &firefox->tracks)
		vector_free(&track->moments);
	table_free(&firefox->tracks);
	pool_free(&firefox->names);
	table_free(&firefox->funcs);
	vector_free(&firefox->first_funcs);
	vector_free(&firefox->source_funcs);
	stack_path_free(&firefox->path);
	table_free(&firefox->native_names);
	vector_free(&firefox->row_by_entry);
	buffer_free(&firefox->text);
}

static void write_firefox(struct exporter *exporter)
{
	SCOPED(firefox) firefox = { exporter, profile_code(exporter->profile),
				    .w = { exporter->buffer, .is_compact = true } };
	struct jsonw *w = &firefox.w;

	vector_each(column, &exporter->columns)
		firefox.has_weights |=
			strcmp(profile_column(exporter->profile, *column)->weight ?: "samples",
			       "samples") != 0;
	find_tracks(&firefox);
	jsonw_object(w, NULL);
	put_meta(&firefox);
	put_empty_list(w, "libs");
	put_empty_list(w, "processes");
	put_empty_list(w, "pausedRanges");
	jsonw_list(w, "threads");
	vector_each(track, &firefox.tracks)
		put_track(&firefox, track);
	jsonw_end_list(w);
	jsonw_end_line(w);
}

const struct export_format firefox_format = {
	.name = "firefox",
	.extensions = { ".json" },
	.write = write_firefox,
	.detail = DETAIL_LINES,
	.has_timeline = true,
	.has_ids = true,
	.has_origins = true,
};
