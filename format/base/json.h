// SPDX-License-Identifier: GPL-2.0-only
/*
 * The one way to write JSON. The writer remembers whether a comma is due, so its buffer may be
 * emptied at any time. Each function takes the member's key, or NULL for an item of a list.
 */
#pragma once

#include "format/base/buffer.h"

struct jsonw {
	struct buffer *out;
	bool is_compact; /* no space follows a comma */
	bool needs_comma;
};

/* Begins a value whose text the caller appends to the buffer that this returns. */
struct buffer *jsonw_value(struct jsonw *w, const char *key);

void jsonw_object(struct jsonw *w, const char *key);
void jsonw_end_object(struct jsonw *w);
void jsonw_list(struct jsonw *w, const char *key);
void jsonw_end_list(struct jsonw *w);
/* Ends the outermost object and its line. The next value starts anew. */
void jsonw_end_line(struct jsonw *w);

/* A member whose text is NULL is left out. */
void jsonw_text(struct jsonw *w, const char *key, const char *text);
void jsonw_number(struct jsonw *w, const char *key, uint64_t number);
void jsonw_signed(struct jsonw *w, const char *key, int64_t number);
void jsonw_bool(struct jsonw *w, const char *key, bool value);
void jsonw_null(struct jsonw *w, const char *key);
/* As a string such as "0x7f00": a JSON number cannot hold every address. */
void jsonw_address(struct jsonw *w, const char *key, uint64_t addr);
