// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/rule_cache.h"

#include "format/image/image.h"
#include "format/io/path.h"
#include "util/dwarf/debug_info.h"
#include "util/dwarf/discarded.h"

#define CODE_BEFORE 8
#define CODE_WINDOW 24
#define LONGEST_PROLOGUE 64
#define LOADER_ENTRY_SIZE 128
/* The index of the symbol, and in the first entry that of the object. */
#define LAZY_PLT_PUSHES 2

struct object_cfi {
	struct binary elf;
	Dwarf_CFI *eh_frame;
	bool looked_for_debug_frame;
	Dwarf_CFI *debug_frame; /* its Dwarf owns it */
	struct debug_file frame_file;
};

static struct object_cfi *cfi_of(struct rules *rules, struct object *object)
{
	struct object_cfi **slot = vector_slot(&rules->by_object, object->id);
	struct error err;

	if (*slot)
		return *slot;
	*slot = arena_new(&rules->arena, struct object_cfi);
	if (object_file(object)->path &&
	    binary_open(&(*slot)->elf, object->objects->locator, object->file.path, &err)) {
		(*slot)->eh_frame = dwarf_getcfi_elf((*slot)->elf.elf);
		binary_detach(&(*slot)->elf);
	}
	return *slot;
}

static bool open_debug_frame(struct object_cfi *cfi, struct object *object, const char *path)
{
	struct debug_context context = object_debug_context(object);
	struct error err;

	if (path && debug_file_open(&cfi->frame_file, path, USE_FRAMES, &context, &err) &&
	    debug_file_begin(&cfi->frame_file, path, &err)) {
		move_discarded_frames(&cfi->frame_file.elf);
		cfi->debug_frame = dwarf_getcfi(cfi->frame_file.dwarf);
	}
	if (!cfi->debug_frame)
		debug_file_free(&cfi->frame_file);
	return cfi->debug_frame;
}

static struct unwind_rule *native_rule(struct rules *rules, union rule_draft *draft,
				       const struct arch *arch, const struct frame *frame)
{
	struct object *object = frame_object(frame);
	uint64_t elf_addr;

	if (!object || object->kind == OBJECT_ANONYMOUS || !frame_elf_addr(frame, &elf_addr))
		return NULL;

	struct object_cfi *cfi = cfi_of(rules, object);
	uint64_t bias = frame_lookup_addr(frame) - elf_addr;
	struct unwind_rule *rule =
		rule_from_cfi(draft, &rules->arena, arch, cfi->eh_frame, elf_addr, bias);

	if (rule || object->kind == OBJECT_JIT_IMAGE)
		return rule;
	if (!cfi->looked_for_debug_frame && !open_debug_frame(cfi, object, object->file.path))
		open_debug_frame(cfi, object, object_symbols(object)->debug_path);
	cfi->looked_for_debug_frame = true;
	return rule_from_cfi(draft, &rules->arena, arch, cfi->debug_frame, elf_addr, bias);
}

static struct unwind_rule *jit_rule(struct rules *rules, union rule_draft *draft,
				    const struct arch *arch, const struct frame *frame)
{
	const struct jit_code *code = frame_code(frame);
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
	uint64_t bias = code->addr - IMAGE_TEXT_START;
	struct unwind_rule *rule = rule_from_cfi(draft, &rules->arena, arch, cfi,
						 frame_lookup_addr(frame) - bias, bias);

	dwarf_cfi_end(cfi);
	return rule;
}

static bool matches(const struct code_pattern *pattern, const uint8_t window[CODE_WINDOW])
{
	for (size_t i = 0; i < pattern->size; i++) {
		uint8_t mask = pattern->mask ? pattern->mask[i] : 0xff;

		if ((window[CODE_BEFORE - pattern->before + i] ^ (uint8_t)pattern->bytes[i]) & mask)
			return false;
	}
	return true;
}

static const struct code_pattern *pattern_at(const struct arch *arch, const struct frame *frame)
{
	static const struct code_pattern usual = { .state = FRAME_SET_UP };
	uint8_t window[CODE_WINDOW] = { 0 };

	/* Near the start of JIT code, there are fewer bytes before it. */
	for (size_t size = CODE_BEFORE; size; size--) {
		if (frame_read_code(frame, frame->key.addr - size, window + CODE_BEFORE - size,
				    size))
			break;
	}
	frame_read_code(frame, frame->key.addr, window + CODE_BEFORE, CODE_WINDOW - CODE_BEFORE);
	for (const struct code_pattern *pattern = arch->patterns; pattern->size; pattern++) {
		/* A function that has made a call is past its prologue and before its epilogue. */
		if ((pattern->state == FRAME_SIGRETURN || !(frame->key.flags & FRAME_RETURN)) &&
		    matches(pattern, window))
			return pattern;
	}
	return &usual;
}

static bool is_in_plt(const struct frame *frame)
{
	struct object *object = frame_object(frame);
	uint64_t elf_addr;

	if (!object || !object_file(object)->plts.count || !frame_elf_addr(frame, &elf_addr))
		return false;
	vector_each(plt, &object->file.plts) {
		if (elf_addr >= plt->start && elf_addr < plt->end)
			return true;
	}
	return false;
}

/* Where a process begins. The code has no CFI, and in a stripped loader no name. */
static bool is_loader_entry(struct rules *rules, const struct frame *frame)
{
	struct object *object = frame_object(frame);
	uint64_t elf_addr;

	return object && starts_with(path_name(object->path), "ld-") && object_file(object)->path &&
	       frame_elf_addr(frame, &elf_addr) &&
	       elf_addr - cfi_of(rules, object)->elf.header.e_entry < LOADER_ENTRY_SIZE;
}

static enum stop why_no_cfi(const struct frame *frame)
{
	struct object *object = frame_object(frame);

	if (!frame->key.owner)
		return STOP_UNMAPPED;
	return object && object->kind != OBJECT_ANONYMOUS && !object_file(object)->path
		       ? STOP_NO_OBJECT
		       : STOP_NO_CFI;
}

static struct unwind_rule *guessed_rule(struct rules *rules, union rule_draft *draft,
					const struct arch *arch, const struct frame *frame)
{
	static const struct code_pattern stub = { .state = FRAME_ABSENT };
	bool in_plt = is_in_plt(frame); /* only bfd and gold give theirs CFI */
	struct unwind_rule *rule =
		rule_from_code(draft, &rules->arena, arch, in_plt ? &stub : pattern_at(arch, frame),
			       why_no_cfi(frame));

	rule->is_root = is_loader_entry(rules, frame);
	if (in_plt && !arch_has_link_register(arch))
		rule->spare_words = LAZY_PLT_PUSHES;
	return rule;
}

static bool is_in_prologue(const struct arch *arch, const struct frame *frame)
{
	uint8_t code[LONGEST_PROLOGUE];

	if (!arch->is_in_prologue || frame->key.flags & FRAME_RETURN)
		return false;
	return arch->is_in_prologue(cursor_over(
		code, frame_read_code(frame, frame->key.addr, code, sizeof(code)), false));
}

const struct unwind_rule *rules_find(struct rules *rules, const struct arch *arch, uint32_t number)
{
	const struct frame *frame = frame_at(rules->frames, number);
	union rule_draft draft;
	struct unwind_rule *rule = frame_code(frame) ? jit_rule(rules, &draft, arch, frame)
						     : native_rule(rules, &draft, arch, frame);

	/* aarch64's vDSO describes its signal return as a plain frame, which loses the interrupted
	 * pc. */
	if (!rule || (rule->is_signal_frame && pattern_at(arch, frame)->state == FRAME_SIGRETURN))
		rule = guessed_rule(rules, &draft, arch, frame);
	rule->caller_is_in_link_register |= is_in_prologue(arch, frame);

	uint32_t kept = pool_intern(&rules->distinct, rule, rule_size(rule));

	return *vector_slot(&rules->by_frame, number) = rules->distinct.entries.items[kept].bytes;
}

void rules_free(struct rules *rules)
{
	vector_each(cfi, &rules->by_object) {
		if (!*cfi)
			continue;
		dwarf_cfi_end((*cfi)->eh_frame);
		binary_free(&(*cfi)->elf);
		debug_file_free(&(*cfi)->frame_file);
	}
	vector_free(&rules->by_frame);
	vector_free(&rules->by_object);
	pool_free(&rules->distinct);
	arena_free(&rules->arena);
}
