// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/elf/dynamic.h"

uint64_t dynamic_value(const struct binary *file, uint64_t wanted_tag)
{
	size_t word = binary_address_size(file);
	GElf_Phdr segment;

	if (!binary_segment(file, PT_DYNAMIC, &segment))
		return 0;

	struct cursor entries =
		cursor_slice(binary_bytes(file), segment.p_offset, segment.p_filesz);

	for (uint64_t tag; (tag = cursor_uint(&entries, word)) != DT_NULL;) {
		uint64_t value = cursor_uint(&entries, word);

		if (tag == wanted_tag)
			return value;
	}
	return 0;
}

struct cursor dynamic_table(const struct binary *file, uint64_t tag)
{
	uint64_t addr = dynamic_value(file, tag);

	return addr ? binary_bytes_at(file, addr) : (struct cursor){ .overrun = true };
}

/*
 * A GNU hash table does not state the number of symbols. The last symbol is at the end of the hash
 * chain that begins last.
 */
static uint64_t count_by_gnu_hash(struct cursor table, size_t word)
{
	uint32_t bucket_count = cursor_u32(&table), first_hashed = cursor_u32(&table);
	uint32_t filter_words = cursor_u32(&table);
	uint64_t last = 0;

	cursor_skip(&table, sizeof(uint32_t) + (uint64_t)filter_words * word);
	for (struct cursor buckets = cursor_take_array(&table, bucket_count, sizeof(uint32_t));
	     buckets.left;)
		last = max_u64(last, cursor_u32(&buckets));
	cursor_take_array(&table, last - first_hashed, sizeof(uint32_t));
	while (table.left && !(cursor_u32(&table) & 1))
		last++;
	return table.overrun ? 0 : last + 1;
}

static GElf_Sym take_entry(struct cursor *c, size_t word)
{
	GElf_Sym entry = { .st_name = cursor_u32(c) };

	if (word == sizeof(uint32_t)) {
		entry.st_value = cursor_u32(c);
		entry.st_size = cursor_u32(c);
	}
	entry.st_info = cursor_u8(c);
	entry.st_other = cursor_u8(c);
	entry.st_shndx = cursor_u16(c);
	if (word == sizeof(uint64_t)) {
		entry.st_value = cursor_u64(c);
		entry.st_size = cursor_u64(c);
	}
	return entry;
}

void symbols_add_dynamic(struct symbols *symbols, const struct binary *file)
{
	struct cursor entries = dynamic_table(file, DT_SYMTAB),
		      strings = dynamic_table(file, DT_STRTAB);
	struct cursor hash = dynamic_table(file, DT_HASH),
		      gnu_hash = dynamic_table(file, DT_GNU_HASH);
	size_t word = binary_address_size(file);
	uint64_t count = gnu_hash.left ? count_by_gnu_hash(gnu_hash, word)
				       : cursor_u32_at(hash, sizeof(uint32_t));
	GElf_Phdr segment_of_symbol;

	for (; count && entries.left; count--) {
		GElf_Sym entry = take_entry(&entries, word);
		struct cursor name = cursor_from(strings, entry.st_name);

		if (!entries.overrun && symbol_may_be_code(&entry) &&
		    binary_segment_at(file, entry.st_value, &segment_of_symbol) &&
		    segment_of_symbol.p_flags & PF_X)
			symbols_add_entry(symbols, file, &entry, cursor_string(&name),
					  segment_of_symbol.p_vaddr + segment_of_symbol.p_filesz);
	}
}
