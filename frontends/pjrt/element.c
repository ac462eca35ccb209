// The numbers of the element types. On the host, PJRT too gives a narrow element a whole byte.
#include "frontends/pjrt/plugin.h"

static const struct {
    int pjrt, hlo;
} NUMBERS[] = {
    [YOKE_NO_ELEMENT] = {PJRT_TOKEN, 17},
    [YOKE_I1] = {1, 1},
    [YOKE_I2] = {24, 26},
    [YOKE_I4] = {21, 21},
    [YOKE_I8] = {2, 2},
    [YOKE_I16] = {3, 3},
    [YOKE_I32] = {4, 4},
    [YOKE_I64] = {5, 5},
    [YOKE_UI2] = {25, 27},
    [YOKE_UI4] = {22, 22},
    [YOKE_UI8] = {6, 6},
    [YOKE_UI16] = {7, 7},
    [YOKE_UI32] = {8, 8},
    [YOKE_UI64] = {9, 9},
    [YOKE_F16] = {10, 10},
    [YOKE_BF16] = {13, 16},
    [YOKE_F32] = {11, 11},
    [YOKE_F64] = {12, 12},
    [YOKE_C64] = {14, 15},
    [YOKE_C128] = {15, 18},
    [YOKE_F4E2M1FN] = {29, 32},
    [YOKE_F6E2M3FN] = {32, 36},
    [YOKE_F6E3M2FN] = {33, 35},
    [YOKE_F8E3M4] = {27, 29},
    [YOKE_F8E4M3] = {26, 28},
    [YOKE_F8E4M3FN] = {17, 20},
    [YOKE_F8E4M3FNUZ] = {20, 25},
    [YOKE_F8E4M3B11FNUZ] = {18, 23},
    [YOKE_F8E5M2] = {16, 19},
    [YOKE_F8E5M2FNUZ] = {19, 24},
    [YOKE_F8E8M0FNU] = {28, 33},
};

PjrtError *element_from_pjrt(PjrtElement element, yoke_element *ours) {
    for (int i = 0; i < COUNT_OF(NUMBERS); i++) {
        if (NUMBERS[i].pjrt == (int)element) {
            *ours = (yoke_element)i;
            return NULL;
        }
    }
    return pjrt_error(PJRT_UNIMPLEMENTED, "yoke lacks PJRT's element type %d", (int)element);
}

PjrtElement element_to_pjrt(yoke_element element) {
    assert((int)element < COUNT_OF(NUMBERS));
    return (PjrtElement)NUMBERS[element].pjrt;
}

int element_to_hlo(yoke_element element) {
    assert((int)element < COUNT_OF(NUMBERS));
    return NUMBERS[element].hlo;
}
