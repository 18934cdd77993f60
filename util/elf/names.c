// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/names.h"

#include <lzma.h>

#include "format/base/limits.h"
#include "util/elf/demangle.h"
#include "util/elf/dynamic.h"
#include "util/elf/eh_frame.h"
#include "util/elf/folded.h"
#include "util/elf/go_module.h"
#include "util/elf/plt.h"

/* MiniDebugInfo: an xz-compressed ELF file with the symbols that .dynsym lacks. */
static bool open_mini_debug_info(struct binary *mini, const struct binary *binary)
{
	struct cursor packed =
		binary_section_bytes(binary, binary_section(binary, ".gnu_debugdata", NULL));
	lzma_ret result = LZMA_BUF_ERROR;

	for (size_t capacity = 16 * packed.left;
	     capacity && result == LZMA_BUF_ERROR && capacity < limit_expansion(packed.left);
	     capacity *= 4) {
		uint8_t *image = must_alloc(capacity);
		uint64_t memory_limit = 256 * MIB;
		size_t read = 0, size = 0;

		result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &read,
						   packed.left, image, &size, capacity);
		if (result == LZMA_OK)
			return binary_adopt(mini, image, size);
		free(image);
	}
	return false;
}

static bool has_statics(const struct symbols *table)
{
	vector_each(symbol, table) {
		if (symbol->binding == STB_LOCAL)
			return true;
	}
	return false;
}

/* From what is left after strip. */
static void read_stripped(struct names *names)
{
	bool has_mini = open_mini_debug_info(&names->mini, &names->binary) &&
			symbols_add_elf(&names->table, &names->mini, SHT_SYMTAB);

	if (!symbols_add_elf(&names->table, &names->binary, SHT_DYNSYM))
		symbols_add_dynamic(&names->table, &names->binary);
	go_table_add_symbols(&names->go, &names->table);
	names->is_stripped = !has_mini && !names->go.function_count;
	names->lacks_statics = !has_mini;
}

void names_read(struct names *names)
{
	if (names->binary.elf)
		go_module_find_table(&names->go, &names->binary);
	if ((names->debug.elf && symbols_add_elf(&names->table, &names->debug, SHT_SYMTAB)) ||
	    !names->binary.elf)
		return;
	if (symbols_add_elf(&names->table, &names->binary, SHT_SYMTAB))
		names->lacks_statics = !has_statics(&names->table);
	else
		read_stripped(names);
}

static void index_overloads(struct names *names, const struct symbols *symbols)
{
	vector_each(symbol, symbols)
		overloads_add(&names->overloads, symbol->name);
}

void names_finish(struct names *names)
{
	struct symbols stubs = { 0 };

	/* Before the sort, as the names are then read in the order that they lie in. */
	index_overloads(names, &names->table);
	symbols_finish_with_aliases(&names->table, &names->folded);
	folded_select(&names->folded, &names->table,
		      names->folded.count &&
			      (linker_may_fold(&names->binary) || linker_may_fold(&names->debug)));
	if (names->binary.elf)
		symbols_add_plt(&stubs, &names->binary, &names->table, &names->text);
	index_overloads(names, &stubs);
	overloads_finish(&names->overloads);
	symbols_merge(&names->table, &stubs);
	/* In an object file, such as a kernel module, the FDEs have no addresses yet. */
	if (names->lacks_statics && names->binary.header.e_type != ET_REL)
		symbols_add_unnamed(&names->table, &names->binary);
	binary_detach(&names->binary);
	binary_detach(&names->debug);
}

void names_close_files(struct names *names)
{
	struct names kept = { .table = names->table, .is_stripped = names->is_stripped };
	size_t size = 0;

	vector_each(symbol, &kept.table)
		size += strlen(symbol->name ?: "") + 1;

	char *next = kept.copies = must_alloc(size);

	vector_each(symbol, &kept.table) {
		char *copy = next;

		next = stpcpy(copy, symbol->name ?: "") + 1;
		symbol->name = symbol->name ? copy : NULL;
		symbol->may_be_folded = false;
	}
	vector_shrink(&kept.table);
	names->table = (struct symbols){ 0 };
	names_free(names);
	*names = kept;
}

void names_free(struct names *names)
{
	free(names->copies);
	vector_free(&names->table);
	vector_free(&names->folded);
	overloads_free(&names->overloads);
	binary_free(&names->binary);
	binary_free(&names->debug);
	binary_free(&names->mini);
	arena_free(&names->text);
}

void names_put_inlined(const struct names *names, const char *name, bool demangle,
		       struct buffer *shown)
{
	if (demangle && overloads_collide(&names->overloads, name))
		buffer_symbol_signature(shown, name);
	else
		buffer_symbol_name(shown, name, demangle);
}

void names_put_shown(const struct names *names, const struct symbol *symbol, bool demangle,
		     struct buffer *shown)
{
	if (symbol->name)
		names_put_inlined(names, symbol->name, demangle, shown);
}

const struct symbol *names_unfold(const struct names *names, const struct symbol *symbol,
				  const char *function)
{
	return function ? folded_choose(&names->folded, symbol, function) : symbol;
}

bool names_have_sources(const struct names *names)
{
	return names->go.function_count;
}

bool names_lookup_sources(const struct names *names, uint64_t elf_addr,
			  struct source_frames *frames)
{
	return go_table_lookup(&names->go, elf_addr, frames);
}
