// A forked child works, or is told why not. faults_test.c has the same for OpenCL.
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/contexts.h"

enum { LENGTH = 1 << 20 }; // enough for the pool's threads to share
enum { PATIENCE_SECONDS = 600 };
typedef enum { WORKED, REFUSED, FAILED } Outcome;

typedef struct {
    yoke_context *context;
    yoke_program *program;
    yoke_tensor *input;
    int factor;
} Job;

// None of these uses an assertion, so that any thread or process may call them.

static Error *read_job(Job *job, const char *prelude) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   "func.func @main(%%x: tensor<?xi32>) -> tensor<?xi32> {\n"
                   "  %s\n"
                   "  %%factor = stablehlo.constant dense<%d> : tensor<i32>\n"
                   "  %%y = chlo.broadcast_multiply %%x, %%factor\n"
                   "    : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>\n"
                   "  return %%y : tensor<?xi32>\n"
                   "}",
                   prelude, job->factor);
    TRY(yoke_program_read(job->context, "job", text, strlen(text), NULL, &job->program));
    void *data;
    TRY(yoke_tensor_new(job->context, (yoke_type){YOKE_I32, 1, &(int64_t){LENGTH}}, &job->input,
                        &data));
    memset(data, 1, sizeof(int32_t[LENGTH]));
    return NULL;
}

static Error *run_job(const Job *job) {
    yoke_tensor *result;
    TRY(yoke_program_run(job->program, &job->input, 1, &result, 1));
    const void *data;
    Error *error = yoke_tensor_data(result, &data);
    for (int i = 0; !error && i < LENGTH; i += 1023)
        if (((const uint32_t *)data)[i] != 0x01010101U * job->factor)
            error = error_new(ERROR_INTERNAL, "a wrong result");
    yoke_tensor_free(result);
    return error;
}

static void free_job(const Job *job) {
    yoke_tensor_free(job->input);
    yoke_program_free(job->program);
}

static Error *do_new_job(yoke_context *context, int factor) {
    Job job = {context, .factor = factor};
    Error *error = read_job(&job, "");
    error = error ? error : run_job(&job);
    free_job(&job);
    return error;
}

static Error *start_afresh(int factor) {
    yoke_options *options = yoke_options_new();
    yoke_context *context = NULL;
    Error *error = yoke_options_set(options, "device", "cpu");
    error = error ? error : yoke_context_new(options, &context);
    error = error ? error : do_new_job(context, factor);
    yoke_context_free(context);
    yoke_options_free(options);
    return error;
}

static Outcome outcome_of(Error *error) {
    Outcome outcome = !error ? WORKED : strstr(error->message, "was forked") ? REFUSED : FAILED;
    error_free(error);
    return outcome;
}

// What a child got from the job that it inherited, from a new one, and from a new context.
typedef struct {
    Outcome inherited, compiled, afresh;
} Outcomes;

static Outcomes fork_and_try(const Job *job) {
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        int status = outcome_of(run_job(job));
        status |= outcome_of(do_new_job(job->context, 1001)) << 2;
        free_job(job);
        yoke_context_free(job->context);
        _exit(status | outcome_of(start_afresh(1002)) << 4);
    }
    int status = -1;
    CU_ASSERT(child > 0 && waitpid(child, &status, 0) == child);
    if (!CHECK(WIFEXITED(status), "the child ended by signal %d", WTERMSIG(status)))
        return (Outcomes){FAILED, FAILED, FAILED};
    status = WEXITSTATUS(status);
    return (Outcomes){status & 3, status >> 2 & 3, status >> 4};
}

static Job warm_job(void) {
    Job job = {test_context("device=cpu threads=3"), .factor = 3};
    ASSERT_OK(read_job(&job, ""));
    ASSERT_OK(run_job(&job));
    return job;
}

static void end_job(const Job *job) {
    ASSERT_OK(run_job(job));
    free_job(job);
    yoke_context_free(job->context);
}

static void the_child_of_an_idle_parent_works(void) {
    Job job = warm_job();
    Outcomes got = fork_and_try(&job);
    CU_ASSERT(got.inherited == WORKED && got.compiled == WORKED && got.afresh == WORKED);
    end_job(&job);
}

static sem_t is_inside, may_go_on;

static void pause_inside(void *user, yoke_custom_call *call) {
    (void)user, (void)call;
    sem_post(&is_inside);
    sem_wait(&may_go_on);
}

static void *run_on_thread(void *job) {
    return run_job(job);
}

static void a_fork_during_a_run_costs_only_that_context(void) {
    Job job = warm_job(), paused = {job.context, .factor = 3};
    sem_init(&is_inside, 0, 0);
    sem_init(&may_go_on, 0, 0);
    ASSERT_OK(yoke_custom_call_register(job.context, "pause", pause_inside, NULL));
    ASSERT_OK(
        read_job(&paused, "stablehlo.custom_call @pause() {has_side_effect = true} : () -> ()"));
    pthread_t thread;
    CU_ASSERT_FATAL(pthread_create(&thread, NULL, run_on_thread, &paused) == 0);
    sem_wait(&is_inside);
    Outcomes got = fork_and_try(&job);
    CU_ASSERT(got.inherited == REFUSED && got.compiled == REFUSED && got.afresh == WORKED);
    sem_post(&may_go_on);
    void *error;
    pthread_join(thread, &error);
    ASSERT_OK(error);
    free_job(&paused);
    end_job(&job);
}

static atomic_bool may_rest;

static void *keep_running(void *job) {
    while (!may_rest)
        TRY(run_job(job));
    return NULL;
}

static void *keep_compiling(void *unused) {
    (void)unused;
    for (int factor = 2; !may_rest; factor++)
        TRY(start_afresh(factor));
    return NULL;
}

// It goes on until some forks have come at the worst of moments.
static void fork_beside(void *(*work)(void *), bool awaits_compiling) {
    enum { BAD_MOMENTS = 8, MOST_FORKS = 1000 };
    Job job = warm_job();
    may_rest = false;
    pthread_t thread;
    CU_ASSERT_FATAL(pthread_create(&thread, NULL, work, &job) == 0);
    int met = 0;
    for (int i = 0; met < BAD_MOMENTS && i < MOST_FORKS; i++) {
        Outcomes got = fork_and_try(&job);
        CU_ASSERT(got.inherited != FAILED && got.compiled != FAILED && got.afresh != FAILED);
        CU_ASSERT((awaits_compiling ? got.inherited : got.afresh) == WORKED);
        met += (awaits_compiling ? got.afresh : got.inherited) == REFUSED;
    }
    CU_ASSERT_EQUAL(met, BAD_MOMENTS);
    may_rest = true;
    void *error;
    pthread_join(thread, &error);
    ASSERT_OK(error);
    end_job(&job);
}

static void forks_beside_a_thread_that_runs(void) {
    fork_beside(keep_running, false);
}

static void forks_beside_a_thread_that_compiles(void) {
    fork_beside(keep_compiling, true);
}

TEST_MAIN(TEST(the_child_of_an_idle_parent_works),
          TEST(a_fork_during_a_run_costs_only_that_context), TEST(forks_beside_a_thread_that_runs),
          TEST(forks_beside_a_thread_that_compiles))
