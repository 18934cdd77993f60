// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/script.h"

#include <stdio.h>

#include "format/base/escape.h"

/* In the order of their bits. */
static const char *const field_names[] = {
	"comm",	 "pid", "tid", "cpu",	 "time", "period",  "event",
	"trace", "ip",	"sym", "symoff", "dso",	 "srcline",
};

static uint32_t field_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(field_names); i++) {
		if (!strcmp(name, field_names[i]))
			return UINT32_C(1) << i;
	}
	return 0;
}

static bool refuse_field(const char *name, struct error *err)
{
	SCOPED(buffer) known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(field_names); i++)
		buffer_printf(&known, "%s%s", i ? ", " : "", field_names[i]);
	return fail(err, "there is no field '%s'; there are %s", name, buffer_terminated(&known));
}

bool script_parse_fields(struct script_options *options, const char *list, struct error *err)
{
	SCOPED_FREE char *copy = must_strdup(list);
	bool edits = *list == '+' || *list == '-';

	if (!edits) {
		options->is_whole_list = true;
		options->added = options->removed = 0;
	}
	for (char *rest = copy, *word; (word = strsep(&rest, ", "));) {
		bool has_sign = *word == '+' || *word == '-';
		uint32_t field = field_named(word + has_sign);

		if (!*word)
			continue;
		if (!field)
			return refuse_field(word + has_sign, err);
		if (has_sign != edits)
			return fail(err,
				    "give either a whole list of fields, or + and - before each");
		options->added = *word == '-' ? options->added & ~field : options->added | field;
		options->removed =
			*word == '-' ? options->removed | field : options->removed & ~field;
	}
	return true;
}

enum prefetch script_prefetch(const struct script_options *options, bool no_inline)
{
	if (script_shows_lines(options))
		return PREFETCH_DEBUG_INFO;
	if (options->is_whole_list && !(options->added & FRAME_FIELDS))
		return PREFETCH_NOTHING;
	return no_inline || options->hide_callchain ? PREFETCH_SYMBOLS : PREFETCH_DEBUG_INFO;
}

struct stack script_stack(struct script *script, struct sample *sample)
{
	struct stack stack = session_stack(script->tool.session, sample);
	uint32_t most = script->options.hide_callchain ? 1 : script->options.max_stack;

	if (most && stack.count > most) {
		stack.count = most;
		stack.stop = STOP_DEPTH_LIMIT;
	}
	return stack;
}

static bool begin(struct tool *tool, struct error *err)
{
	struct script *script = container_of(tool, struct script, tool);

	(void)err;
	script->form = script->options.json ? &script_json_form : &script_text_form;
	script->may_hold_back =
		tool->session->workers.threads.count && !script->options.shares_stdout;
	if (tool->session->workers.threads.count)
		output_write_behind(script->out);
	vector_each(event, &tool->session->file.events) {
		if (!perf_event_is_dummy(*event))
			script->event_width =
				(int)max_u64(script->event_width, visible_width((*event)->name));
	}
	return true;
}

static bool print_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct script *script = container_of(tool, struct script, tool);

	script->form->put_sample(script, sample);
	script_release(script, false);
	if (script->options.shares_stdout) {
		fflush(stdout);
		output_flush(script->out);
	}
	output_drain(script->out);
	return output_check(script->out, err);
}

void script_flush(struct script *script)
{
	script_release(script, true);
	output_flush(script->out);
}

static bool finish(struct tool *tool, struct error *err)
{
	struct script *script = container_of(tool, struct script, tool);

	script_flush(script);
	return output_check(script->out, err);
}

struct tool *script_tool(struct script *script)
{
	static const struct tool_ops ops = { .begin = begin,
					     .sample = print_sample,
					     .finish = finish };

	script->tool.ops = &ops;
	return &script->tool;
}

void script_free(struct script *script)
{
	vector_free(&script->texts);
	vector_free(&script->was_asked);
	vector_free(&script->backlog.stacks);
	vector_free(&script->backlog.frames);
	buffer_free(&script->backlog.text);
	arena_free(&script->arena);
	buffer_free(&script->scratch);
}
