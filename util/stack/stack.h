// SPDX-License-Identifier: GPL-2.0-only
/* A sample with its named stack, as a value, and the stages that may rewrite it. */
#pragma once

#include "format/base/error.h"
#include "util/code/code.h"
#include "util/stack/stop.h"

struct stack {
	struct numbers frames; /* locations, innermost first */
	uint32_t kernel_count; /* how many of them are the kernel's */
	enum stop stop;
	const char *blamed; /* the dso that is the reason why it is cut, or NULL */
};

/* What a sample adds to one of a profile's columns. */
struct weight {
	uint32_t column;
	uint64_t samples, period;
};

/* Its strings are those of the code table that its locations are in. */
struct named_sample {
	struct stack stack;
	uint64_t time;
	const char *comm; /* NULL if unknown */
	int32_t pid, tid;
	VECTOR(struct weight) weights; /* a sample with none is dropped */
	struct buffer labels;	       /* see labels.h */
};

void named_sample_free(struct named_sample *sample);

/* Stages form a chain, and each sees what the one before has left. */
struct stage {
	/* It may add to `code`. A failure ends the command. */
	bool (*apply)(struct stage *stage, struct code *code, struct named_sample *sample,
		      struct error *err);
	enum detail needs; /* of each location */
	struct stage *next;
};

/* Accepts NULL. Ends early once a stage has dropped the sample. */
MUST_CHECK bool stages_apply(struct stage *first, struct code *code, struct named_sample *sample,
			     struct error *err);

/* The most that any of them needs, and at least `least`. */
enum detail stages_need(const struct stage *first, enum detail least);
