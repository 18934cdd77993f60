// SPDX-License-Identifier: GPL-2.0-only
/* The options that choose samples, weigh them and hide their frames. */
#pragma once

#include "cmd/options.h"
#include "util/analysis/filter/own.h"
#include "util/analysis/load/choices.h"

extern struct choices choices;

extern const struct option_spec filter_options[]; /* by what a record says */
extern const struct option_spec stack_options[];  /* by the names in a stack; --weight; --plugin */
extern const struct option_spec plugin_options[];

/* Fails on wrong usage. If standard output is to carry data, what a plugin prints is kept out. */
MUST_CHECK bool filters_prepare(bool stdout_is_data, struct error *err);
/* Appends the filters as they were given, for an output that may be sent on. */
void filters_describe(struct buffer *b);
bool filters_have_plugin(void); /* one of perf's */

/*
 * For a command with one input: the tools to put in front of its own, and the stages. Either may be
 * NULL.
 */
struct tool *filter_tools(void);
struct stage *filter_stages(void);
/*
 * Call this before filter_tools() and filter_stages(). With --own it reads the recording once, to
 * decide whether the code of packages or of the platform must be shown too.
 */
MUST_CHECK bool filters_choose_own(struct session *session, struct error *err);
const struct weigher *filter_weigher(void);

/* For any other command, after its last input and before it commits its output. */
MUST_CHECK bool filters_finish(struct error *err);
void filters_free(void);

void say_if_own_is_widened(enum owner widest);
