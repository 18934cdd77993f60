// SPDX-License-Identifier: GPL-2.0-only
/* The feature sections that pjit looks into. */
#pragma once

#include "format/base/strings.h"
#include "format/perf/file.h"

/* A string as all features hold one. NULL if it is damaged. */
const char *perf_feature_take_string(struct cursor *c);

/* For the single-string features, such as FEATURE_ARCH. NULL if absent or damaged. */
const char *perf_feature_string(const struct perf_file *file, enum feature feature);

/* Returns the words of the command line of `perf record`, up to the first that is damaged. */
struct strings perf_feature_command_line(const struct perf_file *file);

/* Whether the command line of `perf record` has --call-graph dwarf. */
bool perf_feature_asks_for_dwarf(const struct perf_file *file);

/* Wall-clock time less the recording's time, modulo 2^64. */
bool perf_feature_wall_clock_offset(const struct perf_file *file, uint64_t *offset);

/* When perf began to record, in nanoseconds since 1970; 0 if that is not known. */
uint64_t perf_feature_start_time(const struct perf_file *file);

struct event_description {
	size_t index;
	size_t attr_offset, attr_size;
	const char *name;
	uint64_t first_id; /* 0 if it has none */
};

/* Steps through FEATURE_EVENT_DESC. */
struct event_descriptions {
	struct cursor whole, rest;
	uint32_t count, next, attr_size;
};

struct event_descriptions event_descriptions_in(struct cursor content);
bool event_descriptions_next(struct event_descriptions *all, struct event_description *one);

/*
 * These are internal to the reader, which calls the first before the scan, the second after the
 * scan, and the third during the scan.
 */
void perf_features_read_build_ids(struct perf_file *file);
void perf_features_name_events(struct perf_file *file);
void perf_features_add_build_id(struct perf_file *file, const struct perf_record *record,
				bool has_machine);
