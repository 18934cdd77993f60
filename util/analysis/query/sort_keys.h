// SPDX-License-Identifier: GPL-2.0-only
/* Sort keys, which set the rows of a report apart. Each is a row of the table in sort_keys.c. */
#pragma once

#include "util/model/profile/profile.h"
#include "util/replay/session/session.h"

#define MOST_SORT_KEYS 16
/* Before a name, it says that a tracepoint's field is meant, whatever else has that name. */
#define FIELD_PREFIX "field:"

enum sort_key_flag {
	KEY_NEEDS_LINES = 1 << 0,
	KEY_NEEDS_IDS = 1 << 1,	     /* a merge must keep pids and tids */
	KEY_NEEDS_ACCESSES = 1 << 2, /* the samples must be of memory accesses */
	KEY_NAMES_FUNCTION = 1 << 3,
	KEY_IS_NUMBER = 1 << 4,	     /* in JSON */
	KEY_IS_PATH = 1 << 5,	     /* its label is shortened for people */
	KEY_IS_SOURCE_PATH = 1 << 6, /* --full-source-path applies */
	KEY_ORDERS_ROWS = 1 << 7,    /* by its value, a decimal number, and not by their shares */
	KEY_BEATS_FIELD = 1 << 8,    /* a tracepoint's field of its name needs FIELD_PREFIX */
	/*
	 * Its `of_entry` reads only the entry's thread, labels and category, so one call serves all
	 * entries that agree in those.
	 */
	KEY_IGNORES_STACK = 1 << 9,
};

/* The members of struct projected that a key looks at. */
enum frame_aspect {
	BY_DSO = 1 << 0,
	BY_SYMBOL = 1 << 1,
	BY_OFFSET = 1 << 2,
	BY_FUNC = 1 << 3,
	BY_FILE = 1 << 4,
	BY_LINE = 1 << 5,
	BY_TEXT = 1 << 6, /* a key with `of_source` has this without saying so */
};

struct keyed_sample {
	const struct sort_keys *keys;
	const struct sort_key *key;
	struct session *session;
	const struct sample *sample;
};

struct shown_frame {
	const struct code *code;
	const struct projected *frame;
	const struct short_paths *for_people; /* NULL to print whole paths and raw names */
	const char *stand_in; /* the name of a row that stands for no function; else NULL */
};

/*
 * A key has one of the four functions, which appends its value as unescaped text. Samples with
 * equal values share a row. A key with none of them takes its value from the label with its name.
 */
struct sort_key_type {
	const char *name;
	uint32_t flags; /* of enum sort_key_flag */
	/* For what only the recording has. The value goes into the profile as a label. */
	void (*of_record)(const struct keyed_sample *keyed, struct buffer *b);
	/* For what an entry of the profile has, such as its thread or its stack. */
	void (*of_entry)(const struct profile *profile, const struct entry_key *entry,
			 struct buffer *b);
	/* For a function at a location, inlined or not. `source->at.file` is code_source_file(). */
	void (*of_source)(const struct code *code, const struct location *location,
			  const struct source *source, struct buffer *b);
	/*
	 * Like `of_source`, for a value that is printed in several ways. The key's `aspects`, and
	 * not the text, set the rows apart.
	 */
	void (*of_frame)(const struct shown_frame *shown, struct buffer *b);
	uint32_t aspects;  /* of enum frame_aspect */
	uint32_t argument; /* for a function that serves several keys */
	const char *alias; /* may be NULL */
};

/*
 * The types of keys that the user names: a tracepoint's field, and a label from a plugin or a
 * profile.
 */
extern const struct sort_key_type sort_by_field, sort_by_label;

struct sort_keys {
	struct sort_key {
		const struct sort_key_type *type;
		char name[64], label[64];
	} items[MOST_SORT_KEYS];
	size_t count;
	uint64_t time_quantum; /* in nanoseconds; 0 for perf's 100 ms */
};

/* A word that names no key is taken for a tracepoint's field, until sort_fields_check(). */
struct sort_key sort_key_named(const char *word);
void sort_key_take_for_label(struct sort_key *key);
/* Returns the field that a key names in this event, as FIELD or EVENT.FIELD; or NULL. */
const char *sort_key_field_in(const struct sort_key *key, const struct perf_event *event);

MUST_CHECK bool sort_keys_parse(struct sort_keys *keys, const char *list, struct error *err);
/* Returns the first key that has any of these flags, or NULL. */
const struct sort_key *sort_keys_with(const struct sort_keys *keys, uint32_t flags);
/* Whether the table's key with this name is among them. */
bool sort_keys_have(const struct sort_keys *keys, const char *name);

bool sort_keys_need_records(const struct sort_keys *keys);
/* Appends a label for each key with `of_record`. */
void sort_keys_add_labels(const struct sort_keys *keys, struct session *session,
			  const struct sample *sample, struct buffer *labels);

/* Fails, and says which keys there are. */
bool sort_keys_refuse(const char *name, struct error *err);
