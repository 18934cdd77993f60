// SPDX-License-Identifier: GPL-2.0-only
/* The code that a dump or a perf map lists. */
#include "format/image/image.h"
#include "util/symbols/catalog/log.h"
#include "util/symbols/object/private.h"

const struct jit_listing *object_listing(const struct object *object)
{
	return object->listing;
}

uint64_t jit_code_offset(const struct jit_code *code)
{
	return (uint64_t)(code - code->listing->codes.items) << JIT_OFFSET_BITS;
}

const struct jit_code *object_jit_code(const struct object *object, uint64_t offset)
{
	const struct jit_listing *listing = object->listing;

	if (!listing || offset >> JIT_OFFSET_BITS >= listing->codes.count)
		return NULL;
	return &listing->codes.items[offset >> JIT_OFFSET_BITS];
}

static bool symbol(struct object *object, uint64_t offset, struct object_symbol *found)
{
	const struct jit_code *code = object_jit_code(object, offset);

	*found = (struct object_symbol){ code->name, offset - (uint32_t)offset, code->size,
					 .binding = STB_GLOBAL };
	return true;
}

static void sources(struct object *object, struct source_reader *reader, uint64_t offset,
		    bool with_lines, struct source_frames *frames)
{
	const struct jit_code *code = object_jit_code(object, offset);

	if (with_lines ? !code->debug_record : !jit_code_may_inline(code))
		return;
	if (!jit_reader_has_lines(&reader->jit, code))
		window_set_touch(&reader->windows, jit_log_of(code)->id, &code->listing->input,
				 code->debug_record, 0);
	jit_reader_lookup(&reader->jit, code, (uint32_t)offset, frames);
}

/*
 * Reads only within one function, because its neighbours in the dump were not its neighbours in
 * memory.
 */
static size_t read_code(struct object *object, uint64_t offset, void *bytes, size_t size)
{
	const struct jit_code *code = object_jit_code(object, offset);

	if (!code || !code->bytes)
		return 0;

	struct cursor rest =
		cursor_from(cursor_over(code->bytes, code->size, false), (uint32_t)offset);

	size = min_u64(size, rest.left);
	cursor_copy(&rest, bytes, size);
	return size;
}

static struct unwind_rule *rule(struct object *object, const struct rule_request *request)
{
	const struct jit_code *code = object_jit_code(object, request->offset);
	const struct arch *arch = request->arch;
	SCOPED(jit_fdes) fdes = { 0 };
	SCOPED(binary) elf = { 0 };
	struct buffer image = { 0 };

	jit_fdes_read(&fdes, code, arch->address_size);
	if (!fdes.count)
		return NULL;
	jit_image_of_fdes((struct image_target){ arch->machine, arch->address_size,
						 fdes.items->instructions.swap },
			  &fdes, &image);

	Dwarf_CFI *cfi =
		binary_adopt(&elf, image.data, image.size) ? dwarf_getcfi_elf(elf.elf) : NULL;
	uint64_t elf_addr = IMAGE_TEXT_START + (uint32_t)request->offset;
	struct unwind_rule *found = rule_from_cfi(request->draft, request->arena, arch, cfi,
						  elf_addr, request->addr - elf_addr);

	dwarf_cfi_end(cfi);
	return found;
}

const struct object_kind jit_kind = {
	.traits.code = CODE_JIT,
	.symbol = symbol,
	.sources = sources,
	.read = read_code,
	.rule = rule,
};
