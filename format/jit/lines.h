// SPDX-License-Identifier: GPL-2.0-only
/* The source lines of JIT code. */
#pragma once

#include "format/jit/record.h"

/* Old perfs put the code at 0x40 in their ELF files, and V8 and LLVM still allow for that. */
#define JIT_LINE_BIAS 0x40

struct jit_file_name {
	const char *text; /* not NUL-terminated */
	uint32_t length;
	bool is_tail; /* its beginning is lost */
};

struct jit_line {
	int64_t offset; /* from the start of the code */
	uint32_t line;	/* 0: none */
	/* The entry's `discrim` field, in which only some runtimes store a column. */
	uint32_t column;
	struct jit_file_name file;
	uint32_t sequence; /* the entry's number in its record */
	uint32_t call;	   /* the inlined call that the row lies in, from 1; 0 if none is known */
	/* Without `call`, the code in util/symbols/runtime derives the following members. */
	bool is_inlined;
	bool may_be_inlined;	  /* it is shown as the function's own code, which nothing proves */
	const char *inlined_name; /* NULL if it is not certain */
};

/* A call that a compiler has inlined. Only pjit's JVM agent lists them; see inlined_calls.h. */
struct jit_call {
	const char *callee;
	struct jit_file_name file; /* with `line`: where the call is */
	uint32_t line;
	uint32_t outer; /* the earlier call that this one lies in, from 1; 0 for none */
};

/* Decodes one function after another. Starts zeroed; each thread needs its own. */
struct jit_lines {
	VECTOR(struct jit_line) rows;
	VECTOR(struct jit_call) calls;
	bool has_calls;		       /* the dump says what was inlined, even if that is nothing */
	struct jit_file_name own_file; /* of the function that inlined rows were inlined into */
};

/* The entries as written: in their order, wherever they point, with the bias still on. */
void jit_lines_read_raw(struct jit_lines *lines, const struct jit_code *code);

/* Rows inside the code, with rising offsets. Each holds up to the next. */
void jit_lines_read(struct jit_lines *lines, const struct jit_code *code);
/* Like jit_lines_read(), for a writer whose entries give the address where their code ends. */
void jit_lines_read_ends(struct jit_lines *lines, const struct jit_code *code);
void jit_lines_free(struct jit_lines *lines);
/* Counts a call, given by its number from 1, and the calls around it. */
size_t jit_call_depth(const struct jit_lines *lines, uint32_t call);

/* After jit_lines_read(). NULL if the offset lies before the first row. */
const struct jit_line *jit_lines_find(const struct jit_lines *lines, uint64_t offset);

void buffer_file_name(struct buffer *b, const struct jit_file_name *name);

static inline bool jit_file_name_equals(const struct jit_file_name *a,
					const struct jit_file_name *b)
{
	return a->length == b->length && a->is_tail == b->is_tail &&
	       (a->text == b->text || !memcmp(a->text, b->text, a->length));
}

/* Evidence on whether a writer biases its lines. Starts zeroed. */
struct bias_votes {
	size_t below;  /* functions with an entry before the bias */
	size_t beyond; /* functions not in `below`, with an entry past their end */
	size_t exact;  /* functions whose first entry is just at the bias */
};

static inline size_t bias_votes_count(const struct bias_votes *votes)
{
	return votes->below + votes->beyond + votes->exact;
}

void bias_votes_add(struct bias_votes *votes, int64_t first, int64_t last, uint64_t code_size);
bool bias_votes_say_biased(const struct bias_votes *votes);
uint32_t jit_detect_line_bias(const struct jit_listing *listing);
