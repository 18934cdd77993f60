// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/survey.h"

#include "format/base/table.h"

static bool survey_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct session *session = tool->session;
	uint64_t addr = sample->fields.addr;

	session_stack(session, sample);
	session_frame(session, sample, sample->fields.cpumode, sample->fields.ip);
	if (addr && perf_event_has_code_addr(sample->event))
		session_frame(session, sample, mode_of_addr(addr), addr);
	return tool_call(tool->next, sample, sample, err);
}

static bool name_frames(struct tool *tool, struct error *err)
{
	struct session *session = tool->session;

	(void)err;
	for (uint32_t frame = 0; frame < frames_count(session_frames(session)); frame++) {
		if (frame_at(session_frames(session), frame)->object)
			session_locate(session, frame, DETAIL_LINES);
	}
	return true;
}

struct tool *survey_tool(struct tool *tool)
{
	static const struct tool_ops ops = { .sample = survey_sample, .finish = name_frames };

	tool->ops = &ops;
	return tool;
}

void survey_sources(struct session *session)
{
	const struct frames *frames = session_frames(session);
	TABLE(struct {
		const char *key;
		bool is_found;
		const struct object *asked;
	}) files = { 0 };

	for (uint32_t frame = 0; frame < frames_count(frames); frame++) {
		struct object *object = frame_at(frames, frame)->object;
		struct sources sources = code_sources(session_code(session),
						      session_locate(session, frame, DETAIL_LINES));

		vector_each(source, &sources) {
			__auto_type file = table_get(&files, source->at.file);
			SCOPED(source_text) text = { 0 };

			/* debuginfod may have it for one binary and not for another. */
			if (!file->key || !object || file->is_found || file->asked == object)
				continue;
			file->asked = object;
			file->is_found = symbolizer_find_text(session_symbolizer(session), object,
							      file->key, &text);
		}
	}
	table_free(&files);
}
