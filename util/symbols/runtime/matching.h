// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the function that each row of a piece of code came from, by line and column alone. That
 * takes care where the rows' files cannot be trusted: many files have something at 12:5.
 */
#pragma once

#include "format/sourcemap/script.h"
#include "util/symbols/runtime/claims.h"

/* How far the file names in the rows can be trusted. */
enum row_files {
	FILES_UNKNOWN,
	FILES_OWN_OR_JUNK, /* a row from another file than the function's has a wrong position */
	FILES_MAY_LAG,	   /* a row is in the file that it names, or that the next row names */
};

/*
 * Sets is_inlined, inlined_name and file of each row. A row whose file stays unknown has no line.
 */
void match_rows(struct jit_lines *lines, const struct claims *claims, const struct claimant *self,
		enum row_files files);
