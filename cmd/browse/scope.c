// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/browse/scope.h"

#include "util/analysis/filter/own.h"
#include "util/model/code/derive.h"

#include <inttypes.h>

struct rewrite {
	const struct scope *scope;
	struct code *code;
	struct patterns *patterns; /* may be NULL */
	struct numbers holders;	   /* by location: the same without inlined functions, plus 1 */
	struct stack_tree tree;
};

static uint32_t without_inlined(struct rewrite *rewrite, uint32_t location)
{
	struct sources sources = code_sources(rewrite->code, location);

	if (sources.count < 2)
		return location;

	uint32_t *holder = vector_slot(&rewrite->holders, location);

	if (!*holder)
		*holder = 1 + code_derive_location(rewrite->code, location,
						   (struct sources){ vector_last(&sources), 1 });
	return *holder - 1;
}

/* A node's `state` has the matches of the patterns from the root down to it. */
static struct mapped_node descend(void *context, struct mapped_node at, uint32_t location)
{
	struct rewrite *rewrite = context;

	if (rewrite->scope->hides_inlined)
		location = without_inlined(rewrite, location);
	if (rewrite->patterns)
		location = patterns_judge(rewrite->patterns, rewrite->code, location, &at.state);
	if (location != LOCATION_HIDDEN)
		at.node = stack_tree_child(&rewrite->tree, at.node, location);
	return at;
}

bool scope_is_same_thread(const struct profile_thread *a, const struct profile_thread *b)
{
	return a->tid == b->tid && (a->tid > 0 || a->comm == b->comm);
}

static struct profile *map_profile(struct rewrite *rewrite, const struct profile *whole)
{
	const struct scope *scope = rewrite->scope;
	SCOPED(tree_mapper) mapper = { profile_tree(whole), descend, .context = rewrite };
	struct entries entries = profile_entries(whole);
	SCOPED_FREE uint32_t *stacks = must_calloc(entries.count + 1, sizeof(*stacks));

	for (size_t i = 0; i < entries.count; i++) {
		const struct entry_key *key = &entries.items[i].key;

		stacks[i] = ENTRY_DROPPED;
		if (scope->has_thread &&
		    !scope_is_same_thread(&scope->thread, profile_thread(whole, key->thread)))
			continue;

		struct mapped_node end = tree_mapper_map(&mapper, EMPTY_STACK, key->stack);

		if (!rewrite->patterns || patterns_keep_sample(rewrite->patterns, end.state))
			stacks[i] = end.node;
	}
	return profile_subset(whole, &rewrite->tree, stacks);
}

struct profile *scope_apply(const struct scope *scope, struct profile *whole,
			    enum owner *own_widest, struct diagnostics *diagnostics)
{
	struct rewrite rewrite = { scope, profile_edit_code(whole),
				   .patterns = patterns_new(&scope->patterns, diagnostics,
							    profile_provenance(whole)->name) };
	struct error ignored;

	if (!rewrite.patterns && !scope->shows_own && !scope->hides_inlined && !scope->has_thread)
		return NULL;

	struct profile *subset = map_profile(&rewrite, whole);

	/* This only warns of the patterns that have matched nothing. */
	if (diagnostics && rewrite.patterns)
		patterns_stage(rewrite.patterns)
			->finish(patterns_stage(rewrite.patterns), rewrite.code, &ignored);
	patterns_free(rewrite.patterns);
	vector_free(&rewrite.holders);
	if (scope->shows_own)
		*own_widest = own_filter_profile(subset);
	if (scope->shows_own || scope->patterns.only_jit)
		profile_name_empty_stacks(subset);
	return subset;
}

static void put_escaped(struct buffer *b, const char *text)
{
	for (; *text; text++)
		buffer_printf(b, "%s%c", strchr("\\^$.[]|()*+?{}", *text) ? "\\" : "", *text);
}

char *pattern_for_function(const struct definition *function)
{
	SCOPED(buffer) pattern = { 0 };
	struct position at = function->at;

	/* A script has many functions of one name, but each one's symbol ends in its place. */
	if (at.file && at.line && at.column) {
		buffer_u8(&pattern, ' ');
		put_escaped(&pattern, at.file);
		buffer_printf(&pattern, ":%" PRIu32 ":%" PRIu32 "$", at.line, at.column);
	} else if (starts_with(function->func, "[unknown")) {
		buffer_text(&pattern, function->func);
	} else {
		buffer_u8(&pattern, '^');
		put_escaped(&pattern, function->func);
		buffer_u8(&pattern, '$');
	}
	return must_strdup(buffer_terminated(&pattern));
}

/* Whether the option says something that the scope or the view now decides. */
static bool is_outdated(const struct scope *scope, const char *event, const char *option)
{
	static const char *const always[] = { "--own",	       "--inline",    "--no-inline",
					      "--focus",       "--hide",      "--tui",
					      "--tree",	       "--inverted",  "--children",
					      "--no-children", "--callchain", NULL };
	SCOPED_FREE char *name = must_strndup(option, strcspn(option, "="));

	return is_one_of(name, always) || (event && !strcmp(name, "--event")) ||
	       (scope->has_thread && !strcmp(name, scope->thread.tid > 0 ? "--tid" : "--comms"));
}

static void add_patterns(const char *option, const struct strings *patterns, struct strings *words)
{
	vector_each(pattern, patterns)
		strings_add_list(words, (const char *[]){ option, *pattern, NULL });
}

void scope_add_words(const struct scope *scope, const char *event, const struct strings *given,
		     struct strings *words)
{
	vector_each(option, given) {
		if (!is_outdated(scope, event, *option))
			strings_add(words, "%s", *option);
	}
	if (event)
		strings_add_list(words, (const char *[]){ "-e", event, NULL });
	if (scope->has_thread && scope->thread.tid > 0)
		strings_add(words, "--tid=%d", scope->thread.tid);
	else if (scope->has_thread)
		strings_add_list(
			words, (const char *[]){ "-c", scope->thread.comm ?: UNKNOWN_NAME, NULL });
	if (scope->shows_own)
		strings_add(words, "--own");
	if (scope->hides_inlined)
		strings_add(words, "--no-inline");
	add_patterns("--focus", &scope->patterns.patterns[PATTERN_FOCUS], words);
	add_patterns("--hide", &scope->patterns.patterns[PATTERN_HIDE], words);
}
