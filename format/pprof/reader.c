// SPDX-License-Identifier: GPL-2.0-only
#include "format/pprof/reader.h"

#include <inttypes.h>

#include "format/base/buffer.h"
#include "format/base/limits.h"

/*
 * After an error the resolver continues with harmless values, so that the caller checks only once.
 */
struct resolver {
	const struct profile_message *message;
	struct pprof_profile *profile;
	struct arena *arena;
	struct buffer text;
	struct pprof_ids mappings, functions;
	struct place place;
	struct error *err;
	bool is_sound;
};

#define fault(r, ...) \
	((r)->is_sound = (r)->is_sound && fail_at((r)->err, FINDING_PPROF, (r)->place, __VA_ARGS__))

#define make_array(r, array, size) \
	((array)->count = (size),  \
	 (array)->items = arena_alloc((r)->arena, (size) * sizeof(*(array)->items)))

static void resolver_free(struct resolver *r)
{
	buffer_free(&r->text);
	table_free(&r->mappings.ids);
	table_free(&r->functions.ids);
}

static struct cursor bytes_of(ProtobufCBinaryData bytes)
{
	return cursor_over(bytes.data, bytes.len, false);
}

/* Notes of another version, or of another writer, are skipped like any unknown field. */
static bool has_notes(const struct profile_message *message)
{
	struct pprof_note note;

	return message->sample_types_count &&
	       pprof_note_read(&note, bytes_of(message->sample_types[0]->note)) &&
	       note.fields[NOTE_VERSION] == PPROF_NOTES_VERSION;
}

static struct cursor keep_note(struct resolver *r, ProtobufCBinaryData note)
{
	if (!r->profile->has_notes || !note.len)
		return cursor_over(NULL, 0, false);
	return cursor_over(arena_copy(r->arena, note.data, note.len), note.len, false);
}

/* A NUL would cut a string short, so it becomes U+FFFD. */
static const char *keep_string(struct resolver *r, struct cursor c)
{
	for (r->text.size = 0; c.left;) {
		uint8_t byte = cursor_u8(&c);

		if (byte)
			buffer_u8(&r->text, byte);
		else
			buffer_text(&r->text, "\ufffd");
	}
	return arena_string(r->arena, buffer_terminated(&r->text), r->text.size);
}

static void read_strings(struct resolver *r)
{
	const struct profile_message *message = r->message;
	struct pprof_profile *profile = r->profile;

	if (!message->strings_count || message->strings[0].len)
		fault(r, "its table of strings is missing, or does not begin with an empty one");
	make_array(r, &profile->strings, message->strings_count);
	for (size_t i = 0; i < message->strings_count; i++)
		profile->strings.items[i] = keep_string(r, bytes_of(message->strings[i]));
	for (size_t i = 0; profile->has_notes && i < message->sample_types[0]->raw_strings_count;
	     i++) {
		struct cursor c = bytes_of(message->sample_types[0]->raw_strings[i]);
		uint64_t index = cursor_uleb(&c);

		if (index && index < profile->strings.count && !c.overrun)
			profile->strings.items[index] = keep_string(r, c);
		else
			fault(r, "it has the raw form of a string that it does not have");
	}
}

static const char *string_at(struct resolver *r, text_index index)
{
	if ((uint64_t)index < r->profile->strings.count)
		return r->profile->strings.items[index];
	fault(r, "it refers to string %" PRId64 ", but has only %zu", index,
	      r->profile->strings.count);
	return "";
}

static void define_id(struct resolver *r, struct pprof_ids *table, uint64_t id, size_t index)
{
	if (!id)
		fault(r, "a %s has no id", table->what);
	else if (table_find(&table->ids, id))
		fault(r, "two %ss have the id %" PRIu64, table->what, id);
	table_get(&table->ids, id)->index = index;
}

static uint32_t index_of(struct resolver *r, const struct pprof_ids *table, uint64_t id)
{
	/*
	 * Most writers number their ids from 1 in order, so try that index before the hash table.
	 */
	const struct pprof_id *known =
		id - 1 < table->ids.count && table->ids.items[id - 1].key == id
			? &table->ids.items[id - 1]
			: table_find(&table->ids, id);

	if (!known)
		fault(r, "it refers to %s %" PRIu64 ", which it does not have", table->what, id);
	return known ? known->index : PPROF_NONE;
}

/* Some writers mark a line that they do not know with -1. */
static uint32_t line_number(int64_t number)
{
	return number < 0 || number > UINT32_MAX ? 0 : number;
}

static struct pprof_value_type read_type(struct resolver *r, const struct value_type_message *type)
{
	return (struct pprof_value_type){
		string_at(r, type ? type->name : 0), string_at(r, type ? type->unit : 0),
		keep_note(r, type ? type->note : (ProtobufCBinaryData){ 0 })
	};
}

static void read_header(struct resolver *r)
{
	const struct profile_message *message = r->message;
	struct pprof_profile *profile = r->profile;
	const char *wanted = string_at(r, message->default_type);

	if (!message->sample_types_count)
		fault(r, "it has no sample type");
	make_array(r, &profile->sample_types, message->sample_types_count);
	profile->default_type = message->sample_types_count - 1;
	for (size_t i = message->sample_types_count; i--;) {
		profile->sample_types.items[i] = read_type(r, message->sample_types[i]);
		if (*wanted && !strcmp(wanted, profile->sample_types.items[i].name))
			profile->default_type = i;
	}
	make_array(r, &profile->comments, message->comments_count);
	for (size_t i = 0; i < message->comments_count; i++)
		profile->comments.items[i] = string_at(r, message->comments[i]);
	profile->period_type = read_type(r, message->period_type);
	profile->period = message->period;
	profile->time = message->time;
	profile->duration = message->duration;
}

static void read_mappings(struct resolver *r)
{
	make_array(r, &r->profile->mappings, r->message->mappings_count);
	for (size_t i = 0; i < r->message->mappings_count; i++) {
		const struct mapping_message *mapping = r->message->mappings[i];

		define_id(r, &r->mappings, mapping->id, i);
		r->profile->mappings.items[i] = (struct pprof_mapping){
			.start = mapping->start,
			.limit = mapping->limit,
			.file_offset = mapping->file_offset,
			.file = string_at(r, mapping->file),
			.build_id = string_at(r, mapping->build_id),
			.has_functions = mapping->has_functions,
			.has_files = mapping->has_files,
			.has_lines = mapping->has_lines,
			.has_inlined = mapping->has_inlined,
			.note = keep_note(r, mapping->note),
		};
	}
}

static void read_functions(struct resolver *r)
{
	make_array(r, &r->profile->functions, r->message->functions_count);
	for (size_t i = 0; i < r->message->functions_count; i++) {
		const struct function_message *function = r->message->functions[i];

		define_id(r, &r->functions, function->id, i);
		r->profile->functions.items[i] = (struct pprof_function){
			.name = string_at(r, function->name),
			.system_name = string_at(r, function->system_name),
			.file = string_at(r, function->file),
			.start_line = line_number(function->start_line),
			.note = keep_note(r, function->note),
		};
	}
}

static void read_location(struct resolver *r, const struct location_message *from,
			  struct pprof_location *to)
{
	to->addr = from->addr;
	to->mapping = from->mapping_id ? index_of(r, &r->mappings, from->mapping_id) : PPROF_NONE;
	to->is_folded = from->is_folded;
	to->note = keep_note(r, from->note);
	make_array(r, &to->lines, from->lines_count);
	for (size_t i = 0; i < from->lines_count; i++) {
		const struct line_message *line = from->lines[i];

		to->lines.items[i] = (struct pprof_line){
			line->function_id ? index_of(r, &r->functions, line->function_id)
					  : PPROF_NONE,
			line_number(line->line),
			line_number(line->column),
			keep_note(r, line->note),
		};
	}
}

static void read_sample(struct resolver *r, const struct sample_message *from,
			struct pprof_sample *to)
{
	if (from->values_count != r->profile->sample_types.count) {
		fault(r, "a sample has %zu values for %zu sample types", from->values_count,
		      r->profile->sample_types.count);
		return;
	}
	to->note = keep_note(r, from->note);
	to->values = arena_copy(r->arena, from->values, from->values_count * sizeof(int64_t));
	make_array(r, &to->locations, from->location_ids_count);
	for (size_t i = 0; i < from->location_ids_count; i++)
		to->locations.items[i] =
			index_of(r, &r->profile->location_ids, from->location_ids[i]);
	make_array(r, &to->labels, from->labels_count);
	for (size_t i = 0; i < from->labels_count; i++) {
		const struct label_message *label = from->labels[i];

		to->labels.items[i] =
			(struct pprof_label){ string_at(r, label->key), string_at(r, label->text),
					      label->number, string_at(r, label->unit) };
	}
}

/* Counts the samples, and copies all other fields to `tables`. */
static bool set_samples_apart(struct pprof_profile *profile, struct buffer *tables,
			      struct error *err)
{
	const struct input *input = profile->input;
	SCOPED(field_reader) reader = { .input = input };

	for (struct pprof_field field; field_reader_next(&reader, &field, err);) {
		if (field.number == PROFILE_SAMPLE_FIELD && field.has_length)
			profile->sample_count++;
		else
			buffer_bytes(tables, field.whole.data, field.whole.left);
		/*
		 * Limit the count of samples too: even a sample of two bytes unpacks into a whole
		 * struct.
		 */
		if (profile->sample_count >
		    limit_expansion(input->size) / sizeof(struct sample_message))
			return pprof_fail_as_too_large(input, LIMIT_EXPANSION_RATIO, err);
		if (tables->size > limit_effort(input->size) / 4)
			return pprof_fail_as_too_large(input, LIMIT_EFFORT_RATIO, err);
	}
	return !reader.has_failed;
}

static const struct profile_message *unpack_tables(struct pprof_profile *profile,
						   struct arena *arena, struct error *err)
{
	SCOPED(buffer) tables = { 0 };

	if (!set_samples_apart(profile, &tables, err))
		return NULL;
	return pprof_unpack(&profile_descriptor, cursor_over(tables.data, tables.size, false),
			    profile->input, arena, err);
}

bool pprof_read(struct pprof_profile *profile, const struct input *input, struct error *err)
{
	*profile = (struct pprof_profile){ input, .location_ids.what = "location" };

	SCOPED(arena) messages = { 0 };
	const struct profile_message *message = unpack_tables(profile, &messages, err);
	SCOPED(resolver) r = { .arena = &profile->arena,
			       .message = message,
			       .profile = profile,
			       .mappings.what = "mapping",
			       .functions.what = "function",
			       .place = whole_file(input->name),
			       .err = err,
			       .is_sound = true };

	if (!message)
		return false;
	profile->has_notes = has_notes(message);
	read_strings(&r);
	read_header(&r);
	read_mappings(&r);
	read_functions(&r);
	make_array(&r, &profile->locations, message->locations_count);
	for (size_t i = 0; i < message->locations_count; i++) {
		define_id(&r, &profile->location_ids, message->locations[i]->id, i);
		read_location(&r, message->locations[i], &profile->locations.items[i]);
	}
	return r.is_sound;
}

const struct pprof_sample *pprof_samples_next(struct pprof_samples *samples, struct error *err)
{
	const struct input *input = samples->profile->input;
	struct pprof_field field;

	arena_reset(&samples->arena);
	do {
		if (!field_reader_next(&samples->fields, &field, err)) {
			samples->has_failed = samples->fields.has_failed;
			return NULL;
		}
	} while (field.number != PROFILE_SAMPLE_FIELD || !field.has_length);

	const struct sample_message *message =
		pprof_unpack(&sample_descriptor, field.content, input, &samples->arena, err);
	/* Reading a sample changes nothing in the profile. */
	struct resolver r = { .profile = (struct pprof_profile *)samples->profile,
			      .arena = &samples->arena,
			      .place = whole_file(input->name),
			      .err = err,
			      .is_sound = message };

	if (message)
		read_sample(&r, message, &samples->sample);
	samples->has_failed = !r.is_sound;
	return r.is_sound ? &samples->sample : NULL;
}

void pprof_samples_free(struct pprof_samples *samples)
{
	field_reader_free(&samples->fields);
	arena_free(&samples->arena);
}

void pprof_profile_free(struct pprof_profile *profile)
{
	arena_free(&profile->arena);
	table_free(&profile->location_ids.ids);
	*profile = (struct pprof_profile){ 0 };
}
