// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/record/environment.h"

#include "format/base/escape.h"
#include "format/io/input.h"
#include "format/io/path.h"
#include "format/io/temporary.h"
#include "util/system/task/trial.h"

#include <limits.h>
#include <unistd.h>

#define PROBE_SECONDS 10

char *find_helpers(void)
{
	/*
	 * The last is for an installed pjit, and the others for one that runs where it was built.
	 */
	static const char *const places[] = { "build/helpers", "helpers", "../lib/pjit" };
	SCOPED_FREE char *program = realpath("/proc/self/exe", NULL);
	SCOPED_FREE char *directory = program ? path_directory(program) : NULL;
	char *found = NULL;

	for (size_t i = 0; directory && !found && i < ARRAY_SIZE(places); i++) {
		SCOPED_FREE char *path = path_join(directory, places[i]);
		SCOPED_FREE char *one_helper = path_join(path, "yjit_perf.rb");

		found = access(one_helper, F_OK) ? NULL : realpath(path, NULL);
	}
	return found;
}

char *recipe_fill_in(const char *text, const struct recipe_values *values)
{
	SCOPED_FREE char *pid = must_format("%d", values->pid);
	const char *const marks[][2] = { { RECIPE_DUMPS, values->dumps },
					 { RECIPE_HELPERS, values->helpers },
					 { RECIPE_PID, pid } };
	SCOPED(buffer) filled = { 0 };

	while (*text) {
		size_t i = 0;

		while (i < ARRAY_SIZE(marks) && !starts_with(text, marks[i][0]))
			i++;
		if (i == ARRAY_SIZE(marks)) {
			buffer_u8(&filled, *text++);
			continue;
		}
		buffer_text(&filled, marks[i][1] ?: "");
		text += strlen(marks[i][0]);
	}
	return must_strdup(buffer_terminated(&filled));
}

static bool lacks_helper(const struct recipe_setting *setting, const struct recipe_values *values)
{
	if (!setting->helper || !values->helpers)
		return setting->helper;

	SCOPED_FREE char *path = path_join(values->helpers, setting->helper);

	return access(path, R_OK) || strpbrk(path, setting->barred_in_path);
}

bool recipe_lacks_helper(const struct recipe *recipe, const struct recipe_values *values)
{
	for (const struct recipe_setting *setting = recipe->settings; setting->variable;
	     setting++) {
		if (lacks_helper(setting, values))
			return true;
	}
	return false;
}

/* Returns the value that a NAME=VALUE gives to the first `length` bytes of `name`, or NULL. */
static const char *value_in(char *const *variables, const char *name, size_t length)
{
	for (; *variables; variables++) {
		if (!strncmp(*variables, name, length) && (*variables)[length] == '=')
			return *variables + length + 1;
	}
	return NULL;
}

static void apply_setting(const struct recipe_setting *setting, const struct recipe_values *values,
			  char *const *environment, struct strings *changes)
{
	const char *name = setting->variable, *old = value_in(environment, name, strlen(name));
	const char *wanted =
		lacks_helper(setting, values) ? setting->value_without_helper : setting->value;

	if (!wanted || value_in(strings_terminated(changes), name, strlen(name)))
		return;

	SCOPED_FREE char *value = recipe_fill_in(wanted, values);

	if (!old || !*old)
		strings_add(changes, "%s=%s%s", name,
			    !old && setting->keeps_default ? setting->separator : "", value);
	else if (setting->separator && !strstr(old, value))
		strings_add(changes, "%s=%s%s%s", name, old, setting->separator, value);
}

void recipe_apply(const struct recipe *recipe, const struct recipe_values *values,
		  char *const *environment, struct strings *changes)
{
	for (const struct recipe_setting *setting = recipe->settings; setting->variable; setting++)
		apply_setting(setting, values, environment, changes);
}

/* Runs the recipe's probe in `scratch`, which gets whatever that writes. */
static bool passes_probe(const struct recipe *recipe, const char *program,
			 struct recipe_values values, const char *scratch)
{
	SCOPED_FREE char *named =
		strchr(program, '/') && !strcmp(path_name(program), *recipe->probe)
			? path_absolute(program)
			: NULL;
	SCOPED(strings) words = { 0 };
	struct error ignored;

	values.dumps = scratch;
	strings_add(&words, "env");
	recipe_apply(recipe, &values, environ, &words);
	strings_add(&words, "%s", named ?: *recipe->probe);
	strings_add_list(&words, recipe->probe + 1);

	struct trial trial = { .words = (const char *const *)strings_terminated(&words),
			       .directory = scratch,
			       .time_limit = PROBE_SECONDS };

	return trial_run(&trial, &ignored) && trial.verdict == VERDICT_PASSED;
}

bool recipes_apply_all(const char *program, const struct recipe_values *values,
		       struct strings *changes, struct error *err)
{
	SCOPED_FREE char *prefix = path_join(temporary_root(), "pjit");
	char *scratch = temporary_directory(prefix, err);
	const struct recipe *recipe;

	if (!scratch)
		return false;
	for (size_t i = 0; (recipe = recipe_at(i)); i++) {
		if (!recipe->probe || passes_probe(recipe, program, *values, scratch))
			recipe_apply(recipe, values, environ, changes);
	}
	temporary_remove(scratch);
	return true;
}

const struct recipe *recipe_for_command(const char *name)
{
	const struct recipe *recipe = recipe_for_object(name);
	SCOPED_FREE char *directories = must_strdup(strchr(name, '/') ? "" : getenv("PATH") ?: "");

	for (char *rest = directories, *directory; !recipe && (directory = strsep(&rest, ":"));) {
		SCOPED_FREE char *path =
			*directory ? path_join(directory, name) : must_strdup(name);
		SCOPED(input) script = { 0 };
		struct error ignored;

		if (access(path, X_OK) || !input_open(&script, path, &ignored))
			continue;

		struct cursor text = input_cursor(&script, false), line = cursor_line(&text);
		SCOPED_FREE char *first =
			must_strndup((const char *)line.data, min_u64(line.left, PATH_MAX));

		/* The interpreter is mostly the last word, as in "#!/usr/bin/env python3". */
		return starts_with(first, "#!")
			       ? recipe_for_object(strrchr(first, ' ') ? strrchr(first, ' ') + 1
								       : first)
			       : NULL;
	}
	return recipe;
}

void environment_with(const struct strings *changes, struct strings *environment)
{
	vector_each(change, changes)
		strings_add(environment, "%s", *change);

	SCOPED(strings) unchanged = { 0 };

	for (char **variable = environ; *variable; variable++) {
		if (!value_in(strings_terminated(environment), *variable, strcspn(*variable, "=")))
			strings_add(&unchanged, "%s", *variable);
	}
	strings_add_list(environment, (const char *const *)strings_terminated(&unchanged));
}

void buffer_assignments(struct buffer *b, const struct strings *changes, const char *after)
{
	vector_each(change, changes) {
		size_t length = strcspn(*change, "=") + 1;

		buffer_bytes(b, *change, length);
		buffer_shell_word(b, *change + length);
		buffer_text(b, after);
	}
}
