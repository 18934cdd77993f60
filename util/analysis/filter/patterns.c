// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/filter/patterns.h"

#include <regex.h>

#include "format/base/table.h"
#include "util/model/code/derive.h"
#include "util/symbols/naming/names.h"
#include "util/symbols/naming/nearest.h"
#include "util/symbols/naming/owner.h"

#define BIT(use) (1U << (use))

struct pattern {
	regex_t compiled;
	const char *text;
	enum pattern_use use;
	bool has_matched;
};

struct verdict {
	uint32_t location; /* what takes its place, or LOCATION_HIDDEN */
	uint8_t uses;	   /* a bit for each that matched */
	bool is_known;
};

struct judged_name {
	const char *key;
	uint8_t uses;
	bool is_known;
};

struct patterns {
	struct stage stage;
	const struct pattern_options *options;
	struct diagnostics *diagnostics;
	const char *input;
	VECTOR(struct pattern) all;
	TABLE(struct judged_name) names, paths;
	VECTOR(struct verdict) verdicts; /* by location */
	VECTOR(struct source) kept;
	bool has_seen_program;
	struct {
		const char *name, *holder;
	} inlined; /* the first JIT function that samples were chosen by, and that was inlined */
};

/*
 * As an expression, a name such as "[unknown, called by f]" is a set of letters that nearly every
 * function has. So it gets one that matches nothing, and is only compared as text.
 */
static const char *expression_of(const char *pattern)
{
	return starts_with(pattern, "[unknown") ? "a^" : pattern;
}

bool patterns_add(struct strings *patterns, const char *pattern, struct error *err)
{
	char text[128];
	regex_t compiled;
	int problem = regcomp(&compiled, expression_of(pattern), REG_EXTENDED | REG_NOSUB);

	if (problem) {
		regerror(problem, &compiled, text, sizeof(text));
		return fail(err, "'%s' is no extended regular expression: %s", pattern, text);
	}
	regfree(&compiled);
	strings_add(patterns, "%s", pattern);
	return *pattern || fail(err, "it cannot be empty");
}

void pattern_options_free(struct pattern_options *options)
{
	for (size_t use = 0; use < PATTERN_USES; use++)
		strings_free(&options->patterns[use]);
}

static bool is_for_paths(enum pattern_use use)
{
	return use == PATTERN_HIDE_IN || use == PATTERN_SHOW_IN;
}

static uint8_t uses_of_text(struct patterns *patterns, const char *name, bool is_path)
{
	struct judged_name *judged = table_get(is_path ? &patterns->paths : &patterns->names, name);

	for (size_t i = 0; !judged->is_known && i < patterns->all.count; i++) {
		struct pattern *pattern = &patterns->all.items[i];

		if (is_for_paths(pattern->use) != is_path)
			continue;
		/* A pasted name like "JS:*f" or "operator[]" seldom matches as a pattern. */
		if (!strcmp(pattern->text, name ?: UNKNOWN_NAME) ||
		    (name && !regexec(&pattern->compiled, name, 0, NULL, 0))) {
			judged->uses |= BIT(pattern->use);
			pattern->has_matched = true;
		}
	}
	judged->is_known = true;
	return judged->uses;
}

static uint8_t uses_of(struct patterns *patterns, const char *name)
{
	return uses_of_text(patterns, name, false);
}

static bool has_path_patterns(const struct pattern_options *options)
{
	return options->patterns[PATTERN_HIDE_IN].count || options->patterns[PATTERN_SHOW_IN].count;
}

static bool has_show_patterns(const struct pattern_options *options)
{
	return options->patterns[PATTERN_SHOW].count || options->patterns[PATTERN_SHOW_IN].count;
}

static uint8_t uses_of_place(struct patterns *patterns, const struct code *code,
			     const struct function *holder, const struct source *source)
{
	const char *file = code_definition(code, source->definition)->at.file ?: source->at.file;

	if (!has_path_patterns(patterns->options))
		return 0;
	return (file ? uses_of_text(patterns, file, true) : 0) |
	       uses_of_text(patterns, holder->key.dso, true);
}

/*
 * After a source map, and in Java, the JIT name that is shown may differ from both `source->name`
 * and the definition's `func`.
 */
static uint8_t uses_of_source(struct patterns *patterns, struct code *code,
			      const struct function *holder, const struct source *source)
{
	const char *func = code_definition(code, source->definition)->func;
	uint8_t uses = uses_of(patterns, source->name) | (func ? uses_of(patterns, func) : 0);
	SCOPED(buffer) shown = { 0 };

	if (holder->key.kind != CODE_JIT || !source->name || !patterns->all.count)
		return uses;
	source_put_name(code, source, &shown);
	return uses | uses_of(patterns, code_string(code, buffer_terminated(&shown)));
}

static bool is_shown(const struct patterns *patterns, const struct function *holder, uint8_t uses)
{
	const struct pattern_options *options = patterns->options;

	if (uses & (BIT(PATTERN_HIDE) | BIT(PATTERN_HIDE_IN)))
		return false;
	if (!options->only_jit && !has_show_patterns(options))
		return true;
	return uses & (BIT(PATTERN_SHOW) | BIT(PATTERN_SHOW_IN)) ||
	       function_is_unidentified(holder) ||
	       (options->only_jit && function_may_be_program(holder));
}

/*
 * A dump names only the innermost inlined function. So samples in functions that were inlined into
 * `source` lack its frame, and a pattern misses them.
 */
static void note_inlined(struct patterns *patterns, struct code *code,
			 const struct function *holder, const struct source *source)
{
	const struct source outer = { holder->key.name, .definition = holder->definition };

	/* Nothing is missed if the outer function matches too. */
	if (uses_of_source(patterns, code, holder, &outer) &
	    (BIT(PATTERN_FOCUS) | BIT(PATTERN_IGNORE)))
		return;
	patterns->inlined.name = code_definition(code, source->definition)->func;
	patterns->inlined.holder = code_definition(code, holder->definition)->func;
}

/*
 * A missing caller may be any function, so it stays: its time would otherwise go to the wrong one.
 * Only its whole name matches it, as a part would be the name of the function that called it.
 */
static struct verdict judge_missing_caller(struct patterns *patterns, const struct function *holder,
					   uint32_t location)
{
	const struct pattern_options *options = patterns->options;
	uint8_t uses = 0;

	vector_each(pattern, &patterns->all) {
		if (!strcmp(pattern->text, holder->key.name) ||
		    !strcmp(pattern->text, UNKNOWN_NAME)) {
			uses |= BIT(pattern->use);
			pattern->has_matched = true;
		}
	}

	bool is_hidden = uses & BIT(PATTERN_HIDE) ||
			 (options->only_jit && !function_may_be_program(holder) &&
			  !has_show_patterns(options));

	return (struct verdict){ is_hidden ? LOCATION_HIDDEN : location, uses, true };
}

static struct verdict judge(struct patterns *patterns, struct code *code, uint32_t location)
{
	const struct function *holder = code_function_at(code, location);
	struct sources sources = code_sources(code, location);
	struct verdict verdict = { location, .is_known = true };

	if (function_is_missing_caller(holder))
		return judge_missing_caller(patterns, holder, location);
	patterns->kept.count = 0;
	patterns->has_seen_program |=
		holder->role == ROLE_PROGRAM || function_is_interpreted_frame(holder);
	vector_each(source, &sources) {
		uint8_t uses = uses_of_source(patterns, code, holder, source) |
			       uses_of_place(patterns, code, holder, source);

		if (source->is_inlined && holder->key.kind == CODE_JIT &&
		    uses & (BIT(PATTERN_FOCUS) | BIT(PATTERN_IGNORE)) && !patterns->inlined.name)
			note_inlined(patterns, code, holder, source);
		verdict.uses |= uses;
		if (is_shown(patterns, holder, uses))
			vector_push(&patterns->kept, *source);
	}
	if (!sources.count) {
		struct source bare = code_holder(code, location);

		verdict.uses =
			uses_of(patterns, NULL) | uses_of_place(patterns, code, holder, &bare);
		verdict.location =
			is_shown(patterns, holder, verdict.uses) ? location : LOCATION_HIDDEN;
	} else if (patterns->kept.count != sources.count) {
		verdict.location =
			patterns->kept.count
				? code_derive_location(code, location,
						       (struct sources){ patterns->kept.items,
									 patterns->kept.count })
				: LOCATION_HIDDEN;
	}
	return verdict;
}

uint32_t patterns_judge(struct patterns *patterns, struct code *code, uint32_t location,
			uint32_t *matches)
{
	struct verdict *verdict = vector_slot(&patterns->verdicts, location);

	if (unlikely(!verdict->is_known))
		*verdict = judge(patterns, code, location);
	*matches |= verdict->uses;
	return verdict->location;
}

bool patterns_keep_sample(const struct patterns *patterns, uint32_t matches)
{
	return !(matches & BIT(PATTERN_IGNORE)) &&
	       (!patterns->options->patterns[PATTERN_FOCUS].count || matches & BIT(PATTERN_FOCUS));
}

static bool apply(struct stage *stage, struct code *code, struct named_sample *sample,
		  struct error *err)
{
	struct patterns *patterns = container_of(stage, struct patterns, stage);
	struct stack *stack = &sample->stack;
	size_t kept = 0, kernel_count = 0;
	uint32_t matches = 0;

	(void)err;
	for (size_t i = 0; i < stack->frames.count; i++) {
		uint32_t location =
			patterns_judge(patterns, code, stack->frames.items[i], &matches);

		if (location == LOCATION_HIDDEN)
			continue;
		stack->frames.items[kept++] = location;
		kernel_count += i < stack->kernel_count;
	}
	stack->frames.count = kept;
	stack->kernel_count = kernel_count;
	if (!patterns_keep_sample(patterns, matches))
		sample->weights.count = 0;
	return true;
}

static bool finish(struct stage *stage, const struct code *code, struct error *err)
{
	const struct patterns *patterns = container_of(stage, struct patterns, stage);
	SCOPED(buffer) text = { 0 };

	(void)err;
	if (!patterns->verdicts.count)
		return true;
	if (patterns->inlined.name)
		diagnose(
			patterns->diagnostics, FINDING_INLINED_CALLEES, whole_file(patterns->input),
			"'%s' was inlined into '%s', where the functions that were inlined into it do not count as under it",
			patterns->inlined.name, patterns->inlined.holder ?: UNKNOWN_NAME);
	if (patterns->options->only_jit && !patterns->has_seen_program)
		buffer_text(&text,
			    "no sample has a named JIT function, so --only-jit leaves no frame");
	vector_each(pattern, &patterns->all) {
		if (pattern->has_matched)
			continue;
		buffer_printf(&text, "%sno frame matches '%s'", text.size ? "; " : "",
			      pattern->text);
		code_put_nearest_names(code, pattern->text, &text);
	}
	if (text.size)
		diagnose(patterns->diagnostics, FINDING_NO_MATCH, whole_file(patterns->input), "%s",
			 buffer_terminated(&text));
	return true;
}

/*
 * regexec() starts anew at each byte of a name, which takes quadratic time for a pattern such as
 * "A.*B". With "^.*" in front it makes one pass. The group that this needs would renumber a
 * back-reference, and be closed by a ")" that has no "(", so such patterns stay as they are.
 */
static void compile(struct pattern *pattern)
{
	const char *text = expression_of(pattern->text);
	/* This compiles only if the pattern has a ")" without a "(". */
	SCOPED_FREE char *opened = must_format("(%s", text);
	SCOPED_FREE char *anchored = must_format("^.*(%s)", text);
	const int flags = REG_EXTENDED | REG_NOSUB;
	bool cannot_be_grouped = !regcomp(&pattern->compiled, opened, flags);

	if (cannot_be_grouped)
		regfree(&pattern->compiled);
	for (const char *at = text; (at = strchr(at, '\\')); at += at[1] ? 2 : 1)
		cannot_be_grouped |= at[1] >= '1' && at[1] <= '9';
	/* It compiled when its option was parsed, so only memory can be lacking. */
	if (regcomp(&pattern->compiled, cannot_be_grouped ? text : anchored, flags))
		memory_exhausted();
}

struct patterns *patterns_new(const struct pattern_options *options,
			      struct diagnostics *diagnostics, const char *input)
{
	struct patterns *patterns = must_calloc(1, sizeof(*patterns));

	patterns->stage =
		(struct stage){ apply, has_path_patterns(options) ? DETAIL_LINES : DETAIL_INLINED,
				.finish = finish };
	patterns->diagnostics = diagnostics;
	patterns->input = input;
	patterns->options = options;
	for (enum pattern_use use = 0; use < PATTERN_USES; use++) {
		vector_each(text, &options->patterns[use])
			vector_push(&patterns->all, (struct pattern){ .text = *text, .use = use });
	}
	vector_each(pattern, &patterns->all)
		compile(pattern);
	if (patterns->all.count || options->only_jit)
		return patterns;
	patterns_free(patterns);
	return NULL;
}

struct stage *patterns_stage(struct patterns *patterns)
{
	return patterns ? &patterns->stage : NULL;
}

void patterns_free(struct patterns *patterns)
{
	if (!patterns)
		return;
	vector_each(pattern, &patterns->all)
		regfree(&pattern->compiled);
	vector_free(&patterns->all);
	table_free(&patterns->names);
	table_free(&patterns->paths);
	vector_free(&patterns->verdicts);
	vector_free(&patterns->kept);
	free(patterns);
}
