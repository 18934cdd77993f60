// SPDX-License-Identifier: GPL-2.0-only
/* The inside of a profile, for the files of this folder. */
#pragma once

#include "format/base/pool.h"
#include "util/model/code/copy.h"
#include "util/model/profile/profile.h"

struct profile {
	struct code *code;
	struct provenance provenance;
	VECTOR(struct column) columns;
	TABLE(struct { struct profile_thread key; }) threads;
	struct pool labels;
	struct stack_tree stacks;
	struct stack_path last_stacks[THREAD_SLOTS];
	/*
	 * By node: 1 + the index in `entries` of the first entry with that stack. Most stacks have
	 * only one. The hash index of `entries` holds only the entries that are not listed here.
	 */
	struct numbers first_entries;
	TABLE(struct entry) entries;
	bool keeps_timeline;
	bool is_subset; /* its code, threads and labels are another profile's */
	VECTOR(struct moment) timeline;
	struct code_merger *merger; /* NULL until something is merged in */
};
