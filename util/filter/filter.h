// SPDX-License-Identifier: GPL-2.0-only
/* The tool that chooses samples: by the built-in criteria, and by a plugin around them. */
#pragma once

#include "util/filter/dlfilter.h"

struct id_list {
	int32_t *items;
	size_t count, capacity;
};

/* Both ends count. */
struct time_range {
	uint64_t first, last;
	bool is_relative; /* they are billionths of the recording, until the filter begins */
};

/* Starts zeroed. An empty list lets everything pass. */
struct filter {
	struct tool tool;
	struct strings events, comms, dsos, symbols;
	struct id_list pids, tids;
	VECTOR(struct time_range) times;
	struct dlfilter plugin;

	VECTOR(bool) event_passes;
	VECTOR(uint8_t) verdicts; /* by function: 0 until known, then 1 + whether it passes */
};

/* These take the options' arguments, spelled as for perf. */
MUST_CHECK bool filter_add_names(struct strings *names, const char *list, struct error *err);
MUST_CHECK bool filter_add_events(struct strings *names, const char *list, struct error *err);
MUST_CHECK bool filter_add_ids(struct id_list *ids, const char *list, struct error *err);
MUST_CHECK bool filter_add_times(struct filter *filter, const char *ranges, struct error *err);

/* NULL if it has no criterion. */
struct tool *filter_tool(struct filter *filter);
void filter_free(struct filter *filter);
