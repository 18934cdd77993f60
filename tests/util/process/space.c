// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "tests/support/recording.h"
#include "util/process/freezer.h"
#include "util/session/session.h"

SCRATCH_SUITE(space);

#define SAMPLES_APART 3

static const struct session_options options = {
	.search = { .symfs = ".", .recording = "perf.data", .is_sealed = true }, .threads = 1
};

static struct session *run(struct tool *tool)
{
	struct error err;
	struct session *session = session_open(&options, NULL, &err);

	cr_assert(session && session_run(session, tool, &err), "%s", err.text);
	return session;
}

/* A ticket, and the frames that the machine had at that moment. */
struct kept {
	struct freezer_ticket ticket;
	uint32_t frames[HISTORY_SPAN];
};

struct keeper {
	struct tool tool;
	struct freezer freezer;
	VECTOR(struct kept) kept;
	size_t samples;
};

static bool keep(struct tool *tool, struct sample *sample, struct error *err)
{
	struct keeper *keeper = container_of(tool, struct keeper, tool);

	(void)err;
	if (keeper->samples++ % SAMPLES_APART)
		return true;

	struct kept *kept = vector_slot(&keeper->kept, keeper->kept.count);

	struct task_snapshot task =
		machine_task_snapshot(session_machine(tool->session), sample->thread->process);

	kept->ticket = freezer_keep(&keeper->freezer, &task);
	for (size_t at = 0; at < HISTORY_SPAN; at++)
		kept->frames[at] =
			session_frame(tool->session, sample, CPUMODE_USER, HISTORY_START + at);
	return true;
}

Test(space, a_frozen_snapshot_does_not_change_when_the_machine_moves_on)
{
	static const struct tool_ops ops = { .sample = keep };
	SCOPED(history) history = history_make(1, 2000);
	struct keeper keeper = { .tool.ops = &ops };
	struct session *session = run(&keeper.tool);
	struct frames *frames = frames_share(session_frames(session));

	cr_assert_gt(keeper.kept.count, history.steps.count / 10);
	cr_assert_arr_neq(keeper.kept.items->frames, vector_last(&keeper.kept)->frames,
			  sizeof(keeper.kept.items->frames));
	vector_each(kept, &keeper.kept) {
		struct task_snapshot task = freezer_thaw(&keeper.freezer, &kept->ticket);
		size_t changed = 0;

		for (size_t at = 0; at < HISTORY_SPAN; at++)
			changed += kept->frames[at] !=
				   frames_resolve(frames, &task.user, HISTORY_START + at, false);
		cr_expect_eq(changed, 0);
	}
	cr_expect_gt(keeper.freezer.loads.count, 10);
	frames_free(frames);
	freezer_free(&keeper.freezer);
	vector_free(&keeper.kept);
	session_close(session);
}

/* Looks at each sample from `since` on, as --time would. */
struct looker {
	struct tool tool;
	uint64_t since;
	struct frame last;
};

static bool look(struct tool *tool, struct sample *sample, struct error *err)
{
	struct looker *looker = container_of(tool, struct looker, tool);

	(void)err;
	if (sample->fields.time >= looker->since)
		looker->last = *frame_at(
			session_frames(tool->session),
			session_frame(tool->session, sample, CPUMODE_USER, sample->fields.ip));
	return true;
}

static const struct tool_ops look_ops = { .sample = look };

static void write_text(const char *path, const char *format, const char *text)
{
	SCOPED(buffer) lines = { 0 };

	buffer_text(&lines, text);
	build_file(path, format, false, &lines);
}

Test(space, a_look_at_a_file_mapped_as_data_does_not_change_its_code)
{
	write_text(
		"perf.data", "perf.data",
		"{'record':'event'}\n"
		"{'record':'MMAP2','pid':1,'time':1,'start':4096,'len':65536,'prot':1,'misc':'USER|MMAP_DATA','filename':'/lib.so'}\n"
		"{'record':'SAMPLE','pid':1,'time':2,'ip':4100}\n"
		"{'record':'MMAP2','pid':1,'time':3,'start':12288,'len':4096,'pgoff':8192,'filename':'/lib.so'}\n"
		"{'record':'SAMPLE','pid':1,'time':4,'ip':12300}\n");
	for (uint64_t since = 2; since <= 4; since += 2) {
		struct looker looker = { .tool.ops = &look_ops, .since = since };
		struct session *session = run(&looker.tool);
		struct module module = object_module(looker.last.object);

		cr_expect_eq(module.code_offset, 8192, "from time %" PRIu64, since);
		cr_expect_eq(module.code_size, 4096, "from time %" PRIu64, since);
		session_close(session);
	}
}

Test(space, a_look_before_a_fork_does_not_give_the_parent_its_childs_code)
{
	write_text(
		"perf.data", "perf.data",
		"{'record':'event'}\n"
		"{'record':'MMAP2','pid':1,'time':1,'start':4096,'len':1,'filename':'/jit-1.dump'}\n"
		"{'record':'SAMPLE','pid':1,'time':2,'ip':65540}\n"
		"{'record':'FORK','pid':2,'tid':2,'ppid':1,'ptid':1,'time':3}\n"
		"{'record':'SAMPLE','pid':1,'time':4,'ip':65540}\n");
	write_text(
		"jit-1.dump", "jitdump",
		"{'record':'CODE_LOAD','pid':2,'timestamp':5,'code_addr':65536,'code':16,'name':'of_child'}\n");
	for (uint64_t since = 2; since <= 4; since += 2) {
		struct looker looker = { .tool.ops = &look_ops, .since = since };
		struct session *session = run(&looker.tool);

		cr_expect_null(looker.last.object, "from time %" PRIu64, since);
		session_close(session);
	}
}
