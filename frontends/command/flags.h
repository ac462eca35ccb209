// The flags: the command's own, and then the options of the library.
#ifndef YOKE_FRONTENDS_COMMAND_FLAGS_H
#define YOKE_FRONTENDS_COMMAND_FLAGS_H

#include "frontends/command/command.h"

typedef struct {
    const char *name;
    const char *values; // NULL for a switch
    const char *help;
    size_t field;         // of the Job, for the command's own flags
    const char *variable; // for the library's
} Flag;

// False past the last.
bool flag_at(int index, Flag *flag);
bool takes_flag(const Verb *verb, const char *name);

#endif
