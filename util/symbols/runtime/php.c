// SPDX-License-Identifier: GPL-2.0-only
/* PHP. A name reads "JIT$Shop::total", or "TRACE-3$Shop::total$16" for a trace from line 16 on. */
#include "util/symbols/runtime/dialect.h"

static const struct role_rule natives[] = {
	{ "execute_ex", ROLE_INTERPRETER },
	{ "ZEND_", ROLE_INTERPRETER },
	{ "zend_gc_collect_cycles", ROLE_GC },
	{ "zend_compile", ROLE_COMPILER },
	{ "compile_file", ROLE_COMPILER },
	{ "compile_string", ROLE_COMPILER },
	{ "zendparse", ROLE_COMPILER },
	{ "zend_optimize", ROLE_COMPILER },
	{ "zend_jit_compile_", ROLE_COMPILER },
	{ "zend_jit_op_array", ROLE_COMPILER },
	{ NULL, ROLE_RUNTIME },
};

/*
 * From PHP 8.4 on, a closure is "{closure:Shop::total():12}", which tells where it is defined. A
 * compiled one may also have its file and line, as in "{closure:f():12}:/srv/shop.php:12".
 */
static void split_closure(struct span name, struct jit_name *parts)
{
	struct span place = name;

	while (cut_head(&place, "}:/", NULL) && !span_find(place, "}")) {
		parts->func = span_between(name.text, place.text - strlen(":/"));
		parts->file = span_between(place.text - 1, span_end(place));
		cut_number(&parts->file, ":", &parts->line);
	}
}

static bool split_name(struct span name, struct jit_name *parts)
{
	if (span_starts(name, "JIT$$") || span_starts(name, "jit$$")) {
		parts->role = ROLE_RUNTIME;
		return true;
	}
	if (span_starts(name, "TRACE-") && cut_head(&name, "$", NULL))
		cut_number(&name, "$", NULL);
	else if (!cut_prefix(&name, "JIT$"))
		return false;
	parts->func = name;
	if (span_find(name, "{closure"))
		split_closure(name, parts);
	/* Code outside of any function is named after its file. */
	if (span_starts(name, "/")) {
		parts->file = name;
		parts->func = span_of("{main}");
	}
	return true;
}

static enum role role_of_native(struct span name, struct span file)
{
	if (is_named_after(file, "php") || is_named_after(file, "libphp") ||
	    is_named_after(file, "opcache"))
		return role_by_rules(natives, name);
	return ROLE_NONE;
}

const struct runtime runtime_php = {
	.nameless = (const char *const[]){ "{closure}", NULL },
	.split_name = split_name,
	.role_of_native = role_of_native,
	.package_paths = (const char *const[]){ "/vendor/", NULL },
	.advice.for_names =
		"perf record -k mono -g -- php -d opcache.enable_cli=1 -d opcache.jit=tracing \\\n-d opcache.jit_buffer_size=64M -d opcache.jit_debug=0x20 ...\n# If `php -v` names no OPcache, both need -d zend_extension=opcache",
	.advice.oldest_release = "PHP 8.0",
	.advice.for_frames = "PHP's JIT keeps no frames, so its functions have no callers",
	.recipes = { { "PHP",
		       .side_effect =
			       "PHP names only what its JIT compiles, so the JIT was on; without it, loops and arithmetic take several times their share here",
		       .settings = RECIPE_SETTINGS({ "PHP_INI_SCAN_DIR", RECIPE_HELPERS, ":",
						     .keeps_default = true, .helper = "opcache.ini",
						     .barred_in_path = ":" }) } },
};
