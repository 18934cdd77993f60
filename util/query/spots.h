// SPDX-License-Identifier: GPL-2.0-only
/*
 * A spot is as much of a frame as the sort keys look at, such as its function or its line. A
 * location has one for each function at it, inlined ones included.
 */
#pragma once

#include "util/query/short_paths.h"
#include "util/query/sort_keys.h"
#include "util/stack/stack.h"

/* Members that no key looks at stay zero. */
struct spot {
	const char *name, *dso, *file;
	struct definition definition;
	uint32_t function; /* plus 1; 0 for one that is only ever inlined */
	uint32_t line, offset;
	uint32_t named_by; /* the definition that goes with `name` */
	uint64_t tier;
};

struct spots;

/* The table must not change while this is in use. */
struct spots *spots_new(const struct code *code, const struct sort_keys *keys);
void spots_free(struct spots *spots);

/* The one that has the location's own samples: its function, but the innermost `func` and line. */
uint32_t spots_of_self(struct spots *spots, uint32_t number);

/* One for each of the location's sources, innermost first. Valid until the next call. */
struct frame_list spots_of_all(struct spots *spots, uint32_t number);

struct spot spots_get(const struct spots *spots, uint32_t number);

/* Each appends text for people, unescaped. The second gives " FILE:LINE" or the like, if it can. */
void spot_put_name(const struct code *code, const struct spot *spot, bool as_func,
		   struct buffer *b);
void spot_put_home(const struct spot *spot, const struct short_paths *paths, struct buffer *b);
