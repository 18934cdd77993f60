// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lines in the images that perf inject writes. Their unit has no ranges, their table stops at the
 * last entry, and they keep whatever bias the runtime added.
 */
#pragma once

#include "format/jit/lines.h"
#include "util/dwarf/debug_info.h"
#include "util/process/machine.h"

bool is_written_by_perf(struct debug_info *debug);

/* Starts zeroed. */
struct perf_image_biases {
	struct pool dumps; /* each as DIR/jitted-PID- */
	VECTOR(uint32_t) by_dump;
};

/* One function seldom shows the bias, so the other images of its dump are asked too. */
uint32_t perf_image_bias(struct perf_image_biases *biases, struct machine *machine,
			 const struct object *image);
void perf_image_biases_free(struct perf_image_biases *biases);

void perf_image_line(struct debug_info *debug, uint64_t text, uint64_t elf_addr, uint32_t bias,
		     struct source_frame *frame);
