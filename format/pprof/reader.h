// SPDX-License-Identifier: GPL-2.0-only
/*
 * A pprof profile, checked and resolved. Ids have become indexes into its arrays. Strings are never
 * NULL, but may be empty, and are as untrusted as any input. A `note` is empty unless pjit wrote
 * the file; see notes.h.
 */
#pragma once

#include "format/base/arena.h"
#include "format/base/table.h"
#include "format/io/input.h"
#include "format/pprof/fields.h"
#include "format/pprof/notes.h"

#define PPROF_NONE UINT32_MAX

/* vector_each() takes these too. */
#define PPROF_ARRAY(type)     \
	struct {              \
		type *items;  \
		size_t count; \
	}

struct pprof_value_type {
	const char *name, *unit;
	struct cursor note;
};

struct pprof_label {
	const char *key;
	const char *text; /* empty if the label is a number */
	int64_t number;
	const char *unit;
};

struct pprof_sample {
	PPROF_ARRAY(uint32_t) locations; /* innermost first */
	const int64_t *values;		 /* one for each sample type; they may be negative */
	PPROF_ARRAY(struct pprof_label) labels;
	struct cursor note;
};

struct pprof_mapping {
	uint64_t start, limit, file_offset;
	const char *file, *build_id;
	bool has_functions, has_files, has_lines, has_inlined;
	struct cursor note;
};

struct pprof_line {
	uint32_t function;     /* or PPROF_NONE */
	uint32_t line, column; /* 0 if unknown */
	struct cursor note;
};

struct pprof_location {
	uint64_t addr;
	uint32_t mapping;		      /* or PPROF_NONE */
	bool is_folded;			      /* several functions share the address */
	PPROF_ARRAY(struct pprof_line) lines; /* innermost first: all but the last are inlined */
	struct cursor note;
};

struct pprof_function {
	const char *name, *system_name, *file;
	uint32_t start_line;
	struct cursor note;
};

/* From the ids of one kind of message to indexes. */
struct pprof_ids {
	const char *what;
	TABLE(struct pprof_id {
		uint64_t key;
		uint32_t index;
	}) ids;
};

/* All but the samples, which are read one at a time. */
struct pprof_profile {
	const struct input *input;
	PPROF_ARRAY(struct pprof_value_type) sample_types; /* at least one */
	uint32_t default_type; /* the one that it names, or else the last */
	struct pprof_value_type period_type;
	int64_t period;
	int64_t time, duration; /* in nanoseconds, the first since 1970; 0 if unknown */
	PPROF_ARRAY(const char *) comments;
	uint64_t sample_count;
	PPROF_ARRAY(struct pprof_mapping) mappings;
	PPROF_ARRAY(struct pprof_location) locations;
	PPROF_ARRAY(struct pprof_function) functions;
	PPROF_ARRAY(const char *) strings;
	struct pprof_ids location_ids;
	bool has_notes;
	struct arena arena;
};

/* The format has no magic of its own: this takes any gzip file, and what begins like a profile. */
bool pprof_has_magic(const struct input *input);

/* Whether what a gzip file holds begins like a profile, or is too damaged to tell. */
bool pprof_is_in_gzip(const struct input *input);

/* The input must outlive the profile. Free it after a failure too. */
MUST_CHECK bool pprof_read(struct pprof_profile *profile, const struct input *input,
			   struct error *err);
void pprof_profile_free(struct pprof_profile *profile);

/* A pass over the samples. */
struct pprof_samples {
	const struct pprof_profile *profile;
	struct field_reader fields;
	struct arena arena; /* holds the current sample */
	struct pprof_sample sample;
	bool has_failed;
};

static inline struct pprof_samples pprof_samples_of(const struct pprof_profile *profile)
{
	return (struct pprof_samples){ profile, .fields.input = profile->input };
}

/* Valid until the next call. NULL at the end, and after a failure, which sets `has_failed`. */
const struct pprof_sample *pprof_samples_next(struct pprof_samples *samples, struct error *err);
void pprof_samples_free(struct pprof_samples *samples);
