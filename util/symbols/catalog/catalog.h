// SPDX-License-Identifier: GPL-2.0-only
/* Finds the dumps that a recording announces, and the perf maps of its processes. */
#pragma once

#include "format/perf/file.h"
#include "util/symbols/catalog/log.h"

/* The mapping by which a process announces its dump. */
struct jit_marker {
	struct record_key key;
	const struct timed_mmap *mmap;
	uint64_t life;		   /* when its process began; see lives.h */
	struct strings candidates; /* files that exist, best first */
	size_t choice;
	struct jit_log *log; /* NULL if no dump was found for this marker */
};

struct jit_markers {
	const struct jit_marker *items;
	size_t count;
};

struct jit_catalog;

/* The file need not be open yet. `line_bias` may be JIT_BIAS_DETECT. */
struct jit_catalog *jit_catalog_new(struct perf_file *file, struct locator *locator,
				    struct workers *workers, int32_t line_bias);
void jit_catalog_free(struct jit_catalog *catalog); /* accepts NULL */
/*
 * Makes the catalog index each dump for inlined functions as soon as the dump is read. Call it
 * before the recording is scanned.
 */
void jit_catalog_expect_inlining(struct jit_catalog *catalog);

/* For a file's `on_mmap`: begins to read the dump that a mapping announces. */
void jit_catalog_prefetch_dump(void *context, const struct perf_mmap *map);

/* Reads every dump, and decides which process wrote it. Call it once the recording is open. */
void jit_catalog_start(struct jit_catalog *catalog);

struct jit_markers jit_catalog_markers(const struct jit_catalog *catalog);

/* Returns NULL if the record is not a marker. */
const struct jit_marker *jit_catalog_marker(const struct jit_catalog *catalog,
					    const struct perf_record *record);

/* Returns the log with this id, whether or not it is usable, or NULL past the last log. */
struct jit_log *jit_catalog_log(struct jit_catalog *catalog, size_t id);

/* NULL unless the record is a marker whose dump can be used. */
struct jit_log *jit_catalog_dump_for(const struct jit_catalog *catalog,
				     const struct perf_record *record);

/* Whether the record is a marker whose dump can be used, or was found to be another process's. */
bool jit_catalog_has_resolved(const struct jit_catalog *catalog, const struct perf_record *record);

/* A search for the perf map of the process that had `pid` at `time`. */
struct map_search {
	int32_t pid;
	uint64_t time;
	const struct jit_log
		/* The process's dump, which gives its pid in a container, or NULL. */
		*dump;
	atomic_bool is_done;
	struct jit_log *log;
};

/* NULL if there is none. Any thread may ask, and each search is made once. */
struct jit_log *jit_catalog_find_map(struct jit_catalog *catalog, struct map_search *search);
