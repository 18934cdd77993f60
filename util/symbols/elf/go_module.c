// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/elf/go_module.h"

#include "util/symbols/elf/dynamic.h"

/* Places in the runtime's `moduledata`, in words. The first word points to the table. */
#define MODULE_NAMES 1
#define MODULE_TEXT 22
#define MODULE_FUNCDATA_1_18 38
#define MODULE_FUNCDATA_1_20 40
/* A program can carry other Go programs as data. */
#define MOST_TABLES_TRIED 16

struct pointer {
	uint64_t addr, target;
};

struct image {
	const struct binary *file;
	size_t word;
	VECTOR(struct pointer) relocated; /* by address; lld leaves these 0 in a PIE's data */
};

static int compare_pointers(const void *left, const void *right)
{
	return compare_u64(((const struct pointer *)left)->addr,
			   ((const struct pointer *)right)->addr);
}

static void read_relocations(struct image *image)
{
	struct cursor entries = cursor_slice(dynamic_table(image->file, DT_RELA), 0,
					     dynamic_value(image->file, DT_RELASZ));

	while (entries.left) {
		uint64_t addr = cursor_uint(&entries, image->word);

		cursor_skip(&entries, image->word); /* the type and the symbol */
		vector_push(&image->relocated,
			    (struct pointer){ addr, cursor_uint(&entries, image->word) });
	}
	vector_sort(&image->relocated, compare_pointers);
}

static uint64_t field_of(const struct image *image, uint64_t module, unsigned field)
{
	uint64_t addr = module + field * image->word;
	size_t count = vector_count_up_to(&image->relocated, addr, addr);
	struct cursor stored = binary_bytes_at(image->file, addr);

	if (count && image->relocated.items[count - 1].addr == addr)
		return image->relocated.items[count - 1].target;
	return cursor_uint(&stored, image->word);
}

/*
 * Returns the address of `moduledata`, whose first two words point to `table` and `names`, or 0 if
 * there is none.
 */
static uint64_t find_module(const struct image *image, uint64_t table, uint64_t names)
{
	GElf_Phdr segment;

	vector_each(pointer, &image->relocated) {
		if (pointer->target == table &&
		    field_of(image, pointer->addr, MODULE_NAMES) == names)
			return pointer->addr;
	}
	for (int i = 0; gelf_getphdr(image->file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_W))
			continue;

		uint64_t addr = align_up(segment.p_vaddr, image->word);

		for (struct cursor c = binary_bytes_at(image->file, addr); c.left;
		     addr += image->word) {
			if (cursor_uint(&c, image->word) == table &&
			    field_of(image, addr, MODULE_NAMES) == names)
				return addr;
		}
	}
	return 0;
}

/* Completes the table that was read at `addr`. False if the program does not refer to it. */
static bool read_module(struct go_table *table, struct image *image, uint64_t addr)
{
	uint64_t names = addr + table->names_offset;
	uint64_t module = find_module(image, addr, names);
	unsigned funcdata = table->is_before_1_20 ? MODULE_FUNCDATA_1_18 : MODULE_FUNCDATA_1_20;

	if (!module && !image->relocated.count) {
		read_relocations(image);
		module = find_module(image, addr, names);
	}
	if (!module)
		return false;
	table->text_addr = field_of(image, module, MODULE_TEXT);
	table->funcdata = binary_bytes_at(image->file, field_of(image, module, funcdata));
	return true;
}

static bool is_from_go(const struct binary *file)
{
	static const char note_owner[4] = "Go";
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		struct cursor notes =
			cursor_slice(binary_bytes(file), segment.p_offset, segment.p_filesz);

		if (segment.p_type == PT_NOTE && notes.left &&
		    memmem(notes.data, notes.left, note_owner, sizeof(note_owner)))
			return true;
	}
	return binary_section(file, ".go.buildinfo", NULL);
}

/* A C linker merges the table's section into another, and llvm-strip garbles its name. */
static bool search_segments(struct go_table *table, struct image *image)
{
	GElf_Phdr segment;
	unsigned tried = 0;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;

		uint64_t addr = align_up(segment.p_vaddr, image->word);

		for (struct cursor c = binary_bytes_at(image->file, addr);
		     c.left && tried < MOST_TABLES_TRIED; addr += image->word) {
			if (go_table_read(table, c)) {
				if (read_module(table, image, addr))
					return true;
				tried++;
			}
			cursor_skip(&c, image->word);
		}
	}
	return false;
}

void go_module_find_table(struct go_table *table, const struct binary *file)
{
	struct image image = { .file = file, .word = binary_address_size(file) };
	GElf_Shdr header;
	Elf_Scn *section = binary_section(file, ".gopclntab", &header);
	bool is_found;

	if (section)
		is_found = go_table_read(table, binary_section_bytes(file, section)) &&
			   read_module(table, &image, header.sh_addr);
	else
		is_found = is_from_go(file) && search_segments(table, &image);
	if (!is_found)
		*table = (struct go_table){ 0 };
	vector_free(&image.relocated);
}
