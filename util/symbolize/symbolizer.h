// SPDX-License-Identifier: GPL-2.0-only
/* From frames to functions, files, lines and inlined frames, each at its first use. */
#pragma once

#include "format/jit/lines.h"
#include "util/object/perf_image.h"
#include "util/process/frames.h"
#include "util/runtime/sources.h"
#include "util/stack/stack.h"
#include "util/symbolize/jit_names.h"
#include "util/symbolize/lookup_queue.h"

extern const char jit_dso[];
#define UNKNOWN_NAME "[unknown]"

enum code_kind {
	CODE_NATIVE,
	CODE_KERNEL,
	CODE_JIT,
};

/* Functions of one name are one function in JIT code. So is all of an object that has no name. */
struct function {
	struct function_key {
		struct object *object; /* NULL for JIT code, and where nothing is mapped */
		const void *identity;
	} key;
	const char *name; /* NULL if unknown */
	const char *raw_name;
	const char *dso; /* a path or jit_dso, and pooled; NULL where nothing is mapped */
	enum code_kind kind;
	bool is_root; /* where a thread starts */
};

struct frame_names {
	uint32_t function; /* plus 1; 0 until it is looked up */
	uint32_t offset;
	const struct source_frame *sources;
	uint16_t source_count;
	bool has_lines;
};

struct symbolizer_options {
	bool no_inline;
	bool no_demangle;
	bool merge_tiers;
	int32_t line_bias; /* or JIT_BIAS_DETECT */
};

struct shown_name {
	const char *key;
	const char *name;
};

/* Starts zeroed, but for the first two fields. */
struct symbolizer {
	struct frames *frames;
	struct symbolizer_options options;

	TABLE(struct function) functions;
	VECTOR(uint32_t) jit_hints; /* into `functions`, by number in `strings` */
	VECTOR(struct frame_names) by_frame;
	TABLE(struct shown_name) shown_names;
	struct pool strings;
	struct jit_names jit_names; /* has the tables and `text` until a frame is named */
	struct arena arena;
	struct buffer text;
	struct source_frames found;
	struct lookup_queue lookups;
	struct jit_reader reader;
	struct window_set windows;
	struct perf_image_biases biases;
};

/* Optional: begins to name the dumps' functions in the background. */
void symbolizer_start(struct symbolizer *symbolizer, const struct jit_catalog *catalog);

const struct frame_names *symbolizer_name_frame(struct symbolizer *symbolizer, uint32_t number);

static inline const struct frame_names *frame_names(struct symbolizer *symbolizer, uint32_t frame)
{
	const struct frame_names *names = vector_slot(&symbolizer->by_frame, frame);

	return likely(names->function) ? names : symbolizer_name_frame(symbolizer, frame);
}

/* The function that holds the frame, not one inlined there, as a number for function_at(). */
static inline uint32_t frame_function(struct symbolizer *symbolizer, uint32_t frame)
{
	return frame_names(symbolizer, frame)->function - 1;
}

/* Valid until another frame is named; its strings stay. */
static inline const struct function *function_at(const struct symbolizer *symbolizer,
						 uint32_t number)
{
	return &symbolizer->functions.items[number];
}

static inline const struct function *function_of(struct symbolizer *symbolizer, uint32_t frame)
{
	uint32_t number = frame_function(symbolizer, frame);

	return function_at(symbolizer, number);
}

/* The `dso` of its function, without the cost of naming JIT code. */
static inline const char *frame_dso(struct symbolizer *symbolizer, uint32_t frame)
{
	return frame_code(frame_at(symbolizer->frames, frame))
		       ? jit_dso
		       : function_of(symbolizer, frame)->dso;
}

/* Demangled if that is wanted, and pooled. NULL for NULL. */
const char *symbolizer_shown_name(struct symbolizer *symbolizer, const char *symbol);

/* By its whole name, mangled or not; a JIT function also without its file, and without its tier. */
bool function_is_named(const struct function *function, const char *name);

/* How far the frame's recorded address lies into its function. */
static inline uint32_t frame_offset(struct symbolizer *symbolizer, uint32_t frame)
{
	return frame_names(symbolizer, frame)->offset;
}

/* A view of source frames that stay valid. Their strings are pooled: equal ones are identical. */
struct sources {
	const struct source_frame *items;
	size_t count;
};

/*
 * Inlined frames, innermost first, and last the function itself. Lines cost,
 * so they are optional.
 */
struct sources frame_sources(struct symbolizer *symbolizer, uint32_t number, bool with_lines);

/* Has a worker look up what frame_sources() will need from DWARF. */
void sources_ask(struct symbolizer *symbolizer, uint32_t frame, bool with_lines);

static inline uint64_t sources_asked(const struct symbolizer *symbolizer)
{
	return symbolizer->lookups.asked;
}

/*
 * Takes in the answers to the first `asked` questions. False if, without `wait`,
 * some are to come.
 */
bool sources_collect(struct symbolizer *symbolizer, uint64_t asked, bool wait);

/* Why the stack ends. One that has reached a thread's first function is whole, whatever follows. */
enum stop stack_stop(struct symbolizer *symbolizer, struct stack stack);

void symbolizer_free(struct symbolizer *symbolizer);
