// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code that stacks run through: modules, their functions, and locations in those. The table
 * owns all that it holds, and means the same once the recording is closed. Equal strings in one
 * table are one pointer, so they can be compared and hashed as such.
 */
#pragma once

#include "format/base/buffer.h"
#include "util/model/code/kinds.h"

#define UNKNOWN_NAME "[unknown]"
#define UNKNOWN_INLINED "[inlined]"
#define JIT_DSO "[jit]"

/* A file that was mapped, the kernel, or all JIT code. */
struct module {
	const char *path;
	const char *build_id; /* in hexadecimal; NULL for memory that no file is behind */
	uint64_t code_offset, code_size; /* the part of the file that was mapped as code */
	uint32_t kind;			 /* an enum code_kind */
	uint32_t is_program_file;	 /* an executable or a library */
};

/* A place in a source file. What is unknown is NULL or 0. */
struct position {
	const char *file;
	uint32_t line, column;
};

/*
 * A function as its author wrote it. All its tiers and inlined copies have equal definitions,
 * though not always under one number.
 */
struct definition {
	const char *func; /* NULL if unknown */
	const char *dso;
	struct position at;
};

/* One function at a location, and the place in it. */
struct source {
	const char *name; /* NULL if unknown */
	struct position at;
	const struct position *generated; /* before a source map was applied; else NULL */
	uint32_t definition;
	uint32_t is_inlined;
};

/* Innermost first. The last is the function that the others were inlined into. */
struct sources {
	const struct source *items;
	size_t count;
};

/* Compiled code with one symbol. JIT code of one name is one function, wherever it lies. */
struct function {
	struct function_key {
		const char *name;     /* NULL if unknown */
		const char *raw_name; /* before demangling */
		const char *dso;      /* a path or JIT_DSO; NULL where nothing is mapped */
		const char *build_id;
		/*
		 * The offset in the file. It tells apart functions with the same name or no name.
		 */
		uint64_t start;
		uint32_t kind; /* an enum code_kind */
		/*
		 * An enum why_unnamed. It counts only if the function has no name or stands for a
		 * missing caller. For any other function it is 0.
		 */
		uint32_t why_unnamed;
	} key;
	/* This is 0 until the function is described, which also sets the members below. */
	uint32_t definition;
	uint16_t versions; /* how often one process compiled it; 0 if unknown */
	uint8_t tier;	   /* an enum tier */
	uint8_t role : 4;  /* an enum role */
	bool is_root : 1;  /* a thread starts in it */
	/* The function is in the C library or the like, and so works for whoever calls it. */
	bool works_for_caller : 1;
};

/*
 * Returns false for an unnamed function or a JIT interpreter. Each stands for many functions, so
 * seeing it twice in a stack is no sign of recursion.
 */
static inline bool function_can_recurse(const struct function *function)
{
	return function->key.name && !function->key.why_unnamed &&
	       !(function->key.kind == CODE_JIT && function->role == ROLE_INTERPRETER);
}

static inline bool function_is_missing_caller(const struct function *function)
{
	return function->key.why_unnamed == UNNAMED_CALLER ||
	       function->key.why_unnamed == UNNAMED_NATIVE_CALLER;
}

static inline bool function_lacks_file(const struct function_key *key)
{
	return key->why_unnamed == UNNAMED_NO_OBJECT || key->why_unnamed == UNNAMED_UNREADABLE;
}

/* How much is known of a location. Each step costs much more than the one before. */
enum detail {
	DETAIL_FUNCTION,
	DETAIL_INLINED,
	DETAIL_LINES,
};

/*
 * Where a frame's symbol, line, inlined frames and unwind rule are looked up. A return address
 * belongs to whatever follows the call, which may be another line or another function.
 */
static inline uint64_t lookup_addr(uint64_t addr, bool is_return)
{
	return addr - is_return;
}

#define NO_MODULE UINT32_MAX

/* What a reader should know about a location that is not simply as recorded. */
enum mark {
	MARK_JOINED = 1 << 0,	/* it was taken from another sample */
	MARK_INFERRED = 1 << 1, /* it is a missing caller, named from the code around it */
	MARK_UNCERTAIN =
		1 << 2, /* it may be other code, which was inlined or had the address or path */
	MARK_MISSING = 1 << 3,	    /* it stands for a missing caller that has no name */
	MARK_LACKS_CALLER = 1 << 4, /* for a view that shows no frame for its missing caller */
};

/* The marks of the locations that fill a gap in a recorded chain. */
#define MARKS_OF_GAPS (MARK_INFERRED | MARK_MISSING)

/*
 * Appends " (joined)" and the like, with these two brackets. A missing caller's name says it all.
 */
void marks_put(unsigned marks, const char *brackets, struct buffer *b);

/* A frame of a stack. */
struct location {
	uint64_t addr;		      /* as recorded */
	uint64_t base;		      /* the address of its module's first byte */
	const struct source *sources; /* NULL with DETAIL_FUNCTION */
	uint32_t module, function;
	uint32_t offset; /* of `addr` in the function */
	uint16_t source_count;
	uint8_t detail;	    /* an enum detail */
	bool is_return : 1; /* `addr` follows a call */
	uint8_t marks : 5;  /* of enum mark */
};

/*
 * What stack_set_category() and stack_set_stop() need to know about a location, in a form small
 * enough to stay in the processor's cache.
 */
struct location_flags {
	uint16_t kind : 2, tier : 3, role : 3; /* of its function, as is the rest */
	uint16_t has_name : 1, has_dso : 1, is_generated : 1, is_root : 1, works_for_caller : 1;
	uint16_t lacks_file : 1;
	uint16_t is_joined : 1, fills_gap : 1; /* of the location itself */
};

struct location_flags function_flags(const struct function *function);

struct code;

struct code *code_new(void);
void code_free(struct code *code);

/* The table's own copy. NULL for NULL. */
const char *code_string(struct code *code, const char *text);

/*
 * These two return the table's entry that equals the argument, and add it if it is new. The
 * argument's strings must come from code_string().
 */
uint32_t code_add_module(struct code *code, const struct module *module);
const struct position *code_position(struct code *code, struct position position);

/* Always adds a new definition. Number 0 stands for a function of which nothing is known. */
uint32_t code_add_definition(struct code *code, const struct definition *definition);

/*
 * Finds or adds the function. Named JIT code is identified by its name alone, and that name need
 * not come from code_string().
 */
struct function *code_add_function(struct code *code, const struct function_key *key,
				   uint32_t *number);
struct function *code_edit_function(struct code *code, uint32_t number);
struct definition *code_edit_definition(struct code *code, uint32_t number);

const struct source *code_keep_sources(struct code *code, const struct source *sources,
				       size_t count);

/*
 * Always adds a new location. Its function must have a definition, and its sources must come from
 * code_keep_sources().
 */
uint32_t code_add_location(struct code *code, const struct location *location);
void code_mark_uncertain(struct code *code, uint32_t location);
void code_set_sources(struct code *code, uint32_t number, struct sources sources,
		      enum detail detail);

/* Something that can still look up lines for a table's locations. */
struct line_finder {
	void (*find)(struct line_finder *finder, uint32_t location);
	void (*free)(struct line_finder *finder);
};

/* The table takes over `finder`, which may be NULL, and frees the one that it had. */
void code_set_line_finder(struct code *code, struct line_finder *finder);
/*
 * Lines take long to look up, so a view that shows few of them asks for just those. This gives a
 * location DETAIL_LINES if it lacks that and the table has a line finder. It may add definitions.
 */
void code_need_lines(const struct code *code, uint32_t location);

/* Each pointer is valid until another of its kind is added. Strings and sources stay. */
const struct module *code_module(const struct code *code, uint32_t number);
const struct definition *code_definition(const struct code *code, uint32_t number);
const struct function *code_function(const struct code *code, uint32_t number);
const struct location *code_location(const struct code *code, uint32_t number);
const struct function *code_function_at(const struct code *code, uint32_t location);

uint32_t code_function_number(const struct code *code, uint32_t location);
const char *code_dso_at(const struct code *code, uint32_t location); /* that of its function */
const struct location_flags *code_location_flags(const struct code *code); /* by location */
/* Returns the functions at a location, inlined ones included. It is empty with DETAIL_FUNCTION. */
struct sources code_sources(const struct code *code, uint32_t number);

/* Whether any location is in a file that could not be read. */
bool code_lacks_files(const struct code *code);
unsigned code_marks(const struct code *code); /* each enum mark that any location has */
size_t code_location_count(const struct code *code);
size_t code_function_count(const struct code *code);

/* The function that holds a location, at no place in particular. */
struct source code_holder(const struct code *code, uint32_t location);

/* The file of the source's line or, for code without lines, of its function. NULL if unknown. */
const char *code_source_file(const struct code *code, const struct source *source);

/* The line on which a function is declared, or 0. The first line that is set for it stays. */
void code_set_first_line(struct code *code, uint32_t definition, uint32_t line);
uint32_t code_first_line(const struct code *code, uint32_t definition);
