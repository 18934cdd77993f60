// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts stacks into the output, with each frame formatted once. While a worker looks up a stack's
 * sources, it and all that follows are held back, so that unwinding can go on.
 */
#include "util/script/script.h"

#define LARGEST_BACKLOG (8 * MIB)

static const struct frame_text *text_of(struct script *script, uint32_t frame)
{
	struct frame_text *text = vector_slot(&script->texts, frame);
	struct buffer *scratch = &script->scratch;

	if (likely(text->bytes))
		return text;
	scratch->size = 0;
	script->form->format_frame(script, scratch, frame);
	text->bytes = arena_copy(&script->arena, scratch->data, scratch->size);
	text->size = scratch->size;
	return text;
}

static void print_frames(struct script *script, const uint32_t *frames, size_t count)
{
	struct buffer *b = &script->out->buffer;

	for (size_t i = 0; i < count; i++) {
		const struct frame_text *text = text_of(script, frames[i]);

		buffer_bytes(b, text->bytes, text->size);
	}
	if (count)
		b->size -= script->form->separator_size;
}

static void ask_for_sources(struct script *script, struct stack stack)
{
	bool with_lines = script_shows_lines(&script->options);

	for (size_t i = 0; i < stack.count; i++) {
		bool *was_asked = vector_slot(&script->was_asked, stack.frames[i]);

		if (unlikely(!*was_asked)) {
			*was_asked = true;
			sources_ask(&script->tool.session->symbolizer, stack.frames[i], with_lines);
		}
	}
}

struct buffer *script_put_frames(struct script *script, struct stack stack)
{
	struct symbolizer *symbolizer = &script->tool.session->symbolizer;
	struct backlog *backlog = &script->backlog;

	if (script->may_hold_back)
		ask_for_sources(script, stack);
	if (!backlog->stacks.count &&
	    sources_collect(symbolizer, sources_asked(symbolizer), false)) {
		print_frames(script, stack.frames, stack.count);
		return script_buffer(script);
	}
	vector_reserve(&backlog->frames, backlog->frames.count + stack.count);
	if (stack.count)
		memcpy(backlog->frames.items + backlog->frames.count, stack.frames,
		       stack.count * sizeof(*stack.frames));
	vector_push(&backlog->stacks,
		    (struct held_stack){ sources_asked(symbolizer), backlog->text.size,
					 backlog->frames.count, stack.count });
	backlog->frames.count += stack.count;
	return script_buffer(script);
}

void script_release(struct script *script, bool all)
{
	struct symbolizer *symbolizer = &script->tool.session->symbolizer;
	struct backlog *backlog = &script->backlog;
	bool wait = all || backlog->text.size + backlog->frames.count * sizeof(uint32_t) +
					   backlog->stacks.count * sizeof(struct held_stack) >=
				   LARGEST_BACKLOG;

	for (; backlog->released < backlog->stacks.count; backlog->released++) {
		const struct held_stack *held = &backlog->stacks.items[backlog->released];
		size_t end = held < vector_last(&backlog->stacks) ? held[1].text_start
								  : backlog->text.size;

		if (!sources_collect(symbolizer, held->asked, wait))
			return;
		print_frames(script, backlog->frames.items + held->frames_start, held->count);
		if (end > held->text_start)
			buffer_bytes(&script->out->buffer, backlog->text.data + held->text_start,
				     end - held->text_start);
		output_drain(script->out);
	}
	backlog->released = backlog->stacks.count = backlog->frames.count = backlog->text.size = 0;
}
