// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/profiles.h"

#include "format/io/path.h"
#include "format/pprof/reader.h"
#include "util/query/sort_labels.h"

/* A second open input doubles the memory, so one gets all the threads that a pass can keep busy. */
#define THREADS_PER_INPUT 8

struct strings input_paths;

// clang-format off
const struct option_spec several_inputs_options[] = {
	{ 'i', "input", "FILE", "a recording, archive or profile (default perf.data); repeatable",
	  option_text_list, &input_paths },
	THREADS_OPTION,
	{ 0 },
};
// clang-format on

static struct profile *load_session(struct session *session, struct loading *loading,
				    struct error *err)
{
	struct sort_keys *keys = loading->request.keys;
	const char *output = loading->output ?: "-";

	loading->is_misused = loading->settle_keys && !loading->input_number &&
			      !loading->settle_keys(session, err);
	if (loading->is_misused)
		return NULL;
	/* Which labels a plugin adds is not known beforehand. */
	if (keys && choices.plugins.count)
		sort_labels_allow_any(keys, session);
	loading->is_misused = keys && !sort_labels_check(keys, session, err);
	if (loading->is_misused || !session_check_output(session, output, err))
		return NULL;

	if (loading->inspect)
		loading->inspect(loading->input_number, session);

	struct profile *profile = load_recording(session, &loading->request, err);

	if (profile && loading->excerpts)
		excerpts_gather(loading->excerpts, profile, session_file(session)->name,
				session_locator(session), &diagnostics);
	/* Again, as the samples have led to more files, such as perf maps and debug files. */
	if (!profile || session_check_output(session, output, err))
		return profile;
	profile_free(profile);
	return NULL;
}

static bool check_output(const char *input, const char *output, struct error *err)
{
	struct stat status;

	if (!output || !strcmp(output, "-") || stat(output, &status) || !S_ISREG(status.st_mode) ||
	    !path_is_same_file(strcmp(input, "-") ? input : "/dev/stdin", output))
		return true;
	return fail_at(err, FINDING_NONE, whole_file(output),
		       "this is an input, and pjit changes none; name another output");
}

/* For a profile that has no session to find files. Accepts NULL, and frees it if it fails. */
static struct profile *add_excerpts(struct profile *profile, const struct search *search,
				    const struct loading *loading, struct error *err)
{
	if (!profile || !loading->excerpts)
		return profile;

	struct locator *locator = locator_new(search);

	excerpts_gather(loading->excerpts, profile, search->recording, locator, &diagnostics);

	bool ok = locator_check_output(locator, loading->output ?: "-", err);

	locator_free(locator);
	if (ok)
		return profile;
	profile_free(profile);
	return NULL;
}

static struct profile *load_with(const char *path, uint32_t threads, struct loading *loading,
				 struct error *err)
{
	SCOPED(fetched_input) fetched;

	loading->request.choices = &choices;
	if (!fetch_input(&fetched, path, err) || !check_output(path, loading->output, err) ||
	    !plugins_start(&choices.plugins, err))
		return NULL;
	if (fetched.bytes.name && pprof_has_magic(&fetched.bytes)) {
		for (size_t i = 0; plugins_path(&choices.plugins, i); i++) {
			if (!check_output(plugins_path(&choices.plugins, i), loading->output, err))
				return NULL;
		}
		loading->has_met_profile = true;
		if (loading->inspect_profile &&
		    !loading->inspect_profile(loading->input_number, &fetched.bytes, err))
			return NULL;
		return add_excerpts(load_profile(&fetched.bytes, &fetched.options,
						 &loading->request, &diagnostics, err),
				    &fetched.options.search, loading, err);
	}
	fetched.options.threads = threads;
	fetched.options.prefetch = loading->request.detail != DETAIL_FUNCTION ||
						   loading->request.choose_lines ||
						   choices.plugins.count
					   ? PREFETCH_DEBUG_INFO
					   : PREFETCH_SYMBOLS;

	struct session *session = open_fetched(&fetched, err);
	struct profile *profile = session ? load_session(session, loading, err) : NULL;

	session_close(session);
	return profile;
}

/* Accepts NULL, and frees the profile if it fails. */
static struct profile *check_labels(struct profile *profile, struct loading *loading,
				    struct error *err)
{
	if (!profile || !loading->has_met_profile ||
	    load_settle_labels(profile, loading->request.keys, err))
		return profile;
	loading->is_misused = true;
	profile_free(profile);
	return NULL;
}

struct profile *load_input(const char *path, struct loading *loading, struct error *err)
{
	return check_labels(load_with(path, session_options.threads, loading, err), loading, err);
}

/* One of the inputs that are read side by side. */
struct lane {
	const char *path;
	uint32_t threads;
	struct loading loading;
	struct profile *profile;
	struct error err;
};

static void run_lane(void *context, size_t index)
{
	struct lane *lane = (struct lane *)context + index;

	lane->loading.input_number += index;
	lane->profile = load_with(lane->path, lane->threads, &lane->loading, &lane->err);
}

/* In the order of the command line, so that the result does not depend on the threads. */
static bool merge_lanes(struct profile *merged, struct lane *lanes, size_t count,
			struct loading *loading, struct error *err)
{
	bool ok = true;

	for (struct lane *lane = lanes; lane < lanes + count; lane++) {
		if (ok && !lane->profile) {
			*err = lane->err;
			loading->is_misused = lane->loading.is_misused;
		}
		loading->has_met_profile |= lane->loading.has_met_profile;
		ok = ok && lane->profile &&
		     load_merge(merged, lane->profile, &loading->request, err);
		profile_free(lane->profile);
	}
	return ok;
}

static struct profile *load_several(struct loading *loading, struct error *err)
{
	unsigned threads = workers_default_count(session_options.threads);
	size_t width =
		loading->excerpts || filters_have_plugin() || choices.plugins.count
			? 1
			: max_u64(min_u64(threads / THREADS_PER_INPUT, input_paths.count), 1);
	SCOPED_FREE struct lane *lanes = must_calloc(width, sizeof(*lanes));
	struct profile *merged = profile_new(loading->request.keeps_timeline);
	struct loading each = *loading;
	struct workers workers;
	bool ok = true;

	each.request.detail = each.request.choose_lines ? DETAIL_LINES : each.request.detail;
	each.request.choose_lines = NULL;
	workers_start(&workers, width);
	for (size_t first = 0, count; ok && first < input_paths.count; first += count) {
		/* The others must not read the keys while the first input settles them. */
		count = !first && loading->settle_keys ? 1
						       : min_u64(width, input_paths.count - first);
		each.input_number = first;
		for (size_t i = 0; i < count; i++)
			lanes[i] = (struct lane){ input_paths.items[first + i], threads / count,
						  .loading = each };
		workers_for_each(&workers, count, run_lane, lanes);
		ok = merge_lanes(merged, lanes, count, loading, err) &&
		     (!loading->backlog || backlog_take(loading->backlog, merged, err));
	}
	workers_stop(&workers);
	if (ok)
		return check_labels(merged, loading, err);
	profile_free(merged);
	return NULL;
}

struct profile *load_inputs(struct loading *loading, struct error *err)
{
	const char *only = input_paths.count ? input_paths.items[0] : "perf.data";
	struct profile *profile =
		input_paths.count > 1 ? load_several(loading, err) : load_input(only, loading, err);

	if (!profile || filters_finish(err))
		return profile;
	profile_free(profile);
	return NULL;
}

enum exit_status conclude_loading(const struct loading *loading, bool ok, const struct error *err)
{
	enum exit_status status = !ok && loading->is_misused ? usage_error("--sort: %s", err->text)
							     : conclude(ok, err);

	strings_free(&input_paths);
	search_free(&session_options.search);
	filters_free();
	return status;
}
