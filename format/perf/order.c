// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/order.h"

#include "format/base/heap.h"

/* Each frame tells where the next is, so an unwinder too would wait for each. */
#define USUAL_STACK_USE 2048

static int compare_runs(const void *left, const void *right)
{
	const struct perf_run *a = left, *b = right;

	return compare_u64(a->time, b->time) ?: compare_u64(a->sequence, b->sequence);
}

void perf_order_init(struct perf_order *order, struct perf_file *file)
{
	*order = (struct perf_order){ .file = file };
	vector_sort(&file->runs, compare_runs);
}

bool perf_order_next(struct perf_order *order, struct perf_record *record, uint64_t *time)
{
	struct perf_file *file = order->file;

	while (order->next_run < file->runs.count &&
	       (!order->heap.count ||
		compare_runs(&file->runs.items[order->next_run], order->heap.items) < 0))
		heap_push(&order->heap, compare_runs, file->runs.items[order->next_run++]);
	if (!order->heap.count)
		return false;

	struct perf_run *run = order->heap.items;
	struct perf_record following;

	/* The scan framed this record, so only a file that has changed since can fail here. */
	if (record_frame(&run->records, record) != FRAMING_OK)
		return false;
	record->input = run->input;
	*time = run->time;
	window_set_touch(&order->windows, run->input_number, run->input, record->bytes,
			 record->size);

	struct cursor ahead = run->records;

	if (record_frame(&ahead, &following) == FRAMING_OK) {
		run->time = max_u64(run->time, perf_file_time_of(file, &following));
		record_look_ahead(run->records, record, USUAL_STACK_USE);
	} else {
		*run = order->heap.items[--order->heap.count];
	}
	heap_sink_first(&order->heap, compare_runs);
	return true;
}

void perf_order_free(struct perf_order *order)
{
	window_set_free(&order->windows);
	vector_free(&order->heap);
}
