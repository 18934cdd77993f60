// SPDX-License-Identifier: GPL-2.0-only
/* A perftools.profiles.Profile message. */
#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/export/export.h"

/* Field numbers, a message a line. */
// clang-format off
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
	PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { STACK_LOCATIONS = 1, STACK_VALUES, STACK_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINED,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };
// clang-format on

#define WIRE_BYTES 2

struct mapping {
	struct mapping_key {
		struct object *object; /* NULL for JIT code */
		uint64_t base;
	} key;
	uint64_t start, limit;
	bool has_names, has_lines;
};

struct listed_function {
	struct listed_key {
		const char *name, *raw_name, *file;
	} key;
};

struct pprof {
	struct exporter *exporter;
	struct symbolizer *symbolizer;
	struct pool strings;
	TABLE(struct mapping) mappings;
	TABLE(struct listed_function) functions;
	VECTOR(uint32_t) location_by_frame; /* 0 until it is written */
	uint32_t locations;
	VECTOR(struct buffer) labels_by_thread;
	struct buffer message, part, ids, text;
};

static void put_number(struct buffer *b, unsigned field, uint64_t number)
{
	if (!number)
		return;
	buffer_uleb(b, field << 3);
	buffer_uleb(b, number);
}

static void put_bytes(struct buffer *b, unsigned field, const void *bytes, size_t size)
{
	buffer_uleb(b, field << 3 | WIRE_BYTES);
	buffer_uleb(b, size);
	buffer_bytes(b, bytes, size);
}

/* Empties `inner`, for the next one. */
static void put_nested(struct buffer *b, unsigned field, struct buffer *inner)
{
	put_bytes(b, field, inner->data, inner->size);
	inner->size = 0;
}

static void put_string(struct pprof *pprof, struct buffer *b, unsigned field, const char *text)
{
	put_number(b, field, text ? pool_intern_string(&pprof->strings, text) : 0);
}

static void put_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	put_string(pprof, &pprof->message, TYPE_NAME, name);
	put_string(pprof, &pprof->message, TYPE_UNIT, unit);
	put_nested(pprof->exporter->buffer, field, &pprof->message);
}

/* A lone clock has the names that Go's own profiles have, and which servers look for. */
static void put_event(struct pprof *pprof, const struct perf_event *event, bool is_first)
{
	const struct exporter *exporter = pprof->exporter;
	bool is_alone = exporter->events.count <= 1, is_clock = perf_event_is_clock(event);
	const char *name = is_alone && is_clock ? "cpu" : event->name;
	const char *unit = is_clock ? "nanoseconds" : "count";
	SCOPED_FREE char *samples = must_format("%s_samples", name);

	put_type(pprof, PROFILE_SAMPLE_TYPE, is_alone ? "samples" : samples, "count");
	put_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	if (!is_first)
		return;
	put_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	put_string(pprof, exporter->buffer, PROFILE_DEFAULT_TYPE, name);
	if (exporter->events.count) {
		const struct profile_total *total = &exporter->profile.totals.items[event->index];

		put_number(exporter->buffer, PROFILE_PERIOD, total->period / total->samples);
	}
}

/* A region does not know its extent, but the object knows that of its code. */
static struct mapping *mapping_of(struct pprof *pprof, const struct frame *frame)
{
	const struct region *region = frame_region(frame);
	struct mapping_key key = { frame_object(frame), region ? region->base : 0 };
	struct mapping *mapping = table_get(&pprof->mappings, key);
	uint64_t addr = frame_lookup_addr(frame);

	if (!mapping->limit) {
		const struct perf_mmap *code = region ? &region->object->mapping : NULL;
		bool fits = code && addr - (key.base + code->pgoff) < code->size;

		mapping->start = fits ? key.base + code->pgoff : addr;
		mapping->limit = fits ? mapping->start + code->size : addr;
	}
	mapping->start = min_u64(mapping->start, addr);
	mapping->limit = max_u64(mapping->limit, addr + 1);
	return mapping;
}

static void put_line(struct pprof *pprof, const struct function *function,
		     const struct source_frame *source)
{
	/* pprof shortens a name that is also the system name as if it were C++. */
	bool has_raw_name = !source->is_inlined && function->kind != CODE_JIT;
	struct listed_key key = { source->name ?: UNKNOWN_NAME,
				  has_raw_name ? function->raw_name : NULL, source->file };
	const struct listed_function *listed = table_get(&pprof->functions, key);

	put_number(&pprof->part, LINE_FUNCTION, listed - pprof->functions.items + 1);
	put_number(&pprof->part, LINE_NUMBER, source->line);
	put_nested(&pprof->message, LOCATION_LINE, &pprof->part);
}

static uint32_t put_location(struct pprof *pprof, uint32_t number)
{
	struct sources sources = frame_sources(pprof->symbolizer, number, true);
	const struct function *function = function_of(pprof->symbolizer, number);
	const struct frame *frame = frame_at(pprof->symbolizer->frames, number);
	bool is_named = sources.count > 1 || sources.items[0].name;

	put_number(&pprof->message, LOCATION_ID, ++pprof->locations);
	put_number(&pprof->message, LOCATION_ADDRESS, frame_lookup_addr(frame));
	if (frame->key.owner) {
		struct mapping *mapping = mapping_of(pprof, frame);

		mapping->has_names |= is_named;
		mapping->has_lines |= sources.items[0].line != 0;
		put_number(&pprof->message, LOCATION_MAPPING, mapping - pprof->mappings.items + 1);
	}
	/* Without a line, a reader that has the file can still name it. */
	for (size_t i = 0; is_named && i < sources.count; i++)
		put_line(pprof, function, &sources.items[i]);
	put_nested(pprof->exporter->buffer, PROFILE_LOCATION, &pprof->message);
	return pprof->locations;
}

static void put_label(struct pprof *pprof, struct buffer *b, const char *key, const char *text,
		      int32_t number)
{
	if (!text && number <= 0)
		return;
	put_string(pprof, &pprof->part, LABEL_KEY, key);
	put_string(pprof, &pprof->part, LABEL_TEXT, text);
	put_number(&pprof->part, LABEL_NUMBER, number);
	put_nested(b, STACK_LABEL, &pprof->part);
}

static void put_labels(struct pprof *pprof, const struct profile_entry *entry, enum stop stop)
{
	const struct profile_thread_key *thread = profile_thread(&pprof->exporter->profile, entry);
	struct buffer *labels = vector_slot(&pprof->labels_by_thread, entry->key.thread);

	if (!labels->size) {
		put_label(pprof, labels, "comm", thread->comm, 0);
		put_label(pprof, labels, "pid", NULL, thread->pid);
		put_label(pprof, labels, "tid", NULL, thread->tid);
	}
	buffer_bytes(&pprof->message, labels->data, labels->size);
	if (stop != STOP_ROOT && stop != STOP_NO_CALL_CHAIN)
		put_label(pprof, &pprof->message, "cut", stop_kinds[stop].id, 0);
}

static void put_sample(struct pprof *pprof, const struct profile_entry *entry)
{
	struct exporter *exporter = pprof->exporter;
	struct stack stack = profile_stack(&exporter->profile, entry);

	for (size_t i = 0; i < stack.count; i++) {
		uint32_t *id = vector_slot(&pprof->location_by_frame, stack.frames[i]);

		*id = *id ?: put_location(pprof, stack.frames[i]);
		buffer_uleb(&pprof->ids, *id);
	}
	put_nested(&pprof->message, STACK_LOCATIONS, &pprof->ids);
	vector_each(event, &exporter->events) {
		buffer_uleb(&pprof->part, (*event)->index == entry->key.event ? entry->samples : 0);
		buffer_uleb(&pprof->part, (*event)->index == entry->key.event ? entry->period : 0);
	}
	put_nested(&pprof->message, STACK_VALUES, &pprof->part);
	put_labels(pprof, entry, stack_stop(pprof->symbolizer, stack));
	put_nested(exporter->buffer, PROFILE_SAMPLE, &pprof->message);
}

static void put_mapping(struct pprof *pprof, const struct mapping *mapping)
{
	struct object *object = mapping->key.object;
	struct buffer *b = &pprof->message;
	char text[BUILD_ID_TEXT_SIZE];

	put_number(b, MAPPING_ID, mapping - pprof->mappings.items + 1);
	put_number(b, MAPPING_START, mapping->start);
	put_number(b, MAPPING_LIMIT, mapping->limit);
	put_string(pprof, b, MAPPING_FILE, object ? object->path : jit_dso);
	if (object && object->kind != OBJECT_ANONYMOUS) {
		/* The file's own has its true length, which an old perf did not record. */
		const struct object_file *file = object_file(object);

		put_number(b, MAPPING_OFFSET, mapping->start - mapping->key.base);
		put_string(pprof, b, MAPPING_BUILD_ID,
			   file->path && file->id_text ? file->id_text
						       : build_id_text(&object->recorded_id, text));
	}
	put_number(b, MAPPING_HAS_FUNCTIONS, mapping->has_names);
	put_number(b, MAPPING_HAS_FILES, mapping->has_lines);
	put_number(b, MAPPING_HAS_LINES, mapping->has_lines);
	put_number(b, MAPPING_HAS_INLINED,
		   mapping->has_lines && !pprof->symbolizer->options.no_inline);
	put_nested(pprof->exporter->buffer, PROFILE_MAPPING, b);
}

/* Readers take the first mapping for the program's: a file, and if possible no library. */
static int likeness_to_program(const struct mapping *mapping)
{
	const struct object *object = mapping->key.object;

	return object && object->kind == OBJECT_FILE ? 1 + !strstr(path_name(object->path), ".so")
						     : 0;
}

static void put_tables(struct pprof *pprof)
{
	struct buffer *b = pprof->exporter->buffer;

	for (int likeness = 2; likeness >= 0; likeness--) {
		vector_each(mapping, &pprof->mappings) {
			if (likeness_to_program(mapping) == likeness)
				put_mapping(pprof, mapping);
		}
	}
	vector_each(function, &pprof->functions) {
		put_number(&pprof->message, FUNCTION_ID, function - pprof->functions.items + 1);
		put_string(pprof, &pprof->message, FUNCTION_NAME, function->key.name);
		put_string(pprof, &pprof->message, FUNCTION_SYSTEM_NAME, function->key.raw_name);
		put_string(pprof, &pprof->message, FUNCTION_FILE, function->key.file);
		put_nested(b, PROFILE_FUNCTION, &pprof->message);
	}
	/* They must be UTF-8, and pprof prints them as they are. */
	vector_each(string, &pprof->strings.entries) {
		buffer_visible(&pprof->text, string->bytes);
		put_nested(b, PROFILE_STRING, &pprof->text);
	}
}

static void pprof_free(struct pprof *pprof)
{
	pool_free(&pprof->strings);
	table_free(&pprof->mappings);
	table_free(&pprof->functions);
	vector_free(&pprof->location_by_frame);
	vector_each(labels, &pprof->labels_by_thread)
		buffer_free(labels);
	vector_free(&pprof->labels_by_thread);
	buffer_free(&pprof->message);
	buffer_free(&pprof->part);
	buffer_free(&pprof->ids);
	buffer_free(&pprof->text);
}

static void write_pprof(struct exporter *exporter)
{
	struct session *session = exporter->tool.session;
	const struct profile *profile = &exporter->profile;
	SCOPED(pprof) pprof = { .exporter = exporter, .symbolizer = &session->symbolizer };

	pool_intern_string(&pprof.strings, "");
	vector_each(event, &exporter->events)
		put_event(&pprof, *event, event == exporter->events.items);
	if (!exporter->events.count)
		put_event(&pprof, session->file.events.items[0], true);
	put_number(exporter->buffer, PROFILE_TIME, export_start_time(exporter));
	put_number(exporter->buffer, PROFILE_DURATION, profile->last_time - profile->first_time);
	vector_each(entry, &profile->entries)
		put_sample(&pprof, entry);
	put_tables(&pprof);
}

const struct export_format pprof_format = {
	.name = "pprof",
	.extensions = { ".pb", ".pprof", ".prof" },
	.write = write_pprof,
	.has_lines = true,
	.is_gzipped = true,
};
