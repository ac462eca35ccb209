// yoke: compiles StableHLO and runs it on the CPU and on OpenCL devices.
//
//     yoke_context_new(NULL, &context);
//     yoke_program_load(context, "model.mlir", NULL, &program);
//     yoke_tensor_wrap(context, yoke_program_input_type(program, 0), data, &input);
//     yoke_program_run(program, &input, 1, &result, 1);
//     yoke_tensor_data(result, &answer);
//
// Errors. A function that can fail returns NULL, or an error for the caller to free. After a
// failure, any handle or text that it would have given is NULL.
//
// Ownership. What a function gives through a `T **` is the caller's, to free with T's own function.
// Those all accept NULL, and may be called in any order: a handle keeps alive what it needs. A
// `const` pointer lasts as long as the handle it came from. Arguments are not kept after the call,
// but for yoke_tensor_wrap's, yoke_tensor_share's and yoke_call_set_buffer's.
//
// Threads. Any function may be called from several threads at once, on the same handles, unless it
// says otherwise. A handle must not be freed while a call is using it.
//
// Forks. A child may go on using the CPU, and the handles that it inherits. If another thread was
// inside yoke at the fork, what that thread was using gives YOKE_DEVICE instead, and so does
// OpenCL.
#ifndef YOKE_H
#define YOKE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define YOKE_API __attribute__((visibility("default")))
#define YOKE_FALLIBLE YOKE_API __attribute__((warn_unused_result))
#else
#define YOKE_API
#define YOKE_FALLIBLE
#endif

typedef struct yoke_error yoke_error;
typedef struct yoke_options yoke_options;
typedef struct yoke_context yoke_context; // a set of open devices
typedef struct yoke_program yoke_program;
typedef struct yoke_tensor yoke_tensor;
typedef struct yoke_call yoke_call;     // a way to run a program
typedef struct yoke_arrays yoke_arrays; // an open file of arrays

// Such as "0.1.0".
YOKE_API const char *yoke_version(void);

// ---- Errors

// Later versions may add values to this enum, and to the others.
typedef enum yoke_status {
    YOKE_OK = 0,
    YOKE_INVALID = 1,     // the program, an input or an option is wrong
    YOKE_UNSUPPORTED = 2, // valid, but outside what yoke or the chosen devices do
    YOKE_IO = 3,
    YOKE_OUT_OF_MEMORY = 4,
    YOKE_DEVICE = 5,    // a device or its driver is missing, or has failed
    YOKE_INTERNAL = 6,  // a fault in yoke
    YOKE_CANCELLED = 7, // by yoke_call_set_cancelled
} yoke_status;

// YOKE_OK and "" for NULL.
YOKE_API yoke_status yoke_error_status(const yoke_error *error);
YOKE_API const char *yoke_error_message(const yoke_error *error);
YOKE_API void yoke_error_free(yoke_error *error);

// ---- Options and contexts

// Options have the names and values of the command's flags: ("device", "cpu,opencl"). One that is
// not set is read from the environment (YOKE_DEVICE), or else has its default. Wherever options are
// taken, NULL sets none, and those that have no bearing on the call are ignored.
YOKE_API yoke_options *yoke_options_new(void);
// A NULL value unsets the option. No other thread may be using `options`.
YOKE_FALLIBLE yoke_error *yoke_options_set(yoke_options *options, const char *name,
                                           const char *value);
YOKE_API void yoke_options_free(yoke_options *options);

// A warning is a failure that yoke got round, as when "auto" gives up a device. It lasts for one
// call of the handler, which runs inside whichever call met the failure, and so perhaps on several
// threads at once. The handler must call nothing but yoke_error_status and yoke_error_message.
typedef void yoke_warning_handler(void *user, const yoke_error *warning);
// A context made with these options keeps the handler and `user` until it and all its programs are
// freed. Without one, warnings are dropped. No other thread may be using `options`.
YOKE_API void yoke_options_on_warning(yoke_options *options, yoke_warning_handler *handler,
                                      void *user);
// yoke_calibrate and yoke_program_tune call this, on their caller's thread, before each step.
// `done` of `total` are behind them, which calibration counts afresh for each device. The text
// lasts for the call, in which nothing of yoke's may be called.
typedef void yoke_progress_handler(void *user, const char *step, int done, int total);
YOKE_API void yoke_options_on_progress(yoke_options *options, yoke_progress_handler *handler,
                                       void *user);

// Opens the devices. The options also become the defaults of the context's programs.
YOKE_FALLIBLE yoke_error *yoke_context_new(const yoke_options *options, yoke_context **context);
YOKE_API void yoke_context_free(yoke_context *context);

// A launch or a transfer. It lasts for one call of the handler, and later versions may add fields
// at the end.
typedef struct yoke_span {
    const char *device, *name; // as in the plan
    const char *scope;         // where in the source, as jax.named_scope gives it; or ""
    int direction;             // 1 for a transfer to the device, -1 for one from it, and else 0
    int64_t bytes;             // that it moved
    int64_t start, end;        // in nanoseconds of CLOCK_MONOTONIC
} yoke_span;

typedef void yoke_span_handler(void *user, const yoke_span *span);
// Shows the handler each step of the runs that begin from now on, on their own threads. It must
// call nothing of yoke's. NULL stops that, for all but the runs under way.
YOKE_API void yoke_context_on_span(yoke_context *context, yoke_span_handler *handler, void *user);

// ---- Tensors

// A type narrower than a byte takes the low bits of a whole one, and YOKE_I1 holds 0 or 1.
typedef enum yoke_element {
    YOKE_NO_ELEMENT = 0,
    YOKE_I1 = 1,
    YOKE_I2 = 2,
    YOKE_I4 = 3,
    YOKE_I8 = 4,
    YOKE_I16 = 5,
    YOKE_I32 = 6,
    YOKE_I64 = 7,
    YOKE_UI2 = 8,
    YOKE_UI4 = 9,
    YOKE_UI8 = 10,
    YOKE_UI16 = 11,
    YOKE_UI32 = 12,
    YOKE_UI64 = 13,
    YOKE_F16 = 14,
    YOKE_BF16 = 15,
    YOKE_F32 = 16,
    YOKE_F64 = 17,
    YOKE_C64 = 18, // two f32: the real part, then the imaginary
    YOKE_C128 = 19,
    YOKE_F4E2M1FN = 20,
    YOKE_F6E2M3FN = 21,
    YOKE_F6E3M2FN = 22,
    YOKE_F8E3M4 = 23,
    YOKE_F8E4M3 = 24,
    YOKE_F8E4M3FN = 25,
    YOKE_F8E4M3FNUZ = 26,
    YOKE_F8E4M3B11FNUZ = 27,
    YOKE_F8E5M2 = 28,
    YOKE_F8E5M2FNUZ = 29,
    YOKE_F8E8M0FNU = 30,
} yoke_element;

// As StableHLO spells it, and in bytes. NULL and 0 for a value that names no type.
YOKE_API const char *yoke_element_name(yoke_element element);
YOKE_API size_t yoke_element_size(yoke_element element);

// In a program's types, a rank or a dimension that each call may choose.
enum { YOKE_UNKNOWN = -1 };

// Elements are dense and row-major. `dims` belongs to whoever supplied the type.
typedef struct yoke_type {
    yoke_element element;
    int rank;
    const int64_t *dims;
} yoke_type;

// Allocates a tensor, for the caller to fill through `*data` before its first use. From then on it
// never changes, so it is copied to a device at most once and stays there: use this for weights.
YOKE_FALLIBLE yoke_error *yoke_tensor_new(yoke_context *context, yoke_type type,
                                          yoke_tensor **tensor, void **data);
// A view of the caller's memory, which must be aligned for its elements and outlive the tensor. It
// may change between runs: the CPU reads it in place, and other devices copy it for each run.
YOKE_FALLIBLE yoke_error *yoke_tensor_wrap(yoke_context *context, yoke_type type, const void *data,
                                           yoke_tensor **tensor);
// The same, of memory that does not change while the tensor lives, so that it is copied to a device
// at most once. It is never written, even if the tensor is donated.
YOKE_FALLIBLE yoke_error *yoke_tensor_share(yoke_context *context, yoke_type type, const void *data,
                                            yoke_tensor **tensor);
YOKE_API void yoke_tensor_free(yoke_tensor *tensor);

YOKE_API yoke_type yoke_tensor_type(const yoke_tensor *tensor);
// The elements in host memory, which the tensor owns. Fetches them from their device if need be.
YOKE_FALLIBLE yoke_error *yoke_tensor_data(yoke_tensor *tensor, const void **data);
// Nonzero if yoke_tensor_data would have nothing to fetch.
YOKE_API int yoke_tensor_is_on_host(const yoke_tensor *tensor);
// Copies the elements into `size` bytes of the caller's, straight from wherever they are.
YOKE_FALLIBLE yoke_error *yoke_tensor_read(yoke_tensor *tensor, void *data, size_t size);
// A tensor with memory of its own, where the original is, that holds what the original holds now.
YOKE_FALLIBLE yoke_error *yoke_tensor_copy(yoke_tensor *tensor, yoke_tensor **copy);
// Nonzero once the tensor has been donated and has lost its elements. It keeps its type and must
// still be freed; any other use is an error.
YOKE_API int yoke_tensor_is_spent(const yoke_tensor *tensor);

// ---- Programs

// Reads, verifies and optimises a program from a file, or from memory with a name for messages.
// It may be StableHLO text, StableHLO bytecode, what jax.export serialised, or a saved program.
YOKE_FALLIBLE yoke_error *yoke_program_load(yoke_context *context, const char *path,
                                            const yoke_options *options, yoke_program **program);
YOKE_FALLIBLE yoke_error *yoke_program_read(yoke_context *context, const char *name,
                                            const void *source, size_t size,
                                            const yoke_options *options, yoke_program **program);
YOKE_API void yoke_program_free(yoke_program *program);

// A tuple counts as its leaves, and a token as nothing. A name is "" if the program gives none.
// An index out of range gives YOKE_NO_ELEMENT or NULL.
YOKE_API int yoke_program_input_count(const yoke_program *program);
YOKE_API yoke_type yoke_program_input_type(const yoke_program *program, int index);
YOKE_API const char *yoke_program_input_name(const yoke_program *program, int index);
// The index of the input with this name, or -1. a.b, a/b and a['b'] are the same name.
YOKE_API int yoke_program_find_input(const yoke_program *program, const char *name);
// Where the input stood among the function's arrays before jax.export dropped the unused ones and
// weights were bound; with the count as the index, how many there were. -1 if out of range.
YOKE_API int yoke_program_input_position(const yoke_program *program, int index);
YOKE_API int yoke_program_result_count(const yoke_program *program);
YOKE_API yoke_type yoke_program_result_type(const yoke_program *program, int index);
YOKE_API const char *yoke_program_result_name(const yoke_program *program, int index);
// Nonzero if the program offers the input for donation, as jax.jit's donate_argnums makes it do.
// That is only advice: see yoke_call_set_donated.
YOKE_API int yoke_program_input_is_donor(const yoke_program *program, int index);
// For a framework that passes tokens: how many stand just before an input or a result, or, with the
// count as the index, after the last.
YOKE_API int yoke_program_tokens_before_input(const yoke_program *program, int index);
YOKE_API int yoke_program_tokens_before_result(const yoke_program *program, int index);

// Runs until the results are complete. The inputs must come from the program's context, and stay
// the caller's; the results become the caller's. The first run with each set of shapes compiles.
YOKE_FALLIBLE yoke_error *yoke_program_run(yoke_program *program, yoke_tensor *const *inputs,
                                           int input_count, yoke_tensor **results,
                                           int result_count);
// Compiles ahead of time for inputs of these types, and so for all others that share their kernels.
YOKE_FALLIBLE yoke_error *yoke_program_compile(yoke_program *program, const yoke_type *inputs,
                                               int input_count);
// The same, for example inputs. A program needs this if a scalar input decides its shapes.
YOKE_FALLIBLE yoke_error *yoke_program_compile_for(yoke_program *program,
                                                   yoke_tensor *const *inputs, int input_count);

// ---- Saved programs: compiled ahead of time, and run without the compiler
//
// libyoke_runtime has this same header, and loads only saved programs. There, the functions that
// need the compiler give YOKE_UNSUPPORTED. A saved program holds machine code: trust it as you
// would a shared library.

#define YOKE_NO_VALUE INT64_MIN

// Compiles for `shape_count` sets of input types, which follow one another in `inputs`, and writes
// a file that yoke_program_load takes. Weights that have been bound go into it. The option "target"
// names the CPUs to compile for. `values` is laid out as `inputs` is, and is read only for the
// scalar inputs that decide shapes; it may be NULL, and an entry may be YOKE_NO_VALUE.
YOKE_FALLIBLE yoke_error *yoke_program_save(yoke_program *program, const char *path,
                                            const yoke_type *inputs, const int64_t *values,
                                            int shape_count, const yoke_options *options);
// For people: a saved program's weights, and the shapes and devices that it was compiled for. ""
// for any other program. Free it with yoke_text_free.
YOKE_FALLIBLE yoke_error *yoke_program_describe(const yoke_program *program, char **text);

// ---- Files of arrays, and weights

// Opens a .npy, a .npz, a .safetensors, the JSON index of several .safetensors, or a GGUF file,
// told apart by content. An array is read when it is loaded or bound, which fails if the file has
// been written to since it was opened; after that, nothing that happens to the file matters. The
// option "mmap" gives up that safety. The descriptor stays the caller's.
YOKE_FALLIBLE yoke_error *yoke_arrays_open(const char *path, yoke_arrays **arrays);
YOKE_FALLIBLE yoke_error *yoke_arrays_open_descriptor(int descriptor, const char *name,
                                                      yoke_arrays **arrays);
YOKE_API void yoke_arrays_free(yoke_arrays *arrays);

// Gives each input that the file has an array for that array, for good: the program's inputs are
// then just the others, in their order. See yoke_arrays_match for `argument`, which may be NULL.
// Arrays for no input are ignored, and it is an error to have only some of an argument's. A failure
// changes nothing. No other thread may be using the program, and it must have no yoke_call.
// Programs of one context that are bound from the same handle share one copy of the weights.
// The weights that are embedded in a saved program may be replaced in this way.
YOKE_FALLIBLE yoke_error *yoke_program_bind(yoke_program *program, yoke_arrays *weights,
                                            const char *argument);
// The same for weights in memory: a tensor, or NULL, for each input. The program keeps each,
// or a reordered copy. So they must not be donated, nor come from yoke_tensor_wrap. The handles
// stay the caller's, and can be freed at once.
YOKE_FALLIBLE yoke_error *yoke_program_bind_tensors(yoke_program *program,
                                                    yoke_tensor *const *weights, int count);

YOKE_API int yoke_arrays_count(const yoke_arrays *arrays);
// "" in a .npy file, and NULL for an index out of range.
YOKE_API const char *yoke_arrays_name(const yoke_arrays *arrays, int index);
// The files that it reads: the one that was opened, and then any shards. NULL past the last.
YOKE_API const char *yoke_arrays_path(const yoke_arrays *arrays, int index);
// What a GGUF file's metadata has for this key, as text: one value, or those of a list. The count
// is 0 if there is no such key.
YOKE_FALLIBLE yoke_error *yoke_arrays_metadata(yoke_arrays *arrays, const char *key,
                                               const char *const **values, int *count);
// Renames the arrays that match `from`, in this handle only, and returns how many there were. A *
// stands for any text, which takes the place of the corresponding * in `to`: ("h.*.w",
// "layers.*.k"). No array is renamed twice. No other thread may be using the handle.
YOKE_API int yoke_arrays_rename(yoke_arrays *arrays, const char *from, const char *to);
// Nonzero if the arrays have an order and no names: it is a .npy, or they are arr_0, arr_1 and so
// on.
YOKE_API int yoke_arrays_are_ordered(const yoke_arrays *arrays);
// Nonzero if the array may go to this input for its position alone: either the array has no name,
// or the input has none and the file is a .npz, which keeps the order of saving.
YOKE_API int yoke_arrays_fits_by_position(const yoke_arrays *arrays, int index,
                                          const yoke_program *program, int input);
// Sets an entry of `inputs` for each array: the index of the input that it is named for, or -1.
// The arrays' names may all lack the same start, such as "params". `argument` is that start, or
// NULL for the one that matches the most inputs.
YOKE_FALLIBLE yoke_error *yoke_arrays_match(const yoke_arrays *arrays, const yoke_program *program,
                                            const char *argument, int *inputs);
// An array as a tensor that fits this input, converted if the program has the option "cast". Like
// one from yoke_tensor_new, it is copied to a device at most once.
YOKE_FALLIBLE yoke_error *yoke_arrays_load(yoke_arrays *arrays, int index,
                                           const yoke_program *program, int input,
                                           yoke_tensor **tensor);
// Writes arr_0, arr_1 and so on: as a .safetensors if the path ends so, and else as a .npz; or one
// tensor if it ends in .npy. The file appears whole or not at all, and is synced to the disk.
YOKE_FALLIBLE yoke_error *yoke_arrays_save(const char *path, yoke_tensor *const *tensors,
                                           int count);

// ---- Calls: runs that give up inputs, write into the caller's memory, or can be cancelled

// A new call runs just as yoke_program_run does. What is set holds for all its later runs. No other
// thread may be using a call while its donations or buffers are being set.
YOKE_API yoke_call *yoke_call_new(yoke_program *program);
YOKE_API void yoke_call_free(yoke_call *call);

// Whether runs may overwrite this input, so that a result that updates it needs no copy. A run that
// succeeds leaves the tensor spent, and addresses from yoke_tensor_data void. One that fails may do
// so: its message says whether it has, and so does yoke_tensor_is_spent. Nothing else may be using
// the tensor, in that run or on another thread. The memory behind yoke_tensor_wrap is overwritten
// only if it is also a result's buffer.
YOKE_FALLIBLE yoke_error *yoke_call_set_donated(yoke_call *call, int input, int is_donated);
// Has a result written to `size` bytes of the caller's, aligned for its elements; NULL undoes that.
// The result's tensor is then a view of them, as from yoke_tensor_wrap. They must not overlap
// another buffer, nor any input but a wrapped one that is donated. After a failed run they may hold
// anything.
YOKE_FALLIBLE yoke_error *yoke_call_set_buffer(yoke_call *call, int result, void *data,
                                               size_t size);

// While this is set, the call's runs fail with YOKE_CANCELLED: new ones at once, and those under
// way when their present kernel ends. Any thread may set it at any time, as may a signal handler.
YOKE_API void yoke_call_set_cancelled(yoke_call *call, int is_cancelled);

YOKE_FALLIBLE yoke_error *yoke_call_run(yoke_call *call, yoke_tensor *const *inputs,
                                        int input_count, yoke_tensor **results, int result_count);

// ---- Meshes: the replicas and partitions of a program, which meet in its collectives

// One run of the program. Participant i is partition i % P of replica i / P, where P is the option
// "partitions" that the program was read with.
typedef struct yoke_participant {
    yoke_call *call;            // several may have the same one, or each one of its own context
    yoke_tensor *const *inputs; // as many as the call's program takes
    yoke_tensor **results;      // and gives
    int process;                // that runs it; only for yoke_world_run
} yoke_participant;

// Runs all the participants at once, each on a thread of its own. If one fails or is cancelled, the
// others stop at their next collective, none has results, and the error is that of the first.
YOKE_FALLIBLE yoke_error *yoke_mesh_run(const yoke_participant *participants, int count);

// The processes that run meshes together, on one machine or several. They talk through UCC.
typedef struct yoke_world yoke_world;

// Every process calls this with `size` bytes of its own, and gets those of all, in their order.
// Returns nonzero if it fails.
typedef int yoke_all_gather(void *user, const void *own, void *all, size_t size);
// All the processes join at once, and find each other through `gather`, which is not kept. From
// then on this process listens on the network.
YOKE_FALLIBLE yoke_error *yoke_world_join(int process, int process_count, yoke_all_gather *gather,
                                          void *user, const yoke_options *options,
                                          yoke_world **world);
// Waits until the others have left too, or are lost. No run may be under way.
YOKE_API void yoke_world_free(yoke_world *world);
// As yoke_mesh_run. Each process that has a participant lists them all, and gives only `process`
// for those of the others. They must make their runs in the same order, one at a time. Once a run
// has failed anywhere, or a process has been silent for the option "peer-timeout", every run fails.
YOKE_FALLIBLE yoke_error *yoke_world_run(yoke_world *world, const yoke_participant *participants,
                                         int count);

// ---- Custom calls

typedef struct yoke_custom_call yoke_custom_call; // lasts for one call of its handler
typedef void yoke_custom_call_handler(void *user, yoke_custom_call *call);

// Has the handler compute `stablehlo.custom_call @target`, on the CPU, in the programs that the
// context reads from now on. Runs that overlap may call it at once, and it may run programs itself.
// `user` must outlive the programs.
YOKE_FALLIBLE yoke_error *yoke_custom_call_register(yoke_context *context, const char *target,
                                                    yoke_custom_call_handler *handler, void *user);

// The op's backend_config: its string, the text of its dictionary, or "".
YOKE_API const char *yoke_custom_call_config(const yoke_custom_call *call);
YOKE_API int yoke_custom_call_input_count(const yoke_custom_call *call);
YOKE_API int yoke_custom_call_result_count(const yoke_custom_call *call);
// These give the elements, and their type unless `type` is NULL. The handler must fill every
// result. An empty tensor gives NULL, and an index out of range gives NULL and YOKE_NO_ELEMENT.
YOKE_API const void *yoke_custom_call_input(const yoke_custom_call *call, int index,
                                            yoke_type *type);
YOKE_API void *yoke_custom_call_result(yoke_custom_call *call, int index, yoke_type *type);
// Ends the run, once the handler returns, with YOKE_INVALID and a copy of the message.
YOKE_API void yoke_custom_call_fail(yoke_custom_call *call, const char *message);

// ---- Tools: what the command is made of. None of them is needed to run a program.

typedef enum yoke_format { YOKE_TEXT = 0, YOKE_JSON = 1, YOKE_DOT = 2 } yoke_format;

// Frees what a function gave through `char **text`.
YOKE_API void yoke_text_free(char *text);

// The library owns these, and later versions may add fields at the end.
typedef struct yoke_option_info {
    const char *name, *variable; // "device", "YOKE_DEVICE"
    const char *values, *help;   // for people; `values` is "" for a switch, "on" or "off"
} yoke_option_info;

// NULL past the last option.
YOKE_API const yoke_option_info *yoke_option_at(int index);

// Every device of this machine, and why any cannot be used; as text or JSON.
YOKE_FALLIBLE yoke_error *yoke_list_devices(const yoke_options *options, yoke_format format,
                                            char **text);
// Measures this machine's devices, or those of the option "device", in under a minute each.
// Contexts made later place work by the profiles that it stores. Gives them as text, or as JSON
// that the option "profile" reads.
YOKE_FALLIBLE yoke_error *yoke_calibrate(const yoke_options *options, yoke_format format,
                                         char **text);
// The module as StableHLO text, after the shared rewrites or those of the option "passes".
YOKE_FALLIBLE yoke_error *yoke_optimize(const char *name, const void *source, size_t size,
                                        const yoke_options *options, char **text);
// What would run where, and why, for inputs of these types, or for example inputs.
YOKE_FALLIBLE yoke_error *yoke_program_plan(yoke_program *program, const yoke_type *inputs,
                                            int input_count, yoke_format format, char **text);
YOKE_FALLIBLE yoke_error *yoke_program_plan_for(yoke_program *program, yoke_tensor *const *inputs,
                                                int input_count, yoke_format format, char **text);
// Compiles, and gives the plan that it made on the way, as YOKE_TEXT. That is NULL if it made none,
// as when these types were compiled before.
YOKE_FALLIBLE yoke_error *yoke_program_compile_and_plan(yoke_program *program,
                                                        const yoke_type *inputs, int input_count,
                                                        char **text);
// Searches for faster schedules of the program's costliest kernels on its devices, for as long as
// the option "tune-seconds" says. Contexts made later use the winners, which it stores in the
// devices' profiles. `inputs` are examples, or NULL for the types that the program declares. Gives
// a report, as text or JSON.
YOKE_FALLIBLE yoke_error *yoke_program_tune(yoke_program *program, yoke_tensor *const *inputs,
                                            int input_count, const yoke_options *options,
                                            yoke_format format, char **text);
// The kernels compiled, plans prepared, launches on each device and bytes moved so far, as JSON.
YOKE_FALLIBLE yoke_error *yoke_program_stats(yoke_program *program, char **text);

// Reads a literal such as "2x3xf32=1,2,3,4,5,6"; prints a summary much as NumPy does.
YOKE_FALLIBLE yoke_error *yoke_tensor_parse(yoke_context *context, const char *literal,
                                            yoke_tensor **tensor);
YOKE_FALLIBLE yoke_error *yoke_tensor_print(yoke_tensor *tensor, char **text);

typedef enum yoke_outcome { YOKE_PASSED = 0, YOKE_FAILED = 1, YOKE_SKIPPED = 2 } yoke_outcome;

// Lasts for one call of the observer. Later versions may add fields at the end.
typedef struct yoke_check_report {
    const char *name; // the file, and the case if it has several
    yoke_outcome outcome;
    const char *explanation; // "" for a pass
    int done, total;         // cases, this one included
    yoke_status status;      // of the error that ended the case, if one did
} yoke_check_report;

typedef void yoke_check_observer(void *user, const yoke_check_report *report);

// Checks the context's devices against the programs in these files and folders. The observer is
// called once for each case, from any thread, but never from two at once. A failed case is not an
// error.
YOKE_FALLIBLE yoke_error *yoke_check(yoke_context *context, const char *const *paths,
                                     int path_count, const yoke_options *options,
                                     yoke_check_observer *observer, void *user);

#ifdef __cplusplus
}
#endif

#endif
