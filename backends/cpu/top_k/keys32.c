#include <stdint.h>

typedef uint32_t Key;

#include "backends/cpu/top_k/rows.h"

void top_k_with_32_bit_keys(const Job *job) {
    run_job(job);
}
