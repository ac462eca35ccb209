// Tells one build of yoke from every other, by the hash that the linker put in it.
#ifndef YOKE_SUPPORT_BUILD_ID_H
#define YOKE_SUPPORT_BUILD_ID_H

#include "support/text.h"

// Appends the id of the library or program that this code is part of. False if it has none.
MUST_USE bool append_build_id(Text *text);

#endif
