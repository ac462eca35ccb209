// Floats as decimal text, whatever the process's locale.
#ifndef YOKE_IR_TEXT_DECIMAL_H
#define YOKE_IR_TEXT_DECIMAL_H

#include "ir/element.h"
#include "support/text.h"

// The bits that a decimal number rounds to, once. The text must be digits with an optional sign,
// point and exponent.
uint64_t float_from_decimal(Element element, const char *chars, size_t length);
// Appends a decimal that reads back to the same bits, or else those bits in hexadecimal.
void float_to_text(Text *text, Element element, uint64_t bits);

#endif
