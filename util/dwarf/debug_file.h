// SPDX-License-Identifier: GPL-2.0-only
/*
 * An ELF file opened for libdw. Inflating sections is most of what that costs, so pjit does it:
 * only those that it needs, side by side, and zstd too, which libdw before 0.189 cannot read.
 */
#pragma once

#include <elfutils/libdw.h>

#include "format/base/diagnostics.h"
#include "util/elf/binary.h"
#include "util/task/workers.h"

/* Starts zeroed. */
struct debug_file {
	struct binary elf;
	Dwarf *dwarf;
	VECTOR(void *) inflated;
};

/* What reading DWARF needs from its surroundings. */
struct debug_context {
	struct locator *locator;
	struct diagnostics *diagnostics;
	struct workers *workers;
	uint32_t owner; /* for locator_use() */
};

enum debug_use {
	USE_SOURCE,
	USE_FRAMES,
};

/* Leaves `dwarf` NULL, so that the caller can look at the sections first. */
MUST_CHECK bool debug_file_open(struct debug_file *file, const char *path, enum debug_use use,
				const struct debug_context *context, struct error *err);

/* Makes libdw pass over a section. */
void debug_file_hide(Elf_Scn *section);

MUST_CHECK bool debug_file_begin(struct debug_file *file, const char *path, struct error *err);
void debug_file_free(struct debug_file *file);
