// SPDX-License-Identifier: GPL-2.0-only
/* Finds the dumps that a recording announces, and the perf maps of its processes. */
#pragma once

#include "format/base/table.h"
#include "format/perf/file.h"
#include "util/catalog/paths.h"
#include "util/task/workers.h"

struct source_slot {
	struct file_key key;
	struct jit_log *source;
};

/* The mapping by which a process announces its dump. */
struct jit_marker {
	const uint8_t *key; /* its record */
	const struct timed_mmap *mmap;
	struct strings candidates; /* files that exist, best first */
	size_t choice;
	struct jit_log *source; /* NULL if there is none for it */
};

/* All that a process ever mapped. */
struct process_memory {
	int32_t key;
	struct range_map ranges;
};

struct jit_catalog {
	struct perf_file *file;
	const struct search *search;
	struct workers *workers;
	int32_t line_bias; /* or JIT_BIAS_DETECT */

	TABLE(struct source_slot) sources;
	bool any_timeless; /* else no code is uncertain, and none need be fetched to see that */
	TABLE(struct jit_marker) markers;
	TABLE(struct process_memory) memory; /* filled once two processes claim one dump */
};

/* For a file's `on_mmap`: begins to read the dump that a mapping announces. Optional. */
void jit_catalog_foresee(void *context, const struct perf_mmap *map);

/* Call with the first four fields set and the rest zeroed. Reads every dump. */
void jit_catalog_start(struct jit_catalog *catalog);
void jit_catalog_free(struct jit_catalog *catalog);

/* NULL unless the record is a marker whose dump can be used. */
struct jit_log *jit_catalog_dump_for(const struct jit_catalog *catalog,
				     const struct perf_record *record);

/* Whether the record is a marker whose dump can be used, or was found to be another process's. */
bool jit_catalog_has_settled(const struct jit_catalog *catalog, const struct perf_record *record);

/* `dump` is the process's own, or NULL; it tells the pid inside a container. NULL if none. */
struct jit_log *jit_catalog_find_map(struct jit_catalog *catalog, int32_t pid,
				     const struct jit_log *dump);
