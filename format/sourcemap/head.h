// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a function is introduced in JavaScript. V8 places a function at the parenthesis before its
 * parameters, an arrow function at its first token, and what it makes up for a class in that class.
 */
#pragma once

#include "format/sourcemap/tokens.h"

/* Numbers of tokens; NO_TOKEN where there is none. */
struct function_head {
	uint32_t name;	   /* its own, its class's, or that of what it is assigned to */
	uint32_t variable; /* what a class with a name of its own is assigned to */
	uint32_t owner;	   /* where "a.b.name =" begins */
	uint32_t accessor; /* "get" or "set" */
	uint32_t keyword;  /* where "function" or "async function" begins, if no name follows */
	uint32_t wrapper;  /* the w of: name = w(function, "text") */
};

/* False if V8 would place no function at this token. */
bool function_head_at(const struct tokens *tokens, uint32_t number, struct function_head *head);
