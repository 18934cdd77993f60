// SPDX-License-Identifier: GPL-2.0-only
#include "format/sourcemap/head.h"

/* Bounds the walk back over "a.b.c" and over what a class extends. */
#define LONGEST_WALK 32

static bool is_name(const struct tokens *tokens, uint32_t number)
{
	return leading_name(token_text(tokens, number)).left;
}

/* The "class" whose body begins at `brace`, or NO_TOKEN. */
static uint32_t class_of_body(const struct tokens *tokens, uint32_t brace)
{
	uint32_t at = brace - 1;

	if (!token_is(tokens, brace, "{"))
		return NO_TOKEN;
	for (int i = 0; i < LONGEST_WALK; i++, at--) {
		if (token_is(tokens, at, "class") && !token_is(tokens, at - 1, "."))
			return token_is(tokens, at + 1, "(") ? NO_TOKEN : at;
		if (token_is(tokens, at, ") ]"))
			at = token_partner(tokens, at);
		else if (!is_name(tokens, at) && !token_is(tokens, at, "."))
			break;
	}
	return NO_TOKEN;
}

/* Whether the value whose last token is `last` is only the start of a longer expression. */
static bool goes_on(const struct tokens *tokens, uint32_t last)
{
	return token_is(tokens, last + 1, "( [ . ?");
}

/* Names a function after the variable, field or property that `first` begins the value of. */
static void name_by_context(const struct tokens *tokens, uint32_t first, struct function_head *head)
{
	uint32_t call_end = token_partner(tokens, first - 1);

	if (token_is(tokens, first - 1, "(") && is_name(tokens, first - 2) &&
	    token_is(tokens, call_end - 2, ",") && !goes_on(tokens, call_end)) {
		first -= 2;
		head->wrapper = first;
	}
	uint32_t name = first - 2;
	/* The colon of "a ? b : c" follows neither "{ b" nor ", b". */
	bool is_property = token_is(tokens, first - 1, ":") && token_is(tokens, name - 1, "{ ,");

	if (!is_name(tokens, name) || !(is_property || token_is(tokens, first - 1, "=")))
		return;
	head->name = name;
	for (int i = 0;
	     i < LONGEST_WALK && token_is(tokens, name - 1, ".") && is_name(tokens, name - 2); i++)
		head->owner = name -= 2;
}

static void name_by_class(const struct tokens *tokens, uint32_t keyword, uint32_t body,
			  struct function_head *head)
{
	if (!goes_on(tokens, token_partner(tokens, body)))
		name_by_context(tokens, keyword, head);
	if (!token_is(tokens, keyword + 1, "{ extends")) {
		head->variable = head->name;
		head->name = keyword + 1;
		head->owner = head->wrapper = NO_TOKEN;
	}
}

/* A function with a body in braces, whose parameters begin at `open`. */
static void name_classic(const struct tokens *tokens, uint32_t open, struct function_head *head)
{
	uint32_t word = open - 1 - token_is(tokens, open - 1, "*");
	uint32_t around = token_inside(tokens, open), class = class_of_body(tokens, around);

	if (token_is(tokens, word, "function")) {
		head->keyword = word - token_is(tokens, word - 1, "async");
		if (!goes_on(tokens, token_partner(tokens, token_partner(tokens, open) + 1)))
			name_by_context(tokens, head->keyword, head);
	} else if (class != NO_TOKEN && token_is(tokens, word, "constructor") &&
		   !token_is(tokens, word - 1, "static")) {
		name_by_class(tokens, class, around, head);
	} else if (is_name(tokens, word)) {
		head->name = word;
		if (token_is(tokens, word - 1, "get set"))
			head->accessor = word - 1;
	}
}

static bool begins_arrow(const struct tokens *tokens, uint32_t number)
{
	if (token_is(tokens, number, "("))
		return token_is(tokens, token_partner(tokens, number) + 1, "=>");
	return is_name(tokens, number) && token_is(tokens, number + 1, "=>");
}

bool function_head_at(const struct tokens *tokens, uint32_t number, struct function_head *head)
{
	*head = (struct function_head){
		NO_TOKEN, NO_TOKEN, NO_TOKEN, NO_TOKEN, NO_TOKEN, NO_TOKEN
	};
	if (number == NO_TOKEN)
		return false;
	if (begins_arrow(tokens, number) ||
	    (token_is(tokens, number, "async") && begins_arrow(tokens, number + 1)))
		name_by_context(tokens, number, head);
	else if (token_is(tokens, number, "(") &&
		 token_is(tokens, token_partner(tokens, number) + 1, "{"))
		name_classic(tokens, number, head);
	else
		return token_is(tokens, number, "class") ||
		       class_of_body(tokens, number) != NO_TOKEN ||
		       class_of_body(tokens, token_inside(tokens, number)) != NO_TOKEN;
	return true;
}
