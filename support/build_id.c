#include "support/build_id.h"

#include <link.h>
#include <string.h>

typedef ElfW(Phdr) Segment;
typedef ElfW(Nhdr) Note;

static bool holds_this_code(const struct dl_phdr_info *object) {
    uintptr_t address = (uintptr_t)holds_this_code - object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Segment *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static void search_notes(const char *notes, const Segment *segment, Text *text) {
    int64_t alignment = segment->p_align == 8 ? 8 : 4;
    for (int64_t at = 0; at + sizeof(Note) <= segment->p_memsz;) {
        const Note *note = (const Note *)(notes + at);
        int64_t start = round_up(at + (int64_t)sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0)
            text_append_bytes(text, notes + start, note->n_descsz);
        at = round_up(start + note->n_descsz, alignment);
    }
}

static int search_object(struct dl_phdr_info *object, size_t size, void *text) {
    (void)size;
    if (!holds_this_code(object))
        return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Segment *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            search_notes((const char *)(object->dlpi_addr + segment->p_vaddr), segment, text);
    }
    return 1;
}

bool append_build_id(Text *text) {
    size_t before = text->length;
    dl_iterate_phdr(search_object, text);
    return text->length > before;
}
