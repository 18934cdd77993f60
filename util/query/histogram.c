// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/histogram.h"

#include <inttypes.h>

#include "format/base/heap.h"
#include "format/base/pool.h"
#include "util/stack/category.h"
#include "util/stack/labels.h"

struct known_context {
	struct context_key {
		uint32_t thread, labels, category;
	} key;
	uint32_t number; /* plus 1 */
};

struct histogram {
	const struct histogram_options *options;
	const struct profile *profile;
	const struct code *code;
	uint32_t column;
	struct spots *spots;
	struct pool contexts; /* each has a string for every key; it is empty for one of a frame */
	TABLE(struct known_context) known_contexts;

	TABLE(struct row) rows;
	struct numbers first_rows; /* by spot, plus 1: most have only one, which so needs no hash */
	VECTOR(struct row *) ranked;
	size_t passing;
	VECTOR(struct row_figures)
	figures; /* by row, then by column; only if the options need them */
	struct total of_symbol;
	struct numbers self_rows; /* by entry: 1 + the row of its innermost frame */
	VECTOR(uint64_t)
	symbol_at; /* by location: 1, and above that a bit for each source that is it */
	struct row_stacks *gathered; /* by rank, while histogram_gather() runs */
};

/* An entry on its way into rows. */
struct visit {
	uint32_t number, context;
	const struct entry *entry;
	struct frame_list stack;
};

static void put_context_value(const struct histogram *histogram, const struct entry_key *entry,
			      const struct sort_key *key, struct buffer *b)
{
	const struct profile_thread *thread = profile_thread(histogram->profile, entry->thread);

	if (key->kind == SORT_COMM)
		buffer_text(b, thread->comm ?: UNKNOWN_NAME);
	else if (key->kind == SORT_PID || key->kind == SORT_TID)
		buffer_printf(b, "%" PRId32, key->kind == SORT_PID ? thread->pid : thread->tid);
	else if (key->kind == SORT_CATEGORY)
		buffer_text(b, category_names[entry->category]);
	else if (key->kind >= SORT_FIRST_LABEL)
		buffer_text(
			b, labels_find(profile_labels(histogram->profile, entry->labels), key->name)
				   ?: UNKNOWN_NAME);
	buffer_u8(b, 0);
}

static uint32_t context_of(struct histogram *histogram, const struct entry_key *entry)
{
	const struct sort_keys *keys = &histogram->options->keys;
	struct known_context *known =
		table_get(&histogram->known_contexts,
			  (struct context_key){ entry->thread, entry->labels, entry->category });

	if (!known->number) {
		SCOPED(buffer) values = { 0 };

		for (size_t i = 0; i < keys->count; i++)
			put_context_value(histogram, entry, &keys->items[i], &values);
		known->number = 1 + pool_intern(&histogram->contexts, values.data, values.size);
	}
	return known->number - 1;
}

static struct row *row_for(struct histogram *histogram, struct row_key key)
{
	uint32_t *first = vector_slot(&histogram->first_rows, (uint32_t)(key.spot + 1));

	if (!*first) {
		vector_push(&histogram->rows, (struct row){ .key = key });
		*first = histogram->rows.count;
	}

	struct row *row = &histogram->rows.items[*first - 1];

	return row->key.context == key.context ? row : table_get(&histogram->rows, key);
}

/* Finds the category that has more than half, if one has, without a sum for each. */
static void vote(struct row *row, enum category category, uint64_t weight)
{
	if (row->category == category) {
		row->category_lead += weight;
	} else if (row->category_lead >= weight) {
		row->category_lead -= weight;
	} else {
		row->category = category;
		row->category_lead = weight - row->category_lead;
	}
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

/* `at` is the frame that the spot is of. */
static void count_in_row(struct histogram *histogram, const struct visit *visit, uint32_t spot,
			 size_t at, bool is_self)
{
	struct row *row = row_for(histogram, (struct row_key){ spot, visit->context });

	if (row->last_entry == visit->number + 1)
		return;
	row->last_entry = visit->number + 1;
	if (histogram->gathered) {
		if (row->rank && spot != NO_SPOT)
			vector_push(&histogram->gathered[row->rank - 1],
				    (struct row_stack){ visit->number, at });
		return;
	}
	if (unlikely(histogram->options->is_grouped || histogram->options->splits_modes))
		add_figures(histogram, row, visit->entry, is_self);
	if (visit->entry->key.column != histogram->column)
		return;
	total_add(&row->total, visit->entry->total);
	if (is_self) {
		total_add(&row->self, visit->entry->total);
		vote(row, visit->entry->key.category, visit->entry->total.samples);
		*vector_slot(&histogram->self_rows, visit->number) =
			row - histogram->rows.items + 1;
	}
}

static void count_frames(struct histogram *histogram, const struct visit *visit)
{
	struct frame_list stack = visit->stack;
	uint32_t leaf = profile_leaf(histogram->profile, visit->entry->key.stack);

	count_in_row(histogram, visit,
		     leaf != NO_LEAF ? spots_of_self(histogram->spots, leaf) : NO_SPOT, 0, true);
	for (size_t at = 0; histogram->options->source == ROWS_CHILDREN && at < stack.count; at++) {
		struct frame_list spots = spots_of_all(histogram->spots, stack.items[at]);

		vector_each(spot, &spots)
			count_in_row(histogram, visit, *spot, at, false);
	}
}

static bool is_the_symbol(struct histogram *histogram, uint32_t location, size_t source)
{
	const size_t most = 62;
	uint64_t *known = vector_slot(&histogram->symbol_at, location);
	const struct code *code = histogram->code;
	const char *symbol = histogram->options->symbol;

	if (likely(*known && source < most))
		return *known >> (source + 1) & 1;

	struct sources sources = code_sources(code, location);

	*known = 1 | (!sources.count && location_is_in(code, location, symbol)) << 1;
	for (size_t i = 0; i < min_u64(sources.count, most); i++)
		*known |= (uint64_t)source_is_named(code, code_function_at(code, location),
						    &sources.items[i], symbol)
			  << (i + 1);
	return source < most ? *known >> (source + 1) & 1
			     : source_is_named(code, code_function_at(code, location),
					       &sources.items[source], symbol);
}

static void count_neighbours(struct histogram *histogram, const struct visit *visit)
{
	bool wants_callers = histogram->options->source == ROWS_CALLERS;
	bool passes = false, follows_symbol = false;
	uint32_t inner = NO_SPOT;
	size_t inner_at = 0;

	for (size_t at = 0; at < visit->stack.count; at++) {
		struct frame_list spots = spots_of_all(histogram->spots, visit->stack.items[at]);

		for (size_t i = 0; i < spots.count; inner = spots.items[i++], inner_at = at) {
			if (wants_callers && follows_symbol)
				count_in_row(histogram, visit, spots.items[i], at, false);
			follows_symbol = is_the_symbol(histogram, visit->stack.items[at], i);
			passes |= follows_symbol;
			if (!wants_callers && follows_symbol)
				count_in_row(histogram, visit, inner, inner_at,
					     inner != NO_SPOT && !inner_at);
		}
	}
	if (wants_callers && follows_symbol)
		count_in_row(histogram, visit, NO_SPOT, 0, false);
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

		struct visit visit = { entry - entries.items, context_of(histogram, &entry->key),
				       entry, profile_stack(histogram->profile, entry->key.stack) };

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

	struct spot spot = histogram_spot(histogram, row);
	const char *name = spot.name ?: spot.definition.func;

	/* Without such a key, a row is of no function in particular. */
	if (!sort_keys_have_function(&options->keys))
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

static const char *context_value(const struct histogram *histogram, const struct row *row,
				 size_t index)
{
	const char *value = pool_text(&histogram->contexts, row->key.context);

	while (index--)
		value += strlen(value) + 1;
	return value;
}

static int compare_times(const void *left, const void *right, void *context)
{
	const struct histogram *histogram = context;
	struct row *const *a = left, *const *b = right;
	size_t index = 0;

	while (histogram->options->keys.items[index].kind != SORT_TIME)
		index++;

	const char *a_time = context_value(histogram, *a, index),
		   *b_time = context_value(histogram, *b, index);

	/* All have the same number of decimals. */
	return compare_u64(strlen(a_time), strlen(b_time)) ?: strcmp(a_time, b_time) ?: compare_ranks(left, right);
}

struct histogram *histogram_new(const struct profile *profile, uint32_t column,
				const struct histogram_options *options, size_t most)
{
	struct histogram *histogram = must_alloc(sizeof(*histogram));

	*histogram =
		(struct histogram){ options, profile, profile_code(profile), column,
				    .spots = spots_new(profile_code(profile), &options->keys) };
	count_all(histogram);
	(options->is_grouped ? rank_group : rank_heaviest)(histogram, most);
	return histogram;
}

void histogram_keep(struct histogram *histogram, size_t count)
{
	histogram->ranked.count = min_u64(histogram->ranked.count, count);
	if (histogram->ranked.count && sort_keys_have(&histogram->options->keys, SORT_TIME))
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

/* Far cheaper than counting again. */
static void gather_self(const struct histogram *histogram, struct row_stacks *stacks, size_t count)
{
	/* The rows themselves are too large to stay in the processor's cache. */
	SCOPED_FREE uint32_t *ranks = must_calloc(histogram->rows.count + 1, sizeof(*ranks));

	for (size_t i = 0; i < count; i++) {
		if (histogram->ranked.items[i]->key.spot != NO_SPOT)
			ranks[histogram->ranked.items[i] - histogram->rows.items + 1] = i + 1;
	}
	for (size_t entry = 0; entry < histogram->self_rows.count; entry++) {
		uint32_t rank = ranks[histogram->self_rows.items[entry]];

		if (rank)
			vector_push(&stacks[rank - 1], (struct row_stack){ entry, 0 });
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

struct spot histogram_spot(const struct histogram *histogram, const struct row *row)
{
	return row->key.spot == NO_SPOT ? (struct spot){ 0 }
					: spots_get(histogram->spots, row->key.spot);
}

enum category histogram_category(const struct row *row)
{
	return row->category_lead ? row->category : CATEGORY_COUNT;
}

static void put_name(const struct histogram *histogram, const struct row *row, bool as_func,
		     const struct short_paths *for_people, struct buffer *b)
{
	struct spot spot = histogram_spot(histogram, row);

	if (row->key.spot == NO_SPOT && histogram->options->symbol)
		buffer_text(b,
			    histogram->options->source == ROWS_CALLEES ? "[self]" : "[no caller]");
	else if (!for_people)
		buffer_text(b, (as_func ? spot.definition.func : spot.name) ?: UNKNOWN_NAME);
	else if (row->key.spot == NO_SPOT)
		buffer_text(b, "[no frames]");
	else
		spot_put_name(histogram->code, &spot, as_func, b);
	if (for_people && as_func)
		spot_put_home(&spot, for_people, b);
}

static void put_path(struct buffer *b, const char *path, const struct short_paths *for_people)
{
	buffer_text(b, !path	    ? UNKNOWN_NAME
		       : for_people ? short_paths_get(for_people, path)
				    : path);
}

void histogram_value(const struct histogram *histogram, const struct row *row, size_t index,
		     const struct short_paths *for_people, struct buffer *b)
{
	enum sort_kind kind = histogram->options->keys.items[index].kind;
	struct spot spot = histogram_spot(histogram, row);

	switch (kind) {
	case SORT_DSO:
		put_path(b, spot.dso, for_people);
		break;
	case SORT_SYM:
	case SORT_SYMOFF:
	case SORT_FUNC:
		put_name(histogram, row, kind == SORT_FUNC, for_people, b);
		if (spot.name && kind == SORT_SYMOFF)
			buffer_printf(b, "+0x%" PRIx32, spot.offset);
		break;
	case SORT_TIER:
		buffer_text(b, tier_name(spot.tier) ?: UNKNOWN_NAME);
		break;
	case SORT_SRCFILE:
	case SORT_SRCLINE:
		put_path(b, spot.file, for_people);
		if (spot.line && kind == SORT_SRCLINE)
			buffer_printf(b, ":%" PRIu32, spot.line);
		break;
	case SORT_ACCESS:
		put_path(b, context_value(histogram, row, index),
			 strcmp(histogram->options->keys.items[index].name, "dso_daddr")
				 ? NULL
				 : for_people);
		break;
	default:
		buffer_text(b, context_value(histogram, row, index));
	}
}

void histogram_free(struct histogram *histogram)
{
	if (!histogram)
		return;
	spots_free(histogram->spots);
	pool_free(&histogram->contexts);
	table_free(&histogram->known_contexts);
	table_free(&histogram->rows);
	vector_free(&histogram->first_rows);
	vector_free(&histogram->ranked);
	vector_free(&histogram->figures);
	vector_free(&histogram->self_rows);
	vector_free(&histogram->symbol_at);
	free(histogram);
}

void row_stacks_fetch_ahead(const struct row_stacks *stacks, const struct row_stack *member,
			    const struct profile *profile)
{
	const struct entry *entries = profile_entries(profile).items;
	size_t left = stacks->items + stacks->count - member;

	if (left > 2 * STACKS_AHEAD)
		__builtin_prefetch(&entries[member[2 * STACKS_AHEAD].entry]);
	if (left > STACKS_AHEAD)
		profile_fetch_stack(profile, entries[member[STACKS_AHEAD].entry].key.stack);
}
