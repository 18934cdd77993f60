// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "tests/support/recording.h"
#include "util/model/stack/tree.h"
#include "util/replay/process/frames.h"
#include "util/replay/session/session.h"

SCRATCH_SUITE(space);

static const struct session_options options = {
	.search = { .symfs = ".", .recording = "perf.data", .is_archive_only = true }, .threads = 1
};

static struct session *run(struct tool *tool)
{
	struct error err;
	struct session *session = session_open(&options, NULL, &err);

	cr_assert(session && session_run(session, tool, &err), "%s", err.text);
	return session;
}

/* Resolves one long chain at each sample, as a thread whose callers stay the same would have it. */
struct repeater {
	struct tool tool;
	size_t wrong, changes;
	struct numbers last;
};

static bool repeat_chain(struct tool *tool, struct sample *sample, struct error *err)
{
	struct repeater *repeater = container_of(tool, struct repeater, tool);
	struct frames *frames = session_frames(tool->session);
	struct snapshot user = machine_snapshot(session_machine(tool->session),
						sample->thread->process, CPUMODE_USER);
	uint64_t addresses[HISTORY_SPAN];
	struct callchain chain = { .tid = sample->fields.tid,
				   .rest = cursor_over(addresses, sizeof(addresses), false),
				   .begins_with_return = true };
	struct numbers found = { 0 };

	(void)err;
	for (size_t at = 0; at < HISTORY_SPAN; at++)
		addresses[at] = HISTORY_START + at + 1;
	frames_resolve_chain(frames, &user, &chain, UINT64_MAX, &found);
	cr_assert_eq(found.count, HISTORY_SPAN);
	for (size_t at = 0; at < HISTORY_SPAN; at++) {
		const struct frame *frame = frame_at(frames, found.items[at]);
		const struct jit_code *code =
			frame->object ? object_jit_code(frame->object, frame->offset) : NULL;

		repeater->wrong += code != snapshot_find(&user, HISTORY_START + at).code;
	}
	repeater->changes += frame_list_shared(frame_list_of(&found),
					       frame_list_of(&repeater->last)) < found.count;
	vector_free(&repeater->last);
	repeater->last = found;
	return true;
}

Test(space, a_repeated_chain_follows_the_code_that_is_loaded_meanwhile)
{
	static const struct tool_ops ops = { .sample = repeat_chain };
	SCOPED(history) history = history_make(1, 2000);
	struct repeater repeater = { .tool.ops = &ops };

	(void)history; /* it has written the recording */

	session_close(run(&repeater.tool));
	cr_expect_gt(repeater.changes, 10);
	cr_expect_eq(repeater.wrong, 0);
	vector_free(&repeater.last);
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

Test(space, data_that_is_mapped_over_code_replaces_its_cached_frames)
{
	write_text(
		"perf.data", "perf.data",
		"{'record':'event'}\n"
		"{'record':'MMAP2','pid':1,'time':1,'start':4096,'len':4096,'prot':3,'misc':'USER|MMAP_DATA','filename':'//anon'}\n"
		"{'record':'MMAP2','pid':1,'time':2,'start':8192,'len':4096,'filename':'//anon'}\n"
		"{'record':'SAMPLE','pid':1,'time':3,'ip':8200}\n"
		"{'record':'MMAP2','pid':1,'time':4,'start':4096,'len':8192,'prot':3,'misc':'USER|MMAP_DATA','filename':'//anon'}\n"
		"{'record':'SAMPLE','pid':1,'time':5,'ip':8200}\n");

	struct looker looker = { .tool.ops = &look_ops };
	struct session *session = run(&looker.tool);

	cr_expect_eq(frames_count(session_frames(session)), 2);
	cr_expect_null(looker.last.object);
	session_close(session);
}
