// SPDX-License-Identifier: GPL-2.0-only
/*
 * An object is anything that holds code: an ELF file, the kernel or a module, a JIT runtime's dump,
 * an injected image, or memory of which nothing is known. All kinds have the same interface, which
 * takes an offset within the object. An object loads its data at first use, and any thread may call
 * these functions.
 */
#pragma once

#include "format/base/diagnostics.h"
#include "format/perf/side_band.h"
#include "util/model/code/code.h"
#include "util/model/code/source_frame.h"
#include "util/symbols/cfi/rule.h"

#define KERNEL_PATH "[kernel.kallsyms]"

struct object;
struct jit_code;
struct jit_listing;

/* What all objects of a kind have in common. */
struct object_traits {
	enum code_kind code;
	bool is_anonymous;    /* memory that no file is behind */
	bool is_program_file; /* an executable or a library */
	bool is_injected;     /* an image from perf inject or pjit inject */
	bool is_main_kernel;  /* the kernel: it has every address that no mapping claims */
	/* Offsets count from the start of the mapping, whatever its pgoff is. */
	bool is_mapped_whole;
};

const struct object_traits *object_traits(const struct object *object);
uint32_t object_number(const struct object *object);  /* counts from 0 */
const char *object_path(const struct object *object); /* as recorded */
const char *object_dso(const struct object *object);  /* under which its functions are shown */

/* Returns the object's first executable mapping. */
const struct perf_mmap *object_mapping(const struct object *object);

/* The strings in the result belong to the object. */
struct module object_module(struct object *object);

struct object_symbol {
	const char *name; /* as in the file: perhaps mangled; NULL if only its extent is known */
	uint64_t start, size;
	uint8_t binding;
	const struct symbol *entry; /* in the object's table, if it has one */
};

bool object_symbol(struct object *object, uint64_t offset, struct object_symbol *symbol);

/* The same for a variable. */
bool object_data_symbol(struct object *object, uint64_t offset, struct object_symbol *symbol);

/* Appends the symbol's name as people write it. */
void object_put_name(struct object *object, const struct object_symbol *symbol, bool demangle,
		     struct buffer *b);

/* Whether threads start in this function. */
bool object_is_root(struct object *object, const struct object_symbol *symbol);

/* Says why an offset in the object has no symbol. */
enum why_unnamed object_why_unnamed(struct object *object);

/* What one thread has decoded so far, for object_sources(). */
struct source_reader;

struct source_reader *source_reader_new(void);
void source_reader_free(struct source_reader *reader);

/*
 * Appends the functions at an offset, innermost first, or nothing. Without `with_lines` only
 * their names are certain to be there. The strings are valid until the reader is used again.
 */
void object_sources(struct object *object, struct source_reader *reader, uint64_t offset,
		    bool with_lines, struct source_frames *frames);

/* Where another tool would have to look for an offset. A path is NULL if there is no such file. */
struct object_origin {
	const char *path, *debug_path;
	uint64_t elf_addr;
	/*
	 * Its names come from the vDSO, .gnu_debugdata, .gopclntab or a file without section
	 * headers, which perf may not read.
	 */
	bool perf_may_lack_names;
};

struct object_origin object_origin(struct object *object, uint64_t offset);

/* Returns how many bytes it could read. */
size_t object_read(struct object *object, uint64_t offset, void *bytes, size_t size);

/* The file that its code is read from: a binary, a dump or a perf map. NULL if there is none. */
const char *object_file_path(struct object *object);
/* Whether its file may not be the one that was mapped, and no build id can tell. */
bool object_is_replaced(struct object *object);
/* The same, or whether its build id is also another file's. Its names may then be wrong. */
bool object_may_be_another(struct object *object);

/* A function's code, for a disassembler. */
struct object_code {
	uint16_t machine;
	uint64_t addr;	     /* the address in its file, or for JIT code the load address */
	struct buffer bytes; /* all of them, or none */
	const char *lack;    /* why there are none */
	bool is_unlinked;    /* its references to other code are still to be filled in */
};

/* `run_addr` is where the function was in memory. Free `bytes` afterwards. */
struct object_code object_read_function(struct object *object, const struct object_symbol *symbol,
					uint64_t run_addr);

/*
 * Appends the name of what a program file has at `elf_addr`, such as "f+0x10", or nothing if it has
 * no name.
 */
void object_put_referent(struct object *object, uint64_t elf_addr, bool demangle, struct buffer *b);

/* A request for the unwind rule at one place in an object. */
struct rule_request {
	const struct arch *arch;
	uint64_t offset, addr; /* the place in the object, and where that is in the process */
	union rule_draft *draft;
	struct arena *arena; /* for the rule's expressions */
};

/* NULL if the tables do not cover the offset. */
struct unwind_rule *object_rule(struct object *object, const struct rule_request *request);

/* What else is known of code that has no rule. */
enum code_role {
	CODE_IS_ORDINARY,
	CODE_IS_MISSING, /* the recorded file is not here */
	CODE_IS_UNREADABLE,
	CODE_IS_PLT,
	CODE_IS_ENTRY, /* a process begins here */
};

enum code_role object_code_role(struct object *object, uint64_t offset);

/* True for anonymous memory, and for a file of which nothing at all is known. */
bool object_may_hold_jit_code(struct object *object);

/* Whether the file was found, and has an executable segment there. */
bool object_has_code_at(struct object *object, uint64_t offset);

/* How many bytes of code an injected image has from an offset on; 0 outside its code. */
uint64_t object_text_left(struct object *object, uint64_t offset);

/* The recorded id, or else the file's own. */
const struct build_id *object_build_id(struct object *object);

/* The id that a recording should give it. Empty if there is none that can be trusted. */
struct build_id object_id_to_record(struct object *object);
void object_explain_no_id(struct object *object);

/* Begins to load its symbols in the background, and its DWARF too if that is asked for. */
void object_prefetch(struct object *object, bool with_sources);
/*
 * Whether the prefetch has finished, so that a lookup of a symbol, or with `with_sources` of
 * sources, would not wait.
 */
bool object_is_loaded(const struct object *object, bool with_sources);

/*
 * An offset in a dump is a function's number shifted left by this many bits, plus an offset in that
 * function.
 */
#define JIT_OFFSET_BITS 32
uint64_t jit_code_offset(const struct jit_code *code);

/*
 * For a dump or a perf map, these return all its code, and the code at an offset. For any other
 * object they return NULL.
 */
const struct jit_listing *object_listing(const struct object *object);
const struct jit_code *object_jit_code(const struct object *object, uint64_t offset);
