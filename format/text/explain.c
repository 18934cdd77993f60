// SPDX-License-Identifier: GPL-2.0-only
/* The sections and records of a perf.data or a jitdump, in the order in which they are stored. */
#include "format/text/explain.h"

#include "format/jit/record.h"
#include "format/perf/expand.h"
#include "format/perf/raw_zstd.h"
#include "format/text/jit_layout.h"
#include "format/text/perf_plan.h"

static void explain_records(struct explanation *e, struct cursor records, bool are_build_ids);

static void add_event(struct explanation *e, const struct perf_event *event)
{
	struct error ignored;

	/* The records of an event past the limit get the layout of the first event. */
	if (!perf_file_add_event(&e->events, event, whole_file(""), &ignored))
		return;
}

/* Returns the size of the record's trailer. */
static size_t select_event(struct explanation *e, const struct perf_record *record)
{
	static const struct perf_event blank;
	const struct perf_event *event = &blank;

	if (perf_record_has_event(record->type) && e->events.events.count)
		event = perf_file_event_of(&e->events, record) ?: e->events.events.items[0];
	perf_event_fill_slots(event, e->slots);
	return record->type == RECORD_SAMPLE ? 0 : perf_event_trailer_size(event);
}

static void explain_record_header(struct explanation *e, uint32_t type, struct cursor *c)
{
	struct field misc = perf_misc_field(type);

	explain_number(e, &(struct field)U32("type", ), c);
	explain_number(e, &misc, c);
	explain_number(e, &(struct field)U16("size", ), c);
}

/* Returns false if the records in the body are really compressed. */
static bool explain_raw_zstd(struct explanation *e, struct cursor body)
{
	struct cursor records = body, inner;
	struct perf_record first;

	if (!raw_zstd_take_headers(&records))
		return false;
	explain(e, EXPLAINED_BYTES, cursor_take(&body, body.left - records.left),
		"zstd: headers of a raw block");
	inner = records;
	if (record_frame(&inner, &first) == FRAMING_OK && !record_is_compressed(&first))
		explain_records(e, records, false);
	return true;
}

static void explain_record(struct explanation *e, const struct perf_record *record, uint32_t type)
{
	struct cursor body = record->body;
	size_t trailer_size = select_event(e, record);

	if (type == RECORD_COMPRESSED && explain_raw_zstd(e, body))
		return;
	if (trailer_size > body.left)
		trailer_size = 0;

	struct cursor fields = cursor_take(&body, body.left - trailer_size);

	explain_fields(e, perf_record_fields(type), &fields);
	if (trailer_size)
		explain_fields(e, FIELDS(KIND(OBJECT, "sample_id", .items = perf_trailer_fields)),
			       &body);
	explain(e, EXPLAINED_BYTES, record->payload, "payload");
	if (type == RECORD_HEADER_ATTR) {
		struct perf_event event = perf_event_or_blank(record->body);

		add_event(e, &event);
	}
}

static const char *stack_of(struct explanation *e, const struct perf_record *record)
{
	select_event(e, record);
	if (record->type != RECORD_SAMPLE)
		return "";
	if (e->slots[SLOT_SAMPLE_TYPE] & SAMPLE_STACK_USER)
		return " with a stack copy";
	return e->slots[SLOT_SAMPLE_TYPE] & SAMPLE_CALLCHAIN ? " with a call chain" : "";
}

static void explain_records(struct explanation *e, struct cursor records, bool are_build_ids)
{
	struct perf_record record;

	while (records.left) {
		struct cursor start = records;
		uint32_t type = are_build_ids ? RECORD_HEADER_BUILD_ID : cursor_u32_at(start, 0);
		bool is_whole = record_frame(&records, &record) == FRAMING_OK;

		if (!is_whole)
			explain_record_heading(e, start, "a record whose size is wrong");
		else if (are_build_ids)
			explain_record_heading(e, start, "a build id");
		else if (record_type_name(type))
			explain_record_heading(e, start, "PERF_RECORD_%s%s", record_type_name(type),
					       stack_of(e, &record));
		else
			explain_record_heading(e, start, "a record of an unknown type");
		explain_record_header(e, type, &start);
		if (!is_whole)
			return;
		explain_record(e, &record, type);
	}
}

static void explain_events(struct explanation *e, const struct perf_plan *plan)
{
	struct cursor ids = perf_plan_bytes(plan, plan->events);

	if (!ids.left)
		return;
	ids.left -= plan->attrs.left;
	if (ids.left)
		explain_heading(e, ids, "The events' ids");
	explain_fields(e, FIELDS(perf_ids_field), &ids);
	e->slots[SLOT_ATTR_LENGTH] = plan->entry_size - PERF_SECTION_SIZE;
	for (struct cursor attrs = plan->attrs; attrs.left && !attrs.overrun;) {
		explain_heading(e, attrs, "struct perf_event_attr, and where its ids are");
		explain_fields(e, FIELDS(KIND(ATTR, "attr", .from = SLOT_ATTR_LENGTH)), &attrs);
		explain_fields(e, perf_ids_section_fields, &attrs);
	}
}

static void add_events(struct explanation *e, const struct perf_plan *plan)
{
	for (struct cursor attrs = plan->attrs; attrs.left;) {
		struct cursor entry = cursor_take(&attrs, plan->entry_size);
		struct perf_event event =
			perf_event_or_blank(cursor_take(&entry, entry.left - PERF_SECTION_SIZE));

		event.ids = perf_plan_bytes(plan,
					    plan->has_ids ? span_at(entry, 0) : (struct span){ 0 });
		add_event(e, &event);
	}
}

static void explain_features(struct explanation *e, const struct perf_plan *plan)
{
	struct cursor table = cursor_from(plan->whole, plan->features.offset), rest = table;

	for (size_t i = 0; i < plan->feature_count; i++) {
		explain_heading(e, rest, "Where feature %u (%s) is", plan->feature_numbers[i],
				perf_feature_name(plan->feature_numbers[i]));
		explain_fields(e, perf_section_fields, &rest);
	}
	for (size_t i = 0; i < plan->feature_count; i++) {
		unsigned number = plan->feature_numbers[i];
		struct span span = span_at(table, i * PERF_SECTION_SIZE);
		struct cursor content = cursor_from(plan->whole, span.offset);

		content.left = min_u64(content.left, span.size);
		if (number == FEATURE_BUILD_ID) {
			explain_records(e, content, true);
		} else if (content.left) {
			explain_record_heading(e, content, "feature %u (%s)", number,
					       perf_feature_name(number));
			explain_fields(e, perf_feature_fields(number), &content);
		}
	}
}

static void explain_perf(struct explanation *e, struct cursor whole)
{
	struct perf_plan plan = { .whole = whole };
	struct cursor c = whole;

	if (perf_is_pipe(whole))
		explain_record_heading(e, c, "the header of the pipe format");
	else
		explain_heading(e, c, "The header");
	explain(e, EXPLAINED_TEXT, cursor_take(&c, sizeof(uint64_t)), "magic");
	if (perf_is_pipe(whole)) {
		explain_number(e, &(struct field)U64("size", ), &c);
		explain_records(e, c, false);
		return;
	}
	explain_fields(e, perf_header_fields, &c);
	perf_plan_file(&plan);
	add_events(e, &plan);
	if (plan.events.offset < plan.data.offset)
		explain_events(e, &plan);
	explain_records(e, perf_plan_bytes(&plan, plan.data), false);
	explain_features(e, &plan);
	if (plan.events.offset >= plan.data.offset)
		explain_events(e, &plan);
}

static void explain_jit(struct explanation *e, struct cursor whole)
{
	struct cursor c = whole;

	explain_heading(e, c, "The header");
	explain_number(e, &(struct field)U32("magic", .style = STYLE_HEX), &c);
	explain_fields(e, jit_header_fields, &c);
	for (c = cursor_from(whole, max_u64(cursor_u32_at(whole, 8), JIT_HEADER_SIZE)); c.left;) {
		uint32_t id = cursor_u32_at(c, 0), size = cursor_u32_at(c, 4);
		struct cursor record = cursor_take(
			&c, size < JIT_RECORD_HEADER_SIZE ? c.left : jit_record_extent(c));

		if (id < JIT_RECORD_ID_END)
			explain_record_heading(e, record, "%s", jit_record_id.names[id].name);
		else
			explain_record_heading(e, record, "a record of an unknown kind");
		explain_fields(e, FIELDS(U32("id", ), U32("total_size", )), &record);
		explain_fields(e, jit_record_fields(id), &record);
	}
}

void explain_file(struct explanation *e, struct cursor file)
{
	file.swap = false;

	uint64_t long_magic = cursor_u64_at(file, 0);
	uint32_t short_magic = cursor_u32_at(file, 0);

	file.swap = long_magic == __builtin_bswap64(PERF_MAGIC) ||
		    short_magic == __builtin_bswap32(JIT_MAGIC);
	e->is_big_endian = file.swap != HOST_IS_BIG_ENDIAN;
	e->rest = file;
	if (cursor_u64_at(file, 0) == PERF_MAGIC)
		explain_perf(e, file);
	else if (cursor_u32_at(file, 0) == JIT_MAGIC)
		explain_jit(e, file);
	explain(e, EXPLAINED_BYTES, e->rest,
		cursor_is_zeros(e->rest) ? "padding" : "no whole field");
}

void explanation_free(struct explanation *e)
{
	vector_free(&e->fields);
	perf_file_free(&e->events);
	arena_free(&e->comments);
}
