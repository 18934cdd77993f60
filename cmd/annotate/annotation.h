// SPDX-License-Identifier: GPL-2.0-only
/*
 * The inside of annotate, for the files of this folder. It is filled in this order: count.c finds
 * the function's versions and counts their samples, rows.c decodes them, history.c asks what was in
 * memory around them, and costs.c spreads the counts over instructions and lines.
 */
#pragma once

#include "cmd/annotate/annotate.h"
#include "cmd/annotate/loops.h"
#include "format/base/pool.h"
#include "util/model/profile/profile.h"
#include "util/replay/session/stream.h"

/* Samples that were taken in something, and those that were taken in what it called. */
struct costs {
	struct total self, below;
	uint32_t last_hit; /* so that recursion counts once */
};

static inline uint64_t costs_period(const struct costs *costs)
{
	return costs->self.period + costs->below.period;
}

/* An instruction; where there are no bytes, a sampled address. */
struct row {
	uint64_t offset;  /* in the function */
	const char *text; /* NULL without bytes */
	uint64_t referred_addr;
	const char *referent; /* its name, or NULL */
	enum reference reference;
	enum flow flow;
	uint8_t size;
	bool is_doubtful;
	bool is_outside_inlined_copy;	  /* the holder's own code, outside the inlined copy */
	const struct source_text *source; /* the innermost source's file, or NULL */
	struct sources sources;		  /* from the innermost up to the annotated function */
	struct loop_place loop;
	struct costs costs;
	VECTOR(const char *) callees; /* as sampled, the most frequent first */
};

/* Whether the row refers to a complete address. On aarch64, adrp gives only a page. */
static inline bool row_has_whole_operand(const struct row *row)
{
	return row->reference == REFERENCE_OPERAND && !starts_with(row->text, "adrp");
}

struct line {
	struct line_key {
		const char *file;
		uint64_t number;
	} key;
	const struct source_text *text; /* of the file; NULL if it was not found */
	struct costs costs;
};

/* When JIT code could run. Times are the recording's; 0 is unknown. */
struct lifetime {
	uint64_t from, until;
	bool is_replaced; /* ended by other code, not by its process's exit */
};

/* One piece of compiled code that is the function, or that has it inlined. */
struct version {
	struct version_key {
		struct object *object;
		uint64_t start; /* an offset in that; UINT64_MAX for all that has no symbol */
	} key;
	struct object_symbol symbol; /* of size 0 if it has none */
	uint64_t run_addr;	     /* of its symbol, in the process that was sampled first */
	uint32_t location;	     /* any location in this version */
	bool only_inlines_it;	     /* it only has the function inlined */
	bool is_sampled;
	int32_t pid;
	uint64_t first_time, last_time; /* of its samples */
	struct lifetime life;

	uint64_t addr;	  /* of its symbol, as it is shown */
	const char *lack; /* why it has no instructions, or NULL */
	struct numbers pcs;
	VECTOR(struct row) rows;
	TABLE(struct line) lines; /* in the end sorted, and then no more than a vector */
	struct costs costs;
};

/* An address on a sampled stack. */
struct sampled_pc {
	struct pc_key {
		uint64_t offset; /* in the function, of the address that is looked up */
		uint32_t version;
		uint32_t is_return;
	} key;
	uint32_t row;
};

struct callee {
	struct callee_key {
		uint32_t pc, function;
	} key;
	uint32_t location;
	uint64_t samples;
};

/* The samples of one event that have the same sampled_pcs on their stacks. */
struct hit {
	uint32_t event;
	uint32_t leaf;	    /* 1 + the pc that was running, or 0 */
	uint32_t callers[]; /* ascending, each once */
};

struct event_count {
	const char *key; /* its name */
	const char *unit;
	struct total all, in_function;
};

struct known_text {
	struct text_key {
		const char *file;
		const char *build_id;
	} key;
	struct source_text *text; /* NULL if it is nowhere */
	bool was_sought;
};

struct annotation {
	const struct annotate_options *options;
	struct session *session;
	struct code *code;
	struct symbolizer *symbolizer;
	char *function; /* its name as source_is_named() takes it; NULL until the hottest is known
			 */

	TABLE(struct event_count) events;
	uint32_t event; /* the one that is shown */
	TABLE(struct version) versions;
	TABLE(struct sampled_pc) pcs;
	TABLE(struct callee) callees;
	struct pool hits;
	VECTOR(struct total) hit_totals;
	TABLE(struct known_text) texts;
	struct costs costs;
	VECTOR(const struct version *) order; /* the hottest first */
};

/* count.c. The stream owns `symbolizer`, so free it last; also after a failure. */
MUST_CHECK bool annotation_count(struct annotation *a, struct tool *filter, struct stage *stages,
				 struct stream **stream, struct error *err);

/* How many of a location's sources lead up to an inlined copy of the function; 0 if it has none. */
size_t annotation_inlined_depth(const struct annotation *a, uint32_t location);

/* rows.c */
void version_make_rows(struct annotation *a, struct version *version);
void version_find_loops(struct version *version);

/* history.c. It makes a second pass, if there is JIT or kernel code. */
MUST_CHECK bool annotation_trace_history(struct annotation *a, struct error *err);

/* costs.c */
void annotation_sum(struct annotation *a);

/* Appends source text, with any NUL replaced. */
void put_source_bytes(struct cursor text, struct buffer *b);
/* Like put_source_bytes(), for one line. Returns false if `text` is NULL or lacks the line. */
bool put_source_line(const struct source_text *text, uint64_t number, struct buffer *b);

/* text.c and json.c */
void annotation_put_text(const struct annotation *a, struct output *out);
void annotation_put_json(const struct annotation *a, struct output *out);

static inline const struct function *version_function(const struct annotation *a,
						      const struct version *version)
{
	return code_function_at(a->code, version->location);
}

static inline bool version_is_jit(const struct version *version)
{
	return object_traits(version->key.object)->code == CODE_JIT;
}
