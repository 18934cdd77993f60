// SPDX-License-Identifier: GPL-2.0-only
/* A perftools.profiles.Profile message. */
#include "format/base/escape.h"
#include "format/base/pool.h"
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
		uint64_t module, base;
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
	const struct code *code;
	struct pool strings;
	TABLE(struct mapping) mappings;
	TABLE(struct listed_function) functions;
	struct numbers location_ids; /* 0 until it is written */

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
static void put_event(struct pprof *pprof, const struct column *event, bool is_first)
{
	const struct exporter *exporter = pprof->exporter;
	bool is_alone = exporter->columns.count <= 1, is_clock = event->is_time;
	const char *name = is_alone && is_clock ? "cpu" : event->name;
	const char *unit = is_clock ? "nanoseconds" : "count";
	SCOPED_FREE char *samples = must_format("%s_samples", name);

	put_type(pprof, PROFILE_SAMPLE_TYPE, is_alone ? "samples" : samples, "count");
	put_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	if (!is_first)
		return;
	put_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	put_string(pprof, exporter->buffer, PROFILE_DEFAULT_TYPE, name);
	if (event->total.samples)
		put_number(exporter->buffer, PROFILE_PERIOD,
			   event->total.period / event->total.samples);
}

/* A module that lay at several addresses is a mapping for each. */
static struct mapping *mapping_of(struct pprof *pprof, const struct location *location)
{
	const struct module *module = code_module(pprof->code, location->module);
	struct mapping *mapping = table_get(
		&pprof->mappings, (struct mapping_key){ location->module, location->base });
	uint64_t addr = lookup_addr(location->addr, location->is_return);

	if (!mapping->limit) {
		uint64_t code_start = location->base + module->code_offset;
		bool fits = addr - code_start < module->code_size;

		mapping->start = fits ? code_start : addr;
		mapping->limit = fits ? code_start + module->code_size : addr;
	}
	mapping->start = min_u64(mapping->start, addr);
	mapping->limit = max_u64(mapping->limit, addr + 1);
	return mapping;
}

static void put_line(struct pprof *pprof, const struct function *function,
		     const struct source *source)
{
	/* pprof shortens a name that is also the system name as if it were C++. */
	bool has_raw_name = !source->is_inlined && function->key.kind != CODE_JIT;
	struct listed_key key = { source->name ?: UNKNOWN_NAME,
				  has_raw_name ? function->key.raw_name : NULL, source->at.file };
	const struct listed_function *listed = table_get(&pprof->functions, key);

	put_number(&pprof->part, LINE_FUNCTION, listed - pprof->functions.items + 1);
	put_number(&pprof->part, LINE_NUMBER, source->at.line);
	put_nested(&pprof->message, LOCATION_LINE, &pprof->part);
}

static uint32_t put_location(struct pprof *pprof, uint32_t number)
{
	struct sources sources = code_sources(pprof->code, number);
	const struct function *function = code_function_at(pprof->code, number);
	const struct location *location = code_location(pprof->code, number);
	bool is_named = sources.count > 1 || sources.items[0].name;

	put_number(&pprof->message, LOCATION_ID, ++pprof->locations);
	put_number(&pprof->message, LOCATION_ADDRESS,
		   lookup_addr(location->addr, location->is_return));
	if (location->module != NO_MODULE) {
		struct mapping *mapping = mapping_of(pprof, location);

		mapping->has_names |= is_named;
		mapping->has_lines |= sources.items[0].at.line != 0;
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

static void put_labels(struct pprof *pprof, const struct entry *entry)
{
	const struct profile_thread *thread =
		profile_thread(pprof->exporter->profile, entry->key.thread);
	enum stop stop = entry->key.stop;
	struct buffer *labels = vector_slot(&pprof->labels_by_thread, entry->key.thread);

	if (!labels->size) {
		put_label(pprof, labels, "comm", thread->comm, 0);
		put_label(pprof, labels, "pid", NULL, thread->pid);
		put_label(pprof, labels, "tid", NULL, thread->tid);
	}
	buffer_bytes(&pprof->message, labels->data, labels->size);
	if (stop != STOP_ROOT && stop != STOP_NO_CALL_CHAIN)
		put_label(pprof, &pprof->message, "cut", stop_reasons[stop].id, 0);
}

static void put_sample(struct pprof *pprof, const struct entry *entry)
{
	struct exporter *exporter = pprof->exporter;
	struct frame_list stack = profile_stack(exporter->profile, entry->key.stack);

	vector_each(frame, &stack) {
		uint32_t *id = vector_slot(&pprof->location_ids, *frame);

		*id = *id ?: put_location(pprof, *frame);
		buffer_uleb(&pprof->ids, *id);
	}
	put_nested(&pprof->message, STACK_LOCATIONS, &pprof->ids);
	vector_each(column, &exporter->columns) {
		buffer_uleb(&pprof->part, *column == entry->key.column ? entry->total.samples : 0);
		buffer_uleb(&pprof->part, *column == entry->key.column ? entry->total.period : 0);
	}
	put_nested(&pprof->message, STACK_VALUES, &pprof->part);
	put_labels(pprof, entry);
	put_nested(exporter->buffer, PROFILE_SAMPLE, &pprof->message);
}

static void put_mapping(struct pprof *pprof, const struct mapping *mapping)
{
	const struct module *module = code_module(pprof->code, mapping->key.module);
	struct buffer *b = &pprof->message;

	put_number(b, MAPPING_ID, mapping - pprof->mappings.items + 1);
	put_number(b, MAPPING_START, mapping->start);
	put_number(b, MAPPING_LIMIT, mapping->limit);
	put_string(pprof, b, MAPPING_FILE, module->path);
	if (module->build_id) {
		put_number(b, MAPPING_OFFSET, mapping->start - mapping->key.base);
		put_string(pprof, b, MAPPING_BUILD_ID, module->build_id);
	}
	put_number(b, MAPPING_HAS_FUNCTIONS, mapping->has_names);
	put_number(b, MAPPING_HAS_FILES, mapping->has_lines);
	put_number(b, MAPPING_HAS_LINES, mapping->has_lines);
	put_number(b, MAPPING_HAS_INLINED,
		   mapping->has_lines &&
			   !profile_provenance(pprof->exporter->profile)->lacks_inlined);
	put_nested(pprof->exporter->buffer, PROFILE_MAPPING, b);
}

/* Readers take the first mapping for the program's: a file, and if possible no library. */
static int likeness_to_program(const struct module *module)
{
	return module->is_program_file ? 1 + !strstr(path_name(module->path), ".so") : 0;
}

static void put_tables(struct pprof *pprof)
{
	struct buffer *b = pprof->exporter->buffer;

	for (int likeness = 2; likeness >= 0; likeness--) {
		vector_each(mapping, &pprof->mappings) {
			if (likeness_to_program(code_module(pprof->code, mapping->key.module)) ==
			    likeness)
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
	vector_free(&pprof->location_ids);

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
	const struct profile *profile = exporter->profile;
	const struct provenance *provenance = profile_provenance(profile);
	struct entries entries = profile_entries(profile);
	SCOPED(pprof) pprof = { .exporter = exporter, .code = profile_code(profile) };

	pool_intern_string(&pprof.strings, "");
	vector_each(column, &exporter->columns)
		put_event(&pprof, profile_column(profile, *column),
			  column == exporter->columns.items);
	if (!exporter->columns.count && profile_column_count(profile))
		put_event(&pprof, profile_column(profile, 0), true);
	put_number(exporter->buffer, PROFILE_TIME, export_start_time(exporter));
	put_number(exporter->buffer, PROFILE_DURATION,
		   provenance->last_time - provenance->first_time);
	vector_each(entry, &entries)
		put_sample(&pprof, entry);
	put_tables(&pprof);
}

const struct export_format pprof_format = {
	.name = "pprof",
	.extensions = { ".pb", ".pprof", ".prof" },
	.write = write_pprof,
	.detail = DETAIL_LINES,
	.is_gzipped = true,
};
