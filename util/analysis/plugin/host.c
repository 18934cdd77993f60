// SPDX-License-Identifier: GPL-2.0-only
/* The functions that a plugin can call. Whatever it passes is checked, and kept as mere text. */
#include "format/base/escape.h"
#include "format/base/limits.h"
#include "util/analysis/plugin/private.h"
#include "util/model/stack/labels.h"

static struct plugin *plugin_of(const struct pjit_host *host)
{
	return container_of(host, struct plugin, host);
}

const struct pjit_frame *visit_frames_at(struct visit *visit, uint32_t number)
{
	const struct pjit_frame **known = vector_slot(&visit->by_location, number);
	if (likely(*known))
		return *known;
	code_need_lines(visit->code, number);
	if (!code_sources(visit->code, number).count) {
		struct source holder = code_holder(visit->code, number);

		code_set_sources(visit->code, number, (struct sources){ &holder, 1 }, DETAIL_LINES);
	}

	const struct location *location = code_location(visit->code, number);
	const struct function *function = code_function(visit->code, location->function);
	struct pjit_frame *frames =
		arena_alloc(&visit->arena, location->source_count * sizeof(*frames));
	uint32_t flags = (location->marks & MARK_JOINED ? PJIT_FRAME_JOINED : 0) |
			 (location->marks & MARK_INFERRED ? PJIT_FRAME_INFERRED : 0) |
			 (location->marks & MARK_UNCERTAIN ? PJIT_FRAME_UNCERTAIN : 0) |
			 (location->marks & MARK_MISSING ? PJIT_FRAME_MISSING : 0) |
			 (location->is_return ? PJIT_FRAME_RETURN : 0) |
			 (function->key.kind == CODE_JIT ? PJIT_FRAME_JIT : 0) |
			 (function->key.kind == CODE_KERNEL ? PJIT_FRAME_KERNEL : 0);

	for (size_t i = 0; i < location->source_count; i++) {
		const struct source *source = &location->sources[i];
		const struct definition *definition =
			code_definition(visit->code, source->definition);

		frames[i] = (struct pjit_frame){
			.size = sizeof(*frames),
			.flags = flags | (source->is_inlined ? PJIT_FRAME_INLINED : 0),
			.addr = location->addr,
			.sym = source->name,
			.func = definition->func,
			.dso = function->key.dso,
			.file = code_source_file(visit->code, source),
			.tier = tier_name(function->tier),
			.line = source->at.line,
			.column = source->at.line ? source->at.column : 0,
		};
	}
	return *known = frames;
}

static const struct pjit_frame *frame(const struct pjit_host *host, size_t index)
{
	struct visit *visit = plugin_of(host)->visit;

	if (!visit)
		return NULL;

	const struct numbers *locations = &visit->sample->stack.frames;

	while (index >= visit->frames.count && visit->locations_opened < locations->count) {
		uint32_t location = locations->items[visit->locations_opened++];
		const struct pjit_frame *frames = visit_frames_at(visit, location);

		for (size_t i = 0, count = code_sources(visit->code, location).count; i < count;
		     i++)
			vector_push(&visit->frames, &frames[i]);
	}
	return index < visit->frames.count ? visit->frames.items[index] : NULL;
}

PRINTF_LIKE(2, 3) static int give_up(const struct pjit_host *host, const char *format, ...)
{
	struct plugin *plugin = plugin_of(host);
	SCOPED(buffer) text = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	if (!plugin->has_failed)
		fail_at(&plugin->failure, FINDING_NONE, whole_file(plugin->path), "%s",
			buffer_terminated(&text));
	plugin->has_failed = true;
	return -1;
}

/*
 * For functions that are about one sample. A stack-only plugin may not call them, as what it
 * decides is reused for every sample with that stack.
 */
static struct visit *visit_of_one_sample(const struct pjit_host *host, const char *function)
{
	struct plugin *plugin = plugin_of(host);

	if (!plugin->visit || !(plugin->callbacks.flags & PJIT_PLUGIN_STACK_ONLY))
		return plugin->visit;
	give_up(host, "it calls %s(), so it cannot be PJIT_PLUGIN_STACK_ONLY", function);
	return NULL;
}

static const char *field(const struct pjit_host *host, const char *name)
{
	struct visit *visit = visit_of_one_sample(host, "field");
	SCOPED(buffer) text = { 0 };

	if (!visit || !name)
		return NULL;

	const struct named_sample *sample = visit->sample;

	if (!sample->supplier->put_field ||
	    !sample->supplier->put_field(sample->supplier, name, &text))
		return labels_find(cursor_over(sample->labels.data, sample->labels.size, false),
				   name);
	strings_add(&visit->fields, "%s", buffer_terminated(&text));
	return *vector_last(&visit->fields);
}

static void drop(const struct pjit_host *host)
{
	if (plugin_of(host)->visit)
		plugin_of(host)->visit->drops = true;
}

static void set_weight(const struct pjit_host *host, uint64_t weight)
{
	struct visit *visit = visit_of_one_sample(host, "set_weight");

	if (!visit)
		return;
	visit->sets_weight = true;
	visit->weight = weight;
}

static void add_label(const struct pjit_host *host, const char *key, const char *value)
{
	struct visit *visit = plugin_of(host)->visit;

	if (visit && (!key || !*key || !value))
		give_up(host, "it adds a label without a key or a value");
	else if (visit)
		labels_add(&visit->labels, key, value);
}

static void edit_frame(const struct pjit_host *host, struct edit edit, const char *name,
		       const char *file)
{
	struct visit *visit = plugin_of(host)->visit;

	if (!visit)
		return;
	if (!frame(host, edit.index) && edit.kind != EDIT_INSERT) {
		give_up(host, "it changes frame %zu of a stack that has %zu", edit.index,
			visit->frames.count);
	} else if (edit.kind != EDIT_HIDE && (!name || !*name)) {
		give_up(host, "it gives a frame no name");
	} else if (visit->edits.pending.count >=
		   (size_t)4 * LIMIT_STACK_DEPTH + visit->frames.count) {
		give_up(host, "it makes more changes to one stack than that can have frames");
	} else {
		edit.name = code_string(visit->code, name);
		edit.at.file = code_string(visit->code, file);
		edits_add(&visit->edits, edit);
	}
}

static void hide_frame(const struct pjit_host *host, size_t index)
{
	edit_frame(host, (struct edit){ index, .kind = EDIT_HIDE }, NULL, NULL);
}

static void rename_frame(const struct pjit_host *host, size_t index, const char *name)
{
	edit_frame(host, (struct edit){ index, .kind = EDIT_RENAME }, name, NULL);
}

static void insert_frame(const struct pjit_host *host, size_t index, const char *name,
			 const char *file, uint32_t line)
{
	edit_frame(host, (struct edit){ index, EDIT_INSERT, .at.line = line }, name, file);
}

PRINTF_LIKE(2, 3) static void print(const struct pjit_host *host, const char *format, ...)
{
	struct buffer *results = &plugin_of(host)->all->results;
	SCOPED(buffer) text = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	/*
	 * The text may hold names from the recording, so all control characters but newlines and
	 * tabs are escaped.
	 */
	for (const char *rest = buffer_terminated(&text); *rest;) {
		size_t length = strcspn(rest, "\n\t");
		SCOPED_FREE char *part = must_strndup(rest, length);

		buffer_visible(results, part);
		rest += length;
		if (*rest)
			buffer_u8(results, *rest++);
	}
}

const struct pjit_host plugin_host = {
	.size = sizeof(struct pjit_host),
	.version = PJIT_PLUGIN_VERSION,
	.frame = frame,
	.field = field,
	.drop = drop,
	.set_weight = set_weight,
	.add_label = add_label,
	.hide_frame = hide_frame,
	.rename_frame = rename_frame,
	.insert_frame = insert_frame,
	.print = print,
	.fail = give_up,
};
