// Times one benchmark on a device and on the CPU, and compares their results. A benchmark is a
// program whose comments say how to draw each input, and how far results may differ:
//
//     // tolerance: 0 2e-05
//     // input: normal 0 1
//     // input: integers 0 200000
#ifndef YOKE_FRONTENDS_COMMAND_QUALIFY_BENCHMARK_H
#define YOKE_FRONTENDS_COMMAND_QUALIFY_BENCHMARK_H

#include "frontends/command/command.h"

typedef struct {
    yoke_context *device, *cpu;
} Rivals;

typedef struct {
    double device_ms, cpu_ms;
    double bytes; // of the inputs and the results
    bool agrees;
} Score;

MUST_USE Error *run_benchmark(Rivals rivals, const char *name, const char *source, Score *score);

#endif
