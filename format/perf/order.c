// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/order.h"

#include "format/base/heap.h"

/* How many bytes of a large sample are usually read: its fields and the top of its stack copy. */
#define USUAL_FIELDS_SIZE 2560
/* Past this, runs are read through copies, as a page fault may map far more than is wanted. */
#define LARGEST_FOOTPRINT (32 * MIB)
#define COPY_SIZE 0x18000

struct open_run {
	const struct perf_run *run;
	const struct input *input; /* the run's own, or `view` */
	struct cursor records;	   /* the rest, or as much as `view` has of it */
	struct input view;	   /* a block, or `copy` */
	struct buffer copy;
};

struct queued_run {
	uint64_t time; /* of its next record */
	uint32_t sequence;
	struct open_run *open;
};

static int compare_runs(const void *left, const void *right)
{
	const struct perf_run *a = left, *b = right;

	return compare_u64(a->time, b->time) ?: compare_u64(a->sequence, b->sequence);
}

static inline int compare_queued(const struct queued_run *a, const struct queued_run *b)
{
	return compare_u64(a->time, b->time) ?: compare_u64(a->sequence, b->sequence);
}

void perf_order_init(struct perf_order *order, struct perf_file *file)
{
	*order = (struct perf_order){ .file = file };
	vector_sort(&file->runs, compare_runs);
}

/*
 * Estimates how much memory reading `run` in place makes resident. The short runs of a single file
 * are adjacent and share pages, so each counts only its own size.
 */
static size_t footprint_of(const struct perf_file *file, const struct perf_run *run)
{
	if (!file->lends_records || !run->input || !run->input->mapped)
		return 0;
	return min_u64(file->is_directory ? run->input->size : run->size, FAULT_SIZE);
}

static void begin_run(struct perf_order *order, const struct perf_run *run)
{
	struct open_run *open = order->spare ?: must_alloc(sizeof(*open));
	uint64_t distance =
		max_u64(run->offset, order->last_start) - min_u64(run->offset, order->last_start);

	order->spare = NULL;
	*open = (struct open_run){ run, .input = run->input ?: &open->view };
	if (!run->input)
		open->view =
			block_reader_enter(&order->blocks, &order->file->blocks, run->input_number);
	open->records =
		cursor_slice(input_cursor(open->input, order->file->swap), run->offset, run->size);
	order->footprint += footprint_of(order->file, run);
	if (run->input) {
		window_set_charge(&order->windows, run->input_number, run->input,
				  open->records.data, 0, min_u64(distance, FAULT_SIZE / 8));
		order->last_start = run->offset;
	}
	heap_push(&order->heap, compare_queued,
		  ((struct queued_run){ run->time, run->sequence, open }));
}

static void end_run(struct perf_order *order, struct open_run *open)
{
	if (!open->run->input)
		block_reader_leave(&order->blocks, &order->file->blocks, open->run->input_number);
	order->footprint -= footprint_of(order->file, open->run);
	buffer_free(&open->copy);
	free(order->spare);
	order->spare = open;
}

/* Copies what follows in the run, a whole record at least. False if nothing does. */
static bool copy_more(struct open_run *open)
{
	const struct perf_run *run = open->run;
	uint64_t offset = input_place(open->input, open->records.data).offset;
	struct cursor rest = cursor_slice(input_cursor(run->input, open->records.swap), offset,
					  run->offset + run->size - offset);
	struct cursor ahead = rest;
	struct perf_record first;

	if (!rest.left || record_frame(&ahead, &first) != FRAMING_OK)
		return false;
	open->copy.size = 0;
	buffer_bytes(&open->copy, rest.data, min_u64(rest.left, max_u64(first.size, COPY_SIZE)));
	input_release(run->input, rest.data, open->copy.size);
	open->view = (struct input){ run->input->name, open->copy.data, open->copy.size,
				     .origin = offset };
	open->input = &open->view;
	open->records = input_cursor(&open->view, rest.swap);
	return true;
}

static ALWAYS_INLINE bool peek(const struct open_run *open, struct perf_record *record)
{
	struct cursor ahead = open->records;

	return record_frame(&ahead, record) == FRAMING_OK;
}

/* Gives the run of the last record its new place in the heap. */
static void requeue_first(struct perf_order *order)
{
	struct queued_run *first = order->heap.items;
	struct open_run *open = first->open;
	struct perf_record next;

	if (likely(peek(open, &next)) ||
	    (open->copy.size && copy_more(open) && peek(open, &next))) {
		first->time = max_u64(first->time, perf_file_time_of(order->file, &next));
	} else {
		end_run(order, open);
		if (!--order->heap.count)
			return;
		*first = order->heap.items[order->heap.count];
	}
	heap_sink_first(&order->heap, compare_queued);
}

static bool is_due(const struct perf_order *order, const struct perf_run *run)
{
	return !order->heap.count ||
	       compare_queued(&(struct queued_run){ run->time, run->sequence, NULL },
			      order->heap.items) < 0;
}

/*
 * Prefetching pays only for samples with stack copies, which are so large that mapping their pages
 * takes longer than reading them.
 */
static bool is_prefetched(const struct perf_file *file)
{
	return file->prefetcher && file->inputs.count == 1 && file->record_bytes > WINDOW_SIZE &&
	       file->record_bytes / USUAL_FIELDS_SIZE > file->record_counts[RECORD_SAMPLE];
}

bool perf_order_next(struct perf_order *order, struct perf_record *record, uint64_t *time)
{
	struct perf_file *file = order->file;

	if (order->heap.count)
		requeue_first(order);
	while (order->next_run < file->runs.count &&
	       is_due(order, &file->runs.items[order->next_run]))
		begin_run(order, &file->runs.items[order->next_run++]);
	if (!order->heap.count)
		return false;

	struct open_run *open = order->heap.items[0].open;

	if (unlikely(order->footprint > LARGEST_FOOTPRINT) && open->input->mapped)
		copy_more(open);
	/* The scan framed this record, so only a file that has changed since can fail here. */
	if (record_frame(&open->records, record) != FRAMING_OK)
		return false;
	record->input = open->input;
	*time = order->heap.items[0].time;
	if (open->input->mapped) {
		size_t offset = record->bytes - open->input->data;

		if (unlikely(offset >= order->prefetched) && is_prefetched(file)) {
			order->prefetched_from = offset;
			order->prefetched =
				file->prefetcher->reach(file->prefetcher, open->input, offset);
		}
		if (offset < order->prefetched_from || offset >= order->prefetched)
			window_set_charge(&order->windows, open->run->input_number, open->input,
					  record->bytes, record->size, record->size);
		record_look_ahead(open->records, record, USUAL_FIELDS_SIZE);
	} else {
		cursor_prefetch(open->records, 0,
				min_u64(record->size + CACHE_LINE_SIZE, USUAL_FIELDS_SIZE));
	}
	return true;
}

struct cursor perf_order_following(const struct perf_order *order)
{
	return order->heap.items[0].open->records;
}

void perf_order_free(struct perf_order *order)
{
	vector_each(queued, &order->heap)
		end_run(order, queued->open);
	if (order->prefetched)
		order->file->prefetcher->leave(order->file->prefetcher);
	free(order->spare);
	window_set_free(&order->windows);
	block_reader_free(&order->blocks);
	vector_free(&order->heap);
}
