// LLVM is not instrumented, so ThreadSanitizer sees its calls but not the atomics that order them.

// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);

const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libLLVM\nrace:libLLVM\n";
}
// NOLINTEND(bugprone-reserved-identifier)
