#include <stdint.h>

typedef uint64_t Key;

#include "backends/cpu/top_k/rows.h"

void top_k_with_64_bit_keys(const Job *job) {
    run_job(job);
}
