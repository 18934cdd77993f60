// SPDX-License-Identifier: GPL-2.0-only
/* What the commands that work on a profile share: any number of inputs, and loading them. */
#pragma once

#include "cmd/filters.h"
#include "cmd/recording.h"
#include "util/analysis/load/backlog.h"
#include "util/analysis/load/load.h"
#include "util/analysis/load/snippets.h"

extern struct strings input_paths;
extern const struct option_spec several_inputs_options[]; /* -i, --threads */

struct loading {
	struct load_request request; /* its `choices` are filled in */
	struct output *output;	   /* which must replace no file that an input names; may be NULL */
	struct snippets *snippets; /* gets the text of the sampled lines; may be NULL */
	struct backlog *backlog;   /* takes the entries of a large merge; may be NULL */
	bool is_misused;	   /* set if the failure is one of usage */
	bool has_met_profile;	   /* set if an input is a pprof file */
	/* Sees the first input, if it is a recording, and may change the keys. May be NULL. */
	bool (*choose_keys)(struct session *session, struct error *err);
	/* One of these two callbacks sees each input before it is read. Either may be NULL. */
	void (*inspect)(size_t input_number, struct session *session);
	bool (*inspect_profile)(size_t input_number, const struct input *pprof, struct error *err);
	size_t input_number;
	/* The input that is being read. It stays open if the view may still ask for lines. */
	struct fetched_input fetched;
	struct session *session;
};

/* Each gives NULL on failure. */
struct profile *load_input(const char *path, struct loading *loading, struct error *err);

/* Loads and merges the inputs that -i has named, or perf.data by default. */
struct profile *load_inputs(struct loading *loading, struct error *err);

/* Frees what the options have taken, and gives the command's exit status. */
enum exit_status conclude_loading(struct loading *loading, bool ok, const struct error *err);
