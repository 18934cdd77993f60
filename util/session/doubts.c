// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/doubts.h"

#include <inttypes.h>

void doubts_count(struct session *session, const struct sample *sample)
{
	struct stack stack = sample->stack;
	const struct object *leaf =
		stack.count ? frame_object(frame_at(&session->frames, stack.frames[0])) : NULL;

	if (leaf && leaf->kind == OBJECT_ANONYMOUS && leaf->path[0] != '[')
		sample->thread->process->unnamed_samples++;
	for (size_t i = 0; session->frames.any_uncertain && i < stack.count; i++) {
		const struct frame *frame = frame_at(&session->frames, stack.frames[i]);

		if (frame_is_uncertain(frame)) {
			jit_log_of(frame_code(frame))->uncertain_samples++;
			break;
		}
	}
}

void doubts_report(struct session *session)
{
	uint64_t lost = perf_file_lost_samples(&session->file);

	if (lost)
		diagnose(session->diagnostics, FINDING_LOST_SAMPLES, whole_file(session->file.name),
			 "%" PRIu64 " samples were lost while recording, and %" PRIu64 " kept",
			 lost, session->file.record_counts[RECORD_SAMPLE]);
	vector_each(slot, &session->catalog.sources) {
		const struct jit_log *source = slot->source;

		if (source->uncertain_samples)
			diagnose_many(
				session->diagnostics, FINDING_JIT_UNCERTAIN,
				whole_file(source->path), source->uncertain_samples,
				"a sample is uncertain: its address was reused, and no time tells when");
	}
	vector_each(entry, &session->machine.processes) {
		const struct process *process = *entry;
		bool has_names =
			process->has_had_dump || process->perf_map || process->has_jit_images;

		if (process->unnamed_samples)
			diagnose_many(session->diagnostics,
				      has_names ? FINDING_JIT_UNLISTED : FINDING_JIT_UNNAMED,
				      whole_file(session->file.name), process->unnamed_samples,
				      "process %d (%s) was sampled in generated code that %s",
				      process->pid, process->comm ?: "unnamed",
				      has_names ? "its runtime did not list" : "has no names");
	}
}
