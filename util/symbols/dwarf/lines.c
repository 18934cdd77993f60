// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/dwarf/lines.h"

#include <dwarf.h>

#include "format/io/path.h"
#include "util/symbols/dwarf/die_name.h"
#include "util/symbols/dwarf/line_table.h"

#define NO_DIRECTORY "<no directory>"

/* A line table, which several units may share after dwz. */
struct indexed_table {
	struct line_table table;
	struct range_map sequences; /* of struct line_sequence */
	Dwarf_Files *files;
};

/*
 * libdw 0.194 crashes on a relative DW_LNE_define_file in a unit with no directory, which is what
 * perf inject writes. It reads the directories before the rows, so one can be put in between.
 */
static void supply_directory(struct unit *unit)
{
	const char *const *directories;
	Dwarf_Files *files;
	size_t count;

	if (!dwarf_getsrcfiles(&unit->die, &files, &count) &&
	    !dwarf_getsrcdirs(files, &directories, &count) && count && !directories[0])
		((const char **)directories)[0] = NO_DIRECTORY;
}

/* How far a sequence begins from where a function is declared. Less is closer. */
static uint64_t distance(const struct line_table *table, const struct line_sequence *sequence,
			 uint64_t file, uint64_t line)
{
	const struct table_row *first = &table->rows.items[sequence->first_row];

	return (uint64_t)(first->file != file) << 32 | (uint32_t)(first->line - line);
}

static int compare_sequences(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return compare_u64(a->start, b->start) ?: compare_u64(a->end, b->end)
		       ?: compare_u64(a->first_row, b->first_row);
}

/*
 * A linker that folds identical functions leaves a sequence of each at one address. Returns the
 * sequence of the function that the DIEs place there, or `last` if the DIEs place none.
 */
static const struct line_sequence *choose(struct debug_info *debug, const struct line_table *table,
					  const struct line_sequence *first,
					  const struct line_sequence *last)
{
	/* Several units may share the table, so the unit is found by address. */
	struct unit *unit =
		first < last ? (struct unit *)range_map_get(&debug->units, first->start) : NULL;
	struct subprogram *function = unit ? unit_function_at(debug, unit, first->start) : NULL;
	const struct line_sequence *best = first;

	if (!function)
		return last;

	uint64_t file = die_number(debug, &function->scope.die, DW_AT_decl_file);
	uint64_t line = die_number(debug, &function->scope.die, DW_AT_decl_line);

	for (const struct line_sequence *other = first; other <= last; other++) {
		if (distance(table, other, file, line) < distance(table, best, file, line))
			best = other;
	}
	return best;
}

static void index_sequences(struct debug_info *debug, struct indexed_table *lines)
{
	struct line_table *table = &lines->table;

	vector_sort(&table->sequences, compare_sequences);
	for (size_t first = 0, end = 0; first < table->sequences.count; first = end) {
		const struct line_sequence *all = table->sequences.items;

		while (end < table->sequences.count && all[end].start == all[first].start &&
		       all[end].end == all[first].end)
			end++;
		range_map_set(&lines->sequences, all[first].start, all[first].end,
			      choose(debug, table, &all[first], &all[end - 1]));
	}
}

/* `field` lies in pjit's private copy of the section. */
static void overwrite(struct cursor field, uint64_t value)
{
	buffer_set_uint(&(struct buffer){ (uint8_t *)field.data, .swap = field.swap }, 0, value,
			field.left);
}

/* The rows are requested too, as libdw 0.194 reads DW_LNE_define_file only with the rows. */
static bool ask_for_files(struct debug_info *debug, struct unit *unit, Dwarf_Off offset,
			  Dwarf_Files **files)
{
	Dwarf_CU *search_after = unit->previous;
	Dwarf_Lines *rows;
	Dwarf_Off next;
	size_t count;
	uint8_t type;

	/* libdw takes a DWARF 4 skeleton that has children for a split unit, which has no lines. */
	if (!dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) &&
	    type == DW_UT_split_compile)
		return !dwarf_next_lines(debug->main.dwarf, offset, &next, &search_after, files,
					 &count, &rows, &count);
	supply_directory(unit);
	return !dwarf_getsrclines(&unit->die, &rows, &count) &&
	       !dwarf_getsrcfiles(&unit->die, files, &count);
}

/*
 * libdw 0.188 decodes all rows to list the files. So the table's length is cut to its header while
 * libdw reads the table.
 */
static bool read_files(struct debug_info *debug, struct unit *unit, Dwarf_Off offset,
		       struct indexed_table *lines)
{
	struct cursor field = lines->table.length_field, reader = field;
	uint64_t length = cursor_uint(&reader, field.left);

	if (!lines->table.defines_files)
		overwrite(field, lines->table.length_without_program);

	bool ok = ask_for_files(debug, unit, offset, &lines->files);

	overwrite(field, length);
	return ok;
}

/* Returns NULL if the table is damaged. */
static struct indexed_table *read_lines(struct debug_info *debug, struct unit *unit,
					Dwarf_Off offset)
{
	struct indexed_table *lines = arena_new(&debug->arena, struct indexed_table);

	if (!line_table_read(&lines->table,
			     cursor_from(debug_file_section(&debug->main, "line"), offset))) {
		unit_diagnose(debug, unit, "its line table is damaged");
	} else if (!read_files(debug, unit, offset, lines)) {
		unit_diagnose(debug, unit, NULL);
	} else {
		index_sequences(debug, lines);
		return lines;
	}
	lines_free(lines);
	return NULL;
}

/* Returns NULL if the unit has no lines. */
static const struct indexed_table *lines_of(struct debug_info *debug, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (unit->tried_lines)
		return unit->lines;
	unit->tried_lines = true;
	if (!dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute))
		return NULL;
	if (dwarf_formudata(&attribute, &offset)) {
		unit_diagnose(debug, unit, NULL);
		return NULL;
	}

	size_t known = debug->line_tables.count;
	struct known_table *table = table_get(&debug->line_tables, offset);

	if (debug->line_tables.count > known)
		table->lines = read_lines(debug, unit, offset);
	return unit->lines = table->lines;
}

const char *lines_file(struct debug_info *debug, struct unit *unit, uint64_t number)
{
	const struct indexed_table *lines = lines_of(debug, unit);
	const char *file = lines ? dwarf_filesrc(lines->files, number, NULL, NULL) : NULL;

	return file && starts_with(file, NO_DIRECTORY "/") ? file + strlen(NO_DIRECTORY "/") : file;
}

static struct line_row with_file(struct debug_info *debug, struct unit *unit,
				 const struct table_row *row)
{
	return (struct line_row){ row->elf_addr, lines_file(debug, unit, row->file),
				  row->line <= INT32_MAX ? row->line : 0,
				  row->column <= INT32_MAX ? row->column : 0 };
}

bool lines_row(struct debug_info *debug, struct unit *unit, size_t index, struct line_row *row)
{
	const struct indexed_table *lines = lines_of(debug, unit);

	if (!lines || index >= lines->table.rows.count)
		return false;
	*row = with_file(debug, unit, &lines->table.rows.items[index]);
	return true;
}

bool lines_find(struct debug_info *debug, struct unit *unit, uint64_t elf_addr,
		struct line_row *row)
{
	const struct indexed_table *lines = lines_of(debug, unit);
	const struct line_sequence *sequence =
		lines ? range_map_get(&lines->sequences, elf_addr) : NULL;

	if (sequence)
		*row = with_file(debug, unit, line_table_find(&lines->table, sequence, elf_addr));
	return sequence;
}

void lines_free(struct indexed_table *lines)
{
	if (!lines)
		return;
	line_table_free(&lines->table);
	range_map_free(&lines->sequences);
}
