// SPDX-License-Identifier: GPL-2.0-only
#include "tests/support/recording.h"
#include "util/replay/session/session.h"

SCRATCH_SUITE(machine);

/* For each byte, the time of the mapping and of the load that it belongs to; 0 for none. */
struct naive_process {
	uint32_t region[HISTORY_SPAN], code[HISTORY_SPAN];
};

struct checker {
	struct tool tool;
	struct history history;
	struct naive_process processes[HISTORY_PROCESSES + 1];
	size_t next, samples;
};

static void apply(struct checker *checker, size_t index)
{
	const struct step *step = &checker->history.steps.items[index];
	struct naive_process *process = &checker->processes[step->pid];

	if (step->kind == STEP_FORK)
		*process = checker->processes[step->parent];
	if (step->kind == STEP_EXEC)
		memset(process, 0, sizeof(*process));
	for (size_t i = 0, at = step->addr - HISTORY_START; i < step->size; i++, at++) {
		if (step->kind == STEP_MAP || step->kind == STEP_MAP_ANONYMOUS)
			process->region[at] = FIRST_TIME + index;
		if (step->kind == STEP_MAP || step->kind == STEP_LOAD)
			process->code[at] = step->kind == STEP_LOAD ? FIRST_TIME + index : 0;
	}
}

static unsigned long time_of(const struct frame *frame)
{
	const struct jit_code *code =
		frame->object ? object_jit_code(frame->object, frame->offset) : NULL;
	const char *name = code ? code->name : frame->object ? object_path(frame->object) : "0";

	return strtoul(name + strspn(name, "/"), NULL, 10);
}

static bool check_sample(struct tool *tool, struct sample *sample, struct error *err)
{
	struct checker *checker = container_of(tool, struct checker, tool);
	const struct naive_process *process = &checker->processes[sample->fields.pid];
	size_t at = sample->fields.ip - HISTORY_START;
	uint32_t frame = session_frame(tool->session, sample, CPUMODE_USER, sample->fields.ip);

	(void)err;
	while (FIRST_TIME + checker->next < sample->fields.time)
		apply(checker, checker->next++);

	unsigned long found = time_of(frame_at(session_frames(tool->session), frame));
	unsigned long wanted = process->code[at] ?: process->region[at];

	if (found != wanted)
		cr_assert_fail("step %zu: %lu in place of %lu", checker->next, found, wanted);
	checker->samples++;
	return true;
}

Test(machine, frames_follow_a_naive_address_space)
{
	static const struct tool_ops ops = { .sample = check_sample };
	const struct session_options options = {
		.search = { .symfs = ".", .recording = "perf.data", .is_archive_only = true },
		.threads = 1
	};

	for (uint64_t seed = 0; seed < 10; seed++) {
		struct checker checker = { .tool.ops = &ops, .history = history_make(seed, 2000) };
		struct error err;
		struct session *session = session_open(&options, NULL, &err);

		for (size_t at = 0; at < HISTORY_SPAN; at++)
			checker.processes[1].code[at] = 3;
		cr_assert(session && session_run(session, &checker.tool, &err), "%s", err.text);
		cr_expect_gt(checker.samples, 1000);
		session_close(session);
		history_free(&checker.history);
	}
}
