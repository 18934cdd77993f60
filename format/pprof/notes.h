// SPDX-License-Identifier: GPL-2.0-only
/*
 * What pjit knows beyond pprof's own fields. A note is a message of integers inside the message
 * that it is about. Other tools skip it, and drop it when they rewrite the file, so it is never
 * stale. pjit-pprof(5) has the same tables, and no number may change.
 *
 * A text is its index in the table of strings plus 1, so that 0 is none. A position is three
 * fields: its file, line and column.
 */
#pragma once

#include "format/io/cursor.h"

/* Far above pprof's own numbers, and still with a key of two bytes. */
#define PPROF_NOTE_FIELD 1801
/* In the first sample type, for each string that had to be escaped: its index, then its bytes. */
#define PPROF_RAW_STRING_FIELD 1800
#define PPROF_NOTES_VERSION 1

/* In the first sample type. */
enum {
	NOTE_VERSION = 1,
	NOTE_INPUT,
	NOTE_HOST,
	NOTE_RECORDED,
	NOTE_LOST,
	NOTE_FIRST_TIME,
	NOTE_LAST_TIME,
	NOTE_CLOCK_OFFSET,
	NOTE_LACKS_INLINED,
	NOTE_RUNS,
	NOTE_IS_CUT_SHORT,
	NOTE_HAS_EMPTY_RUN,
	NOTE_OUTDATED,
};

/* In the second of an event's two sample types. */
enum {
	NOTE_EVENT = 1,
	NOTE_WEIGHT,
	NOTE_UNFILTERED_SAMPLES,
	NOTE_UNFILTERED_PERIOD
};

/* In a sample, where its labels cannot say it. */
enum {
	NOTE_STOP = 1,
	NOTE_BLAMED,
	NOTE_COMM,
	NOTE_PID,
	NOTE_TID,
	NOTE_OWN_LABELS
};

/* In a mapping. */
enum {
	NOTE_MODULE_KIND = 1,
	NOTE_MODULE_BUILD_ID,
	NOTE_BASE,
	NOTE_CODE_OFFSET,
	NOTE_CODE_SIZE,
	NOTE_IS_PROGRAM_FILE,
};

/* In a location. */
enum {
	NOTE_HOLDER = 1,
	NOTE_OFFSET,
	NOTE_IS_RETURN,
	NOTE_IS_JOINED,
	NOTE_IS_INFERRED,
	NOTE_IS_UNCERTAIN,
};

/* In a line. */
enum {
	NOTE_GENERATED = 1
};

/* In a function. From NOTE_KIND on, only in one that holds locations. */
enum {
	NOTE_SYM = 1,
	NOTE_FUNC,
	NOTE_DEFINING_DSO,
	NOTE_DEFINED_AT,
	NOTE_KIND = NOTE_DEFINED_AT + 3,
	NOTE_DSO,
	NOTE_BUILD_ID,
	NOTE_START,
	NOTE_WHY_UNNAMED,
	NOTE_VERSIONS,
	NOTE_TIER,
	NOTE_ROLE,
	NOTE_IS_ROOT,
	NOTE_WORKS_FOR_CALLER,
	NOTE_FIELD_LIMIT,
};

struct pprof_note {
	uint64_t fields[NOTE_FIELD_LIMIT]; /* by number; 0 if absent */
};

/* Skips the fields that it does not know. False if the bytes are no such message. */
MUST_CHECK bool pprof_note_read(struct pprof_note *note, struct cursor bytes);
