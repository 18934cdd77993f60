// SPDX-License-Identifier: GPL-2.0-only
/* The tool behind --weight. It sets each sample's weight, and drops samples that have none. */
#pragma once

#include "util/replay/session/collect.h"

struct weigher;

/* A weight as in `perf report --mem-mode`: the sample's own, but at least 1. */
#define WEIGHT_OF_ACCESS "access cost"

/*
 * `weight` is "samples", "off-cpu", "wall", "syscall", "weight" or a tracepoint's field. It must
 * outlive the weigher.
 */
struct weigher *weigher_new(const char *weight);
void weigher_free(struct weigher *weigher); /* accepts NULL */

/* It fails to begin if the recording lacks what is needed, and says how to record that. */
struct tool *weigher_tool(struct weigher *weigher);

/* Sets `weigher`, `weight` and `weighs_time` in `options`. */
void weigher_set_options(struct weigher *weigher, struct collect_options *options);

/* Of the sample that the tool is handing on: "running", "blocked", "runnable", or NULL. */
const char *weigher_state(const struct weigher *weigher);

/* Appends the labels of the sample that the tool is handing on. "waker" costs time, and is
 * optional. */
void weigher_add_labels(const struct weigher *weigher, bool with_waker, struct buffer *labels);

static inline bool weight_is_of_syscalls(const char *weight)
{
	return weight && !strcmp(weight, "syscall");
}

static inline bool weight_is_time(const char *weight)
{
	return weight && (!strcmp(weight, "off-cpu") || !strcmp(weight, "wall") ||
			  weight_is_of_syscalls(weight));
}
