// The ways to get a schedule, and the choices for skeletons that both families of loops share.
#include <stddef.h>
#include <string.h>

#include "passes/cluster/small_loop.h"
#include "passes/schedule/attention.h"
#include "passes/schedule/chooser.h"
#include "passes/schedule/layout.h"

static_assert(sizeof(Skeleton) == sizeof(int), "a schedule has no padding");

int schedule_natural_lanes(const Cluster *cluster, const Target *target) {
    if (target->loops == LOOPS_GRID)
        return 1;
    int widest = 4;
    for (int i = 0; i < cluster->ops.count; i++) {
        Element element = cluster->ops.items[i]->results[0].type.element;
        if (element_is(element, KINDS_INEXACT)) // wide integers are mostly indices
            widest = (int)max_i64(widest, element_bytes(element_part(element)));
    }
    return (int)clamp_i64(target->vector_bytes / widest, 1, target->max_lanes);
}

// Each chunk of a merge begins with a bisection. A core repays that with a long chunk, while a GPU
// needs many short ones to fill it.
static void choose_merge_sort(Chooser *c) {
    enum { SIMD_CHUNK = 4096, GRID_CHUNK = 16, GROUP_SIZE = 64 };
    bool is_grid = c->target->loops == LOOPS_GRID;
    c->s.skeleton = SKELETON_MERGE_SORT;
    choose_power(c, &c->s.chunk, is_grid ? GRID_CHUNK : SIMD_CHUNK, 2, SIMD_CHUNK);
    if (is_grid)
        choose_power(c, &c->s.group_size, GROUP_SIZE, 1, c->target->max_group_size);
}

static void choose_sort(Chooser *c) {
    bool is_top_k = c->cluster->anchor->opcode == OP_TOP_K;
    if (choose_skeleton(c, SKELETON_LIBRARY, true, is_top_k && c->target->has_top_k))
        return;
    if (choose_skeleton(c, SKELETON_GRID_TOP_K, true, is_top_k && c->target->loops == LOOPS_GRID))
        choose_grid_top_k(c);
    else
        choose_merge_sort(c);
}

static void choose_small_loop(Chooser *c) {
    // One core or work-item does this much in a fraction of a second. Then the launch ends, so that
    // an endless loop can be cancelled and a long one does not wake a GPU's watchdog.
    enum { LAUNCH_WORK = 1 << 26 };
    const Target *target = c->target;
    int lanes =
        target->loops == LOOPS_GRID ? 1 : (int)min_i64(target->vector_bytes / 4, target->max_lanes);
    c->s.skeleton = SKELETON_SMALL_LOOP;
    choose_power(c, &c->s.lanes, lanes, 1, lanes);
    // A GPU spills private arrays to its slowest memory. The larger ones go to local memory, if the
    // device has room for them all.
    int least_private = target->local_bytes >= SMALL_LOOP_BYTES ? 1 : SMALL_LOOP_BYTES;
    choose_power(c, &c->s.private_bytes, REGISTER_BYTES, least_private, REGISTER_BYTES);
    // What a CPU's registers cannot hold is spilled anyway, after a long search for its place.
    choose_power(c, &c->s.kept_vectors,
                 target->loops == LOOPS_GRID ? SMALL_LOOP_BYTES : target->vector_registers, 1,
                 SMALL_LOOP_BYTES);
    choose_power(c, &c->s.launch_work, LAUNCH_WORK,
                 ceil_power_of_two((int64_t)small_loop_trip_work(c->cluster, 0) + 1), LAUNCH_WORK);
    if (target->loops == LOOPS_GRID)
        choose_grid_loop(c);
}

static Schedule choose(Chooser c) {
    switch (c.cluster->kind) {
    case CLUSTER_VIEW:
    case CLUSTER_CONTROL: break;
    case CLUSTER_LIBRARY: c.s.skeleton = SKELETON_LIBRARY; break;
    case CLUSTER_DFT: choose_dft(&c); break;
    case CLUSTER_ATTENTION: choose_attention(&c); break;
    case CLUSTER_SORT: choose_sort(&c); break;
    case CLUSTER_BATCH: choose_batch(&c); break;
    case CLUSTER_LOOP: choose_small_loop(&c); break;
    default:
        if (!choose_library_matmul(&c))
            (c.target->loops == LOOPS_SIMD ? choose_simd : choose_grid)(&c);
    }
    return c.s;
}

Schedule schedule_default(const Cluster *cluster, const Target *target) {
    return choose((Chooser){cluster, target});
}

Schedule schedule_random(const Cluster *cluster, const Target *target, Random *random) {
    return choose((Chooser){cluster, target, .random = random});
}

Schedule schedule_nearest(const Cluster *cluster, const Target *target, const Schedule *wanted) {
    return choose((Chooser){cluster, target, .wanted = wanted});
}

bool schedule_is_legal(const Cluster *cluster, const Target *target, const Schedule *schedule) {
    Schedule nearest = schedule_nearest(cluster, target, schedule);
    return schedule_equal(schedule, &nearest);
}

Target schedule_loop_target(const Target *target, const Schedule *loop) {
    Target inside = *target;
    target_drop_extensions(&inside);
    inside.loops = LOOPS_SIMD;
    if (loop->lanes < target->vector_bytes / 4 || target->loops == LOOPS_GRID)
        inside.max_lanes = loop->lanes;
    return inside;
}

Schedule schedule_in_loop(const Cluster *inner, const Target *loop_target) {
    return choose((Chooser){inner, loop_target, .in_loop = true});
}

// Schedules as data

static const struct {
    const char *name;
    size_t offset;
} KNOBS[KNOB_COUNT] = {
#define KNOB(name) {#name, offsetof(Schedule, name)},
#include "passes/schedule/knobs.def"
};

bool schedule_equal(const Schedule *a, const Schedule *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

const char *schedule_skeleton_name(Skeleton skeleton) {
    static const char *const NAMES[] = {
#define SKELETON(id, name) name,
#include "passes/schedule/skeletons.def"
    };
    return NAMES[skeleton];
}

const char *schedule_knob_name(int knob) {
    return KNOBS[knob].name;
}

int schedule_get(const Schedule *schedule, int knob) {
    return *(const int *)((const char *)schedule + KNOBS[knob].offset);
}

void schedule_set(Schedule *schedule, int knob, int value) {
    *(int *)((char *)schedule + KNOBS[knob].offset) = value;
}

void schedule_print(Text *text, const Schedule *schedule) {
    text_append(text, schedule_skeleton_name(schedule->skeleton));
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (schedule_get(schedule, knob))
            text_printf(text, " %s=%d", schedule_knob_name(knob), schedule_get(schedule, knob));
}

void schedule_print_json(Text *text, const Schedule *schedule) {
    text_printf(text, "{\"skeleton\": \"%s\"", schedule_skeleton_name(schedule->skeleton));
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (schedule_get(schedule, knob))
            text_printf(text, ", \"%s\": %d", schedule_knob_name(knob),
                        schedule_get(schedule, knob));
    text_append(text, "}");
}
