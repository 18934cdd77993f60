// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/names.h"

#include <lzma.h>

#include "format/base/limits.h"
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

void names_read(struct names *names)
{
	if (names->debug.elf && symbols_add_elf(&names->table, &names->debug, SHT_SYMTAB))
		return;
	if (!names->binary.elf || symbols_add_elf(&names->table, &names->binary, SHT_SYMTAB))
		return;
	names->is_stripped = !open_mini_debug_info(&names->mini, &names->binary) ||
			     !symbols_add_elf(&names->table, &names->mini, SHT_SYMTAB);
	symbols_add_elf(&names->table, &names->binary, SHT_DYNSYM);
}

void names_finish(struct names *names)
{
	struct symbols stubs = { 0 };

	symbols_finish(&names->table);
	if (names->binary.elf)
		symbols_add_plt(&stubs, &names->binary, &names->table, &names->text);
	if (stubs.count)
		symbols_merge(&names->table, &stubs);
	binary_detach(&names->binary);
	binary_detach(&names->debug);
}

void names_free(struct names *names)
{
	vector_free(&names->table);
	binary_free(&names->binary);
	binary_free(&names->debug);
	binary_free(&names->mini);
	arena_free(&names->text);
}
