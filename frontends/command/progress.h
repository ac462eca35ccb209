// A line on standard error that says what the command is doing, and for how long it has. It is
// drawn only on a terminal, and leaves nothing behind. Any thread may call these.
#ifndef YOKE_FRONTENDS_COMMAND_PROGRESS_H
#define YOKE_FRONTENDS_COMMAND_PROGRESS_H

#include "support/base.h"

typedef struct Progress Progress;

// NULL where nothing is to be drawn. The others accept NULL.
Progress *progress_new(void);
void progress_free(Progress *progress);

void progress_show(Progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);
// Until the next progress_show. Call it before printing anything.
void progress_hide(Progress *progress);
// Prints a line on standard error, above the progress.
void progress_interject(Progress *progress, const char *label, const char *message);

#endif
