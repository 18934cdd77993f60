// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looks a frame up in its object, which is the dear part of naming it. Any thread can do that with
 * a scout of its own, ahead of the one symbolizer that puts the results in order.
 */
#pragma once

#include "util/process/frames.h"

struct sighting {
	struct object_symbol symbol;
	bool has_symbol;
	uint32_t source_count;
	const struct source_frame *sources;
};

struct scout {
	struct source_reader *reader;
	bool no_inline;
	struct source_frames sources;
};

struct scout scout_make(bool no_inline);
void scout_free(struct scout *scout);

/* Whether there is something to look up, and that without waiting for a file to load. */
bool scout_can_look(const struct scout *scout, const struct frame *frame, enum detail detail);
/* The sources and their strings are valid until the next call. */
struct sighting scout_look(struct scout *scout, const struct frame *frame, enum detail detail);
