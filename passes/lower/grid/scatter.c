// Scatter on a grid. Integer updates whose order cannot matter use atomics. Otherwise a work-item
// owns a place in a batch's windows, and goes through all the start indices.
#include "passes/lower/scatter.h"

#include "passes/lower/grid/grid.h"

static bool atomic_for(const Op *op, InstOp *atomic) {
    Element element = op->results[0].type.element;
    Opcode opcode;
    if ((element != ELEMENT_I32 && element != ELEMENT_UI32) ||
        !region_is_monoid(op->regions[0], &opcode))
        return false;
    switch (opcode) {
    case OP_ADD: *atomic = K_ADD; return true;
    case OP_MINIMUM: *atomic = element == ELEMENT_I32 ? K_SMIN : K_UMIN; return true;
    case OP_MAXIMUM: *atomic = element == ELEMENT_I32 ? K_SMAX : K_UMAX; return true;
    case OP_AND: *atomic = K_AND; return true;
    case OP_OR: *atomic = K_OR; return true;
    case OP_XOR: *atomic = K_XOR; return true;
    default: return false;
    }
}

static void scatter_by_atomics(const Scatter *s, InstOp atomic) {
    Lowering *l = s->l;
    Dims all = dims_range(0, s->updates.rank);
    Index update = index_origin(l, all.count, NULL);
    split_position(l, begin_items(l, update_count(s, &all)), s->updates, dims_view(&all), &update);
    const Inst *fits;
    Index corner = window_corner(s, &update, &fits);
    k_if(l->k, fits);
    k_atomic(l->k, atomic, output_array(l, &s->op->results[0]),
             destination_offset(s, index_offset(l, &corner, s->shape), &update),
             element_at(l, s->op->operands[2], &update).parts[0]);
    k_end(l->k);
    k_end(l->k);
}

static void set_dims(const Scatter *s, const Inst *position, const Dims *dims, Index *update) {
    split_position(s->l, position, s->updates, dims_view(dims), update);
}

static void scatter_by_owners(const Scatter *s) {
    Lowering *l = s->l;
    Dims owned = dims_except(s->updates.rank, dims_view(&s->starts), dims_view(&s->moving));
    Index update = index_origin(l, s->updates.rank, NULL);
    set_dims(s, begin_items(l, update_count(s, &owned)), &owned, &update);
    set_dims(s, begin_counting(l, update_count(s, &s->starts).value), &s->starts, &update);
    const Inst *fits;
    Index corner = window_corner(s, &update, &fits);
    k_if(l->k, fits);
    set_dims(s, begin_counting(l, update_count(s, &s->moving).value), &s->moving, &update);
    apply_update(s, index_offset(l, &corner, s->shape), &update);
    for (int open = 0; open < 4; open++)
        k_end(l->k);
}

void grid_scatter(Lowering *l) {
    Scatter s = scatter_of(l);
    InstOp atomic;
    if (atomic_for(s.op, &atomic))
        scatter_by_atomics(&s, atomic);
    else
        scatter_by_owners(&s);
}
