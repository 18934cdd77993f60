// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/rule_cache.h"

#define CODE_BEFORE 8
#define CODE_WINDOW 24
#define LONGEST_PROLOGUE 64
/* The index of the symbol, and in the first entry that of the object. */
#define LAZY_PLT_PUSHES 2

/* Reads from `back` bytes before the frame's address. Returns how much there is. */
static size_t read_code(const struct frame *frame, size_t back, void *bytes, size_t size)
{
	return frame->object ? object_read(frame->object, frame_recorded_offset(frame) - back,
					   bytes, size)
			     : 0;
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
		if (read_code(frame, size, window + CODE_BEFORE - size, size))
			break;
	}
	read_code(frame, 0, window + CODE_BEFORE, CODE_WINDOW - CODE_BEFORE);
	for (const struct code_pattern *pattern = arch->patterns; pattern->size; pattern++) {
		/* A function that has made a call is past its prologue and before its epilogue. */
		if ((pattern->state == FRAME_SIGRETURN || !frame->is_return) &&
		    matches(pattern, window))
			return pattern;
	}
	return &usual;
}

static struct unwind_rule *guessed_rule(const struct rule_request *request,
					const struct frame *frame)
{
	static const struct code_pattern stub = { .state = FRAME_ABSENT };
	const struct arch *arch = request->arch;
	enum code_role role =
		frame->object ? object_code_role(frame->object, frame->offset) : CODE_IS_ORDINARY;
	enum stop if_guess_fails = !frame->object		? STOP_UNMAPPED
				   : role == CODE_IS_MISSING	? STOP_NO_OBJECT
				   : role == CODE_IS_UNREADABLE ? STOP_OBJECT_UNREADABLE
								: STOP_NO_CFI;
	/* Only bfd and gold give a PLT its CFI. */
	struct unwind_rule *rule = rule_from_code(
		request->draft, request->arena, arch,
		role == CODE_IS_PLT ? &stub : pattern_at(arch, frame), if_guess_fails);

	rule->is_root = role == CODE_IS_ENTRY;
	if (role == CODE_IS_PLT && !arch_has_link_register(arch))
		rule->spare_words = LAZY_PLT_PUSHES;
	return rule;
}

static bool is_in_prologue(const struct arch *arch, const struct frame *frame)
{
	uint8_t code[LONGEST_PROLOGUE];

	if (!arch->is_in_prologue || frame->is_return)
		return false;
	return arch->is_in_prologue(
		cursor_over(code, read_code(frame, 0, code, sizeof(code)), false));
}

const struct unwind_rule *rule_cache_find(struct rule_cache *rules, const struct arch *arch,
					  uint32_t number)
{
	const struct frame *frame = frame_at(rules->frames, number);
	union rule_draft draft;
	struct rule_request request = { arch, frame->offset,
					lookup_addr(frame->addr, frame->is_return), &draft,
					&rules->arena };
	struct unwind_rule *rule = frame->object ? object_rule(frame->object, &request) : NULL;

	/* aarch64's vDSO describes its signal return as a plain frame, which loses the pc. */
	if (!rule || (rule->is_signal_frame && pattern_at(arch, frame)->state == FRAME_SIGRETURN))
		rule = guessed_rule(&request, frame);
	rule->caller_is_in_link_register |= is_in_prologue(arch, frame);

	uint32_t kept = pool_intern(&rules->distinct, rule, rule_size(rule));

	return *vector_slot(&rules->by_frame, number) = rules->distinct.entries.items[kept].bytes;
}

void rule_cache_free(struct rule_cache *rules)
{
	vector_free(&rules->by_frame);
	pool_free(&rules->distinct);
	arena_free(&rules->arena);
}
