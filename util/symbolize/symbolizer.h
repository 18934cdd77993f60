// SPDX-License-Identifier: GPL-2.0-only
/* Turns frames into the locations of a code table, each once. For one thread at a time. */
#pragma once

#include "util/code/code.h"
#include "util/process/frames.h"

struct symbolizer_options {
	bool no_inline;
	bool no_demangle;
	bool merge_tiers;
	bool no_source_maps;
};

struct symbolizer;

struct symbolizer *symbolizer_new(const struct frames *frames, struct locator *locator,
				  const struct perf_file *file, struct code *code,
				  const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer); /* accepts NULL */

/* The frame's location, with at least this detail. */
uint32_t symbolizer_locate(struct symbolizer *symbolizer, uint32_t frame, enum detail detail);

/* The same for a whole stack. Replaces what `locations` had. */
void symbolizer_locate_all(struct symbolizer *symbolizer, const uint32_t *frames, size_t count,
			   enum detail detail, struct numbers *locations);

/* Adds detail to a location. It leaves alone one that a stage has made. */
void symbolizer_refine(struct symbolizer *symbolizer, uint32_t location, enum detail detail);
