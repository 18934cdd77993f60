// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records in time order, ties in file order. Each round of perf record is a few sorted runs, one
 * for each buffer, so this merges runs: memory follows their number, not the records'.
 */
#pragma once

#include "format/perf/file.h"

struct perf_order {
	struct perf_file *file;
	size_t next_run;
	VECTOR(struct queued_run)
	heap;		  /* the runs that have begun; the first gave the last record */
	size_t footprint; /* what they could make resident, if read in place */
	uint64_t last_start;
	/* The stretch that is being read, whose pages the file's prefetcher gives back. */
	size_t prefetched_from, prefetched;
	struct open_run *spare; /* of the run that ended last, for the next to begin */
	struct window_set windows;
	struct block_reader blocks;
};

void perf_order_init(struct perf_order *order, struct perf_file *file);

/*
 * False at the end. *time never decreases; a record without one has its predecessor's. If the file
 * lends its records, this one lasts until the next call.
 */
bool perf_order_next(struct perf_order *order, struct perf_record *record, uint64_t *time);

/*
 * The bytes that follow the last record in its run. They mostly begin with the next record, so a
 * caller can prefetch what the next record needs. perf_order_next() must just have given a record.
 */
struct cursor perf_order_following(const struct perf_order *order);

void perf_order_free(struct perf_order *order);
