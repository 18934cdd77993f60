// SPDX-License-Identifier: GPL-2.0-only
/* Finds how long each thread stayed off the CPU after each switch, in a pass of its own. */
#pragma once

#include "format/base/table.h"
#include "format/perf/side_band.h"
#include "format/trace/tracing.h"

struct wait {
	struct wait_key {
		/* The time of the sample that was taken as the thread left the CPU. */
		uint64_t start;
		int64_t tid;
	} key;
	uint64_t runnable; /* from when on it only lacked a CPU; 0 if no record says */
	/*
	 * When it ran again, or the recording ended; 0 if the thread exited or its switch-in was
	 * not recorded.
	 */
	uint64_t end;
	/* The thread that made it runnable, and its name at that time, which may be empty. */
	int32_t waker_tid;
	char waker_comm[COMM_SIZE];
	bool has_waker;
};

/* Starts zeroed. */
struct waits {
	TABLE(struct wait) all;
	bool has_switch_ins; /* the recording tells whenever a thread gets a CPU */
	uint64_t open_count; /* the waits that outlast the recording, and are cut at its end */
};

/* Whether the event has a sample each time that a thread leaves its CPU. */
bool event_marks_switches(const struct perf_event *event);

/* Only samples of `switch_event` begin a wait. */
void waits_read(struct waits *waits, struct perf_file *file, struct tracing *tracing,
		const struct perf_event *switch_event);
void waits_free(struct waits *waits);
