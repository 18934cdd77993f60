// SPDX-License-Identifier: GPL-2.0-only
/*
 * The sections of a perf.data. Those that lie where the builder would put them are printed
 * without offsets, so that lines can be edited. Any other offset or size is stated, and bytes that
 * no section explains are gaps.
 */
#include "format/text/dump.h"

#include "format/base/limits.h"
#include "format/perf/header.h"
#include "format/text/perf_layout.h"

/* The builder holds ids and features in memory. */
#define MOST_HELD (32 * MIB)

struct span {
	uint64_t offset, size;
};

struct plan {
	const struct input *input;
	struct cursor whole;
	struct perf_extents extents; /* as the builder will find them */

	struct cursor attrs;
	uint64_t entry_size;
	bool has_ids;	    /* they lie in order, just before the attrs */
	struct span events; /* ids and attrs; size 0 if they are left to gaps */

	struct span data;
	struct span features; /* table and contents */
	size_t feature_count;
	uint8_t feature_numbers[FEATURE_COUNT];
	bool has_content[FEATURE_COUNT];
};

static struct span read_span(struct cursor c, uint64_t at)
{
	return (struct span){ cursor_u64_at(c, at), cursor_u64_at(c, at + 8) };
}

static uint64_t span_end(struct span span)
{
	return saturating_add(span.offset, span.size);
}

static struct cursor bytes_of(const struct plan *plan, struct span span)
{
	return cursor_slice(plan->whole, span.offset, span.size);
}

static bool is_pipe(struct cursor whole)
{
	return cursor_u64_at(whole, HEADER_AT_SIZE) == PERF_PIPE_HEADER_SIZE;
}

bool dump_recognize_perf(struct dumper *d, const struct input *input)
{
	uint64_t magic = cursor_u64_at(input_cursor(input, false), 0);

	d->swap = magic == __builtin_bswap64(PERF_MAGIC);
	return (d->swap || magic == PERF_MAGIC) &&
	       (input->size >= PERF_FILE_HEADER_SIZE || is_pipe(input_cursor(input, d->swap)));
}

static struct span ids_of(const struct plan *plan, uint64_t entry_offset)
{
	return read_span(plan->attrs, entry_offset + plan->entry_size - PERF_SECTION_SIZE);
}

static void plan_events(struct plan *plan)
{
	struct span table = read_span(plan->whole, HEADER_AT_ATTRS);
	uint64_t entry_size = cursor_u64_at(plan->whole, PERF_PIPE_HEADER_SIZE);
	uint64_t start = table.offset;

	if (!perf_attr_length_is_usable(entry_size - PERF_SECTION_SIZE))
		return;
	table.size =
		min_u64(min_u64(table.size, MOST_HELD) / entry_size, LIMIT_EVENTS) * entry_size;
	plan->entry_size = entry_size;
	plan->attrs = bytes_of(plan, table);
	plan->has_ids = true;
	for (uint64_t end = plan->attrs.left; end && plan->has_ids; end -= entry_size) {
		struct span ids = ids_of(plan, end - entry_size);

		start -= ids.size;
		plan->has_ids =
			!ids.size || (span_end(ids) == start + ids.size && ids.size % 8 == 0 &&
				      ids.offset == start && table.offset - start <= MOST_HELD);
	}
	if (!plan->has_ids)
		start = table.offset;
	if (plan->attrs.left)
		plan->events = (struct span){ start, span_end(table) - start };
}

static void plan_data(struct plan *plan)
{
	struct span data = read_span(plan->whole, HEADER_AT_DATA);
	struct cursor rest = cursor_from(plan->whole, data.offset);

	if (rest.overrun || data.offset < PERF_FILE_HEADER_SIZE) {
		plan->data = (struct span){ plan->whole.left, 0 };
		return;
	}
	if (data.size > rest.left || (!data.size && !perf_is_feature_table(rest, data.offset)))
		data.size = rest.left;
	plan->data = data;
}

static void plan_features(struct plan *plan)
{
	struct span *area = &plan->features;
	uint64_t limit = plan->whole.left;
	bool bits[FEATURE_COUNT];
	size_t count = 0;

	area->offset = span_end(plan->data);
	if (plan->events.size && plan->events.offset >= area->offset)
		limit = plan->events.offset;
	perf_read_feature_bitmap(cursor_from(plan->whole, HEADER_SIZE_WITHOUT_FEATURES), bits);
	for (unsigned bit = 0; bit < FEATURE_COUNT; bit++) {
		if (bits[bit])
			plan->feature_numbers[count++] = bit;
	}
	if (cursor_u64_at(plan->whole, HEADER_AT_SIZE) < PERF_FILE_HEADER_SIZE ||
	    count * PERF_SECTION_SIZE > limit - area->offset)
		return;
	plan->feature_count = count;
	area->size = count * PERF_SECTION_SIZE;
	limit = min_u64(limit, area->offset + MOST_HELD);
	for (size_t i = 0; i < count; i++) {
		struct span content = read_span(plan->whole, area->offset + i * PERF_SECTION_SIZE);
		unsigned bit = plan->feature_numbers[i];

		plan->extents.features[bit / 64] |= UINT64_C(1) << bit % 64;
		plan->has_content[i] =
			content.offset >= span_end(*area) && span_end(content) <= limit;
		if (plan->has_content[i])
			area->size = span_end(content) - area->offset;
	}
}

static void plan_file(struct plan *plan)
{
	struct span *events = &plan->events;

	plan_events(plan);
	plan_data(plan);
	if (events->offset < PERF_FILE_HEADER_SIZE ||
	    (span_end(*events) > plan->data.offset && events->offset < span_end(plan->data)))
		*events = (struct span){ 0 };
	plan_features(plan);
	plan->extents.attr_length = plan->attrs.left ? plan->entry_size - PERF_SECTION_SIZE : 0;
	if (events->size) {
		plan->extents.attrs_size = plan->attrs.left;
		plan->extents.attrs_offset = span_end(*events) - plan->attrs.left;
	}
	plan->extents.data_offset = plan->data.offset;
	plan->extents.data_size = plan->data.size;
}

static void print_span_differences(struct dumper *d, const struct field *fields,
				   struct cursor actual, struct span expected)
{
	SCOPED(buffer) usual = { .swap = d->swap };

	buffer_u64(&usual, expected.offset);
	buffer_u64(&usual, expected.size);
	print_differences(&d->printer, fields, actual, &usual);
}

static void dump_events(struct dumper *d, const struct plan *plan)
{
	static const struct field attr_field = KIND(ATTR, "attr", .from = SLOT_ATTR_LENGTH);
	struct printer *p = &d->printer;
	struct span usual = { plan->events.offset, 0 };
	uint64_t id_budget = MOST_HELD;

	p->slots[SLOT_ATTR_LENGTH] = plan->entry_size - PERF_SECTION_SIZE;
	for (struct cursor attrs = plan->attrs; attrs.left;) {
		struct cursor attr = cursor_take(&attrs, p->slots[SLOT_ATTR_LENGTH]);
		struct cursor section = cursor_take(&attrs, PERF_SECTION_SIZE);
		struct perf_event event = perf_event_or_blank(attr);
		struct cursor ids = bytes_of(plan, read_span(section, 0));

		ids.left = min_u64(ids.left, id_budget);
		id_budget -= ids.left;
		event.ids = ids;
		dump_add_event(d, &event);
		usual = (struct span){ span_end(usual), plan->has_ids ? ids.left : 0 };
		print_line_begin(p, "event");
		print_field(p, &attr_field, &attr);
		if (usual.size)
			print_field(p, &perf_ids_field, &ids);
		if (plan->events.size)
			print_span_differences(d, perf_ids_section_fields, section, usual);
		print_line_end(p);
	}
}

void dump_perf_events(struct dumper *d, const struct input *input)
{
	struct plan plan = { .input = input, .whole = input_cursor(input, d->swap) };

	if (is_pipe(plan.whole))
		return;
	plan_events(&plan);
	plan.events = (struct span){ 0 };
	dump_events(d, &plan);
}

static void dump_features(struct dumper *d, const struct plan *plan)
{
	struct printer *p = &d->printer;
	struct cursor table = cursor_from(plan->whole, plan->features.offset);
	uint64_t position = plan->features.offset + plan->feature_count * PERF_SECTION_SIZE;

	for (size_t i = 0; i < plan->feature_count; i++) {
		struct cursor entry = cursor_take(&table, PERF_SECTION_SIZE);
		struct span span =
			plan->has_content[i] ? read_span(entry, 0) : (struct span){ position, 0 };
		struct cursor content = bytes_of(plan, span);
		unsigned number = plan->feature_numbers[i];
		bool has_lines = number == FEATURE_BUILD_ID && dump_build_ids_are_whole(content);

		print_line_begin(p, "feature");
		print_number(p, &(struct field)FEATURE_NUMBER, number);
		print_span_differences(d, perf_section_fields, entry, span);
		if (span.offset > position)
			print_bytes(p, "gap",
				    cursor_slice(plan->whole, position, span.offset - position));
		if (!has_lines)
			print_body(p, perf_feature_fields(number), content, 1);
		print_line_end(p);
		if (has_lines)
			dump_build_ids(d, content);
		position = span_end(span);
	}
}

static void print_marker(struct dumper *d, const char *record)
{
	print_line_begin(&d->printer, record);
	print_line_end(&d->printer);
}

static bool has_late_events(const struct plan *plan)
{
	return plan->events.offset != PERF_FILE_HEADER_SIZE ||
	       plan->data.offset == PERF_FILE_HEADER_SIZE;
}

/* What lies between two offsets: gaps, and perhaps the events. */
static void dump_between(struct dumper *d, const struct plan *plan, uint64_t from, uint64_t to)
{
	if (plan->events.size && plan->events.offset >= from && plan->events.offset < to) {
		print_byte_lines(&d->printer, "gap", plan->input,
				 cursor_slice(plan->whole, from, plan->events.offset - from));
		if (has_late_events(plan))
			print_marker(d, "event_table");
		from = span_end(plan->events);
	}
	print_byte_lines(&d->printer, "gap", plan->input,
			 cursor_slice(plan->whole, from, to - from));
}

static bool dump_file(struct dumper *d, struct plan *plan)
{
	SCOPED(buffer) usual = { .swap = d->swap };

	plan_file(plan);
	perf_extents_put_header(&plan->extents, &usual);
	if (has_late_events(plan))
		print_true(&d->printer, "late_events");
	print_differences(&d->printer, perf_header_fields, cursor_from(plan->whole, HEADER_AT_SIZE),
			  &usual);
	print_line_end(&d->printer);
	dump_events(d, plan);
	dump_between(d, plan, PERF_FILE_HEADER_SIZE, plan->data.offset);
	if (!dump_perf_records(d, plan->input, bytes_of(plan, plan->data)))
		return false;
	dump_features(d, plan);
	if (span_end(plan->features) < plan->whole.left) {
		print_marker(d, "feature_table");
		dump_between(d, plan, span_end(plan->features), plan->whole.left);
	}
	return true;
}

bool dump_perf(struct dumper *d, const struct input *input)
{
	struct plan plan = { .input = input, .whole = input_cursor(input, d->swap) };

	print_first_line_begin(&d->printer, is_pipe(plan.whole) ? "pipe" : "perf.data", d->swap);
	if (d->is_directory)
		print_true(&d->printer, "directory");
	if (!is_pipe(plan.whole))
		return dump_file(d, &plan);
	print_line_end(&d->printer);
	return dump_perf_records(d, input, cursor_from(plan.whole, PERF_PIPE_HEADER_SIZE));
}
