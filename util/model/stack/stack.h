// SPDX-License-Identifier: GPL-2.0-only
/* A sample with its named stack, as a value, and the stages that may rewrite it. */
#pragma once

#include "format/base/error.h"
#include "util/model/code/code.h"
#include "util/model/stack/stop.h"
#include "util/model/stack/tree.h"

/* What the machine was busy with. */
enum category {
	CATEGORY_UNKNOWN,
	CATEGORY_JIT,
	CATEGORY_INTERPRETER,
	CATEGORY_GC,
	CATEGORY_COMPILER,
	CATEGORY_RUNTIME,
	CATEGORY_NATIVE,
	CATEGORY_KERNEL,
	CATEGORY_COUNT,
};

/*
 * All members but `frames` and `kernel_count` are set before the stages run, so hiding frames does
 * not change them.
 */
struct stack {
	struct numbers frames; /* locations, innermost first */
	uint32_t kernel_count; /* how many of them are the kernel's */
	enum stop stop;
	/* The dso at fault if the stack is cut or may skip a caller; else NULL. */
	const char *blamed;
	enum category category;
	enum tier tier; /* with CATEGORY_JIT */
	bool is_joined; /* it was completed from other samples */
	bool has_gaps;	/* some locations stand for missing callers; only a stream sets this */
};

/*
 * What a sample adds to one of a profile's columns. In a stream, `column` is the index of a
 * recorded event, until collect.c replaces it.
 */
struct weight {
	uint32_t column;
	uint64_t samples, period;
	uint64_t longest; /* the greatest period of one of the samples; 0 if unknown */
};

struct named_sample;

/* What a stage that `needs_record` can ask about the record behind a sample. */
struct sample_supplier {
	const char *(*event_name)(struct sample_supplier *supplier,
				  const struct named_sample *sample);
	/* Appends a tracepoint's field. May be NULL, and is false if there is no such field. */
	bool (*put_field)(struct sample_supplier *supplier, const char *name, struct buffer *b);
	int32_t cpu; /* -1 if unknown */
};

/* Its strings are those of the code table that its locations are in. */
struct named_sample {
	struct stack stack;
	uint64_t time;
	const char *comm; /* NULL if unknown */
	int32_t pid, tid;
	VECTOR(struct weight) weights; /* a sample with none is dropped */
	struct buffer labels;	       /* see labels.h */
	struct sample_supplier *supplier;
	bool is_reweighed; /* a stage has set the weight of this sample or an earlier one */
};

void named_sample_free(struct named_sample *sample);

/* Stages form a chain, and each sees what the one before has left. */
struct stage {
	/* It may add to `code`. A failure ends the command. */
	bool (*apply)(struct stage *stage, struct code *code, struct named_sample *sample,
		      struct error *err);
	enum detail needs; /* the detail that the stage needs for every location */
	/* It also needs lines for the locations that are not return addresses. */
	bool needs_sampled_lines;
	/* After the last sample, on the thread that ran the session. May be NULL. */
	bool (*finish)(struct stage *stage, const struct code *code, struct error *err);
	/*
	 * The stage must see each sample before the next record is read. It may change the sample's
	 * weight.
	 */
	bool needs_record;
	struct stage *next;
};

MUST_CHECK bool stages_finish(struct stage *first, const struct code *code, struct error *err);

/* Accepts NULL. Ends early once a stage has dropped the sample. */
MUST_CHECK bool stages_apply(struct stage *first, struct code *code, struct named_sample *sample,
			     struct error *err);

/* Puts one chain in front of another. Either may be NULL. */
struct stage *stages_chain(struct stage *first, struct stage *rest);

/* Returns the highest detail that any stage of the chain needs, and at least `least`. */
enum detail stages_need(const struct stage *first, enum detail least);
