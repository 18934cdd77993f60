// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/unwind/inspect.h"

#include "format/base/strings.h"
#include "util/symbols/runtime/runtime.h"

#define NOWHERE UINT32_MAX
#define LONGEST_FUNCTION (MIB / 16)
#define USUAL_PROLOGUE 128
#define LONGEST_ROOT 4096
#define LONGEST_JIT_PRELUDE 256
#define LONGEST_CALL 8
#define RECENT_CODE 256
#define CODE_WINDOW 512
#define STEPS_IN_EPILOGUE 4
#define STEPS_IN_BUILTIN 400

void inspector_free(struct inspector *inspector)
{
	table_free(&inspector->prologues);
	buffer_free(&inspector->code);
}

static bool find_function(const struct frame *frame, struct object_symbol *function)
{
	return frame->object && object_symbol(frame->object, frame->offset, function);
}

/* Returns the function's bytes, or none if it is longer than `longest` or cannot be read whole. */
static struct cursor read_function(struct inspector *inspector, struct object *object,
				   const struct object_symbol *function, size_t longest)
{
	struct buffer *code = &inspector->code;
	size_t size = function->size <= longest ? function->size : 0;

	code->size = 0;
	buffer_zeros(code, size);
	if (size && object_read(object, function->start, code->data, size) != size)
		size = 0;
	return cursor_over(code->data, size, false);
}

static uint32_t first_of(struct cursor code, const char *const *instructions)
{
	uint32_t first = NOWHERE;

	for (; *instructions; instructions++) {
		const uint8_t *found = find_in_short(code.data, code.left, *instructions);

		if (found)
			code.left = first = found - code.data;
	}
	return first;
}

static void read_prologue(struct inspector *inspector, const struct code_idioms *idioms,
			  struct object *object, const struct object_symbol *function,
			  struct prologue *prologue)
{
	const struct object_traits *traits = object_traits(object);
	struct object_symbol beginning = *function;

	/* Most functions set up their frame at once, and need not be read whole. */
	beginning.size =
		function->size <= LONGEST_FUNCTION ? min_u64(function->size, USUAL_PROLOGUE) : 0;

	struct cursor code = read_function(inspector, object, &beginning, LONGEST_FUNCTION);

	prologue->frame_setup = first_of(code, idioms->frame_setups);
	if (code.left < function->size && prologue->frame_setup > USUAL_PROLOGUE / 2) {
		code = read_function(inspector, object, function, LONGEST_FUNCTION);
		prologue->frame_setup = first_of(code, idioms->frame_setups);
	}
	prologue->is_read = prologue->may_borrow_frame = true;
	if (!code.left)
		return;
	/* A function may run in a frame that it did not build: JIT code in one from a stub or a
	 * lower tier, and a ".cold" part in that of its main part. */
	if (traits->code == CODE_JIT || traits->is_injected)
		prologue->may_borrow_frame =
			prologue->frame_setup > LONGEST_JIT_PRELUDE && !idioms->is_plain_leaf(code);
	else
		prologue->may_borrow_frame = function->name && strstr(function->name, ".cold");
	if (!prologue->may_borrow_frame)
		prologue->allocation =
			first_of(cursor_slice(code, 0, min_u64(code.left, prologue->frame_setup)),
				 idioms->allocations);
}

/* NULL if the function is not known. The result is valid until the next call. */
static const struct prologue *prologue_of(struct inspector *inspector, const struct arch *arch,
					  const struct frame *frame)
{
	struct object_symbol function;

	if (!arch->idioms || !find_function(frame, &function))
		return NULL;

	/* A dump may have any number of small functions, each quicker to read than to remember. */
	if (function.size <= USUAL_PROLOGUE) {
		inspector->last_small =
			(struct prologue){ .key = { frame->object, function.start } };
		read_prologue(inspector, arch->idioms, frame->object, &function,
			      &inspector->last_small);
		return &inspector->last_small;
	}

	struct prologue *prologue = table_get(
		&inspector->prologues, (struct prologue_key){ frame->object, function.start });

	if (!prologue->is_read)
		read_prologue(inspector, arch->idioms, frame->object, &function, prologue);
	return prologue;
}

enum frame_setup inspect_frame_setup(struct inspector *inspector, const struct arch *arch,
				     const struct frame *frame)
{
	const struct prologue *prologue = prologue_of(inspector, arch, frame);

	if (!prologue)
		return SETUP_UNKNOWN;

	uint64_t offset = frame->offset - prologue->key.start;

	if (offset > prologue->frame_setup)
		return SETUP_DONE;
	if (prologue->may_borrow_frame)
		return SETUP_UNKNOWN;
	return offset > prologue->allocation ? SETUP_NOT_DONE : SETUP_NO_STACK_USE;
}

enum go_role inspect_go_role(const struct frame *frame)
{
	static const char prefix[] = "runtime.";
	static const struct {
		const char *name;
		enum go_role role;
	} roles[] = {
		{ "goexit", GO_ROOT },	      { "mstart", GO_ROOT },
		{ "rt0_go", GO_ROOT },	      { "systemstack", GO_SWITCH },
		{ "mcall", GO_SWITCH },	      { "morestack", GO_SWITCH },
		{ "gogo", GO_SWITCH },	      { "asmcgocall", GO_SWITCH },
		{ "cgocallback", GO_SWITCH }, { "nanotime1", GO_SWITCH },
		{ "walltime", GO_SWITCH },    { "vgetrandom1", GO_SWITCH },
		{ "clone", GO_ROOT },
	};
	struct object_symbol function;

	if (!frame->object || !object_traits(frame->object)->is_program_file ||
	    !find_function(frame, &function) || !function.name)
		return GO_ORDINARY;
	if (!strcmp(function.name, "gogo") || !strcmp(function.name, "time.now") ||
	    !strcmp(function.name, "time.now.abi0"))
		return GO_SWITCH;
	if (!starts_with(function.name, prefix))
		return GO_ORDINARY;
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		const char *name = function.name + strlen(prefix);
		size_t length = strlen(roles[i].name);

		if (starts_with(name, roles[i].name) &&
		    (!name[length] || !strcmp(name + length, ".abi0")))
			return roles[i].role;
	}
	return GO_ORDINARY;
}

bool inspect_ends_thread(struct inspector *inspector, const struct arch *arch,
			 const struct frame *frame)
{
	struct object_symbol function;

	return arch->ends_thread && find_function(frame, &function) &&
	       arch->ends_thread(read_function(inspector, frame->object, &function, LONGEST_ROOT));
}

bool inspect_is_unnamed_root(struct inspector *inspector, const struct arch *arch,
			     const struct frame *frame)
{
	struct object_symbol function;

	return find_function(frame, &function) && !function.name &&
	       inspect_ends_thread(inspector, arch, frame);
}

bool inspect_is_root(struct inspector *inspector, const struct arch *arch,
		     const struct frame *frame)
{
	struct object_symbol function;

	return find_function(frame, &function) &&
	       (function.name ? object_is_root(frame->object, &function)
			      : inspect_ends_thread(inspector, arch, frame));
}

bool inspect_returns_to_thread_exit(const struct arch *arch, const struct frame *frame)
{
	static const char *const names[] = { "pthread_exit", "__pthread_exit", NULL };
	const char *move = arch->idioms ? arch->idioms->result_to_argument : NULL;
	uint64_t offset = frame_recorded_offset(frame);
	uint8_t bytes[LONGEST_CALL];
	struct object_symbol callee;
	int64_t distance;

	return move && frame->object && object_traits(frame->object)->is_program_file &&
	       object_read(frame->object, offset, bytes, sizeof(bytes)) == sizeof(bytes) &&
	       !memcmp(bytes, move, strlen(move)) &&
	       arch->idioms->call_distance(cursor_over(bytes, sizeof(bytes), false), &distance) &&
	       object_symbol(frame->object, offset + sizeof(bytes) + distance, &callee) &&
	       callee.name && is_one_of(callee.name, names);
}

struct function_reader {
	struct code_reader reader;
	struct object *object;
	struct object_symbol function;
	/* The part that was read last, since each read from a file is a system call. */
	struct code_window {
		uint64_t offset, size;
		uint8_t bytes[CODE_WINDOW];
	} * window;
};

static size_t read_in_function(const struct code_reader *reader, uint64_t offset, void *bytes,
			       size_t size)
{
	const struct function_reader *from = container_of(reader, struct function_reader, reader);
	struct code_window *window = from->window;

	if (offset >= from->function.size)
		return 0;
	size = min_u64(size, from->function.size - offset);
	if (offset < window->offset || offset + size > window->offset + window->size) {
		window->offset = offset;
		window->size =
			object_read(from->object, from->function.start + offset, window->bytes,
				    min_u64(sizeof(window->bytes), from->function.size - offset));
	}
	size = min_u64(size, window->offset + window->size - offset);
	memcpy(bytes, window->bytes + (offset - window->offset), size);
	return size;
}

bool inspect_is_frameless(const struct arch *arch, const struct frame *frame, int32_t *distance)
{
	struct code_window window;
	struct function_reader from = { { .read = read_in_function },
					frame->object,
					.window = &window };

	window.offset = window.size = 0;

	if (!arch->is_frameless_at || frame->is_return || !find_function(frame, &from.function))
		return false;

	bool is_builtin = from.function.name && runtime_may_jump_to_jit_code(from.function.name);
	/* A JIT gives a program's function its frame at once, and takes it down just before the
	 * return. */
	bool is_program = object_listing(frame->object) && !is_builtin;

	from.reader.has_tail_calls = is_builtin;
	return arch->is_frameless_at(&from.reader, frame->offset - from.function.start,
				     is_program ? STEPS_IN_EPILOGUE : STEPS_IN_BUILTIN, distance);
}

int inspect_frameless_stack_use(const struct arch *arch, const struct frame *frame)
{
	struct object_symbol function;

	if (!frame->object || object_traits(frame->object)->code != CODE_JIT ||
	    !find_function(frame, &function) || !function.name)
		return -1;
	return runtime_frameless_stack_use((struct jit_pc){
		function.name, function.size, frame->offset - function.start, arch->machine });
}

bool inspect_may_jump_to_jit_code(const struct frame *frame)
{
	struct object_symbol function;

	return find_function(frame, &function) && function.name &&
	       runtime_may_jump_to_jit_code(function.name);
}

/* Whether a jump in `code`, which is the function at `start`, leads to the beginning of another. */
static bool has_tail_call(const struct arch *arch, struct cursor code, const struct frame *start)
{
	struct object_symbol other;

	code.swap = HOST_IS_BIG_ENDIAN;
	for (size_t at = 0; at + 1 < code.left; at++) {
		/* A near conditional jump is 0f 8N, and then has its distance as a near jump does.
		 */
		bool is_near = code.data[at] == X86_JUMP ||
			       (at && code.data[at - 1] == 0x0f && code.data[at] >> 4 == 8);

		if (likely(!is_near && code.data[at] != X86_SHORT_JUMP))
			continue;

		int64_t distance = is_near ? (int32_t)cursor_u32_at(code, at + 1)
					   : (int64_t)(int8_t)code.data[at + 1];
		uint64_t target = at + (is_near ? X86_CALL_SIZE : 2) + distance;

		if (target >= code.left &&
		    object_symbol(start->object, start->offset + target, &other) &&
		    other.start == start->offset + target &&
		    !(other.name && strstr(other.name, ".cold")))
			return true;
	}
	return first_of(code, arch->idioms->tail_calls) != NOWHERE;
}

void inspect_direct_calls(struct inspector *inspector, const struct arch *arch,
			  const struct frame *start, struct direct_calls *calls)
{
	const struct prologue *prologue = prologue_of(inspector, arch, start);
	struct object_symbol function;
	int64_t distance;

	calls->count = 0;
	if (!prologue || prologue->frame_setup == NOWHERE || !find_function(start, &function) ||
	    function.start != start->offset || inspect_may_jump_to_jit_code(start))
		return;

	struct cursor code = read_function(inspector, start->object, &function, LONGEST_FUNCTION);

	if (has_tail_call(arch, code, start))
		return;
	for (const uint8_t *at = code.data, *end = at + code.left;
	     at < end && (at = memchr(at, X86_CALL, end - at)); at++) {
		struct cursor call = cursor_slice(code, at - code.data, X86_CALL_SIZE);
		uint64_t return_addr = start->addr + (at - code.data) + X86_CALL_SIZE;

		if (arch->idioms->call_distance(call, &distance))
			vector_push(calls,
				    (struct direct_call){ return_addr + distance, return_addr });
	}
}

/* Up to `size` bytes that end at the frame's address. */
static struct cursor read_before(const struct frame *frame, uint8_t *bytes, size_t size)
{
	size_t got = object_read(frame->object, frame_recorded_offset(frame) - size, bytes, size);

	return cursor_over(bytes, got == size ? size : 0, false);
}

bool inspect_may_follow_call(const struct arch *arch, const struct frame *frame)
{
	uint8_t bytes[LONGEST_CALL];

	if (!frame->object)
		return false;

	struct cursor code = read_before(frame, bytes, sizeof(bytes));

	return !code.left || arch->idioms->ends_in_call(code);
}

uint64_t inspect_function_start(const struct frame *frame)
{
	struct object_symbol function;

	return find_function(frame, &function)
		       ? frame->addr - (frame_recorded_offset(frame) - function.start)
		       : 0;
}

uint64_t inspect_frameless_function_start(struct inspector *inspector, const struct arch *arch,
					  const struct frame *frame)
{
	const struct prologue *prologue = prologue_of(inspector, arch, frame);

	return prologue && prologue->frame_setup == NOWHERE
		       ? frame->addr - (frame_recorded_offset(frame) - prologue->key.start)
		       : 0;
}

uint64_t inspect_call_target(const struct arch *arch, const struct frame *frame)
{
	uint8_t bytes[LONGEST_CALL];
	int64_t distance;

	return frame->object && arch->idioms &&
			       arch->idioms->call_distance(read_before(frame, bytes, sizeof(bytes)),
							   &distance)
		       ? frame->addr + distance
		       : 0;
}

uint64_t inspect_recent_call(const struct arch *arch, const struct frame *frame, uint64_t callee)
{
	uint64_t function = arch && arch->idioms ? inspect_function_start(frame) : 0;
	uint64_t end = frame->addr;
	uint8_t bytes[RECENT_CODE];
	int64_t distance;

	if (!function)
		return 0;
	for (struct cursor code = read_before(frame, bytes, min_u64(sizeof(bytes), end - function));
	     code.left; code.left--, end--) {
		if (arch->idioms->call_distance(code, &distance) && end + distance == callee)
			return end;
	}
	return 0;
}
