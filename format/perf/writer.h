// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a recording that is derived from another: same byte order, same attrs at the same size,
 * same features, unless it is for an older perf. A file gets the file format, and a stream gets the
 * pipe format.
 */
#pragma once

#include "format/io/output.h"
#include "format/perf/downgrade.h"

/* Changes the attr of `size` bytes at `offset`, which is a copy of one of the source's. */
typedef void attr_editor(struct buffer *b, size_t offset, size_t size);

struct perf_writer {
	const struct perf_file *source;
	struct output *out;

	/* Options, which may be set until perf_writer_begin(). */
	attr_editor *edit_attr;	   /* may be NULL */
	bool is_compressed;	   /* the caller gives compressed records, as the source had */
	struct downgrade for_perf; /* its `version` is ANY_PERF, or the one that must read this */

	uint64_t attrs_offset, attr_size, data_offset;
	struct buffer build_ids;
	struct buffer auxtrace_index;
	uint64_t round_start;
};

static inline struct perf_writer perf_writer_for(const struct perf_file *source, struct output *out)
{
	return (struct perf_writer){ .source = source, .out = out };
}

/* The output must be open by now. */
MUST_CHECK bool perf_writer_begin(struct perf_writer *writer, struct error *err);

/*
 * Records must come in time order. Those that only frame the source (its rounds, and the attrs,
 * features and build ids of a pipe) are dropped, as the writer makes its own.
 */
void perf_writer_record(struct perf_writer *writer, const struct perf_record *record);

/* The source's ids are not copied unless given here. In a pipe an id must precede its use. */
void perf_writer_build_id(struct perf_writer *writer, const struct build_id_entry *entry);

/* The caller then commits the output. */
void perf_writer_end(struct perf_writer *writer);
void perf_writer_free(struct perf_writer *writer);
