// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/call_paths.h"

#include "format/base/arena.h"
#include "format/base/heap.h"

/* Recursion is folded if it goes through at most so many functions, for at least so many frames. */
#define LONGEST_CYCLE 4
#define SHORTEST_FOLD 4
/* Deep stacks all differ somewhere. A path ends where it would speak for less than this part. */
#define SMALLEST_PART 10
#define END_OF_STACK (UINT32_MAX - 1)

struct candidate {
	const struct entry *entry;
	const uint32_t *frames;
	uint32_t count;
	uint32_t folded;
	bool is_cut; /* at the depth asked for */
	bool is_taken;
};

/*
 * The candidates that agree up to some depth, which lie together. It is
 * split when first entered.
 */
struct branch {
	uint64_t period;	 /* of those not yet taken */
	struct branch *children; /* a heap with the heaviest first; NULL until it is split */
	uint32_t child_count;
	uint32_t first, count;
};

struct group {
	uint32_t key; /* a frame */
	uint32_t count;
	uint64_t period;
};

typedef TABLE(struct group) group_table;

struct finder {
	const struct profile *profile;
	const struct code *code;
	const struct call_path_options *options;
	VECTOR(struct candidate) candidates, unsorted;
	VECTOR(struct branch *) trail; /* from the root to the branch in hand */
	struct numbers scratch;	       /* the frames of the candidate in hand */
	struct numbers passed;	       /* the functions of its stack so far */
	struct arena arena;
};

static uint32_t function_in(const struct finder *finder, const struct stack_node *node)
{
	return code_location(finder->code, node->frame)->function;
}

/* How many frames from `node` outwards are of the functions in the cycle that was just passed. */
static size_t repeats_from(const struct finder *finder, const struct stack_node *nodes,
			   uint32_t node)
{
	const uint32_t *end = finder->passed.items + finder->passed.count;
	uint32_t first = function_in(finder, &nodes[node]);
	size_t length = 0, repeats = 0;

	do {
		if (length == LONGEST_CYCLE || length == finder->passed.count)
			return 0;
	} while (*(end - ++length) != first);
	if (!code_function(finder->code, first)->key.name)
		return 0;
	for (bool in_cycle = true; in_cycle && node != EMPTY_STACK; node = nodes[node].parent) {
		uint32_t function = function_in(finder, &nodes[node]);

		in_cycle = false;
		for (size_t i = 1; i <= length; i++)
			in_cycle |= *(end - i) == function;
		repeats += in_cycle;
	}
	return repeats;
}

static struct candidate make_candidate(struct finder *finder, const struct row_stack *member)
{
	struct candidate candidate = {
		.entry = &profile_entries(finder->profile).items[member->entry]
	};
	const struct stack_node *nodes = profile_stacks(finder->profile)->nodes.items;
	uint32_t node = member->node;

	finder->passed.count = finder->scratch.count = 0;
	while (node != EMPTY_STACK && finder->scratch.count < finder->options->depth) {
		size_t repeats = finder->options->exact ? 0 : repeats_from(finder, nodes, node);

		/* The first repeat stays, to show where the recursive call is. */
		vector_push(&finder->scratch, nodes[node].frame);
		if (repeats > SHORTEST_FOLD) {
			vector_push(&finder->scratch, RECURSION);
			candidate.folded = max_u64(candidate.folded, repeats - 1);
		}
		for (size_t steps = repeats > SHORTEST_FOLD ? repeats : 1; steps--;
		     node = nodes[node].parent)
			vector_push(&finder->passed, function_in(finder, &nodes[node]));
	}
	candidate.count = finder->scratch.count;
	candidate.is_cut = node != EMPTY_STACK;
	candidate.frames = arena_copy(&finder->arena, finder->scratch.items,
				      candidate.count * sizeof(uint32_t));
	return candidate;
}

static uint32_t frame_or_end(const struct candidate *candidate, size_t depth)
{
	return depth < candidate->count ? candidate->frames[depth] : END_OF_STACK;
}

/* By their frame at `depth`, in the order in which those first appear. */
static void count_groups(const struct finder *finder, const struct branch *branch, size_t depth,
			 group_table *groups)
{
	for (size_t i = 0; i < branch->count; i++) {
		const struct candidate *candidate = &finder->candidates.items[branch->first + i];

		if (!candidate->is_taken) {
			struct group *group = table_get(groups, frame_or_end(candidate, depth));

			group->count++;
			group->period += candidate->entry->total.period;
		}
	}
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return compare_u64(b->period, a->period) ?: compare_u64(a->first, b->first);
}

static void split(struct finder *finder, struct branch *branch, size_t depth)
{
	struct candidate *candidates = finder->candidates.items;
	group_table groups = { 0 };
	uint32_t first = branch->first;

	count_groups(finder, branch, depth, &groups);
	branch->children = arena_alloc(&finder->arena, groups.count * sizeof(*branch));
	vector_each(group, &groups) {
		branch->children[branch->child_count++] =
			(struct branch){ .period = group->period, .first = first };
		first += group->count;
	}
	vector_reserve(&finder->unsorted, branch->count);
	memcpy(finder->unsorted.items, candidates + branch->first,
	       branch->count * sizeof(*candidates));
	finder->unsorted.count = branch->count;
	vector_each(candidate, &finder->unsorted) {
		struct branch *child =
			&branch->children[table_get(&groups, frame_or_end(candidate, depth)) -
					  groups.items];

		candidates[child->first + child->count++] = *candidate;
	}
	qsort(branch->children, branch->child_count, sizeof(*branch), compare_branches);
	table_free(&groups);
}

/* A single stack needs no branches of its own. */
static struct branch *heaviest_child(struct finder *finder, struct branch *branch, size_t depth)
{
	if (branch->count == 1)
		return branch;
	if (!branch->children)
		split(finder, branch, depth);
	return branch->children;
}

/* Removes the branch at the end of the trail, and those that this leaves empty. */
static void prune(struct finder *finder)
{
	struct branch **trail = finder->trail.items;
	size_t at = finder->trail.count - 1;
	uint64_t period = trail[at]->period;

	trail[at]->child_count = 0;
	while (at--) {
		struct branch *parent = trail[at];

		parent->period -= period;
		if (!parent->children[0].child_count)
			parent->children[0] = parent->children[--parent->child_count];

		struct {
			struct branch *items;
			size_t count;
		} heap = { parent->children, parent->child_count };

		heap_sink_first(&heap, compare_branches);
	}
}

static uint32_t hottest_own_frame(const struct finder *finder, const struct branch *branch)
{
	group_table groups = { 0 };
	struct group best = { 0 };

	count_groups(finder, branch, 0, &groups);
	vector_each(group, &groups) {
		if (!best.count || group->period > best.period)
			best = *group;
	}
	table_free(&groups);
	return best.key;
}

/* Gives what is left of the branch to the path. */
static void settle(struct finder *finder, struct call_path *path, const struct branch *branch)
{
	const struct entry *heaviest = NULL;

	path->frames.items[0] = hottest_own_frame(finder, branch);
	for (size_t i = 0; i < branch->count; i++) {
		struct candidate *candidate = &finder->candidates.items[branch->first + i];

		if (candidate->is_taken)
			continue;
		candidate->is_taken = true;
		total_add(&path->total, candidate->entry->total);
		path->most_folded = max_u64(path->most_folded, candidate->folded);
		path->continues |= candidate->is_cut || candidate->count > path->frames.count;
		if (!heaviest || candidate->entry->total.period > heaviest->total.period)
			heaviest = candidate->entry;
	}
	if (heaviest)
		path->stop = heaviest->key.stop;
}

static struct call_path take_heaviest_path(struct finder *finder, struct branch *branch,
					   uint64_t period_left)
{
	uint64_t least = finder->options->exact ? 0 : period_left / SMALLEST_PART;
	struct call_path path = { 0 };

	finder->trail.count = 0;
	vector_push(&finder->trail, branch);
	vector_push(&path.frames, 0);
	for (size_t depth = 1;; depth++) {
		struct branch *child = heaviest_child(finder, branch, depth);
		uint32_t frame = frame_or_end(&finder->candidates.items[child->first], depth);

		if (depth > 1 && child->period < least)
			break;
		if (child != branch)
			vector_push(&finder->trail, child);
		branch = child;
		if (frame == END_OF_STACK)
			break;
		vector_push(&path.frames, frame);
	}
	settle(finder, &path, branch);
	prune(finder);
	return path;
}

static int compare_paths(const void *left, const void *right)
{
	const struct call_path *a = left, *b = right;

	return compare_u64(b->total.period, a->total.period) ?: compare_u64(a->rank, b->rank);
}

void call_paths_find(struct call_paths *paths, const struct profile *profile,
		     const struct row_stacks *stacks, const struct call_path_options *options)
{
	struct finder finder = { profile, profile_code(profile), .options = options };

	struct branch root = { 0 };

	vector_each(member, stacks) {
		vector_push(&finder.candidates, make_candidate(&finder, member));
		root.period += vector_last(&finder.candidates)->entry->total.period;
		root.count++;
	}

	uint64_t period_left = root.period;

	for (bool has_more = root.count; has_more && paths->count < options->count;
	     has_more = root.child_count) {
		vector_push(paths, take_heaviest_path(&finder, &root, period_left));
		vector_last(paths)->rank = paths->count;
		period_left -= vector_last(paths)->total.period;
	}
	vector_sort(paths, compare_paths);
	vector_free(&finder.candidates);
	vector_free(&finder.unsorted);
	vector_free(&finder.trail);
	vector_free(&finder.scratch);
	vector_free(&finder.passed);
	arena_free(&finder.arena);
}

void call_paths_free(struct call_paths *paths)
{
	vector_each(path, paths)
		vector_free(&path->frames);
	vector_free(paths);
}
