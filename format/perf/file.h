// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recording in any of its forms: file, pipe or directory, plain or compressed, whole or cut.
 * Opening it scans it once, so everything that describes it is known before the first sample is
 * looked at. format/perf/order.h then gives its records in time order.
 */
#pragma once

#include "format/base/diagnostics.h"
#include "format/base/pool.h"
#include "format/perf/blocks.h"
#include "format/perf/sample.h"
#include "format/perf/side_band.h"

struct perf_feature {
	bool present;
	struct cursor content;
	struct place place;
};

/* Records that lie one after another and whose times never decrease. */
struct perf_run {
	const struct input *input; /* NULL if they are in a block */
	uint64_t offset, size;	   /* within `input`, or within the block */
	uint64_t time;		   /* of the first */
	uint32_t sequence;
	/* The input's index in the order of the scan, or the block's index. */
	uint32_t input_number;
};

struct timed_mmap {
	struct perf_mmap map;
	uint64_t time;
	struct record_key record;
};

/* A pid begins to run something else: by a fork, or by an exec. */
struct perf_birth {
	uint64_t time;
	int32_t pid, parent_pid;
	bool is_exec;
};

struct event_id {
	uint64_t id;
	struct perf_event *event;
};

struct perf_file {
	const char *name;
	VECTOR(struct input *) inputs; /* the file, then a directory's parts and expansions */
	uint32_t inputs_scanned;
	size_t stored_inputs; /* how many of them are files */
	struct diagnostics *diagnostics;
	/*
	 * Called for each entry of `mmaps` during the scan, so that work can begin early. May be
	 * NULL.
	 */
	void (*on_mmap)(void *context, const struct perf_mmap *map);
	void *context;
	struct prefetcher *prefetcher; /* for the scan; may be NULL */
	/*
	 * If it is set, a record is valid only until the next is read. The reader may then expand
	 * or copy a little at a time, and memory and TMPDIR need not hold all the records.
	 */
	bool lends_records;
	bool swap;
	bool is_pipe;
	bool is_directory;
	bool is_compressed;
	bool is_cut_short; /* records at its end, or in one of its parts, are missing */

	VECTOR(struct perf_event *) events; /* at least one */
	VECTOR(struct event_id) ids;	    /* sorted, unless ids_changed */
	bool ids_changed;
	struct perf_feature features[FEATURE_COUNT];

	/* What the scan found. */
	VECTOR(struct perf_run) runs;
	struct blocks blocks;
	struct pool paths; /* of the mappings */
	struct arena kept; /* those records of the blocks that the lists below refer to */
	VECTOR(struct build_id_entry) build_ids; /* in file order; for a path the last wins */
	/* Every executable mapping, and every mapping of a file. */
	VECTOR(struct timed_mmap) mmaps;
	VECTOR(struct perf_birth) births;
	VECTOR(struct perf_deferred) deferred; /* sorted */
	struct time_conv time_conv;
	uint64_t record_counts[RECORD_TYPE_END + 1]; /* the last counts all unknown types above */
	uint64_t record_bytes;
	uint64_t first_sample_time, last_sample_time, last_time;
	uint64_t lost_in_buffer, lost_by_event;
	bool has_map_timeout;
	/*
	 * The limits that the kernel and the hardware put on stack depth are not recorded, but the
	 * longest stacks reveal them.
	 */
	uint32_t longest_chain, longest_lbr_stack;
};

/*
 * Since Linux 6.0 a lost sample is counted both for its buffer and for its event, so the two counts
 * must not be added.
 */
static inline uint64_t perf_file_lost_samples(const struct perf_file *file)
{
	return max_u64(file->lost_in_buffer, file->lost_by_event);
}

static inline bool perf_has_magic(const struct input *input)
{
	return input->size >= 8 &&
	       (!memcmp(input->data, "PERFILE2", 8) || !memcmp(input->data, "2ELIFREP", 8));
}

/*
 * `file` starts zeroed; its `on_mmap` is optional. It needs perf_file_free() even after a failure.
 */
MUST_CHECK bool perf_file_open(struct perf_file *file, const char *path,
			       struct diagnostics *diagnostics, struct error *err);

/* The same, but it takes over `opened` if the caller has read the path's file already. */
MUST_CHECK bool perf_file_open_from(struct perf_file *file, const char *path, struct input *opened,
				    struct diagnostics *diagnostics, struct error *err);

/* Like perf_file_open(), for an input that is already open. Takes ownership of `input`. */
MUST_CHECK bool perf_file_adopt(struct perf_file *file, struct input *input,
				struct diagnostics *diagnostics, struct error *err);
void perf_file_free(struct perf_file *file);

/* NULL if the id is unknown. */
struct perf_event *perf_file_event_by_id(struct perf_file *file, uint64_t id);
struct perf_event *perf_file_event_among_many(struct perf_file *file,
					      const struct perf_record *record);

/* The event of a kernel record. NULL if its id is unknown. */
static inline struct perf_event *perf_file_event_of(struct perf_file *file,
						    const struct perf_record *record)
{
	return file->events.count == 1 ? file->events.items[0]
				       : perf_file_event_among_many(file, record);
}

/* 0 if it has none, or if the recording cannot be ordered. */
uint64_t perf_file_time_of(struct perf_file *file, const struct perf_record *record);

/* NULL if it never arrived. */
const struct perf_deferred *perf_file_find_deferred(const struct perf_file *file, int32_t tid,
						    uint64_t cookie);

/* The functions below are internal to the reader in format/perf. */
struct input *perf_file_add_input(struct perf_file *file, struct input *input);
MUST_CHECK bool perf_file_add_event(struct perf_file *file, const struct perf_event *event,
				    struct place place, struct error *err);
