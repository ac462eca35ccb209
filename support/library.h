// The shared libraries that a bundle or a wheel carries.
#ifndef YOKE_SUPPORT_LIBRARY_H
#define YOKE_SUPPORT_LIBRARY_H

// Gives a handle for dlsym, or NULL if the folder of libyoke has no such library that loads.
void *open_beside_yoke(const char *name);

#endif
