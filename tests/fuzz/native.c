// SPDX-License-Identifier: GPL-2.0-only
/* The parts of native files that pjit parses itself. What libdw parses is for the report target. */
#include "tests/fuzz/targets.h"
#include "util/symbols/dwarf/line_table.h"
#include "util/symbols/dwarf/package.h"
#include "util/symbols/dwarf/split_ranges.h"
#include "util/symbols/elf/names.h"

#define MOST_LOOKUPS 64

static void look_up(const struct names *names)
{
	struct source_frames frames = { 0 };
	SCOPED(buffer) shown = { 0 };

	for (size_t i = 0; i < min_u64(names->table.count, MOST_LOOKUPS); i++) {
		const struct symbol *symbol = &names->table.items[i];
		uint64_t middle = symbol->addr + (symbol->end - symbol->addr) / 2;

		promise(!i || symbol[-1].addr < symbol->addr);
		/* Not demangled: a short name can keep libiberty busy for minutes. */
		names_put_shown(names, symbol, false, &shown);
		if (names_lookup_sources(names, middle, &frames))
			promise(!vector_last(&frames)->is_inlined);
	}
	vector_each(frame, &frames) {
		touch_string(frame->name);
		touch_string(frame->file);
	}
	vector_free(&frames);
}

void fuzz_symbols(const uint8_t *data, size_t size)
{
	SCOPED(names) names = { 0 };
	struct buffer image = { 0 };

	buffer_bytes(&image, data, size);
	if (!binary_adopt(&names_edit_files(&names)->binary, image.data, image.size))
		return;
	names_read(&names);
	names_finish(&names);
	look_up(&names);
}

void fuzz_go_table(const uint8_t *data, size_t size)
{
	struct cursor bytes = cursor_over(data, size, HOST_IS_BIG_ENDIAN);
	SCOPED(names) names = { 0 };

	if (!go_table_read(&names_edit_files(&names)->go, bytes))
		return;
	names_edit_files(&names)->go.funcdata = bytes;
	go_table_add_symbols(&names_edit_files(&names)->go, &names.table);
	names_finish(&names);
	look_up(&names);
}

static void find_all_sequences(struct cursor bytes)
{
	SCOPED(line_table) table = { 0 };

	if (!line_table_read(&table, bytes))
		return;
	promise(table.rows.count <= bytes.left);
	vector_each(sequence, &table.sequences)
		promise(line_table_find(&table, sequence, sequence->start)->elf_addr ==
			sequence->start);
}

/* A byte of choices, then what serves as a package's index, a range list and a line table. */
void fuzz_dwarf_tables(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_over(data, size, HOST_IS_BIG_ENDIAN);
	uint8_t choices = cursor_u8(&c);
	struct split_sections sections = { c, c, c, c, c };
	struct split_tables tables = { .version = choices & 1 ? 4 : 5,
				       .address_size = choices & 2 ? 4 : 8,
				       .addresses = c,
				       .lists = c };
	struct code_ranges ranges = { 0 };

	if (package_narrow(c, choices, &sections))
		touch_bytes(sections.info.data, sections.info.left);
	split_list_ranges(&tables, 0, &ranges);
	promise(ranges.count <= size);
	vector_free(&ranges);
	find_all_sequences(c);
}
