// SPDX-License-Identifier: GPL-2.0-only
/*
 * Folds each run of an async runtime's frames into one. The arguments are the beginnings of its
 * functions' names; without any, those of Tokio. The first also names the frame that is left.
 *
 *	cc -shared -fPIC -o fold.so fold.c
 *	pjit export --plugin fold.so -o flamegraph.html
 */
#include <pjit/plugin.h>
#include <stdio.h>
#include <string.h>

static const char *const tokio[] = { "tokio::",	   "core::future::",	   "core::pin::",
				     "std::panic", "std::thread::local::", NULL };
static const char *const *prefixes = tokio;
static char folded_name[256];

static int start(const struct pjit_host *host, void **data, int argc, const char *const *argv)
{
	(void)host, (void)data;
	if (argc)
		prefixes = argv;
	snprintf(folded_name, sizeof(folded_name), "[%s...]", prefixes[0]);
	return 0;
}

static int is_the_runtimes(const struct pjit_frame *frame)
{
	/* A Rust method of a trait begins with "<". */
	const char *func = frame && frame->func ? frame->func + (*frame->func == '<') : "";

	for (const char *const *prefix = prefixes; *prefix; prefix++) {
		if (!strncmp(func, *prefix, strlen(*prefix)))
			return 1;
	}
	return 0;
}

static int fold(const struct pjit_host *host, void *data, const struct pjit_sample *sample)
{
	(void)data, (void)sample;
	for (size_t i = 0; host->frame(host, i); i++) {
		if (!is_the_runtimes(host->frame(host, i)))
			continue;
		host->hide_frame(host, i);
		if (!is_the_runtimes(host->frame(host, i + 1)))
			host->insert_frame(host, i + 1, folded_name, NULL, 0);
	}
	return 0;
}

const struct pjit_plugin pjit_plugin = {
	PJIT_PLUGIN_HEAD,
	.flags = PJIT_PLUGIN_STACK_ONLY,
	.start = start,
	.sample = fold,
};
