// SPDX-License-Identifier: GPL-2.0-only
/* The host for plugins that were written for `perf script --dlfilter`. */
#pragma once

#include "format/base/pool.h"
#include "util/analysis/filter/dlfilter_abi.h"
#include "util/replay/session/session.h"

/* Starts zeroed, which is no plugin. */
struct dlfilter {
	/* From the command line. */
	const char *name;
	struct strings arguments;
	void (*before_loading)(void); /* may be NULL */

	/* From dlfilter_start() on. */
	struct session *session;
	void *handle;
	void *data; /* the plugin's own */
	dlfilter_stop_fn *stop;
	dlfilter_filter_fn *early, *late;
	struct pool names; /* of variables */

	/* While a filter runs. */
	const struct sample *sample;
	const struct perf_event *event;
	const char *last_called;
	uint8_t instruction[15]; /* the longest on x86 */
	bool passes_built_in;
	struct dlfilter_location at_ip, at_addr;
	struct buffer callchain, branches, attr; /* aligned, and in this machine's byte order */
};

MUST_CHECK bool dlfilter_start(struct dlfilter *plugin, struct session *session, struct error *err);

/* *keep comes with the verdict of the built-in filters. False if the plugin gives up. */
MUST_CHECK bool dlfilter_choose(struct dlfilter *plugin, struct sample *sample, bool *keep,
				struct error *err);
MUST_CHECK bool dlfilter_stop(struct dlfilter *plugin, struct error *err);
void dlfilter_free(struct dlfilter *plugin);

/* What a plugin may call; their context is the struct dlfilter. */
extern const struct dlfilter_services dlfilter_services;
