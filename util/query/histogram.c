// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/histogram.h"

#include <inttypes.h>

#include "format/base/heap.h"
#include "format/base/pool.h"
#include "format/io/path.h"
#include "util/stack/labels.h"

#define HAS(histogram, kind) ((histogram)->kinds & 1U << (kind))

struct histogram {
	const struct histogram_options *options;
	const struct profile *profile;
	const struct code *code;
	const struct stack_node *nodes;
	uint32_t column;
	uint32_t kinds; /* a bit for each kind of key */

	TABLE(struct row) rows;
	VECTOR(struct row *) ranked;
	struct total of_symbol;
	struct numbers self_rows; /* by entry: 1 + the row of its innermost frame */
	VECTOR(uint8_t)
	is_symbol; /* by function: 0 until known, then 1 + whether it is the symbol */
	struct pool
		values; /* each has a string for every key, which is empty unless that is a label */
	struct numbers values_by_labels; /* plus 1 */
	struct row_stacks *gathered;	 /* by rank, while histogram_gather() runs */
};

static uint32_t values_of(struct histogram *histogram, uint32_t labels)
{
	const struct sort_keys *keys = &histogram->options->keys;
	uint32_t *known = vector_slot(&histogram->values_by_labels, labels);

	if (!*known) {
		SCOPED(buffer) values = { 0 };

		for (size_t i = 0; i < keys->count; i++) {
			const char *value =
				keys->items[i].kind < SORT_CPU
					? NULL
					: labels_find(profile_labels(histogram->profile, labels),
						      keys->items[i].name);

			buffer_string(&values, value ?: "");
		}
		*known = 1 + pool_intern(&histogram->values, values.data, values.size);
	}
	return *known - 1;
}

/* The part of a row's key that all frames of an entry share. */
static struct row_key key_of_entry(struct histogram *histogram, const struct entry *entry)
{
	const struct profile_thread *thread = profile_thread(histogram->profile, entry->key.thread);

	return (struct row_key){
		.comm = HAS(histogram, SORT_COMM) ? thread->comm : NULL,
		.pid = HAS(histogram, SORT_PID) ? thread->pid : 0,
		.tid = HAS(histogram, SORT_TID) ? thread->tid : 0,
		.values = values_of(histogram, entry->key.labels),
	};
}

static void add_frame_to_key(const struct histogram *histogram, uint32_t frame, struct row_key *key)
{
	const struct location *location = code_location(histogram->code, frame);

	key->has_frame = true;
	if (HAS(histogram, SORT_SYM))
		key->function = location->function;
	if (HAS(histogram, SORT_DSO))
		key->dso = code_function(histogram->code, location->function)->key.dso;
	if (HAS(histogram, SORT_SRCLINE)) {
		key->file = location->sources[0].file;
		key->line = location->sources[0].line;
	}
}

/* EMPTY_STACK gives a row that stands for no frame. */
static void count_in_row(struct histogram *histogram, uint32_t number, struct row_key key,
			 uint32_t node, bool is_self)
{
	struct total total = profile_entries(histogram->profile).items[number].total;

	if (node != EMPTY_STACK)
		add_frame_to_key(histogram, histogram->nodes[node].frame, &key);

	struct row *row = table_get(&histogram->rows, key);

	if (row->last_entry == number + 1)
		return;
	row->last_entry = number + 1;
	if (histogram->gathered) {
		if (row->rank && node != EMPTY_STACK)
			vector_push(&histogram->gathered[row->rank - 1],
				    (struct row_stack){ number, node });
		return;
	}
	total_add(&row->total, total);
	if (is_self) {
		total_add(&row->self, total);
		*vector_slot(&histogram->self_rows, number) = row - histogram->rows.items + 1;
	}
}

static bool is_the_symbol(struct histogram *histogram, uint32_t node)
{
	uint32_t function = code_location(histogram->code, histogram->nodes[node].frame)->function;
	uint8_t *known = vector_slot(&histogram->is_symbol, function);

	if (!*known)
		*known = 1 + function_is_named(code_function(histogram->code, function),
					       histogram->options->symbol);
	return *known - 1;
}

static void count_neighbours(struct histogram *histogram, uint32_t number,
			     const struct entry *entry)
{
	struct row_key key = key_of_entry(histogram, entry);
	bool wants_callers = histogram->options->source == ROWS_CALLERS, passes = false;

	for (uint32_t node = entry->key.stack, callee = EMPTY_STACK; node != EMPTY_STACK;
	     callee = node, node = histogram->nodes[node].parent) {
		uint32_t neighbour = wants_callers ? histogram->nodes[node].parent : callee;

		if (!is_the_symbol(histogram, node))
			continue;
		passes = true;
		count_in_row(histogram, number, key, neighbour, neighbour == entry->key.stack);
	}
	if (passes && !histogram->gathered)
		total_add(&histogram->of_symbol, entry->total);
}

static void count_all(struct histogram *histogram)
{
	enum row_source source = histogram->options->source;
	struct entries entries = profile_entries(histogram->profile);

	for (uint32_t number = 0; number < entries.count; number++) {
		const struct entry *entry = &entries.items[number];
		uint32_t node = entry->key.stack;

		if (entry->key.column != histogram->column)
			continue;
		if (source == ROWS_CALLERS || source == ROWS_CALLEES) {
			count_neighbours(histogram, number, entry);
			continue;
		}

		struct row_key key = key_of_entry(histogram, entry);

		count_in_row(histogram, number, key, node, true);
		while (source == ROWS_CHILDREN &&
		       (node = histogram->nodes[node].parent) != EMPTY_STACK)
			count_in_row(histogram, number, key, node, false);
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

static void rank_heaviest(struct histogram *histogram, size_t most)
{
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

struct histogram *histogram_new(const struct profile *profile, uint32_t column,
				const struct histogram_options *options, size_t most)
{
	struct histogram *histogram = must_alloc(sizeof(*histogram));

	*histogram = (struct histogram){ options, profile, profile_code(profile),
					 profile_stacks(profile)->nodes.items, .column = column };
	for (size_t i = 0; i < options->keys.count; i++)
		histogram->kinds |= 1U << options->keys.items[i].kind;
	count_all(histogram);
	rank_heaviest(histogram, most);
	return histogram;
}

size_t histogram_row_count(const struct histogram *histogram)
{
	return histogram->rows.count;
}

const struct row *histogram_row(const struct histogram *histogram, size_t rank)
{
	return rank < histogram->ranked.count ? histogram->ranked.items[rank] : NULL;
}

struct total histogram_of_symbol(const struct histogram *histogram)
{
	return histogram->of_symbol;
}

/* Far cheaper than counting again. */
static void gather_self(const struct histogram *histogram, struct row_stacks *stacks)
{
	struct entries entries = profile_entries(histogram->profile);

	for (size_t entry = 0; entry < histogram->self_rows.count; entry++) {
		uint32_t number = histogram->self_rows.items[entry];
		const struct row *row = number ? &histogram->rows.items[number - 1] : NULL;

		if (row && row->rank && row->key.has_frame)
			vector_push(&stacks[row->rank - 1],
				    (struct row_stack){ entry, entries.items[entry].key.stack });
	}
}

void histogram_gather(struct histogram *histogram, struct row_stacks *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		histogram->ranked.items[i]->rank = i + 1;
	if (histogram->options->source == ROWS_SELF) {
		gather_self(histogram, stacks);
		return;
	}
	vector_each(row, &histogram->rows)
		row->last_entry = 0;
	histogram->gathered = stacks;
	count_all(histogram);
	histogram->gathered = NULL;
}

static const char *label_at(const struct histogram *histogram, const struct row *row, size_t index)
{
	const char *value = pool_text(&histogram->values, row->key.values);

	while (index--)
		value += strlen(value) + 1;
	return value;
}

static const char *symbol_of(const struct histogram *histogram, const struct row *row)
{
	if (row->key.has_frame)
		return code_function(histogram->code, row->key.function)->key.name;
	if (histogram->options->source == ROWS_CALLEES)
		return "[self]";
	return histogram->options->source == ROWS_CALLERS ? "[no caller]" : NULL;
}

static void put_path(struct buffer *b, const char *path, bool is_short)
{
	buffer_text(b, !path ? UNKNOWN_NAME : is_short ? short_path(path) : path);
}

void histogram_value(const struct histogram *histogram, const struct row *row, size_t index,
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
		buffer_text(b, label_at(histogram, row, index));
	}
}

void histogram_free(struct histogram *histogram)
{
	if (!histogram)
		return;
	table_free(&histogram->rows);
	vector_free(&histogram->ranked);
	vector_free(&histogram->self_rows);
	vector_free(&histogram->is_symbol);
	pool_free(&histogram->values);
	vector_free(&histogram->values_by_labels);
	free(histogram);
}
