// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/unwind/rule_cache.h"

#include <dwarf.h>

#include "format/jit/code.h"

#define CODE_BEFORE 8
#define CODE_WINDOW 24
#define LONGEST_PROLOGUE 64
/* A lazy PLT entry pushes the symbol's index, and the first entry then pushes the object's. */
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
	for (size_t skipped = 0; skipped <= CODE_BEFORE; skipped++) {
		if (read_code(frame, CODE_BEFORE - skipped, window + skipped,
			      CODE_WINDOW - skipped))
			break;
	}
	for (const struct code_pattern *pattern = arch->patterns; pattern->size; pattern++) {
		/* A function that has made a call is past its prologue and before its epilogue. */
		if ((pattern->state == FRAME_SIGRETURN || pattern->state == FRAME_OUTERMOST ||
		     !frame->is_return) &&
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
	int stack_use = inspect_frameless_stack_use(arch, frame);
	/* Only bfd and gold give a PLT its CFI. */
	struct unwind_rule *rule = rule_from_code(
		request->draft, request->arena, arch,
		role == CODE_IS_PLT || stack_use >= 0 ? &stub : pattern_at(arch, frame),
		if_guess_fails);

	rule->cfa_offset += stack_use > 0 ? stack_use : 0;
	rule->is_root |= role == CODE_IS_ENTRY;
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

static bool counts_from_sp(const struct unwind_rule *rule)
{
	struct expression cfa = rule->cfa_expression;

	return cfa.count ? cfa.ops->atom == DW_OP_breg0 + rule->arch->sp
			 : rule->cfa_register == rule->arch->sp;
}

/* Code that realigns its stack bases the CFA on a scratch register, even after it has set fp. */
static bool is_realigning(const struct unwind_rule *rule)
{
	const struct arch *arch = rule->arch;

	/* A chain does not tell that its task has 32 bits, where fp has another number. */
	if (rule->cfa_expression.count || rule->cfa_register == arch->fp ||
	    (arch->compat && rule->cfa_register == arch->compat->fp))
		return false;
	for (size_t i = 0; i < rule->count; i++) {
		if (rule->registers[i].number == arch->fp && rule->registers[i].expression.count)
			return false;
	}
	return true;
}

/* On x86, the CFA is based on the frame pointer as soon as that is set, except in Go. */
static bool lacks_frame(struct rule_cache *rules, const struct unwind_rule *rule,
			const struct frame *frame)
{
	const struct arch *arch = rule->arch;

	if (rule->is_signal_frame || arch_has_link_register(arch))
		return rule->is_signal_frame || rule->caller_is_in_link_register;
	if (!counts_from_sp(rule) && !rule_is_guess(rule))
		return is_realigning(rule);
	if (!counts_from_sp(rule))
		return !frame->is_return &&
		       inspect_frame_setup(&rules->inspector, arch, frame) >= SETUP_NOT_DONE;
	return !rule->is_from_debug_frame || rule->cfa_offset == arch->address_size ||
	       inspect_frame_setup(&rules->inspector, arch, frame) >= SETUP_NOT_DONE;
}

static void refine_rule_from_code(struct rule_cache *rules, struct unwind_rule *rule,
				  const struct frame *frame)
{
	const struct arch *arch = rule->arch;
	/*
	 * Go has no .eh_frame, so code that has one is not checked, and need not wait for its
	 * symbols.
	 */
	enum go_role role = rule_is_guess(rule) || rule->is_from_debug_frame
				    ? inspect_go_role(frame)
				    : GO_ORDINARY;

	rule->is_root |= role == GO_ROOT;
	rule->switches_stacks = role == GO_SWITCH;
	rule->caller_is_in_link_register |= is_in_prologue(arch, frame);
	rule->lacks_frame = lacks_frame(rules, rule, frame);
	rule->tries_stack_top =
		rule->lacks_frame && rule->cfa_register == arch->fp &&
		inspect_frame_setup(&rules->inspector, arch, frame) == SETUP_NO_STACK_USE;
	if (rule_is_guess(rule) && frame->is_return)
		rule->is_root |= inspect_returns_to_thread_exit(arch, frame);

	int32_t distance;

	/* What the code does next outweighs how its function begins. */
	if (rule_is_guess(rule) && rule->cfa_register == arch->fp &&
	    inspect_is_frameless(arch, frame, &distance)) {
		rule->lacks_frame = true;
		rule->tries_stack_top = distance >= 0 && distance / arch->address_size <= UINT8_MAX;
		rule->words_above_sp = rule->tries_stack_top ? distance / arch->address_size : 0;
	}
}

static struct rule_request request_for(struct rule_cache *rules, const struct arch *arch,
				       const struct frame *frame, union rule_draft *draft)
{
	return (struct rule_request){ arch, frame->offset,
				      lookup_addr(frame->addr, frame->is_return), draft,
				      &rules->arena };
}

bool rule_cache_is_signal_return(struct rule_cache *rules, const struct arch *arch, uint32_t number)
{
	const struct frame *frame = frame_at(rules->frames, number);

	return frame->is_return && cached_answer(&rule_cache_facts(rules, number)->is_signal_return,
						 pattern_at(arch, frame)->state == FRAME_SIGRETURN);
}

bool rule_cache_lacks_frame(struct rule_cache *rules, const struct arch *arch, uint32_t number)
{
	static const bool answers[] = { false, true };
	const struct frame *frame = frame_at(rules->frames, number);
	union rule_draft draft;
	struct rule_request request = request_for(rules, arch, frame, &draft);

	if (!frame->object)
		return false;
	/* A dump's CFI is slow to read, and its code has a frame at nearly every address. */
	if (object_traits(frame->object)->code == CODE_JIT ||
	    object_traits(frame->object)->is_injected) {
		if (frame->is_return)
			return false;
		enum frame_setup setup = inspect_frame_setup(&rules->inspector, arch, frame);
		const struct jit_code *code = object_jit_code(frame->object, frame->offset);

		if (setup == SETUP_NOT_DONE || setup == SETUP_NO_STACK_USE)
			return true;
		if (setup == SETUP_DONE || (arch->idioms && code && !code->unwinding_record))
			return pattern_at(arch, frame)->state != FRAME_SET_UP ||
			       inspect_is_frameless(arch, frame, &(int32_t){ 0 });
	}

	struct range_map *cfi_rows = vector_slot(&rules->cfi_rows, object_number(frame->object));
	const bool *known = range_map_get(cfi_rows, frame->offset);

	if (known)
		return *known;

	const struct unwind_rule *rule = object_rule(frame->object, &request);

	if (!frame->is_return && (!rule || arch_has_link_register(arch)))
		return rule_cache_get(rules, arch, number)->lacks_frame;

	bool lacks = rule ? lacks_frame(rules, rule, frame)
			  : rule_cache_is_signal_return(rules, arch, number);

	if (rule && !rule->is_from_debug_frame && !arch_has_link_register(arch) && rule->reach)
		range_map_set(cfi_rows, frame->offset, saturating_add(frame->offset, rule->reach),
			      &answers[lacks]);
	return lacks;
}

const struct unwind_rule *rule_cache_find(struct rule_cache *rules, const struct arch *arch,
					  uint32_t number)
{
	const struct frame *frame = frame_at(rules->frames, number);
	union rule_draft draft;
	struct rule_request request = request_for(rules, arch, frame, &draft);
	struct unwind_rule *rule = frame->object ? object_rule(frame->object, &request) : NULL;

	/* aarch64's vDSO describes its signal return as a plain frame, which loses the pc. */
	if (!rule || (rule->is_signal_frame && pattern_at(arch, frame)->state == FRAME_SIGRETURN))
		rule = guessed_rule(&request, frame);
	refine_rule_from_code(rules, rule, frame);
	rule->reach = 0; /* so that equal rules are kept once */

	uint32_t kept = pool_intern(&rules->distinct, rule, rule_size(rule));

	return *vector_slot(&rules->by_frame, number) = rules->distinct.entries.items[kept].bytes;
}

bool rule_cache_may_follow_call(struct rule_cache *rules, const struct arch *arch, uint32_t number)
{
	return cached_answer(&rule_cache_facts(rules, number)->follows_call,
			     inspect_may_follow_call(arch, frame_at(rules->frames, number)));
}

void rule_cache_free(struct rule_cache *rules)
{
	vector_free(&rules->by_frame);
	vector_free(&rules->facts);
	vector_each(cfi_rows, &rules->cfi_rows)
		range_map_free(cfi_rows);
	vector_free(&rules->cfi_rows);

	pool_free(&rules->distinct);
	arena_free(&rules->arena);
	inspector_free(&rules->inspector);
}
