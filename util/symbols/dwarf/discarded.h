// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linkers leave the DWARF of the code that they discard at address 0. From there it can reach into
 * a PIE's real code, and libdw takes it at its word.
 */
#pragma once

#include "util/symbols/dwarf/debug_file.h"

/* Linkers write 1 in place of 0 in range lists, where a 0 would end the list. */
static inline bool is_discarded_address(uint64_t addr)
{
	return addr <= 1;
}

/*
 * Gives the entries of .debug_frame that describe discarded code an address at which there is no
 * code. It writes to pjit's private copy of the section, before libdw reads that.
 */
void move_discarded_frames(const struct binary *file);

/* Splits off a DWARF entry. Its length also tells whether its offsets have 4 or 8 bytes. */
struct cursor take_with_length(struct cursor *c, size_t *offset_size);
