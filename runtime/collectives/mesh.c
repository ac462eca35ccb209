// A sender posts its messages and waits. Each receiver copies its own straight from the sender's
// memory, so the bytes are copied once, and by as many threads as there are receivers.
#include "runtime/collectives/mesh.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "support/host.h"
#include "support/map.h"

// Whoever cancels may be a signal handler, which can wake nobody. So a sleeper looks this often.
enum { SPIN_NANOSECONDS = 200 * 1000, NAP_NANOSECONDS = 20 * 1000 * 1000 };

enum { MOST_SEATS = 128 };
static_assert(MOST_SEATS * MOST_SEATS <= WORLD_CHANNELS, "each pair of seats has a channel");

typedef struct Member Member;

typedef struct {
    Member *members;
    World *world;         // NULL if all of them are in this process
    pthread_mutex_t lock; // guards the rest, and the members' posts
    pthread_cond_t changed;
    atomic_long version; // rises with each change that a waiter may be waiting for
    int running, stuck;  // the latter have found nothing to do in this version
    Error *failure;      // the first
} Mesh;

struct Member {
    Communicator communicator;
    Participant participant;
    Mesh *mesh;
    pthread_t thread;
    int seat;              // among the members of its process
    const Message **posts; // by receiver: what it has been sent, and has not begun to copy
    int unread, readers;   // the messages that are not yet copied, and those of them being copied
};

// All these are called under the lock.

static void announce(Mesh *mesh) {
    mesh->version++;
    mesh->stuck = 0;
    pthread_cond_broadcast(&mesh->changed);
}

static void fail(Member *member, Error *error) {
    if (member->communicator.participant_count > 1)
        error = error_context(error, "participant %d", member->communicator.participant);
    member->mesh->failure = error_first(member->mesh->failure, error);
    if (member->mesh->world)
        world_fail(member->mesh->world);
    announce(member->mesh);
}

static void nap(Mesh *mesh) {
    struct timespec end = host_deadline(NAP_NANOSECONDS);
    pthread_cond_timedwait(&mesh->changed, &mesh->lock, &end);
}

// Peers mostly arrive within microseconds, which is less than it takes to sleep and wake.
static void await_change(Member *member) {
    Mesh *mesh = member->mesh;
    long version = mesh->version;
    if (++mesh->stuck == mesh->running) {
        fail(member,
             error_new(ERROR_INVALID, "it waits in a collective that the others never reach"));
        return;
    }
    pthread_mutex_unlock(&mesh->lock);
    for (int64_t end = host_nanoseconds() + SPIN_NANOSECONDS;
         mesh->version == version && host_nanoseconds() < end;)
        sched_yield();
    pthread_mutex_lock(&mesh->lock);
    while (mesh->version == version) {
        Error *error = mesh->failure ? NULL : refuse_if_cancelled(member->participant.is_cancelled);
        if (error)
            fail(member, error);
        else
            nap(mesh);
    }
}

// Returns whether the message had been posted.
static bool try_to_receive(Member *member, const Message *wanted) {
    Mesh *mesh = member->mesh;
    Member *sender = &mesh->members[wanted->peer];
    const Message **post = &sender->posts[member->communicator.participant], *sent = *post;
    if (!sent)
        return false;
    if (sent->bytes != wanted->bytes) {
        fail(member,
             error_new(ERROR_INVALID,
                       "it expects %" PRId64 " bytes from participant %d, which sends %" PRId64,
                       wanted->bytes, wanted->peer, sent->bytes));
        return true;
    }
    *post = NULL;
    sender->readers++;
    pthread_mutex_unlock(&mesh->lock);
    if (sent->bytes)
        memcpy(wanted->data, sent->data, (size_t)sent->bytes);
    pthread_mutex_lock(&mesh->lock);
    sender->readers--;
    if (--sender->unread == 0 || mesh->failure)
        announce(mesh);
    return true;
}

static void exchange_in_memory(Member *member, Messages sends, Messages receives) {
    Mesh *mesh = member->mesh;
    for (int i = 0; i < sends.count; i++)
        member->posts[sends.items[i].peer] = &sends.items[i];
    member->unread = sends.count;
    announce(mesh);
    // Each starts with a different sender, so that they do not all read the same memory.
    for (int i = 0; i < receives.count; i++) {
        const Message *next =
            &receives.items[(i + member->communicator.participant) % receives.count];
        while (!mesh->failure && !try_to_receive(member, next))
            await_change(member);
    }
    while (mesh->failure ? member->readers : member->unread)
        await_change(member);
    for (int i = 0; i < sends.count; i++)
        member->posts[sends.items[i].peer] = NULL;
}

// The rest take the lock themselves.

// Returns the messages that stay in this process, and adds the others to `parcels`.
static Messages sort_out(Arena *arena, const Member *member, Messages all, bool are_sent,
                         Parcels *parcels) {
    Messages near = {0};
    for (int i = 0; i < all.count; i++) {
        const Member *peer = &member->mesh->members[all.items[i].peer];
        int channel = are_sent ? member->seat * MOST_SEATS + peer->seat
                               : peer->seat * MOST_SEATS + member->seat;
        if (peer->participant.run)
            LIST_PUSH(arena, &near, all.items[i]);
        else
            LIST_PUSH(arena, parcels,
                      (Parcel){peer->participant.process, channel, are_sent, all.items[i].data,
                               all.items[i].bytes});
    }
    return near;
}

static Error *exchange_nearby(Member *member, Messages sends, Messages receives) {
    pthread_mutex_lock(&member->mesh->lock);
    exchange_in_memory(member, sends, receives);
    bool has_failed = member->mesh->failure;
    pthread_mutex_unlock(&member->mesh->lock);
    return has_failed ? error_new(ERROR_CANCELLED, "a participant has failed") : NULL;
}

// The parcels are posted first, since a neighbour may be waiting for a process that waits for them.
static Error *exchange_everywhere(Member *member, Messages sends, Messages receives) {
    Arena *arena = arena_new();
    Parcels parcels = {0};
    receives = sort_out(arena, member, receives, false, &parcels);
    sends = sort_out(arena, member, sends, true, &parcels);
    World *world = member->mesh->world;
    Error *error = world_post(world, parcels);
    if (!error)
        error = exchange_nearby(member, sends, receives);
    if (!error)
        error = world_await(world, parcels, member->participant.is_cancelled);
    arena_free(arena);
    return error;
}

static Error *exchange(Communicator *communicator, Messages sends, Messages receives) {
    Member *member = (Member *)communicator;
    Budget *budget = member->participant.budget;
    if (budget)
        budget_enter_handler(budget);
    Error *error =
        (member->mesh->world ? exchange_everywhere : exchange_nearby)(member, sends, receives);
    if (budget)
        budget_leave_handler(budget);
    return error;
}

static void finish(Member *member, Error *error) {
    pthread_mutex_lock(&member->mesh->lock);
    member->mesh->running--;
    if (error)
        fail(member, error);
    else
        announce(member->mesh);
    pthread_mutex_unlock(&member->mesh->lock);
}

static void *take_part(void *argument) {
    Member *member = argument;
    finish(member, member->participant.run(member->participant.context, &member->communicator));
    return NULL;
}

// The caller's thread is the first one's.
static void run_members(Member *const *own, int count) {
    int started = 1;
    while (started < count &&
           pthread_create(&own[started]->thread, NULL, take_part, own[started]) == 0)
        started++;
    if (started < count)
        finish(own[started], error_new(ERROR_MEMORY, "its thread could not be started"));
    else
        take_part(own[0]);
    while (--started > 0)
        pthread_join(own[started]->thread, NULL);
}

static Error *seat_members(Arena *arena, Member *members, int count) {
    Map taken = {0};
    for (int p = 0; p < count; p++) {
        int *process = &members[p].participant.process;
        const Member *last = map_find(&taken, process, sizeof *process);
        if ((members[p].seat = last ? last->seat + 1 : 0) == MOST_SEATS)
            return error_new(ERROR_UNSUPPORTED, "process %d has more than %d participants",
                             *process, MOST_SEATS);
        map_store(arena, &taken, process, sizeof *process, &members[p]);
    }
    return NULL;
}

Error *mesh_run(World *world, const Participant *participants, int count) {
    Arena *arena = arena_new();
    Mesh mesh = {ARENA_ARRAY(arena, Member, count), NULL, PTHREAD_MUTEX_INITIALIZER,
                 PTHREAD_COND_INITIALIZER};
    Member **own = ARENA_ARRAY(arena, Member *, count);
    for (int p = 0; p < count; p++) {
        mesh.members[p] = (Member){{p, count, exchange}, participants[p], &mesh};
        if (!participants[p].run)
            continue;
        mesh.members[p].posts = ARENA_ARRAY(arena, const Message *, count);
        own[mesh.running++] = &mesh.members[p];
    }
    if (mesh.running < count) {
        mesh.world = world;
        mesh.failure = seat_members(arena, mesh.members, count);
    }
    if (mesh.running && !mesh.failure)
        run_members(own, mesh.running);
    pthread_cond_destroy(&mesh.changed);
    pthread_mutex_destroy(&mesh.lock);
    arena_free(arena);
    return mesh.failure;
}
