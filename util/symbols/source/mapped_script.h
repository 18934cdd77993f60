// SPDX-License-Identifier: GPL-2.0-only
/* Finds a script's source map, and reads both. */
#pragma once

#include "format/base/diagnostics.h"
#include "format/base/table.h"
#include "format/sourcemap/map.h"
#include "util/system/locate/locator.h"

enum deno_guess {
	DENO_PERHAPS,
	DENO_YES,
	DENO_NO,
};

struct mapped_script {
	struct input input; /* the text that ran */
	struct script_text text;
	struct source_map map;
	char *base;	/* the recorded path that the map's sources are relative to */
	char *path;	/* of the script, as recorded */
	char *map_file; /* the file that holds the map; for Deno's cache, the source */
	/* The original names of the functions that were asked about, by their position. */
	TABLE(struct named_function {
		text_position key;
		const char *name; /* NULL if it is not certain */
	}) functions;
	bool is_stale; /* it has changed since it ran, so its map is not used */
	/* A loader such as tsx ran transpiled code under this path, so the file is not what ran. */
	bool has_loader;
	bool is_transpiled; /* the same, and there is no map of that text */
	bool is_stripped;   /* see stripped_map.h; `input` and `text` then hold no script */
};

/*
 * `path` is absolute, as recorded. False if there is no map that fits; what is wrong with one has
 * then been diagnosed. Free the script either way.
 */
MUST_CHECK bool mapped_script_load(struct mapped_script *script, const char *path,
				   enum deno_guess deno, struct locator *locator,
				   struct diagnostics *diagnostics);
/* Reads only the script itself. */
MUST_CHECK bool mapped_script_load_text(struct mapped_script *script, const char *path,
					struct locator *locator);
/* Covers all that a result of the script's map depends on. */
uint64_t mapped_script_hash(const struct mapped_script *script, uint64_t seed);
void mapped_script_free(struct mapped_script *script);
