// Measures what no program can beat on this machine, and prints it as JSON: the rate of fused
// multiply-adds, and that of reading memory at several sizes. limits.py compiles it for the host.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

enum {
    CHAINS = 12, // independent sums: more than latency times the number of units
    STREAMS = 8, // side by side, to keep the prefetchers busy
    STEPS = 1 << 20,
    TRIALS = 9,
    MAX_THREADS = 1024,
    HUGE_PAGE = 2 << 20,
};

static const size_t SMALLEST = 1 << 20, LARGEST = 512 << 20, LEAST_READ = 64 << 20;

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));

typedef struct {
    const Vector *data;
    size_t count, passes;
    float result; // keeps the work alive
} Share;

static void *multiply_add(void *argument) {
    Share *share = argument;
    Vector sums[CHAINS], factor = share->data[0];
    memcpy(sums, share->data, sizeof sums);
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll CHAINS
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + factor;
    for (int i = 0; i < CHAINS; i++)
        share->result += sums[i][0];
    return NULL;
}

static void *read_share(void *argument) {
    Share *share = argument;
    Vector sums[STREAMS] = {0};
    size_t length = share->count / STREAMS;
    for (size_t pass = 0; pass < share->passes; pass++)
        for (size_t at = 0; at < length; at++)
#pragma GCC unroll STREAMS
            for (size_t i = 0; i < STREAMS; i++)
                sums[i] += share->data[i * length + at];
    for (int i = 0; i < STREAMS; i++)
        share->result += sums[i][0];
    return NULL;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// The shortest time in which the threads each go through their part of the data.
static double best_time(void *(*work)(void *), int threads, Share whole) {
    double best = 1e9;
    for (int trial = 0; trial < TRIALS; trial++) {
        pthread_t handles[MAX_THREADS];
        Share shares[MAX_THREADS];
        size_t each = whole.count / (size_t)threads;
        double start = seconds();
        for (int t = 0; t < threads; t++) {
            shares[t] = (Share){whole.data + (size_t)t * each, each, whole.passes};
            if (pthread_create(&handles[t], NULL, work, &shares[t]))
                abort();
        }
        for (int t = 0; t < threads; t++)
            pthread_join(handles[t], NULL);
        double time = seconds() - start;
        best = time < best ? time : best;
    }
    return best;
}

int main(int argc, char **argv) {
    int threads = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > MAX_THREADS) {
        (void)fputs("usage: limits THREADS\n", stderr);
        return 2;
    }
    Vector *data = aligned_alloc(HUGE_PAGE, LARGEST);
    if (!data)
        abort();
    (void)madvise(data, LARGEST, MADV_HUGEPAGE);
    memset(data, 0, LARGEST);

    double flops = 2.0 * threads * STEPS * CHAINS * sizeof(Vector) / sizeof(float);
    printf("{\"f32_flops\": %.4g, \"read_rates\": {",
           flops / best_time(multiply_add, threads, (Share){data, LARGEST / sizeof *data}));
    for (size_t bytes = SMALLEST; bytes <= LARGEST; bytes *= 2) {
        Share whole = {data, bytes / sizeof *data, (LEAST_READ + bytes - 1) / bytes};
        printf("%s\"%zu\": %.4g", bytes == SMALLEST ? "" : ", ", bytes,
               (double)(bytes * whole.passes) / best_time(read_share, threads, whole));
    }
    puts("}}");
    free(data);
    return 0;
}
