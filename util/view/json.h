// SPDX-License-Identifier: GPL-2.0-only
/* The JSON that script and report share. */
#pragma once

#include "util/symbolize/symbolizer.h"

/* Each appends a member to the open object. A NULL text is left out. */
void json_text(struct buffer *b, const char *key, const char *text);
void json_number(struct buffer *b, const char *key, uint64_t number);

/* An object for each function at the frame, inlined ones first, each followed by ", ". */
void json_frame(struct symbolizer *symbolizer, struct buffer *b, uint32_t frame);

/* Ends a list whose items are each followed by ", ". */
void json_end_list(struct buffer *b, char bracket);
