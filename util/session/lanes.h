// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds stacks on all threads. The reading thread only notes each sample and its address space;
 * a lane then unwinds a run of them, and looks up the frames that are new.
 */
#pragma once

#include "util/session/batch.h"
#include "util/session/session.h"
#include "util/task/pipeline.h"

struct lanes;

/* For one pass, once it has begun. Batches go to `pipeline`, in order. */
struct lanes *lanes_new(struct session *session, struct pipeline *pipeline,
			struct located_frames *located);
void lanes_free(struct lanes *lanes); /* accepts NULL */

/* Append a sample's head and what follows it here, and then add the sample. */
struct buffer *lanes_heads(struct lanes *lanes);
/* `sample` is NULL for a head that gets no stack. */
MUST_CHECK bool lanes_add(struct lanes *lanes, struct sample *sample, struct error *err);
/* The same, but builds it here and now, and gives the batch to the caller. */
struct buffer *lanes_build_now(struct lanes *lanes, struct sample *sample);

/* Returns once all samples so far are in the pipeline. */
MUST_CHECK bool lanes_flush(struct lanes *lanes, struct error *err);
