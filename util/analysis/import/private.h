// SPDX-License-Identifier: GPL-2.0-only
/* What the files of this folder share. After a fault they go on with harmless values. */
#pragma once

#include "format/base/pool.h"
#include "format/pprof/reader.h"
#include "util/analysis/import/import.h"

/* The sample types that make a column. */
struct column_source {
	uint32_t count, value;
	uint64_t scale; /* from the value's unit to the column's */
	struct total sum;
};

struct importer {
	struct pprof_profile file;
	struct import_options options;
	struct profile *profile;
	struct code *code;
	struct pprof_note about; /* the note on the whole profile */
	VECTOR(struct column_source) columns;

	/*
	 * Item 2 * i + is_joined is 1 + the number of the file's location i, or 0 until that is
	 * imported.
	 */
	struct numbers locations;
	/* By a function's id in the file: 1 + its number, or 0 until it is imported. */
	struct numbers holders;
	TABLE(struct known_definition {
		struct definition key;
		uint32_t number;
	}) known_definitions;
	VECTOR(struct source) sources;
	struct buffer text;
	struct buffer left_out; /* the names of the sample types that have negative values */
	struct pool inputs; /* the labels `input` and `host` of a merge that has no input numbers */

	struct sample_supplier supplier;
	uint64_t effort_left;
	bool is_sound;
	struct error fault;
};

#define import_fault(im, finding, ...)            \
	((im)->is_sound =                         \
		 (im)->is_sound &&                \
		 fail_at(&(im)->fault, (finding), \
			 whole_file(profile_provenance((im)->profile)->name), __VA_ARGS__))

/*
 * Charges work to the input's budget, as a few bytes can refer to many frames or a long name. False
 * once the budget is spent.
 */
bool import_spend(struct importer *im, uint64_t effort);

/* The code table's copy; NULL for an empty one. */
const char *import_string(struct importer *im, const char *text);

struct pprof_note import_note(struct importer *im, struct cursor bytes);

/* The code table's copy, which may be empty; NULL if there is none. */
const char *import_noted_text(struct importer *im, const struct pprof_note *note, unsigned field);

/* These return the word's index, or `count` if it is NULL or not in the list. */
size_t import_word(const char *word, const char *const *words, size_t count);
size_t import_reason(const char *id, const struct reason *reasons, size_t count);
enum tier import_tier(const char *word);

/* Returns the code table's number for one of the file's locations. */
uint32_t import_location(struct importer *im, uint32_t index, bool is_joined);
