#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "frontends/command/command.h"

enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

const Verb VERBS[] = {
    {"run", "PROGRAM [INPUT...]", "run a program, and print or save its results", 1, INT_MAX,
     "output stats trace", verb_run},
    {"bench", "PROGRAM [INPUT...]", "time compiling a program, and running it", 1, INT_MAX,
     "json trace", verb_bench},
    {"plan", "PROGRAM [INPUT...]", "show what would run on which device, and why", 1, INT_MAX,
     "json dot", verb_plan},
    {"opt", "PROGRAM", "print a program after the rewrites", 1, 1, "passes", verb_opt},
    {"check", "PATH...", "test the devices on files or folders of programs", 1, INT_MAX,
     "exceptions shard sizes", verb_check},
    {"info", "PROGRAM", "list a program's inputs and results", 1, 1, "", verb_info},
    {"devices", "", "list this machine's devices", 0, 0, "json calibrate", verb_devices},
    {"qualify", "[FOLDER]", "test and time an OpenCL device, and print a report", 0, 1, "",
     verb_qualify},
    {NULL},
};

void print_text(char *text) {
    (void)fputs(text, stdout);
    yoke_text_free(text);
}

static void free_job(Job *job) {
    close_files(job);
    draft_free(job->stats_draft);
    unload_program(job);
    yoke_context_free(job->context);
    yoke_options_free(job->options);
    file_release(&job->source);
    arena_free(job->arena);
}

static Error *do_job(Job *job) {
    if (job->help)
        print_help(job->verb);
    else if (job->version)
        printf("yoke %s\n", yoke_version());
    else
        TRY(job->verb->run(job));
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_new(ERROR_IO, "standard output: %s", strerror(errno));
    return NULL;
}

static void report(Error *error, const char *hint) {
    (void)fprintf(stderr, "%s%s\n%s", error->located ? "" : "yoke: ", error->message, hint);
    error_free(error);
}

static void print_warning(void *user, const yoke_error *warning) {
    (void)user;
    (void)fprintf(stderr, "yoke: warning: %s\n", yoke_error_message(warning));
}

int main(int argc, char **argv) {
    (void)signal(SIGXFSZ, SIG_IGN); // a write past the file size limit fails like any other
    Job job = {.arena = arena_new(), .options = yoke_options_new()};
    yoke_options_on_warning(job.options, print_warning, NULL);
    int status = EXIT_USAGE;
    Error *error = read_arguments(&job, argc, argv);
    if (error) {
        report(error, "See 'yoke --help'.\n");
    } else {
        error = do_job(&job);
        status = error || job.failed ? EXIT_FAILED : EXIT_OK;
        if (error)
            report(error, "");
    }
    free_job(&job);
    return status;
}
