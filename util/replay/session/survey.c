// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/session/survey.h"

#include "format/base/table.h"
#include "format/io/protected.h"
#include "format/perf/features.h"
#include "util/symbols/catalog/paths.h"
#include "util/symbols/runtime/runtime.h"
#include "util/symbols/source/text.h"

/* What the page of `pjit export` says of itself. */
#define PAGE_GENERATOR "<meta name=\"generator\" content=\"pjit\">"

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

void survey_sources(struct session *session,
		    void (*see)(void *context, const char *file, const struct source_text *text),
		    void *context)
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
			if (file->is_found && see)
				see(context, file->key, &text);
		}
	}
	table_free(&files);
}

/* `seen` holds the names that are protected already. */
static void protect_source(struct pool *seen, struct locator *locator, const char *file)
{
	size_t known = seen->entries.count;

	if (file && pool_intern_string(seen, file) == known)
		source_text_protect(locator_search(locator), file);
}

void survey_protect_code(const struct code *code, struct locator *locator)
{
	SCOPED(pool) seen = { 0 };
	SCOPED(buffer) text = { 0 };

	for (uint32_t i = 0; i < code_function_count(code); i++) {
		const struct function_key *function = &code_function(code, i)->key;
		struct jit_description description = { 0 };

		if (function->kind == CODE_JIT && function->name)
			jit_name_describe(function->name, &description, &text);
		protect_source(&seen, locator, description.file ?: function->dso);
	}
	for (uint32_t i = 0; i < code_location_count(code); i++) {
		struct sources sources = code_sources(code, i);

		vector_each(source, &sources) {
			protect_source(&seen, locator, source->at.file);
			protect_source(&seen, locator,
				       code_definition(code, source->definition)->at.file);
			protect_source(&seen, locator,
				       source->generated ? source->generated->file : NULL);
		}
	}
}

static void protect_mapped_files(struct session *session)
{
	const struct perf_file *file = session_file(session);
	const char *symfs = session_options_of(session)->search.symfs;
	SCOPED(pool) paths = { 0 };

	vector_each(timed, &file->mmaps)
		pool_intern_string(&paths, timed->map.path);
	vector_each(entry, &file->build_ids)
		pool_intern_string(&paths, entry->path);
	vector_each(recorded, &paths.entries) {
		SCOPED_FREE char *below_symfs = path_join(symfs, recorded->bytes);

		if (starts_with(recorded->bytes, "/")) {
			protect_path(recorded->bytes);
			protect_path(below_symfs);
		}
	}
}

/* The recorded command line names the script of an interpreter that logs no code. */
static void protect_arguments(const struct perf_file *file)
{
	SCOPED(strings) words = perf_feature_command_line(file);

	vector_each(word, &words) {
		if (strpbrk(*word, "./"))
			protect_path(*word);
	}
}

/* Also finds the perf map of a process whose samples needed none. */
static void protect_perf_maps(struct session *session)
{
	TABLE(struct { int32_t key; }) processes = { 0 };

	vector_each(timed, &session_file(session)->mmaps)
		table_get(&processes, timed->map.pid);
	vector_each(process, &processes) {
		SCOPED(strings) paths = { 0 };

		jit_paths_of_map(&session_options_of(session)->search, process->key, NULL, &paths);
		vector_each(path, &paths)
			protect_path(*path);
	}
	table_free(&processes);
}

/* Names the frames with a symbolizer of its own, as the user's options may leave some files out. */
static bool protect_sampled_files(struct session *session, struct error *err)
{
	const struct frames *frames = session_frames(session);
	struct tool survey = { 0 };

	if (!session_replay(session, survey_tool(&survey), err))
		return false;

	struct code *code = code_new();
	struct symbolizer *symbolizer =
		symbolizer_new(frames, session_locator(session), session_file(session), code,
			       &(struct symbolizer_options){ 0 });

	for (uint32_t frame = 0; frame < frames_count(frames); frame++)
		symbolizer_locate(symbolizer, frame, DETAIL_LINES);
	survey_protect_code(code, session_locator(session));
	code_free(code);
	return true;
}

/*
 * An output mostly replaces an earlier one. If its first bytes show that, or it is empty, it is no
 * source or debug file, and the pass over all samples can be saved.
 */
static bool is_earlier_output(const char *path)
{
	static const char *const magics[] = { "PERFILE2", "2ELIFREP", "\x1f\x8b",
					      "\x28\xb5\x2f\xfd" };
	SCOPED(input) file = { 0 };
	struct error ignored;

	if (!input_open(&file, path, &ignored))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		if (file.size >= strlen(magics[i]) &&
		    !memcmp(file.data, magics[i], strlen(magics[i])))
			return true;
	}
	return !file.size || find_in_short(file.data, min_u64(file.size, 256), PAGE_GENERATOR);
}

bool survey_protect_files(struct session *session, struct output *out, struct error *err)
{
	struct diagnostics *diagnostics = session_diagnostics(session);
	bool ok = true;

	if (!out->existing.inode || output_is_stream(out))
		return true;
	protect_mapped_files(session);
	if (!is_earlier_output(out->target)) {
		/* The command did not need these files, so it must not warn about them. */
		diagnostics_mute(diagnostics, true);
		protect_arguments(session_file(session));
		protect_perf_maps(session);
		ok = protect_sampled_files(session, err);
		workers_wait_idle(session_workers(session));
		diagnostics_mute(diagnostics, false);
	}
	return ok && output_may_commit(out, err);
}
