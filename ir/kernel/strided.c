// A gather or a scatter costs many times what a shuffle does, so a short constant stride is taken
// by whole vectors:
//
//   load(ramp(i, 2))   ->   shuffle(load(i), load(i + lanes - 1))
#include "ir/kernel/internal.h"

// With fewer lanes, the elements are as soon moved one by one.
enum { FEWEST_LANES = 8 };

static bool has_short_stride(const Inst *offset, const Inst *mask, int64_t *step) {
    return !mask && offset->op == K_RAMP && offset->lanes >= FEWEST_LANES &&
           inst_is_int(offset->args[1], step) &&
           (*step == -1 || (*step > 1 && *step <= MOST_INTERLEAVED));
}

static const Inst *vector_from(KernelBuilder *k, const Inst *ramp, int64_t distance) {
    return k_ramp(k, k_add(k, ramp->args[0], k_int(k, ramp->scalar, distance)),
                  k_int(k, ramp->scalar, 1), ramp->lanes);
}

const Inst *load_strided(KernelBuilder *k, const Array *array, const Inst *offset,
                         const Inst *mask) {
    int64_t step;
    // The elements in between may be another group's to write.
    if (array->writable || !has_short_stride(offset, mask, &step))
        return NULL;
    int lanes = offset->lanes;
    int64_t low = min_i64(step * (lanes - 1), 0), high = max_i64(step * (lanes - 1), 0);
    const Inst *result = NULL;
    for (int64_t next = low; next <= high; next += lanes) {
        int64_t first = min_i64(next, high + 1 - lanes); // nothing past the last element is read
        uint8_t picks[UINT8_MAX];
        for (int i = 0; i < lanes; i++) {
            int64_t lane = i * step - first;
            picks[i] = (uint8_t)(lane >= 0 && lane < lanes ? lanes + lane : i);
        }
        const Inst *part = k_load(k, array, vector_from(k, offset, first), NULL);
        result = k_shuffle(k, result ? result : part, part, picks, lanes);
    }
    return result;
}

void k_store_interleaved(KernelBuilder *k, const Array *array, const Inst *offset, const Inst *mask,
                         const Inst *const *values, int count) {
    int64_t step;
    int lanes = offset->lanes;
    bool fills_vectors = has_short_stride(offset, mask, &step) && step == count;
    for (int v = 0; v < count; v++) {
        if (!fills_vectors) {
            k_store(k, array, k_add(k, offset, k_int(k, offset->scalar, v)), mask, values[v]);
            continue;
        }
        const Inst *mixed = k_splat(k, values[0], lanes);
        for (int source = 1; source < count; source++) {
            uint8_t picks[UINT8_MAX];
            for (int i = 0, at = v * lanes; i < lanes; i++, at++)
                picks[i] = (uint8_t)(at % count == source ? lanes + at / count
                                     : source == 1        ? at / count
                                                          : i);
            mixed = k_shuffle(k, mixed, values[source], picks, lanes);
        }
        k_store(k, array, vector_from(k, offset, (int64_t)v * lanes), NULL, mixed);
    }
}
