// SPDX-License-Identifier: GPL-2.0-only
/* A tool that does all that any command could: it unwinds each sample and names each frame. */
#pragma once

#include "util/session/session.h"

/* Afterwards the session has opened every file that a result can depend on. Starts zeroed. */
struct tool *survey_tool(struct tool *tool);

/* After that pass: also opens each source file that a frame lies in. */
void survey_sources(struct session *session);
