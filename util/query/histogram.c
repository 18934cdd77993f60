// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/histogram.h"

#include <inttypes.h>

#include "format/base/heap.h"
#include "format/io/path.h"

#define HAS(histogram, kind) ((histogram)->kinds & 1U << (kind))

static void describe(void *context, const struct sample *sample, struct buffer *detail)
{
	const struct histogram *histogram = context;
	const struct sort_keys *keys = &histogram->options->keys;
	struct tracing *tracing = histogram->session->tracing;

	for (size_t i = 0; i < keys->count; i++) {
		const struct sort_key *key = &keys->items[i];

		if (key->kind == SORT_CPU)
			buffer_printf(detail, "%" PRId32, sample->fields.cpu);
		else if (key->kind == SORT_TRACE)
			tracing_print(tracing, sample->event, &sample->fields, detail);
		else if (key->kind == SORT_FIELD && sort_key_field(key, sample->event))
			tracing_print_field(tracing, sample->event, &sample->fields,
					    sort_key_field(key, sample->event), detail);
		buffer_u8(detail, 0);
	}
}

void histogram_prepare(struct histogram *histogram, struct profile *profile)
{
	const struct sort_keys *keys = &histogram->options->keys;

	if (sort_keys_have(keys, SORT_CPU) || sort_keys_have(keys, SORT_TRACE) ||
	    sort_keys_have(keys, SORT_FIELD)) {
		profile->describe = describe;
		profile->context = histogram;
	}
}

static void add_frame_to_key(struct histogram *histogram, uint32_t frame, struct row_key *key)
{
	struct symbolizer *symbolizer = &histogram->session->symbolizer;

	key->has_frame = true;
	if (HAS(histogram, SORT_SYM))
		key->function = frame_function(symbolizer, frame);
	if (HAS(histogram, SORT_DSO))
		key->dso = function_of(symbolizer, frame)->dso;
	if (HAS(histogram, SORT_SRCLINE)) {
		const struct source_frame *innermost = frame_sources(symbolizer, frame, true).items;

		key->file = innermost->file;
		key->line = innermost->line;
	}
}

static void add_to(struct profile_total *total, const struct profile_entry *entry)
{
	total->samples += entry->samples;
	total->period += entry->period;
}

/* `at` may lie past the stack, for a row that stands for no frame. */
static void count_in_row(struct histogram *histogram, const struct profile_entry *entry, size_t at)
{
	const struct profile *profile = histogram->profile;
	const struct profile_thread_key *thread = profile_thread(profile, entry);
	struct stack stack = profile_stack(profile, entry);
	uint32_t number = entry - profile->entries.items;
	struct row_key key = {
		.comm = HAS(histogram, SORT_COMM) ? thread->comm : NULL,
		.pid = HAS(histogram, SORT_PID) ? thread->pid : 0,
		.tid = HAS(histogram, SORT_TID) ? thread->tid : 0,
		.detail = entry->key.detail,
	};

	if (at < stack.count)
		add_frame_to_key(histogram, stack.frames[at], &key);

	struct row *row = table_get_hinted(&histogram->rows,
					   vector_slot(&histogram->hints, key.function), key);

	if (row->last_entry == number + 1)
		return;
	row->last_entry = number + 1;
	if (histogram->is_gathering) {
		if (row->stacks && at < stack.count)
			vector_push(row->stacks, (struct row_stack){ number, at });
		return;
	}
	add_to(&row->total, entry);
	if (!at) {
		add_to(&row->self, entry);
		*vector_slot(&histogram->self_rows, number) = row - histogram->rows.items + 1;
	}
}

static bool is_the_symbol(struct histogram *histogram, uint32_t frame)
{
	return function_is_named(function_of(&histogram->session->symbolizer, frame),
				 histogram->options->symbol);
}

static void count_neighbours(struct histogram *histogram, const struct profile_entry *entry,
			     struct stack stack)
{
	bool passes = false;

	for (size_t at = 0; at < stack.count; at++) {
		if (!is_the_symbol(histogram, stack.frames[at]))
			continue;
		passes = true;
		count_in_row(histogram, entry,
			     histogram->options->source == ROWS_CALLERS ? at + 1 : at - 1);
	}
	if (passes && !histogram->is_gathering)
		add_to(&histogram->of_symbol, entry);
}

static void count_all(struct histogram *histogram)
{
	enum row_source source = histogram->options->source;

	vector_each(entry, &histogram->profile->entries) {
		struct stack stack = profile_stack(histogram->profile, entry);

		profile_look_ahead(histogram->profile, &histogram->session->frames, entry);
		if (entry->key.event != histogram->event)
			continue;
		if (source == ROWS_CALLERS || source == ROWS_CALLEES) {
			count_neighbours(histogram, entry, stack);
			continue;
		}
		count_in_row(histogram, entry, 0);
		for (size_t at = 1; source == ROWS_CHILDREN && at < stack.count; at++)
			count_in_row(histogram, entry, at);
	}
}

/* Lighter first; of equal rows, the one that appeared later is the lighter. */
static int compare_weights(struct row *const *a, struct row *const *b)
{
	return compare_u64((*a)->total.period, (*b)->total.period)
		       ?: compare_u64((*a)->self.period, (*b)->self.period) ?: (*a < *b) - (*a > *b);
}

static int compare_ranks(const void *left, const void *right)
{
	return compare_weights(right, left);
}

void histogram_fill(struct histogram *histogram, size_t most)
{
	for (size_t i = 0; i < histogram->options->keys.count; i++)
		histogram->kinds |= 1U << histogram->options->keys.items[i].kind;
	count_all(histogram);
	vector_each(row, &histogram->rows) {
		if (histogram->ranked.count < most) {
			heap_push(&histogram->ranked, compare_weights, row);
		} else if (most && compare_weights(&row, histogram->ranked.items) > 0) {
			histogram->ranked.items[0] = row;
			heap_sink_first(&histogram->ranked, compare_weights);
		}
	}
	vector_sort(&histogram->ranked, compare_ranks);
}

/* Far cheaper than counting again. */
static void gather_self(struct histogram *histogram, size_t count)
{
	SCOPED_FREE bool *is_shown = must_calloc(histogram->rows.count + 1, sizeof(*is_shown));

	for (size_t i = 0; i < count; i++)
		is_shown[histogram->ranked.items[i] - histogram->rows.items + 1] = true;
	for (size_t entry = 0; entry < histogram->self_rows.count; entry++) {
		uint32_t row = histogram->self_rows.items[entry];

		if (is_shown[row] && histogram->rows.items[row - 1].key.has_frame)
			vector_push(histogram->rows.items[row - 1].stacks,
				    (struct row_stack){ entry, 0 });
	}
}

void histogram_gather(struct histogram *histogram, size_t count)
{
	for (size_t i = 0; i < count; i++)
		histogram->ranked.items[i]->stacks = must_calloc(1, sizeof(struct row_stacks));
	if (histogram->options->source == ROWS_SELF) {
		gather_self(histogram, count);
		return;
	}
	vector_each(row, &histogram->rows)
		row->last_entry = 0;
	histogram->is_gathering = true;
	count_all(histogram);
}

static const char *detail_at(const struct histogram *histogram, const struct row *row, size_t index)
{
	const char *value = pool_text(&histogram->profile->details, row->key.detail);

	while (index--)
		value += strlen(value) + 1;
	return value;
}

static const char *symbol_of(const struct histogram *histogram, const struct row *row)
{
	if (row->key.has_frame)
		return function_at(&histogram->session->symbolizer, row->key.function)->name;
	if (histogram->options->source == ROWS_CALLEES)
		return "[self]";
	return histogram->options->source == ROWS_CALLERS ? "[no caller]" : NULL;
}

static void put_path(struct buffer *b, const char *path, bool is_short)
{
	buffer_text(b, !path ? UNKNOWN_NAME : is_short ? short_path(path) : path);
}

void histogram_value(struct histogram *histogram, const struct row *row, size_t index,
		     bool is_short, struct buffer *b)
{
	const struct row_key *key = &row->key;

	switch (histogram->options->keys.items[index].kind) {
	case SORT_COMM:
		buffer_text(b, key->comm ?: UNKNOWN_NAME);
		break;
	case SORT_PID:
		buffer_printf(b, "%" PRId32, key->pid);
		break;
	case SORT_TID:
		buffer_printf(b, "%" PRId32, key->tid);
		break;
	case SORT_DSO:
		put_path(b, key->dso, is_short);
		break;
	case SORT_SYM:
		buffer_text(b, symbol_of(histogram, row) ?: UNKNOWN_NAME);
		break;
	case SORT_SRCLINE:
		put_path(b, key->file, is_short);
		if (key->line)
			buffer_printf(b, ":%" PRIu32, key->line);
		break;
	default:
		buffer_text(b, detail_at(histogram, row, index));
	}
}

void histogram_free(struct histogram *histogram)
{
	vector_each(row, &histogram->ranked) {
		if ((*row)->stacks)
			vector_free((*row)->stacks);
		free((*row)->stacks);
	}
	vector_free(&histogram->ranked);
	vector_free(&histogram->hints);
	vector_free(&histogram->self_rows);
	table_free(&histogram->rows);
}
