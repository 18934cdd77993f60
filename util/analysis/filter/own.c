// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/filter/own.h"

#include "util/model/code/derive.h"
#include "util/model/stack/category.h"
#include "util/symbols/naming/owner.h"
#include "util/symbols/runtime/runtime.h"

#define HIDDEN (UINT32_MAX - 1) /* not the greatest number, as `verdicts` adds 1 */

static uint32_t judge(struct own_filter *filter, uint32_t location)
{
	struct code *code = filter->code;
	const struct function *holder = code_function_at(code, location);
	struct source bare = code_holder(code, location);
	struct sources sources = code_sources(code, location);

	/* What is unknown may be the user's, and must not be charged to its caller. */
	if (function_is_missing_caller(holder) || function_is_unidentified(holder))
		return location;
	if (!sources.count)
		return source_owner(code, holder, &bare) <= filter->widest ? location : HIDDEN;

	bool has_lost_line = false;

	filter->kept.count = 0;
	vector_each(source, &sources) {
		if (source_owner(code, holder, source) > filter->widest)
			continue;
		vector_push(&filter->kept, *source);

		const char *home = code_definition(code, source->definition)->at.file;

		/* Julia gives the line of inlined library code, but no inlined frame. The line of
		 * the call is then unknown, so only the function's file is shown. */
		if (holder->key.kind == CODE_JIT && home && source->at.file != home &&
		    runtime_owner(NULL, source->at.file) > filter->widest) {
			vector_last(&filter->kept)->at = (struct position){ .file = home };
			has_lost_line = true;
		}
	}
	if (filter->kept.count == sources.count && !has_lost_line)
		return location;
	return filter->kept.count ? code_derive_location(code, location,
							 (struct sources){ filter->kept.items,
									   filter->kept.count })
				  : HIDDEN;
}

/* What has become of a frame's callers. */
enum callers_state {
	CALLER_IS_KEPT = 1 << 0,
	LAST_KEPT_IS_INTERPRETED = 1 << 1,
};

/*
 * Returns the location that takes this one's place, or HIDDEN. It also updates `callers`, a set of
 * enum callers_state, for the frame that this one has called.
 */
static uint32_t filter_location(struct own_filter *filter, uint32_t location, uint32_t *callers)
{
	uint32_t *verdict = vector_slot(&filter->verdicts, location);

	if (!*verdict)
		*verdict = 1 + judge(filter, location);

	struct location_flags flags = code_location_flags(filter->code)[location];
	uint32_t kept = *verdict - 1, before = *callers;

	/*
	 * A missing native caller is hidden if its own caller is, as the two are most likely in one
	 * library.
	 */
	if (kept == HIDDEN ||
	    (!(before & CALLER_IS_KEPT) && flags.fills_gap &&
	     code_function_at(filter->code, location)->key.why_unnamed == UNNAMED_NATIVE_CALLER)) {
		*callers &= ~CALLER_IS_KEPT;
		return HIDDEN;
	}
	/*
	 * Of an interpreter, judge() keeps only the interpreted frames. They all look alike, so one
	 * stands for a run of them.
	 */
	*callers = CALLER_IS_KEPT | (flags.role == ROLE_INTERPRETER ? LAST_KEPT_IS_INTERPRETED : 0);
	return before & *callers & LAST_KEPT_IS_INTERPRETED ? HIDDEN : kept;
}

static bool apply(struct stage *stage, struct code *code, struct named_sample *sample,
		  struct error *err)
{
	struct own_filter *filter = container_of(stage, struct own_filter, stage);
	struct numbers *frames = &sample->stack.frames;
	size_t first = frames->count;
	uint32_t callers = 0;

	(void)err;
	filter->code = code;
	for (size_t i = frames->count; i--;) {
		uint32_t kept = filter_location(filter, frames->items[i], &callers);

		if (kept != HIDDEN)
			frames->items[--first] = kept;
	}
	numbers_replace_start(frames, first, NULL, 0);
	sample->stack.kernel_count = 0;
	return true;
}

struct own_filter own_filter_for(enum owner widest)
{
	return (struct own_filter){ { apply, .needs = DETAIL_LINES }, .widest = widest };
}

void own_filter_free(struct own_filter *filter)
{
	vector_free(&filter->verdicts);
	vector_free(&filter->kept);
}

struct rewrite {
	struct own_filter filter;
	struct stack_tree tree;
};

/* A node's `state` is a set of enum callers_state. */
static struct mapped_node descend(void *context, struct mapped_node at, uint32_t location)
{
	struct rewrite *rewrite = context;
	uint32_t kept = filter_location(&rewrite->filter, location, &at.state);

	if (kept != HIDDEN)
		at.node = stack_tree_child(&rewrite->tree, at.node, kept);
	return at;
}

/* Returns the percentage of all samples that have a known function in these stacks of `tree`. */
static double known_share(const struct profile *profile, const struct stack_tree *tree,
			  const uint32_t *stacks)
{
	struct entries entries = profile_entries(profile);
	uint64_t all = 0, known = 0;

	for (size_t i = 0; i < entries.count; i++) {
		uint32_t node = stacks[i];

		while (tree->nodes.items && node != EMPTY_STACK) {
			const struct function *function = code_function_at(
				profile_code(profile), tree->nodes.items[node].frame);

			if (!function_is_missing_caller(function) &&
			    !function_is_unidentified(function))
				break;
			node = tree->nodes.items[node].parent;
		}
		all += entries.items[i].total.samples;
		known += node != EMPTY_STACK ? entries.items[i].total.samples : 0;
	}
	return all ? percent(known, all) : 100;
}

/* Filters the profile, unless that would leave less than `least` percent of it. */
static bool try_owner(struct profile *profile, enum owner widest, double least)
{
	struct rewrite rewrite = { .filter = own_filter_for(widest) };
	SCOPED(tree_mapper) mapper = { profile_tree(profile), descend, .context = &rewrite };
	struct entries entries = profile_entries(profile);
	SCOPED_FREE uint32_t *stacks = must_calloc(entries.count + 1, sizeof(*stacks));

	rewrite.filter.code = profile_edit_code(profile);
	for (size_t i = 0; i < entries.count; i++)
		stacks[i] = tree_mapper_map(&mapper, EMPTY_STACK, entries.items[i].key.stack).node;

	bool is_enough = known_share(profile, &rewrite.tree, stacks) >= least;

	if (is_enough)
		profile_replace_stacks(profile, &rewrite.tree, stacks);
	stack_tree_free(&rewrite.tree);
	own_filter_free(&rewrite.filter);
	return is_enough;
}

enum owner own_filter_profile(struct profile *profile)
{
	enum owner widest = OWNER_USER;

	while (widest < OWNER_PLATFORM && !try_owner(profile, widest, LEAST_OWN_PERCENT))
		widest++;
	return widest;
}

const char *own_widening_reason(enum owner widest)
{
	return widest == OWNER_PACKAGE
		       ? "next to no sample is in code of your own, so packages are shown too"
		       : "next to no sample is in code of your own or of a package, so all is shown";
}

void own_filter_profile_to(struct profile *profile, enum owner widest)
{
	if (widest != OWNER_PLATFORM)
		try_owner(profile, widest, 0);
}

void profile_name_empty_stacks(struct profile *profile)
{
	struct code *code = profile_edit_code(profile);
	struct entries entries = profile_entries(profile);
	uint32_t locations[CATEGORY_COUNT] = { 0 }; /* plus 1 */

	for (size_t i = 0; i < entries.count; i++) {
		const struct entry_key *key = &entries.items[i].key;
		uint32_t *location = &locations[key->category];

		if (key->stack != EMPTY_STACK || key->category == CATEGORY_UNKNOWN)
			continue;
		if (!*location) {
			SCOPED_FREE char *name = must_format("[%s]", category_names[key->category]);

			*location = 1 + code_invent_location(code, code_string(code, name),
							     (struct position){ 0 });
		}
		profile_set_only_frame(profile, i, *location - 1);
	}
}
