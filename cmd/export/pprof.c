// SPDX-License-Identifier: GPL-2.0-only
/* A perftools.profiles.Profile message, with the notes that let util/analysis/import restore all of
 * it. */
#include "cmd/export/export.h"
#include "format/base/escape.h"
#include "format/base/pool.h"
#include "format/io/path.h"
#include "format/pprof/notes.h"
#include "format/pprof/wire.h"
#include "util/model/stack/category.h"
#include "util/model/stack/labels.h"
#include "util/symbols/naming/names.h"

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
		uint32_t definition;
		uint32_t holder;      /* the function that it stands for as well, plus 1; or 0 */
		const char *stand_in; /* for a name that is unknown */
	} key;
};

struct pprof {
	VECTOR(uint8_t) marks; /* by location; a copy that fits the cache, unlike the locations */
	struct exporter *exporter;
	const struct code *code;
	struct pool strings;
	TABLE(struct mapping) mappings;
	TABLE(struct listed_function) functions;
	struct numbers location_ids; /* 0 until it is written */
	uint32_t locations;
	VECTOR(struct buffer) labels_by_thread;
	struct buffer message, part, note, ids, text;
};

static void put_string(struct pprof *pprof, struct buffer *b, unsigned field, const char *text)
{
	wire_number(b, field, text ? pool_intern_string(&pprof->strings, text) : 0);
}

static void note_number(struct pprof *pprof, unsigned field, uint64_t number)
{
	wire_number(&pprof->note, field, number);
}

static void note_text(struct pprof *pprof, unsigned field, const char *text)
{
	note_number(pprof, field, text ? pool_intern_string(&pprof->strings, text) + 1 : 0);
}

static void note_position(struct pprof *pprof, unsigned field, const struct position *position)
{
	note_text(pprof, field, position->file);
	note_number(pprof, field + 1, position->line);
	note_number(pprof, field + 2, position->column);
}

/* Ends a message with what has been noted, and puts it into `outer`. */
static void put_noted(struct pprof *pprof, struct buffer *outer, unsigned field,
		      struct buffer *inner)
{
	if (pprof->note.size)
		wire_nested(inner, PPROF_NOTE_FIELD, &pprof->note);
	wire_nested(outer, field, inner);
}

static void note_provenance(struct pprof *pprof)
{
	const struct provenance *provenance = profile_provenance(pprof->exporter->profile);

	note_number(pprof, NOTE_VERSION, PPROF_NOTES_VERSION);
	note_text(pprof, NOTE_INPUT, provenance->name);
	note_text(pprof, NOTE_HOST, provenance->host);
	note_number(pprof, NOTE_RECORDED, provenance->recorded);
	note_number(pprof, NOTE_LOST, provenance->lost);
	note_number(pprof, NOTE_FIRST_TIME, provenance->first_time);
	note_number(pprof, NOTE_LAST_TIME, provenance->last_time);
	note_number(pprof, NOTE_CLOCK_OFFSET, provenance->wall_clock_offset);
	note_number(pprof, NOTE_LACKS_INLINED, provenance->lacks_inlined);
	note_number(pprof, NOTE_RUNS, provenance->runs > 1 ? provenance->runs : 0);
	note_number(pprof, NOTE_IS_CUT_SHORT, provenance->is_cut_short);
	note_number(pprof, NOTE_HAS_EMPTY_RUN, provenance->has_empty_run);
	note_number(pprof, NOTE_OUTDATED, provenance->outdated);
}

static void put_type(struct pprof *pprof, struct buffer *b, const char *name, const char *unit)
{
	put_string(pprof, b, TYPE_NAME, name);
	put_string(pprof, b, TYPE_UNIT, unit);
}

/*
 * Appends an event's two sample types to `types`. The profile's very first goes to `first` instead,
 * and is left open. A lone clock has the names that Go's own profiles have, and which servers look
 * for.
 */
static void put_event(struct pprof *pprof, const struct column *event, struct buffer *first,
		      struct buffer *types)
{
	struct buffer *b = pprof->exporter->buffer, *message = &pprof->message;
	bool is_alone = pprof->exporter->columns.count <= 1, is_first = !types->size;
	bool has_unit = event->weight && strcmp(event->weight, "samples") != 0;
	bool is_cpu = event->is_time && !event->weight;
	const char *name = is_alone && is_cpu ? "cpu" : event->name;
	const char *unit = event->is_time ? "nanoseconds" : has_unit ? event->weight : "count";
	SCOPED_FREE char *samples = must_format("%s_samples", name);

	put_type(pprof, is_first ? first : message, is_alone ? "samples" : samples, "count");
	if (!is_first)
		wire_nested(types, PROFILE_SAMPLE_TYPE, message);
	put_type(pprof, message, name, unit);
	note_text(pprof, NOTE_EVENT, event->name);
	note_text(pprof, NOTE_WEIGHT, event->weight);
	note_number(pprof, NOTE_UNFILTERED_SAMPLES, event->unfiltered.samples);
	note_number(pprof, NOTE_UNFILTERED_PERIOD, event->unfiltered.period);
	put_noted(pprof, types, PROFILE_SAMPLE_TYPE, message);
	if (!is_first)
		return;
	put_type(pprof, message, name, unit);
	wire_nested(b, PROFILE_PERIOD_TYPE, message);
	put_string(pprof, b, PROFILE_DEFAULT_TYPE, name);
	if (event->total.samples)
		wire_number(b, PROFILE_PERIOD, event->total.period / event->total.samples);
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

/* Returns its id. */
static uint32_t list_function(struct pprof *pprof, uint32_t holder, const struct source *source)
{
	const struct function *function = code_function(pprof->code, holder);
	/* pprof shortens a name that is also the system name as if it were C++. */
	bool has_raw_name = !source->is_inlined && function->key.kind != CODE_JIT;
	bool is_holder = !source->is_inlined && source->name == function->key.name &&
			 source->definition == function->definition;
	struct listed_key key = {
		.name = source->name,
		.raw_name = has_raw_name ? function->key.raw_name : NULL,
		.file = source->at.file,
		.definition = source->definition,
		.holder = is_holder ? holder + 1 : 0,
		.stand_in = source->name	 ? NULL
			    : source->is_inlined ? UNKNOWN_INLINED
						 : UNKNOWN_NAME,
	};

	return table_number(&pprof->functions, key) + 1;
}

/* Returns the id of its function. */
static uint32_t put_line(struct pprof *pprof, uint32_t holder, const struct source *source)
{
	uint32_t id = list_function(pprof, holder, source);

	wire_number(&pprof->part, LINE_FUNCTION, id);
	wire_number(&pprof->part, LINE_NUMBER, source->at.line);
	wire_number(&pprof->part, LINE_COLUMN, source->at.column);
	if (source->generated)
		note_position(pprof, NOTE_GENERATED, source->generated);
	put_noted(pprof, &pprof->message, LOCATION_LINE, &pprof->part);
	return id;
}

static uint32_t put_location(struct pprof *pprof, uint32_t number)
{
	struct sources sources = code_sources(pprof->code, number);
	struct source holder = code_holder(pprof->code, number);
	const struct location *location = code_location(pprof->code, number);
	const struct source *innermost = sources.count ? sources.items : &holder;
	bool is_named = sources.count > 1 || innermost->name;
	uint32_t id = 0;

	*vector_slot(&pprof->marks, number) = location->marks;
	wire_number(&pprof->message, LOCATION_ID, ++pprof->locations);
	wire_number(&pprof->message, LOCATION_ADDRESS,
		    lookup_addr(location->addr, location->is_return));
	if (location->module != NO_MODULE) {
		struct mapping *mapping = mapping_of(pprof, location);

		mapping->has_names |= is_named;
		mapping->has_lines |= innermost->at.line != 0;
		wire_number(&pprof->message, LOCATION_MAPPING, mapping - pprof->mappings.items + 1);
	}
	/* Without a line, a reader that has the file can still name it. */
	for (size_t i = 0;
	     (is_named || innermost->at.file || innermost->at.line) && i < sources.count; i++)
		id = put_line(pprof, location->function, &sources.items[i]);
	if (!id || !pprof->functions.items[id - 1].key.holder)
		id = list_function(pprof, location->function, &holder);
	note_number(pprof, NOTE_HOLDER, id);
	note_number(pprof, NOTE_OFFSET, location->offset);
	note_number(pprof, NOTE_IS_RETURN, location->is_return);
	note_number(pprof, NOTE_IS_JOINED, location->marks & MARK_JOINED);
	note_number(pprof, NOTE_IS_INFERRED, (location->marks & MARK_INFERRED) != 0);
	note_number(pprof, NOTE_IS_UNCERTAIN, (location->marks & MARK_UNCERTAIN) != 0);
	put_noted(pprof, pprof->exporter->buffer, PROFILE_LOCATION, &pprof->message);
	return pprof->locations;
}

static void put_label(struct pprof *pprof, struct buffer *b, const char *key, const char *text,
		      int32_t number)
{
	if (!text && number <= 0)
		return;
	put_string(pprof, &pprof->part, LABEL_KEY, key);
	put_string(pprof, &pprof->part, LABEL_TEXT, text);
	wire_number(&pprof->part, LABEL_NUMBER, number);
	wire_nested(b, STACK_LABEL, &pprof->part);
}

static void put_thread(struct pprof *pprof, uint32_t number)
{
	const struct profile_thread *thread = profile_thread(pprof->exporter->profile, number);
	struct buffer *labels = vector_slot(&pprof->labels_by_thread, number);
	bool has_empty_name = thread->comm && !*thread->comm;

	if (!labels->size) {
		put_label(pprof, labels, "comm", has_empty_name ? NULL : thread->comm, 0);
		put_label(pprof, labels, "pid", NULL, thread->pid);
		put_label(pprof, labels, "tid", NULL, thread->tid);
	}
	buffer_bytes(&pprof->message, labels->data, labels->size);
	note_text(pprof, NOTE_COMM, has_empty_name ? "" : NULL);
	note_number(pprof, NOTE_PID, thread->pid < 0 ? (uint32_t)thread->pid : 0);
	note_number(pprof, NOTE_TID, thread->tid < 0 ? (uint32_t)thread->tid : 0);
}

static void put_labels(struct pprof *pprof, const struct entry_key *entry, struct frame_list stack)
{
	struct cursor labels = profile_labels(pprof->exporter->profile, entry->labels);
	const char *stop = entry->stop == STOP_ROOT ? NULL : stop_reasons[entry->stop].id;
	struct buffer *b = &pprof->message;
	int32_t joined = 0, own = 0;
	unsigned marks = 0;

	put_thread(pprof, entry->thread);
	if (entry->stop == STOP_NO_CALL_CHAIN)
		note_text(pprof, NOTE_STOP, stop);
	else
		put_label(pprof, b, "cut", stop, 0);
	note_text(pprof, NOTE_BLAMED, entry->blamed);
	put_label(pprof, b, "category", category_names[entry->category], 0);
	put_label(pprof, b, "tier", tier_name(entry->tier), 0);
	vector_each(frame, &stack) {
		marks |= pprof->marks.items[*frame];
		joined += pprof->marks.items[*frame] & MARK_JOINED;
	}
	put_label(pprof, b, "joined", entry->is_joined ? "true" : NULL, 0);
	put_label(pprof, b, "joined_frames", NULL, joined);
	/* Other tools do not read the notes, which mark the frames themselves. */
	put_label(pprof, b, "inferred", marks & MARK_INFERRED ? "true" : NULL, 0);
	put_label(pprof, b, "uncertain", marks & MARK_UNCERTAIN ? "true" : NULL, 0);
	for (const char *key, *value; labels_next(&labels, &key, &value); own++)
		put_label(pprof, b, key, value, 0);
	note_number(pprof, NOTE_OWN_LABELS, own);
}

static void put_sample(void *context, const struct entry *entry, struct frame_list stack)
{
	struct pprof *pprof = context;
	struct exporter *exporter = pprof->exporter;

	vector_each(frame, &stack) {
		uint32_t *id = vector_slot(&pprof->location_ids, *frame);

		*id = *id ?: put_location(pprof, *frame);
		buffer_uleb(&pprof->ids, *id);
	}
	wire_nested(&pprof->message, STACK_LOCATIONS, &pprof->ids);
	vector_each(column, &exporter->columns) {
		buffer_uleb(&pprof->part, *column == entry->key.column ? entry->total.samples : 0);
		buffer_uleb(&pprof->part, *column == entry->key.column ? entry->total.period : 0);
	}
	wire_nested(&pprof->message, STACK_VALUES, &pprof->part);
	put_labels(pprof, &entry->key, stack);
	put_noted(pprof, exporter->buffer, PROFILE_SAMPLE, &pprof->message);
	export_drain(exporter);
}

static void put_mapping(struct pprof *pprof, const struct mapping *mapping)
{
	const struct module *module = code_module(pprof->code, mapping->key.module);
	struct buffer *b = &pprof->message;

	wire_number(b, MAPPING_ID, mapping - pprof->mappings.items + 1);
	wire_number(b, MAPPING_START, mapping->start);
	wire_number(b, MAPPING_LIMIT, mapping->limit);
	put_string(pprof, b, MAPPING_FILE, module->path);
	if (module->build_id) {
		wire_number(b, MAPPING_OFFSET, mapping->start - mapping->key.base);
		put_string(pprof, b, MAPPING_BUILD_ID, module->build_id);
	}
	wire_number(b, MAPPING_HAS_FUNCTIONS, mapping->has_names);
	wire_number(b, MAPPING_HAS_FILES, mapping->has_lines);
	wire_number(b, MAPPING_HAS_LINES, mapping->has_lines);
	wire_number(b, MAPPING_HAS_INLINED,
		    mapping->has_lines &&
			    !profile_provenance(pprof->exporter->profile)->lacks_inlined);
	note_text(pprof, NOTE_MODULE_KIND, code_kind_names[module->kind]);
	note_text(pprof, NOTE_MODULE_BUILD_ID, module->build_id);
	note_number(pprof, NOTE_BASE, mapping->key.base);
	note_number(pprof, NOTE_CODE_OFFSET, module->code_offset);
	note_number(pprof, NOTE_CODE_SIZE, module->code_size);
	note_number(pprof, NOTE_IS_PROGRAM_FILE, module->is_program_file);
	put_noted(pprof, pprof->exporter->buffer, PROFILE_MAPPING, b);
}

static void note_holder(struct pprof *pprof, const struct function *function)
{
	note_text(pprof, NOTE_KIND, code_kind_names[function->key.kind]);
	note_text(pprof, NOTE_DSO, function->key.dso);
	note_text(pprof, NOTE_BUILD_ID, function->key.build_id);
	note_number(pprof, NOTE_START, function->key.start);
	note_text(pprof, NOTE_WHY_UNNAMED,
		  function->key.name && !function->key.why_unnamed
			  ? NULL
			  : unnamed_reasons[function->key.why_unnamed].id);
	note_number(pprof, NOTE_VERSIONS, function->versions);
	note_text(pprof, NOTE_TIER, tier_name(function->tier));
	note_text(pprof, NOTE_ROLE, role_names[function->role]);
	note_number(pprof, NOTE_IS_ROOT, function->is_root);
	note_number(pprof, NOTE_WORKS_FOR_CALLER, function->works_for_caller);
}

static void put_function(struct pprof *pprof, const struct listed_function *function)
{
	const struct listed_key *key = &function->key;
	const struct definition *definition = code_definition(pprof->code, key->definition);
	struct buffer *b = &pprof->message;

	pprof->text.size = 0;
	source_put_name(pprof->code, &(struct source){ key->name, .definition = key->definition },
			&pprof->text);
	wire_number(b, FUNCTION_ID, function - pprof->functions.items + 1);
	put_string(pprof, b, FUNCTION_NAME, key->stand_in ?: buffer_terminated(&pprof->text));
	put_string(pprof, b, FUNCTION_SYSTEM_NAME, key->raw_name);
	put_string(pprof, b, FUNCTION_FILE, key->file);
	wire_number(b, FUNCTION_START_LINE,
		    definition->at.file == key->file ? code_first_line(pprof->code, key->definition)
						     : 0);
	note_text(pprof, NOTE_SYM, key->name);
	note_text(pprof, NOTE_FUNC, definition->func);
	note_text(pprof, NOTE_DEFINING_DSO, definition->dso);
	note_position(pprof, NOTE_DEFINED_AT, &definition->at);
	if (key->holder)
		note_holder(pprof, code_function(pprof->code, key->holder - 1));
	put_noted(pprof, pprof->exporter->buffer, PROFILE_FUNCTION, b);
}

/* Readers take the first mapping for the program's: a file, and if possible no library. */
static int likeness_to_program(const struct module *module)
{
	return module->is_program_file ? 1 + !strstr(path_name(module->path), ".so") : 0;
}

static void put_tables(struct pprof *pprof)
{
	for (int likeness = 2; likeness >= 0; likeness--) {
		vector_each(mapping, &pprof->mappings) {
			if (likeness_to_program(code_module(pprof->code, mapping->key.module)) ==
			    likeness)
				put_mapping(pprof, mapping);
		}
	}
	vector_each(function, &pprof->functions)
		put_function(pprof, function);
}

/* Strings are escaped, as pprof needs UTF-8 and prints it raw. `first_type` gets the originals. */
static void put_strings(struct pprof *pprof, struct buffer *first_type)
{
	pprof->text.size = 0;
	vector_each(string, &pprof->strings.entries) {
		buffer_visible(&pprof->text, string->bytes);
		if (pprof->text.size != string->size) {
			buffer_uleb(&pprof->part, string - pprof->strings.entries.items);
			buffer_bytes(&pprof->part, string->bytes, string->size);
			wire_nested(first_type, PPROF_RAW_STRING_FIELD, &pprof->part);
		}
		wire_nested(pprof->exporter->buffer, PROFILE_STRING, &pprof->text);
	}
}

static void pprof_free(struct pprof *pprof)
{
	pool_free(&pprof->strings);
	table_free(&pprof->mappings);
	table_free(&pprof->functions);
	vector_free(&pprof->location_ids);
	vector_free(&pprof->marks);
	vector_each(labels, &pprof->labels_by_thread)
		buffer_free(labels);
	vector_free(&pprof->labels_by_thread);
	buffer_free(&pprof->message);
	buffer_free(&pprof->part);
	buffer_free(&pprof->note);
	buffer_free(&pprof->ids);
	buffer_free(&pprof->text);
}

static void write_pprof(struct exporter *exporter)
{
	const struct profile *profile = exporter->profile;
	const struct provenance *provenance = profile_provenance(profile);
	SCOPED(pprof) pprof = { .exporter = exporter, .code = profile_code(profile) };
	SCOPED(buffer) first_type = { 0 };
	SCOPED(buffer) types = { 0 };

	pool_intern_string(&pprof.strings, "");
	vector_each(column, &exporter->columns)
		put_event(&pprof, profile_column(profile, *column), &first_type, &types);
	if (!exporter->columns.count)
		put_event(&pprof,
			  profile_column_count(profile) ? profile_column(profile, 0)
							: &(struct column){ .name = "events" },
			  &first_type, &types);
	wire_number(exporter->buffer, PROFILE_TIME, export_start_time(exporter));
	wire_number(exporter->buffer, PROFILE_DURATION,
		    provenance->last_time - provenance->first_time);
	export_each_entry(exporter, put_sample, &pprof);
	put_tables(&pprof);
	note_provenance(&pprof);
	put_strings(&pprof, &first_type);
	put_noted(&pprof, exporter->buffer, PROFILE_SAMPLE_TYPE, &first_type);
	buffer_bytes(exporter->buffer, types.data, types.size);
}

const struct export_format pprof_format = {
	.name = "pprof",
	.extensions = { ".pb", ".pprof", ".prof" },
	.write = write_pprof,
	.detail = DETAIL_LINES,
	.has_ids = true,
	.has_origins = true,
	.is_gzipped = true,
	.takes_backlog = true,
};
