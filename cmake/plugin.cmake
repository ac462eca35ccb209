# The PJRT plugin, inside its Python package. With python/ of the build folder on PYTHONPATH, JAX
# finds it.
set(package_source ${PROJECT_SOURCE_DIR}/frontends/python/jax_plugins/yoke)
set(package_build ${PROJECT_BINARY_DIR}/python/jax_plugins/yoke)

# Like the command, it links to libyoke as any user does.
file(GLOB plugin_sources CONFIGURE_DEPENDS frontends/pjrt/*.c)
add_library(yoke_pjrt MODULE ${plugin_sources} support/arena.c support/base.c support/text.c)
target_include_directories(yoke_pjrt PRIVATE .)
target_link_libraries(yoke_pjrt PRIVATE yoke_shared Threads::Threads)
target_link_options(yoke_pjrt PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/plugin.map)
set_target_properties(yoke_pjrt PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package_build})

file(MAKE_DIRECTORY ${package_build})
file(GLOB package_modules CONFIGURE_DEPENDS RELATIVE ${package_source} ${package_source}/*.py)
foreach(module ${package_modules})
  file(CREATE_LINK ${package_source}/${module} ${package_build}/${module} SYMBOLIC)
endforeach()
