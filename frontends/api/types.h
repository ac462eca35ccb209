// Between the public types and the IR's.
#ifndef YOKE_FRONTENDS_API_TYPES_H
#define YOKE_FRONTENDS_API_TYPES_H

#include "ir/type.h"
#include "support/error.h"
#include "yoke.h"

// Both results share their argument's dimensions.
yoke_type type_export(Type type);
// Refuses all but a static type whose size in bytes fits.
MUST_USE Error *type_import(yoke_type type, Type *imported);

#endif
