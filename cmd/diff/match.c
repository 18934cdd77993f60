// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/diff/match.h"

#include <math.h>

#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/io/path.h"
#include "util/model/code/code.h"
#include "util/model/code/identity.h"
#include "util/symbols/naming/names.h"
#include "util/symbols/runtime/runtime.h"

/* A position is a line and a column as one number, so that minified code has an order too. */
#define LINE (INT64_C(1) << 24)
/* How far a function without a name of its own may lie from where its neighbours put it. */
#define FARTHEST_STRAY (25 * LINE)
/* How many functions are tried at one position, which all instances of a template share. */
#define MOST_AT_ONE_PLACE 32

enum side {
	EARLIER,
	LATER
};

struct candidate {
	const char *func;
	uint32_t name; /* its stable name, in `names` */
	uint32_t
		place; /* in its side's `places`; from pair_functions() on, in the earlier side's */
	uint32_t object; /* in its side's `places` */
	int64_t position;
	double cost;
	uint32_t number, partner;
	bool is_generic; /* its name does not single it out */
};

struct match_side {
	struct pool places;
	struct numbers place_partners;
	VECTOR(struct candidate) functions;
};

/*
 * A function that is certainly the same on both sides, and so shows how far its neighbours have
 * moved.
 */
struct anchor {
	int64_t position, shift;
};

struct pairing {
	int64_t distance;
	struct candidate *earlier, *later;
};

struct matcher {
	struct pool names;
	struct match_side sides[2];
	TABLE(struct name_use {
		uint32_t key;
		uint32_t counts[2];
		uint32_t functions[2];
	}) uses;
	VECTOR(struct anchor) anchors; /* of the current file, by position */
	VECTOR(struct pairing) pairings;
};

/* The functions of one stable name in one file. */
struct group {
	struct candidate *items;
	size_t count;
};

static void add_side(struct matcher *matcher, enum side side, const struct identities *identities)
{
	struct match_side *match_side = &matcher->sides[side];
	SCOPED(buffer) name = { 0 };

	vector_each(identity, identities) {
		name.size = 0;

		const char *line = strstr(identity->func ?: "", LINE_MARK);
		SCOPED_FREE char *plain =
			line ? must_strndup(identity->func, line - identity->func) : NULL;
		bool is_generic =
			(identity->func && put_stable_name(plain ?: identity->func, &name)) || line;
		struct candidate function = {
			.func = identity->func ?: "",
			.name = pool_intern_string(&matcher->names, buffer_terminated(&name)),
			.place = pool_intern_string(&match_side->places, identity->place),
			.object = pool_intern_string(&match_side->places,
						     identity->object ?: identity->place),
			.position = identity->line * LINE +
				    (int64_t)min_u64(identity->column, LINE - 1),
			.cost = identity->cost,
			.number = match_side->functions.count,
			.partner = UNMATCHED,
			.is_generic = is_generic,
		};
		struct name_use *use = table_get(&matcher->uses, function.name);

		use->counts[side] += identity->func && !is_generic ? 1 : 2;
		use->functions[side] = function.number;
		vector_push(&match_side->functions, function);
	}
	while (match_side->place_partners.count < match_side->places.entries.count)
		vector_push(&match_side->place_partners, UNMATCHED);
}

static size_t common_end(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), length = 0;

	while (length < a_length && length < b_length &&
	       a[a_length - 1 - length] == b[b_length - 1 - length])
		length++;
	return length + (a_length == b_length && length == a_length);
}

/* A side's files and objects, sorted by their paths read backwards. */
struct sorted_places {
	struct sorted_place {
		const char *path;
		uint32_t number;
	} * items;
	size_t count, capacity;
};

static int compare_endings(const void *left, const void *right)
{
	const char *a = ((const struct sorted_place *)left)->path,
		   *b = ((const struct sorted_place *)right)->path;
	size_t a_length = strlen(a), b_length = strlen(b), common = common_end(a, b);

	if (common >= a_length || common >= b_length)
		return compare_u64(a_length, b_length);
	return compare_u64((uint8_t)a[a_length - 1 - common], (uint8_t)b[b_length - 1 - common]);
}

struct namesakes {
	uint32_t key;
	struct sorted_places places[2];
};

/* Returns the candidate whose path ends most like that of `place`, or NULL if there is a tie. */
static const struct sorted_place *most_alike(const struct sorted_place *place,
					     const struct sorted_places *candidates)
{
	const struct sorted_place *best = NULL;
	size_t low = 0, longest = 0;

	for (size_t high = candidates->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_endings(&candidates->items[middle], place) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	/* The best match is next to where the path would sort, and any tie is next to the best. */
	for (size_t i = low - min_u64(low, 2); i < min_u64(low + 2, candidates->count); i++) {
		size_t length = common_end(place->path, candidates->items[i].path);

		best = length > longest ? &candidates->items[i] : length == longest ? NULL : best;
		longest = max_u64(longest, length);
	}
	return best;
}

static void pair_places(struct matcher *matcher, uint32_t earlier, uint32_t later)
{
	uint32_t *a = &matcher->sides[EARLIER].place_partners.items[earlier],
		 *b = &matcher->sides[LATER].place_partners.items[later];

	if (*a != UNMATCHED || *b != UNMATCHED)
		return;
	*a = later;
	*b = earlier;
}

static void pair_places_by_path(struct matcher *matcher)
{
	TABLE(struct namesakes) by_name = { 0 };
	SCOPED(pool) base_names = { 0 };

	for (enum side side = EARLIER; side <= LATER; side++) {
		const struct pool *places = &matcher->sides[side].places;

		for (uint32_t number = 0; number < places->entries.count; number++) {
			const char *path = pool_text(places, number);
			struct namesakes *all = table_get(
				&by_name, pool_intern_string(&base_names, path_name(path)));

			vector_push(&all->places[side], (struct sorted_place){ path, number });
		}
	}
	vector_each(all, &by_name) {
		vector_sort(&all->places[EARLIER], compare_endings);
		vector_sort(&all->places[LATER], compare_endings);
		vector_each(place, &all->places[LATER]) {
			const struct sorted_place *best = most_alike(place, &all->places[EARLIER]);

			if (best && most_alike(best, &all->places[LATER]) == place)
				pair_places(matcher, best->number, place->number);
		}
		vector_free(&all->places[EARLIER]);
		vector_free(&all->places[LATER]);
	}
	table_free(&by_name);
}

static bool is_unique(const struct name_use *use)
{
	return use->counts[EARLIER] == 1 && use->counts[LATER] == 1;
}

/* A file or a binary that was renamed still has its functions. */
static void pair_places_by_content(struct matcher *matcher)
{
	const struct match_side *earlier = &matcher->sides[EARLIER],
				*later = &matcher->sides[LATER];

	vector_each(use, &matcher->uses) {
		if (!is_unique(use))
			continue;

		const struct candidate *a = &earlier->functions.items[use->functions[EARLIER]],
				       *b = &later->functions.items[use->functions[LATER]];

		pair_places(matcher, a->place, b->place);
		pair_places(matcher, a->object, b->object);
	}
}

static void pair(struct candidate *earlier, struct candidate *later)
{
	if (earlier->partner != UNMATCHED || later->partner != UNMATCHED)
		return;
	earlier->partner = later->number;
	later->partner = earlier->number;
}

static int compare_groups(const struct candidate *a, const struct candidate *b)
{
	return compare_u64(a->place, b->place) ?: compare_u64(a->name, b->name);
}

static int compare_functions(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare_groups(a, b) ?: compare_u64(a->position, b->position) ?: strverscmp(a->func, b->func) ?: compare_u64(a->number, b->number);
}

static int compare_anchors(const void *left, const void *right)
{
	return compare_u64(((const struct anchor *)left)->position,
			   ((const struct anchor *)right)->position);
}

static double cost_apart(const struct pairing *pairing)
{
	return fabs(pairing->earlier->cost - pairing->later->cost);
}

static int compare_pairings(const void *left, const void *right)
{
	const struct pairing *a = left, *b = right;

	return compare_u64(a->distance, b->distance) ?: (cost_apart(a) > cost_apart(b)) - (cost_apart(a) < cost_apart(b)) ?:
	       compare_u64(a->earlier->number, b->earlier->number) ?: compare_u64(a->later->number, b->later->number);
}

/*
 * Proposes as partners the functions of `later` that are nearest before and after the position
 * where `earlier` is expected.
 */
static void propose_near(struct matcher *matcher, struct candidate *earlier, struct group later,
			 int64_t shift)
{
	int64_t expected = earlier->position + shift;
	size_t after = vector_count_up_to(&later, position, expected);
	size_t end = min_u64(after + MOST_AT_ONE_PLACE, later.count);

	for (size_t i = after - min_u64(after, MOST_AT_ONE_PLACE); i < end; i++) {
		int64_t position = later.items[i].position, distance = llabs(position - expected);

		if (position == later.items[i < after ? after - 1 : after].position &&
		    (!earlier->is_generic || distance <= FARTHEST_STRAY))
			vector_push(&matcher->pairings,
				    (struct pairing){ distance, earlier, &later.items[i] });
	}
}

/* Assumes that each function has moved as far as the anchor before it or the anchor after it. */
static void pair_by_position(struct matcher *matcher, struct group earlier, struct group later)
{
	matcher->pairings.count = 0;
	vector_each(function, &earlier) {
		size_t after = vector_count_up_to(&matcher->anchors, position, function->position);

		propose_near(matcher, function, later,
			     after ? matcher->anchors.items[after - 1].shift : 0);
		if (after < matcher->anchors.count)
			propose_near(matcher, function, later, matcher->anchors.items[after].shift);
	}
	vector_sort(&matcher->pairings, compare_pairings);
	vector_each(pairing, &matcher->pairings)
		pair(pairing->earlier, pairing->later);
}

/*
 * Whether the groups have several functions, which have kept their whole names and their distances
 * from each other.
 */
static bool have_moved_as_one(struct group earlier, struct group later)
{
	int64_t shift = later.items->position - earlier.items->position;

	for (size_t i = 0; i < earlier.count; i++) {
		if (later.items[i].position - earlier.items[i].position != shift ||
		    strcmp(earlier.items[i].func, later.items[i].func) != 0)
			return false;
	}
	return earlier.count > 1;
}

static void pair_namesakes(struct matcher *matcher, struct group earlier, struct group later)
{
	bool has_positions = earlier.items->position && later.items->position;
	bool goes_in_order = earlier.count == later.count &&
			     (!has_positions || !matcher->anchors.count ||
			      !earlier.items->is_generic || have_moved_as_one(earlier, later));

	for (size_t i = 0; goes_in_order && i < earlier.count; i++)
		pair(&earlier.items[i], &later.items[i]);
	if (goes_in_order)
		return;
	if (has_positions) {
		pair_by_position(matcher, earlier, later);
		return;
	}
	/* With no positions to go by, pair by whole names, by which both lists are sorted. */
	for (size_t i = 0, j = 0; i < earlier.count && j < later.count;) {
		int order = strverscmp(earlier.items[i].func, later.items[j].func);

		if (!order)
			pair(&earlier.items[i], &later.items[j]);
		i += order <= 0;
		j += order >= 0;
	}
}

/* Splits off the functions at the front that agree with the first in their place, or also in their
 * name. */
static struct group take_alike(struct group *rest, bool by_name)
{
	struct group taken = { rest->items, 1 };

	while (taken.count < rest->count && taken.items[taken.count].place == taken.items->place &&
	       (!by_name || taken.items[taken.count].name == taken.items->name))
		taken.count++;
	*rest = (struct group){ rest->items + taken.count, rest->count - taken.count };
	return taken;
}

/* Steps through two sorted lists, to the next group that both have. */
static bool next_common(struct group rests[2], bool by_name, struct group found[2])
{
	while (rests[EARLIER].count && rests[LATER].count) {
		int order = by_name ? compare_groups(rests[EARLIER].items, rests[LATER].items)
				    : compare_u64(rests[EARLIER].items->place,
						  rests[LATER].items->place);

		if (order <= 0)
			found[EARLIER] = take_alike(&rests[EARLIER], by_name);
		if (order >= 0)
			found[LATER] = take_alike(&rests[LATER], by_name);
		if (!order)
			return true;
	}
	return false;
}

static bool is_alone_and_bare(struct group group)
{
	return group.count == 1 && !group.items->func[func_bare_length(group.items->func)];
}

/* A C++ function's name gets its parameters once it has an overload, so "f" may now be "f(int)". */
static void pair_with_overloads(struct matcher *matcher, const struct group files[2])
{
	SCOPED(buffer) name = { 0 };
	struct group named[2];

	for (enum side side = EARLIER; side <= LATER; side++) {
		vector_each(function, &files[side]) {
			size_t length = func_bare_length(function->func);

			if (function->is_generic || !function->func[length])
				continue;
			name.size = 0;
			buffer_bytes(&name, function->func, length);
			function->name =
				pool_intern_string(&matcher->names, buffer_terminated(&name));
		}
		vector_sort(&files[side], compare_functions);
	}
	for (struct group rests[2] = { files[EARLIER], files[LATER] };
	     next_common(rests, true, named);) {
		if (!named[EARLIER].items->is_generic &&
		    (is_alone_and_bare(named[EARLIER]) || is_alone_and_bare(named[LATER])))
			pair_namesakes(matcher, named[EARLIER], named[LATER]);
	}
}

static void pair_within_file(struct matcher *matcher, const struct group files[2])
{
	struct group named[2];

	matcher->anchors.count = 0;
	for (struct group rests[2] = { files[EARLIER], files[LATER] };
	     next_common(rests, true, named);) {
		const struct candidate *a = named[EARLIER].items, *b = named[LATER].items;

		if (named[EARLIER].count == 1 && named[LATER].count == 1 && !a->is_generic &&
		    a->position && b->position)
			vector_push(&matcher->anchors,
				    (struct anchor){ a->position, b->position - a->position });
	}
	vector_sort(&matcher->anchors, compare_anchors);
	for (struct group rests[2] = { files[EARLIER], files[LATER] };
	     next_common(rests, true, named);)
		pair_namesakes(matcher, named[EARLIER], named[LATER]);
	pair_with_overloads(matcher, files);
}

static void pair_functions(struct matcher *matcher)
{
	struct match_side *earlier = &matcher->sides[EARLIER], *later = &matcher->sides[LATER];
	struct group files[2];

	/* A name that each side has once is one function, even if it has gone to another file. */
	vector_each(use, &matcher->uses) {
		if (is_unique(use))
			pair(&earlier->functions.items[use->functions[EARLIER]],
			     &later->functions.items[use->functions[LATER]]);
	}
	vector_each(function, &later->functions)
		function->place = later->place_partners.items[function->place];
	vector_sort(&earlier->functions, compare_functions);
	vector_sort(&later->functions, compare_functions);
	for (struct group rests[2] = { { earlier->functions.items, earlier->functions.count },
				       { later->functions.items, later->functions.count } };
	     next_common(rests, false, files);)
		pair_within_file(matcher, files);
}

static void matcher_free(struct matcher *matcher)
{
	pool_free(&matcher->names);
	for (enum side side = EARLIER; side <= LATER; side++) {
		pool_free(&matcher->sides[side].places);
		vector_free(&matcher->sides[side].place_partners);
		vector_free(&matcher->sides[side].functions);
	}
	table_free(&matcher->uses);
	vector_free(&matcher->anchors);
	vector_free(&matcher->pairings);
}

uint32_t *match_functions(const struct identities *earlier, const struct identities *later)
{
	uint32_t *partners = must_calloc(later->count, sizeof(*partners));
	SCOPED(matcher) matcher = { 0 };

	add_side(&matcher, EARLIER, earlier);
	add_side(&matcher, LATER, later);
	pair_places_by_path(&matcher);
	pair_places_by_content(&matcher);
	pair_functions(&matcher);
	vector_each(function, &matcher.sides[LATER].functions)
		partners[function->number] = function->partner;
	return partners;
}
