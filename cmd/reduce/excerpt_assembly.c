// SPDX-License-Identifier: GPL-2.0-only
/* Turns the parts of an excerpt into source for GNU as, and a script for ld. */
#include "cmd/reduce/excerpt.h"

#include <dwarf.h>
#include <inttypes.h>

#include "format/base/escape.h"
#include "format/base/strings.h"
#include "format/jit/eh_frame.h"
#include "format/text/cfi.h"

#define BYTES_A_LINE 8
#define PAGE_SIZE_OF_LD 4096

/* as writes the zeros between two functions to its output. */
#define LARGEST_TEXT (256 * MIB)

/* The order of directives that have the same address. */
enum rank {
	RANK_END,
	RANK_SYMBOL,
	RANK_OTHER,
	RANK_CODE,
};

struct directive {
	uint64_t addr, size; /* only code has a size */
	enum rank rank;
	size_t number; /* in the order in which they were added */
	char *text;    /* whole lines */
};

struct assembler_text {
	const struct excerpt *excerpt;
	struct assembly_source *source;
	VECTOR(struct directive) directives;
	struct pool files;   /* of the line table */
	struct pool symbols; /* that are defined */
	bool has_fde;
};

static void assembler_text_free(struct assembler_text *l)
{
	vector_each(directive, &l->directives)
		free(directive->text);
	vector_free(&l->directives);
	pool_free(&l->files);
	pool_free(&l->symbols);
}

/* Takes over `text`. */
static void add(struct assembler_text *l, uint64_t addr, enum rank rank, char *text)
{
	vector_push(&l->directives, (struct directive){ addr, 0, rank, l->directives.count, text });
}

void buffer_assembler_string(struct buffer *b, const char *text)
{
	buffer_u8(b, '"');
	for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++) {
		if (*byte < ' ' || *byte > '~' || strchr("\"\\", *byte))
			buffer_printf(b, "\\%03o", *byte);
		else
			buffer_u8(b, *byte);
	}
	buffer_u8(b, '"');
}

static void add_symbol(struct assembler_text *l, const struct excerpt_part *part)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.0123456789";
	/* ld would look for the version that follows an @. */
	SCOPED_FREE char *bare = must_strndup(part->name, strcspn(part->name, "@"));
	unsigned binding = GELF_ST_BIND(part->symbol_info), type = GELF_ST_TYPE(part->symbol_info);
	size_t defined = l->symbols.entries.count;
	SCOPED(buffer) name = { 0 };
	SCOPED(buffer) text = { 0 };

	if (pool_intern_string(&l->symbols, bare) < defined)
		return;
	if (bare[strspn(bare, plain)] || strchr(".0123456789", *bare))
		buffer_assembler_string(&name, bare);
	else
		buffer_text(&name, bare);
	buffer_terminated(&name);
	if (binding != STB_LOCAL)
		buffer_printf(&text, "\t%s %s\n", binding == STB_WEAK ? ".weak" : ".globl",
			      name.data);
	if (type != STT_NOTYPE)
		buffer_printf(&text, "\t.type %s, %%%s\n", name.data,
			      type == STT_OBJECT ? "object"
			      : type == STT_FUNC ? "function"
						 : "gnu_indirect_function");
	if (part->size)
		buffer_printf(&text, "\t.size %s, %#" PRIx64 "\n", name.data, part->size);
	add(l, part->addr, RANK_SYMBOL,
	    must_format("%s%s:\n", buffer_terminated(&text), name.data));
	add(l, part->addr + part->size, RANK_END, must_strdup(""));
}

static void put_bytes(struct buffer *b, const char *directive, struct cursor bytes)
{
	for (size_t i = 0; i < bytes.left; i++)
		buffer_printf(b, "%s 0x%02x", i ? "," : directive, bytes.data[i]);
}

/* Each byte is a directive of its own, as any other directive may come between two of them. */
static void add_code(struct assembler_text *l, const struct excerpt_part *part)
{
	for (size_t i = 0; i < part->bytes.left; i++) {
		if (!part->bytes.data[i])
			continue;
		add(l, part->addr + i, RANK_CODE, must_format("0x%02x", part->bytes.data[i]));
		vector_last(&l->directives)->size = 1;
	}
}

/* "view -0" makes as put the row here, and not wait for an instruction. */
static void add_row(struct assembler_text *l, const struct excerpt_part *part)
{
	const struct excerpt_row *row = &part->row;

	if (!l->files.entries.count && row->version >= 5) {
		buffer_text(&l->source->assembly, "\t.file 0 ");
		buffer_assembler_string(&l->source->assembly, row->unit);
		buffer_u8(&l->source->assembly, '\n');
	}
	/*
	 * Some readers mishandle file 1. If the original row had another number, a dummy takes the
	 * 1.
	 */
	if (!l->files.entries.count && !row->is_first_file)
		pool_intern_string(&l->files, "unused");
	add(l, part->addr, RANK_OTHER,
	    must_format("\t.loc %zu %" PRIu32 " view -0\n",
			(size_t)pool_intern_string(&l->files, row->file) + 1, row->line));
	add(l, part->addr + part->size, RANK_END, must_strdup(""));
}

static char *cfi_directive(const struct cfi_instruction *one, const struct jit_cie *cie)
{
	int64_t first = one->operands[0], second = one->operands[1];
	SCOPED(buffer) text = { 0 };

	switch (one->opcode) {
	case DW_CFA_def_cfa:
	case DW_CFA_register:
		return must_format("\t.cfi_%s %" PRId64 ", %" PRId64 "\n", one->name, first,
				   second);
	case DW_CFA_offset:
		return must_format("\t.cfi_offset %" PRId64 ", %" PRId64 "\n", first,
				   (int64_t)((uint64_t)second * cie->data_alignment));
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_undefined:
	case DW_CFA_same_value:
	case DW_CFA_restore:
		return must_format("\t.cfi_%s %" PRId64 "\n", one->name, first);
	case DW_CFA_remember_state:
	case DW_CFA_restore_state:
		return must_format("\t.cfi_%s\n", one->name);
	default:
		put_bytes(&text, "\t.cfi_escape", one->bytes);
		return must_format("%s /* DW_CFA_%s */\n", buffer_terminated(&text), one->name);
	}
}

static void add_instructions(struct assembler_text *l, const struct excerpt_part *part,
			     const struct jit_cie *cie, struct cursor instructions)
{
	uint64_t offset = 0;

	for (struct cfi_instruction one;
	     offset < part->size && cfi_take_instruction(&instructions, &one);) {
		if (starts_with(one.name, "advance_loc"))
			offset += (uint64_t)one.operands[0] * cie->code_alignment;
		else if (one.opcode != DW_CFA_nop)
			add(l, part->addr + offset, RANK_OTHER, cfi_directive(&one, cie));
	}
	if (offset < part->size && instructions.left)
		l->source->obstacle = "an unknown instruction of an FDE";
}

static void add_fde(struct assembler_text *l, const struct excerpt_part *part)
{
	SCOPED(buffer) both = { .swap = l->excerpt->swap };
	struct cursor rest = cursor_from(part->bytes, 2 * sizeof(uint32_t));
	struct jit_fde fde;

	buffer_bytes(&both, part->cie.data, part->cie.left);
	buffer_u32(&both, cursor_u32_at(part->bytes, 0));
	buffer_u32(&both, both.size); /* the distance back to the CIE */
	buffer_bytes(&both, rest.data, rest.left);
	if (!eh_frame_read_fde(cursor_over(both.data, both.size, both.swap), part->cie.left,
			       excerpt_word_size(l->excerpt), &fde)) {
		l->source->obstacle = "a damaged FDE";
		return;
	}
	l->has_fde = true;
	add(l, part->addr, RANK_OTHER,
	    must_format("\t.cfi_startproc simple\n%s",
			fde.cie.is_signal_frame ? "\t.cfi_signal_frame\n" : ""));
	add_instructions(l, part, &fde.cie, fde.cie.instructions);
	add_instructions(l, part, &fde.cie, fde.instructions);
	add(l, part->addr + part->size, RANK_END, must_strdup("\t.cfi_endproc\n"));
}

static void add_section(struct assembler_text *l, const struct excerpt_part *part)
{
	struct cursor id = cursor_slice(part->bytes, NOTE_HEADER_SIZE,
					cursor_u32_at(part->bytes, sizeof(uint32_t)));

	if (!excerpt_is_note(l->excerpt, part) || !id.left) {
		l->source->obstacle = "a whole section of a binary";
		return;
	}
	buffer_text(&l->source->ld_options, " --build-id=0x");
	while (id.left)
		buffer_printf(&l->source->ld_options, "%02x", cursor_u8(&id));
}

static int compare_directives(const void *left, const void *right)
{
	const struct directive *a = left, *b = right;

	return compare_u64(a->addr, b->addr) ?: compare_u64(a->rank, b->rank) ?: compare_u64(a->number, b->number);
}

/* Returns the address of .text. */
static uint64_t put_text(struct assembler_text *l, struct buffer *b)
{
	const struct excerpt_section *original = excerpt_section_named(l->excerpt, ".text");

	if (!l->directives.count)
		add(l, original ? original->header.sh_addr : 0, RANK_CODE, must_strdup("0"));
	/* A sample may lie behind the last symbol. In a large binary the zeros would only cost
	 * time. */
	if (original && original->header.sh_size < MIB)
		add(l, original->header.sh_addr + original->header.sh_size, RANK_END,
		    must_strdup(""));
	vector_sort(&l->directives, compare_directives);

	uint64_t start = l->directives.items->addr, at = start;
	size_t bytes_in_line = 0;

	if (vector_last(&l->directives)->addr - start > LARGEST_TEXT)
		l->source->obstacle = "a binary with too much code";
	buffer_printf(b, "\t.text /* at %#" PRIx64 " */\n", start);
	vector_each(directive, &l->directives) {
		bool is_last = directive == vector_last(&l->directives);

		if (!*directive->text && !is_last)
			continue;
		if (bytes_in_line && (directive->rank != RANK_CODE || directive->addr != at ||
				      bytes_in_line == BYTES_A_LINE)) {
			buffer_u8(b, '\n');
			bytes_in_line = 0;
		}
		if (directive->addr > at)
			buffer_printf(b, "\t.org %#" PRIx64 " - %#" PRIx64 "\n", directive->addr,
				      start);
		if (directive->rank == RANK_CODE)
			buffer_text(b, bytes_in_line++ ? ", " : "\t.byte ");
		buffer_text(b, directive->text);
		at = directive->addr + directive->size;
	}
	buffer_text(b, bytes_in_line ? "\n" : "");
	return start;
}

static void put_files(const struct pool *files, struct buffer *b)
{
	for (size_t i = 0; i < files->entries.count; i++) {
		buffer_printf(b, "\t.file %zu ", i + 1);
		buffer_assembler_string(b, files->entries.items[i].bytes);
		buffer_u8(b, '\n');
	}
}

/* Code that is linked at address 0 leaves no room below it, and ld puts it on the second page. */
static bool has_room_for_headers(const struct excerpt *excerpt)
{
	return !excerpt->segments.count ||
	       excerpt->segments.items->p_vaddr >= excerpt->segments.items->p_offset;
}

/* The address of the start of the file. */
static uint64_t base_of(const struct excerpt *excerpt)
{
	if (!has_room_for_headers(excerpt))
		return -(uint64_t)PAGE_SIZE_OF_LD;
	return excerpt->segments.count
		       ? excerpt->segments.items->p_vaddr - excerpt->segments.items->p_offset
		       : 0;
}

uint64_t excerpt_assembled_offset(const struct excerpt *excerpt, uint64_t offset, bool is_code)
{
	vector_each(segment, &excerpt->segments) {
		uint64_t page = segment->p_offset & -(segment->p_align ?: 1);

		if ((bool)(segment->p_flags & PF_X) == is_code && offset >= page &&
		    offset < segment->p_offset + segment->p_filesz)
			return offset + segment->p_vaddr - segment->p_offset - base_of(excerpt);
	}
	return offset;
}

struct placed_section {
	const char *name;
	uint64_t addr;
};

static int compare_places(const void *left, const void *right)
{
	return compare_u64(((const struct placed_section *)left)->addr,
			   ((const struct placed_section *)right)->addr);
}

static void put_linker_script(const struct assembler_text *l, uint64_t text, struct buffer *b)
{
	struct placed_section places[] = { { ".text", text },
					   { ".eh_frame_hdr", 0 },
					   { ".eh_frame", 0 } };

	for (size_t i = 1; i < ARRAY_SIZE(places) && l->has_fde; i++) {
		const struct excerpt_section *original =
			excerpt_section_named(l->excerpt, places[i].name);

		places[i].addr = original ? original->header.sh_addr : 0;
	}

	bool has_index = places[1].addr;

	qsort(places, ARRAY_SIZE(places), sizeof(*places), compare_places);
	buffer_printf(b, "PHDRS { load PT_LOAD%s; %s}\nSECTIONS {\n",
		      has_room_for_headers(l->excerpt) ? " FILEHDR PHDRS" : "",
		      has_index ? "index PT_GNU_EH_FRAME; " : "");
	if (has_room_for_headers(l->excerpt))
		buffer_printf(b, "\t. = %#" PRIx64 " + SIZEOF_HEADERS;\n", base_of(l->excerpt));
	if (l->source->ld_options.size)
		buffer_text(b, "\t.note.gnu.build-id : { *(.note.gnu.build-id) } :load\n");
	else if (text)
		buffer_text(
			b, "\t.first : { BYTE(0) } :load /* so that offsets follow addresses */\n");
	for (const struct placed_section *place = places; place < places + ARRAY_SIZE(places);
	     place++) {
		if (place->addr || !strcmp(place->name, ".text"))
			buffer_printf(b, "\t%s %#" PRIx64 " : { *(%s) } :load%s\n", place->name,
				      place->addr, place->name,
				      ends_with(place->name, "_hdr") ? " :index" : "");
	}
	buffer_text(b,
		    "\t/DISCARD/ : { *(.dynamic .dynsym .dynstr .hash .gnu.hash .note.*) }\n}\n");
	buffer_text(&l->source->ld_options, has_index ? " --eh-frame-hdr" : "");
}

void excerpt_put_assembly(const struct excerpt *excerpt, const struct excerpt_part *parts,
			  size_t count, struct assembly_source *source)
{
	static void (*const adders[])(struct assembler_text *, const struct excerpt_part *) = {
		[PART_SYMBOL] = add_symbol, [PART_CODE] = add_code,	  [PART_FDE] = add_fde,
		[PART_ROW] = add_row,	    [PART_SECTION] = add_section,
	};
	SCOPED(assembler_text) l = { excerpt, .source = source };
	SCOPED(buffer) scopes = { 0 };

	for (size_t i = 0; i < count; i++)
		adders[parts[i].kind](&l, &parts[i]);
	excerpt_put_scopes(excerpt, parts, count, &l.files, &scopes);
	put_files(&l.files, &source->assembly);
	put_linker_script(&l, put_text(&l, &source->assembly), &source->linker_script);
	buffer_bytes(&source->assembly, scopes.data, scopes.size);
	buffer_text(&source->ld_options, excerpt->header.e_type == ET_DYN ? " -shared" : " -e 0");
	if (excerpt->header.e_machine == EM_386) {
		buffer_text(&source->as_options, " --32");
		buffer_text(&source->ld_options, " -m elf_i386");
	}
}

void assembly_source_free(struct assembly_source *source)
{
	buffer_free(&source->assembly);
	buffer_free(&source->linker_script);
	buffer_free(&source->as_options);
	buffer_free(&source->ld_options);
}
