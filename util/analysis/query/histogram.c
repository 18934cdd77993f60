// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/histogram.h"

#include <inttypes.h>

#include "format/base/heap.h"
#include "format/base/pool.h"
#include "util/analysis/query/symbol_nodes.h"
#include "util/model/stack/category.h"
#include "util/model/stack/labels.h"

/*
 * A row is a projected frame and a context, which is the values of the sort keys that look at no
 * frame. Unless one of those reads the stack, an entry's thread, labels and category decide it.
 */
struct known_context {
	struct context_key {
		uint32_t thread, labels, category;
	} key;
	uint32_t number; /* in `contexts`, plus 1 */
};

struct mixed_row {
	uint32_t key; /* the row's index */
	uint64_t samples[CATEGORY_COUNT];
};

struct histogram {
	const struct histogram_options *options;
	const struct profile *profile;
	const struct code *code;
	uint32_t column;
	struct projection *projection;
	/*
	 * Each context has a string for every sort key. It is empty for a key that looks at frames.
	 */
	struct pool contexts;
	TABLE(struct known_context) known_contexts;
	bool has_stack_key; /* a key's value may depend on more than a struct context_key holds */

	TABLE(struct row) rows;
	/* Each frame's first row, plus 1. Most frames have only one row, and so need no hashing. */
	struct numbers first_rows;
	VECTOR(struct row *) ranked;
	TABLE(struct mixed_row) mixed_rows;
	size_t passing;
	/* Indexed by row, then by column. It is filled only if the options need it. */
	VECTOR(struct row_figures)
	figures;
	struct total of_symbol;
	struct numbers self_rows;	  /* by entry: 1 + the row of its innermost frame */
	struct symbol_nodes symbol_nodes; /* zero without options->symbol */
	struct stack_path path;		  /* of the entry that is being counted */
	struct row_stacks *gathered;	  /* by rank, while histogram_gather() runs */
};

/* An entry on its way into rows. */
struct visit {
	uint32_t number, context;
	const struct entry *entry;
};

static void put_context_value(const struct histogram *histogram, const struct entry_key *entry,
			      const struct sort_key *key, struct buffer *b)
{
	if (key->type->of_entry)
		key->type->of_entry(histogram->profile, entry, b);
	else if (!key->type->of_frame && !key->type->of_source)
		buffer_text(b, labels_find(profile_labels(histogram->profile, entry->labels),
					   key->label)
				       ?: UNKNOWN_NAME);
	buffer_u8(b, 0);
}

static uint32_t intern_context(struct histogram *histogram, const struct entry_key *entry)
{
	const struct sort_keys *keys = &histogram->options->keys;
	SCOPED(buffer) values = { 0 };

	for (size_t i = 0; i < keys->count; i++)
		put_context_value(histogram, entry, &keys->items[i], &values);
	return pool_intern(&histogram->contexts, values.data, values.size);
}

static uint32_t context_of(struct histogram *histogram, const struct entry_key *entry)
{
	if (histogram->has_stack_key)
		return intern_context(histogram, entry);

	struct known_context *known =
		table_get(&histogram->known_contexts,
			  (struct context_key){ entry->thread, entry->labels, entry->category });

	known->number = known->number ?: 1 + intern_context(histogram, entry);
	return known->number - 1;
}

static struct row *row_for(struct histogram *histogram, struct row_key key)
{
	uint32_t *first = vector_slot(&histogram->first_rows, (uint32_t)(key.frame + 1));

	if (!*first) {
		vector_push(&histogram->rows, (struct row){ .key = key });
		*first = histogram->rows.count;
	}

	struct row *row = &histogram->rows.items[*first - 1];

	return row->key.context == key.context ? row : table_get(&histogram->rows, key);
}

/* Most rows have one category. Only a row that meets a second gets a sum for each. */
static void add_own_samples(struct histogram *histogram, struct row *row, const struct entry *entry)
{
	enum category category = entry->key.category;
	uint32_t number = row - histogram->rows.items;

	if (!row->self.samples)
		row->category = category;
	if (unlikely(row->is_mixed || row->category != category)) {
		uint64_t *samples = table_get(&histogram->mixed_rows, number)->samples;

		if (!row->is_mixed)
			samples[row->category] = row->self.samples;
		row->is_mixed = true;
		samples[category] += entry->total.samples;
		if (samples[category] > samples[row->category])
			row->category = category;
	}
	total_add(&row->self, entry->total);
}

static size_t figures_index(const struct histogram *histogram, const struct row *row,
			    uint32_t column)
{
	return (size_t)(row - histogram->rows.items) * profile_column_count(histogram->profile) +
	       column;
}

static void add_figures(struct histogram *histogram, const struct row *row,
			const struct entry *entry, bool is_self)
{
	struct row_figures *figures =
		vector_slot(&histogram->figures, figures_index(histogram, row, entry->key.column));

	total_add(&figures->total, entry->total);
	if (!is_self)
		return;
	total_add(&figures->self, entry->total);
	figures->in_kernel += entry->key.category == CATEGORY_KERNEL ? entry->total.period : 0;
}

struct row_figures histogram_figures(const struct histogram *histogram, const struct row *row,
				     uint32_t column)
{
	size_t index = figures_index(histogram, row, column);

	if (!histogram->figures.count)
		return (struct row_figures){ row->total, .self = row->self };
	return index < histogram->figures.count ? histogram->figures.items[index]
						: (struct row_figures){ 0 };
}

/* `frame` is a projected one, of the location at `node` in the entry's stack. */
static void count_in_row(struct histogram *histogram, const struct visit *visit, uint32_t frame,
			 uint32_t node, bool is_self)
{
	struct row *row = row_for(histogram, (struct row_key){ frame, visit->context });

	if (row->last_entry == visit->number + 1)
		return;
	row->last_entry = visit->number + 1;
	if (histogram->gathered) {
		if (row->rank && frame != NO_FRAME)
			vector_push(&histogram->gathered[row->rank - 1],
				    (struct row_stack){ visit->number, node });
		return;
	}
	if (unlikely(histogram->options->is_grouped || histogram->options->splits_modes))
		add_figures(histogram, row, visit->entry, is_self);
	if (visit->entry->key.column != histogram->column)
		return;
	total_add(&row->total, visit->entry->total);
	row->longest = max_u64(row->longest, visit->entry->longest);
	if (visit->entry->key.labels &&
	    labels_find(profile_labels(histogram->profile, visit->entry->key.labels), "error"))
		row->errors += visit->entry->total.samples;
	if (is_self) {
		add_own_samples(histogram, row, visit->entry);
		*vector_slot(&histogram->self_rows, visit->number) =
			row - histogram->rows.items + 1;
	}
}

static void count_frames(struct histogram *histogram, const struct visit *visit)
{
	uint32_t node = visit->entry->key.stack, leaf = profile_leaf(histogram->profile, node);
	struct frame_list stack = { 0 };

	if (histogram->options->source == ROWS_CHILDREN)
		stack = profile_stack(histogram->profile, &histogram->path, node);

	count_in_row(histogram, visit,
		     leaf != NO_LEAF ? projection_of_leaf(histogram->projection, leaf) : NO_FRAME,
		     node, true);
	for (size_t at = 0; at < stack.count; at++) {
		struct frame_list frames =
			projection_of_location(histogram->projection, stack.items[at]);

		vector_each(frame, &frames)
			count_in_row(histogram, visit, *frame, histogram->path.nodes.items[at],
				     false);
	}
}

/* Counts the symbol's neighbours among the functions at one node. Returns whether it is there. */
static bool count_neighbours_at(struct histogram *histogram, const struct visit *visit,
				uint32_t node)
{
	const struct stack_node *nodes = profile_tree(histogram->profile)->nodes.items;
	uint32_t location = nodes[node].frame, parent = nodes[node].parent;
	size_t count = projection_of_location(histogram->projection, location).count;
	bool is_leaf = node == visit->entry->key.stack, passes = false;

	for (size_t i = 0; i < count; i++) {
		bool is_symbol = symbol_nodes_match(&histogram->symbol_nodes, location, i);
		/* The function that calls this one is the next at this node, or the parent's first.
		 */
		uint32_t outer = i + 1 < count ? node : parent;
		size_t outer_index = outer == node ? i + 1 : 0;

		passes |= is_symbol;
		if (histogram->options->source == ROWS_CALLERS) {
			if (is_symbol)
				count_in_row(histogram, visit,
					     outer == EMPTY_STACK
						     ? NO_FRAME
						     : projection_of_location(histogram->projection,
									      nodes[outer].frame)
							       .items[outer_index],
					     outer, false);
			continue;
		}
		if (is_symbol && is_leaf && !i)
			count_in_row(histogram, visit, NO_FRAME, node, false);
		if (outer != EMPTY_STACK &&
		    symbol_nodes_match(&histogram->symbol_nodes, nodes[outer].frame, outer_index))
			count_in_row(
				histogram, visit,
				projection_of_location(histogram->projection, location).items[i],
				node, is_leaf);
	}
	return passes;
}

static void count_neighbours(struct histogram *histogram, const struct visit *visit)
{
	const struct stack_node *nodes = profile_tree(histogram->profile)->nodes.items;
	const uint32_t *nearest = histogram->symbol_nodes.nearest;
	bool passes = false;

	for (uint32_t node = nearest[visit->entry->key.stack]; node != EMPTY_STACK;
	     node = nearest[nodes[node].parent])
		passes |= count_neighbours_at(histogram, visit, node);
	if (passes && !histogram->gathered && visit->entry->key.column == histogram->column)
		total_add(&histogram->of_symbol, visit->entry->total);
}

static void count_all(struct histogram *histogram)
{
	struct entries entries = profile_entries(histogram->profile);

	vector_each(entry, &entries) {
		if (entry->key.column != histogram->column &&
		    (!histogram->options->is_grouped || histogram->gathered))
			continue;
		if (histogram->symbol_nodes.nearest &&
		    histogram->symbol_nodes.nearest[entry->key.stack] == EMPTY_STACK)
			continue;

		struct visit visit = { entry - entries.items, context_of(histogram, &entry->key),
				       entry };

		(histogram->options->symbol ? count_neighbours : count_frames)(histogram, &visit);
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

static bool row_passes(const struct histogram *histogram, const struct row *row)
{
	const struct histogram_options *options = histogram->options;

	if (!options->name_part && !options->hides_unnamed)
		return true;

	struct projected frame = histogram_frame(histogram, row);
	const char *name = frame.name ?: frame.definition.func;

	/* Without such a key, a row is of no function in particular. */
	if (!sort_keys_with(&options->keys, KEY_NAMES_FUNCTION))
		return true;
	return name && (!options->name_part || strstr(name, options->name_part));
}

static double greatest_share(const struct histogram *histogram, const struct row *row)
{
	double greatest = 0;

	for (uint32_t i = 0; i < profile_column_count(histogram->profile); i++) {
		double share = percent(histogram_figures(histogram, row, i).total.period,
				       profile_column(histogram->profile, i)->total.period);

		greatest = share > greatest ? share : greatest;
	}
	return greatest;
}

static int compare_greatest_shares(const void *left, const void *right, void *histogram)
{
	double a = greatest_share(histogram, *(struct row *const *)left);
	double b = greatest_share(histogram, *(struct row *const *)right);

	return (a < b) - (a > b) ?: compare_ranks(left, right);
}

/* A row that is heavy in any of the columns is worth showing. */
static void rank_group(struct histogram *histogram, size_t most)
{
	vector_each(row, &histogram->rows) {
		if (row_passes(histogram, row))
			vector_push(&histogram->ranked, row);
	}
	histogram->passing = histogram->ranked.count;
	if (histogram->ranked.count)
		qsort_r(histogram->ranked.items, histogram->ranked.count, sizeof(struct row *),
			compare_greatest_shares, histogram);
	histogram->ranked.count = min_u64(histogram->ranked.count, most);
}

static int compare_samples(const void *left, const void *right)
{
	struct row *const *a = left, *const *b = right;

	return compare_u64((*b)->total.samples, (*a)->total.samples) ?: compare_ranks(left, right);
}

static void rank_heaviest(struct histogram *histogram, size_t most)
{
	vector_each(row, &histogram->rows) {
		if (!row_passes(histogram, row))
			continue;
		histogram->passing++;
		if (histogram->ranked.count < most) {
			heap_push(&histogram->ranked, compare_weights, row);
		} else if (most && compare_weights(&row, histogram->ranked.items) > 0) {
			histogram->ranked.items[0] = row;
			heap_sink_first(&histogram->ranked, compare_weights);
		}
	}
	vector_sort(&histogram->ranked, compare_ranks);
}

/* `value` is the first of several strings that follow each other. */
static const char *value_at(const char *value, size_t index)
{
	while (index--)
		value += strlen(value) + 1;
	return value;
}

static const char *context_value(const struct histogram *histogram, const struct row *row,
				 size_t index)
{
	return value_at(pool_text(&histogram->contexts, row->key.context), index);
}

static int compare_times(const void *left, const void *right, void *context)
{
	const struct histogram *histogram = context;
	struct row *const *a = left, *const *b = right;
	size_t index = sort_keys_with(&histogram->options->keys, KEY_ORDERS_ROWS) -
		       histogram->options->keys.items;

	const char *a_time = context_value(histogram, *a, index),
		   *b_time = context_value(histogram, *b, index);

	/* All have the same number of decimals. */
	return compare_u64(strlen(a_time), strlen(b_time)) ?: strcmp(a_time, b_time) ?: compare_ranks(left, right);
}

struct histogram *histogram_new(const struct profile *profile, uint32_t column,
				const struct histogram_options *options, size_t most)
{
	struct histogram *histogram = must_alloc(sizeof(*histogram));

	*histogram = (struct histogram){ options, profile, profile_code(profile), column,
					 .projection = projection_new(profile_code(profile),
								      &options->keys) };
	vector_each(key, &options->keys)
		histogram->has_stack_key |=
			key->type->of_entry && !(key->type->flags & KEY_IGNORES_STACK);
	if (options->symbol) {
		projection_mark_inferred(histogram->projection);
		histogram->symbol_nodes = symbol_nodes_find(profile, options->symbol);
	}
	count_all(histogram);
	(options->is_grouped ? rank_group : rank_heaviest)(histogram, most);
	return histogram;
}

void histogram_keep(struct histogram *histogram, size_t count)
{
	histogram->ranked.count = min_u64(histogram->ranked.count, count);
	if (histogram->ranked.count && sort_keys_with(&histogram->options->keys, KEY_ORDERS_ROWS))
		qsort_r(histogram->ranked.items, histogram->ranked.count, sizeof(struct row *),
			compare_times, histogram);
	else if (histogram->options->is_by_samples)
		vector_sort(&histogram->ranked, compare_samples);
	else if (histogram->options->is_grouped)
		vector_sort(&histogram->ranked, compare_ranks);
}

size_t histogram_row_count(const struct histogram *histogram)
{
	return histogram->passing;
}

const struct row *histogram_row(const struct histogram *histogram, size_t rank)
{
	return rank < histogram->ranked.count ? histogram->ranked.items[rank] : NULL;
}

struct total histogram_of_symbol(const struct histogram *histogram)
{
	return histogram->of_symbol;
}

void histogram_gather_symbol(struct histogram *histogram, struct row_stacks *stacks)
{
	struct entries entries = profile_entries(histogram->profile);

	vector_each(entry, &entries) {
		uint32_t node = symbol_nodes_innermost(&histogram->symbol_nodes, entry->key.stack);

		if (node != EMPTY_STACK && entry->key.column == histogram->column)
			vector_push(stacks, (struct row_stack){ entry - entries.items, node });
	}
}

/* Finds the rows' stacks through `self_rows`, which is far cheaper than counting again. */
static void gather_self(const struct histogram *histogram, struct row_stacks *stacks, size_t count)
{
	/* The rows themselves are too large to stay in the processor's cache. */
	SCOPED_FREE uint32_t *ranks = must_calloc(histogram->rows.count + 1, sizeof(*ranks));

	for (size_t i = 0; i < count; i++) {
		if (histogram->ranked.items[i]->key.frame != NO_FRAME)
			ranks[histogram->ranked.items[i] - histogram->rows.items + 1] = i + 1;
	}
	for (size_t entry = 0; entry < histogram->self_rows.count; entry++) {
		uint32_t rank = ranks[histogram->self_rows.items[entry]];

		if (rank)
			vector_push(&stacks[rank - 1],
				    (struct row_stack){ entry, profile_entries(histogram->profile)
								       .items[entry]
								       .key.stack });
	}
}

void histogram_gather(struct histogram *histogram, struct row_stacks *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		histogram->ranked.items[i]->rank = i + 1;
	if (histogram->options->source == ROWS_SELF) {
		gather_self(histogram, stacks, count);
		return;
	}
	vector_each(row, &histogram->rows)
		row->last_entry = 0;
	histogram->gathered = stacks;
	count_all(histogram);
	histogram->gathered = NULL;
}

struct projected histogram_frame(const struct histogram *histogram, const struct row *row)
{
	return row->key.frame == NO_FRAME ? (struct projected){ 0 }
					  : projection_get(histogram->projection, row->key.frame);
}

/* Returns the name of a row that stands for no function, or NULL. */
static const char *stand_in_of(const struct histogram *histogram, const struct row *row,
			       bool is_for_people)
{
	if (row->key.frame != NO_FRAME)
		return NULL;
	if (histogram->options->symbol)
		return histogram->options->source == ROWS_CALLEES ? "[self]" : "[no caller]";
	return is_for_people ? NO_FRAMES_NAME : UNKNOWN_NAME;
}

void histogram_value(const struct histogram *histogram, const struct row *row, size_t index,
		     const struct short_paths *for_people, struct buffer *b)
{
	const struct sort_key_type *type = histogram->options->keys.items[index].type;
	struct projected frame = histogram_frame(histogram, row);

	if (type->of_frame)
		type->of_frame(&(struct shown_frame){ histogram->code, &frame, for_people,
						      stand_in_of(histogram, row, for_people) },
			       b);
	else if (type->of_source)
		buffer_text(b, frame.texts ? value_at(frame.texts, index) : UNKNOWN_NAME);
	else
		short_paths_put(type->flags & KEY_IS_PATH ? for_people : NULL,
				context_value(histogram, row, index), b);
}

void histogram_free(struct histogram *histogram)
{
	if (!histogram)
		return;
	projection_free(histogram->projection);
	pool_free(&histogram->contexts);
	table_free(&histogram->known_contexts);
	table_free(&histogram->rows);
	table_free(&histogram->mixed_rows);
	vector_free(&histogram->first_rows);
	vector_free(&histogram->ranked);
	vector_free(&histogram->figures);
	vector_free(&histogram->self_rows);
	symbol_nodes_free(&histogram->symbol_nodes);
	stack_path_free(&histogram->path);
	free(histogram);
}
