/* What the user is told of a program that is recorded only in part, or not at all. */
#pragma once

#include "formats/native/writer.h"
#include "record/session.h"

/* What follows a program's name in a sentence on why it cannot be recorded. */
const char *tm_problem_text(TmProblem problem);
/* Adds the notice of a problem to the trace. */
void tm_problem_notice(TmNativeWriter *writer, TmProblem problem, const char *program);
