// SPDX-License-Identifier: GPL-2.0-only
/* JavaScript as tokens with their brackets matched: enough to see how a function is introduced. */
#pragma once

#include "format/sourcemap/script.h"

#define NO_TOKEN UINT32_MAX

struct token {
	uint32_t offset, size;
	uint32_t inside;  /* the opening bracket around it, or NO_TOKEN */
	uint32_t partner; /* of a bracket: the other one. Else NO_TOKEN. */
};

struct tokens {
	struct cursor text; /* borrowed */
	struct token *items;
	size_t count, capacity;
};

/* False if a string or a bracket does not close: the text is not JavaScript, or was misread. */
MUST_CHECK bool tokens_read(struct tokens *tokens, struct cursor text);
void tokens_free(struct tokens *tokens);

/* The token that begins at an offset, or NO_TOKEN. */
uint32_t token_at(const struct tokens *tokens, uint32_t offset);

/* These take any number, so that a caller can look before the first token and past the last. */
struct cursor token_text(const struct tokens *tokens, uint32_t number);
uint32_t token_inside(const struct tokens *tokens, uint32_t number);
uint32_t token_partner(const struct tokens *tokens, uint32_t number);

/* Whether the token is one of `choices`, which spaces divide. */
bool token_is(const struct tokens *tokens, uint32_t number, const char *choices);
bool text_is(struct cursor text, const char *choices);

/* The name or keyword that the text begins with; it may be empty. */
struct cursor leading_name(struct cursor text);
