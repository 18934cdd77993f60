// SPDX-License-Identifier: GPL-2.0-only
/* The inside of a symbolizer, for the files of this folder. */
#pragma once

#include "format/base/table.h"
#include "util/model/code/identity.h"
#include "util/replay/symbolize/symbolizer.h"
#include "util/symbols/source/maps.h"

/* The function of a symbol, or of all of an object that has none. */
struct known_symbol {
	struct symbol_key {
		const struct object *object;
		uint64_t start; /* UINT64_MAX without a symbol */
	} key;
	uint32_t function; /* plus 1 */
};

/* A function that DWARF or a runtime's line entries name. */
struct known_source {
	struct source_key {
		const char *name, *dso, *home;
		uint32_t home_line, home_column;
	} key;
	const char *shown;
	uint32_t definition;
};

struct missing_function {
	struct missing_key {
		uint32_t caller, why;
	} key;
	uint32_t function; /* plus 1 */
};

struct known_frame {
	uint32_t location;
	bool has_location;
	uint8_t detail; /* an enum detail: how much of the location is known */
};

struct known_object {
	uint32_t module;     /* plus 1 */
	uint32_t *functions; /* for a dump or a perf map: the function of each code */
};

struct known_file {
	const char *key, *chosen; /* two spellings of a source file's path */
};

struct symbolizer {
	struct line_finder line_finder;
	const struct frames *frames;
	struct code *code;
	struct symbolizer_options options;
	struct source_maps *maps; /* NULL if they are not wanted */

	struct locator *locator;
	struct diagnostics *diagnostics;
	struct source_reader *reader;
	/* Looks up a function's own file while the strings of `reader` are still in use.
	 */
	struct source_reader *home_reader;

	VECTOR(struct known_frame) by_frame;
	struct numbers frame_by_location; /* plus 1 */
	VECTOR(struct known_object) by_object;
	TABLE(struct known_symbol) symbols;
	TABLE(struct known_source) known_sources;
	TABLE(struct known_file) files;
	TABLE(struct missing_function) missing_functions;
	VECTOR(struct declaration) declarations; /* of functions with a line in DWARF */

	/* Scratch. */

	struct source_frames found;
	VECTOR(struct source) sources;
	struct buffer text, description;
};

/* functions.c. Each adds what the code table lacks. */
uint32_t symbolizer_module(struct symbolizer *symbolizer, struct object *object);

/*
 * Prefetches the memory that symbolizer_function() will read. Call the steps in order, as each
 * reads what the step before has fetched.
 */
#define PREFETCH_STEPS 3
void symbolizer_prefetch_function(struct symbolizer *symbolizer, uint32_t number, unsigned step);
/* The function at a frame, and the offset of the frame's recorded address in it. */
uint32_t symbolizer_function(struct symbolizer *symbolizer, const struct frame *frame,
			     const struct frame_lookup *lookup, uint32_t *offset);

/* The function that stands for an unknown one, which the function `caller` has called. */
uint32_t symbolizer_missing_function(struct symbolizer *symbolizer, uint32_t caller,
				     enum why_unnamed why);

/* The name and definition of a function at a location in `holder`. */
struct source symbolizer_source(struct symbolizer *symbolizer, struct object *object,
				const struct function *holder, const struct source_frame *found);

/* Returns one string for all spellings of a path: units reach a header through different "..". */
const char *symbolizer_file(struct symbolizer *symbolizer, const char *path, enum code_kind kind);
