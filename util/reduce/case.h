// SPDX-License-Identifier: GPL-2.0-only
/* A recording and its JIT files as items, each of which a candidate has or lacks. */
#pragma once

#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/jit/record.h"
#include "util/catalog/catalog.h"
#include "util/reduce/reduce.h"

#define NO_ITEM SIZE_MAX

/* In the order in which they are tried. */
enum item_kind {
	ITEM_SAMPLE,
	ITEM_LISTING, /* a whole dump, with its markers, or a whole perf map */
	ITEM_LOAD,    /* or a line of a perf map */
	ITEM_JIT_RECORD,
	ITEM_RECORD,
	ITEM_BUILD_ID,
	ITEM_FEATURE,

	/* Secrets. A candidate that lacks one has a stand-in, or zeros. */
	ITEM_FIRST_SECRET,
	SECRET_STACK = ITEM_FIRST_SECRET,
	SECRET_SAMPLE_DATA,
	SECRET_CODE,
	SECRET_LINE_TABLE, /* as written; without it, its paths are secrets of their own */
	SECRET_PATH,
	SECRET_FUNCTION,
	SECRET_THREAD,
	SECRET_HOST,
	SECRET_COMMAND_LINE,
	ITEM_KIND_END,
};

struct item {
	const struct input *input;
	const uint8_t *bytes; /* of a secret: what it is, or the record that holds it */
	size_t size;
	size_t owner; /* an item without which it goes too, or NO_ITEM */
	enum item_kind kind;
	bool is_dropped;
	bool is_damage; /* bytes of a dump that are no record */
};

struct case_listing {
	const struct jit_listing *jit;
	int32_t pid;
	char *name; /* within the candidate's directory */
	size_t header_size;
	size_t item, end; /* its ITEM_LISTING, which its own items follow up to `end` */
};

struct secret {
	struct {
		const void *identity;
		uint64_t kind;
	} key;
	size_t item;
	size_t number; /* among its kind, from 1 */
};

struct reduce_case {
	struct perf_file *file;
	struct locator *locator;
	struct jit_catalog *catalog;
	VECTOR(struct item) items;
	VECTOR(struct case_listing *) listings;
	size_t first_record, end_of_records;
	size_t first_build_id, first_feature; /* a feature's item is first + its number */
	bool is_compressed;

	/* Secrets become items as writing comes upon them. */
	bool hides_secrets;
	TABLE(struct secret) secrets;
	size_t secret_counts[ITEM_KIND_END];
	struct pool names;
};

/* reduce_case.c */
void case_load(struct reduce_case *c, const struct search *search);
void reduce_case_free(struct reduce_case *c);
bool case_has(const struct reduce_case *c, size_t item);
struct perf_record case_record(const struct reduce_case *c, const struct item *item);

/* The dump that a record announces, or NULL. */
const struct case_listing *case_marked_dump(const struct reduce_case *c, const struct item *item);

/* reduce_sampled.c. Drops the loads of dumps whose code no sample of the candidate has an address
 * in. */
void case_drop_unsampled_loads(struct reduce_case *c);

/* reduce_write.c. Fills `directory`, with markers that lead into `final_directory`. */
MUST_CHECK bool case_write(struct reduce_case *c, const char *directory,
			   const char *final_directory, struct reduce_size *size,
			   struct error *err);

/* reduce_secrets.c. Each appends a copy to `b`, less the secrets that the candidate lacks. */
void scrub_record(struct reduce_case *c, const struct perf_record *record, struct buffer *b);
void scrub_feature(struct reduce_case *c, unsigned feature, struct buffer *b);
void scrub_jit_item(struct reduce_case *c, const struct case_listing *listing, size_t number,
		    struct buffer *b);
const char *scrub_path(struct reduce_case *c, const char *path);

/* `name` lies in the record. */
void copy_record_renamed(struct reduce_case *c, const struct perf_record *record, const char *name,
			 const char *new_name, struct buffer *b);

/* reduce_kept.c */
void case_list_kept(const struct reduce_case *c, struct reduce_status *status);
