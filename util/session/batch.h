// SPDX-License-Identifier: GPL-2.0-only
/*
 * How samples cross from the lanes to the stream's far side. For each, a batch has a `packed_head`;
 * its weights, labels and note; a `packed_stack`; its frames; and the sightings of some of those.
 * The batch ends with the numbers of the frames that are new in it, and their count.
 */
#pragma once

#include "format/base/shelf.h"
#include "util/stack/stack.h"
#include "util/symbolize/scout.h"

/* Each part begins at a multiple of this. */
#define PACKED_ALIGNMENT sizeof(uint64_t)

struct packed_head {
	uint64_t time;
	const char *comm;
	int32_t pid, tid;
	uint32_t weight_count, labels_size, note_size;
	bool is_only_note;
};

struct packed_stack {
	uint32_t count, kernel_count, gap;
	enum stop stop;
	uint32_t unlocated_count, sighting_count;
};

/* A frame is packed as its location if it has one yet, and else as its number plus this. */
#define UNLOCATED (UINT32_C(1) << 31)

/* Its sources follow. */
struct packed_sighting {
	uint32_t frame;
	struct sighting sighting;
};

/* What the far side tells the lanes. */
struct located_frames {
	SHELF(atomic_uint) by_frame; /* its location, plus 1 */
	enum detail details[2];	     /* that it gives a frame, by `is_return` */
};
