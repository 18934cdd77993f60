// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/survey.h"

static bool survey_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct session *session = tool->session;
	uint64_t addr = sample->fields.addr;

	session_stack(session, sample);
	session_ip_frame(session, sample);
	if (addr && perf_event_has_code_addr(sample->event))
		frames_resolve(&session->frames,
			       addr >> 63 ? &session->machine.kernel : sample->thread->process,
			       addr, false);
	return tool_call(tool->next, sample, sample, err);
}

static bool name_frames(struct tool *tool, struct error *err)
{
	struct session *session = tool->session;

	(void)err;
	for (uint32_t frame = 0; frame < session->frames.all.count; frame++)
		frame_sources(&session->symbolizer, frame, true);
	return true;
}

struct tool *survey_tool(struct tool *tool)
{
	static const struct tool_ops ops = { .sample = survey_sample, .finish = name_frames };

	tool->ops = &ops;
	return tool;
}
