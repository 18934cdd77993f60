// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/collect.h"

#include "format/perf/features.h"
#include "util/session/stream.h"

struct collector {
	const struct collect_options *options;
	struct session *session;
	struct profile *profile;
};

static void describe(void *context, const struct sample *sample, struct buffer *labels,
		     struct buffer *note)
{
	const struct collector *collector = context;

	(void)note;
	collector->options->label(collector->options->context, collector->session, sample, labels);
}

static bool count(void *context, const struct named_sample *sample, struct cursor note,
		  struct error *err)
{
	(void)note, (void)err;
	profile_add(((struct collector *)context)->profile, sample);
	return true;
}

static struct profile *empty_profile(struct session *session, bool keeps_timeline)
{
	const struct perf_file *file = session_file(session);
	struct profile *profile = profile_new(keeps_timeline);
	struct provenance *provenance = profile_edit_provenance(profile);
	uint64_t offset;

	provenance->name = code_string(profile_edit_code(profile), file->name);
	provenance->recorded = file->record_counts[RECORD_SAMPLE];
	provenance->lost = perf_file_lost_samples(file);
	provenance->wall_clock_offset = perf_feature_wall_clock_offset(file, &offset) ? offset : 0;
	provenance->lacks_inlined = session_options_of(session)->names.no_inline;
	vector_each(event, &file->events)
		profile_add_column(profile, (*event)->name, perf_event_is_clock(*event));
	return profile;
}

struct profile *collect_profile(struct session *session, const struct collect_options *options,
				struct error *err)
{
	struct collector collector = { options, session,
				       empty_profile(session, options->keeps_timeline) };
	struct stream_options streaming = {
		.code = profile_edit_code(collector.profile),
		.detail = options->detail,
		.stages = options->stages,
		.describe = options->label ? describe : NULL,
		.receive = count,
		.context = &collector,
	};
	struct stream *stream = stream_new(session, &streaming);
	bool ok = session_run(session, tool_chain(options->filter, stream_tool(stream)), err);
	struct numbers shown = { 0 };

	if (ok && options->choose_lines)
		options->choose_lines(options->context, collector.profile, &shown);
	stream_add_lines(stream, &shown);
	vector_free(&shown);
	stream_free(stream);
	if (ok)
		return collector.profile;
	profile_free(collector.profile);
	return NULL;
}
