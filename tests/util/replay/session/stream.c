// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/session/stream.h"

#include "tests/support/recording.h"

SCRATCH_SUITE(stream);

/* Enough for many jobs to be under way while the machine goes on changing. */
#define STEPS 60000

/* Notes each sample's function as the live machine has it, to hold the stream's against. */
struct witness {
	struct tool tool;
	VECTOR(const char *) names;
	const struct code *code;

	VECTOR(const char *) streamed;
};

static bool see(struct tool *tool, struct sample *sample, struct error *err)
{
	struct witness *witness = container_of(tool, struct witness, tool);
	uint32_t frame = session_frame(tool->session, sample, CPUMODE_USER, sample->fields.ip);
	uint32_t location = session_locate(tool->session, frame, DETAIL_FUNCTION);

	vector_push(&witness->names,
		    code_function_at(session_code(tool->session), location)->key.name ?: "");
	return tool_call(tool->next, sample, sample, err);
}

static bool receive(void *context, const struct named_sample *sample, struct cursor note,
		    struct error *err)
{
	struct witness *witness = context;

	(void)note, (void)err;
	vector_push(&witness->streamed,
		    code_function_at(witness->code, sample->stack.frames.items[0])->key.name ?: "");
	return true;
}

Test(stream, lanes_name_each_sample_as_the_machine_was_at_its_time)
{
	static const struct tool_ops ops = { .sample = see };
	SCOPED(history) history = history_make(2, STEPS);

	cr_assert_eq(history.steps.count, STEPS);
	for (uint32_t threads = 1; threads <= 7; threads += 3) {
		struct session_options options = { .search = { .symfs = ".",
							       .recording = "perf.data",
							       .is_archive_only = true },
						   .threads = threads };
		struct code *code = code_new();
		struct witness witness = { .tool.ops = &ops, .code = code };
		struct error err;
		struct session *session = session_open(&options, NULL, &err);
		size_t wrong = 0, named = 0;

		cr_assert(session, "%s", err.text);

		struct stream *stream =
			stream_new(session, &(struct stream_options){ code, .receive = receive,
								      .context = &witness });

		cr_assert(
			session_run(session, tool_chain(&witness.tool, stream_tool(stream)), &err),
			"%s", err.text);
		cr_assert_eq(witness.streamed.count, witness.names.count);
		for (size_t i = 0; i < witness.names.count; i++) {
			wrong += strcmp(witness.names.items[i], witness.streamed.items[i]) != 0;
			named += *witness.names.items[i] != 0;
		}
		cr_expect_eq(wrong, 0);
		cr_expect_gt(named, STEPS / 50);
		stream_free(stream);
		session_close(session);
		code_free(code);
		vector_free(&witness.names);
		vector_free(&witness.streamed);
	}
}
