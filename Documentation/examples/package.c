// SPDX-License-Identifier: GPL-2.0-only
/*
 * Labels each sample with the npm package or the Rust crate of its innermost frame that has source.
 *
 *	cc -shared -fPIC -o package.so package.c
 *	pjit report --plugin package.so --sort package
 */
#include <pjit/plugin.h>
#include <stdio.h>
#include <string.h>

/* What follows the last `part` in the path, or NULL. */
static const char *after_last(const char *path, const char *part)
{
	const char *found = NULL;

	while ((path = strstr(path, part)))
		found = path += strlen(part);
	return found;
}

static void name_package(const char *file, char *name, size_t room)
{
	const char *npm = after_last(file, "node_modules/");
	const char *registry = after_last(file, "/registry/src/");
	const char *crate = registry ? strchr(registry, '/') : NULL;

	if (npm) {
		size_t scope = *npm == '@' ? strcspn(npm, "/") : 0;

		scope += scope && npm[scope];
		snprintf(name, room, "%.*s", (int)(scope + strcspn(npm + scope, "/")), npm);
	} else if (crate) {
		snprintf(name, room, "%.*s", (int)strcspn(crate + 1, "/"), crate + 1);
	} else {
		int is_standard = !strncmp(file, "node:", 5) || !strncmp(file, "/rustc/", 7);

		snprintf(name, room, "%s", is_standard ? "(standard library)" : "(own code)");
	}
}

static int label_sample(const struct pjit_host *host, void *data, const struct pjit_sample *sample)
{
	const struct pjit_frame *frame;
	char name[256] = "(no source)";

	(void)data, (void)sample;
	for (size_t i = 0; (frame = host->frame(host, i)); i++) {
		/* The C library and the runtime work for whoever calls them. */
		if (frame->file && (frame->flags & PJIT_FRAME_JIT || strstr(frame->file, ".rs"))) {
			name_package(frame->file, name, sizeof(name));
			break;
		}
	}
	host->add_label(host, "package", name);
	return 0;
}

const struct pjit_plugin pjit_plugin = {
	PJIT_PLUGIN_HEAD,
	.flags = PJIT_PLUGIN_STACK_ONLY,
	.sample = label_sample,
};
