// SPDX-License-Identifier: GPL-2.0-only
/* A stack is written as a word, with a letter for each function and the innermost first. */
#include <inttypes.h>

#include "tests/support/support.h"
#include "util/analysis/query/call_paths.h"
#include "util/analysis/query/call_tree.h"
#include "util/model/code/derive.h"

static struct profile *profile;
static struct row_stacks stacks;
static struct buffer text;

/* The location of a letter has the number of its place in the alphabet. */
static void begin(void)
{
	profile = profile_new(false);
	profile_add_column(profile, "cycles", NULL, false);
	for (char name[] = "a"; *name <= 'z'; ++*name)
		code_invent_location(profile_edit_code(profile),
				     code_string(profile_edit_code(profile), name),
				     (struct position){ 0 });
}

static void end(void)
{
	profile_free(profile);
	vector_free(&stacks);
	buffer_free(&text);
}

TestSuite(call_paths, .init = begin, .fini = end);
TestSuite(call_tree, .init = begin, .fini = end);
TestSuite(histogram, .init = begin, .fini = end);

static void add_ending(const char *word, uint64_t period, enum stop stop)
{
	SCOPED(named_sample) sample = { .stack.stop = stop };

	for (; *word; word++)
		vector_push(&sample.stack.frames, *word - 'a');
	vector_push(&sample.weights, (struct weight){ 0, 1, .period = period });
	profile_add(profile, &sample);

	struct entries entries = profile_entries(profile);

	vector_push(&stacks,
		    (struct row_stack){ entries.count - 1, vector_last(&entries)->key.stack });
}

static void add(const char *word, uint64_t period)
{
	add_ending(word, period, STOP_ROOT);
}

/* "*" is folded recursion, and "+" a path that goes on. */
static const char *paths_with(struct call_path_options options)
{
	SCOPED(call_paths) paths = { 0 };

	text.size = 0;
	SCOPED(same_locations) same = { 0 };

	call_paths_find(&paths, profile, &same, &stacks, &options);
	vector_each(path, &paths) {
		vector_each(frame, &path->frames)
			buffer_u8(&text, *frame == RECURSION ? '*' : 'a' + *frame);
		buffer_printf(&text, "%s=%" PRIu64 " ", path->continues ? "+" : "",
			      path->total.period);
	}
	return buffer_terminated(&text);
}

Test(call_paths, the_heaviest_come_first_and_no_sample_is_in_two)
{
	add("abm", 20);
	add("acm", 50);
	add("ab", 30);
	cr_expect_str_eq(paths_with((struct call_path_options){ 9, .depth = 9 }),
			 "acm=50 ab=30 abm=20 ");
}

Test(call_paths, stacks_that_differ_past_the_depth_are_one_path)
{
	add("abx", 1);
	add("aby", 2);
	cr_expect_str_eq(paths_with((struct call_path_options){ 9, .depth = 2 }), "ab+=3 ");
}

Test(call_paths, recursion_of_any_depth_is_one_path_unless_exact)
{
	add("aaaaaaam", 1);
	add("aaaaaaaaam", 2);
	cr_expect_str_eq(paths_with((struct call_path_options){ 9, .depth = 20 }), "aa*m=3 ");
	cr_expect_str_eq(paths_with((struct call_path_options){ 9, 20, .exact = true }),
			 "aaaaaaaaam=2 aaaaaaam=1 ");
}

Test(call_paths, a_path_ends_where_its_stacks_scatter)
{
	for (char word[] = "abc"; word[2] <= 'v'; word[2]++)
		add(word, 1);
	cr_expect_str_eq(paths_with((struct call_path_options){ 9, .depth = 9 }), "ab+=20 ");
}

Test(call_paths, a_recursion_is_called_by_whoever_began_it)
{
	SCOPED(call_paths) paths = { 0 };

	add("aaab", 4);
	add("abm", 3);
	add("ac", 5);
	add("a", 9);
	call_paths_find_callers(&paths, profile, &stacks, 1);
	cr_expect_eq(paths.caller_count, 2);
	cr_assert_eq(paths.callers.count, 1);
	cr_expect_str_eq(paths.callers.items->key.func, "b");
	cr_expect_eq(paths.callers.items->total.period, 7);
}

/* Each is its name, its total and its children; "?" has the cut stacks, and "~" the light ones. */
static void put_children(const struct call_node *node)
{
	for (const struct call_node *child = node->children;
	     child && child < node->children + node->child_count; child++) {
		buffer_printf(&text, "%s%" PRIu64 "(",
			      child->frame == CUT_STACKS ? "?" : child->name, child->total.period);
		put_children(child);
		buffer_u8(&text, ')');
	}
	if (node->light_count)
		buffer_printf(&text, "~%" PRIu64, node->light.period);
}

static const char *tree_with(struct call_tree_options options)
{

	SCOPED(call_tree) tree = call_tree_of(profile, 0, NULL, &options);

	cr_expect_eq(tree.root.total.period, profile_column(profile, 0)->total.period);
	text.size = 0;
	put_children(&tree.root);
	return buffer_terminated(&text);
}

Test(call_tree, goes_either_way_with_the_heaviest_first)
{
	add("abm", 1);
	add("am", 4);
	add("bm", 2);
	cr_expect_str_eq(tree_with((struct call_tree_options){ 0 }), "m7(a4()b3(a1()))");
	cr_expect_str_eq(tree_with((struct call_tree_options){ .is_inverted = true }),
			 "a5(m4()b1(m1()))b2(m2())");
	cr_expect_str_eq(tree_with((struct call_tree_options){ .least = 4 }), "m7(a4()~3)");
}

Test(call_tree, recursion_is_folded_unless_it_is_kept)
{
	add("ababa", 1);
	cr_expect_str_eq(tree_with((struct call_tree_options){ 0 }), "a1(b1(a1()))");
	cr_expect_str_eq(tree_with((struct call_tree_options){ .keeps_recursion = true }),
			 "a1(b1(a1(b1(a1()))))");
}

Test(call_tree, a_cut_stack_does_not_pass_for_a_root)
{
	add("am", 2);
	add_ending("a", 1, STOP_STACK_COPY);
	cr_expect_str_eq(tree_with((struct call_tree_options){ .separates_cut_stacks = true }),
			 "m2(a2())?1(a1())");
}

static void put_depth(const struct profile *of, const struct entry_key *entry, struct buffer *b)
{
	SCOPED(stack_path) path = { 0 };

	buffer_decimal(b, profile_stack(of, &path, entry->stack).count, 0, 0);
}

Test(histogram, a_new_sort_key_may_read_the_stack_of_an_entry)
{
	static const struct sort_key_type depth = { "depth", .of_entry = put_depth };
	struct histogram_options options = { .keys = { { { .type = &depth } }, .count = 1 } };

	add("am", 1);
	add("abm", 20);
	add("bm", 3);

	struct histogram *histogram = histogram_new(profile, 0, &options, SIZE_MAX);
	const struct row *row;

	for (size_t rank = 0; (row = histogram_row(histogram, rank)); rank++) {
		histogram_value(histogram, row, 0, NULL, &text);
		buffer_printf(&text, "=%" PRIu64 " ", row->total.period);
	}
	cr_expect_str_eq(buffer_terminated(&text), "3=20 2=4 ");
	histogram_free(histogram);
}
