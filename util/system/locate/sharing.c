// SPDX-License-Identifier: GPL-2.0-only
#include "util/system/locate/sharing.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/base/table.h"
#include "format/io/path.h"
#include "format/perf/features.h"

// clang-format off
static const char *const source_extensions[] = {
	"c", "h", "cc", "cpp", "cxx", "c++", "C", "hh", "hpp", "hxx", "h++", "H", "inc", "inl", "ipp",
	"tcc", "tpp", "def", "cppm", "ixx", "cu", "cuh", "m", "mm", "s", "S", "asm", "y", "yy", "l", "ll",
	"rl", "re", "rs", "go", "zig", "d", "swift", "nim", "cr", "odin", "hs", "ml", "mli", "f", "F",
	"f90", "F90", "f95", "f03", "f08", "for", "adb", "ads", "pas", "pp", "cob", "cbl", "java", "kt",
	"scala", "groovy", "clj", "cs", "fs", "vb", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx",
	"map", "vue", "svelte", "astro", "coffee", "dart", "wat", "py", "pyx", "pxd", "pxi", "rb", "erl",
	"hrl", "ex", "exs", "gleam", "jl", "php", "lua", "pl", "pm", NULL,
};

static const char *const system_directories[] = {
	"/usr", "/lib", "/lib32", "/lib64", "/bin", "/sbin", "/boot", "/opt", "/snap", "/nix/store",
	"/gnu/store", NULL,
};

/* Where toolchains and package managers keep published code, below the home directory. */
static const char *const package_directories[] = {
	".asdf", ".bun", ".cache/bazel", ".cache/deno", ".cargo/bin", ".cargo/git", ".cargo/registry",
	".conan2/p", ".conda", ".deno", ".dotnet", ".gem", ".julia", ".local/bin", ".local/lib",
	".local/share/fnm", ".local/share/mise", ".local/share/pnpm", ".local/share/uv", ".npm/_npx",
	".nuget/packages", ".nvm", ".opam", ".pyenv", ".rbenv", ".rustup", ".sdkman", ".volta",
	"go/pkg/mod", NULL,
};

static const char *const project_markers[] = {
	".git", ".hg", ".jj", ".svn", "package.json", "Cargo.toml", "go.mod", "pyproject.toml",
	"pom.xml", "CMakeLists.txt", "meson.build", NULL,
};
// clang-format on

/* /proc/PID/root leads into another mount namespace, which realpath() cannot follow. */
static char *real_path(const char *path)
{
	char *real = realpath(path, NULL);

	if (real && path_is_same_file(real, path))
		return real;
	free(real);
	return path_without_end_slashes(path);
}

/* Returns the part of `path` below `directory`, or NULL if it lies elsewhere. */
static const char *path_below(const char *path, const char *directory)
{
	if (!directory || !path_stays_in(path, directory))
		return NULL;
	path += strlen(directory);
	return path + strspn(path, "/");
}

static bool is_hidden(const char *relative_path)
{
	return *relative_path == '.' || strstr(relative_path, "/.");
}

/* Whether the file, or a directory on the way to it from `directory`, is for its owner alone. */
static bool is_for_owner_only(const char *path, const char *directory)
{
	SCOPED_FREE char *part = must_strdup(path);
	struct stat status;

	for (char *slash; strlen(part) > strlen(directory) && (slash = strrchr(part, '/'));
	     *slash = 0) {
		if (stat(part, &status) || !(status.st_mode & (S_IRGRP | S_IROTH)))
			return true;
	}
	return false;
}

static bool has_interpreter_line(const char *path)
{
	SCOPED(input) text = { 0 };
	struct error ignored;

	return input_open(&text, path, &ignored) && text.size > 2 && !memcmp(text.data, "#!", 2);
}

/*
 * Projects also hold keys, passwords and settings, but those files are not named like source code.
 */
static bool is_source_code(const char *path)
{
	const char *name = path_name(path), *dot = strrchr(name, '.');

	if (dot)
		return *name != '.' && is_one_of(dot + 1, source_extensions);
	/* The headers of the C++ library have no extension. */
	return strstr(path, "/include/") || has_interpreter_line(path);
}

/* A home directory and all above it hold much that belongs to no project. */
static bool is_home_or_above(const char *directory, const char *home)
{
	return !strcmp(directory, "/") ||
	       (home && (!strcmp(directory, home) || path_below(home, directory)));
}

static bool has_project_marker(const char *directory)
{
	for (const char *const *marker = project_markers; *marker; marker++) {
		SCOPED_FREE char *path = path_join(directory, *marker);

		if (!access(path, F_OK))
			return true;
	}
	return false;
}

/* Returns the outermost directory around `directory` that has a project marker, or else itself. */
static char *project_around(const char *directory, const char *home)
{
	SCOPED_FREE char *outer = must_strdup(directory);
	size_t length = strlen(directory);

	for (char *slash;
	     !is_home_or_above(outer, home) && (slash = strrchr(outer, '/')) && slash > outer;) {
		*slash = 0;
		if (!is_home_or_above(outer, home) && has_project_marker(outer))
			length = strlen(outer);
	}
	return must_strndup(directory, length);
}

static const char *system_directory_of(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !(status.st_mode & S_IROTH))
		return NULL;
	for (const char *const *directory = system_directories; *directory; directory++) {
		if (path_below(path, *directory))
			return is_for_owner_only(path, *directory) ? NULL : *directory;
	}
	return NULL;
}

bool is_public_file(const char *path)
{
	SCOPED_FREE char *real = real_path(path);

	return system_directory_of(real);
}

static bool names_this_host(const struct perf_file *recording)
{
	const char *name = perf_feature_string(recording, FEATURE_HOSTNAME);
	const char *release = perf_feature_string(recording, FEATURE_OSRELEASE);
	struct utsname host;

	return name && release && !uname(&host) && !strcmp(name, host.nodename) &&
	       !strcmp(release, host.release);
}

/*
 * A stranger could guess the host name, so a mapped file must also have its recorded inode number,
 * unless a mapping has a build id. Only a file's first mapping counts, as a recording could
 * otherwise try every number.
 */
static bool was_recorded_here(const struct perf_file *recording)
{
	TABLE(struct { struct file_key key; }) tried = { 0 };
	bool is_proven = false, has_build_ids = false;
	struct file_key file;

	if (!names_this_host(recording))
		return false;

	for (size_t i = 0; !is_proven && i < recording->mmaps.count; i++) {
		const struct perf_mmap *map = &recording->mmaps.items[i].map;

		has_build_ids |= map->build_id.size != 0;
		if (!map->file.inode || !file_key_of(map->path, &file) || table_find(&tried, file))
			continue;
		table_get(&tried, file);
		is_proven = file.inode == map->file.inode;
	}
	table_free(&tried);
	/* `perf record --buildid-mmap` writes build ids in place of the inode numbers. */
	return is_proven || has_build_ids;
}

struct sharing_rules sharing_rules_for(const struct search *search,
				       const struct perf_file *recording)
{
	SCOPED_FREE char *input = path_without_end_slashes(search->archive ?: search->recording);
	SCOPED_FREE char *input_directory = path_directory(input);
	SCOPED_FREE char *real_input_directory = realpath(input_directory, NULL);
	SCOPED_FREE char *working = realpath(".", NULL);
	const struct passwd *user = getenv("HOME") ? NULL : getpwuid(geteuid());
	char *home = realpath(getenv("HOME") ?: user ? user->pw_dir : "", NULL);

	return (struct sharing_rules){
		.search = search,
		.home = home,
		.working_project = working ? project_around(working, home) : NULL,
		.recording_project =
			real_input_directory ? project_around(real_input_directory, home) : NULL,
		.is_recorded_here = recording && !search->archive && was_recorded_here(recording),
	};
}

void sharing_rules_free(struct sharing_rules *rules)
{
	free(rules->home);
	free(rules->working_project);
	free(rules->recording_project);
}

/* Returns the first of `directories` that holds `path`, or NULL. Allocates. */
static char *directory_holding(const struct strings *directories, const char *path)
{
	vector_each(directory, directories) {
		char *real = real_path(*directory);

		if (path_below(path, real))
			return real;
		free(real);
	}
	return NULL;
}

/* With --source-dir the user can ask for the text of a language that pjit does not know. */
static char *origin_of_other_text(const struct search *search, const char *path)
{
	char *directory = directory_holding(&search->source_dirs, path);

	if (directory && !is_hidden(path_below(path, directory)) &&
	    !is_for_owner_only(path, directory))
		return directory;
	free(directory);
	return NULL;
}

static char *origin_among_named(const struct search *search, const char *path)
{
	SCOPED(strings) named = { 0 };

	vector_each(directory, &search->source_dirs)
		strings_add(&named, "%s", *directory);
	vector_each(directory, &search->debug_dirs)
		strings_add(&named, "%s", *directory);
	if (*search->symfs)
		strings_add(&named, "%s", search->symfs);
	return directory_holding(&named, path);
}

static char *origin_among_packages(const char *home, const char *path)
{
	const char *relative = path_below(path, home);

	for (const char *const *directory = package_directories; relative && *directory;
	     directory++) {
		if (path_below(relative, *directory))
			return path_join(home, *directory);
	}
	return NULL;
}

static bool is_in_project(const struct sharing_rules *rules, const char *project,
			  bool is_working_directory, const char *path)
{
	const char *relative = path_below(path, project);

	if (!relative)
		return false;
	if (!strchr(relative, '/'))
		return true;

	bool is_open = !is_hidden(relative) && !is_for_owner_only(path, project);

	/*
	 * If the user works in the home directory itself, its subdirectories count as the project.
	 */
	if (is_home_or_above(project, rules->home))
		return is_working_directory && rules->home && !strcmp(project, rules->home) &&
		       is_open;
	/* A stranger's recording may have been saved in /tmp or ~/Downloads. */
	return is_working_directory || is_open || has_project_marker(project);
}

static char *origin_among_projects(const struct sharing_rules *rules, const char *path,
				   enum file_content content)
{
	const char *in_home = path_below(path, rules->home);
	SCOPED_FREE char *directory = path_directory(path);

	if (is_in_project(rules, rules->working_project, true, path))
		return must_strdup(rules->working_project);
	if (is_in_project(rules, rules->recording_project, false, path))
		return must_strdup(rules->recording_project);
	if (rules->is_recorded_here && !(in_home && *in_home == '.') &&
	    !(content == CONTENT_TEXT && is_for_owner_only(path, directory)))
		return project_around(directory, rules->home);
	return NULL;
}

char *sharing_origin(const struct sharing_rules *rules, const char *path, enum file_content content)
{
	const struct search *search = rules->search;
	SCOPED_FREE char *real = real_path(path);

	if (search->archive && path_below(path, search->symfs))
		return must_strdup(search->archive);
	if (content == CONTENT_TEXT && !is_source_code(real))
		return origin_of_other_text(search, real);
	if (system_directory_of(real))
		return must_strdup(system_directory_of(real));
	return origin_among_named(search, real) ?: origin_among_packages(rules->home, real) ?: origin_among_projects(rules, real, content);
}
