// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes a recording apart as it is stored: its records in the order of the file, and whatever bytes
 * are no record. Nothing here needs the recording to be sound.
 */
#include "cmd/reduce/case.h"

static int compare_sequences(const void *left, const void *right)
{
	const struct perf_run *a = left, *b = right;

	return compare_u64(a->sequence, b->sequence);
}

static void take_all(struct cursor *records, const struct input *input, record_taker *take,
		     void *context)
{
	struct perf_record record = { .input = input };
	struct window window = { 0 };

	while (record_frame(records, &record) == FRAMING_OK) {
		window_touch(&window, input, record.bytes, record.size);
		if (take)
			take(context, &record);
	}
	window_release(&window);
}

/* The runs of a compressed recording hold its records expanded. */
static void take_expanded(struct perf_file *file, record_taker *take, void *context)
{
	vector_sort(&file->runs, compare_sequences);
	vector_each(run, &file->runs) {
		struct cursor records =
			cursor_slice(input_cursor(run->input, file->swap), run->offset, run->size);

		take_all(&records, run->input, take, context);
	}
}

static struct cursor find_records(struct reduce_case *c)
{
	struct stored_layout *stored = &c->stored;
	struct perf_plan *plan = &stored->plan;

	plan->whole = input_cursor(c->file->inputs.items[0], c->file->swap);
	if (perf_is_pipe(plan->whole)) {
		stored->records_start = PERF_PIPE_HEADER_SIZE;
		return cursor_from(plan->whole, stored->records_start);
	}
	perf_plan_file(plan);
	stored->records_start = plan->data.offset;
	stored->has_early_events = plan->events.size && plan->events.offset < plan->data.offset;
	if (plan->data.offset == span_at(plan->whole, HEADER_AT_DATA).offset)
		return perf_plan_bytes(plan, plan->data);

	/*
	 * The plan has rejected the header's data offset, so no records are read. An empty table of
	 * features is put right behind the events, and all that follows becomes ITEM_LEFTOVER.
	 */
	stored->records_start = stored->has_early_events
					? span_end(plan->events)
					: min_u64(plan->whole.left, PERF_FILE_HEADER_SIZE);
	plan->features.offset = stored->records_start;
	return (struct cursor){ 0 };
}

struct cursor stored_take_records(struct reduce_case *c, record_taker *take, void *context)
{
	struct cursor records = find_records(c);

	if (case_was_expanded(c))
		take_expanded(c->file, take, context);
	take_all(&records, c->file->inputs.items[0], case_was_expanded(c) ? NULL : take, context);
	return records;
}

/* The damage is usually in the first bytes, so the pieces begin small and double. */
static struct item_range add_leftover(struct reduce_case *c, struct cursor bytes, size_t parent)
{
	size_t first = c->items.count;

	for (size_t size = RECORD_HEADER_SIZE, done = 0; bytes.left; done += size, size = done)
		case_add_item(c, ITEM_LEFTOVER, parent, c->file->inputs.items[0],
			      cursor_take(&bytes, min_u64(size, bytes.left)));
	return (struct item_range){ first, c->items.count };
}

/* A feature whose size is too large ends where the next begins. */
struct cursor stored_feature(const struct reduce_case *c, size_t index)
{
	const struct perf_plan *plan = &c->stored.plan;
	uint64_t table = plan->features.offset;
	struct span stated = span_at(plan->whole, table + index * PERF_SECTION_SIZE);
	struct cursor content = cursor_from(plan->whole, stated.offset);
	uint64_t next = span_at(plan->whole, table + (index + 1) * PERF_SECTION_SIZE).offset;

	if (stated.offset < table + plan->feature_count * PERF_SECTION_SIZE)
		cursor_fail(&content);
	if (stated.size > content.left && index + 1 < plan->feature_count && next >= stated.offset)
		stated.size = next - stated.offset;
	content.left = min_u64(content.left, stated.size);
	return content;
}

static void add_build_ids(struct reduce_case *c, struct cursor section)
{
	size_t parent = c->first_feature + FEATURE_BUILD_ID;
	struct perf_record entry;

	c->stored.build_ids.first = c->items.count;
	while (record_frame(&section, &entry) == FRAMING_OK)
		case_add_item(c, ITEM_BUILD_ID, parent, c->file->inputs.items[0],
			      cursor_over(entry.bytes, entry.size, false));
	c->stored.build_ids.end = c->items.count;
	c->stored.after_build_ids = add_leftover(c, section, parent);
}

void stored_add_sections(struct reduce_case *c, struct cursor leftover)
{
	const struct perf_plan *plan = &c->stored.plan;
	uint64_t end = plan->features.offset + plan->feature_count * PERF_SECTION_SIZE;

	c->stored.after_records = add_leftover(c, leftover, NO_ITEM);
	c->first_feature = c->items.count;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		case_add_item(c, ITEM_FEATURE, NO_ITEM, NULL, (struct cursor){ 0 });
		vector_last(&c->items)->is_dropped = true;
	}
	for (size_t i = 0; i < plan->feature_count; i++) {
		struct cursor content = stored_feature(c, i);

		c->items.items[c->first_feature + plan->feature_numbers[i]].is_dropped = false;
		if (plan->feature_numbers[i] == FEATURE_BUILD_ID)
			add_build_ids(c, content);
		if (!content.overrun)
			end = max_u64(end, content.data + content.left - plan->whole.data);
	}
	if (plan->events.size && !c->stored.has_early_events)
		end = max_u64(end, span_end(plan->events));
	if (!perf_is_pipe(plan->whole))
		c->stored.after_features = add_leftover(c, cursor_from(plan->whole, end), NO_ITEM);
}

bool reset_to_raw_bytes(struct perf_file *file)
{
	struct error ignored;

	if (file->is_directory || !file->inputs.count || !perf_has_magic(file->inputs.items[0]))
		return false;

	struct input input = *file->inputs.items[0];

	*file->inputs.items[0] = (struct input){ 0 };
	perf_file_free(file);
	*file = (struct perf_file){ .stored_inputs = 1 };
	file->swap = cursor_u64_at(input_cursor(&input, false), 0) != PERF_MAGIC;
	file->is_pipe = perf_is_pipe(input_cursor(&input, file->swap));
	file->name = perf_file_add_input(file, &input)->name;
	return perf_file_add_event(file, &(struct perf_event){ 0 }, whole_file(file->name),
				   &ignored);
}
