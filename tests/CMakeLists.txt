find_library(CUNIT_LIBRARY cunit REQUIRED)

# Every other source under unit/ is shared by the test programs.
file(GLOB_RECURSE test_programs CONFIGURE_DEPENDS unit/*_test.c)
file(GLOB_RECURSE test_helpers CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM test_helpers ${test_programs})
add_library(yoke_testing STATIC ${test_helpers})
target_link_libraries(yoke_testing PUBLIC yoke_core ${CUNIT_LIBRARY})

foreach(source ${test_programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} yoke_testing)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

add_subdirectory(fuzz)
