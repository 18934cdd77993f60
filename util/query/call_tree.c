// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/call_tree.h"

#include "util/stack/tree.h"
#include "util/task/fan.h"

#define LONGEST_CYCLE 16
#define STACKS_IN_JOB 512

struct spot_facts {
	const char *name;
	bool is_seen;
	bool can_recurse;
};

/* One thread's. */
struct folder {
	/* The stack in hand, outermost first. Its last `repeated` spots equal those `cycle` before.
	 */
	struct numbers path;
	size_t cycle, repeated;
	uint32_t *last_depths; /* by spot: in the path; stale unless the path has the spot there */
	char apart[CACHE_LINE_SIZE];
};

struct builder {
	const struct profile *profile;
	const struct call_tree_options *options;
	struct spots *spots;
	VECTOR(struct spot_facts) facts; /* by spot */
	struct folder *folders;
	char apart[CACHE_LINE_SIZE];

	struct stack_tree tree;
	VECTOR(struct total) ending; /* by node: the stacks that end there */
};

/* Stacks are folded into paths on all threads, and then enter the tree in their order. */
struct job {
	struct row_stacks stacks;
	struct numbers paths; /* for each its length, and then its spots from the root on */
};

static void learn_location(struct builder *builder, uint32_t location)
{
	const struct code *code = profile_code(builder->profile);
	struct frame_list spots = spots_of_all(builder->spots, location);

	for (size_t i = 0; i < spots.count; i++) {
		struct spot_facts *facts = vector_slot(&builder->facts, spots.items[i]);

		if (facts->is_seen)
			continue;

		const struct function *holder = code_function_at(code, location);
		struct sources sources = code_sources(code, location);

		facts->name = sources.count ? sources.items[i].name : holder->key.name;
		facts->can_recurse =
			facts->name && (!holder->key.name || function_can_recurse(holder));
		facts->is_seen = true;
	}
}

static const struct entry *entry_of(const struct builder *builder, const struct row_stack *member)
{
	return &profile_entries(builder->profile).items[member->entry];
}

/* Afterwards the spots do not change, so any thread may read them. */
static void learn_spots(struct builder *builder, const struct row_stacks *stacks)
{
	if (!stacks) {
		for (uint32_t i = 0; i < code_location_count(profile_code(builder->profile)); i++)
			learn_location(builder, i);
		return;
	}
	vector_each(member, stacks) {
		struct frame_list stack =
			profile_stack(builder->profile, entry_of(builder, member)->key.stack);

		vector_each(location, &stack)
			learn_location(builder, *location);
	}
}

static void drop_last_cycle(const struct builder *builder, struct folder *folder)
{
	struct numbers *path = &folder->path;
	bool is_recursion = false;

	for (size_t i = path->count - folder->cycle; i < path->count; i++)
		is_recursion |= builder->facts.items[path->items[i]].can_recurse;
	for (size_t i = 0; is_recursion && i < folder->cycle; i++)
		folder->last_depths[path->items[--path->count]] -= folder->cycle;
	folder->repeated = 0;
}

static void descend(const struct builder *builder, struct folder *folder, uint32_t spot)
{
	struct numbers *path = &folder->path;
	size_t depth = path->count, last = folder->last_depths[spot], cycle = depth - last;
	bool repeats = last < depth && cycle <= LONGEST_CYCLE && path->items[last] == spot;

	vector_push(path, spot);
	folder->last_depths[spot] = depth;
	folder->repeated = !repeats ? 0 : cycle == folder->cycle ? folder->repeated + 1 : 1;
	folder->cycle = cycle;
	if (repeats && folder->repeated == cycle && !builder->options->keeps_recursion)
		drop_last_cycle(builder, folder);
}

static void fold(const struct builder *builder, struct folder *folder,
		 const struct row_stack *member)
{
	const struct call_tree_options *options = builder->options;
	const struct entry *entry = entry_of(builder, member);
	struct frame_list stack = profile_stack(builder->profile, entry->key.stack);
	size_t start = member->start;

	if (options->goes_inwards) {
		/* A row's own samples have no callees, so perf shows their callers. */
		stack.count = start ? start + 1 : stack.count;
		start = 0;
	}
	folder->path.count = folder->repeated = 0;
	if (stop_is_cut(entry->key.stop) && options->parts_cut_stacks && !options->is_inverted)
		vector_push(&folder->path, CUT_STACKS);
	for (size_t at = stack.count; at-- > start;) {
		struct frame_list spots = spots_of_all(builder->spots, stack.items[at]);

		for (size_t i = spots.count; i--;)
			descend(builder, folder, spots.items[i]);
	}
	if (!options->is_inverted)
		numbers_reverse(&folder->path);
}

static void fold_all(void *context, void *argument, unsigned lane)
{
	const struct builder *builder = context;
	struct folder *folder = &builder->folders[lane];
	struct job *job = argument;

	if (!folder->last_depths)
		folder->last_depths =
			must_calloc(builder->facts.count, sizeof(*folder->last_depths));
	vector_each(member, &job->stacks) {
		row_stacks_fetch_ahead(&job->stacks, member, builder->profile);
		fold(builder, folder, member);
		vector_push(&job->paths, folder->path.count);
		numbers_append(&job->paths, folder->path.items, folder->path.count);
	}
}

static bool add_paths(void *context, void *argument, struct error *err)
{
	struct builder *builder = context;
	struct job *job = argument;
	uint32_t *next = job->paths.items;

	(void)err;
	vector_each(member, &job->stacks) {
		uint32_t node = stack_tree_add(&builder->tree,
					       &(struct numbers){ next + 1, .count = *next });

		total_add(vector_slot(&builder->ending, node), entry_of(builder, member)->total);
		next += 1 + *next;
	}
	job->stacks.count = job->paths.count = 0;
	return true;
}

static void free_job(void *argument)
{
	struct job *job = argument;

	vector_free(&job->stacks);
	vector_free(&job->paths);
}

static void add_stacks(struct builder *builder, uint32_t column, const struct row_stacks *stacks,
		       struct workers *workers)
{
	static const struct fan_ops ops = { sizeof(struct job), fold_all, add_paths, free_job };
	size_t count = stacks ? stacks->count : profile_entries(builder->profile).count;
	struct fan *fan = fan_new(workers, &ops, builder);

	builder->folders = must_calloc(fan_lanes(workers), sizeof(*builder->folders));
	for (size_t i = 0; i < count; i++) {
		struct row_stack member = stacks ? stacks->items[i] : (struct row_stack){ i, 0 };
		struct job *job = fan_job(fan);

		if (entry_of(builder, &member)->key.column == column)
			vector_push(&job->stacks, member);
		if (job->stacks.count == STACKS_IN_JOB)
			fan_pass(fan);
	}
	fan_pass_last(fan);
	fan_free(fan);
	for (size_t i = 0; i < fan_lanes(workers); i++) {
		vector_free(&builder->folders[i].path);
		free(builder->folders[i].last_depths);
	}
	free(builder->folders);
}

struct heavy_node {
	uint32_t parent, node;
	uint64_t period;
};

static int compare_nodes(const void *left, const void *right)
{
	const struct heavy_node *a = left, *b = right;

	return compare_u64(a->parent, b->parent) ?: compare_u64(b->period, a->period) ?: compare_u64(a->node, b->node);
}

/* Copies the nodes that are heavy enough, with the children of each side by side. */
static void keep_heavy(struct builder *builder, struct call_tree *tree)
{
	const struct stack_node *nodes = builder->tree.nodes.items;
	size_t count = builder->tree.nodes.count ?: 1;
	SCOPED_FREE struct total *totals = must_calloc(count, sizeof(*totals));
	SCOPED_FREE struct call_node **copies = must_calloc(count, sizeof(struct call_node *));
	VECTOR(struct heavy_node) heavy = { 0 };

	vector_slot(&builder->ending, count - 1);
	for (size_t node = count; --node != EMPTY_STACK;) {
		total_add(&totals[node], builder->ending.items[node]);
		total_add(&totals[nodes[node].parent], totals[node]);
		if (totals[node].period >= builder->options->least)
			vector_push(&heavy, (struct heavy_node){ nodes[node].parent, node,
								 totals[node].period });
	}
	vector_sort(&heavy, compare_nodes);
	tree->root = (struct call_node){ NO_SPOT, .total = totals[EMPTY_STACK],
					 .self = builder->ending.items[EMPTY_STACK] };
	total_add(&tree->root.total, tree->root.self);
	tree->nodes = must_calloc(heavy.count, sizeof(*tree->nodes));
	copies[EMPTY_STACK] = &tree->root;
	vector_each(kept, &heavy) {
		struct call_node *parent = copies[kept->parent],
				 *copy = copies[kept->node] = &tree->nodes[kept - heavy.items];
		uint32_t spot = nodes[kept->node].frame;

		*copy = (struct call_node){ spot,
					    spot == CUT_STACKS ? NULL
							       : builder->facts.items[spot].name,
					    .total = totals[kept->node] };
		if (!builder->options->is_inverted)
			copy->self = builder->ending.items[kept->node];
		else if (kept->parent == EMPTY_STACK)
			copy->self = copy->total;
		parent->children = parent->children ?: copy;
		parent->child_count++;
	}
	for (size_t node = EMPTY_STACK + 1; node < count; node++) {
		struct call_node *parent = copies[nodes[node].parent];

		if (parent && !copies[node]) {
			parent->light_count++;
			total_add(&parent->light, totals[node]);
		}
	}
	vector_free(&heavy);
}

struct call_tree call_tree_of(const struct profile *profile, uint32_t column,
			      const struct row_stacks *stacks,
			      const struct call_tree_options *options, struct workers *workers)
{
	static const struct sort_keys by_func = { { { SORT_FUNC, "func" } }, .count = 1 };
	static const struct sort_keys by_address = {
		{ { SORT_FUNC, "func" }, { SORT_SYMOFF, "symoff" }, { SORT_SRCLINE, "srcline" } },
		.count = 3
	};
	struct call_tree tree = { .spots = spots_new(profile_code(profile), options->is_by_address
										    ? &by_address
										    : &by_func) };
	struct builder builder = { profile, options, .spots = tree.spots };

	learn_spots(&builder, stacks);
	add_stacks(&builder, column, stacks, workers);
	keep_heavy(&builder, &tree);
	vector_free(&builder.facts);
	stack_tree_free(&builder.tree);
	vector_free(&builder.ending);

	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	if (tree->spots)
		spots_free(tree->spots);
	free(tree->nodes);
}
