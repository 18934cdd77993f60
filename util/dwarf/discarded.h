// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linkers leave the DWARF of the code that they discard at address 0, from where it can reach into
 * a PIE's real code, and libdw takes it at its word. These move it out of the way, in the private
 * copy of a section, before libdw reads it.
 */
#pragma once

#include "util/elf/binary.h"

/* In the line program that starts at `table`. */
void move_discarded_lines(struct cursor table);

/* In .debug_frame. */
void move_discarded_frames(const struct binary *file);
