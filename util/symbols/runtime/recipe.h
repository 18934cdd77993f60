// SPDX-License-Identifier: GPL-2.0-only
/* How a runtime is made to name its code for perf, through its environment alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * The texts of a recipe may hold these marks. The first stands for a directory for dumps, the
 * second for the directory of the files that pjit installs for runtimes, and the third for a pid.
 */
#define RECIPE_DUMPS "{dumps}"
#define RECIPE_HELPERS "{helpers}"
#define RECIPE_PID "{pid}"

struct recipe_setting {
	const char *variable;
	const char *value; /* NULL for a variable that is set only when the helper is missing */
	/* What joins `value` to a value of the user's. If it is NULL, the user's value stays. */
	const char *separator;
	/* The variable is a path in which an empty part stands for the default, which must stay. */
	bool keeps_default;
	/* The file in RECIPE_HELPERS that `value` needs, or NULL. */
	const char *helper;
	/* The characters at which the runtime would cut the helper's path. */
	const char *barred_in_path;
	const char *value_without_helper; /* may be NULL */
};

/* Each list ends with a NULL, and any member but the first two may be NULL. */
struct recipe {
	const char *runtime; /* its name, for people */
	const struct recipe_setting *settings;
	/*
	 * For settings that stop some builds of the runtime: a command that must succeed with them,
	 * or else they are not used.
	 */
	const char *const *probe;
	/* A glob pattern for files that the settings make the runtime leave beside its dump. */
	const char *litter;
	/* Tells the user how `settings` change the recorded program's speed. May be NULL. */
	const char *side_effect;
	/* What the user loses if a setting's helper is not installed. */
	const char *loss_without_helper;
	/* A command that makes a running process write a perf map, and what such a map lacks. */
	const char *const *map_request;
	const char *loss_with_map;
	/* For the second recipe of an engine: how the file name of its program begins. */
	const char *program;
	bool has_large_frames; /* a usual stack of its needs the largest copy that perf can make */
};

#define RECIPE_SETTINGS(...) ((const struct recipe_setting[]){ __VA_ARGS__, { 0 } })

/* Returns each runtime's recipes in turn, and NULL after the last. */
const struct recipe *recipe_at(size_t index);
/* Returns the recipe of the runtime that this program or library is, or NULL. */
const struct recipe *recipe_for_object(const char *path);
