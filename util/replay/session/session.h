// SPDX-License-Identifier: GPL-2.0-only
/* Passes over a recording in time order, with the model of the machine kept up to date. */
#pragma once

#include "format/trace/tracing.h"
#include "util/replay/session/tool.h"
#include "util/replay/symbolize/symbolizer.h"

struct session_options {
	struct search search; /* `recording` is what is opened */
	struct input *opened; /* may be NULL; see perf_file_open_from() */
	struct symbolizer_options names;
	int32_t line_bias; /* or JIT_BIAS_DETECT */
	enum prefetch prefetch;
	/* The command writes images, which have the inlined functions of all JIT code. */
	bool writes_images;
	uint32_t threads;   /* 0: choose */
	bool join_stacks;   /* see util/replay/unwind/joiner.h; it costs a pass of its own */
	bool keeps_records; /* a record's bytes last as long as the session; it costs memory */
};

struct session;

/* NULL on failure. The options must outlive the session. Afterwards every event has a name. */
struct session *session_open(const struct session_options *options, struct diagnostics *diagnostics,
			     struct error *err);

/*
 * Hides the samples of process `pid`, and all samples before the time `before`, from every pass.
 * The pass that learns stacks for joining does not see them either.
 */
void session_skip_samples(struct session *session, int32_t pid, uint64_t before);

/* Accepts NULL. */
void session_close(struct session *session);

/* Makes one pass, for a chain of tools. Afterwards no work is left in the background. */
MUST_CHECK bool session_run(struct session *session, struct tool *tools, struct error *err);

/*
 * A further pass, which repeats no finding of the first, and calls no tool's `drain` or `finish`.
 */
MUST_CHECK bool session_replay(struct session *session, struct tool *tools, struct error *err);

const struct session_options *session_options_of(const struct session *session);
struct perf_file *session_file(struct session *session);
struct diagnostics *session_diagnostics(const struct session *session);
struct workers *session_workers(struct session *session);
struct locator *session_locator(const struct session *session);
struct jit_catalog *session_catalog(const struct session *session);
struct objects *session_objects(const struct session *session);
struct frames *session_frames(const struct session *session);
struct tracing *session_tracing(const struct session *session); /* may be NULL */

/* The rest is for tools, on the thread that runs the session. */

/* Returns the machine of the current pass, or of the last pass. */
struct machine *session_machine(const struct session *session);

/* Returns the stack of the sample that a tool is being given. The first call builds it. */
struct raw_stack session_stack(struct session *session, struct sample *sample);

/* The same, for a tool that tells why stacks end; see stack_finish(). */
struct raw_stack session_finished_stack(struct session *session, struct sample *sample);

/* The frame of one address, which needs no unwinding. */
uint32_t session_frame(struct session *session, const struct sample *sample, enum cpumode mode,
		       uint64_t addr);

/* For a tool that needs a name at once, and so cannot wait for a stream. session_locate() gives a
 * frame's location in this table, which is the session's own. */
const struct code *session_code(const struct session *session);
struct symbolizer *session_symbolizer(const struct session *session);
uint32_t session_locate(struct session *session, uint32_t frame, enum detail detail);

/* For an address that comes without its mode: the kernel has the upper half. */
static inline enum cpumode mode_of_addr(uint64_t addr)
{
	return addr >> 63 ? CPUMODE_KERNEL : CPUMODE_USER;
}
