// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recording and its files, taken apart into items. A candidate is a choice of these items; the
 * search drops some, writes the rest, and sees whether the test still passes.
 */
#pragma once

#include "cmd/reduce/excerpt.h"
#include "cmd/reduce/reduce.h"
#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/jit/record.h"
#include "format/text/perf_plan.h"
#include "util/symbols/catalog/catalog.h"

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
	ITEM_LEFTOVER, /* bytes of a stored recording that are no record, build id or feature */
	ITEM_BINARY_PART,

	/*
	 * The remaining kinds are secrets. A candidate that lacks a secret has a neutral value
	 * instead.
	 */
	ITEM_FIRST_SECRET,
	SECRET_HOST = ITEM_FIRST_SECRET,
	SECRET_COMMAND_LINE,
	SECRET_LINE_TABLE, /* as written; without it, its paths are secrets of their own */
	SECRET_FILE_ID,	   /* a build id, or a device and an inode */

	/* Bytes, which become zeros. */
	SECRET_FIRST_BYTES,
	SECRET_STACK = SECRET_FIRST_BYTES,
	SECRET_REGISTERS,
	SECRET_STRAY_CALLER, /* whatever the kernel found behind a false frame pointer */
	SECRET_UNWINDING,
	SECRET_SECTION,
	SECRET_SAMPLE_DATA,
	SECRET_CODE,
	SECRET_RECORD,
	SECRET_JIT_BYTES,
	SECRET_FEATURE,
	SECRET_TRACING_DATA,

	/* Names, which get stand-ins. */
	SECRET_FIRST_NAME,
	SECRET_PATH = SECRET_FIRST_NAME,
	SECRET_FUNCTION,
	SECRET_THREAD,

	/*
	 * The absolute directory in the paths of the case's dumps and binaries. It is tried last,
	 * as a relative path may lead the test to an original of the same name, which would make
	 * every later try pass.
	 */
	SECRET_OWN_PATH,

	/* A secret that has to stay is cut into pieces, and the pieces that stay into bytes. */
	SECRET_PIECE,
	SECRET_BYTE,
	SECRET_STACK_SIZE, /* the zeros at the end of a copy */
	ITEM_KIND_END,
};

/* What the stand-in for a name tells the reader of a report. */
enum stand_in_role {
	STAND_IN_LEAF,
	STAND_IN_CALLER,
	STAND_IN_INLINED,
	STAND_IN_FUNCTION,
	STAND_IN_SOURCE,
	STAND_IN_BINARY,
	STAND_IN_THREAD,
	STAND_IN_COUNT,
};

struct item {
	const struct input *input;
	const uint8_t *bytes;
	size_t size;
	size_t parent; /* dropping that item drops this one too; or NO_ITEM */
	enum item_kind kind;
	bool is_dropped;
	bool is_pinned; /* it is dropped only with its parent */
	bool is_damage; /* bytes of a dump that are no record */
};

struct item_range {
	size_t first, end;
};

struct case_listing {
	const struct jit_listing *jit;
	int32_t pid;
	char *name;	/* within the candidate's directory */
	char *new_name; /* the same, once pids have changed */
	size_t header_size;
	size_t item, end; /* its ITEM_LISTING, which its own items follow up to `end` */
};

/* A binary of which the candidate carries an excerpt. */
struct case_binary {
	char *recorded_path;
	char *name; /* within the candidate's directory; see case_binary_name() */
	struct excerpt excerpt;
	size_t first_part; /* a part's item is this plus its index */
};

struct secret {
	struct {
		const void *identity;
		uint64_t kind;
	} key;
	size_t item;
	size_t number;	       /* among its kind, from 1 */
	const char *role_name; /* a name's stand-in, once the candidate has `has_role_names` */
	struct item_range pieces, bytes;
};

struct address {
	uint64_t key;
};

/* Numbers within [low, high] that the candidate's samples hold. */
struct sampled {
	TABLE(struct address) addresses;
	uint64_t low, high;
};

struct new_pid {
	int32_t key, pid;
};

/* Sorted by start. `end` is the highest of this range and all before it. */
struct mapped_range {
	uint64_t start, end;
};

/* How a candidate is written, whichever items it has. */
struct case_form {
	bool is_compressed;
	bool carries_binaries;
	/* Each binary keeps its recorded file name, and is not called "binary1" or the like. */
	bool keeps_binary_names;
	bool hides_secrets;
	bool has_new_pids;
	bool has_role_names; /* stand-ins such as "leaf" and "caller", in place of numbered ones */
	bool is_for_assembler; /* its mappings fit the binaries of excerpt_put_assembly() */
};

/* What only a case that is written as it was stored has. */
struct stored_layout {
	struct perf_plan plan;
	size_t records_start; /* all that comes before is copied */
	/* The file stores its event attributes before the records, not after the features. */
	bool has_early_events;
	struct item_range build_ids;
	struct item_range after_records, after_build_ids, after_features; /* of ITEM_LEFTOVER */
};

/* A function of the candidate, at the addresses that its samples have. */
struct case_function {
	uint64_t start, size;
	const char *name; /* as in the original */
};

struct case_functions {
	VECTOR(struct case_function) all;
};

struct reduce_case {
	struct perf_file *file;
	struct locator *locator;
	struct jit_catalog *catalog;
	VECTOR(struct item) items;
	VECTOR(struct case_listing *) listings;
	VECTOR(struct case_binary *) binaries;
	size_t first_record, end_of_records;
	size_t first_build_id, first_feature; /* a feature's item is first + its number */
	struct case_form form;

	/*
	 * A candidate is normally a sound file in time order. If this is set before case_load(), it
	 * has the original's header, order and damage.
	 */
	bool is_as_stored;
	bool is_unreadable; /* so that not even the size of a record's trailer is known */
	struct stored_layout stored;

	bool pins_unwinding;
	bool pins_names; /* of all secrets, only bytes are tried */
	TABLE(struct new_pid) new_pids;
	VECTOR(struct mapped_range) mapped; /* in any process of the original */

	/* Secrets become items as writing comes upon them. */
	TABLE(struct secret) secrets;
	size_t secret_counts[ITEM_KIND_END];
	size_t role_counts[STAND_IN_COUNT];
	struct pool names;
};

/* case.c */
void case_load(struct reduce_case *c, const struct search *search);
void reduce_case_free(struct reduce_case *c);
size_t case_add_item(struct reduce_case *c, enum item_kind kind, size_t parent,
		     const struct input *input, struct cursor bytes);
bool case_has(const struct reduce_case *c, size_t item);
struct perf_record case_record(const struct reduce_case *c, const struct item *item);

/* False unless the candidate has the item, and it is a whole MMAP or MMAP2. */
bool case_mmap(const struct reduce_case *c, size_t item, struct perf_mmap *map);

/* The size of the ids and the time that end a record other than a sample. */
size_t case_trailer_size(struct reduce_case *c, const struct perf_record *record);

/* Whether the recording was compressed, and the case holds its records in expanded form. */
bool case_was_expanded(const struct reduce_case *c);

/*
 * Whether rewriting a name could repair or change the record's damage. The anonymizer then hides
 * the record's bytes instead.
 */
bool case_cannot_rename(const struct reduce_case *c, const struct perf_record *record);

bool case_maps_address(const struct reduce_case *c, uint64_t addr);

/* The dump that a record announces, or NULL. */
const struct case_listing *case_marked_dump(const struct reduce_case *c, const struct item *item);

/* Fails if an input has been truncated since it was mapped: its last page would read as zeros. */
MUST_CHECK bool case_check_inputs(const struct reduce_case *c, struct error *err);

/* stored.c. Calls `take` for each record in the order of the file, and returns what is left. */
typedef void record_taker(void *context, const struct perf_record *record);
struct cursor stored_take_records(struct reduce_case *c, record_taker *take, void *context);

/* Adds the items that follow the records. `leftover` is what stored_take_records() returned. */
void stored_add_sections(struct reduce_case *c, struct cursor leftover);

/* What the file has of the feature at `index` in its table. Overrun if that lies elsewhere. */
struct cursor stored_feature(const struct reduce_case *c, size_t index);

/* roles.c */
void case_list_functions(const struct reduce_case *c, struct case_functions *functions);
void case_functions_free(struct case_functions *functions);

/* NULL if no function has the address. */
const struct case_function *case_function_at(const struct case_functions *functions, uint64_t addr);

/* Gives role names to the functions of the candidate's stack. Other names get theirs when written.
 */
void case_choose_roles(struct reduce_case *c);

/* A new stand-in for `name`, of a kind from SECRET_FIRST_NAME on. */
const char *case_role_name(struct reduce_case *c, enum item_kind kind, const char *name);

/* sampled.c. The first gives the addresses in the order of the samples, and the second sorts them.
 */
void case_list_sampled(const struct reduce_case *c, struct sampled *s);
void case_find_sampled(const struct reduce_case *c, struct sampled *s);
void sampled_free(struct sampled *s);

/* Drops the loads of dumps in whose code no sample of the candidate has an address. */
void case_drop_unsampled_loads(struct reduce_case *c);

/* guesses.c. Drops the mappings of files in whose code no sample of the candidate has an address.
 */
void case_drop_unsampled_mappings(struct reduce_case *c);

/* Drops the words of stack copies that point neither to code nor to the stack. False if none goes.
 */
bool case_drop_stack_data(struct reduce_case *c);
bool case_is_stack_word(const struct reduce_case *c, const struct item *item);

/* pids.c. Returns false if no process needs a new pid. New pids take effect with `has_new_pids`. */
bool case_choose_pids(struct reduce_case *c);
const char *case_listing_name(const struct reduce_case *c, const struct case_listing *listing);

/* For each of these, `b` holds nothing but the copy that is to be changed. */
void change_record_pids(struct reduce_case *c, const struct perf_record *record, struct buffer *b);
void change_jit_header_pid(const struct reduce_case *c, const struct case_listing *listing,
			   struct buffer *b);
void change_jit_item_pids(const struct reduce_case *c, const struct case_listing *listing,
			  const struct item *item, struct buffer *b);

/* Whether perf would read the original of this map, and not the candidate's. */
bool case_leaves_map_in_tmp(const struct reduce_case *c, const struct case_listing *listing);

struct map_links {
	VECTOR(char *) paths;
};

/* Lets perf find the maps of the candidate in `directory`, until the links are freed. */
MUST_CHECK bool case_link_maps(const struct reduce_case *c, const char *directory,
			       struct map_links *links, struct error *err);
void map_links_free(struct map_links *links);

/* pinned.c. Sets `pins_unwinding`, and pins the items that there are so far. */
void case_pin_unwinding(struct reduce_case *c);

/* Pins the stack, frame and link registers of a sample, once they have been split into pieces. */
void case_pin_registers(struct reduce_case *c);

/*
 * binaries.c. Adds an excerpt of each user binary that the candidate maps, which covers the
 * binary's sampled addresses.
 */
void case_add_binaries(struct reduce_case *c, const struct search *search, const char *candidate);

/* NULL unless the candidate carries it. */
const struct case_binary *case_binary_at(const struct reduce_case *c, const char *recorded_path);
const char *case_binary_name(const struct reduce_case *c, const struct case_binary *binary);
bool case_binary_keeps_id(const struct reduce_case *c, const struct case_binary *binary);
void case_put_assembly(struct reduce_case *c, const struct case_binary *binary,
		       struct assembly_source *source);
MUST_CHECK bool case_write_binary(struct reduce_case *c, const struct case_binary *binary,
				  const char *path, struct error *err);

/* write.c. Fills `directory` with files that expect to be in `final_directory`. */
MUST_CHECK bool case_write(struct reduce_case *c, const char *directory,
			   const char *final_directory, struct reduce_size *size,
			   struct error *err);

/* secrets.c. All of these hide nothing unless the candidate's form says so. */
bool secret_is_hidden(struct reduce_case *c, enum item_kind kind, const void *identity);

/* Zeros what the candidate lacks of `original` in its copy. */
void secret_clear(struct reduce_case *c, enum item_kind kind, struct cursor original,
		  uint8_t *copy);

/* The name, its stand-in, or the name with some words masked. Lasts as long as the case. */
const char *secret_name(struct reduce_case *c, enum item_kind kind, const char *name);

/* NULL unless the candidate hides this name whole. */
struct secret *secret_of_hidden_name(struct reduce_case *c, enum item_kind kind, const char *name);

/* Adds the items of SECRET_PIECE or SECRET_BYTE for what the candidate still has. */
void secrets_split(struct reduce_case *c, enum item_kind into, enum item_kind first,
		   enum item_kind end);

/* scrub_perf.c and scrub_jit.c. Each appends a copy to `b`, less the secrets that are hidden. */
void scrub_record(struct reduce_case *c, const struct perf_record *record, struct buffer *b);
void scrub_attr(struct reduce_case *c, struct cursor attr, struct buffer *b);
void scrub_feature(struct reduce_case *c, unsigned feature, struct cursor content,
		   struct buffer *b);

/* Appends `bytes`, of which all but the first `plain_size` are a secret of this kind. */
void scrub_bytes_into(struct reduce_case *c, enum item_kind kind, struct cursor bytes,
		      size_t plain_size, struct buffer *b);
void scrub_jit_header(struct reduce_case *c, const struct case_listing *listing, struct buffer *b);
void scrub_jit_item(struct reduce_case *c, const struct case_listing *listing, size_t number,
		    struct buffer *b);
const char *scrub_path(struct reduce_case *c, const char *path);

/* A copy of a mapping that leads to another file. */
void copy_mmap_as(struct reduce_case *c, const struct perf_record *record,
		  const struct perf_mmap *map, const char *path, bool keeps_id, struct buffer *b);

/* A copy of a stored build id, whose `entry` was parsed from `record`, for another file. */
void copy_build_id_as(struct reduce_case *c, const struct perf_record *record,
		      const struct build_id_entry *entry, const char *path, struct buffer *b);

/*
 * test_inputs.c. Fills in `test_inputs` and `test_obstacle`, from a candidate that was written into
 * `directory` with `is_for_assembler`.
 */
MUST_CHECK bool case_put_test_inputs(struct reduce_case *c, const char *directory,
				     struct finished_case *finished, struct error *err);

/* kept.c. Adds a phrase to `kept` for each thing that the candidate still gives away. */
void case_list_kept(struct reduce_case *c, struct strings *kept);

/* Files of this machine that the candidate names, and that are no part of it. */
void case_list_outside(struct reduce_case *c, struct strings *paths);
