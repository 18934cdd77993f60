// SPDX-License-Identifier: GPL-2.0-only
/* A process that was running before pjit: which runtime it is, and whether that names its code. */
#pragma once

#include "cmd/record/environment.h"

struct running_runtime {
	const struct recipe *recipe; /* NULL if it has no runtime that pjit knows */
	bool has_dump;
	bool has_map;
};

struct running_runtime running_runtime_of(pid_t pid);
/* Appends a shell command that starts the process again with the recipe. */
void buffer_restart_line(struct buffer *b, pid_t pid, const struct recipe *recipe,
			 const char *helpers);
/* Runs the recipe's `map_request`, and adds the path of the map to `litter`. */
MUST_CHECK bool running_request_map(pid_t pid, const struct recipe *recipe, struct strings *litter,
				    struct error *err);
