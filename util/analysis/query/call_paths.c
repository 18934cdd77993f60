// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/call_paths.h"

#include "format/base/arena.h"
#include "format/base/heap.h"

/* Recursion is folded if it goes through at most so many functions, for at least so many frames. */
#define LONGEST_CYCLE 4
#define SHORTEST_FOLD 4
/*
 * Deep stacks all differ somewhere. A path ends where it would cover less than 1/SMALLEST_PART of
 * the period that earlier paths have left.
 */
#define SMALLEST_PART 10
#define END_OF_STACK (UINT32_MAX - 1)
#define PREFETCH_DISTANCE 4

struct candidate {
	const struct entry *entry;
	uint32_t node;
	const uint32_t *frames; /* locations, and RECURSION */
	uint32_t count;
	uint32_t folded;
	bool is_cut; /* at the depth asked for */
	bool is_taken;
};

/*
 * The candidates that share their frames up to some depth. They are adjacent in `candidates`. A
 * branch is split into children when it is first entered.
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
	const struct stack_node *nodes;
	const struct call_path_options *options;
	struct same_locations *same;
	/* As much of the current candidate's stack as was needed, and the node of the rest. */
	struct numbers stack;
	uint32_t outer_node;
	VECTOR(struct candidate) candidates, unsorted;
	VECTOR(struct branch *) trail; /* from the root to the current branch */
	struct numbers scratch;	       /* the frames of the current candidate */
	struct arena arena;
};

/* Whether the current stack has a frame at `at`. A path is mostly far shorter than its stack. */
static bool has_frame(struct finder *finder, size_t at)
{
	while (at >= finder->stack.count && finder->outer_node != EMPTY_STACK) {
		struct stack_node node = finder->nodes[finder->outer_node];

		vector_push(&finder->stack, node.frame);
		finder->outer_node = node.parent;
	}
	return at < finder->stack.count;
}

static uint32_t function_at(const struct finder *finder, size_t at)
{
	return code_function_number(finder->code, finder->stack.items[at]);
}

/* How many frames from `at` on are of the functions in the cycle that ends just before it. */
static size_t repeats_from(struct finder *finder, size_t at)
{
	uint32_t cycle[LONGEST_CYCLE], first = function_at(finder, at);
	size_t length = 0, end = at;

	do {
		if (length == LONGEST_CYCLE || length == at)
			return 0;
		cycle[length] = function_at(finder, at - 1 - length);
	} while (cycle[length++] != first);
	if (!function_can_recurse(code_function(finder->code, first)))
		return 0;
	for (bool in_cycle = true; in_cycle && has_frame(finder, end); end += in_cycle) {
		uint32_t function = function_at(finder, end);

		in_cycle = false;
		for (size_t i = 0; i < length; i++)
			in_cycle |= cycle[i] == function;
	}
	return end - at;
}

/* Puts the candidate's own locations into `scratch`, with its recursion folded. */
static void fold_stack(struct finder *finder, struct candidate *candidate)
{
	size_t at = 0;

	finder->outer_node = candidate->node;
	finder->stack.count = finder->scratch.count = 0;
	while (has_frame(finder, at) && finder->scratch.count < finder->options->depth) {
		size_t repeats = finder->options->exact ? 0 : repeats_from(finder, at);

		/* The first repeat stays, to show where the recursive call is. */
		vector_push(&finder->scratch, finder->stack.items[at]);
		if (repeats > SHORTEST_FOLD) {
			vector_push(&finder->scratch, RECURSION);
			candidate->folded = max_u64(candidate->folded, repeats - 1);
		}
		at += repeats > SHORTEST_FOLD ? repeats : 1;
	}
	candidate->count = finder->scratch.count;
	candidate->is_cut = has_frame(finder, at);
}

static struct candidate make_candidate(struct finder *finder, const struct row_stack *member)
{
	struct candidate candidate = {
		.entry = &profile_entries(finder->profile).items[member->entry],
		.node = member->node,
	};

	fold_stack(finder, &candidate);
	candidate.frames = arena_copy(&finder->arena, finder->scratch.items,
				      candidate.count * sizeof(uint32_t));
	return candidate;
}

/*
 * Returns the candidate's frame at `depth`, or END_OF_STACK. A location is replaced by what
 * same_locations_first() gives, so that equal locations have one number.
 */
static uint32_t frame_or_end(const struct finder *finder, const struct candidate *candidate,
			     size_t depth)
{
	if (depth >= candidate->count)
		return END_OF_STACK;

	uint32_t frame = candidate->frames[depth];

	return frame == RECURSION ? frame : same_locations_first(finder->same, finder->code, frame);
}

/*
 * Groups the branch's untaken candidates by their frame at `depth`, in order of first appearance.
 */
static void count_groups(const struct finder *finder, const struct branch *branch, size_t depth,
			 group_table *groups)
{
	for (size_t i = 0; i < branch->count; i++) {
		const struct candidate *candidate = &finder->candidates.items[branch->first + i];

		if (!candidate->is_taken) {
			struct group *group =
				table_get(groups, frame_or_end(finder, candidate, depth));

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
			&branch->children[table_get(&groups,
						    frame_or_end(finder, candidate, depth)) -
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

/* Adds the branch's remaining candidates to `path`, and marks them as taken. */
static void take_candidates(struct finder *finder, struct call_path *path,
			    const struct branch *branch)
{
	const struct entry *heaviest = NULL;
	struct candidate *example = NULL;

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
		if (candidate->count &&
		    frame_or_end(finder, candidate, 0) == path->frames.items[0] &&
		    (!example || candidate->entry->total.period > example->entry->total.period))
			example = candidate;
	}
	/* A path shows the addresses of one real stack, and not a mix from several processes. */
	if (example) {
		fold_stack(finder, example);
		memcpy(path->frames.items, finder->scratch.items,
		       path->frames.count * sizeof(*path->frames.items));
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
		uint32_t frame =
			frame_or_end(finder, &finder->candidates.items[child->first], depth);

		if (depth > 1 && child->period < least)
			break;
		if (child != branch)
			vector_push(&finder->trail, child);
		branch = child;
		if (frame == END_OF_STACK)
			break;
		vector_push(&path.frames, frame);
	}
	take_candidates(finder, &path, branch);
	prune(finder);
	return path;
}

static int compare_paths(const void *left, const void *right)
{
	const struct call_path *a = left, *b = right;

	return compare_u64(b->total.period, a->total.period) ?: compare_u64(a->rank, b->rank);
}

/* The nodes of a frame's nearest callers mostly lie just before that frame's node. */
static void prefetch_stack(const struct profile *profile, const struct row_stack *member)
{
	const struct stack_node *nodes = profile_tree(profile)->nodes.items;

	__builtin_prefetch(&profile_entries(profile).items[member->entry].total);
	__builtin_prefetch(&nodes[member->node]);
	__builtin_prefetch(
		&nodes[member->node - min_u64(member->node, CACHE_LINE_SIZE / sizeof(*nodes))]);
}

void call_paths_find(struct call_paths *paths, const struct profile *profile,
		     struct same_locations *same, const struct row_stacks *stacks,
		     const struct call_path_options *options)
{
	struct finder finder = { profile, profile_code(profile), profile_tree(profile)->nodes.items,
				 options, .same = same };
	struct branch root = { 0 };

	vector_each(member, stacks) {
		if (stacks->items + stacks->count - member > PREFETCH_DISTANCE)
			prefetch_stack(profile, member + PREFETCH_DISTANCE);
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
	vector_free(&finder.stack);
	arena_free(&finder.arena);
}

static int compare_callers(const void *left, const void *right)
{
	const struct caller *a = left, *b = right;

	return compare_u64(b->total.period, a->total.period)
		       ?: compare_u64(a->location, b->location);
}

void call_paths_find_callers(struct call_paths *paths, const struct profile *profile,
			     const struct row_stacks *stacks, size_t most)
{
	const struct code *code = profile_code(profile);
	const struct stack_node *nodes = profile_tree(profile)->nodes.items;

	vector_each(member, stacks) {
		uint32_t own = code_function_number(code, nodes[member->node].frame);
		uint32_t node = nodes[member->node].parent;

		/* The caller of a recursive function is the function that began the recursion. */
		while (node != EMPTY_STACK &&
		       code_function_number(code, nodes[node].frame) == own &&
		       function_can_recurse(code_function(code, own)))
			node = nodes[node].parent;
		if (node == EMPTY_STACK)
			continue;

		const struct function *function = code_function_at(code, nodes[node].frame);
		struct caller *caller =
			table_get(&paths->callers, *code_definition(code, function->definition));

		caller->location = caller->total.samples ? caller->location : nodes[node].frame;
		total_add(&caller->total, profile_entries(profile).items[member->entry].total);
	}
	vector_sort(&paths->callers, compare_callers);
	paths->caller_count = paths->callers.count;
	paths->callers.count = min_u64(paths->callers.count, most);
}

void call_paths_free(struct call_paths *paths)
{
	vector_each(path, paths)
		vector_free(&path->frames);
	vector_free(paths);
	table_free(&paths->callers);
}
