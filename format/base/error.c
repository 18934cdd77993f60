// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(struct error *err, const char *format, ...)
{
	va_list args;

	*err = (struct error){ .offset = NO_OFFSET };
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	return false;
}

bool fail_at(struct error *err, enum finding_id finding, struct place place, const char *format,
	     ...)
{
	va_list args;

	*err = (struct error){ .finding = finding, .offset = place.offset };
	snprintf(err->file, sizeof(err->file), "%s", place.file);
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	return false;
}

bool fail_errno(struct error *err, const char *file, const char *action)
{
	int code = errno;

	fail_at(err, FINDING_NONE, whole_file(file), "cannot %s: %s", action, strerror(code));
	err->system_error = code;
	return false;
}
