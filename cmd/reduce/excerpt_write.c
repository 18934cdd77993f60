// SPDX-License-Identifier: GPL-2.0-only
/* Puts an ELF file together from parts. libelf would fill the holes with real zeros. */
#include "cmd/reduce/excerpt.h"

#include <dwarf.h>

#include "format/base/strings.h"

#define EH_FRAME_HDR_SIZE 12

struct new_section {
	const char *name;
	GElf_Shdr header;
	struct buffer content; /* empty for code, which is placed piece by piece */
};

struct assembly {
	const struct excerpt *excerpt;
	VECTOR(const struct excerpt_part *) parts; /* by address */
	size_t word;
	VECTOR(struct new_section) sections;
	uint64_t end; /* of what has a place in the file so far */
};

static void assembly_free(struct assembly *a)
{
	vector_each(section, &a->sections)
		buffer_free(&section->content);
	vector_free(&a->sections);
	vector_free(&a->parts);
}

static size_t index_of(const struct assembly *a, const char *name)
{
	for (size_t i = 1; i < a->sections.count; i++) {
		if (!strcmp(a->sections.items[i].name, name))
			return i;
	}
	return 0;
}

static struct new_section *code_section_at(const struct assembly *a, uint64_t addr)
{
	vector_each(section, &a->sections) {
		if (section->header.sh_flags & SHF_EXECINSTR &&
		    addr - section->header.sh_addr < section->header.sh_size)
			return section;
	}
	return NULL;
}

/* Takes over `content`. A section that is loaded stays in its place, and others go to the end. */
static void add_section(struct assembly *a, const char *name, GElf_Shdr header,
			struct buffer content)
{
	if (content.size)
		header.sh_size = content.size;
	if (header.sh_flags & SHF_ALLOC)
		a->end = max_u64(a->end, header.sh_offset + header.sh_size);
	vector_push(&a->sections, (struct new_section){ name, header, content });
}

static const GElf_Shdr *original_header(const struct assembly *a, const char *name)
{
	const struct excerpt_section *section = excerpt_section_named(a->excerpt, name);

	return section ? &section->header : NULL;
}

/* Any other name may be private, and no reader cares about it. */
static const char *name_for_code(const char *name)
{
	static const char *const known[] = { ".text", ".init",	  ".fini",
					     ".plt",  ".plt.sec", ".plt.got" };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(name, known[i]))
			return name;
	}
	return ".code";
}

static void add_originals(struct assembly *a)
{
	const struct excerpt *excerpt = a->excerpt;

	vector_each(section, &excerpt->sections) {
		const GElf_Shdr *header = &section->header;
		bool is_needed = !strcmp(section->name, ".text");
		struct buffer content = { 0 };

		vector_each(part, &a->parts) {
			/* Readers name PLT entries by position from the copied sections. */
			is_needed |=
				(*part)->kind == PART_SECTION && starts_with(section->name, ".plt");
			if ((*part)->kind != PART_SECTION)
				is_needed |= header->sh_flags & SHF_EXECINSTR &&
					     (*part)->addr - header->sh_addr < header->sh_size;
			else if (excerpt->sections.items + (*part)->section == section)
				buffer_bytes(&content, (*part)->bytes.data, (*part)->bytes.left);
		}
		if (is_needed || content.size)
			add_section(a, content.size ? section->name : name_for_code(section->name),
				    *header, content);
	}
	vector_each(section, &a->sections) {
		GElf_Shdr *header = &section->header;

		header->sh_link =
			header->sh_link < excerpt->sections.count
				? index_of(a, excerpt->sections.items[header->sh_link].name)
				: 0;
		header->sh_info = header->sh_type == SHT_DYNSYM ? header->sh_info : 0;
		header->sh_flags &= ~(GElf_Xword)SHF_INFO_LINK;
	}
}

/* Writes .eh_frame and .eh_frame_hdr. Consecutive FDEs with equal CIEs share one copy. */
static void add_frames(struct assembly *a)
{
	const GElf_Shdr *frames = original_header(a, ".eh_frame");
	const GElf_Shdr *index = original_header(a, ".eh_frame_hdr");
	struct buffer b = { .swap = a->excerpt->swap }, table = b;
	uint64_t base = index ? index->sh_addr : 0;
	struct cursor last_cie = { 0 };
	size_t cie = 0, count = 0;

	if (!frames)
		return;
	buffer_bytes(&table,
		     (uint8_t[]){ 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				  DW_EH_PE_datarel | DW_EH_PE_sdata4 },
		     4);
	buffer_u32(&table, frames->sh_addr - (base + 4));
	buffer_u32(&table, 0);
	vector_each(item, &a->parts) {
		const struct excerpt_part *part = *item;

		if (part->kind != PART_FDE)
			continue;
		if (!count++ || last_cie.left != part->cie.left ||
		    memcmp(last_cie.data, part->cie.data, last_cie.left) != 0) {
			cie = b.size;
			last_cie = part->cie;
			buffer_bytes(&b, part->cie.data, part->cie.left);
		}

		size_t at = b.size;
		struct cursor rest = cursor_from(part->bytes, 12);

		buffer_u32(&b, cursor_u32_at(part->bytes, 0));
		buffer_u32(&b, at + 4 - cie);
		buffer_u32(&b, part->addr - (frames->sh_addr + at + 8));
		buffer_bytes(&b, rest.data, rest.left);
		buffer_u32(&table, part->addr - base);
		buffer_u32(&table, frames->sh_addr + at - base);
	}
	buffer_u32(&b, 0);
	buffer_set_uint(&table, EH_FRAME_HDR_SIZE - 4, count, sizeof(uint32_t));
	if (count && index)
		add_section(a, ".eh_frame_hdr", *index, table);
	else
		buffer_free(&table);
	if (count)
		add_section(a, ".eh_frame", *frames, b);
	else
		buffer_free(&b);
}

static void put_symbol(const struct assembly *a, struct buffer *b, uint32_t name,
		       const struct excerpt_part *part)
{
	const struct new_section *section = code_section_at(a, part->addr);

	buffer_u32(b, name);
	if (a->word == 4) {
		buffer_u32(b, part->addr);
		buffer_u32(b, part->size);
	}
	buffer_u8(b, part->symbol_info);
	buffer_u8(b, STV_DEFAULT);
	buffer_u16(b, section ? section - a->sections.items : SHN_ABS);
	if (a->word == 8) {
		buffer_u64(b, part->addr);
		buffer_u64(b, part->size);
	}
}

static void add_symbols(struct assembly *a)
{
	size_t entry_size = a->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	GElf_Shdr header = { .sh_type = SHT_SYMTAB,
			     .sh_link = a->sections.count + 1,
			     .sh_addralign = a->word,
			     .sh_entsize = entry_size };
	struct buffer table = { .swap = a->excerpt->swap }, names = { 0 };

	buffer_zeros(&table, entry_size);
	buffer_u8(&names, 0);
	/* ELF requires local symbols to come first. */
	for (int is_global = 0; is_global < 2; is_global++) {
		header.sh_info = table.size / entry_size;
		vector_each(part, &a->parts) {
			if ((*part)->kind != PART_SYMBOL ||
			    (GELF_ST_BIND((*part)->symbol_info) != STB_LOCAL) != is_global)
				continue;
			put_symbol(a, &table, names.size, *part);
			buffer_string(&names, (*part)->name);
		}
	}
	add_section(a, ".symtab", header, table);
	add_section(a, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB }, names);
}

static void add_rows(struct assembly *a)
{
	const struct buffer empty = { .swap = a->excerpt->swap };
	const GElf_Shdr header = { .sh_type = SHT_PROGBITS };
	struct source_sections sections = { empty, empty, empty, empty };

	vector_each(part, &a->parts) {
		if ((*part)->kind == PART_ROW)
			excerpt_write_row(a->excerpt, *part, &sections);
	}
	if (!sections.info.size)
		return;
	add_section(a, ".debug_abbrev", header, sections.abbrev);
	add_section(a, ".debug_info", header, sections.info);
	add_section(a, ".debug_line", header, sections.line);
	add_section(a, ".debug_aranges", header, sections.aranges);
}

static void add_names(struct assembly *a)
{
	add_section(a, ".shstrtab", (GElf_Shdr){ .sh_type = SHT_STRTAB }, (struct buffer){ 0 });

	struct new_section *names = vector_last(&a->sections);

	vector_each(section, &a->sections) {
		section->header.sh_name = names->content.size;
		buffer_string(&names->content, section->name);
	}
	names->header.sh_size = names->content.size;
}

static void put_segment(const struct assembly *a, struct buffer *b, GElf_Phdr segment)
{
	buffer_u32(b, segment.p_type);
	if (a->word == 8)
		buffer_u32(b, segment.p_flags);
	buffer_uint(b, segment.p_offset, a->word);
	buffer_uint(b, segment.p_vaddr, a->word);
	buffer_uint(b, segment.p_vaddr, a->word);
	buffer_uint(b, segment.p_filesz, a->word);
	buffer_uint(b, segment.p_filesz, a->word);
	if (a->word == 4)
		buffer_u32(b, segment.p_flags);
	buffer_uint(b, segment.p_align, a->word);
}

static void put_segments(const struct assembly *a, struct buffer *b)
{
	size_t index = index_of(a, ".eh_frame_hdr");
	const GElf_Shdr *table = &a->sections.items[index].header;

	vector_each(original, &a->excerpt->segments) {
		GElf_Phdr segment = *original;

		if (segment.p_offset >= a->end)
			continue;
		segment.p_filesz = min_u64(segment.p_filesz, a->end - segment.p_offset);
		put_segment(a, b, segment);
	}
	if (index)
		put_segment(a, b,
			    (GElf_Phdr){ .p_type = PT_GNU_EH_FRAME,
					 .p_flags = PF_R,
					 .p_offset = table->sh_offset,
					 .p_vaddr = table->sh_addr,
					 .p_filesz = table->sh_size,
					 .p_align = 4 });
}

static void put_section_header(const struct assembly *a, struct buffer *b, const GElf_Shdr *header)
{
	buffer_u32(b, header->sh_name);
	buffer_u32(b, header->sh_type);
	buffer_uint(b, header->sh_flags, a->word);
	buffer_uint(b, header->sh_addr, a->word);
	buffer_uint(b, header->sh_offset, a->word);
	buffer_uint(b, header->sh_size, a->word);
	buffer_u32(b, header->sh_link);
	buffer_u32(b, header->sh_info);
	buffer_uint(b, header->sh_addralign, a->word);
	buffer_uint(b, header->sh_entsize, a->word);
}

static size_t header_size(const struct assembly *a)
{
	return a->word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

static void put_header(const struct assembly *a, struct buffer *b, const struct buffer *segments)
{
	const GElf_Ehdr *header = &a->excerpt->header;
	size_t segment_size = a->word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);

	buffer_bytes(b, header->e_ident, EI_PAD);
	buffer_zeros(b, EI_NIDENT - EI_PAD);
	buffer_u16(b, header->e_type);
	buffer_u16(b, header->e_machine);
	buffer_u32(b, EV_CURRENT);
	buffer_uint(b, 0, a->word);
	buffer_uint(b, segments->size ? header_size(a) : 0, a->word);
	buffer_uint(b, a->end, a->word);
	buffer_u32(b, header->e_flags);
	buffer_u16(b, header_size(a));
	buffer_u16(b, segment_size);
	buffer_u16(b, segments->size / segment_size);
	buffer_u16(b, a->word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	buffer_u16(b, a->sections.count);
	buffer_u16(b, a->sections.count - 1);
	buffer_bytes(b, segments->data, segments->size);
}

static void write_file(struct assembly *a, struct output *out)
{
	SCOPED(buffer) segments = { .swap = a->excerpt->swap };
	SCOPED(buffer) header = { .swap = a->excerpt->swap };

	put_segments(a, &segments);
	a->end = align_up(max_u64(a->end, header_size(a) + segments.size), a->word);
	vector_each(section, &a->sections) {
		if (section->header.sh_flags & SHF_ALLOC || !section->content.size)
			continue;
		section->header.sh_offset = a->end;
		a->end = align_up(a->end + section->content.size, a->word);
	}
	out->buffer.swap = a->excerpt->swap;
	output_skip(out, a->end);
	vector_each(section, &a->sections)
		put_section_header(a, &out->buffer, &section->header);
	vector_each(section, &a->sections)
		output_patch(out, section->header.sh_offset, section->content.data,
			     section->content.size);
	vector_each(part, &a->parts) {
		const struct new_section *code = code_section_at(a, (*part)->addr);

		if ((*part)->kind == PART_CODE && code)
			output_patch(out,
				     code->header.sh_offset + (*part)->addr - code->header.sh_addr,
				     (*part)->bytes.data, (*part)->bytes.left);
	}
	put_header(a, &header, &segments);
	output_patch(out, 0, header.data, header.size);
}

static int compare_parts(const void *left, const void *right)
{
	const struct excerpt_part *const *a = left, *const *b = right;

	return compare_u64((*a)->addr, (*b)->addr) ?: (*a > *b) - (*a < *b);
}

void excerpt_write(const struct excerpt *excerpt, const struct excerpt_part *parts, size_t count,
		   struct output *out)
{
	SCOPED(assembly) a = { .excerpt = excerpt, .word = excerpt_word_size(excerpt) };

	for (size_t i = 0; i < count; i++)
		vector_push(&a.parts, &parts[i]);
	vector_sort(&a.parts, compare_parts);
	vector_push(&a.sections, (struct new_section){ .name = "" });
	add_originals(&a);
	add_frames(&a);
	add_symbols(&a);
	add_rows(&a);
	add_names(&a);
	write_file(&a, out);
}
